"""Find commands whose make target, package script or script file is gone (`stale-command`)."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import code_and_comment_spans
from warmstart.rules.finding import Finding
from warmstart.rules.staleness import (
    FileHistory,
    expected_absences,
    historical_lines,
    may_exist,
    package_folder,
)
from warmstart.shell.makefile import MAKEFILE_NAMES, has_make_target
from warmstart.shell.tokenize import ShellCommand, resolve_literal_path, scan_commands
from warmstart.text.lines import split_lines

_NAME = r"[a-z0-9](?:[\w:-]{0,80}[a-z0-9])?"
_PROSE_WORDS = ("sure", "a", "an", "the", "it", "this", "that", "your", "changes", "target", "foo")
_INTERPRETERS = r"(?:ba|z|da)?sh|source|\.|python[\d.]*|node|ruby|perl|php|pwsh|tsx|ts-node"
_RUNNERS = ("uv", "poetry", "pdm", "pipenv")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_HARMLESS_OPTIONS = r"-s|--silent|-k|-B|-j\S*|--jobs=\S+|--no-print-directory"
_OTHER_MANIFEST_OPTIONS = (
    r"-[wrFgf]|-ws|--(?:workspace|filter|recursive|if-present|global|file|makefile)\S*"
)

# Except for these, `yarn x` and `pnpm x` may also mean a program that a dependency brings.
_USUAL_SCRIPTS = ("test", "start", "build", "dev", "lint", "typecheck", "format")
_BUILTIN_SUBCOMMANDS = (
    "add audit bin cache check ci clean config create dedupe deploy dlx doctor env exec explain "
    "fetch help i import info init install licenses link list login logout ls node npm outdated "
    "pack patch plugin prune publish rebuild remove restart root search server set setup stage "
    "store tag unlink unplug up update upgrade version why workspace workspaces"
)

_SHELL_LANGUAGES = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "text")
_EXISTENCE_CHECKS = ("test", "[", "[[", "grep", "jq")
_HYPOTHETICAL_WORDS = (
    r"(?i)\b(?:no|not|never|avoid|instead|if|once|when|until|will|would|planned|todo|add|create"
    r"|removed|renamed|replaced|replaces|was|formerly|example|like|such as)\b|n['’]t\b"
)

_MAX_MANIFESTS = 200

_FIX = "name the command that does this now, or delete the line"


class CommandTarget(NamedTuple):
    """Hold a make target, package script or script file that a command needs.

    `name` is a target or a script in `folder`, or the whole path of a file. An `uncertain` target
    may be mere prose, and counts only if history shows that it once existed.
    """

    line: int
    kind: Literal["make target", "package script", "script"]
    name: str
    folder: str = ""
    explicit_folder: bool = False
    uncertain: bool = False


def check_commands_in_file(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each stale command. Only a missing target costs a git call."""
    repo, snapshot = logbook.repo, logbook.snapshot
    text, targets = _read_targets(logbook, path)
    head = snapshot.rev if isinstance(snapshot, Commit) else repo.head
    history, lines = FileHistory(repo, head, path), split_lines(text)
    missing = _missing_targets(snapshot, targets)
    stale = [
        target for target in missing if _is_stale(snapshot, history, target, lines[target.line - 1])
    ]
    if not stale:
        return
    historical = historical_lines(logbook, path) if logbook.kind(path) == "agents" else set()
    without_file = [target for target in stale if not _existing_file(snapshot, target)]
    absent = (file for target in without_file for file in _candidate_files(target))
    expected = expected_absences(repo, absent)
    for target in stale:
        if target.line not in historical and expected.isdisjoint(_candidate_files(target)):
            yield Finding("stale-command", path, target.line, _message(snapshot, target), _FIX)


