"""Finding what was decided and done before, by words, by path or by id."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.briefing import catalogue, corpus
from warmstart.briefing.corpus import Document, Kind
from warmstart.briefing.lasting import MOST_FILES, governs
from warmstart.briefing.search import Hit, excerpt, search
from warmstart.briefing.words import safe, safe_line
from warmstart.errors import WarmstartError
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import command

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
        raise WarmstartError(cause, command(logbook.repo, "recall", "some words", "--limit", "10"))
    documents = corpus.documents(logbook)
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
    decisions = {d.id: d for d in reversed(corpus.documents(logbook)) if d.decision}
    handoffs = {entry.id: entry for entry in corpus.handoffs(logbook)}
    ids = [*decisions, *handoffs]
    name = catalogue.choose(logbook, ids, wanted, "recall", "--id") if wanted.strip() else None
    if name in handoffs:
        return safe(handoffs[name].text)
    if name in decisions:
        found = decisions[name]
        lines = (_title(found), f"Id: {found.id}", f"In: {found.source}", *found.passages[1:])
        return "".join(f"{line}\n" for line in lines)
    raise WarmstartError(
        f"no handoff or decision has the id {safe_line(wanted, 80)!r}",
        f"search for it with: {command(logbook.repo, 'recall')} WORDS",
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


def _about(logbook: Logbook, documents: Sequence[Document], path: str) -> Iterator[int]:
    """The documents that bear on a path, which need not exist any more, or yet."""
    exists = bool(path) and logbook.snapshot.exists(path)
    if not exists and (" " in path or not {"/", "."} & set(path)):
        return
    inside = (logbook.repo.ask("ls-files", "-z", "--", path) or "") if exists else ""
    paths = [path, *filter(None, inside.split("\0")[:MOST_FILES])]
    decided = [n for n, d in enumerate(documents) if d.decision and governs(d.decision, paths)]
    yield from sorted(decided, key=lambda n: _is_superseded(documents[n]))
    for lists in (_is_within, lambda listed, path: _is_within(path, listed)):
        for number, document in enumerate(documents):
            if any(lists(listed.rstrip("/"), path) for listed in document.files):
                yield number


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _is_superseded(document: Document) -> bool:
    return bool(document.decision and document.decision.superseded)


def _weight(document: Document) -> float:
    if document.decision:
        return 0.7 if document.decision.superseded else 1.2
    return 1


def _title(document: Document) -> str:
    return "[superseded] " * _is_superseded(document) + document.passages[0]


def _result(document: Document, hit: Hit, query: str) -> Result:
    """A decision is shown whole; a handoff by its objective and the items that matched."""
    every = range(1, len(document.passages))
    matched = [passage for passage in hit.passages if passage]
    chosen = every if document.decision else sorted((matched or every)[:PASSAGES])
    lines = [excerpt(document.passages[n], query, WIDTH) for n in (0, *chosen)]
    text = "[superseded] " * _is_superseded(document) + "\n".join(filter(None, lines))
    return Result(document.source, text, document.id, document.kind, _is_superseded(document))
