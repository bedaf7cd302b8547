"""Find handoffs in the tree, in the archive, on other branches and in history."""

from collections.abc import Iterable
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.git.history import RAW_DIFF_ARGS, parse_raw_log
from warmstart.logbook.store import Logbook, archive_entries, handoff_id
from warmstart.text.lines import decode_file

_ALL_REFS = ("--branches", "--remotes", "--tags")


class StoredHandoff(NamedTuple):
    """Hold a handoff's text. `commit` last changed it, and is set only if the tree lacks it."""

    id: str
    path: str
    text: str
    commit: str = ""


class LastVersion(NamedTuple):
    """Hold the blob id of a file's last version, and the commit that wrote it."""

    commit: str
    blob: str


def handoffs_in_tree(logbook: Logbook) -> list[StoredHandoff]:
    """Return the archived handoffs, the progress file and the branches' handoffs."""
    paths = [logbook.config.paths.progress, *logbook.handoff_paths()]
    files = [
        StoredHandoff(handoff_id(path), path, text)
        for path in paths
        if (text := logbook.text(path))
    ]
    return [StoredHandoff(old.id, old.path, old.text) for old in archive_entries(logbook)] + files


def handoffs_in_history(
    logbook: Logbook, versions_by_path: dict[str, LastVersion]
) -> list[StoredHandoff]:
    """Read the given versions of handoffs from git, skipping any that is unreadable."""
    handoffs = []
    for path, version in versions_by_path.items():
        try:
            text = decode_file(logbook.repo.read_data(version.blob), path)
        except WarmstartError:
            continue
        handoffs.append(StoredHandoff(handoff_id(path), path, text, version.commit))
    return handoffs


def last_versions(logbook: Logbook, max_commits: int = -1) -> dict[str, LastVersion]:
    """Return the last version of each branch's handoff, by path, searching every branch.

    Only the newest `max_commits` commits are searched; by default, all are.
    """
    repo, folder = logbook.repo, logbook.config.paths.handoffs
    heads = f"{repo.git('rev-parse', *_ALL_REFS)}\n{repo.head or ''}".split()

    def compute() -> dict[str, LastVersion]:
        revs = "".join(f"{head}\n" for head in heads).encode()
        commits = repo.git("rev-list", f"--max-count={max_commits}", "--stdin", input=revs)
        options = ("--stdin", "--root", *RAW_DIFF_ARGS, "--no-renames", "--diff-filter=AM")
        log = repo.git_z("diff-tree", *options, "--", folder, input=f"{commits}\n".encode())
        newest: dict[str, LastVersion] = {}
        for commit, change in parse_raw_log(log):
            if logbook.kind(change.path) == "handoff":
                newest.setdefault(change.path, LastVersion(commit, change.oid))
        return newest

    key = f"{folder} {max_commits} {heads}"
    stored = repo.cache.get_or_compute("versions", key, compute) if heads else {}
    progress = logbook.config.paths.progress
    return {path: LastVersion(*row) for path, row in stored.items() if path != progress}


def resolve_id(logbook: Logbook, ids: Iterable[str], wanted: str, *retry_args: str) -> str | None:
    """Return the id that `wanted` equals, begins or ends, or whose branch it names.

    Several matches are an error, whose fix is the command `retry_args` with a whole id.
    """
    ids = sorted(set(ids), reverse=True)
    candidates = (
        [name for name in ids if name == wanted]
        or [name for name in ids if name.startswith(wanted) or name.endswith(wanted)]
        or [name for name in ids if f"-{wanted}-" in name]
    )
    if len(candidates) > 1:
        shown = ", ".join(candidates[:5]) + (", …" if len(candidates) > 5 else "")
        retry = warmstart_command(logbook.repo, *retry_args, candidates[0])
        raise WarmstartError(
            f"{wanted!r} fits {len(candidates)} ids: {shown}",
            f"give more of the id, as in: {retry}",
        )
    return candidates[0] if candidates else None
