"""A decision log gives the same entries whether it is read whole or entry by entry."""

import random

import pytest

from support.briefing import decision
from warmstart.errors import WarmstartError
from warmstart.format.document import parse_document
from warmstart.format.log_parts import read_part, split_log
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook, read_decision_log

PIECES = (
    "```", "  ```", "~~~", "````md", "<!--", "-->", "- <!-- a", "> <!--", "<!-- a -->", "", "",
    "<!-- warmstart: view through=a -->", "<!--  warmstart: view -->", "<!-- warmstart: end -->",
    "## A | B", "-|-", "---", "===", "=======", "<<<<<<< ours", "# Part", "### Below", "Words",
    "- Why: more", "  - nested", "> quote", "Forbids: `a`", "## Untitled", "title: x", "<details>",
)  # fmt: skip


def test_any_log_reads_the_same_by_parts(project):
    logbook, chance = open_logbook(Repo.find(project.path)), random.Random(0)
    logbook.repo.cache.writable = False
    for _ in range(600):
        pieces = [decision(f"d{n}", f"Use {n}", level=2).rstrip() for n in range(3)]
        pieces += chance.choices(PIECES, k=chance.randrange(6))
        chance.shuffle(pieces)
        text = "\n".join([*pieces, chance.choice(("", "End"))])
        text = text.replace("\n", chance.choice(("\n", "\n", "\r\n")))
        try:
            whole = read_decision_log(text, is_notes=False)
        except WarmstartError:  # a view without its end
            with pytest.raises(WarmstartError, match="the line that ends it is missing"):
                logbook.parse_decisions(text, "DECISIONS.md")
        else:
            assert list(logbook.parse_decisions(text, "DECISIONS.md")) == whole, text


@pytest.mark.parametrize(
    "example",
    [
        "```md\n## Title\n```",
        "<!--\n## Title\n-->",
        "<!-- warmstart: view through=a -->\n## Landed\n<!-- warmstart: end -->",
    ],
)
def test_a_heading_that_is_no_entry_does_not_make_the_log_be_read_whole(example):
    parts = split_log(f"# Log\n\n{example}\n\n{decision('a', 'Use A', level=2)}")
    assert [len(read_part(part, is_notes=False)[1]) for part in parts] == [0, 1]


@pytest.mark.parametrize("item", ["- a\n", "1.\n", "> - a\n", "*a\r\n\r\n", "## a\n", "a|b\n"])
def test_too_many_items_are_refused_before_the_parser_starts(item, monkeypatch):
    monkeypatch.delattr("warmstart.format.document._parser")
    with pytest.raises(WarmstartError, match=r"line \d+ is past the limit of 100,000 items"):
        parse_document("|a|b|\n|-|-|\n" + item * 200_000)


@pytest.mark.parametrize(("start", "end"), [("```", "```"), ("- Log:\n  ~~~", ""), ("<!--", "-->")])
def test_lines_in_a_fence_or_a_comment_are_not_items(start, end, monkeypatch):
    monkeypatch.setattr("warmstart.format.limits.MAX_ITEMS", 10)
    assert len(parse_document("\n".join((start, *["  - a"] * 20, end))).blocks) == 1
