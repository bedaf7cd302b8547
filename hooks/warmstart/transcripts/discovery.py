"""Find transcripts where each agent keeps them, and pick each file's reader by its content."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.transcripts.folders import agent_home, hookless_transcripts
from warmstart.transcripts.json_values import JsonObject, string_at
from warmstart.transcripts.readers import (
    claude,
    codex,
    cursor,
    gemini,
    goose,
    grok,
    kimi,
    kimi_cli,
    opencode,
    pi,
    qwen,
)
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import (
    QUICK_BYTES,
    Database,
    is_database,
    is_indented_json,
    read_json_file,
    read_records,
)

AGENT_NAMES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "pi": "Pi",
    "qwen": "Qwen Code",
    "kimi": "Kimi Code",
    "opencode": "OpenCode",
    "kilo": "Kilo Code",
    "goose": "Goose",
    "grok": "Grok Build",
    "cursor": "Cursor",
}
JSON_READERS = (codex, qwen, claude, gemini, pi, kimi, kimi_cli, opencode, grok, cursor)
DATABASE_READERS = (opencode, goose)
MAX_RECORDS_TO_DETECT = 1000  # records; titles and snapshots may come before the first message


class UnknownFormatError(WarmstartError):
    """Report that a file is not a transcript of a supported agent."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is not a transcript in a known format",
            f"name a session file or database of one of: {', '.join(AGENT_NAMES.values())}",
        )


class StoredSession(NamedTuple):
    """Hold a session and the file that it was read from."""

    path: Path
    session: Session


class FoundSessions(NamedTuple):
    """Hold the sessions that were found, and the reason why each other file was skipped."""

    sessions: list[StoredSession]
    skipped: list[str]


class RepoFolders:
    """Hold the work trees of one repository, and the folders known to be inside them."""

    def __init__(self, tops: Iterable[Path], subfolders: Iterable[str] = ()) -> None:
        self.tops = [Path(os.path.realpath(top)) for top in tops]
        self.known = [top / name for name in ("", *subfolders) for top in self.tops]

    def contains(self, folder: str) -> bool:
        """Return whether `folder` is in a work tree, and not in a repository nested there."""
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
        """Return the hashes of the known folders: older Gemini CLI and Kimi CLI record no path."""
        return {
            hashlib.new(algorithm, os.fsencode(folder), usedforsecurity=False).hexdigest()
            for folder in self.known
        }


def read_sessions(
    path: Path, wanted: Callable[[str], bool] = lambda _: True, id: str = "", quick: bool = False
) -> list[Session]:
    """Return the session in a file, or those in a database that ran in a `wanted` folder.

    `id` selects one session of a database. With `quick`, read only what can be read at once.
    """
    try:
        if not path.is_file():
            fix = "name one file; save piped text first" if path.exists() else "check the path"
            raise WarmstartError(f"{path} is not a file", fix)
        if is_database(path):
            return _read_database(
                path, lambda key, folder: id in ("", key) and wanted(folder), quick
            )
        session = _read_json(path, quick)
        if session.agent == "gemini":
            session = session._replace(folder=gemini.project_folder(path.absolute().parent.parent))
        elif session.agent == "grok":
            about = _grok_summary(path)
            is_child = bool(
                string_at(about, "parent_session_id")
                or string_at(about, "session_kind").startswith("subagent")
            )
            session = session._replace(folder=string_at(about, "info", "cwd"), inherited=is_child)
        return [session]
    except (OSError, sqlite3.Error) as error:
        raise WarmstartError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}",
            "check that the file is complete and that you may read it",
        ) from error


def read_hooked_session(agent: str, id: str, transcript: str) -> tuple[Session, str]:
    """Return the session that an agent's hook named, and a note if a part of it was skipped."""
    for path in [Path(transcript)] if transcript else _databases(agent):
        for session in read_sessions(path, id=id, quick=True):
            is_cut = not is_database(path) and path.stat().st_size > QUICK_BYTES
            return session, f"only the start and end of {path} were read" if is_cut else ""
    raise WarmstartError(f"none was found for the session {id}", "give --from its path")


def find_sessions(folders: RepoFolders, hookless: Sequence[Path] = ()) -> FoundSessions:
    """Return the sessions that ran in `folders`, oldest first, without forks and subagents.

    Given some of the `hookless_transcripts`, read only those, and quickly.
    """
    found = FoundSessions([], [])
    for path in _hookless_files(folders, hookless) if hookless else _candidate_files(folders):
        try:
            sessions = read_sessions(path, folders.contains, quick=bool(hookless))
            found.sessions.extend(StoredSession(path, session) for session in sessions)
        except UnknownFormatError as error:
            if path.stat().st_size > 4096:  # a smaller file is a session that was closed unused
                found.skipped.append(error.cause)
        except WarmstartError as error:
            found.skipped.append(error.cause)
    return FoundSessions(_cold_starts(found.sessions), found.skipped)


