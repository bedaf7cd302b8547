"""Run setup, start and test in a fresh checkout, and suggest a fix when one of them fails."""

import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from warmstart.bootstrap.checkout import Workspace, private_variables
from warmstart.bootstrap.ready import ProbeResult, ServerAddress
from warmstart.bootstrap.result import Condition
from warmstart.checks.contract import (
    FLAW_MESSAGES,
    check_init_script_runnable,
    check_test_command,
    missing_verb_error,
    why_pass_is_meaningless,
)
from warmstart.config import CONFIG_PATH
from warmstart.evidence.log import log_excerpt
from warmstart.evidence.process import ProcessResult, RunningCommand
from warmstart.evidence.run import (
    UNCONFIRMED_FIX,
    UNREADABLE_FIX,
    ProjectCommand,
    Verb,
    project_command,
)
from warmstart.fixes import shell_path
from warmstart.git.history import uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.finding import apply_severities
from warmstart.logbook.store import Logbook
from warmstart.shell.init_script import missing_interpreter

PATH_WORD = r"""(['"`‘]?)([\w.@/+-]*[\w/])"""
NOT_INSTALLED = (
    r"No module named '?([\w-]+)",
    r"Cannot find (?:module|package) ['\"](@?\w[\w./-]*)",
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found",
)

DEFAULT_FIX = "correct what the output shows; if it works for you, compare with a fresh clone"

PROBE_INTERVAL = 0.1
IN_CONFIG = f"in {CONFIG_PATH}, and commit"
NO_TESTS_FIX = "write one test where this command looks for tests, and commit it"


