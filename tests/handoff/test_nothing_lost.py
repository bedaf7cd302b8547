"""Whatever the author says arrives as text, and no later command loses it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.branches import (
    CONFIG,
    decision_titles,
    fields,
    hand_off,
    land,
    logbook,
    open_items,
    paste,
    switch,
)
from support.project import HANDOFF
from warmstart.format.vocabulary import is_filler
from warmstart.logbook.editor import clean_text
from warmstart.logbook.state import WorkState

PIECES = (
    "\n", "\n\n", "\r\n", " ", "    ", "a", "-", "--next", "\\", "`", "```", "## Next", "### ",
    "- ", "1. ", "[x] ", "> ", "|", "---", "<!--", "-->", "<!-- warmstart: branch=b -->", "&amp;",
    "<<<<<<< HEAD", "Why: ", "Verified: pass", " Exit: ", "Failing test: ", " (from `x`)",
    "# Folded: x", "$(x)", "下一步：",
)  # fmt: skip
texts = (
    (st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join) | st.text())
    .map(clean_text)
    .filter(lambda text: text and not is_filler(text))
)
FIELDS = ("objective", "done", "pending", "next", "avoid", "read", "skills")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.fixed_dictionaries(dict.fromkeys((*FIELDS, "title", "why", "rejected"), texts)))
def test_any_text_survives_the_commands_in_its_own_field(project, said):
    switch(project, "topic")
    flags = [f"--{flag}={said[flag]}" for flag in ("why", "rejected")]
    assert project.warmstart("decide", *flags, "--", said["title"]).code == 0
    flags = [f"--{field}={said[field]}" for field in FIELDS]
    path = project.warmstart("handoff", *flags, "--format", "json").json["path"]
    shown = project.warmstart("show", path, "--kind", "handoff", "--format", "json").json
    project.write({path: None})
    assert {f: shown["fields"][f] for f in FIELDS} == {f: [said[f]] for f in FIELDS}
    decisions = [(each["title"], each["why"], each["rejected"]) for each in shown["decisions"]]
    assert decisions == [(" ".join(said["title"].split()), said["why"], [said["rejected"]])]


def test_the_authors_own_note_on_a_failing_test_stays(project):
    notes = ["Failing test: flaky on arm", "Failing test: `pages` needs `pg`"]
    project.warmstart("verify")
    project.warmstart("handoff", *(f"--pending={note}" for note in notes))
    assert open_items(project) == notes


@pytest.mark.parametrize("closing", ["The build is red", "The build is red (from `PROGRESS`)"])
def test_an_old_closing_does_not_hide_an_item_that_is_raised_again(project, closing):
    hand_off(project, "Start", "--pending", "The build is red")
    project.commit("Land", {"docs/handoffs/repair.md": f"{HANDOFF}\n## Closes\n- {closing}\n"})
    assert open_items(project) == []
    for _ in range(2):
        project.warmstart("handoff", "--pending", "The build is red")
        assert open_items(project) == ["The build is red"]


def test_a_handoff_that_has_not_landed_closes_nothing_for_good(project):
    hand_off(project, "Start", "--pending", "The build is red")
    switch(project, "repair")
    stray = hand_off(project, "Tried", "--closes", "build is red", commit=False)
    switch(project, "main")
    project.warmstart("tidy")
    project.write({stray: None})
    assert open_items(project) == ["The build is red"]


def test_a_decision_that_is_taken_again_survives_a_tidy(project):
    cursors = ("decide", "Use cursors", "--why", "offsets skip rows")
    project.warmstart(*cursors)
    project.warmstart("decide", "Use pages", "--why", "simpler", "--supersedes", "use cursors")
    project.commit("Decide")
    switch(project, "back")
    project.warmstart(*cursors, "--supersedes", "use pages")
    hand_off(project)
    land(project, "back")
    project.warmstart("tidy")
    standing = [
        d.title for d, _ in WorkState(logbook(project)).decisions.merged if not d.superseded
    ]
    assert standing == ["Use cursors"]


def test_a_finished_item_that_looks_like_a_citation_reaches_the_archive(project):
    done = "".join(f"- Imported okapi{n} (from `legacy`)\n" for n in range(40))
    text = HANDOFF.replace("- The project skeleton\n", done)
    project.commit("Fill it", {CONFIG: "budgets: {handoff: 200}\n", "PROGRESS.md": text})
    project.warmstart("tidy")
    assert "okapi0 " in project.read("docs/handoffs/ARCHIVE.md")


def test_the_archive_keeps_one_kind_of_line_ending(project):
    done = "".join(f"- Imported the okapi called {n}\n" for n in range(40))
    text = HANDOFF.replace("- The project skeleton\n", done)
    project.write({CONFIG: "budgets: {handoff: 200}\n", "PROGRESS.md": text.replace("\n", "\r\n")})
    project.warmstart("tidy")
    archive = project.read("docs/handoffs/ARCHIVE.md")
    assert "\r" not in archive
    archive = archive.replace("\n", "\r\n")
    project.write(
        {"PROGRESS.md": text.replace("okapi", "yak"), "docs/handoffs/ARCHIVE.md": archive}
    )
    project.warmstart("tidy")
    assert "yak called 0\r\n" in project.read("docs/handoffs/ARCHIVE.md")
    assert "\n" not in project.read("docs/handoffs/ARCHIVE.md").replace("\r\n", "")


def test_an_item_that_ends_like_a_citation_is_plain_text(project):
    text = "Port the parser (from `legacy`)"
    hand_off(project, "Start", "--pending", text)
    assert open_items(project) == [text]
    switch(project, "port")
    path = hand_off(project, "Ported", "--closes", text)
    assert (open_items(project), fields(project, path)["closes"]) == ([], [text])


def test_a_folder_of_records_may_await_its_first(project):
    project.write({CONFIG: "paths: {decisions: docs/adr/}"})
    project.warmstart("decide", "Use cursors", "--why", "offsets skip rows")
    assert (project.path / "docs/adr").is_dir()
    assert decision_titles(project) == ["Use cursors"]


def test_keeping_both_sides_of_a_conflict_does_not_bring_back_their_ancestor(project):
    sides = "<<<<<<< HEAD\n2. Ours\n||||||| abc\n2. Old\n=======\n2. Theirs\n>>>>>>> other\n"
    project.write({"PROGRESS.md": HANDOFF + sides})
    paste(project, next(f["fix"] for f in project.findings() if f["rule"] == "conflict-marker"))
    assert fields(project, "PROGRESS.md")["next"][1:] == ["Ours", "Theirs"]


def test_a_decision_that_opens_with_a_dash_is_restored_as_it_was(project):
    project.warmstart("decide", "--why=-O3 breaks floats", "--rejected=-O3", "--", "-O2")
    project.commit("Decide")
    before = project.read("DECISIONS.md")
    project.write({"DECISIONS.md": "# Decisions\n"})
    paste(project, next(f["fix"] for f in project.findings() if f["rule"] == "decision-removed"))
    assert project.read("DECISIONS.md") == before


def test_the_author_hears_at_once_that_a_handoff_is_over_budget(project):
    result = project.warmstart("handoff", "--done", "word " * 2100)
    assert (result.code, "over-budget" in result.out) == (0, True)


def test_a_stacked_branch_exports_the_handoff_that_it_reads(project, tmp_path):
    switch(project, "parent")
    hand_off(project)
    switch(project, "child")
    project.warmstart("handoff", "--out", tmp_path / "out.md")
    assert "Cursor parsing" in (tmp_path / "out.md").read_text()
