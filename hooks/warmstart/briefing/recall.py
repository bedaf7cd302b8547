"""Search handoffs, decisions, reverts, notes and the memory file, by words, by path or by id."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from warmstart.briefing.decision_lines import constraints, describe_dead_end, marked_title
from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.format.parsed import Decision, Handoff
from warmstart.logbook.branch import base_commits
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.dead_ends import DeadEnd, dead_ends, reverted_work
from warmstart.logbook.items import filled_items, prose_decisions
from warmstart.logbook.landing import landed_handoffs
from warmstart.logbook.lookup import (
    StoredHandoff,
    handoffs_in_history,
    handoffs_in_tree,
    last_versions,
    resolve_id,
)
from warmstart.logbook.notes import note_passages
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.globs import any_path_matches
from warmstart.text.lines import split_lines
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.search import SearchHit, best_excerpt, search_documents
from warmstart.transcripts.json_values import parse_object, string_at, strings_at

DEFAULT_LIMIT = 10
_MAX_PASSAGES = 3  # shown of each result, beside its title
_MAX_WIDTH = 400  # characters of each passage
_MAX_COMMITS = 3000  # searched for handoffs that the tree does not have
_MAX_FILES = 500  # of a folder, matched against the decisions
_SEARCHED_FIELDS = ("done", "pending", "next", "avoid", "read")

DocumentKind = Literal["decision", "handoff", "revert", "notes", "memory"]
# Where a handoff is: in the tree or on a base, only on another branch, or only in the past.
Standing = Literal["present", "unmerged", "deleted"]


class SearchDocument(NamedTuple):
    """Hold a decision, handoff, revert, note or memory as safe passages, its title first."""

    kind: DocumentKind
    id: str
    source: str
    passages: list[str]
    decision: Decision | None = None
    files: tuple[str, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()
    standing: Standing = "present"

    @property
    def is_superseded(self) -> bool:
        """Return whether it is a decision that no longer holds."""
        return bool(self.decision and self.decision.superseded)

    @property
    def is_live(self) -> bool:
        """Return whether it is a decision that holds, here or on another branch."""
        return self.kind == "decision" and self.standing != "deleted" and not self.is_superseded

    @property
    def is_ruling(self) -> bool:
        """Return whether it is a decision that a person made."""
        return bool(self.decision and self.decision.ruling)

    @property
    def weight(self) -> float:
        """Return the factor by which its search score is multiplied."""
        if self.decision:
            return 1.2 if self.is_live else 0.7
        return 1

    def labelled(self, text: str) -> str:
        """Return `text` after "[unmerged]", "[deleted]" and "[superseded]", where they apply."""
        if self.is_superseded:
            text = f"[superseded] {text}"
        return text if self.standing == "present" else f"[{self.standing}] {text}"


class RecallResult(NamedTuple):
    """Hold one thing that was found. `source` is the file that has it."""

    source: str
    text: str
    id: str
    kind: DocumentKind
    superseded: bool
    unmerged: bool
    ruling: bool


class MemoryFact(NamedTuple):
    """Hold one observation, bare entity or relation. `text` stands alone, and names its entity."""

    name: str
    text: str
    line: int


def search_logbook(state: WorkState, query: str, limit: int | None = None) -> list[RecallResult]:
    """Return the best matches for some words or a path; for an empty query, every live decision.

    For a path, the decisions and dead ends on it come first, then the handoffs that changed it,
    then mentions. What is unmerged comes last. The default limit keeps all of the first kind.
    """
    logbook = state.logbook
    if limit is not None and limit < 1:
        raise WarmstartError(
            f"the limit must be 1 or more, not {limit}",
            warmstart_command(logbook.repo, "recall", "some words", "--limit", "10"),
        )
    documents = searchable_documents(state)
    if query.strip():
        path = _repository_path(logbook, query.strip())
        binding = list(_decisions_and_dead_ends(documents, _files_under(logbook, path)))
        hits = _ranked_hits(logbook, documents, query, path, binding)
    else:
        live = [n for n, each in enumerate(documents) if each.is_live]
        hits = binding = [SearchHit(n, 0, []) for n in _most_binding_first(documents, live)]
    hits = sorted(hits, key=lambda hit: documents[hit.document].standing == "unmerged")
    shown = hits[: limit or max(DEFAULT_LIMIT, len(binding))]
    return [_result(documents[hit.document], hit, query) for hit in shown]


def _ranked_hits(
    logbook: Logbook,
    documents: Sequence[SearchDocument],
    query: str,
    path: str,
    binding: Sequence[SearchHit],
) -> list[SearchHit]:
    """Return the matches in order: by id, `binding`, handoffs that list `path`, then mentions."""
    exists = logbook.snapshot.exists(path)
    is_path = ("/" in query or "." in query) if exists else ("/" in query and " " not in query)
    hits = search_documents(
        path if is_path else query, [document.passages for document in documents], is_path
    )
    hits.sort(key=lambda hit: -hit.score * documents[hit.document].weight)
    named = [n for n, document in enumerate(documents) if document.id == query.strip()]
    listing = _handoffs_listing(documents, path) if _may_be_path(logbook, path) else []
    direct = [*named, *(hit.document for hit in binding), *listing]
    ranked = {n: SearchHit(n, 0, []) for n in direct}
    for hit in hits:
        details = [passage for passage in hit.passages if passage]  # passage 0 is the title
        ranked[hit.document] = hit._replace(passages=details[:_MAX_PASSAGES])
    ranked |= {hit.document: hit for hit in binding}
    return list(ranked.values())


def text_by_id(state: WorkState, wanted: str) -> str:
    """Return the whole text of a handoff or decision, given its id or a unique part of that."""
    logbook = state.logbook
    decisions = {d.id: d for d in reversed(searchable_documents(state)) if d.decision}
    handoffs = {stored.id: stored for stored in _stored_handoffs(logbook)}
    ids = [*decisions, *handoffs]
    name = resolve_id(logbook, ids, wanted, "recall", "--id") if wanted.strip() else None
    if name in handoffs:
        standing = _standings(logbook, [handoffs[name]]).get(name)
        return for_display((f"[{standing}]\n" if standing else "") + handoffs[name].text)
    if name in decisions:
        document = decisions[name]
        title, *details = document.passages
        lines = (document.labelled(title), f"Id: {document.id}", f"In: {document.source}", *details)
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


def searchable_documents(state: WorkState) -> list[SearchDocument]:
    """Return everything that is searched, newest first, so that the newer wins a tie."""
    logbook = state.logbook
    handoffs = _stored_handoffs(logbook, _MAX_COMMITS)
    parsed = list(_parse_readable(logbook, handoffs))
    standings = _standings(logbook, handoffs)
    dead_ends_by_source: dict[str, list[DeadEnd]] = {}
    for dead_end in dead_ends(state):
        dead_ends_by_source.setdefault(dead_end.source, []).append(dead_end)
    return [
        *_decision_documents(state, parsed, standings),
        *(
            _handoff_document(logbook, stored, handoff)._replace(
                dead_ends=tuple(dead_ends_by_source.get(stored.id, ())),
                standing=standings.get(stored.id, "present"),
            )
            for stored, handoff in parsed
            if handoff.sections or not logbook.is_notes(stored.path)
        ),
        *map(_revert_document, reverted_work(state)),
        *_note_documents(logbook, handoffs),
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


def _standings(logbook: Logbook, handoffs: Iterable[StoredHandoff]) -> dict[str, Standing]:
    """Return, by id, the standing of each handoff that is neither in the tree nor on a base."""
    repo, bases = logbook.repo, base_commits(logbook)
    elsewhere = [stored for stored in handoffs if stored.commit]
    landed = landed_handoffs(logbook, [stored.path for stored in elsewhere], bases)
    absent = [stored for stored in elsewhere if stored.path not in landed]
    merged = [f"^{commit}" for commit in (*bases, repo.head) if commit]
    revs = "".join(f"{rev}\n" for rev in (*(stored.commit for stored in absent), *merged))
    unmerged = set(repo.git("rev-list", "--stdin", input=revs.encode()).split() if absent else ())
    return {stored.id: "unmerged" if stored.commit in unmerged else "deleted" for stored in absent}


def _parse_readable(
    logbook: Logbook, handoffs: Iterable[StoredHandoff]
) -> Iterator[tuple[StoredHandoff, Handoff]]:
    for stored in handoffs:
        with contextlib.suppress(WarmstartError):  # the state raises for files in the tree
            yield stored, logbook.parse(stored.text, stored.path)


def _decision_documents(
    state: WorkState,
    parsed: Iterable[tuple[StoredHandoff, Handoff]],
    standings: dict[str, Standing],
) -> list[SearchDocument]:
    """Return the logbook's decisions, and then those that only history has."""
    located = state.decisions.merged[::-1]
    seen = {(decision.id, decision.title) for decision, _ in located}
    files = {path for _, path in located}
    lines = {path: split_lines(state.logbook.text(path) or "") for path in files}
    documents = [_decision_document(decision, path, lines[path]) for decision, path in located]
    for decision, path in state.landed_since_fork:
        if state.logbook.kind(path) == "decisions" or path == state.logbook.config.paths.progress:
            documents.insert(0, _decision_document(decision, path, ()))
    for stored, handoff in parsed:
        for decision in handoff.decisions:
            if (decision.id, decision.title) not in seen:
                marked = decision._replace(superseded=state.decisions.is_superseded(decision))
                document = _decision_document(marked, _source(stored), split_lines(stored.text))
                documents.append(document._replace(standing=standings.get(stored.id, "present")))
    return documents


