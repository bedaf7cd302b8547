"""The MCP tools. A docstring here is what the model reads, and the annotations are the schema."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from warmstart.actions import decide as deciding
from warmstart.actions.handoff import write_handoff
from warmstart.actions.update import Update
from warmstart.briefing import recall as recalling
from warmstart.briefing.resume import brief
from warmstart.git.repo import Repo
from warmstart.logbook.records import Decision
from warmstart.logbook.store import open_logbook
from warmstart.rules.check import check_all
from warmstart.rules.report import as_lines

Texts = Sequence[str]


def resume(
    target: Annotated[str, Field(description="A handoff's id, a commit or a branch")] = "",
    budget: Annotated[int | None, Field(description="The most tokens to return")] = None,
) -> str:
    """Get the briefing: objective, next steps, open problems, test state and recent changes."""
    return brief(open_logbook(Repo.find()), budget, target or None).text


def handoff(
    objective: Annotated[str, Field(description="The one deliverable")] = "",
    exit: Annotated[str, Field(description="How to tell that it is delivered")] = "",
    ref: Annotated[str, Field(description="A ticket or plan")] = "",
    done: Annotated[Texts, Field(description="Achievements to add")] = (),
    pending: Annotated[Texts, Field(description="Broken, blocked or open things to add")] = (),
    closes: Annotated[Texts, Field(description="Open items to close, by a few words each")] = (),
    next: Annotated[Texts, Field(description="The next steps; they replace the old ones")] = (),
    avoid: Annotated[Texts, Field(description="Dead ends to add")] = (),
    read: Annotated[Texts, Field(description="What to read first")] = (),
    skills: Annotated[Texts, Field(description="Skills to suggest")] = (),
) -> str:
    """Write or update this branch's handoff. Unfinished or failing work is a valid handoff.

    A new one needs objective, done and next. Changed files and test results are filled in.
    """
    update = Update(objective, exit, ref, done, pending, closes, next, avoid, read, skills)
    written = write_handoff(Repo.find(), update)
    outcome = f"{'Wrote' if written.changed else 'Already up to date:'} {written.path}"
    outcome += f" (handoff://{written.id}){_wanting(written.missing)}"
    return "\n".join((outcome, *written.notes))


def decide(
    title: Annotated[str, Field(description="What was decided")],
    why: Annotated[str, Field(description="The reason")],
    rejected: Annotated[Texts, Field(description="Alternatives that were turned down")] = (),
    applies_to: Annotated[Texts, Field(description="Globs of the paths that it governs")] = (),
    supersedes: Annotated[Texts, Field(description="Decisions replaced, by id or title")] = (),
) -> str:
    """Record a decision that a later session might undo for want of the reason."""
    decision = Decision("", title, why, tuple(rejected), tuple(applies_to), tuple(supersedes))
    decided = deciding.decide(Repo.find(), decision)
    outcome = f"{'Recorded' if decided.changed else 'Already recorded'} in {decided.path}"
    outcome += f" (decision://{decided.id}){_wanting(decided.missing)}"
    return "\n".join((outcome, *decided.notes))


def check() -> str:
    """Check the logbook and the project's wiring. Each finding comes with its fix."""
    return "\n".join(as_lines(check_all(open_logbook(Repo.find())))) or "No findings."


def recall(
    query: Annotated[str, Field(description="Some words, or a file's path")],
    limit: Annotated[int, Field(description="The most results")] = recalling.LIMIT,
) -> str:
    """Search decisions and handoffs, past ones too. A path finds the decisions that govern it."""
    return recalling.as_text(recalling.recall(open_logbook(Repo.find()), query, limit))


def _wanting(fields: Sequence[str]) -> str:
    return f"\nBefore it can be committed, the handoff needs: {', '.join(fields)}" if fields else ""
