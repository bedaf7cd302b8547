"""Open a handoff, edit its fields, close open items, and save logbook files under the lock."""

import contextlib
import datetime
import difflib
import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.files import write_atomically, write_lock
from warmstart.fixes import flag_args
from warmstart.format.inline import comparable
from warmstart.format.parsed import NOT_RUN, Decision, Handoff, Item, Section
from warmstart.format.vocabulary import is_filler, is_nothing
from warmstart.format.write_handoff import (
    FieldChange,
    new_handoff,
    set_metadata,
    with_handoff_block,
    write_changes,
)
from warmstart.git.repo import Repo
from warmstart.logbook.branch import branch_slug, handoff_owner, ownership_metadata
from warmstart.logbook.conflicts import check_conflict_markers
from warmstart.logbook.fields import is_unfilled, required_fields, unfilled_fields
from warmstart.logbook.file_budget import check_budget
from warmstart.logbook.finding import Report, apply_severities, report_lines, severity_of
from warmstart.logbook.items import (
    ID_ALPHABET,
    LITERAL_MARKS,
    OpenItem,
    filled_items,
    is_crossed_off,
    loose_key,
    prose_decisions,
)
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.migrate import without_entry_markers
from warmstart.text.lines import decode_file, encode_like
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line

_ITEM_ID_LENGTH = 6  # of a billion, so that branches need not agree on them
_MAX_SUGGESTIONS = 5
_EMPTY_VALUES = {
    "pending": "None",
    "decisions": "None",
    "files": "None",
    "verification": NOT_RUN,
    "closes": "None",
}