def _decision_document(decision: Decision, path: str, lines: Sequence[str]) -> SearchDocument:
    """Return a document of a decision's fields, then of its entry's lines that add to them."""
    details = [
        ("Why", decision.why),
        *(("Rejected", option) for option in decision.rejected),
        ("Applies to", ", ".join(decision.applies_to)),
        ("Supersedes", ", ".join(decision.supersedes)),
    ]
    passages = [marked_title(decision)]
    passages += [f"{label}: {text}" for label, text in details if text]
    passages += constraints(decision._replace(rejected=()))
    labels = "Id Amendment Existing violations Frozen Pattern Ruling yes no"
    known = _words(" ".join((labels, decision.id, *decision.existing, *passages)))
    entry = (line.strip("#-* ") for line in lines[decision.line - 1 : decision.end])
    passages += [line for line in entry if not _words(line) <= known]
    name, source = display_line(decision.id), display_line(path)
    return SearchDocument("decision", name, source, [*map(display_line, passages)], decision)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", text.casefold()))


def _handoff_document(logbook: Logbook, stored: StoredHandoff, handoff: Handoff) -> SearchDocument:
    objective = " ".join(item.text for item in filled_items(handoff, "objective"))
    passages = [objective or handoff.title]
    passages += [
        f"{field.title()}: {item.text}"
        for field in _SEARCHED_FIELDS
        for item in filled_items(handoff, field)
    ]
    passages += [f"Decided: {item.text}" for item in prose_decisions(handoff)]
    files = tuple(listed_paths(handoff))
    if stored.path != logbook.config.paths.progress or not logbook.is_notes(stored.path):
        passages += _text_outside_fields(logbook, stored, handoff)
    name, source = display_line(stored.id), display_line(_source(stored))
    return SearchDocument("handoff", name, source, [*map(display_line, passages)], files=files)


