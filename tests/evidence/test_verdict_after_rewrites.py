"""Evidence hangs on content, so it follows the code through whatever rewrites the commits."""

import pytest

from support.evidence import FAILING, head_code, on_disk, staged, verify
from support.project import Project
from warmstart.evidence.trailers import parse_reported_run, verified_value

HOOK = """#!/bin/sh
exec python -c '
from warmstart.evidence import trailers, verdict
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
print("\\nVerified:", trailers.verified_value(verdict.staged_verdict(open_logbook(Repo.find()))))
' >> "$1"
"""


@pytest.fixture
def branch(project):
    project.git("switch", "-c", "feature")
    project.commit("One", {"one.py": "1\n"})
    project.commit("Two", {"two.py": "2\n"})
    verify(project)
    return project


def test_amend(branch):
    branch.commit("Reworded", {"PROGRESS.md": "# New\n"}, "--amend")
    assert (staged(branch).state, staged(branch).code) == ("pass", head_code(branch))
    branch.commit("Changed", {"two.py": "22\n"}, "--amend")
    assert (staged(branch).state, on_disk(branch).changed) == ("stale", ("two.py",))


def test_rebase(branch):
    reported = parse_reported_run(verified_value(staged(branch)))
    for name, state in [("PROGRESS.md", "pass"), ("app.py", "stale")]:
        branch.git("switch", "main")
        branch.commit("Move on", {name: "new\n"})
        branch.git("rebase", "main", "feature")
        assert staged(branch).state == on_disk(branch).state == state
        assert reported.covers(head_code(branch)) == (state == "pass")
    assert on_disk(branch).changed == ("app.py",)


def test_squash(branch):
    branch.git("switch", "main")
    assert on_disk(branch).changed == ("one.py", "two.py")
    branch.git("merge", "--squash", "feature")
    verdict = staged(branch)
    branch.git("commit", "-m", "Squashed")
    assert (verdict.state, verdict.code) == ("pass", head_code(branch))


def test_the_tested_commit_may_be_pruned(branch):
    branch.commit("Reworded", {"PROGRESS.md": "# New\n"}, "--amend")
    branch.git("reflog", "expire", "--expire=now", "--all")
    branch.git("prune")
    assert staged(branch).state == "pass"
    branch.commit("More", {"two.py": "22\n"})
    assert staged(branch).state == on_disk(branch).state == "stale"


def test_each_linked_work_tree_has_its_own_records(branch, tmp_path):
    branch.git("worktree", "add", "-b", "other", tmp_path / "other")
    other = Project(tmp_path / "other")
    assert staged(other).state == "none"
    other.write({"tests.sh": FAILING})
    verify(other)
    other.git("add", "-A")
    assert staged(other).state == on_disk(other).state == "fail"
    assert staged(branch).state == on_disk(branch).state == "pass"


@pytest.mark.parametrize(
    ("options", "state"), [(["-a"], "pass"), (["one.py"], "stale"), (["one.py", "two.py"], "pass")]
)
def test_a_hook_judges_the_index_that_git_is_committing(branch, options, state):
    branch.write({"one.py": "11\n", "two.py": "22\n"})
    verify(branch)
    branch.write({".git/hooks/commit-msg": HOOK})
    branch.git("commit", "-m", "Both", *options)
    reported = parse_reported_run(branch.git("log", "-1", "--format=%(trailers:key=Verified)"))
    assert reported.state == state
    assert reported.covers(head_code(branch)) == (state == "pass")
