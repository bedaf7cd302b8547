"""Parse the output of RSpec and minitest."""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_before


class RSpec(OutputParser):
    """Read the line below "Finished in". A file that fails to load counts as one failed test."""

    name = "RSpec"
    _finished = False

    @on_line(r"Finished in .{1,60} \(files took ")
    def finished(self) -> None:
        self._finished = True

    @on_line(rf"({NUMBER}) examples?, ({NUMBER}) failures?(, .*)?$")
    def totals(self, examples: str, failures: str, rest: str) -> None:
        if self._finished:  # otherwise it is a wrapper's sum of lines that have been read
            failed, skipped = int(failures), sum_before(rest, "pending")
            errors = sum_before(rest, "error", "errors")
            self.add_counts(int(examples) - failed - skipped, failed + errors, skipped)
        elif int(failures):
            self.add_error()
        self._finished = False

    @on_line(r"rspec ('?\./\S+ # .*)")
    @on_line(r"An error occurred while loading (\S+)\.$")
    def failure(self, name: str) -> None:
        self.add_failure(name)


class Minitest(OutputParser):
    """Read the last line, and the name below each numbered failure. Rails prints the same."""

    name = "minitest"

    @on_line(r"# Running(?: tests)?:$")
    def header(self) -> None:
        self.unfinished_runs += 1

    @on_line(rf"({NUMBER}+) (?:runs|tests), {NUMBER} assertions, ({NUMBER} failures, .*)")
    def totals(self, runs: str, rest: str) -> None:
        failed = sum_before(rest, "failures", "errors")
        skipped = sum_before(rest, "skips", "pendings", "omissions")
        self.add_counts(int(runs) - failed - skipped, failed, skipped)

    @on_line(r"(?:[0-9]{1,6}+\) )?(?:Failure|Error):\n(.+?#test_.*?)(?: \[.*\])?:$")
    def failure(self, name: str) -> None:
        self.add_failure(name)
