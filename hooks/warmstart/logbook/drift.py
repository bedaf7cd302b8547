"""Substance, exempt commits, commits since the handoff."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.errors import WarmstartError
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import Change, LogEntry, log, walk
from warmstart.logbook.branch import Branch, in_order
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Handoff
from warmstart.markdown.vocabulary import is_filler
from warmstart.text.lines import decode, lines_of

# Commits that need no handoff, whatever they change.


WAIVER = r"(?im)^ {0,3}handoff:[ \t]*none[ \t]*\((.*)\)\.?[ \t\r]*$"
# Pull request templates show the waiver inside a comment or a code fence.
EXAMPLES = (
    r"(?ms)^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->|^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)"
)
NO_REASON = ("", "reason", "the reason", "your reason", "why", "todo", "tbd")


def waiver(text: str) -> str | None:
    """The reason in a line `Handoff: none (reason)`, if `text` has one."""
    if "handoff:" not in text.lower():
        return None
    for reason in re.findall(WAIVER, re.sub(EXAMPLES, "", text)):
        if " ".join(re.findall(r"\w+", reason.lower())) not in NO_REASON:
            return str(reason).strip()
    return None


def is_revert(commit: LogEntry) -> bool:
    """Whether `git revert`, or a host's revert button, wrote the message."""
    if commit.message.startswith(('Revert "', 'Reapply "')):
        return True
    before, found, _ = commit.message.partition("\nThis reverts commit ")
    return bool(found) and 'Revert "' not in before  # a squash may list a revert among its commits


def exemption(config: Config, commit: LogEntry) -> str | None:
    """Why a commit needs no handoff, as in "the code comes from …"."""
    authors = {author.casefold() for author in config.exempt.authors}
    if authors & {commit.author.casefold(), commit.email.casefold()}:
        return f"the exempt author {commit.author}"
    if is_revert(commit):
        return "a revert"
    return "a waived commit" if waiver(commit.message) else None


# Whether an edit changed what a handoff says, and not only how it looks.


TOOL_FIELDS = ("files", "verification")
FAILING_TEST = "Failing test: "  # opens the pending items that `handoff` writes by itself
MORE_FAILING = f"{FAILING_TEST}and more, which `warmstart verify` shows"
AGAIN = " (again)"  # ends an item that is raised after the same words were closed
TICK = r"\[[xX]\]|[✅✔✓☑]|~~"
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATES = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?(?:日|t(?=\d))?|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b"
    rf"|{_MONTH} {_DAY},? \d{{4}}|\b{_DAY} {_MONTH},? \d{{4}}"
    r"|\d\d?:\d\d(?::\d\d)?(?: ?(?:z|utc|am|pm)\b)?"
)


def normalize_item(text: str) -> str:
    """The words of `text`, without case, spacing, punctuation or dates."""
    spaced = " ".join(text.casefold().split())
    return " ".join(re.findall(r"[^\W_]+", re.sub(DATES, " ", spaced)))


def is_listed_failure(text: str) -> bool:
    """Whether `handoff` wrote this item by itself. With a word added, it is the author's."""
    if not text.startswith(FAILING_TEST):
        return False
    text = text.replace(AGAIN, "")
    return text == MORE_FAILING or bool(re.fullmatch(rf"{FAILING_TEST}(`+)(?:(?!\1).)+\1", text))


def substance(logbook: Logbook, text: str, path: str) -> frozenset[str]:
    """What the author says in one version of a handoff, in no order."""
    config = logbook.config
    name = f"substance {config.field_names} {path == config.paths.progress}"
    return frozenset(
        logbook.repo.cache.get_or_compute(name, text, lambda: _statements(logbook, text, path))
    )


def changed_in_substance(logbook: Logbook, changes: Iterable[Change]) -> list[str]:
    """The paths, among changes to handoff files, that say something else afterwards.

    A file that only moved does not. One that git has not hashed is read from the snapshot.
    """
    pairs = [(change, *_before_and_after(logbook, change)) for change in changes]
    moved = [before for change, before, _ in pairs if change.status == "D"]
    return [
        change.path
        for change, before, after in pairs
        if after and after != before and after not in moved
    ]


def _statements(logbook: Logbook, text: str, path: str) -> list[str]:
    handoff = logbook.parse(text, path)
    if _is_free_form(logbook, handoff, path):
        return _free_form_statements(handoff, text)
    lines = lines_of(text)
    said = [
        (section.field + _tick(lines[item.line - 1]), item.text)
        for section in handoff.sections
        if section.field not in TOOL_FIELDS
        for item in section.items
        if not is_listed_failure(item.text)
    ]
    said += [("why", decision.why) for decision in handoff.decisions]
    return [
        f"{field} {words}"
        for field, item in said
        if (words := normalize_item(item)) and not is_filler(item)
    ]


def _is_free_form(logbook: Logbook, handoff: Handoff, path: str) -> bool:
    """An adopted progress file may hold its news where no field is recognised."""
    found = {section.field for section in handoff.sections}
    return path == logbook.config.paths.progress and not found >= {"objective", "done", "next"}


