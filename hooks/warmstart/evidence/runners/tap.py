"""Parse the Test Anything Protocol, raw or summarised by `prove`."""

import re

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line

POINT = rf"(?: ({NUMBER}))?(?: -)?( .*)?$"
DIRECTIVE = re.compile(r"(?<!\\)# ?(?:skip|todo)", re.IGNORECASE)


class Tap(OutputParser):
    """Count the top-level test points. A planned point that never arrives counts as failed."""

    name = "TAP"
    has_distinct_failures = False

    def __init__(self) -> None:
        super().__init__()
        self._reset()
        self._failed_indent = 0

    @on_line(r"TAP version [0-9]+$")
    def finish(self) -> None:
        if self._is_tap:
            missing = max(self._planned - self._passed - self._failed - self._skipped, 0)
            self.add_counts(self._passed, self._failed + missing, self._skipped)
        self._reset()

    @on_line(rf"1\.\.({NUMBER})(?: *#.*)?$")
    def plan(self, number: str) -> None:
        if not self.indent:
            self._planned += int(number)
            self._is_tap |= number == "0"

    @on_line(f"ok{POINT}")
    def ok(self, number: str, name: str) -> None:
        if self._record_point(number, name) and not self.indent:
            self._passed += 1

    @on_line(f"not ok{POINT}")
    def not_ok(self, number: str, name: str) -> None:
        explained = self._failed_indent > self.indent  # by a subtest, which has been named
        if self._record_point(number, name):
            if not self.indent:
                self._failed += 1
            self._failed_indent = self.indent
            if not explained:
                self.add_failure(name or f"test {number}")

    @on_line(r"Bail out!(.*)")
    def bail_out(self, reason: str) -> None:
        if self._planned <= self._passed + self._failed + self._skipped:
            self._failed += 1  # no missing point will count as the failure
        self._is_tap = True
        self.add_failure(f"Bail out! {reason.strip()}")

    @on_line(rf"# suites {NUMBER}$")
    def node_summary(self) -> None:
        self._reset()
        self.add_counts()

    @on_line(
        rf"(\S++) ++\(Wstat: ({NUMBER}) (?:\(.{{0,40}}\) )?Tests: {NUMBER} Failed: ({NUMBER})\)"
    )
    def prove_failure(self, file: str, status: str, failed: str) -> None:
        self._prove_failures += int(failed)
        if int(failed) or int(status):
            self.add_failure(file)

    @on_line(rf"Files={NUMBER}, Tests=({NUMBER}), ")
    def prove_summary(self, tests: str) -> None:
        self.add_counts(int(tests) - self._prove_failures, self._prove_failures)
        self._reset()

    @on_line(r"Result: FAIL$")  # prove, as when a file exits with an error
    def run_failed(self) -> None:
        self.add_error()

    def _reset(self) -> None:
        self._planned = self._passed = self._failed = self._skipped = self._prove_failures = 0
        self._is_tap = False  # any program may print "ok"

    def _record_point(self, number: str, name: str) -> bool:
        """Record a test point, and return whether it is neither skipped nor a to-do."""
        self._is_tap |= number == "1" and not self.indent
        self._failed_indent = min(self._failed_indent, self.indent)
        if DIRECTIVE.search(name):
            if not self.indent:
                self._skipped += 1
            return False
        return True
