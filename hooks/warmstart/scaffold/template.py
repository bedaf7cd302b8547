"""Choose the repository and revision of the template, and render or update it with Copier."""

import contextlib
import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal, NamedTuple

from warmstart.config import ANSWERS_PATH, ANSWERS_PATHS
from warmstart.errors import WarmstartError
from warmstart.git.other_repos import git_output
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot
from warmstart.migrate import move_rendered_answers
from warmstart.scaffold.origin import ORIGIN_FILE, Origin, checkout_origin
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.lines import read_text_file
from warmstart.text.terminal import one_line

_URL_SHORTHANDS = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/", "git+": ""}

Answers = dict[str, Any]
Ask = Literal["none", "few", "all"]  # which of the questions


class TemplateSource(NamedTuple):
    """Hold a git URL or an absolute path, and a tag or commit."""

    url: str
    rev: str

    @property
    def is_local(self) -> bool:
        """Return whether only this machine can fetch the URL."""
        return self.url.startswith("file:") or os.path.isabs(self.url)

    @property
    def needs_ssh(self) -> bool:
        """Return whether the URL is `ssh://host/path` or `host:path`."""
        return bool(re.match(r"ssh://|[^:/]{2,}:(?!//)", self.url)) and not self.is_local


def git_url(url: str) -> str:
    """Return a source as git spells it: without Copier's shorthands or a relative path."""
    for prefix, host in _URL_SHORTHANDS.items():
        if url.startswith(prefix):
            url = host + url.removeprefix(prefix)
    return url if ":" in url else Path(url).expanduser().resolve().as_posix()


def choose_source(url: str | None, rev: str | None) -> TemplateSource:
    """Return the source to pin.

    By default it is the running revision, from where it was installed.
    """
    running = _running_origin()
    if url is not None:
        url = git_url(url)
        return TemplateSource(url, rev or commit_of(url, running and running["commit"]))
    if running is None:
        raise WarmstartError(
            "this warmstart was not built from a git checkout, so it has no revision to pin",
            "run this again with --source URL, naming warmstart's git repository",
        )
    *preferred, last = running["urls"]
    reachable = (url for url in preferred if git_output("ls-remote", "--", url, "HEAD") is not None)
    return TemplateSource(next(reachable, last), rev or running["commit"])


def newest_release(pin: TemplateSource) -> TemplateSource:
    """Return the newest release that contains the pinned revision, or else the source's HEAD."""
    with _bare_clone(pin.url) as clone:
        return pin._replace(rev=_newest_release(clone, containing=_find_commit(clone, pin.rev)))


def commit_of(url: str, rev: str | None) -> str:
    """Return the full commit id of `rev`, or the newest release if the repository lacks it."""
    with _bare_clone(url) as clone:
        return _find_commit(clone, rev) or _newest_release(clone)


