"""PHPUnit."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, labelled, on


class PhpUnit(OutputParser):
    """Reads the last line, and the lists of errors and failures."""

    name = "PHPUnit"
    _listing = False

    @on(rf"OK \(({NUMBER}) tests?, ({NUMBER} assertions?)\)")
    @on(rf"Tests: ({NUMBER}), (Assertions: .*)")
    def totals(self, tests: str, rest: str) -> None:
        failed = labelled(rest, "Errors", "Failures")
        skipped = labelled(rest, "Skipped", "Incomplete")
        self.add(int(tests) - failed - skipped, failed, skipped)
        self._listing = False

    @on(r"No tests executed!$")
    def no_tests(self) -> None:
        self.add()

    @on(rf"There (?:was|were) {NUMBER} ([A-Za-z ]+):$")
    @on(rf"[0-9]+ tests? triggered {NUMBER} ([A-Za-z ]+):$")
    def heading(self, kind: str) -> None:
        self._listing = kind.removesuffix("s") in ("error", "failure")

    @on(r"[0-9]+\) ([\w\\]+::\w+(?: with data set (?:#[0-9]+|\"[^\"\n]*\"))?)")
    def entry(self, name: str) -> None:
        if self._listing:
            self.fail(name)
