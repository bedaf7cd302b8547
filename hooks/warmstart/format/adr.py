"""Read one file of a folder of decision records, in the layout of adr-tools, MADR or warmstart."""

from warmstart.format.decision_entry import (
    Labelled,
    build_decision,
    first_text,
    label_key,
    read_labels,
)
from warmstart.format.decision_ids import Title, id_from_file_name, split_title
from warmstart.format.document import Document, cell_text, parse_document, strip_comments
from warmstart.format.parsed import Decision

_MAX_FRONT_MATTER_LENGTH = 20_000


def read_record(text: str, file_name: str) -> Decision | None:
    """Return the decision in a record, or None if it has no title.

    A record's title is often only a topic, so the reason opens with what it rules.
    """
    document = parse_document(text)
    blocks = document.blocks
    titles = (b for b in blocks if b.level == 1 or (b.level and not label_key(document.title(b))))
    heading = next(titles, None)
    body = blocks[blocks.index(heading) + 1 :] if heading else blocks
    labelled = _front_matter(document) | read_labels(document, body)
    if not (raw := strip_comments(heading.text) if heading else first_text(labelled, "title")):
        return None
    title, file_id = split_title(raw), id_from_file_name(file_name)
    is_numbered = title.number and title.number.lstrip("0") == file_id.lstrip("0")
    if first_text(labelled, "id") not in ("", title.id) and not is_numbered:  # all of it is title
        title = Title(cell_text(raw))
    title = title._replace(id=title.id or file_id)
    record = build_decision(title, labelled, heading.line if heading else 1, blocks[-1].end)
    known = f"{record.title}. {record.why}"
    ruling = [part for part in labelled.get("decision", ()) if part not in known]
    return record._replace(why="\n\n".join([*ruling, record.why]).strip())


def _front_matter(document: Document) -> Labelled:
    """Return the texts in the front matter by key, or none if it is not a YAML mapping."""
    if not document.blocks or document.blocks[0].kind != "front":
        return {}
    from ruamel.yaml import YAML  # slow to import
    from ruamel.yaml.error import YAMLError

    source = "\n".join(document.lines[1 : document.blocks[0].end - 1])
    try:
        settings = YAML(typ="base", pure=True).load(source[:_MAX_FRONT_MATTER_LENGTH])
    except (YAMLError, RecursionError, TypeError):
        return {}
    labelled = {}
    for name, value in settings.items() if isinstance(settings, dict) else ():
        values = value if isinstance(value, list) else [value]
        texts = [text.strip() for text in values if isinstance(text, str)]
        if texts := [text for text in texts if text not in ("", "~", "null")]:
            labelled[label_key(str(name))] = texts
    labelled.pop("", None)
    return labelled
