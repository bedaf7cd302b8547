"""Open a logbook, and read its files from one snapshot of the repository."""

import hashlib
import posixpath
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, TypeVar

from warmstart.cache import Cache, Table, as_tuples
from warmstart.config import ANSWERS_PATHS, CONFIG_PATH, Config, build_config
from warmstart.errors import WarmstartError
from warmstart.format.log_parts import read_part, split_log
from warmstart.format.parsed import Decision, Handoff, Item, Section
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Snapshot, WorkTree
from warmstart.skipped_files import SkippedFiles, skip_file
from warmstart.text.globs import path_matches
from warmstart.text.lines import decode_file

FileKind = Literal["agents", "handoff", "decisions", "notes", "memory"]
_T = TypeVar("_T")

NON_ENTRY_NAMES = ("readme.md", "index.md", "template.md", "-template.md", "_template.md")
_NOT_OUR_FOLDERS = {  # an AGENTS.md in these is another project's, or test data
    "node_modules", "vendor", "third_party", "third-party", "fixtures", "__fixtures__", "testdata",
}  # fmt: skip

ARCHIVE_NAME = "ARCHIVE"  # starts the name of each file of the archive
_NO_HANDOFF = Handoff("", (), (), {})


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
            **dict.fromkeys(paths.notes, "notes"),
            paths.memory: "memory",
            paths.agents: "agents",
            paths.decisions: "decisions",
            paths.progress: "handoff",
        }
        self._fixed_texts: dict[str, str | None] = {}  # from git, where no edit can change them

    def at(self, snapshot: Snapshot) -> "Logbook":
        """Return the same logbook, with the same settings, in another snapshot."""
        return Logbook(self.repo, snapshot, self.config)

    def cached(self, name: str, key: str, compute: Callable[[], Any]) -> Any:
        """Return a result that depends only on `key` and the settings, as the cache stores it.

        One that went without an unreadable file is not kept, so that every run names that file.
        """
        cache, key = self.repo.cache, f"{key} {self.config}"
        if (stored := cache.get(name, key)) is not None:
            return stored
        with SkippedFiles() as skipped:
            result = compute()
        for path, error in skipped.errors.items():
            skip_file(path, error)
        return result if skipped.errors else cache.get_or_compute(name, key, lambda: result)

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
            return "notes" if name.startswith(ARCHIVE_NAME) else "handoff"
        if folder == self.config.paths.decisions and not name.lower().endswith(NON_ENTRY_NAMES):
            return "decisions"
        return None

    def is_notes(self, path: str) -> bool:
        """Return whether a file is in the team's own layout.

        The progress file and the decision log can be. They keep their kinds, since warmstart's own
        block or entries in them are still read.
        """
        return path in self.config.paths.notes or self.kind(path) == "notes"

    def note_paths(self) -> list[str]:
        """Return the team's notes that exist, without the archive."""
        return list(filter(self.snapshot.exists, self.config.paths.notes))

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
        archives = [path for path in listed if posixpath.basename(path).startswith(ARCHIVE_NAME)]
        return sorted(archives, key=lambda path: (len(path), path))

    def decision_paths(self) -> list[str]:
        """Return the decision log, or each file of a folder of decision records."""
        log = self.config.paths.decisions
        if self.read(log) is not None:
            return [log]
        return [path for path in self._list_files(log) if self.kind(path) == "decisions"]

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
        if path in self._fixed_texts:
            return self._fixed_texts[path]
        with _skip_on_error(path):
            data = self.snapshot.read(path)
            text = None if data is None else decode_file(data, path)
            if not isinstance(self.snapshot, WorkTree):
                self._fixed_texts[path] = text
            return text
        return None

    def require_readable(self, path: str, text: str | None = None) -> None:
        """Raise an error if a file, or `text` as its content, cannot be decoded and parsed."""
        with SkippedFiles() as skipped:
            text = text or self.text(path) or ""
            if path == self.config.paths.decisions:
                self.parse_decisions(text, path)
            elif self.kind(path) not in ("notes", "memory"):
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

    def handoffs(self, fields: tuple[str, ...]) -> dict[str, Handoff]:
        """Return the handoff in each of `handoff_paths`, with only the sections of `fields`."""

        def parse(text: str, path: str) -> Handoff:
            handoff = self._parse(text, path)
            return handoff._replace(
                sections=tuple(s for s in handoff.sections if s.field in fields)
            )

        name = f"handoffs {self.config.field_names} {fields}"
        table = self.repo.cache.table(name, _handoff_from_row)
        return self._parse_files(self.handoff_paths(), table, parse, self.handoff)

    def logged_decisions(self) -> dict[str, tuple[Decision, ...]]:
        """Return the decisions in each of `decision_paths`."""
        paths = self.decision_paths()
        if paths in ([], [self.config.paths.decisions]):
            return {path: self.decisions(path) for path in paths}
        table = self.repo.cache.table("records", _decisions_from_rows)
        return self._parse_files(paths, table, self._parse_decisions, self.decisions)

    def _parse_files(
        self,
        paths: Sequence[str],
        table: Table[_T],
        parse: Callable[[str, str], _T],
        read_alone: Callable[[str], _T],
    ) -> dict[str, _T]:
        """Parse the files of a folder that `table` lacks. A link or a faulty file is read alone."""

        def compute(path: str, read: Callable[[], bytes]) -> _T:
            return parse(decode_file(read(), path), path)

        found = {}
        for path, oid, read in self.snapshot.versions(paths):
            with suppress(WarmstartError):
                found[path] = table.get_or_compute(f"{oid} {path}", compute, path, read)
        self.repo.cache.save(table)
        return {path: found[path] if path in found else read_alone(path) for path in paths}

    def parse(self, text: str, path: str) -> Handoff:
        """Parse `text`, which is some version of the file `path`, as a handoff."""
        with _skip_on_error(path), _naming_in_errors(path):
            return self._parse(text, path)
        return _NO_HANDOFF

    def _parse(self, text: str, path: str) -> Handoff:
        names, is_notes = self.config.field_names, path in self.config.paths.notes
        cache, name = self.repo.cache, f"handoff {names} {is_notes}"

        def parse() -> Handoff:
            stored = cache.get_or_compute(name, text, lambda: parse_handoff(text, names, is_notes))
            return _handoff_from_row(as_tuples(stored))

        return cache.remember(name, text, parse) if text else _NO_HANDOFF

    def decisions(self, path: str) -> tuple[Decision, ...]:
        """Return the decisions in a handoff, in the decision log or in one decision record."""
        return self.parse_decisions(self.text(path) or "", path)

    def parse_decisions(self, text: str, path: str) -> tuple[Decision, ...]:
        """Return the decisions in `text`, which is some version of the file `path`."""
        if self.kind(path) == "handoff":
            return self.parse(text, path).decisions
        with _skip_on_error(path), _naming_in_errors(path):
            return self._parse_decisions(text, path)
        return ()

    def _parse_decisions(self, text: str, path: str) -> tuple[Decision, ...]:
        if not text:
            return ()
        is_log, is_notes = path == self.config.paths.decisions, self.is_notes(path)
        cache, name = self.repo.cache, f"decisions {path} {is_log} {is_notes}"

        def parse_whole() -> tuple[Decision, ...]:
            compute = partial(_parse_decisions, text, path, is_log, is_notes)
            return _decisions_from_rows(as_tuples(cache.get_or_compute(name, text, compute)))

        def parse() -> tuple[Decision, ...]:
            entries = _read_log_by_parts(cache, text, is_notes) if is_log else None
            return parse_whole() if entries is None else entries

        return cache.remember(name, text, parse)


