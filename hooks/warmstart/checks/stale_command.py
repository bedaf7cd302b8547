"""Find commands in `AGENTS.md` whose make target, package script or script file is gone.

A command is stale (`stale-command`) only if an earlier commit had both its line and its target. So
an example, a plan or a note of the removal is never reported, whatever its wording.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from warmstart.checks.staleness import (
    FileHistory,
    changelog_lines,
    expected_absences,
    may_exist,
    package_folder,
)
from warmstart.errors import WarmstartError
from warmstart.format.inline import code_and_comment_spans
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.finding import Finding
from warmstart.logbook.store import Logbook
from warmstart.shell.makefile import MAKEFILE_NAMES, has_make_target
from warmstart.shell.tokenize import ShellCommand, resolve_literal_path, scan_commands
from warmstart.text.lines import split_lines

_NAME = r"[a-z0-9](?:[\w:-]{0,80}[a-z0-9])?"
_INTERPRETERS = r"(?:ba|z|da)?sh|source|\.|python[\d.]*|node|ruby|perl|php|pwsh|tsx|ts-node"
_RUNNERS = ("uv", "poetry", "pdm", "pipenv")
_MAKES = ("make", "gmake")
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm", "bun")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_BUILTIN_SUBCOMMANDS = (
    "add audit bin cache check ci clean config create dedupe deploy dlx doctor env exec explain "
    "fetch help i import info init install licenses link list login logout ls node npm outdated "
    "pack patch plugin prune publish rebuild remove restart root search server set setup stage "
    "store tag unlink unplug up update upgrade version why workspace workspaces"
)
_SHELL_LANGUAGES = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "text")

_FIX = "name the command that does this now, or delete the line"


class CommandTarget(NamedTuple):
    """Hold a make target, package script or script file that a command needs in `folder`."""

    line: int
    kind: Literal["make target", "package script", "script"]
    name: str
    folder: str

    @property
    def files(self) -> list[str]:
        """Return the files that could provide it, in the order that its tool tries them."""
        manifests = MAKEFILE_NAMES if self.kind == "make target" else ("package.json",)
        names = (self.name,) if self.kind == "script" else manifests
        return [posixpath.normpath(posixpath.join(self.folder, name)) for name in names]


def check_commands_in_file(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each stale command. Only a missing target costs a git call."""
    repo, snapshot, folder = logbook.repo, logbook.snapshot, package_folder(path)
    text = (logbook.text(path) or "") if logbook.is_readable(path) else ""
    rows = repo.cache.get_or_compute(
        f"needs {path}", text, lambda: list(targets_in_markdown(text, folder))
    )
    head = snapshot.rev if isinstance(snapshot, Commit) else repo.head
    history, lines = FileHistory(repo, head, path), split_lines(text)
    for target in dict.fromkeys(map(CommandTarget._make, rows)):
        line = lines[target.line - 1]
        if _works(snapshot, target) is not False or _works_in_named_folder(snapshot, target, line):
            continue
        meanings = [target]
        if folder and target.folder == folder and target.kind != "script":
            meanings.append(target._replace(folder=""))  # a package may name the top's commands
        gone = next((each for each in meanings if _is_gone(snapshot, history, each, line)), None)
        if gone and gone.line not in changelog_lines(logbook, path):
            yield Finding("stale-command", path, gone.line, _message(snapshot, gone), _FIX)


def targets_in_markdown(text: str, folder: str = "") -> Iterator[CommandTarget]:
    """Yield the targets in code spans and shell code blocks, but not in prose or comments."""
    from warmstart.format.document import parse_document, walk_blocks  # slow to import

    document = parse_document(text)
    for block in walk_blocks(document.blocks):
        lines = document.lines[block.line - 1 : block.end]
        if block.kind == "fence" and block.text.partition(" ")[0].lower() in _SHELL_LANGUAGES:
            yield from _targets_in_code("\n".join(lines[1:]), block.line + 1, folder)
        elif block.kind == "code":
            yield from _targets_in_code("\n".join(lines), block.line, folder)
        elif block.kind in ("paragraph", "heading", "row"):
            yield from _targets_in_spans("\n".join(lines), block.line, folder)


