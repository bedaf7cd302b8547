"""`not-wired`: hook config, launcher, ignored files."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from warmstart.config import CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.fixes import append_command, chmod_command, init_repair_command, missing_file_advice
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.rules.hook_managers import check_installed_hooks

# Whether `.pre-commit-config.yaml` runs our hooks, each at its stage.


STAGES = {
    "check-handoff": "pre-commit",
    "check-bootstrap": "pre-commit",
    "checkpoint": "commit-msg",
}
VALIDATE = f"{LAUNCHER_PATH} pre-commit validate-config {HOOK_CONFIG_PATH}"

Fault = tuple[int, str, str]  # line, message, and fix: with none, seeding again is the fix


def check_hook_config(logbook: Logbook) -> Iterator[Finding]:
    """The verdict is cached by content, so that a commit seldom has to import a YAML parser."""
    repo = logbook.repo
    data = logbook.snapshot.read(HOOK_CONFIG_PATH)
    if data is None:
        yield Finding(
            "not-wired",
            HOOK_CONFIG_PATH,
            1,
            *missing_file_advice(logbook.snapshot, HOOK_CONFIG_PATH),
        )
        return
    for line, message, fix in repo.cache.get_or_compute("hooks", data, lambda: _faults(data)):
        yield Finding(
            "not-wired", HOOK_CONFIG_PATH, line, message, fix or init_repair_command(repo)
        )


def _faults(data: bytes) -> list[Fault]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.allow_duplicate_keys = True  # as pre-commit does
    try:
        return list(_hook_faults(yaml.load(data)))
    except (YAMLError, ValueError, RecursionError, TypeError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        fix = f"correct what this reports: {VALIDATE}"
        return [(mark.line + 1 if mark else 1, "the hook runner cannot read this file", fix)]


def _hook_faults(config: Any) -> Iterator[Fault]:
    hooks = [hook for repo in config["repos"] or () for hook in repo["hooks"]]
    named = {hook["id"]: hook for hook in hooks}
    if absent := [name for name in STAGES if name not in named]:
        yield _line(config, "repos"), f"these hooks are not listed: {', '.join(absent)}", ""
    for name, stage in STAGES.items():
        stages = dict(named.get(name, {})).get("stages")
        if stages and not {stage, stage.removeprefix("pre-")} & set(stages):
            fix = f"replace that setting with: stages: [{stage}]"
            yield _line(named[name], "stages"), f"{name} does not run at {stage}", fix


def _line(mapping: Any, key: str) -> int:
    """A key that was merged in from an anchor has no line of its own."""
    return int((mapping.lc.data or {}).get(key, [mapping.lc.line])[0]) + 1


# Logbook files that git would never offer to commit.


NEXT_HANDOFF = "2000-01-01-branch-0000.md"


def check_ignored_files(logbook: Logbook) -> Iterator[Finding]:
    """A file that is already tracked is safe; the next branch's handoff never is."""
    paths = logbook.config.paths
    files = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    future = f"{paths.handoffs}/{NEXT_HANDOFF}"
    for path, (source, line) in _ignored(logbook.repo, [*files, future]).items():
        what = f"new handoffs in {paths.handoffs}" if path == future else path
        fix = _taking_back(logbook.repo, path, source)
        if _is_shared(source):
            yield Finding("not-wired", source, line, f"git ignores {what}", fix)
        else:
            yield Finding("not-wired", CONFIG_PATH, 1, f"git ignores {what} ({source}:{line})", fix)


def _ignored(repo: Repo, paths: list[str], *options: str) -> dict[str, tuple[str, int]]:
    """Each ignored path, with the file and the line that ignore it."""
    asked = "\0".join(f"./{path}" for path in paths).encode(errors="surrogateescape")
    check_ignore = ("--no-literal-pathspecs", "check-ignore", "-v", "-z", "--stdin")
    said = repo.try_git(*check_ignore, *options, input=asked)
    words = iter((said or "").split("\0"))
    return {
        path.removeprefix("./"): (source, int(line))
        for source, line, pattern, path in zip(words, words, words, words, strict=False)
        if not pattern.startswith("!")
    }


def _taking_back(repo: Repo, path: str, source: str) -> str:
    """Git does not look into an ignored folder: open each, and keep the rest of it ignored."""
    file = source if _is_shared(source) else ".gitignore"
    parts = path.split("/")
    folders = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
    asked = [folder if (repo.top / folder).is_dir() else f"{folder}/" for folder in folders]
    closed = [_pattern(folder, file) for folder in _ignored(repo, asked, "--no-index")]
    lines = [line for folder in closed for line in (f"!{folder}/", f"{folder}/*")]
    last = _pattern(path, file).replace(NEXT_HANDOFF, "*.md")
    return append_command(repo, file, *lines, f"!{last}")


def _pattern(path: str, file: str) -> str:
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{file}"))
    return "/" + re.sub(r"[*?\[\\]", r"\\\g<0>", relative)


def _is_shared(source: str) -> bool:
    """Is it a `.gitignore` of the work tree, and not one user's own list?"""
    return posixpath.basename(source) == ".gitignore" and not re.match(r"/|\w:|\.\./", source)


# `not-wired`: a logbook that nothing checks, that agents are not told of, or that git ignores.


ROUTINE = "Start each session with `.warmstart/run resume`; end it with `.warmstart/run handoff`."
CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION")


def check_wiring(logbook: Logbook, local: bool) -> Iterator[Finding]:
    """With `local`, also whether this clone has its git hooks. Nobody commits in CI."""
    yield from check_hook_config(logbook)
    yield from _launcher(logbook)
    yield from _instructions(logbook)
    yield from check_ignored_files(logbook)
    if local and not _in_ci():
        yield from check_installed_hooks(logbook.repo)


def _launcher(logbook: Logbook) -> Iterator[Finding]:
    if not logbook.snapshot.exists(LAUNCHER_PATH):
        yield Finding(
            "not-wired", LAUNCHER_PATH, 1, *missing_file_advice(logbook.snapshot, LAUNCHER_PATH)
        )
    elif not logbook.snapshot.is_executable(LAUNCHER_PATH):
        fix = chmod_command(logbook.snapshot, LAUNCHER_PATH)
        yield Finding("not-wired", LAUNCHER_PATH, 1, f"{LAUNCHER_PATH} is not executable", fix)


def _instructions(logbook: Logbook) -> Iterator[Finding]:
    paths = logbook.config.paths
    data = logbook.snapshot.read(paths.agents)
    if data is None:
        return
    text = data.replace(b"\0", b"").decode(errors="replace").lower()  # UTF-16 too
    signs = ("warmstart", paths.progress, paths.handoffs, paths.init)
    if not any(sign.lower() in text for sign in signs):
        message = f"{paths.agents} never mentions the logbook, so agents will not read it"
        fix = append_command(logbook.repo, paths.agents, ROUTINE)
        yield Finding("not-wired", paths.agents, 1, message, fix)


def _in_ci() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in CI_VARIABLES)
