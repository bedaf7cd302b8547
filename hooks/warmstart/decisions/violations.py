"""Find where changes to files break a decision's checks. This module reads no file."""

import json
import zlib
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from warmstart.decisions.matching import Literal, PatternError, matcher
from warmstart.format.parsed import Decision
from warmstart.text.globs import path_matches

_BATCH = 64  # files
_COMMENT_MARKS = "#/*-;%<!> "
_STYLE = str.maketrans("'", '"', " ")


class Content(NamedTuple):
    """Hold one version of a file. A link's or a binary file's text is empty."""

    text: str = ""
    is_binary: bool = False
    is_cut: bool = False  # the file is too large, and this is only its start
    checksum: int = 0  # of a file whose text does not show all of it


class ChangedFile:
    """Hold a file before and after a change. None stands for no file."""

    def __init__(
        self, path: str, old_path: str, before: Content | None, after: Content | None
    ) -> None:
        self.path, self.old_path, self.before, self.after = path, old_path, before, after
        self.texts = before.text if before else "", after.text if after else ""

    @cached_property
    def differing_lines(self) -> dict[str, int]:
        """Return the lines that were added or removed, and how many more of each there now are."""
        before, after = (Counter(text.split("\n")) for text in self.texts)
        return {line: after[line] - before[line] for line, _ in before.items() ^ after.items()}

    @cached_property
    def differing_text(self) -> str:
        """Return those lines as one text. Only they can change what a check finds."""
        return "\n".join(self.differing_lines) + "\n"

    @property
    def is_cut(self) -> bool:
        """Return whether either version is too large to be read whole."""
        return any(content and content.is_cut for content in (self.before, self.after))

    @property
    def leaves_old_path(self) -> bool:
        """Return whether the file was deleted or renamed."""
        return not self.after or self.path != self.old_path


class Violation(NamedTuple):
    """Hold the place where a change breaks a check, and what the change does there."""

    check: str  # the decision's field, such as "forbids"; "pattern" if that could not be matched
    path: str
    line: int  # of the new text; for text that was removed, of the old
    action: str  # as in 'adds "OFFSET "'
    added_line: str = ""
    edit: int = 0  # tells one change to a frozen or append-only file from another

    @property
    def key(self) -> tuple[str, str, str]:
        """Return what stays the same when the change is measured from another commit."""
        return self.path, self.action, self.added_line

    @property
    def digest(self) -> str:
        """Return a short hash that stays the same when an added line moves to another file."""
        return _hash((self.action, self.added_line or self.path))[:8]


def to_content(data: bytes, limit: int) -> Content:
    """Return what checks can see of a file, given its bytes. Reading stopped at `limit`."""
    text = data.decode(json.detect_encoding(data), "replace")
    if "\0" in text:
        return Content(is_binary=True, checksum=zlib.crc32(data))
    return Content(text.replace("\r\n", "\n"), is_cut=len(data) >= limit)


def find_violations(decision: Decision, files: Sequence[ChangedFile]) -> list[Violation]:
    """Return where the changes to a decision's files break its checks.

    Text that moves within those files, or between them, breaks nothing. Nor does what the decision
    lists as existing. A pattern that cannot be matched is a violation, so that it never passes.
    """
    violations: list[Violation] = []
    finders = {"forbids": _additions, "keeps": _removals, "requires": _omissions}
    for check, find in finders.items() if files else ():
        for text in getattr(decision, check):
            try:
                violations += find(matcher(text, decision.pattern), files)
            except PatternError as error:
                violations.append(Violation("pattern", files[0].path, 1, error.cause))
    if decision.frozen:
        violations += [_whole_file("frozen", file, "touches a frozen file") for file in files]
    elif decision.append_only:
        violations += _rewrites(files)
    existing, new = Counter(decision.existing), []
    for violation in violations:
        existing[violation.digest] -= 1
        if existing[violation.digest] < 0:
            new.append(violation)
    return new


