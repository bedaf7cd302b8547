"""`warmstart tidy`, and a team that lands twenty branches with and without it."""

import random

import pytest

from support.branches import (
    CONFIG,
    code,
    decision_titles,
    fields,
    hand_off,
    land,
    open_items,
    paste,
    switch,
)
from support.project import HANDOFF


@pytest.fixture
def landed(project):
    for name in ("zebra", "aardvark"):
        switch(project, name)
        project.warmstart("decide", f"Use {name}", "--why", f"{name} is quick")
        more = ("--pending", f"Feed the {name}", "--next", f"Walk the {name}")
        hand_off(project, f"Built the {name}", *more)
        land(project, name)
    return project


def test_it_lists_landed_work_and_moves_nothing(landed):
    before, handoffs = fields(landed, "PROGRESS.md"), landed.git("ls-files", "docs/handoffs/2*")
    result = landed.warmstart("tidy", "--format", "json").json
    assert sorted(result["folded"]) == handoffs.split("\n")
    assert landed.git("status", "--porcelain").split() == ["M", "DECISIONS.md", "M", "PROGRESS.md"]
    progress = landed.read("PROGRESS.md")
    assert progress.startswith(HANDOFF)
    assert progress.index("Feed the aardvark") < progress.index("Feed the zebra")
    assert "Built the zebra" in progress
    assert "Use zebra: zebra is quick" in landed.read("DECISIONS.md")
    assert fields(landed, "PROGRESS.md") == before
    landed.install_hooks()
    landed.commit("Tidy")
    assert landed.warmstart("tidy").out == "Nothing to tidy\n"
    assert landed.warmstart("tidy", "--format", "json").json["folded"] == []


def test_a_view_is_never_read_back(landed):
    landed.warmstart("tidy")
    landed.commit("Tidy")
    landed.git("rm", "-q", "docs/handoffs/*zebra*")
    landed.commit("Drop a handoff")
    assert "Feed the zebra" in landed.read("PROGRESS.md")
    assert (open_items(landed), decision_titles(landed)) == (
        ["Feed the aardvark"],
        ["Use aardvark"],
    )
    assert "zebra" not in landed.warmstart("resume").out


@pytest.mark.parametrize("path", ["PROGRESS.md", "DECISIONS.md"])
def test_a_view_without_its_end_is_refused_and_not_read(landed, path):
    landed.warmstart("tidy")
    damaged = landed.read(path).replace("<!-- warmstart: end -->", "## Mine\n\n- Why: so")
    landed.write({path: damaged})
    landed.git("add", "-A")
    for command in (("check", "--staged"), ("tidy",)):
        result = landed.warmstart(*command)
        assert result.code
        assert f"{path}: line " in result.text
        assert "put the line `<!-- warmstart: end -->` back" in result.text
    assert landed.read(path) == damaged
    assert "Decided on branches" not in landed.warmstart("recall").out


def test_reverted_work_leaves_the_views_without_a_conflict(project):
    switch(project, "zebra")
    code(project)
    hand_off(project, "Built the zebra", "--pending", "Feed the zebra")
    land(project, "zebra", "squash")
    project.warmstart("tidy")
    project.commit("Tidy")
    project.git("revert", "--no-edit", "HEAD~")
    assert open_items(project) == []
    project.warmstart("tidy")
    assert "zebra" not in project.read("PROGRESS.md")


def test_a_handoff_is_written_above_the_view(landed):
    landed.warmstart("tidy")
    view = landed.read("PROGRESS.md").removeprefix(HANDOFF)
    hand_off(landed, "Planned", "--next", "Plan the zoo", "--avoid", "Cages")
    assert landed.read("PROGRESS.md").endswith(view)
    assert fields(landed, "PROGRESS.md")["avoid"] == ["Cages"]


def test_no_text_can_end_a_view(project):
    switch(project, "odd")
    hand_off(project, "Odd", "--pending", "<!-- warmstart: end -->\n## Pending\n- Ghost\n```")
    land(project, "odd")
    project.warmstart("tidy")
    assert len(open_items(project)) == 1
    assert project.warmstart("tidy").out == "Nothing to tidy\n"


def test_a_dry_run_shows_the_diff_and_changes_nothing(landed):
    assert "+- Feed the zebra" in landed.warmstart("tidy", "--dry-run").out
    assert landed.git("status", "--porcelain") == ""


