"""What is still to do once work has landed."""

import pytest

from support.branches import hand_off, switch
from support.briefing import decision, handoff, land, path_of, resume, start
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


MAY_BE_DONE = " [may be done: work has landed since]"


def record_only(project, branch="ruling"):
    """Commit a handoff that holds one decision and no work, on a new branch."""
    project.git("switch", "-qc", branch, "main")
    title = f"# Handoff: {branch}\n<!-- warmstart: branch={branch} -->\n"
    text = f"{title}\n## Decisions\n{decision(branch, 'Use cursors')}"
    project.commit("Decide", {path_of(branch): text})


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


def test_the_seeded_objective_outlasts_a_decision_and_stays_over_after_work(project):
    project.commit("Seed", {"PROGRESS.md": SEEDED})
    record_only(project)
    land(project, "ruling")
    assert "Objective: Initialise the project" in resume(project)
    start(project, next=["Merge the PR", "Add sorting"])
    land(project, "pagination")
    assert "Follow-ups of `2026-01-05-pagination-k3f9`: Add sorting\n" in resume(project)
    project.warmstart("handoff", "--pending", "Slow pages")
    assert "Next: take the objective from your task" in resume(project)
    assert "Objective" not in resume(project)


def test_a_step_of_the_base_is_marked_and_never_ended_by_its_words(project):
    project.commit("Plan", {"PROGRESS.md": handoff("main", next=["Add paging", "Cut a release"])})
    start(project, objective="Add paging", done=["Add paging"], next=["Merge the PR"])
    land(project, "pagination")
    assert f"1. Add paging{MAY_BE_DONE}\n2. Cut a release{MAY_BE_DONE}\n" in resume(project)
    project.warmstart("handoff", "--next", "Add paging")
    assert "Next: 1. Add paging\n" in resume(project)


def test_an_objective_with_no_steps_carries_the_mark_itself(project):
    project.commit("Plan", {"PROGRESS.md": handoff("main", next=["None"])})
    start(project)
    land(project, "pagination")
    assert f"Objective: Finish main{MAY_BE_DONE}\n" in resume(project)


@pytest.mark.parametrize("folded", [False, True])
def test_a_commit_that_archives_does_not_vouch_for_the_steps(project, folded):
    start(project, next=["Add sorting"])
    land(project, "pagination")
    path, progress = path_of("pagination"), project.read("PROGRESS.md")
    files = {"PROGRESS.md": progress.replace("The project skeleton", "Cursor parsing")}
    archive = "# Archive\n"
    if folded:
        archive += f"\n# Folded: 2026-01-05-pagination-k3f9\n\n{project.read(path)}"
        files[path] = None
    project.commit("Tidy", files | {"docs/handoffs/ARCHIVE.md": archive})
    text = resume(project)
    assert f"route{MAY_BE_DONE}\nLanded last: Finish pagination\n" in text
    assert "Landed before that" not in text


def test_a_handoff_with_only_a_decision_reads_well_and_displaces_no_work(project):
    start(project, done=["Cursor parsing"])
    land(project, "pagination")
    record_only(project)
    text = resume(project)
    assert "handoff with only decisions, " in text
    assert "Next: take the objective from your task" in text
    assert "Decided: Use cursors" in text
    assert "ruling (here) · handoff with only decisions" in project.warmstart("status").out
    land(project, "ruling")
    text = resume(project)
    assert "Landed last: Finish pagination\n" in text
    assert "Done: Cursor parsing" in text
    assert "Use cursors" in text
    assert "ruling" not in text.replace("`ruling`", "")


def test_a_landed_decision_casts_no_doubt_on_the_steps(project):
    record_only(project)
    land(project, "ruling")
    assert "Next: 1. Add the `GET /users` route\n" in resume(project)
    assert "Landed" not in resume(project)


def test_a_handoff_with_only_closed_items_lists_them(project):
    switch(project, "triage")
    project.commit("Close", {path_of("triage"): "# Handoff: triage\n\n## Closes\n- Slow pages\n"})
    assert "handoff with only closed items, " in resume(project)
    assert "Closed: Slow pages\n" in resume(project)


def test_a_merge_ends_its_own_step_in_the_progress_file_too(project):
    switch(project, "feature")
    project.commit("Page", {"PROGRESS.md": handoff("main", next=["Merge the PR", "Add sorting"])})
    assert "1. Merge the PR" in resume(project)
    land(project, "feature", "merge")
    assert "Next: 1. Add sorting\n" in resume(project)
    start(project)
    land(project, "pagination")
    assert f"Next: 1. Add sorting{MAY_BE_DONE}\n" in resume(project)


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
