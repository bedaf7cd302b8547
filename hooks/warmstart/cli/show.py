"""Show how a handoff, a progress file, a decision log or a folder of ADRs is understood.

Needs no repository. Inside one, the field names of its config apply.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warmstart.cli.output import add_format, print_json, say
from warmstart.logbook.understanding import KINDS, understand
from warmstart.text.terminal import one_line

EXAMPLES = (
    "warmstart show PROGRESS.md",
    "warmstart show notes.txt --kind decisions --format json",
    "warmstart show docs/adr",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a file, or a folder of ADRs")
    parser.add_argument("--kind", choices=KINDS, help="by default, guessed from name and content")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Print what the file says."""
    found = understand(args.file, args.kind)
    if args.format == "json":
        print_json(found)
    else:
        lines = _handoff(found) if "fields" in found else _decisions(found["entries"])
        say("\n".join(lines) or "No decisions found.")
    return 0


def _handoff(found: dict[str, Any]) -> Iterator[str]:
    for field, texts in found["fields"].items():
        yield f"{field} (line {found['lines'][field]})"
        yield from ("  - " + text.replace("\n", "\n    ") for text in texts)
    if found["missing"] or not found["fields"]:
        yield f"Not found: {', '.join(found['missing']) or 'any field'}"
        yield "To read a field under another name, add the name to `field_names` in the config."


def _decisions(entries: list[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        notes = f"line {entry['line']}" + ", superseded" * entry["superseded"]
        yield f"{entry['id']}: {one_line(entry['title'])} ({notes})"
        yield f"  why: {one_line(entry['why'], 200) or 'not given'}"
        for key in ("rejected", "applies_to", "supersedes"):
            yield from (f"  {key.replace('_', ' ')}: {one_line(text, 200)}" for text in entry[key])
