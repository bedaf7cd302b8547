"""Work out the files that a new decision applies to, and say what its author should know."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.git.history import Change, uncommitted_changes
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.checks import governs, lines_with
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.rules.decision_broken import is_checked, read_text, violations_in
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list, plural

_MAX_NEIGHBOURS = 10


class ProjectFiles:
    """Match the patterns of decisions with the files that git tracks or would track."""

    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook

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
        if not self._exists(joined) and not pattern.startswith(".") and self._exists(pattern):
            return given
        return f"!{joined}" if given.startswith("!") else joined

    def with_existing(self, decision: Decision, old: Decision | None, branch: Branch) -> Decision:
        """Return `decision`, listing the unlanded changes that break it and did not break `old`.

        Git cannot show that they came first, once they share a commit with the decision.
        """
        if not (decision.forbids or decision.keeps):
            return decision
        logbook, repo = self._logbook, self._logbook.repo
        paths = changed_files(
            logbook, branch, uncommitted_changes(repo), commits=(), with_old_paths=True
        )
        start = Commit(repo, (*branch.merge_bases, repo.head)[0])
        changes = [Change("M", path, path) for path in paths]
        earlier = violations_in(old, logbook, start, changes) if old else []
        found = violations_in(decision._replace(frozen=False), logbook, start, changes)
        digests = (violation.digest for violation in found if violation not in earlier)
        return decision._replace(existing=(*decision.existing, *digests))

    def notes(self, decision: Decision, others: Sequence[Decision]) -> Iterator[str]:
        """Yield notes on patterns that match nothing, on the checks and on `others` nearby."""
        if not decision.applies_to:
            return
        for pattern in decision.applies_to:
            if not self._exists(pattern.removeprefix("!")):
                fix = "To correct it, repeat the title with the right --applies-to"
                yield f"`{display_line(pattern)}` matches no file. {fix}"
        governed = [path for path in self._paths if governs(decision, path)]
        yield from self._check_notes(decision, governed)
        neighbours = [
            other
            for other in others
            if set(other.applies_to) & set(decision.applies_to)
            or any_path_matches(other.applies_to, governed)
        ]
        if neighbours:
            yield "Also on these paths (if this reverses one, repeat it with --supersedes ID):"
        for other in neighbours[::-1][:_MAX_NEIGHBOURS]:
            yield f"  {display_line(other.id)}: {display_line(other.title, 100)}"
        if rest := len(neighbours[_MAX_NEIGHBOURS:]):
            yield f"  and {rest} more: see `warmstart recall PATH`"

    def _check_notes(self, decision: Decision, governed: Sequence[str]) -> Iterator[str]:
        """Yield notes on the lines that break a `forbids`, and on a `keeps` that no file has."""
        if not (decision.forbids or decision.keeps):
            return
        logbook = self._logbook
        places: dict[str, list[str]] = {text: [] for text in (*decision.forbids, *decision.keeps)}
        for path in (path for path in governed if is_checked(logbook, path)):
            content = read_text(logbook.snapshot, path)
            for text, found in places.items():
                found += (f"{display_line(path)}:{line}" for line, _ in lines_with(text, content))
        for text in decision.forbids:
            found = places[text]
            count = plural(len(found), "line")
            verb = "breaks" if len(found) == 1 else "break"
            where = f": {abbreviate_list(found)}. Only new lines count" if found else ""
            yield f'{count} already {verb} Forbids "{for_display(text)}"{where}'
        for text in decision.keeps:
            if not places[text]:
                yield f'No file has "{for_display(text)}" yet, so Keeps has nothing to keep'

    def _exists(self, pattern: str) -> bool:
        return any_path_matches([pattern], self._paths)