class HandoffResult(NamedTuple):
    """Hold the result of a write: the fields still missing, and notes on other problems."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...]
    notes: tuple[str, ...] = ()


class HandoffEditor:
    """Collect the changes to one handoff. It is read once, and written once by `render`."""

    def __init__(self, state: WorkState, path: str, text: str) -> None:
        self.state, self.logbook, self.path = state, state.logbook, path
        self.closed: list[OpenItem] = []  # by `close`
        self._text, self._original = text, state.logbook.parse(text, path)
        self._removed: dict[str, list[Item]] = defaultdict(list)
        self._added: dict[str, list[Item]] = defaultdict(list)
        self._decisions: list[Decision] = []
        self.metadata = dict(self._original.metadata)

    @property
    def handoff(self) -> Handoff:
        """Return the handoff as it will be. A new item has no lines yet."""
        original = self._original
        fields = dict.fromkeys([*(each.field for each in original.sections), *self._added])
        sections = (Section(field, "", 0, 0, tuple(self._items(field))) for field in fields)
        decisions = (*original.decisions, *self._decisions)
        return Handoff(original.title, tuple(sections), decisions, self.metadata)

    def render(self) -> str:
        """Return the text with all the changes."""
        fields = {*self._removed, *self._added}
        changes = {field: FieldChange(self._removed[field], self._added[field]) for field in fields}
        text = self._text
        if any(map(any, changes.values())) or self._decisions:
            text = write_changes(text, changes, self._decisions, self.logbook.config.field_names)
        return set_metadata(text, self.metadata)

    def expects(self, field: str) -> bool:
        """Return whether the file has `field`, or the config requires it."""
        has_field = any(section.field == field for section in self._original.sections)
        return has_field or field in self.logbook.config.required_fields

    def removed_texts(self) -> list[tuple[str, str]]:
        """Return the field and text of each item that the changes take out of the file."""
        return [
            (field, item.text)
            for field in FIELDS
            for item in self._removed.get(field, ())
            if item.text not in self.filled_texts(field) and not is_filler(item.text)
        ]

    def filled_texts(self, field: str) -> list[str]:
        """Return the texts of a field's items, without "None" and placeholders."""
        return [item.text for item in self._items(field) if not is_filler(item.text)]

    def is_filled(self, field: str) -> bool:
        """Return whether a field has an answer, even if that is "None"."""
        return not all(is_unfilled(field, item.text) for item in self._items(field))

    def set(self, field: str, texts: Sequence[str]) -> None:
        """Replace the list or the paragraph directly under a field's heading."""
        if list(texts) != [item.text for item in self._items(field)]:
            self._take_out(field, [item for item in self._items(field) if item.is_listed])
            staying = {item.text for item in self._items(field) if field != "next"}
            self._added[field] += (_new_item(field, text) for text in texts if text not in staying)

    def add(self, field: str, texts: Iterable[str]) -> None:
        """Append those of `texts` that the field does not hold yet."""
        self.add_items(field, [_new_item(field, text) for text in texts])

    def add_items(self, field: str, items: Iterable[Item]) -> None:
        """Append items, in place of a lone "None". One that is there already is not repeated."""
        for item in items:
            present = self._items(field)
            if is_nothing(item.text):
                if not self.is_filled(field):
                    self.set(field, [item.text])
            elif not any(_is_same(field, item, other) for other in present):
                if all(is_filler(other.text) for other in present):
                    self._take_out(field, present)
                elif field == "next" and not any(other.is_listed for other in present):
                    self._added[field] += (Item(other.text) for other in present)  # or they vanish
                self._added[field].append(item)

    def remove(self, field: str, items: Sequence[Item]) -> None:
        """Remove items, and write "None" if that leaves the field empty."""
        self._take_out(field, items)
        if items and not self._items(field):
            self._added[field].append(Item("None"))

    def drop(self, field: str, is_unwanted: Callable[[str], object]) -> None:
        """Remove the items whose text satisfies `is_unwanted`."""
        self.remove(field, [item for item in self._items(field) if is_unwanted(item.text)])

    def replace_generated(
        self, field: str, is_generated: Callable[[str], object], new: Sequence[str]
    ) -> None:
        """Replace the items that warmstart generated with `new`, and keep the author's."""
        self.drop(field, lambda text: is_generated(text) and text not in new)
        self.add(field, new)

    def raise_items(self, texts: Iterable[str]) -> None:
        """Add pending items, each with a new id."""
        still_open = {_identity(each.item) for each in self.state.open_items}
        for text in texts:
            own = self._items("pending")
            same = (item for item in own if comparable(item.text) == comparable(text))
            if is_nothing(text):
                self.add("pending", [text])
            elif not any(_identity(item) in still_open or not item.line for item in same):
                id = _random_id(_ITEM_ID_LENGTH)
                # Count the typed entries with its words, so that none of them closes it.
                count = self.state.items.typed_count(text, handoff_id(self.path))
                tags = (("id", id), *([("again", str(count))] if count else []))
                item = _new_item("pending", text)
                self.add_items("pending", [item._replace(tags=(*tags, *item.tags))])

    def close(self, items: Sequence[OpenItem]) -> None:
        """Close open items. This handoff's are removed, and others are cited under `closes`."""
        self.closed += items
        own = {_identity(each.item) for each in items if each.path == self.path}
        for field in ("pending", "waiting"):
            self.remove(field, [item for item in self._items(field) if _identity(item) in own])
        others = (each for each in items if each.path != self.path)
        self.add_items("closes", [*map(self.state.items.closing_entry, others)])

    def add_decision(self, decision: Decision) -> None:
        """Append a decision."""
        if not self.filled_texts("decisions"):
            self._take_out("decisions", self._items("decisions"))
        self._added.setdefault("decisions", [])
        self._decisions.append(decision)

    def _items(self, field: str) -> list[Item]:
        removed, added = self._removed.get(field, []), self._added.get(field, [])
        kept = [item for item in self._original.items(field) if item not in removed]
        if field == "decisions":
            return [*kept, *added, *(Item(decision.title) for decision in self._decisions)]
        unlisted = [item for item in kept if not item.is_listed and not (field == "next" and added)]
        return [*(item for item in kept if item.is_listed), *added, *unlisted]

    def _take_out(self, field: str, items: Sequence[Item]) -> None:
        self._removed[field] += [item for item in items if item.line]
        if field in self._added:
            self._added[field] = [item for item in self._added[field] if item not in items]


def _new_item(field: str, text: str) -> Item:
    """Return an item that is open as it is written, even if its words look crossed off."""
    item = Item(text)
    looks_closed = field in ("pending", "next") and is_crossed_off(item)
    return item._replace(tags=(LITERAL_MARKS,)) if looks_closed else item


def _identity(item: Item) -> tuple[object, ...]:
    """Return what stays the same when an item moves within its file."""
    return item.text, item.tags, item.ticked


def _is_same(field: str, new: Item, old: Item) -> bool:
    if field in ("pending", "closes") and new.tags != old.tags:
        return False
    return comparable(new.text) == comparable(old.text) and not (field == "next" and old.ticked)


