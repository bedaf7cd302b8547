"""Find the sessions that ran in some folders, in the places where each agent keeps them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.transcripts.formats import UnknownFormat, read_sessions
from warmstart.transcripts.json_files import records
from warmstart.transcripts.readers.gemini import project_folder
from warmstart.transcripts.session import Session
from warmstart.transcripts.values import string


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
        for record in islice(records(path), 200) if path.is_file() else ():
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
        for entry in records(home / "session_index.jsonl"):
            wire = home / string(entry, "sessionDir") / "agents/main/wire.jsonl"
            if folders.holds(string(entry, "workDir")) and os.path.isfile(wire):
                yield wire


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))