def _free_form_statements(handoff: Handoff, text: str) -> list[str]:
    tools = [section for section in handoff.sections if section.field in TOOL_FIELDS]
    skipped = {number for section in tools for number in range(section.line, section.end + 1)}
    lines = (line for n, line in enumerate(text.split("\n"), start=1) if n not in skipped)
    return [words + _tick(line) for line in lines if (words := normalize_item(line))]


def _tick(line: str) -> str:
    """Ticking a step off, or striking it out, is news although its words stay."""
    return " ticked" if re.search(TICK, line) else ""


def _before_and_after(logbook: Logbook, change: Change) -> tuple[frozenset[str], frozenset[str]]:
    def blob(oid: str) -> bytes | None:
        found = logbook.repo.read_object(oid) if oid else None
        return found.data if found else None

    def said(data: bytes | None) -> frozenset[str]:
        try:
            return substance(logbook, decode(data or b"", change.path), change.path)
        except WarmstartError:  # an unreadable version in history must not block later commits
            return frozenset()

    if change.mode:
        return said(blob(change.old_oid)), said(blob(change.oid))
    return said(blob(f"HEAD:{change.path}")), said(logbook.snapshot.read(change.path))


# How far the code has moved on since the handoff last said something new.


HORIZON = 72  # commits looked at beyond `max_drift`, so that cost does not grow with history


class Drift(NamedTuple):
    """The code commits since the handoff, newest first."""

    commits: Sequence[LogEntry] = ()
    anchor: LogEntry | None = None  # the commit that last changed a handoff in substance
    path: str | None = None  # that handoff; on a base branch, the one that landed last
    exact: bool = True  # if not, history goes on past what was seen, and there may be more


def measure_drift(logbook: Logbook, branch: Branch, changes: Iterable[Change] = ()) -> Drift:
    """The branch's drift. It is none if the uncommitted `changes` bring the handoff up to date."""
    if path := updated_handoff(logbook, branch, changes):
        return Drift(path=path)
    if not branch.head:
        return Drift()
    if not branch.is_base and not branch.forks:
        return Drift(exact=False)
    revs = [branch.head, *(f"^{base}" for base in branch.bases)]
    since, drift = _since_anchor(logbook, branch, revs)
    if any(len(commit.parents) > 1 for commit in since):  # look inside those merges
        start = drift.anchor.oid if drift.anchor else since[-1].oid
        since = log(logbook.repo, [*revs, f"^{start}"], "--no-merges", f"-{_limit(logbook)}")
    commits = [commit for commit in since if is_code_commit(logbook, commit)]
    return drift._replace(commits=_after_described_code(logbook, branch, commits))


def updated_handoff(logbook: Logbook, branch: Branch, changes: Iterable[Change]) -> str | None:
    """The newest of the branch's handoffs that `changes` change in substance."""
    watched = (logbook.config.paths.progress, *branch.unlanded, *branch.squashed)
    handoffs = [
        change
        for change in changes
        if logbook.kind(change.path) == "handoff"
        and (branch.is_base or change.path in watched or change.status == "D")
    ]
    paths = changed_in_substance(logbook, handoffs)
    return in_order(logbook, paths)[-1] if paths else None


def is_code_commit(logbook: Logbook, commit: LogEntry) -> bool:
    """Whether a commit changes code and is not exempt."""
    changes_code = any(logbook.is_code(change.path) for change in commit.changes)
    return changes_code and not exemption(logbook.config, commit)


def _since_anchor(
    logbook: Logbook, branch: Branch, revs: Sequence[str]
) -> tuple[list[LogEntry], Drift]:
    """On a base, a handoff counts from when it was merged, however long before it was written."""
    order = ("--first-parent", "--diff-merges=first-parent") if branch.is_base else ("--no-merges",)
    since: list[LogEntry] = []
    for commit in walk(logbook.repo, revs, *order, limit=_limit(logbook)):
        if not commit.parents and logbook.repo.is_shallow:
            return since, Drift(exact=False)
        path = updated_handoff(logbook, branch, commit.changes)
        if path or _adopts(commit):
            return since, Drift(anchor=commit, path=path or logbook.config.paths.progress)
        since.append(commit)
    return since, Drift(exact=len(since) < _limit(logbook))


def _after_described_code(
    logbook: Logbook, branch: Branch, commits: list[LogEntry]
) -> list[LogEntry]:
    """An autosquash moves a handoff's update back in history, but not the code it describes."""
    if commits and (code := logbook.handoff(branch.current).marks.get("after")):
        for count, commit in enumerate(commits):
            if commit_fingerprint(logbook.repo, commit.oid, logbook.own_paths) == code:
                return commits[:count]
    return commits


def _adopts(commit: LogEntry) -> bool:
    added = (change.path for change in commit.changes if change.status == "A")
    return not commit.parents or CONFIG_PATH in added


def _limit(logbook: Logbook) -> int:
    return logbook.config.max_drift + HORIZON
