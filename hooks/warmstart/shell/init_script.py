"""Syntax check; find the test command; can it fail?."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from warmstart.shell.tokenize import ShellCommand, parse

# What can be said of an `init.sh` from its text.


SYNTAX_CHECKS = {
    "sh": ("-n",), "dash": ("-n",), "ash": ("-n",), "ksh": ("-n",), "mksh": ("-n",),
    "bash": ("-O", "extglob", "-n"),  # `-n` does not run the script's own `shopt -s extglob`
    "zsh": ("-f", "-n"),
}  # fmt: skip
COPY = r"""\b(\w+)=["']?\$\{?1\b"""
COMPARING = r"\bcase\s+\S+\s+in\b|\[ [^]\n]* \]"
SAYING = r"(?m)^[ \t]*#.*|\b(echo|printf)\b[^;&|\n]*"
ELSEWHERE = r"(?m)\$\{?[@*]|\b(getopts|shift)\b|\bfor \w+\s*(;|do\b)|^\s*(\.|source) "


class Fault(NamedTuple):
    """Something wrong at a line of the script."""

    line: int
    what: str


def shell_of(text: str) -> str | None:
    """The shell that runs the script, or None if it is in another language."""
    if not text.startswith("#!"):
        return "sh"
    words = text[2:].partition("\n")[0].split()
    names = [os.path.basename(word) for word in words if not word.startswith("-")]
    name = next((name for name in names if name != "env" and "=" not in name), None)
    return name if name in SYNTAX_CHECKS else None


def absent_interpreter(script: bytes) -> str | None:
    """The program that `#!` names, if it is not there. A shell then says that the script is not."""
    found = re.match(rb"#! *(/\S+)", script)
    is_absent = found and os.name == "posix" and not os.path.exists(found[1])
    return os.fsdecode(found[1]) if found and is_absent else None


def syntax_error(shell: str, script: bytes) -> Fault | None:
    """What `shell -n` objects to. A shell that is not installed objects to nothing."""
    try:
        done = subprocess.run(
            [shell, *SYNTAX_CHECKS[shell]],
            input=script,
            capture_output=True,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
        )
    except OSError:
        return None
    if done.returncode == 0:
        return None
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    found = re.search(r"(\d+): (.*)", said)
    last = max(len(script.splitlines()), 1)
    return Fault(min(int(found[1]), last), found[2]) if found else Fault(1, said)


def first_argument(text: str) -> str:
    """A pattern for `$1`, or for a variable that the script sets to it."""
    return rf"\$\{{?({'|'.join(['1', *re.findall(COPY, text)])})\b"


def lacks_verb(text: str, verb: str) -> bool:
    """Is it certain that the script cannot tell `verb` from a word that it has never heard of?"""
    code = re.sub(SAYING, "", text)
    if shell_of(text) is None or re.search(ELSEWHERE, code):
        return False
    argument = first_argument(code)
    is_named = re.search(argument, code) and re.search(rf"\b{verb}\b", code)
    return not is_named and not re.search(argument, re.sub(f"{COPY}|{COMPARING}", "", code))


# Whether a test command can tell working code from broken code.


Flaw = Literal["does nothing", "cannot fail", "no tests"]

PASS, FAIL = True, False
QUIET = ("true", ":", "echo", "printf", "cd", "pwd", "export", "shift", "sleep", "set")
FILTERS = ("tee", "cat", "head", "tail")
LEAVING = ("exit", "return")
STOPPERS = (
    r"(\bset|^#!\S+)\s.*(?<!\S)(-[A-Za-z]*e|errexit)",
    r"\btrap\s.*\bERR\b",
    r"(^|[;&|])[ \t]*(\.|source)[ \t](?!.*/activate\b)",  # it may set options, or define `die`
)


def flaw(text: str, *, errexit: bool = False, pipefail: bool = False) -> Flaw | None:
    """What is certainly wrong with `text` as a test command, under the given shell options."""
    commands = parse(text)
    if commands is None or _keeps_status(commands):
        return None
    run = _Run(errexit, pipefail)
    results = run.results(commands)
    if not run.worked:
        return "no tests" if FAIL in results else "does nothing"
    return None if FAIL in results else "cannot fail"


def _keeps_status(commands: list[ShellCommand]) -> bool:
    """Might a failure be put by in a variable, to be acted on later?"""
    return any(
        (words[0] in LEAVING and not "".join(words[1:]).isdecimal())
        or "$?" in "".join(words)
        or (before.then in ("&&", "||") and _only_assigns(words))
        for before, (words, _) in pairwise([ShellCommand((), ";"), *commands])
    )


def _only_assigns(words: tuple[str, ...]) -> bool:
    return all(re.match(r"\w+=", word) for word in words)


class _Run:
    """Every way through a list of commands, when each real one may pass or fail."""

    def __init__(self, errexit: bool, pipefail: bool) -> None:
        self.errexit = errexit
        self.pipefail = pipefail
        self.worked = False
        self.exits: set[bool] = set()

    def results(self, commands: list[ShellCommand]) -> set[bool]:
        status, before = {PASS}, ";"
        for pipeline in _pipelines(commands):
            starts = {"&&": {PASS}, "||": {FAIL}}.get(before, {PASS, FAIL})
            own = self._pipeline(pipeline) if status & starts else set()
            before = pipeline[-1].then
            if self.errexit and before == ";" and FAIL in own:
                self.exits.add(FAIL)
            status = {PASS} if before == "&" else (status - starts) | own
        return self.exits | status

    def _pipeline(self, pipeline: list[ShellCommand]) -> set[bool]:
        first, *rest = (command.words for command in pipeline)
        each = [self._command(first)]
        each += [{PASS} if words[0] in FILTERS else self._command(words) for words in rest]
        return set().union(*each) if self.pipefail else each[-1]

    def _command(self, words: tuple[str, ...]) -> set[bool]:
        name, line = re.sub(r"^(/usr)?/bin/", "", words[0]), " ".join(words)
        if name in LEAVING:
            self.exits.add(not words[1].strip("0"))
            return set()
        self.errexit |= name in ("exec", "eval") or may_stop(line)
        self.pipefail |= name == "set" and "pipefail" in line
        if name == "false":
            return {FAIL}
        if _is_quiet(name, words):
            return {PASS}
        self.worked = True
        return {PASS, FAIL}


def may_stop(text: str) -> bool:
    """Might any line of `text` make the shell stop at the first failure?"""
    return any(re.search(pattern, text, re.MULTILINE) for pattern in STOPPERS)


def _is_quiet(name: str, words: tuple[str, ...]) -> bool:
    if name in (".", "source"):
        return words[-1].rstrip("\"'").endswith("/activate")
    substitutes = name != "cd" and re.search(r"\$\(|`", " ".join(words))
    return (name in QUIET or _only_assigns(words)) and not substitutes


def _pipelines(commands: list[ShellCommand]) -> Iterator[list[ShellCommand]]:
    start = 0
    for end, command in enumerate(commands, 1):
        if command.then != "|":
            yield commands[start:end]
            start = end


# Finding the test command, in each place where it may be written.


CASE = r"(?m)^[ \t]*case[ \t]+(.*?)[ \t]+in\b"
ARM = r"""(?m)(?:^|;;|\bin\b)[ \t]*\(?(?:[\w"'-]+ *\| *)*["']?test["']?(?: *\| *[\w"'-]+)* *\)"""
BRANCH = r"""(?m)^[ \t]*(?:el)?if +\[\[? +(\S+) +==? +["']?test["']? +\]\]?[; \t\n]+then\b"""
PACKAGE_SCRIPT = r"\s*(npm|pnpm|yarn)( run)? test\s*(\}|;;|$)"
# The template opens with this line when a stack is chosen before there is any code.
SEEDED_GUARD = r"\s*(test -e [\w.]+ \|\| )+(\{ echo [^;\n]*; )?exit 5(; \})?\n"


class CommandAnalysis(NamedTuple):
    """Where a test command is, and what is wrong with it. By default, nothing is known."""

    line: int = 1
    flaw: Flaw | None = None
    runs_package: bool = False  # it only calls the `test` script of package.json
    needs: tuple[str, ...] = ()  # it has no tests until one of these files exists


def in_script(script: str) -> CommandAnalysis:
    """The verb `test` of an `init.sh`."""
    offset = _find(script)
    if offset is None:
        return CommandAnalysis()
    guard = found[0] if (found := re.match(SEEDED_GUARD, script[offset:])) else ""
    code = script[offset + len(guard) :].lstrip()
    helpers = any(_is_defined(script, command.words[0]) for command in parse(code) or ())
    return CommandAnalysis(
        script.count("\n", 0, len(script) - len(code)) + 1,
        flaw(code, errexit=helpers or may_stop(script), pipefail="pipefail" in script),
        bool(re.match(PACKAGE_SCRIPT, code)),
        tuple(re.findall(r"-e (\S+)", guard)),
    )


def in_config(config: str, command: str) -> CommandAnalysis:
    """`commands.test`, which the text `config` sets to `command`."""
    found = flaw(command) if command.strip() else "no tests"
    return CommandAnalysis(_line_of_key(config), found, bool(re.match(PACKAGE_SCRIPT, command)))


def in_package(manifest: str) -> CommandAnalysis:
    """The `test` script of a package.json, unless another script runs with it."""
    try:
        scripts = json.loads(manifest)["scripts"]
        found = None if {"pretest", "posttest"} & set(scripts) else flaw(scripts["test"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return CommandAnalysis()
    return CommandAnalysis(_line_of_key(manifest), found)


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


def _only_call(commands: list[ShellCommand]) -> str:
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
