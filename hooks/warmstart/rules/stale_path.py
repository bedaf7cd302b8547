"""`stale-path`."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.fixes import repair_command
from warmstart.git.history import Change, staged
from warmstart.git.snapshots import Index, WorkTree
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import code_spans
from warmstart.rules.finding import Finding
from warmstart.rules.staleness import (
    History,
    absent_on_purpose,
    historical_lines,
    is_there,
    live_lines,
    renamed,
)
from warmstart.text.lines import lines_of

# Whatever in a line might be a path. Only git's history tells which of them are.


_ADDRESS = r"(?:\b[a-z]{2,9}://|\bwww\.)[^\s`)]++"
_TREE_ENTRY = r"(?:[├└]─++|[|`+]-- )\s*+\S++"  # its folder stands on another line
_LINK = r"\]\(<?([^()<>\s#?]++)"
_WORD = r"[\w@.~$/*<>{}+-]++"
_FILE = r"(?:\w\w|^|/)\.[A-Za-z]|\.[A-Za-z]\w|^[A-Z][a-z]+file$"
_LONGEST = 300


class Mention(NamedTuple):
    """`written` is how `text`, the line, spells `path`, which starts at the repository's top."""

    line: int
    text: str
    path: str
    written: str


def mentions(file: str, lines: list[str], numbers: Iterable[int]) -> Iterator[Mention]:
    """The paths that some of the `lines` of `file` may name."""
    folder = posixpath.dirname(file)
    for number in numbers:
        for written, path in _candidates(lines[number - 1], folder):
            if _is_inside(path := posixpath.normpath(path)):
                yield Mention(number, lines[number - 1], path, written)


def _candidates(line: str, folder: str) -> Iterator[tuple[str, str]]:
    line = re.sub(f"{_ADDRESS}|{_TREE_ENTRY}", " ", line)
    for target in re.findall(_LINK, line):
        yield target, posixpath.join(folder, target.replace("%20", " ")).lstrip("/")
    line = re.sub(_LINK, " ", line)
    spans = code_spans(line) if "`" in line else []
    in_code = {*spans, *(word for span in spans for word in span.split())}
    words = [*spans, *re.findall(_WORD, line)]
    if not line.isascii():  # Chinese and Japanese put no space around a path
        words += re.findall(_WORD, line, re.ASCII)
    for word in dict.fromkeys(words):
        if len(word) <= _LONGEST and ("." in word or "/" in word or word.endswith("file")):
            written = _trimmed(word)
            if _is_like_a_path(written, word in in_code):
                yield written, posixpath.join(folder if written.startswith("../") else "", written)


def _trimmed(word: str) -> str:
    """Without emphasis and full stops; of a pattern, the folder that it searches."""
    word = word.rstrip(".")
    word = word.strip("*") if word.startswith("*") and word.endswith("*") else word
    fixed = re.split("[*<{]", word)[0]
    return word.removeprefix("@") if fixed == word else fixed[: fixed.rfind("/") + 1]


def _is_like_a_path(word: str, is_in_code: bool) -> bool:
    if word.endswith("/") or re.search(_FILE, word):
        return True
    return "/" in word and is_in_code  # in plain prose, that is mostly and/or


def _is_inside(path: str) -> bool:
    outside = path.startswith(("/", "~", "$", "-")) or path.split("/")[0] in (".", "..", ".git")
    return not outside and len(path) <= _LONGEST and path.isprintable() and not {*path} & {*"\\:"}


# Whether a line's own words allow for a path not being there.


_NEAR = 60
_RECORD = (
    r"(?i)[\W\d]{0,12}(?:20\d\d-\d\d-\d\d|\[x\]"
    r"|(?:added|created|fixed|implemented|updated|changed|refactored|removed|deleted) )"
)
_BEFORE = (
    r"(?i)\b(?:(?:creat|remov|delet|renam|mov|replac|retir|migrat)(?:e|es|ing)|drop|split|rm|mv"
    r"|(?:removed|deleted|renamed|moved|replaced|dropped|migrated|ported|extracted)(?: from)?"
    r"|was|formerly|previously|former|old|legacy|used to be(?: in)?|instead of|no(?: longer)?)\b"
    r"(?!.*\b(?:in|into|inside|to|from|with|at|on|under|of|for|see)\b)"
    r"|删除|移除|重命名"
)
_AFTER = (
    r"(?i)\W*+(?:\w++\W++){0,3}?(?:removed|deleted|renamed|moved|replaced|dropped|retired|gone"
    r"|no longer|exists?|(?:if|when) (?:present|any)|transient|temporary|optional)\b"
    r"|\W*+.{0,4}(?:删除|移除|削除|삭제|제거)"
)


