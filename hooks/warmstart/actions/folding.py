"""Working out what the logbook looks like once landed handoffs are folded. Nothing is written."""

from collections.abc import Sequence

from warmstart.actions.decision_log import with_entries
from warmstart.actions.editor import read_for_edit
from warmstart.actions.page import Page
from warmstart.evidence.summary import parse_summary
from warmstart.logbook import archive
from warmstart.logbook.ledger import Ledger, as_open_item, real_items
from warmstart.logbook.records import Decision, Item
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.tokens.count import TokenCounter, exceeds

HEADROOM = 0.75  # of the budget: a file that was trimmed has room for the next few handoffs


class Folding:
    """Each open item ends up in one place: the progress file, or the archive if that is full."""

    def __init__(self, logbook: Logbook, landed: Sequence[str], newest: str | None) -> None:
        self._logbook, self._landed, self._newest = logbook, landed, newest
        staying = set(logbook.handoff_paths()).difference(landed)
        self._ledger = Ledger(logbook, without=staying)  # they must not close an item for good
        paths = logbook.config.paths
        self._files = with_entries(logbook, self._new_decisions())
        text = self._files.get(paths.progress) or read_for_edit(logbook, paths.progress)
        self._progress = Page(logbook, paths.progress, text)
        self._moved = Page(logbook, paths.progress, f"# Moved out of {paths.progress}\n")
        self._archived = archive.folded(logbook)
        others = [logbook.parse(entry.text, entry.path) for entry in self._archived]
        self._pending_elsewhere = {
            as_open_item(item, "", "").key[0]
            for handoff in (*others, *map(logbook.handoff, staying))
            for item in real_items(handoff, "pending")
        }

    def result(self) -> dict[str, str | None]:
        """The new text of each file, or None to delete it, in an order that is safe to stop in."""
        entries = [(handoff_id(path), self._residue(path)) for path in self._landed]
        self._carry_open_items()
        self._carry_finished()
        if self._newest and self._newest in self._landed:
            self._carry_newest(self._newest)
        self._trim()
        if self._moved.handoff.sections:
            entries.append((handoff_id(self._progress.path), self._moved.text))
        files = {**self._archive_with(entries), **self._files}
        files[self._progress.path] = self._progress.text
        changed = {p: text for p, text in files.items() if text != (self._logbook.text(p) or "")}
        return {**changed, **dict.fromkeys(self._landed)}

    def _new_decisions(self) -> list[Decision]:
        logbook = self._logbook
        logged = {
            _identity(d) for path in logbook.decision_paths() for d in logbook.decisions(path)
        }
        found = {_identity(d): d for path in self._landed for d in logbook.decisions(path)}
        return [decision for key, decision in found.items() if key not in logged]

    def _residue(self, path: str) -> str:
        """A handoff as the archive keeps it: whole, but for the items that move on."""
        page = Page(self._logbook, path, read_for_edit(self._logbook, path))
        page.remove("pending", self._said(path, "pending"))
        if self._said(path, "closes"):
            page.drop("closes", lambda text: self._is_spent(Item(text)))
        return page.text

    def _is_spent(self, closing: Item) -> bool:
        """Kept, such an entry would close the same words if they were ever raised again."""
        words, source = as_open_item(closing, "", "").key
        is_reusable = source in ("", handoff_id(self._progress.path))
        return is_reusable and words not in self._pending_elsewhere

    def _carry_open_items(self) -> None:
        progress, own = self._progress, handoff_id(self._progress.path)
        open_items = self._ledger.open_items()
        keys = {item.key for item in open_items}
        pending = real_items(progress.handoff, "pending")
        progress.remove("pending", [i for i in pending if as_open_item(i, own, "").key not in keys])
        moving = [item for path in self._landed for item in open_items if item.path == path]
        progress.add("pending", [item.cited for item in moving])
        self._move("closes", real_items(progress.handoff, "closes"))

    def _carry_finished(self) -> None:
        known = {entry.id for entry in self._archived}
        fresh = [path for path in self._landed if handoff_id(path) not in known]
        done = (as_open_item(i, handoff_id(p), p) for p in fresh for i in self._said(p, "done"))
        self._progress.add("done", [item.cited for item in done])

    def _carry_newest(self, path: str) -> None:
        """Only the newest handoff's steps count. Those that they replace go to the archive."""
        if steps := [step.text for step in self._said(path, "next")]:
            self._moved.add(
                "next", [old for old in self._progress.said("next") if old not in steps]
            )
            self._progress.set("next", steps)
        results = [item.text for item in self._said(path, "verification")]
        if recorded := list(filter(parse_summary, results)):
            self._progress.swap("verification", parse_summary, recorded)

    def _said(self, path: str, field: str) -> list[Item]:
        return real_items(self._ledger.handoffs[path], field)

    def _trim(self) -> None:
        """Over budget, move out the oldest finished items, and then the oldest open ones."""
        budget = self._logbook.config.budgets.handoff
        if not exceeds(self._progress.text, budget):
            return
        counter = TokenCounter(self._progress.text)
        for field, target in (("done", budget * HEADROOM), ("pending", budget * 0.9)):
            excess, going = counter.count(self._progress.text) - target, []
            for item in real_items(self._progress.handoff, field)[:-1]:
                if excess > 0:
                    going.append(item)
                    excess -= counter.count(item.text)
            self._move(field, going)

    def _move(self, field: str, items: Sequence[Item]) -> None:
        self._progress.remove(field, items)
        if field == "done":  # those of folded handoffs are in the archive already
            archived = {*map(handoff_id, self._landed), *(entry.id for entry in self._archived)}
            items = [item for item in items if as_open_item(item, "", "").source not in archived]
        if field == "closes":
            items = [item for item in items if not self._is_spent(item)]
        self._moved.add(field, [item.text for item in items])

    def _archive_with(self, entries: Sequence[tuple[str, str]]) -> dict[str, str]:
        path = archive.open_archive(self._logbook)
        text = self._logbook.text(path) or archive.PREAMBLE
        newline = "\r\n" if "\r\n" in text else "\n"
        added = (archive.entry(*pair).replace("\n", newline) for pair in entries)
        new = [entry for entry in added if entry not in text]
        return {path: text + "".join(new)} if new else {}


def _identity(decision: Decision) -> tuple[str, str, str]:
    """The same words under another id are another decision, which others may cite by that id."""
    return decision.id, decision.title, decision.why
