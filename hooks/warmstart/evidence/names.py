"""Read which tests passed, failed or were skipped from a run's output."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from warmstart.evidence.runners.parse import searchable_text

Outcome = Literal["passed", "failed", "skipped"]

# Each pattern is tried only on text that holds its key, which saves most of the time.
_PYTEST_LINES = (
    # with -v, and with -rA or xdist
    ("::", r"(?P<name>[^\s:]++::.+?) (?P<outcome>{})(?: \(.*\))?(?: +\[.*\])?$"),
    ("::", r"(?:\[gw.*?\] )?(?P<outcome>{}) (?P<name>[^\s:]++::[^\s\[]+(?:\[.*?\])?)"),
)
_PYTEST_OUTCOMES = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_RESULT_LINES = (
    # unittest -v, with a test's docstring on a second line
    (
        "...",
        r"(?P<method>\w++) \((?P<name>[\w.]+)\)(?:\n.*)?? \.\.\. "
        r"(?P<outcome>ok|FAIL|ERROR|skipped|expected failure)(?: ['\"].*)?$",
    ),
    # cargo test, cargo-nextest, TAP
    ("...", r"test (?P<name>\S++)(?: - should panic)? \.\.\. (?P<outcome>ok$|FAILED$|ignored)"),
    ("s] ", r"(?:TRY [0-9]+ )?(?P<outcome>PASS|SKIP) \[[ 0-9.s]+\] (?:\(.*?\) )?(?P<nextest>.+)"),
    ("ok ", r"(?P<outcome>ok|not ok) [0-9]+ (?:- )?(?!.*# ?(?i:skip|todo))(?P<name>.+)"),
    ("ok ", r"(?:not )?ok [0-9]+ (?:- )?(?P<name>.+?) # ?(?P<outcome>(?i:skip|todo))"),
    # bun test, deno test
    (") ", r"\((?P<outcome>pass|fail|skip|todo)\) (?P<name>.+?)(?: \[[0-9.]+m?s\])?$"),
    (" ... ", r"(?P<name>.+?) \.\.\. (?P<outcome>ok|FAILED|ignored) \([0-9][0-9a-zµ]*\)$"),
    # Gradle, dotnet test, minitest -v
    (" > ", r"(?P<name>[\w.$]++ > .*) (?P<outcome>PASSED|FAILED|SKIPPED)$"),
    ("s]", r"(?P<outcome>Passed|Failed|Skipped) (?P<name>.*) \[[<0-9][0-9 a-z]*\]$"),
    ("#test_", r"(?P<name>[^#\n]++#test_.*) = [0-9.]+ s = (?P<outcome>[.FES])$"),
)
_GO_LINE = r"\n(?:[ \t]*+--- (PASS|FAIL|SKIP): (\S+) \(|(?:ok  |FAIL)\t(\S+))"
_MAX_WAITING = 100_000
_PASS_WORDS = ("passed", "pass", "xpass", "ok", ".")
_FAIL_WORDS = ("failed", "fail", "error", "not ok", "f", "e")

_PASS_MARKS, _FAIL_MARKS = "✓✔√", "✕✖✗×"
_MARKED_LINE = (
    rf"([{_PASS_MARKS}{_FAIL_MARKS}↓□﹣⚠-]|○ skipped|✎ todo) +(.+?)"
    r"(?: [(\[]?[0-9.]+ ?m?s[)\]]?)?(?: \((?:retry|repeat) x[0-9]+\))?( # (?:SKIP|TODO).*)?"
)
_SCRIPT = r"\S+\.[cm]?[jt]sx?"
_VITEST_FILE = rf"[✓❯↓] +(?:\S+ +)?(?P<name>{_SCRIPT}) \([0-9]+ tests?(?P<others> \|.*?)?\)"
_JEST_FILE = rf"PASS +(?P<name>{_SCRIPT})(?: \([0-9.]+ s\))?$"


class TestResult(NamedTuple):
    """Hold one test's name, with as much of its file and suites as is known, and its outcome."""

    name: str
    outcome: Outcome


