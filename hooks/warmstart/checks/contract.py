"""Check the bootstrap contract by reading the project, without running it.

The rules are `bootstrap-broken`, `no-tests` and `stale-command`. The shell readers are imported
only on a cache miss, which keeps them off the path of an ordinary commit.
"""

import codecs
from collections.abc import Iterator
from typing import Any

from warmstart.checks import wiring
from warmstart.checks.gitlab import check_gitlab_workflow
from warmstart.config import CONFIG_PATH, Rule
from warmstart.errors import WarmstartError
from warmstart.fixes import chmod_command, filter_command, missing_file_advice, shell_path
from warmstart.git.history import Change
from warmstart.git.snapshots import Index
from warmstart.logbook.finding import Finding, Report, apply_severities
from warmstart.logbook.store import Logbook

_PACKAGE_JSON = "package.json"
_NO_TESTS_YET = 'echo "no tests yet"; exit 5'
FLAW_MESSAGES = {
    "does nothing": "the test command does nothing, so it always passes",
    "cannot fail": "the test command cannot fail: its exit code is thrown away",
    "no tests": "the test command has no tests to run yet",
}
_FLAW_FIXES = {
    "does nothing": f"run the project's tests there, or until it has some: {_NO_TESTS_YET}",
    "cannot fail": "delete the last `||` and what follows it",
    "no tests": "replace the whole command at {location} with one that runs a test of yours",
}

_MANIFEST_SUFFIXES = ("package.json", "makefile", ".mk", ".make")


def check_bootstrap(logbook: Logbook) -> Report:
    """Check the contract, the wiring, and the commands in the agents' files."""
    findings = [*check_contract(logbook), *wiring.check_wiring(logbook)]
    findings += check_gitlab_workflow(logbook.snapshot)
    findings += check_stale_commands(logbook)
    return Report(apply_severities(logbook, findings))


def check_contract(logbook: Logbook) -> Iterator[Finding]:
    """Yield whatever would stop a newcomer from starting, testing, or finding the logbook."""
    paths = logbook.config.paths
    for path in (paths.agents, paths.progress, paths.decisions):
        if not logbook.snapshot.exists(path):
            yield _broken_finding(path, 1, *missing_file_advice(logbook.snapshot, path))
    yield from check_init_script_runnable(logbook)
    yield from check_test_command(logbook)


def check_init_script_runnable(logbook: Logbook) -> Iterator[Finding]:
    """Check that `init.sh` can be run at all, unless the config replaces all its verbs."""
    path = logbook.config.paths.init
    if None not in logbook.config.commands:
        return
    script = logbook.snapshot.read(path)
    if script is None:
        yield _broken_finding(path, 1, *missing_file_advice(logbook.snapshot, path))
        return
    if not logbook.snapshot.is_executable(path):
        fix = chmod_command(logbook.snapshot, path)
        yield _broken_finding(path, 1, f"{path} is not executable", fix)
    if finding := _check_syntax(logbook, path, script):
        yield finding


def check_test_command(logbook: Logbook) -> Iterator[Finding]:
    """Check that the test command can fail: the config's, or else that of `init.sh`."""
    path = logbook.config.paths.init if logbook.config.commands.test is None else CONFIG_PATH
    analysis = _analyse_test_command(logbook, path)
    guard_files = analysis["guard_files"]
    if analysis["flaw"]:
        yield _flaw_finding(path, analysis["line"], analysis["flaw"])
    elif guard_files and not any(map(logbook.snapshot.exists, guard_files)):
        fix = f"create {guard_files[0]}, and one test"
        yield _flaw_finding(path, analysis["line"], "no tests")._replace(fix=fix)
    elif analysis["runs_package"]:
        script = _analyse_test_command(logbook, _PACKAGE_JSON)
        if script["flaw"]:
            # Only a warning: such a script is how many packages say that they have no tests.
            finding = _flaw_finding(_PACKAGE_JSON, script["line"], script["flaw"])
            yield finding._replace(rule="no-tests")


