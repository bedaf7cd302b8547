"""Ask git whether a change deletes or skips a test, where a run alone cannot tell."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from warmstart.evidence.outcomes import title_of, without_parameters
from warmstart.evidence.records import SOURCE_SUFFIXES
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook

_DIFF_ARGS = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "-U3")
_ADDS_SKIP = r"(?im)^\+.*(?:skip|todo|xfail|ignore|pending|disabled|\bx(?:it|test)\b)"
_STRING_OR_CALL = r"""(['"`])((?:(?!\1).)+)\1|(\w+)(?=\()"""


class RemovalSearch:
    """Search the change from commit `old` to `new`, or else to the work tree with `untracked`."""

    def __init__(
        self, logbook: Logbook, old: str, new: str = "", untracked: Iterable[str] = ()
    ) -> None:
        self._logbook, self._untracked = logbook, untracked
        self._revisions = [old, new] if new else [old]

    def removes(self, name: str) -> bool:
        """Return whether the test's title occurs less often than it did."""
        titles = {title_of(name), title_of(without_parameters(name))}
        return any(self._removed[title] > self._added[title] for title in map(_spaced, titles))

    def skips(self, name: str) -> bool:
        """Return whether the change adds a word for skipping beside the test's title."""
        return _spaced(title_of(without_parameters(name))) in self._near_skips

    @cached_property
    def _hunks(self) -> list[str]:
        args = (*_DIFF_ARGS, "--end-of-options", *self._revisions, "--")
        output = self._logbook.repo.try_git(*args) if self._revisions[0] else ""
        files = (file.split("\n@@") for file in (output or "").split("\ndiff --git "))
        # A handoff quotes the names of tests.
        code = (hunks for header, *hunks in files if not header.rstrip().endswith(".md"))
        return [hunk.partition("\n")[2] for hunks in code for hunk in hunks]

    @cached_property
    def _removed(self) -> Counter[str]:
        return _titles(line for hunk in self._hunks for line in re.findall("(?m)^-.*", hunk))

    @cached_property
    def _added(self) -> Counter[str]:
        lines = (line for hunk in self._hunks for line in re.findall(r"(?m)^\+.*", hunk))
        files = (self._logbook.snapshot.read(path) or b"" for path in self._untracked)
        return _titles(lines) + _titles(data.decode(errors="replace") for data in files)

    @cached_property
    def _near_skips(self) -> Counter[str]:
        return _titles(hunk for hunk in self._hunks if re.search(_ADDS_SKIP, hunk))


def has_title(repo: Repo, name: str) -> bool:
    """Return whether a source file in the work tree holds the test's title."""
    title = title_of(without_parameters(name))
    files = repo.try_git("grep", "-lzwIF", "--untracked", "-e", title) or ""
    return any(path.endswith(SOURCE_SUFFIXES) for path in files.split("\0"))


def _titles(texts: Iterable[str]) -> Counter[str]:
    """Count what may be the title of a test: each string, and each name before a parenthesis."""
    found = (match for text in texts for match in re.finditer(_STRING_OR_CALL, text))
    return Counter(_spaced(match[2] or match[3]) for match in found)


def _spaced(title: str) -> str:
    return title.replace("_", " ")  # Go prints a subtest's spaces as underscores
