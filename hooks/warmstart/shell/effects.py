"""Tell the shell commands that only read, or only run tests, from those that may edit files.

The after-tool hook runs this on every shell command, so it imports little: not even `typing`.
"""

import re
from itertools import pairwise

from warmstart.shell.tokenize import scan_commands, tokenize

_READERS = {
    "[", "[[", "basename", "cat", "cmp", "column", "comm", "cut", "date", "df", "diff",
    "dirname", "done", "du", "echo", "egrep", "export", "false", "fgrep", "fi", "file", "fold",
    "for", "grep", "head", "hexdump", "hostname", "id", "jq", "less", "ls", "lsof", "md5sum",
    "mypy", "nl", "nproc", "od", "paste", "pgrep", "printenv", "printf", "ps", "pwd", "readlink",
    "realpath", "rev", "rg", "seq", "set", "sha1sum", "sha256sum", "shellcheck", "sleep", "stat",
    "strings", "tac", "tail", "test", "tr", "tree", "true", "type", "uname", "uniq", "wc",
    "whereis", "which", "whoami",
}  # fmt: skip
# The programs that only read, unless an argument matches this.
_WRITING_ARGUMENTS = {
    "awk": r"(?s)-[if]|.*(\bsystem\b|\bgetline\b|\bprintf?\b[^;}]*[>|])",
    "curl": r"-[a-zA-Z]*[oO]|--output|--remote-name",
    "eslint": r"--fix|-o|--output|--init",
    "fd": r"-[a-zA-Z]*[xX]|--exec",
    "find": r"-(delete|ok|fprint|fls)",
    "ruff": r"format$|--fix|--add-noqa|-o|--output-file",
    "sed": r"-[a-zA-Z]*[iI]|--in-place|.*\b[wW] ",
    "sort": r"-[a-zA-Z]*o|--output",
    "yq": r"-[a-zA-Z]*i|--inplace",
}
# The subcommands that change no file in the work tree.
_READING_SUBCOMMANDS = {
    "git": {
        "add", "blame", "branch", "cat-file", "check-ignore", "config", "describe", "diff", "fetch",
        "for-each-ref", "grep", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "push",
        "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "stash list",
        "stash show", "status", "submodule status", "tag", "worktree list",
    },
    "gh": {"api", "issue", "pr checks", "pr diff", "pr list", "pr status", "pr view", "run list"},
    "warmstart": {"check", "cost", "gate", "recall", "resume", "show", "status", "tokens"},
    "npm": {"info", "list", "ls", "outdated", "view", "why"},
    "pip": {"freeze", "list", "show"},
    "go": {"doc", "env", "list", "version", "vet"},
    "docker": {"images", "inspect", "logs", "ps"},
}  # fmt: skip
_ASKS_FOR_INFORMATION = (["--version"], ["-V"], ["--help"], ["-h"])
# For a program that runs the command in its arguments, its options that take a value.
_WRAPPERS = {"xargs": ("-I", "-n", "-P", "-L", "-d"), "timeout": (), "nice": ("-n",)}
_TEST_RUNNERS = {"ctest", "jest", "mocha", "phpunit", "pytest", "rspec", "unittest", "vitest"}
# The programs with a `test` subcommand. What follows it selects tests, except as another target.
_TOOLCHAINS = {"bun", "cargo", "deno", "dotnet", "go", "init.sh", "mix", "npm", "pnpm", "yarn"}
_BUILD_TOOLS = {"gradle", "gradlew", "just", "make", "mvn", "mvnw"}
_LAUNCHERS = {"bundle", "exec", "npx", "poetry", "python", "python3", "run", "sh", "uv"}
_SNAPSHOT_WORDS = ("update", "bless", "record", "regen")  # a test run with these writes its files
_NOT_FILES = ("/dev/null", "1", "2", "-")


def command_effect(command: str) -> str:
    """Return "read" or "test" if that is known to be all that a command does, or else "any"."""
    if "$(" in command or "`" in command or _redirects_to_file(command):
        return "any"
    effects = {_program_effect(each.argv) for each in scan_commands(command)}
    return "any" if "any" in effects else "test" if "test" in effects else "read"


def _redirects_to_file(command: str) -> bool:
    return ">" in command and any(
        token.kind == "redirect" and ">" in token.text and target.text not in _NOT_FILES
        for token, target in pairwise(tokenize(command))
    )


def _program_effect(argv: list[str]) -> str:
    path, *arguments = argv
    program = "warmstart" if path.endswith(".warmstart/run") else path.rpartition("/")[2]
    if program in _READERS or arguments in _ASKS_FOR_INFORMATION or argv[:2] == ["command", "-v"]:
        return "read"
    if program in _WRAPPERS:
        return _wrapped_effect(arguments, _WRAPPERS[program])
    if program == "find" and (runs := [n for n, word in enumerate(argv) if "-exec" in word]):
        are_reads = all(_wrapped_effect(argv[number + 1 :], ()) == "read" for number in runs)
        return "read" if are_reads and "-delete" not in argv else "any"
    if pattern := _WRITING_ARGUMENTS.get(program):
        return "any" if any(re.match(pattern, word) for word in arguments) else "read"
    if program == "git" and arguments[:1] in (["-C"], ["-c"]):
        return _program_effect([path, *arguments[2:]])
    operands = [word for word in arguments if not word.startswith("-")]
    subcommands = {" ".join(operands[:count]) for count in (1, 2)}
    if not subcommands.isdisjoint(_READING_SUBCOMMANDS.get(program, ())):
        return "any" if any(word.startswith("--output") for word in arguments) else "read"
    if "-u" in arguments or any(word in " ".join(arguments).lower() for word in _SNAPSHOT_WORDS):
        return "any"
    if program in _LAUNCHERS and operands and "-c" not in arguments:
        return "test" if _program_effect(operands) == "test" else "any"
    runs_tests = (
        program in _TEST_RUNNERS
        or (program == "warmstart" and operands[:1] == ["verify"])
        or (
            program in _TOOLCHAINS and (operands[:1] == ["test"] or operands[:2] == ["run", "test"])
        )
        or (program in _BUILD_TOOLS and operands == ["test"])
    )
    return "test" if runs_tests else "any"


def _wrapped_effect(arguments: list[str], options_with_value: tuple[str, ...]) -> str:
    """Return the effect of the command that follows a wrapper's own options and numbers."""
    for number, (before, word) in enumerate(pairwise(["", *arguments])):
        if before not in options_with_value and not word.startswith(("-", *"0123456789")):
            return _program_effect(arguments[number:])
    return "read"
