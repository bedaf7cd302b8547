"""cargo test."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on


class CargoTest(OutputParser):
    """Adds up the `test result:` line of every target."""

    name = "cargo test"

    @on(rf"test result: \w+\. ({NUMBER}) passed; ({NUMBER}) failed; ({NUMBER}) ignored;")
    def totals(self, passed: str, failed: str, ignored: str) -> None:
        if not self.indent:  # indented, it is some other tool quoting a single test
            self.add(int(passed), int(failed), int(ignored))

    @on(r"test (.*) \.\.\. FAILED$")
    @on(r"---- (.*) stdout ----$")
    def failure(self, name: str) -> None:
        self.fail(name.removesuffix(" - should panic"))
