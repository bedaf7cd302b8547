"""Format the logbook's items as lines of a briefing."""

from collections.abc import Container

from warmstart.briefing.agenda import LandedWork
from warmstart.briefing.decision_lines import describe_dead_end, describe_decision
from warmstart.briefing.open_items import waits_for_past_landing
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.checks import stale_path
from warmstart.fixes import warmstart_command
from warmstart.format.parsed import Decision, Item
from warmstart.logbook.dead_ends import DeadEnd
from warmstart.logbook.items import OpenItem, filled_items
from warmstart.logbook.store import handoff_id
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import plural

_MAX_STALE_CHECKS = 12  # files searched for stale paths: each can cost a `git blame`


class ItemFormatter:
    """Format the logbook's text so that it is safe to print, and label what is out of date.

    A label comes first, where shortening the line cannot remove it. `outdated` has the keys of the
    items that are closed today, and the ids of the superseded decisions.
    """

    def __init__(self, state: BriefingState, outdated: Container[object]) -> None:
        self._state, self._outdated = state, outdated
        self._stale: dict[str, list[stale_path.StalePath]] = {}

    def item(self, path: str, item: Item) -> str:
        """Format one item of the file `path`, labelled with any stale path."""
        notes = dict.fromkeys(
            f"{stale.path} is now {stale.new_path}" if stale.new_path else f"{stale.path} is gone"
            for stale in self._stale_paths(path)
            if item.line <= stale.line <= item.end
        )
        text = _format_text(item.text)
        return f"[stale: {display_line(', '.join(notes))}] {text}" if notes else text

    def pending(self, item: OpenItem) -> str:
        """Format an open item of the handoff that is shown."""
        text = self.item(item.path, item.item)
        return f"[closed since] {text}" if item.id in self._outdated else text

    def open_item(self, item: OpenItem) -> str:
        """Format an open item of another handoff, naming that handoff."""
        text = self.pending(item._replace(item=item.item._replace(text=item.text_with_origin)))
        has_landed = waits_for_past_landing(self._state, item)
        return f"[its branch has landed] {text}" if has_landed else text

    def decision(self, decision: Decision) -> str:
        """Format a decision with its reason, its rejected options and its checks."""
        text = display_line(describe_decision(decision))
        return f"[superseded since] {text}" if decision.id in self._outdated else text

    def dead_end(self, dead_end: DeadEnd) -> str:
        """Format a dead end of another handoff."""
        return self.item(dead_end.path, dead_end.item._replace(text=describe_dead_end(dead_end)))

    def landed_handoff(self, path: str) -> str:
        """Format the objective and the id of a landed handoff."""
        work = LandedWork(handoff_id(path), self._state.logbook.handoff(path))
        left = f", {plural(len(work.follow_ups), 'follow-up')}" if work.follow_ups else ""
        return display_line(f"{work.summary} (`{work.id}`{left})")

    def other_handoff(self, path: str) -> str:
        """Format another branch's first step, and the command that shows its whole handoff."""
        state = self._state
        steps = [item.text for item in filled_items(state.logbook.handoff(path), "next")]
        step = f'its next step is "{display_line(steps[0], 200)}"' if steps else "no next step"
        command = warmstart_command(state.repo, "resume", handoff_id(path))
        return f"{step}. See: {display_line(command)}"

    def _stale_paths(self, path: str) -> list[stale_path.StalePath]:
        state = self._state
        has_room = len(self._stale) < _MAX_STALE_CHECKS or path == state.path
        if path not in self._stale and has_room and state.logbook.kind(path) == "handoff":
            self._stale[path] = stale_path.find_stale_paths(state, path)
        return self._stale.get(path, [])


def _format_text(text: str) -> str:
    """Return `text` as one line, unless it has a code block.

    Then it is indented instead, so that its lines cannot pass for sections of the briefing.
    """
    if "\n" in text and ("```" in text or "~~~" in text):
        return "\n    ".join(line.rstrip() for line in for_display(text).strip().split("\n"))
    return display_line(text)
