"""Work out which tests a run should have, from earlier runs and from what git has done since."""

import hashlib
import os
from functools import cached_property

from warmstart.evidence.gone import Gone, gone_on_branch
from warmstart.evidence.known_tests import Failure, KnownTests, last_known_tests, load_known_tests
from warmstart.evidence.outcomes import is_test, matches_any
from warmstart.evidence.records import RunRecord
from warmstart.evidence.removed_tests import RemovalSearch
from warmstart.format.inline import code_spans
from warmstart.git import refs
from warmstart.git.fingerprint import EditedTree, commit_fingerprint, differing_paths
from warmstart.git.history import contains_commits
from warmstart.logbook.state import WorkState
from warmstart.logbook.statements import MORE_FAILING_TESTS, is_generated_failure

_FILTER_VARIABLES = (
    "PYTEST_ADDOPTS", "GOFLAGS", "TEST", "TESTS", "TESTOPTS", "SPEC", "SPEC_OPTS", "MAVEN_ARGS",
    "MOCHA_OPTIONS", "NEXTEST_PROFILE", "VSTestTestCaseFilter",
)  # fmt: skip
_MAX_PATHS = 100  # on a command line


class Baseline:
    """Hold what was known before a run. `listed` is what the branch's handoff calls gone."""

    def __init__(self, state: WorkState, record: RunRecord) -> None:
        self._state, self._record = state, record
        self.fork, self.listed = _fork_point(state), gone_on_branch(state)
        self.known = self._with_handoff(self._starting_point())

    def changed_since(self, commit: str) -> list[str]:
        """Return the paths at which the tested code differs from a commit."""
        tested = self._record.tracked.plus(self._record.untracked)
        return differing_paths(self._state.repo, EditedTree(commit or None), tested)

    def _starting_point(self) -> KnownTests:
        """Return what earlier runs showed, as far as it still holds.

        A new branch goes on from its base, or from the branch that it was cut or renamed from.
        """
        repo, branch = self._state.repo, self._state.branch
        known = load_known_tests(repo, branch.name)
        if known and not self._has_left(known):
            return self._after_merge(known)._replace(fork=self.fork)
        if known:
            return KnownTests(optional=known.expected, fork=self.fork, filters=filters_digest())
        last = None if branch.is_base else last_known_tests(repo)
        for other in filter(None, (last, *self.bases)):
            if self._continues(other):
                gone = self._uncommitted(other) if other in self.bases else other.gone
                return other.with_gone(gone)._replace(fork=self.fork)
        return KnownTests(fork=self.fork, filters=filters_digest())

    def _has_left(self, known: KnownTests) -> bool:
        """Return whether the work that was last tested is elsewhere now.

        A detached head may have moved away. Uncommitted work may be on another branch, or stashed.
        """
        repo, branch = self._state.repo, self._state.branch
        if not (branch.head and known.head and repo.resolve(known.head)):
            return False
        if not branch.name and not contains_commits(repo, [branch.head], [known.head]):
            return True
        changed = self.changed_since(known.head)
        if not (undone := sorted(set(known.edited) - set(changed))[:_MAX_PATHS]):
            return False
        elsewhere = ("--branches", "--glob=refs/stas[h]", f"--max-age={known.time - 1}", "^HEAD")
        return bool(repo.try_git("rev-list", "-1", "--full-history", *elsewhere, "--", *undone))

    def _uncommitted(self, base: KnownTests) -> Gone:
        """Return the tests that went in a base's uncommitted work, which this branch took along."""
        is_carried = base.edited and base.head == self.fork
        return base.gone.without(base.handoff) if is_carried else Gone()

    def _continues(self, other: KnownTests) -> bool:
        """Return whether all that has changed since another branch's run is this branch's work."""
        repo, logbook = self._state.repo, self._state.logbook
        head = self._state.branch.head
        if not (head and self.fork and other.head and repo.resolve(other.head)):
            return False
        if other.code == commit_fingerprint(repo, self.fork, logbook.own_paths):
            return True
        if not contains_commits(repo, [head], [other.head]):
            return False
        is_own_work = contains_commits(repo, [other.head], [self.fork])
        changed = self.changed_since(other.head)
        return is_own_work and set(other.edited) <= set(changed)

    def _after_merge(self, known: KnownTests) -> KnownTests:
        """Stop expecting what others' commits, taken in since the last run, may have removed."""
        repo, fork = self._state.repo, self.fork
        if fork in ("", known.fork) or known.code == self._record.code:
            return known
        incoming = RemovalSearch(self._state.logbook, known.fork, fork)
        branch, has_head = self._state.branch, bool(known.head and repo.resolve(known.head))
        if branch.is_base and has_head and contains_commits(repo, [known.head], [fork]):
            return known  # its own commits were pushed
        gone = known.gone
        if not branch.is_base:
            gone = gone._replace(tests=tuple(t for t in gone.tests if not incoming.removes(t.name)))
            has_commits = has_head and known.head != known.fork
            if has_commits and contains_commits(repo, [fork], [known.head]):
                gone = Gone()  # the work has landed
        failing = {
            name: failure
            for name, failure in known.failing.items()
            if not (incoming.removes(name) or incoming.skips(name))
        }
        expected = tuple(name for name in known.expected if name in failing)
        shortfall = min(known.shortfall, gone.total)
        known = known._replace(gone=gone, shortfall=shortfall, total=0, head="")
        return known._replace(failing=failing, expected=expected, optional=known.expected)

    def _with_handoff(self, known: KnownTests) -> KnownTests:
        """Add what the logbook says of gone and failing tests, as another clone saw them."""
        news = self.listed.without(known.handoff).without(known.gone)
        count = max(known.total, news.count_fell[1]) if news.count_fell else known.total
        failing = dict(known.failing)
        gone = known.gone.plus(news)
        seen = [*failing, *(test.name for test in gone.tests)]
        for text in (item.text for item in self._state.open_items):
            if is_generated_failure(text) and text != MORE_FAILING_TESTS:
                names = (name for name in code_spans(text) if is_test(name))
                failing |= {name: Failure() for name in names if not matches_any(name, seen)}
        return known._replace(gone=gone, failing=failing, total=count)

    @cached_property
    def bases(self) -> list[KnownTests]:
        """Return what is known of the tests of each base branch."""
        repo, config = self._state.repo, self._state.logbook.config
        names = dict.fromkeys(ref.name for ref in refs.base_branches(repo, config.base_branches))
        bases = () if self._state.branch.is_base else names
        return [known for name in bases if (known := load_known_tests(repo, name))]


def filters_digest() -> str:
    """Identify the environment variables that select tests. Return "" if none is set."""
    values = [f"{name}={os.environ[name]}" for name in _FILTER_VARIABLES if os.environ.get(name)]
    return digest(*values) if values else ""


def digest(*texts: str) -> str:
    """Return a short hash of some texts."""
    return hashlib.sha1(os.fsencode("\0".join(texts))).hexdigest()[:12]


def _fork_point(state: WorkState) -> str:
    """Return the newest commit that is others' work: on a base, one that was pulled or landed."""
    repo, branch = state.repo, state.branch
    if not branch.is_base:
        return next(iter(branch.merge_bases), "")
    landed = ("rev-list", "-1", "--first-parent", "HEAD", "--", state.logbook.config.paths.handoffs)
    return (
        repo.try_git("merge-base", "HEAD", "@{upstream}") or repo.try_git(*landed) or ""
    ).strip()
