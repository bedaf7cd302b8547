"""Parse the output of cargo test and cargo-nextest."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_before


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
        if not self.indent:
            self.add_failure(name.removesuffix(" - should panic"))

    @on_line(r"error: (?:could not compile|test failed, to rerun) .*")
    def run_failed(self) -> None:
        self.add_error()


class Nextest(OutputParser):
    """Read the `Summary` line, and the failures below it. Those above it may pass on a retry."""

    name = "cargo-nextest"
    wraps_a_runner = True

    @on_line(rf"Starting {NUMBER} tests? across {NUMBER} binar")
    def header(self) -> None:
        self.unfinished_runs = 1

    @on_line(rf"Summary \[ *[0-9.]+s\] (?:({NUMBER})/)?({NUMBER}) tests? run: (.*)")
    def totals(self, finished: str, planned: str, text: str) -> None:
        passed = sum_before(text, "passed")
        self.add_counts(passed, int(finished or planned) - passed, sum_before(text, "skipped"))
        if finished:
            self.add_error()

    @on_line(r"(?:TRY [0-9]+ )?(?:FAIL|TIMEOUT|TMT|SIG[A-Z]+) \[ *[0-9.]+s\] (?:\(.*?\) )?(.*)")
    def failure(self, name: str) -> None:
        if not self.unfinished_runs:
            self.add_failure(name.replace(" ", "::", 1))