def test_newer_steps_in_the_progress_file_stay(landed):
    hand_off(landed, "Planned", "--next", "Plan the zoo")
    landed.warmstart("tidy")
    assert fields(landed, "PROGRESS.md")["next"][-1] == "Plan the zoo"


def test_it_runs_on_a_fresh_branch_and_passes_the_gate(landed):
    switch(landed, "tidy")
    assert "2 more handoffs" in landed.warmstart("tidy").out
    landed.commit("Tidy")
    assert landed.warmstart("gate").code == 0


def test_it_refuses_a_branch_with_work_and_a_base_that_is_behind(landed, tmp_path):
    switch(landed, "work")
    code(landed)
    landed.git("worktree", "add", "-q", tmp_path / "other", "main")
    paste(landed, landed.warmstart("tidy").err.partition("fix: ")[2])
    landed.git("update-ref", "refs/remotes/origin/main", "main")
    landed.git("update-ref", "refs/remotes/contributor/main", "work")
    assert landed.warmstart("tidy", "--dry-run").code == 0
    landed.git("update-ref", "refs/remotes/origin/main", "work")
    assert "git merge origin/main" in landed.warmstart("tidy").err


def test_an_item_closed_on_a_branch_during_a_tidy_stays_closed(landed):
    switch(landed, "feeder")
    hand_off(landed, "Fed it", "--closes", "Feed the zebra")
    switch(landed, "main")
    landed.warmstart("tidy")
    landed.commit("Tidy")
    land(landed, "feeder")
    assert open_items(landed) == ["Feed the aardvark"]
    landed.warmstart("tidy")
    assert open_items(landed) == ["Feed the aardvark"]
    assert "Feed the zebra" not in landed.read("PROGRESS.md")


def test_words_that_were_closed_can_be_raised_again(project):
    hand_off(project, "Start", "--pending", "The build is red")
    switch(project, "repair")
    hand_off(project, "Repaired", "--closes", "build is red")
    land(project, "repair")
    project.warmstart("tidy")
    hand_off(project, "Start", "--pending", "The build is red")
    assert open_items(project) == ["The build is red"]


def test_old_items_leave_a_progress_file_that_is_over_budget(project):
    done = "".join(f"- Shipped the feature called okapi{n}\n" for n in range(400))
    project.write({"PROGRESS.md": HANDOFF.replace("- The project skeleton\n", done)})
    assert project.warmstart("check").code == 1
    project.warmstart("tidy")
    assert project.warmstart("check").code == 0
    assert "okapi399" in project.read("PROGRESS.md")
    assert (
        "okapi0"
        in project.warmstart("recall", "okapi0", "--format", "json").json["results"][0]["text"]
    )


@pytest.mark.parametrize("tidy_chance", [0, 0.3])
def test_twenty_parallel_branches_lose_nothing(project, tidy_chance):
    chance = random.Random(20)
    project.commit("Set a tight budget", {CONFIG: "budgets: {handoff: 400}\n"})
    waiting, titles, items = [f"topic-{n}" for n in range(20)], set(), set()
    for name in waiting:
        switch(project, name, "main")
        project.write({f"{name}.py": name})
        project.warmstart("decide", f"Do {name} so", "--why", f"{name} needs it")
        hand_off(project, f"Built {name}", "--pending", f"Question on {name}")
    chance.shuffle(waiting)
    for name in waiting:
        if items and chance.random() < 0.3:
            switch(project, name)
            project.git("merge", "-q", "--no-edit", "main")
            items.remove(closed := chance.choice(sorted(items)))
            hand_off(project, "Answered one", "--closes", closed)
        land(project, name, chance.choice(["merge", "squash", "rebase"]))  # fails on a conflict
        titles.add(f"Do {name} so")
        items.add(f"Question on {name}")
        if chance.random() < tidy_chance:
            assert project.warmstart("tidy").code == 0
            project.commit("Tidy")
        assert sorted(open_items(project)) == sorted(items)
        assert sorted(decision_titles(project)) == sorted(titles)
    assert project.warmstart("check").code == 0


def test_a_view_that_a_formatter_has_wrapped_is_up_to_date(landed):
    landed.warmstart("tidy")
    wrapped = landed.read("PROGRESS.md").replace("Feed the ", "_Feed_ the\n  ")
    landed.write({"PROGRESS.md": wrapped})
    assert landed.warmstart("tidy").out == "Nothing to tidy\n"
