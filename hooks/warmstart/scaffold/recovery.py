"""Decide whether the template or git can give back what a change to a file takes away.

The index does not count: the `git add` that follows a change replaces what was staged.
"""

import contextlib
import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from warmstart.files import write_atomically
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit

_RECORD_NAME = "seeded.json"
# Leaves out the white space, quotes and separators that change around an entry when it is merged.
_WORD = re.compile(r"""\w+|[^\s,\[\]{}"':=-]""")

_Lines = Counter[tuple[str, ...]]


def is_copy(content: bytes, originals: Iterable[bytes]) -> bool:
    """Return whether `content` is one of `originals`, apart from the line endings."""
    return _digest(content) in map(_digest, originals)


class Originals:
    """Hold the versions of each file that can be had again. Paths have their links followed."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._rendered: dict[str, list[bytes]] = defaultdict(list)

    @cached_property
    def record(self) -> "SeedRecord":
        """Return what this work tree remembers of the files that were seeded in it."""
        return SeedRecord(self._repo)

    def add(self, path: str, content: bytes) -> None:
        """Add a file that the template gives, or the part that it adds to a file."""
        self._rendered[path].append(content)

    def is_from_template(self, path: str, content: bytes) -> bool:
        """Return whether a file is as the template gives it, or as it was seeded here."""
        is_as_seeded = self.record.created.get(path) == _digest(content)
        return is_as_seeded or is_copy(content, self._rendered[path])

    def is_committed(self, path: str, content: bytes) -> bool:
        """Return whether the last commit has this content.

        `git status` cannot tell, since it passes over ignored and assume-unchanged files.
        """
        committed = self._committed(path)
        return committed is not None and is_copy(content, [committed])

    def has_file(self, path: str, content: bytes) -> bool:
        """Return whether a whole file can be had again."""
        return self.is_from_template(path, content) or self.is_committed(path, content)

    def has_removed_text(self, path: str, old: bytes, new: bytes) -> bool:
        """Return whether the text that an edit from `old` to `new` removes can be had again.

        A line that is neither committed nor the template's may still be a mix, such as a list that
        holds the team's entries and warmstart's. Each of its words must stay, or be the template's.
        """
        before, after = _lines(old), _lines(new)
        rendered: _Lines = Counter()
        for version in self._rendered[path]:
            rendered |= _lines(version)
        uncommitted = before - _lines(self._committed(path) or b"")
        at_risk = (before - after - rendered) & uncommitted
        return _words(at_risk) <= _words((after - before) + (rendered - before))

    def record_write(self, path: str, old: bytes | None, new: bytes) -> None:
        """Record the new content of a file, if all of it comes from warmstart."""
        if old is None:
            self.record.found.pop(path, None)
        if old is None or self.is_from_template(path, old):
            self.record.created[path] = _digest(new)

    def _committed(self, path: str) -> bytes | None:
        head = Commit(self._repo, self._repo.head)
        return head.read(path) if head.exists(path) else None


class SeedRecord:
    """Remember, by hash, the files that were `created` here and those that `init` `found`.

    Git knows neither of a file that is ignored or not yet committed. The record is local state:
    without it, a file is judged by the template and git alone.
    """

    def __init__(self, repo: Repo) -> None:
        self.created: dict[str, str] = {}
        self.found: dict[str, str] = {}
        for file in _record_files(repo):
            with contextlib.suppress(OSError, ValueError, TypeError):
                created, found = json.loads(file.read_bytes())
                self.created |= created
                self.found |= found

    def start(self, found: dict[str, bytes]) -> None:
        """Start the record of an adoption, with the files that the project has already.

        One that an earlier `init` created, and nobody has edited, is still warmstart's.
        """
        digests = {path: _digest(content) for path, content in found.items()}
        self.created = dict(self.created.items() & digests.items())
        self.found = dict(digests.items() - self.created.items())

    def is_as_found(self, path: str, content: bytes) -> bool:
        """Return whether a file is as it was before `init`."""
        return self.found.get(path) == _digest(content)

    def save(self, repo: Repo) -> None:
        """Write the record to the local state of `repo`."""
        content = json.dumps([self.created, self.found]).encode()
        write_atomically(repo.state_dir / _RECORD_NAME, content)


def delete_seed_record(repo: Repo) -> None:
    """Delete the record, where the folder allows it."""
    for file in _record_files(repo):
        with contextlib.suppress(OSError):
            file.unlink()


def _record_files(repo: Repo) -> list[Path]:
    return [Path(folder, _RECORD_NAME) for folder in repo.state_dirs]


def _digest(content: bytes) -> str:
    return hashlib.sha1(content.replace(b"\r\n", b"\n")).hexdigest()


def _lines(content: bytes) -> _Lines:
    """Count the lines of a file, each as its words."""
    text = content.decode(json.detect_encoding(content), "replace")
    return Counter(tuple(_WORD.findall(line)) for line in text.splitlines())


def _words(lines: _Lines) -> Counter[str]:
    return Counter(word for line in lines.elements() for word in line)
