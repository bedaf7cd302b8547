"""How a file anywhere on disk is understood, as plain data."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.config import FIELDS, Config
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.decision_reader import log_entries, read_adr, read_decisions
from warmstart.logbook.document import parse
from warmstart.logbook.reader import read_handoff
from warmstart.logbook.reading.entry import key_of
from warmstart.logbook.records import Decision
from warmstart.logbook.store import NOT_ENTRIES, find_logbook
from warmstart.logbook.vocabulary import contains, phrases, plain
from warmstart.logbook.wording import is_placeholder
from warmstart.text.encoding import MAX_BYTES, decode

KINDS = ("handoff", "decisions")


class _Setting(NamedTuple):
    config: Config = Config()
    kind: str | None = None


def understand(path: Path, kind: str | None = None) -> dict[str, Any]:
    """The `fields` of a handoff, or the `entries` of a decision log or of a folder of ADRs."""
    if path.is_dir():
        return _folder(path, kind)
    text, setting = _read(path), _setting(path)
    try:
        if (kind or setting.kind or _guess(path, text)) == "decisions":
            return _entries(_decisions(path, text))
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
        words = f" {plain(name)} "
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


def _decisions(path: Path, text: str) -> list[Decision]:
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
