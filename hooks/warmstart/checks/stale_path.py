"""Find paths that existed when a live line named them, and are gone now (`stale-path`)."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.checks.staleness import (
    FileHistory,
    expected_absences,
    historical_lines,
    live_lines,
    may_exist,
    package_folder,
    renamed_path,
)
from warmstart.fixes import repair_command
from warmstart.format.inline import code_spans
from warmstart.git.history import Change, staged_changes
from warmstart.git.snapshots import Index, WorkTree
from warmstart.logbook.finding import Finding
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.lines import split_lines

_URL = r"(?:\b[a-z]{2,9}://|\bwww\.)[^\s`)]++"
_TREE_ENTRY = r"(?:[├└]─++|[|`+]-- )\s*+\S++"  # its folder stands on another line
_LINK = r"\]\(<?([^()<>\s#?]++)"
_WORD = r"[\w@.~$/*<>{}+-]++"
_FILE_NAME = r"(?:\w\w|^|/)\.[A-Za-z]|\.[A-Za-z]\w|^[A-Z][a-z]+file$"
_MAX_PATH_LENGTH = 300

_CONTEXT_LENGTH = 60
_PAST_WORK = (
    r"(?i)[\W\d]{0,12}(?:20\d\d-\d\d-\d\d|\[x\]"
    r"|(?:added|created|fixed|implemented|updated|changed|refactored|removed|deleted) )"
)
_ABSENCE_BEFORE_PATH = (
    r"(?i)\b(?:(?:creat|remov|delet|renam|mov|replac|retir|migrat)(?:e|es|ing)|drop|split|rm|mv"
    r"|(?:removed|deleted|renamed|moved|replaced|dropped|migrated|ported|extracted)(?: from)?"
    r"|was|formerly|previously|former|old|legacy|used to be(?: in)?|instead of|no(?: longer)?)\b"
    r"(?!.*\b(?:in|into|inside|to|from|with|at|on|under|of|for|see)\b)"
    r"|删除|移除|重命名"
)
# A bare name after these words stands for a kind of file, and not for the one at the top.
_ONE_OF_MANY = r"(?i)\b(?:each|every|per|its|their|own|(?:that|an?|any|your) \w+['’]s)\b"
_ABSENCE_AFTER_PATH = (
    r"(?i)\W*+(?:\w++\W++){0,3}?(?:removed|deleted|renamed|moved|replaced|dropped|retired|gone"
    r"|no longer|exists?|(?:if|when) (?:present|any)|transient|temporary|optional)\b"
    r"|\W*+.{0,4}(?:删除|移除|削除|삭제|제거)"
)


class PathMention(NamedTuple):
    """Hold a possible path in a line.

    `text` is the line and `written` is its spelling of `path`, which starts at the top.
    """

    line: int
    text: str
    path: str
    written: str


class StalePath(NamedTuple):
    """Hold a path that `line` names and that is gone. `new_path` is None unless it was renamed."""

    line: int
    path: str
    new_path: str | None


def check_stale_paths(state: WorkState, path: str) -> Iterator[Finding]:
    """Yield a finding for each stale path in one live file."""
    return (_stale_finding(state.logbook, path, stale) for stale in find_stale_paths(state, path))


def find_stale_paths(state: WorkState, path: str) -> list[StalePath]:
    """Return the stale paths in one live file. Read history only if a named path is missing."""
    logbook, head = state.logbook, state.branch.head
    if head is None or logbook.is_notes(path):
        return []
    lines = split_lines(logbook.text(path) or "")
    history = FileHistory(logbook.repo, head, path)
    mentions = _live_mentions(logbook, path, lines)
    missing = _missing_mentions(logbook, mentions)
    gone = [mention for mention in missing if history.origin_of(mention.text).exists(mention.path)]
    return _confirm_stale(state, path, gone, lambda old: _current_name(logbook, history, old))


def _live_mentions(logbook: Logbook, file: str, lines: list[str]) -> Iterable[PathMention]:
    """Return the mentions in a file's live lines. The log's are many, so they are cached."""
    numbers = live_lines(logbook, file, lines)
    if file != logbook.config.paths.decisions:
        return find_path_mentions(file, lines, numbers)

    def find(line: str) -> list[tuple[str, str]]:
        return [(each.path, each.written) for each in find_path_mentions(file, [line], [1])]

    table = logbook.repo.cache.table(f"mentions {file}", tuple)
    found = ((n, table.get_or_compute(lines[n - 1], find, lines[n - 1])) for n in numbers)
    mentions = [PathMention(n, lines[n - 1], *pair) for n, pairs in found for pair in pairs]
    logbook.repo.cache.save(table)
    return mentions


def check_removed_paths(
    state: WorkState, path: str, changes: Sequence[Change]
) -> Iterator[Finding]:
    """Yield a finding for each path that one live file names and `changes` remove.

    The logbook's snapshot must already include `changes`.
    """
    logbook = state.logbook
    removed_files = {change.old_path for change in changes if change.removes_old_path}
    removed = _with_parent_folders(removed_files)
    if not removed or logbook.is_notes(path) or not (text := logbook.text(path)):
        return
    names = {posixpath.basename(old) for old in removed}
    if not (names := {name for name in names if name in text}):
        return
    lines = split_lines(text)
    numbers = [n for n, line in enumerate(lines, 1) if any(name in line for name in names)]
    mentions = find_path_mentions(path, lines, numbers)
    named = (mention for mention in mentions if mention.path in removed)
    if gone := _missing_mentions(logbook, named):
        live = set(live_lines(logbook, path, lines))
        gone = [mention for mention in gone if mention.line in live]
        for stale in _confirm_stale(state, path, gone, lambda old: renamed_path(old, changes)):
            yield _stale_finding(logbook, path, stale)


def whole_path_pattern(path: str) -> str:
    """Return a pattern that matches `path`, but not as the end or the start of a longer name."""
    return rf"(?a)(?<![\w.-])(?<![\w-]/){re.escape(path)}(?![\w-]|\.\w)"


def find_path_mentions(
    file: str, lines: list[str], numbers: Iterable[int]
) -> Iterator[PathMention]:
    """Yield whatever might be a path in the given lines of `file`. Only history tells which are."""
    folder = posixpath.dirname(file)
    for number in numbers:
        for written, path in _candidate_paths(lines[number - 1], folder):
            in_package = [posixpath.join(folder, written)] if package_folder(file) else []
            for each in dict.fromkeys(map(posixpath.normpath, [path, *in_package])):
                if _is_in_repository(each):
                    yield PathMention(number, lines[number - 1], each, written)


def _candidate_paths(line: str, folder: str) -> Iterator[tuple[str, str]]:
    """Yield each link target and path-like word, as written and as seen from the top."""
    line = re.sub(f"{_URL}|{_TREE_ENTRY}", " ", line)
    for target in re.findall(_LINK, line):
        yield target, posixpath.join(folder, target.replace("%20", " ")).lstrip("/")
    line = re.sub(_LINK, " ", line)
    spans = code_spans(line) if "`" in line else []
    in_code = {*spans, *(word for span in spans for word in span.split())}
    words = [*spans, *re.findall(_WORD, line)]
    if not line.isascii():  # Chinese and Japanese put no space around a path
        words += re.findall(_WORD, line, re.ASCII)
    for word in dict.fromkeys(words):
        if len(word) <= _MAX_PATH_LENGTH and ("." in word or "/" in word or word.endswith("file")):
            written = _trim_word(word)
            if _looks_like_path(written, word in in_code):
                yield written, posixpath.join(folder if written.startswith("../") else "", written)


def _trim_word(word: str) -> str:
    """Strip emphasis and full stops. Reduce a glob pattern to the folder that it searches."""
    word = word.rstrip(".")
    word = word.strip("*") if word.startswith("*") and word.endswith("*") else word
    literal_prefix = re.split("[*<{]", word)[0]
    if literal_prefix == word:
        return word.removeprefix("@")
    return literal_prefix[: literal_prefix.rfind("/") + 1]


def _looks_like_path(word: str, is_in_code: bool) -> bool:
    if word.endswith("/") or re.search(_FILE_NAME, word):
        return True
    return "/" in word and is_in_code  # in plain prose, that is mostly and/or


def _is_in_repository(path: str) -> bool:
    if path.startswith(("/", "~", "$", "-")) or path.split("/")[0] in (".", "..", ".git"):
        return False
    return len(path) <= _MAX_PATH_LENGTH and path.isprintable() and not re.search(r"[\\:]", path)


def allows_absence(line: str, written: str) -> bool:
    """Return whether the wording of `line` allows for the path not existing.

    It does if it records past work, plans to add or remove the path, doubts that it is there, or
    means a kind of file.
    """
    start, _, end = line.partition(written)
    before = _without_paths(re.split(r"[.;:] |\|", start[-_CONTEXT_LENGTH:])[-1])
    after = _without_paths(re.split(r"[.;] ", end[:_CONTEXT_LENGTH])[0])
    return bool(
        re.match(_PAST_WORK, line)
        or re.search(_ABSENCE_BEFORE_PATH, before)
        or ("/" not in written and re.search(_ONE_OF_MANY, before))
        or re.match(_ABSENCE_AFTER_PATH, after)
    )


def _without_paths(text: str) -> str:
    """Blank out the other paths, in which a word such as `remove` is only a name."""
    return re.sub(r"(?a)[\w.-]*[/_][\w./-]*|[\w-]+\.\w+", " ", text)


def _with_parent_folders(paths: set[str]) -> set[str]:
    return paths | {
        path[:index] for path in paths for index, char in enumerate(path) if char == "/"
    }


def _missing_mentions(logbook: Logbook, candidates: Iterable[PathMention]) -> list[PathMention]:
    named = list(candidates)
    paths = {mention.path for mention in named}
    missing = {path for path in paths if not may_exist(logbook.snapshot, path)}
    return [mention for mention in named if mention.path in missing]


def _confirm_stale(
    state: WorkState, path: str, gone: list[PathMention], new_name: Callable[[str], str | None]
) -> list[StalePath]:
    """Return the missing paths that are stale.

    Leave out those that are expected to be absent, and those whose line is historical, allows for
    their absence or also gives their new name.
    """
    gone = [mention for mention in gone if not allows_absence(mention.text, mention.written)]
    if folder := package_folder(path):  # it may name its own file, and not the one at the top
        gone = [mention for mention in gone if not _is_in_folder(state.logbook, folder, mention)]
    if not gone:
        return []
    historical = historical_lines(state, path)
    gone = [mention for mention in gone if mention.line not in historical]
    paths = {mention.path for mention in gone}
    new_names = {old: new_name(old) for old in paths - expected_absences(state.logbook.repo, paths)}
    stale = (
        StalePath(mention.line, mention.path, new_names[mention.path])
        for mention in gone
        if mention.path in new_names
        and new_names[mention.path] not in _paths_in_line(path, mention.text)
    )
    return list(dict.fromkeys(stale))


def _paths_in_line(file: str, line: str) -> set[str]:
    return {mention.path for mention in find_path_mentions(file, [line], [1])}


def _is_in_folder(logbook: Logbook, folder: str, mention: PathMention) -> bool:
    path = posixpath.normpath(posixpath.join(folder, mention.written))
    return _is_in_repository(path) and may_exist(logbook.snapshot, path)


def as_written(logbook: Logbook, path: str, stale: StalePath) -> StalePath:
    """Return `stale` relative to a nested `AGENTS.md`'s folder, if its line writes it that way."""
    folder, line = package_folder(path), split_lines(logbook.text(path) or "")[stale.line - 1]
    if not folder or not stale.new_path or re.search(whole_path_pattern(stale.path), line):
        return stale
    old, new = (posixpath.relpath(name, folder) for name in (stale.path, stale.new_path))
    return StalePath(stale.line, old, new)


def _current_name(logbook: Logbook, history: FileHistory, old: str) -> str | None:
    """Return the path's new name, following the committed renames and then the staged ones."""
    new, snapshot = history.current_name(old), logbook.snapshot
    if new and not snapshot.exists(new) and isinstance(snapshot, Index | WorkTree):
        changes = snapshot.changes if isinstance(snapshot, Index) else staged_changes(logbook.repo)
        new = renamed_path(new, changes)
    return new if new and snapshot.exists(new) else None


def _stale_finding(logbook: Logbook, path: str, stale: StalePath) -> Finding:
    stale = as_written(logbook, path, stale)
    if stale.new_path:
        message = f"`{stale.path}` has been renamed to `{stale.new_path}`"
        line = split_lines(logbook.text(path) or "")[stale.line - 1]
        fix = f"write `{stale.new_path}` in its place"
        if re.search(whole_path_pattern(stale.path), line):  # and not as a relative link
            fix = repair_command(logbook.repo, "stale-path", path)
    else:
        message = f"`{stale.path}` has been removed"
        fix = "name what took its place, or delete the line"
    return Finding("stale-path", path, stale.line, message, fix)
