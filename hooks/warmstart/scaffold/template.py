"""Choose the revision; call Copier."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.config import ANSWERS_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import without_repository
from warmstart.scaffold import origin
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.terminal import one_line

# Which repository, and which revision of it, a project gets warmstart from.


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


# Running Copier: the template as files in memory, and updates in place.


Answers = dict[str, Any]


class Rendering(NamedTuple):
    """What the template gives a project."""

    files: dict[str, bytes]
    answers: Answers
    source: Source  # its revision as Copier describes it: the tag, if it has one


def read_answers(data: bytes) -> tuple[Source, Answers]:
    """The source and the answers that an answers file records."""
    stored = YamlText(data, ANSWERS_PATH).data
    if not {"_src_path", "_commit"} <= stored.keys():
        raise WarmstartError(
            f"{ANSWERS_PATH} does not say which revision the project was seeded from",
            "restore it from git, or delete it and run: warmstart init --source URL",
        )
    source = Source(git_url(stored["_src_path"]), stored["_commit"])
    return source, {key: value for key, value in stored.items() if not key.startswith("_")}


def render(
    source: Source,
    answers: Answers,
    facts: Answers,
    *,
    defaults: Answers | None = None,
    ask: bool = False,
) -> Rendering:
    """Render away from the project. `facts` are the template's variables that are no questions."""
    import copier

    with tempfile.TemporaryDirectory() as name, _plain_errors(source):
        copier.run_copy(
            f"git+{source.url}", name, {**answers, **facts}, vcs_ref=source.rev,
            user_defaults=defaults, defaults=not ask, quiet=True,
        )  # fmt: skip
        found = sorted(path for path in Path(name).rglob("*") if path.is_file())
        files = {path.relative_to(name).as_posix(): path.read_bytes() for path in found}
    if ANSWERS_PATH not in files:
        raise WarmstartError(f"{source.url} is not warmstart's repository", "check --source")
    described, recorded = read_answers(files[ANSWERS_PATH])
    return Rendering(files, recorded, described)


def update(top: Path, source: Source, answers: Answers) -> None:
    """Merge the template's changes into the files that it owns."""
    import copier

    with _plain_errors(source):
        copier.run_update(
            top, answers, answers_file=ANSWERS_PATH, vcs_ref=source.rev,
            defaults=True, overwrite=True, quiet=True,
        )  # fmt: skip


def parse_answers(pairs: list[str]) -> Answers:
    """The answers in `KEY=VALUE` arguments."""
    answers: Answers = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise WarmstartError(f"`{one_line(pair, 80)}` is no answer", "write -d KEY=VALUE")
        answers[key] = value
    agents = answers.get("agents")
    if agents is not None and not agents.lstrip().startswith(("[", "-")):
        answers["agents"] = [name for name in agents.replace(",", " ").split() if name != "none"]
    return answers


def reject_unknown(given: Mapping[str, Any], rendering: Rendering) -> None:
    """Copier would pass over a misspelt question in silence."""
    if unknown := sorted(given.keys() - rendering.answers.keys()):
        raise WarmstartError(
            f"there is no question `{one_line(unknown[0], 80)}`",
            f"use one of {', '.join(rendering.answers)}",
        )


@contextlib.contextmanager
def _plain_errors(source: Source) -> Iterator[None]:
    from copier.errors import CopierError, ShallowCloneWarning
    from plumbum import ProcessExecutionError  # type: ignore[import-untyped,unused-ignore]

    try:
        with warnings.catch_warnings(action="ignore", category=ShallowCloneWarning):
            yield
    except ProcessExecutionError as error:
        if {"clone", "remote"} & set(error.argv):
            raise unreachable(source.url) from None
        cause = f"git failed on {source.url} at {source.rev}: {one_line(error.stderr, 300)}"
        raise WarmstartError(cause, "name one of its tags or commits with --rev") from None
    except (CopierError, ValueError, TypeError) as error:
        fix = "correct the answer (-d KEY=VALUE) or the revision (--rev) that it names"
        raise WarmstartError(f"Copier says: {one_line(str(error), 400)}", fix) from None
