"""Tell an agent what the judge of decisions says of its edits: before, after, and at a stop.

The judge takes many times as long as a hook should, so it is asked only when a cheaper test finds
that a check may be at stake. That is why most imports are inside functions.
"""

import os

from warmstart.agents.index import checks_on
from warmstart.sessions.journal import Scan
from warmstart.sessions.session_state import SessionState, checksum
from warmstart.text.globs import path_matches
from warmstart.transcripts.json_values import string_at

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from warmstart.decisions.judge import BrokenCheck, Judge

_TOLD = "broken-told"  # the file of each violation that the agent has been told of
_OPEN = "broken-open"  # for each that has not held a turn yet, the commit before it was made
_HELD = "held-"  # starts the name of the flag that each leaves when it has
_MAX_SHOWN = 5
# Beyond these, the cheap test is no cheaper than the judge.
_MAX_COMPARED, _MAX_BYTES = 20, 1 << 20

# Stated as facts: agents distrust hook output that reads as an order.
_AFTER = "warmstart: that call breaks the decision recorded for its files:"
_AT_STOP = "warmstart: a check that this session broke is still broken:"
_WAYS_OUT = (
    "The gate will refuse this unless the change is corrected, the decision is superseded "
    "(.warmstart/run decide TITLE --why TEXT --supersedes ID), or a commit says "
    "`Overrides: ID (<reason>)`."
)
_UNCHECKED = "warmstart: a decision's pattern cannot be matched:"
_MEND_PATTERN = "The gate will refuse changes to its files until the pattern is corrected."
_ASK = "A ruling is the user's, so only they can agree to either exception."


def guarded(session: SessionState, paths: list[str]) -> tuple[str, set[str]]:
    """Return why an edit to these files needs the user's word, and which of them need it."""
    closed = [
        path
        for path in paths
        for check in checks_on(session, [path])
        if check["frozen"] or (check["append_only"] and os.path.lexists(_on_disk(session, path)))
    ]
    if not closed or session.git("check-ignore", "--", *closed).count(b"\n") == len(closed):
        return "", set()
    from warmstart.logbook.decisions import unique_id
    from warmstart.text.sanitize import display_line

    judge, lines = _judge(session), {}
    for path in closed:
        for decision in judge.protecting(path):
            state = "frozen" if decision.frozen else "append-only (new files are fine)"
            kind = "the user's ruling" if decision.ruling else "the decision"
            lines[path, unique_id(decision)] = (
                f"warmstart: {display_line(path, 200)} is {state} by {kind} "
                f'"{display_line(decision.title, 100)}" ({display_line(unique_id(decision), 80)}): '
                f"{display_line(decision.why, 300)}"
            )
    return "\n".join(list(lines.values())[:_MAX_SHOWN]), {path for path, _ in lines}


def newly_broken(session: SessionState, scan: Scan, paths: list[str]) -> str:
    """Return what a call's changes to `paths` break, if the agent has not been told, or ""."""
    told = session.load(_TOLD)
    if not _may_break(session, scan.base, paths):
        if any(path in paths for path in told.values()):
            session.save(_TOLD, {key: path for key, path in told.items() if path not in paths})
        return ""
    from warmstart.checks.broken import unchecked_notes

    judge = _judge(session, scan.base)
    broken = _by_key([c for c in judge.newly_broken(scan.base) if _concerns(c, paths)])
    # A file that has been back to its committed state has lost its violations.
    told = {
        key: path
        for key, path in told.items()
        if path not in paths or (key in broken and scan.changed[str(path)][0])
    }
    session.save(_TOLD, told | {key: check.violation.path for key, check in broken.items()})
    session.save(_OPEN, dict.fromkeys(broken, scan.base) | session.load(_OPEN))
    notes = [f"warmstart: {note}" for note in unchecked_notes(judge)]
    notes = [note for note in notes if session.claim(f"large-{checksum(note)}")]
    new = [check for key, check in broken.items() if key not in told]
    return "\n".join(filter(None, (_message(_AFTER, new), *notes)))


