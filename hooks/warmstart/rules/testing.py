"""Whether the project's test command could ever tell anyone that the code is broken."""

import json
import re
from collections.abc import Iterator

from warmstart.config import CONFIG_PATH
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.rules.shell.outcome import Flaw, flaw
from warmstart.rules.shell.script import find_test_command, flaw_at

NO_TESTS_YET = 'echo "no tests yet"; exit 5'
PACKAGE_SCRIPT = r"\s*(npm|pnpm|yarn)( run)? test\s*(\}|;;|$)"
# The template opens with this line when a stack is chosen before there is any code.
SEEDED_GUARD = r"\s*(test -e [\w.]+ \|\| )+(\{ echo [^;\n]*; )?exit 5(; \})?\n"
MESSAGES = {
    "does nothing": "the test command does nothing, so it always passes",
    "cannot fail": "the test command cannot fail: its exit code is thrown away",
    "no tests": "the project has no tests yet",
}
FIXES = {
    "does nothing": f"run the project's tests there, or until it has some: {NO_TESTS_YET}",
    "cannot fail": "end with the tests: no `|| true`, `| tee`, `&` or other command after them",
    "no tests": "write one test, and put the command that runs it there",
}


def check(logbook: Logbook) -> Iterator[Finding]:
    """Judge the config's test command, or else that of `init.sh`."""
    configured = logbook.config.commands.test
    if configured is None:
        path = logbook.config.paths.init
        script = _text(logbook, path)
        line, code, found, needs = logbook.repo.cache.remember(
            "test", script, lambda: _examine(script)
        )
        if needs and not any(map(logbook.snapshot.exists, needs)):
            yield _finding(path, line, "no tests")._replace(fix=f"create {needs[0]}, and one test")
    else:
        path, code = CONFIG_PATH, configured
        line = _line_of(r"\btest[\"']?\s*:", _text(logbook, path))
        found = flaw(code) if code.strip() else "no tests"
    if found:
        yield _finding(path, line, found)
    elif re.match(PACKAGE_SCRIPT, code):
        yield from _package_script(_text(logbook, "package.json"))


def _examine(script: str) -> tuple[int, str, Flaw | None, list[str]]:
    """The test command's line, the script from there on, its flaw, and the files it waits for."""
    offset = find_test_command(script)
    if offset is None:
        return 1, "", None, []
    guard = re.match(SEEDED_GUARD, script[offset:])
    offset += guard.end() if guard else 0
    code = script[offset:].lstrip()
    line = script.count("\n", 0, len(script) - len(code)) + 1
    return line, code, flaw_at(script, offset), re.findall(r"-e (\S+)", guard[0] if guard else "")


def _package_script(manifest: str) -> Iterator[Finding]:
    """Only a warning: `npm init` writes such a script, and so do many authors with no tests."""
    try:
        scripts = json.loads(manifest)["scripts"]
        found = None if {"pretest", "posttest"} & set(scripts) else flaw(scripts["test"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    if found:
        line = _line_of(r'"test"\s*:', manifest)
        yield _finding("package.json", line, found)._replace(rule="no-tests")


def _finding(path: str, line: int, found: Flaw) -> Finding:
    finding = Finding("bootstrap-broken", path, line, MESSAGES[found], FIXES[found])
    return finding._replace(rule="no-tests") if found == "no tests" else finding


def _text(logbook: Logbook, path: str) -> str:
    return (logbook.snapshot.read(path) or b"").decode(errors="replace")


def _line_of(pattern: str, text: str) -> int:
    found = re.search(rf"(?m)^[^#\n]*?{pattern}", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