def targets_in_script(text: str, path: str) -> list[CommandTarget]:
    """Return the targets that a script uses, except those that it checks for first."""
    commands = list(scan_commands("\n".join(split_lines(text)), posixpath.dirname(path)))
    argvs = (command.argv for command in commands)
    checked = {word for argv in argvs if argv[0] in _EXISTENCE_CHECKS for word in argv[1:]}
    names = {name for word in checked for name in re.findall(r"[\w:.-]+", word)}
    names |= {name.rpartition(".")[2] for name in names}  # as in `jq .scripts.lint`
    targets = (target for command in commands for target in _command_targets(command))
    return [target for target in targets if posixpath.basename(target.name) not in names]


def targets_in_markdown(text: str, folder: str = "") -> Iterator[CommandTarget]:
    """Yield the targets in code spans and shell code blocks, but not in prose or comments."""
    from warmstart.markdown.document import parse_document, walk_blocks  # slow to import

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
    words = command.argv
    if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:]:
        words = ["python", *words[2:]] if words[2].endswith(".py") else words[2:]
    if words[0] in ("make", "gmake"):
        yield from _make_targets(_apply_options(command, words))
    elif words[0] in ("npm", "yarn", "pnpm", "bun"):
        yield from _package_script(_apply_options(command, words))
    elif (script := _script_path(words)) and (path := resolve_literal_path(command.folder, script)):
        yield CommandTarget(command.line, "script", path, posixpath.dirname(path))


def _apply_options(command: ShellCommand, argv: list[str]) -> ShellCommand:
    """Return the command without its options, in the folder that they choose.

    After an unknown option, the folder is unknown too.
    """
    kept, folder, explicit_folder = argv[:1], command.folder, command.explicit_folder
    words = iter(argv[1:])
    for word in words:
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in _FOLDER_OPTIONS:
            folder, explicit_folder = resolve_literal_path(folder, value or next(words, "")), True
        elif not word.startswith("-"):
            kept.append(word)
        elif re.fullmatch(_OTHER_MANIFEST_OPTIONS, option) or word.startswith(("-C", "-f")):
            folder = None
        elif not re.fullmatch(_HARMLESS_OPTIONS, word):
            # After a package script's name, an option belongs to the script and not to the tool.
            is_tool_option = kept[0].endswith("make") or kept[-1] in (kept[0], "run")
            folder = None if is_tool_option else folder
    return command._replace(words=tuple(kept), folder=folder, explicit_folder=explicit_folder)


def _make_targets(command: ShellCommand) -> Iterator[CommandTarget]:
    if (folder := command.folder) is None:
        return
    line, explicit_folder = command.line, command.explicit_folder
    goals = [word for word in command.words[1:] if "=" not in word and not word.isdigit()]
    for goal in goals:
        if re.fullmatch(_NAME, goal):
            # Words after the first may be a description, as in a table of commands.
            uncertain = goal != goals[0] or goal in _PROSE_WORDS
            yield CommandTarget(line, "make target", goal, folder, explicit_folder, uncertain)


def _package_script(command: ShellCommand) -> Iterator[CommandTarget]:
    tool, verb, name = [*command.words, "", ""][:3]
    if verb not in ("run", "run-script"):
        name = verb if _is_shorthand(tool, verb) else ""
    if command.folder is not None and re.fullmatch(_NAME, name):
        only_scripts = tool == "npm" or (tool, verb) == ("pnpm", "run")
        is_script = only_scripts or ":" in name or name in _USUAL_SCRIPTS
        uncertain = not is_script or name in _PROSE_WORDS
        yield CommandTarget(
            command.line, "package script", name, command.folder, command.explicit_folder, uncertain
        )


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
        for target in _targets_in_code(text[start:end].strip("`").replace("\n", " "), line, folder):
            before = re.split(r"[.;] |\|", text[max(start - 60, 0) : start].replace("e.g.", "like"))
            after = re.split(r"[.;:|]| [-–—] ", text[end : end + 25])
            hypothetical = re.search(_HYPOTHETICAL_WORDS, f"{before[-1]} {after[0]}")
            yield target._replace(uncertain=target.uncertain or bool(hypothetical))


def _candidate_files(target: CommandTarget) -> list[str]:
    """Return the files that could provide `target`, in the order that its tool tries them."""
    if target.kind == "script":
        return [target.name]
    names = MAKEFILE_NAMES if target.kind == "make target" else ("package.json",)
    return [posixpath.join(target.folder, name) for name in names]


