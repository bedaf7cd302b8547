"""Run git; read objects."""

import os
import re
import subprocess
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from warmstart.cache import Cache
from warmstart.errors import WarmstartError

# The variables with which git ties a process to one repository.


# `git rev-parse --local-env-vars`, less the settings given with `-c`. A hook inherits these, and a
# child that runs `git init` with them set turns the real repository into a bare one.
REPOSITORY_VARIABLES = frozenset((
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR",
    "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
))  # fmt: skip


def without_repository() -> dict[str, str]:
    """This process's environment, safe to hand to a child that may run git elsewhere."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


# Reading git objects, through one process however many there are.


TREE, LINK, SUBMODULE, EXECUTABLE = "40000", "120000", "160000", "100755"
READ_LIMIT = 4 << 20  # well past the largest file that the logbook accepts


class Object(NamedTuple):
    """A blob, tree, commit or tag. A blob is cut off at `READ_LIMIT` bytes."""

    oid: str
    type: str
    data: bytes


class TreeEntry(NamedTuple):
    """What a tree holds under one name."""

    mode: str
    oid: str


class ObjectReader:
    """A `git cat-file --batch` that lives as long as this object."""

    _process: "subprocess.Popen[bytes] | None" = None

    def __init__(self, start: Callable[[], "subprocess.Popen[bytes]"]) -> None:
        self._start = start
        self._process = start()

    def read(self, spec: str) -> Object | None:
        """The object that `spec` names, such as `HEAD:README.md`, if there is one."""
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
            return Object(oid, kind, data)
        return Object(oid, kind, process.stdout.read(size + 1)[:-1])

    def close(self) -> None:
        """End the process. The next read starts another."""
        if self._process:
            with self._process:
                self._process = None

    __del__ = close


def parse_tree(tree: Object) -> dict[str, TreeEntry]:
    """The entries of a tree object, by name."""
    entry = rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree.oid) // 2)
    return {
        os.fsdecode(name): TreeEntry(mode.decode(), oid.hex())
        for mode, name, oid in re.findall(entry, tree.data)
    }


# Finding a repository, and running git in it.


# Each of these overrides a setting with which a user can change what git prints.
SETTINGS = (
    "color.ui=false", "core.quotePath=false", "diff.relative=false", "log.follow=false",
    "log.showSignature=false", "log.mailmap=false", "i18n.logOutputEncoding=UTF-8",
)  # fmt: skip
GIT = (
    "git", "--no-optional-locks", "--literal-pathspecs",
    *(word for setting in SETTINGS for word in ("-c", setting)),
)  # fmt: skip
REV_PARSE_ARGS = (
    "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks",
    "--is-shallow-repository", "--revs-only", "--symbolic-full-name", "HEAD",
)  # fmt: skip


class Repo:
    """One work tree. It remembers what it has read, so make a new one for each request."""

    def __init__(self, start: Path, env: dict[str, str]) -> None:
        self._env = {name: value for name, value in env.items() if not name.endswith("_PATHSPECS")}
        self._prefetched: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self.top = start
        reader = partial(_start, start, self._env, ("cat-file", "--batch"), subprocess.DEVNULL)
        self._objects = ObjectReader(reader)  # first, so that the two processes start together
        found = self._run(("rev-parse", *REV_PARSE_ARGS))
        if found.returncode:
            raise _no_repository(start, found.stderr)
        top, git_dir, common_dir, hooks, shallow, head, *_ = os.fsdecode(found.stdout).split("\n")
        self.top = Path(top)
        self.git_dir = (start / git_dir).resolve()
        self.common_dir = (start / common_dir).resolve()
        self.hooks_dir = Path(os.path.normpath(start / hooks))
        self.head_ref = head  # "HEAD" if it is detached, and empty before the first commit
        self.is_shallow = shallow == "true"
        self.state_dir = self.git_dir / "warmstart"
        self.cache = Cache(self.common_dir / "warmstart" / "cache")

    @classmethod
    def find(cls, start: str | Path = ".") -> "Repo":
        """The repository around `start`. Only for "." do the variables of a git hook apply."""
        env = dict(os.environ) if start == "." else without_repository()
        return cls(Path(start).absolute(), env)

    def git(self, *args: str, input: bytes = b"") -> str:
        """What git prints, less the last newline. A failure is an error."""
        done = self._run(args, input)
        if done.returncode:
            raise WarmstartError(
                f"`git {args[0]}` failed: {done.stderr.decode(errors='replace').strip()}",
                "put right what git reports, then run this again",
            )
        return os.fsdecode(done.stdout).removesuffix("\n")

    def try_git(self, *args: str, input: bytes = b"") -> str | None:
        """Like `git`, for a question to which failure is an answer: None."""
        done = self._run(args, input)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def git_z(self, *args: str, input: bytes = b"") -> list[str]:
        """The entries that a git command given `-z` prints."""
        return [path for path in self.git(*args, input=input).split("\0") if path]

    def prefetch(self, *args: str) -> None:
        """Start on a question that will likely be asked, so that git works while Python does."""
        if args not in self._prefetched:
            self._prefetched[args] = _start(self.top, self._env, args)

    def read_object(self, spec: str) -> Object | None:
        """The object that `spec` names, if there is one."""
        return self._objects.read(spec)

    def resolve(self, rev: str) -> str | None:
        """The id of the commit that `rev` names, if there is one."""
        found = self.read_object(f"{rev}^{{commit}}")
        return found.oid if found else None

    def tree(self, oid: str) -> dict[str, TreeEntry]:
        """The entries of a tree, or of a commit's top tree. Do not change the result."""
        if oid not in self._trees:
            found = self.read_object(f"{oid}^{{tree}}")
            self._trees[oid] = parse_tree(found) if found else {}
        return self._trees[oid]

    def work_trees(self) -> list[str]:
        """The top folder of each work tree, this one included. Some may no longer exist."""
        rows = self.git("worktree", "list", "--porcelain").split("\n")
        return [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")]

    @cached_property
    def head(self) -> str | None:
        """The commit that is checked out; None before the first."""
        return self.resolve("HEAD")

    @cached_property
    def empty_tree(self) -> str:
        """The id of the tree with nothing in it, which depends on the hash function."""
        return self.git("hash-object", "-t", "tree", "--stdin")

    def _run(self, args: tuple[str, ...], input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        with self._prefetched.pop(args, None) or _start(self.top, self._env, args) as process:
            out, err = process.communicate(input)
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def __del__(self) -> None:
        for process in self._prefetched.values():
            process.communicate()


class NotARepositoryError(WarmstartError):
    """There is no work tree here."""


def _no_repository(start: Path, stderr: bytes) -> WarmstartError:
    said = stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    return NotARepositoryError(
        f"{start} is not in a git work tree (git says: {said})",
        "change to your repository, or create one with `git init`",
    )


def _start(
    top: Path, env: dict[str, str], args: tuple[str, ...], stderr: int = subprocess.PIPE
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            (*GIT, *args), cwd=top, env=env,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
        )  # fmt: skip
    except (FileNotFoundError, NotADirectoryError):
        if not top.is_dir():
            raise WarmstartError(f"{top} is not a folder", "check the path") from None
        raise WarmstartError("git is not on PATH", "install git") from None
