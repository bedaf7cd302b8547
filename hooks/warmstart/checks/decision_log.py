"""Check that each decision has a reason and an id of its own, stays on record and keeps its files.

The rules are `decision-incomplete`, `decision-duplicate`, `decision-removed` and `stale-path`.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from warmstart.config import LAUNCHER_PATH
from warmstart.decisions.matching import Pattern, PatternError
from warmstart.decisions.violations import governs
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.format.parsed import SWITCHES, TEXT_CHECKS, Decision
from warmstart.git.history import Change, read_log
from warmstart.git.snapshots import Commit
from warmstart.logbook.decisions import DecisionSet, LocatedDecision, has_reason, has_title
from warmstart.logbook.drift import is_revert
from warmstart.logbook.finding import Finding
from warmstart.logbook.items import prose_decisions
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.skipped_files import SkippedFiles
from warmstart.text.globs import alternatives, any_path_matches, path_matches
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list

_BLANK_REASON = "<reason>"  # which `decide` refuses


def check_decision_reasons(state: WorkState, path: str) -> Iterator[Finding]:
    """Yield a finding for each decision in a file that gives no reason."""
    logbook = state.logbook
    lacking = [d for d in logbook.decisions(path) if not (has_reason(d) or d.superseded)]
    if not lacking or logbook.is_notes(path) or _is_record(logbook, path):
        return
    for decision in lacking:
        if not (decision.is_partial or has_reason(state.decisions.current(decision))):
            completed = Decision(decision.id, decision.title, _BLANK_REASON)
            fix = _decide_command(logbook, path, completed)
            message = f"{_describe(decision)} gives no reason"
            yield Finding("decision-incomplete", path, decision.line, message, fix)


def check_decision_patterns(state: WorkState, path: str) -> Iterator[Finding]:
    """Yield a finding for each text in a file that has to be a regular expression, and is not."""
    for entry in (entry for entry in state.logbook.decisions(path) if entry.texts or entry.pattern):
        decision = state.decisions.current(entry)
        is_live = decision.pattern and not state.decisions.is_superseded(entry)
        for text in (decision if entry.pattern else entry).texts if is_live else ():
            try:
                Pattern(text)
            except PatternError as error:
                message = f"in {_describe(entry)}, {display_line(error.cause)}"
                yield Finding("decision-incomplete", path, entry.line, message, error.fix)


def unscoped_check_notes(logbook: Logbook, paths: Iterable[str]) -> list[str]:
    """Return a note for each decision in `paths` whose checks apply to no file."""
    return [
        f"{path}:{decision.line}: {_describe(decision)} has no `Applies to`, so it checks nothing"
        for path in paths
        if logbook.holds_decisions(path)
        for decision in logbook.decisions(path)
        if decision.has_checks and not (decision.applies_to or decision.superseded)
        if not (decision.is_partial or _is_in_notes(logbook, path, decision))
    ]


def prose_decision_notes(state: WorkState, paths: Iterable[str]) -> Iterator[str]:
    """Yield a note for each plain bullet that has just been typed under a handoff's Decisions."""
    logbook = state.logbook
    for path in (path for path in paths if logbook.kind(path) == "handoff"):
        if not (logbook.is_readable(path) and (items := prose_decisions(logbook.handoff(path)))):
            continue
        old = state.at(state.branch.head).logbook.read(path) or b""
        for item in (item for item in items if item.text.partition("\n")[0].encode() not in old):
            yield (
                f"{path}:{item.line}: a plain bullet is not tracked as a decision, so later "
                f"branches will not be told. To keep it: {LAUNCHER_PATH} decide TITLE --why REASON"
            )


