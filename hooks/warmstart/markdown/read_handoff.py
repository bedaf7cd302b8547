"""Read a handoff or progress file, in whatever layout it has, into a `Handoff`.

Of the locations that hold a field, those that describe the present most certainly are kept. An item
that is a guess, or is not from the present, names its source.
"""

import re
from collections import Counter
from urllib.parse import unquote

from warmstart.config import FIELDS
from warmstart.markdown.document import Document, cell_text, parse_document
from warmstart.markdown.headings import NO_FIELD_NAMES, FieldNames
from warmstart.markdown.locations import Confidence, FieldLocation, Layout
from warmstart.markdown.model import Decision, Handoff, Item, Section
from warmstart.markdown.present import grows_at_top, is_finished, opening_lines
from warmstart.markdown.read_decisions import DecisionEntry, find_decision_entries

_LASTING_FIELDS = ("decisions", "avoid", "closes")  # these hold however old they are
_ADDITIVE_FIELDS = ("done", "pending", "waiting", "read", "skills", "exit_tests", *_LASTING_FIELDS)
_FIELDS_BY_STAGE = {"older": (), "finished": ("done",), "planned": ("pending",)}
_FILLED_IN = {"decisions": r"^None$", "verification": r"^Not run$|, code [0-9a-f]{12}"}
_ITEM_ID = r"\b[A-Z]{1,8}-\d+\b"
_QUOTED_LINES = 5  # from each end


def read_handoff(text: str, field_names: FieldNames = NO_FIELD_NAMES) -> Handoff:
    """Read the current state from `text`. `field_names` gives fields additional names."""
    document = parse_document(text)
    layout = Layout(document, field_names)
    current = current_locations(layout)
    sections: list[Section] = []
    decisions: list[Decision] = []
    for location in current:
        entries, source = decisions_at(document, location), _source(layout, location)
        items = _items_with_decision_titles(location, entries) if entries else location.items
        items = tuple(item._replace(source=item.source or source) for item in items)
        sections.append(Section(location.field, location.title, location.line, location.end, items))
        decisions += [entry.decision for entry in entries]
    title = next((document.title(block) for block in document.blocks if block.level == 1), "")
    handoff = Handoff(title, tuple(sections), tuple(decisions), read_metadata(document)[1])
    filled = {location.field for location in layout.locations if location.items} | layout.hinted
    is_sure = any(each.field == "next" and each.confidence >= Confidence.NAMED for each in current)
    return handoff._replace(
        past_fields=tuple(sorted(filled - {location.field for location in current})),
        excerpt=() if is_sure else _excerpt(layout),
    )


def read_metadata(document: Document) -> tuple[Item | None, dict[str, str]]:
    """Return the first comment like `<!-- warmstart: key=value … -->`, and its keys and values."""
    for comment in document.comments:
        name, *settings = comment.text[4:-3].split() or [""]
        if name == "warmstart:" and settings and all("=" in setting for setting in settings):
            pairs = (setting.partition("=") for setting in settings)
            return comment, {unquote(key): unquote(value) for key, _, value in pairs}
    return None, {}


def current_locations(layout: Layout) -> list[FieldLocation]:
    """Return the locations that make up the current state: the oldest entry's first.

    Steps keep the order of the file.
    """
    current = [location for field in FIELDS for location in _current_for(layout, field)]
    order = {entry.line: index for index, entry in enumerate(layout.added)}
    if grows_at_top(list(layout.log.values())):
        order |= {scope.line: -1 - scope.line for scope in layout.log.values()}

    def position(location: FieldLocation) -> tuple[int, int]:
        return -1 if location.field == "next" else order.get(location.scope.line, -1), location.line

    return sorted(current, key=position)


def decisions_at(document: Document, location: FieldLocation) -> list[DecisionEntry]:
    """Return the decisions at a location."""
    if location.field != "decisions":
        return []
    return find_decision_entries(document, location.children, is_log=False)


def _items_with_decision_titles(
    location: FieldLocation, entries: list[DecisionEntry]
) -> tuple[Item, ...]:
    """Return the items, with the lines of each multi-line decision replaced by its title."""
    multiline = [
        entry.decision
        for entry in entries
        if entry.node.kind == "heading" or (entry.is_certain and entry.node.children)
    ]
    covered = {line for decision in multiline for line in range(decision.line, decision.end + 1)}
    items = [item for item in location.items if item.line not in covered]
    items += [Item(decision.title, decision.line, decision.end) for decision in multiline]
    return tuple(sorted(items, key=lambda item: item.line))


def _current_for(layout: Layout, field: str) -> list[FieldLocation]:
    """Return the locations of one field. An added entry continues the present that it follows."""
    found = [location for location in layout.locations if location.field == field]
    is_lasting = field in ("pending", *_LASTING_FIELDS)  # what we recorded is open until closed
    lines = [entry.line for entry in (layout.added if is_lasting else layout.live_entries)]
    added = [location for location in found if location.scope.line in lines]
    if added and field not in _ADDITIVE_FIELDS:
        return added[-1:]
    stages = ("finished", "planned") if _has_first_release_edits(layout) else ()
    theirs = _without_repeated([e for e in found if _still_holds(e) or e.scope.stage in stages])
    if field == "pending":
        theirs = _without_fixed(layout, theirs)
    statuses = opening_lines(layout.document, layout.present, "status") if layout.present else []
    if field == "objective" and any(map(is_finished, statuses)):
        theirs = [location for location in theirs if location.scope.stage != "present"]
    return [*_most_confident(theirs), *added]


