"""Tell which agent wrote a file, by its content, and read it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.transcripts import json_files
from warmstart.transcripts.database import Database, is_database
from warmstart.transcripts.readers import (
    claude,
    codex,
    gemini,
    goose,
    kimi,
    kimi_cli,
    opencode,
    pi,
    qwen,
)
from warmstart.transcripts.session import Session
from warmstart.transcripts.values import Record

AGENTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "pi": "Pi",
    "qwen": "Qwen Code",
    "kimi": "Kimi Code",
    "opencode": "OpenCode",
    "goose": "Goose",
}
JSON_READERS = (codex, qwen, claude, gemini, pi, kimi, kimi_cli, opencode)
DATABASE_READERS = (opencode, goose)
OPENING = 1000  # records; titles and snapshots may come before the first message


class UnknownFormat(WarmstartError):
    """The file is no transcript of an agent that is known here."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is not a transcript in a known format",
            f"name a session file or database of one of: {', '.join(AGENTS.values())}",
        )


def read_sessions(path: Path, wanted: Callable[[str], bool] = lambda _: True) -> list[Session]:
    """The session in a file, or those in a database that ran in a `wanted` folder."""
    try:
        if not path.is_file():
            fix = "name one file; save piped text first" if path.exists() else "check the path"
            raise WarmstartError(f"{path} is not a file", fix)
        if is_database(path):
            return _from_database(path, wanted)
        session = _from_json(path)
        if session.agent == "gemini":
            session = session._replace(folder=gemini.project_folder(path.absolute().parent.parent))
        return [session]
    except (OSError, sqlite3.Error) as error:
        raise WarmstartError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}",
            "check that the file is complete and that you may read it",
        ) from error


def _from_database(path: Path, wanted: Callable[[str], bool]) -> list[Session]:
    with closing(Database(path)) as database:
        for reader in DATABASE_READERS:
            if reader.owns(database):
                return list(reader.sessions(database, wanted))
    raise UnknownFormat(path)


def _from_json(path: Path) -> Session:
    whole = [json_files.document(path)] if json_files.is_indented(path) else []

    def records() -> Iterator[Record]:
        return iter(whole) if whole else json_files.records(path)

    for record in islice(records(), OPENING):
        for reader in JSON_READERS:
            if reader.recognises(record):
                read: Callable[[Iterable[Record]], Session] = reader.read
                return read(records())
    raise UnknownFormat(path)
