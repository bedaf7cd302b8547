"""Report `closes` entries that match no item (`closes-nothing`), and so leave it open."""

import difflib
import re
from collections.abc import Iterator

from warmstart.fixes import command_then_add, flag_args
from warmstart.logbook.ledger import Ledger, as_open_item, filled_items
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.text.sanitize import display_line

# In `Closes: #12`, the label has its other meaning.
_TICKETS = r"(?:[\s,]*+(?:https?://\S++|[\w/.-]*+#\d++|[A-Z]++-\d++))++\W*+"


def check_closes(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each `closes` entry of a handoff that no handoff has raised."""
    items = filled_items(logbook.handoff(path), "closes") if logbook.kind(path) == "handoff" else []
    if not (items := [item for item in items if not re.fullmatch(_TICKETS, item.text)]):
        return
    ledger = Ledger(logbook)
    for entry in (as_open_item(item, "", path) for item in items):
        if ledger.was_raised(entry):
            continue
        message = f'"{display_line(entry.text, 60)}" is under Closes, but matches no pending item'
        fix = "delete the entry, or give it the words and origin of the item that it closes"
        open_texts = [item.text for item in ledger.open_items()]
        for nearest in difflib.get_close_matches(entry.text, open_texts, n=1):
            flags = flag_args("--closes", display_line(nearest))
            command = command_then_add(logbook.repo, path, "handoff", "--file", path, *flags)
            fix = f"delete the entry; to close the nearest open item, run: {command}"
        yield Finding("closes-nothing", path, entry.item.line, message, fix)
