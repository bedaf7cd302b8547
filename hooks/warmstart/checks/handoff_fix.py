"""Build the `handoff` commands that findings offer as fixes.

Each value is a placeholder, which `handoff` refuses. Words drafted from git would satisfy the
checks, and tell the next session nothing.
"""

from collections.abc import Collection

from warmstart.fixes import command_then_add
from warmstart.format.parsed import Handoff
from warmstart.logbook.fields import is_unfilled
from warmstart.logbook.state import WorkState

_PLACEHOLDERS = {
    "objective": "<the goal>",
    "done": "<what was done>",
    "pending": "<what is still open, or None>",
    "next": "<the next step, or None>",
    "waiting": "<what it waits for, or None>",
    "avoid": "<a dead end, or None>",
    "read": "<what to read first, or None>",
    "skills": "<a skill to load, or None>",
}


def fill_fields_command(state: WorkState, path: str, fields: Collection[str]) -> str:
    """Return the command that fills `fields` of one file, and drops their leftover placeholders.

    It has `--if-missing` because a hook cannot see unstaged edits, which may have filled them.
    """
    handoff = state.logbook.handoff(path)
    flags = _flags([field for field in fields if _is_blank(handoff, field)])
    target = [] if path == state.branch.own else ["--file", path]
    return command_then_add(state.logbook.repo, path, "handoff", *target, "--if-missing", *flags)


def update_handoff_command(state: WorkState) -> str:
    """Return the command that records new work in the branch's handoff, creating it if needed."""
    logbook, own = state.logbook, state.branch.own
    handoff = logbook.handoff(own) if own else logbook.parse("", "")
    blank = [field for field in ("objective", "next") if _is_blank(handoff, field)]
    written = own or logbook.config.paths.handoffs
    return command_then_add(logbook.repo, written, "handoff", *_flags(["done", *blank]))


def _is_blank(handoff: Handoff, field: str) -> bool:
    return all(is_unfilled(field, text) for text in handoff.texts(field))


def _flags(fields: Collection[str]) -> list[str]:
    wanted = (field for field in _PLACEHOLDERS if field in fields)
    return [arg for field in wanted for arg in (f"--{field}", _PLACEHOLDERS[field])]
