"""`check-bootstrap`: `bootstrap-broken`, `no-tests`."""

import codecs
from collections.abc import Iterator
from typing import Any

from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.fixes import chmod_command, filter_command, missing_file_advice, shell_path
from warmstart.git.history import Change
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook
from warmstart.rules import wiring
from warmstart.rules.finding import Finding, Report, apply_severities

# Whether the project's test command could ever tell anyone that the code is broken.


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


def check_test_command(logbook: Logbook) -> Iterator[Finding]:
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


def why_pass_is_meaningless(logbook: Logbook) -> WarmstartError | None:
    """Why an exit code of 0 would prove nothing, should the output show no counts either."""
    for found in check_test_command(logbook):
        if found.rule == "no-tests" or apply_severities(logbook, [found]):
            return WarmstartError(f"{found.path}:{found.line}: {found.message}", found.fix)
    return missing_verb(logbook, "test")


def missing_verb(logbook: Logbook, verb: str) -> WarmstartError | None:
    """A script of the project's own may not know the verb that it is called with."""
    from warmstart.shell.init_script import lacks_verb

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
        from warmstart.shell.init_script import in_config, in_package, in_script

        if path == CONFIG_PATH:
            return in_config(text, logbook.config.commands.test or "")
        return in_package(text) if path == PACKAGE else in_script(text)

    return logbook.repo.cache.get_or_compute(f"test {path}", text, read)


def _finding(path: str, line: int, flaw: str) -> Finding:
    fix = FIXES[flaw].format(place=f"{path}:{line}")
    finding = Finding("bootstrap-broken", path, line, MESSAGES[flaw], fix)
    return finding._replace(rule="no-tests") if flaw == "no tests" else finding


# The bootstrap contract, as far as reading shows it: `bootstrap-broken` and `no-tests`.


def check_init_script(logbook: Logbook) -> Iterator[Finding]:
    """What would stop a newcomer from starting, testing, or finding the logbook."""
    paths = logbook.config.paths
    for path in (paths.agents, paths.progress, paths.decisions):
        if not logbook.snapshot.exists(path):
            yield _broken(path, 1, *missing_file_advice(logbook.snapshot, path))
    yield from check_script(logbook)
    yield from check_test_command(logbook)


def check_script(logbook: Logbook) -> Iterator[Finding]:
    """Whether `init.sh` can be run at all, unless the config replaces every verb of it."""
    path = logbook.config.paths.init
    if None not in logbook.config.commands:
        return
    script = logbook.snapshot.read(path)
    if script is None:
        yield _broken(path, 1, *missing_file_advice(logbook.snapshot, path))
        return
    if not logbook.snapshot.is_executable(path):
        yield _broken(path, 1, f"{path} is not executable", chmod_command(logbook.snapshot, path))
    if found := _unreadable(logbook, path, script):
        yield found


def _unreadable(logbook: Logbook, path: str, script: bytes) -> Finding | None:
    """Why its interpreter could not read the script."""
    if script.startswith(codecs.BOM_UTF8):
        fix = filter_command(logbook.snapshot, path, "tail -c +4")
        return _broken(path, 1, f"{path} opens with a byte order mark, which hides its `#!`", fix)
    shell, fault = logbook.repo.cache.get_or_compute("script", script, lambda: _syntax(script))
    before, crlf, _ = script.partition(b"\r\n")
    if crlf and (shell or b"\n" not in before):
        fix = filter_command(logbook.snapshot, path, "tr -d '\\r'")
        return _broken(path, before.count(b"\n") + 1, f"{path} has CRLF line endings", fix)
    if fault:
        line, said = fault
        fix = f"correct it until this prints nothing: {shell} -n {shell_path(logbook.repo, path)}"
        return _broken(path, line, f"{shell} cannot read {path}: {said}", fix)
    return None


def _syntax(script: bytes) -> tuple[str | None, tuple[int, str] | None]:
    from warmstart.shell.init_script import shell_of, syntax_error

    shell = shell_of(script.decode(errors="replace"))
    return shell, syntax_error(shell, script) if shell else None


def _broken(path: str, line: int, message: str, fix: str) -> Finding:
    return Finding("bootstrap-broken", path, line, message, fix)


# `stale-command`: a make target, package script or script file that is named is not there.


MANIFESTS = ("package.json", "makefile", ".mk", ".make")


def check_stale_commands(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Judge the agents' file or `init.sh`. A commit that could break no command is let alone."""
    changes = logbook.snapshot.changes if isinstance(logbook.snapshot, Index) else ()
    if not changes or any(_could_break(change, path) for change in changes):
        from warmstart.rules.stale_command import findings

        yield from findings(logbook, path)


def _could_break(change: Change, path: str) -> bool:
    return change.status in "DR" or change.path == path or change.path.lower().endswith(MANIFESTS)


# The rules of the `check-bootstrap` hook.


def check_bootstrap(logbook: Logbook) -> Report:
    """The contract, the wiring, and the commands that `init.sh` and the agents' file name."""
    paths = logbook.config.paths
    findings = [*check_init_script(logbook), *wiring.check_wiring(logbook, local=True)]
    for path in (paths.agents, paths.init):
        findings += check_stale_commands(logbook, path)
    return Report(apply_severities(logbook, findings))
