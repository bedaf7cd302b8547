"""Compare a run with the tests that its branch is known to have, and find those that are gone.

Only a whole pass that names its tests shows that one is missing. Any other run may have stopped
early or been filtered, so there a test is gone only if the branch's diff deletes or skips it.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from warmstart.evidence.baseline import Baseline, digest, filters_digest
from warmstart.evidence.gone import Gone, GoneTest, failing_first
from warmstart.evidence.known_tests import Failure, KnownTests
from warmstart.evidence.outcomes import is_test, name_key, name_parts, title_of, without_parameters
from warmstart.evidence.records import SOURCE_SUFFIXES, RunRecord
from warmstart.evidence.removed_tests import RemovalSearch, has_title
from warmstart.evidence.run import TestRun
from warmstart.evidence.runners.base import MAX_FAILING_NAMES
from warmstart.git.local_state import redact_name
from warmstart.logbook.state import WorkState

_VARYING = r"\b(?:0x)?[0-9a-f]*[0-9][0-9a-fTZ]*\b"  # a number, an address, a date or a UUID
_NUMBERED_CASE = r"([^[]*\[)(?:.*-)?[^\W\d]+([0-9]{1,6})(?:-.*)?\]"  # as in `test_total[case2]`


class Comparison:
    """Work out what one run adds to the knowledge of its branch's tests."""

    def __init__(self, state: WorkState, run: TestRun, record: RunRecord) -> None:
        self._state, self._record, self._result = state, record, run.result
        self._baseline, self._filters = Baseline(state, record), filters_digest()
        self._before = self._baseline.known
        in_work_tree = state.repo.local_state.is_in_work_tree(state.repo.state_dir)
        tests = [
            (redact_name(name) if in_work_tree else name, outcome)
            for name, outcome in run.tests
            if is_test(name)
        ]
        self._ran = {name_key(name): name for name, outcome in tests if outcome != "skipped"}
        self._skipped = {name_key(name) for name, outcome in tests if outcome == "skipped"}
        self._failed = {name_key(name) for name, outcome in tests if outcome == "failed"}
        self._groups = {key for name in self._ran.values() for key in _group_keys(name)}
        counts = run.result.counts
        self._names_all = bool(counts and tests and len(run.tests) >= counts.ran)
        self._count = counts.ran if counts else 0
        if run.result.failed and self._names_all:  # a runner may count one test's errors apart
            self._count = min(self._count, len(self._ran))
        elif run.result.failed:
            self._count = max(self._count - sum(not is_test(n) for n in run.result.failing), 0)

    @cached_property
    def known(self) -> KnownTests:
        """Return what is known after the run."""
        before = self._before
        gone = failing_first(filter(None, map(self._as_gone, self._absent)))
        kept = set(self._absent) - {test.name for test in gone} - self._gone_before.keys()
        ran = {name for key, name in self._ran.items() if key not in self._groups}
        # A test that only a filter or arguments have brought in may be no part of the suite.
        earlier = {name_key(name) for name in (*self._expected, *self._gone_before)}
        expected = {name for name in ran if self._is_whole or name_key(name) in earlier}
        if not self._is_whole_pass:
            expected |= kept & self._expected
        total = self._expected_count()
        unnamed = before.gone if len(gone) >= len(before.gone.tests) else Gone()
        known = before._replace(
            gone=Gone(gone, unnamed.more, unnamed.more_failing, self._count_fell(total, gone)),
            handoff=self._baseline.listed,
            failing=self._failures(kept),
            expected=tuple(sorted(expected)),
            optional=tuple(sorted((kept | ran) - expected - self._base_only)),
            total=total,
        )
        return self._with_position(known) if self._is_whole else known

    @cached_property
    def left_out(self) -> list[str]:
        """Return the tests that a passing run did not try, though they fail on this code."""
        if not self._result.passed or self._record.partial:
            return []
        return [
            name
            for name, failure in self._before.failing.items()
            if name in self._absent
            if failure.code == self._record.code or self._is_filtered
            if (failure.is_listed and self._names_all) or 0 < self._count < failure.ran
        ]

    def cases_left_out(self) -> list[str]:
        """Return the known tests that did not run, though another with their title did."""
        titles = {title_of(without_parameters(name)) for name in self._ran.values()}
        absent = set(self._absent) & set(self._before.expected)
        return [name for name in absent if title_of(without_parameters(name)) in titles]

    def _with_position(self, known: KnownTests) -> KnownTests:
        """Add where and how this whole run was made, for the next run to compare."""
        record, head = self._record, self._state.branch.head or ""
        changed = self._baseline.changed_since(head)
        edited = tuple(path for path in changed if path.endswith(SOURCE_SUFFIXES))
        known = known._replace(head=head, edited=edited, time=record.time, code=record.code)
        if not self._is_whole_pass:
            return known if known.passed_on == self._setup else known._replace(passed_on="")
        shortfall = known.total - self._count if self._count else known.shortfall
        return known._replace(passed_on=self._setup, filters=self._filters, shortfall=shortfall)

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """Return the tests that the branch has seen, by their keys."""
        before = self._before
        names = (*before.failing, *before.optional, *before.expected)
        return {name_key(name): name for name in (*names, *(t.name for t in before.gone.tests))}

    @cached_property
    def _base_only(self) -> set[str]:
        """Return the tests that only a base's run saw. The branch may be older than they are."""
        seen = self._own_names.keys() | self._ran.keys()
        names = (name for base in self._baseline.bases for name in base.expected)
        return {name for name in names if name_key(name) not in seen}

    @cached_property
    def _absent(self) -> dict[str, None]:
        """Return the known tests that did not run, under their own name or a new one."""
        seen = self._ran.keys() | self._groups
        absent = [name for key, name in self._own_names.items() if key not in seen]
        absent += sorted(name for name in self._base_only if name_key(name) not in seen)
        if self._record.partial:
            return dict.fromkeys(absent)
        earlier = self._own_names.keys() | self._groups
        added = [name for key, name in self._ran.items() if key not in earlier]
        moved = self._replaced(absent, added, title_of)
        absent = [name for name in absent if name not in moved]
        kept = {_family(name) for key, name in self._ran.items() if key in self._own_names}
        # Where the other cases keep their ids, a failing one has not merely changed its own.
        candidates = [
            name
            for name in absent
            if not self._was_failing(name) or not (_family(name) in kept or self._shows(name))
        ]
        renumbered = self._replaced(candidates, added, _family)
        return dict.fromkeys(name for name in absent if name not in renumbered)

    def _replaced(
        self, absent: Iterable[str], added: Iterable[str], group: Callable[[str], str]
    ) -> set[str]:
        """Return the absent tests whose place a new test of the same group has taken."""
        spare = Counter(map(group, added))
        replaced = set()
        for name in sorted(absent, key=lambda name: name in self._gone_before):
            if group(name) in spare and name_key(name) not in self._skipped:
                is_counted = name in self._expected or name in self._gone_before
                spare[group(name)] -= is_counted
                if not is_counted or spare[group(name)] >= 0:
                    replaced.add(name)
        return replaced

    def _as_gone(self, name: str) -> GoneTest | None:
        """Return an absent test as gone, unless the run may have left it out for another reason."""
        is_skipped = name_key(name) in self._skipped
        if earlier := self._gone_before.get(name):
            if self._is_conclusive:
                return earlier._replace(is_skipped=is_skipped)
            return None if self._is_back_unnamed(earlier) else earlier
        if self._record.partial or name in self.left_out:
            return None
        if (self._is_conclusive and name in self._expected) or self._shows(name):
            is_skipped |= not self._names_all and not any(d.removes(name) for d in self._diffs)
            was_failing = self._was_failing(name) or (not is_skipped and self._may_renumber(name))
            return GoneTest(name, was_failing, is_skipped)
        return None

    def _is_back_unnamed(self, test: GoneTest) -> bool:
        """Return whether a gone test is in the code again, in a run that does not name it."""
        if self._names_all or not self._is_whole or self._shows(test.name):
            return False
        count_rose = self._count > self._before.total - self._before.shortfall
        is_uncounted = self._result.passed and not self._count and not test.is_skipped
        return (count_rose or is_uncounted) and has_title(self._state.repo, test.name)

    def _shows(self, name: str) -> bool:
        """Return whether the branch's diff deletes the test, or skips it as the run confirms."""
        counts = self._result.counts
        has_unnamed_skips = bool(counts and counts.skipped) and not self._names_all
        may_be_skipped = name_key(name) in self._skipped or has_unnamed_skips
        return any(d.removes(name) or (may_be_skipped and d.skips(name)) for d in self._diffs)

    def _was_failing(self, name: str) -> bool:
        earlier = self._gone_before.get(name)
        return name_key(name) in self._failing_keys or bool(earlier and earlier.was_failing)

    def _may_renumber(self, name: str) -> bool:
        """Return whether a numbered case may have gone because an earlier, failing one was deleted.

        pytest numbers the cases that it cannot name, so deleting any row removes the last number.
        """
        if not (numbered := re.fullmatch(_NUMBERED_CASE, name)):
            return False
        start, number = numbered.groups()
        mended = (each for each in self._before.failing if name_key(each) not in self._failed)
        cases = filter(None, (re.fullmatch(_NUMBERED_CASE, each) for each in mended))
        return any(case[1] == start and int(case[2]) < int(number) for case in cases)

    def _failures(self, kept: Collection[str]) -> dict[str, Failure]:
        """Return the tests that have failed and not passed since."""
        result, code = self._result, self._record.code
        ran_all = self._is_whole and 0 < self._before.total <= self._count and not self._names_all
        is_settled = self._is_whole_pass or (ran_all and len(result.failing) < MAX_FAILING_NAMES)
        kept_keys = {name_key(name) for name in (self.left_out if is_settled else kept)}
        standing = {n: f for n, f in self._before.failing.items() if name_key(n) in kept_keys}
        printed = (name for name in result.failing if is_test(name))
        standing |= {n: Failure(code, self._count) for n in printed if not self._names_all}
        listed = Failure(code, self._count, is_listed=True)
        return standing | {self._ran[key]: listed for key in self._failed - self._groups}

    def _expected_count(self) -> int:
        """Return how many tests a whole run should have, counting those that are gone."""
        before = self._before
        if not self._is_whole or not self._count:
            return before.total
        if self._is_whole_pass and (not before.total or self._is_new_setting):
            return self._count + before.shortfall
        return max(before.total, self._count) if before.total or not before.shortfall else 0

    def _count_fell(self, count: int, gone: Collection[GoneTest]) -> tuple[int, int] | None:
        """Return how many tests ran and should have, if the names do not account for that."""
        before = self._before
        if not self._is_whole_pass or not self._count:
            return before.gone.count_fell
        if self._names_all and len(before.expected) + len(before.gone.tests) >= count:
            return None
        return (self._count, count) if count - self._count > len(gone) else None

    @cached_property
    def _is_filtered(self) -> bool:
        return self._filters not in (self._before.filters, "")

    @cached_property
    def _is_whole(self) -> bool:
        return not (self._record.partial or self._is_filtered or self._record.edited)

    @cached_property
    def _is_whole_pass(self) -> bool:
        return self._is_whole and self._result.passed and not self.left_out

    @cached_property
    def _is_new_setting(self) -> bool:
        """Return whether something outside the code explains any change in which tests ran."""
        return self._setup == self._before.passed_on or self._filters != self._before.filters

    @cached_property
    def _is_conclusive(self) -> bool:
        return self._is_whole_pass and self._names_all and not self._is_new_setting

    @cached_property
    def _setup(self) -> str:
        logbook = self._state.logbook
        script = logbook.snapshot.read(logbook.config.paths.init) or b""
        return digest(self._record.code, self._record.command, script.hex())

    @cached_property
    def _diffs(self) -> list[RemovalSearch]:
        untracked = [path for path in self._record.untracked if path.endswith(SOURCE_SUFFIXES)]
        starts = dict.fromkeys([self._baseline.fork or self._state.branch.head, self._before.head])
        return [
            RemovalSearch(self._state.logbook, old, untracked=untracked) for old in starts if old
        ]

    @cached_property
    def _expected(self) -> set[str]:
        return set(self._before.expected)

    @cached_property
    def _failing_keys(self) -> set[str]:
        return {name_key(name) for name in self._before.failing}

    @cached_property
    def _gone_before(self) -> dict[str, GoneTest]:
        return {test.name: test for test in self._before.gone.tests}


def _group_keys(name: str) -> Iterable[str]:
    """Yield the keys of what holds a test: its folders, file and suites, or its parent test."""
    parts = name_parts(name)
    return (" ".join(parts[:length]) for length in range(1, len(parts)))


def _family(name: str) -> str:
    """Return what the cases of a test with parameters share, whatever their ids."""
    return re.sub(_VARYING, "0", name_key(without_parameters(name)))
