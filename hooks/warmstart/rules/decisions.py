"""Check that each decision has a reason and an id of its own, stays on record and keeps its files.

The rules are `decision-incomplete`, `decision-duplicate`, `decision-removed` and `stale-path`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.git.history import Change, read_log
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch
from warmstart.logbook.checks import governs
from warmstart.logbook.drift import is_revert
from warmstart.logbook.ledger import Ledger, LocatedDecision
from warmstart.logbook.statements import normalize_item
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler, is_placeholder
from warmstart.rules.finding import Finding
from warmstart.skipped_files import SkippedFiles
from warmstart.text.globs import any_path_matches, path_matches
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list

_UNKNOWN_REASON = "The reason was not recorded at the time"


def check_decision_reasons(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each decision in a file that gives no reason."""
    for decision in logbook.decisions(path):
        if not has_reason(decision) and not decision.superseded:
            if path == logbook.config.paths.progress and logbook.has_other_layout(path):
                return  # in an adopted progress file, the prose around it may give the reason
            completed = Decision(decision.id, decision.title, _UNKNOWN_REASON)
            fix = _decide_command(logbook, path, completed)
            message = f"{_describe(decision)} gives no reason; put the real one after --why"
            yield Finding("decision-incomplete", path, decision.line, message, fix)


def has_reason(decision: Decision) -> bool:
    """Return whether the reason is more than "None" or a placeholder."""
    return bool(decision.why) and not is_filler(decision.why)


def unscoped_check_notes(logbook: Logbook, paths: Iterable[str]) -> list[str]:
    """Return a note for each decision in `paths` whose checks apply to no file."""
    return [
        f"{path}:{decision.line}: {_describe(decision)} has no `Applies to`, so it checks nothing"
        for path in paths
        if logbook.holds_decisions(path)
        for decision in logbook.decisions(path)
        if decision.has_checks and not decision.applies_to and not decision.superseded
    ]


def check_duplicate_ids(logbook: Logbook, paths: Sequence[str]) -> Iterator[Finding]:
    """Yield a finding for each entry in `paths` that shares its id with another.

    Of two entries that are both in `paths`, only the later is reported.
    """
    if not any(logbook.holds_decisions(path) and logbook.decisions(path) for path in paths):
        return
    by_id: dict[str, list[LocatedDecision]] = {}
    for entry in sorted(Ledger(logbook).decisions(), key=lambda entry: entry.path in paths):
        if entry.decision.id and not entry.decision.superseded:
            by_id.setdefault(entry.decision.id.casefold(), []).append(entry)
    for first, *others in by_id.values():
        for decision, path in (entry for entry in others if entry.path in paths):
            if _is_ticket(logbook, path, decision):
                continue
            message = (
                f"{_describe(decision)} has the id {display_line(decision.id)}, and so has "
                f"{_describe(first.decision)} at {first.path}:{first.decision.line}"
            )
            fix = "give this entry an id that no other has, and rename its file if that has the id"
            if decision.title == first.decision.title:
                fix = "keep one version: `decide` with this title and the reason that holds"
            yield Finding("decision-duplicate", path, decision.line, message, fix)


def _is_ticket(logbook: Logbook, path: str, decision: Decision) -> bool:
    """Return whether an id may name a ticket with several decisions: "2026-03-01: WEB-012 …"."""
    from warmstart.markdown.headings import starts_log_entry

    is_dated = starts_log_entry(lines_with_endings(logbook.text(path) or "")[decision.line - 1])
    return is_dated and bool(re.match(r"(?!ADR?\b|DEC\b|D[DR]?\b)[A-Z]+-\d", decision.id))


