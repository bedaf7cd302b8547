"""Finding a repository, and running git in it."""

import os
import subprocess
from functools import cached_property, partial
from pathlib import Path

from warmstart.cache import Cache
from warmstart.errors import WarmstartError
from warmstart.git.environment import without_repository
from warmstart.git.objects import Entry, Object, ObjectReader, parse_tree

# Each of these overrides a setting with which a user can change what git prints.
SETTINGS = (
    "color.ui=false", "core.quotePath=false", "diff.relative=false", "log.follow=false",
    "log.showSignature=false", "log.mailmap=false", "i18n.logOutputEncoding=UTF-8",
)  # fmt: skip
GIT = (
    "git", "--no-optional-locks", "--literal-pathspecs",
    *(word for setting in SETTINGS for word in ("-c", setting)),
)  # fmt: skip
FIRST_QUESTIONS = (
    "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks",
    "--is-shallow-repository", "--revs-only", "--symbolic-full-name", "HEAD",
)  # fmt: skip


class Repo:
    """One work tree. It remembers what it has read, so make a new one for each request."""

    def __init__(self, start: Path, env: dict[str, str]) -> None:
        self._env = {name: value for name, value in env.items() if not name.endswith("_PATHSPECS")}
        self._begun: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self._trees: dict[str, dict[str, Entry]] = {}
        self.top = start
        reader = partial(_start, start, self._env, ("cat-file", "--batch"), subprocess.DEVNULL)
        self._objects = ObjectReader(reader)  # first, so that the two processes start together
        found = self._run(("rev-parse", *FIRST_QUESTIONS))
        if found.returncode:
            raise _no_repository(start, found.stderr)
        top, git_dir, common_dir, hooks, shallow, head, *_ = os.fsdecode(found.stdout).split("\n")
        self.top = Path(top)
        self.git_dir = (start / git_dir).resolve()
        self.common_dir = (start / common_dir).resolve()
        self.hooks_dir = Path(os.path.normpath(start / hooks))
        self.head_ref = head  # "HEAD" if it is detached, and empty before the first commit
        self.is_shallow = shallow == "true"
        self.store = self.git_dir / "warmstart"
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

    def ask(self, *args: str, input: bytes = b"") -> str | None:
        """Like `git`, for a question to which failure is an answer: None."""
        done = self._run(args, input)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def paths(self, *args: str, input: bytes = b"") -> list[str]:
        """The entries that a git command given `-z` prints."""
        return [path for path in self.git(*args, input=input).split("\0") if path]

    def begin(self, *args: str) -> None:
        """Start on a question that will likely be asked, so that git works while Python does."""
        if args not in self._begun:
            self._begun[args] = _start(self.top, self._env, args)

    def read_object(self, spec: str) -> Object | None:
        """The object that `spec` names, if there is one."""
        return self._objects.read(spec)

    def resolve(self, rev: str) -> str | None:
        """The id of the commit that `rev` names, if there is one."""
        found = self.read_object(f"{rev}^{{commit}}")
        return found.oid if found else None

    def tree(self, oid: str) -> dict[str, Entry]:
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
        with self._begun.pop(args, None) or _start(self.top, self._env, args) as process:
            out, err = process.communicate(input)
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def __del__(self) -> None:
        for process in self._begun.values():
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
