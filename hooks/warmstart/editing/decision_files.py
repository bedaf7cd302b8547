"""Add and change the entries of the decision log: a file, a folder of ADRs or the progress file."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path

from warmstart.editing.editor import new_id, read_for_edit
from warmstart.errors import WarmstartError
from warmstart.logbook.branch import branch_slug
from warmstart.logbook.ledger import Ledger, LocatedDecision, identity
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import read_adr, read_decisions
from warmstart.markdown.write_decisions import (
    add_decision,
    add_decisions,
    add_details,
    add_numbered_decision,
    new_adr,
    read_details,
    replace_decision,
)

_NUMBERED_FILE = r"(?P<prefix>[A-Za-z]*-?)(?P<number>\d{1,5})[-_](?!\d\d-)"


class DecisionFiles:
    """Hold the decision log, or else the handoff at `path`, between edits.

    Nothing is written until the caller saves `edited`.
    """

    def __init__(self, logbook: Logbook, path: str = "") -> None:
        self.edited: dict[str, str] = {}
        self._logbook, self._names = logbook, logbook.config.field_names
        self._paths = [path] if path else logbook.decision_paths()

    def entries(self) -> list[LocatedDecision]:
        """Return the entries as they are now."""
        paths = dict.fromkeys([*self._paths, *self.edited])
        return [LocatedDecision(entry, path) for path in paths for entry in self._decisions(path)]

    def find(self, decision: Decision) -> LocatedDecision | None:
        """Return the last entry that has the id and the title of `decision`."""
        found = (entry for entry in self.entries()[::-1] if entry.decision.name == decision.name)
        return next(found, None)

    def add_to_log(self, decisions: Sequence[Decision], renumber: bool = False) -> None:
        """Add decisions, oldest first.

        With `renumber`, a log that numbers its entries gives them its next numbers as ids. Use it
        only for ids that nothing cites yet.
        """
        paths = self._logbook.config.paths
        log = paths.decisions
        if _is_folder(self._logbook.repo.top / log):
            self.edited.update(_new_adr_files(self._logbook, decisions, renumber))
        elif log == paths.progress:
            for decision in decisions:
                self.edited[log] = add_decision(
                    self._text(log), decision, in_handoff=True, field_names=self._names
                )
        elif renumber:
            self.edited[log] = reduce(add_numbered_decision, decisions, self._text(log))
        elif decisions:
            self.edited[log] = add_decisions(self._text(log), decisions)

    def replace(self, old: LocatedDecision, new: Decision, successor: str = "") -> None:
        """Rewrite what differs between an entry and `new`."""
        text = self._text(old.path)
        self.edited[old.path] = replace_decision(text, old.decision, new, self._names, successor)

    def fold(self, moving: Sequence[LocatedDecision]) -> None:
        """Copy whole entries into the log. An amendment takes the place of what it amends."""
        logged = [entry.decision for entry in self.entries()]
        known, latest = set(map(identity, logged)), {d.name: d.amendment for d in logged}
        added, amendments = [], []
        for entry in sorted(moving, key=lambda entry: entry.decision.amendment):
            decision = entry.decision
            highest = latest.get(decision.name, decision.amendment)
            if decision.amendment > highest:
                amendments.append(decision)
            elif decision.amendment == highest and identity(decision) not in known:
                added.append(decision)
            known.add(identity(decision))
            latest[decision.name] = max(highest, decision.amendment)
        self.add_to_log(added)
        for decision in amendments:
            if old := self.find(decision):
                self.replace(old, decision)
        for entry in moving:
            self._copy_details(entry)

    def mark_superseded(self, ledger: Ledger) -> None:
        """Say in each entry that a decision of `ledger` replaces it, where the layout allows."""
        for entry in reversed(self.entries()):  # from the end, so the other lines do not move
            if not entry.decision.superseded and (successor := ledger.successor(entry.decision)):
                with suppress(WarmstartError):  # the successor still says so
                    self.replace(entry, entry.decision._replace(superseded=True), successor.id)

    def _copy_details(self, source: LocatedDecision) -> None:
        details = read_details(self._logbook.text(source.path) or "", source.decision, self._names)
        if details and (copy := self.find(source.decision)):
            text = self._text(copy.path)
            with suppress(WarmstartError):  # the archive still has the whole entry
                self.edited[copy.path] = add_details(text, copy.decision, details, self._names)

    def _text(self, path: str) -> str:
        return self.edited.get(path) or read_for_edit(self._logbook, path)

    def _decisions(self, path: str) -> Sequence[Decision]:
        if path not in self.edited:
            return self._logbook.decisions(path)
        if path == self._logbook.config.paths.decisions:
            return read_decisions(self.edited[path])
        if self._logbook.kind(path) == "handoff":
            return self._logbook.parse(self.edited[path], path).decisions
        return list(filter(None, [read_adr(self.edited[path], posixpath.basename(path))]))


def _is_folder(log: Path) -> bool:
    """Return whether the log is a folder of ADRs.

    Git keeps no empty folder, so a missing path counts as one if it has no file extension.
    """
    return log.is_dir() or not (log.exists() or log.suffix)


def _new_adr_files(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of an ADR for each decision, numbered and laid out like the last."""
    paths = logbook.decision_paths()
    example = logbook.text(paths[-1]) if paths else None
    matches = (re.match(_NUMBERED_FILE, posixpath.basename(path)) for path in paths)
    last = max(filter(None, matches), key=lambda found: int(found["number"]), default=None)
    for offset, decision in enumerate(decisions, start=1):
        name, number = new_id(branch_slug(decision.title)), 0
        if last:
            number, width = int(last["number"]) + offset, len(last["number"])
            name = f"{last['prefix']}{number:0{width}}-{branch_slug(decision.title)}"
        text = new_adr(decision, example, number if renumber else 0)
        yield f"{logbook.config.paths.decisions}/{name}.md", text
