"""Open a handoff, edit its fields, close open items, and save logbook files under the lock."""

import contextlib
import datetime
import difflib
import os
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from warmstart.errors import WarmstartError
from warmstart.files import file_lock, folder_lock, write_atomically
from warmstart.fixes import flag_args
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, branch_slug, handoff_owner
from warmstart.logbook.ledger import Ledger, OpenItem, as_open_item, filled_items, item_key
from warmstart.logbook.statements import AGAIN_SUFFIX
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.model import Decision, Handoff, Item
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.vocabulary import is_filler, is_nothing
from warmstart.markdown.write_decisions import add_decision
from warmstart.markdown.write_handoff import (
    append_items,
    has_own_layout,
    new_handoff,
    remove_items,
    set_items,
    set_metadata,
)
from warmstart.rules.content import check_conflict_markers, is_unfilled
from warmstart.text.lines import decode_file, encode_like, split_lines
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line

_SUFFIX_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_MAX_SUGGESTIONS = 5


class HandoffEditor:
    """Hold the text of a handoff between edits. Nothing is written until the caller saves it."""

    def __init__(self, logbook: Logbook, path: str, text: str) -> None:
        self.logbook, self.path = logbook, path
        self.text = self._original = text
        self.closed: list[OpenItem] = []  # by `close`
        self._field_names = logbook.config.field_names

    @property
    def handoff(self) -> Handoff:
        """Parse the text as it is now."""
        return read_handoff(self.text, self._field_names)

    @property
    def has_own_layout(self) -> bool:
        """Return whether the text is laid out as warmstart writes it."""
        return has_own_layout(self.text, self._field_names)

    def has_field(self, field: str) -> bool:
        """Return whether the text has a section for `field`, even an empty one."""
        return any(section.field == field for section in self.handoff.sections)

    def expects(self, field: str) -> bool:
        """Return whether the text has `field`, or the config requires it."""
        return self.has_field(field) or field in self.logbook.config.required_fields

    def removed_texts(self) -> list[tuple[str, str]]:
        """Return the field and text of each item that the edits have taken out of the file."""
        old_lines, now = split_lines(self._original), self.handoff
        lost = Counter(old_lines) - Counter(split_lines(self.text))
        return [
            (section.field, item.text)
            for section in read_handoff(self._original, self._field_names).sections
            for item in section.items
            if item.text not in now.texts(section.field) and not is_filler(item.text)
            if any(lost[line] for line in old_lines[item.line - 1 : item.end])
        ]

    def filled_texts(self, field: str) -> list[str]:
        """Return the texts of a field's items, without "None" and placeholders."""
        return [text for text in self.handoff.texts(field) if not is_filler(text)]

    def is_filled(self, field: str) -> bool:
        """Return whether a field has an answer, even if that is "None"."""
        return not all(is_unfilled(field, text) for text in self.handoff.texts(field))

    def set(self, field: str, texts: Sequence[str]) -> None:
        """Replace a field's items."""
        if list(texts) != self.handoff.texts(field):
            self.text = set_items(self.text, field, texts, self._field_names)

    def add(self, field: str, texts: Iterable[str]) -> None:
        """Append those of `texts` that the field does not hold yet."""
        known = set(map(item_key, self.handoff.texts(field)))
        new = [text for text in dict.fromkeys(texts) if item_key(text) not in known]
        if real := [text for text in new if not is_nothing(text)]:
            self.text = append_items(self.text, field, real, self._field_names)
        elif new and not self.is_filled(field):
            self.set(field, new[:1])

    def remove(self, field: str, items: Sequence[Item]) -> None:
        """Remove items that were read from the text as it is now, where it may be edited."""
        if items:
            self.text = remove_items(self.text, field, items, self._field_names)

    def drop(self, field: str, is_unwanted: Callable[[str], object]) -> None:
        """Remove the items whose text satisfies `is_unwanted`."""
        self.remove(field, [item for item in self.handoff.items(field) if is_unwanted(item.text)])

    def replace_generated(
        self, field: str, is_generated: Callable[[str], object], new: Sequence[str]
    ) -> None:
        """Replace the items that warmstart generated with `new`, and keep the author's."""
        if all(map(is_generated, self.filled_texts(field))):
            self.set(field, new or ["None"])
        else:
            self.drop(field, lambda text: is_generated(text) and text not in new)
            self.add(field, new)

    def close(self, items: Sequence[OpenItem]) -> None:
        """Close open items, editing only this handoff.

        An item of this handoff is removed if it can be. Any other is cited under `closes`.
        """
        own = {item.key for item in items if item.path == self.path}
        for field in ("pending", "waiting"):
            listed = self.handoff.items(field)
            self.remove(field, [item for item in listed if self.open_item(item).key in own])
        self.closed += items
        left = {self.open_item(item).key for item in self.handoff.items("pending")}
        cited = [item for item in items if item.path != self.path or item.key in left]
        self.add("closes", [item.text_with_origin for item in cited])

    def reopened(self, texts: Sequence[str]) -> list[str]:
        """Return new pending texts, with a suffix on any that an older `closes` would hide."""
        if not texts:
            return []
        ledger, reopened = Ledger(self.logbook), []
        for text in texts:
            while not is_nothing(text) and ledger.is_closed(self.open_item(Item(text))):
                text += AGAIN_SUFFIX
            reopened.append(text)
        return reopened

    def open_item(self, item: Item) -> OpenItem:
        """Return an item as raised by this handoff, unless it cites another origin."""
        return as_open_item(item, handoff_id(self.path), self.path)

    def add_decision(self, decision: Decision) -> None:
        """Append a decision."""
        self.text = add_decision(
            self.text, decision, in_handoff=True, field_names=self._field_names
        )

    def set_metadata_key(self, key: str, value: str) -> None:
        """Set one key of the metadata comment."""
        self.text = set_metadata(self.text, {**self.handoff.metadata, key: value})


