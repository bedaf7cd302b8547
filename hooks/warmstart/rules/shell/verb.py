"""Finding the test command, in each place where it may be written."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from warmstart.rules.shell.outcome import Flaw, flaw, may_stop
from warmstart.rules.shell.parse import Command, parse
from warmstart.rules.shell.script import first_argument

CASE = r"(?m)^[ \t]*case[ \t]+(.*?)[ \t]+in\b"
ARM = r"""(?m)(?:^|;;|\bin\b)[ \t]*\(?(?:[\w"'-]+ *\| *)*["']?test["']?(?: *\| *[\w"'-]+)* *\)"""
BRANCH = r"""(?m)^[ \t]*(?:el)?if +\[\[? +(\S+) +==? +["']?test["']? +\]\]?[; \t\n]+then\b"""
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
    helpers = any(_is_defined(script, command.words[0]) for command in parse(code) or ())
    return Verdict(
        script.count("\n", 0, len(script) - len(code)) + 1,
        flaw(code, errexit=helpers or may_stop(script), pipefail="pipefail" in script),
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
    for subject, offset, closer in _branches(script):
        if (commands := parse(script[offset:])) is not None:
            name = _only_call(commands)
            after = _code(re.split(rf"\b{closer}\b", script[offset:], maxsplit=1)[-1])
            # A branch that only picks a mode for the code below it is no test command.
            is_last = after in ([], ["}", 'main "$@"'])
            if name == "run_test" or (is_last and re.search(first_argument(script), subject)):
                return _function(script, name) or offset
    return _function(script, "test") if _code(script)[-1:] == ['"$@"'] else None


def _branches(script: str) -> Iterator[tuple[str, int, str]]:
    """Wherever something is compared with `test`: what is, the offset, and the closing word."""
    for arm in re.finditer(ARM, script):
        for subject in re.findall(CASE, script[: arm.end()])[-1:]:
            yield subject, arm.end(), "esac"
    for branch in re.finditer(BRANCH, script):
        yield branch[1], branch.end(), "fi"


def _only_call(commands: list[Command]) -> str:
    calls = [command.words for command in commands if command.words != ("shift",)]
    return calls[0][0] if len(calls) == 1 and calls[0][1:] in ((), ('"$@"',)) else ""


def _function(script: str, name: str) -> int | None:
    found = re.search(rf"(?m)^(?:function +)?{re.escape(name)} *(?:\( *\))?\s*\{{", script)
    return found.end() if name and found else None


def _is_defined(script: str, name: str) -> bool:
    """A function of the script's own may end it, as `die` does."""
    return bool(re.search(rf"(?<!\S)(function +{re.escape(name)}\b|{re.escape(name)} *\()", script))


def _code(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line[:1] not in ("", "#")]


def _line_of_key(text: str) -> int:
    found = re.search(r"""(?m)^[^#\n]*?\btest["']?\s*:(?!\w)""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
