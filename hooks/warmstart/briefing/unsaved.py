"""Find the agents' sessions that changed code after the last handoff, and quote their transcripts.

The agent hooks record where each transcript is. No message is stored. The readers are slow to load
and an ordinary briefing needs none, so they are imported inside functions.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from warmstart.briefing.budget import BriefingSection, RankedLine
from warmstart.briefing.state import WorkState, current_state
from warmstart.errors import WarmstartError
from warmstart.evidence.baseline import SessionChanges, modified_at
from warmstart.fixes import warmstart_command
from warmstart.logbook.store import Logbook
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list, format_age
from warmstart.transcripts.folders import hookless_transcripts
from warmstart.transcripts.json_values import JsonObject, parse_object, string_at, strings_at

if TYPE_CHECKING:
    from warmstart.transcripts.session import Session

_MAX_CHECKED = 20  # sessions that are compared with the code
_MAX_SESSIONS = 3  # that are quoted
_GRACE_SECONDS = 60  # without a transcript, how long after its last hook a session may have edited
_MAX_MESSAGES = 100  # that are formatted
_MESSAGE_WIDTH = 500  # bytes; a message other than the first and last is not cut shorter
_LEADING_TASKS = 3  # that rank above those messages


class UnsavedSession(NamedTuple):
    """Hold a session that changed code after the last handoff."""

    agent: str
    active: float  # when it was last seen
    files: Sequence[str]
    transcript: "Session | None"  # with only the messages since that handoff
    problem: str = ""  # why the transcript was not read, or not all of it


def unsaved_sessions(state: WorkState) -> list[UnsavedSession]:
    """Return the last few sessions whose changes the handoff does not describe, newest first."""
    repo, drift = state.repo, state.drift
    is_drift_of_head = drift.last_update or not drift.path  # and not cut short by a new handoff
    changes = SessionChanges(
        state.logbook, state.branch, state.uncommitted_changes, drift if is_drift_of_head else None
    )
    if not state.uncommitted_changes and not changes.drift.commits:
        return []
    folders = (repo.git_dir / "warmstart" / "sessions").glob("*/activity")
    newest = sorted(folders, key=partial(modified_at, repo), reverse=True)[:_MAX_CHECKED]
    hooked = filter(None, (_read_unsaved(state, changes, path.parent) for path in newest))
    found = list(islice(hooked, _MAX_SESSIONS))
    written = modified_at(repo, state.branch.current)
    recent = [
        path
        for path in hookless_transcripts()
        if max(modified_at(repo, path), modified_at(repo, f"{path}-wal")) > written
    ]
    if recent and not _is_handed_off(state, changes):
        found += _search_agent_folders(state, changes, recent)
    return sorted(found, key=lambda session: -session.active)[:_MAX_SESSIONS]


def last_transcripts(logbook: Logbook) -> list["Session"]:
    """Return what `handoff --from last` drafts from, newest first.

    An agent whose hooks did not run has left no record, so all agents' folders are searched last.
    """
    state = current_state(logbook)
    changes = SessionChanges(logbook, state.branch)
    unsaved = unsaved_sessions(state) or _search_agent_folders(state, changes)
    if transcripts := [session.transcript for session in unsaved if session.transcript]:
        return transcripts
    raise WarmstartError(
        f"the last session cannot be read: {unsaved[0].problem}"
        if unsaved
        else "no session is known to have changed this work tree's code after the last handoff",
        "give --from a transcript's path, or write the handoff with --done and --next",
    )


def unsaved_sections(state: WorkState, found: Sequence[UnsavedSession]) -> list[BriefingSection]:
    """Return the user's messages, then the open to-do items and the last failing command."""
    from warmstart.drafts.load import failure_texts

    files = sorted({display_line(path, 60) for session in found for path in session.files})
    notice = display_line(
        f"a session of {found[0].agent} changed {abbreviate_list(files, 2)} after the last "
        f"handoff, and was last active {format_age(int(found[0].active))} ago. "
        "The steps above may be done already"
    )
    transcripts = [session.transcript for session in found if session.transcript]
    todo = next((transcript.tasks for transcript in transcripts if transcript.tasks), ())
    open_tasks = [task.text for task in todo if not task.done]
    tasks = _ranked(open_tasks[:_LEADING_TASKS], 28) + _ranked(open_tasks[_LEADING_TASKS:], 150)
    failures = failure_texts(transcripts[0])[:1] if transcripts else []
    problems = [session.problem for session in found if session.problem][:1]
    save = [warmstart_command(state.repo, "handoff", "--from", "last")] if transcripts else []
    return [
        BriefingSection("Unsaved work, unreviewed", [RankedLine(notice, 0, len(notice))], "notice"),
        _message_section(transcripts),
        BriefingSection("Its open to-do items", tasks, "to-do item"),
        BriefingSection("Its last failing command", _ranked(failures, 28), "command"),
        BriefingSection("Its transcript", _ranked(problems, 13), "notice"),
        BriefingSection("To draft a handoff from it", _ranked(save, 29), "notice"),
    ]


