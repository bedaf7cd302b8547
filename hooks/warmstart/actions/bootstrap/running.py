"""Can a newcomer start the project and test it? Running it tells."""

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
from warmstart.rules.shell.script import takes_verbs

PAUSE = 0.1
IN_CONFIG = f"in {CONFIG_PATH}, and commit"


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
        if command is None:
            return Condition(True, "set up twice; there is nothing to start")
        found = self._serve(command, address) if address else self._run_to_end(command)
        return found._replace(evidence=f"set up twice; {found.evidence}")

    def can_test(self) -> Condition:
        """The test command could fail, runs at least one test, and passes."""
        flaws = list(testing.check(self.logbook))
        if fault := self._script_fault("test"):
            return fault
        if broken := [f for f in weigh(self.logbook, flaws) if f.rule == "bootstrap-broken"]:
            return Condition(False, f"{broken[0].path}: {broken[0].message}", broken[0].fix)
        if not self.is_set_up:
            return Condition(False, "not tried, since setup failed", "put setup right first")
        place = f"{flaws[0].path}:{flaws[0].line}" if flaws else ""
        command = self._command("test")
        return self._test(command, place) if command else _no_tests(place)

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
            fix = self._verbless_fix("setup") or f"raise bootstrap.setup_timeout {IN_CONFIG}"
        if self.is_set_up:
            evidence += " when run a second time"
            fix = fix or "make setup safe to run again: `mkdir -p`, `ln -sf`, or skip what is done"
        return failure(self.space, step, evidence, fix)

    def _run_to_end(self, command: Command) -> Condition:
        with self.space.started("start", command.argv) as running:
            code = running.poll(self.limits.start_timeout)
        if code is None:
            evidence = f"`{command.label}` still ran after {self.limits.start_timeout} s"
            fix = f"if it is a server, set bootstrap.ready_port or ready_url {IN_CONFIG}"
            return failure(self.space, "start", evidence, fix)
        evidence = f"`{command.label}` exited with {code}"
        return failure(self.space, "start", evidence) if code else Condition(True, evidence)

    def _serve(self, command: Command, address: Address) -> Condition:
        if address.is_taken():
            evidence = f"port {address.port} was taken before the start, so it would prove nothing"
            return Condition(False, evidence, "stop what listens there, then run this again")
        with self.space.started("start", command.argv) as running:
            answer = _await(running, address, self.limits.start_timeout)
            code = running.poll()
        if code:
            return failure(self.space, "start", f"`{command.label}` exited with {code}")
        if answer.ready:
            return Condition(True, f"{answer.said} after `{command.label}`, which was then stopped")
        evidence = f"{answer.said}, {self.limits.start_timeout} s after `{command.label}`"
        fix = f"correct the server, or its address or bootstrap.start_timeout {IN_CONFIG}"
        return failure(self.space, "start", evidence, fix)

    def _test(self, command: Command, flawed_at: str) -> Condition:
        space, limit = self.space, self.limits.test_timeout
        run = run_tests(command, space.top, space.log("test"), limit, env=space.env)
        evidence = f"`{command.label}`: {run.counts_text}"
        if run.timed_out:
            fix = f"turn off any watch mode, or raise bootstrap.test_timeout {IN_CONFIG}"
            return failure(space, "test", f"`{command.label}` still ran after {limit} s", fix)
        if flawed_at and (run.no_tests or run.counts is None):
            return _no_tests(flawed_at)
        if run.counts is None and (fix := self._verbless_fix("test")):
            return Condition(False, f"{self.logbook.config.paths.init} takes no verbs", fix)
        return Condition(True, evidence) if run.passed else failure(space, "test", evidence)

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

    def _verbless_fix(self, verb: Verb) -> str:
        script = self.logbook.snapshot.read(self.logbook.config.paths.init) or b""
        if self._uses_script(verb) and not takes_verbs(script.decode(errors="replace")):
            return f"set commands.setup, commands.start and commands.test {IN_CONFIG}"
        return ""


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


def _no_tests(place: str) -> Condition:
    return Condition(False, "there are no tests yet", f"write one, and run it from {place}")
