"""The printed fix for a conflict in a landed handoff takes the base's version."""

import pytest

from support.branches import hand_off, land, open_items, paste, switch
from support.project import HANDOFF


def conflict_fix(project):
    return next(f["fix"] for f in project.findings() if f["rule"] == "conflict-marker")


@pytest.mark.parametrize("command", ["merge main", "rebase main", "merge --squash child"])
def test_the_landed_version_wins(project, command):
    switch(project, "parent")
    path = hand_off(project, "Start", "--pending", "The build is red")
    switch(project, "child")
    hand_off(project, "Built on it")
    switch(project, "parent")
    hand_off(project, "Mended it", "--closes", "build is red")
    land(project, "parent")
    landed = project.read(path)
    switch(project, "main" if "child" in command else "child")
    assert project.run("git", *command.split()).code == 1
    paste(project, conflict_fix(project))
    assert (project.read(path), open_items(project)) == (landed, [])
    assert project.git("ls-files", "--unmerged") == ""


def test_markers_that_landed_are_removed_and_both_sides_kept(project):
    path = "docs/handoffs/old.md"
    sides = "<<<<<<< HEAD\n2. Ours\n=======\n2. Theirs\n>>>>>>> other\n"
    project.commit("Land it", {path: HANDOFF + sides})
    paste(project, conflict_fix(project))
    assert project.read(path) == f"{HANDOFF}2. Ours\n2. Theirs\n"


@pytest.mark.parametrize("command", ["merge epic", "rebase epic", "merge --squash child"])
def test_a_version_that_was_squashed_into_an_integration_branch_wins(project, command):
    project.git("branch", "epic")
    switch(project, "parent")
    path = hand_off(project, "Start", "--pending", "Red")
    switch(project, "child")
    hand_off(project, "Built on it")
    switch(project, "parent")
    hand_off(project, "Mended it", "--closes", "Red")
    switch(project, "epic")
    project.git("merge", "--squash", "parent")
    project.commit("Squash")
    project.git("branch", "-D", "parent")
    squashed = project.read(path)
    switch(project, "epic" if "child" in command else "child")
    assert project.run("git", *command.split()).code == 1
    paste(project, conflict_fix(project))
    assert (project.read(path), open_items(project)) == (squashed, [])
