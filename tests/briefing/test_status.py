import time
from unittest.mock import ANY

import pytest

from benchmarks.branches import add_branches
from support.branches import code, hand_off, switch
from support.briefing import clone, decision, handoff, land, path_of, start
from support.project import Project

LINES = "".join(f"line {n}\n" for n in range(12))


def status(project, *args):
    return project.warmstart("status", "--format", "json", *args).json


def names(project):
    return sorted(work["name"] for work in status(project)["in_flight"])


def test_each_branch_in_flight_is_described(project):
    project.commit("Note", {"PROGRESS.md": handoff("main", pending=["Slow start"])})
    start(project, files={"app.py": "1\n", "a.py": ""}, verification="All pass")
    project.commit("Clamp the limit", {"a.py": "1\n"})
    start(project, "search", {"app.py": "2\n"})
    project.git("switch", "-q", "main")
    data = status(project)
    work = next(work for work in data["in_flight"] if work["name"] == "pagination")
    assert work["state"] == "handoff 1 commit and under a minute old"
    assert (work["objective"], work["next"]) == ("Finish pagination", ["Go on with pagination"])
    assert (work["verified"], work["tests"]) == ("none", 'claimed, not verified: "All pass".')
    assert data["overlaps"] == [{"branches": ANY, "files": ["app.py"]}]
    assert sorted(data["overlaps"][0]["branches"]) == ["pagination", "search"]
    assert data["open_items"] == [
        {"text": "Slow start", "source": "PROGRESS", "time": ANY, "id": ANY, "is_blocker": False}
    ]
    assert "Clamp the limit" in [each["subject"] for each in data["checkpoints"]]
    assert data["current"]["name"] == "main"


@pytest.mark.parametrize("with_handoff", [True, False])
@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_what_has_landed_is_not_in_flight_until_work_goes_on(project, how, with_handoff):
    project.commit("Lines", {"app.py": LINES})
    project.git("switch", "-qc", "pagination")
    project.commit(
        "One", {"a.py": "1\n"} | ({path_of("pagination"): handoff()} if with_handoff else {})
    )
    project.commit("Two", {"app.py": LINES.replace("line 2\n", "two\n")})
    project.commit("Three", {"app.py": project.read("app.py").replace("line 9\n", "nine\n")})
    project.git("switch", "-q", "main")
    project.commit("Nearby", {"app.py": LINES.replace("line 4\n", "four\nmore\n")})
    assert names(project) == ["pagination"]

    land(project, "pagination", how)
    project.commit("Rewrite", {"app.py": "", "a.py": None})
    assert names(project) == []
    project.git("switch", "-q", "pagination")
    assert names(project) == []
    project.commit("Four", {"a.py": "4\n"})
    assert names(project) == ["pagination"]


def test_a_squash_that_resolved_a_conflict_is_known_by_its_handoff(project):
    start(project, files={"app.py": "mine\n"})
    project.git("switch", "-q", "main")
    project.commit("Land", {"app.py": "both\n", path_of("pagination"): handoff()})
    assert names(project) == []


def test_a_landing_that_is_undone_by_a_reset_is_forgotten(project):
    start(project)
    land(project, "pagination")
    assert names(project) == []
    project.git("reset", "-q", "--hard", "HEAD~")
    assert names(project) == ["pagination"]


def test_a_local_branch_and_its_remote_counterpart_are_one(project):
    start(project)
    start(project, "search")
    start(project, "keys")
    project.git("switch", "-q", "main")
    fresh = clone(project)
    fresh.git("branch", "-q", "pagination", "origin/pagination")
    fresh.git("branch", "-q", "my-keys", "origin/keys")
    assert names(fresh) == ["my-keys", "origin/search", "pagination"]


def test_a_counterpart_that_was_behind_lands_with_the_other(project):
    project.git("switch", "-qc", "pagination")
    project.commit("One", {"app.py": "1\n"})
    fresh = clone(project)
    project.commit("Review", {"app.py": "2\n"})
    land(project, "pagination")
    fresh.git("fetch", "-q")
    assert names(fresh) == []


def test_a_stack_overlaps_only_where_both_have_gone_on(project):
    start(project, files={"a.py": "1\n", "b.py": "1\n"})
    start(project, "child", {"a.py": "2\n"}, base="pagination")
    assert status(project)["overlaps"] == []
    project.git("switch", "-q", "pagination")
    project.commit("Revise", {"a.py": "3\n"})
    assert [each["files"] for each in status(project)["overlaps"]] == [["a.py"]]


