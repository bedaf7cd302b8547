"""Report `not-wired`: a logbook that no hook checks, no agent is told of, or git ignores."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from warmstart.checks.hook_managers import (
    COMBINED_HOOK,
    HOOK_CONFIG_PATHS,
    PREK_CONFIG_PATH,
    check_installed_hooks,
    check_repeated_hooks,
)
from warmstart.config import (
    ANSWERS_PATHS,
    CONFIG_PATH,
    HOOK_CONFIG_PATH,
    LAUNCHER_PATH,
    UNFINISHED_UPDATE,
)
from warmstart.fixes import (
    append_command,
    chmod_command,
    init_repair_command,
    missing_file_advice,
    shell_path,
    warmstart_command,
)
from warmstart.git.repo import Repo
from warmstart.logbook.finding import Finding
from warmstart.logbook.store import Logbook

# The separate hook ids. `check-logbook` and warmstart's own commit-msg hook stand in for them.
HOOK_STAGES = {
    "check-handoff": "pre-commit",
    "check-bootstrap": "pre-commit",
    "checkpoint": "commit-msg",
}

# A line, a message and a fix. An empty fix stands for `init --repair`.
_ConfigProblem = tuple[int, str, str]

_SAMPLE_HANDOFF = "2000-01-01-branch-0000.md"
_CHECK_IGNORE_ARGS = ("--no-literal-pathspecs", "check-ignore", "-v", "-z", "--stdin")

_ROUTINE = "Start each session with `.warmstart/run resume`; end it with `.warmstart/run handoff`."
_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION")


def check_wiring(logbook: Logbook) -> Iterator[Finding]:
    """Yield every `not-wired` finding.

    This clone's git hooks are checked too, except in CI, where nobody commits.
    """
    configs = [path for path in HOOK_CONFIG_PATHS if logbook.snapshot.exists(path)]
    for path in configs or [HOOK_CONFIG_PATH]:
        yield from _check_hook_config(logbook, path)
    yield from _check_launcher(logbook)
    yield from _check_update(logbook)
    yield from _check_instructions(logbook)
    yield from _check_ignored_files(logbook)
    yield from _check_letter_case(logbook)
    if not _in_ci():
        yield from check_installed_hooks(logbook.repo)
        yield from check_repeated_hooks(logbook.repo)


def prefetch_ignored_files(repo: Repo) -> None:
    """Start the git command that `check_wiring` needs."""
    repo.prefetch(*_CHECK_IGNORE_ARGS)


def _check_hook_config(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Check that a hook config runs each of warmstart's hooks at its stage.

    The result is cached by content, so that a commit seldom has to import a parser.
    """
    repo = logbook.repo
    data = logbook.snapshot.read(path)
    if data is None:
        yield Finding("not-wired", path, 1, *missing_file_advice(logbook.snapshot, path))
        return
    problems = repo.cache.get_or_compute(path, data, lambda: _config_problems(path, data))
    for line, message, fix in problems:
        yield Finding("not-wired", path, line, message, fix or init_repair_command(repo))


