"""Add an entry to the decision log or to a folder of records, and amend an entry in place."""

import posixpath
import re
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.format.decision_entry import amend_entry, entry_lines
from warmstart.format.document import apply_edits, insert_after
from warmstart.format.parsed import Decision
from warmstart.logbook.branch import branch_slug
from warmstart.logbook.decisions import amended
from warmstart.logbook.editor import new_id, read_for_edit, save_logbook_file
from warmstart.logbook.store import NON_ENTRY_NAMES, Logbook
from warmstart.text.lines import split_lines

_NUMBERED_FILE = r"(?P<prefix>[A-Za-z]*-?)(?P<number>\d{1,5})[-_](?!\d\d-)"


def add_to_log(logbook: Logbook, decision: Decision) -> tuple[str, str]:
    """Append an entry to the log, or add a record to its folder. Return the path and the id."""
    log = logbook.config.paths.decisions
    if _is_folder(logbook.repo.top / log):
        return _add_record(logbook, decision)
    entry = decision._replace(id=decision.id or new_id())
    old = read_for_edit(logbook, log)
    text = old if old.strip() else f"{old}# Decisions\n"
    lines = split_lines(text.removesuffix("\n").removesuffix("\r"))
    blank = [""] if lines[-1].strip() else []
    text = apply_edits(text, [insert_after(len(lines), [*blank, *entry_lines(entry, 2)])])
    if all(each.line <= len(lines) for each in logbook.parse_decisions(text, log)):
        raise WarmstartError(
            f"an entry at the end of {log} would not be read", "close the code fence that is open"
        )
    save_logbook_file(logbook, log, text)
    return log, entry.id


def _is_folder(log: Path) -> bool:
    """Return whether the log is a folder of records.

    Git keeps no empty folder, so a missing path counts as one if it has no file extension.
    """
    return log.is_dir() or not (log.exists() or log.suffix)


def _add_record(logbook: Logbook, decision: Decision) -> tuple[str, str]:
    """Write a record. Among numbered files it takes the next number, as their tools expect."""
    slug = branch_slug(decision.title)
    name, id = new_id(slug), new_id()
    names = (posixpath.basename(path) for path in logbook.decision_paths())
    numbered = filter(None, (re.match(_NUMBERED_FILE, name) for name in names))
    if last := max(numbered, key=lambda found: int(found["number"]), default=None):
        id = f"{last['prefix']}{int(last['number']) + 1:0{len(last['number'])}}"
        name = f"{id}-{slug}"
    if f"{name}.md".endswith(NON_ENTRY_NAMES):  # such a file would not be read
        name += "-decision"
    entry = decision._replace(id=decision.id or id)
    path = f"{logbook.config.paths.decisions}/{name}.md"
    save_logbook_file(logbook, path, "\n".join([*entry_lines(entry, 1), ""]))
    return path, entry.id


def amend_in_place(
    logbook: Logbook, path: str, entry: Decision, change: Decision, successor: str = ""
) -> bool:
    """Write a change into a standard entry that is not the team's own. Return whether it could."""
    text = read_for_edit(logbook, path)
    heading, *below = filter(None, split_lines(text)[entry.line - 1 : entry.end])
    is_record = posixpath.dirname(path) == logbook.config.paths.decisions
    is_teams = logbook.is_notes(path) or (is_record and not "".join(below).startswith("- Id: "))
    if is_teams or not heading.lstrip().startswith("#"):
        return False
    text = amend_entry(text, entry, change, successor)
    written = [each for each in logbook.parse_decisions(text, path) if each.line == entry.line]
    wanted = amended(entry, change)
    if not any(
        each._replace(title=entry.title, end=entry.end, shares_id=entry.shares_id) == wanted
        for each in written
    ):
        return False
    return save_logbook_file(logbook, path, text)
