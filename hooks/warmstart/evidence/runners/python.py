"""pytest and unittest."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, counted, labelled, on

OUTCOME = (
    r"(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun"
    r"|subtests (?:passed|failed|skipped))"
)
TOTALS = rf"(no tests ran|{NUMBER} {OUTCOME}(?:, {NUMBER} [a-z ]+?)*) in [0-9.]+(?:s| seconds)"
FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class Pytest(OutputParser):
    """Reads the last line of a run, and the short summary above it."""

    name = "pytest"

    @on(rf"==* {TOTALS}")
    @on(TOTALS + r"(?: \([0-9:]+\))?$")
    def totals(self, text: str) -> None:
        self.add(
            counted(text, "passed", "xpassed"),
            counted(text, "failed", "error", "errors"),
            counted(text, "skipped", "xfailed"),
        )

    @on(r"FAILED ([^\s:]+::[^\s\[]+(?:\[.*?\])?)(?: - |$)")
    @on(r"ERROR ([^\s:]+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - |$)")
    def failure(self, name: str) -> None:
        self.fail(name)


class Unittest(OutputParser):
    """Reads "Ran 3 tests" and the verdict below it. Django prints the same."""

    name = "unittest"
    _ran: int | None = None
    _last = ""
    _repeats = 0  # each failing subtest is reported, but they are one test
    _outside = 0  # failures in class and module fixtures, which "Ran" leaves out

    @on(rf"Ran ({NUMBER}) tests? in [0-9.]+s$")
    def ran(self, number: str) -> None:
        self._ran = int(number)

    @on(r"OK( \([a-z ]+=.*\))?$")
    @on(r"FAILED( \([a-z ]+=.*\))$")
    @on(r"NO TESTS RAN( \(.*\))?$")
    def verdict(self, details: str) -> None:
        if self._ran is not None:
            failed = labelled(details, "failures", "errors", "unexpected successes")
            failed = max(failed - self._repeats, min(failed, 1))
            skipped = labelled(details, "skipped", "expected failures")
            self.add(self._ran + self._outside - failed - skipped, failed, skipped)
            self._ran, self._last, self._repeats, self._outside = None, "", 0, 0

    @on(r"FAIL: (\w+) \(([\w.]+)\)")
    @on(r"ERROR: (\w+) \(([\w.]+)\)")
    @on(r"UNEXPECTED SUCCESS: (\w+) \(([\w.]+)\)")
    def failure(self, method: str, place: str) -> None:
        # Before Python 3.11 the place ends at the class.
        name = place if place.endswith(f".{method}") else f"{place}.{method}"
        self._repeats += name == self._last
        self._outside += method in FIXTURES
        self._last = name
        self.fail(name)