def handoff_id(path: str) -> str:
    """Return the name by which trailers and commands refer to a handoff file."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def find_logbook(repo: Repo, snapshot: Snapshot | None = None) -> Logbook | None:
    """Return the logbook in `snapshot` (by default the work tree), or None if it has no config."""
    snapshot = snapshot or WorkTree(repo)
    data = snapshot.read(CONFIG_PATH)
    if data is None:
        return None
    settings = repo.cache.get_or_compute("config", data, lambda: _read_settings(data))
    config = build_config(settings)
    # `AGENTS.md` is often a link to `CLAUDE.md`, and git reports changes under the real name.
    paths, real = config.paths, dict[str, Any]()
    for name in ("progress", "handoffs", "agents", "decisions", "memory"):
        if path := getattr(paths, name):
            with _skip_on_error(path):
                real[name] = snapshot.resolve(snapshot.spelling(path))
    config = config._replace(paths=paths._replace(**real))
    if "notes" in settings.get("paths", {}):
        notes = (
            *paths.notes,
            *(real[name] for name in real if getattr(paths, name) in paths.notes),
        )
    else:
        notes = _unlisted_notes(snapshot, config)
    notes = tuple(dict.fromkeys(notes))
    return Logbook(repo, snapshot, config._replace(paths=config.paths._replace(notes=notes)))


def logbook_at(logbook: Logbook, commit: str | None) -> Logbook:
    """Return a commit's logbook under its own config, since the files may have moved since.

    If the commit has no config that can be read, the config of `logbook` applies.
    """
    snapshot = Commit(logbook.repo, commit)
    try:
        return find_logbook(logbook.repo, snapshot) or logbook.at(snapshot)
    except WarmstartError:  # a later commit may have repaired the config
        return logbook.at(snapshot)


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
    """Return the handoffs that older releases folded into the archive, oldest first."""

    def split(text: str) -> list[tuple[str, str]]:
        from warmstart.migrate import folded_handoffs  # slow; only on a cache miss

        return folded_handoffs(text)

    texts = {path: logbook.text(path) or "" for path in logbook.archive_paths()}
    return [
        ArchiveEntry(name, path, entry)
        for path, text in texts.items()
        for name, entry in logbook.repo.cache.get_or_compute("folded", text, partial(split, text))
    ]


def archived_ids(logbook: Logbook) -> set[str]:
    """Return the ids of the handoffs in the archive."""
    return {archived.id for archived in archive_entries(logbook)}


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


def _unlisted_notes(snapshot: Snapshot, config: Config) -> tuple[str, ...]:
    """Return the notes of a project whose config does not list them, as no older one does."""
    was_seeded = any(map(snapshot.exists, ANSWERS_PATHS))

    def find() -> list[str]:
        from warmstart.migrate import unlisted_notes  # slow; only on a cache miss

        return unlisted_notes(snapshot, config, was_seeded)

    contents = [repr((config, was_seeded)).encode()]
    for path in (config.paths.progress, config.paths.decisions):
        with suppress(WarmstartError, OSError):  # whoever reads the file will say why it cannot
            contents.append(snapshot.read(path) or b"")
    return tuple(snapshot.repo.cache.get_or_compute("notes", b"\0".join(contents), find))


def _read_settings(data: bytes) -> dict[str, Any]:
    from warmstart.config_file import read_settings  # slow to import; only on a cache miss

    return read_settings(decode_file(data, CONFIG_PATH))


def parse_handoff(text: str, field_names: Any, is_notes: bool = False) -> Handoff:
    """Read a handoff, with whatever an older release stored in it."""
    # These are slow to import, and needed only on a cache miss.
    from warmstart import migrate
    from warmstart.format.document import parse_document
    from warmstart.format.read_handoff import read_handoff

    document = parse_document(text)
    return migrate.handoff(read_handoff(document, field_names, is_notes), document, field_names)


def read_decision_log(text: str, is_notes: bool) -> list[Decision]:
    """Return the entries of a decision log, with those that need converting."""
    from warmstart.format.decision_entry import has_stray_labels, read_log  # slow to import
    from warmstart.format.document import parse_document

    document = parse_document(text)
    entries = read_log(document, is_notes)
    if not has_stray_labels(document, entries):
        return entries
    from warmstart.migrate import with_old_log_entries

    return with_old_log_entries(document, entries, is_notes)


def _parse_decisions(text: str, path: str, is_log: bool, is_notes: bool) -> list[Decision]:
    """Parse a decision log, or else a record of one decision."""
    from warmstart.format.adr import read_record  # slow; only on a cache miss

    if is_log:
        return read_decision_log(text, is_notes)
    record = read_record(text, posixpath.basename(path))
    return [record] if record else []


def _read_log_by_parts(cache: Cache, text: str, is_notes: bool) -> tuple[Decision, ...] | None:
    """Return a log's entries, parsing only those that are new, or None if it must be read whole."""
    if len(parts := split_log(text)) == 1:
        return None
    table = cache.table(f"log {is_notes}", _part_from_row)
    entries, above = list[Decision](), 0
    try:
        for part in parts:
            key = hashlib.sha1(part.encode(errors="surrogatepass")).hexdigest()
            if not (read := table.get_or_compute(key, read_part, part, is_notes)):
                return None
            length, found = read
            entries += [each.at_lines(each.line + above, each.end + above) for each in found]
            above += length
    except WarmstartError:  # read whole, the error has the right line
        return None
    finally:
        cache.save(table)
    return tuple(entries)


@contextmanager
def _naming_in_errors(path: str) -> Iterator[None]:
    try:
        yield
    except WarmstartError as error:
        raise WarmstartError(f"{path}: {error.cause}", error.fix) from None


def _handoff_from_row(row: tuple[Any, ...]) -> Handoff:
    title, sections, decisions, metadata = row
    restored = [
        Section(field, heading, line, end, tuple(map(Item._make, items)))
        for field, heading, line, end, items in sections
    ]
    return Handoff(title, tuple(restored), _decisions_from_rows(decisions), metadata)


def _part_from_row(row: tuple[Any, ...] | None) -> tuple[int, tuple[Decision, ...]] | None:
    return (row[0], _decisions_from_rows(row[1])) if row else None


def _decisions_from_rows(rows: Sequence[tuple[Any, ...]]) -> tuple[Decision, ...]:
    return tuple(map(Decision._make, rows))
