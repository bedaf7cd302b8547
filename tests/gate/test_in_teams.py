"""The gate where history is untidy: releases, old branches, moved files and odd names."""

import json

import pytest

from support.branches import CONFIG, code, filled_in, hand_off, land, paste, switch, where
from support.project import HANDOFF, LOGBOOK


def rules(project, *args):
    result = project.warmstart("gate", "--format", "json", *args)
    assert result.code in (0, 1), result.text
    return [finding["rule"] for finding in result.json["findings"]]


def paste_the_fix(project):
    finding = project.warmstart("gate", "--format", "json").json["findings"][0]
    paste(project, filled_in(finding["fix"]))


@pytest.mark.parametrize(("head_repository", "expected"), [(1, []), (2, ["not-updated"])])
def test_a_release_is_not_judged_again_but_a_forks_base_is(
    project, tmp_path, monkeypatch, head_repository, expected
):
    base = project.commit("Use git-flow", {CONFIG: "base_branches: [main, develop]\n"})
    switch(project, "develop")
    head = project.commit("Squash a change that its body waived", {"feature.py": "x"})
    sides = {
        "base": {"ref": "main", "sha": base, "repo": {"id": 1}},
        "head": {"ref": "develop", "sha": head, "repo": {"id": head_repository}},
    }
    (tmp_path / "event").write_text(json.dumps({"pull_request": sides}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    assert rules(project) == expected
    assert ("feature.py:1: not-updated" in project.warmstart("gate").out) == bool(expected)


def test_a_release_branch_answers_for_its_own_commits_alone(project):
    project.commit("Use git-flow", {CONFIG: "base_branches: [main, develop]\n"})
    switch(project, "topic")
    code(project)
    hand_off(project)
    project.git("branch", "-m", "develop")
    switch(project, "release/1")
    assert rules(project, "--base", "main") == []
    code(project, 1, "version.py")
    assert "version.py:1: not-updated" in project.warmstart("gate", "--base", "main").out


def test_a_base_is_judged_against_its_own_remote(project):
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    code(project)
    assert rules(project) == ["not-updated"]


def test_the_fix_works_on_a_branch_that_is_older_than_the_logbook(blank):
    blank.commit("Start", {"old.py": "x"})
    blank.git("branch", "old")
    blank.commit("Adopt", LOGBOOK)
    switch(blank, "old")
    code(blank)
    result = blank.warmstart("gate", "--base", "main", "--format", "json")
    paste(blank, filled_in(result.json["findings"][0]["fix"]))
    assert rules(blank) == []


def test_a_faulty_config_cannot_land_and_its_repair_can(project):
    switch(project, "typo")
    project.commit("Tune\n\nHandoff: none (a setting)", {CONFIG: "max_drfit: 3\n"})
    result = project.warmstart("gate", "--base", "main")
    assert (result.code, "max_drift" in result.err) == (2, True)
    land(project, "typo")
    switch(project, "repair")
    project.commit("Repair\n\nHandoff: none (a typo)", {CONFIG: "max_drift: 3\n"})
    assert rules(project) == []


def test_the_logbook_may_move_but_not_onto_code(project):
    project.warmstart("decide", "Use cursors", "--why", "offsets skip rows")
    project.commit("Decide", {"src/a.py": "x"})
    switch(project, "move")
    project.git("mv", "PROGRESS.md", "DECISIONS.md", "docs")
    moved = "paths: {progress: docs/PROGRESS.md, decisions: docs/DECISIONS.md}\n"
    project.commit("Move\n\nHandoff: none (a move)", {CONFIG: moved})
    assert rules(project) == []
    switch(project, "hide", "main")
    project.git("rm", "-rq", "docs")
    project.commit("Hide", {CONFIG: "paths: {handoffs: src}\n", "src/a.py": "y"})
    assert "2 code files" in project.warmstart("gate").out


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Escape <!-- in pages\n\nHandoff: none (one line)", []),
        ("Undo caching\n\nIt broke logins.\n\nThis reverts commit abc.", []),
        ('Add caching\n\n* Revert "Try it"\n\nThis reverts commit abc.', ["not-updated"]),
    ],
)
def test_what_a_message_excuses(project, message, expected):
    switch(project, "topic")
    project.commit(message, {"feature.py": "x"})
    assert rules(project) == expected


@pytest.mark.parametrize("ticked", ["- [x] Add it", "- [ ] ~~Add it~~", "- ✅ Add it"])
def test_ticking_a_step_off_is_news(project, ticked):
    plan = HANDOFF.replace("1. Add the `GET /users` route", "- [ ] Add it\n- [ ] Test it")
    project.commit("Plan", {"PROGRESS.md": plan})
    switch(project, "topic")
    project.commit("Add it", {"a.py": "x", "PROGRESS.md": plan.replace("- [ ] Add it", ticked)})
    assert rules(project) == []


@pytest.mark.parametrize("subject", ["no changes", "[describe the change]", "-h is fixed"])
def test_the_fix_works_whatever_the_commits_are_called(project, subject):
    project.commit("Be strict", {CONFIG: "max_drift: 0\n"})
    switch(project, "topic")
    hand_off(project)
    project.commit(subject, {"feature.py": "x"})
    paste_the_fix(project)
    assert rules(project) == []


@pytest.mark.parametrize("name", ["機能/ページ\u3000分割", "it's-$(x)-->`y`", "a\u202eb"])
def test_a_branch_of_any_name_gets_a_handoff_that_passes(project, name):
    switch(project, name)
    code(project)
    path = hand_off(project)
    switch(project, "child")
    assert (where(project).own, rules(project, "--head", name)) == (None, [])
    switch(project, name)
    assert where(project).own == path


@pytest.mark.parametrize("title", ["Handoff: main", "Handoff: *"])
def test_a_branch_that_only_shares_the_name_is_no_parent(project, title):
    switch(project, "topic")
    project.commit("Type it", {"docs/handoffs/typed.md": HANDOFF.replace("Progress", title)})
    code(project)
    assert (where(project).own, rules(project)) == ("docs/handoffs/typed.md", [])


def test_a_revert_excuses_only_the_decisions_that_it_took(project):
    for title in ("Use cursors", "Cap the limit"):
        project.warmstart("decide", title, "--why", f"{title} is safer")
        project.commit("Decide")
    switch(project, "undo")
    project.git("revert", "--no-edit", "HEAD")
    assert project.warmstart("check").code == 0
    project.commit("Clear out", {"DECISIONS.md": "# Decisions\n"})
    assert rules(project) == ["decision-removed"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize("merges_back", [False, True])
def test_a_second_pull_request_into_an_integration_branch_can_pass(project, how, merges_back):
    project.git("branch", "epic")
    switch(project, "topic")
    code(project)
    hand_off(project)
    switch(project, "epic")
    project.git("merge", "-q", "--no-commit", how, "topic")
    project.git("commit", "-q", "-m", "Merge topic")
    switch(project, "topic")
    if merges_back:
        project.git("merge", "-q", "--no-edit", "epic")
    code(project, 1, "more.py")
    assert rules(project, "--base", "epic") == ["not-updated"]
    hand_off(project, "More")
    assert rules(project, "--base", "epic") == []