def _revert_document(revert: DeadEnd) -> SearchDocument:
    passages = [display_line(f"Dead end: {describe_dead_end(revert)}")]
    return SearchDocument(
        "revert", revert.source[:12], "git history", passages, dead_ends=(revert,)
    )


def _text_outside_fields(logbook: Logbook, stored: StoredHandoff, handoff: Handoff) -> list[str]:
    """Return what a handoff says under other headings. A view is left out."""
    known = {n for section in handoff.sections for n in range(section.line, section.end + 1)}
    passages = note_passages(logbook, stored.path, stored.text)
    return [
        each.all_text.lstrip("#-* ")
        for each in passages
        if each.line > 1 and each.line not in known
    ]


def _note_documents(
    logbook: Logbook, handoffs: Sequence[StoredHandoff]
) -> Iterator[SearchDocument]:
    """Yield each section of the notes and the archive, except the `handoffs` stored in that."""
    archives = logbook.archive_paths()
    for path in dict.fromkeys([*logbook.note_paths(), *archives]):
        source, text = display_line(path), (logbook.text(path) or "")
        for stored in handoffs if path in archives else ():
            if stored.path == path:
                text = text.replace(stored.text.strip(), "\n" * stored.text.strip().count("\n"), 1)
        passages = note_passages(logbook, path, text)
        starts = [n for n, passage in enumerate(passages) if passage.is_heading or not n]
        for start, end in pairwise([*starts, len(passages)]):
            first, *rest = passages[start:end]
            if path in archives and not rest:
                continue
            heading = rest[0].under if rest else first.text
            opening = (heading, first.code) if first.is_heading else (path, first.all_text)
            texts = map(display_line, filter(None, (*opening, *(each.all_text for each in rest))))
            yield SearchDocument("notes", f"line {first.line}", source, list(texts))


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


