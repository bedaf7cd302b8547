import pytest
from markdown_it import MarkdownIt

from release.helpers import FORMAT_1, FORMAT_2, restore
from support.briefing import clone, decision, land, start
from support.project import LOGBOOK, Project
from support.secrets import GITHUB_TOKEN


@pytest.fixture
def outside(tmp_path):
    """The folder that holds the clones, which is no repository."""
    return Project(tmp_path)


def repositories(project, *args):
    return project.warmstart("status", "--format", "json", *args).json["repositories"]


def test_a_clone_that_cannot_be_read_costs_a_line(project, outside):
    start(project, pending=["Blocked on a key"])
    Project.create(outside.path / "plain").commit("Start")
    Project.create(outside.path / "typo").commit("Start", {".warmstart/config.yaml": "[\n"})
    outside.write({"app/stray/a": "", "folder/a": ""})
    broken = ["missing", "folder", "plain", "typo", "app/stray"]
    result = outside.warmstart("status", "--repo", *broken, "--repo", "app", "--repo", "app/docs")
    header, row, *lines = result.out.splitlines()
    assert (result.code, result.err) == (0, "")
    assert (header.split()[:2], row.split()[:2]) == (["Repository", "Blocked"], ["app", "1"])
    names = [line.partition(" cannot be read: ")[0] for line in lines[:5]]
    assert names == ["missing", "folder", "plain", "typo", "stray"]
    assert "app · pagination (test): Blocked on a key" in lines[7]
    assert outside.warmstart("status", "--repo", *broken).code == 2


def test_other_clones_are_added_to_this_one_under_distinct_names(project, outside):
    Project.create(outside.path / "team/app").commit("Start", LOGBOOK)
    data = project.warmstart("status", "--format", "json", "--repo", "../team/app", ".").json
    names = [each["name"] for each in data["repositories"]]
    assert names == [f"{outside.path.name}/app", "team/app"]
    assert data["current"]["name"] == "main"
    elsewhere = outside.warmstart("status", "--format", "json", "--repo", "app").json
    assert (elsewhere.keys(), elsewhere["current"]) == (data.keys(), None)


def test_a_checkout_from_before_the_adoption_is_read_from_the_remote(blank, outside):
    blank.commit("Start")
    behind = clone(blank)
    blank.commit("Adopt", LOGBOOK)
    behind.git("fetch", "-q")
    assert repositories(outside, "--repo", "clone")[0]["bases"] == ["origin/main"]


@pytest.mark.parametrize("options", [[], ["--filter=blob:none"]])
def test_nothing_that_a_clone_names_is_run(project, outside, options):
    project.commit("Attributes", {".gitattributes": "* filter=x diff=x\n"})
    start(project, "landed", pending=["Slow"], decisions=decision("a", "A"))
    land(project, "landed")
    start(project, files={"a.py": "1"}, pending=["Blocked on a key"])
    project.git("switch", "-q", "main")
    project.git("config", "uploadpack.allowFilter", "true")
    other, marker = clone(project, *options), outside.path / "ran"
    script = f"#!/bin/sh\necho ran >> '{marker}'\nexit 1\n"
    programs = (".git/program", ".warmstart/run", "init.sh", ".git/hooks/post-index-change")
    other.write(dict.fromkeys(programs, script) | {"app.py": "USERS = ()\n"})
    for setting in (
        "core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv",
        "diff.x.command", "diff.external", "remote.origin.uploadpack",
    ):  # fmt: skip
        other.git("config", setting, str(other.path / ".git/program"))
    (found,) = repositories(outside, "--repo", "clone", "--since", "1w")
    assert not marker.exists()
    assert "Finish landed" in [work["title"] for work in found["period"]["landed"]]
    assert any("partial clone" in note for note in found["unknown"]) == bool(options)
    other.run("git", "status")
    assert marker.exists()


@pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2])
def test_what_a_release_stored_opens(blank, outside, release):
    restore(blank, release / "repository.fast-export", "main")
    (found,) = repositories(outside, "--repo", "app", "--since", "2000-01-01")
    plain = blank.warmstart("status", "--format", "json").json
    assert (found["error"], found["unknown"]) == (None, [])
    assert {item["id"] for item in found["open_items"]} == {i["id"] for i in plain["open_items"]}
    made = [each["id"] for each in found["period"]["decisions"] if each["change"] == "made"]
    assert len(made) == len(set(made))
    assert set(made) >= {each["id"] for each in plain["decisions"]} > set()
    assert any(work["handoff"] for work in found["period"]["landed"])


def test_users_text_stays_text(project, outside):
    words = f"![a](https://x.example/a) <b>|</b> {GITHUB_TOKEN} \x1b[2J"
    fields = {"objective": words, "pending": [f"Blocked {words}"], "waiting": [words]}
    start(project, decisions=decision("a", words, words, applies_to="`<i>`"), **fields)
    land(project, "pagination")
    project.commit(f"{words}\n\nHandoff: none ({words})\nOverrides: a ({words})")
    start(project, "a|_b_", **fields)
    project.path.rename(outside.path / "<b>|@c")
    args = ("status", "--since", "1w", "--repo", "<b>|@c", "*d*", "--format")
    for form in ("text", "json", "markdown"):
        text = outside.warmstart(*args, form).out
        assert "redacted" in text
        assert GITHUB_TOKEN not in text
        assert "\x1b" not in text
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} == {"text", "code_inline"}
    assert any([child.content for child in children] == ["<b>|@c"] for children in inlines)
