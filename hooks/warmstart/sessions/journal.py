"""Write a session's journal: where each of its calls was made, and which files they changed.

A journal holds branch names, paths, checksums and positions in the transcript, but no words. The
after-tool hook writes it, so this module imports little: not even `typing`.
"""

import os
import time

from warmstart.sessions.session_state import SessionState
from warmstart.sessions.versions import (
    MAX_READ_BYTES,
    file_stamp,
    line_checksums,
    read_version,
)
from warmstart.transcripts.json_values import parse_object, string_at, strings_at, value_at

CALLS, EDITS = "calls", "edits"  # the journal's two logs
ACTIVITY = "activity"  # the session's last call, and where its transcript is
LAST_SCAN = "last-scan"  # what the session last saw of the work tree
CLAIMS = "claims"  # the version of each file that was last given to a session

_STATUS_ARGS = (
    "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames", "-uall",
    "--ignore-submodules=untracked",
)  # fmt: skip
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
# The reflog actions that are the session's own work, unlike a pull, a checkout or a rebase.
_COMMIT_ACTIONS = ("commit:", "commit (initial):", "commit (amend):", "cherry-pick:")
# While git keeps one of these, the uncommitted changes are those of other commits.
_OPERATION_FILES = ("MERGE_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_MAX_REFLOG_ENTRIES = 200
_MAX_READ_FILES = 1000  # in one scan; the others are known by their sizes
_MAX_CLAIMS = 2000


class Scan:
    """Compare the work tree with what a session last saw of it.

    `changed` has each file whose content is new, and that git shows as uncommitted or as committed
    here since. `base` is the commit that those changes start from. With `only`, other files are
    left for a later scan.
    """

    def __init__(self, session: SessionState, only: list[str] | None = None) -> None:
        self._session = session
        last = session.load(LAST_SCAN)
        self.is_first, self._last_time = not last, time_at(last, "time")
        self.changed: dict[str, tuple[str, str]] = {}  # the versions before and after
        self._files = parse_object(last.get("files"))  # each file's stamp and version
        self._was_uncommitted = set(strings_at(last, "uncommitted"))
        self._contents: dict[str, bytes] = {}
        started = time.time()
        head, self._uncommitted = _read_status(session, only or [])
        self.base, committed = head, set[str]()
        old_head = string_at(last, "head")
        if has_moved := bool(last) and not only and head != old_head:
            self.base, committed = _committed_since(session, old_head, head)
        for path in sorted(self._uncommitted | committed):
            self._compare(path, may_be_unstashed=not only and path not in committed)
        if has_moved:  # a reset or a squash makes old changes look new
            for path in _same_as_at(session, old_head, {*self.changed} - self._was_uncommitted):
                del self.changed[path]
        unscanned = self._was_uncommitted.difference(only) if only else set()
        seen = {"files": self._files, "uncommitted": [*self._uncommitted, *unscanned]}
        session.save(LAST_SCAN, {"time": started, "head": head, **seen})

    def unclaimed(self) -> list[str]:
        """Return the changed files that no session has been given, and no merge has brought in."""
        git_dir = self._session.git_dir
        if not self.changed or any(os.path.exists(f"{git_dir}/{n}") for n in _OPERATION_FILES):
            return []
        claims = self._session.shared.load(CLAIMS)
        return [path for path in self.changed if not self._is_claimed(path, claims.get(path))]

    def restored(self) -> list[str]:
        """Return the changed files that are back at a version that was claimed before this call."""
        claims = self._session.shared.load(CLAIMS) if self.changed else {}
        times = {path: time_at(claims.get(path), "time") for path in self.changed}
        return [path for path, claimed in times.items() if 0 < claimed < self._last_time]

    def claim(self, paths: list[str]) -> None:
        """Keep other sessions from taking these changes for their own."""
        new = {path: {"version": self.changed[path][1], "time": time.time()} for path in paths}
        kept = [each for each in self._session.shared.load(CLAIMS).items() if each[0] not in new]
        self._session.shared.save(CLAIMS, dict(kept[-_MAX_CLAIMS:]) | new)

    def record_edits(self, paths: list[str], certain: bool) -> None:
        """Add these changes to the journal. They are `certain` if an editing tool named them."""
        session, files = self._session, {path: self.changed[path] for path in paths}
        for path, (_, after) in files.items():
            if lines := line_checksums(self._contents[path]):
                session.save(lines_name(after), {"lines": list(lines)})
        entry = {"time": time.time(), "branch": session.branch(), "base": self.base, "files": files}
        session.append(EDITS, entry | {"certain": certain})
        self.claim(paths)

    def _compare(self, path: str, may_be_unstashed: bool) -> None:
        """Note a file's version. One that comes back from a stash has been seen before."""
        file = os.path.join(self._session.top, path)
        was_uncommitted, stamp = path in self._was_uncommitted, file_stamp(file)
        known = strings_at(self._files, path) if was_uncommitted or may_be_unstashed else []
        old_stamp, before, *_ = *known, "", ""
        if stamp == old_stamp:
            return
        limit = MAX_READ_BYTES if len(self._contents) < _MAX_READ_FILES else 0
        after, self._contents[path] = read_version(file, limit)
        self._files[path] = [stamp, after]
        if after != before:
            self.changed[path] = before if was_uncommitted else "", after

    def _is_claimed(self, path: str, claim: object) -> bool:
        """Return whether a claim is on this change. An old one is not on a new cherry-pick."""
        is_live = path in self._uncommitted or time_at(claim, "time") >= self._last_time
        return is_live and string_at(claim, "version") == self.changed[path][1]


def record_call(session: SessionState, transcript: str, **facts: bool) -> None:
    """Record the session's branch, where its transcript stands, and the `facts` of a `Call`.

    All work trees share this record, since a session can move among them.
    """
    place = {"time": time.time(), "branch": session.branch()}
    transcript = transcript or string_at(session.common.load(ACTIVITY), "transcript")
    activity = {"agent": session.agent, "id": session.id, "transcript": transcript}
    session.common.save(ACTIVITY, activity | place)
    session.common.append(CALLS, place | facts | {"size": transcript_size(transcript)})


def transcript_size(transcript: str) -> int:
    """Return how many bytes a transcript has so far."""
    return os.path.getsize(transcript) if os.path.isfile(transcript) else 0


def time_at(record: object, key: str) -> float:
    """Return the time that a record has under `key`, or 0 if it is damaged."""
    value = value_at(record, key)
    return value if isinstance(value, float) else 0


def lines_name(version: str) -> str:
    """Return the name of the record that holds the checksums of a version's lines."""
    return f"lines/{version}"


def _read_status(session: SessionState, within: list[str]) -> tuple[str, set[str]]:
    """Return the last commit, or "" if there is none, and the files with uncommitted changes."""
    output = os.fsdecode(session.git("--literal-pathspecs", *_STATUS_ARGS, "--", *within))
    _, has_header, rest = output.partition("# branch.oid ")
    if not has_header:
        raise OSError(f"`git status` failed in {session.top}")
    head, *rows = rest.split("\0")
    changes = (row for row in rows if row[:1] in _FIELDS_BEFORE_PATH)
    paths = [row.split(" ", _FIELDS_BEFORE_PATH[row[0]])[-1] for row in changes]
    # Git lists a nested repository or work tree as a folder.
    return "" if head == "(initial)" else head, {p for p in paths if not p.endswith("/")}


def _same_as_at(session: SessionState, commit: str, paths: set[str]) -> list[str]:
    """Return those of `paths` that are on disk as they are in a commit, or missing from both."""
    if not (commit and (names := sorted(path for path in paths if "\n" not in path))):
        return []
    files = [name for name in names if os.path.isfile(os.path.join(session.top, name))]
    hashed = session.git("hash-object", "--stdin-paths", input=os.fsencode("\n".join(files)))
    on_disk = dict(zip(files, hashed.split(), strict=False))
    request = os.fsencode("".join(f"{commit}:{name}\n" for name in names))
    stored = session.git("cat-file", "--batch-check=%(objectname)", input=request).split(b"\n")
    return [
        name
        for name, oid in zip(names, stored, strict=False)
        if on_disk.get(name) == oid or (name not in files and oid.endswith(b" missing"))
    ]


def _committed_since(session: SessionState, old: str, new: str) -> tuple[str, set[str]]:
    """Return where the commits made here since `old` start, and the files that they change."""
    options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", "-z")
    output = os.fsdecode(session.git("log", *options, f"-{_MAX_REFLOG_ENTRIES}", "HEAD", "--"))
    entries = [entry.partition(" ") for entry in output.split("\0") if entry]
    oids = [oid for oid, _, _ in entries]
    count = oids.index(old) if old in oids else 0 if old else len(oids)
    # Compare with the entry before, as an amended commit also lists what it changed earlier.
    pairs = [
        [oid, *oids[number + 1 : number + 2]]
        for number, (oid, _, action) in enumerate(entries[:count])
        if action.startswith(_COMMIT_ACTIONS)
    ]
    if not pairs:
        return new, set()
    request = "".join(" ".join(pair) + "\n" for pair in pairs).encode()
    flags = ("--stdin", "--root", "-r", "--no-commit-id", "--name-only", "--no-renames", "-z")
    names = os.fsdecode(session.git("diff-tree", *flags, input=request))
    return "".join(pairs[-1][1:]), set(names.split("\0")) - {""}
