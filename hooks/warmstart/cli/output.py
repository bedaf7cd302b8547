"""Print the results of commands, as text or JSON."""

import argparse
import json
from collections.abc import Sequence

from warmstart.text.terminal import printable

_FILLED_IN = ("decisions", "files", "verification")  # `handoff --if-missing` writes these


def add_format_option(parser: argparse.ArgumentParser, *extra_choices: str) -> None:
    """Add `--format`, with the choices `text`, `json` and any `extra_choices`."""
    parser.add_argument(
        "--format",
        choices=("text", "json", *extra_choices),
        default="text",
        help="how to print the result",
    )


def print_text(text: str) -> None:
    """Print text that may come from someone else, with its control characters made harmless."""
    print(printable(text))


def print_json(value: object) -> None:
    """Print JSON in ASCII, so that no text in it can control a terminal."""
    print(json.dumps(value, indent=2))


def print_advice(missing_fields: Sequence[str], notes: Sequence[str]) -> None:
    """Print the required fields that a handoff lacks, before a hook rejects it, then the notes."""
    if missing_fields:
        names = ("if-missing" if field in _FILLED_IN else field for field in missing_fields)
        flags = ", ".join(f"--{name}" for name in dict.fromkeys(names))
        flags = flags.replace("--next", "--next (or --finish)")
        print_text(f"Before it can be committed, it needs `handoff` with {flags}")
    for note in notes:
        print_text(note)
