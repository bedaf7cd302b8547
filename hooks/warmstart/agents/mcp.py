"""Serve the logbook over MCP. Every request reads the repository afresh.

A tool's name and parameters are public. Its docstring is what the model reads, and its annotations
are its schema.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import quote

from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.types import INTERNAL_ERROR, CallToolResult, InputRequiredResult, Resource, ToolAnnotations
from pydantic import Field

from warmstart.briefing import recall as recalling
from warmstart.briefing.recall import searchable_documents, text_by_id
from warmstart.briefing.resume import build_briefing
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.checks.select_rules import check_all
from warmstart.decisions.decide import record_decision
from warmstart.error_handler import as_user_error
from warmstart.format.parsed import Decision
from warmstart.git.repo import Repo
from warmstart.handoff.from_last import draft_from_last, write_from_last
from warmstart.handoff.write import HandoffChanges, write_handoff
from warmstart.logbook.finding import report_lines
from warmstart.logbook.lookup import resolve_id
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import handoff_id, open_logbook
from warmstart.skipped_files import SkippedFiles
from warmstart.text.sanitize import display_line, for_display

Texts = Sequence[str]

INSTRUCTIONS = (
    "This repository's logbook. Call resume when a session starts without a briefing, recall "
    "before reversing an earlier choice, and handoff before stopping after a change to the code."
)

MARKDOWN = "text/markdown"


def resume(
    target: Annotated[str, Field(description="A handoff's id, a commit or a branch")] = "",
    budget: Annotated[int | None, Field(description="The most tokens to return")] = None,
) -> str:
    """Get the briefing: objective, next steps, open problems, test state and recent changes."""
    return build_briefing(BriefingState(open_logbook(Repo.find())), budget, target or None).text


def handoff(
    objective: Annotated[str, Field(description="The one deliverable")] = "",
    exit: Annotated[str, Field(description="How to tell that it is delivered")] = "",
    ref: Annotated[str, Field(description="A ticket or a link")] = "",
    done: Annotated[Texts, Field(description="Achievements to add")] = (),
    pending: Annotated[Texts, Field(description="Open problems; they outlive the merge")] = (),
    closes: Annotated[Texts, Field(description="Words; the open items with them close")] = (),
    next: Annotated[Texts, Field(description="The next steps; they replace the old ones")] = (),
    avoid: Annotated[Texts, Field(description="Dead ends to add")] = (),
    read: Annotated[Texts, Field(description="What to read first")] = (),
    skills: Annotated[Texts, Field(description="Skills to suggest")] = (),
    waiting: Annotated[Texts, Field(description="What ends with the merge, as a review")] = (),
    plan: Annotated[str, Field(description="A Markdown checklist or a feature_list.json")] = "",
    exit_test: Annotated[Texts, Field(description="Tests that verify must see pass")] = (),
    finish: Annotated[bool, Field(description="Nothing is next")] = False,
    abandon: Annotated[str, Field(description="Why this branch is given up")] = "",
    from_last: Annotated[bool, Field(description="Draft from the unsaved session")] = False,
    new: Annotated[bool, Field(description="Start another handoff for this branch")] = False,
) -> str:
    """Write or update this branch's handoff. Unfinished or failing work is a valid handoff.

    A new one needs objective, done, and next or finish. Changed files and tests are filled in.
    """
    changes = HandoffChanges(
        objective=objective, exit=exit, ref=ref, done=done, pending=pending, closes=closes,
        next=next, avoid=avoid, read=read, skills=skills, waiting=waiting, plan=plan,
        exit_test=exit_test, finish=finish, abandon=abandon, new=new,
    )  # fmt: skip
    repo = Repo.find()
    if from_last:
        draft, sessions = draft_from_last(repo)
        written = write_from_last(repo, changes._replace(draft=draft), sessions)
    else:
        written = write_handoff(repo, changes)
    outcome = f"{'Wrote' if written.changed else 'Already up to date:'} {written.path}"
    outcome += f" (handoff://{written.id}){_missing_fields_note(written.missing)}"
    return "\n".join((outcome, *written.notes))


def decide(
    title: Annotated[str, Field(description="What was decided")],
    why: Annotated[str, Field(description="The reason")],
    rejected: Annotated[Texts, Field(description="Alternatives that were turned down")] = (),
    applies_to: Annotated[Texts, Field(description="Globs of the paths that it governs")] = (),
    supersedes: Annotated[Texts, Field(description="Decisions replaced, by id or title")] = (),
    forbids: Annotated[Texts, Field(description="Text never to add to those files")] = (),
    keeps: Annotated[Texts, Field(description="Text never to remove from them")] = (),
    frozen: Annotated[bool, Field(description="Allow no change to them")] = False,
    requires: Annotated[Texts, Field(description="Text that each new file there must have")] = (),
    append_only: Annotated[bool, Field(description="Allow only new files there")] = False,
    pattern: Annotated[bool, Field(description="Those texts are regular expressions")] = False,
    ruling: Annotated[bool, Field(description="The user decided it, and not you")] = False,
) -> str:
    """Record a decision that a later session might undo for want of the reason, or amend one."""
    decision = Decision(
        "", title, why, tuple(rejected), tuple(applies_to), tuple(supersedes),
        forbids=tuple(forbids), keeps=tuple(keeps), requires=tuple(requires),
        frozen=frozen, append_only=append_only, pattern=pattern, ruling=ruling,
    )  # fmt: skip
    decided = record_decision(Repo.find(), decision)
    verb = "Amended" if decided.amended else "Recorded"
    outcome = f"{verb if decided.changed else 'Already recorded'} in {decided.path}"
    outcome += f" (decision://{decided.id}){_missing_fields_note(decided.missing)}"
    return "\n".join((outcome, *decided.notes))


def check() -> str:
    """Check the logbook and the project's wiring. Each finding comes with its fix."""
    return "\n".join(report_lines(check_all(_current_state()))) or "No findings."


