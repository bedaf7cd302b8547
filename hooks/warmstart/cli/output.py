"""What the commands share in how they print."""

import argparse
import json
from collections.abc import Sequence

from warmstart.text.terminal import printable


def add_format(parser: argparse.ArgumentParser, *more: str) -> None:
    """Add `--format`, with `text`, `json` and any `more` choices."""
    parser.add_argument(
        "--format", choices=("text", "json", *more), default="text", help="how to print the result"
    )


def say(text: str) -> None:
    """Print text that may hold someone else's words."""
    print(printable(text))


def print_json(value: object) -> None:
    """Print JSON, in ASCII: no text in it can steer a terminal."""
    print(json.dumps(value, indent=2))


def say_missing(fields: Sequence[str]) -> None:
    """Name what a handoff lacks, before a hook has to."""
    if fields:
        flags = ", ".join(f"--{field}" for field in fields)
        say(f"Before it can be committed, it needs `handoff` with {flags}")