class BootstrapRun:
    """Run the steps of one bootstrap. `announce` receives each command before it starts."""

    def __init__(
        self, logbook: Logbook, workspace: Workspace, announce: Callable[[str], None]
    ) -> None:
        self.logbook = logbook
        self.workspace = workspace
        self.limits = logbook.config.bootstrap
        self.announce = announce
        self.is_set_up = False

    def check_start(self, address: ServerAddress | None) -> Condition:
        """Check that setup passes twice, and that start exits with 0 or serves at `address`."""
        if failure := self._set_up() or self._check_script("start"):
            return failure
        command = self._announce_command("start")
        if command is None and address:
            evidence = f"a server is expected at {address.label}, but the start command is empty"
            fix = f"set commands.start, or remove bootstrap.ready_port or ready_url {IN_CONFIG}"
            return Condition(False, evidence, fix)
        if command is None:
            return Condition(True, "set up twice; there is nothing to start")
        condition = self._serve(command, address) if address else self._run_to_end(command)
        return condition._replace(evidence=f"set up twice; {condition.evidence}")

    def check_test(self) -> Condition:
        """Check that the test command is able to fail, runs at least one test, and passes."""
        if failure := self._check_script("test"):
            return failure
        for finding in apply_severities(self.logbook, check_test_command(self.logbook)):
            if finding.rule == "bootstrap-broken":
                evidence = f"{finding.path}:{finding.line}: {finding.message}"
                return Condition(False, evidence, finding.fix)
        if not self.is_set_up:
            return Condition(False, "not tried, since setup failed", "fix setup first")
        if command := self._announce_command("test"):
            return self._test(command)
        fix = f"write one, then set commands.test to the command that runs it {IN_CONFIG}"
        return Condition(False, FLAW_MESSAGES["no tests"], fix)

    def _set_up(self) -> Condition | None:
        """Run setup twice, and return the failed condition if either run fails."""
        if failure := self._check_script("setup"):
            return failure
        self.workspace.prepare(self.limits.setup_timeout)
        for step in ("setup", "setup-again"):
            if command := self._announce_command("setup"):
                result = self.workspace.run(step, command.argv, self.limits.setup_timeout)
                if result.exit_code:
                    return self._setup_failure(step, command, result)
            self.is_set_up = True
        return None

    def _setup_failure(
        self, step: str, command: ProjectCommand, result: ProcessResult
    ) -> Condition:
        evidence, fix = f"`{command.label}` exited with {result.exit_code}", ""
        script_fix = self._script_fix("setup")
        if result.timed_out:
            evidence = f"`{command.label}` still ran after {result.seconds:.0f} s"
            fix = script_fix or f"raise bootstrap.setup_timeout {IN_CONFIG}"
        if self.is_set_up:
            evidence += " when run a second time"
            fix = fix or "make setup safe to run again: `mkdir -p`, `ln -sf`, or skip what is done"
        return self._failed_step(step, evidence, fix, fallback=script_fix)

    def _run_to_end(self, command: ProjectCommand) -> Condition:
        with self.workspace.start("start", command.argv) as running:
            code = running.poll(self.limits.start_timeout)
        if code is None:
            evidence = f"`{command.label}` still ran after {self.limits.start_timeout} s"
            fix = f"if it is a server, set bootstrap.ready_port or ready_url {IN_CONFIG}"
            return self._failed_step("start", evidence, fix)
        return self._start_exited(command, code)

    def _start_exited(self, command: ProjectCommand, code: int) -> Condition:
        evidence = f"`{command.label}` exited with {code}"
        if code:
            return self._failed_step("start", evidence, fallback=self._script_fix("start"))
        return Condition(True, evidence)

    def _serve(self, command: ProjectCommand, address: ServerAddress) -> Condition:
        """Start a server, wait until it is ready, and stop it."""
        if address.is_in_use():
            evidence = f"port {address.port} was taken before the start, so it would prove nothing"
            return Condition(False, evidence, "stop what listens there, then run this again")
        with self.workspace.start("start", command.argv) as running:
            probe = _wait_until_ready(running, address, self.limits.start_timeout)
            code = running.poll()
        if code:
            return self._start_exited(command, code)
        if probe.ready:
            evidence = f"{probe.message} after `{command.label}`, which was then stopped"
            return Condition(True, evidence)
        evidence = f"{probe.message}, {self.limits.start_timeout} s after `{command.label}`"
        fix = f"correct the server, or its address or bootstrap.start_timeout {IN_CONFIG}"
        return self._failed_step("start", evidence, fix)

    def _test(self, command: ProjectCommand) -> Condition:
        limit = self.limits.test_timeout
        run = self.workspace.run_tests("test", command, self.logbook, limit)
        evidence = f"`{command.label}`: {run.result.counts_text}"
        if run.timed_out:
            fix = f"turn off any watch mode, or raise bootstrap.test_timeout {IN_CONFIG}"
            return self._failed_step("test", f"`{command.label}` still ran after {limit} s", fix)
        uncounted = run.result.no_tests or run.result.counts is None
        if uncounted and (problem := why_pass_is_meaningless(self.logbook)):
            return Condition(False, problem.cause, problem.fix)
        if run.result.passed:
            return Condition(True, evidence)
        if not run.result.failed:  # a runner that is only quiet breaks no contract
            why = "nothing shows that a test passed"
            if run.unreadable:
                why = f"the report cannot be read: {run.unreadable[0]}"
            evidence = f"`{command.label}`: unconfirmed: it exited with 0, but {why}"
            return Condition(True, evidence, UNREADABLE_FIX if run.unreadable else UNCONFIRMED_FIX)
        fallback = NO_TESTS_FIX if run.result.no_tests else ""
        return self._failed_step("test", evidence, fallback=fallback)

    def _announce_command(self, verb: Verb) -> ProjectCommand | None:
        """Return the command for `verb`, and announce it."""
        command = project_command(self.logbook.config, verb)
        if command:
            self.announce(command.label)
        return command

    def _uses_script(self, verb: Verb) -> bool:
        return getattr(self.logbook.config.commands, verb) is None

    def _check_script(self, verb: Verb) -> Condition | None:
        """Return a failed condition if `verb` needs `init.sh` and that script is broken."""
        findings = apply_severities(self.logbook, check_init_script_runnable(self.logbook))
        if findings and self._uses_script(verb):
            return Condition(False, findings[0].message, findings[0].fix)
        return None

    def _script_fix(self, verb: Verb) -> str:
        """Return the fix for a missing interpreter or verb of `init.sh`, or an empty string."""
        path = self.logbook.config.paths.init
        program = missing_interpreter(self.logbook.snapshot.read(path) or b"")
        if program and self._uses_script(verb):
            name = os.path.basename(program)
            return f"{program} is not on this machine: open {path} with `#!/usr/bin/env {name}`"
        missing = missing_verb_error(self.logbook, verb)
        return f"{missing.cause}: {missing.fix}" if missing else ""

    def _failed_step(
        self, step: str, evidence: str, fix: str = "", fallback: str = ""
    ) -> Condition:
        """Return the failed condition for a step, with an excerpt of its output.

        Without a `fix`, the output is searched for something that only the author's machine has.
        `fallback` is the fix if that search finds nothing.
        """
        workspace, repo = self.workspace, self.workspace.repo
        output = log_excerpt(workspace.log(step), failed=True)
        if not fix and workspace.absent_submodules:
            evidence += f", and git could not fetch the submodule {workspace.absent_submodules[0]}"
            fix = "git submodule update --init --recursive"
        if not fix and (cause := next(likely_causes(repo, workspace.top, output), None)):
            fix = _fix_for(repo, cause)
        shown, log = output.replace(str(workspace.top), "."), str(workspace.keep_log(step) or "")
        return Condition(False, evidence, fix or fallback or DEFAULT_FIX, shown, log)