def why_pass_is_meaningless(logbook: Logbook) -> WarmstartError | None:
    """Return why an exit code of 0 proves nothing, if the output shows no test counts either."""
    for finding in check_test_command(logbook):
        if finding.rule == "no-tests" or apply_severities(logbook, [finding]):
            return WarmstartError(f"{finding.path}:{finding.line}: {finding.message}", finding.fix)
    return missing_verb_error(logbook, "test")


def missing_verb_error(logbook: Logbook, verb: str) -> WarmstartError | None:
    """Return an error if `init.sh` does not handle `verb`, as a project's own script may not."""
    from warmstart.shell.init_script import lacks_verb

    path = logbook.config.paths.init
    script = logbook.snapshot.read(path)
    if script is None or getattr(logbook.config.commands, verb) is not None:
        return None
    if not lacks_verb(script.decode(errors="replace"), verb):
        return None
    fix = f"add it, or set `commands: {{{verb}: YOUR COMMAND}}` in {CONFIG_PATH}"
    if verb != "test":
        fix += '; "" means that there is nothing to do'
    return WarmstartError(f"{path} has no verb `{verb}`", fix)


def check_stale_commands(logbook: Logbook) -> Iterator[Finding]:
    """Check the commands in the agents' files, unless the commit can break none."""
    changes = logbook.snapshot.changes if isinstance(logbook.snapshot, Index) else ()
    if changes and not any(map(_could_break_commands, changes)):
        return
    from warmstart.checks.stale_command import check_commands_in_file

    for path in (logbook.config.paths.agents, *logbook.nested_agents_paths):
        yield from check_commands_in_file(logbook, path)


def _analyse_test_command(logbook: Logbook, path: str) -> Any:
    """Return the `CommandAnalysis` of the test command in `path`, as a cached dict."""
    text = (logbook.snapshot.read(path) or b"").decode(errors="replace")
    # In the gate, the config is the base's, so its command may not be the one in `text`.
    command = logbook.config.commands.test or ""

    def analyse() -> object:
        from warmstart.shell import init_script

        if path == CONFIG_PATH:
            return init_script.analyse_config_command(text, command)._asdict()
        if path == _PACKAGE_JSON:
            return init_script.analyse_package_script(text)._asdict()
        return init_script.analyse_init_script(text)._asdict()

    return logbook.repo.cache.get_or_compute(f"test {path} {command!r}", text, analyse)


def _flaw_finding(path: str, line: int, flaw: str) -> Finding:
    fix = _FLAW_FIXES[flaw].format(location=f"{path}:{line}")
    rule: Rule = "no-tests" if flaw == "no tests" else "bootstrap-broken"
    return Finding(rule, path, line, FLAW_MESSAGES[flaw], fix)


def _check_syntax(logbook: Logbook, path: str, script: bytes) -> Finding | None:
    """Return a finding if the script's interpreter could not read it."""
    if script.startswith(codecs.BOM_UTF8):
        fix = filter_command(logbook.snapshot, path, "tail -c +4")
        message = f"{path} opens with a byte order mark, which hides its `#!`"
        return _broken_finding(path, 1, message, fix)
    shell, error = logbook.repo.cache.get_or_compute(
        "script", script, lambda: _shell_and_syntax_error(script)
    )
    before, crlf, _ = script.partition(b"\r\n")
    if crlf and (shell or b"\n" not in before):
        fix = filter_command(logbook.snapshot, path, "tr -d '\\r'")
        return _broken_finding(path, before.count(b"\n") + 1, f"{path} has CRLF line endings", fix)
    if error:
        line, message = error
        fix = f"correct it until this prints nothing: {shell} -n {shell_path(logbook.repo, path)}"
        return _broken_finding(path, line, f"{shell} cannot read {path}: {message}", fix)
    return None


def _shell_and_syntax_error(script: bytes) -> tuple[str | None, tuple[int, str] | None]:
    from warmstart.shell.init_script import find_syntax_error, script_shell

    shell = script_shell(script.decode(errors="replace"))
    return shell, find_syntax_error(shell, script) if shell else None


def _broken_finding(path: str, line: int, message: str, fix: str) -> Finding:
    return Finding("bootstrap-broken", path, line, message, fix)


def _could_break_commands(change: Change) -> bool:
    return change.removes_old_path or change.path.lower().endswith(_MANIFEST_SUFFIXES)
