"""Show how a handoff, a progress file, a decision log or a folder of ADRs is understood.

Needs no repository. Inside one, the field names of its config apply.
"""

import argparse
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.config import FIELDS, Config
from warmstart.errors import WarmstartError
from warmstart.format.adr import read_record
from warmstart.format.decision_entry import label_key
from warmstart.format.document import parse_document
from warmstart.format.parsed import SWITCHES, TEXT_CHECKS, Decision, Item
from warmstart.format.vocabulary import contains_phrase, is_placeholder, normalize_heading, phrases
from warmstart.git.repo import Repo
from warmstart.logbook.store import NON_ENTRY_NAMES, find_logbook, parse_handoff, read_decision_log
from warmstart.text.lines import read_text_file
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line

_KINDS = ("handoff", "decisions")
_INTERNAL_KEYS = ("is_partial", "shares_id", "status")

EXAMPLES = (
    "warmstart show PROGRESS.md",
    "warmstart show notes.txt --kind decisions --format json",
    "warmstart show docs/adr",
)


class _FileContext(NamedTuple):
    """Hold the config that applies to a file, and the kind that its repository gives it."""

    config: Config = Config()
    kind: str | None = None
    is_notes: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a file, or a folder of ADRs")
    parser.add_argument("--kind", choices=_KINDS, help="by default, guessed from name and content")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the fields or the decisions of the file."""
    description = _describe_file(args.file, args.kind)
    if args.format == "json":
        print_json(description)
    elif description["kind"] == "handoff":
        print_text("\n".join(_handoff_lines(description)))
    else:
        print_text("\n".join(_decision_lines(description["entries"])) or "No decisions found.")
    return 0


def _describe_file(path: Path, kind: str | None) -> dict[str, Any]:
    """Return the `fields` of a handoff, or the `entries` of a decision log or an ADR folder."""
    if path.is_dir():
        return _describe_folder(path, kind)
    text, context = read_text_file(path), _file_context(path)
    try:
        if (kind or context.kind or _guess_kind(path, text)) == "decisions":
            record = read_record(text, path.name) if _is_adr(text) else None
            return _describe_decisions(
                [record] if record else read_decision_log(text, context.is_notes)
            )
        return _describe_handoff(text, context.config, context.is_notes)
    except WarmstartError as error:
        raise WarmstartError(f"{path}: {error.cause}", error.fix) from None


def _describe_folder(path: Path, kind: str | None) -> dict[str, Any]:
    """Return the `entries` of a folder of ADRs."""
    files = [
        file
        for file in sorted(path.glob("*.md"))
        if not file.name.lower().endswith(NON_ENTRY_NAMES)
    ]
    if kind == "handoff" or not files or _file_context(files[0]).kind == "handoff":
        example = shlex.quote(str(files[-1])) if files else "FILE"
        raise WarmstartError(
            f"{path} is not a folder of decision records", f"warmstart show {example}"
        )
    records = (read_record(read_text_file(file), file.name) for file in files)
    return _describe_decisions(filter(None, records))


def _file_context(path: Path) -> _FileContext:
    """Return what the repository around `path`, if there is one, says about it."""
    try:
        repo = Repo.find(path.parent)
    except WarmstartError:
        return _FileContext()
    logbook, resolved = find_logbook(repo), path.resolve()
    if not logbook:
        return _FileContext()
    if not resolved.is_relative_to(repo.top):
        return _FileContext(logbook.config)
    name = resolved.relative_to(repo.top).as_posix()
    kind = logbook.kind(name)
    return _FileContext(logbook.config, kind if kind in _KINDS else None, logbook.is_notes(name))


def _guess_kind(path: Path, text: str) -> str:
    """Guess a file's kind from its name, its folder and its title, and then from its content."""
    handoff = parse_handoff(text, {})
    for name in (path.stem, path.absolute().parent.name, handoff.title):
        heading = f" {normalize_heading(name)} "
        if any(word in heading for word in ("handoff", "handover", "progress")):
            return "handoff"
        if any(contains_phrase(heading, word) for word in (*phrases("decisions"), "adr", "adrs")):
            return "decisions"
    if len({section.field for section in handoff.sections if section.title} - {"decisions"}) > 2:
        return "handoff"
    return "decisions" if read_decision_log(text, is_notes=True) or _is_adr(text) else "handoff"


def _is_adr(text: str) -> bool:
    """Return whether the whole file is one decision record."""
    blocks = parse_document(text).blocks
    keys = [label_key(block.text) for block in blocks if block.level == 2]
    has_our_layout = [block.level for block in blocks if block.level] == [1] and "\n- Id: " in text
    return has_our_layout or (keys.count("decision") == 1 and len(set(keys) - {""}) > 1)


def _describe_decisions(decisions: Iterable[Decision]) -> dict[str, Any]:
    return {"kind": "decisions", "entries": list(map(_describe_decision, decisions))}


def _describe_decision(entry: Decision) -> dict[str, Any]:
    return {key: value for key, value in entry._asdict().items() if key not in _INTERNAL_KEYS}


def _describe_item(item: Item) -> str:
    origin = item.tag("from")
    return f"{item.text} (from `{origin}`)" if origin else item.text


def _describe_handoff(text: str, config: Config, is_notes: bool) -> dict[str, Any]:
    handoff = parse_handoff(text, config.field_names, is_notes)
    texts = {field: list(map(_describe_item, handoff.items(field))) for field in FIELDS}
    fields = {field: items for field, items in texts.items() if not all(map(is_placeholder, items))}
    return {
        "kind": "handoff",
        "title": handoff.title,
        "fields": fields,
        "lines": {field: handoff.items(field)[0].line for field in fields},
        "missing": [field for field in config.required_fields if field not in fields],
        "decisions": list(map(_describe_decision, handoff.decisions)),
    }


def _handoff_lines(description: dict[str, Any]) -> Iterator[str]:
    for field, texts in description["fields"].items():
        yield f"{field} (line {description['lines'][field]})"
        yield from ("  - " + redact(text).replace("\n", "\n    ") for text in texts)
    if description["missing"] or not description["fields"]:
        yield f"Not found: {', '.join(description['missing']) or 'any field'}"
        yield "To read a field under another name, add the name to `field_names` in the config."


def _decision_lines(entries: list[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        notes = f"line {entry['line']}"
        if entry["superseded"]:
            notes += ", superseded"
        if entry["amendment"]:
            notes += f", amendment {entry['amendment']}"
        notes += "".join(f", {key.replace('_', ' ')}" for key in SWITCHES if entry[key])
        yield f"{entry['id']}: {one_line(redact(entry['title']))} ({notes})"
        if entry["why"] or not entry["amendment"]:
            yield f"  why: {one_line(redact(entry['why']), 200) or 'not given'}"
        for key in ("rejected", "applies_to", *TEXT_CHECKS, "supersedes"):
            yield from (
                f"  {key.replace('_', ' ')}: {one_line(redact(text), 200)}" for text in entry[key]
            )