def _may_be_path(logbook: Logbook, path: str) -> bool:
    """Return whether `path` exists, or looks like the name of a file that may yet."""
    if path and logbook.snapshot.exists(path):
        return True
    return " " not in path and ("/" in path or "." in path)


def _files_under(logbook: Logbook, path: str) -> list[str]:
    """Return `path` and the files in it, or nothing if it is no path."""
    if not _may_be_path(logbook, path):
        return []
    inside = logbook.repo.try_git("ls-files", "-z", "--", path) or ""
    return [path, *filter(None, inside.split("\0")[:_MAX_FILES])]


def _decisions_and_dead_ends(
    documents: Sequence[SearchDocument], paths: Sequence[str]
) -> Iterator[SearchHit]:
    """Yield the decisions on `paths`, then the handoffs and reverts that are dead ends on them."""
    decided = [
        n
        for n, document in enumerate(documents)
        if document.decision and any_path_matches(document.decision.applies_to, paths)
    ]
    for n in _most_binding_first(documents, decided):
        yield SearchHit(n, 0, [])
    for n, document in enumerate(documents):
        avoided = {
            display_line(f"Avoid: {dead_end.item.text}")
            for dead_end in document.dead_ends
            if any_path_matches(dead_end.applies_to, paths)
        }
        passages = [i for i, text in enumerate(document.passages) if text in avoided]
        if passages or (avoided and document.kind == "revert"):
            yield SearchHit(n, 0, passages)


def _most_binding_first(documents: Sequence[SearchDocument], numbers: list[int]) -> list[int]:
    """Sort decisions: live ones first, and among them rulings, then those that have checks."""

    def key(number: int) -> tuple[bool, bool, bool]:
        document = documents[number]
        has_checks = bool(document.decision and document.decision.has_checks)
        return not document.is_live, not document.is_ruling, not has_checks

    return sorted(numbers, key=key)


def _handoffs_listing(documents: Sequence[SearchDocument], path: str) -> Iterator[int]:
    """Yield the index of each handoff that lists `path`, a file in it, or a folder above it."""
    listed = [(n, name.rstrip("/")) for n, doc in enumerate(documents) for name in doc.files]
    yield from (n for n, name in listed if _is_within(name, path))
    yield from (n for n, name in listed if _is_within(path, name))


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _result(document: SearchDocument, hit: SearchHit, query: str) -> RecallResult:
    """Show a decision whole, and a handoff by its objective and the items that matched."""
    all_details = range(1, len(document.passages))
    matched = sorted(hit.passages or all_details[:_MAX_PASSAGES])
    chosen = all_details if document.decision else matched
    lines = [best_excerpt(document.passages[n], query, _MAX_WIDTH) for n in (0, *chosen)]
    text = document.labelled("\n".join(filter(None, lines)))
    marks = document.is_superseded, document.standing == "unmerged", document.is_ruling
    return RecallResult(document.source, text, document.id, document.kind, *marks)


def read_memory(text: str) -> list[MemoryFact]:
    """Parse the knowledge graph of the reference MCP memory server, which has one record a line.

    Broken lines and unknown records are skipped.
    """
    memories = []
    # Not `splitlines`: the server writes U+2028 and its like unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        record = parse_object(line)
        name, kind = (string_at(record, key).strip() for key in ("name", "entityType"))
        relation = [string_at(record, key).strip() for key in ("from", "relationType", "to")]
        if record.get("type") == "entity" and name:
            subject = f"{name} ({kind})" if kind else name
            facts = [f"{subject}: {fact}" for fact in strings_at(record, "observations")]
            memories += [MemoryFact(name, fact, number) for fact in facts or [subject]]
        elif record.get("type") == "relation" and all(relation):
            memories.append(MemoryFact(relation[0], " ".join(relation), number))
    return memories
