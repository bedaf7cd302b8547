"""What a command needs from the repository: a make target, a package script or a script file."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from warmstart.rules.staleness.shell import Command, within

_NAME = r"[a-z0-9](?:[\w:-]{0,80}[a-z0-9])?"
_PROSE = ("sure", "a", "an", "the", "it", "this", "that", "your", "changes", "target", "foo")
_INTERPRETERS = r"(?:ba|z|da)?sh|source|\.|python[\d.]*|node|ruby|perl|php|pwsh|tsx|ts-node"
_RUNNERS = ("uv", "poetry", "pdm", "pipenv")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_HARMLESS = r"-s|--silent|-k|-B|-j\S*|--jobs=\S+|--no-print-directory"
_ELSEWHERE = r"-[wrFgf]|-ws|--(?:workspace|filter|recursive|if-present|global|file|makefile)\S*"

# But for these, `yarn x` and `pnpm x` may also mean a program that a dependency brings.
_USUAL_SCRIPTS = ("test", "start", "build", "dev", "lint", "typecheck", "format")
_VERBS = (
    "add audit bin cache check ci clean config create dedupe deploy dlx doctor env exec explain "
    "fetch help i import info init install licenses link list login logout ls node npm outdated "
    "pack patch plugin prune publish rebuild remove restart root search server set setup stage "
    "store tag unlink unplug up update upgrade version why workspace workspaces"
)


class Need(NamedTuple):
    """`name` is a target or script in `folder`, or for a file its whole path.

    A `doubtful` need may be none at all, and counts only if history shows that it was once met.
    """

    line: int
    kind: Literal["make target", "package script", "script"]
    name: str
    folder: str = ""
    pinned: bool = False
    doubtful: bool = False


def needs(command: Command) -> Iterator[Need]:
    """What `command` needs, as far as that can be told without running it."""
    words = command.words
    if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:]:
        words = ["python", *words[2:]] if words[2].endswith(".py") else words[2:]
    if words[0] in ("make", "gmake"):
        yield from _targets(_without_options(command._replace(words=words)))
    elif words[0] in ("npm", "yarn", "pnpm", "bun"):
        yield from _package_script(_without_options(command._replace(words=words)))
    elif (script := _script(words)) and (path := within(command.folder, script)):
        yield Need(command.line, "script", path, posixpath.dirname(path))


def _without_options(command: Command) -> Command:
    """Apply the options that choose a folder. After one that is unknown, nothing is certain."""
    kept, folder, pinned = command.words[:1], command.folder, command.pinned
    words = iter(command.words[1:])
    for word in words:
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in _FOLDER_OPTIONS:
            folder, pinned = within(folder, value or next(words, "")), True
        elif not word.startswith("-"):
            kept.append(word)
        elif re.fullmatch(_ELSEWHERE, option) or word.startswith(("-C", "-f")):
            folder = None
        elif not re.fullmatch(_HARMLESS, word):
            folder = None if kept[0].endswith("make") or kept[-1] in (kept[0], "run") else folder
    return Command(command.line, kept, folder, pinned)


def _targets(command: Command) -> Iterator[Need]:
    goals = [word for word in command.words[1:] if "=" not in word and not word.isdigit()]
    if command.folder is None:
        return
    for goal in goals:
        if re.fullmatch(_NAME, goal):
            # Words after the first may be a description, as in a table of commands.
            doubtful = goal != goals[0] or goal in _PROSE
            yield Need(command.line, "make target", goal, command.folder, command.pinned, doubtful)


def _package_script(command: Command) -> Iterator[Need]:
    tool, verb, name = [*command.words, "", ""][:3]
    if verb not in ("run", "run-script"):
        name = verb if _is_shorthand(tool, verb) else ""
    if command.folder is not None and re.fullmatch(_NAME, name):
        only_scripts = tool == "npm" or (tool, verb) == ("pnpm", "run")
        doubtful = not (only_scripts or ":" in name or name in _USUAL_SCRIPTS) or name in _PROSE
        yield Need(command.line, "package script", name, command.folder, command.pinned, doubtful)


def _is_shorthand(tool: str, verb: str) -> bool:
    if tool == "npm":
        return verb in ("test", "start")
    return verb not in _VERBS.split() and not (tool == "bun" and verb in ("test", "build"))


def _script(words: list[str]) -> str | None:
    if re.fullmatch(_INTERPRETERS, words[0]):
        arguments = [word for word in words[1:] if not re.fullmatch("-[eux]+", word)]
        return arguments[0] if arguments and re.search("[./]", arguments[0]) else None
    # On its own, `src/app.py` is a path and no command.
    is_run = words[0].startswith("./") or (len(words) > 1 and words[0].endswith(".sh"))
    return words[0] if is_run and not words[0].endswith(("/", ".")) else None
