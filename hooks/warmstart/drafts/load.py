"""Load a summary or a transcript as a `Draft`, for `handoff --from`."""

import re
from collections.abc import Sequence
from pathlib import Path

from warmstart.config import Budgets
from warmstart.drafts.draft import Draft, RepoRoots, clean_draft, merge_drafts, trim_draft
from warmstart.drafts.summaries import draft_from_summary
from warmstart.errors import WarmstartError
from warmstart.markdown.inline import as_code
from warmstart.text.lines import decode_file
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line
from warmstart.transcripts.discovery import (
    AGENT_NAMES,
    RepoFolders,
    UnknownFormatError,
    read_sessions,
)
from warmstart.transcripts.session import CommandRun, Session

COMMAND_START = r"(?:^|&& |; )(?:\w+=\S* |timeout \S+ )*"
TEST_COMMAND = re.compile(
    COMMAND_START + r"(?:(?:uv|poetry|pipenv) run |npx |bundle exec |\S*python[\d.]* -m )*\S*?"
    r"(?:\b(?:pytest|unittest|tox|nox|jest|vitest|rspec|phpunit|ctest)"
    r"|\b(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mvnw?|gradlew?|dotnet|mix|swift|init\.sh)"
    r"(?: run)? test(?::\S+)?|warmstart(?:/run)? verify)(?!\S)"
)
# These exit with 1 to say "no", or only read files.
LOOKUP_COMMAND = re.compile(
    r"(?:^|&& |; |\| )(?:grep|rg|ls|find|which|test|diff|cat|head|tail|sed|git (?:grep|diff))"
    r"(?: [^&;]*)?$"
)
# A last sentence that introduces a code block, which is left out.
CODE_INTRO = re.compile(r"(?<=[.!?]) (?:(?![.!?] ).){1,200}:$")
MAX_FAILURES = 5
MAX_REPLY_ITEMS = 5
MAX_QUOTES = 10

MAX_SUMMARY_BYTES = 1 << 19
DEFAULT_BUDGET = Budgets().handoff


def load_draft(path: Path, top: Path, budget: int = DEFAULT_BUDGET) -> Draft:
    """Return a clean draft of a file for the repository at `top`, cut to `budget` tokens."""
    try:
        session = _read_session(path, top)
    except UnknownFormatError as unknown:
        draft = clean_draft(_read_summary(path, unknown), RepoRoots(top))
    else:
        draft = clean_draft(_from_session(session), RepoRoots(top, session.folder))
    if draft == Draft(source=draft.source):
        raise WarmstartError(
            f"{path} holds nothing that a handoff could be drafted from",
            "name another file, or write the handoff with --objective, --done and --next",
        )
    return trim_draft(_fill_empty_fields(draft), budget)


def draft_from_sessions(sessions: Sequence[Session], top: Path, budget: int) -> Draft:
    """Return a clean draft of these sessions, given newest first, that quotes the user."""
    said = [message.text for session in reversed(sessions) for message in session.messages]
    quotes = tuple(
        f"The user said: {text}"
        for text in (*said[:1], *said[1:][-MAX_QUOTES:])
        if text.casefold().strip(".!") not in ("continue", "go on", "ok", "yes", "thanks")
    )
    draft = merge_drafts(*map(_from_session, sessions))
    draft = draft._replace(
        objective=said[0] if said else draft.objective, pending=draft.pending + quotes
    )
    return trim_draft(_fill_empty_fields(clean_draft(draft, RepoRoots(top))), budget)


def failure_texts(session: Session) -> list[str]:
    """Describe each command that failed and did not pass later, newest first."""
    return [_failure_text(run) for run in reversed(session.runs) if _is_failure(run)]


def _read_session(path: Path, top: Path) -> Session:
    """Return the session in a file. Of those in a database, take the last that ran in `top`."""
    sessions = read_sessions(path, RepoFolders([top]).contains)
    if not sessions and len(sessions := read_sessions(path)) != 1:
        raise WarmstartError(
            f"{path} holds no session that ran in {top}",
            "run this in the work tree in which the agent ran",
        )
    return max(
        sessions,
        key=lambda session: (bool(session.prompt), not session.inherited, session.started or 0),
    )


def _read_summary(path: Path, unknown: UnknownFormatError) -> Draft:
    """Draft from a file that is no transcript; raise `unknown` if it cannot be a summary."""
    if path.suffix in (".jsonl", ".db") or path.stat().st_size > MAX_SUMMARY_BYTES:
        raise unknown
    draft = draft_from_summary(decode_file(path.read_bytes(), str(path)))
    if not draft.source:
        raise WarmstartError(
            f"{path} is JSON, but no transcript or summary in a known format",
            f"{unknown.fix}; or a summary as text",
        )
    return draft


def _fill_empty_fields(draft: Draft) -> Draft:
    """Fill an empty `done` from the changed files, and an empty `next` from `pending`."""
    changed = ", ".join(map(as_code, draft.files[:3]))
    if len(draft.files) > 3:
        changed += " and more"
    return draft._replace(
        done=draft.done or ((f"Changed {changed}",) if changed else ()),
        next=draft.next or tuple(f"Take up: {item}" for item in draft.pending[:1]),
    )


def _from_session(session: Session) -> Draft:
    """Draft from a session, newest first: the to-do list, the last reply, the last summary."""
    summary, reply = draft_from_summary(session.summary), draft_from_summary(session.reply)
    recorded = Draft(
        objective=summary.objective or session.prompt,
        done=tuple(task.text for task in session.tasks if task.done),
        next=tuple(task.text for task in session.tasks if not task.done),
        read=session.read[::-1],
        files=session.changed[::-1],
        source=f"{AGENT_NAMES[session.agent]} transcript",
    )
    items = (CODE_INTRO.sub("", item) for item in reply.done)
    informative = tuple(item for item in items if len(item.split()) > 2)  # not "Done!"
    reply = reply._replace(done=informative[:MAX_REPLY_ITEMS])
    return merge_drafts(recorded, _from_runs(session.runs[::-1]), reply, summary)


def _from_runs(runs: tuple[CommandRun, ...]) -> Draft:
    """Draft from commands, newest first. The last test run's failure is pending, not `avoid`."""
    tests = [run for run in runs if TEST_COMMAND.search(run.command)]
    last_test = tests[0] if tests else None
    failures = [run for run in runs if _is_failure(run) and run != last_test]
    return Draft(
        pending=(_failure_text(last_test),) if last_test and last_test.failed else (),
        avoid=tuple(map(_failure_text, failures[:MAX_FAILURES])),
        verification=_verification_text(last_test) if last_test else "",
    )


def _is_failure(run: CommandRun) -> bool:
    is_lookup = LOOKUP_COMMAND.search(run.command) and not TEST_COMMAND.search(run.command)
    return run.failed and not is_lookup


def _failure_text(run: CommandRun) -> str:
    return f"{_command_text(run)} failed: {run.error_line}".removesuffix(": ")


def _verification_text(run: CommandRun) -> str:
    """Describe a test run's result, or return "" if its exit status cannot be trusted."""
    if re.search(r"[|;\n]|&$", run.command):  # the exit status was another command's
        return ""
    since = "; files were edited after it" if run.edited_since else ""
    return f"{_command_text(run)}: {'fail' if run.failed else 'pass'}, says the transcript{since}"


def _command_text(run: CommandRun) -> str:
    """Return the command as a short code span, without a leading `cd`."""
    command = re.sub(r"^cd [\"']?[/~][^&]* && ", "", for_storage(run.command))
    return as_code(one_line(command, 120))
