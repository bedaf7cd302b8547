"""Running Copier: the template as files in memory, and updates in place."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.config import ANSWERS_PATH
from warmstart.errors import WarmstartError
from warmstart.scaffold.source import Source, git_url, unreachable
from warmstart.scaffold.yaml_text import YamlText
from warmstart.text.terminal import one_line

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