@contextlib.contextmanager
def _bare_clone(url: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as clone:
        if git_output("clone", "-q", "--bare", "--", url, clone) is None:
            raise _fetch_error(url)
        yield clone


def _find_commit(clone: str, rev: str | None) -> str | None:
    options = ("--verify", "--end-of-options")
    return rev and git_output("--git-dir", clone, "rev-parse", *options, f"{rev}^0")


def _newest_release(clone: str, containing: str | None = None) -> str:
    """Return the tag of the newest release, or the commit at HEAD if there is no release."""
    options = ("--contains", containing) if containing else ()
    tags = git_output("--git-dir", clone, "tag", "--sort=-v:refname", *options)
    releases = re.findall(r"^v?\d+(?:\.\d+)+$", tags or "", re.MULTILINE)
    # Given "HEAD" and not a commit id, Copier would include a local source's uncommitted edits.
    return releases[0] if releases else _find_commit(clone, "HEAD") or "HEAD"


def _fetch_error(url: str) -> WarmstartError:
    return WarmstartError(
        f"cannot fetch warmstart from {url}",
        "check the network and your access. To use another repository, give `init` --source URL, "
        "or, after adopting, change `repo:` in the hook config",
    )


def _running_origin() -> Origin | None:
    """Return where the running warmstart was installed from, if that is known."""
    installed = json.loads(distribution("warmstart").read_text("direct_url.json") or "{}")
    if commit := installed.get("vcs_info", {}).get("commit_id"):
        return {"commit": commit, "urls": [installed["url"]]}
    record = Path(__file__).with_name(ORIGIN_FILE)
    if record.exists():
        built: Origin = json.loads(record.read_bytes())
        return built
    return checkout_origin(Path(__file__).parents[3])  # an editable install


class Rendering(NamedTuple):
    """Hold the files and the answers that the template gives a project."""

    files: dict[str, bytes]
    answers: Answers
    source: TemplateSource  # its revision as Copier describes it: the tag, if it has one


def find_answers(snapshot: Snapshot) -> str | None:
    """Return the path of the project's answers file, if it has one."""
    return next(filter(snapshot.exists, ANSWERS_PATHS), None)


def read_answers(data: bytes, path: str) -> tuple[TemplateSource, Answers]:
    """Return the source and the answers that an answers file records."""
    stored = YamlText(data, path).data
    if not {"_src_path", "_commit"} <= stored.keys():
        raise WarmstartError(
            f"{path} does not say which revision the project was seeded from",
            "restore it from git, or delete it and run: warmstart init --source URL",
        )
    source = TemplateSource(git_url(stored["_src_path"]), stored["_commit"])
    return source, {key: value for key, value in stored.items() if not key.startswith("_")}


def render_template(
    source: TemplateSource,
    answers: Answers,
    variables: Answers,
    *,
    defaults: Answers | None = None,
    ask: Ask = "none",
) -> Rendering:
    """Render the template into memory.

    `variables` are the template's inputs that are not questions.
    """
    import copier  # slow to import, and not needed to install the hooks

    with tempfile.TemporaryDirectory() as folder, _translate_errors(source):
        copier.run_copy(
            f"git+{source.url}", folder, {**answers, **variables}, vcs_ref=source.rev,
            answers_file=ANSWERS_PATH, user_defaults=defaults, defaults=ask == "none", quiet=True,
            ask=["*"] if ask == "all" else [],
        )  # fmt: skip
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    files = move_rendered_answers(files)
    if ANSWERS_PATH not in files:
        raise WarmstartError(f"{source.url} is not warmstart's repository", "check --source")
    rendered_source, recorded = read_answers(files[ANSWERS_PATH], ANSWERS_PATH)
    return Rendering(files, recorded, rendered_source)


def update_from_template(
    repo: Repo, answers_path: str, source: TemplateSource, answers: Answers, exclude: Iterable[str]
) -> None:
    """Merge the template's changes into the files that it owns, except those in `exclude`."""
    import copier  # slow to import, and not needed to install the hooks
    from plumbum import local  # type: ignore[import-untyped,unused-ignore]

    # Copier compares the project with new repositories, which can share objects only of one hash.
    same_hash = local.env(GIT_DEFAULT_HASH=repo.git("rev-parse", "--show-object-format"))
    with _translate_errors(source), same_hash:
        copier.run_update(
            repo.top, answers, answers_file=answers_path, vcs_ref=source.rev,
            exclude=[f"/{path}" for path in exclude], defaults=True, overwrite=True, quiet=True,
        )  # fmt: skip


def parse_answers(pairs: list[str], data_file: str | None = None) -> Answers:
    """Return the answers in a YAML file, overridden by those in `KEY=VALUE` arguments."""
    data = YamlText(read_text_file(data_file).encode(), data_file).data if data_file else {}
    answers = {
        key: "" if value in ("~", "null") else value
        for key, value in data.items()
        if not key.startswith("_")  # so that another project's answers file will do
    }
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise WarmstartError(f"`{one_line(pair, 80)}` is no answer", "write -d KEY=VALUE")
        answers[key] = value
    agents = answers.get("agents")
    if isinstance(agents, str) and not agents.lstrip().startswith(("[", "-")):
        answers["agents"] = [name for name in agents.replace(",", " ").split() if name != "none"]
    return answers


def format_answer(key: str, value: object) -> str:
    """Return the `KEY=VALUE` argument that `parse_answers` reads as this answer."""
    if isinstance(value, list):
        value = ",".join(map(str, value)) or "none"
    return f"{key}={value}"


def reject_unknown_answers(given: Mapping[str, Any], rendering: Rendering) -> None:
    """Raise an error for an answer to no question, which Copier would silently ignore."""
    if unknown := sorted(given.keys() - rendering.answers.keys()):
        raise WarmstartError(
            f"there is no question `{one_line(unknown[0], 80)}`",
            f"use one of {', '.join(rendering.answers)}",
        )


@contextlib.contextmanager
def _translate_errors(source: TemplateSource) -> Iterator[None]:
    """Turn the errors of Copier, and of the git that it runs, into `WarmstartError`."""
    from copier.errors import CopierError, ShallowCloneWarning
    from plumbum import ProcessExecutionError  # type: ignore[import-untyped,unused-ignore]

    try:
        with warnings.catch_warnings(action="ignore", category=ShallowCloneWarning):
            yield
    except ProcessExecutionError as error:
        if {"clone", "remote"} & set(error.argv):
            raise _fetch_error(source.url) from None
        cause = f"git failed on {source.url} at {source.rev}: {one_line(error.stderr, 300)}"
        raise WarmstartError(cause, "name one of its tags or commits with --rev") from None
    except (CopierError, ValueError, TypeError) as error:
        fix = "correct the answer (-d KEY=VALUE) or the revision (--rev) that it names"
        raise WarmstartError(f"Copier says: {one_line(str(error), 400)}", fix) from None
