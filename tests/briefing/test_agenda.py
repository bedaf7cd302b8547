"""What is still to do once work has landed, with and without `tidy`."""

import pytest

from support.branches import fields, hand_off, switch
from support.briefing import handoff, land, resume, start
from support.project import HANDOFF
from warmstart.logbook.ending import ends_on_landing

# As the first release seeded it.
SEEDED = handoff(
    "main",
    objective="Initialise the project, so that a fresh checkout can start, test, see progress and "
    "pick up the next step. Exit: `.warmstart/run bootstrap` passes with at least one test.",
    next=[
        "Run `./init.sh test`; if the tests do not start, correct `run_test` in `init.sh`",
        "Add the project's purpose and its own conventions to `AGENTS.md`",
        "Commit, then run `.warmstart/run bootstrap` to prove that a fresh checkout works",
        "Record the first deliverable with `.warmstart/run handoff`",
    ],
)


def tidy(project):
    assert project.warmstart("tidy").code == 0
    project.commit("Tidy")


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("Merge the PR", True),
        ("Open a pull request, and wait for CI.", True),
        ("Address review comments on PR #12", True),
        ("Review the changes to b.py, and run the tests", True),
        ("Merge the PR, then migrate the database", False),
        ("Merge the two config loaders", False),
        ("Get feedback", False),
        ("Waiting for code review", True),
        ("Merge `feat/search` into develop", True),
        ("Merge `feat/export` into develop", False),
    ],
)
def test_which_steps_end_with_the_landing(text, ends):
    assert ends_on_landing(text, "feat/search") == ends


@pytest.mark.parametrize("work", ["branch", "commit", "tests", "objective"])
def test_the_seeded_objective_retires(project, work):
    project.commit("Seed", {"PROGRESS.md": SEEDED})
    assert "Objective: Initialise the project" in resume(project)
    if work == "branch":
        start(project)
        land(project, "pagination")
    elif work == "commit":
        project.commit("Add a user", {"app.py": "USERS = [1]\n"})
    elif work == "tests":
        project.commit(
            "Test", {"lib/deep/app_test.go": "", "PROGRESS.md": SEEDED + "## Done\nIt\n"}
        )
    else:
        project.warmstart("handoff", "--objective", "Page the users")
    text = resume(project) + project.warmstart("status").out
    assert "Initialise" not in text
    assert "init.sh" not in text
    assert "first deliverable" not in text


def test_tidy_archives_the_seeded_objective(project):
    project.commit("Seed", {"PROGRESS.md": SEEDED})
    start(project, next=["Merge the PR", "Add sorting"])
    land(project, "pagination")
    tidy(project)
    progress = fields(project, "PROGRESS.md")
    assert progress["objective"] == ["No deliverable is recorded yet."]
    assert progress["next"] == ["None"]
    text = resume(project)
    assert "Next: take the objective from your task" in text
    assert "Follow-ups of `2026-01-05-pagination-k3f9`: Add sorting\n" in text
    assert "Objective" not in text


@pytest.mark.parametrize("tidied", [False, True])
def test_a_step_of_the_base_that_a_branch_took_is_over(project, tidied):
    project.commit("Plan", {"PROGRESS.md": handoff("main", next=["Add paging", "Cut a release"])})
    start(project, objective="Add paging. Exit: it pages", next=["Merge the PR"])
    land(project, "pagination")
    if tidied:
        tidy(project)
    assert "Next: 1. Cut a release [may be done: work has landed since]\n" in resume(project)
    project.warmstart("handoff", "--next", "Add paging")
    assert "Next: 1. Add paging\n" in resume(project)


def test_a_step_that_the_first_release_folded_is_a_follow_up(project):
    archive = f"# Archive\n\n# Folded: old-k3f9\n\n{handoff(next=['Merge the PR', 'Add sorting'])}"
    progress = HANDOFF.replace("Add the `GET /users` route", "Merge the PR\n2. Add sorting")
    project.commit("Tidy", {"docs/handoffs/ARCHIVE.md": archive, "PROGRESS.md": progress})
    text = resume(project)
    assert "Next: none recorded" in text
    assert "Follow-ups of `old-k3f9`: Add sorting\n" in text
    assert "Merge the PR" not in text
    project.warmstart("handoff", "--done", "Planned", "--next", "Add sorting")
    assert "Next: 1. Add sorting\n" in resume(project)


def test_such_a_step_stays_over_when_more_work_lands(project):
    archive = f"# Archive\n\n# Folded: old-k3f9\n\n{handoff(next=['Add sorting'])}"
    progress = HANDOFF.replace("Add the `GET /users` route", "Add sorting")
    project.commit("Tidy", {"docs/handoffs/ARCHIVE.md": archive, "PROGRESS.md": progress})
    start(project)
    land(project, "pagination")
    assert "Add sorting" not in resume(project)
    tidy(project)
    assert "Add sorting" not in resume(project)


def test_a_merge_ends_its_own_step_in_the_progress_file_too(project):
    switch(project, "feature")
    project.commit("Page", {"PROGRESS.md": handoff("main", next=["Merge the PR", "Add sorting"])})
    assert "1. Merge the PR" in resume(project)
    land(project, "feature", "merge")
    assert "Next: 1. Add sorting\n" in resume(project)


def test_status_gives_no_landed_step_as_next(project):
    switch(project, "feature")
    hand_off(project)
    land(project, "feature")
    current = project.warmstart("status", "--format", "json").json["current"]
    assert current["next"] == ["Add the `GET /users` route [may be done: work has landed since]"]
    assert current["follow_ups"] == ["Handle the last page"]


def test_missing_git_hooks_are_pointed_out(project):
    assert "Git hooks: not installed in this clone" in resume(project)
    project.write({".warmstart/config.yaml": "rules: {not-wired: 'off'}\n"})
    assert "Git hooks" not in resume(project)
    project.git("checkout", ".")
    project.install_hooks()
    assert "Git hooks" not in resume(project)


def test_a_plans_step_may_be_wrapped(project):
    project.commit("Plan", {"PLAN.md": "- [ ] Delete every\n  unused table\n  - [ ] List them\n"})
    project.warmstart("handoff", "--plan", "PLAN.md")
    assert "Plan: 0 of 2; next: Delete every unused table\n" in resume(project)
