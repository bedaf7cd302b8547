"""Split a team's notes into passages, without interpreting them.

File trees, comments and whatever warmstart wrote in the file are left out. A code block goes with
the passage before it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from warmstart.format.decision_entry import label_key
from warmstart.format.document import (
    HANDOFF_BLOCK,
    Block,
    Document,
    cell_text,
    marked_ranges,
    parse_document,
)
from warmstart.format.parsed import Passage
from warmstart.text.hidden import strip_hidden
from warmstart.text.secrets import REDACTED, find_secrets

_TREE_BRANCHES = ("├─", "└─", "│", "┌─", "|--", "`--")
_CHECKBOX = r"(?:[-*+]|\d+[.)]) +\[([ xX])\](?!\S)"
_MAX_PARAGRAPH = 800  # characters; a longer one is split into its lines, as a plain log needs


def read_passages(text: str, *, is_markdown: bool = True) -> list[Passage]:
    """Return the team's headings, paragraphs, list items and table rows, without credentials."""
    document = parse_document(_redact_in_place(strip_hidden(text)))
    passages: list[Passage] = []
    headings: list[Block] = []
    for is_list, run in groupby(_team_blocks(document), lambda block: block.kind == "item"):
        blocks = list(run)
        for block in blocks:
            if block.level:
                headings = [above for above in headings if above.level < block.level]
            under = " > ".join(_heading(document, above) for above in headings[-2:])
            group = blocks[0].line if is_list else block.line if block.kind == "table" else 0
            for passage in _block_passages(document, block, is_markdown):
                if passage.text or not passages:
                    label, colon, _ = passage.text.partition(":")
                    is_status = bool(colon) and label_key(label) == "status"
                    passages.append(passage._replace(under=under, group=group, is_status=is_status))
                else:
                    code = f"{passages[-1].code}\n{passage.code}".strip("\n")
                    passages[-1] = passages[-1]._replace(precedes_code=True, code=code)
            if block.level:
                headings.append(block)
    return passages


def _redact_in_place(text: str) -> str:
    """Redact credentials, and keep the line breaks so that no line changes its number."""
    parts, position = [], 0
    for secret in find_secrets(text):
        breaks = "\n" * text.count("\n", max(position, secret.start), secret.end)
        parts += [text[position : secret.start], REDACTED, breaks]
        position = max(position, secret.end)
    return "".join(parts) + text[position:]


def _team_blocks(document: Document) -> Iterator[Block]:
    """Yield the top-level blocks, except warmstart's fields and its decision entries."""
    ours = {line for block in marked_ranges(document, HANDOFF_BLOCK) for line in block}
    blocks = [block for block in document.blocks if block.kind != "comment"]
    for number, block in enumerate(blocks):
        if block.level:
            below = (blocks[later] for later in range(number + 1, len(blocks)))
            labels = list(takewhile(lambda each: _is_labelled(document, each), below))
            if labels and document.first_line(labels[0]).startswith("Id: "):
                ours.update(range(block.line, labels[-1].end + 1))
        if block.line not in ours:
            yield block


def _is_labelled(document: Document, block: Block) -> bool:
    """Return whether a block is a bullet such as `Applies to: …`, with at most two words first."""
    label, colon, _ = document.first_line(block).partition(":")
    return block.kind == "item" and bool(colon) and label.count(" ") < 2


def _heading(document: Document, block: Block) -> str:
    return f"{'#' * block.level} {document.title(block)}"


def _block_passages(document: Document, block: Block, is_markdown: bool) -> Iterator[Passage]:
    """Yield the passages of a block. That of a code block has no `text`."""
    if block.level:
        yield Passage(block.line, block.end, _heading(document, block), is_heading=True)
    elif block.kind == "row":
        yield Passage(
            block.line, block.end, " | ".join(map(cell_text, block.cells)), starts_item=True
        )
    elif block.kind == "item":
        parts = (_block_passages(document, child, is_markdown) for child in block.children)
        yield from _item_passages([passage for part in parts for passage in part])
    elif block.kind in ("quote", "table"):
        for child in block.children:
            yield from _block_passages(document, child, is_markdown)
    elif block.kind in ("paragraph", "front") or (block.kind == "code" and not is_markdown):
        yield from _text_passages(document, block)
    elif block.kind in ("fence", "code", "tag"):
        yield _code_passage(block, document.lines[block.line - 1 : block.end])


def _code_passage(block: Block, lines: Sequence[str] = ()) -> Passage:
    kept = (line for line in lines if line.strip() and not _is_tree_branch(line))
    return Passage(block.line, block.end, "", precedes_code=True, code="\n".join(kept))


def _is_tree_branch(line: str) -> bool:
    return line.lstrip().startswith(_TREE_BRANCHES)


def _item_passages(passages: list[Passage]) -> list[Passage]:
    """Mark the passages of a list item with its start and the state of its checkbox."""
    if not passages or not (first := passages[0]).text:
        return passages
    box = match[1] if (match := re.match(_CHECKBOX, first.text)) else ""
    passages = [first._replace(starts_item=True, is_unticked=box == " "), *passages[1:]]
    if box.strip() and not any(each.is_unticked for each in passages):
        return [each._replace(is_ticked=True) for each in passages]
    return passages


def _text_passages(document: Document, block: Block) -> Iterator[Passage]:
    """Yield a paragraph as one passage, with its list marker and the depth of its list."""
    lines = {
        number: line
        for number in range(block.line, block.end + 1)
        if (line := document.lines[number - 1]).strip(" -") and not _is_tree_branch(line)
    }
    if sum(map(len, lines.values())) > _MAX_PARAGRAPH:
        yield from (Passage(number, number, line.strip()) for number, line in lines.items())
    elif lines:
        first = lines[min(lines)].expandtabs(4)
        text = " ".join(word for line in lines.values() for word in line.lstrip("> ").split())
        yield Passage(min(lines), max(lines), text, indent=len(first) - len(first.lstrip()))
    if any(map(_is_tree_branch, document.lines[block.line - 1 : block.end])):
        yield _code_passage(block)
