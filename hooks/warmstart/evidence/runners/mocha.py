"""Mocha."""

from warmstart.evidence.runners.reader import NUMBER, Reader, on

DEEPEST = 20  # suites around one test


class Mocha(Reader):
    """Reads "3 passing" and the lines below it. A hook that fails counts as one failed test."""

    name = "Mocha"
    _summing_up = False
    _unnamed = 0

    @on(rf"({NUMBER}) passing \({NUMBER}(?:ms|[smhd])\)$")
    def passing(self, number: str) -> None:
        self.add(passed=int(number))
        self._summing_up, self._unnamed = True, 0

    @on(rf"({NUMBER}) pending$")
    def pending(self, number: str) -> None:
        if self._summing_up:
            self.add(skipped=int(number))

    @on(rf"({NUMBER}) failing$")
    def failures_follow(self, number: str) -> None:
        if self._summing_up:
            self.add(failed=int(number))
            self._summing_up, self._unnamed = False, int(number)

    # A title has a line for each suite. Where a block of the log ends inside one, it is cut short.
    @on(rf"(?<=\n  ){NUMBER}\) (.*+(?:(?<!:)\n {{7}}.*+){{0,{DEEPEST}}})")
    def failure(self, title: str) -> None:
        if self._unnamed:
            self._unnamed -= 1
            self.fail(" ".join(title.split()).removesuffix(":"))
