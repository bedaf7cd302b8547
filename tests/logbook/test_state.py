"""Which items are open, however they are spelt."""

import pytest

from support.branches import open_items, paste, switch
from support.project import HANDOFF


def raise_and_close(project, pending, closes):
    raising = HANDOFF.replace("## Pending\nNone", f"## Pending\n- {pending}")
    project.commit("Raise", {"docs/handoffs/a.md": raising})
    switch(project, "b")
    project.write({"docs/handoffs/b.md": f"{HANDOFF}\n## Closes\n- {closes}\n"})


@pytest.mark.parametrize(
    ("pending", "closes"),
    [
        ("pkg/__init__.py is empty", "pkg/**init**.py is empty (from `a`)"),
        ("pkg/__init__.py is empty", r"pkg/\_\_init\_\_.py is empty (from `a`)"),
        ("src/*.py and lib/*.py fail", "src/_.py and lib/_.py fail (from `a`)"),
        ("Is *this* right?", "Is this\n  **right**? (from\n  `a`)"),
        ("R&D uses C:\\tmp [sic]", "R&amp;D uses C:\\\\tmp \\[sic\\]\n  (from `a`)"),
        ("Two faults:\n  * one\n  * two", "Two faults:\n  - one\n  - two (from `a`)"),
        ("See https://example.com/a", "See <https://example.com/a>"),
        ("[a](ü.md 'b') [c](d(e).md)", '[a](%C3%BC.md "b") [c](<d(e).md>)'),
        ("API调用很慢", "API 调用\n  很慢 (from `a`)"),
    ],
)
def test_an_item_stays_closed_in_any_spelling(project, pending, closes):
    raise_and_close(project, pending, closes)
    assert open_items(project) == []
    assert "closes-nothing" not in project.warmstart("check").text


@pytest.mark.parametrize(
    "closes", ["Check userid - 1", "Check user_id + 1", "Check user_id - 1 (from `c`)"]
)
def test_an_entry_that_closes_nothing_is_a_warning_with_a_fix(project, closes):
    raise_and_close(project, "Check user_id - 1", closes)
    (finding,) = [found for found in project.findings() if found["rule"] == "closes-nothing"]
    assert (finding["severity"], len(open_items(project))) == ("warning", 1)
    paste(project, finding["fix"].partition("run: ")[2])
    assert open_items(project) == []


@pytest.mark.parametrize(
    ("pending", "is_open"),
    [
        ("[X] Prune rows", False),
        ("✅ Prune rows", False),
        ("Prune rows ✅", False),
        ("~~Prune\n  rows~~", False),
        ("[ ] **~~Prune rows~~** (done in #12)", False),
        ("<del>Prune rows</del> - fixed", False),
        ("~~Prune~~ Archive rows", True),
        ("~5 rows in ~/data", True),
        ("Users ✅, groups still fail", True),
    ],
)
def test_what_is_ticked_or_struck_out_is_not_open(project, pending, is_open):
    project.write({"PROGRESS.md": HANDOFF.replace("## Pending\nNone", f"## Pending\n- {pending}")})
    assert bool(open_items(project)) == is_open