def results_in_output(blocks: Iterable[str], *, of_pytest: bool = True) -> Iterator[TestResult]:
    """Yield the tests that the output names, which most runners do only when verbose."""
    pytest_lines = [(key, line.format(_PYTEST_OUTCOMES)) for key, line in _PYTEST_LINES]
    lines = (*pytest_lines, *_RESULT_LINES) if of_pytest else _RESULT_LINES
    suites: dict[int, str] = {}
    go_tests: list[TestResult] = []
    for text in map(searchable_text, blocks):
        yield from _go_results(text, go_tests)
        patterns = (rf"(?m)\n[ \t]*+{line}" for key, line in lines if key in text)
        for match in (match for pattern in patterns for match in re.finditer(pattern, text)):
            yield TestResult(_name_in(match.groupdict()), _outcome_of(match["outcome"].lower()))
        if any(mark in text for mark in _PASS_MARKS + _FAIL_MARKS):
            yield from _marked_results(text, suites)
    yield from go_tests


def files_in_output(blocks: Iterable[str], *, has_skips: bool) -> Iterator[TestResult]:
    """Yield the files that Jest and Vitest report as a whole. One has passed if all its tests did.

    Jest does not say which file a skipped test is in.
    """
    for text in map(searchable_text, blocks):
        for match in re.finditer(rf"\n *+{_VITEST_FILE}", text):
            yield TestResult(match["name"], "skipped" if match["others"] else "passed")
        for match in () if has_skips else re.finditer(rf"(?m)\n *+{_JEST_FILE}", text):
            yield TestResult(match["name"], "passed")


def _name_in(groups: dict[str, str]) -> str:
    if "nextest" in groups:
        return groups["nextest"].replace(" ", "::", 1)
    name, method = groups["name"], groups.get("method")
    # Before Python 3.11, unittest's name ends at the class.
    return f"{name}.{method}" if method and not name.endswith(f".{method}") else name


def _outcome_of(word: str) -> Outcome:
    return "passed" if word in _PASS_WORDS else "failed" if word in _FAIL_WORDS else "skipped"


def _go_results(text: str, waiting: list[TestResult]) -> Iterator[TestResult]:
    """Yield the tests of `go test -v`. Each is `waiting` until a later line names its package."""
    for word, name, package in re.findall(_GO_LINE, text):
        if package or len(waiting) > _MAX_WAITING:
            prefix = f"{package}::" if package else ""
            yield from (test._replace(name=prefix + test.name) for test in waiting)
            waiting.clear()
        if name:
            waiting.append(TestResult(name, _outcome_of(word.lower())))


def _is_timed(title: str) -> bool:
    """Return whether a line ends as a test's does. Build tools tick their steps too."""
    return bool(re.search(r"[0-9]m?s[)\]](?: # .*)?$", title))


def _marked_results(text: str, suites: dict[int, str]) -> Iterator[TestResult]:
    """Yield the tests of JavaScript runners, which mark each and indent it under its suites.

    `suites` holds the open ones by their indentation, from one block of text to the next.
    """
    for line in filter(str.strip, text.split("\n")):
        title, indent = line.strip(), len(line) - len(line.lstrip())
        for depth in [depth for depth in suites if depth >= indent]:
            del suites[depth]
        if file := re.match(_VITEST_FILE, title):
            suites.clear()
            suites[indent] = file["name"]
        elif (match := re.fullmatch(_MARKED_LINE, title)) and (indent or _is_timed(title)):
            mark, name, directive = match.groups()
            is_full_name = re.search(rf"{_SCRIPT} > ", name)
            name = name if is_full_name else " > ".join([*suites.values(), name])
            if directive or mark not in _PASS_MARKS + _FAIL_MARKS:
                yield TestResult(name, "skipped")
            else:
                yield TestResult(name, "passed" if mark in _PASS_MARKS else "failed")
        elif indent or title.startswith(("▶", "PASS ", "FAIL ")):
            suites[indent] = re.sub(r"^(▶|PASS|FAIL) +| \([0-9.]+ s\)$", "", title)
