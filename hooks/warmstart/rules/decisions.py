"""Check that each decision has a reason and stays on record.

The rules are `decision-incomplete` and `decision-removed`.
"""

from collections.abc import Iterable, Iterator, Sequence

from warmstart.errors import SkippedFiles
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.git.history import read_log
from warmstart.git.snapshots import Commit
from warmstart.logbook.drift import is_revert, normalize_item
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler, is_placeholder
from warmstart.rules.finding import Finding
from warmstart.text.sanitize import display_line

_UNKNOWN_REASON = "The reason was not recorded at the time"


def check_decision_reasons(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each decision in a file that gives no reason."""
    for decision in logbook.decisions(path):
        if not has_reason(decision) and not decision.superseded:
            fix = _decide_command(
                logbook, path, Decision(decision.id, decision.title, _UNKNOWN_REASON)
            )
            message = f"{_describe(decision)} gives no reason; put the real one after --why"
            yield Finding("decision-incomplete", path, decision.line, message, fix)


def has_reason(decision: Decision) -> bool:
    """Return whether the reason is more than "None" or a placeholder."""
    return bool(decision.why) and not is_filler(decision.why)


def check_removed_decisions(
    logbook: Logbook, before: str, head: str, paths: Iterable[str]
) -> Iterator[Finding]:
    """Yield a finding for each decision that `paths` held at `before` and that is now gone.

    A decision that moved to another file, or that a revert removed, is not reported.
    """
    old = logbook.at(Commit(logbook.repo, before))
    files = [path for path in paths if logbook.kind(path) in ("handoff", "decisions")]
    kept = _identity_keys(decision for path in files for decision in logbook.decisions(path))
    gone = [
        (path, decision)
        for path in files
        for decision in _decisions_if_readable(old, path)
        if kept.isdisjoint(_identity_keys([decision]))
    ]
    if gone:
        kept = _identity_keys(located.decision for located in Ledger(logbook).decisions())
        kept |= _identity_keys(_reverted_decisions(logbook, [head, f"^{before}"], files))
    for path, decision in gone:
        if kept.isdisjoint(_identity_keys([decision])) and not is_placeholder(decision.title):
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
            yield from (
                decision
                for decision in _decisions_if_readable(old, path)
                if remaining.isdisjoint(_identity_keys([decision]))
            )


def _identity_keys(decisions: Iterable[Decision]) -> set[str]:
    """Return the ids, titles and reasons. A decision that keeps one was edited, not removed."""
    keys = set()
    for decision in decisions:
        keys |= {f"id {decision.id}", f"title {normalize_item(decision.title)}"}
        if has_reason(decision):
            keys.add(f"why {normalize_item(decision.why)}")
    return keys - {"id ", "title ", "why "}


def _decisions_if_readable(logbook: Logbook, path: str) -> tuple[Decision, ...]:
    with SkippedFiles():  # say nothing: the change may be the very one that repairs the file
        return logbook.decisions(path)


def _restore_command(logbook: Logbook, before: str, path: str, decision: Decision) -> str:
    if logbook.snapshot.exists(path):  # restoring the whole file would undo its other edits
        return _decide_command(
            logbook, path, decision._replace(why=decision.why or _UNKNOWN_REASON)
        )
    return f"git checkout {before[:12]} -- {shell_path(logbook.repo, path)}"


def _decide_command(logbook: Logbook, path: str, decision: Decision) -> str:
    options = [("--why", decision.why), ("--id", decision.id), ("--file", path)]
    options += [("--rejected", text) for text in decision.rejected]
    options += [("--applies-to", text) for text in decision.applies_to]
    options += [("--supersedes", text) for text in decision.supersedes]
    args = [arg for flag, text in options for arg in flag_args(flag, display_line(text))]
    title = display_line(decision.title)
    args = [*args, "--", title] if title.startswith("-") else [title, *args]
    return command_then_add(logbook.repo, path, "decide", *args)


def _describe(decision: Decision) -> str:
    return f'the decision "{display_line(decision.title, 60)}"'