def _existing_file(snapshot: Snapshot, target: CommandTarget) -> str | None:
    """Return the file that the tool would use, if there is one."""
    return next((path for path in _candidate_files(target) if may_exist(snapshot, path)), None)


def _target_exists(snapshot: Snapshot, target: CommandTarget) -> bool:
    """Return whether the command could work. Assume so if its file cannot be parsed."""
    path = _existing_file(snapshot, target)
    if path is None or target.kind == "script":
        return path is not None
    try:
        if target.kind == "make target":
            return has_make_target(snapshot, path, target.name)
        return _has_script(snapshot, path, target.name)
    except (WarmstartError, ValueError, TypeError, AttributeError, RecursionError):
        return True


def _other_folders(snapshot: Snapshot, target: CommandTarget) -> list[str]:
    """Return the other folders that have `target`. Prose may have said to run it there."""
    if target.explicit_folder or target.kind == "script":
        return []
    patterns = (f":(glob)**/{posixpath.basename(path)}" for path in _candidate_files(target))
    listed = snapshot.repo.git_z("--no-literal-pathspecs", "ls-files", "-z", "--", *patterns)
    folders = {posixpath.dirname(path) for path in listed} - {target.folder}
    if len(folders) > _MAX_MANIFESTS:
        return sorted(folders)
    return [
        folder for folder in folders if _target_exists(snapshot, target._replace(folder=folder))
    ]


def _has_script(snapshot: Snapshot, path: str, name: str) -> bool:
    package = json.loads(snapshot.read(path) or b"")
    if any(name in package.get(key, ()) for key in ("scripts", "dependencies", "devDependencies")):
        return True
    return name == "start" and snapshot.exists(posixpath.join(posixpath.dirname(path), "server.js"))


def _read_targets(logbook: Logbook, path: str) -> tuple[str, list[CommandTarget]]:
    cache = logbook.repo.cache
    if logbook.kind(path) == "agents":
        text = (logbook.text(path) or "") if logbook.is_readable(path) else ""
        found = targets_in_markdown(text, package_folder(path))  # a generator: no work until read
        rows = cache.get_or_compute(f"needs {path}", text, lambda: list(found))
    else:
        text = (logbook.snapshot.read(path) or b"").decode(errors="replace")
        rows = cache.get_or_compute(f"needs {path}", text, lambda: targets_in_script(text, path))
    return text, list(dict.fromkeys(map(CommandTarget._make, rows)))


def _missing_targets(snapshot: Snapshot, targets: list[CommandTarget]) -> list[CommandTarget]:
    distinct = {target._replace(line=0) for target in targets}
    missing = {target for target in distinct if not _target_exists(snapshot, target)}
    return [target for target in targets if target._replace(line=0) in missing]


def _is_stale(snapshot: Snapshot, history: FileHistory, target: CommandTarget, line: str) -> bool:
    if target.uncertain and not _once_worked(history, target, line):
        return False
    if folders := _other_folders(snapshot, target):
        words = {word.strip("./") for word in re.findall(r"[\w./@-]+", line)}
        return words.isdisjoint(filter(None, folders)) and _once_worked(history, target, line)
    if _existing_file(snapshot, target):
        return True
    # A file that never existed is generated, an example, or yet to be written.
    return history.ever_committed(_candidate_files(target))


def _once_worked(history: FileHistory, target: CommandTarget, line: str) -> bool:
    """Return whether the target exists in the last commit, or did when the line was written."""
    if not history.is_committed(line):
        return False
    if _target_exists(history.head_commit, target):
        return True
    return _target_exists(history.origin_of(line), target)


def _message(snapshot: Snapshot, target: CommandTarget) -> str:
    if target.kind == "script":
        return f"the script `{target.name}` no longer exists"
    if file := _existing_file(snapshot, target):
        return f"there is no {target.kind} `{target.name}` in `{file}`"
    return f"the {target.kind} `{target.name}` is gone, with `{_candidate_files(target)[-1]}`"
