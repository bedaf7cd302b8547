"""`Logbook`: the files of one snapshot, and the archive."""

import posixpath
import re
import shlex
from typing import Any, Literal, NamedTuple

from warmstart.config import CONFIG_PATH, Config, build_config
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot, WorkTree
from warmstart.markdown.model import Decision, Handoff, Item, Section
from warmstart.text.globs import matches
from warmstart.text.lines import decode

# The logbook files of one snapshot, read and parsed on demand.


Kind = Literal["agents", "handoff", "decisions", "archive", "memory"]

ARCHIVE = "ARCHIVE"
NOT_ENTRIES = ("readme.md", "index.md", "template.md", "-template.md", "_template.md")


class Logbook:
    """Parsing is cached by content: while the files stay as they are, no parser is imported."""

    def __init__(self, repo: Repo, snapshot: Snapshot, config: Config) -> None:
        self.repo = repo
        self.snapshot = snapshot
        self.config = config
        paths = config.paths
        owned = (paths.agents, paths.progress, paths.decisions, paths.handoffs, paths.memory)
        self.own_paths = tuple(filter(None, owned))
        self._own_folders = tuple(f"{path}/" for path in self.own_paths)
        self._kinds: dict[str, Kind] = {
            paths.memory: "memory",
            paths.agents: "agents",
            paths.decisions: "decisions",
            paths.progress: "handoff",
        }

    def at(self, snapshot: Snapshot) -> "Logbook":
        """The same logbook, with the same settings, in another snapshot."""
        return Logbook(self.repo, snapshot, self.config)

    def kind(self, path: str) -> Kind | None:
        """What sort of logbook file `path` would be, if any."""
        if path in self._kinds:
            return self._kinds[path]
        folder, _, name = path.rpartition("/")
        if not name.lower().endswith(".md") or name.startswith("."):
            return None
        if folder == self.config.paths.handoffs and name.lower() not in NOT_ENTRIES:
            return "archive" if name.startswith(ARCHIVE) else "handoff"
        if folder == self.config.paths.decisions and not name.lower().endswith(NOT_ENTRIES):
            return "decisions"
        return None

    def owns(self, path: str) -> bool:
        """Whether `path` is one of the logbook's files, or in one of its folders."""
        return path in self.own_paths or path.startswith(self._own_folders)

    def is_code(self, path: str) -> bool:
        """Whether `path` is neither logbook nor exempt."""
        exempt = self.config.exempt
        return not self.owns(path) and not matches(exempt.paths + exempt.extra_paths, path)

    def handoff_paths(self) -> list[str]:
        """The branches' handoff files, landed or not. The progress file is not among them."""
        paths = self.config.paths
        listed = self.snapshot.list_files(paths.handoffs)
        return [path for path in listed if path != paths.progress and self.kind(path) == "handoff"]

    def archive_paths(self) -> list[str]:
        """The files in which `tidy` keeps what it has folded, oldest first."""
        listed = self.snapshot.list_files(self.config.paths.handoffs)
        found = [path for path in listed if self.kind(path) == "archive"]
        return sorted(found, key=lambda path: (len(path), path))

    def decision_paths(self) -> list[str]:
        """The decision log, or each file of a folder of decision records."""
        log = self.config.paths.decisions
        if self.snapshot.read(log) is not None:
            return [log]
        return [path for path in self.snapshot.list_files(log) if self.kind(path) == "decisions"]

    def text(self, path: str) -> str | None:
        """A file's text; None if there is no such file."""
        data = self.snapshot.read(path)
        return None if data is None else decode(data, path)

    def handoff(self, path: str) -> Handoff:
        """The handoff in a file; an empty one if there is no such file."""
        return self.parse(self.text(path) or "", path)

    def parse(self, text: str, path: str) -> Handoff:
        """The handoff in `text`, which is some version of the file `path`."""
        if not text:
            return Handoff("", (), (), {})
        names = self.config.field_names
        stored = self.repo.cache.get_or_compute(
            f"handoff {names}", text, lambda: _read(path, "handoff", text, names)
        )
        title, sections, decisions, marks = stored
        return Handoff(title, tuple(map(_section, sections)), _decisions(decisions), marks)

    def decisions(self, path: str) -> tuple[Decision, ...]:
        """The decisions in a handoff, in the decision log or in one decision record."""
        if self.kind(path) == "handoff" and path != self.config.paths.decisions:
            return self.handoff(path).decisions
        if not (text := self.text(path)):
            return ()
        shape = "log" if path == self.config.paths.decisions else "record"
        stored = self.repo.cache.get_or_compute(
            f"{shape} {path}", text, lambda: _read(path, shape, text)
        )
        return _decisions(stored)