def still_broken(session: SessionState, preview: bool = False) -> str:
    """Return the checks that the session broke and has not mended. Each holds one turn."""
    starts = session.load(_OPEN)
    broken: dict[str, BrokenCheck] = {}
    for start in {string_at(starts, key) for key in starts if not session.has(_HELD + key)}:
        found = _by_key(_judge(session, start).broken)
        broken |= {k: check for k, check in found.items() if k in starts and not check.override}
    if preview:
        return _message(_AT_STOP, [c for key, c in broken.items() if not session.has(_HELD + key)])
    session.forget(_OPEN)
    return _message(_AT_STOP, [c for key, c in broken.items() if session.claim(_HELD + key)])


def forget_told(session: SessionState) -> None:
    """Have violations told again, since a compaction has removed them from the context."""
    session.forget(_TOLD)


def _may_break(session: SessionState, start: str, paths: list[str]) -> bool:
    """Return whether the changes to `paths` since a commit could break a check."""
    if not (checks := checks_on(session, paths)):
        return False
    from warmstart.decisions.violations import ChangedFile, Content, may_break, to_content
    from warmstart.format.parsed import Decision

    def read(path: str) -> ChangedFile:
        old = session.git("cat-file", "blob", f"{start}:{path}") if start else b""
        existed = old or (start and session.git("rev-parse", "-q", "--verify", f"{start}:{path}"))
        file, after = _on_disk(session, path), None
        if os.path.isfile(file) and not os.path.islink(file):
            with open(file, "rb") as stream:
                after = to_content(stream.read(_MAX_BYTES), _MAX_BYTES)
        elif os.path.lexists(file):
            after = Content(is_binary=True)
        return ChangedFile(path, path, to_content(old, _MAX_BYTES) if existed else None, after)

    decisions = [Decision("", "", **check) for check in checks]
    governed = [[p for p in paths if path_matches(each.applies_to, p)] for each in decisions]
    if len(wanted := {path for each in governed for path in each}) > _MAX_COMPARED:
        return True
    files = {path: read(path) for path in wanted}
    return any(
        may_break(decision, [files[path] for path in each])
        for decision, each in zip(decisions, governed, strict=True)
    )


def _judge(session: SessionState, start: str = "") -> "Judge":
    from warmstart.decisions.judge import Judge
    from warmstart.decisions.proposal import local_proposal
    from warmstart.git.repo import Repo
    from warmstart.logbook.state import WorkState
    from warmstart.logbook.store import open_logbook

    return Judge(local_proposal(WorkState(open_logbook(Repo.find(session.top))), start))


def _concerns(check: "BrokenCheck", paths: list[str]) -> bool:
    return check.violation.path in paths or check.violation.check == "pattern"


def _message(heading: str, checks: "list[BrokenCheck]") -> str:
    if not checks:
        return ""
    from warmstart.checks.broken import describe_broken
    from warmstart.logbook.decisions import unique_id
    from warmstart.text.sanitize import display_line

    lines = [
        f"- {display_line(check.violation.path, 200)}:{check.violation.line}: "
        f"{describe_broken(check)} (Decision {display_line(unique_id(check.decision), 80)})"
        for check in checks[:_MAX_SHOWN]
    ]
    if rest := len(checks[_MAX_SHOWN:]):
        lines.append(f"- and {rest} more. To list them: .warmstart/run check")
    if all(check.violation.check == "pattern" for check in checks):
        return "\n".join((_UNCHECKED, *lines, _MEND_PATTERN))
    has_ruling = any(check.decision.ruling for check in checks)
    return "\n".join((heading, *lines, f"{_WAYS_OUT} {_ASK}" if has_ruling else _WAYS_OUT))


def _by_key(checks: "list[BrokenCheck]") -> "dict[str, BrokenCheck]":
    """Return the checks under keys that stay the same while their lines move."""
    found: dict[str, BrokenCheck] = {}
    for check in checks:
        key = checksum((check.decision.id, check.violation.key))
        while key in found:  # the same line again
            key = checksum(key)
        found[key] = check
    return found


def _on_disk(session: SessionState, path: str) -> str:
    return os.path.join(session.top, path)
