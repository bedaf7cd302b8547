"""The logbook as an MCP server. Every request reads the repository afresh."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.types import INTERNAL_ERROR, CallToolResult, InputRequiredResult, Resource, ToolAnnotations

from warmstart.agents import mcp_tools as tools
from warmstart.briefing import catalogue, corpus
from warmstart.briefing.recall import fetch
from warmstart.briefing.words import safe, safe_line
from warmstart.doorway import explain
from warmstart.git.repo import Repo
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import handoff_id, open_logbook

INSTRUCTIONS = (
    "This repository's logbook. Call resume when a session starts without a briefing, recall "
    "before reversing an earlier choice, and handoff before stopping after a change to the code."
)
READERS = (tools.resume, tools.check, tools.recall)
WRITERS = (tools.handoff, tools.decide)
MARKDOWN = "text/markdown"


class LogbookServer(MCPServer[None]):
    """Refuses unknown arguments, and lists the resources that the work tree holds now."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """The SDK drops an argument that it does not know, and with it a part of the handoff."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [each for each in arguments if each not in known]):
                wrong, right = safe_line(unknown[0], 80), ", ".join(known) or "nothing"
                raise ToolError(f"{name} has no {wrong!r}; it takes: {right}")
        return await super().call_tool(name, arguments, context)

    async def list_resources(self) -> list[Resource]:
        with _reported_as(partial(MCPError, INTERNAL_ERROR)):
            ledger = Ledger(open_logbook(Repo.find()))
            handoffs = [(handoff_id(p), h.title) for p, h in ledger.handoffs.items() if h.sections]
            decisions = [(d.id, d.title) for d, _ in ledger.decisions() if not d.superseded]
        return [
            Resource(
                uri=f"{kind}://{quote(safe(id), safe='')}",
                name=safe_line(title or id, 120),
                mime_type=MARKDOWN,
            )
            for kind, entries in (("handoff", handoffs), ("decision", decisions))
            for id, title in entries
        ]


def build_server() -> LogbookServer:
    """The server, for the repository around the current folder."""
    server = LogbookServer(
        "warmstart", instructions=INSTRUCTIONS, version=version("warmstart"), log_level="WARNING"
    )
    for tool in (*READERS, *WRITERS):
        hints = ToolAnnotations(
            read_only_hint=tool in READERS, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(
            _reported_as(ToolError)(tool),
            description=inspect.getdoc(tool),
            annotations=hints,
            structured_output=False,
        )
    server.resource("handoff://{id}", name="handoff", mime_type=MARKDOWN)(_handoff)
    server.resource("decision://{id}", name="decision", mime_type=MARKDOWN)(_decision)
    return server


def _handoff(id: str) -> str:
    """One handoff, whole: current, landed, or on another branch."""
    return _read("handoff", id)


def _decision(id: str) -> str:
    """One decision, with its reason."""
    return _read("decision", id)


def _read(kind: str, wanted: str) -> str:
    with _reported_as(ResourceError):
        logbook = open_logbook(Repo.find())
        ids = (document.id for document in corpus.documents(logbook) if document.kind == kind)
        if found := catalogue.choose(logbook, ids, wanted):
            return fetch(logbook, found)
    raise ResourceNotFoundError(f"no {kind} has the id {safe_line(wanted, 80)!r}: try recall")


@contextlib.contextmanager
def _reported_as(kind: Callable[[str], Exception]) -> Iterator[None]:
    """The SDK keeps the message of any other exception from the client."""
    try:
        yield
    except Exception as error:
        raise kind(safe(str(explain(error)))) from error