def handoff_id(path: str) -> str:
    """The name by which trailers and commands refer to a handoff file."""
    return posixpath.splitext(posixpath.basename(path))[0]


def find_logbook(repo: Repo, snapshot: Snapshot | None = None) -> Logbook | None:
    """The logbook in `snapshot`, by default the work tree; None if it has no config."""
    snapshot = snapshot or WorkTree(repo)
    data = snapshot.read(CONFIG_PATH)
    if data is None:
        return None
    config = build_config(repo.cache.get_or_compute("config", data, lambda: _read_settings(data)))
    # `AGENTS.md` is often a link to `CLAUDE.md`, and git reports changes under the real name.
    linked = {name: path for name, path in config.paths._asdict().items() if path}
    real = {name: snapshot.resolve(path) for name, path in linked.items() if name != "init"}
    return Logbook(repo, snapshot, config._replace(paths=config.paths._replace(**real)))


def open_logbook(repo: Repo, snapshot: Snapshot | None = None) -> Logbook:
    """Like `find_logbook`, for work that makes no sense without one."""
    logbook = find_logbook(repo, snapshot)
    if snapshot is None and (repo.git_dir / "info" / "sparse-checkout").exists():
        _require_checked_out(repo, (CONFIG_PATH, *(logbook.own_paths if logbook else ())))
    if logbook:
        return logbook
    if (repo.top / CONFIG_PATH).is_file():
        raise WarmstartError(f"{CONFIG_PATH} is on disk, but not in git", "git add -A")
    raise WarmstartError(f"there is no logbook here: {CONFIG_PATH} is missing", "warmstart init")


def _require_checked_out(repo: Repo, paths: tuple[str, ...]) -> None:
    """A handoff that a sparse checkout hides would be taken for missing, and written anew."""
    listed = repo.git_z("ls-files", "-z", "-t", "--", *paths)
    if hidden := sorted({posixpath.dirname(row[2:]) for row in listed if row[0] == "S"}):
        raise WarmstartError(
            "this sparse checkout leaves out part of the logbook",
            shlex.join(("git", "sparse-checkout", "add", *hidden)),
        )


def _read_settings(data: bytes) -> dict[str, Any]:
    from warmstart.config_file import read_settings

    return read_settings(decode(data, CONFIG_PATH))


def _read(path: str, shape: str, text: str, names: Any = None) -> object:
    from warmstart.markdown.read_decisions import read_adr, read_decisions
    from warmstart.markdown.read_handoff import read_handoff

    try:
        if shape == "handoff":
            return read_handoff(text, names)
        if shape == "log":
            return read_decisions(text)
        return list(filter(None, [read_adr(text, posixpath.basename(path))]))
    except WarmstartError as error:
        raise WarmstartError(f"{path}: {error.cause}", error.fix) from None


def _section(row: list[Any]) -> Section:
    section = Section(*row)
    return section._replace(items=tuple(Item(*item) for item in section.items))


def _decisions(rows: list[list[Any]]) -> tuple[Decision, ...]:
    return tuple(Decision._make(tuple(v) if isinstance(v, list) else v for v in r) for r in rows)


# The archive: handoffs that `tidy` has folded, one after another in a file.


HEADING = "Folded: "
PREAMBLE = """\
# Archive

Finished work that `warmstart tidy` has folded. There is no need to read it: \
`warmstart recall` searches it.
"""
FULL = 1_000_000  # bytes; well short of the largest file that the logbook accepts


class Folded(NamedTuple):
    """One folded handoff, as text for `Logbook.parse`."""

    id: str
    path: str
    text: str


def folded(logbook: Logbook) -> list[Folded]:
    """Everything in the archive, oldest first."""
    found = []
    for path in logbook.archive_paths():
        _, *parts = re.split(rf"(?m)^# {HEADING}(.+)", logbook.text(path) or "")
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            found.append(Folded(name.strip(), path, body.strip() + "\n"))
    return found


def entry(name: str, text: str) -> str:
    """A handoff as it stands in the archive, to be appended."""
    body = re.sub(rf"(?m)^(?=# {HEADING})", " ", text.strip().replace("\r\n", "\n"))
    return f"\n# {HEADING}{name}\n\n{body}\n"


def folded_ids(logbook: Logbook) -> set[str]:
    """The ids of the handoffs in the archive."""
    return {part.id for part in folded(logbook)}


def open_archive(logbook: Logbook) -> str:
    """The path of the archive file that has room for more."""
    paths = logbook.archive_paths()
    if paths and len(logbook.snapshot.read(paths[-1]) or b"") < FULL:
        return paths[-1]
    number = f"-{len(paths) + 1}" if paths else ""
    return f"{logbook.config.paths.handoffs}/{ARCHIVE}{number}.md"
