"""The Test Anything Protocol, bare or summed up by `prove`."""

import re

from warmstart.evidence.runners.base import NUMBER, OutputParser, on

POINT = rf"(?: ({NUMBER}))?(?: -)?( .*)?$"
DIRECTIVE = re.compile(r"(?<!\\)# ?(?:skip|todo)", re.IGNORECASE)


class Tap(OutputParser):
    """Counts the points of the top level. One that was planned and never came has failed."""

    name = "TAP"

    def __init__(self) -> None:
        super().__init__()
        self._start_again()
        self._failed_indent = 0

    @on(r"TAP version [0-9]+$")
    def finish(self) -> None:
        if self._is_tap:
            missing = max(self._planned - self._passed - self._failed - self._skipped, 0)
            self.add(self._passed, self._failed + missing, self._skipped)
        self._start_again()

    @on(rf"1\.\.({NUMBER})(?: *#.*)?$")
    def plan(self, number: str) -> None:
        if not self.indent:
            self._planned += int(number)
            self._is_tap |= number == "0"

    @on(f"ok{POINT}")
    def ok(self, number: str, name: str) -> None:
        if self._is_result(number, name):
            self._passed += not self.indent

    @on(f"not ok{POINT}")
    def not_ok(self, number: str, name: str) -> None:
        explained = self._failed_indent > self.indent  # by a subtest, which has been named
        if self._is_result(number, name):
            self._failed += not self.indent
            self._failed_indent = self.indent
            if not explained:
                self.fail(name or f"test {number}")

    @on(r"Bail out!(.*)")
    def bail_out(self, reason: str) -> None:
        self._failed += self._planned <= self._passed + self._failed + self._skipped
        self._is_tap = True
        self.fail(f"Bail out! {reason.strip()}")

    @on(rf"# suites {NUMBER}$")
    def node_sums_up(self) -> None:
        self._start_again()
        self.add()

    @on(rf"(\S++) ++\(Wstat: ({NUMBER}) (?:\(.{{0,40}}\) )?Tests: {NUMBER} Failed: ({NUMBER})\)")
    def prove_failure(self, file: str, status: str, failed: str) -> None:
        self._proved_failures += int(failed)
        if int(failed) or int(status):
            self.fail(file)

    @on(rf"Files={NUMBER}, Tests=({NUMBER}), ")
    def prove_sums_up(self, tests: str) -> None:
        self.add(int(tests) - self._proved_failures, self._proved_failures)
        self._start_again()

    def _start_again(self) -> None:
        self._planned = self._passed = self._failed = self._skipped = self._proved_failures = 0
        self._is_tap = False  # any program may print "ok"

    def _is_result(self, number: str, name: str) -> bool:
        """Note a point, and say whether it is neither skipped nor a to-do."""
        self._is_tap |= number == "1" and not self.indent
        self._failed_indent = min(self._failed_indent, self.indent)
        if DIRECTIVE.search(name):
            self._skipped += not self.indent
            return False
        return True