def open_editor(state: WorkState, path: str | None = None, *, new: bool = False) -> HandoffEditor:
    """Open a handoff, by default the branch's own, and start it if it is missing or empty.

    A handoff that follows a landed one of the same branch inherits its objective. With `new`,
    start an empty one, which takes over as the branch's own.
    """
    logbook, branch = state.logbook, state.branch
    config = logbook.config
    if new and (path or branch.is_base):
        raise WarmstartError(
            "--new starts another handoff for a branch, so it cannot be used "
            + ("with --file" if path else "on a base branch"),
            "leave out --file" if path else "switch to a branch, or leave out --new",
        )
    predecessor = None if path or new else _landed_predecessor(state)
    fresh_path = f"{config.paths.handoffs}/{new_id(branch_slug(branch.name))}.md"
    path = fresh_path if new else path or branch.own or fresh_path
    is_progress = path == config.paths.progress
    text = read_for_edit(logbook, path)
    if logbook.is_notes(path):
        return _open_notes(state, path, text)
    if not text.strip():
        title = "Progress" if is_progress else f"Handoff: {clean_text(branch.name) or 'detached'}"
        text = new_handoff(title, config.field_names, config.required_fields)
    editor = HandoffEditor(state, path, text)
    if not is_progress and (path == branch.own or not logbook.snapshot.exists(path)):
        editor.metadata = ownership_metadata(logbook, branch, path)
    if predecessor:
        objective = filled_items(logbook.handoff(predecessor), "objective")
        editor.add("objective", [item.text for item in objective])
    return editor


def _open_notes(state: WorkState, path: str, text: str) -> HandoffEditor:
    """Open warmstart's block in a file of notes. It takes over what older releases added."""
    plain = without_entry_markers(text)
    editor = HandoffEditor(state, path, with_handoff_block(plain))
    if plain != text:
        stored = state.logbook.parse(text, path)
        for field in FIELDS:
            items = prose_decisions(stored) if field == "decisions" else filled_items(stored, field)
            editor.add_items(field, [Item(item.text, tags=item.tags) for item in items])
        still_read = {decision.without_lines for decision in editor.handoff.decisions}
        for decision in stored.decisions:
            if decision.without_lines not in still_read:
                editor.add_decision(decision)
        return HandoffEditor(state, path, editor.render())  # so that none of it counts as new
    return editor


def _landed_predecessor(state: WorkState) -> str | None:
    """Return the branch's last handoff if it has landed and the branch has no newer one."""
    branch = state.branch
    landed = [path for path in branch.squashed if handoff_owner(state.logbook, path) == branch.name]
    return landed[-1] if landed and not branch.own else None


@contextlib.contextmanager
def locked_logbook(repo: Repo) -> Iterator[Logbook]:
    """Open the work tree's logbook, and keep other warmstart processes from writing to it."""
    logbook = open_logbook(repo)
    with write_lock(repo.state_dir / "write.lock", repo.top):
        yield logbook


def clean_text(text: str) -> str:
    """Sanitise and strip a user's text, so that it is safe to commit and to show to an agent."""
    return for_storage(text).strip()


def require_text(text: str, flag: str) -> str:
    """Return the sanitised value of a flag. Raise an error if it is empty or a placeholder."""
    cleaned = clean_text(text)
    if not cleaned or is_unfilled(flag, cleaned):
        problem = f"only the placeholder `{cleaned}`" if cleaned else "empty"
        raise WarmstartError(f"--{flag} is {problem}", f"put your own words after --{flag}")
    return cleaned


def new_id(slug: str = "") -> str:
    """Return an id of today's date, `slug` and a random suffix, so that branches do not collide."""
    return "-".join(filter(None, (datetime.date.today().isoformat(), slug, _random_id(4))))


def _random_id(length: int) -> str:
    return "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in os.urandom(length))


def path_from_top(repo: Repo, path: str) -> str:
    """Return a path that was given in the current folder, as seen from the top."""
    return os.path.relpath(os.path.abspath(path), repo.top).replace(os.sep, "/")


def resolve_logbook_file(logbook: Logbook, path: str, *kinds: str) -> str:
    """Resolve a user's path, from the repository root or the current folder, to a logbook file."""
    for candidate in (posixpath.normpath(path), path_from_top(logbook.repo, path)):
        if logbook.kind(candidate) in kinds:
            return candidate
    paths = logbook.config.paths
    raise WarmstartError(
        f"{path} is not a {' or '.join(kinds)} file of this logbook",
        f"name {paths.progress} or a file in {paths.handoffs}, or leave out --file",
    )