def find_partial_removals(decision: Decision, files: Sequence[ChangedFile]) -> list[Violation]:
    """Return where a kept text is commented out, or goes while the line that it marked stays.

    That breaks no check, but it is how a route loses its decorator, so the reviewer is told.
    """
    found = []
    for text in decision.keeps:
        with suppress(PatternError):  # `find_violations` reports it
            find = matcher(text, decision.pattern)
            for file in _with_text(find, files):
                before, after = (_count(find, each) for each in file.texts)
                if 0 < after < before and (line := _first_unmarked(find, file)):
                    action = f"removes {before - after} of its {before} uses of {find}"
                    found.append(Violation("keeps", file.path, line, action))
                elif line := _first_commented_out(find, file):
                    found.append(Violation("keeps", file.path, line, f"comments out {find}"))
    return found


def governs(decision: Decision, *paths: str) -> bool:
    """Return whether a decision applies to any of `paths`."""
    return any(path_matches(decision.applies_to, path) for path in paths)


def may_break(decision: Decision, files: Sequence[ChangedFile]) -> bool:
    """Return whether these changes could add a violation, whatever changes came before them."""
    if not files or any(file.leaves_old_path or file.is_cut for file in files):
        return bool(files)
    if find_violations(decision._replace(existing=()), files):
        return True
    matchers = (matcher(text, decision.pattern) for text in (*decision.keeps, *decision.requires))
    counts = ([_count(each, text) for text in file.texts] for each in matchers for file in files)
    return any(after < before for before, after in counts)


def partition(
    violations: Sequence[Violation], earlier: Iterable[Violation]
) -> tuple[list[Violation], list[Violation]]:
    """Split violations into those that are among `earlier`, though they may have moved, and new."""
    unmatched = Counter((found.digest, found.edit, found.path) for found in earlier)
    old, rest, new = list[Violation](), list[Violation](), list[Violation]()
    for found in violations:
        place = found.digest, found.edit, found.path
        (old if unmatched[place] > 0 else rest).append(found)
        unmatched[place] -= 1
    elsewhere = Counter((digest, edit) for digest, edit, _ in unmatched.elements())
    for found in rest:
        (old if elsewhere[found.digest, found.edit] > 0 else new).append(found)
        elsewhere[found.digest, found.edit] -= 1
    return old, new


def _with_text(find: Literal, files: Sequence[ChangedFile]) -> Iterator[ChangedFile]:
    """Yield the files in which a changed line may have the text. Many are searched at once."""
    for start in range(0, len(files), _BATCH):
        batch = files[start : start + _BATCH]
        if find.may_match("".join([file.differing_text for file in batch])):
            yield from (file for file in batch if find.may_match(file.differing_text))


