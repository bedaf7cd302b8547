import pytest

from support.layouts import DECISION_LOGS
from support.project import HANDOFF
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import read_adr, read_decisions
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.write_decisions import (
    add_decision,
    add_decisions,
    new_adr,
    replace_decision,
)

NEW = Decision("2026-04-01-k3f9", "Cache", "speed")


def test_a_decision_takes_the_place_of_none():
    decision = NEW._replace(rejected=("a",), applies_to=("b/**", "c"), supersedes=("d",))
    entry = (
        "### Cache\n\n- Id: 2026-04-01-k3f9\n- Why: speed\n- Rejected: a\n"
        "- Applies to: `b/**`, `c`\n- Supersedes: d"
    )
    expected = HANDOFF.replace("## Decisions\nNone", f"## Decisions\n{entry}")
    assert add_decision(HANDOFF, decision, in_handoff=True) == expected


@pytest.mark.parametrize(
    ("layout", "added"),
    [
        ("ours", "\n## Cache\n- Id: 2026-04-01-k3f9\n- Why: speed\n"),
        ("ids", "\n## 2026-04-01-k3f9: Cache\n\n**Status:** Accepted\n\n**Rationale:** speed\n"),
        (
            "sections",
            "\n## 2026-04-01-k3f9 — Cache\n\n### Context\n\nspeed\n\n### Decision\n\nCache\n",
        ),
        ("dated", "\n### 2026-04-01 Cache\nId: 2026-04-01-k3f9\nReason: speed\n"),
        ("bullets", "- **Cache**\n  - Id: 2026-04-01-k3f9\n  - Why: speed\n"),
        ("table", "| 2026-04-01 | Cache<br>Id: 2026-04-01-k3f9 | speed |\n"),
        ("template", "\n## Cache\n- 编号：2026-04-01-k3f9\n- 理由：speed\n"),
    ],
)
def test_a_decision_is_added_in_the_style_of_the_log(layout, added):
    text = DECISION_LOGS[layout]
    assert add_decision(text, NEW, in_handoff=False) == text + added


def test_a_log_with_its_newest_entry_on_top_grows_at_the_top():
    text = "# Log\n\n## D-2: B\nWhy: b\n\n## D-1: A\nWhy: a\n"
    for title in ("C", "D"):
        text = add_decision(
            text, NEW._replace(id=f"2026-04-01-{title.lower()}000", title=title), in_handoff=False
        )
    assert [each.title for each in read_decisions(text)] == ["D", "C", "B", "A"]


@pytest.mark.parametrize("text", ["", *DECISION_LOGS.values()], ids=["empty", *DECISION_LOGS])
def test_many_at_once(text):
    many = [NEW, NEW._replace(id="other", title="# Odd", why="a\n\n```")]
    assert [each[:3] for each in read_decisions(add_decisions(text, many))[-2:]] == [
        each[:3] for each in many
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## D-1: T\n- Date: 2026-03-01\n- Status: proposed\n", "{}- Why: speed\n"),
        (
            "## T\n**Why:** TODO\nSee the wiki.\n**Owner:** me\n",
            "## T\n**Owner:** me\n**Why:** speed\n",
        ),
        ("- T\n", "{}  - Why: speed\n"),
        (
            "| Decision | Why | By |\n|-|-|-|\n| T | | me |\n",
            "| Decision | Why | By |\n|-|-|-|\n| T | speed | me |\n",
        ),
    ],
)
def test_completing_an_entry_keeps_its_other_lines(before, after):
    (old,) = read_decisions(before)
    assert replace_decision(before, old, old._replace(why="speed")) == after.format(before)


def test_an_entry_of_a_handoff_is_renamed_under_its_id():
    text = add_decision(HANDOFF, NEW, in_handoff=True)
    (old,) = read_handoff(text).decisions
    (new,) = read_handoff(replace_decision(text, old, old._replace(title="Memo"))).decisions
    assert new[:3] == (NEW.id, "Memo", "speed")


def test_a_record_is_laid_out_like_its_neighbour():
    form = "# {}\r\n\r\n{}## Estado\r\n\r\nAceptada\r\n\r\n## Contexto\r\n\r\n{}\r\n"
    text = new_adr(NEW, like=form.format("1. CSV", "", "Poco."))
    assert text == form.format("Cache", f"Id: {NEW.id}\r\n\r\n", "speed")
    assert read_adr(text, "0002-cache.md")[:3] == NEW[:3]


def test_a_record_is_completed():
    text = "# 1. CSV\n\n## Status\n\nProposed\n"
    old = read_adr(text, "0001-csv.md")
    assert replace_decision(text, old, old._replace(why="small")) == text + "\n## Why\n\nsmall\n"
