"""Describe the tests that no longer run, and write and read them in a handoff and a trailer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.evidence.trailers import parse_reported_run, reported_gone, reported_runs
from warmstart.format.inline import as_code, code_spans
from warmstart.format.parsed import Handoff
from warmstart.git.history import LogEntry
from warmstart.logbook.state import WorkState
from warmstart.text.sanitize import display_line, for_storage
from warmstart.text.terminal import one_line

_MAX_LISTED = 10  # in a handoff, which has a token budget
_TEST_LINE = r"Test (gone|newly skipped): (`+)(?:(?!\2).)+\2( \(was failing\))?"
_MORE_LINE = r"More tests gone or newly skipped: ([0-9]{1,12})(?: \(([0-9]{1,12}) failing\))?"
_COUNT_LINE = r"Fewer tests ran: ([0-9]{1,12}), down from ([0-9]{1,12})"


class GoneTest(NamedTuple):
    """Hold a test that ran earlier, and is now missing or skipped."""

    name: str
    was_failing: bool = False
    is_skipped: bool = False

    @property
    def stored(self) -> "GoneTest":
        """Return the test with its name as a handoff holds it: redacted, and on one short line."""
        return self._replace(name=one_line(for_storage(self.name).strip(), 160))

    def describe(self) -> str:
        """Return text such as "test_total (was failing, now skipped)" that is safe to print."""
        marks = ["was failing"] * self.was_failing + ["now skipped"] * self.is_skipped
        return display_line(self.name, 160) + (f" ({', '.join(marks)})" if marks else "")


class Gone(NamedTuple):
    """Hold the tests that no longer run, those that were failing first."""

    tests: tuple[GoneTest, ...] = ()
    more: int = 0  # how many others there are, whose names were not recorded
    more_failing: int = 0  # how many of those were failing
    count_fell: tuple[int, int] | None = None  # how many ran now and before, if names do not tell

    @property
    def total(self) -> int:
        """Return how many tests no longer run."""
        now, before = self.count_fell or (0, 0)
        return max(len(self.tests) + self.more, before - now)

    @property
    def failing(self) -> int:
        """Return how many of them are known to have been failing."""
        return sum(test.was_failing for test in self.tests) + self.more_failing

    def describe(self, limit: int = _MAX_LISTED) -> str:
        """Return one line that is safe to print, or "" if no test is gone."""
        shown = self.shortened(limit)
        parts = [test.describe() for test in shown.tests]
        if shown.more:
            failing = f" ({shown.more_failing} failing)" if shown.more_failing else ""
            parts.append(f"{shown.more} {'more' if parts else 'not named'}{failing}")
        if self.count_fell:
            parts.append("{} ran, down from {}".format(*self.count_fell))
        return "; ".join(parts)

    def shortened(self, limit: int) -> "Gone":
        """Return the same facts with at most `limit` names."""
        rest = self.tests[limit:]
        failing = self.more_failing + sum(test.was_failing for test in rest)
        return Gone(self.tests[:limit], self.more + len(rest), failing, self.count_fell)

    def plus(self, other: "Gone") -> "Gone":
        """Return these tests and the others, each once."""
        own = {test.stored.name for test in self.tests}
        added = [test for test in other.tests if test.stored.name not in own]
        tests = failing_first([*self.tests, *added])
        unnamed = other if added and other.more else self
        return Gone(tests, unnamed.more, unnamed.more_failing, self.count_fell or other.count_fell)

    def without(self, other: "Gone") -> "Gone":
        """Return the tests that `other` does not hold. Its unnamed ones are taken to be these."""
        known = {test.stored.name for test in other.tests}
        rest = failing_first(test for test in self.tests if test.stored.name not in known)
        count_fell = None if self.count_fell == other.count_fell else self.count_fell
        return (
            Gone(rest, self.more, self.more_failing, count_fell)
            if rest
            else Gone(count_fell=count_fell)
        )

    def after(self, ended: "Gone") -> "Gone":
        """Return what is left once the `ended` tests, named or not, are accepted as gone."""
        return Gone() if ended.more else self.without(ended)

    def handoff_lines(self) -> Iterator[str]:
        """Yield the items for the handoff's `verification` field, as Markdown."""
        shown = self.shortened(_MAX_LISTED)
        for name, was_failing, is_skipped in (test.stored for test in shown.tests):
            mark = " (was failing)" if was_failing else ""
            yield f"Test {'newly skipped' if is_skipped else 'gone'}: {as_code(name)}{mark}"
        if shown.more:
            failing = f" ({shown.more_failing} failing)" if shown.more_failing else ""
            yield f"More tests gone or newly skipped: {shown.more}{failing}"
        if self.count_fell:
            yield "Fewer tests ran: {}, down from {}".format(*self.count_fell)


def failing_first(tests: Iterable[GoneTest]) -> tuple[GoneTest, ...]:
    """Sort tests by name, with those that were failing before the rest."""
    return tuple(sorted(tests, key=lambda test: (not test.was_failing, test.name)))


def is_gone_line(text: str) -> bool:
    """Return whether `handoff` wrote this item about tests that no longer run."""
    return bool(re.fullmatch(f"{_TEST_LINE}|{_MORE_LINE}|{_COUNT_LINE}", " ".join(text.split())))


def gone_in_handoff(handoff: Handoff) -> Gone:
    """Return the tests that a handoff lists as gone."""
    gone = Gone()
    for text in (" ".join(text.split()) for text in handoff.texts("verification")):
        if (match := re.fullmatch(_TEST_LINE, text)) and (names := code_spans(text)):
            test = GoneTest(names[0], bool(match[3]), match[1] != "gone")
            gone = gone._replace(tests=(*gone.tests, test))
        elif match := re.fullmatch(_MORE_LINE, text):
            gone = gone._replace(more=int(match[1]), more_failing=int(match[2] or 0))
        elif match := re.fullmatch(_COUNT_LINE, text):
            gone = gone._replace(count_fell=(int(match[1]), int(match[2])))
    return gone


def gone_on_branch(state: WorkState, commits: Sequence[LogEntry] = ()) -> Gone:
    """Return the gone tests that a branch has recorded, from its files and commits alone.

    The names are those of its newest handoff with a test result. `commits` are the branch's, newest
    first: one that was verified after the handoff was written may count more, or none.
    """
    branch, gone = state.branch, Gone()
    paths = [branch.current] if branch.is_base else reversed(branch.unlanded)
    for handoff in map(state.logbook.handoff, paths):
        gone, runs = (
            gone_in_handoff(handoff),
            map(parse_reported_run, handoff.texts("verification")),
        )
        if gone.total or any(run and run.code for run in runs):
            break
    is_after_handoff = True
    for commit in commits:
        is_after_handoff &= all(change.path not in branch.unlanded for change in commit.changes)
        if states := {run.state for run in reported_runs(commit.message)} - {"stale"}:
            total, failing = reported_gone(commit.message)
            if is_after_handoff and states == {"pass"} and not total:
                return Gone()
            more, more_failing = max(total - gone.total, 0), max(failing - gone.failing, 0)
            return gone._replace(
                more=gone.more + max(more, more_failing),
                more_failing=gone.more_failing + more_failing,
            )
    return gone
