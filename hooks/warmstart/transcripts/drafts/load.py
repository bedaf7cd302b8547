"""Load a summary or a transcript as a `Draft`, for `handoff --from`."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from warmstart.config import Budgets
from warmstart.errors import WarmstartError
from warmstart.format.inline import as_code
from warmstart.git.repo import Repo
from warmstart.text.lines import decode_file
from warmstart.text.sanitize import for_storage, without_random_words
from warmstart.text.terminal import one_line
from warmstart.transcripts.discovery import (
    AGENT_NAMES,
    RepoFolders,
    UnknownFormatError,
    read_sessions,
)
from warmstart.transcripts.drafts.draft import (
    Draft,
    RepoRoots,
    clean_draft,
    merge_drafts,
    trim_draft,
)
from warmstart.transcripts.drafts.summaries import (
    FREE_TEXT,
    draft_from_compaction,
    draft_from_summary,
)
from warmstart.transcripts.drafts.user_words import UserWords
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

MAX_SUMMARY_BYTES = 1 << 19
DEFAULT_BUDGET = Budgets().handoff


def load_draft(path: Path, top: Path, budget: int = DEFAULT_BUDGET, used: int = 0) -> Draft:
    """Return a clean draft of a file for the repository at `top`, cut as `trim_draft` does."""
    try:
        session = _read_session(path, top)
    except UnknownFormatError as unknown:
        draft = clean_draft(_read_summary(path, unknown), RepoRoots(top))
    else:
        draft = _from_sessions([session], RepoRoots(top, session.folder), ())
    if draft == Draft(source=FREE_TEXT):
        raise WarmstartError(
            f"{path} holds nothing that a handoff could be drafted from",
            "name another file, or write the handoff with --objective, --done and --next",
        )
    return trim_draft(draft, budget, used)


def draft_from_sessions(
    sessions: Sequence[Session], messages: Iterable[str], top: Path, budget: int, used: int = 0
) -> Draft:
    """Return a clean draft of these sessions, given newest first, cut as `trim_draft` does.

    It repeats neither the sessions' own messages nor any of `messages`.
    """
    return trim_draft(_from_sessions(sessions, RepoRoots(top), messages), budget, used)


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


def _from_sessions(sessions: Sequence[Session], roots: RepoRoots, messages: Iterable[str]) -> Draft:
    """Draft from what the agents did and planned, and from nothing that the user said."""
    said = [*messages, *(message.text for session in sessions for message in session.messages)]
    drafts = list(map(_from_tool_calls, sessions))
    for session in sessions:
        summary, listed = draft_from_compaction(session.summary)
        drafts.append(summary)
        said += listed
    user_words = UserWords(said, partial(_is_committed, roots.top))
    draft = user_words.removed_from(merge_drafts(*drafts))
    runs = (run for session in sessions for run in reversed(session.runs))
    if test := next((run for run in runs if TEST_COMMAND.search(run.command)), None):
        command = _test_command_text(test, roots, user_words)
        failure = (f"{command} failed",) if test.failed else ()
        draft = draft._replace(
            pending=failure + draft.pending, verification=_verification_text(test, command)
        )
    return clean_draft(draft, roots, without_random_words)


def _is_committed(top: Path, word: str) -> bool:
    """Return whether a file in the last commit has a word, in any letter case."""
    try:
        return Repo.find(top).try_git("grep", "-qiwIF", "-e", word, "HEAD", "--") is not None
    except WarmstartError:
        return False


def _from_tool_calls(session: Session) -> Draft:
    """Draft from a session's to-do list, and from its files, newest first."""
    return Draft(
        done=tuple(task.text for task in session.tasks if task.done),
        next=tuple(task.text for task in session.tasks if not task.done),
        read=session.read[::-1],
        files=session.changed[::-1],
        source=f"{AGENT_NAMES[session.agent]} transcript",
    )


def _test_command_text(run: CommandRun, roots: RepoRoots, user_words: UserWords) -> str:
    """Return a test run's command, redacted before it is cut, unless it repeats the user."""
    if user_words.are_in(run.command):
        return "The last test command"
    command = roots.shorten_paths(_without_cd(run.command))
    return _as_short_code(without_random_words(command))


def _is_failure(run: CommandRun) -> bool:
    is_lookup = LOOKUP_COMMAND.search(run.command) and not TEST_COMMAND.search(run.command)
    return run.failed and not is_lookup


def _failure_text(run: CommandRun) -> str:
    command = _as_short_code(_without_cd(run.command))
    return f"{command} failed: {run.error_line}".removesuffix(": ")


def _verification_text(run: CommandRun, command: str) -> str:
    """Describe a test run's result, or return "" if its exit status cannot be trusted."""
    if re.search(r"[|;\n]|&$", run.command):  # the exit status was another command's
        return ""
    since = "; files were edited after it" if run.edited_since else ""
    return f"{command}: {'fail' if run.failed else 'pass'}, says the transcript{since}"


def _without_cd(command: str) -> str:
    """Return a command, sanitised, without a leading `cd` to an absolute path."""
    return re.sub(r"^cd [\"']?[/~][^&]* && ", "", for_storage(command))


def _as_short_code(command: str) -> str:
    return as_code(one_line(command, 120))
