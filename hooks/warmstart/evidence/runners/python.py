"""Parse the output of pytest and unittest."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_after, sum_before

OUTCOME = (
    r"(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun"
    r"|subtests (?:passed|failed|skipped))"
)
TOTALS = rf"(no tests ran|{NUMBER} {OUTCOME}(?:, {NUMBER} [a-z ]+?)*) in [0-9.]+(?:s| seconds)"
FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class Pytest(OutputParser):
    """Read the last line of a run, and the short summary above it."""

    name = "pytest"

    @on_line(r"==* test session starts =")
    def header(self) -> None:
        self.unfinished_runs += 1

    @on_line(r"=*+ ?(?:no|[0-9/]{1,25}+) tests? collected(?: \(.*\))?(, .*)? in [0-9.]+s")
    @on_line(rf"==* {TOTALS}")
    @on_line(TOTALS + r"(?: \([0-9:]+\))?$")
    def totals(self, text: str) -> None:
        self.add_counts(
            sum_before(text, "passed", "xpassed"),
            sum_before(text, "failed", "error", "errors"),
            sum_before(text, "skipped", "xfailed"),
        )

    @on_line(r"FAILED ([^\s:]+::[^\s\[]+(?:\[.*?\])?)(?: - |$)")
    @on_line(r"ERROR ([^\s:]+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - |$)")
    def failure(self, name: str) -> None:
        self.add_failure(name)

    @on_line(r"(?:ImportError while loading conftest|INTERNALERROR>) .*")
    @on_line(r"!!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit).*")
    @on_line(r"FAIL Required test coverage of .*")
    @on_line(r"(?:ERROR: )?Coverage failure: .*")
    def run_failed(self) -> None:
        self.add_error()


class Unittest(OutputParser):
    """Read "Ran 3 tests" and the result below it. Django prints the same."""

    name = "unittest"
    _ran: int | None = None
    _last_name = ""
    _repeats = 0  # each failing subtest is reported, but they are one test
    _fixture_failures = 0  # failures in class and module fixtures, which "Ran" leaves out

    @on_line(rf"Ran ({NUMBER}) tests? in [0-9.]+s$")
    def ran(self, number: str) -> None:
        self._ran = int(number)

    @on_line(r"OK( \([a-z ]+=.*\))?$")
    @on_line(r"FAILED( \([a-z ]+=.*\))$")
    @on_line(r"NO TESTS RAN( \(.*\))?$")
    def totals(self, details: str) -> None:
        if self._ran is not None:
            failed = sum_after(details, "failures", "errors", "unexpected successes")
            failed = max(failed - self._repeats, min(failed, 1))
            skipped = sum_after(details, "skipped", "expected failures")
            self.add_counts(self._ran + self._fixture_failures - failed - skipped, failed, skipped)
            self._ran, self._last_name, self._repeats, self._fixture_failures = None, "", 0, 0
        elif self.line.startswith("FAILED"):
            self.add_error()

    @on_line(r"FAIL: (\w+) \(([\w.]+)\)")
    @on_line(r"ERROR: (\w+) \(([\w.]+)\)")
    @on_line(r"UNEXPECTED SUCCESS: (\w+) \(([\w.]+)\)")
    def failure(self, method: str, location: str) -> None:
        # Before Python 3.11 the location ends at the class.
        name = location if location.endswith(f".{method}") else f"{location}.{method}"
        if name == self._last_name:
            self._repeats += 1
        if method in FIXTURES:
            self._fixture_failures += 1
        self._last_name = name
        self.add_failure(name)
