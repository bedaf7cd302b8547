"""Take values out of JSON that nobody promised a shape for. A wrong type reads as empty."""

import json

JsonObject = dict[str, object]

LARGEST_COUNT = 10**12


def load_json(data: object) -> object:
    """The value that `data` spells in JSON, or None. What is not text is returned as it is."""
    if isinstance(data, bytes):
        data = data.decode("utf-8", "replace")
    try:
        return json.loads(data.removeprefix("\ufeff")) if isinstance(data, str) else data
    except (ValueError, RecursionError):
        return None


def parse_json(data: object) -> JsonObject:
    """The object that `data` is, or that it spells in JSON."""
    value = load_json(data)
    return value if isinstance(value, dict) else {}


def at(value: object, *keys: str) -> object:
    """What lies at the end of a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: object, *keys: str) -> str:
    """The string at a path of keys."""
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def count(value: object, *keys: str) -> int:
    """The plausible number of tokens at a path of keys."""
    found = at(value, *keys)
    return found if type(found) is int and 0 < found < LARGEST_COUNT else 0


def total(value: object, *names: str) -> int:
    """The sum of an object's counts."""
    return sum(count(value, name) for name in names)


def array(value: object, *keys: str) -> list[object]:
    """The list at a path of keys."""
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def first_string(value: object, *names: str) -> str:
    """The first of an object's keys that holds a string with something in it."""
    return next((found for name in names if (found := string(value, name))), "")


def strings(value: object, *keys: str) -> list[str]:
    """The strings in the list at a path of keys."""
    return [item for item in array(value, *keys) if isinstance(item, str)]


def passages(value: object, *keys: str) -> list[str]:
    """The visible text of a message, which is a string or a list of parts. Thoughts are not."""
    found = at(value, *keys)
    parts = found if isinstance(found, list) else [found]
    return [
        text
        for part in parts
        if (text := part if isinstance(part, str) else string(part, "text"))
        and not at(part, "thought")
        and at(part, "type") != "reasoning"
    ]


def message_text(value: object, *keys: str) -> str:
    """The visible text of a message, in one string."""
    return "\n".join(passages(value, *keys))
