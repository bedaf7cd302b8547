"""Find the lines that show that a run failed or broke off, whatever its exit code says."""

import ast
import contextlib
import linecache
import re
import warnings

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
    r"|can't open file |No module named [^\s']+$"
)


class FailureSigns(OutputParser):
    """Keep the first error of a runner or build tool, and the last error of any other program.

    A passing test may print a traceback, so the second kind counts only if no runner goes on
    reporting after it.
    """

    name = "errors"
    program_error = ""
    program_error_position = 0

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

    @on_line(r"AssertionError(?:: .*)?$")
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
    @on_line(r"Error: (?:Could not find or load main class|Unable to access jarfile) .*")
    @on_line(r"BEGIN failed--compilation aborted.*")  # Perl
    @on_line(r"Can't open perl script .*")
    @on_line(r"(?=.*error: )[^\s:]++:[0-9]+(?::[0-9]+)?: (?:fatal )?error: .*")  # a compiler
    @on_line(r"error: (?:could not find `Cargo\.toml`|no such command:) .*")
    @on_line(r"Failed tests:$")  # the dot reporter of `node --test`
    @on_line(r"\[ERROR\] .* -> \[Help 1\]$")  # Maven
    @on_line(r"No test configuration file found!$")  # CTest
    @on_line(r"npm (?:error|ERR!) .*")
    @on_line(r"\u2009?ELIFECYCLE\s.*")  # pnpm
    @on_line(r"make(?:\[[0-9]+\])?: \*\*\* .*")
    @on_line(rf"{_SIGNALS}(?: \(core dumped\)|: [0-9]+)?$")
    @on_line(r"FAIL(?:ED)?(?:[: \t]++(?!0\b).*)?$")
    def program_failed(self) -> None:
        self.program_error, self.program_error_position = self.line, self.position

    @on_line(r'Traceback \(most recent call last\):$(?=\n +File "(.+)", line ([0-9]+), in (.+)|)')
    def traceback(self, file: str, line: str, function: str) -> None:
        """Count a traceback unless it was caught. Its first frame is the one that caught it."""
        is_top_level = function in ("", "<module>", "_run_module_as_main")
        if is_top_level and not (file and _is_caught_and_logged(file, int(line))):
            self.program_failed()

    @on_line(rf"(?=.*: )[^\s:]++: (?:{_CANNOT_RUN}).*")
    def cannot_run(self) -> None:
        if re.search(rf"[ /](?:{_RUNNERS}): (?!line |can't)", f" {self.line}"):
            self.tool_failed()
        else:
            self.program_failed()


def _is_caught_and_logged(file: str, line: int) -> bool:
    """Return whether a script's line is in a `try` whose handler logs the error and goes on."""
    handlers: list[str] = []
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        handlers += (
            ast.unparse(handler)
            for node in ast.walk(ast.parse("".join(linecache.getlines(file))))
            if isinstance(node, ast.Try) and node.lineno <= line <= (node.body[-1].end_lineno or 0)
            for handler in node.handlers
        )
    return any(
        re.search(r"_exc(?:eption)?\(|\.exception\(|exc_info", handler)
        and not re.search(r"\braise\b|exit\(", handler)
        for handler in handlers
    )