def check_renamed_scope(
    logbook: Logbook, branch: Branch, path: str, decision: Decision, renames: Sequence[Change]
) -> Iterator[Finding]:
    """Yield a finding if `renames` take files out from under a live decision's patterns."""
    lost = [r for r in renames if governs(decision, r.old_path) and not governs(decision, r.path)]
    if decision.superseded or not lost:
        return
    files = logbook.repo.git_z("ls-files", "-z")
    patterns = [
        pattern
        for pattern in decision.applies_to
        if pattern.startswith("!")
        or any_path_matches([pattern], files)
        or not any_path_matches([pattern], [rename.old_path for rename in lost])
    ]
    gone = [pattern for pattern in decision.applies_to if pattern not in patterns]
    for rename in lost:
        if not path_matches(patterns, rename.path):
            patterns.append(_renamed_pattern(gone, rename))
    moves = abbreviate_list([f"{rename.old_path} to {rename.path}" for rename in lost], 2)
    message = f"{_describe(decision)} no longer applies to what is renamed: {moves}"
    amended = Decision(decision.id, decision.title, applies_to=tuple(patterns))
    paths = logbook.config.paths
    written = paths.decisions if branch.is_base else branch.own or paths.handoffs
    fix = command_then_add(logbook.repo, written, "decide", *_decide_args(amended))
    yield Finding("stale-path", path, decision.line, message, fix)


def _renamed_pattern(patterns: Sequence[str], rename: Change) -> str:
    """Return one of `patterns` as it would be after a rename, or else the file's new path."""
    old, new = rename.old_path.split("/"), rename.path.split("/")
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        del old[-1], new[-1]
    moved = (pattern.replace("/".join(old), "/".join(new), 1) for pattern in patterns)
    return next((pattern for pattern in moved if path_matches([pattern], rename.path)), rename.path)


def check_removed_decisions(
    logbook: Logbook, before: str, head: str, paths: Iterable[str]
) -> Iterator[Finding]:
    """Yield a finding for each decision that `paths` held at `before` and that is now gone.

    A decision that moved to another file, or that a revert removed, is not reported.
    """
    old = logbook.at(Commit(logbook.repo, before))
    files = [path for path in paths if logbook.holds_decisions(path)]
    kept = _identity_keys(decision for path in files for decision in logbook.decisions(path))
    gone = [
        (path, decision)
        for path in files
        for decision in _decisions_if_readable(old, path)
        if not _is_among(decision, kept)
    ]
    if gone:
        kept = _identity_keys(located.decision for located in Ledger(logbook).decisions())
        kept |= _identity_keys(_reverted_decisions(logbook, [head, f"^{before}"], files))
    for path, decision in gone:
        if not _is_among(decision, kept) and not is_placeholder(decision.title):
            message = (
                f"{_describe(decision)} is gone; keep it, and use `decide --supersedes` instead"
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
            remaining = _identity_keys(_decisions_if_readable(new, path))
            before = _decisions_if_readable(old, path)
            yield from (decision for decision in before if not _is_among(decision, remaining))


def _identity_keys(decisions: Iterable[Decision]) -> set[str]:
    """Return the ids, titles and reasons. A decision that keeps one was edited, not removed."""
    keys = set()
    for decision in decisions:
        keys |= {f"id {decision.id}", f"title {normalize_item(decision.title)}"}
        if has_reason(decision):
            keys.add(f"why {normalize_item(decision.why)}")
    return keys - {"id ", "title ", "why "}


def _is_among(decision: Decision, keys: set[str]) -> bool:
    return not keys.isdisjoint(_identity_keys([decision]))


def _decisions_if_readable(logbook: Logbook, path: str) -> tuple[Decision, ...]:
    with SkippedFiles():  # say nothing: the change may be the very one that repairs the file
        return logbook.decisions(path)


def _restore_command(logbook: Logbook, before: str, path: str, decision: Decision) -> str:
    if logbook.snapshot.exists(path):  # restoring the whole file would undo its other edits
        restored = decision._replace(why=decision.why or _UNKNOWN_REASON)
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
    options += [("--forbids", for_display(text)) for text in decision.forbids]
    options += [("--keeps", for_display(text)) for text in decision.keeps]
    args = [arg for flag, text in options for arg in flag_args(flag, text)]
    args += ["--frozen"] if decision.frozen else []
    title = display_line(decision.title)
    return [*args, "--", title] if title.startswith("-") else [title, *args]


def _describe(decision: Decision) -> str:
    return f'the decision "{display_line(decision.title, 60)}"'
