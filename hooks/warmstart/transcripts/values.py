"""Take values out of JSON that nobody promised a shape for. A wrong type reads as empty."""

import json

Record = dict[str, object]

LARGEST_COUNT = 10**12


def parse(data: object) -> Record:
    """The object that `data` is, or that it spells in JSON."""
    if isinstance(data, (str, bytes)):
        try:
            data = json.loads(
                data.decode("utf-8-sig", "replace") if isinstance(data, bytes) else data
            )
        except (ValueError, RecursionError):
            return {}
    return data if isinstance(data, dict) else {}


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
