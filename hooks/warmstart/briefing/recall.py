"""Search handoffs, decisions and the memory file, by words, by path or by id."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.logbook.ledger import Ledger, applies_to_any, filled_items, prose_decisions
from warmstart.logbook.lookup import (
    StoredHandoff,
    handoffs_in_history,
    handoffs_in_tree,
    last_versions,
    resolve_id,
)
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Decision, Handoff
from warmstart.text.lines import split_lines
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.search import SearchHit, best_excerpt, search_documents

DEFAULT_LIMIT = 10
_MAX_PASSAGES = 3  # shown of each result, beside its title
_MAX_WIDTH = 400  # characters of each passage
_MAX_COMMITS = 3000  # searched for handoffs that the tree does not have
_MAX_FILES = 500  # of a folder, matched against the decisions
_SEARCHED_FIELDS = ("done", "pending", "next", "avoid", "read")

DocumentKind = Literal["decision", "handoff", "memory"]


class SearchDocument(NamedTuple):
    """Hold a decision, handoff or memory as passages that are safe to print, its title first."""

    kind: DocumentKind
    id: str
    source: str
    passages: list[str]
    decision: Decision | None = None
    files: tuple[str, ...] = ()


class RecallResult(NamedTuple):
    """Hold one decision, handoff or memory that was found. `source` is the file that has it."""

    source: str
    text: str
    id: str
    kind: DocumentKind
    superseded: bool


class MemoryFact(NamedTuple):
    """Hold one observation, bare entity or relation. `text` stands alone, and names its entity."""

    name: str
    text: str
    line: int


def search_logbook(logbook: Logbook, query: str, limit: int = DEFAULT_LIMIT) -> list[RecallResult]:
    """Return the best matches for some words or a path.

    For a path, the decisions on it come first, then the handoffs that changed it, then mentions.
    """
    if not query.strip() or limit < 1:
        cause = f"the limit must be 1 or more, not {limit}" if limit < 1 else "the query is empty"
        raise WarmstartError(
            cause, warmstart_command(logbook.repo, "recall", "some words", "--limit", "10")
        )
    documents = searchable_documents(logbook)
    path = _repository_path(logbook, query.strip())
    named = [n for n, document in enumerate(documents) if document.id == query.strip()]
    direct = [*named, *_documents_about(logbook, documents, path)]
    exists = logbook.snapshot.exists(path)
    is_path = ("/" in query or "." in query) if exists else ("/" in query and " " not in query)
    hits = search_documents(
        path if is_path else query, [document.passages for document in documents], is_path
    )
    hits.sort(key=lambda hit: -hit.score * _weight(documents[hit.document]))
    ranked: dict[int, SearchHit] = {n: SearchHit(n, 0, []) for n in direct}
    ranked |= {hit.document: hit for hit in hits}
    return [_result(documents[n], hit, query) for n, hit in list(ranked.items())[:limit]]


def text_by_id(logbook: Logbook, wanted: str) -> str:
    """Return the whole text of a handoff or decision, given its id or a unique part of that."""
    decisions = {d.id: d for d in reversed(searchable_documents(logbook)) if d.decision}
    handoffs = {stored.id: stored for stored in _stored_handoffs(logbook)}
    ids = [*decisions, *handoffs]
    name = resolve_id(logbook, ids, wanted, "recall", "--id") if wanted.strip() else None
    if name in handoffs:
        return for_display(handoffs[name].text)
    if name in decisions:
        document = decisions[name]
        title, *details = document.passages
        title = _label_superseded(document, title)
        lines = (title, f"Id: {document.id}", f"In: {document.source}", *details)
        return "".join(f"{line}\n" for line in lines)
    raise WarmstartError(
        f"no handoff or decision has the id {display_line(wanted, 80)!r}",
        f"search for it with: {warmstart_command(logbook.repo, 'recall')} WORDS",
    )


def format_results(results: Sequence[RecallResult]) -> str:
    """Format the results for a terminal or an agent."""
    blocks = (
        "\n  ".join((f"{result.kind} {result.id} · {result.source}", *result.text.split("\n")))
        for result in results
    )
    return "\n\n".join(blocks) or "Nothing found. Try other words, or a file's path."


def searchable_documents(logbook: Logbook) -> list[SearchDocument]:
    """Return everything that is searched, newest first, so that the newer wins a tie."""
    ledger = Ledger(logbook)
    handoffs = _stored_handoffs(logbook, _MAX_COMMITS)
    parsed = list(_parse_readable(logbook, handoffs))
    return [
        *_decision_documents(ledger, parsed),
        *(_handoff_document(stored, handoff) for stored, handoff in parsed),
        *_memory_documents(logbook),
    ]


def _stored_handoffs(logbook: Logbook, max_commits: int = -1) -> list[StoredHandoff]:
    """Return the handoffs in the tree or in the newest `max_commits` commits, newest first."""
    present = handoffs_in_tree(logbook)
    paths = {f"{logbook.config.paths.handoffs}/{stored.id}.md" for stored in present}
    others = {
        path: last
        for path, last in last_versions(logbook, max_commits).items()
        if path not in paths
    }
    handoffs = [*present, *handoffs_in_history(logbook, others)]
    return sorted(handoffs, key=lambda stored: stored.id, reverse=True)


def _parse_readable(
    logbook: Logbook, handoffs: Iterable[StoredHandoff]
) -> Iterator[tuple[StoredHandoff, Handoff]]:
    for stored in handoffs:
        with contextlib.suppress(WarmstartError):  # the ledger raises for files in the tree
            yield stored, logbook.parse(stored.text, stored.path)


def _decision_documents(
    ledger: Ledger, parsed: Iterable[tuple[StoredHandoff, Handoff]]
) -> list[SearchDocument]:
    """Return the ledger's decisions, and then those that only history has."""
    located = ledger.decisions()[::-1]
    seen = {(decision.id, decision.title) for decision, _ in located}
    documents = [_decision_document(decision, path) for decision, path in located]
    for stored, handoff in parsed:
        for decision in handoff.decisions:
            if (decision.id, decision.title) not in seen:
                marked = decision._replace(superseded=ledger.is_superseded(decision))
                documents.append(_decision_document(marked, _source(stored)))
    return documents