def check_duplicate_ids(state: WorkState, paths: Sequence[str]) -> Iterator[Finding]:
    """Yield a finding for each entry in `paths` that shares its id with another.

    Of two entries that are both in `paths`, only the later is reported.
    """
    logbook = state.logbook
    if not any(logbook.holds_decisions(path) and logbook.decisions(path) for path in paths):
        return
    by_id: dict[str, list[LocatedDecision]] = {}
    for entry in sorted(state.decisions.merged, key=lambda entry: entry.path in paths):
        if entry.decision.id and not entry.decision.superseded:
            by_id.setdefault(entry.decision.id.casefold(), []).append(entry)
    for first, *others in by_id.values():
        for decision, path in (entry for entry in others if entry.path in paths):
            if _is_in_notes(logbook, path, decision):
                continue
            message = (
                f"{_describe(decision)} has the id {display_line(decision.id)}, and so has "
                f"{_describe(first.decision)} at {first.path}:{first.decision.line}"
            )
            fix = "give this entry an id that no other has, and rename its file if that has the id"
            yield Finding("decision-duplicate", path, decision.line, message, fix)


def _is_record(logbook: Logbook, path: str) -> bool:
    return posixpath.dirname(path) == logbook.config.paths.decisions


def _is_in_notes(logbook: Logbook, path: str, entry: Decision) -> bool:
    """Return whether an entry is among the team's own notes, and has no `Id` label."""
    if not (logbook.is_notes(path) or logbook.is_notes(posixpath.dirname(path))):
        return False
    lines = lines_with_endings(logbook.text(path) or "")[entry.line - 1 : entry.end]
    return not re.search(r"(?i)\bid\W{0,2}:", "".join(lines))


def check_renamed_scope(
    state: WorkState, path: str, decision: Decision, renames: Sequence[Change]
) -> Iterator[Finding]:
    """Yield a finding if `renames` take files out from under a live decision's patterns."""
    lost = _renamed_out(decision, renames)
    if decision.superseded or not lost or _is_in_notes(state.logbook, path, decision):
        return
    moves = abbreviate_list([f"{rename.old_path} to {rename.path}" for rename in lost], 2)
    message = f"{_describe(decision)} no longer applies to what is renamed: {moves}"
    fix = follow_renames_command(state, decision, renames)
    yield Finding("stale-path", path, decision.line, message, fix)


def follow_renames_command(state: WorkState, decision: Decision, renames: Sequence[Change]) -> str:
    """Return the command that makes a decision apply to its files under their new names."""
    logbook, lost = state.logbook, _renamed_out(decision, renames)
    files, old_paths = logbook.snapshot.all_files(), [rename.old_path for rename in lost]
    globs = [
        each
        for glob in decision.applies_to
        for each in (alternatives(glob)[1:] or [glob] if lost else ["<paths>"])
    ]
    patterns = [
        glob
        for glob in dict.fromkeys(globs)
        if glob.startswith("!")
        or any_path_matches([glob], files)
        or not any_path_matches([glob], old_paths)
    ]
    gone = [glob for glob in globs if glob not in patterns]
    for rename in lost:
        if not path_matches(patterns, rename.path):
            patterns.append(_renamed_pattern(gone, rename))
    amended = Decision(decision.id, decision.title, applies_to=tuple(patterns))
    paths = logbook.config.paths
    written = paths.decisions if state.branch.is_base else state.branch.own or paths.handoffs
    return command_then_add(logbook.repo, written, "decide", *_decide_args(amended))


def _renamed_out(decision: Decision, renames: Sequence[Change]) -> list[Change]:
    return [r for r in renames if governs(decision, r.old_path) and not governs(decision, r.path)]


def _renamed_pattern(patterns: Sequence[str], rename: Change) -> str:
    """Return one of `patterns` as it would be after a rename, or else the file's new path."""
    old, new = rename.old_path.split("/"), rename.path.split("/")
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        del old[-1], new[-1]
    moved = (pattern.replace("/".join(old), "/".join(new), 1) for pattern in patterns)
    return next((pattern for pattern in moved if path_matches([pattern], rename.path)), rename.path)


