"""Parse the output of go test."""

from warmstart.evidence.runners.base import OutputParser, on_line


class GoTest(OutputParser):
    """Count top-level tests, which needs `-v`. A broken package counts as one failed test."""

    name = "go test"
    _verbose = _reported = _failed = False  # of the package being read

    @on_line(r"=== RUN   ")
    def running(self) -> None:
        self._verbose, self.unfinished_runs = True, 1

    @on_line(r"PASS$")
    def binary_passed(self) -> None:
        self.unfinished_runs = 0

    @on_line(r"--- (PASS|FAIL|SKIP): (\S+) \([0-9.]+s\)$")
    def result(self, outcome: str, name: str) -> None:
        if not self.indent:
            self._reported = True
            self.add_counts(outcome == "PASS", outcome == "FAIL", outcome == "SKIP")
        if outcome == "FAIL":
            self._failed = True
            if self.failing and name.startswith(f"{self.failing[-1]}/"):
                self.failing.pop()  # the subtest says more than its parent
            self.add_failure(name)

    @on_line(r"ok  \t\S+\t(.*)")
    def package_passed(self, rest: str) -> None:
        ran = "[no tests to run]" not in rest
        self.uncounted_pass |= ran and not self._verbose
        self._end_package(ran=ran)

    @on_line(r"FAIL\t(\S+)(.*)")
    def package_failed(self, package: str, rest: str) -> None:
        if not self._failed:
            self.add_counts(failed=1)
            self.add_failure(package)
        self._end_package(ran=not rest.endswith(" failed]"))

    @on_line(r"\?   \t\S+\t\[no test files\]")
    @on_line(r"(?<=\t)\S++\t\tcoverage: ")
    def no_test_files(self) -> None:
        self.add_counts()

    @on_line(r'\{"Time":"[^"\n]*","Action":"fail",.*')  # with -json
    def run_failed(self) -> None:
        self.add_error()

    def _end_package(self, *, ran: bool) -> None:
        self.add_counts()
        self.uncounted |= ran and not (self._verbose and self._reported)
        self._verbose = self._reported = self._failed = False
