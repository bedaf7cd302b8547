import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from warmstart.format.literal import literal_cell, literal_markdown

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = [
    "<img src=x>", "![a](//x.example/a)", "[a]: b", "https://x.example", "www.x.example", "@team",
    "#12", "GH-3", "**a**", "_a_", "~~a~~", "`", "``", "`a`", "`a|b`", "\\", "&lt;", "<!--", "-->",
    "# ", "1. ", "1)", "- ", "---", "> ", "|", "$x$", " ", "    ", "\n", "a", "[x]", ".", "```",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join).filter(str.strip)


def assert_shows(inline, text):
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    prose = " ".join(token.content for token in inline.children if token.type == "text")
    assert not re.search(r"://|www\.|[@$]|#\d", prose)
    shown = "".join(token.content for token in inline.children)
    assert re.sub(r"[`\s]", "", shown) == re.sub(r"[`\s]", "", text)


@given(TEXTS)
def test_any_words_stay_text_in_a_list(text):
    opened = [
        token for token in MARKDOWN.parse(f"- {literal_markdown(text)}") if token.nesting >= 0
    ]
    kinds = [token.type for token in opened]
    assert kinds == ["bullet_list_open", "list_item_open", "paragraph_open", "inline"]
    assert_shows(opened[-1], text)


@given(TEXTS)
def test_any_words_stay_in_their_cell(text):
    tokens = MARKDOWN.parse(f"| a | b |\n|---|---|\n| {literal_cell(text)} | end |")
    *_, cell, last = (token for token in tokens if token.type == "inline")
    assert last.content == "end"
    assert_shows(cell, text)


@pytest.mark.parametrize(
    "word", ["@org/team", "org/app#1", "GH-1", "51dd9c4", "CVE-2026-1", ":tada:", "$x$", "!7"]
)
def test_what_a_host_links_after_rendering_becomes_code(word):
    assert literal_markdown(f"see {word} too") == f"see `{word}` too"
    assert literal_markdown(f"{word}, or ({word}).") == rf"`{word}`, or \(`{word}`)."


def test_a_line_cannot_start_with_a_quick_action():
    assert literal_markdown("/close a/b") == r"\/close a/b"
