"""Analyse an `init.sh` without running it: its syntax, its verbs and its test command."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from typing import Literal, NamedTuple

from warmstart.shell.effects import command_effect
from warmstart.shell.tokenize import ShellCommand, parse_command_list

_SYNTAX_CHECK_FLAGS = {
    "sh": ("-n",), "dash": ("-n",), "ash": ("-n",), "ksh": ("-n",), "mksh": ("-n",),
    "bash": ("-O", "extglob", "-n"),  # `-n` does not run the script's own `shopt -s extglob`
    "zsh": ("-f", "-n"),
}  # fmt: skip
# `name=$1`
_ARGUMENT_COPY = r"""\b(\w+)=["']?\$\{?1\b"""
_COMPARISON = r"\bcase\s+\S+\s+in\b|\[ [^]\n]* \]"
_COMMENT_OR_ECHO = r"(?m)^[ \t]*#.*|\b(echo|printf)\b[^;&|\n]*"
# Ways to handle the arguments without naming `$1`.
_INDIRECT_ARGUMENTS = r"(?m)\$\{?[@*]|\b(getopts|shift)\b|\bfor \w+\s*(;|do\b)|^\s*(\.|source) "
_ANY_ARGUMENT = r"\$\{?[@*1-9]"
_MORE_ARGUMENTS = r"\$\{?[@*2-9]"

Flaw = Literal["does nothing", "cannot fail", "no tests"]

_NO_OPS = ("true", ":", "echo", "printf", "cd", "pwd", "export", "shift", "sleep", "set")
_PASSES = r"(/usr)?(/bin/)?(true|:|echo|printf)( (?!.*(\$[(?]|`)).*)?|(exit|return) 0"
_FAILS = r"false|(exit|return) [1-9]\d*"
_LEAVES_SCRIPT = ("exit", "return", "exec", "eval")

_CASE = r"(?m)^[ \t]*case[ \t]+(.*?)[ \t]+in\b"
_TEST_CASE_ARM = (
    r"""(?m)(?:^|;;|\bin\b)[ \t]*\(?(?:[\w"'-]+ *\| *)*["']?test["']?(?: *\| *[\w"'-]+)* *\)"""
)
_TEST_IF_BRANCH = (
    r"""(?m)^[ \t]*(?:el)?if +\[\[? +(\S+) +==? +["']?test["']? +\]\]?[; \t\n]+then\b"""
)
_PACKAGE_SCRIPT = r"\s*(npm|pnpm|yarn)( run)? test( --[\w=-]*)*( \"\$@\")?\s*(\}|;;|$)"
# The template opens with this line when a stack is chosen before there is any code.
_SEEDED_GUARD = r"\s*(test -e [\w.]+ \|\| )+(\{ echo [^;\n]*; )?exit 5(; \})?\n"


class SyntaxProblem(NamedTuple):
    """Hold a shell's syntax error and its line."""

    line: int
    message: str


class CommandAnalysis(NamedTuple):
    """Hold where a test command is and what is wrong with it. The defaults mean "unknown"."""

    line: int = 1
    flaw: Flaw | None = None
    runs_package: bool = False  # it only calls the `test` script of package.json
    guard_files: tuple[str, ...] = ()  # it has no tests until one of these files exists


def script_shell(text: str) -> str | None:
    """Return the shell that runs the script, or None if it is in another language."""
    if not text.startswith("#!"):
        return "sh"
    words = text[2:].partition("\n")[0].split()
    names = [os.path.basename(word) for word in words if not word.startswith("-")]
    name = next((name for name in names if name != "env" and "=" not in name), None)
    return name if name in _SYNTAX_CHECK_FLAGS else None


def missing_interpreter(script: bytes) -> str | None:
    """Return the program that `#!` names, if it is not installed.

    A shell reports this case misleadingly, as if the script itself were missing.
    """
    match = re.match(rb"#! *(/\S+)", script)
    if match and os.name == "posix" and not os.path.exists(match[1]):
        return os.fsdecode(match[1])
    return None


def find_syntax_error(shell: str, script: bytes) -> SyntaxProblem | None:
    """Return the first error that `shell -n` reports. A missing shell reports none."""
    try:
        result = subprocess.run(
            [shell, *_SYNTAX_CHECK_FLAGS[shell]],
            input=script,
            capture_output=True,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
        )
    except OSError:
        return None
    if result.returncode == 0:
        return None
    message = result.stderr.decode(errors="replace").strip().partition("\n")[0]
    match = re.search(r"(\d+): (.*)", message)
    last = max(len(script.splitlines()), 1)
    return SyntaxProblem(min(int(match[1]), last), match[2]) if match else SyntaxProblem(1, message)


def lacks_verb(text: str, verb: str) -> bool:
    """Return whether the script is certain to treat `verb` like any unknown argument."""
    code = re.sub(_COMMENT_OR_ECHO, "", text)
    if script_shell(text) is None or re.search(_INDIRECT_ARGUMENTS, code):
        return False
    argument = _first_argument_pattern(code)
    is_named = re.search(argument, code) and re.search(rf"\b{verb}\b", code)
    has_other_use = re.search(argument, re.sub(f"{_ARGUMENT_COPY}|{_COMPARISON}", "", code))
    return not is_named and not has_other_use


def analyse_init_script(script: str) -> CommandAnalysis:
    """Analyse the `test` verb of an `init.sh`."""
    offset = _test_verb_offset(script)
    if offset is None:
        return CommandAnalysis()
    match = re.match(_SEEDED_GUARD, script[offset:])
    guard = match[0] if match else ""
    code = script[offset + len(guard) :].lstrip()
    return CommandAnalysis(
        line=script.count("\n", 0, len(script) - len(code)) + 1,
        flaw=find_flaw(code),
        runs_package=bool(re.match(_PACKAGE_SCRIPT, code)),
        guard_files=tuple(re.findall(r"-e (\S+)", guard)),
    )


def passes_on_test_arguments(script: str) -> bool:
    """Return whether the `test` verb of an `init.sh` uses the arguments that follow it."""
    if script_shell(script) is None:
        return True
    code = re.sub(r"(?m)^[ \t]*#.*", "", script)
    if (offset := _test_verb_offset(code)) is None:
        return bool(re.search(_MORE_ARGUMENTS, code))
    body = re.split(r"(?m)^\}|;;", code[offset:], maxsplit=1)[0]
    call_drops_them = re.search(r"\brun_test\s*(;|$)", code, re.MULTILINE)
    return bool(re.search(_ANY_ARGUMENT, body)) and not call_drops_them


def with_arguments(command: str) -> str:
    """Return a command line that uses its arguments, or "" if it is not clear where they belong.

    They are never added to a list or a pipeline: its last command may be `rm` or `tee`.
    """
    if re.search(_ANY_ARGUMENT, re.sub("'[^']*'", "", command)):
        return command
    if "#" in command or not (commands := parse_command_list(command)):
        return ""
    *before, last = commands
    only_prepares = all(_is_no_op(step) and step.operator != "|" for step in before)
    if not only_prepares or not command.endswith(last.words[-1]):
        return ""
    separator = " --" if "npm" in last.words and "--" not in last.words else ""
    return f'{command}{separator} "$@"'


def analyse_config_command(config: str, command: str) -> CommandAnalysis:
    """Analyse `command`, the value of `commands.test` in the text `config`."""
    flaw = find_flaw(command) if command.strip() else "no tests"
    return CommandAnalysis(_test_key_line(config), flaw, bool(re.match(_PACKAGE_SCRIPT, command)))


def analyse_package_script(manifest: str) -> CommandAnalysis:
    """Analyse the `test` script of a package.json, unless another script runs with it."""
    try:
        scripts = json.loads(manifest)["scripts"]
        flaw = None if {"pretest", "posttest"} & set(scripts) else find_flaw(scripts["test"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return CommandAnalysis()
    return CommandAnalysis(_test_key_line(manifest), flaw)


def misdirects_arguments(manifest: str, name: str) -> bool:
    """Return whether arguments to a script of a package.json would go to the wrong command.

    npm appends them to the last one, which may be `tee` and overwrite the files that they name.
    """
    try:
        scripts = dict(json.loads(manifest)["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
    while isinstance(script := scripts.pop(name, None), str):
        if not (commands := parse_command_list(script)):
            return "|" in script
        *before, last = (command_effect(" ".join(each.argv)) == "test" for each in commands)
        if before and (commands[-2].operator == "|" or (any(before) and not last)):
            return True
        program, *arguments = commands[-1].argv
        runs_script = program in ("npm", "pnpm", "yarn", "bun")
        name = next((word for word in arguments if runs_script and word in scripts), "")
    return False


def find_flaw(text: str) -> Flaw | None:
    """Return what is plainly wrong with `text` as a test command, whatever the shell's options."""
    commands = parse_command_list(text)
    if commands is None:
        return None
    rest = [each for each in commands if not (_is_no_op(each) or _matches(_PASSES, each))]
    if all(_matches(_FAILS, each) for each in rest):
        return "no tests" if rest else "does nothing"
    return "cannot fail" if _ends_in_or_true(commands[commands.index(rest[0]) :]) else None


def _first_argument_pattern(text: str) -> str:
    """Return a pattern that matches `$1`, or a variable that the script sets to it."""
    return rf"\$\{{?({'|'.join(['1', *re.findall(_ARGUMENT_COPY, text)])})\b"


def _ends_in_or_true(commands: list[ShellCommand]) -> bool:
    """Return whether a final `|| true`, or the like, covers every command before it.

    It does not in `pytest; rm log || true`, where `set -e` may stop the script after the tests.
    """
    *before, last = commands
    is_one_list = all(
        each.operator in ("&&", "||", "|") and each.words[0] not in _LEAVES_SCRIPT
        for each in before
    )
    return bool(before) and is_one_list and before[-1].operator == "||" and _matches(_PASSES, last)


def _matches(pattern: str, command: ShellCommand) -> bool:
    return bool(re.fullmatch(pattern, " ".join(command.words)))


def _is_no_op(command: ShellCommand) -> bool:
    """Return whether a command only prints or prepares, and so tests nothing."""
    name, words = command.words[0], command.words
    if name in (".", "source"):
        return words[-1].rstrip("\"'").endswith("/activate")
    only_assigns = all(re.match(r"\w+=", word) for word in words)
    substitutes = name != "cd" and re.search(r"\$\(|`", " ".join(words))
    return (name in _NO_OPS or only_assigns) and not substitutes


def _test_verb_offset(script: str) -> int | None:
    """Return the offset at which the code of the `test` verb begins, if that is certain."""
    for subject, offset, closing_keyword in _test_branches(script):
        if (commands := parse_command_list(script[offset:])) is None:
            continue
        name = _sole_callee(commands)
        after_branches = re.split(rf"\b{closing_keyword}\b", script[offset:], maxsplit=1)[-1]
        # A branch that only picks a mode for the code below it is no test command.
        is_last = _code_lines(after_branches) in ([], ["}", 'main "$@"'])
        if name == "run_test" or (is_last and re.search(_first_argument_pattern(script), subject)):
            return _function_body_offset(script, name) or offset
    return _function_body_offset(script, "test") if _code_lines(script)[-1:] == ['"$@"'] else None


def _test_branches(script: str) -> Iterator[tuple[str, int, str]]:
    """Yield each branch taken on `test`: the value compared, its offset and its closing keyword."""
    for arm in re.finditer(_TEST_CASE_ARM, script):
        for subject in re.findall(_CASE, script[: arm.end()])[-1:]:
            yield subject, arm.end(), "esac"
    for branch in re.finditer(_TEST_IF_BRANCH, script):
        yield branch[1], branch.end(), "fi"


def _sole_callee(commands: list[ShellCommand]) -> str:
    """Return the name of the one command that `commands` pass on to, or "" if they do more."""
    calls = [command.words for command in commands if command.words != ("shift",)]
    return calls[0][0] if len(calls) == 1 and calls[0][1:] in ((), ('"$@"',)) else ""


def _function_body_offset(script: str, name: str) -> int | None:
    match = re.search(rf"(?m)^(?:function +)?{re.escape(name)} *(?:\( *\))?\s*\{{", script)
    return match.end() if name and match else None


def _code_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line[:1] not in ("", "#")]


def _test_key_line(text: str) -> int:
    match = re.search(r"""(?m)^[^#\n]*?\btest["']?\s*:(?!\w)""", text)
    return text.count("\n", 0, match.start()) + 1 if match else 1