def _decision_document(decision: Decision, path: str) -> SearchDocument:
    details = [
        ("Why", decision.why),
        *(("Rejected", option) for option in decision.rejected),
        ("Applies to", ", ".join(decision.applies_to)),
        ("Supersedes", ", ".join(decision.supersedes)),
    ]
    passages = [decision.title, *(f"{label}: {text}" for label, text in details if text)]
    name, source = display_line(decision.id), display_line(path)
    return SearchDocument("decision", name, source, [*map(display_line, passages)], decision)


def _handoff_document(stored: StoredHandoff, handoff: Handoff) -> SearchDocument:
    objective = " ".join(item.text for item in filled_items(handoff, "objective"))
    passages = [objective or handoff.title]
    passages += [
        f"{field.title()}: {item.text}"
        for field in _SEARCHED_FIELDS
        for item in filled_items(handoff, field)
    ]
    passages += [f"Decided: {item.text}" for item in prose_decisions(handoff)]
    files = tuple(path for text in handoff.texts("files") for path in _listed_paths(text))
    passages += _lines_outside_fields(stored.text, handoff)
    name, source = display_line(stored.id), display_line(_source(stored))
    return SearchDocument("handoff", name, source, [*map(display_line, passages)], files=files)


def _listed_paths(text: str) -> list[str]:
    return code_spans(text) or text.replace(",", " ").split()


def _lines_outside_fields(text: str, handoff: Handoff) -> list[str]:
    """Return the text outside the fields, such as the older entries of a dated log."""
    in_fields = {n for section in handoff.sections for n in range(section.line, section.end + 1)}
    kept = [line for n, line in enumerate(split_lines(text), 1) if n not in in_fields and n > 1]
    lines = (line.strip("#->* \t") for line in for_display("\n".join(kept)).split("\n"))
    return [line for line in lines if line and not line.startswith("<!-- warmstart:")]


