import datetime
import re

import pytest

from support.layouts import LAYOUTS, STATE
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

PLAIN_LISTS = {"headings", "numbered", "top level", "underlined", "details"}


def test_a_new_handoff_is_filled_in_as_documented():
    text = new_handoff("Progress")
    for section in read_handoff(HANDOFF).sections:
        text = set_items(text, section.field, [item.text for item in section.items])
    assert text == re.sub(r"(?m)^## .*\n", r"\g<0>\n", HANDOFF)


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
    assert append_items("## Done\n", "done", [item]) == f"## Done\n\n{written}\n"


@pytest.mark.parametrize(
    ("layout", "old", "new"),
    [
        ("headings", "* Page hits\n", "* Page hits\n* x\n"),
        ("numbered", "2) Page hits\n", "2) Page hits\n3) x\n"),
        ("top level", "- [ ] Page hits\n", "- [ ] Page hits\n- [ ] x\n"),
    ],
)
def test_items_are_added_in_the_style_of_the_file(layout, old, new):
    assert append_items(LAYOUTS[layout], "next", ["x"]) == LAYOUTS[layout].replace(old, new)


def added_entry(before, after):
    """Return the one run of lines that was added, without its comments and with its date hidden."""
    entry = re.search(r"<!-- warmstart: entry \w+ -->\r?\n(.*)<!-- warmstart: end -->", after, re.S)
    assert after.replace(entry[0], "").split() == before.split()
    return entry[1].replace(str(datetime.date.today()), "TODAY").strip()


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - PLAIN_LISTS))
def test_labels_cells_keys_tags_and_entries_are_never_edited(layout):
    text = LAYOUTS[layout]
    written = append_items(set_items(text, "next", ["x"]), "done", ["y"])
    entry = added_entry(text, written).replace("\n\n", "\n")  # the spacing is the file's
    assert entry == "## TODAY\n### Done\n- y\n### Next\n1. x"
    handoff = read_handoff(written)
    assert [handoff.texts(field) for field in STATE] == [["Ship search"], ["Indexer", "y"], ["x"]]


def test_an_entry_has_the_language_and_line_endings_of_the_file():
    text = "**Erledigt:** a\r\n"
    written = append_items(text, "pending", ["x"])
    assert added_entry(text, written) == "## TODAY\r\n\r\n### Offen\r\n\r\n- x"


@pytest.mark.parametrize("entry", ["## Session {}\nNext: old\n\n", "- 2026-01-0{}: old\n"])
@pytest.mark.parametrize("numbers", [(1, 2), (2, 1)])
def test_an_entry_goes_at_the_live_end_and_is_the_present_until_the_next(entry, numbers):
    first, second = map(entry.format, numbers)
    written = set_items(f"# Log\n{first}{second}", "next", ["x"])
    is_on_top = numbers[0] == 2
    assert (written.index("1. x") < written.index("old")) == is_on_top
    assert read_handoff(written).texts("next") == ["x"]
    later = entry.format(3)
    written = written.replace("# Log\n", f"# Log\n{later}") if is_on_top else written + later
    assert "x" not in read_handoff(written).texts("next")


def test_an_entry_of_an_earlier_day_stays_and_its_open_items_name_it():
    text = append_items(set_items("Some notes.\n", "next", ["a"]), "pending", ["b"])
    text = text.replace(str(datetime.date.today()), "2020-01-01")
    written = set_items(text, "next", ["c"])
    assert written.startswith(text)
    handoff = read_handoff(written)
    assert handoff.texts("next") == ["c"]
    assert [(item.text, item.source) for item in handoff.items("pending")] == [("b", "2020-01-01")]


def test_a_new_field_takes_its_configured_name():
    assert set_items("", "next", ["a"], {"next": ["Baton"]}) == "## Baton\n\n1. a\n"


def test_a_section_that_only_suggests_a_field_is_not_overwritten():
    text = "## Roadmap\n- Grow\n"
    assert added_entry(text, set_items(text, "next", ["a"])).endswith("### Next\n1. a")


def test_a_label_that_every_topic_has_is_not_overwritten():
    text = "".join(f"## Module {name}\nNext: tidy {name}\n\n" for name in "abc")
    written = set_items(text, "next", ["x"])
    assert read_handoff(written).texts("next") == ["x"]
    assert all(f"Next: tidy {name}" in written for name in "abc")


def test_the_open_items_of_the_newest_entry_outlast_an_added_one():
    text = "## Day 1\nBlocked: a\n\n## Day 2\nBlocked: b\n"
    pending = read_handoff(append_items(text, "pending", ["c"])).items("pending")
    assert [(item.text, item.source) for item in pending] == [("b", "Day 2"), ("c", "")]


def test_a_new_field_does_not_end_up_in_the_archive():
    assert read_handoff(set_items("# T\n# Archive\n", "next", ["a"])).texts("next") == ["a"]


def test_a_file_that_would_swallow_the_text_is_refused():
    with pytest.raises(WarmstartError, match="cannot write Next"):
        set_items("# T\n```\n", "next", ["a"])


def test_marks_are_set_replaced_and_removed():
    text = set_metadata(HANDOFF, {"branch": "a/b c-->"})
    assert text.splitlines()[2] == "<!-- warmstart: branch=a/b%20c-%2D%3E -->"
    assert read_handoff(set_metadata(text, {"x": "1"})).metadata == {"x": "1"}
    assert set_metadata(text, {}).split() == HANDOFF.split()
    assert set_metadata("a <!-- warmstart: b=> -->\n", {"c": "d"}) == "a <!-- warmstart: c=d -->\n"


def test_a_new_handoff_has_the_given_fields_in_the_usual_order():
    text = new_handoff("T", {"next": ["Runway", "Later"]}, ["read", "next", "done"])
    assert text == "# T\n\n## Done\n\n## Runway\n\n## Read first\n"
