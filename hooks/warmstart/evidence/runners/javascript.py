"""Parse the output of Jest, Vitest, node:test, Mocha, Bun and Deno.

A file that fails to load counts as one failed test, except in Mocha.
"""

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line, sum_before

MAX_SUITE_DEPTH = 20  # suites around one test


class Vitest(OutputParser):
    """Read the `Tests` line, and the heading of each failure."""

    name = "Vitest"

    @on_line(r"RUN  v[0-9]")
    def header(self) -> None:
        self.unfinished_runs += 1

    @on_line(rf"Tests  ((?:{NUMBER} [a-z ]+\| )*+{NUMBER} [a-z ]+\({NUMBER}\)|no tests)$")
    @on_line(r"No test files found, exiting(.*)")
    def totals(self, text: str) -> None:
        skipped = sum_before(text, "skipped", "todo", "expected")
        self.add_counts(sum_before(text, "passed"), sum_before(text, "failed"), skipped)

    @on_line(r"FAIL   ?(\S.{0,500}?) \[ .{1,500} \]$")  # a project's name adds a space
    def broken_file(self, file: str) -> None:
        self.add_counts(failed=1)
        self.add_failure(file)

    @on_line(r"FAIL  (.{1,500}? > .*)")
    def failure(self, name: str) -> None:
        self.add_failure(name)

    @on_line(r"Errors  [0-9]+ errors?$")  # unhandled ones
    @on_line(r"Test Files  [0-9]+ failed.*")  # a hook can fail a file whose tests pass
    @on_line(r"⎯+ Startup Error ⎯+$")
    @on_line(r"ERROR: Coverage for .* threshold.*")
    def run_failed(self) -> None:
        self.add_error()


class Jest(OutputParser):
    """Read the `Tests:` line, and the `●` headings below each `FAIL`."""

    name = "Jest"
    _file = ""
    _in_recap = False

    @on_line(rf"Tests: +((?:{NUMBER} [a-z]+, )*+{NUMBER} total)$")
    @on_line(r"No tests found, exiting(.*)")
    def totals(self, text: str) -> None:
        self.add_counts(
            sum_before(text, "passed"),
            sum_before(text, "failed"),
            sum_before(text, "skipped", "todo"),
        )
        self._file, self._in_recap = "", False

    @on_line(r"Test Suites: [0-9]+ failed.*")
    @on_line(r"● Validation Error:$")
    @on_line(r"Jest: .*(?:threshold|[Cc]overage data .* not found).*")
    def run_failed(self) -> None:
        self.add_error()

    @on_line(r"FAIL +(.*\.(?:[cm]?[jt]sx?|coffee)\b.*)")
    def failed_file(self, file: str) -> None:
        self.error = self.error or f"FAIL {file}"
        self._file = (file.rpartition(" (")[0] if file.endswith(")") else file).removeprefix("./")

    @on_line(r"PASS +\S")
    def passed_file(self) -> None:
        self._file = ""

    @on_line(r"Summary of all failing tests$")
    def recap_begins(self) -> None:
        self._in_recap = True

    @on_line(r"● (?!Console$)(.*)")
    def failure(self, name: str) -> None:
        if not self._file or self._in_recap:
            return
        if name == "Test suite failed to run":
            self.add_counts(failed=1)
            self.add_failure(self._file)
        else:
            self.add_failure(f"{self._file} › {name}")


