"""Finding the test command, in each place where it may be written."""

import json
import re
from typing import NamedTuple

from warmstart.rules.shell.outcome import Flaw, flaw, sets_errexit
from warmstart.rules.shell.parse import Command, parse

CASE = r"(?m)^[ \t]*case[ \t]+(.*?)[ \t]+in\b"
ARM = r"""(?m)(?:^|;;|\bin\b)[ \t]*\(?(?:[\w"'-]+ *\| *)*["']?test["']?(?: *\| *[\w"'-]+)* *\)"""
PACKAGE_SCRIPT = r"\s*(npm|pnpm|yarn)( run)? test\s*(\}|;;|$)"
# The template opens with this line when a stack is chosen before there is any code.
SEEDED_GUARD = r"\s*(test -e [\w.]+ \|\| )+(\{ echo [^;\n]*; )?exit 5(; \})?\n"


class Verdict(NamedTuple):
    """Where a test command is, and what is wrong with it. By default, nothing is known."""

    line: int = 1
    flaw: Flaw | None = None
    runs_package: bool = False  # it only calls the `test` script of package.json
    needs: tuple[str, ...] = ()  # it has no tests until one of these files exists


def in_script(script: str) -> Verdict:
    """The verb `test` of an `init.sh`."""
    offset = _find(script)
    if offset is None:
        return Verdict()
    guard = found[0] if (found := re.match(SEEDED_GUARD, script[offset:])) else ""
    code = script[offset + len(guard) :].lstrip()
    return Verdict(
        script.count("\n", 0, len(script) - len(code)) + 1,
        flaw(code, errexit=sets_errexit(script), pipefail="pipefail" in script),
        bool(re.match(PACKAGE_SCRIPT, code)),
        tuple(re.findall(r"-e (\S+)", guard)),
    )


def in_config(config: str, command: str) -> Verdict:
    """`commands.test`, which the text `config` sets to `command`."""
    found = flaw(command) if command.strip() else "no tests"
    return Verdict(_line_of_key(config), found, bool(re.match(PACKAGE_SCRIPT, command)))


def in_package(manifest: str) -> Verdict:
    """The `test` script of a package.json, unless another script runs with it."""
    try:
        scripts = json.loads(manifest)["scripts"]
        found = None if {"pretest", "posttest"} & set(scripts) else flaw(scripts["test"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return Verdict()
    return Verdict(_line_of_key(manifest), found)


def _find(script: str) -> int | None:
    """The offset at which the code of the verb begins, if that is certain."""
    for arm in re.finditer(ARM, script):
        subjects, rest = re.findall(CASE, script[: arm.end()]), script[arm.end() :]
        if subjects and (commands := parse(rest)) is not None:
            name = _only_call(commands)
            dispatches = re.search(r"\$\{?1", subjects[-1]) and _ends_the_script(rest)
            if dispatches or name == "run_test":
                return _function(script, name) or arm.end()
    return None


def _only_call(commands: list[Command]) -> str:
    calls = [command.words for command in commands if command.words != ("shift",)]
    return calls[0][0] if len(calls) == 1 and calls[0][1:] in ((), ('"$@"',)) else ""


def _function(script: str, name: str) -> int | None:
    found = re.search(rf"(?m)^(?:function +)?{re.escape(name)} *(?:\( *\))?\s*\{{", script)
    return found.end() if name and found else None


def _ends_the_script(rest: str) -> bool:
    """An arm that only picks a mode for the code after `esac` is no test command."""
    after = re.split(r"\besac\b", rest, maxsplit=1)[-1]
    return all(line.strip()[:1] in ("", "#") for line in after.splitlines())


def _line_of_key(text: str) -> int:
    found = re.search(r"""(?m)^[^#\n]*?\btest["']?\s*:(?!\w)""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
