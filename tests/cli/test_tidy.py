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


def test_landed_handoffs_are_folded_and_deleted(landed):
    assert landed.warmstart("tidy").code == 0
    names = sorted(file.name for file in (landed.path / "docs/handoffs").iterdir())
    assert names == ["ARCHIVE.md", "README.md"]
    assert open_items(landed) == ["Feed the zebra", "Feed the aardvark"]
    assert decision_titles(landed) == ["Use zebra", "Use aardvark"]
    assert fields(landed, "PROGRESS.md")["next"] == ["Add the `GET /users` route"]
    assert "Walk the aardvark" in landed.read("docs/handoffs/ARCHIVE.md")
    landed.install_hooks()
    landed.commit("Tidy")
    assert landed.warmstart("tidy").out == "Nothing to tidy\n"


def test_a_tidy_that_was_cut_short_can_be_run_again(landed):
    landed.warmstart("tidy")
    landed.git("add", "-A")
    whole = landed.git("write-tree")
    landed.git("restore", "--source=HEAD", "--staged", "--worktree", "docs/handoffs/2*")
    landed.warmstart("tidy")
    landed.git("add", "-A")
    assert landed.git("write-tree") == whole


def test_a_dry_run_shows_the_diff_and_changes_nothing(landed):
    assert "+- Feed the zebra" in landed.warmstart("tidy", "--dry-run").out
    assert landed.git("status", "--porcelain") == ""


def test_newer_steps_in_the_progress_file_stay(landed):
    hand_off(landed, "Planned", "--next", "Plan the zoo")
    landed.warmstart("tidy")
    assert fields(landed, "PROGRESS.md")["next"][-1] == "Plan the zoo"


def test_it_runs_on_a_fresh_branch_and_passes_the_gate(landed):
    switch(landed, "tidy")
    assert "Folded 2 handoffs" in landed.warmstart("tidy").out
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
