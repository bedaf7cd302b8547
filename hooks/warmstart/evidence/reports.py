"""Find and read the JUnit XML reports that one run of the tests writes."""

import contextlib
import datetime
import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from warmstart.evidence.log import Log, read_blocks
from warmstart.evidence.names import Outcome, TestResult
from warmstart.git.repo import Repo

_PYTEST_REPORT = r"- generated xml file: (.+?) -+\n"
_USUAL_REPORTS = {
    "Gradle": "**/build/test-results/*/TEST-*.xml",
    "Maven": "**/target/*-reports/TEST-*.xml",  # Surefire's and Failsafe's
}
_GRADLE_UP_TO_DATE = r"> Task :((?:[\w-][\w.-]*:)*)(test|\w+Test) UP-TO-DATE\n"
_CHUNK_BYTES = 1 << 16
# XML forbids control characters, and yet runners copy colour codes into their reports.
_CONTROL = rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*1[0-9a-fA-F]|x0*[0-8bcefBCEF]|0*27|0*[0-8]);"
_JEST_TITLE = r"""\b(?:it|test)((?:\.\w+)*)\(\s*(['"`])(.+?)\2"""


class ReportedTests(NamedTuple):
    """Hold the tests in a run's reports, and each report that cannot be read, with the reason."""

    results: list[TestResult]
    unreadable: list[str]
    is_written: bool  # some report could be read
    is_from_pytest: bool


class _Report(NamedTuple):
    path: str
    is_junit: bool  # a wide pattern may also match a coverage report
    results: list[TestResult]
    is_from_pytest: bool
    start: float  # of a pytest session, in seconds since the epoch; otherwise the same as `end`
    end: float


class Reports:
    """Collect the reports that one run writes. A file that it left untouched is stale.

    `pattern` does not apply in the `excluded` folders, where other runs write their reports.
    """

    def __init__(
        self, top: Path, pattern: str, scratch: Path, excluded: Iterable[str] = ()
    ) -> None:
        self._excluded = {top / folder for folder in excluded}
        self._top, self._pattern, self._scratch = top, pattern, scratch
        self._pytest_report = scratch / "pytest.xml"
        self._times_before = self._times(pattern)
        self._start = scratch.stat().st_mtime_ns  # by the clock that dates files

    def env_for_pytest(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return `env` with the option that makes pytest write a report."""
        option = shlex.quote(f"--junitxml={self._pytest_report}")
        return {**env, "PYTEST_ADDOPTS": f"{option} {env.get('PYTEST_ADDOPTS', '')}".strip()}

    def keep_pytest_report(self) -> None:
        """Rename pytest's report, so that a second call of pytest does not overwrite it."""
        with contextlib.suppress(OSError):
            self._pytest_report.rename(self._scratch / f"{os.urandom(4).hex()}.xml")

    def read(self, log: Log, runners: Iterable[str]) -> ReportedTests:
        """Read the run's reports, with any that pytest's output says it wrote elsewhere.

        A pytest that a test starts inherits our option. Its session lies inside the project's own.
        """
        times = self._times(self._pattern)
        configured = {file for file in times if times[file] != self._times_before.get(file)}
        usual = () if self._pattern else self._usual_reports(log, runners)
        announced = map(Path, _find_in_log(_PYTEST_REPORT, log))
        files = (*self._scratch.iterdir(), *configured, *usual, *announced)
        own: list[_Report] = []
        inherited: list[_Report] = []
        unreadable = []
        for file in sorted({file.resolve() for file in files if file.is_file()}):
            is_ours = file.parent == self._scratch.resolve()
            try:
                (inherited if is_ours else own).append(self._read_report(file))
            except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
                if not is_ours:  # a killed pytest may have left half a report
                    unreadable.append(f"{os.path.relpath(file, self._top)}: {error}")
        everything = [*own, *inherited]
        own += (each for each in inherited if not any(_contains(r, each) for r in everything))
        results = [result for report in own for result in report.results]
        is_written = any(report.is_junit for report in own)
        unreadable += () if is_written else (f"{r.path}: it is not JUnit XML" for r in own)
        return ReportedTests(results, unreadable, is_written, any(r.is_from_pytest for r in own))

    def _usual_reports(self, log: Log, runners: Iterable[str]) -> Iterator[Path]:
        """Yield the reports that Maven and Gradle write unasked.

        Those of a task that Gradle calls up to date are older than the run, and still hold.
        """
        for runner in _USUAL_REPORTS.keys() & runners:
            times = self._times(_USUAL_REPORTS[runner])
            yield from (file for file in times if times[file] >= self._start)
            for project, task in _find_in_log(_GRADLE_UP_TO_DATE, log):
                folder = self._top.joinpath(*project.split(":"), "build", "test-results", task)
                yield from (file for file in times if file.parent == folder)

    def _times(self, pattern: str) -> dict[Path, int]:
        files = _find_files(self._top, pattern) if pattern else ()
        files = (file for file in files if self._excluded.isdisjoint(file.parents))
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}

    def _read_report(self, file: Path) -> _Report:
        root = _parse_xml(file)
        session = root.find("testsuite[@name='pytest'][@timestamp]")
        if root.get("name") == "pytest tests":  # the suite's own name is a setting
            session = root.find("testsuite[@timestamp]")
        results = [
            result
            for suite in (*root.iter("testsuites"), *root.iter("testsuite"))
            for result in self._suite_results(suite, is_pytest=session is not None)
        ]
        start = end = file.stat().st_mtime
        if session is not None:
            start = datetime.datetime.fromisoformat(session.attrib["timestamp"]).timestamp()
        is_junit = bool(results) or root.tag in ("testsuites", "testsuite")
        return _Report(
            os.path.relpath(file, self._top), is_junit, results, session is not None, start, end
        )

    def _suite_results(self, suite: ElementTree.Element, is_pytest: bool) -> Iterator[TestResult]:
        """Yield a suite's own test cases, and the suite itself if it failed outside them."""
        cases = suite.findall("testcase")
        has_todos = len(cases) > int(suite.get("tests") or len(cases))
        for case in cases:
            group, name, outcome = case.get("classname", ""), case.get("name", ""), _outcome(case)
            if is_pytest:
                yield TestResult(_pytest_id(self._top, group, name), outcome)
            elif group == name or has_todos:
                yield self._jest_result(case, has_todos)
            else:
                yield TestResult("::".join(filter(None, (group, name))), outcome)
        counts_failures = any(int(suite.get(key) or 0) for key in ("failures", "errors"))
        explanations = (".//failure", ".//error", ".//flakyFailure", ".//flakyError")
        is_unexplained = counts_failures and all(suite.find(tag) is None for tag in explanations)
        if _outcome(suite) == "failed" or is_unexplained:
            yield TestResult(suite.get("name") or "a test suite", "failed")

    def _jest_result(self, case: ElementTree.Element, has_todos: bool) -> TestResult:
        """Read a case of jest-junit, which joins suites and title with spaces.

        It writes a to-do like a pass that took no time, and leaves it out of the suite's count.
        """
        name, outcome = case.get("name", "").strip(), _outcome(case)
        words = name.split(" ")
        endings = (" ".join(words[start:]) for start in range(len(words)))
        title = next((ending for ending in endings if ending in self._jest_titles), name)
        if has_todos and case.get("time") == "0" and self._jest_titles.get(title, True):
            outcome = "skipped" if outcome == "passed" else outcome
        suites = name.removesuffix(title).strip()
        return TestResult(f"{suites} > {title}" if suites else title, outcome)

    @cached_property
    def _jest_titles(self) -> dict[str, bool]:
        """Return the titles in the project's JavaScript tests, and whether each may be a to-do."""
        options = ("-hI", "--untracked", "--no-color", "-E", r"(it|test)(\.[a-z]+)*\(")
        lines = Repo.find(self._top).try_git("grep", *options) or ""
        found = re.findall(_JEST_TITLE, lines)
        todos = {title for modifiers, _, title in found if "todo" in modifiers}
        return {title: title in todos for _, _, title in found}


