"""Open a logbook, and read its files from one snapshot of the repository.

The archive is among those files: the handoffs that `tidy` has folded, one after another.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, NamedTuple

from warmstart.config import CONFIG_PATH, Config, build_config
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot, WorkTree
from warmstart.markdown.model import Decision, Handoff, Item, Section
from warmstart.skipped_files import SkippedFiles, skip_file
from warmstart.text.globs import path_matches
from warmstart.text.lines import decode_file

FileKind = Literal["agents", "handoff", "decisions", "archive", "memory"]

NON_ENTRY_NAMES = ("readme.md", "index.md", "template.md", "-template.md", "_template.md")
_NOT_OUR_FOLDERS = {  # an AGENTS.md in these is another project's, or test data
    "node_modules", "vendor", "third_party", "third-party", "fixtures", "__fixtures__", "testdata",
}  # fmt: skip

ARCHIVE_PREAMBLE = """\
# Archive

Finished work that `warmstart tidy` has folded. There is no need to read it: \
`warmstart recall` searches it.

<!-- markdownlint-disable no-duplicate-heading single-title -->
"""
_ARCHIVE_NAME = "ARCHIVE"
_ARCHIVE_HEADING = "# Folded: "
_MAX_ARCHIVE_BYTES = 1_000_000  # well short of the largest file that the logbook accepts


class ArchiveEntry(NamedTuple):
    """Hold one archived handoff, as text for `Logbook.parse`."""

    id: str
    path: str
    text: str


class Logbook:
    """Read and parse the logbook files of one snapshot, on demand.

    Parsing is cached by content: while the files stay as they are, no parser is imported.
    An unreadable file is skipped as if it were missing, so call `require_readable` before judging
    or changing one.
    """

    def __init__(self, repo: Repo, snapshot: Snapshot, config: Config) -> None:
        self.repo = repo
        self.snapshot = snapshot
        self.config = config
        paths = config.paths
        owned = (paths.agents, paths.progress, paths.decisions, paths.handoffs, paths.memory)
        self.own_paths = tuple(filter(None, owned))
        self._own_folders = tuple(f"{path}/" for path in self.own_paths)
        self._kinds: dict[str, FileKind] = {
            paths.memory: "memory",
            paths.agents: "agents",
            paths.decisions: "decisions",
            paths.progress: "handoff",
        }
        self._parsed: dict[str, Handoff] = {}  # by text, so an edit to a file is never missed

    def at(self, snapshot: Snapshot) -> "Logbook":
        """Return the same logbook, with the same settings, in another snapshot."""
        return Logbook(self.repo, snapshot, self.config)

    def kind(self, path: str) -> FileKind | None:
        """Return what kind of logbook file `path` would be, if any."""
        if path in self._kinds:
            return self._kinds[path]
        folder, _, name = path.rpartition("/")
        if folder and name == "AGENTS.md":
            return "agents" if _NOT_OUR_FOLDERS.isdisjoint(folder.split("/")) else None
        if not name.lower().endswith(".md") or name.startswith("."):
            return None
        if folder == self.config.paths.handoffs and name.lower() not in NON_ENTRY_NAMES:
            return "archive" if name.startswith(_ARCHIVE_NAME) else "handoff"
        if folder == self.config.paths.decisions and not name.lower().endswith(NON_ENTRY_NAMES):
            return "decisions"
        return None

    def owns(self, path: str) -> bool:
        """Return whether `path` is one of the logbook's files, or in one of its folders."""
        return path in self.own_paths or path.startswith(self._own_folders)

    def holds_decisions(self, path: str) -> bool:
        """Return whether `path` is a handoff, the decision log or a decision record."""
        return self.kind(path) in ("handoff", "decisions")

    def is_code(self, path: str) -> bool:
        """Return whether `path` is neither part of the logbook nor exempt."""
        exempt = self.config.exempt
        return not self.owns(path) and not path_matches(exempt.paths + exempt.extra_paths, path)

    def handoff_paths(self) -> list[str]:
        """Return the branches' handoff files, landed or not, without the progress file."""
        paths = self.config.paths
        listed = self._list_files(paths.handoffs)
        return [path for path in listed if path != paths.progress and self.kind(path) == "handoff"]

    @cached_property
    def nested_agents_paths(self) -> list[str]:
        """Return the `AGENTS.md` files of subfolders, apart from symlinks. This runs git."""
        args = ["--no-literal-pathspecs", "ls-files", "-z", "--cached"]
        if isinstance(self.snapshot, WorkTree):
            args += ["--others", "--exclude-standard"]
        listed = self.repo.git_z(*args, "--", "*/AGENTS.md")
        nested = {path for path in listed if self.kind(path)} - {self.config.paths.agents}
        return sorted(path for path in nested if not (self.repo.top / path).is_symlink())

    def archive_paths(self) -> list[str]:
        """Return the archive files, oldest first."""
        listed = self._list_files(self.config.paths.handoffs)
        archives = [path for path in listed if self.kind(path) == "archive"]
        return sorted(archives, key=lambda path: (len(path), path))

    def decision_paths(self) -> list[str]:
        """Return the decision log, or each file of a folder of decision records."""
        log = self.config.paths.decisions
        if self.read(log) is not None:
            return [log]
        return [path for path in self.snapshot.list_files(log) if self.kind(path) == "decisions"]

    def _list_files(self, folder: str) -> list[str]:
        """Return a folder's files, or none if it is a link that leads out of the repository."""
        with _skip_on_error(folder):
            return self.snapshot.list_files(self.snapshot.resolve(folder))
        return []

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        with _skip_on_error(path):
            return self.snapshot.read(path)
        return None

    def text(self, path: str) -> str | None:
        """Return a file's text, or None if there is no such file."""
        with _skip_on_error(path):
            data = self.snapshot.read(path)
            return None if data is None else decode_file(data, path)
        return None

    def require_readable(self, path: str, text: str | None = None) -> None:
        """Raise an error if a file, or `text` as its content, cannot be decoded and parsed."""
        with SkippedFiles() as skipped:
            text = text or self.text(path) or ""
            if self.kind(path) not in ("archive", "memory"):
                self.parse(text, path)
        if path in skipped.errors:
            raise skipped.errors[path]

    def is_readable(self, path: str) -> bool:
        """Return whether a file can be decoded and parsed. If it cannot, note it as skipped."""
        with _skip_on_error(path):
            self.require_readable(path)
            return True
        return False

    def handoff(self, path: str) -> Handoff:
        """Return the handoff in a file, or an empty one if there is no such file."""
        return self.parse(self.text(path) or "", path)

    def parse(self, text: str, path: str) -> Handoff:
        """Parse `text`, which is some version of the file `path`, as a handoff."""
        if text and text not in self._parsed:
            with _skip_on_error(path):
                names = self.config.field_names
                stored = self.repo.cache.get_or_compute(
                    f"handoff {names}", text, lambda: _parse_handoff(text, path, names)
                )
                self._parsed[text] = _handoff_from_json(stored)
        return self._parsed.get(text, Handoff("", (), (), {}))

    def has_other_layout(self, path: str) -> bool:
        """Return whether a handoff is not laid out as warmstart writes it."""
        from warmstart.markdown.write_handoff import has_own_layout  # slow to import

        return not has_own_layout(self.text(path) or "", self.config.field_names)

    def decisions(self, path: str) -> tuple[Decision, ...]:
        """Return the decisions in a handoff, in the decision log or in one decision record."""
        if self.kind(path) == "handoff" and path != self.config.paths.decisions:
            return self.handoff(path).decisions
        if not (text := self.text(path)):
            return ()
        is_log = path == self.config.paths.decisions
        with _skip_on_error(path):
            stored = self.repo.cache.get_or_compute(
                f"decisions {path} {is_log}", text, lambda: _parse_decisions(text, path, is_log)
            )
            return decisions_from_json(stored)
        return ()