def _has_first_release_edits(layout: Layout) -> bool:
    """Return whether a file has the texts that the first release filled in when it wrote.

    That release wrote into any phase, so the present may be in a finished one.
    """
    return any(
        re.search(_FILLED_IN[each.field], item.text)
        for each in layout.locations
        if each.field in _FILLED_IN and each.scope.stage != "added"
        for item in each.items
    )


def _still_holds(location: FieldLocation) -> bool:
    """Return whether a location that the team wrote says something about the present."""
    stage, field = location.scope.stage, location.field
    if stage == "planned" and all(item.ticked for item in location.items):
        return field == "done"
    return stage != "added" and field in (*_FIELDS_BY_STAGE.get(stage, FIELDS), *_LASTING_FIELDS)


def _without_repeated(locations: list[FieldLocation]) -> list[FieldLocation]:
    """Demote the locations that share a name outside any entry: none is known to be the present.

    Their steps, objectives and results are left out, and their other items become guesses.
    """
    named = [each for each in locations if each.node and each.confidence == Confidence.NAMED]
    counts = Counter(each.title for each in named if each.items and each.scope.stage == "standing")
    kept = []
    for location in locations:
        if counts[location.title] < 2:
            kept.append(location)
        elif location.field in (*_ADDITIVE_FIELDS, "files"):
            title = cell_text(location.scope.title) or f"{location.title}, line {location.line}"
            kept.append(location._replace(confidence=Confidence.SUGGESTED, title=title))
    return kept


def _without_fixed(layout: Layout, locations: list[FieldLocation]) -> list[FieldLocation]:
    """Drop the guessed items that start with an id, such as "B-1", that is ticked off elsewhere."""
    ticked = (item.text for each in layout.locations for item in each.items if item.ticked)
    fixed = set(re.findall(_ITEM_ID, " ".join(ticked)))

    def is_open(item: Item) -> bool:
        return fixed.isdisjoint(re.findall(_ITEM_ID, item.text[:20]))

    return [
        each._replace(items=tuple(filter(is_open, each.items)))
        if each.confidence == Confidence.SUGGESTED
        else each
        for each in locations
    ]


def _most_confident(locations: list[FieldLocation]) -> list[FieldLocation]:
    """Return the most certain locations. An item moved by its checkbox displaces no other."""
    rivals = (each for each in locations if each.title or each.confidence < Confidence.NAMED)
    minimum = max((each.confidence for each in rivals), default=Confidence.IMPLIED)
    if minimum > Confidence.SUGGESTED and locations[0].field in _ADDITIVE_FIELDS:
        minimum = Confidence(minimum - 1)
    return [location for location in locations if location.confidence >= minimum]


def _source(layout: Layout, location: FieldLocation) -> str:
    """Return the title to quote with a location's items, or "" if they are surely current."""
    scope, latest = location.scope, layout.live_entries[-1:]
    is_present = scope.line == latest[0].line if latest else scope.stage == "present"
    is_ticked = location.field == "done" and not location.title
    if not is_present and scope.stage != "standing" and not is_ticked:
        return cell_text(scope.title)
    if location.confidence == Confidence.SUGGESTED:
        return location.title
    is_doubtful = _is_about_its_topic(layout, location) or _may_be_outdated(layout, location)
    return cell_text(scope.title) if is_doubtful else ""


def _may_be_outdated(layout: Layout, location: FieldLocation) -> bool:
    """Return whether a log entry says what is to do, though a heading outside the log does too."""
    if not location.scope.is_entry or location.field not in ("objective", "next", "pending"):
        return False
    standing = (each for each in layout.locations if each.scope.stage == "standing")
    named = (each for each in standing if each.confidence >= Confidence.NAMED)
    return any(
        each.field == location.field and each.node and each.node.is_section for each in named
    )


def _is_about_its_topic(layout: Layout, location: FieldLocation) -> bool:
    """Return whether a label stands under some topic, though its field has a heading elsewhere."""
    if location.scope.stage != "standing" or not location.node or location.node.is_section:
        return False
    nodes = (each.node for each in layout.locations if each.field == location.field)
    return any(node and node.is_section for node in nodes)


def _excerpt(layout: Layout) -> tuple[Item, ...]:
    """Return the first and last lines of the present, or of the file if that is not known."""
    lines, present = layout.document.lines, layout.present
    numbers = range(1, len(lines) + 1)
    if present and not layout.log[present].is_aside:
        numbers = range(present.line, present.end + 1)
    worded = [Item(lines[n - 1], n, n) for n in numbers if re.search(r"\w", lines[n - 1])]
    return (*worded[:_QUOTED_LINES], *worded[_QUOTED_LINES:][-_QUOTED_LINES:])