def allows_absence(line: str, written: str) -> bool:
    """Whether `line` records past work, plans to add or remove the path, or doubts it is there."""
    before, _, after = line.partition(written)
    near = _prose(re.split(r"[.;:] |\|", before[-_NEAR:])[-1])
    return bool(
        re.match(_RECORD, line)
        or re.search(_BEFORE, near)
        or re.match(_AFTER, _prose(re.split(r"[.;] ", after[:_NEAR])[0]))
    )


def _prose(text: str) -> str:
    """Without other paths, in which a word such as `remove` is only a name."""
    return re.sub(r"(?a)[\w.-]*[/_][\w./-]*|[\w-]+\.\w+", " ", text)


# `stale-path`: a live line names a path that existed when it was written, and is gone now.


class Stale(NamedTuple):
    """A path that `line` names. `new_path` is what it is called now; None if it was deleted."""

    line: int
    path: str
    new_path: str | None


def check(logbook: Logbook, path: str, head: str | None) -> Iterator[Finding]:
    """Judge one live file against the history that ends at the commit `head`."""
    return (_finding(logbook, path, stale) for stale in find(logbook, path, head))


def find(logbook: Logbook, path: str, head: str | None) -> list[Stale]:
    """The stale paths in one live file. History is read only if a named path is missing."""
    if head is None:
        return []
    lines = lines_of(logbook.text(path) or "")
    history = History(logbook.repo, head, path)
    missing = _missing(logbook, mentions(path, lines, live_lines(logbook, path, lines)))
    gone = [each for each in missing if history.when_written(each.text).exists(each.path)]
    return _stale(logbook, path, gone, lambda old: _new_name(logbook, history, old))


def removed_now(logbook: Logbook, path: str, changes: Sequence[Change]) -> Iterator[Finding]:
    """The paths that one live file names and `changes` take away. The snapshot follows them."""
    removed = _with_folders({change.old_path for change in changes if change.status in "DR"})
    if not removed or not (text := logbook.text(path)):
        return
    names = {posixpath.basename(old) for old in removed}
    if not (names := {name for name in names if name in text}):
        return
    lines = lines_of(text)
    numbers = [n for n, line in enumerate(lines, 1) if any(name in line for name in names)]
    named = (each for each in mentions(path, lines, numbers) if each.path in removed)
    if gone := _missing(logbook, named):
        live = set(live_lines(logbook, path, lines))
        gone = [each for each in gone if each.line in live]
        for stale in _stale(logbook, path, gone, lambda old: renamed(old, changes)):
            yield _finding(logbook, path, stale)


def whole_path(path: str) -> str:
    """A pattern for `path` where it is neither the end of a longer one nor the start of a name."""
    return rf"(?a)(?<![\w.-])(?<![\w-]/){re.escape(path)}(?![\w-]|\.\w)"


def _with_folders(paths: set[str]) -> set[str]:
    return paths | {path[:at] for path in paths for at, char in enumerate(path) if char == "/"}


def _missing(logbook: Logbook, found: Iterable[Mention]) -> list[Mention]:
    named = list(found)
    missing = {path for path in {m.path for m in named} if not is_there(logbook.snapshot, path)}
    return [mention for mention in named if mention.path in missing]


def _stale(
    logbook: Logbook, path: str, gone: list[Mention], new_name: Callable[[str], str | None]
) -> list[Stale]:
    if not (gone := [each for each in gone if not allows_absence(each.text, each.written)]):
        return []
    settled = historical_lines(logbook, path)
    paths = {each.path for each in gone if each.line not in settled}
    new_names = {old: new_name(old) for old in paths - absent_on_purpose(logbook.repo, paths)}
    stale = (
        Stale(each.line, each.path, new_names[each.path])
        for each in gone
        if each.path in new_names
        and each.line not in settled
        and new_names[each.path] not in [other.path for other in mentions(path, [each.text], [1])]
    )
    return list(dict.fromkeys(stale))


def _new_name(logbook: Logbook, history: History, old: str) -> str | None:
    """The name that history gave the path, and then the one that a staged rename gives that."""
    new, snapshot = history.successor(old), logbook.snapshot
    if new and not snapshot.exists(new) and isinstance(snapshot, Index | WorkTree):
        changes = snapshot.changes if isinstance(snapshot, Index) else staged(logbook.repo)
        new = renamed(new, changes)
    return new if new and snapshot.exists(new) else None


def _finding(logbook: Logbook, path: str, stale: Stale) -> Finding:
    if stale.new_path:
        message = f"`{stale.path}` has been renamed to `{stale.new_path}`"
        line = lines_of(logbook.text(path) or "")[stale.line - 1]
        fix = f"write `{stale.new_path}` in its place"
        if re.search(whole_path(stale.path), line):  # and not as a relative link
            fix = repair_command(logbook.repo, "stale-path", path)
    else:
        message = f"`{stale.path}` has been removed"
        fix = "name what took its place, or delete the line"
    return Finding("stale-path", path, stale.line, message, fix)
