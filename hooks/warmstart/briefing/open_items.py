"""Rank the open items, and find out how old each is."""

import re
from collections.abc import Sequence

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.format.inline import ITEM_TAGS
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.ending import ends_on_landing
from warmstart.logbook.items import OpenItem
from warmstart.logbook.statements import normalize_item
from warmstart.logbook.store import handoff_id

_BLOCKER = r"(?<!\bno )(?<!\bno[nt][ -])(?<!\bnot a )block(?:ed|er|ers|s|ing)\b"
_URGENT = (
    rf"(?i)\b(?:{_BLOCKER}"
    r"|(?:in)?secur|vulnerab|exploit|cve-\d|xss|csrf|ssrf|rce\b"
    r"|inject(?:ion|able)|traversal|leak|secret|credential|password|un(?:authenticated|authori[sz]ed"
    r"|encrypted)|auth\w* bypass|data loss)"
)
_BROKEN = r"(?i)\b(?:broken|fail)"
_ADDED_LINE = r"\+\s*(?:(?:[-+*]|\d+[.)])\s)?(.*)"
_MAX_COMMITS = 2000  # that change a handoff, read to date the items


def is_urgent(state: BriefingState, item: OpenItem) -> bool:
    """Return whether an item, or the heading above it, speaks of a blocker or of security."""
    return _speaks_of(_URGENT, state, item)


def is_blocker(state: BriefingState, item: OpenItem) -> bool:
    """Return whether an item, or the heading above it, speaks of a blocker."""
    return _speaks_of(rf"(?i)\b{_BLOCKER}", state, item)


def _speaks_of(pattern: str, state: BriefingState, item: OpenItem) -> bool:
    sections = state.handoffs[item.path].sections if item.path in state.handoffs else ()
    titles = (each.title for each in sections if each.line <= item.item.line <= each.end)
    # "Blockers and risks" does not say which of the two an item is.
    return bool(re.search(pattern, item.text)) or any(
        re.search(pattern, title) and not re.search(r"[/&,]| and | or ", title) for title in titles
    )


def waits_for_past_landing(state: BriefingState, item: OpenItem) -> bool:
    """Return whether an item only waits for a landing that has happened."""
    unlanded = map(handoff_id, (state.progress_path, *state.branch.unlanded))
    return ends_on_landing(item.text) and item.source not in unlanded


def is_in_package(state: BriefingState, item: OpenItem) -> bool:
    """Return whether an item names the user's package, or names no other and was raised there."""
    package = state.package
    if not package.folder:
        return False
    if package.is_named_in(item.text):
        return True
    raised_on = _files_of_source(state, item)
    changed = [path for path in raised_on if path.startswith(f"{package.folder}/")]
    paths = re.findall(r"[\w.-]+/[\w./-]*\w", item.text)
    if any(f"{package.folder}/{path}" in (*changed, *package.files) for path in paths):
        return True
    is_elsewhere = any("." in path or (state.repo.top / path).exists() for path in paths)
    return bool(changed) and not is_elsewhere


def ranked_open_items(state: BriefingState) -> list[OpenItem]:
    """Rank the open items: the package's, urgent ones, those on changed files, then the newest."""
    items = _newest_first(state, state.open_items)
    if len(items) < 2:
        return items
    names = {name for path in state.files for name in _names_of(path)}

    def rank(item: OpenItem) -> tuple[bool, int]:
        criteria = (  # the first that holds gives the rank
            is_urgent(state, item),
            bool(re.search(_BROKEN, item.text)),
            not names.isdisjoint(re.findall(r"[\w./-]*[\w/]", item.text)),
            not names.isdisjoint(_files_of_source(state, item)),
            True,
        )
        position = len(criteria) if waits_for_past_landing(state, item) else criteria.index(True)
        return not is_in_package(state, item), position

    return sorted(items, key=rank)


def _names_of(path: str) -> list[str]:
    """Return the ways in which a text can name a file: its path, its name, or its folder."""
    folder, _, name = path.rpartition("/")
    return [path, name, f"{folder}/"] if folder else [path]


def _files_of_source(state: BriefingState, item: OpenItem) -> list[str]:
    """Return the files that the branch which raised an item changed."""
    handoff = state.handoffs.get(item.path)
    return listed_paths(handoff) if handoff and item.path != state.progress_path else []


def _newest_first(state: BriefingState, items: Sequence[OpenItem]) -> list[OpenItem]:
    """Sort items by the handoffs that raised them. File names give the day, history the order."""
    by_name = {item.source: position for position, item in enumerate(items)}
    recent = state.recent_handoffs if len({item.path for item in items}) > 1 else []
    landed = [path for path in recent if path != state.progress_path]
    by_landing = {path: position for position, path in enumerate(landed)}
    return sorted(
        items, key=lambda item: (by_landing.get(item.path, len(landed)), -by_name[item.source])
    )


def times_raised(state: BriefingState, items: Sequence[OpenItem]) -> list[int | None]:
    """Return when each item was first committed, or None if this clone does not show it."""
    keys = [(item.source, normalize_item(item.text.partition("\n")[0])) for item in items]

    def compute() -> list[int | None]:
        added = _times_added(state) if state.branch.head and keys else {}
        found = (
            [added.get(key), added.get(("", item.id))]
            for key, item in zip(keys, items, strict=True)
        )
        return [min(filter(None, times), default=None) for times in found]

    cache_key = ascii((state.branch.head, keys))
    return list(state.repo.cache.get_or_compute("raised", cache_key, compute))


def _times_added(state: BriefingState) -> dict[tuple[str, str], int]:
    """Return when each line was first added to a handoff, by handoff id and normalized text.

    An item's id survives rewording, so that has a time too, under an empty handoff id.
    """
    patches = state.repo.git(
        "-c", "core.quotePath=false", "-c", f"log.showRoot={not state.repo.is_shallow}",
        "log", f"-{_MAX_COMMITS}", "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv",
        "--no-color", "--dst-prefix=b/", "--format=time %at", str(state.branch.head),
        "--", state.logbook.config.paths.handoffs, state.progress_path,
    )  # fmt: skip
    times, time, source = {}, 0, ""
    for line in patches.split("\n"):
        if line.startswith("time "):
            time = int(line.removeprefix("time "))
        elif line.startswith("+++ b/"):
            source = handoff_id(line.rstrip())
        elif added := re.match(_ADDED_LINE, line):
            times[source, normalize_item(re.sub(ITEM_TAGS, "", added[1]))] = time
            times |= {("", id): time for id in re.findall(r"<!--[^<]*?\sid=(\S+)", added[1])}
    return times
