"""Which commits a push sends."""

from collections.abc import Iterable, Iterator, Mapping

from warmstart.actions.bootstrap.proof import Proof
from warmstart.actions.bootstrap.prove import prove
from warmstart.git.refs import branch_name
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import find_logbook

Push = tuple[str, str]  # the local ref, and its revision


def from_runner(environment: Mapping[str, str]) -> list[Push]:
    """A hook runner names one ref; pre-commit omits its commit when a root commit is pushed."""
    ref = environment.get("PRE_COMMIT_LOCAL_BRANCH", "")
    return [(ref, environment.get("PRE_COMMIT_TO_REF") or ref or "HEAD")]


def from_git(lines: Iterable[str]) -> list[Push]:
    """Git itself writes a line for each ref to the hook's standard input."""
    return [(words[0], words[1]) for line in lines if len(words := line.rsplit(None, 3)) == 4]


def prove_pushes(repo: Repo, pushes: Iterable[Push]) -> Iterator[Proof]:
    """One proof for each commit that has a logbook. A deletion names no commit."""
    names = {repo.resolve(rev): branch_name(ref) for ref, rev in reversed(list(pushes))}
    for commit, name in names.items():
        if commit and (logbook := find_logbook(repo, Commit(repo, commit))):
            yield prove(logbook, commit, name)
