"""Exit tests and a plan's ticks, in the work tree and in a fresh clone."""

import pytest

from support.branches import switch
from support.evidence import FAILING, logbook, staged, verify
from support.project import Project
from warmstart.evidence.exit_tests import met_exit_tests
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import current_branch_state

PLANS = {
    "PLAN.md": ("- [ ] Lists\n- [ ] Pages\n", "- [x] Lists\n- [ ] Pages\n"),
    "feature_list.json": (
        '[{"description": "Lists", "passes": false}]',
        '[\n  {\n    "description": "Lists",\n    "passes": true\n  }\n]\n',
    ),
}
BLANK, TICKED = PLANS["PLAN.md"]


def hand_off(project, *args):
    result = project.warmstart(
        "handoff", "--objective", "Page", "--done", "Lists", "--next", "More", *args
    )
    assert result.code == 0, result.text


def clone(project, tmp_path):
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    return Project(tmp_path / "clone")


def verified(project):
    return project.warmstart("resume", "--format", "json").json["verified"]


def met(project, committed=False):
    book = logbook(project)
    branch = current_branch_state(book)
    book = book.at(Commit(book.repo, branch.head)) if committed else book
    return met_exit_tests(book, book.handoff(branch.current), branch.head)


@pytest.mark.parametrize("path", PLANS)
@pytest.mark.parametrize("committed", [True, False])
def test_only_a_tick_leaves_the_result_valid(project, path, committed):
    blank, ticked = PLANS[path]
    project.install_hooks()
    project.write({path: blank})
    if committed:
        project.commit("Plan")
    verify(project)
    project.write({path: ticked})
    assert verified(project) == "stale"  # it is no plan yet
    hand_off(project, "--plan", path)
    assert (verified(project), ": pass, 2" in project.read("PROGRESS.md")) == ("pass", True)
    project.commit("Tick")
    assert (
        project.warmstart("status", "--format", "json").json["checkpoints"][0]["verified"] == "pass"
    )
    project.write({path: ticked.replace("Lists", "Sorts")})
    assert verified(project) == "stale"


def test_a_tick_does_not_hide_another_change(project):
    project.commit("Plan", {"PLAN.md": BLANK})
    hand_off(project, "--plan", "PLAN.md")
    verify(project)
    project.write({"PLAN.md": TICKED, "app.py": ""})
    assert "before app.py changed" in project.warmstart("resume").out
    project.git("add", "-A")
    assert staged(project, "PLAN.md").state == "stale"


@pytest.mark.parametrize("carrier", ["trailer", "handoff"])
def test_a_fresh_clone_knows_what_was_met_even_after_a_tick(project, tmp_path, carrier):
    switch(project, "paging")
    project.write({"PLAN.md": BLANK})
    hand_off(project, "--plan", "PLAN.md", "--exit-test", "pages", "--exit-test", "sorts")
    assert met(project) == []
    verify(project)
    assert met(project) == ["pages"]
    if carrier == "trailer":
        project.install_hooks()
        project.commit("Page")
    else:
        hand_off(project)
    project.commit("Tick", {"PLAN.md": TICKED}, "--no-verify")
    fresh = clone(project, tmp_path)
    assert (verified(fresh), met(fresh), met(fresh, committed=True)) == ("pass", *[["pages"]] * 2)
    fresh.write({"PLAN.md": TICKED.replace("[ ]", "[x]")})
    assert (verified(fresh), met(fresh)) == ("pass", ["pages"])
    fresh.write({"app.py": ""})
    assert met(fresh) == []
    fresh.commit("Change the code")
    assert met(fresh, committed=True) == []


def test_a_test_that_was_never_committed_is_unmet_elsewhere(project, tmp_path):
    project.install_hooks()
    project.write({"test_pages.py": ""})
    verify(project)
    hand_off(project, "--exit-test", "pages")
    project.git("commit", "-am", "Page")
    assert (met(project), met(clone(project, tmp_path))) == (["pages"], [])


def test_a_newer_failure_on_the_same_code_unmeets_it(project):
    project.commit("Flaky", {"tests.sh": f"[ -f .git/fail ] && {{ {FAILING} }}; echo ok 1 - pages"})
    verify(project)
    hand_off(project, "--exit-test", "pages")
    assert met(project) == ["pages"]
    project.write({".git/fail": ""})
    verify(project)
    assert met(project) == []


def test_verify_says_when_a_quiet_runner_leaves_exit_tests_unmet(project):
    project.commit("Be quiet", {"tests.sh": "printf 'Ran 2 tests in 0.001s\\n\\nOK\\n'"})
    assert "exit test" not in project.warmstart("verify").out
    hand_off(project, "--exit-test", "test_first_page")
    assert "does not name each test" in project.warmstart("verify").out
    project.write({"tests.sh": "printf '1..1\\nok 1 - test_first_page\\n'"})
    assert "exit test" not in project.warmstart("verify").out
