"""Find the lines that show that a run failed or broke off, whatever its exit code says."""

import re

from warmstart.evidence.runners.base import OutputParser, on_line

_RUNNERS = (
    r"pytest|python[0-9.]*|tox|uv|poetry|jest|vitest|mocha|node|npx|p?npm|yarn|go|cargo|mvnw?"
    r"|gradlew?|phpunit|rspec|rake|bundle|ruby|dotnet|prove|bats"
)
_SIGNALS = r"(?:Segmentation fault|Bus error|Aborted|Killed)"
# What may follow the name of a shell or an interpreter, as in `sh: 1: pytest: not found`.
_CANNOT_RUN = (
    r"(?:(?:line )?[0-9]+: )?\S+: (?:(?:command )?not found|No such file or directory"
    r"|Permission denied)$"
    rf"|line [0-9]+: +[0-9]+ {_SIGNALS}"
    r"|can't open file |No module named \S+$"
)


class Errors(OutputParser):
    """Keep the first error of a runner or build tool, and the last error of any other program.

    A passing test may print a traceback, so the second kind counts only if no runner goes on
    reporting after it.
    """

    name = "errors"
    program_error = ""
    program_error_position = _survived_position = 0

    @on_line(r"(?:ImportError while loading conftest|INTERNALERROR>) .*")
    @on_line(r"!!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit).*")
    @on_line(r"FAIL Required test coverage of .*")
    @on_line(r"Jest: .* threshold .* not met.*")
    @on_line(r"Errors  [0-9]+ errors?$")  # Vitest's unhandled errors
    @on_line(r"error: (?:could not compile|test failed, to rerun) .*")
    @on_line(r"\[ERROR\] Failed to execute goal .*")  # Maven
    @on_line(r"BUILD FAILED in .*")  # Gradle
    @on_line(r"Build FAILED\.$")  # dotnet
    @on_line(r'\{"Time":"[^"\n]*","Action":"fail",.*')  # go test -json
    def tool_failed(self) -> None:
        self.error = self.error or self.line

    @on_line(r"Traceback \(most recent call last\):$")
    @on_line(r"Fatal Python error: .*")
    @on_line(r"SyntaxError: .*")
    @on_line(r"IndentationError: .*")
    @on_line(r"ERROR: (?:usage|(?:file or directory )?not found): .*")  # pytest
    @on_line(r"Node\.js v[0-9.]+$")  # the last line of an uncaught error
    @on_line(r"rake aborted!$")
    @on_line(r"(?=.*+(?<=Error\)))\S+:[0-9]+:in .*")  # Ruby
    @on_line(r"panic: .*")
    @on_line(r"PHP (?:Fatal|Parse) error: .*")
    @on_line(r'Exception in thread "main" .*')
    @on_line(r"npm (?:error|ERR!) .*")
    @on_line(r"\u2009?ELIFECYCLE\s.*")  # pnpm
    @on_line(r"make(?:\[[0-9]+\])?: \*\*\* .*")
    @on_line(rf"{_SIGNALS}(?: \(core dumped\)|: [0-9]+)?$")
    @on_line(r"FAIL(?:ED)?(?:[: \t]++(?!0\b).*)?$")
    def program_failed(self) -> None:
        if self.position != self._survived_position:
            self.program_error, self.program_error_position = self.line, self.position

    @on_line(rf"(?=.*: )[^\s:]++: (?:{_CANNOT_RUN}).*")
    def cannot_run(self) -> None:
        if re.search(rf"[ /](?:{_RUNNERS}): (?!line |can't)", f" {self.line}"):
            self.tool_failed()
        else:
            self.program_failed()

    @on_line(r"Exception (?:ignored|in thread) ")
    @on_line(r"--- Logging error ---$")
    def survived_error_follows(self) -> None:
        self._survived_position = self.position + 1
