"""Jest, Vitest, node:test, Mocha."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, counted, on

# Jest, Vitest and node:test. A file that fails to load counts as one failed test.


class Vitest(OutputParser):
    """Reads the `Tests` line, and the heading of each failure."""

    name = "Vitest"

    @on(rf"Tests  ((?:{NUMBER} [a-z ]+\| )*+{NUMBER} [a-z ]+\({NUMBER}\)|no tests)$")
    @on(r"No test files found, exiting(.*)")
    def totals(self, text: str) -> None:
        skipped = counted(text, "skipped", "todo", "expected")
        self.add(counted(text, "passed"), counted(text, "failed"), skipped)

    @on(r"FAIL  (\S.{0,500}?) \[ \S{1,500} \]$")
    def broken_file(self, file: str) -> None:
        self.add(failed=1)
        self.fail(file)

    @on(r"FAIL  (.{1,500}? > .*)")
    def failure(self, name: str) -> None:
        self.fail(name)


class Jest(OutputParser):
    """Reads the `Tests:` line, and the `●` headings below each `FAIL`."""

    name = "Jest"
    _file = ""
    _repeating = False

    @on(rf"Tests: +((?:{NUMBER} [a-z]+, )*+{NUMBER} total)$")
    @on(r"No tests found, exiting(.*)")
    def totals(self, text: str) -> None:
        self.add(counted(text, "passed"), counted(text, "failed"), counted(text, "skipped", "todo"))
        self._file, self._repeating = "", False

    @on(r"FAIL +(.*)")
    def failed_file(self, file: str) -> None:
        self._file = (file.rpartition(" (")[0] if file.endswith(")") else file).removeprefix("./")

    @on(r"PASS +\S")
    def passed_file(self) -> None:
        self._file = ""

    @on(r"Summary of all failing tests$")
    def repeats(self) -> None:
        self._repeating = True

    @on(r"● (?!Console$)(.*)")
    def failure(self, name: str) -> None:
        if not self._file or self._repeating:
            return
        if name == "Test suite failed to run":
            self.add(failed=1)
            self.fail(self._file)
        else:
            self.fail(f"{self._file} › {name}")


class NodeTest(OutputParser):
    """Reads the closing figures of the spec and TAP reporters. In TAP, `Tap` finds the names."""

    name = "node:test"

    def __init__(self) -> None:
        super().__init__()
        self._figures: dict[str, int] = {}
        self._listing = False

    @on(rf"[ℹ#] (tests|pass|fail|cancelled|skipped|todo) ({NUMBER})$")
    def figure(self, label: str, number: str) -> None:
        self._figures[label] = int(number)
        self._listing = False

    @on(r"[ℹ#] duration_ms [0-9.]+$")
    def totals(self) -> None:
        if "tests" in self._figures:
            self.add(
                self._sum("pass"), self._sum("fail", "cancelled"), self._sum("skipped", "todo")
            )
        self._figures = {}

    @on(r"✖ failing tests:$")
    def failures_follow(self) -> None:
        self._listing = True

    @on(r"✖ (.*) \([0-9.]+ms\)$")
    def failure(self, name: str) -> None:
        if self._listing and not self.indent:
            self.fail(name)

    def _sum(self, *labels: str) -> int:
        return sum(self._figures.get(label, 0) for label in labels)


# Mocha.


DEEPEST = 20  # suites around one test


class Mocha(OutputParser):
    """Reads "3 passing" and the lines below it. A hook that fails counts as one failed test."""

    name = "Mocha"
    _summing_up = False
    _unnamed = 0

    @on(rf"({NUMBER}) passing \({NUMBER}(?:ms|[smhd])\)$")
    def passing(self, number: str) -> None:
        self.add(passed=int(number))
        self._summing_up, self._unnamed = True, 0

    @on(rf"({NUMBER}) pending$")
    def pending(self, number: str) -> None:
        if self._summing_up:
            self.add(skipped=int(number))

    @on(rf"({NUMBER}) failing$")
    def failures_follow(self, number: str) -> None:
        if self._summing_up:
            self.add(failed=int(number))
            self._summing_up, self._unnamed = False, int(number)

    # A title has a line for each suite. Where a block of the log ends inside one, it is cut short.
    @on(rf"(?<=\n  ){NUMBER}\) (.*+(?:(?<!:)\n {{7}}.*+){{0,{DEEPEST}}})")
    def failure(self, title: str) -> None:
        if self._unnamed:
            self._unnamed -= 1
            self.fail(" ".join(title.split()).removesuffix(":"))