def _source(stored: StoredHandoff) -> str:
    """Return a handoff's path; for one that only git has, in the form that `git show` takes."""
    return f"{stored.commit[:12]}:{stored.path}" if stored.commit else stored.path


def _memory_documents(logbook: Logbook) -> list[SearchDocument]:
    path = logbook.config.paths.memory
    memories = read_memory(logbook.text(path) or "") if path else []
    return [
        SearchDocument(
            "memory", display_line(memory.name), display_line(path), [display_line(memory.text)]
        )
        for memory in reversed(memories)
    ]


def _repository_path(logbook: Logbook, query: str) -> str:
    """Return the query as a path from the repository's root, trying the current folder first."""
    top = os.path.realpath(logbook.repo.top)
    folder, name = os.path.split(os.path.abspath(query.replace("\0", "")))
    absolute = os.path.join(os.path.realpath(folder), name)
    if absolute.startswith(top + os.sep) and (os.path.lexists(absolute) or os.path.isabs(query)):
        return os.path.relpath(absolute, top).replace(os.sep, "/")
    return query.replace("\0", "").removeprefix("./").rstrip("/")


def _documents_about(
    logbook: Logbook, documents: Sequence[SearchDocument], path: str
) -> Iterator[int]:
    """Yield the index of each document that concerns a path, which need not exist."""
    exists = bool(path) and logbook.snapshot.exists(path)
    if not exists and (" " in path or not {"/", "."} & set(path)):
        return
    inside = (logbook.repo.try_git("ls-files", "-z", "--", path) or "") if exists else ""
    paths = [path, *filter(None, inside.split("\0")[:_MAX_FILES])]
    decided = [
        n for n, d in enumerate(documents) if d.decision and applies_to_any(d.decision, paths)
    ]
    yield from sorted(decided, key=lambda n: _is_superseded(documents[n]))
    listed = [(n, name.rstrip("/")) for n, doc in enumerate(documents) for name in doc.files]
    yield from (n for n, name in listed if _is_within(name, path))
    yield from (n for n, name in listed if _is_within(path, name))


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _is_superseded(document: SearchDocument) -> bool:
    return bool(document.decision and document.decision.superseded)


def _weight(document: SearchDocument) -> float:
    if document.decision:
        return 0.7 if document.decision.superseded else 1.2
    return 1


def _label_superseded(document: SearchDocument, text: str) -> str:
    return f"[superseded] {text}" if _is_superseded(document) else text


def _result(document: SearchDocument, hit: SearchHit, query: str) -> RecallResult:
    """Show a decision whole, and a handoff by its objective and the items that matched."""
    all_details = range(1, len(document.passages))
    matched = [passage for passage in hit.passages if passage]
    chosen = all_details if document.decision else sorted((matched or all_details)[:_MAX_PASSAGES])
    lines = [best_excerpt(document.passages[n], query, _MAX_WIDTH) for n in (0, *chosen)]
    text = _label_superseded(document, "\n".join(filter(None, lines)))
    return RecallResult(document.source, text, document.id, document.kind, _is_superseded(document))


def read_memory(text: str) -> list[MemoryFact]:
    """Parse the knowledge graph of the reference MCP memory server, which has one record a line.

    Broken lines and unknown records are skipped.
    """
    memories = []
    # Not `splitlines`: the server writes U+2028 and its like unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        record = _parse_record(line)
        if record.get("type") == "entity" and (name := _string_value(record, "name")):
            memories += [MemoryFact(name, fact, number) for fact in _entity_facts(name, record)]
        elif record.get("type") == "relation":
            source, relation, target = (
                _string_value(record, key) for key in ("from", "relationType", "to")
            )
            if source and relation and target:
                memories.append(MemoryFact(source, f"{source} {relation} {target}", number))
    return memories


def _parse_record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _string_value(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    return value.strip() if isinstance(value, str) else ""


def _entity_facts(name: str, entity: dict[str, Any]) -> list[str]:
    kind, observations = _string_value(entity, "entityType"), entity.get("observations")
    subject = f"{name} ({kind})" if kind else name
    listed = observations if isinstance(observations, list) else []
    return [f"{subject}: {fact}" for fact in listed if isinstance(fact, str)] or [subject]
