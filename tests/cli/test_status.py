import unicodedata

import pytest
from markdown_it import MarkdownIt

from support.briefing import start
from support.secrets import GITHUB_TOKEN

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def inline_tokens(markdown):
    return [child for token in MARKDOWN.parse(markdown) for child in token.children or ()]


@pytest.mark.parametrize("args", [["--current"], []])
def test_a_strangers_branch_and_handoff_stay_text(project, args):
    words = f"![a](https://x.example/a) <script>b</script> {GITHUB_TOKEN} \x1b[2J"
    start(project, objective=f"Ship {words}", next=[words], pending=[words], done=[words])
    project.git("branch", "-m", "a`<b>x</b>`|#1")
    project.commit(words, {"<i>.py": ""})
    markdown = project.warmstart("status", "--format", "markdown", *args).out
    kinds = {token.type for token in inline_tokens(markdown)}
    assert kinds == {"text", "code_inline", "strong_open", "strong_close"}
    assert "&lt;script&gt;b" in MARKDOWN.render(markdown)
    for text in (markdown, project.warmstart("status", *args).out):
        assert "[redacted" in text
        assert "\x1b" not in text


@pytest.mark.parametrize(
    ("env", "coloured"),
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_colour_is_used_only_where_it_is_welcome(project, monkeypatch, env, coloured):
    monkeypatch.setenv("TERM", "xterm")
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert ("\x1b[" in project.warmstart("status").out) == coloured


def test_a_narrow_window_loses_no_text(project, monkeypatch):
    start(
        project, objective="把用户列表改成游标分页" * 4, next=["Edit " + "a/" * 40 + " and go on"]
    )
    wide = project.warmstart("status").out
    monkeypatch.setenv("COLUMNS", "30")
    narrow = project.warmstart("status").out
    for line in narrow.splitlines():
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= 30
    assert "".join(narrow.split()) == "".join(wide.split())