def _additions(find: Literal, files: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the new lines that have the text, except those that were moved or reformatted."""
    lost: Counter[str] = Counter()
    added = []
    for file in _with_text(find, files):
        before, after = map(find.lines, file.texts)
        old = Counter(_without_style(line, count) for _, line, count in before)
        for number, line, count in after:
            old[key := _without_style(line, count)] -= 1
            if old[key] < 0:
                added.append((file.path, number, line, key))
        lost += +old
    for path, number, line, key in added:
        lost[key] -= 1
        if lost[key] < 0:
            yield Violation("forbids", path, number, f"adds {find}", line)


def _without_style(line: str, count: int) -> str:
    """Return what a formatter leaves alone of a line that has the text `count` times."""
    return f"{count} {line.translate(_STYLE).rstrip(',;')}"


def _removals(find: Literal, files: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the files that lose their last occurrence. One gained elsewhere excuses one lost."""
    gained, emptied = 0, []
    for file in _with_text(find, files):
        before, after = (_count(find, text) for text in file.texts)
        if after < before and not file.is_cut and (not after or _keeps_none_in_place(find, file)):
            emptied.append((file, before, after))
            gained += after
        else:
            gained += max(after - before, 0)
    # A file that is gone is the likeliest source of what has moved.
    for file, lost, new in sorted(emptied, key=lambda row: row[0].after is not None):
        if lost <= gained:
            gained -= lost
        else:
            line = find.lines(file.texts[0])[0][0]
            action = f"every {find} that it had, and adds fewer" if new else f"the last {find}"
            yield Violation("keeps", file.path, line, f"removes {action}")


def _keeps_none_in_place(find: Literal, file: ChangedFile) -> bool:
    """Return whether the text no longer precedes any line that it did, though such a line stays.

    For example, a decorator is taken off each old function, and only a new function has it.
    """
    marked_before, marked_after = (_lines_after(find, text) for text in file.texts)
    stays = not marked_before.isdisjoint(map(str.strip, file.texts[1].split("\n")))
    return stays and marked_before.isdisjoint(marked_after)


def _first_unmarked(find: Literal, file: ChangedFile) -> int:
    """Return the number of the first line that the text preceded and no longer does, or 0."""
    before, after = (_lines_after(find, text) for text in file.texts)
    lines, unmarked = enumerate(file.texts[1].split("\n"), start=1), before - after
    return next((number for number, line in lines if line.strip() in unmarked), 0)


def _first_commented_out(find: Literal, file: ChangedFile) -> int:
    """Return the number of the first line with the text that has become a comment, or 0."""
    before, after = map(find.lines, file.texts)
    lost = Counter(line for _, line, _ in before) - Counter(line for _, line, _ in after)
    live = {line.strip(_COMMENT_MARKS) for line in lost if line[:1] not in _COMMENT_MARKS}
    marked = (row for row in after if row[1][:1] in _COMMENT_MARKS)
    return next((number for number, line, _ in marked if line.strip(_COMMENT_MARKS) in live), 0)


def _lines_after(find: Literal, content: str) -> set[str]:
    """Return, for each line that has the text, the next line that is not blank and lacks it."""
    lines, hits = content.split("\n"), {number for number, _, _ in find.lines(content)}
    others = [n for n, line in enumerate(lines, start=1) if line.strip() and n not in hits]
    following = (bisect(others, number) for number in hits)
    return {lines[others[index] - 1].strip() for index in following if index < len(others)}


def _omissions(find: Literal, files: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the new text files that lack the text. An empty file is new once it is filled."""
    for file in (file for file in files if not file.before or _is_empty(file.before)):
        after = file.after
        if after and after.text.strip() and not (after.is_cut or find.lines(after.text)):
            yield Violation("requires", file.path, 1, f"adds a file without {find}")


def _is_empty(content: Content) -> bool:
    return not (content.is_binary or content.text.strip())


def _rewrites(files: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the files that existed, under the names that they had."""
    for file in files:
        if file.before:
            verb = "removes" if not file.after else "renames" if file.leaves_old_path else "edits"
            action = f"{verb} an existing file in an append-only place"
            yield _whole_file("append_only", file, action)._replace(path=file.old_path)


def _whole_file(check: str, file: ChangedFile, action: str) -> Violation:
    """Return a violation at the first line that differs."""
    before, after = (text.split("\n") for text in file.texts)
    pairs = enumerate(zip_longest(before, after), start=1)
    line = next((number for number, (old, new) in pairs if old != new), 1)
    # Only the lines that differ count, so that a merge of the base leaves the edit the same.
    lines = sorted(file.differing_lines.items()) or after
    edit = _hash((lines, file.after and file.after.checksum))
    return Violation(check, file.path, line, action, edit=int(edit[:12], 16))


def _hash(value: object) -> str:
    import hashlib  # slow to import, and the agent hook seldom needs it

    return hashlib.sha1(ascii(value).encode()).hexdigest()


def _count(find: Literal, content: str) -> int:
    return sum(count for _, _, count in find.lines(content))