def _command_targets(command: ShellCommand) -> Iterator[CommandTarget]:
    """Yield what `command` needs, as far as that can be told without running it."""
    words, folder = command.argv, command.folder
    if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:]:
        words = ["python", *words[2:]] if words[2].endswith(".py") else words[2:]
    tool, *arguments = words
    if tool not in _MAKES + _PACKAGE_MANAGERS:
        script = _script_path(words)
        if script and folder is not None and resolve_literal_path(folder, script):
            yield CommandTarget(command.line, "script", script, folder)
        return
    arguments = list(takewhile(lambda word: word != "--", arguments))
    if arguments[1:] and arguments[0] in _FOLDER_OPTIONS:
        folder, arguments = resolve_literal_path(folder, arguments[1]), arguments[2:]
    if folder is None or any(word.startswith("-") for word in arguments):
        return  # an option may choose another makefile or package
    names = arguments if tool in _MAKES else _script_name(tool, arguments)
    for name in names:
        if re.fullmatch(_NAME, name):
            yield CommandTarget(
                command.line, "make target" if tool in _MAKES else "package script", name, folder
            )


def _script_name(tool: str, arguments: list[str]) -> list[str]:
    """Return the one script that a package manager runs, or none."""
    if arguments[:1] in (["run"], ["run-script"]):
        return arguments[1:2]
    return [verb for verb in arguments[:1] if _is_shorthand(tool, verb)]


def _is_shorthand(tool: str, verb: str) -> bool:
    """Return whether `tool verb` means `tool run verb`."""
    if tool == "npm":
        return verb in ("test", "start")
    if tool == "bun" and verb in ("test", "build"):
        return False
    return verb not in _BUILTIN_SUBCOMMANDS.split()


def _script_path(words: list[str]) -> str | None:
    if re.fullmatch(_INTERPRETERS, words[0]):
        arguments = [word for word in words[1:] if not re.fullmatch("-[eux]+", word)]
        return arguments[0] if arguments and re.search("[./]", arguments[0]) else None
    # On its own, `src/app.py` is a path and no command.
    is_run = words[0].startswith("./") or (len(words) > 1 and words[0].endswith(".sh"))
    return words[0] if is_run and not words[0].endswith(("/", ".")) else None


def _targets_in_code(code: str, first_line: int, folder: str) -> Iterator[CommandTarget]:
    for command in scan_commands(code, folder):
        yield from _command_targets(command._replace(line=first_line + command.line - 1))


def _targets_in_spans(text: str, line: int, folder: str) -> Iterator[CommandTarget]:
    position = 0
    for start, end in code_and_comment_spans(text):
        line, position = line + text.count("\n", position, start), start
        yield from _targets_in_code(text[start:end].strip("`").replace("\n", " "), line, folder)


def _is_gone(snapshot: Snapshot, history: FileHistory, target: CommandTarget, line: str) -> bool:
    """Return whether the target is missing, but was there in a commit that had the line."""
    if _works(snapshot, target) is not False:
        return False
    if not any(_works(commit, target) for commit in history.commits_with(line, target.files)):
        return False
    has_file = _existing_file(snapshot, target) is not None
    return has_file or expected_absences(snapshot.repo, target.files).isdisjoint(target.files)


def _works_in_named_folder(snapshot: Snapshot, target: CommandTarget, line: str) -> bool:
    """Return whether the line names a folder that has the target, as in "`make` from `web/`"."""
    folders = {
        resolve_literal_path("", word.strip("./")) for word in re.findall(r"[\w./@-]+", line)
    }
    return any(_works(snapshot, target._replace(folder=each)) for each in folders if each)


def _works(snapshot: Snapshot, target: CommandTarget) -> bool | None:
    """Return whether the command could work, or None if its file cannot be read."""
    try:
        path = _existing_file(snapshot, target)
        if path is None or target.kind == "script":
            return path is not None
        if target.kind == "make target":
            return has_make_target(snapshot, path, target.name)
        return _has_script(snapshot, path, target.name)
    except (WarmstartError, ValueError, TypeError, AttributeError, RecursionError):
        return None


def _existing_file(snapshot: Snapshot, target: CommandTarget) -> str | None:
    """Return the file that the tool would use, if there is one."""
    return next((path for path in target.files if may_exist(snapshot, path)), None)


def _has_script(snapshot: Snapshot, path: str, name: str) -> bool:
    package = json.loads(snapshot.read(path) or b"")
    if any(name in package.get(key, ()) for key in ("scripts", "dependencies", "devDependencies")):
        return True
    return name == "start" and snapshot.exists(posixpath.join(posixpath.dirname(path), "server.js"))


def _message(snapshot: Snapshot, target: CommandTarget) -> str:
    if target.kind == "script":
        return f"the script `{target.files[0]}` no longer exists"
    if file := _existing_file(snapshot, target):
        return f"there is no {target.kind} `{target.name}` in `{file}`"
    return f"the {target.kind} `{target.name}` is gone, with `{target.files[-1]}`"
