"""How many tests passed, and what that makes of a run."""

from typing import NamedTuple

NO_TESTS = "no tests ran"
UNKNOWN = "count unknown"


class Counts(NamedTuple):
    """Errors count as failed; expected failures and to-dos as skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        """How many tests came to a result."""
        return self.passed + self.failed


def is_pass(exit_code: int, counts: Counts | None, failing: tuple[str, ...]) -> bool:
    """Exit 0 is not enough: `| tee` hides a failure, and zero tests prove nothing."""
    if counts is None:
        return exit_code == 0 and not failing
    return exit_code == 0 and counts.passed > 0 and not counts.failed


def describe(exit_code: int, counts: Counts | None) -> str:
    """Such as "41 passed, 1 failed". The exit code is added where the counts do not explain it."""
    if counts is None:
        parts = [UNKNOWN]
    elif counts.ran:
        parts = [f"{counts.passed} passed", f"{counts.failed} failed"]
    else:
        parts = [NO_TESTS]
    if counts and counts.skipped:
        parts.append(f"{counts.skipped} skipped")
    if exit_code and (counts is None or (counts.passed and not counts.failed)):
        parts.append(f"exit {exit_code}")
    return ", ".join(parts)
