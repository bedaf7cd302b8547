"""Read a repository's files through one interface, whether on disk, staged or committed."""

import hashlib
import os
import posixpath
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

from warmstart.errors import WarmstartError
from warmstart.git.history import (
    Change,
    changes_between,
    staged_args,
    staged_changes,
    work_tree_changes,
)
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
_NOT_REGULAR = (*_FOLDER_MODES, LINK_MODE)

FileVersion = tuple[str, str, Callable[[], bytes]]  # a path, a blob id, and how to read that blob


class Snapshot(ABC):
    """Read files by paths that are relative to the top of the repository, with forward slashes."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return a file's first `READ_LIMIT` bytes, following links, or None if it is no file."""

    @abstractmethod
    def read_regular_file(self, path: str) -> bytes | None:
        """Return a file's first `READ_LIMIT` bytes, or None if it is a link or no file."""

    @abstractmethod
    def versions(self, paths: Iterable[str]) -> Iterator[FileVersion]:
        """Yield the version of each path from `list_files` that is a regular, readable file."""

    @abstractmethod
    def all_files(self) -> list[str]:
        """Return the path of every file that git has, or would add."""

    @abstractmethod
    def changes_since(self, commit: str | None) -> Sequence[Change]:
        """Return how the files differ from a commit. None stands for no files."""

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

    @abstractmethod
    def _names(self, folder: str) -> Iterable[str]: ...

    def spelling(self, path: str) -> str:
        """Return `path` in the letter case of the files and folders that exist.

        Where the file system ignores case, a file written to `docs/` lands in an existing `Docs/`,
        and git and every other clone then have it there.
        """
        return self.spellings(path)[0]

    def spellings(self, path: str) -> list[str]:
        """Return each path that differs from `path` only in case, or else where it would be made.

        An exact match comes first.
        """
        found, parts = [""], path.split("/")
        for depth, part in enumerate(parts):
            matches = [match for folder in found for match in self._matching(folder, part)]
            if not matches:
                return [posixpath.join(found[0], *parts[depth:])]
            found = matches
        return found

    def _matching(self, folder: str, name: str) -> Iterable[str]:
        lowered = name.lower()
        names = {each for each in self._names(folder) if each.lower() == lowered}
        exact_first = sorted(names, key=lambda each: (each != name, each))
        return filter(self.exists, (posixpath.join(folder, each) for each in exact_first))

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
        return self.read_regular_file(self.resolve(path))

    def read_regular_file(self, path: str) -> bytes | None:
        file = self.repo.top / path
        if os.path.islink(file) or not os.path.isfile(file):
            return None
        with file.open("rb") as stream:
            return stream.read(min(READ_LIMIT, os.fstat(stream.fileno()).st_size))

    def versions(self, paths: Iterable[str]) -> Iterator[FileVersion]:
        top = os.fspath(self.repo.top)
        for path in paths:
            try:
                if not stat.S_ISREG((status := os.lstat(f"{top}/{path}")).st_mode):
                    continue
                with open(f"{top}/{path}", "rb", buffering=0) as stream:
                    data = stream.read(min(READ_LIMIT, status.st_size + 1))
            except OSError:
                continue
            if len(data) == status.st_size:
                oid = hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
                yield path, oid, partial(bytes, data)

    def all_files(self) -> list[str]:
        return list(filter(self.exists, self.repo.files()))

    def changes_since(self, commit: str | None) -> Sequence[Change]:
        return work_tree_changes(self.repo, commit)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.repo.top / path)

    def list_files(self, folder: str) -> list[str]:
        if not os.path.isdir(self.repo.top / folder):
            return []
        with os.scandir(self.repo.top / folder) as entries:
            prefix = posixpath.join(folder, "")
            return sorted(prefix + entry.name for entry in entries if not entry.is_dir())

    def is_executable(self, path: str) -> bool:
        file = self.repo.top / path
        return file.is_file() and os.access(file, os.X_OK)

    def spelling(self, path: str) -> str:
        on_disk = super().spelling(path)
        in_git = Commit(self.repo, self.repo.head).spelling(path)
        return in_git if in_git != on_disk and self._is_same(in_git, on_disk) else on_disk

    def _is_same(self, path: str, other: str) -> bool:
        """Return whether two spellings are one file here, and so only git's matters."""
        try:
            return (self.repo.top / path).samefile(self.repo.top / other)
        except OSError:
            return False

    def _names(self, folder: str) -> Iterable[str]:
        try:
            return os.listdir(self.repo.top / folder)
        except OSError:
            return ()

    def _link_target(self, path: str) -> str | None:
        file = os.path.join(self.repo.top, path)
        return os.readlink(file) if os.path.islink(file) else None


