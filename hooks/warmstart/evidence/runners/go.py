"""go test."""

from warmstart.evidence.runners.base import OutputParser, on


class GoTest(OutputParser):
    """Counts top-level tests, which takes `-v`. A package that breaks counts as one failed test."""

    name = "go test"
    _verbose = _reported = _failed = False  # of the package being read

    @on(r"=== RUN   ")
    def running(self) -> None:
        self._verbose = True

    @on(r"--- (PASS|FAIL|SKIP): (\S+) \([0-9.]+s\)$")
    def result(self, outcome: str, name: str) -> None:
        if not self.indent:
            self._reported = True
            self.add(outcome == "PASS", outcome == "FAIL", outcome == "SKIP")
        if outcome == "FAIL":
            self._failed = True
            if self.failing and name.startswith(f"{self.failing[-1]}/"):
                self.failing.pop()  # the subtest says more than its parent
            self.fail(name)

    @on(r"ok  \t\S+\t(.*)")
    def package_passed(self, rest: str) -> None:
        self._end_package(ran="[no tests to run]" not in rest)

    @on(r"FAIL\t(\S+)(.*)")
    def package_failed(self, package: str, rest: str) -> None:
        if not self._failed:
            self.add(failed=1)
            self.fail(package)
        self._end_package(ran=not rest.endswith(" failed]"))

    @on(r"\?   \t\S+\t\[no test files\]")
    @on(r"(?<=\t)\S++\t\tcoverage: ")
    def no_test_files(self) -> None:
        self.add()

    def _end_package(self, *, ran: bool) -> None:
        self.add()
        self.uncounted |= ran and not (self._verbose and self._reported)
        self._verbose = self._reported = self._failed = False
