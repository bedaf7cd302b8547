"""The files of a repository in one state: on disk, staged, or committed."""

import os
import posixpath
from abc import ABC, abstractmethod
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.git.history import Change, staged, staged_args
from warmstart.git.repo import EXECUTABLE, LINK, READ_LIMIT, SUBMODULE, TREE, Repo, TreeEntry

MAX_LINKS = 16


class Snapshot(ABC):
    """Paths are relative to the top of the repository, with forward slashes."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """A file's content, through links, cut off at `READ_LIMIT`; None if it is no file."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Whether there is a file, folder or link of this name."""

    @abstractmethod
    def list_files(self, folder: str) -> list[str]:
        """The paths of the files directly in `folder`, sorted."""

    @abstractmethod
    def is_executable(self, path: str) -> bool:
        """Whether this is a file that may be run."""

    @abstractmethod
    def _link_target(self, path: str) -> str | None: ...

    def resolve(self, path: str) -> str:
        """`path` with its links followed. One that leaves the repository is an error."""
        real = posixpath.normpath(path)
        for _ in range(MAX_LINKS):
            parts = real.split("/")
            if os.path.isabs(real) or parts[0] == ".." or parts[0].lower() == ".git":
                break
            if (followed := self._follow_first_link(parts)) is None:
                return real
            real = followed
        raise WarmstartError(
            f"{path} leads out of the repository, or round in a circle",
            "replace it with a real file, or with a relative link to a file in the repository",
        )

    def _follow_first_link(self, parts: list[str]) -> str | None:
        for depth in range(len(parts)):
            if (target := self._link_target("/".join(parts[: depth + 1]))) is not None:
                return posixpath.normpath(
                    posixpath.join(*parts[:depth], target, *parts[depth + 1 :])
                )
        return None


class WorkTree(Snapshot):
    """What is on disk."""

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
            return sorted(posixpath.join(folder, e.name) for e in entries if not e.is_dir())

    def is_executable(self, path: str) -> bool:
        file = self.repo.top / path
        return file.is_file() and os.access(file, os.X_OK)

    def _link_target(self, path: str) -> str | None:
        file = os.path.join(self.repo.top, path)
        return os.readlink(file) if os.path.islink(file) else None


class Commit(Snapshot):
    """What a commit holds. With None for `rev`, nothing."""

    def __init__(self, repo: Repo, rev: str | None) -> None:
        super().__init__(repo)
        self.rev = rev

    def entry(self, path: str) -> TreeEntry | None:
        """The mode and id of what is at `path`, links not followed."""
        folder, name = posixpath.split(path)
        return self._entries(folder).get(name)

    def read(self, path: str) -> bytes | None:
        entry = self.entry(self.resolve(path))
        return self._blob(entry) if entry and entry.mode not in (TREE, SUBMODULE) else None

    def exists(self, path: str) -> bool:
        return self.entry(path) is not None

    def list_files(self, folder: str) -> list[str]:
        entries = self._entries(folder).items()
        prefix = f"{folder}/" if folder else ""
        return sorted(prefix + name for name, e in entries if e.mode not in (TREE, SUBMODULE))

    def is_executable(self, path: str) -> bool:
        entry = self.entry(self.resolve(path))
        return entry is not None and entry.mode == EXECUTABLE

    def _entries(self, folder: str) -> dict[str, TreeEntry]:
        entries = self.repo.tree(self.rev) if self.rev else {}
        for name in filter(None, folder.split("/")):
            entry = entries.get(name)
            entries = self.repo.tree(entry.oid) if entry and entry.mode == TREE else {}
        return entries

    def _link_target(self, path: str) -> str | None:
        entry = self.entry(path)
        return os.fsdecode(self._blob(entry)) if entry and entry.mode == LINK else None

    def _blob(self, entry: TreeEntry) -> bytes:
        if found := self.repo.read_object(entry.oid):
            return found.data
        raise WarmstartError(
            f"git cannot read the object {entry.oid}", "git fetch, or look for damage with git fsck"
        )


class Index(Commit):
    """What is staged: the last commit with the staged changes laid over it.

    That costs one pass over the index, however many files are read.
    """

    def __init__(self, repo: Repo) -> None:
        repo.prefetch(*staged_args(repo))
        super().__init__(repo, repo.head)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """What the next commit would change."""
        return tuple(staged(self.repo))

    @cached_property
    def _overlay(self) -> dict[str, TreeEntry | None]:
        gone = dict.fromkeys(c.old_path for c in self.changes if c.status in "DR")
        return gone | {c.path: TreeEntry(c.mode, c.oid) for c in self.changes if c.oid}

    def entry(self, path: str) -> TreeEntry | None:
        return self._overlay[path] if path in self._overlay else super().entry(path)

    def exists(self, path: str) -> bool:
        entry = self.entry(path)
        if entry and entry.mode != TREE:
            return True
        inside = [new for name, new in self._overlay.items() if name.startswith(f"{path}/")]
        if inside and not any(inside):  # files were only removed: is any left?
            return bool(self.repo.git("ls-files", "--", path))
        return bool(entry or inside)

    def list_files(self, folder: str) -> list[str]:
        touched = {path for path in self._overlay if path.rpartition("/")[0] == folder}
        added = {path for path in touched if self._overlay[path]}
        return sorted(set(super().list_files(folder)) - touched | added)