def _read_unsaved(state: WorkState, changes: SessionChanges, folder: Path) -> UnsavedSession | None:
    """Return the session whose state is in `folder`, if it left changes that are not handed off.

    A change is the session's if it was made while that ran. So is a later one to a file that the
    session is known to have edited, unless another commit has been checked out since.
    """
    repo = state.repo
    left = _read_json(folder / "left")  # what its last turn left unsaved, if that turn ended
    left_files = strings_at(left, "files")
    baseline, activity = _read_json(folder / "origin"), _read_json(folder / "activity")
    agent, id, path = (string_at(activity, key) for key in ("agent", "id", "transcript"))
    active = max(modified_at(repo, file) for file in (folder / "activity", path) if file)
    if not baseline or (left and not left_files):
        return None
    if changes.rewritten(baseline) and active < changes.handoff_time:
        return None
    if not (
        files := [file for file in changes.unsaved(baseline) if file in left_files or not left]
    ):
        return None

    @cache
    def read() -> tuple["Session | None", str]:
        from warmstart.transcripts.discovery import read_hooked_session

        try:
            return read_hooked_session(agent, id, path)
        except WarmstartError as error:
            return None, error.cause

    def find_edited() -> list[str]:
        """Return the files that it edited, while their times still show the shell's edits."""
        session, _ = read()
        end = active if session else active + _GRACE_SECONDS
        return [*(session.changed if session else ()), *changes.changed_by(files, end)]

    own = set(changes.changed_by(files, active))
    edited = left_files or repo.cache.get_or_compute("edited", f"{folder} {active}", find_edited)
    if (later := _named(files, edited) - own) and not changes.switched_since(active):
        own |= later
    if not own:
        return None
    session, problem = read()
    if session and changes.rewritten(baseline):
        session = _since(session, changes.handoff_time)
    return UnsavedSession(agent, active, sorted(own), session, problem)


def _search_agent_folders(
    state: WorkState, changes: SessionChanges, hookless: Sequence[Path] = ()
) -> list[UnsavedSession]:
    """Return the sessions in agents' own folders that edited code that is not handed off."""
    from warmstart.transcripts.discovery import RepoFolders, find_sessions

    files, since = changes.unsaved({}), changes.handoff_time
    stored = find_sessions(RepoFolders([state.repo.top]), hookless).sessions if files else []
    return [
        UnsavedSession(session.agent, session.ended, sorted(named), _since(session, since))
        for _, session in reversed(stored)
        if session.ended > since and (named := _named(files, session.changed))
    ]


def _is_handed_off(state: WorkState, changes: SessionChanges) -> bool:
    """Return whether the handoff is newer than all of this work's code."""
    times = (modified_at(state.repo, path) for path in state.files if state.logbook.is_code(path))
    return all(0 < time <= changes.handoff_time for time in times)


def _message_section(transcripts: Sequence["Session"]) -> BriefingSection:
    """Return the user's messages in order. The first is kept longest, and then the latest."""
    texts = [message.text for session in reversed(transcripts) for message in session.messages]
    shown = [*texts[:1], *texts[1:][-_MAX_MESSAGES:]]
    lines = [
        RankedLine(display_line(text), 48 + len(shown) - number, _MESSAGE_WIDTH)
        if 0 < number < len(shown) - 1
        else RankedLine(display_line(text), 2 if number else 1)
        for number, text in enumerate(shown)
    ]
    label = "The user said, oldest first" if len(lines) > 1 else "The user said"
    return BriefingSection(label, lines, "message", omitted=len(texts) - len(shown))


def _ranked(texts: Sequence[str], rank: int) -> list[RankedLine]:
    return [RankedLine(display_line(text), rank) for text in texts]


def _since(session: "Session", time: float) -> "Session":
    """Return the session without the messages that are known to be older than `time`."""
    messages = tuple(message for message in session.messages if (message.time or time) >= time)
    return session._replace(messages=messages)


def _named(files: Sequence[str], edited_paths: Sequence[str]) -> set[str]:
    """Return the `files` that a transcript names, by their full paths, as edited."""
    edited = "".join(f"/{path}\0" for path in edited_paths)
    return {path for path in files if f"/{path}\0" in edited}


def _read_json(path: Path) -> JsonObject:
    with suppress(OSError):
        return parse_object(path.read_bytes())
    return {}
