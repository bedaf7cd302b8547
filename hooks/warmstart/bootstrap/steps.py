"""Run setup, start and test; explain a failure."""

import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from warmstart.bootstrap.checkout import Workspace, private_settings
from warmstart.bootstrap.ready import Address, Answer
from warmstart.bootstrap.result import Condition
from warmstart.config import CONFIG_PATH
from warmstart.evidence.log import preview
from warmstart.evidence.process import ProcessResult, Running
from warmstart.evidence.run import ProjectCommand, Verb, project_command, run_tests
from warmstart.fixes import shell_path
from warmstart.git.history import uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook
from warmstart.rules import contract
from warmstart.rules.contract import (
    MESSAGES,
    check_test_command,
    missing_verb,
    why_pass_is_meaningless,
)
from warmstart.rules.finding import apply_severities
from warmstart.shell.init_script import absent_interpreter

# Guess from a failed step's output what the author has and a fresh checkout lacks.


WORD = r"""(['"`‘]?)([\w.@/+-]*[\w/])"""
NOT_INSTALLED = (
    r"No module named '?([\w-]+)",
    r"Cannot find (?:module|package) ['\"](@?\w[\w./-]*)",
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found",
)


class Cause(NamedTuple):
    """A path of the author's checkout; or for "not installed", a package or a program."""

    kind: Literal["uncommitted", "ignored", "not installed", "edited"]
    name: str
    setting: str = ""  # the variable that the file sets, if the output names that instead


def causes(repo: Repo, checkout: Path, output: str) -> Iterator[Cause]:
    """What `output` names, the likeliest first."""
    output = output.replace(f"{checkout}{os.sep}", "./")
    named = _Named(output)
    changes = uncommitted(repo)
    ignored = repo.git_z("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")
    added = [change.path for change in changes if change.status == "A"]
    for path in (*added, *ignored):
        if any(part in named for part in _absent(checkout, path)):
            yield Cause("uncommitted" if path in added else "ignored", path.rstrip("/"))
    for file, name, _ in private_settings(repo.top, checkout):
        if name.isupper() and re.search(rf"\b{name}\b", output):
            yield Cause("uncommitted" if file in added else "ignored", file, name)
    for pattern in NOT_INSTALLED:
        yield from (Cause("not installed", name) for name in re.findall(pattern, output)[:1])
    yield from (Cause("edited", c.path) for c in changes if c.status == "M" and c.path in named)


def _absent(checkout: Path, path: str) -> list[str]:
    """`path` and its folders, as far as the fresh checkout lacks them."""
    parts = (PurePosixPath(path), *PurePosixPath(path).parents)
    return [str(part) for part in parts if not os.path.lexists(checkout / part)]


class _Named:
    """The files that output may mean. A bare word such as `build` is prose, not a folder."""

    def __init__(self, output: str) -> None:
        self._output = output
        words = [(quote, word) for quote, word in re.findall(WORD, output) if word[0] != "/"]
        paths = [word for quote, word in words if quote or "/" in word or "." in word]
        self._names = {name for path in paths for name in path.split("/")}
        self._modules = {re.split(r"[./]", word)[-1] for quote, word in words if quote}

    def __contains__(self, path: str) -> bool:
        name, stem = PurePosixPath(path).name, PurePosixPath(path).stem
        return (
            name in self._names or stem in self._modules or (" " in name and name in self._output)
        )


# A failed step as a condition: its output, and the likeliest fix.


IN_GENERAL = "correct what the output shows; if it works for you, compare with a fresh clone"


def failure(
    space: Workspace, step: str, evidence: str, fix: str = "", otherwise: str = ""
) -> Condition:
    """Without a `fix`, the output is searched for what only the author's machine has.

    `otherwise` is the fix if that finds nothing.
    """
    output = preview(space.log(step), failed=True)
    if not fix and space.absent_submodules:
        evidence += f", and git could not fetch the submodule {space.absent_submodules[0]}"
        fix = "git submodule update --init --recursive"
    if not fix and (cause := next(causes(space.repo, space.top, output), None)):
        fix = _remedy(space.repo, cause)
    shown, log = output.replace(str(space.top), "."), str(space.keep_log(step) or "")
    return Condition(False, evidence, fix or otherwise or IN_GENERAL, shown, log)


def _remedy(repo: Repo, cause: Cause) -> str:
    name = cause.name
    if cause.kind == "not installed":
        return f"setup does not install `{name}`: add it to the project's dependencies, or to setup"
    if cause.setting:
        return f"only your own {name} sets {cause.setting}: give it a default, or have setup set it"
    if cause.kind == "ignored":
        return f"your checkout has {name}, which git ignores: have setup create it"
    state = "has changes that are" if cause.kind == "edited" else "is in your checkout, but"
    return f"{name} {state} not committed: git add {shell_path(repo, name)} && git commit"


# Can a newcomer start the project and test it? Running it tells.


PAUSE = 0.1
IN_CONFIG = f"in {CONFIG_PATH}, and commit"
NONE_FOUND = "write one test where this command looks for tests, and commit it"


