"""Draft from what an agent did in a session."""

import re

from warmstart.actions.drafts.draft import Draft
from warmstart.actions.drafts.summaries import from_summary
from warmstart.logbook.inline import as_code
from warmstart.text.cleaning import storable
from warmstart.text.terminal import one_line
from warmstart.transcripts.formats import AGENTS
from warmstart.transcripts.session import Run, Session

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
    command = re.sub(r"^cd [\"']?[/~][^&]* && ", "", storable(run.command))
    return as_code(one_line(command, 120))
