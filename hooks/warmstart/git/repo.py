"""Find a repository, run git in it, and read its objects."""

import contextlib
import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from warmstart.cache import Cache
from warmstart.errors import WarmstartError
from warmstart.git.jujutsu import reject_jujutsu_workspace

if TYPE_CHECKING:
    from warmstart.git.local_state import LocalState

# The modes of tree entries.
TREE_MODE = "40000"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
EXECUTABLE_MODE = "100755"

READ_LIMIT = 4 << 20  # well past the largest file that the logbook accepts

# `git rev-parse --local-env-vars`, less the settings given with `-c`. A hook inherits these, and a
# child that runs `git init` with them set turns the real repository into a bare one.
REPOSITORY_VARIABLES = frozenset((
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR",
    "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
))  # fmt: skip


class NotARepositoryError(WarmstartError):
    """Report that a folder is not inside a git work tree."""


class GitObject(NamedTuple):
    """Hold a blob, tree, commit or tag. A blob is cut off at `READ_LIMIT` bytes."""

    oid: str
    type: str
    data: bytes


class TreeEntry(NamedTuple):
    """Hold the mode and the object id of one name in a tree."""

    mode: str
    oid: str


class Repo:
    """Run git in one work tree. It caches what it has read, so make a new one for each request."""

    def __init__(self, start: str | os.PathLike[str], env: dict[str, str]) -> None:
        self._env = {name: value for name, value in env.items() if not name.endswith("_PATHSPECS")}
        self._prefetched: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        start = os.fspath(start)
        if "GIT_WORK_TREE" not in env:
            reject_jujutsu_workspace(start)
        self.top = Path(start)
        self._objects = _ObjectReader(start, self._env)  # first, so both processes start together
        result = self._run(("rev-parse", *_REV_PARSE_ARGS))
        if result.returncode:
            raise _not_a_repository(start, result.stderr)
        top, git_dir, common_dir, hooks, shallow, head, *_ = os.fsdecode(result.stdout).split("\n")
        self.top = Path(os.path.normpath(top))
        self.git_dir = Path(start, git_dir).resolve()  # this work tree's own
        self.common_dir = Path(start, common_dir).resolve()  # shared by all work trees
        self.hooks_dir = Path(os.path.normpath(os.path.join(start, hooks)))
        self.head_ref = head  # "HEAD" if it is detached, and empty before the first commit
        self.is_shallow = shallow == "true"
        # Some agents' sandboxes make the git directory read-only, so records may be in either.
        self.record_dirs = (
            os.path.join(self.git_dir, "warmstart"),
            os.path.join(self.top, ".warmstart", "local"),
        )
        # A deeper fetch gives a commit more history, and rewrites this file.
        boundary = os.path.join(self.common_dir, "shallow")
        fetched = str(os.stat(boundary).st_mtime_ns) if os.path.exists(boundary) else ""
        self.cache = Cache(os.path.join(self.common_dir, "warmstart", "cache"), fetched)

    @classmethod
    def find(cls, start: str | os.PathLike[str] = ".") -> "Repo":
        """Return the repository around `start`. A git hook's variables apply only to "."."""
        env = dict(os.environ) if start == "." else env_without_repository()
        return cls(os.getcwd() if start == "." else Path(start).absolute(), env)

    def git(self, *args: str, input: bytes = b"") -> str:
        """Run git and return its output without the last newline. Raise an error if it fails."""
        result = self._run(args, input)
        if result.returncode:
            words = (arg for arg in args if not arg.startswith("-") and "=" not in arg)
            command = next(words, args[0])
            raise WarmstartError(
                f"`git {command}` failed: {result.stderr.decode(errors='replace').strip()}",
                "fix what git reports, then run this again",
            )
        return os.fsdecode(result.stdout).removesuffix("\n")

    def try_git(self, *args: str, input: bytes = b"") -> str | None:
        """Run git and return its output without the last newline, or None if it fails."""
        result = self._run(args, input)
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")

    def git_z(self, *args: str, input: bytes = b"") -> list[str]:
        """Run a git command that was given `-z`, and return the NUL-separated entries."""
        return [entry for entry in self.git(*args, input=input).split("\0") if entry]

    def cached_git(self, *args: str) -> str:
        """Return the output of a git command that names its commits by id, so never changes."""
        return str(self.cache.get_or_compute("git", str(args), lambda: self.git(*args)))

    def prefetch(self, *args: str) -> None:
        """Start a git command whose output will likely be needed, so that it runs in parallel."""
        if args not in self._prefetched:
            self._prefetched[args] = _start_git(self.top, self._env, args)

    def read_object(self, spec: str) -> GitObject | None:
        """Return the object that `spec` names, if there is one."""
        return self._objects.read(spec)

    def read_data(self, spec: str | None) -> bytes:
        """Return the content of the object that `spec` names, or no bytes if there is none."""
        found = self.read_object(spec) if spec else None
        return found.data if found else b""

    def resolve(self, rev: str) -> str | None:
        """Return the id of the commit that `rev` names, if there is one."""
        commit = self.read_object(f"{rev}^{{commit}}")
        return commit.oid if commit else None

    def tree(self, oid: str) -> dict[str, TreeEntry]:
        """Return the entries of a tree or of a commit's top tree. Do not modify the result."""
        if oid not in self._trees:
            tree = self.read_object(f"{oid}^{{tree}}")
            self._trees[oid] = _parse_tree(tree) if tree else {}
        return self._trees[oid]

    def files(self, *within: str) -> list[str]:
        """Return the paths that git tracks or would track, optionally only `within` some paths.

        Nested work trees are left out.
        """
        options = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
        paths = []
        for row in self.git_z("ls-files", *options, "--", *within):
            path = row[2:] if row[0] == "?" else row.partition("\t")[2]
            is_repository = path.endswith("/") if row[0] == "?" else row[2:8] == SUBMODULE_MODE
            if not (is_repository and self.is_nested_work_tree(path)):
                paths.append(path)
        return list(dict.fromkeys(paths))

    def is_nested_work_tree(self, path: str, gitlink: str = "") -> bool:
        """Return whether `path` is another work tree of this repository, and so is not code.

        Git lists one as an untracked folder, with a final slash, until `git add` makes it a
        gitlink. That outlives the folder, and is then known by its commit, `gitlink`, being ours.
        """
        dot_git = os.path.join(self.top, path, ".git")
        if os.path.lexists(dot_git):
            git_dir = _read_path(dot_git)
            is_linked = os.path.dirname(git_dir) == str(self.common_dir / "worktrees")
            return is_linked and (path.endswith("/") or path not in self._submodule_paths)
        return bool(gitlink and path not in self._submodule_paths and self.resolve(gitlink))

    @cached_property
    def nested_work_trees(self) -> list[str]:
        """Return the paths of the work trees that git has registered inside this one."""
        folder = os.path.join(self.common_dir, "worktrees")
        prefix = os.path.join(self.top, "")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        tops = (os.path.dirname(_read_path(os.path.join(folder, name, "gitdir"))) for name in names)
        paths = (top[len(prefix) :].replace(os.sep, "/") for top in tops if top.startswith(prefix))
        return sorted(path for path in paths if self.is_nested_work_tree(path))

    @cached_property
    def _submodule_paths(self) -> set[str]:
        """Return the paths that `.gitmodules` names, on disk or in the last commit."""
        versions = {self.read_data("HEAD:.gitmodules")}
        with contextlib.suppress(OSError), open(self.top / ".gitmodules", "rb") as file:
            versions.add(file.read(READ_LIMIT))
        data = b"\n".join(sorted(versions))
        args = ("config", "--file=-", "-z", "--get-regexp", r"^submodule\..*\.path$")
        rows = data and self.cache.get_or_compute(
            "modules", data, lambda: self.try_git(*args, input=data)
        )
        return {row.partition("\n")[2] for row in (rows or "").split("\0")}

    def operations_in_progress(self) -> list[str]:
        """Return the names of the unfinished git operations, such as "merge"."""
        return [name for file, name in _OPERATION_FILES.items() if (self.git_dir / file).exists()]

    def work_trees(self) -> list[str]:
        """Return the top folder of each work tree, this one included. Some may be deleted."""
        rows = self.git("worktree", "list", "--porcelain").split("\n")
        return [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")]

    @cached_property
    def local_state(self) -> "LocalState":
        """Return the folders for records, logs and temporary files."""
        from warmstart.git.local_state import LocalState  # imports `tempfile`

        return LocalState(self.top, self.common_dir, self.record_dirs)

    @cached_property
    def state_dir(self) -> Path:
        """Create and return the folder for small records: in the git directory, if it is writable.

        It may be in the work tree, so raw output goes to `local_state.log_dir`. Readers look in
        both of `record_dirs`.
        """
        return self.local_state.create_record_dir()

    @property
    def state_dirs(self) -> tuple[str, ...]:
        """Return every folder that may hold local state: `record_dirs`, then the private logs.

        This imports `tempfile`, so a commit hook that only reads records uses `record_dirs`.
        """
        return (*self.record_dirs, *self.local_state.private_log_dirs())

    @cached_property
    def head(self) -> str | None:
        """Return the commit that is checked out, or None before the first commit."""
        return self.resolve("HEAD")

    @cached_property
    def empty_tree(self) -> str:
        """Return the id of the empty tree, which depends on the repository's hash function."""
        return self.git("hash-object", "-t", "tree", "--stdin")

    def _run(self, args: tuple[str, ...], input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        process = self._prefetched.pop(args, None) or _start_git(self.top, self._env, args)
        with process:
            out, err = process.communicate(input)
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def close(self) -> None:
        """End the git processes. Windows cannot remove a folder in which one is running."""
        self._objects.close()
        self.__del__()

    def __del__(self) -> None:
        while self._prefetched:
            self._prefetched.popitem()[1].communicate()


# Each of these overrides a setting with which a user can change what git prints.
_CONFIG_OVERRIDES = (
    "color.ui=false", "core.quotePath=false", "diff.relative=false", "log.follow=false",
    "log.showSignature=false", "log.mailmap=false", "i18n.logOutputEncoding=UTF-8",
)  # fmt: skip
_GIT = (
    "git", "--no-optional-locks", "--literal-pathspecs",
    *(arg for setting in _CONFIG_OVERRIDES for arg in ("-c", setting)),
)  # fmt: skip
# The file that git keeps in its directory while each operation is unfinished.
_OPERATION_FILES = {
    "rebase-merge": "rebase", "rebase-apply": "rebase or `git am`", "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "BISECT_LOG": "bisect",
}  # fmt: skip
_REV_PARSE_ARGS = (
    "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks",
    "--is-shallow-repository", "--revs-only", "--symbolic-full-name", "HEAD",
)  # fmt: skip


def env_without_repository() -> dict[str, str]:
    """Return this process's environment without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


class _ObjectReader:
    """Read any number of objects through one `git cat-file --batch` process."""

    _process: "subprocess.Popen[bytes] | None" = None

    def __init__(self, folder: str, env: dict[str, str]) -> None:
        self._folder, self._env = folder, env
        self._process = self._start()

    def _start(self) -> "subprocess.Popen[bytes]":
        return _start_git(self._folder, self._env, ("cat-file", "--batch"), subprocess.DEVNULL)

    def read(self, spec: str) -> GitObject | None:
        """Return the object that `spec` names, such as `HEAD:README.md`, if there is one."""
        if "\n" in spec or "\0" in spec:
            return None
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        process.stdin.write(os.fsencode(spec) + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if not header:  # some names, such as `@{upstream}` where there is none, make git exit
            self.close()
        if not header or not header[-1].isdigit():
            return None
        oid, kind, size = header[0].decode(), header[1].decode(), int(header[2])
        if kind == "blob" and size > READ_LIMIT:
            data = process.stdout.read(READ_LIMIT)
            self.close()
            return GitObject(oid, kind, data)
        return GitObject(oid, kind, process.stdout.read(size + 1)[:-1])

    def close(self) -> None:
        """End the process. The next read starts another."""
        if self._process:
            with self._process:
                self._process = None

    __del__ = close


def _read_path(file: str) -> str:
    """Return the path in a file that links a work tree and its git directory, or else ""."""
    try:
        with open(file, "rb") as stream:
            target = os.fsdecode(stream.read().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
        return os.path.realpath(os.path.join(os.path.dirname(file), target))
    except (OSError, ValueError):
        return ""


def _parse_tree(tree: GitObject) -> dict[str, TreeEntry]:
    """Return the entries of a tree object, by name."""
    entry = rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree.oid) // 2)
    return {
        os.fsdecode(name): TreeEntry(mode.decode(), oid.hex())
        for mode, name, oid in re.findall(entry, tree.data)
    }


def _not_a_repository(start: str, stderr: bytes) -> WarmstartError:
    message = stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    return NotARepositoryError(
        f"{start} is not in a git work tree (git says: {message})",
        "change to your repository, or create one with `git init`",
    )


def _start_git(
    top: str | Path, env: dict[str, str], args: tuple[str, ...], stderr: int = subprocess.PIPE
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            (*_GIT, *args), cwd=top, env=env,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
        )  # fmt: skip
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.isdir(top):
            raise WarmstartError(f"{top} is not a folder", "check the path") from None
        raise WarmstartError("git is not on PATH", "install git") from None
