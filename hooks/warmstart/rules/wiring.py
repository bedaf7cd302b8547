"""`not-wired`: a logbook that nothing checks, that agents are not told of, or that git ignores."""

import os
from collections.abc import Iterator

from warmstart.config import LAUNCHER_PATH
from warmstart.logbook.store import Logbook
from warmstart.rules import hook_config, ignored, installed, repairs
from warmstart.rules.finding import Finding

ROUTINE = "Start each session with `.warmstart/run resume`; end it with `.warmstart/run handoff`."
CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION")


def check(logbook: Logbook, local: bool) -> Iterator[Finding]:
    """With `local`, also whether this clone has its git hooks. Nobody commits in CI."""
    yield from hook_config.check(logbook)
    yield from _launcher(logbook)
    yield from _instructions(logbook)
    yield from ignored.check(logbook)
    if local and not _in_ci():
        yield from installed.check(logbook.repo)


def _launcher(logbook: Logbook) -> Iterator[Finding]:
    if not logbook.snapshot.exists(LAUNCHER_PATH):
        yield Finding("not-wired", LAUNCHER_PATH, 1, *repairs.missing(logbook, LAUNCHER_PATH))
    elif not logbook.snapshot.is_executable(LAUNCHER_PATH):
        fix = repairs.make_executable(logbook, LAUNCHER_PATH)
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
        fix = repairs.append(logbook.repo, paths.agents, ROUTINE)
        yield Finding("not-wired", paths.agents, 1, message, fix)


def _in_ci() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in CI_VARIABLES)
