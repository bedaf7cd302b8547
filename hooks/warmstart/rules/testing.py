"""Whether the project's test command could ever tell anyone that the code is broken."""

from collections.abc import Iterator
from typing import Any

from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.rules.severity import weigh

PACKAGE = "package.json"
NO_TESTS_YET = 'echo "no tests yet"; exit 5'
MESSAGES = {
    "does nothing": "the test command does nothing, so it always passes",
    "cannot fail": "the test command cannot fail: its exit code is thrown away",
    "no tests": "the project has no tests yet",
}
FIXES = {
    "does nothing": f"run the project's tests there, or until it has some: {NO_TESTS_YET}",
    "cannot fail": "end with the tests: no `|| true`, `| tee`, `&` or other command after them",
    "no tests": "write a test, then replace the whole command at {place} with one that runs it",
}


def check(logbook: Logbook) -> Iterator[Finding]:
    """Judge the config's test command, or else that of `init.sh`."""
    path = logbook.config.paths.init if logbook.config.commands.test is None else CONFIG_PATH
    line, flaw, runs_package, needs = _verdict(logbook, path)
    if flaw:
        yield _finding(path, line, flaw)
    elif needs and not any(map(logbook.snapshot.exists, needs)):
        yield _finding(path, line, "no tests")._replace(fix=f"create {needs[0]}, and one test")
    elif runs_package:
        line, flaw, *_ = _verdict(logbook, PACKAGE)
        if flaw:  # only a warning: such a script is how many packages say that they have no tests
            yield _finding(PACKAGE, line, flaw)._replace(rule="no-tests")


def doubt(logbook: Logbook) -> WarmstartError | None:
    """Why an exit code of 0 would prove nothing, should the output show no counts either."""
    for found in check(logbook):
        if found.rule == "no-tests" or weigh(logbook, [found]):
            return WarmstartError(f"{found.path}:{found.line}: {found.message}", found.fix)
    return missing_verb(logbook, "test")


def missing_verb(logbook: Logbook, verb: str) -> WarmstartError | None:
    """A script of the project's own may not know the verb that it is called with."""
    from warmstart.rules.shell.script import lacks_verb

    path = logbook.config.paths.init
    script = logbook.snapshot.read(path)
    if script is None or getattr(logbook.config.commands, verb) is not None:
        return None
    if not lacks_verb(script.decode(errors="replace"), verb):
        return None
    fix = f"add it, or set `commands: {{{verb}: YOUR COMMAND}}` in {CONFIG_PATH}"
    nothing = "" if verb == "test" else '; "" means that there is nothing to do'
    return WarmstartError(f"{path} has no verb `{verb}`", fix + nothing)


def _verdict(logbook: Logbook, path: str) -> Any:
    text = (logbook.snapshot.read(path) or b"").decode(errors="replace")

    def read() -> object:
        from warmstart.rules.shell import verb

        if path == CONFIG_PATH:
            return verb.in_config(text, logbook.config.commands.test or "")
        return verb.in_package(text) if path == PACKAGE else verb.in_script(text)

    return logbook.repo.cache.remember(f"test {path}", text, read)


def _finding(path: str, line: int, flaw: str) -> Finding:
    fix = FIXES[flaw].format(place=f"{path}:{line}")
    finding = Finding("bootstrap-broken", path, line, MESSAGES[flaw], fix)
    return finding._replace(rule="no-tests") if flaw == "no tests" else finding
