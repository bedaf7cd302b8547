"""Parse the output of cargo test."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line


class CargoTest(OutputParser):
    """Add up the `test result:` line of every target."""

    name = "cargo test"

    @on_line(r"Running (?:unittests )?\S+ \(\S*deps.\S+\)$")
    def header(self) -> None:
        self.unfinished_runs += 1

    @on_line(rf"{NUMBER}+ tests?, {NUMBER} benchmarks?$")  # --list
    @on_line(r"Executable unittests ")  # --no-run
    def no_tests(self) -> None:
        self.add_counts()

    @on_line(rf"test result: \w+\. ({NUMBER}) passed; ({NUMBER}) failed; ({NUMBER}) ignored;")
    def totals(self, passed: str, failed: str, ignored: str) -> None:
        if not self.indent:  # indented, it is some other tool quoting a single test
            self.add_counts(int(passed), int(failed), int(ignored))

    @on_line(r"test (.*) \.\.\. FAILED$")
    @on_line(r"---- (.*) stdout ----$")
    def failure(self, name: str) -> None:
        self.add_failure(name.removesuffix(" - should panic"))
