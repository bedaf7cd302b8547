"""Finding the logbook that a project already keeps."""

import posixpath
import re
from collections.abc import Collection

from warmstart.errors import WarmstartError
from warmstart.git.snapshots import Snapshot
from warmstart.logbook.reader import read_handoff
from warmstart.text.encoding import decode

# Folders in which a file of the right name is a logbook, and not, say, a page on progress bars.
AGENT_FOLDER = r"[._][^/]+/|memory-bank/|(docs?/|\.[^/]+/)?hand-?offs?/"
FOLDER = rf"({AGENT_FOLDER}|(docs?|notes|planning)/((ai|agents?|dev|development|architecture)/)?)?"
PROGRESS = (
    rf"{FOLDER}((claude|codex|agent|ai|session|project)[-_])?(progress|hand-?off|handover)\.(md|txt)"
    r"|(docs?/|\.[^/]+/)?hand-?offs?/(latest|current)\.md"
)
DECISION_LOG = rf"{FOLDER}((architecture|design)[-_])?(decisions|decisions?[-_]?log|adrs?)\.md"
DECISION_RECORD = (
    r"((docs?|architecture|[._][^/]+)/([^/]+/)?)?"
    r"(adrs?|(architecture[-_])?decisions|decision[-_]records)/[^/]*\d[^/]*\.md"
)
UNREADABLE = -1
STATE_FIELDS = {"objective", "done", "pending", "next"}


def find_logbook_paths(files: Snapshot, ignoring: Collection[str]) -> dict[str, str]:
    """The project's own files for `agents`, `progress` and `decisions`, where it has them."""
    listed = files.repo.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = sorted({*listed} - {*ignoring}, key=lambda path: (path.count("/"), path))
    records = _named(files, paths, DECISION_RECORD)
    found = {
        "agents": _named(files, paths, r"agents\.md"),
        "progress": _handoffs(files, _named(files, paths, PROGRESS)),
        "decisions": [*_named(files, paths, DECISION_LOG), *map(posixpath.dirname, records)],
    }
    return {role: _best(role, candidates) for role, candidates in found.items() if candidates}


def _best(role: str, candidates: list[str]) -> str:
    """A file with the usual name wins: on macOS, seeding would collide with any case of it."""
    return next((path for path in candidates if path.lower() == f"{role}.md"), candidates[0])


def _named(files: Snapshot, paths: list[str], pattern: str) -> list[str]:
    wanted = re.compile(pattern, re.IGNORECASE)
    return [path for path in paths if wanted.fullmatch(path) and (files.repo.top / path).is_file()]


def _handoffs(files: Snapshot, paths: list[str]) -> list[str]:
    """Those that say the most about the state of the work come first."""
    scores = {path: _score(files, path) for path in paths}
    sure = re.compile(rf"({AGENT_FOLDER})?[^/]+", re.IGNORECASE)
    kept = [path for path in paths if scores[path] >= (0 if sure.fullmatch(path) else 2)]
    return sorted(kept, key=lambda path: -scores[path])


def _score(files: Snapshot, path: str) -> int:
    try:
        handoff = read_handoff(decode(files.read(path) or b"", path))
    except WarmstartError:
        return UNREADABLE
    return sum(bool(handoff.items(field)) for field in STATE_FIELDS)