def handoff_id(path: str) -> str:
    """Return the name by which trailers and commands refer to a handoff file."""
    return posixpath.splitext(posixpath.basename(path))[0]


def find_logbook(repo: Repo, snapshot: Snapshot | None = None) -> Logbook | None:
    """Return the logbook in `snapshot` (by default the work tree), or None if it has no config."""
    snapshot = snapshot or WorkTree(repo)
    data = snapshot.read(CONFIG_PATH)
    if data is None:
        return None
    config = build_config(repo.cache.get_or_compute("config", data, lambda: _read_settings(data)))
    # `AGENTS.md` is often a link to `CLAUDE.md`, and git reports changes under the real name.
    paths, real = config.paths, {}
    for name in ("progress", "handoffs", "agents", "decisions", "memory"):
        if path := getattr(paths, name):
            with _skip_on_error(path):
                real[name] = snapshot.resolve(path)
    return Logbook(repo, snapshot, config._replace(paths=paths._replace(**real)))


def open_logbook(repo: Repo, snapshot: Snapshot | None = None) -> Logbook:
    """Return the logbook in `snapshot` (by default the work tree), or raise if there is none."""
    logbook = find_logbook(repo, snapshot)
    if snapshot is None and (repo.git_dir / "info" / "sparse-checkout").exists():
        _require_checked_out(repo, (CONFIG_PATH, *(logbook.own_paths if logbook else ())))
    if logbook:
        return logbook
    if (repo.top / CONFIG_PATH).is_file():
        raise WarmstartError(f"{CONFIG_PATH} is on disk, but not in git", "git add -A")
    raise WarmstartError(f"there is no logbook here: {CONFIG_PATH} is missing", "warmstart init")


