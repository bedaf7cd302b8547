"""Read which tests passed and which failed, from a run's output and from JUnit XML reports."""

import contextlib
import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from warmstart.evidence.runners.parse import searchable_text

Outcome = Literal["passed", "failed", "skipped"]

# Each pattern is tried only on text that holds its key, which saves most of the time.
_RESULT_LINES = (
    # pytest -v, and with -rA or xdist
    ("::", r"(?P<name>[^\s:]++::.+?) (?P<outcome>PASSED|FAILED|ERROR)(?: +\[.*\])?$"),
    ("::", r"(?:\[gw.*?\] )?(?P<outcome>PASSED|FAILED) (?P<name>[^\s:]++::[^\s\[]+(?:\[.*?\])?)"),
    # unittest -v, with a test's docstring on a second line
    ("...", r"(?P<method>\w++) \((?P<name>[\w.]+)\)(?:\n.*)? \.\.\. (?P<outcome>ok|FAIL|ERROR)$"),
    # cargo test, go test -v, TAP
    ("...", r"test (?P<name>\S++)(?: - should panic)? \.\.\. (?P<outcome>ok|FAILED)$"),
    ("--- ", r"--- (?P<outcome>PASS|FAIL): (?P<name>\S+) \("),
    ("ok ", r"(?P<outcome>ok|not ok) [0-9]+ (?:- )?(?!.*# ?(?i:skip|todo))(?P<name>.+)"),
    # bun test, deno test
    ("(pass) ", r"\((?P<outcome>pass|fail)\) (?P<name>.+?)(?: \[[0-9.]+m?s\])?$"),
    (" ... ", r"(?P<name>.+?) \.\.\. (?P<outcome>ok|FAILED) \([0-9][0-9a-zµ]*\)$"),
    # Jest's line for a whole file
    ("PASS ", r"(?P<outcome>PASS|FAIL) +(?P<name>\S+\.[cm]?[jt]sx?)(?: \([0-9.]+ s\))?$"),
    # Gradle, dotnet test, minitest -v
    (" > ", r"(?P<name>[\w.$]++ > .*) (?P<outcome>PASSED|FAILED)$"),
    ("s]", r"(?P<outcome>Passed|Failed) (?P<name>.*) \[[<0-9][0-9 a-z]*\]$"),
    ("#test_", r"(?P<name>[^#\n]++#test_.*) = [0-9.]+ s = (?P<outcome>[.FE])$"),
)
_PASS_WORDS = ("PASSED", "PASS", "Passed", "pass", "ok", ".")
_MARKED_LINE = r"([✓✔√✕✖✗×]) +(?!.*# (?:SKIP|TODO))(.+?)(?: [(\[]?[0-9.]+ ?m?s[)\]]?)?"
_PYTEST_REPORT = r"- generated xml file: (.+?) -+\n"


class TestResult(NamedTuple):
    """Hold one test's name, with as much of its file and suites as is known, and its outcome."""

    name: str
    outcome: Outcome


def results_in_output(blocks: Iterable[str]) -> Iterator[TestResult]:
    """Yield the tests that the output names, which most runners do only when verbose."""
    for text in map(searchable_text, blocks):
        patterns = (rf"(?m)\n[ \t]*+{line}" for key, line in _RESULT_LINES if key in text)
        for match in (match for pattern in patterns for match in re.finditer(pattern, text)):
            name, method = match["name"], match.groupdict().get("method")
            if method and not name.endswith(f".{method}"):  # before Python 3.11
                name += f".{method}"
            yield TestResult(name, "passed" if match["outcome"] in _PASS_WORDS else "failed")
        if any(mark in text for mark in "✓✔√"):
            yield from _marked_results(text)


def _marked_results(text: str) -> Iterator[TestResult]:
    """Yield the tests of JavaScript runners, which mark each and indent it under its suites."""
    suites: dict[int, str] = {}  # by indentation
    for line in filter(str.strip, text.split("\n")):
        title, indent = line.strip(), len(line) - len(line.lstrip())
        suites = {depth: suite for depth, suite in suites.items() if depth < indent}
        if match := re.fullmatch(_MARKED_LINE, title):
            name = " > ".join([*suites.values(), match[2]])
            yield TestResult(name, "passed" if match[1] in "✓✔√" else "failed")
        else:
            suites[indent] = re.sub(r"^(▶|PASS|FAIL) +| \([0-9.]+ s\)$", "", title)


def results_in_reports(files: Iterable[Path]) -> list[TestResult] | None:
    """Return the tests in JUnit XML files, or None if none of the files can be read."""
    reports = []
    for file in files:
        with contextlib.suppress(OSError, ValueError, LookupError, ElementTree.ParseError):
            reports.append(list(_read_report(file)))
    return [result for report in reports for result in report] if reports else None


def _read_report(file: Path) -> Iterator[TestResult]:
    for _, case in ElementTree.iterparse(file):
        if case.tag == "testcase":
            name = "::".join(filter(None, (case.get("classname"), case.get("name"))))
            children = {child.tag for child in case}
            if children & {"failure", "error"}:
                yield TestResult(name, "failed")
            elif "skipped" in children or case.get("status") in ("notrun", "disabled"):
                yield TestResult(name, "skipped")
            else:
                yield TestResult(name, "passed")
            case.clear()


class Reports:
    """Find the JUnit XML files that one run writes. A file that it left untouched is stale."""

    def __init__(self, top: Path, pattern: str, scratch: Path) -> None:
        self._top, self._pattern, self._scratch = top, pattern, scratch
        self._pytest_report = scratch / "pytest.xml"
        self._times_before = self._configured_times()

    def env_for_pytest(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return `env` with the option that makes pytest write a report."""
        option = shlex.quote(f"--junitxml={self._pytest_report}")
        return {**env, "PYTEST_ADDOPTS": f"{option} {env.get('PYTEST_ADDOPTS', '')}".strip()}

    def keep_pytest_report(self) -> None:
        """Rename pytest's report, so that a second call of pytest does not overwrite it."""
        with contextlib.suppress(OSError):
            self._pytest_report.rename(self._scratch / f"{os.urandom(4).hex()}.xml")

    def written(self, blocks: Iterable[str]) -> set[Path]:
        """Return the run's reports, with any that pytest's output says it wrote elsewhere."""
        times = self._configured_times()
        configured = (file for file in times if times[file] != self._times_before.get(file))
        announced = (Path(name) for text in blocks for name in re.findall(_PYTEST_REPORT, text))
        files = (*self._scratch.iterdir(), *configured, *announced)
        return {file.resolve() for file in files if file.is_file()}

    def _configured_times(self) -> dict[Path, int]:
        names = glob.glob(self._pattern, root_dir=self._top, recursive=True)
        files = (self._top / name for name in names)
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}
