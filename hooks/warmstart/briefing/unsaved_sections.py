"""Write the briefing's part on the sessions that changed code and did not hand it off."""

from collections.abc import Sequence

from warmstart.briefing.budget import BriefingSection, RankedLine
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.fixes import warmstart_command
from warmstart.sessions.quotes import UnsavedSession, quote
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list, format_age
from warmstart.transcripts.session import Session

_MAX_MESSAGES = 100  # that are formatted
_MESSAGE_WIDTH = 500  # bytes; a message other than the first and last is not cut shorter
_LEADING_TASKS = 3  # that rank above those messages


def unsaved_sections(
    state: BriefingState, found: Sequence[UnsavedSession]
) -> list[BriefingSection]:
    """Return the user's messages, then the open to-do items and the last failing command."""
    from warmstart.transcripts.drafts.load import failure_texts

    files = sorted({display_line(path, 60) for session in found for path in session.files})
    notice = display_line(
        f"a session of {found[0].agent} changed {abbreviate_list(files, 2)} without handing "
        f"it off, and was last active {format_age(int(found[0].active))} ago. "
        "The steps above may be done already"
    )
    transcripts = [session.transcript for session in found if session.transcript]
    todo = next((transcript.tasks for transcript in transcripts if transcript.tasks), ())
    open_tasks = [task.text for task in todo if not task.done]
    tasks = _ranked(open_tasks[:_LEADING_TASKS], 28) + _ranked(open_tasks[_LEADING_TASKS:], 150)
    failures = failure_texts(transcripts[0])[:1] if transcripts else []
    problems = [RankedLine(display_line(each.problem), 13) for each in found if each.problem][:1]
    save = [warmstart_command(state.repo, "handoff", "--from", "last")]
    return [
        BriefingSection("Unsaved work, unreviewed", [RankedLine(notice, 0, len(notice))], "notice"),
        _message_section(transcripts),
        BriefingSection("Its open to-do items", tasks, "to-do item"),
        BriefingSection("Its last failing command", _ranked(failures, 28), "command"),
        BriefingSection("Its transcript", problems, "notice"),
        BriefingSection("To draft a handoff from it", _ranked(save, 29), "notice"),
    ]


def _message_section(transcripts: Sequence[Session]) -> BriefingSection:
    """Return the user's messages in order. The first is kept longest, and then the latest."""
    texts = [message.text for session in reversed(transcripts) for message in session.messages]
    shown = [*texts[:1], *texts[1:][-_MAX_MESSAGES:]]
    lines = [
        RankedLine(quote(text), 48 + len(shown) - number, _MESSAGE_WIDTH)
        if 0 < number < len(shown) - 1
        else RankedLine(quote(text), 2 if number else 1)
        for number, text in enumerate(shown)
    ]
    label = "The user said, oldest first" if len(lines) > 1 else "The user said"
    return BriefingSection(label, lines, "message", omitted=len(texts) - len(shown))


def _ranked(texts: Sequence[str], rank: int) -> list[RankedLine]:
    return [RankedLine(quote(text), rank) for text in texts]
