"""Tell who made a commit: an author that a pattern names, or a coding agent."""

import re
from collections.abc import Iterable

from warmstart.git.history import LogEntry
from warmstart.git.message import AGENT

# Addresses and bots' names, as the agents sign their work. Claude and Devin are people's names too.
_AGENTS = (
    "noreply@anthropic.com", "claude[bot]", "anthropic-code-agent[bot]",
    "codex@openai.com", "noreply@openai.com", "*codex*[bot]",
    "copilot", "copilot*[bot]", "*+copilot@users.noreply.github.com", "copilot@github.com",
    "cursoragent@cursor.com", "cursor[bot]",
    "gemini-*[bot]", "*gemini-cli@*", "google-labs-jules[bot]",
    "noreply@opencode.ai", "opencode*[bot]", "kilo*[bot]", "qwen-coder@alibabacloud.com",
    "* (aider)", "*@aider.chat", "devin-ai-integration[bot]", "openhands@all-hands.dev",
    "amp@ampcode.com", "crush@charm.land", "factory-droid[bot]", "junie@jetbrains.com",
    "agent@warp.dev",
)  # fmt: skip
# A squash has the trailers of its commits anywhere in its body, and may indent them.
_CO_AUTHOR = r"(?im)^[ \t]*(?:co-authored|assisted)-by:([^<\n]*)(?:<([^>\n]*)>)?"
_AGENT_NAME = rf"(?m)^[ \t]*{AGENT}[ \t]*(\S+)[ \t\r]*$"
# As Cursor and the Linux kernel mark a tool's work. With an address, it may thank a person.
_TOOL_TRAILER = r"(?im)^[ \t]*(?:made-with|assisted-by):[^@\n]+$"


def matches_author(patterns: Iterable[str], *names: str) -> bool:
    """Return whether a pattern matches one of these names or addresses. Only `*` is a wildcard."""
    folded = [name.strip().casefold() for name in names]
    return any(
        re.fullmatch(".*".join(map(re.escape, parts)), name)
        for parts in (pattern.casefold().split("*") for pattern in patterns)
        for name in folded
        if all(part in name for part in parts)  # spares compiling
    )


def is_agent_commit(commit: LogEntry) -> bool:
    """Return whether a commit's author, a co-author or a trailer names a coding agent."""
    people = [(commit.author, commit.email), *re.findall(_CO_AUTHOR, commit.message)]
    is_signed = any(matches_author(_AGENTS, *person) for person in people)
    has_trailer = named_agents(commit.message) or re.search(_TOOL_TRAILER, commit.message)
    return is_signed or bool(has_trailer)


def named_agents(message: str) -> list[str]:
    """Return the names in a message's `Agent:` trailers. The subject `Agent: retry` is not one."""
    return re.findall(_AGENT_NAME, message.lstrip().partition("\n")[2])
