"""Which repository, and which revision of it, a project gets warmstart from."""

import json
import os
import re
import subprocess
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git.environment import without_repository
from warmstart.scaffold import origin

HOSTS = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/", "git+": ""}


class Source(NamedTuple):
    """A git URL or an absolute path, and a tag or commit."""

    url: str
    rev: str

    @property
    def is_local(self) -> bool:
        """Whether only this machine can fetch it."""
        return self.url.startswith("file:") or os.path.isabs(self.url)


def git_url(typed: str) -> str:
    """What a person or Copier calls a source, as git would spell it."""
    for prefix, host in HOSTS.items():
        if typed.startswith(prefix):
            typed = host + typed.removeprefix(prefix)
    return typed if ":" in typed else Path(typed).expanduser().resolve().as_posix()


def choose(url: str | None, rev: str | None) -> Source:
    """The revision that is running, from where it was installed, unless told otherwise."""
    running = _running()
    if url is not None:
        url = git_url(url)
        return Source(url, rev or _pick(url, running and running["commit"], newest=False))
    if running is None:
        raise WarmstartError(
            "this warmstart was not built from a git checkout, so it has no revision to pin",
            "run this again with --source URL, naming warmstart's git repository",
        )
    *preferred, last = running["urls"]
    reachable = (each for each in preferred if _git("ls-remote", "--", each, "HEAD") is not None)
    return Source(next(reachable, last), rev or running["commit"])


def newest(pinned: Source) -> Source:
    """The newest release that holds the pinned revision; the source's HEAD if none does."""
    return pinned._replace(rev=_pick(pinned.url, pinned.rev, newest=True))


def commit_of(source: Source) -> str:
    """The full id of a revision that the source is known to have."""
    return _pick(source.url, source.rev, newest=False)


def _pick(url: str, known: str | None, *, newest: bool) -> str:
    with tempfile.TemporaryDirectory() as copy:
        if _git("clone", "-q", "--bare", "--", url, copy) is None:
            raise unreachable(url)
        git = ("--git-dir", copy)
        held = known and _git(*git, "rev-parse", "--verify", "--end-of-options", f"{known}^0")
        if held and not newest:
            return held
        tags = _git(*git, "tag", "--sort=-v:refname", *(("--contains", held) if held else ()))
        releases = re.findall(r"^v?\d+(?:\.\d+)+$", tags or "", re.MULTILINE)
        # A commit, not "HEAD": for that, Copier would take in a local source's uncommitted edits.
        return releases[0] if releases else _git(*git, "rev-parse", "HEAD") or "HEAD"


def unreachable(url: str) -> WarmstartError:
    """The error for a source that git cannot read."""
    return WarmstartError(
        f"cannot fetch warmstart from {url}",
        "check the network and your access, or name another repository with --source URL",
    )


def _running() -> origin.Origin | None:
    installed = json.loads(distribution("warmstart").read_text("direct_url.json") or "{}")
    if commit := installed.get("vcs_info", {}).get("commit_id"):
        return {"commit": commit, "urls": [installed["url"]]}
    record = Path(__file__).with_name(origin.RECORD)
    if record.exists():
        built: origin.Origin = json.loads(record.read_bytes())
        return built
    return origin.describe(Path(__file__).parents[3])  # an editable install


def _git(*args: str) -> str | None:
    done = subprocess.run(
        ("git", *args), env=without_repository(), stdin=subprocess.DEVNULL, capture_output=True
    )
    return None if done.returncode else os.fsdecode(done.stdout).strip()