def _find_in_log(pattern: str, log: Log) -> Iterator[Any]:
    return (found for text in read_blocks(log) for found in re.findall(pattern, text))


def _find_files(folder: Path, pattern: str) -> Iterator[Path]:
    """Yield a glob's matches. `**` enters no link, hidden folder or `node_modules`."""
    head, stars, rest = re.sub(r"(^|/)\*\*$", r"\1**/*", pattern).partition("**/")
    if not stars:
        yield from (folder / name for name in glob.glob(pattern, root_dir=folder))
        return
    for start in glob.glob(head, root_dir=folder) if head else [""]:
        for parent, names, _ in os.walk(folder / start):
            names[:] = (name for name in names if name != "node_modules" and name[0] != ".")
            yield from _find_files(Path(parent), rest)


def _parse_xml(file: Path) -> ElementTree.Element:
    """Return a report's elements without their text, which can be as large as the log."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser()
    element = ElementTree.Element("")
    with file.open("rb") as stream:
        while lines := stream.readlines(_CHUNK_BYTES):
            parser.feed(re.sub(_CONTROL, b"", b"".join(lines)))
            for *_, ended in parser.read_events():
                if isinstance(ended, ElementTree.Element):
                    element, ended.text = ended, None
    parser.close()
    return element


def _outcome(element: ElementTree.Element) -> Outcome:
    children = {child.tag for child in element}
    if children & {"failure", "error"}:
        return "failed"
    is_skipped = "skipped" in children or element.get("status") in ("notrun", "disabled")
    return "skipped" if is_skipped else "passed"


def _contains(outer: _Report, inner: _Report) -> bool:
    return outer.start < inner.start and inner.end <= outer.end


def _pytest_id(top: Path, classname: str, name: str) -> str:
    """Return a test's name as pytest's command line takes it, if its file is found."""
    parts = classname.split(".")
    for length in range(len(parts), 0, -1):
        if os.path.isfile(top / (file := "/".join(parts[:length]) + ".py")):
            return "::".join([file, *parts[length:], name])
    return "::".join(filter(None, (classname, name)))