def recall(
    query: Annotated[str, Field(description="Some words, or a file's path")] = "",
    limit: Annotated[int | None, Field(description="The most results")] = None,
) -> str:
    """Search decisions and handoffs. A path finds its decisions; no query lists all live ones."""
    return recalling.format_results(recalling.search_logbook(_current_state(), query, limit))


def _missing_fields_note(fields: Sequence[str]) -> str:
    return f"\nBefore it can be committed, the handoff needs: {', '.join(fields)}" if fields else ""


READ_TOOLS = (resume, check, recall)
WRITE_TOOLS = (handoff, decide)


class _LogbookServer(MCPServer[None]):
    """Refuse unknown arguments, and list the resources that the work tree holds now."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Call a tool, refusing unknown arguments: the SDK would drop them and lose their text."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [key for key in arguments if key not in known]):
                argument, accepted = display_line(unknown[0], 80), ", ".join(known) or "nothing"
                raise ToolError(f"{name} has no {argument!r}; it takes: {accepted}")
        return await super().call_tool(name, arguments, context)

    async def list_resources(self) -> list[Resource]:
        """List the handoffs and the live decisions."""
        with _reported_as(partial(MCPError, INTERNAL_ERROR)), SkippedFiles():
            state = _current_state()
            handoffs = [
                (handoff_id(path), handoff.title)
                for path, handoff in state.handoffs.items()
                if handoff.sections or state.logbook.handoff(path).sections
            ]
            decisions = [
                (d.id, d.title_with_status) for d, _ in state.decisions.merged if not d.superseded
            ]
        return [
            Resource(
                uri=f"{kind}://{quote(for_display(id), safe='')}",
                name=display_line(title or id, 120),
                mime_type=MARKDOWN,
            )
            for kind, entries in (("handoff", handoffs), ("decision", decisions))
            for id, title in entries
        ]


def build_server() -> _LogbookServer:
    """Build the server for the repository around the current folder."""
    server = _LogbookServer(
        "warmstart", instructions=INSTRUCTIONS, version=version("warmstart"), log_level="WARNING"
    )
    for tool in (*READ_TOOLS, *WRITE_TOOLS):
        hints = ToolAnnotations(
            read_only_hint=tool in READ_TOOLS, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(
            _reported_as(ToolError)(_naming_skipped_files(tool)),
            description=inspect.getdoc(tool),
            annotations=hints,
            structured_output=False,
        )
    server.resource("handoff://{id}", name="handoff", mime_type=MARKDOWN)(_handoff_resource)
    server.resource("decision://{id}", name="decision", mime_type=MARKDOWN)(_decision_resource)
    return server


def _handoff_resource(id: str) -> str:
    """Get one handoff, whole: current, landed, or on another branch."""
    return _read_resource("handoff", id)


def _decision_resource(id: str) -> str:
    """Get one decision, with its reason."""
    return _read_resource("decision", id)


def _read_resource(kind: str, wanted: str) -> str:
    with _reported_as(ResourceError), SkippedFiles():
        state = _current_state()
        ids = (document.id for document in searchable_documents(state) if document.kind == kind)
        if found := resolve_id(state.logbook, ids, wanted):
            return text_by_id(state, found)
    raise ResourceNotFoundError(f"no {kind} has the id {display_line(wanted, 80)!r}: try recall")


def _naming_skipped_files(tool: Callable[..., str]) -> Callable[..., str]:
    """Wrap a tool so that it goes on without unreadable files, and names them in its result."""

    @wraps(tool)
    def wrapper(**arguments: object) -> str:
        with SkippedFiles() as skipped:
            return "\n".join((tool(**arguments), *skipped.lines()))

    return wrapper


@contextlib.contextmanager
def _reported_as(error_type: Callable[[str], Exception]) -> Iterator[None]:
    """Raise any exception again as `error_type`, since the SDK hides the message of others."""
    try:
        yield
    except Exception as error:
        raise error_type(for_display(str(as_user_error(error)))) from error


def _current_state() -> WorkState:
    return WorkState(open_logbook(Repo.find()))
