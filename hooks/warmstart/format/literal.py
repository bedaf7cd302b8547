"""Write users' text into Markdown that a host renders, so that it stays text.

In a job summary or a comment the text may be a stranger's. None of it may become HTML, a link, an
image, a mention, a reference or a formula.
"""

import re
from collections.abc import Iterator

from warmstart.format.inline import as_code, code_and_comment_spans, code_spans
from warmstart.text.terminal import one_line

# Hosts look for these after rendering, when escapes are gone, and spare only code: addresses,
# mentions, formulas, references to issues, advisories and commits, and emoji.
_LINKED_BY_HOSTS = (
    r"(?i)://|www\.|[@$]|[#!%&~]\d|(?<![a-z\d])(?:(?:gh|cve)-\d|ghsa-|[0-9a-f]{7,64}(?![a-z\d]))"
    r"|:[\w+-]+:"
)
# Even when escaped, a backtick can close a code span. `literal_cell` escapes the pipes that remain.
_REFERENCES = {"`": "&#96;", "|": "&#124;"}


def literal_markdown(text: str) -> str:
    """Return one line of Markdown that shows `text` literally. Only its code spans stay markup.

    This removes no credentials: `display_line` does.
    """
    text = one_line(text)
    pieces, position = [], 0
    for start, end in code_and_comment_spans(text):
        if code := code_spans(text[start:end]):
            pieces += [*_escape_words(text[position:start]), as_code(code[0])]
            position = end
    pieces += _escape_words(text[position:])
    markdown = ""
    for piece in pieces:
        if markdown.endswith("`") and piece.startswith("`"):
            markdown += " "  # two code spans that touch would be read as one
        markdown += piece
    return markdown


def literal_cell(text: str) -> str:
    """Return `literal_markdown(text)` for a table, where a pipe ends the cell even inside code."""
    return literal_markdown(text).replace("|", r"\|")


def _escape_words(text: str) -> Iterator[str]:
    for word in re.split("( )", text):
        if re.search(_LINKED_BY_HOSTS, word):  # the punctuation around it stays outside the code
            start, end = len(word) - len(word.lstrip("(")), len(word.rstrip(").,;"))
            yield from filter(None, ("\\(" * start, as_code(word[start:end]), word[end:]))
        else:
            yield re.sub(r"[!-/:-@\[-`{-~]", _escape_character, word)


def _escape_character(match: re.Match[str]) -> str:
    """Escape a punctuation mark, unless it is harmless where it stands."""
    character, inside = match[0], match.start() > 0
    is_harmless = character in ",;'\"?" or (inside and character in ".-:/")
    opens_list = character == "." and match.string[: match.start()].isdigit()
    if is_harmless and not opens_list:
        return character
    return _REFERENCES.get(character, f"\\{character}")