def _read_database(path: Path, wanted: Callable[[str, str], bool], quick: bool) -> list[Session]:
    with closing(Database(path, quick)) as database:
        for reader in DATABASE_READERS:
            if reader.recognises_database(database):
                sessions = reader.read_database(database, wanted)
                is_kilo = path.name.startswith("kilo")  # nothing inside tells it from OpenCode's
                return [s._replace(agent="kilo") if is_kilo else s for s in sessions]
    raise UnknownFormatError(path)


def _read_json(path: Path, quick: bool) -> Session:
    """Read a JSON or JSON Lines file with the first reader that recognises one of its records."""
    whole = [read_json_file(path, quick)] if is_indented_json(path) else []

    def records() -> Iterator[JsonObject]:
        return iter(whole) if whole else read_records(path, quick)

    for record in islice(records(), MAX_RECORDS_TO_DETECT):
        for reader in JSON_READERS:
            if reader.recognises(record):
                read: Callable[[Iterable[JsonObject]], Session] = reader.read
                return read(records())
    raise UnknownFormatError(path)


def _cold_starts(sessions: Sequence[StoredSession]) -> list[StoredSession]:
    """Return the sessions that started with an empty context and were used, oldest first.

    Resuming or archiving may copy a session to another file. Only the longest copy is kept.
    """
    distinct = {
        (session.agent, session.started or path, session.prompt): StoredSession(path, session)
        for path, session in sorted(sessions, key=lambda stored: stored.session.calls)
        if not session.inherited and (session.prompt or session.calls or session.context_tokens)
    }
    return sorted(distinct.values(), key=lambda stored: stored.session.started or 0)


def _candidate_files(folders: RepoFolders) -> Iterator[Path]:
    """Yield every transcript and database that may hold a session from `folders`."""
    for path in _transcripts_with_cwd():
        if folders.contains(_first_cwd(path)):
            yield path
    yield from _gemini_chats(folders)
    yield from (*_databases("opencode"), *_databases("kilo"))
    yield from _hookless_files(folders, hookless_transcripts())


def _hookless_files(folders: RepoFolders, paths: Iterable[Path]) -> Iterator[Path]:
    """Yield those of the `hookless_transcripts` that may hold a session from `folders`."""
    kimi_files = set(_kimi_wire_files(folders))
    for path in paths:
        folder = string_at(_grok_summary(path), "info", "cwd")
        if path in kimi_files or path.suffix == ".db" or folders.contains(folder):
            yield path


def _databases(agent: str) -> Iterator[Path]:
    """Yield the databases of OpenCode or of a fork of it: one for each release channel."""
    return (agent_home("XDG_DATA_HOME", ".local/share") / agent).glob("*.db")


def _transcripts_with_cwd() -> Iterator[Path]:
    """Yield all transcripts of the agents that record their working folder.

    The folder names that agents derive from a path are lossy (`a-b` is `a/b`), so are not used.
    """
    yield from agent_home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/*/*.jsonl")
    for subfolder in ("sessions", "archived_sessions"):
        yield from agent_home("CODEX_HOME", ".codex").glob(f"{subfolder}/**/rollout-*.jsonl")
    yield from agent_home("PI_CODING_AGENT_DIR", ".pi/agent").glob("sessions/*/*.jsonl")
    yield from agent_home("QWEN_RUNTIME_DIR", ".qwen").glob("projects/*/chats/*.jsonl")


def _first_cwd(path: Path) -> str:
    with suppress(OSError):
        if not path.is_file():
            return ""
        for record in islice(read_records(path), 200):
            if folder := string_at(record, "cwd") or string_at(record, "payload", "cwd"):
                return folder
    return ""


def _gemini_chats(folders: RepoFolders) -> Iterator[Path]:
    hashes = folders.hashes("sha256")
    for project in agent_home("GEMINI_CLI_HOME", "").glob(".gemini/tmp/*"):
        if project.name in hashes or folders.contains(gemini.project_folder(project)):
            yield from project.glob("chats/session-*.json*")


def _grok_summary(updates: Path) -> JsonObject:
    """Return what Grok Build records about a session, in a file beside its updates."""
    with suppress(OSError, WarmstartError):
        return read_json_file(updates.with_name("summary.json"))
    return {}


def _kimi_wire_files(folders: RepoFolders) -> Iterator[Path]:
    for name in folders.hashes("md5"):
        yield from agent_home("KIMI_SHARE_DIR", ".kimi").glob(f"sessions/{name}/*/wire.jsonl")
    home = agent_home("KIMI_CODE_HOME", ".kimi-code")
    with suppress(OSError):
        for entry in read_records(home / "session_index.jsonl"):
            wire = home / string_at(entry, "sessionDir") / "agents/main/wire.jsonl"
            if folders.contains(string_at(entry, "workDir")) and os.path.isfile(wire):
                yield wire
