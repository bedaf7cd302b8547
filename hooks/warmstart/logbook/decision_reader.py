"""Decision logs and ADR files, read into `Decision`s."""

from warmstart.logbook.document import Document, cell_text, parse
from warmstart.logbook.reading.entries import find_entries
from warmstart.logbook.reading.entry import Entry, decision, first, gather, key_of
from warmstart.logbook.reading.front_matter import front_matter
from warmstart.logbook.reading.outline import outline
from warmstart.logbook.reading.titles import Title, file_id, split_title
from warmstart.logbook.records import Decision


def read_decisions(text: str) -> tuple[Decision, ...]:
    """The entries of a decision log."""
    return tuple(entry.decision for entry in log_entries(parse(text)))


def log_entries(document: Document) -> list[Entry]:
    """The entries of a decision log, with the parts that hold them."""
    parts = outline(document, document.blocks)
    headings = [part for part in parts if part.shape == "heading"]
    if headings and headings[0].rank == 1 and not split_title(headings[0].name).id:
        keys = {key_of(child.name) for child in headings[0].parts}
        if len(headings) == 1 or not keys & {"why", "id"}:  # it is the title of the file
            position = parts.index(headings[0])
            parts[: position + 1] = headings[0].parts
    return find_entries(document, parts)


def read_adr(text: str, file_name: str) -> Decision | None:
    """The decision in one file of an ADR folder; None if the file has no title."""
    document = parse(text)
    parts = outline(document, document.blocks)
    headings = [part for part in parts if part.shape == "heading"]
    heading = next((part for part in headings if part.rank == 1 or not key_of(part.name)), None)
    body = [*heading.parts, *parts[parts.index(heading) + 1 :]] if heading else parts
    keys = {key_of(key.name): [item.text for item in key.items] for key in front_matter(document)}
    facts = {name: texts for name, texts in keys.items() if name} | gather(document, body)
    if not (raw := heading.name if heading else first(facts, "title")):
        return None
    title = split_title(raw)
    if first(facts, "id") not in ("", title.id) and not title.number:
        title = Title(cell_text(raw))
    title = title._replace(id=title.id or file_id(file_name))
    found = decision(title, facts, heading.line if heading else 1, parts[-1].end)
    return found._replace(id=found.id if first(facts, "id") else title.id)
