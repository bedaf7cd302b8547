"""Find the lines that show that a run failed or broke off, whatever its exit code says."""

from warmstart.evidence.runners.base import OutputParser, on_line

RUNNERS = (
    r"(?:pytest|python[0-9.]*|tox|uv|poetry|jest|vitest|mocha|node|npx|p?npm|yarn|go|cargo|mvnw?"
    r"|gradlew?|phpunit|rspec|rake|bundle|ruby|dotnet|prove|bats)"
)
SHELL = r"\S{1,200}+(?<=:) (?:(?:line )?[0-9]+: )?"  # as in `sh: 1: ` or `./run.sh: line 3: `
NOT_FOUND = r": (?:(?:command )?not found|No such file or directory|Permission denied)$"


class Errors(OutputParser):
    """Keep the first error of a runner or build tool, and the last error of any other program.

    A passing test may print a traceback, so the second kind counts only if no runner goes on
    reporting after it.
    """

    name = "errors"
    program_error = ""
    program_error_position = _ignored_position = 0

    @on_line(r"((?:ImportError while loading conftest|INTERNALERROR>) .*)")
    @on_line(r"!!+ ((?:KeyboardInterrupt|_pytest\.outcomes\.Exit).*?) !+$")
    @on_line(r"((?:FAIL Required test coverage of |Jest: .* threshold .* not met).*)")
    @on_line(r"(Errors  [0-9]+ errors?)$")  # Vitest's unhandled errors
    @on_line(r"(error: (?:could not compile|test failed, to rerun) .*)")
    @on_line(r"(?:\[INFO\] )?(BUILD FAIL(?:URE|ED in .*)|Build FAILED\.|Test Run Aborted\.)$")
    @on_line(r"(\[ERROR\] Failed to execute goal .*)")  # Maven
    @on_line(r'(\{"Time":"[^"\n]*","Action":"fail",.*)')  # go test -json
    @on_line(rf"({SHELL}(?:\S*/)?{RUNNERS}{NOT_FOUND})")
    @on_line(r"(\S*python[0-9.]*(?:\.exe)?: No module named \S+)$")
    def tool_failed(self, line: str) -> None:
        self.error = self.error or line

    @on_line(r"(Traceback \(most recent call last\):|Fatal Python error: .*)$")
    @on_line(
        r"((?:Syntax|Indentation)Error: .*|ERROR: (?:usage|(?:file or directory )?not found):.*)"
    )
    @on_line(r"(Node\.js v[0-9.]+|rake aborted!)$")  # the last line of an uncaught error; the first
    @on_line(r"(\S{1,500}+(?<=:in) .*Error\))$")  # Ruby
    @on_line(r"((?:panic: |PHP (?:Fatal|Parse) error: |Exception in thread \"main\" ).*)")
    @on_line(r"((?:npm (?:error|ERR!)|\W?ELIFECYCLE\W?) .*)")
    @on_line(r"(g?make(?:\[[0-9]+\])?: \*\*\* .*)")
    @on_line(rf"({SHELL}(?:\S+{NOT_FOUND}|.*can't open file .*))")
    @on_line(
        rf"((?:{SHELL} *[0-9]+ )?(?:Segmentation fault|Aborted|Killed|Bus error)(?: [ \(].*)?)$"
    )
    @on_line(r"(FAIL(?:ED)?(?:[: \t]++(?!0\b).*)?)$")
    def program_failed(self, line: str) -> None:
        if self.position != self._ignored_position:
            self.program_error, self.program_error_position = line, self.position

    @on_line(r"(?:Exception ignored |Exception in thread (?!\"main\")|--- Logging error ---)")
    def survived_error_follows(self) -> None:
        self._ignored_position = self.position + 1
