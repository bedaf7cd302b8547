"""What `verify` prints."""

from collections.abc import Iterable, Iterator

from warmstart.evidence.recording import Verification
from warmstart.evidence.summary import trailer
from warmstart.text.terminal import one_line

NAMED = 10


def as_text(verification: Verification) -> str:
    """The preview, then the result: whoever reads only the last lines has what matters."""
    run, record, verdict = verification
    lines = [run.preview, ""] if run.preview else []
    lines += _notes(verification)
    lines.append(f"Log: {run.log}")
    lines.append(f"{record.command}: {trailer(verdict)} ({run.seconds:.1f} s)")
    return "\n".join(lines)


def as_json(verification: Verification) -> dict[str, object]:
    """The same facts for a program."""
    run, record, verdict = verification
    return {
        "verified": verdict.state,
        "command": record.command,
        "exit_code": run.exit_code,
        "timed_out": run.timed_out,
        "seconds": round(run.seconds, 2),
        "runners": run.runners,
        "counts": None if run.counts is None else run.counts._asdict(),
        "failing": run.failing,
        "code": verdict.code,
        "changed": verdict.changed,
        "untracked": _untracked(verification),
        "litter": sorted(record.litter),
        "preview": run.preview,
        "log": str(run.log),
    }


def _notes(verification: Verification) -> Iterator[str]:
    run, record, verdict = verification
    if run.failing:
        yield f"Failing: {_some(run.failing)}"
    if run.timed_out:
        yield "Stopped at the time limit."
    elif run.no_tests:
        yield "No test ran, and that is never a pass."
    elif not run.passed and not run.exit_code:
        yield "The command exited with 0, but its output reports failures."
    if untracked := _untracked(verification):
        yield f"Tested, but not in git yet: {_some(untracked, 5)}"
    if record.litter:
        yield f"Written during the run, and not ignored: {_some(sorted(record.litter), 5)}"
    if verdict.changed:
        yield f"Changed while the tests ran: {_some(verdict.changed, 5)}"
        yield "  fix: verify again; if the tests write these files, untrack and ignore them"


def _untracked(verification: Verification) -> list[str]:
    return sorted(verification.record.untracked.keys() - verification.record.litter)


def _some(names: Iterable[str], most: int = NAMED) -> str:
    listed = [one_line(name) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
