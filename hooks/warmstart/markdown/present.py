"""Tell the present from the past in a file that is a session log or a plan in phases.

The newest entry, or the first unfinished phase, is the present.
"""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from warmstart.markdown.document import Document, walk_blocks
from warmstart.markdown.headings import (
    FieldMatcher,
    is_newest_first,
    newest_first,
    parse_timestamp,
    parse_timestamps,
    session_number,
    starts_log_entry,
)
from warmstart.markdown.outline import Node, build_outline
from warmstart.markdown.read_decisions import node_key
from warmstart.markdown.vocabulary import (
    has_hint,
    is_template,
    normalize_heading,
    normalize_name,
    phrases,
)

# "standing" is outside every entry and phase. "added" is an entry that warmstart added.
Stage = Literal["standing", "present", "older", "finished", "planned", "added"]

# These comments enclose an entry that warmstart added to a file in another layout.
ENTRY_START = "<!-- warmstart: entry "
ENTRY_END = "<!-- warmstart: end -->"

_PHASE = r"[\W\d]{0,6}(?:\w+ )??(?P<word>[^\W\d]+?) ?#?(?P<id>(?P<number>\d+)(?:\.\d+|[a-zA-Z]\b)?)"
_ASIDE_SHARE = 0.1  # entries or phases that fill less of a file do not say what it is about


class Scope(NamedTuple):
    """Hold the entry, phase or topic that a part of a file belongs to."""

    title: str = ""
    stage: Stage = "standing"
    line: int = 0
    is_entry: bool = False  # it has a date or a session number
    is_aside: bool = False


class AddedEntry(NamedTuple):
    """Hold an entry that warmstart added, and a key for the entry or phase that it followed."""

    heading: Node
    line: int
    end: int
    follows: str


def added_entries(document: Document) -> list[AddedEntry]:
    """Return the entries that warmstart added, oldest first."""
    entries, blocks = [], document.blocks
    for index, (start, heading) in enumerate(pairwise(blocks)):
        marker = document.source[start.line - 1]
        if marker.startswith(ENTRY_START) and heading.level:
            inside, end = [heading], heading.end
            for block in blocks[index + 2 :]:
                if 0 < block.level <= heading.level:  # the closing comment has been deleted
                    break
                end = block.end
                if document.source[block.line - 1].strip() == ENTRY_END:
                    break
                inside.append(block)
            follows = marker.removeprefix(ENTRY_START).partition(" ")[0]
            entries.append(AddedEntry(build_outline(document, inside)[0], start.line, end, follows))
    return sorted(entries, key=lambda entry: parse_timestamp(entry.heading.name))


def entry_scopes(
    document: Document, nodes: Sequence[Node], matcher: FieldMatcher
) -> dict[Node, Scope]:
    """Return the scope of each sibling that opens an entry or a phase, in file order."""
    headings = [
        node for node in nodes if node.kind in ("heading", "banner") and not is_template(node.name)
    ]
    titles = {node: title for node in headings if (title := _entry_title(document, node, matcher))}
    titles = titles or {node: title for node in nodes if (title := _dated_bullet(document, node))}
    for above, node in pairwise(nodes):
        is_undated = above in titles and not above.children and not parse_timestamp(titles[above])
        if is_undated and above.kind == "heading" and parse_timestamp(titles.get(node, "")):
            titles[above] += " " + titles.pop(node)  # "## Session 2" above "## Date: …"
    opening = " ".join(document.lines[: next(iter(titles)).line - 1] if titles else ())
    order = newest_first(list(titles.values()), opening)
    stages: dict[Node, Stage] = {
        node: "present" if index == order[0] else "older" for index, node in enumerate(titles)
    }
    topics = [node for node in headings if not matcher.exact_field(node.name)]
    stages |= _phase_stages(document, topics, titles)
    for node in topics:
        if normalize_name(node.name) in phrases("past"):
            stages[node] = "older"
    span = max((node.end for node in stages), default=0) - min((n.line for n in stages), default=0)
    is_aside = span + 1 < _ASIDE_SHARE * len(document.lines) and all(n.rank > 2 for n in stages)
    return {
        node: Scope(titles.get(node, node.name), stage, node.line, node in titles, is_aside)
        for node in nodes
        if (stage := stages.get(node))
    }


def extend_scopes(nodes: Sequence[Node], scopes: dict[Node, Scope]) -> dict[Node, Scope]:
    """Extend each scope to the headings that follow it at its own level.

    Headings after the last entry stand alone, unless that entry is only a title or other entries
    have them too.
    """
    extended, last = dict(scopes), next(reversed(scopes), None)
    opener, names = None, set()
    for node in nodes:
        if node in scopes:
            opener = node
        elif opener and opener.kind == node.kind == "heading":
            stands_alone = opener is last and opener.children and node.name not in names
            if not stands_alone:
                extended[node] = scopes[opener]
                names.add(node.name)
    return extended


def grows_at_top(scopes: Sequence[Scope]) -> bool:
    """Return whether a log with these entries grows at the top."""
    dates = parse_timestamps([scope.title for scope in scopes])
    numbers = [session_number(scope.title) or 0 for scope in scopes]
    if is_newest_first(dates, numbers):
        return True
    return len(scopes) > 1 and scopes[0].stage == "present" and scopes[1].stage == "older"


