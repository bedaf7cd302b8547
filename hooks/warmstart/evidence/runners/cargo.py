"""Parse the output of cargo test."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line


class CargoTest(OutputParser):
    """Add up the `test result:` line of every target."""

    name = "cargo test"

    @on_line(rf"test result: \w+\. ({NUMBER}) passed; ({NUMBER}) failed; ({NUMBER}) ignored;")
    def totals(self, passed: str, failed: str, ignored: str) -> None:
        if not self.indent:  # indented, it is some other tool quoting a single test
            self.add_counts(int(passed), int(failed), int(ignored))

    @on_line(r"test (.*) \.\.\. FAILED$")
    @on_line(r"---- (.*) stdout ----$")
    def failure(self, name: str) -> None:
        self.add_failure(name.removesuffix(" - should panic"))
