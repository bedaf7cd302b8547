"""The logbook's words as a briefing quotes them: safe to print, and marked where they are stale."""

from collections.abc import Container

from warmstart.briefing.lasting import decisions_in_prose, with_reason
from warmstart.briefing.scene import Scene
from warmstart.briefing.words import safe, safe_line
from warmstart.logbook.ledger import OpenItem, Recorded, real_items
from warmstart.logbook.records import Item
from warmstart.logbook.store import handoff_id
from warmstart.rules import stale_path

MOST_CHECKED = 12  # files searched for stale paths: each can cost a `git blame`


class Quoter:
    """A mark comes first, where no cut can remove it. What is in `outdated` holds no more today."""

    def __init__(self, scene: Scene, outdated: Container[object]) -> None:
        self._scene, self._outdated = scene, outdated
        self._stale: dict[str, list[stale_path.Stale]] = {}

    def field(self, path: str | None, field: str) -> list[str]:
        """Everything that a handoff says under `field`."""
        if not path:
            return []
        items = real_items(self._scene.logbook.handoff(path), field)
        return [self.item(path, item) for item in items]

    def item(self, path: str, item: Item) -> str:
        """One item of the file `path`."""
        gone = [each for each in self._stale_in(path) if item.line <= each.line <= item.end]
        fates = (f"{s.path} is {f'now {s.new_path}' if s.new_path else 'gone'}" for s in gone)
        return f"[stale: {safe_line(', '.join(dict.fromkeys(fates)))}] " * bool(gone) + _flowed(
            item.text
        )

    def pending(self, found: OpenItem) -> str:
        """An open item of the handoff that is shown."""
        return "[closed since] " * (found.key in self._outdated) + self.item(found.path, found.item)

    def open_item(self, found: OpenItem) -> str:
        """An open item of another handoff, which it names."""
        return self.pending(found._replace(item=found.item._replace(text=found.cited)))

    def decision(self, found: Recorded) -> str:
        """A decision and its reason."""
        mark = "[superseded since] " * (found.decision.id in self._outdated)
        return mark + safe_line(with_reason(found.decision))

    def decisions_in_prose(self, path: str | None) -> list[str]:
        """Those of a handoff's decisions that are not entries."""
        if not path:
            return []
        items = decisions_in_prose(self._scene.logbook.handoff(path))
        return [self.item(path, item) for item in items]

    def landing(self, path: str) -> str:
        """What a landed handoff set out to do, and its id."""
        handoff = self._scene.logbook.handoff(path)
        said = [item.text for item in real_items(handoff, "objective")] or [handoff.title]
        return safe_line(f"{said[0]} (`{handoff_id(path)}`)")

    def _stale_in(self, path: str) -> list[stale_path.Stale]:
        scene = self._scene
        has_room = len(self._stale) < MOST_CHECKED or path == scene.path
        if path not in self._stale and has_room and scene.logbook.kind(path) == "handoff":
            self._stale[path] = stale_path.find(scene.logbook, path, scene.branch.head)
        return self._stale.get(path, [])


def _flowed(text: str) -> str:
    """One line, unless it holds a block of code. That is indented, so it cannot pose as a part."""
    if "\n" in text and ("```" in text or "~~~" in text):
        return "\n    ".join(line.rstrip() for line in safe(text).strip().split("\n"))
    return safe_line(text)
