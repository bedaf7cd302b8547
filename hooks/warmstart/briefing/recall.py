"""Search handoffs, decisions and the memory file."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from warmstart.briefing.resume import MOST_FILES, decisions_in_prose, governs
from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.logbook.ledger import Ledger, filled_items
from warmstart.logbook.lookup import StoredHandoff, in_history, in_tree, resolve_id, versions
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Decision, Handoff
from warmstart.text.lines import lines_of
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.search import Hit, excerpt, search

# Reading the knowledge graph that the reference MCP memory server keeps, one record a line.


class Memory(NamedTuple):
    """One observation, bare entity or relation. `text` stands alone, and names its entity."""

    name: str
    text: str
    line: int


def read_memory(text: str) -> list[Memory]:
    """Everything that can be searched. Broken lines and unknown records are skipped."""
    found = []
    # Not `splitlines`: the server writes U+2028 and its like unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        record = _parse(line)
        if record.get("type") == "entity" and (name := _word(record, "name")):
            found += [Memory(name, said, number) for said in _describe(name, record)]
        elif record.get("type") == "relation":
            parts = [_word(record, key) for key in ("from", "relationType", "to")]
            if all(parts):
                found.append(Memory(parts[0], " ".join(parts), number))
    return found


def _parse(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _word(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    return value.strip() if isinstance(value, str) else ""


def _describe(name: str, entity: dict[str, Any]) -> list[str]:
    kind, observations = _word(entity, "entityType"), entity.get("observations")
    subject = f"{name} ({kind})" if kind else name
    listed = observations if isinstance(observations, list) else []
    return [f"{subject}: {said}" for said in listed if isinstance(said, str)] or [subject]


# Everything that `recall` searches, as documents made of passages.


HISTORY = 3000  # commits searched for handoffs that the tree does not hold
FIELDS = ("done", "pending", "next", "avoid", "read")

Kind = Literal["decision", "handoff", "memory"]


class SearchDocument(NamedTuple):
    """A decision, a handoff or a memory. The first passage is its title; all are safe to print."""

    kind: Kind
    id: str
    source: str
    passages: list[str]
    decision: Decision | None = None
    files: tuple[str, ...] = ()


def search_documents(logbook: Logbook) -> list[SearchDocument]:
    """Newest first, so that of two equal matches the newer wins."""
    ledger = Ledger(logbook)
    known = stored_handoffs(logbook, HISTORY)
    parsed = list(_parsed(logbook, known))
    return [
        *_decisions(ledger, parsed),
        *(_handoff(entry, handoff) for entry, handoff in parsed),
        *_memories(logbook),
    ]


def stored_handoffs(logbook: Logbook, commits: int = -1) -> list[StoredHandoff]:
    """Those in the tree, and those that only the newest `commits` hold; newest first."""
    present = in_tree(logbook)
    names = {f"{logbook.config.paths.handoffs}/{entry.id}.md" for entry in present}
    others = {p: v for p, v in versions(logbook, commits).items() if p not in names}
    found = [*present, *in_history(logbook, others)]
    return sorted(found, key=lambda entry: entry.id, reverse=True)


def _parsed(
    logbook: Logbook, known: Iterable[StoredHandoff]
) -> Iterator[tuple[StoredHandoff, Handoff]]:
    for entry in known:
        with contextlib.suppress(WarmstartError):  # the ledger has reported the tree's own faults
            yield entry, logbook.parse(entry.text, entry.path)


def _decisions(
    ledger: Ledger, parsed: Iterable[tuple[StoredHandoff, Handoff]]
) -> list[SearchDocument]:
    found = [(each.decision, each.path) for each in reversed(ledger.decisions())]
    seen = {(decision.id, decision.title) for decision, _ in found}
    replaced = {old.casefold() for decision, _ in found for old in decision.supersedes}
    for entry, handoff in parsed:
        for decision in handoff.decisions:
            if (decision.id, decision.title) not in seen:
                superseded = decision.superseded or decision.id.casefold() in replaced
                found.append((decision._replace(superseded=superseded), _source(entry)))
    return [_decision(decision, path) for decision, path in found]


def _decision(decision: Decision, path: str) -> SearchDocument:
    details = [
        ("Why", decision.why),
        *(("Rejected", each) for each in decision.rejected),
        ("Applies to", ", ".join(decision.applies_to)),
        ("Supersedes", ", ".join(decision.supersedes)),
    ]
    passages = [decision.title, *(f"{label}: {text}" for label, text in details if text)]
    name, source = display_line(decision.id), display_line(path)
    return SearchDocument("decision", name, source, [*map(display_line, passages)], decision)


def _handoff(entry: StoredHandoff, handoff: Handoff) -> SearchDocument:
    objective = " ".join(item.text for item in filled_items(handoff, "objective"))
    passages = [objective or handoff.title]
    passages += [f"{f.title()}: {item.text}" for f in FIELDS for item in filled_items(handoff, f)]
    passages += [f"Decided: {item.text}" for item in decisions_in_prose(handoff)]
    files = tuple(path for text in handoff.texts("files") for path in _paths(text))
    passages += _other_lines(entry.text, handoff)
    name, source = display_line(entry.id), display_line(_source(entry))
    return SearchDocument("handoff", name, source, [*map(display_line, passages)], files=files)


def _paths(text: str) -> list[str]:
    return code_spans(text) or text.replace(",", " ").split()


def _other_lines(text: str, handoff: Handoff) -> list[str]:
    """What stands outside the fields, such as the older entries of a dated log."""
    taken = {n for section in handoff.sections for n in range(section.line, section.end + 1)}
    kept = [line for n, line in enumerate(lines_of(text), 1) if n not in taken and n > 1]
    lines = (line.strip("#->* \t") for line in for_display("\n".join(kept)).split("\n"))
    return [line for line in lines if line and not line.startswith("<!-- warmstart:")]


def _source(entry: StoredHandoff) -> str:
    """A path; for a file that only git has, the form that `git show` takes."""
    return f"{entry.commit[:12]}:{entry.path}" if entry.commit else entry.path


def _memories(logbook: Logbook) -> list[SearchDocument]:
    path = logbook.config.paths.memory
    found = read_memory(logbook.text(path) or "") if path else []
    return [
        SearchDocument(
            "memory", display_line(each.name), display_line(path), [display_line(each.text)]
        )
        for each in reversed(found)
    ]


# Finding what was decided and done before, by words, by path or by id.


LIMIT = 10
PASSAGES, WIDTH = 3, 400  # shown of each result, beside its title; characters of each


class Result(NamedTuple):
    """One decision, handoff or memory. `source` is the file that holds it."""

    source: str
    text: str
    id: str
    kind: Kind
    superseded: bool


def recall(logbook: Logbook, query: str, limit: int = LIMIT) -> list[Result]:
    """The best matches. For a path: the decisions on it, the handoffs that touched it, mentions."""
    if not query.strip() or limit < 1:
        cause = f"the limit must be 1 or more, not {limit}" if limit < 1 else "the query is empty"
        raise WarmstartError(
            cause, warmstart_command(logbook.repo, "recall", "some words", "--limit", "10")
        )
    documents = search_documents(logbook)
    path = _as_path(logbook, query.strip())
    named = [n for n, document in enumerate(documents) if document.id == query.strip()]
    direct = [*named, *_about(logbook, documents, path)]
    exists = logbook.snapshot.exists(path)
    is_path = ("/" in query or "." in query) if exists else ("/" in query and " " not in query)
    hits = search(path if is_path else query, [each.passages for each in documents], is_path)
    hits.sort(key=lambda hit: -hit.score * _weight(documents[hit.document]))
    found: dict[int, Hit] = {n: Hit(n, 0, []) for n in direct}
    found |= {hit.document: hit for hit in hits}
    return [_result(documents[n], hit, query) for n, hit in list(found.items())[:limit]]


def fetch(logbook: Logbook, wanted: str) -> str:
    """The whole text of one handoff or decision, given its id or a unique start or end of it."""
    decisions = {d.id: d for d in reversed(search_documents(logbook)) if d.decision}
    handoffs = {entry.id: entry for entry in stored_handoffs(logbook)}
    ids = [*decisions, *handoffs]
    name = resolve_id(logbook, ids, wanted, "recall", "--id") if wanted.strip() else None
    if name in handoffs:
        return for_display(handoffs[name].text)
    if name in decisions:
        found = decisions[name]
        lines = (_title(found), f"Id: {found.id}", f"In: {found.source}", *found.passages[1:])
        return "".join(f"{line}\n" for line in lines)
    raise WarmstartError(
        f"no handoff or decision has the id {display_line(wanted, 80)!r}",
        f"search for it with: {warmstart_command(logbook.repo, 'recall')} WORDS",
    )


def as_text(results: Sequence[Result]) -> str:
    """The results as a terminal or an agent reads them."""
    blocks = (
        "\n  ".join((f"{found.kind} {found.id} · {found.source}", *found.text.split("\n")))
        for found in results
    )
    return "\n\n".join(blocks) or "Nothing found. Try other words, or a file's path."


def _as_path(logbook: Logbook, query: str) -> str:
    """From the top of the repository. A path is tried from where the user stands first."""
    top = os.path.realpath(logbook.repo.top)
    folder, name = os.path.split(os.path.abspath(query.replace("\0", "")))
    here = os.path.join(os.path.realpath(folder), name)
    if here.startswith(top + os.sep) and (os.path.lexists(here) or os.path.isabs(query)):
        return os.path.relpath(here, top).replace(os.sep, "/")
    return query.replace("\0", "").removeprefix("./").rstrip("/")


def _about(logbook: Logbook, documents: Sequence[SearchDocument], path: str) -> Iterator[int]:
    """The documents that bear on a path, which need not exist any more, or yet."""
    exists = bool(path) and logbook.snapshot.exists(path)
    if not exists and (" " in path or not {"/", "."} & set(path)):
        return
    inside = (logbook.repo.try_git("ls-files", "-z", "--", path) or "") if exists else ""
    paths = [path, *filter(None, inside.split("\0")[:MOST_FILES])]
    decided = [n for n, d in enumerate(documents) if d.decision and governs(d.decision, paths)]
    yield from sorted(decided, key=lambda n: _is_superseded(documents[n]))
    for lists in (_is_within, lambda listed, path: _is_within(path, listed)):
        for number, document in enumerate(documents):
            if any(lists(listed.rstrip("/"), path) for listed in document.files):
                yield number


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _is_superseded(document: SearchDocument) -> bool:
    return bool(document.decision and document.decision.superseded)


def _weight(document: SearchDocument) -> float:
    if document.decision:
        return 0.7 if document.decision.superseded else 1.2
    return 1


def _title(document: SearchDocument) -> str:
    return "[superseded] " * _is_superseded(document) + document.passages[0]


def _result(document: SearchDocument, hit: Hit, query: str) -> Result:
    """A decision is shown whole; a handoff by its objective and the items that matched."""
    every = range(1, len(document.passages))
    matched = [passage for passage in hit.passages if passage]
    chosen = every if document.decision else sorted((matched or every)[:PASSAGES])
    lines = [excerpt(document.passages[n], query, WIDTH) for n in (0, *chosen)]
    text = "[superseded] " * _is_superseded(document) + "\n".join(filter(None, lines))
    return Result(document.source, text, document.id, document.kind, _is_superseded(document))
