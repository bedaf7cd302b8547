"""Cut a summary into the sections of a layout, however its titles are dressed."""

import re
from collections.abc import Iterator

from warmstart.actions.drafts.layouts import Layout
from warmstart.logbook.vocabulary import plain

Sections = dict[str, str]  # Markdown, by plain title

_TITLE = re.compile(r" {0,3}(#{1,6} )?[* ]*+(?:\d\\?\. )?(\**+[^\W\d][^:]{0,70})(?::\**(.*))?")
_HEADING = re.compile(r" {0,3}(#{1,6} )")
_TAG = re.compile(r"<(\w+_\w+)>")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


def by_tags(text: str, layout: Layout) -> Sections:
    """What each `<some_title>` holds. One that was cut off holds the rest."""
    tags = dict.fromkeys(tag for tag in _TAG.findall(text) if plain(tag) in layout.roles)
    return {plain(tag): between(text, tag) for tag in tags}


def between(text: str, tag: str) -> str:
    """What the first such tag holds."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def by_titles(text: str, layout: Layout) -> Sections:
    """What follows each `## Title`, `1. Title:`, `**Title**` or bare title.

    Numbered titles are not cut by a Markdown parser: their bodies are often not indented.
    """
    found: dict[str, list[str]] = {}
    body: list[str] = []
    level = 0
    for line in outside_fences(text):
        title, heading = _TITLE.fullmatch(line.rstrip()), _HEADING.match(line)
        name = plain(title[2]) if title and not line.lstrip().startswith("* ") else ""
        if title and name in layout.roles:
            body, level = found.setdefault(name, []), len(title[1] or "")
            body += ["", (title[3] or "").strip(), ""]
        elif heading and len(heading[1]) <= level:
            body, level = found.setdefault("", []), 0
            body.append(line)
        else:
            body.append(line)
    return {name: "\n".join(lines) for name, lines in found.items()}


def outside_fences(text: str) -> Iterator[str]:
    """Quoted code is of no use in a handoff, and may hold anything."""
    fence = ""
    for line in text.splitlines():
        mark = _FENCE.match(line)
        if mark and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        elif not fence:
            yield line