def test_a_linked_work_tree_shows_its_uncommitted_handoff_and_its_own_tests(project, tmp_path):
    for name in ("search", "gone"):
        project.git("worktree", "add", "-q", "-b", name, str(tmp_path / name))
    (tmp_path / "gone").rename(tmp_path / "moved")
    linked = Project(tmp_path / "search")
    linked.write({path_of("search"): handoff("search"), "app.py": "1\n"})
    linked.warmstart("verify")
    data = status(project)
    (work,) = data["in_flight"]
    assert (work["objective"], work["state"]) == ("Finish search", "handoff not committed yet")
    assert (work["verified"], data["current"]["verified"]) == ("pass", "none")
    assert linked.path.samefile(work["worktree"])


def test_dormant_branches_are_counted_and_looked_at_on_request(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    start(project)
    project.git("switch", "-q", "main")
    assert names(project) == ["pagination"]
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    project.commit("Move on")
    project.git(
        "update-ref", "--stdin", input="".join(f"create refs/heads/b{n} HEAD\n" for n in range(20))
    )
    assert (names(project), status(project)["dormant"]) == ([], 1)
    assert "Not looked at: 1 more" in project.warmstart("status").out
    assert [work["name"] for work in status(project, "--all")["in_flight"]] == ["pagination"]


def test_a_damaged_handoff_or_an_orphan_branch_hides_nothing(project):
    start(project)
    project.git("switch", "-qc", "damaged", "main")
    project.commit("Damage", {path_of("damaged"): b"\0\x01\xff" * 9})
    project.git("switch", "-q", "--orphan", "pages")
    project.commit("Publish", {"index.html": ""})
    project.git("switch", "-q", "main")
    assert names(project) == ["damaged", "pagination"]
    assert "damaged · handoff unreadable" in project.warmstart("status").out


@pytest.mark.parametrize("where", ["the same handoff", "the decision log", "another handoff"])
@pytest.mark.parametrize("old_id", ["d-old", "D-OLD"])
def test_a_superseded_decision_is_not_listed_as_live(project, where, old_id):
    entries = decision("d-old", "Use offsets") + decision("d-web", "Use grids")
    newer, files = decision("d-new", "Use cursors", supersedes=old_id), {}
    if where == "the same handoff":
        entries += newer
    elif where == "the decision log":
        files["DECISIONS.md"] = "# Decisions\n\n" + newer.removeprefix("#")
    else:
        files[path_of("search", "zz11")] = handoff("search", decisions=newer)
    start(project, files=files, decisions=entries)
    expected = ["Use grids (it is simpler)"]
    if where == "the same handoff":
        expected.append("Use cursors (it is simpler)")
    assert status(project, "--current")["current"]["decisions"] == expected
    assert status(project)["in_flight"][0]["decisions"] == expected


def test_on_a_merge_commit_current_is_the_pull_requests_own(project):
    start(project, files={"a.py": ""})
    project.warmstart("verify")
    project.warmstart("handoff", "--done", "Cursor parsing")
    project.commit("Hand off")
    start(project, "search", {"b.py": ""})
    land(project, "search")
    runner = clone(project)
    runner.git("switch", "-q", "--detach")
    runner.git("merge", "-q", "--no-ff", "origin/pagination")
    data = status(runner, "--current")
    work = data["current"]
    assert (work["name"], work["done"], work["verified"]) == (
        "pagination",
        ["Cursor parsing"],
        "pass",
    )
    assert data["in_flight"] == []


def test_a_branch_seen_before_still_shows_its_true_age_and_tests(project, monkeypatch):
    def listed():
        (branch,) = project.warmstart("status", "--format", "json").json["in_flight"]
        return branch["state"], branch["verified"]

    switch(project, "topic")
    hand_off(project)
    code(project)
    switch(project, "main")
    assert listed() == ("handoff 1 commit and under a minute old", "none")
    with monkeypatch.context() as patch:
        later = time.time() + 3 * 3600
        patch.setattr("time.time", lambda: later)
        assert listed() == ("handoff 1 commit and 3 hours old", "none")
    switch(project, "topic")
    project.warmstart("verify")
    switch(project, "main")
    assert listed()[1] == "pass"


def test_a_warm_status_runs_no_more_git_for_more_branches(project, tmp_path, monkeypatch):
    def git_calls(count):
        add_branches(project, count)
        project.warmstart("status")
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace := tmp_path / f"trace-{count}"))
            assert len(project.warmstart("status", "--format", "json").json["in_flight"]) == count
        return trace.read_text().count("built-in: git")

    assert git_calls(3) == git_calls(12)
