"""`HandoffEditor`: open, edit, close items, save under the lock."""

import contextlib
import datetime
import difflib
import os
import posixpath
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from warmstart.errors import WarmstartError
from warmstart.files import locked, write_atomically
from warmstart.fixes import flag_args
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, branch_slug, owner
from warmstart.logbook.drift import AGAIN
from warmstart.logbook.ledger import Ledger, OpenItem, as_open_item
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.model import Decision, Handoff, Item
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.vocabulary import is_filler, is_nothing
from warmstart.markdown.write_decisions import add_decision
from warmstart.markdown.write_handoff import (
    append_items,
    new_handoff,
    remove_items,
    set_items,
    set_metadata,
)
from warmstart.rules.content import check_conflict_markers, is_blank
from warmstart.text.lines import decode, encode
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line

# One handoff file in the course of being edited.


class HandoffEditor:
    """Holds the text between edits. Nothing is written until the caller saves it."""

    def __init__(self, logbook: Logbook, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._names = logbook.config.field_names

    @property
    def handoff(self) -> Handoff:
        """What the text says now."""
        return read_handoff(self.text, self._names)

    def said(self, field: str) -> list[str]:
        """The wording of a field's items, less "None" and placeholders."""
        return [text for text in self.handoff.texts(field) if not is_filler(text)]

    def is_filled(self, field: str) -> bool:
        """Whether a field has an answer, even if that is "None"."""
        return not all(is_blank(field, text) for text in self.handoff.texts(field))

    def set(self, field: str, texts: Sequence[str]) -> None:
        """Replace a field's items."""
        if list(texts) != self.handoff.texts(field):
            self.text = set_items(self.text, field, texts, self._names)

    def add(self, field: str, texts: Iterable[str]) -> None:
        """Append those of `texts` that the field does not hold yet."""
        known = set(self.handoff.texts(field))
        new = [text for text in dict.fromkeys(texts) if text not in known]
        if real := [text for text in new if not is_nothing(text)]:
            self.text = append_items(self.text, field, real, self._names)
        elif new and not self.is_filled(field):
            self.set(field, new[:1])

    def remove(self, field: str, items: Sequence[Item]) -> None:
        """Take out items of the text as it is now."""
        if items:
            self.text = remove_items(self.text, field, items, self._names)

    def drop(self, field: str, unwanted: Callable[[str], object]) -> None:
        """Take out the items whose wording is `unwanted`."""
        self.remove(field, [item for item in self.handoff.items(field) if unwanted(item.text)])

    def swap(self, field: str, old: Callable[[str], object], new: Sequence[str]) -> None:
        """Put `new` in the place of the `old` items, and keep whatever else the author wrote."""
        if all(map(old, self.said(field))):
            self.set(field, new or ["None"])
        else:
            self.drop(field, lambda text: old(text) and text not in new)
            self.add(field, new)

    def add_decision(self, decision: Decision) -> None:
        """Append a decision."""
        self.text = add_decision(self.text, decision, in_handoff=True, field_names=self._names)

    def mark(self, key: str, value: str) -> None:
        """Set one key of the tool's comment."""
        self.text = set_metadata(self.text, {**self.handoff.marks, key: value})


# What the operations that write to the logbook share: the lock, clean text and the right file.


SUFFIX_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


@contextlib.contextmanager
def locked_logbook(repo: Repo) -> Iterator[Logbook]:
    """The work tree's logbook, which no other warmstart will write to meanwhile."""
    logbook = open_logbook(repo)
    with locked(repo.state_dir / "write.lock"):
        yield logbook


def clean(text: str) -> str:
    """Someone's text, fit to be committed and read by an agent."""
    return for_storage(text).strip()


def require_text(text: str, flag: str) -> str:
    """The clean text of a flag, which must say something."""
    words = clean(text)
    if not words or is_blank(flag, words):
        cause = f"--{flag} is {f'only the placeholder `{words}`' if words else 'empty'}"
        raise WarmstartError(cause, f"put your own words after --{flag}")
    return words


def new_id(words: str = "") -> str:
    """Today's date and a random suffix, so that two branches cannot take the same."""
    suffix = "".join(SUFFIX_LETTERS[byte % len(SUFFIX_LETTERS)] for byte in os.urandom(4))
    return "-".join(filter(None, (datetime.date.today().isoformat(), words, suffix)))


def named_file(logbook: Logbook, path: str, *kinds: str) -> str:
    """A logbook file that the user named, from the top of the repository or the current folder."""
    from_here = os.path.relpath(os.path.abspath(path), logbook.repo.top).replace(os.sep, "/")
    for candidate in (posixpath.normpath(path), from_here):
        if logbook.kind(candidate) in kinds:
            return candidate
    paths = logbook.config.paths
    raise WarmstartError(
        f"{path} is not a {' or '.join(kinds)} file of this logbook",
        f"name {paths.progress} or a file in {paths.handoffs}, or leave out --file",
    )


def read_for_edit(logbook: Logbook, path: str) -> str:
    """A file's text. A conflict is refused: an edit could land on the side that is dropped."""
    text = logbook.text(path) or ""
    for found in check_conflict_markers(logbook.repo, path, text):
        raise WarmstartError(f"{path}:{found.line}: {found.message}", found.fix)
    return text


def open_handoff(logbook: Logbook, branch: Branch, path: str | None = None) -> tuple[str, str]:
    """The path and text of a handoff, by default the branch's own, which is begun if need be."""
    paths = logbook.config.paths
    path = path or branch.own or f"{paths.handoffs}/{new_id(branch_slug(branch.name))}.md"
    text = read_for_edit(logbook, path)
    if not text.strip():
        name = clean(branch.name) or "detached"
        title = "Progress" if path == paths.progress else f"Handoff: {name}"
        text = new_handoff(title)
    if path == paths.progress or (path != branch.own and logbook.snapshot.exists(path)):
        return path, text
    marks = {**logbook.parse(text, path).marks, **_ownership(branch)}
    return path, set_metadata(text, marks)


def predecessor(logbook: Logbook, branch: Branch) -> str | None:
    """This branch's last handoff, if it has landed and the work goes on."""
    mine = [path for path in branch.squashed if owner(logbook, path) == branch.name]
    return mine[-1] if mine and not branch.own else None


def save(logbook: Logbook, path: str, text: str) -> bool:
    """Write a file in the encoding that it has, and say whether that changed it."""
    old = logbook.snapshot.read(path)
    data = encode(text, old)
    if data == old:
        return False
    logbook.parse(decode(data, path), path)  # never write what could not be read back
    file = logbook.repo.top / logbook.snapshot.resolve(path)
    write_atomically(file, data, spare=logbook.repo.state_dir)
    return True


def _ownership(branch: Branch) -> dict[str, str]:
    marks = {"branch": branch.name} if branch.name else {}
    if not branch.own and (earlier := branch.unlanded or branch.squashed):
        marks["follows"] = handoff_id(earlier[-1])
    return marks


# Closing an open item without editing any file but one's own.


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


def close(page: HandoffEditor, items: Sequence[OpenItem]) -> None:
    """An item of this page is taken out. One of another file is cited under `closes`."""
    own = {item.key for item in items if item.path == page.path}
    source = handoff_id(page.path)
    pending = page.handoff.items("pending")
    page.remove("pending", [i for i in pending if as_open_item(i, source, page.path).key in own])
    page.add("closes", [item.cited for item in items if item.path != page.path])


def still_open(logbook: Logbook, page: HandoffEditor, texts: Sequence[str]) -> list[str]:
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
    flags = (shlex.join(flag_args("--closes", one_line(text))) for text in texts[:MOST_SUGGESTED])
    return "\n       ".join(("name one of these:", *flags))


def _plain(text: str) -> str:
    return " ".join(text.replace("`", "").casefold().split()).rstrip(".")
