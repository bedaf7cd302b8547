"""Find transcripts and pick the reader."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.transcripts.json_values import JsonObject, string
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
from warmstart.transcripts.readers.gemini import project_folder
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import Database, document, is_database, is_indented, read_records

# Tell which agent wrote a file, by its content, and read it.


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
    whole = [document(path)] if is_indented(path) else []

    def records() -> Iterator[JsonObject]:
        return iter(whole) if whole else read_records(path)

    for record in islice(records(), OPENING):
        for reader in JSON_READERS:
            if reader.recognises(record):
                read: Callable[[Iterable[JsonObject]], Session] = reader.read
                return read(records())
    raise UnknownFormat(path)


# Find the sessions that ran in some folders, in the places where each agent keeps them.


class Found(NamedTuple):
    """The sessions by the file that holds them, and why any other file was not read."""

    sessions: list[tuple[Path, Session]]
    unread: list[str]


class Folders:
    """The work trees of one repository, and any folders that they are known to have."""

    def __init__(self, tops: Iterable[Path], inside: Iterable[str] = ()) -> None:
        self.tops = [Path(os.path.realpath(top)) for top in tops]
        self.known = [top / name for name in ("", *inside) for top in self.tops]

    def holds(self, folder: str) -> bool:
        """Whether `folder` is in one of the work trees, and not in a repository nested there."""
        if not os.path.isabs(folder):
            return False
        with suppress(OSError, ValueError):
            path = Path(os.path.realpath(folder))
            for parent in (path, *path.parents):
                if parent in self.tops:
                    return True
                if os.path.exists(parent / ".git"):
                    break
        return False

    def hashes(self, algorithm: str) -> set[str]:
        """Older Gemini CLI and Kimi CLI record only a hash of the folder's path."""
        return {
            hashlib.new(algorithm, os.fsencode(folder), usedforsecurity=False).hexdigest()
            for folder in self.known
        }


def find_sessions(folders: Folders) -> Found:
    """Every session that started cold in one of `folders`, oldest first."""
    found = Found([], [])
    for path in _candidates(folders):
        try:
            found.sessions.extend((path, each) for each in read_sessions(path, folders.holds))
        except UnknownFormat as error:
            if path.stat().st_size > 4096:  # less is a session that was closed unused
                found.unread.append(error.cause)
        except WarmstartError as error:
            found.unread.append(error.cause)
    return Found(_cold_starts(found.sessions), found.unread)


def _cold_starts(sessions: Sequence[tuple[Path, Session]]) -> list[tuple[Path, Session]]:
    """Resuming or archiving may copy a session to another file: the longest copy counts."""
    distinct = {
        (session.agent, session.started or path, session.prompt): (path, session)
        for path, session in sorted(sessions, key=lambda pair: pair[1].calls)
        if not session.inherited and (session.prompt or session.calls or session.context_tokens)
    }
    return sorted(distinct.values(), key=lambda pair: pair[1].started or 0)


def _candidates(folders: Folders) -> Iterator[Path]:
    for path in _files_that_name_their_folder():
        if folders.holds(_first_folder(path)):
            yield path
    yield from _gemini_chats(folders)
    yield from _kimi_wires(folders)
    data = _home("XDG_DATA_HOME", ".local/share")
    yield from data.glob("opencode/opencode*.db")
    yield from data.glob("goose/sessions/sessions.db")
    for variable, inside in (("GOOSE_PATH_ROOT", "data"), ("APPDATA", "Block/goose/data")):
        if root := os.environ.get(variable):
            yield from Path(root, inside).glob("sessions/sessions.db")


def _files_that_name_their_folder() -> Iterator[Path]:
    """Folder names made from the path are lossy (`a-b` is `a/b`), so the records decide."""
    yield from _home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/*/*.jsonl")
    for shelf in ("sessions", "archived_sessions"):
        yield from _home("CODEX_HOME", ".codex").glob(f"{shelf}/**/rollout-*.jsonl")
    yield from _home("PI_CODING_AGENT_DIR", ".pi/agent").glob("sessions/*/*.jsonl")
    yield from _home("QWEN_RUNTIME_DIR", ".qwen").glob("projects/*/chats/*.jsonl")


def _first_folder(path: Path) -> str:
    with suppress(OSError):
        for record in islice(read_records(path), 200) if path.is_file() else ():
            if folder := string(record, "cwd") or string(record, "payload", "cwd"):
                return folder
    return ""


def _gemini_chats(folders: Folders) -> Iterator[Path]:
    hashes = folders.hashes("sha256")
    for project in _home("GEMINI_CLI_HOME", "").glob(".gemini/tmp/*"):
        if project.name in hashes or folders.holds(project_folder(project)):
            yield from project.glob("chats/session-*.json*")


def _kimi_wires(folders: Folders) -> Iterator[Path]:
    for name in folders.hashes("md5"):
        yield from _home("KIMI_SHARE_DIR", ".kimi").glob(f"sessions/{name}/*/wire.jsonl")
    home = _home("KIMI_CODE_HOME", ".kimi-code")
    with suppress(OSError):
        for entry in read_records(home / "session_index.jsonl"):
            wire = home / string(entry, "sessionDir") / "agents/main/wire.jsonl"
            if folders.holds(string(entry, "workDir")) and os.path.isfile(wire):
                yield wire


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))
