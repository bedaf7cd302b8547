"""Edits to logbook files: text in, text out, and no byte changed that the edit does not own."""

from collections.abc import Mapping, Sequence

from warmstart.logbook.document import parse
from warmstart.logbook.editing import Edit, after, apply
from warmstart.logbook.escaping import escape, one_line
from warmstart.logbook.inline import as_code
from warmstart.logbook.marks import find_marks, marks_comment
from warmstart.logbook.places import HEADINGS, NO_NAMES, FieldNames
from warmstart.logbook.reader import read_handoff
from warmstart.logbook.records import Decision, Item, Section
from warmstart.logbook.wording import is_nothing, is_placeholder


def new_handoff(title: str, field_names: FieldNames = NO_NAMES) -> str:
    """A title and the seven required headings."""
    return f"# {one_line(title)}\n" + "".join(f"\n## {h}\n" for h in list(HEADINGS.values())[:7])


def set_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_NAMES
) -> str:
    """Replace what `field` holds."""
    return _change(text, field, read_handoff(text, field_names).items(field), items, field_names)


def append_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_NAMES
) -> str:
    """Add to `field`."""
    return (
        _change(text, field, _fillers(text, field, field_names), items, field_names)
        if items
        else text
    )


def remove_items(
    text: str, field: str, items: Sequence[Item], field_names: FieldNames = NO_NAMES
) -> str:
    """Take items out of `field`."""
    left = set(read_handoff(text, field_names).items(field)) - set(items)
    return _change(text, field, items, [] if left else ["None"], field_names) if items else text


def set_marks(text: str, marks: Mapping[str, str], field_names: FieldNames = NO_NAMES) -> str:
    """Replace the marks."""
    document = parse(text)
    old, lines = find_marks(document)[0], [marks_comment(marks)] if marks else []
    title = document.blocks[0].end if document.blocks and document.blocks[0].level == 1 else 0
    return apply(text, [Edit(old.line, old.end, lines) if old else after(title, lines)])


def add_decision(
    text: str, decision: Decision, *, in_handoff: bool, field_names: FieldNames = NO_NAMES
) -> str:
    """Add a decision to a handoff or a log."""
    if not in_handoff:
        text = text or "# Decisions\n"
        return apply(text, [after(len(parse(text).lines), ["", *_entry(decision, "##")])])
    text = _change(text, "decisions", _fillers(text, "decisions", field_names), [], field_names)
    section = _sections(text, "decisions", field_names)[-1]
    return apply(text, [after(section.end, [""] * bool(section.items) + _entry(decision, "###"))])


def replace_decision(
    text: str, old: Decision, new: Decision, field_names: FieldNames = NO_NAMES
) -> str:
    """Put `new` in the place of `old`."""
    return apply(
        text, [Edit(old.line, old.end, _entry(new, parse(text).lines[old.line - 1].split()[0]))]
    )


def new_adr(decision: Decision, like: str | None, field_names: FieldNames = NO_NAMES) -> str:
    """A file for an ADR folder."""
    return "\n".join(_entry(decision, "#")) + "\n"


def _entry(decision: Decision, hashes: str) -> list[str]:
    parts = [("Id", decision.id), ("Why", decision.why)]
    parts += [("Rejected", each) for each in decision.rejected]
    parts += [("Applies to", ", ".join(map(as_code, decision.applies_to)))]
    parts += [("Supersedes", each) for each in decision.supersedes]
    parts += [("Status", "superseded" * decision.superseded)]
    body = [line for name, value in parts if value for line in _item("- ", f"{name}: {value}")]
    return [f"{hashes} {one_line(decision.title)}", *body]


def _item(marker: str, text: str) -> list[str]:
    first, *rest = escape(text.strip()).split("\n")
    return [marker + first, *(line and " " * len(marker) + line for line in rest)]


def _fillers(text: str, field: str, names: FieldNames) -> list[Item]:
    items = read_handoff(text, names).items(field)
    return items if all(is_nothing(i.text) or is_placeholder(i.text) for i in items) else []


def _sections(text: str, field: str, names: FieldNames) -> list[Section]:
    return [each for each in read_handoff(text, names).sections if each.field == field]


def _change(
    text: str, field: str, gone: Sequence[Item], new: Sequence[str], names: FieldNames
) -> str:
    handoff, order = read_handoff(text, names), list(HEADINGS)
    if not _sections(text, field, names):
        ends = [s.end for s in handoff.sections if order.index(s.field) < order.index(field)]
        text = apply(
            text, [after(max(ends, default=len(parse(text).lines)), ["", f"## {HEADINGS[field]}"])]
        )
    section, decisions = _sections(text, field, names)[-1], {d.line for d in handoff.decisions}
    gone = [item for item in gone if item.line not in decisions]
    kept = [item for item in section.items if item not in gone]
    prose = field in ("objective", "files", "verification") or all(map(is_nothing, new))
    prose = prose and not kept and len(new) == 1 and "\n" not in new[0]
    lines = []
    for number, each in enumerate(new, len(kept) + 1):
        lines += _item("" if prose else f"{number}. " if field == "next" else "- ", each)
    return apply(text, [*(Edit(item.line, item.end) for item in gone), after(section.end, lines)])