class NodeTest(OutputParser):
    """Read the closing counts of the spec and TAP reporters. In TAP, `Tap` finds the names."""

    name = "node:test"

    def __init__(self) -> None:
        super().__init__()
        self._counts_by_label: dict[str, int] = {}
        self._in_failure_list = False

    @on_line(rf"[ℹ#] (tests|pass|fail|cancelled|skipped|todo) ({NUMBER})$")
    def count(self, label: str, number: str) -> None:
        self._counts_by_label[label] = int(number)
        self._in_failure_list = False

    @on_line(r"[ℹ#] duration_ms [0-9.]+$")
    def totals(self) -> None:
        if "tests" in self._counts_by_label:
            self.add_counts(
                self._sum("pass"), self._sum("fail", "cancelled"), self._sum("skipped", "todo")
            )
        self._counts_by_label = {}

    @on_line(r"✖ failing tests:$")
    def failures_follow(self) -> None:
        self._in_failure_list = True

    @on_line(r"✖ (.*) \([0-9.]+ms\)$")
    def failure(self, name: str) -> None:
        if self._in_failure_list and not self.indent:
            self.add_failure(name)

    def _sum(self, *labels: str) -> int:
        return sum(self._counts_by_label.get(label, 0) for label in labels)


class Mocha(OutputParser):
    """Read "3 passing" and the lines below it. A hook that fails counts as one failed test."""

    name = "Mocha"
    _in_summary = False
    _unnamed = 0

    @on_line(rf"({NUMBER}) passing \({NUMBER}(?:ms|[smhd])\)$")
    def passing(self, number: str) -> None:
        self.add_counts(passed=int(number))
        self._in_summary, self._unnamed = True, 0

    @on_line(rf"({NUMBER}) pending$")
    def pending(self, number: str) -> None:
        if self._in_summary:
            self.add_counts(skipped=int(number))

    @on_line(rf"({NUMBER}) failing$")
    def failures_follow(self, number: str) -> None:
        if self._in_summary:
            self.add_counts(failed=int(number))
            self._in_summary, self._unnamed = False, int(number)

    @on_line(r"Exception during run: .*")
    def load_failed(self) -> None:
        self.add_error()

    # A title has a line for each suite. Where a block of the log ends inside one, it is cut short.
    @on_line(rf"(?<=\n  ){NUMBER}\) (.*+(?:(?<!:)\n {{7}}.*+){{0,{MAX_SUITE_DEPTH}}})")
    def failure(self, title: str) -> None:
        if self._unnamed:
            self._unnamed -= 1
            self.add_failure(" ".join(title.split()).removesuffix(":"))


class BunTest(OutputParser):
    """Read the counts above the line "Ran 5 tests", which a run that bails out leaves out."""

    name = "bun test"
    names_failed_tries = True
    _counts_text = ""

    @on_line(r"bun test v[0-9]")
    def header(self) -> None:
        self.unfinished_runs += 1

    @on_line(rf"({NUMBER} (?:pass|fail|skip|todo))$")
    def count(self, text: str) -> None:
        self._counts_text += f" {text}"

    @on_line(rf"Ran {NUMBER} tests? across {NUMBER} files?\.")
    def totals(self) -> None:
        text, self._counts_text = self._counts_text, ""
        if text:
            skipped = sum_before(text, "skip", "todo")
            self.add_counts(sum_before(text, "pass"), sum_before(text, "fail"), skipped)

    @on_line(r"\(fail\) (.+?)(?: \[[0-9.]+m?s\])?$")
    @on_line(r"✗ (.+) \[[0-9.]+m?s\]$")  # in colour
    def failure(self, name: str) -> None:
        if self.unfinished_runs:
            self.add_failure(name)


class DenoTest(OutputParser):
    """Read the last line's counts, without steps, and the line of each failure."""

    name = "deno test"

    @on_line(rf"running {NUMBER} tests? from \S")
    def header(self) -> None:
        self.unfinished_runs = 1  # each file has a header, and they share one summary

    @on_line(rf"(?:ok|FAILED) \| ({NUMBER} passed .*)")
    def totals(self, text: str) -> None:
        skipped = sum_before(text, "ignored")
        self.add_counts(sum_before(text, "passed"), sum_before(text, "failed"), skipped)

    @on_line(r"(.{1,500}) \.\.\. FAILED \([0-9][0-9a-zµ]*\)$")
    @on_line(r"Uncaught error from (.*) FAILED$")
    def failure(self, name: str) -> None:
        self.add_failure(name)
