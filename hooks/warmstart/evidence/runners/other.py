"""Notice a second suite that failed, in a command whose exit code and known runners pass."""

import re

from warmstart.evidence.runners.base import NUMBER, OutputParser, on_line

_TESTS = r"(?:tests?|specs?|examples?|scenarios?|checks?|assertions?|passed|passing|total)"
_FAILED = r"(?:failed|failing|failures?|errors?)"
# A summary has only counts and these words, which tells it from what a test logs.
_SUMMARY_WORDS = (
    rf"(?:{_TESTS}|{_FAILED}|skipped|pending|ignored|excluded|unexpected|flaky|doctests?|cases?"
    r"|suites?|files?|results?|summary|done|executed|ran|runs?|with|and|out|of|in|m?s|seconds)"
)
_FAILURE_COUNT = (
    rf"(?<![:=] )(?<![\w.])0*[1-9][0-9]* (?:tests? )?{_FAILED}\b|\b{_FAILED}[:=] *0*[1-9]"
)
_RUNNERS = (
    r"pytest|python[0-9.]*|tox|uv|poetry|jest|vitest|mocha|node|npx|p?npm|yarn|go|cargo|mvnw?"
    r"|gradlew?|phpunit|rspec|rake|bundle|ruby|dotnet|prove|bats"
)


class OtherOutput(OutputParser):
    """Read the failing summary of any runner, and a command that broke off after the tests.

    None of this is needed to withhold a pass where no known runner reports one.
    """

    name = "other"
    last_crash = ""
    last_crash_position = 0

    @on_line(rf"(?=.*[0-9])(?i:(?:[^\w\n]++|{NUMBER}|{_SUMMARY_WORDS}\b){{3,60}}+)$")
    def summary(self) -> None:
        # In "Tests: 3 failed", the number belongs to the word after it.
        counts = re.sub(r": +(?=[0-9]+ [a-z]+\b(?![:=]))", " ", self.line.lower())
        if re.search(_FAILURE_COUNT, counts) and re.search(f"{_TESTS}|failed", counts):
            self.add_error()

    @on_line(rf"(?=.*found$)[^\s:]++: (?:(?:line )?[0-9]+: )?(?:{_RUNNERS}): .*not found$")
    def missing_runner(self) -> None:
        self.add_error()

    @on_line(r"(?:make(?:\[[0-9]+\])?: \*\*\*|npm (?:error|ERR!)|\u2009?ELIFECYCLE)\s.*")
    @on_line(r"[^\s:]++: (?:line )?[0-9]+: .*(?:not found|No such file or directory)$")
    @on_line(r"(?:\S+: line [0-9]+: +[0-9]+ )?(?:Segmentation fault|Aborted|Killed)(?! \w).*")
    @on_line(r"Traceback \(most recent call last\):$(?!\n +File .+, in (?!<module>|_run_module))")
    @on_line(r"Node\.js v[0-9.]+$")  # the last line of an uncaught error
    @on_line(r"FAIL(?:ED)?(?:[: \t]++(?!0\b).*)?$")
    def crash(self) -> None:
        self.last_crash, self.last_crash_position = self.line, self.position
