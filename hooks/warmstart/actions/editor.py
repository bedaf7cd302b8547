"""What the operations that write to the logbook share: the lock, clean text and the right file."""

import contextlib
import datetime
import os
import posixpath
from collections.abc import Iterator

from warmstart.errors import WarmstartError
from warmstart.files import locked, write_atomically
from warmstart.git.repo import Repo
from warmstart.logbook import writer
from warmstart.logbook.branch import Branch, owner, slug
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.rules import conflict_marker
from warmstart.rules.completeness import is_blank
from warmstart.text.cleaning import storable
from warmstart.text.encoding import decode, encode

SUFFIX_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


@contextlib.contextmanager
def editing(repo: Repo) -> Iterator[Logbook]:
    """The work tree's logbook, which no other warmstart will write to meanwhile."""
    logbook = open_logbook(repo)
    with locked(repo.store / "write.lock"):
        yield logbook


def clean(text: str) -> str:
    """Someone's text, fit to be committed and read by an agent."""
    return storable(text).strip()


def own_words(text: str, flag: str) -> str:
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
    for found in conflict_marker.check(logbook.repo, path, text):
        raise WarmstartError(f"{path}:{found.line}: {found.message}", found.fix)
    return text


def open_handoff(logbook: Logbook, branch: Branch, path: str | None = None) -> tuple[str, str]:
    """The path and text of a handoff, by default the branch's own, which is begun if need be."""
    paths = logbook.config.paths
    path = path or branch.own or f"{paths.handoffs}/{new_id(slug(branch.name))}.md"
    text = read_for_edit(logbook, path)
    if not text.strip():
        name = clean(branch.name) or "detached"
        title = "Progress" if path == paths.progress else f"Handoff: {name}"
        text = writer.new_handoff(title)
    if path == paths.progress or (path != branch.own and logbook.snapshot.exists(path)):
        return path, text
    marks = {**logbook.parse(text, path).marks, **_ownership(branch)}
    return path, writer.set_marks(text, marks)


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
    write_atomically(file, data, spare=logbook.repo.store)
    return True


def _ownership(branch: Branch) -> dict[str, str]:
    marks = {"branch": branch.name} if branch.name else {}
    if not branch.own and (earlier := branch.unlanded or branch.squashed):
        marks["follows"] = handoff_id(earlier[-1])
    return marks
