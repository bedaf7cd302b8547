"""Everything that `recall` searches, as documents made of passages."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from warmstart.briefing import catalogue
from warmstart.briefing.catalogue import Known
from warmstart.briefing.lasting import decisions_in_prose
from warmstart.briefing.words import safe, safe_line
from warmstart.errors import WarmstartError
from warmstart.logbook.inline import code_spans
from warmstart.logbook.ledger import Ledger, real_items
from warmstart.logbook.memory import read_memory
from warmstart.logbook.records import Decision, Handoff
from warmstart.logbook.store import Logbook
from warmstart.text.lines import lines_of

HISTORY = 3000  # commits searched for handoffs that the tree does not hold
FIELDS = ("done", "pending", "next", "avoid", "read")

Kind = Literal["decision", "handoff", "memory"]


class Document(NamedTuple):
    """A decision, a handoff or a memory. The first passage is its title; all are safe to print."""

    kind: Kind
    id: str
    source: str
    passages: list[str]
    decision: Decision | None = None
    files: tuple[str, ...] = ()


def documents(logbook: Logbook) -> list[Document]:
    """Newest first, so that of two equal matches the newer wins."""
    ledger = Ledger(logbook)
    known = handoffs(logbook, HISTORY)
    parsed = list(_parsed(logbook, known))
    return [
        *_decisions(ledger, parsed),
        *(_handoff(entry, handoff) for entry, handoff in parsed),
        *_memories(logbook),
    ]


def handoffs(logbook: Logbook, commits: int = -1) -> list[Known]:
    """Those in the tree, and those that only the newest `commits` hold; newest first."""
    present = catalogue.in_tree(logbook)
    names = {f"{logbook.config.paths.handoffs}/{entry.id}.md" for entry in present}
    others = {p: v for p, v in catalogue.versions(logbook, commits).items() if p not in names}
    found = [*present, *catalogue.in_history(logbook, others)]
    return sorted(found, key=lambda entry: entry.id, reverse=True)


def _parsed(logbook: Logbook, known: Iterable[Known]) -> Iterator[tuple[Known, Handoff]]:
    for entry in known:
        with contextlib.suppress(WarmstartError):  # the ledger has reported the tree's own faults
            yield entry, logbook.parse(entry.text, entry.path)


def _decisions(ledger: Ledger, parsed: Iterable[tuple[Known, Handoff]]) -> list[Document]:
    found = [(each.decision, each.path) for each in reversed(ledger.decisions())]
    seen = {(decision.id, decision.title) for decision, _ in found}
    replaced = {old.casefold() for decision, _ in found for old in decision.supersedes}
    for entry, handoff in parsed:
        for decision in handoff.decisions:
            if (decision.id, decision.title) not in seen:
                superseded = decision.superseded or decision.id.casefold() in replaced
                found.append((decision._replace(superseded=superseded), _source(entry)))
    return [_decision(decision, path) for decision, path in found]


def _decision(decision: Decision, path: str) -> Document:
    details = [
        ("Why", decision.why),
        *(("Rejected", each) for each in decision.rejected),
        ("Applies to", ", ".join(decision.applies_to)),
        ("Supersedes", ", ".join(decision.supersedes)),
    ]
    passages = [decision.title, *(f"{label}: {text}" for label, text in details if text)]
    name, source = safe_line(decision.id), safe_line(path)
    return Document("decision", name, source, [*map(safe_line, passages)], decision)


def _handoff(entry: Known, handoff: Handoff) -> Document:
    objective = " ".join(item.text for item in real_items(handoff, "objective"))
    passages = [objective or handoff.title]
    passages += [f"{f.title()}: {item.text}" for f in FIELDS for item in real_items(handoff, f)]
    passages += [f"Decided: {item.text}" for item in decisions_in_prose(handoff)]
    files = tuple(path for text in handoff.texts("files") for path in _paths(text))
    passages += _other_lines(entry.text, handoff)
    name, source = safe_line(entry.id), safe_line(_source(entry))
    return Document("handoff", name, source, [*map(safe_line, passages)], files=files)


def _paths(text: str) -> list[str]:
    return code_spans(text) or text.replace(",", " ").split()


def _other_lines(text: str, handoff: Handoff) -> list[str]:
    """What stands outside the fields, such as the older entries of a dated log."""
    taken = {n for section in handoff.sections for n in range(section.line, section.end + 1)}
    kept = [line for n, line in enumerate(lines_of(text), 1) if n not in taken and n > 1]
    lines = (line.strip("#->* \t") for line in safe("\n".join(kept)).split("\n"))
    return [line for line in lines if line and not line.startswith("<!-- warmstart:")]


def _source(entry: Known) -> str:
    """A path; for a file that only git has, the form that `git show` takes."""
    return f"{entry.commit[:12]}:{entry.path}" if entry.commit else entry.path


def _memories(logbook: Logbook) -> list[Document]:
    path = logbook.config.paths.memory
    found = read_memory(logbook.text(path) or "") if path else []
    return [
        Document("memory", safe_line(each.name), safe_line(path), [safe_line(each.text)])
        for each in reversed(found)
    ]
