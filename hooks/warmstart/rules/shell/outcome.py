"""Whether a test command can tell working code from broken code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from warmstart.rules.shell.parse import Command, parse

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


def _keeps_status(commands: list[Command]) -> bool:
    """Might a failure be put by in a variable, to be acted on later?"""
    return any(
        (words[0] in LEAVING and not "".join(words[1:]).isdecimal())
        or "$?" in "".join(words)
        or (before.then in ("&&", "||") and _only_assigns(words))
        for before, (words, _) in pairwise([Command((), ";"), *commands])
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

    def results(self, commands: list[Command]) -> set[bool]:
        status, before = {PASS}, ";"
        for pipeline in _pipelines(commands):
            starts = {"&&": {PASS}, "||": {FAIL}}.get(before, {PASS, FAIL})
            own = self._pipeline(pipeline) if status & starts else set()
            before = pipeline[-1].then
            if self.errexit and before == ";" and FAIL in own:
                self.exits.add(FAIL)
            status = {PASS} if before == "&" else (status - starts) | own
        return self.exits | status

    def _pipeline(self, pipeline: list[Command]) -> set[bool]:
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


def _pipelines(commands: list[Command]) -> Iterator[list[Command]]:
    start = 0
    for end, command in enumerate(commands, 1):
        if command.then != "|":
            yield commands[start:end]
            start = end