def _wait_until_ready(running: RunningCommand, address: ServerAddress, limit: float) -> ProbeResult:
    """Probe until the server is ready, its command fails, or `limit` seconds pass.

    A command that has exited with 0 may have left its server running in the background.
    """
    while True:
        probe = address.probe(limit - running.seconds)
        if probe.ready or running.poll() or running.seconds >= limit:
            return probe
        time.sleep(PROBE_INTERVAL)


class FailureCause(NamedTuple):
    """Hold what the author has and a fresh checkout lacks: a path, a package or a program."""

    kind: Literal["uncommitted", "ignored", "not installed", "edited"]
    name: str
    variable: str = ""  # the variable that the file sets, if the output names that instead


def likely_causes(repo: Repo, checkout: Path, output: str) -> Iterator[FailureCause]:
    """Yield the causes of a failure that `output` mentions, the likeliest first."""
    output = output.replace(f"{checkout}{os.sep}", "./")
    mentioned = _MentionedFiles(output)
    changes = uncommitted_changes(repo)
    ignored = repo.git_z("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")
    added = [change.path for change in changes if change.status == "A"]
    for path in (*added, *ignored):
        if any(part in mentioned for part in _missing_parts(checkout, path)):
            yield FailureCause("uncommitted" if path in added else "ignored", path.rstrip("/"))
    for file, name, _ in private_variables(repo.top, checkout):
        if name.isupper() and re.search(rf"\b{name}\b", output):
            yield FailureCause("uncommitted" if file in added else "ignored", file, name)
    for pattern in NOT_INSTALLED:
        if match := re.search(pattern, output):
            yield FailureCause("not installed", match[1])
    for change in changes:
        if change.status == "M" and change.path in mentioned:
            yield FailureCause("edited", change.path)


def _missing_parts(checkout: Path, path: str) -> list[str]:
    """Return those of `path` and its parent folders that the fresh checkout lacks."""
    parts = (PurePosixPath(path), *PurePosixPath(path).parents)
    return [str(part) for part in parts if not os.path.lexists(checkout / part)]


class _MentionedFiles:
    """Hold the files that output may refer to. A bare word such as `build` does not count."""

    def __init__(self, output: str) -> None:
        self._output = output
        words = [(quote, word) for quote, word in re.findall(PATH_WORD, output) if word[0] != "/"]
        paths = [word for quote, word in words if quote or "/" in word or "." in word]
        self._names = {name for path in paths for name in path.split("/")}
        self._modules = {re.split(r"[./]", word)[-1] for quote, word in words if quote}

    def __contains__(self, path: str) -> bool:
        file = PurePosixPath(path)
        if " " in file.name and file.name in self._output:  # no single word can match such a name
            return True
        return file.name in self._names or file.stem in self._modules


def _fix_for(repo: Repo, cause: FailureCause) -> str:
    name = cause.name
    if cause.kind == "not installed":
        return f"setup does not install `{name}`: add it to the project's dependencies, or to setup"
    if cause.variable:
        return (
            f"only your own {name} sets {cause.variable}: give it a default, or have setup set it"
        )
    if cause.kind == "ignored":
        return f"your checkout has {name}, which git ignores: have setup create it"
    state = "has changes that are" if cause.kind == "edited" else "is in your checkout, but"
    return f"{name} {state} not committed: git add {shell_path(repo, name)} && git commit"
