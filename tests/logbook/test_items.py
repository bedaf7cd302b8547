"""An open item is its id."""

import re

import pytest

from support.branches import code, hand_off, land, open_items, switch
from support.project import HANDOFF


def ids(project):
    items = project.warmstart("status", "--all", "--format", "json").json["open_items"]
    return {item["text"]: item["id"] for item in items}


def handoff_file(project, branch):
    (path,) = project.path.glob(f"docs/handoffs/*-{branch}-*.md")
    return path


@pytest.fixture
def raised(project):
    switch(project, "first")
    hand_off(project, "Began", "--pending", "Remove `_cache`", "--pending", "Remove `cache`")
    land(project, "first")
    switch(project, "second")
    return project


@pytest.mark.parametrize("by_id", [True, False])
@pytest.mark.parametrize(("closed", "left"), [("_cache", "cache"), ("cache", "_cache")])
def test_texts_that_differ_in_a_name_are_different_items(raised, by_id, closed, left):
    text = f"Remove `{closed}`"
    assert ids(raised)[text] in raised.warmstart("status").out
    hand_off(raised, "Removed", "--closes", ids(raised)[text] if by_id else text)
    assert open_items(raised) == [f"Remove `{left}`"]
    assert raised.warmstart("handoff", "--closes", text).code == 2


def test_an_item_stays_closed_when_it_is_reworded(raised):
    hand_off(raised, "Removed", "--closes", "`_cache`")
    file = handoff_file(raised, "first")
    file.write_text(file.read_text().replace("Remove `_cache`", "Delete the private cache"))
    assert open_items(raised) == ["Remove `cache`"]


@pytest.mark.parametrize("closed", ["Remove `_cache`", "Remove `_index`"])
def test_a_line_that_is_copied_and_reworded_is_another_item(raised, closed):
    file = handoff_file(raised, "first")
    (line,) = re.findall(".*_cache.*\n", file.read_text())
    file.write_text(file.read_text().replace(line, line + line.replace("_cache", "_index")))
    before = ids(raised)
    assert len(set(before.values())) == 3
    hand_off(raised, "Removed", "--closes", before[closed])
    assert set(open_items(raised)) == set(before) - {closed}
    file.write_text(re.sub(f".*{closed}.*\n", "", file.read_text()))
    assert set(open_items(raised)) == set(before) - {closed}


def test_an_item_that_was_typed_has_an_id_that_a_typed_entry_can_name(project):
    project.commit("Type", {"PROGRESS.md": HANDOFF.replace("Pending\nNone", "Pending\n- Slow")})
    entry = f"{HANDOFF}\n## Closes\n- {ids(project)['Slow']}\n"
    project.write({"docs/handoffs/typed.md": entry})
    assert open_items(project) == []


@pytest.mark.parametrize("typed", [True, False])
def test_the_same_words_can_be_raised_and_closed_again(project, typed):
    for name in ("a", "b"):
        switch(project, f"raise-{name}", "main")
        hand_off(project, "Saw it", "--pending", "The build is red")
        hand_off(project, "Saw it again", "--pending", "The build  is red")
        assert open_items(project) == ["The build is red"]
        if typed:
            entry = f"{HANDOFF}\n## Closes\n- The build is red\n"
            project.commit("Close", {f"docs/handoffs/typed-{name}.md": entry})
        land(project, f"raise-{name}")
        if not typed:
            hand_off(project, f"Fixed {name}", "--closes", "build is red")
        assert open_items(project) == []


@pytest.mark.parametrize(
    "text", ["Jobs show ✅", "✅ is shown twice", "~~x~~", "[x] is not parsed"]
)
def test_what_a_flag_accepts_is_open(project, text):
    hand_off(project, "Began", "--pending", text, "--next", text)
    assert open_items(project) == [text]
    assert project.warmstart("resume").out.count(text) == 2


def test_a_branch_that_changes_no_code_needs_no_objective(raised):
    raised.install_hooks()
    assert (
        raised.warmstart("handoff", "--closes", "`_cache`", "--format", "json").json["missing"]
        == []
    )
    assert "needs" not in raised.warmstart("decide", "Cache nothing", "--why", "it is stale").out
    raised.commit("Record")
    assert raised.warmstart("gate").code == 0
    land(raised, "second")
    assert raised.warmstart("check").code == 0


def test_with_code_it_does(raised):
    raised.warmstart("decide", "Cache nothing", "--why", "it is stale")
    raised.commit("Record")
    code(raised)
    assert "missing-field" in raised.warmstart("gate").text


def test_a_dead_end_applies_to_exactly_the_files_of_its_branch(project):
    switch(project, "pages")
    hand_off(project, "Began", "--avoid", "Inlining the styles breaks printing")
    project.write({f"src/[page{number}].py": "" for number in range(13)})
    hand_off(project, "Wrote the pages")
    land(project, "pages")
    project.commit("Bill", {"src/billing.py": "", "src/p.py": ""})
    for path, applies in (("[page3].py", True), ("billing.py", False), ("p.py", False)):
        assert ("Inlining" in project.warmstart("recall", f"src/{path}").out) == applies


def test_a_dead_end_may_name_a_file_that_is_not_tracked_yet(project):
    switch(project, "pages")
    project.write({"src/pages.py": "", "src/other.py": ""})
    path = hand_off(project, "Began", "--avoid", "Caching in `pages.py`")
    assert "`pages.py` <!-- files=**/pages.py -->" in project.read(path)
