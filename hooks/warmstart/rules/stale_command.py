"""`stale-command`."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import spans
from warmstart.rules.finding import Finding
from warmstart.rules.staleness import History, absent_on_purpose, historical_lines, is_there
from warmstart.shell.makefile import NAMES, has_target
from warmstart.shell.tokenize import Command, commands, within
from warmstart.text.lines import lines_of

# What a command needs from the repository: a make target, a package script or a script file.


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


class CommandTarget(NamedTuple):
    """`name` is a target or script in `folder`, or for a file its whole path.

    A `doubtful` need may be none at all, and counts only if history shows that it was once met.
    """

    line: int
    kind: Literal["make target", "package script", "script"]
    name: str
    folder: str = ""
    pinned: bool = False
    doubtful: bool = False


def needs(command: Command) -> Iterator[CommandTarget]:
    """What `command` needs, as far as that can be told without running it."""
    words = command.words
    if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:]:
        words = ["python", *words[2:]] if words[2].endswith(".py") else words[2:]
    if words[0] in ("make", "gmake"):
        yield from _targets(_without_options(command._replace(words=words)))
    elif words[0] in ("npm", "yarn", "pnpm", "bun"):
        yield from _package_script(_without_options(command._replace(words=words)))
    elif (script := _script(words)) and (path := within(command.folder, script)):
        yield CommandTarget(command.line, "script", path, posixpath.dirname(path))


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


def _targets(command: Command) -> Iterator[CommandTarget]:
    goals = [word for word in command.words[1:] if "=" not in word and not word.isdigit()]
    if command.folder is None:
        return
    for goal in goals:
        if re.fullmatch(_NAME, goal):
            # Words after the first may be a description, as in a table of commands.
            doubtful = goal != goals[0] or goal in _PROSE
            yield CommandTarget(
                command.line, "make target", goal, command.folder, command.pinned, doubtful
            )


def _package_script(command: Command) -> Iterator[CommandTarget]:
    tool, verb, name = [*command.words, "", ""][:3]
    if verb not in ("run", "run-script"):
        name = verb if _is_shorthand(tool, verb) else ""
    if command.folder is not None and re.fullmatch(_NAME, name):
        only_scripts = tool == "npm" or (tool, verb) == ("pnpm", "run")
        doubtful = not (only_scripts or ":" in name or name in _USUAL_SCRIPTS) or name in _PROSE
        yield CommandTarget(
            command.line, "package script", name, command.folder, command.pinned, doubtful
        )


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


# The needs of the commands in a shell script, and in the code of a Markdown file.


_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "text")
_PROBES = ("test", "[", "[[", "grep", "jq")
_HEDGE = (
    r"(?i)\b(?:no|not|never|avoid|instead|if|once|when|until|will|would|planned|todo|add|create"
    r"|removed|renamed|replaced|replaces|was|formerly|example|like|such as)\b|n['’]t\b"
)


def in_script(text: str, path: str) -> list[CommandTarget]:
    """What a script needs, less what it looks for before using it."""
    found = list(commands("\n".join(lines_of(text)), posixpath.dirname(path)))
    probed = {word for each in found if each.words[0] in _PROBES for word in each.words[1:]}
    names = {name for word in probed for name in re.findall(r"[\w:.-]+", word)}
    names |= {name.rpartition(".")[2] for name in names}  # as in `jq .scripts.lint`
    needed = (need for command in found for need in needs(command))
    return [need for need in needed if posixpath.basename(need.name) not in names]


def in_markdown(text: str) -> Iterator[CommandTarget]:
    """What the code spans and the shell code blocks need. Prose and comments need nothing."""
    from warmstart.markdown.document import parse, walk

    document = parse(text)
    for block in walk(document.blocks):
        lines = document.lines[block.line - 1 : block.end]
        if block.kind == "fence" and block.text.partition(" ")[0].lower() in _SHELLS:
            yield from _in_code("\n".join(lines[1:]), block.line + 1)
        elif block.kind == "code":
            yield from _in_code("\n".join(lines), block.line)
        elif block.kind in ("paragraph", "heading", "row"):
            yield from _in_spans("\n".join(lines), block.line)


def _in_code(code: str, first: int) -> Iterator[CommandTarget]:
    for command in commands(code):
        yield from needs(command._replace(line=first + command.line - 1))


def _in_spans(text: str, line: int) -> Iterator[CommandTarget]:
    position = 0
    for start, end in spans(text):
        line, position = line + text.count("\n", position, start), start
        for need in _in_code(text[start:end].strip("`").replace("\n", " "), line):
            before = re.split(r"[.;] |\|", text[max(start - 60, 0) : start].replace("e.g.", "like"))
            after = re.split(r"[.;:|]| [-–—] ", text[end : end + 25])
            hedged = re.search(_HEDGE, f"{before[-1]} {after[0]}")
            yield need._replace(doubtful=need.doubtful or bool(hedged))


# Whether a snapshot has what a command needs.


_MOST_MANIFESTS = 200


def files_for(need: CommandTarget) -> list[str]:
    """The files that could meet `need`, in the order in which its tool looks for them."""
    if need.kind == "script":
        return [need.name]
    names = NAMES if need.kind == "make target" else ("package.json",)
    return [posixpath.join(need.folder, name) for name in names]


def file_for(snapshot: Snapshot, need: CommandTarget) -> str | None:
    """The file that the tool would use, if there is one."""
    return next((path for path in files_for(need) if is_there(snapshot, path)), None)


def target_exists(snapshot: Snapshot, need: CommandTarget) -> bool:
    """Whether the command could work. With a file that cannot be understood, it could."""
    path = file_for(snapshot, need)
    if path is None or need.kind == "script":
        return path is not None
    try:
        if need.kind == "make target":
            return has_target(snapshot, path, need.name)
        return _has_script(snapshot, path, need.name)
    except (WarmstartError, ValueError, TypeError, AttributeError, RecursionError):
        return True


def other_folders(snapshot: Snapshot, need: CommandTarget) -> list[str]:
    """The other folders that could meet `need`. Prose may have said where to run the command."""
    if need.pinned or need.kind == "script":
        return []
    patterns = (f":(glob)**/{posixpath.basename(path)}" for path in files_for(need))
    listed = snapshot.repo.git_z("--no-literal-pathspecs", "ls-files", "-z", "--", *patterns)
    folders = {posixpath.dirname(path) for path in listed} - {need.folder}
    if len(folders) > _MOST_MANIFESTS:
        return sorted(folders)
    return [folder for folder in folders if target_exists(snapshot, need._replace(folder=folder))]


def _has_script(snapshot: Snapshot, path: str, name: str) -> bool:
    package = json.loads(snapshot.read(path) or b"")
    if any(name in package.get(key, ()) for key in ("scripts", "dependencies", "devDependencies")):
        return True
    return name == "start" and snapshot.exists(posixpath.join(posixpath.dirname(path), "server.js"))


# Which of the commands that a file names no longer work.


FIX = "name the command that does this now, or delete the line"


def findings(logbook: Logbook, path: str) -> Iterator[Finding]:
    """One for each stale command. Only those that are unmet cost a git call."""
    repo, snapshot = logbook.repo, logbook.snapshot
    text, needs = _read(logbook, path)
    head = snapshot.rev if isinstance(snapshot, Commit) else repo.head
    history, lines = History(repo, head, path), lines_of(text)
    unmet = _unmet(snapshot, needs)
    stale = [need for need in unmet if _is_stale(snapshot, history, need, lines[need.line - 1])]
    settled = historical_lines(logbook, path) if stale and logbook.kind(path) == "agents" else set()
    absent = (file for need in stale if not file_for(snapshot, need) for file in files_for(need))
    excused = absent_on_purpose(repo, absent)
    for need in stale:
        if need.line not in settled and excused.isdisjoint(files_for(need)):
            yield Finding("stale-command", path, need.line, _message(snapshot, need), FIX)


def _read(logbook: Logbook, path: str) -> tuple[str, list[CommandTarget]]:
    remember = logbook.repo.cache.get_or_compute
    if logbook.kind(path) == "agents":
        text = logbook.text(path) or ""
        rows = remember("needs", text, lambda: list(in_markdown(text)))
    else:
        text = (logbook.snapshot.read(path) or b"").decode(errors="replace")
        rows = remember(f"needs {path}", text, lambda: in_script(text, path))
    return text, list(dict.fromkeys(map(CommandTarget._make, rows)))


def _unmet(snapshot: Snapshot, needs: list[CommandTarget]) -> list[CommandTarget]:
    met = {
        need: target_exists(snapshot, need) for need in {need._replace(line=0) for need in needs}
    }
    return [need for need in needs if not met[need._replace(line=0)]]


def _is_stale(snapshot: Snapshot, history: History, need: CommandTarget, line: str) -> bool:
    if need.doubtful and not _once_worked(history, need, line):
        return False
    if homes := other_folders(snapshot, need):
        words = {word.strip("./") for word in re.findall(r"[\w./@-]+", line)}
        return words.isdisjoint(filter(None, homes)) and _once_worked(history, need, line)
    # A file that never existed is generated, an example, or yet to be written.
    return file_for(snapshot, need) is not None or history.ever_had(files_for(need))


def _once_worked(history: History, need: CommandTarget, line: str) -> bool:
    if not history.is_committed(line):
        return False
    return target_exists(history.latest, need) or target_exists(history.when_written(line), need)


def _message(snapshot: Snapshot, need: CommandTarget) -> str:
    if need.kind == "script":
        return f"the script `{need.name}` no longer exists"
    if file := file_for(snapshot, need):
        return f"there is no {need.kind} `{need.name}` in `{file}`"
    return f"the {need.kind} `{need.name}` is gone, with `{files_for(need)[-1]}`"
