"""The Test Anything Protocol."""

from warmstart.evidence.runners.reader import NUMBER, Reader, on


class Tap(Reader):
    """Counts the test points of the top level, once a plan shows that this is TAP."""

    name = "TAP"
    _planned = False

    @on(rf"1\.\.({NUMBER})(?: *#.*)?$")
    def plan(self, _number: str) -> None:
        self._planned = True
        self.add()

    @on(r"ok(?: [0-9]+)?(?: -)?( .*)?$")
    def ok(self, _name: str) -> None:
        self.add(passed=1)

    @on(r"not ok(?: [0-9]+)?(?: -)?( .*)?$")
    def not_ok(self, name: str) -> None:
        self.add(failed=1)
        self.fail(name)

    def finish(self) -> None:
        if not self._planned:
            self.counts = None
