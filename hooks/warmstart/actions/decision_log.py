"""Adding entries to the decision log, be it one file or a folder of records."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

from warmstart.actions.editor import new_id, read_for_edit
from warmstart.logbook import writer
from warmstart.logbook.branch import slug
from warmstart.logbook.records import Decision
from warmstart.logbook.store import Logbook


def with_entries(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool = False
) -> dict[str, str]:
    """The new text of each file that adding `decisions` changes or creates.

    With `renumber`, for ids that nothing cites yet, a log that counts its entries goes on counting.
    """
    log = logbook.config.paths.decisions
    if _is_folder(logbook.repo.top / log):
        return dict(_records(logbook, decisions, renumber))
    if not decisions:
        return {}
    text, names = read_for_edit(logbook, log), logbook.config.field_names
    if log != logbook.config.paths.progress:
        if renumber:
            return {log: reduce(writer.add_numbered, decisions, text)}
        return {log: writer.add_decisions(text, decisions)}
    for decision in decisions:
        text = writer.add_decision(text, decision, in_handoff=True, field_names=names)
    return {log: text}


def _is_folder(log: Path) -> bool:
    """Git keeps no empty folder, so one that awaits its first record is known by its name."""
    return log.is_dir() or not (log.exists() or log.suffix)


def _records(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool
) -> Iterator[tuple[str, str]]:
    """One file each, numbered and laid out like the last one there."""
    paths = logbook.decision_paths()
    like = logbook.text(paths[-1]) if paths else None
    names = (posixpath.basename(path) for path in paths)
    numbered = [
        m for name in names if (m := re.match(r"([A-Za-z]*-?)(\d{1,5})[-_](?!\d\d-)", name))
    ]
    last = max(numbered, key=lambda found: int(found[2]), default=None)
    for offset, decision in enumerate(decisions, start=1):
        name, number = new_id(slug(decision.title)), 0
        if last:
            number = int(last[2]) + offset
            name = f"{last[1]}{number:0{len(last[2])}}-{slug(decision.title)}"
        text = writer.new_adr(decision, like, number if renumber else 0)
        yield f"{logbook.config.paths.decisions}/{name}.md", text
