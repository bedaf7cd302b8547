"""Closing an open item without editing any file but one's own."""

import difflib
import shlex
from collections.abc import Sequence

from warmstart.actions.page import Page
from warmstart.errors import WarmstartError
from warmstart.logbook.ledger import Ledger, OpenItem, as_open_item
from warmstart.logbook.records import Item
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.logbook.substance import AGAIN
from warmstart.logbook.wording import is_nothing
from warmstart.rules.finding import option
from warmstart.text.terminal import one_line

MOST_SUGGESTED = 5


def find_items(open_items: Sequence[OpenItem], words: str) -> list[OpenItem]:
    """The items that read `words`, or else the only one that contains them."""
    wanted = _plain(words)
    found = [item for item in open_items if wanted in (_plain(item.text), _plain(item.cited))]
    found = found or [item for item in open_items if wanted in _plain(item.text)]
    texts = list(dict.fromkeys(item.text for item in found))
    if len(set(map(_plain, texts))) == 1:
        return found
    if texts:
        cause = f"--closes fits {len(texts)} open items: {one_line(words, 80)}"
        raise WarmstartError(cause, _choices(texts))
    cause = f"--closes fits no open item: {one_line(words, 80)}"
    nearest = difflib.get_close_matches(words, {item.text for item in open_items}, cutoff=0)
    raise WarmstartError(cause, _choices(nearest) if nearest else "none is open; leave it out")


def close(page: Page, items: Sequence[OpenItem]) -> None:
    """An item of this page is taken out. One of another file is cited under `closes`."""
    own = {item.key for item in items if item.path == page.path}
    source = handoff_id(page.path)
    pending = page.handoff.items("pending")
    page.remove("pending", [i for i in pending if as_open_item(i, source, page.path).key in own])
    page.add("closes", [item.cited for item in items if item.path != page.path])


def still_open(logbook: Logbook, page: Page, texts: Sequence[str]) -> list[str]:
    """New pending items, worded so that no older entry under `closes` hides them."""
    if not texts:
        return []
    ledger, source = Ledger(logbook), handoff_id(page.path)

    def worded(text: str) -> str:
        while not is_nothing(text) and ledger.is_closed(as_open_item(Item(text), source, "")):
            text += AGAIN
        return text

    return [worded(text) for text in texts]


def _choices(texts: Sequence[str]) -> str:
    flags = (shlex.join(option("--closes", one_line(text))) for text in texts[:MOST_SUGGESTED])
    return "\n       ".join(("name one of these:", *flags))


def _plain(text: str) -> str:
    return " ".join(text.replace("`", "").casefold().split()).rstrip(".")
