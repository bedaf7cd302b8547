"""Open the files in other layouts that the second release wrote into.

What it added must stay live. A team's own lines need only stay as they are, and be searchable.
"""

import pytest

from release.helpers import FORMAT_2, ask, judge, pick, restore, update
from support.source import only_adds

# The progress file of each layout, and the file with the team's first decision.
LAYOUTS = {
    "session-log": ("PROGRESS.md", "DECISIONS.md"),
    "phases": ("STATUS.md", "DECISIONS.md"),
    "bold-labels": ("HANDOFF.md", "DECISIONS.md"),
    "bullet-log": ("PROGRESS.md", "DECISIONS.md"),
    "table": ("PROGRESS.md", "docs/adr/0001-use-sqlite.md"),
    "own-headings": ("PROGRESS.md", "docs/DECISIONS.md"),
}
# The title and reason of the decision on each file.
DECISIONS = {
    "app.py": ("Use cursors", "offsets skip rows"),
    "limits.py": ("Cap the input", "workers ran out of memory"),
    "schema.sql": ("Ask before changing the schema", "billing reads it"),
    "tests.sh": ("Keep tests in shell", "it needs no install"),
}
BREAKS = {"app.py": "OFFSET = 1\n", "limits.py": "MAX = 1\n", "schema.sql": "DROP TABLE users;\n"}


def restore_layout(project, layout):
    """Restore one layout's history as `main`, with no other branch."""
    restore(project, FORMAT_2 / "layouts.fast-export", layout)
    project.git("switch", "-qc", "main")
    project.git("branch", "-qD", *LAYOUTS)
    return project


def read_own_lines(project, layout):
    """Return, by path, the lines that the team wrote and the release left in place."""
    own = {}
    for path in LAYOUTS[layout]:
        stored = project.read(path).splitlines(keepends=True)
        written = project.run("git", "show", f"HEAD~2:{path}").out.splitlines(keepends=True)
        own[path] = "".join(line for line in written if line in stored)
    return own


def found_in(project, words):
    """Return the files in which `recall` finds `words`."""
    return {each["source"] for each in ask(project, "recall", words)["results"]}


def read_state(project):
    """Return the open items, the decisions, and the gate's verdict on a change that breaks them."""
    items = pick(ask(project, "status", "--all")["open_items"], "text", "source")
    results = ask(project, "recall", "--limit", "50")["results"]
    decisions = [each for each in results if each["kind"] == "decision"]
    return items, sorted(pick(decisions, "id", "text", "superseded")), judge(project, BREAKS)


def assert_entry_is_live(project, layout):
    assert "Sorting by date repeats rows" in ask(project, "resume")["text"]
    if layout == "own-headings":  # the other fields went into the team's lists, not into the entry
        for words in ("Page the hits", "Cursor parsing", "last page", "Test the export"):
            assert "PROGRESS.md" in found_in(project, words)
        items = ask(project, "status", "--all")["open_items"]
        assert [item["text"] for item in items] == ["The disk is slow", "The last page is empty"]
        return
    status = ask(project, "status", "--all")
    current = status["current"]
    assert (current["objective"], current["next"]) == ("Page the hits", ["Test the export"])
    assert "Cursor parsing" in current["done"]
    assert "The last page is empty" in [item["text"] for item in status["open_items"]]


def assert_decisions_are_live(project):
    for path, (title, why) in DECISIONS.items():
        first = ask(project, "recall", path)["results"][0]
        assert (first["kind"], first["superseded"]) == ("decision", False)
        assert title in first["text"]
        assert why in first["text"]
    assert judge(project, BREAKS) == (1, {("decision-broken", path) for path in BREAKS})


def assert_own_lines_are_found(project, layout):
    progress, decisions = LAYOUTS[layout]
    assert progress in found_in(project, "zebra")
    assert decisions in found_in(project, "walrus")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_opens_whole(blank, layout):
    project = restore_layout(blank, layout)
    ask(project, "check")
    assert_entry_is_live(project, layout)
    assert_decisions_are_live(project)
    assert_own_lines_are_found(project, layout)
    project.git("commit", "-q", "--amend", "-m", "Drop the trailers")
    assert ask(project, "resume")["verified"] == "pass"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_update_and_later_writes_lose_nothing(blank, tmp_path, layout):
    project = restore_layout(blank, layout)
    own_lines = read_own_lines(project, layout)
    before = read_state(project)
    project.git("switch", "-qc", "update")
    update(project, tmp_path / "source")
    project.commit("Update warmstart")
    ask(project, "gate")
    project.git("switch", "-qC", "main")
    assert read_state(project) == before
    assert_entry_is_live(project, layout)

    ask(project, "handoff", "--done", "A page size setting")
    ask(project, "decide", "Answer in JSON", "--why", "every client reads it")
    project.commit("Record more work")
    assert "The last page is empty" in ask(project, "resume")["text"]
    assert_decisions_are_live(project)
    assert_own_lines_are_found(project, layout)
    for path, lines in own_lines.items():
        assert only_adds(lines, project.read(path)), path
