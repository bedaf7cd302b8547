"""Whether a snapshot has what a command needs."""

import json
import posixpath

from warmstart.errors import WarmstartError
from warmstart.git.snapshots import Snapshot
from warmstart.rules.staleness import makefile
from warmstart.rules.staleness.history import is_there
from warmstart.rules.staleness.needs import Need

_MOST_MANIFESTS = 200


def files_for(need: Need) -> list[str]:
    """The files that could meet `need`, in the order in which its tool looks for them."""
    if need.kind == "script":
        return [need.name]
    names = makefile.NAMES if need.kind == "make target" else ("package.json",)
    return [posixpath.join(need.folder, name) for name in names]


def file_for(snapshot: Snapshot, need: Need) -> str | None:
    """The file that the tool would use, if there is one."""
    return next((path for path in files_for(need) if is_there(snapshot, path)), None)


def is_met(snapshot: Snapshot, need: Need) -> bool:
    """Whether the command could work. With a file that cannot be understood, it could."""
    path = file_for(snapshot, need)
    if path is None or need.kind == "script":
        return path is not None
    try:
        if need.kind == "make target":
            return makefile.has_target(snapshot, path, need.name)
        return _has_script(snapshot, path, need.name)
    except (WarmstartError, ValueError, TypeError, AttributeError, RecursionError):
        return True


def other_homes(snapshot: Snapshot, need: Need) -> list[str]:
    """The other folders that could meet `need`. Prose may have said where to run the command."""
    if need.pinned or need.kind == "script":
        return []
    patterns = (f":(glob)**/{posixpath.basename(path)}" for path in files_for(need))
    listed = snapshot.repo.paths("--no-literal-pathspecs", "ls-files", "-z", "--", *patterns)
    folders = {posixpath.dirname(path) for path in listed} - {need.folder}
    if len(folders) > _MOST_MANIFESTS:
        return sorted(folders)
    return [folder for folder in folders if is_met(snapshot, need._replace(folder=folder))]


def _has_script(snapshot: Snapshot, path: str, name: str) -> bool:
    package = json.loads(snapshot.read(path) or b"")
    if any(name in package.get(key, ()) for key in ("scripts", "dependencies", "devDependencies")):
        return True
    return name == "start" and snapshot.exists(posixpath.join(posixpath.dirname(path), "server.js"))
