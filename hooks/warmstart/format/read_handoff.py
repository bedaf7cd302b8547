"""Read a handoff. A field is what stands under its heading, and nothing else is interpreted."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from warmstart.format.decision_entry import read_entries
from warmstart.format.document import HANDOFF_BLOCK, Block, Document, marked_ranges
from warmstart.format.headings import FieldNames, field_named, heading_for
from warmstart.format.inline import ITEM_TAGS
from warmstart.format.parsed import Decision, Handoff, Item, Section
from warmstart.format.vocabulary import is_filler

PROSE_FIELDS = ("objective", "files", "verification")
# Under another name beside its own heading, one of these is the author's note.
SINGLE_FIELDS = (*PROSE_FIELDS, "next", "plan")

_LINK_DEFINITION = r"\[[^\]\n]+\]: \S"


class FieldBlocks(NamedTuple):
    """Hold a field's heading, and the blocks up to the next heading of that level."""

    field: str
    heading: Block
    blocks: Sequence[Block]

    @property
    def end(self) -> int:
        """Return the last line that has content."""
        content = [block for block in self.blocks if block.kind != "rule"]
        return (content[-1] if content else self.heading).end


def read_handoff(document: Document, field_names: FieldNames, is_notes: bool = False) -> Handoff:
    """Read the fields of a file. Of a file of notes, read only warmstart's own block."""
    title = next((document.title(block) for block in document.blocks if block.level == 1), "")
    fields = find_fields(document, handoff_blocks(document, is_notes), field_names)
    return read_fields(document, fields)._replace(title=title, metadata=read_metadata(document)[1])


def handoff_blocks(document: Document, is_notes: bool) -> Sequence[Block]:
    """Return the blocks that hold the fields: those between warmstart's markers, if it has them."""
    if marked := marked_ranges(document, HANDOFF_BLOCK):
        return [block for block in document.blocks if block.line in marked[0][1:-1]]
    return () if is_notes else document.blocks


def find_fields(
    document: Document, blocks: Sequence[Block], field_names: FieldNames
) -> list[FieldBlocks]:
    """Return the sections that name a field. One inside another section is part of that."""
    named = [
        FieldBlocks(field, heading, body)
        for heading, body in _sections(document, blocks, field_names)
        if (field := field_named(document.title(heading), field_names))
    ]

    def has_own_name(each: FieldBlocks) -> bool:
        own = heading_for(each.field, field_names)
        return document.title(each.heading).casefold() == own.casefold()

    single = {each.field for each in named if each.field in SINGLE_FIELDS and has_own_name(each)}
    return [each for each in named if each.field not in single or has_own_name(each)]


def read_fields(document: Document, fields: Sequence[FieldBlocks]) -> Handoff:
    """Return the items and the decisions of these sections."""
    sections: list[Section] = []
    decisions: list[Decision] = []
    for each in fields:
        entries = read_entries(document, each.blocks) if each.field == "decisions" else []
        title, items = document.title(each.heading), _read_items(document, each, entries)
        sections.append(Section(each.field, title, each.heading.line, each.end, items))
        decisions += entries
    return Handoff("", tuple(sections), tuple(decisions), {})


def read_metadata(document: Document) -> tuple[Item | None, dict[str, str]]:
    """Return the first comment like `<!-- warmstart: key=value … -->`, and its keys and values."""
    for comment in document.comments:
        name, *settings = comment.text[4:-3].split() or [""]
        if name == "warmstart:" and settings and all("=" in setting for setting in settings):
            pairs = (setting.partition("=") for setting in settings)
            return comment, {unquote(key): unquote(value) for key, _, value in pairs}
    return None, {}


def own_list(document: Document, section: FieldBlocks) -> list[Block]:
    """Return the list or the paragraph directly under a heading, which a flag may replace.

    A sentence that leads into a list, a subsection and what follows the list are not part of it.
    """
    blocks = _content_blocks(document, section.blocks)
    if blocks and (first := blocks[0]).kind == "paragraph":
        leads_into_list = [block.kind for block in blocks[1:2]] == ["item"]
        if section.field in PROSE_FIELDS or is_filler(first.text) or not leads_into_list:
            return [first]
        blocks = blocks[1:]
    run: list[Block] = []
    for block in takewhile(lambda block: block.kind in ("item", "fence", "code"), blocks):
        if run and any(map(str.strip, document.lines[run[-1].end : block.line - 1])):
            break  # a link definition has ended the list
        run.append(block)
    while run and run[-1].kind != "item":
        run.pop()
    return run


def _sections(
    document: Document, blocks: Sequence[Block], field_names: FieldNames
) -> Iterator[tuple[Block, list[Block]]]:
    """Yield each outermost heading below the title, with the blocks under it."""
    titles = [block for block in blocks if block.level == 1]
    if len(titles) > 1 and field_named(document.title(titles[0]), field_names):
        titles = []  # the fields themselves have the highest level
    heading, body = None, list[Block]()
    for block in blocks:
        if block.level and block not in titles[:1] and block.level <= (heading or block).level:
            if heading:
                yield heading, body
            heading, body = block, []
        else:
            body.append(block)
    if heading:
        yield heading, body


def _read_items(
    document: Document, section: FieldBlocks, entries: Sequence[Decision]
) -> tuple[Item, ...]:
    """Return a section's items. A decision is one item, its title."""
    listed = {block.line for block in own_list(document, section)}
    in_entries = {line for entry in entries for line in range(entry.line, entry.end + 1)}
    items = [
        item._replace(tags=_read_tags(document, item), is_listed=block.line in listed)
        for block in _content_blocks(document, section.blocks)
        if not block.level and block.kind != "tag" and block.line not in in_entries
        for item in document.items(block)
    ]
    if section.field == "next" and listed:  # what follows the steps is a note on them
        items = [item for item in items if item.is_listed]
    items += [Item(entry.title, entry.line, entry.end, is_listed=False) for entry in entries]
    return tuple(sorted(items, key=lambda item: item.line))


def _read_tags(document: Document, item: Item) -> tuple[tuple[str, str], ...]:
    comments = (comment.text for comment in document.comments_between(item.line, item.end))
    found = next((text for text in comments if re.fullmatch(ITEM_TAGS, text)), "")
    pairs = (pair.partition("=") for pair in found[4:-3].split())
    return tuple((name, unquote(value)) for name, _, value in pairs)


def _content_blocks(document: Document, blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks without comments and link definitions, and with each paragraph whole."""
    content: list[Block] = []
    for block in blocks:
        is_link = block.kind == "paragraph" and re.match(_LINK_DEFINITION, block.text)
        if is_link or (block.kind == "comment" and not document.items(block)):
            continue
        last = content[-1] if content else None
        adjoins = last and last.kind in ("paragraph", "item") and last.end + 1 == block.line
        if last and adjoins and block.kind == "paragraph":  # the parser cut it off at a label
            content[-1] = last._replace(end=block.end)
        else:
            content.append(block)
    return content