def archive_entries(logbook: Logbook) -> list[ArchiveEntry]:
    """Return every handoff in the archive, oldest first."""
    entries = []
    for path in logbook.archive_paths():
        _, *parts = re.split(rf"(?m)^{_ARCHIVE_HEADING}(.+)", logbook.text(path) or "")
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            entries.append(ArchiveEntry(name.strip(), path, body.strip() + "\n"))
    return entries


def archived_ids(logbook: Logbook) -> set[str]:
    """Return the ids of the handoffs in the archive."""
    return {archived.id for archived in archive_entries(logbook)}


def format_archive_entry(name: str, text: str) -> str:
    """Format a handoff for appending to the archive."""
    body = re.sub(rf"(?m)^(?={_ARCHIVE_HEADING})", " ", text.strip().replace("\r\n", "\n"))
    return f"\n{_ARCHIVE_HEADING}{name}\n\n{body}\n"


def writable_archive_path(logbook: Logbook) -> str:
    """Return the path of the newest archive file, or of a new one if that is full."""
    paths = logbook.archive_paths()
    if paths and len(logbook.read(paths[-1]) or b"") < _MAX_ARCHIVE_BYTES:
        return paths[-1]
    number = f"-{len(paths) + 1}" if paths else ""
    return f"{logbook.config.paths.handoffs}/{_ARCHIVE_NAME}{number}.md"


@contextmanager
def _skip_on_error(path: str) -> Iterator[None]:
    """Leave the block, and note the file as skipped, if reading it fails."""
    try:
        yield
    except WarmstartError as error:
        skip_file(path, error)
    except OSError as error:
        skip_file(path, WarmstartError(f"{path}: {error.strerror}", "correct its permissions"))


def _require_checked_out(repo: Repo, paths: tuple[str, ...]) -> None:
    """Raise if a sparse checkout hides any of `paths`.

    A hidden handoff would be taken for missing, and written anew.
    """
    rows = repo.git_z("ls-files", "-z", "-t", "--", *paths)
    skipped = [row.removeprefix("S ") for row in rows if row.startswith("S ")]
    if hidden := sorted({posixpath.dirname(path) for path in skipped}):
        raise WarmstartError(
            "this sparse checkout leaves out part of the logbook",
            shlex.join(("git", "sparse-checkout", "add", *hidden)),
        )


def _read_settings(data: bytes) -> dict[str, Any]:
    from warmstart.config_file import read_settings  # slow to import; only on a cache miss

    return read_settings(decode_file(data, CONFIG_PATH))


def _parse_handoff(text: str, path: str, field_names: Any) -> Handoff:
    from warmstart.markdown.read_handoff import read_handoff  # slow; only on a cache miss

    with _naming_in_errors(path):
        return read_handoff(text, field_names)


def _parse_decisions(text: str, path: str, is_log: bool) -> object:
    """Parse a decision log, or else a record of one decision."""
    from warmstart.markdown import read_decisions  # slow; only on a cache miss

    with _naming_in_errors(path):
        if is_log:
            return read_decisions.read_decisions_in_order(text)
        decision = read_decisions.read_adr(text, posixpath.basename(path))
        return [decision] if decision else []


@contextmanager
def _naming_in_errors(path: str) -> Iterator[None]:
    try:
        yield
    except WarmstartError as error:
        raise WarmstartError(f"{path}: {error.cause}", error.fix) from None


def _handoff_from_json(row: list[Any]) -> Handoff:
    stored: Any = Handoff(*row)
    return Handoff(
        stored.title,
        tuple(map(_section_from_json, stored.sections)),
        decisions_from_json(stored.decisions),
        stored.metadata,
        tuple(stored.past_fields),
        tuple(Item(*item) for item in stored.excerpt),
    )


def _section_from_json(row: list[Any]) -> Section:
    section = Section(*row)
    return section._replace(items=tuple(Item(*item) for item in section.items))


def decisions_from_json(rows: list[list[Any]]) -> tuple[Decision, ...]:
    """Return the decisions that the cache has stored as lists."""
    return tuple(
        Decision._make(tuple(value) if isinstance(value, list) else value for value in row)
        for row in rows
    )
