"""Parse the output of PHPUnit."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_after


class PhpUnit(OutputParser):
    """Read the last line, and the lists of errors and failures."""

    name = "PHPUnit"
    _in_failure_list = False

    @on_line(r"PHPUnit [0-9.]+ by Sebastian Bergmann")
    def header(self) -> None:
        self.unfinished_runs = 1  # `--version` prints it too

    @on_line(rf"OK \(({NUMBER}) tests?, ({NUMBER} assertions?)\)")
    @on_line(rf"Tests: ({NUMBER}), (Assertions: .*)")
    def totals(self, tests: str, rest: str) -> None:
        failed = sum_after(rest, "Errors", "Failures")
        skipped = sum_after(rest, "Skipped", "Incomplete")
        self.add_counts(int(tests) - failed - skipped, failed, skipped)
        self._in_failure_list = False

    @on_line(r"No tests executed!$")
    def no_tests(self) -> None:
        self.add_counts()

    @on_line(rf"There (?:was|were) {NUMBER} ([A-Za-z ]+):$")
    @on_line(rf"[0-9]+ tests? triggered {NUMBER} ([A-Za-z ]+):$")
    def heading(self, kind: str) -> None:
        self._in_failure_list = kind.removesuffix("s") in ("error", "failure")

    @on_line(r"[0-9]+\) ([\w\\]+::\w+(?: with data set (?:#[0-9]+|\"[^\"\n]*\"))?)")
    def entry(self, name: str) -> None:
        if self._in_failure_list:
            self.add_failure(name)