def _config_problems(path: str, data: bytes) -> list[_ConfigProblem]:
    """Parse a hook config and return its problems."""
    # Slow to import, and needed only when the cache misses.
    import tomllib

    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.allow_duplicate_keys = True  # as pre-commit does
    is_toml = path == PREK_CONFIG_PATH
    try:
        return list(_hook_problems(tomllib.loads(data.decode()) if is_toml else yaml.load(data)))
    except (YAMLError, ValueError, RecursionError, TypeError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        runner = "prek" if is_toml else f"{LAUNCHER_PATH} pre-commit"
        fix = f"correct what this reports: {runner} validate-config {path}"
        return [(mark.line + 1 if mark else 1, "the hook runner cannot read this file", fix)]


def _hook_problems(config: Any) -> Iterator[_ConfigProblem]:
    hooks = [hook for repo in config["repos"] or () for hook in repo["hooks"]]
    hooks_by_id = {hook["id"]: hook for hook in hooks}
    lists_separate_ids = "check-handoff" in hooks_by_id or "check-bootstrap" in hooks_by_id
    is_separate = lists_separate_ids and COMBINED_HOOK not in hooks_by_id
    expected = HOOK_STAGES if is_separate else {COMBINED_HOOK: "pre-commit"}
    if missing := [name for name in expected if name not in hooks_by_id]:
        yield _key_line(config, "repos"), f"these hooks are not listed: {', '.join(missing)}", ""
    for name, stage in expected.items():
        stages = dict(hooks_by_id.get(name, {})).get("stages")
        if stages and not {stage, stage.removeprefix("pre-")} & set(stages):
            fix = f"remove its `stages`, or add {stage} to them"
            yield _key_line(hooks_by_id[name], "stages"), f"{name} does not run at {stage}", fix


def _key_line(mapping: Any, key: str) -> int:
    """Return the line of `key`, or of the mapping if the key was merged in from an anchor."""
    if not hasattr(mapping, "lc"):  # tomllib keeps no positions
        return 1
    line, *_ = (mapping.lc.data or {}).get(key, [mapping.lc.line])
    return int(line) + 1


def _check_ignored_files(logbook: Logbook) -> Iterator[Finding]:
    """Report the logbook files that git ignores.

    A tracked file is never reported. The next branch's handoff is checked under a sample name.
    """
    paths = logbook.config.paths
    files = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    future = f"{paths.handoffs}/{_SAMPLE_HANDOFF}"
    for path, (source, line) in _ignore_sources(logbook.repo, [*files, future]).items():
        subject = f"new handoffs in {paths.handoffs}" if path == future else path
        fix = _unignore_command(logbook.repo, path, source)
        if _is_shared(source):
            yield Finding("not-wired", source, line, f"git ignores {subject}", fix)
        else:
            message = f"git ignores {subject} ({source}:{line})"
            yield Finding("not-wired", CONFIG_PATH, 1, message, fix)


def _ignore_sources(repo: Repo, paths: list[str], *options: str) -> dict[str, tuple[str, int]]:
    """Return each ignored path, with the file and the line that ignore it."""
    query = "\0".join(f"./{path}" for path in paths).encode(errors="surrogateescape")
    output = repo.try_git(*_CHECK_IGNORE_ARGS, *options, input=query)
    fields = iter((output or "").split("\0"))
    return {
        path.removeprefix("./"): (source, int(line))
        for source, line, pattern, path in zip(fields, fields, fields, fields, strict=False)
        if not pattern.startswith("!")
    }


def _unignore_command(repo: Repo, path: str, source: str) -> str:
    """Return the command that makes git stop ignoring `path`.

    Git does not look into an ignored folder, so include each again and ignore the rest of it.
    """
    file = source if _is_shared(source) else ".gitignore"
    parts = path.split("/")
    folders = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
    query = [folder if (repo.top / folder).is_dir() else f"{folder}/" for folder in folders]
    ignored_folders = [
        _ignore_pattern(folder, file) for folder in _ignore_sources(repo, query, "--no-index")
    ]
    lines = [line for folder in ignored_folders for line in (f"!{folder}/", f"{folder}/*")]
    last = _ignore_pattern(path, file).replace(_SAMPLE_HANDOFF, "*.md")
    return append_command(repo, file, *lines, f"!{last}")


def _ignore_pattern(path: str, file: str) -> str:
    """Return the pattern that matches only `path` in the ignore file `file`."""
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{file}"))
    return "/" + re.sub(r"[*?\[\\]", r"\\\g<0>", relative)


def _is_shared(source: str) -> bool:
    """Return whether `source` is a `.gitignore` of the work tree, and not one user's own list."""
    return posixpath.basename(source) == ".gitignore" and not re.match(r"/|\w:|\.\./", source)


def _check_letter_case(logbook: Logbook) -> Iterator[Finding]:
    """Report a second handoff folder whose name differs only in letter case.

    With both `Docs/` and `docs/` in git, a file system that ignores case puts new files in one.
    """
    repo, folder = logbook.repo, logbook.config.paths.handoffs
    for other in logbook.snapshot.spellings(folder)[1:2]:
        message = f"git has both {folder} and {other}, and handoffs in the second are not read"
        old, new = shell_path(repo, folder), shell_path(repo, other)
        fix = f"git mv -k {old}/* {new} && {{ rmdir {old} 2>/dev/null || :; }}"
        yield Finding("not-wired", CONFIG_PATH, 1, message, fix)


def _check_launcher(logbook: Logbook) -> Iterator[Finding]:
    """Report a launcher that is missing or not executable."""
    if not logbook.snapshot.exists(LAUNCHER_PATH):
        message, fix = missing_file_advice(logbook.snapshot, LAUNCHER_PATH)
        yield Finding("not-wired", LAUNCHER_PATH, 1, message, fix)
    elif not logbook.snapshot.is_executable(LAUNCHER_PATH):
        fix = chmod_command(logbook.snapshot, LAUNCHER_PATH)
        yield Finding("not-wired", LAUNCHER_PATH, 1, f"{LAUNCHER_PATH} is not executable", fix)


def _check_update(logbook: Logbook) -> Iterator[Finding]:
    """Report an update that has reached only the files which Copier writes."""
    for path in ANSWERS_PATHS:
        if found := re.search(UNFINISHED_UPDATE, logbook.snapshot.read(path) or b""):
            message = "the update is unfinished: hooks, settings or instructions may be out of date"
            fix = warmstart_command(logbook.repo, "update", "--rev", found[1].decode("latin-1"))
            yield Finding("not-wired", path, 1, message, fix)


def _check_instructions(logbook: Logbook) -> Iterator[Finding]:
    """Report an instructions file that never mentions the logbook."""
    paths = logbook.config.paths
    data = logbook.read(paths.agents)
    if data is None:
        return
    text = data.replace(b"\0", b"").decode(errors="replace").lower()  # UTF-16 too
    mentions = ("warmstart", paths.progress, paths.handoffs, paths.init)
    if not any(mention.lower() in text for mention in mentions):
        message = f"{paths.agents} never mentions the logbook, so agents will not read it"
        fix = append_command(logbook.repo, paths.agents, _ROUTINE)
        yield Finding("not-wired", paths.agents, 1, message, fix)


def _in_ci() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES)
