"""Show how a handoff, a progress file, a decision log or a folder of ADRs is understood.

Needs no repository. Inside one, the field names of its config apply.
"""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.cli.output import add_format, print_json, say
from warmstart.config import FIELDS, Config
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import NOT_ENTRIES, find_logbook
from warmstart.markdown.document import parse
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import key_of, log_entries, read_adr, read_decisions
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.vocabulary import contains, is_placeholder, normalize_heading, phrases
from warmstart.text.lines import MAX_BYTES, decode
from warmstart.text.terminal import one_line

# How a file anywhere on disk is understood, as plain data.


KINDS = ("handoff", "decisions")


class _Setting(NamedTuple):
    config: Config = Config()
    kind: str | None = None


def describe_file(path: Path, kind: str | None = None) -> dict[str, Any]:
    """The `fields` of a handoff, or the `entries` of a decision log or of a folder of ADRs."""
    if path.is_dir():
        return _folder(path, kind)
    text, setting = _read(path), _setting(path)
    try:
        if (kind or setting.kind or _guess(path, text)) == "decisions":
            return _entries(_describe_decisions(path, text))
        return _fields(text, setting.config)
    except WarmstartError as error:
        raise WarmstartError(f"{path}: {error.cause}", error.fix) from None


def _folder(path: Path, kind: str | None) -> dict[str, Any]:
    files = [
        each for each in sorted(path.glob("*.md")) if not each.name.lower().endswith(NOT_ENTRIES)
    ]
    if kind == "handoff" or not files or _setting(files[0]).kind == "handoff":
        example = shlex.quote(str(files[-1])) if files else "FILE"
        raise WarmstartError(
            f"{path} is not a folder of decision records", f"warmstart show {example}"
        )
    found = (read_adr(_read(each), each.name) for each in files)
    return _entries([decision for decision in found if decision])


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise WarmstartError(f"cannot read {path}: {error.strerror}", "check the path") from None


def _setting(path: Path) -> _Setting:
    """What the repository around `path`, if there is one, says about it."""
    try:
        repo = Repo.find(path.parent)
    except WarmstartError:
        return _Setting()
    logbook, real = find_logbook(repo), path.resolve()
    if not logbook:
        return _Setting()
    kind = (
        logbook.kind(real.relative_to(repo.top).as_posix())
        if real.is_relative_to(repo.top)
        else None
    )
    return _Setting(logbook.config, kind if kind in KINDS else None)


def _guess(path: Path, text: str) -> str:
    handoff = read_handoff(text)
    for name in (path.stem, path.absolute().parent.name, handoff.title):
        words = f" {normalize_heading(name)} "
        if any(word in words for word in ("handoff", "handover", "progress")):
            return "handoff"
        if any(contains(words, word) for word in (*phrases("decisions"), "adr", "adrs")):
            return "decisions"
    if len({section.field for section in handoff.sections if section.title} - {"decisions"}) > 2:
        return "handoff"
    has_reasons = any(
        key_of(p.name) == "why" for e in log_entries(parse(text)) for p in e.part.parts
    )
    return "decisions" if has_reasons or _is_record(text) else "handoff"


def _is_record(text: str) -> bool:
    """Whether the file's own sections are those of one decision."""
    blocks = parse(text).blocks
    keys = [key_of(block.text) for block in blocks if block.level == 2]
    is_ours = [block.level for block in blocks if block.level] == [1] and "\n- Id: " in text
    return is_ours or (keys.count("decision") == 1 and len(set(keys) - {""}) > 1)


def _describe_decisions(path: Path, text: str) -> list[Decision]:
    record = read_adr(text, path.name) if _is_record(text) else None
    return [record] if record else list(read_decisions(text))


def _entries(decisions: list[Decision]) -> dict[str, Any]:
    return {"kind": "decisions", "entries": [decision._asdict() for decision in decisions]}


def _fields(text: str, config: Config) -> dict[str, Any]:
    handoff = read_handoff(text, config.field_names)
    texts = {field: handoff.texts(field) for field in FIELDS}
    fields = {field: said for field, said in texts.items() if not all(map(is_placeholder, said))}
    return {
        "kind": "handoff",
        "title": handoff.title,
        "fields": fields,
        "lines": {field: handoff.items(field)[0].line for field in fields},
        "missing": [field for field in config.required_fields if field not in fields],
        "decisions": [decision._asdict() for decision in handoff.decisions],
    }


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
    found = describe_file(args.file, args.kind)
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
