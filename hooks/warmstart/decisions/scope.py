"""Work out the files that a new decision applies to, and say what its author should know."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property

from warmstart.decisions.diff import is_checked, read_content
from warmstart.decisions.judge import Judge
from warmstart.decisions.matching import matcher
from warmstart.decisions.proposal import local_proposal
from warmstart.errors import WarmstartError
from warmstart.format.parsed import Decision
from warmstart.logbook.state import WorkState
from warmstart.text.globs import PathSet, any_path_matches
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list, plural

_MAX_NEIGHBOURS = 10


class ProjectFiles:
    """Match the patterns of decisions with the files that git tracks or would track."""

    def __init__(self, state: WorkState) -> None:
        self._state, self._logbook = state, state.logbook

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self._logbook.repo.files())

    def from_top(self, given: str) -> str:
        """Return a pattern that was given in the current folder, as seen from the top.

        One that matches files only from the top is taken to be written from there.
        """
        pattern, top = given.removeprefix("!"), self._logbook.repo.top
        folder = os.path.relpath(os.getcwd(), top)
        if pattern.startswith("/"):
            if not os.path.realpath(pattern).startswith(f"{top}{os.sep}"):
                return given
            pattern, folder = os.path.relpath(os.path.realpath(pattern), top), "."
        elif folder == "." and not {".", ".."} & set(pattern.split("/")):
            return given
        joined = posixpath.normpath(posixpath.join(folder.replace(os.sep, "/"), pattern))
        if joined.split("/")[0] == "..":
            raise WarmstartError(
                f"--applies-to leads out of the repository: {display_line(given, 80)}",
                "name files inside it",
            )
        if joined == ".":
            joined = "**"
        elif pattern.endswith("/") or (top / joined).is_dir():
            joined += "/**"
        elif "/" not in joined:  # a bare name would match in every folder
            joined = f"/{joined}"
        if not self.exists(joined) and not pattern.startswith(".") and self.exists(pattern):
            return given
        return f"!{joined}" if given.startswith("!") else joined

    def existing(self, decision: Decision, old: Decision | None) -> tuple[str, ...]:
        """Return digests of the unlanded changes that break `decision` and did not break `old`.

        Git cannot show that they came first, once they share a commit with the decision.
        """
        if not decision.texts:
            return ()
        judge = Judge(local_proposal(self._state))
        earlier = judge.existing(old._replace(existing=())) if old else []
        found = judge.existing(decision)
        return tuple(violation.digest for violation in found if violation not in earlier)

    def notes(self, decision: Decision, others: Sequence[Decision]) -> Iterator[str]:
        """Yield notes on patterns that match nothing, and on `others` nearby."""
        if not decision.applies_to:
            return
        for pattern in decision.applies_to:
            if not self.exists(pattern.removeprefix("!")):
                fix = "To correct it, repeat the title with the right --applies-to"
                yield f"`{display_line(pattern)}` matches no file. {fix}"
        governed = PathSet(self._governed(decision))
        neighbours = [
            other
            for other in others
            if set(other.applies_to) & set(decision.applies_to)
            or governed.has_match(other.applies_to)
        ]
        if neighbours:
            yield "Also on these paths (if this reverses one, repeat it with --supersedes ID):"
        for other in neighbours[::-1][:_MAX_NEIGHBOURS]:
            yield f"  {display_line(other.id)}: {display_line(other.title, 100)}"
        if rest := len(neighbours[_MAX_NEIGHBOURS:]):
            yield f"  and {rest} more: see `warmstart recall PATH`"

    def check_notes(self, decision: Decision) -> list[str]:
        """Return notes on the files that go against the checks already, or are too large to check.

        Raise an error if a pattern is invalid, or too slow on these files.
        """
        matchers = {text: matcher(text, decision.pattern) for text in decision.texts}
        found: dict[str, dict[str, list[int]]] = {text: {} for text in matchers}
        large, logbook = [], self._logbook
        for path in self._governed(decision) if matchers else ():
            content = read_content(logbook.snapshot, path)
            if is_checked(logbook, path) and content.text.strip():
                large += [display_line(path)] if content.is_cut else []
                for text, find in matchers.items():
                    found[text][display_line(path)] = [n for n, _, _ in find.lines(content.text)]
        notes = list(_already_notes(decision, found))
        return notes + [f"Too large to check whole: {abbreviate_list(large)}"] * bool(large)

    def _governed(self, decision: Decision) -> list[str]:
        return sorted(PathSet(self._paths).matching(decision.applies_to))

    def exists(self, pattern: str) -> bool:
        """Return whether any file matches a pattern."""
        return any_path_matches([pattern], self._paths)


def _already_notes(decision: Decision, found: dict[str, dict[str, list[int]]]) -> Iterator[str]:
    """Yield a note on each text, given the lines that have it in each file."""
    for text in decision.forbids:
        if lines := [f"{path}:{line}" for path, numbers in found[text].items() for line in numbers]:
            count = f"{plural(len(lines), 'line')} already {'break' if lines[1:] else 'breaks'}"
            where = f"{abbreviate_list(lines)}. Only new lines count"
            yield f'{count} Forbids "{for_display(text)}": {where}'
    for text in decision.keeps:
        if not any(found[text].values()):
            yield f'No file has "{for_display(text)}" yet, so Keeps has nothing to keep'
    for text in decision.requires:
        if paths := [path for path, numbers in found[text].items() if not numbers]:
            count = f"{plural(len(paths), 'file')} already {'lack' if paths[1:] else 'lacks'}"
            yield f'{count} "{for_display(text)}": {abbreviate_list(paths)}. Only new files count'