class BootstrapRun:
    """The steps of one run. `announce` is told of each command before it starts."""

    def __init__(self, logbook: Logbook, space: Workspace, announce: Callable[[str], None]) -> None:
        self.logbook = logbook
        self.space = space
        self.limits = logbook.config.bootstrap
        self.announce = announce
        self.is_set_up = False

    def can_start(self, address: Address | None) -> Condition:
        """Setup passes twice; then the start command exits with 0, or serves at `address`."""
        if fault := self._set_up() or self._script_fault("start"):
            return fault
        command = self._command("start")
        if command is None and address:
            evidence = f"a server is expected at {address.label}, but the start command is empty"
            fix = f"set commands.start, or remove bootstrap.ready_port or ready_url {IN_CONFIG}"
            return Condition(False, evidence, fix)
        if command is None:
            return Condition(True, "set up twice; there is nothing to start")
        found = self._serve(command, address) if address else self._run_to_end(command)
        return found._replace(evidence=f"set up twice; {found.evidence}")

    def can_test(self) -> Condition:
        """The test command could fail, runs at least one test, and passes."""
        if fault := self._script_fault("test"):
            return fault
        for flaw in apply_severities(self.logbook, check_test_command(self.logbook)):
            if flaw.rule == "bootstrap-broken":
                return Condition(False, f"{flaw.path}:{flaw.line}: {flaw.message}", flaw.fix)
        if not self.is_set_up:
            return Condition(False, "not tried, since setup failed", "put setup right first")
        if command := self._command("test"):
            return self._test(command)
        fix = f"write one, then set commands.test to the command that runs it {IN_CONFIG}"
        return Condition(False, MESSAGES["no tests"], fix)

    def _set_up(self) -> Condition | None:
        if fault := self._script_fault("setup"):
            return fault
        self.space.prepare(self.limits.setup_timeout)
        for step in ("setup", "setup-again"):
            if command := self._command("setup"):
                outcome = self.space.run(step, command.argv, self.limits.setup_timeout)
                if outcome.exit_code:
                    return self._setup_failure(step, command, outcome)
            self.is_set_up = True
        return None

    def _setup_failure(
        self, step: str, command: ProjectCommand, outcome: ProcessResult
    ) -> Condition:
        evidence, fix = _ending(command, outcome), ""
        if outcome.timed_out:
            fix = self._script_fix("setup") or f"raise bootstrap.setup_timeout {IN_CONFIG}"
        if self.is_set_up:
            evidence += " when run a second time"
            fix = fix or "make setup safe to run again: `mkdir -p`, `ln -sf`, or skip what is done"
        return failure(self.space, step, evidence, fix, self._script_fix("setup"))

    def _run_to_end(self, command: ProjectCommand) -> Condition:
        with self.space.started("start", command.argv) as running:
            code = running.poll(self.limits.start_timeout)
        if code is None:
            evidence = f"`{command.label}` still ran after {self.limits.start_timeout} s"
            fix = f"if it is a server, set bootstrap.ready_port or ready_url {IN_CONFIG}"
            return failure(self.space, "start", evidence, fix)
        return self._exited(command, code)

    def _exited(self, command: ProjectCommand, code: int) -> Condition:
        evidence = f"`{command.label}` exited with {code}"
        if code:
            return failure(self.space, "start", evidence, otherwise=self._script_fix("start"))
        return Condition(True, evidence)

    def _serve(self, command: ProjectCommand, address: Address) -> Condition:
        if address.is_taken():
            evidence = f"port {address.port} was taken before the start, so it would prove nothing"
            return Condition(False, evidence, "stop what listens there, then run this again")
        with self.space.started("start", command.argv) as running:
            answer = _await(running, address, self.limits.start_timeout)
            code = running.poll()
        if code:
            return self._exited(command, code)
        if answer.ready:
            return Condition(True, f"{answer.said} after `{command.label}`, which was then stopped")
        evidence = f"{answer.said}, {self.limits.start_timeout} s after `{command.label}`"
        fix = f"correct the server, or its address or bootstrap.start_timeout {IN_CONFIG}"
        return failure(self.space, "start", evidence, fix)

    def _test(self, command: ProjectCommand) -> Condition:
        space, limit = self.space, self.limits.test_timeout
        run = run_tests(command, space.top, space.log("test"), limit, env=space.env)
        evidence = f"`{command.label}`: {run.counts_text}"
        if run.timed_out:
            fix = f"turn off any watch mode, or raise bootstrap.test_timeout {IN_CONFIG}"
            return failure(space, "test", f"`{command.label}` still ran after {limit} s", fix)
        if (run.no_tests or run.counts is None) and (
            doubt := why_pass_is_meaningless(self.logbook)
        ):
            return Condition(False, doubt.cause, doubt.fix)
        if run.passed:
            return Condition(True, evidence)
        return failure(space, "test", evidence, otherwise=NONE_FOUND if run.no_tests else "")

    def _command(self, verb: Verb) -> ProjectCommand | None:
        command = project_command(self.logbook.config, verb)
        if command:
            self.announce(command.label)
        return command

    def _uses_script(self, verb: Verb) -> bool:
        return getattr(self.logbook.config.commands, verb) is None

    def _script_fault(self, verb: Verb) -> Condition | None:
        faults = apply_severities(self.logbook, contract.check_script(self.logbook))
        if faults and self._uses_script(verb):
            return Condition(False, faults[0].message, faults[0].fix)
        return None

    def _script_fix(self, verb: Verb) -> str:
        """For a failure that comes of how the script is called. Empty if none is known."""
        path = self.logbook.config.paths.init
        program = absent_interpreter(self.logbook.snapshot.read(path) or b"")
        if program and self._uses_script(verb):
            name = os.path.basename(program)
            return f"{program} is not on this machine: open {path} with `#!/usr/bin/env {name}`"
        missing = missing_verb(self.logbook, verb)
        return f"{missing.cause}: {missing.fix}" if missing else ""


def _await(running: Running, address: Address, limit: float) -> Answer:
    """A command that has exited with 0 may have left its server in the background."""
    while True:
        answer = address.probe(limit - running.seconds)
        if answer.ready or running.poll() or running.seconds >= limit:
            return answer
        time.sleep(PAUSE)


def _ending(command: ProjectCommand, outcome: ProcessResult) -> str:
    if outcome.timed_out:
        return f"`{command.label}` still ran after {outcome.seconds:.0f} s"
    return f"`{command.label}` exited with {outcome.exit_code}"
