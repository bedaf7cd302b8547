"""In a plan, any box that is not ticked is open, and ticking it leaves the code the same."""

import pytest

from support.branches import fields, logbook
from warmstart.evidence.ticks import unticked_digest
from warmstart.logbook.plan_file import plan_progress

STYLES = ["-", "*", "+", "1.", "10)", "a.", "•", "> -", "- -", "  -", "-\t"]
MARKS = [" ", "!", ">", "?", "~", "-", "/", "1", "", "⏳", "✔️", r"\*"]


def progress(project, text):
    project.write({"plan.md": text})
    return plan_progress(logbook(project), "plan.md")


def test_every_mark_but_a_tick_is_open_in_every_list_style(project):
    for style in STYLES:
        for mark in MARKS:
            plan = f"{style} [x] Parse\n{style} [{mark}] Get the key\n{style} [X] Move\n"
            assert progress(project, plan) == (2, 3, "Get the key"), plan
            ticked = plan.replace(f"[{mark}]", "[x]")
            assert unticked_digest(plan.encode()) == unticked_digest(ticked.encode()) != ""
            assert unticked_digest(plan.encode()) != unticked_digest(plan.encode() + b"More")


def test_boxes_that_a_formatter_escaped_count(project):
    assert progress(project, "- \\[x\\] Parse\r\n- \\[!\\] Get the key\r\n") == (
        1,
        2,
        "Get the key",
    )


@pytest.mark.parametrize(
    "text",
    [
        "- [a](link)",
        "- [a][link]",
        "- [ab] Two",
        "```\n- [ ] Code\n```",
        "> ```\n> - [ ] Code\n> ```",
        "Text\n\n    - [ ] Code",
        "<!--\n- [ ] Hidden\n-->",
    ],
)
def test_links_code_and_comments_are_not_steps(project, text):
    assert progress(project, f"- [x] Parse\n\n{text}\n") == (1, 1, None)


def test_a_handoffs_item_keeps_what_only_looks_like_a_box(project):
    project.write({"PROGRESS.md": "# Progress\n\n## Done\n- [1] see the paper\n- [a](link)\n"})
    assert fields(project, "PROGRESS.md")["done"] == ["[1] see the paper", "[a](link)"]
