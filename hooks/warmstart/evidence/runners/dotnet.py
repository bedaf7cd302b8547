"""Parse the output of dotnet test, on VSTest or on Microsoft.Testing.Platform."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_after


class DotnetTest(OutputParser):
    """Add up each assembly's summary, which is one line or a list, depending on verbosity."""

    name = "dotnet test"
    _in_list = False

    @on_line(r"[PFS](?:assed|ailed|kipped)! +- (Failed: .*?), Total:")
    def totals(self, text: str) -> None:
        self.add_counts(
            sum_after(text, "Passed"), sum_after(text, "Failed"), sum_after(text, "Skipped")
        )

    @on_line(r"No test (?:is available|matches the given testcase filter) ")
    def no_tests(self) -> None:
        self.add_counts()

    @on_line(r"Test Run (?:Successful|Failed|Aborted)\.$")
    @on_line(r"Test run summary: ")
    def list_begins(self) -> None:
        self._in_list = True
        if "Aborted" in self.line:
            self.add_error()

    @on_line(rf"(Passed|succeeded|[Ff]ailed|[Ss]kipped): ({NUMBER})$")
    def count(self, label: str, number: str) -> None:
        if self._in_list:
            field = {"succeeded": "passed"}.get(label, label.lower())
            self.add_counts(**{field: int(number)})

    @on_line(r"Total time: ")
    @on_line(r"duration: ")
    def list_ends(self) -> None:
        self._in_list = False

    @on_line(r"Failed (.*) \[[<0-9][0-9 a-z]*\]$")
    @on_line(r"failed (.*) \([0-9][0-9 a-z]*s\)$")
    def failure(self, name: str) -> None:
        self.add_failure(name)

    @on_line(r"Build FAILED\.$")
    def run_failed(self) -> None:
        self.add_error()