def read_for_edit(logbook: Logbook, path: str) -> str:
    """Return a file's text. Refuse a merge conflict: an edit could land on the discarded side."""
    logbook.require_readable(path)
    text = logbook.text(path) or ""
    for finding in check_conflict_markers(logbook, path, text):
        raise WarmstartError(f"{path}:{finding.line}: {finding.message}", finding.fix)
    return text


def save_logbook_file(logbook: Logbook, path: str, text: str) -> bool:
    """Write a file in its existing encoding, and return whether it changed."""
    logbook.require_readable(path)  # or `text` was made without the file's content
    old = logbook.snapshot.read(path)
    data = encode_like(text, old)
    if data == old:
        return False
    logbook.require_readable(path, decode_file(data, path))  # it must be possible to read it back
    file = logbook.repo.top / logbook.snapshot.resolve(path)
    write_atomically(file, data, temp_dir=logbook.repo.state_dir)
    return True


def find_open_items(open_items: Sequence[OpenItem], query: str) -> list[OpenItem]:
    """Return the item whose id or text is `query`, or else all that contain it as whole words.

    Case and emphasis count only if that finds something. Part of a word is enough for one item, but
    is too easy a way to close several by mistake.
    """
    if by_id := [item for item in open_items if item.id == query.casefold()]:
        return by_id
    for key in (comparable, loose_key):
        wanted = key(query)
        if exact := [e for e in open_items if wanted in (key(e.text), key(e.text_with_origin))]:
            return exact
    for key in (comparable, loose_key):
        words = re.compile(rf"(?<!\w){re.escape(key(query))}(?!\w)", re.ASCII | re.IGNORECASE)
        if key(query) and (whole := [item for item in open_items if words.search(key(item.text))]):
            return whole
    partial = [item for item in open_items if wanted and wanted in loose_key(item.text)]
    texts = list(dict.fromkeys(item.text for item in partial))
    if len(texts) == 1:
        return partial
    if texts:
        cause = f"--closes fits part of a word in {len(texts)} open items: {one_line(query, 80)}"
        raise WarmstartError(cause, _suggest_flags(texts))
    cause = f"--closes fits no open item: {one_line(query, 80)}"
    nearest = difflib.get_close_matches(query, {item.text for item in open_items}, cutoff=0)
    fix = _suggest_flags(nearest) if nearest else "none is open; leave it out"
    raise WarmstartError(cause, fix)


def _suggest_flags(texts: Sequence[str]) -> str:
    flags = (shlex.join(flag_args("--closes", one_line(text))) for text in texts[:_MAX_SUGGESTIONS])
    return "\n       ".join(("name one of these:", *flags))


def save_handoff(editor: HandoffEditor) -> HandoffResult:
    """Save a handoff, and return the problems that the commit hook would report."""
    logbook, path = editor.logbook, editor.path
    missing = missing_fields(editor)  # while a new file can still be told from another branch's
    changed = save_logbook_file(logbook, path, editor.render())
    report = Report(apply_severities(logbook, check_budget(logbook, path)))
    notes = tuple(report_lines(report))
    return HandoffResult(path, handoff_id(path), changed, missing, notes)


def missing_fields(editor: HandoffEditor) -> tuple[str, ...]:
    """Return the fields for which `check-handoff` would refuse a commit."""
    logbook, config, handoff = editor.logbook, editor.logbook.config, editor.handoff
    if logbook.is_notes(editor.path):
        return ()
    found = unfilled_fields(handoff, required_fields(editor.state, editor.path, handoff))
    errors = (gap for gap in found if severity_of(config, gap.rule, editor.path) == "error")
    return tuple(dict.fromkeys(gap.field for gap in errors))


def fill_empty_fields(editor: HandoffEditor, force: bool = False) -> None:
    """Write "None" where that is a complete answer, and remove placeholders from filled fields.

    Where placeholders are not an error, they are the team's own prompts. They are then kept, unless
    `force` is set.
    """
    strict = force or severity_of(editor.logbook.config, "placeholder", editor.path) == "error"
    for field, empty_value in _EMPTY_VALUES.items():
        if editor.expects(field) and (strict or not editor.handoff.items(field)):
            editor.add(field, [empty_value])
    for field in FIELDS if strict else ():
        if editor.is_filled(field) and field != "decisions":
            editor.drop(field, partial(is_unfilled, field))
