"""Decision logs and ADR files, read into `Decision`s."""

import re

from warmstart.logbook.blocks import Block
from warmstart.logbook.document import Document, parse
from warmstart.logbook.inline import code_spans
from warmstart.logbook.records import Decision
from warmstart.logbook.vocabulary import plain


def read_decisions(text: str) -> tuple[Decision, ...]:
    """The entries of a decision log."""
    document = parse(text)
    return tuple(entries(document, tuple(b for b in document.blocks if b.level != 1)))


def read_adr(text: str, file_name: str) -> Decision | None:
    """The decision in one file of an ADR folder."""
    document = parse(text)
    found = entries(document, document.blocks)
    return found[0] if found else None


def entries(document: Document, blocks: tuple[Block, ...]) -> list[Decision]:
    level = min((block.level for block in blocks if block.level), default=-1)
    groups: list[list[Block]] = []
    for block in blocks:
        if block.level == level:
            groups.append([])
        if groups:
            groups[-1].append(block)
    return [_entry(document, group) for group in groups]


def _entry(document: Document, group: list[Block]) -> Decision:
    title, parts = document.title(group[0]), dict[str, list[str]]()
    for item in (item for block in group[1:] for item in document.items(block)):
        label = re.match(r"(Id|Why|Rejected|Applies to|Supersedes|Status):\s*", item.text)
        parts.setdefault(label[1] if label else "", []).append(
            item.text[label.end() if label else 0 :]
        )
    return Decision(
        parts.get("Id", [plain(title).replace(" ", "-")])[0],
        title,
        "\n\n".join(parts.get("Why", parts.get("", []))),
        tuple(parts.get("Rejected", ())),
        tuple(glob for text in parts.get("Applies to", ()) for glob in code_spans(text)),
        tuple(parts.get("Supersedes", ())),
        "superseded" in parts.get("Status", ()),
        group[0].line,
        group[-1].end,
    )
