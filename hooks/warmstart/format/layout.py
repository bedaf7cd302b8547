"""Tell a file in warmstart's format from a team's own notes."""

from warmstart.config import FIELDS, Config
from warmstart.format.document import Block, Document, parse_document
from warmstart.format.headings import heading_for
from warmstart.format.read_handoff import find_fields

_ENTRY_LABELS = ("Id:", "Why:")


def is_standard_handoff(text: str, config: Config) -> bool:
    """Return whether a file has a heading for each required field, and is no log of sessions."""
    document = parse_document(text)
    fields = [each.field for each in find_fields(document, document.blocks, config.field_names)]
    is_repeated = any(fields.count(field) > 1 for field in ("objective", "next"))
    return {*fields} >= {*config.required_fields} and not is_repeated


def own_headings(text: str, config: Config) -> int:
    """Return how many fields a file has under the headings that warmstart writes."""
    titles = {block.text for block in parse_document(text).blocks if block.level == 2}
    return sum(heading_for(field, config.field_names) in titles for field in FIELDS)


def is_standard_log(text: str) -> bool:
    """Return whether a file is empty below its title, or has only standard entries."""
    document = parse_document(text)
    blocks = [block for block in document.blocks if block.level != 1 and block.kind != "comment"]
    starts = [number for number, block in enumerate(blocks) if block.level == 2]
    if not starts:
        return not blocks
    entries = (blocks[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    has_plain_opening = all(block.kind == "paragraph" for block in blocks[: starts[0]])
    return has_plain_opening and all(_has_labels(document, entry) for entry in entries)


def _has_labels(document: Document, entry: list[Block]) -> bool:
    bullets = (block for block in entry if block.kind == "item")
    return any(document.first_line(block).startswith(_ENTRY_LABELS) for block in bullets)
