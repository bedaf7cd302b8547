"""Maven and Gradle."""

from collections import Counter

from warmstart.evidence.runners.base import NUMBER, OutputParser, counted, labelled, on

LEVEL = r"\[(?:INFO|WARNING|WARN|ERROR)\] "
TOTALS = (
    rf"Tests run: ({NUMBER}), (Failures: [0-9]+, Errors: [0-9]+, Skipped: [0-9]+)(?:, Flakes.*)?$"
)


class Maven(OutputParser):
    """Adds up Surefire's and Failsafe's totals for each module, not those for each class."""

    name = "Maven"

    @on(LEVEL + TOTALS)
    @on(TOTALS)
    def totals(self, run: str, rest: str) -> None:
        failed, skipped = labelled(rest, "Failures", "Errors"), labelled(rest, "Skipped")
        self.add(int(run) - failed - skipped, failed, skipped)

    @on(LEVEL + r"(?:No tests to run|Tests are skipped)\.$")
    def no_tests(self) -> None:
        self.add()

    @on(r"\[ERROR\] (?!Tests run:)(.{1,999}?) (?:--)? Time elapsed: .{1,30}<<< (?:FAILURE|ERROR)!$")
    def failure(self, name: str) -> None:
        self.fail(name)


class Gradle(OutputParser):
    """Gradle sums up only the tasks that fail, so counts mostly take `testLogging` events."""

    name = "Gradle"

    def __init__(self) -> None:
        super().__init__()
        self._tasks: dict[str, str] = {}
        self._events: Counter[str] = Counter()
        self._summaries = 0

    @on(r"> Task ((?::[^\s:]++)*?:(?:test|(?!clean|compile)[a-z]\w*Test))(?: ([A-Z-]+))?$")
    def task(self, task: str, status: str) -> None:
        self.add()
        if status not in ("NO-SOURCE", "SKIPPED") and len(self._tasks) < 10_000:
            self._tasks[task[:200]] = status[:20]

    @on(rf"({NUMBER}) tests? completed(, .*)$")
    def totals(self, completed: str, rest: str) -> None:
        failed, skipped = counted(rest, "failed"), counted(rest, "skipped")
        self.add(int(completed) - failed - skipped, failed, skipped)
        self._summaries += 1

    @on(r"(.*+)(?<=ED)(?<= PASSED| FAILED|SKIPPED)")
    def event(self, line: str) -> None:
        name, _, outcome = line.rpartition(" ")
        if " > " in name and outcome in ("PASSED", "FAILED", "SKIPPED"):
            self._events[outcome] += 1
            if outcome == "FAILED":
                self.fail(name)

    def finish(self) -> None:
        cached = {"UP-TO-DATE", "FROM-CACHE"} & set(self._tasks.values())
        if self.counts is not None and self._events["PASSED"] and not cached:
            self.counts = None
            self.add(self._events["PASSED"], self._events["FAILED"], self._events["SKIPPED"])
        else:
            self.uncounted = len(self._tasks) > self._summaries
