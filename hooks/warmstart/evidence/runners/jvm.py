"""Parse the output of Maven and Gradle."""

from collections import Counter

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_after, sum_before

LEVEL = r"\[(?:INFO|WARNING|WARN|ERROR)\] "
TOTALS = (
    rf"Tests run: ({NUMBER}), (Failures: [0-9]+, Errors: [0-9]+, Skipped: [0-9]+)(?:, Flakes.*)?$"
)


class Maven(OutputParser):
    """Add up Surefire's and Failsafe's totals for each module, not those for each class."""

    name = "Maven"
    names_failed_tries = True

    @on_line(LEVEL + TOTALS)
    @on_line(TOTALS)
    def totals(self, run: str, rest: str) -> None:
        failed, skipped = sum_after(rest, "Failures", "Errors"), sum_after(rest, "Skipped")
        self.add_counts(int(run) - failed - skipped, failed, skipped)

    @on_line(LEVEL + r"(?:No tests to run|Tests are skipped)\.$")
    def no_tests(self) -> None:
        self.add_counts()

    @on_line(
        r"\[ERROR\] (?!Tests run:)(.{1,999}?) (?:--)? Time elapsed: .{1,30}<<< (?:FAILURE|ERROR)!$"
    )
    def failure(self, name: str) -> None:
        self.add_failure(name)

    @on_line(r"\[ERROR\] Failed to execute goal .*")
    def run_failed(self) -> None:
        self.add_error()


class Gradle(OutputParser):
    """Count `testLogging` events where there are any, since Gradle totals only failed tasks."""

    name = "Gradle"
    has_distinct_failures = False

    def __init__(self) -> None:
        super().__init__()
        self._tasks: dict[str, str] = {}
        self._events: Counter[str] = Counter()
        self._summaries = 0

    @on_line(r"> Task ((?::[^\s:]++)*?:(?:test|(?!clean|compile)[a-z]\w*Test))(?: ([A-Z-]+))?$")
    def task(self, task: str, status: str) -> None:
        self.add_counts()
        if status not in ("NO-SOURCE", "SKIPPED") and len(self._tasks) < 10_000:
            self._tasks[task[:200]] = status[:20]

    @on_line(rf"({NUMBER}) tests? completed(, .*)$")
    def totals(self, completed: str, rest: str) -> None:
        failed, skipped = sum_before(rest, "failed"), sum_before(rest, "skipped")
        self.add_counts(int(completed) - failed - skipped, failed, skipped)
        self._summaries += 1

    @on_line(r"(.*+)(?<=ED)(?<= PASSED| FAILED|SKIPPED)")
    def event(self, line: str) -> None:
        name, _, outcome = line.rpartition(" ")
        if " > " in name and outcome in ("PASSED", "FAILED", "SKIPPED"):
            self._events[outcome] += 1
            if outcome == "FAILED":
                self.add_failure(name)

    @on_line(r"BUILD FAILED in .*")
    def run_failed(self) -> None:
        self.add_error()

    def finish(self) -> None:
        cached = {"UP-TO-DATE", "FROM-CACHE"} & set(self._tasks.values())
        if self.counts is not None and self._events["PASSED"] and not cached:
            self.counts = None
            self.add_counts(self._events["PASSED"], self._events["FAILED"], self._events["SKIPPED"])
        else:
            self.uncounted = len(self._tasks) > self._summaries
