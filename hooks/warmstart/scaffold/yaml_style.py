"""Writing YAML in the indentation that a file already uses."""

import json
import re
from typing import Any, NamedTuple

NOT_TEXT = ("y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan")


class Style(NamedTuple):
    """How far a list's dashes stand in from its key, and its items from their dashes."""

    offset: int = 2
    width: int = 2

    @classmethod
    def of(cls, text: str) -> "Style":
        """The style of the first block list in `text` whose items are mappings."""
        first = re.search(r"^( *)(- +)[\w\"']+:", text, re.MULTILINE)
        return cls(len(first[1]), len(first[2])) if first else cls()

    def lines(self, value: Any) -> list[str]:
        """A list or a mapping as block YAML. A list of plain words goes on one line."""
        if isinstance(value, dict):
            return [line for key, each in value.items() for line in self._entry(key, each)]
        if not isinstance(value, list):
            return [scalar(value)]
        return [
            (" " if number else "-").ljust(self.width) + line
            for item in value
            for number, line in enumerate(self.lines(item))
        ]

    def indent_for(self, value: Any) -> int:
        """How far `value` stands in from its key."""
        return self.offset if isinstance(value, list) else 2

    def _entry(self, key: str, value: Any) -> list[str]:
        if isinstance(value, str) or (
            all(isinstance(each, str) for each in value) and isinstance(value, list)
        ):
            return [f"{scalar(key)}: {flow(value)}"]
        margin = " " * self.indent_for(value)
        return [f"{scalar(key)}:", *(margin + line for line in self.lines(value))]


def flow(value: Any) -> str:
    """`value` on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(flow, value))}]" if isinstance(value, list) else scalar(value)


def scalar(text: str, quoted: bool = False) -> str:
    """`text`, in quotes if any YAML parser might take it for something else."""
    plain = re.fullmatch(r"(https://|[A-Za-z/]|\.[A-Za-z])[\w./-]*", text, re.ASCII)
    if plain and not quoted and text.lower() not in NOT_TEXT:
        return text
    return json.dumps(text, ensure_ascii=False)
