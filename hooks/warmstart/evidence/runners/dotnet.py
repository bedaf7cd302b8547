"""dotnet test, on VSTest or on Microsoft.Testing.Platform."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, labelled, on


class DotnetTest(OutputParser):
    """Adds up each assembly's summary, which is one line or a list by verbosity."""

    name = "dotnet test"
    _in_list = False

    @on(r"[PFS](?:assed|ailed|kipped)! +- (Failed: .*?), Total:")
    def totals(self, text: str) -> None:
        self.add(labelled(text, "Passed"), labelled(text, "Failed"), labelled(text, "Skipped"))

    @on(r"No test (?:is available|matches the given testcase filter) ")
    def no_tests(self) -> None:
        self.add()

    @on(r"Test Run (?:Successful|Failed|Aborted)\.$")
    @on(r"Test run summary: ")
    def list_begins(self) -> None:
        self._in_list = True

    @on(rf"(Passed|succeeded|[Ff]ailed|[Ss]kipped): ({NUMBER})$")
    def figure(self, label: str, number: str) -> None:
        if self._in_list:
            field = {"succeeded": "passed"}.get(label, label.lower())
            self.add(**{field: int(number)})

    @on(r"Total time: ")
    @on(r"duration: ")
    def list_ends(self) -> None:
        self._in_list = False

    @on(r"Failed (.*) \[[<0-9][0-9 a-z]*\]$")
    @on(r"failed (.*) \([0-9][0-9 a-z]*s\)$")
    def failure(self, name: str) -> None:
        self.fail(name)