def open_editor(logbook: Logbook, branch: Branch, path: str | None = None) -> HandoffEditor:
    """Open a handoff, by default the branch's own, and start it if it is missing or empty.

    A handoff that follows a landed one of the same branch inherits its objective.
    """
    config = logbook.config
    predecessor = None if path else _landed_predecessor(logbook, branch)
    path = path or branch.own or f"{config.paths.handoffs}/{new_id(branch_slug(branch.name))}.md"
    is_progress = path == config.paths.progress
    text = read_for_edit(logbook, path)
    if not text.strip():
        title = "Progress" if is_progress else f"Handoff: {clean_text(branch.name) or 'detached'}"
        text = new_handoff(title, config.field_names, config.required_fields)
    if not is_progress and (path == branch.own or not logbook.snapshot.exists(path)):
        text = set_metadata(text, logbook.parse(text, path).metadata | _ownership_metadata(branch))
    editor = HandoffEditor(logbook, path, text)
    if predecessor:
        objective = filled_items(logbook.handoff(predecessor), "objective")
        editor.add("objective", [item.text for item in objective])
    return editor


def _landed_predecessor(logbook: Logbook, branch: Branch) -> str | None:
    """Return the branch's last handoff if it has landed and the branch has no newer one."""
    landed = [path for path in branch.squashed if handoff_owner(logbook, path) == branch.name]
    return landed[-1] if landed and not branch.own else None


def _ownership_metadata(branch: Branch) -> dict[str, str]:
    metadata = {"branch": branch.name} if branch.name else {}
    if not branch.own and (earlier := branch.unlanded or branch.squashed):
        metadata["follows"] = handoff_id(earlier[-1])
    return metadata


@contextlib.contextmanager
def locked_logbook(repo: Repo) -> Iterator[Logbook]:
    """Open the work tree's logbook, and keep other warmstart processes from writing to it."""
    logbook = open_logbook(repo)
    with file_lock(repo.state_dir / "write.lock"), folder_lock(repo.top):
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
    suffix = "".join(_SUFFIX_ALPHABET[byte % len(_SUFFIX_ALPHABET)] for byte in os.urandom(4))
    return "-".join(filter(None, (datetime.date.today().isoformat(), slug, suffix)))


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
    """Return the items whose text is `query`, or else all that contain it as whole words.

    Part of a word is enough for one item, but is too easy a way to close several by mistake.
    """
    wanted = item_key(query)
    partial = [item for item in open_items if wanted and wanted in item_key(item.text)]
    words = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)", re.ASCII)
    exact = [
        item
        for item in open_items
        if wanted in (item_key(item.text), item_key(item.text_with_origin))
    ]
    whole = [item for item in partial if words.search(item_key(item.text))]
    if wanted and (exact or whole):
        return exact or whole
    texts = list(dict.fromkeys(item.text for item in partial))
    if len(set(map(item_key, texts))) == 1:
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
