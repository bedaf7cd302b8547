"""A decision as lines of Markdown, in a given style."""

import re
from collections.abc import Collection, Iterator

from warmstart.logbook.escaping import ESCAPINGS, Escaping, in_cell
from warmstart.logbook.inline import as_code
from warmstart.logbook.records import Decision
from warmstart.logbook.vocabulary import preferred
from warmstart.logbook.writing.entry_style import NAME, EntryStyle
from warmstart.logbook.writing.list_style import hang
from warmstart.logbook.writing.value_edits import cell, with_cell

Keys = Collection[str] | None  # the parts to write; None for all


def renderings(decision: Decision, style: EntryStyle) -> Iterator[list[str]]:
    """The lines of `decision`, from the most faithful to `style` to the surest to read back."""
    if style.columns:
        blank = "|" + " |" * len(style.columns)
        yield from ([entry_row(blank, decision, style, how)] for how in ESCAPINGS)
        return
    light, full, armoured = ESCAPINGS
    ours = EntryStyle(style.opener)
    yield entry_lines(decision, style, light)
    yield entry_lines(decision, style._replace(prefix="", is_dated=False), full)
    yield entry_lines(decision, ours, full)
    yield entry_lines(decision, ours, armoured)


def entry_lines(
    decision: Decision, style: EntryStyle, how: Escaping, keys: Keys = None
) -> list[str]:
    """The line of the title, and then the labelled parts."""
    title, facts = how.line(decision.title), _facts(decision, style, keys)
    if style.is_dated and style.date:
        title = style.date + style.separator + title
    if prefix := {"id": decision.id, "date": _date(decision, style)}.get(style.prefix):
        title = prefix + style.separator + title
        facts = [fact for fact in facts if fact != ("id", prefix)]
    parts = [_part(style, key, text, how) for key, text in facts]
    if not style.opener.startswith("#"):
        return hang(style.opener, "\n".join([f"**{title}**", *map("\n".join, parts)]))
    lines = [style.opener + title]
    for number, part in enumerate(parts):
        lines += [""] * (style.gap_between if number else style.gap_below_title) + part
    return lines


def _part(style: EntryStyle, key: str, text: str, how: Escaping) -> list[str]:
    name = style.name(key)
    label = style.label.replace(NAME, name)
    if label.startswith("#"):
        label = f"{name}: " if key in ("id", "date") else f"{label}\n\n"
    elif not label.endswith("："):
        label += " "
    if marker := re.match(r"[ \t]*[-+*] ", label):
        return hang(marker[0], label[marker.end() :] + how.item(text))
    return (label + how.prose(text)).split("\n")


def entry_row(
    row: str, decision: Decision, style: EntryStyle, how: Escaping, keys: Keys = None
) -> str:
    """`row`, filled in. A part that has no column goes, with its label, under the title."""
    home = next(
        (key for key in ("title", "decision", "") if key in style.columns), style.columns[0]
    )
    cells = {home: [in_cell(how.line(decision.title))]}
    if keys is not None and "title" not in keys:
        cells[home] = [cell(row, style.columns.index(home))]
    for key, text in _facts(decision, style, keys):
        column, label = (key, "") if key in style.columns else (home, f"{style.name(key)}: ")
        cells.setdefault(column, []).append(label + in_cell(how.line(text)))
    for key, lines in cells.items():
        row = with_cell(row, style.columns.index(key), lines)
    return row


def _facts(decision: Decision, style: EntryStyle, keys: Keys) -> list[tuple[str, str]]:
    status = "superseded" if decision.superseded else "accepted" if "status" in style.names else ""
    has_context_only = "context" in style.names and "why" not in style.names and keys is None
    has_sections = style.label.startswith("#")
    facts = [
        ("id", decision.id),
        ("date", _date(decision, style) if "date" in style.names else ""),
        ("status", status and preferred(status, style.language)),
        ("context" if has_context_only else "why", decision.why),
        ("decision", decision.title if has_sections and "decision" in style.names else ""),
        *(("rejected", each) for each in decision.rejected),
        ("applies_to", ", ".join(map(as_code, decision.applies_to))),
        *(("supersedes", each) for each in decision.supersedes),
    ]
    return [(key, text) for key, text in facts if text and (keys is None or key in keys)]


def _date(decision: Decision, style: EntryStyle) -> str:
    """The date with which our own ids begin."""
    return decision.id[:10] if re.match(r"\d{4}-\d\d-\d\d", decision.id) else style.date
