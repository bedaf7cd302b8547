import pytest

from support.layouts import LAYOUTS
from support.project import HANDOFF
from warmstart.errors import WarmstartError
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.write_handoff import (
    append_items,
    new_handoff,
    remove_items,
    set_items,
    set_metadata,
)


def test_a_new_handoff_is_filled_in_as_documented():
    text = new_handoff("Progress")
    for section in read_handoff(HANDOFF).sections:
        text = set_items(text, section.field, [item.text for item in section.items])
    assert text == HANDOFF


def test_an_item_takes_the_place_of_none_and_none_comes_back():
    text = append_items(HANDOFF, "pending", ["a", "b"])
    assert text == HANDOFF.replace("## Pending\nNone", "## Pending\n- a\n- b")
    assert remove_items(text, "pending", read_handoff(text).items("pending")) == HANDOFF


def test_sections_are_created_in_order():
    text = set_items(set_items(HANDOFF, "read", ["b"]), "avoid", ["a"])
    assert text == HANDOFF + "\n## Avoid\n- a\n\n## Read first\n- b\n"
    without = HANDOFF.replace("## Pending\nNone\n\n", "")
    assert set_items(without, "pending", ["None"]) == HANDOFF


def test_comments_stay():
    text = set_items("## Next\n<!-- hint -->\n- a <!-- why -->\n", "next", ["b"])
    assert text == "## Next\n<!-- hint -->\n<!-- why -->\n- b\n"


def test_decisions_stay():
    text = "## Decisions\n### T\n- Why: a\n"
    assert set_items(text, "decisions", ["None"]) == text


def test_each_line_keeps_its_ending():
    text = "## Done\r\n- a\r\n\n## Next\n- b"
    assert append_items(text, "done", ["c"]) == "## Done\r\n- a\r\n- c\r\n\n## Next\n- b"
    assert append_items(text, "next", ["c"]) == text + "\n- c\n"


@pytest.mark.parametrize(
    ("item", "written"),
    [
        ("Fix `a_b` in *C:\\x* & <T>: #12 [y](z)", "- Fix `a_b` in *C:\\x* & <T>: #12 [y](z)"),
        ("a\n- b\n```\n# c\n```", "- a\n  - b\n  ```\n  # c\n  ```"),
        ("## Next", "- \\## Next"),
        ("a\n```", "- a\n  \\```"),
        ("<!-- a", "- &#60;!-- a"),
    ],
)
def test_only_what_would_be_misread_is_escaped(item, written):
    assert append_items("## Done\n", "done", [item]) == f"## Done\n{written}\n"


@pytest.mark.parametrize(
    ("layout", "old", "new"),
    [
        ("headings", "* Page hits\n", "* Page hits\n* x\n"),
        ("numbered", "2) Page hits\n", "2) Page hits\n3) x\n"),
        ("top level", "- [ ] Page hits\n", "- [ ] Page hits\n- [ ] x\n"),
        ("plain", "  - Page hits\n", "  - Page hits\n  - x\n"),
        ("bullets", "  - Page hits\n", "  - Page hits\n  - x\n"),
        ("rows", "Page hits |", "Page hits<br>x |"),
        ("tags", "2. Page hits\n", "2. Page hits\n3. x\n"),
        ("log, newest first", "- Page hits\n", "- Page hits\n- x\n"),
    ],
)
def test_items_are_added_in_the_style_of_the_file(layout, old, new):
    assert append_items(LAYOUTS[layout], "next", ["x"]) == LAYOUTS[layout].replace(old, new)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_value_is_replaced_where_it_stands(layout):
    assert set_items(LAYOUTS[layout], "objective", ["Ship"]) == LAYOUTS[layout].replace(
        "Ship search", "Ship"
    )


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ("### Erledigt\n\n* a\n", "\n### Offen\n\n* x\n"),
        ("- **已完成：** a\n", "- **待处理：** x\n"),
        ("DONE: a\n", "PENDING: x\n"),
        ("<done>\n- a\n</done>\n", "<pending>\n- x\n</pending>\n"),
        ("| | |\n|-|-|\n| Hecho | a |\n", "| Pendiente | x |\n"),
        ("- [x] a\n- [ ] b\n", "- [ ] x\n"),
    ],
)
def test_a_new_field_takes_the_shape_and_language_of_the_others(text, added):
    assert append_items(text, "pending", ["x"]) == text + added


def test_a_new_field_takes_its_configured_name():
    assert set_items("", "next", ["a"], {"next": ["Baton"]}) == "## Baton\n1. a\n"


def test_a_section_that_only_suggests_a_field_is_not_overwritten():
    text = "## How to verify\nRun it.\n"
    assert set_items(text, "verification", ["Not run"]) == text + "\n## Verification\nNot run\n"


def test_a_label_that_every_topic_has_is_not_overwritten():
    text = "".join(f"## Module {name}\nNext: tidy {name}\n\n" for name in "abc")
    written = set_items(text, "next", ["x"])
    assert read_handoff(written).texts("next") == ["x"]
    assert all(f"Next: tidy {name}" in written for name in "abc")


def test_older_entries_of_a_log_stay_and_their_open_items_are_carried_on():
    text = "## Day 1\nBlocked: a\n\n## Day 2\nDone: b\n"
    assert append_items(text, "pending", ["c"]) == text + "Pending:\n- a\n- c\n"


def test_a_label_that_loses_its_value_does_not_take_in_the_lines_below():
    assert set_items("Next: a\nA1: b\n", "next", ["c", "d"]) == "Next:\n1. c\n2. d\nA1: b\n"


def test_a_new_field_does_not_end_up_in_the_archive():
    assert set_items("# T\n# Archive\n", "next", ["a"]) == "# T\n# Archive\n\n# Next\n1. a\n"


def test_a_file_that_would_swallow_the_text_is_refused():
    with pytest.raises(WarmstartError, match="cannot write Next"):
        set_items("# T\n```\n", "next", ["a"])


def test_marks_are_set_replaced_and_removed():
    text = set_metadata(HANDOFF, {"branch": "a/b c-->"})
    assert text.splitlines()[1] == "<!-- warmstart: branch=a/b%20c-%2D%3E -->"
    assert read_handoff(set_metadata(text, {"x": "1"})).metadata == {"x": "1"}
    assert set_metadata(text, {}) == HANDOFF
    assert set_metadata("a <!-- warmstart: b=> -->\n", {"c": "d"}) == "a <!-- warmstart: c=d -->\n"


def test_a_new_handoff_has_the_given_fields_in_the_usual_order():
    text = new_handoff("T", {"next": ["Runway", "Later"]}, ["read", "next", "done"])
    assert text == "# T\n\n## Done\n\n## Runway\n\n## Read first\n"
