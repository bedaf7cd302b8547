import re

import pytest

from support.handoffs import append_items, read_handoff, set_items
from support.project import HANDOFF
from warmstart.config import Config
from warmstart.errors import WarmstartError
from warmstart.format.parsed import Item
from warmstart.format.write_handoff import FieldChange, new_handoff, set_metadata, write_changes


def test_a_new_handoff_is_filled_in_as_documented():
    text = new_handoff("Progress", {}, Config().required_fields)
    for section in read_handoff(HANDOFF).sections:
        text = set_items(text, section.field, [item.text for item in section.items])
    assert text == re.sub(r"(?m)^## .*\n", r"\g<0>\n", HANDOFF)


def test_sections_are_created_in_order():
    text = set_items(set_items(HANDOFF, "read", ["b"]), "avoid", ["a"])
    assert text == HANDOFF + "\n## Avoid\n\n- a\n\n## Read first\n\n- b\n"
    without = HANDOFF.replace("## Pending\nNone\n\n", "")
    assert set_items(without, "pending", ["None"]).split() == HANDOFF.split()


def test_comments_stay():
    text = set_items("## Next\n<!-- hint -->\n- a <!-- why -->\n", "next", ["b"])
    assert text == "## Next\n<!-- hint -->\n<!-- why -->\n1. b\n"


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


@pytest.mark.parametrize(("last", "new"), [("* a", "* x"), ("2) a", "3) x"), ("1. a", "1. x")])
def test_an_item_continues_the_list(last, new):
    assert append_items(f"## Next\n{last}\n", "next", ["x"]) == f"## Next\n{last}\n{new}\n"


def test_a_new_field_takes_its_configured_name():
    assert set_items("", "next", ["a"], {"next": ["Baton"]}) == "## Baton\n\n1. a\n"


def test_a_new_field_does_not_end_up_in_the_archive():
    assert read_handoff(set_items("# T\n# Archive\n", "next", ["a"])).texts("next") == ["a"]


def test_a_file_that_would_swallow_the_text_is_refused():
    with pytest.raises(WarmstartError, match="cannot write the handoff"):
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


def test_an_edit_leaves_no_two_blank_lines():
    text = "# T\n\n<!-- warmstart: a=b -->\n\n## Pending\n\n- a\n\n- b\n\n- c\n## Next\n- d\n"
    changes = {field: FieldChange((), [Item("x")]) for field in ("files", "verification")}
    changes["pending"] = FieldChange([read_handoff(text).items("pending")[1]])
    assert set_metadata(write_changes(text, changes, (), {}), {}) == (
        "# T\n\n## Pending\n\n- a\n\n- c\n\n## Files\n\nx\n\n## Verification\n\nx\n\n## Next\n- d\n"
    )


def test_an_item_that_opens_with_code_has_its_tags_above_it():
    text = set_items("## Pending\n", "pending", ["```\nx\n```"], tags=(("id", "k"),))
    assert text == "## Pending\n\n- <!-- id=k -->\n  ```\n  x\n  ```\n"
