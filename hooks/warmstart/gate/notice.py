"""Say at a branch's first code commit that the gate will want a handoff."""

import os
from collections.abc import Sequence

from warmstart.config import CONFIG_PATH
from warmstart.git.history import LogEntry, lines_changed, touched_paths
from warmstart.git.snapshots import Commit, Index
from warmstart.logbook.authors import is_agent_commit
from warmstart.logbook.drift import is_code_commit
from warmstart.logbook.state import WorkState
from warmstart.logbook.waivers import WAIVER_TEMPLATE


def handoff_notice(state: WorkState, message: str) -> str | None:
    """Return the notice if the staged commit is the one that makes its branch need a handoff.

    The branch has none of its own. Its earlier commits decide, so no record is kept of the notice.
    """
    logbook, repo = state.logbook, state.repo
    name, email = (os.environ.get(f"GIT_AUTHOR_{part}", "") for part in ("NAME", "EMAIL"))
    commit = LogEntry("", [], name, email, 0, message, list(state.uncommitted_changes))
    if not is_code_commit(logbook, commit) or repo.resolve("MERGE_HEAD"):
        return None
    earlier = state.drift.commits
    if state.drift.path == logbook.config.paths.progress or _needs_handoff(
        state, earlier, repo.head
    ):
        return None
    if not (_needs_handoff(state, [commit, *earlier], None) and _is_gated(state, commit)):
        return None
    from warmstart.fixes import warmstart_command

    return (
        "this branch has no handoff yet, and the gate will want one. "
        f"Before you open a pull request, write it with `{warmstart_command(repo, 'handoff')}`. "
        f"If the change needs none, put `{WAIVER_TEMPLATE}` in the pull request's description."
    )


def _needs_handoff(state: WorkState, commits: Sequence[LogEntry], tip: str | None) -> bool:
    """Return whether the settings ask a handoff for commits up to `tip`, or the index."""
    config = state.logbook.config
    if config.gate.handoff_from == "agents" and not any(map(is_agent_commit, commits)):
        return False
    if not commits or not config.min_lines:
        return bool(commits)
    counts = lines_changed(state.repo, state.branch.merge_bases[0], tip)
    code = [count for path, count in counts.items() if state.logbook.is_code(path)]
    return None in code or sum(filter(None, code)) >= config.min_lines


def _is_gated(state: WorkState, commit: LogEntry) -> bool:
    """Return whether the gate is enforced on the base, and the commit is more than upkeep."""
    from warmstart.gate.upkeep import find_upkeep  # these are slow, and needed once for a branch
    from warmstart.logbook.finding import severity_of

    config, repo = state.logbook.config, state.repo
    code = list(filter(state.logbook.is_code, touched_paths(commit.changes)))
    return (
        config.gate.mode == "enforce"
        and severity_of(config, "not-updated", code[0]) == "error"
        and Commit(repo, state.branch.merge_bases[0]).exists(CONFIG_PATH)
        and len(find_upkeep(Commit(repo, repo.head), Index(repo), code)) < len(code)
    )
