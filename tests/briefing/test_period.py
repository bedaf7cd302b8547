import time

import pytest

from support.briefing import clone, decision, handoff, land, path_of, start
from support.project import LOGBOOK

CENTS = {"applies_to": "`src/**`", "forbids": "`float(`", "ruling": "yes"}
WORKFLOWS = ["merge", "squash", "rebase"]


@pytest.fixture
def days_ago(monkeypatch):
    def go(days):
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_DATE", f"{int(time.time()) - days * 86400} +0000")

    return go


@pytest.fixture
def project(blank, days_ago):
    days_ago(60)
    log = decision("cents", "Use cents", level=2, **CENTS) + decision("offset", "Offsets", level=2)
    blank.commit("Adopt", LOGBOOK | {"DECISIONS.md": f"# Decisions\n\n{log}", "src/a.py": ""})
    days_ago(5)
    return blank


def overview(project):
    result = project.warmstart("status", "--since", "3 weeks ago", "--format", "json")
    assert result.code == 0, result.text
    return result.json["repositories"][0]


def pick(project, name, *keys):
    return [tuple(row[key] for key in keys) for row in overview(project)["period"][name]]


@pytest.mark.parametrize("how", WORKFLOWS)
def test_work_counts_from_when_it_landed(project, days_ago, how):
    days_ago(40)
    start(project, "early", {"b.py": ""}, decisions=decision("b", "Early choice"))
    land(project, "early", how)
    project.git("switch", "-qc", "search")
    project.commit("Index", {"index.py": ""})
    entry = decision("fts", "Use FTS")
    project.commit("Decide", {path_of("search"): f"# Handoff: search\n\n## Decisions\n{entry}"})
    text = handoff("search", files="`index.py`", decisions=entry)
    project.commit("Hand off", {path_of("search"): text})
    project.commit("Revise", {path_of("search"): text.replace("Finish", "Speed up")})
    days_ago(5)
    land(project, "search", how)
    start(project, "unlanded", decisions=decision("c", "Not yet"))
    assert pick(project, "landed", "title") == [("Speed up search",)]
    assert pick(project, "decisions", "change", "id") == [("made", "fts")]
    ((landed,),) = pick(project, "landed", "time")
    assert round((time.time() - landed) / 86400) == 5


@pytest.mark.parametrize("how", WORKFLOWS)
def test_overrides_and_waivers_are_listed_with_their_reasons(project, how):
    project.git("switch", "-qc", "tax")
    project.commit("Tax\n\nOverrides: cents (the library takes floats)", {"src/a.py": "float("})
    project.commit("Typo\n\nHandoff: none (one word)", {"b.py": ""})
    project.commit("Rename\n\nHandoff: none (only a name)\nOverrides: gone (it was)", {"c.py": ""})
    if how == "squash":  # with git's own message, which indents the commits'
        project.git("switch", "-q", "main")
        project.git("merge", "-q", "--squash", "tax")
        project.git("commit", "-q", "--no-edit")
    else:
        land(project, "tax", how)
    assert set(pick(project, "overrides", "decision", "title", "ruling", "reason")) == {
        ("cents", "Use cents", True, "the library takes floats"),
        ("gone", None, False, "it was"),
    }
    assert sorted(pick(project, "waivers", "reason")) == [("one word",), ("only a name",)]


def test_each_change_to_a_decision_is_told(project):
    def edit(old, new):
        project.commit("Edit", {"DECISIONS.md": project.read("DECISIONS.md").replace(old, new)})

    start(project, decisions=decision("cursor", "Cursors", supersedes="offset"))
    land(project, "pagination")
    project.warmstart("tidy")
    edit("# Decisions\n", "# Decisions\n\nOnly prose.\n")
    edit("- Forbids: `float(`\n- Ruling: yes\n", "")
    edit("- Id: cents", "- Id: other")
    assert pick(project, "decisions", "change", "id", "ruling", "details")[::-1] == [
        ("superseded", "offset", False, ['by "Cursors"']),
        ("made", "cursor", False, []),
        ("changed", "cents", True, ["Ruling: no", 'Forbids drops "float("']),
        ("made", "other", False, []),
        ("removed", "cents", False, []),
    ]
    assert 'Changed [ruling] "Use cents"' in project.warmstart("status", "--since", "1w").out


def test_a_moved_or_damaged_log_makes_no_decision(project):
    log, config = project.read("DECISIONS.md"), "base_branches: [main]\npaths: {decisions: D.md}\n"
    project.commit("Move", {"DECISIONS.md": None, "D.md": log, ".warmstart/config.yaml": config})
    project.commit("Damage", {"D.md": b"\0\x01\xff" * 9})
    project.commit("Repair", {"D.md": log})
    for _ in ("cold", "warm"):
        found = overview(project)
        assert found["period"]["decisions"] == []
        assert found["unknown"][0].startswith("Left out a version of D.md")