class Commit(Snapshot):
    """Read the files of a commit. With None for `rev`, there are no files."""

    def __init__(self, repo: Repo, rev: str | None) -> None:
        super().__init__(repo)
        self.rev = rev
        self._folders: dict[str, dict[str, TreeEntry]] = {}

    def entry(self, path: str) -> TreeEntry | None:
        """Return the mode and id of what is at `path`, without following links."""
        folder, _, name = path.rpartition("/")
        return self._entries(folder).get(name)

    def read(self, path: str) -> bytes | None:
        return self.read_regular_file(self.resolve(path))

    def read_regular_file(self, path: str) -> bytes | None:
        entry = self.entry(path)
        return self._blob(entry) if entry and entry.mode not in _NOT_REGULAR else None

    def content_id(self, path: str) -> str | None:
        """Return an id of a file, or of the files directly in a folder; "" if there is neither.

        Return None if git has no such id, as for a link, whose target can change without it.
        """
        has_link = any(each.mode == LINK_MODE for each in self._entries(path).values())
        if has_link or self._follow_first_link(path.split("/")):
            return None
        return entry.oid if (entry := self.entry(path)) else ""

    def versions(self, paths: Iterable[str]) -> Iterator[FileVersion]:
        for path in paths:
            if (entry := self.entry(path)) and entry.mode not in _NOT_REGULAR:
                yield path, entry.oid, partial(self._blob, entry)

    def all_files(self) -> list[str]:
        options = ("-r", "-z", "--name-only", "--full-tree")
        return self.repo.git_z("ls-tree", *options, self.rev or self.repo.empty_tree)

    def changes_since(self, commit: str | None) -> Sequence[Change]:
        return changes_between(self.repo, commit, self.rev or self.repo.empty_tree)

    def exists(self, path: str) -> bool:
        return self.entry(path) is not None

    def list_files(self, folder: str) -> list[str]:
        entries = self._entries(folder).items()
        prefix = f"{folder}/" if folder else ""
        return sorted(prefix + name for name, entry in entries if entry.mode not in _FOLDER_MODES)

    def is_executable(self, path: str) -> bool:
        entry = self.entry(self.resolve(path))
        return entry is not None and entry.mode == EXECUTABLE_MODE

    def _names(self, folder: str) -> Iterable[str]:
        return self._entries(folder)

    def _entries(self, folder: str) -> dict[str, TreeEntry]:
        if folder in self._folders:
            return self._folders[folder]
        entries = self.repo.tree(self.rev) if self.rev else {}
        for name in filter(None, folder.split("/")):
            entry = entries.get(name)
            entries = self.repo.tree(entry.oid) if entry and entry.mode == TREE_MODE else {}
        self._folders[folder] = entries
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

    def all_files(self) -> list[str]:
        return self.repo.git_z("ls-files", "-z")

    def changes_since(self, commit: str | None) -> Sequence[Change]:
        if commit == self.rev:
            return self.changes
        return staged_changes(self.repo, commit or self.repo.empty_tree)

    @cached_property
    def _overlay(self) -> dict[str, TreeEntry | None]:
        """Return the staged entry of each changed path, or None for a path that is removed."""
        removed = (change.old_path for change in self.changes if change.removes_old_path)
        return dict.fromkeys(removed) | {
            change.path: TreeEntry(change.mode, change.oid) for change in self.changes if change.oid
        }

    def entry(self, path: str) -> TreeEntry | None:
        return self._overlay[path] if path in self._overlay else super().entry(path)

    def content_id(self, path: str) -> str | None:
        has_changed_folder = any(name.startswith(f"{path}/") for name in self._overlay)
        return None if has_changed_folder else super().content_id(path)

    def exists(self, path: str) -> bool:
        entry = self.entry(path)
        if entry and entry.mode != TREE_MODE:
            return True
        inside = [new for name, new in self._overlay.items() if name.startswith(f"{path}/")]
        if inside and not any(inside):  # files were only removed: is any left?
            return bool(self.repo.git("ls-files", "--", path))
        return bool(entry or inside)

    def _names(self, folder: str) -> Iterable[str]:
        prefix = posixpath.join(folder, "")
        staged = (path[len(prefix) :] for path in self._overlay if path.startswith(prefix))
        return (*super()._names(folder), *(path.partition("/")[0] for path in staged))

    def list_files(self, folder: str) -> list[str]:
        touched = {path for path in self._overlay if path.rpartition("/")[0] == folder}
        added = {path for path in touched if self._overlay[path]}
        return sorted(set(super().list_files(folder)) - touched | added)
