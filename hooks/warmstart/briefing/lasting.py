"""What outlives a handoff, in the order in which a reader wants it."""

import re
from collections.abc import Sequence

from warmstart.briefing.scene import Scene
from warmstart.logbook.inline import code_spans
from warmstart.logbook.ledger import ORIGIN, OpenItem, Recorded, real_items
from warmstart.logbook.records import Decision, Handoff, Item
from warmstart.logbook.store import handoff_id
from warmstart.text.globs import matches

LATELY = 3
MOST_FILES = 500  # a branch that changes more is a sweep, and its first files stand for it


def open_items(scene: Scene) -> list[OpenItem]:
    """Every open item, newest first. Names tell the day; history tells the order within it."""
    items = scene.ledger.open_items()
    if len({item.path for item in items}) < 2:
        return _newest_source_first(items)
    landed = [path for path in scene.landings if path != scene.progress]
    places = {path: place for place, path in enumerate(landed)}
    return sorted(_newest_source_first(items), key=lambda item: places.get(item.path, len(places)))


def own_and_other_items(scene: Scene) -> tuple[list[OpenItem], list[OpenItem]]:
    """`tidy` moves others' items into the progress file, and they stay others'."""
    paths = [path for path in (scene.path, scene.landed) if path]
    names, files = set(map(handoff_id, paths)), set(paths) - {scene.progress}
    own: list[OpenItem] = []
    others: list[OpenItem] = []
    for item in open_items(scene):
        (own if item.source in names or item.path in files else others).append(item)
    return own, others


def landed_lately(scene: Scene) -> list[str]:
    """On a base, the last few handoffs that came in, newest first; not the one that leads."""
    if not scene.branch.is_base or scene.focus:
        return []
    held = scene.ledger.handoffs
    paths = dict.fromkeys([*scene.landings, *reversed(held)]) if len(held) > 1 else {}
    return [p for p in paths if p in held and p not in (scene.progress, scene.lead)][:LATELY]


def with_reason(decision: Decision) -> str:
    """A decision's title, and why."""
    return f"{decision.title} ({decision.why})" if decision.why else decision.title


def decisions_in_prose(handoff: Handoff) -> list[Item]:
    """What stands under `decisions` and is no entry, so that the ledger does not know it."""
    entries = [range(each.line, each.end + 1) for each in handoff.decisions]
    items = real_items(handoff, "decisions")
    return [item for item in items if not any(item.line in lines for lines in entries)]


def governs(decision: Decision, paths: Sequence[str]) -> bool:
    """Whether a decision applies to any of `paths`."""
    for pattern in decision.applies_to:
        literal = max(re.split(r"\[.*\]|[*?/!]", pattern), key=len)  # spares most of the matching
        if any(matches(decision.applies_to, path) for path in paths if literal in path):
            return True
    return False


def sorted_decisions(scene: Scene) -> tuple[list[Recorded], list[Recorded], list[Recorded]]:
    """Those that hold, newest first: this work's own, those on the files in play, general ones."""
    own, on_files, general = [], [], []
    paths = _in_play(scene)
    here = {scene.path, scene.landed, *scene.branch.unlanded}
    for found in reversed(scene.ledger.decisions()):
        if found.decision.superseded:
            continue
        if found.path in here and found.path != scene.logbook.config.paths.decisions:
            own.append(found)
        elif governs(found.decision, paths):
            on_files.append(found)
        elif not found.decision.applies_to:
            general.append(found)
    return own, on_files, general


def _in_play(scene: Scene) -> list[str]:
    """The files that the work changes, and those that its next steps name."""
    path = scene.lead
    handoff = scene.logbook.handoff(path) if path else scene.handoff
    texts = [text for field in ("next", "pending", "read") for text in handoff.texts(field)]
    texts = [text for text in texts if not re.search(ORIGIN, text)]  # others' items, folded in
    words = [word for text in texts for word in (*code_spans(text), *text.split())]
    named = (word.strip("`'\"(),;").partition(":")[0].rstrip(".") for word in words)
    paths = [word for word in named if "/" in word or "." in word]
    return list(dict.fromkeys([*paths[:MOST_FILES], *scene.files[:MOST_FILES]]))


def _newest_source_first(items: Sequence[OpenItem]) -> list[OpenItem]:
    places = {item.source: place for place, item in enumerate(items)}
    return sorted(items, key=lambda item: -places[item.source])