def is_finished(title: str) -> bool:
    """Return whether a title marks its work as finished: "Search ✅", "Search (complete)"."""
    words = normalize_heading(title)
    if has_hint("pending!", words) or has_hint("started", words) or re.search(r"\b\d\d?%", title):
        return False
    is_said = has_hint("finished", words) and not has_hint("pending~", words)
    return is_said or bool(re.search(r"[✅✔✓☑]|\[[xX]\]|^~~", title))


def _phase_stages(
    document: Document, headings: Sequence[Node], entries: Container[Node]
) -> dict[Node, Stage]:
    """Return the stage of each phase, or nothing if the file does not say how far it has got."""
    numbered = {node: match for node in headings if (match := _match_phase(node.name))}
    phases = [
        node
        for node in headings
        if node in numbered or (is_finished(node.name) and node not in entries)
    ]
    if len(phases) < 2 or all(parse_timestamp(node.name) for node in phases):
        return {}
    if is_newest_first([], [int(match["number"]) for match in numbered.values()]):
        phases.reverse()
    statuses = {node: _status(document, node) for node in phases}
    if not any(statuses.values()):
        return {}
    # A heading with no status only continues the phase with the same number that has one.
    ids = {node: match["id"].lower() for node, match in numbered.items()}
    stated = {ids[node] for node in numbered if statuses[node]}
    phases = [node for node in phases if statuses[node] or ids.get(node) not in stated]
    # Any other phase with no status is finished if a later one has been reached.
    reached = [node for node in numbered if statuses[node] in ("finished", "started")]
    last = max(map(phases.index, reached), default=0)
    unfinished = [
        node
        for index, node in enumerate(phases)
        if statuses[node] != "finished" and (statuses[node] or index >= last)
    ]
    started = [node for node in unfinished if statuses[node] == "started"]
    stages: dict[Node, Stage] = dict.fromkeys(phases, "finished")
    stages.update((node, "planned") for node in unfinished)
    stages.update((node, "present") for node in (started or unfinished)[:1])
    return stages


def _match_phase(title: str) -> re.Match[str] | None:
    """Match a title like "Phase 2b: search", whose `id` is "2b" and whose `number` is 2."""
    match = re.match(_PHASE, title[:60])
    return match if match and normalize_heading(match["word"]) in phrases("phase") else None


def opening_lines(document: Document, node: Node, key: str) -> list[str]:
    """Return the lines at the top of an entry or a phase whose label has `key`, such as "date"."""
    labels = (child for child in node.children[:3] if node_key(child) == key)
    return [document.lines[label.line - 1] for label in labels]


def _status(document: Document, phase: Node) -> Literal["finished", "started", "open", ""]:
    """Return what a phase's title, its "Status" line or its checkboxes say about it."""
    for text in (_without_subject(phase.name), *opening_lines(document, phase, "status")):
        if is_finished(text):
            return "finished"
        if has_hint("started", normalize_heading(text)) or re.search("[🚧🔄]", text):
            return "started"
    boxes = set(_checkboxes(document, phase)) - {""}
    if not boxes:
        return ""
    return "finished" if boxes <= {"x", "X"} else "open"


def _without_subject(title: str) -> str:
    """Remove the words after a phase's number, unless they end in a status or have a date.

    "Phase 2: Complete the checkout" is not finished, and "Phase 3: Active users" has not started.
    """
    subject = re.search(r"(?<=\d)[a-z]?[\s:.—–-]+((?:[^\W\d]+[ '/-])+)([^\W\d]+)", title[:160])
    if not subject or parse_timestamp(title):
        return title
    words, start = normalize_heading(subject[1] + subject[2]), normalize_heading(subject[1])
    if any(has_hint(key, words) and not has_hint(key, start) for key in ("finished", "started")):
        return title
    return title.replace(subject[0], " ", 1)


def _checkboxes(document: Document, node: Node) -> Iterator[str]:
    yield from map(document.checkbox, walk_blocks((node.block,)))
    for child in node.children:
        yield from _checkboxes(document, child)


def _entry_title(document: Document, node: Node, matcher: FieldMatcher) -> str:
    """Return the text that has a log entry's date or number, or "" if `node` opens no entry."""
    if matcher.exact_field(node.name) not in (None, "done"):  # as in "Next steps (2026-03-01)"
        return ""
    if parse_timestamp(node.name):
        return node.name[:150]
    first, *later = re.split(r"(?:—|–|\(|\|| -) ?", node.name[:160])
    # After the first clause, as in "Summary (session 4)", only the word "session" counts.
    later = [text for text in later if session_number(text) and text.lower().startswith("ses")]
    numbered = [first] if session_number(first) is not None else later
    dates = opening_lines(document, node, "date")
    return " ".join([numbered[0][:100], *dates]) if numbered else ""


def _dated_bullet(document: Document, node: Node) -> str:
    if node.kind != "bullet" or document.checkbox(node.block):
        return ""
    text = document.first_line(node.block)[:60]
    return text if starts_log_entry(text) else ""
