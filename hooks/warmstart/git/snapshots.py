"""Read a repository's files through one interface, whether on disk, staged or committed."""

import os
import posixpath
from abc import ABC, abstractmethod
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.git.history import Change, staged_args, staged_changes
from warmstart.git.repo import (
    EXECUTABLE_MODE,
    LINK_MODE,
    READ_LIMIT,
    SUBMODULE_MODE,
    TREE_MODE,
    Repo,
    TreeEntry,
)

_MAX_LINKS = 16
_FOLDER_MODES = (TREE_MODE, SUBMODULE_MODE)


class Snapshot(ABC):
    """Read files by paths that are relative to the top of the repository, with forward slashes."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return a file's first `READ_LIMIT` bytes, following links, or None if it is no file."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Return whether there is a file, folder or link at `path`."""

    @abstractmethod
    def list_files(self, folder: str) -> list[str]:
        """Return the sorted paths of the files directly in `folder`."""

    @abstractmethod
    def is_executable(self, path: str) -> bool:
        """Return whether `path` is an executable file."""

    @abstractmethod
    def _link_target(self, path: str) -> str | None: ...

    def resolve(self, path: str) -> str:
        """Return `path` with its links followed. Raise an error if it leaves the repository."""
        resolved = posixpath.normpath(path)
        for _ in range(_MAX_LINKS):
            parts = resolved.split("/")
            if os.path.isabs(resolved) or parts[0] == ".." or parts[0].lower() == ".git":
                break
            if (followed := self._follow_first_link(parts)) is None:
                return resolved
            resolved = followed
        raise WarmstartError(
            f"{path} leads out of the repository, or into a loop of links",
            "replace it with a real file, or with a relative link to a file in the repository",
        )

    def _follow_first_link(self, parts: list[str]) -> str | None:
        for depth in range(len(parts)):
            if (target := self._link_target("/".join(parts[: depth + 1]))) is not None:
                followed = posixpath.join(*parts[:depth], target, *parts[depth + 1 :])
                return posixpath.normpath(followed)
        return None


class WorkTree(Snapshot):
    """Read the files on disk."""

    def read(self, path: str) -> bytes | None:
        file = self.repo.top / self.resolve(path)
        if not os.path.isfile(file):
            return None
        with file.open("rb") as stream:
            return stream.read(min(READ_LIMIT, os.fstat(stream.fileno()).st_size))

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.repo.top / path)

    def list_files(self, folder: str) -> list[str]:
        if not os.path.isdir(self.repo.top / folder):
            return []
        with os.scandir(self.repo.top / folder) as entries:
            return sorted(
                posixpath.join(folder, entry.name) for entry in entries if not entry.is_dir()
            )

    def is_executable(self, path: str) -> bool:
        file = self.repo.top / path
        return file.is_file() and os.access(file, os.X_OK)

    def _link_target(self, path: str) -> str | None:
        file = os.path.join(self.repo.top, path)
        return os.readlink(file) if os.path.islink(file) else None


class Commit(Snapshot):
    """Read the files of a commit. With None for `rev`, there are no files."""

    def __init__(self, repo: Repo, rev: str | None) -> None:
        super().__init__(repo)
        self.rev = rev

    def entry(self, path: str) -> TreeEntry | None:
        """Return the mode and id of what is at `path`, without following links."""
        folder, name = posixpath.split(path)
        return self._entries(folder).get(name)

    def read(self, path: str) -> bytes | None:
        entry = self.entry(self.resolve(path))
        return self._blob(entry) if entry and entry.mode not in _FOLDER_MODES else None

    def exists(self, path: str) -> bool:
        return self.entry(path) is not None

    def list_files(self, folder: str) -> list[str]:
        entries = self._entries(folder).items()
        prefix = f"{folder}/" if folder else ""
        return sorted(prefix + name for name, entry in entries if entry.mode not in _FOLDER_MODES)

    def is_executable(self, path: str) -> bool:
        entry = self.entry(self.resolve(path))
        return entry is not None and entry.mode == EXECUTABLE_MODE

    def _entries(self, folder: str) -> dict[str, TreeEntry]:
        entries = self.repo.tree(self.rev) if self.rev else {}
        for name in filter(None, folder.split("/")):
            entry = entries.get(name)
            entries = self.repo.tree(entry.oid) if entry and entry.mode == TREE_MODE else {}
        return entries

    def _link_target(self, path: str) -> str | None:
        entry = self.entry(path)
        return os.fsdecode(self._blob(entry)) if entry and entry.mode == LINK_MODE else None

    def _blob(self, entry: TreeEntry) -> bytes:
        if blob := self.repo.read_object(entry.oid):
            return blob.data
        raise WarmstartError(
            f"git cannot read the object {entry.oid}", "git fetch, or look for damage with git fsck"
        )


class Index(Commit):
    """Read the staged files, as the last commit with the staged changes laid over it.

    That costs one pass over the index, however many files are read.
    """

    def __init__(self, repo: Repo) -> None:
        repo.prefetch(*staged_args(repo))
        super().__init__(repo, repo.head)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """Return what the next commit would change."""
        return tuple(staged_changes(self.repo))

    @cached_property
    def _overlay(self) -> dict[str, TreeEntry | None]:
        """Return the staged entry of each changed path, or None for a path that is removed."""
        removed = (change.old_path for change in self.changes if change.removes_old_path)
        return dict.fromkeys(removed) | {
            change.path: TreeEntry(change.mode, change.oid) for change in self.changes if change.oid
        }

    def entry(self, path: str) -> TreeEntry | None:
        return self._overlay[path] if path in self._overlay else super().entry(path)

    def exists(self, path: str) -> bool:
        entry = self.entry(path)
        if entry and entry.mode != TREE_MODE:
            return True
        inside = [new for name, new in self._overlay.items() if name.startswith(f"{path}/")]
        if inside and not any(inside):  # files were only removed: is any left?
            return bool(self.repo.git("ls-files", "--", path))
        return bool(entry or inside)

    def list_files(self, folder: str) -> list[str]:
        touched = {path for path in self._overlay if path.rpartition("/")[0] == folder}
        added = {path for path in touched if self._overlay[path]}
        return sorted(set(super().list_files(folder)) - touched | added)
