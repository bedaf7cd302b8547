"""RSpec."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, counted, on


class RSpec(OutputParser):
    """Reads the line below "Finished in". A file that fails to load counts as one failed test."""

    name = "RSpec"
    _finished = False

    @on(r"Finished in .{1,60} \(files took ")
    def finished(self) -> None:
        self._finished = True

    @on(rf"({NUMBER}) examples?, ({NUMBER}) failures?(, .*)?$")
    def totals(self, examples: str, failures: str, rest: str) -> None:
        if self._finished:  # otherwise it is a wrapper's sum of lines that have been read
            failed, skipped = int(failures), counted(rest, "pending")
            errors = counted(rest, "error", "errors")
            self.add(int(examples) - failed - skipped, failed + errors, skipped)
        self._finished = False

    @on(r"rspec ('?\./\S+ # .*)")
    @on(r"An error occurred while loading (\S+)\.$")
    def failure(self, name: str) -> None:
        self.fail(name)
