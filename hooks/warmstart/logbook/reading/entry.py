"""What one decision says, from its title and the labelled parts under it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from warmstart.logbook.document import Document
from warmstart.logbook.inline import code_spans
from warmstart.logbook.reading.outline import Part, content, value
from warmstart.logbook.reading.titles import ID, Title, file_id, slug
from warmstart.logbook.records import Decision
from warmstart.logbook.vocabulary import contains, phrases, plain
from warmstart.logbook.wording import is_nothing

LABELS = {
    "id": "Id", "why": "Why", "rejected": "Rejected", "applies_to": "Applies to",
    "supersedes": "Supersedes", "status": "Status",
}  # fmt: skip
TELLING = {"id", "why", "decision", "context", "rejected", "status"}  # only a decision has these

_CANONICAL = {label: key for key, label in LABELS.items()}
_KEYS = (*LABELS, "title", "decision", "context", "superseded_by", "date", "other", "meta")
_REASONS = ("why", "context", "", "decision", "other")  # the first that is there is the reason

Facts = dict[str, list[str]]


class Entry(NamedTuple):
    """A decision, and the part or table that holds it."""

    decision: Decision
    part: Part
    is_sure: bool = True  # it has an id, a date or labels, and is not just any bullet or heading

    @property
    def is_row(self) -> bool:
        """Whether it is a row of a table."""
        return self.part.block.kind == "table"


def key_of(label: str) -> str:
    """Which part of a decision `label` names: "why", "status", …; "" for none."""
    if not label or len(label) > 80:
        return ""
    return _CANONICAL.get(label) or _keys().get(plain(label.partition("(")[0]), "")


def gather(document: Document, parts: Iterable[Part]) -> Facts:
    """The texts under each label. Those under none are under ""."""
    facts: Facts = {}
    for part in parts:
        for key, text in _labelled(document, part):
            facts.setdefault(key, []).append(text)
    return facts


def _labelled(document: Document, part: Part) -> Iterator[tuple[str, str]]:
    key = key_of(part.name)
    if not key:
        yield from (("", item.text) for item in content(document, [part]))
    elif part.shape == "bullet" and part.label and value(document, part):
        indent = document.columns(part.block)[1]
        yield key, document.text(part.line, part.end, part.label.value, indent)
    else:
        yield from ((key, item.text) for item in value(document, part))
        own = [child for child in part.parts if not _stands_alone(child)]
        yield from ((key, item.text) for item in content(document, own))
        for child in filter(_stands_alone, part.parts):
            yield from _labelled(document, child)


def _stands_alone(part: Part) -> bool:
    """A label such as "Rejected:" keeps its meaning under a heading such as "Decision"."""
    return part.shape != "bullet" and key_of(part.name) in LABELS


def decision(title: Title, facts: Facts, line: int, end: int) -> Decision:
    """Put a decision together."""
    text = title.text or first(facts, "title") or first(facts, "decision") or title.id
    facts = facts | {"decision": [said for said in facts.get("decision", ()) if said != text]}
    replaced = re.findall(r"(?i)\bsupersedes (.+)", "\n".join(facts.get("status", ())))
    return Decision(
        id=first(facts, "id").strip("`*") or title.id or slug(f"{title.date} {text}"),
        title=text,
        why="\n\n".join(next(filter(None, map(facts.get, _REASONS)), [])),
        rejected=tuple(facts.get("rejected", ())),
        applies_to=tuple(glob for said in facts.get("applies_to", ()) for glob in _globs(said)),
        supersedes=tuple(i for said in facts.get("supersedes", []) + replaced for i in _ids(said)),
        superseded=_is_superseded(text, facts),
        line=line,
        end=end,
    )


def first(facts: Facts, key: str) -> str:
    """The first text under `key`, or ""."""
    return next(iter(facts.get(key, ())), "")


def says_superseded(status: str) -> bool:
    """Whether a status opens with a word such as "Superseded"."""
    words = f" {plain(status[:40])} "
    return any(contains(words[: len(word) + 2], word) for word in phrases("superseded"))


def _is_superseded(title: str, facts: Facts) -> bool:
    notes = facts.get("status", [])
    if "id" not in facts:  # a title that we wrote is only ever text
        notes = notes + re.findall(r"[(\[]([^()\[\]]{1,60})[)\]]$", title)
        if title.startswith("~~"):
            return True
    has_successor = not all(map(is_nothing, facts.get("superseded_by", ())))
    return has_successor or any(map(says_superseded, notes))


def _globs(text: str) -> list[str]:
    words = (word.strip() for word in text.split(","))
    paths = (word for word in words if " " not in word and set(word.rstrip(".")) & set("/*."))
    return code_spans(text) or [path for path in paths if not is_nothing(path)]


def _ids(text: str) -> list[str]:
    if links := re.findall(r"\]\(([^()\s]{1,200}\.md)\)", text):
        return [file_id(link) for link in links]
    words = [word.strip("` ") for word in text.split(",")]
    if all(word and " " not in word for word in words):
        return [word for word in words if not is_nothing(word)]
    return re.findall(rf"\b(?:{ID})", text[:500]) or [text]


@cache
def _keys() -> dict[str, str]:
    return {label: key for key in reversed(_KEYS) for label in phrases(f"entry.{key}")}
