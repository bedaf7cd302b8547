"""Reading the knowledge graph that the reference MCP memory server keeps, one record a line."""

import json
from typing import Any, NamedTuple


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
