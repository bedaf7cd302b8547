"""`handoff --from`: a file or a transcript to a `Draft`."""

import re
from pathlib import Path

from warmstart.config import Budgets
from warmstart.drafts.draft import Draft, Roots, clean_draft, trim
from warmstart.drafts.summaries import from_summary
from warmstart.errors import WarmstartError
from warmstart.markdown.inline import as_code
from warmstart.text.lines import decode
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line
from warmstart.transcripts.discovery import AGENTS, Folders, UnknownFormat, read_sessions
from warmstart.transcripts.session import Run, Session

# Draft from what an agent did in a session.


_STEP = r"(?:^|&& |; )(?:\w+=\S* |timeout \S+ )*"
TEST = re.compile(
    _STEP + r"(?:(?:uv|poetry|pipenv) run |npx |bundle exec |\S*python[\d.]* -m )*\S*?"
    r"(?:\b(?:pytest|unittest|tox|nox|jest|vitest|rspec|phpunit|ctest)"
    r"|\b(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mvnw?|gradlew?|dotnet|mix|swift|init\.sh)"
    r"(?: run)? test(?::\S+)?|warmstart(?:/run)? verify)(?!\S)"
)
# These exit with 1 to say "no", or only look around.
LOOKUP = re.compile(
    r"(?:^|&& |; |\| )(?:grep|rg|ls|find|which|test|diff|cat|head|tail|sed|git (?:grep|diff))"
    r"(?: [^&;]*)?$"
)
# A last sentence that leads up to a code block, which is left out.
ANNOUNCEMENT = re.compile(r"(?<=[.!?]) (?:(?![.!?] ).){1,200}:$")
MOST_FAILURES = 5
MOST_OF_REPLY = 5


def from_session(session: Session) -> Draft:
    """The newest first: the to-do list and the last reply, then the last summary."""
    summary, reply = from_summary(session.summary), from_summary(session.reply)
    facts = Draft(
        objective=summary.objective or session.prompt,
        done=tuple(task.text for task in session.tasks if task.done),
        next=tuple(task.text for task in session.tasks if not task.done),
        read=session.read[::-1],
        files=session.changed[::-1],
        source=f"{AGENTS[session.agent]} transcript",
    )
    whole = (ANNOUNCEMENT.sub("", item) for item in reply.done)
    said = tuple(item for item in whole if len(item.split()) > 2)  # not "Done!"
    reply = reply._replace(done=said[:MOST_OF_REPLY])
    return facts.then(_from_runs(session.runs[::-1])).then(reply).then(summary)


def _from_runs(runs: tuple[Run, ...]) -> Draft:
    """Only the last test run says how things stand. Any other failure is a dead end."""
    tests = [run for run in runs if TEST.search(run.command)]
    failures = [run for run in runs if run.failed and run not in tests[:1]]
    dead_ends = [run for run in failures if run in tests or not LOOKUP.search(run.command)]
    return Draft(
        pending=tuple(_failure(run) for run in tests[:1] if run.failed),
        avoid=tuple(map(_failure, dead_ends[:MOST_FAILURES])),
        verification="".join(map(_claim, tests[:1])),
    )


def _failure(run: Run) -> str:
    return f"{_command(run)} failed: {run.complaint}".removesuffix(": ")


def _claim(run: Run) -> str:
    if re.search(r"[|;\n]|&$", run.command):  # the exit status was another command's
        return ""
    since = "; files were edited after it" if run.edited_since else ""
    return f"{_command(run)}: {'fail' if run.failed else 'pass'}, says the transcript{since}"


def _command(run: Run) -> str:
    command = re.sub(r"^cd [\"']?[/~][^&]* && ", "", for_storage(run.command))
    return as_code(one_line(command, 120))


# Draft a handoff from a file, whichever tool wrote it.


LARGEST_SUMMARY = 1 << 19
DEFAULT_BUDGET = Budgets().handoff


def draft_from(path: Path, top: Path, budget: int = DEFAULT_BUDGET) -> Draft:
    """A clean draft for the repository at `top`, which leaves a handoff within `budget` tokens."""
    try:
        session = _session(path, top)
    except UnknownFormat as unknown:
        draft = clean_draft(_summary(path, unknown), Roots(top))
    else:
        draft = clean_draft(from_session(session), Roots(top, session.folder))
    if draft == Draft(source=draft.source):
        raise WarmstartError(
            f"{path} holds nothing that a handoff could be drafted from",
            "name another file, or write the handoff with --objective, --done and --next",
        )
    return trim(_fill_in(draft), budget)


def _session(path: Path, top: Path) -> Session:
    """A database holds many: take the last that ran here."""
    sessions = read_sessions(path, Folders([top]).holds)
    if not sessions and len(sessions := read_sessions(path)) != 1:
        raise WarmstartError(
            f"{path} holds no session that ran in {top}",
            "run this in the work tree in which the agent ran",
        )
    return max(
        sessions, key=lambda each: (bool(each.prompt), not each.inherited, each.started or 0)
    )


def _summary(path: Path, unknown: UnknownFormat) -> Draft:
    if path.suffix in (".jsonl", ".db") or path.stat().st_size > LARGEST_SUMMARY:
        raise unknown
    draft = from_summary(decode(path.read_bytes(), str(path)))
    if not draft.source:
        raise WarmstartError(
            f"{path} is JSON, but no transcript or summary in a known format",
            f"{unknown.fix}; or a summary as text",
        )
    return draft


def _fill_in(draft: Draft) -> Draft:
    """Say in one field what the source shows only in another."""
    changed = ", ".join(map(as_code, draft.files[:3])) + (" and more" if draft.files[3:] else "")
    return draft._replace(
        done=draft.done or ((f"Changed {changed}",) if changed else ()),
        next=draft.next or tuple(f"Take up: {item}" for item in draft.pending[:1]),
    )
