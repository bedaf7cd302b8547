"""`decision-incomplete` and `decision-removed`: a decision has a reason, and stays on record."""

from collections.abc import Iterable, Iterator, Sequence

from warmstart.errors import WarmstartError
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.git.history import log
from warmstart.git.snapshots import Commit
from warmstart.logbook.drift import is_revert, normalize_item
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler, is_placeholder
from warmstart.rules.finding import Finding
from warmstart.text.sanitize import scrub
from warmstart.text.terminal import one_line

UNKNOWN_REASON = "The reason was not recorded at the time"


def incomplete(logbook: Logbook, path: str) -> Iterator[Finding]:
    """The decisions in a file that give no reason."""
    for decision in logbook.decisions(path):
        if not has_reason(decision) and not decision.superseded:
            fix = _recording(logbook, path, Decision(decision.id, decision.title, UNKNOWN_REASON))
            message = f"{_named(decision)} gives no reason; put the real one after --why"
            yield Finding("decision-incomplete", path, decision.line, message, fix)


def has_reason(decision: Decision) -> bool:
    """Whether the reason is more than "None" or a placeholder."""
    return bool(decision.why) and not is_filler(decision.why)


def removed(logbook: Logbook, before: str, head: str, paths: Iterable[str]) -> Iterator[Finding]:
    """Decisions that `paths` held at `before`, that are now nowhere, and that no revert took."""
    old = logbook.at(Commit(logbook.repo, before))
    files = [path for path in paths if logbook.kind(path) in ("handoff", "decisions")]
    kept = _traces(decision for path in files for decision in logbook.decisions(path))
    gone = [(p, d) for p in files for d in _readable(old, p) if kept.isdisjoint(_traces([d]))]
    if gone:
        kept = _traces(recorded.decision for recorded in Ledger(logbook).decisions())
        kept |= _traces(_reverted(logbook, [head, f"^{before}"], files))
    for path, decision in gone:
        if kept.isdisjoint(_traces([decision])) and not is_placeholder(decision.title):
            message = f"{_named(decision)} is gone; keep it, and use `decide --supersedes` instead"
            fix = _restoring(logbook, before, path, decision)
            yield Finding("decision-removed", path, 1, message, fix)


def _reverted(logbook: Logbook, revs: Sequence[str], files: Sequence[str]) -> Iterator[Decision]:
    for commit in filter(is_revert, log(logbook.repo, revs, "--no-merges")):
        old, new = (logbook.at(Commit(logbook.repo, r)) for r in (f"{commit.oid}^", commit.oid))
        for path in {change.path for change in commit.changes}.intersection(files):
            left = _traces(_readable(new, path))
            yield from (d for d in _readable(old, path) if left.isdisjoint(_traces([d])))


def _traces(decisions: Iterable[Decision]) -> set[str]:
    """An entry that keeps its id, its title or its reason was edited, not removed."""
    found = set()
    for decision in decisions:
        found |= {f"id {decision.id}", f"title {normalize_item(decision.title)}"}
        found |= {f"why {normalize_item(decision.why)}"} if has_reason(decision) else set()
    return found - {"id ", "title ", "why "}


def _readable(logbook: Logbook, path: str) -> tuple[Decision, ...]:
    try:
        return logbook.decisions(path)
    except WarmstartError:  # the change may be the very one that repairs the file
        return ()


def _restoring(logbook: Logbook, before: str, path: str, decision: Decision) -> str:
    if logbook.snapshot.exists(path):  # restoring the whole file would undo its other edits
        return _recording(logbook, path, decision._replace(why=decision.why or UNKNOWN_REASON))
    return f"git checkout {before[:12]} -- {shell_path(logbook.repo, path)}"


def _recording(logbook: Logbook, path: str, decision: Decision) -> str:
    pairs = [("--why", decision.why), ("--id", decision.id), ("--file", path)]
    pairs += [("--rejected", text) for text in decision.rejected]
    pairs += [("--applies-to", text) for text in decision.applies_to]
    pairs += [("--supersedes", text) for text in decision.supersedes]
    words = [word for flag, text in pairs for word in flag_args(flag, _argument(text))]
    title = _argument(decision.title)
    words = [*words, "--", title] if title.startswith("-") else [title, *words]
    return command_then_add(logbook.repo, path, "decide", *words)


def _argument(text: str) -> str:
    return one_line(scrub(text))


def _named(decision: Decision) -> str:
    return f'the decision "{one_line(scrub(decision.title), 60)}"'
