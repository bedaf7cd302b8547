"""Can a newcomer start the project and test it? Running it tells."""

import os
import time
from collections.abc import Callable

from warmstart.actions.bootstrap.failure import failure
from warmstart.actions.bootstrap.proof import Condition
from warmstart.config import CONFIG_PATH
from warmstart.evidence.bootstrap.ready import Address, Answer
from warmstart.evidence.bootstrap.workspace import Workspace
from warmstart.evidence.commands import Command, Verb, project_command
from warmstart.evidence.process import Outcome, Running
from warmstart.evidence.testrun import run_tests
from warmstart.logbook.store import Logbook
from warmstart.rules import contract, testing
from warmstart.rules.severity import weigh
from warmstart.rules.shell.script import absent_interpreter

PAUSE = 0.1
IN_CONFIG = f"in {CONFIG_PATH}, and commit"
NONE_FOUND = "write one test where this command looks for tests, and commit it"


class Trial:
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
        for flaw in weigh(self.logbook, testing.check(self.logbook)):
            if flaw.rule == "bootstrap-broken":
                return Condition(False, f"{flaw.path}:{flaw.line}: {flaw.message}", flaw.fix)
        if not self.is_set_up:
            return Condition(False, "not tried, since setup failed", "put setup right first")
        if command := self._command("test"):
            return self._test(command)
        fix = f"write one, then set commands.test to the command that runs it {IN_CONFIG}"
        return Condition(False, testing.MESSAGES["no tests"], fix)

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

    def _setup_failure(self, step: str, command: Command, outcome: Outcome) -> Condition:
        evidence, fix = _ending(command, outcome), ""
        if outcome.timed_out:
            fix = self._script_fix("setup") or f"raise bootstrap.setup_timeout {IN_CONFIG}"
        if self.is_set_up:
            evidence += " when run a second time"
            fix = fix or "make setup safe to run again: `mkdir -p`, `ln -sf`, or skip what is done"
        return failure(self.space, step, evidence, fix, self._script_fix("setup"))

    def _run_to_end(self, command: Command) -> Condition:
        with self.space.started("start", command.argv) as running:
            code = running.poll(self.limits.start_timeout)
        if code is None:
            evidence = f"`{command.label}` still ran after {self.limits.start_timeout} s"
            fix = f"if it is a server, set bootstrap.ready_port or ready_url {IN_CONFIG}"
            return failure(self.space, "start", evidence, fix)
        return self._exited(command, code)

    def _exited(self, command: Command, code: int) -> Condition:
        evidence = f"`{command.label}` exited with {code}"
        if code:
            return failure(self.space, "start", evidence, otherwise=self._script_fix("start"))
        return Condition(True, evidence)

    def _serve(self, command: Command, address: Address) -> Condition:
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

    def _test(self, command: Command) -> Condition:
        space, limit = self.space, self.limits.test_timeout
        run = run_tests(command, space.top, space.log("test"), limit, env=space.env)
        evidence = f"`{command.label}`: {run.counts_text}"
        if run.timed_out:
            fix = f"turn off any watch mode, or raise bootstrap.test_timeout {IN_CONFIG}"
            return failure(space, "test", f"`{command.label}` still ran after {limit} s", fix)
        if (run.no_tests or run.counts is None) and (doubt := testing.doubt(self.logbook)):
            return Condition(False, doubt.cause, doubt.fix)
        if run.passed:
            return Condition(True, evidence)
        return failure(space, "test", evidence, otherwise=NONE_FOUND if run.no_tests else "")

    def _command(self, verb: Verb) -> Command | None:
        command = project_command(self.logbook.config, verb)
        if command:
            self.announce(command.label)
        return command

    def _uses_script(self, verb: Verb) -> bool:
        return getattr(self.logbook.config.commands, verb) is None

    def _script_fault(self, verb: Verb) -> Condition | None:
        faults = weigh(self.logbook, contract.check_script(self.logbook))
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
        missing = testing.missing_verb(self.logbook, verb)
        return f"{missing.cause}: {missing.fix}" if missing else ""


def _await(running: Running, address: Address, limit: float) -> Answer:
    """A command that has exited with 0 may have left its server in the background."""
    while True:
        answer = address.probe(limit - running.seconds)
        if answer.ready or running.poll() or running.seconds >= limit:
            return answer
        time.sleep(PAUSE)


def _ending(command: Command, outcome: Outcome) -> str:
    if outcome.timed_out:
        return f"`{command.label}` still ran after {outcome.seconds:.0f} s"
    return f"`{command.label}` exited with {outcome.exit_code}"
