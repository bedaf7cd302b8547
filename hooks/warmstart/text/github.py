"""Write for GitHub Actions so that no text can become a command to its runner, or markup."""

import os
import re

from warmstart.text.terminal import printable

_MAX_ANNOTATION_LENGTH = 4000
_MAX_SUMMARY_LENGTH = 100_000  # GitHub takes 1 MiB from a step


def escape_commands(text: str) -> str:
    """Keep the runner from reading `text` as a command.

    It obeys `##[command]` anywhere, and `::command::` at the start of a line.
    """
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def annotation(level: str, text: str, **properties: object) -> str:
    """Return the line that shows `text` as an `error`, a `warning` or a `notice`."""
    settings = ",".join(
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {settings}::{_escape(text[:_MAX_ANNOTATION_LENGTH])}"


def add_step_summary(title: str, text: str) -> None:
    """Add a heading and `text`, in a code fence, to the step's summary, if there is one."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(f"## {title}\n\n{fenced(text[:_MAX_SUMMARY_LENGTH])}\n\n")


def fenced(text: str) -> str:
    """Return a code block of Markdown that no text can end."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    return f"{fence}text\n{printable(text)}\n{fence}"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")