def check_removed_decisions(
    state: WorkState, before: str, paths: Iterable[str]
) -> Iterator[Finding]:
    """Yield a finding for each decision that `paths` held at `before` and that is now gone.

    A decision that moved to another file, or that a revert removed, is not reported.
    """
    logbook, old, head = state.logbook, state.at(before), str(state.branch.head)
    files = [path for path in paths if logbook.holds_decisions(path)]
    kept = {(d.id, d.title) for path in files for d in logbook.decisions(path) if not d.is_partial}
    changed = [
        (path, entry)
        for path in files
        for entry in _decisions_if_readable(old.logbook, path)
        if not (entry.is_partial or (entry.id, entry.title) in kept)
    ]
    if not changed:
        return
    with SkippedFiles():
        earlier = old.decisions
    remaining = [decision for decision, _ in state.decisions.merged if not decision.is_partial]
    excused = DecisionSet([*remaining, *_reverted_decisions(logbook, [head, f"^{before}"], files)])
    for path, entry in changed:
        decision = entry._replace(shares_id=earlier.current(entry).shares_id)
        has_new_id = decision.shares_id and any(has_title(d, decision.title) for d in remaining)
        if decision in excused or has_new_id:
            continue
        is_enforced = decision.has_checks and not decision.superseded
        if is_enforced or not _is_in_notes(old.logbook, path, decision):
            message = (
                f"{_describe(decision)} is gone; keep it under the id {display_line(decision.id)}, "
                "and use `decide --supersedes` to reverse it"
            )
            fix = _restore_command(logbook, before, path, decision)
            yield Finding("decision-removed", path, 1, message, fix)


def _reverted_decisions(
    logbook: Logbook, revs: Sequence[str], files: Sequence[str]
) -> Iterator[Decision]:
    """Yield the decisions that the reverts among `revs` removed from `files`."""
    for commit in filter(is_revert, read_log(logbook.repo, revs, "--no-merges")):
        old, new = (logbook.at(Commit(logbook.repo, rev)) for rev in (f"{commit.oid}^", commit.oid))
        for path in {change.path for change in commit.changes}.intersection(files):
            remaining = DecisionSet(_decisions_if_readable(new, path))
            before = _decisions_if_readable(old, path)
            yield from (decision for decision in before if decision not in remaining)


def _decisions_if_readable(logbook: Logbook, path: str) -> tuple[Decision, ...]:
    with SkippedFiles():  # say nothing: the change may be the very one that repairs the file
        return logbook.decisions(path)


def _restore_command(logbook: Logbook, before: str, path: str, decision: Decision) -> str:
    if logbook.snapshot.exists(path):  # restoring the whole file would undo its other edits
        restored = decision._replace(why=decision.why or _BLANK_REASON)
        return _decide_command(logbook, path, restored)
    return f"git checkout {before[:12]} -- {shell_path(logbook.repo, path)}"


def _decide_command(logbook: Logbook, path: str, decision: Decision) -> str:
    return command_then_add(logbook.repo, path, "decide", *_decide_args(decision, path))


def _decide_args(decision: Decision, file: str = "") -> list[str]:
    """Return the arguments with which `decide` writes this decision."""
    options = [("--why", decision.why), ("--id", decision.id), ("--file", file)]
    options += [("--rejected", text) for text in decision.rejected]
    options += [("--applies-to", text) for text in decision.applies_to]
    options += [("--supersedes", text) for text in decision.supersedes]
    options = [(flag, display_line(text)) for flag, text in options if text]
    options += [(f"--{key}", for_display(t)) for key in TEXT_CHECKS for t in getattr(decision, key)]
    args = [arg for flag, text in options for arg in flag_args(flag, text)]
    args += [f"--{key.replace('_', '-')}" for key in SWITCHES if getattr(decision, key)]
    title = display_line(decision.title)
    return [*args, "--", title] if title.startswith("-") else [title, *args]


def _describe(decision: Decision) -> str:
    return f'the decision "{display_line(decision.title, 60)}"'
