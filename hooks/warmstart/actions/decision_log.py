"""Adding entries to the decision log, be it one file or a folder of records."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from warmstart.actions.editor import new_id, read_for_edit
from warmstart.logbook import writer
from warmstart.logbook.branch import slug
from warmstart.logbook.records import Decision
from warmstart.logbook.store import Logbook


def with_entries(logbook: Logbook, decisions: Sequence[Decision]) -> dict[str, str]:
    """The new text of each file that adding `decisions` changes or creates."""
    log = logbook.config.paths.decisions
    if _is_folder(logbook.repo.top / log):
        return dict(_records(logbook, decisions))
    if not decisions:
        return {}
    text, names = read_for_edit(logbook, log), logbook.config.field_names
    if log != logbook.config.paths.progress:
        return {log: writer.add_decisions(text, decisions)}
    for decision in decisions:
        text = writer.add_decision(text, decision, in_handoff=True, field_names=names)
    return {log: text}


def _is_folder(log: Path) -> bool:
    """Git keeps no empty folder, so one that awaits its first record is known by its name."""
    return log.is_dir() or not (log.exists() or log.suffix)


def _records(logbook: Logbook, decisions: Sequence[Decision]) -> Iterator[tuple[str, str]]:
    """One file each, numbered and laid out like the last one there."""
    paths = logbook.decision_paths()
    like = logbook.text(paths[-1]) if paths else None
    names = (posixpath.basename(path) for path in paths)
    numbered = [
        m for name in names if (m := re.match(r"([A-Za-z]*-?)(\d{1,5})[-_](?!\d\d-)", name))
    ]
    last = max(numbered, key=lambda found: int(found[2]), default=None)
    for offset, decision in enumerate(decisions, start=1):
        name = new_id(slug(decision.title))
        if last:
            name = f"{last[1]}{int(last[2]) + offset:0{len(last[2])}}-{slug(decision.title)}"
        yield f"{logbook.config.paths.decisions}/{name}.md", writer.new_adr(decision, like)
