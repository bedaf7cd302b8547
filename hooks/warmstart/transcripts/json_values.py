"""Read typed values from JSON of unknown shape. A value of the wrong type reads as empty."""

import json

JsonObject = dict[str, object]

MAX_COUNT = 10**12


def load_json(data: object) -> object:
    """Parse JSON text, or return None if it is invalid. Return any other value unchanged."""
    if isinstance(data, bytes):
        data = data.decode("utf-8", "replace")
    try:
        return json.loads(data.removeprefix("\ufeff")) if isinstance(data, str) else data
    except (ValueError, RecursionError):
        return None


def parse_object(data: object) -> JsonObject:
    """Return `data` as a JSON object, parsing it if it is text; `{}` if it is no object."""
    value = load_json(data)
    return value if isinstance(value, dict) else {}


def value_at(value: object, *keys: str) -> object:
    """Return the value at a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string_at(value: object, *keys: str) -> str:
    """Return the string at a path of keys."""
    found = value_at(value, *keys)
    return found if isinstance(found, str) else ""


def count_at(value: object, *keys: str) -> int:
    """Return the positive integer at a path of keys, or 0 if it is no plausible count."""
    found = value_at(value, *keys)
    return found if type(found) is int and 0 < found < MAX_COUNT else 0


def sum_counts(value: object, *names: str) -> int:
    """Return the sum of the counts under the keys `names`."""
    return sum(count_at(value, name) for name in names)


def list_at(value: object, *keys: str) -> list[object]:
    """Return the list at a path of keys."""
    found = value_at(value, *keys)
    return found if isinstance(found, list) else []


def first_string(value: object, *names: str) -> str:
    """Return the first non-empty string under one of the keys `names`."""
    return next((found for name in names if (found := string_at(value, name))), "")


def strings_at(value: object, *keys: str) -> list[str]:
    """Return the strings in the list at a path of keys."""
    return [item for item in list_at(value, *keys) if isinstance(item, str)]


def text_parts(value: object, *keys: str) -> list[str]:
    """Return the texts of a message, which is a string or a list of parts, without reasoning."""
    found = value_at(value, *keys)
    parts = found if isinstance(found, list) else [found]
    return [
        text
        for part in parts
        if (text := part if isinstance(part, str) else string_at(part, "text"))
        and not value_at(part, "thought")
        and value_at(part, "type") != "reasoning"
    ]


def message_text(value: object, *keys: str) -> str:
    """Return the visible text of a message as one string."""
    return "\n".join(text_parts(value, *keys))
