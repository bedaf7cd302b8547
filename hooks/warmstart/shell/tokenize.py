"""Split shell text into simple commands, without running any of it.

Two readers share one tokenizer. `parse_command_list` is strict, and gives up on anything but a
plain list of commands. `scan_commands` is lenient, and finds what commands it can in any text.

The after-tool hook uses the tokenizer, so this module imports little: not even `typing`.
"""

import posixpath
import re
from collections import namedtuple
from collections.abc import Iterator

# shlex is no use here: it drops the quotes, after which `echo "|"` cannot be told from a pipe.
# An unclosed quote runs to the end of the text, so that nothing is scanned twice.
_TOKEN = r"""(?sx)
    (?P<ignored> \\\n | \#[^\n]*+ )
  | <<-?[ ]*+['"\\]?(?P<heredoc>\w++)['"]?
  | (?P<redirect> \d?[<>]++&? )
  | (?P<operator> && | \|\| | ;; | [\n();&|] )
  | (?P<word> (?= [^\s\\] | \\. )
        (?: \$\((?:[^()]|\([^()]*+\))*+\) | `[^`]*+` | '[^']*+' | "(?:\\.|[^"\\])*+"
          | \\[^\n] | \$(?!\() | [^\s;&|()<>'"`\\$] )*+
        (?P<unclosed> \$\((?:[^()]|\([^()]*+\))*+ | ['"`].* )?
    )
"""
_BLOCK_ENDS = ("}", "esac")
_BRANCH_ENDS = ("elif", "else", "fi")
_COMPOUND_STARTS = ("if", "for", "while", "until", "case", "select", "function", "{", "!", "[[")
# Words that may come before the name of a command. `$` is a prompt.
_PREFIXES = (
    "if", "then", "elif", "else", "while", "until", "do", "!", "{", "$", "exec", "time", "env",
    "sudo", "nohup",
)  # fmt: skip
_MAX_PATH_LENGTH = 200
_LITERAL_PATH = rf"[\w.][\w./@+ -]{{0,{_MAX_PATH_LENGTH}}}"


class ShellCommand(
    namedtuple("ShellCommand", "words operator line folder", defaults=(";", 1, None))
):
    """Hold a simple command. Only `scan_commands` fills in its line and its folder."""

    __slots__ = ()
    words: tuple[str, ...]  # as written, with their quotes
    operator: str  # what follows it
    line: int
    folder: str | None  # where it runs; None if that is unknown

    @property
    def argv(self) -> list[str]:
        """Return the words without their quotes."""
        return [re.sub("['\"]", "", word) for word in self.words]


class Token(namedtuple("Token", ("kind", "text", "line"))):
    """Hold a word, an operator or a redirection, as written."""

    __slots__ = ()
    kind: str  # the name of a group in `_TOKEN`
    text: str
    line: int


def parse_command_list(text: str) -> list[ShellCommand] | None:
    """Return the commands up to the end of the enclosing function or branch.

    Return None unless they are all simple commands, joined by `;`, `&`, `&&`, `||` or `|`.
    """
    commands: list[ShellCommand] = []
    words: list[str] = []
    for token in tokenize(text):
        if token.text == ";;" or (token.text in _BLOCK_ENDS and not words):
            break
        if token.text in _BRANCH_ENDS and not words:
            return commands or None  # a branch cannot be empty
        if token.kind == "unclosed" or token.text.startswith(("(", ")", "<<")):
            return None
        if token.text in _COMPOUND_STARTS and not words:
            return None
        if token.kind in ("word", "redirect"):
            words.append(token.text)
        elif token.kind == "operator" and words:
            commands.append(ShellCommand(tuple(words), token.text.replace("\n", ";")))
            words = []
    return [*commands, ShellCommand(tuple(words))] if words else commands


def scan_commands(text: str, start_folder: str = "") -> Iterator[ShellCommand]:
    """Yield the commands of a script, each with its line and the folder that it runs in."""
    folder: str | None = start_folder
    subshell_folders: list[str | None] = []
    for command in _split_statements(text):
        name, *arguments = command.argv or [""]
        if name in ("cd", "pushd"):
            folder = resolve_literal_path(folder, " ".join(arguments))
        elif command.words:
            yield command._replace(folder=folder)
        if name == "popd":
            folder = start_folder
        if command.operator == "(":
            subshell_folders.append(folder)
        elif command.operator == ")" and subshell_folders:
            folder = subshell_folders.pop()


def resolve_literal_path(folder: str | None, path: str) -> str | None:
    """Return `path`, written in `folder`, as a path from the top of the repository.

    Return None if it needs expanding, or lies outside the work tree.
    """
    if folder is None or len(folder) > _MAX_PATH_LENGTH or not re.fullmatch(_LITERAL_PATH, path):
        return None
    joined = posixpath.normpath(posixpath.join(folder, path))
    if joined.partition("/")[0] in ("..", ".git"):
        return None
    return "" if joined == "." else joined


def _split_statements(text: str) -> Iterator[ShellCommand]:
    """Yield what stands before each operator, without prefixes, redirections or case patterns."""
    words: list[str] = []
    line, after_redirect = 1, False
    for token in tokenize(text + "\n"):
        if token.kind == "operator":
            is_case_pattern = token.text == ")" and len(words) == 1 and "/" not in words[0]
            yield ShellCommand(() if is_case_pattern else tuple(words), token.text, line)
            words = []
        elif token.kind in ("word", "unclosed") and not after_redirect:
            if words:
                words.append(token.text)
            elif token.text not in _PREFIXES and not re.match(r"\w+=", token.text):
                words, line = [token.text], token.line
        after_redirect = token.kind == "redirect"


def tokenize(text: str) -> Iterator[Token]:
    """Yield the tokens of `text`, skipping the body of each here-document."""
    pattern, position, line, delimiter = re.compile(_TOKEN), 0, 1, ""
    while match := pattern.search(text, position):
        yield Token("unclosed" if match["unclosed"] else match.lastgroup or "", match[0], line)
        delimiter, position = match["heredoc"] or delimiter, match.end()
        if delimiter and match[0] == "\n":
            body_end = re.compile(rf"(?m)^[ \t]*+{delimiter}$").search(text, position)
            delimiter, position = "", body_end.end() if body_end else len(text)
        line += text.count("\n", match.start(), position)