def test_the_remotes_base_counts_when_the_local_one_is_behind_or_merged_it(project, days_ago):
    other = clone(project)
    days_ago(40)
    project.commit("Long ago", {"b.py": ""})
    days_ago(5)
    project.commit("Lately", {"c.py": ""})
    other.git("fetch", "-q")
    assert pick(other, "landed", "title") == [("Lately",)]
    other.commit("Local", {"d.py": ""})
    other.git("pull", "-q", "--no-rebase", "--no-edit")
    assert pick(other, "landed", "title") == [("Lately",)]
    other.git("pull", "-q", "--rebase")
    other.git("rebase", "-q", "origin/main")
    assert pick(other, "landed", "title") == [("Local",), ("Lately",)]


def test_a_wrong_date_hides_no_other_commit(project, days_ago):
    for days in (5, 30, 4):
        days_ago(days)
        project.commit(f"{days} days ago")
    assert pick(project, "landed", "title") == [("4 days ago",), ("5 days ago",)]


def test_work_that_reached_two_bases_counts_once(project, days_ago):
    project.commit("Config", {".warmstart/config.yaml": "base_branches: [main, develop]\n"})
    project.git("branch", "develop")
    start(project, base="develop", decisions=decision("cursor", "Cursors"))
    project.git("switch", "-q", "develop")
    project.git("merge", "-q", "--no-ff", "pagination")
    days_ago(2)
    land(project, "develop", "merge")
    expected = [("Finish pagination", "develop"), ("Config", "main")]
    assert pick(project, "landed", "title", "base") == expected
    assert pick(project, "decisions", "id") == [("cursor",)]


def test_a_shallow_clone_says_what_it_cannot_see(project):
    project.commit("One", {"b.py": ""})
    project.commit("Two", {"c.py": ""})
    shallow = clone(project, "--depth", "1")
    assert pick(shallow, "decisions", "id") == []
    assert "may not show what landed up to" in shallow.warmstart("status", "--since", "3w").out
    shallow.git("fetch", "-q", "--unshallow")
    assert pick(shallow, "landed", "title") == [("Two",), ("One",)]


def test_what_is_going_stale(project, days_ago):
    for days, name in ((40, "old"), (30, "new")):
        days_ago(days)
        start(project, name, pending=[f"The {name} item"])
        land(project, name)
    start(project, "quiet", {"q.py": ""})
    days_ago(1)
    start(project, "busy", {"b.py": ""})
    project.git("switch", "-q", "main")
    assert overview(project)["unused_decisions"] == []
    project.commit("Remove", {"src/a.py": None})
    found = overview(project)
    assert [item["text"] for item in found["open_items"]] == ["The old item", "The new item"]
    assert [each["id"] for each in found["unused_decisions"]] == ["cents"]
    assert [branch["name"] for branch in found["quiet_branches"]] == ["quiet"]


def test_a_long_list_is_cut_with_a_count_except_in_json(project):
    project.commit("Note", {"PROGRESS.md": handoff("main")})
    for number in range(9):
        project.commit(f"Step {number}")
    text = project.warmstart("status", "--since", "3w").out
    assert "Landed: 1 with a handoff, 9 without" in text
    assert "and 5 more; --items lists them" in text
    assert project.warmstart("status", "--since", "3w", "--items").out.count("Step") == 9
    assert len(pick(project, "landed", "title")) == 10


@pytest.mark.parametrize(
    "args", [["--since", "a while"], ["--since", ""], ["--since", "1d", "--current"]]
)
def test_bad_arguments_are_errors(project, args):
    result = project.warmstart("status", *args)
    assert (result.code, result.out) == (2, "")
    assert "--since" in result.err


def test_described_work_comes_before_other_code_and_exempt_commits(project):
    start(project, files={"b.py": ""})
    land(project, "pagination")
    project.commit("Plain code", {"c.py": ""})
    project.commit("Bump", {"d.py": ""}, "--author", "dependabot[bot] <bot@example.com>")
    project.commit("Docs", {"README.md": ""})
    lines = project.warmstart("status", "--since", "3w").out.splitlines()[2:6]
    assert [line.split()[2] for line in lines] == ["Finish", "Plain", "Docs", "Bump"]


@pytest.mark.parametrize("how", WORKFLOWS)
def test_work_that_was_reverted_is_marked_until_it_is_restored(project, how):
    start(project, "cache", {"cache.py": ""})
    before = project.git("rev-parse", "main")
    land(project, "cache", how)
    landed = project.git("rev-list", "--first-parent", f"{before}..").split()
    project.git("revert", "--no-edit", "-m1", *landed)
    assert ("Finish cache", "wholly") in pick(project, "landed", "title", "reverted")
    assert (
        "[wholly reverted] Finish cache" in project.warmstart("status", "--since", "1 week ago").out
    )
    project.git("revert", "--no-edit", f"-{len(landed)}", "HEAD")
    assert ("Finish cache", None) in pick(project, "landed", "title", "reverted")


def test_work_of_which_one_commit_was_reverted_is_partly_reverted(project):
    start(project, "cache", {"cache.py": ""})
    extra = project.commit("Warm it", {"warm.py": ""})
    land(project, "cache", "merge")
    project.git("revert", "--no-edit", extra)
    assert ("Finish cache", "partly") in pick(project, "landed", "title", "reverted")
