"""The one shell tokenizer."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

# The plain part of shell: commands joined by `;`, `&`, `&&`, `||` and `|`.


# shlex drops the quotes, after which `echo "|"` cannot be told from a pipe.
TOKEN = r"""(?xs)
    [ \t\r]+ | \\\n | \#[^\n]*
  | (?P<token>
        (?: \\. | '[^']*' | "(?:\\.|[^"\\])*+" | \$\([^()]*\) | `[^`]*`
          | [<>]& | [^\s;&|()'"`\\] )++
      | && | \|\| | ;; | .
    )
"""
ENDS = ("}", ";;", "esac")
BRANCH_ENDS = ("elif", "else", "fi")
OPERATORS = ("\n", ";", "&", "&&", "||", "|")
COMPOUND = ("if", "for", "while", "until", "case", "select", "function", "{", "!", "[[")
UNMATCHED = ("(", ")", "'", '"', "`")


class ShellCommand(NamedTuple):
    """A simple command, with its quotes, and the operator that follows it."""

    words: tuple[str, ...]
    then: str


def parse(text: str) -> list[ShellCommand] | None:
    """The commands up to the end of a function or a branch, or None if any is not plain."""
    commands: list[ShellCommand] = []
    words: list[str] = []
    for token in _tokens(text):
        if token == ";;" or (token in ENDS and not words):
            break
        if token in BRANCH_ENDS and not words:
            return commands or None  # a branch cannot be empty
        if token in UNMATCHED or token.startswith("<<") or (token in COMPOUND and not words):
            return None
        if token not in OPERATORS:
            words.append(token)
        elif words:
            commands.append(ShellCommand(tuple(words), ";" if token == "\n" else token))
            words = []
    return [*commands, ShellCommand(tuple(words), ";")] if words else commands


def _tokens(text: str) -> Iterator[str]:
    return (found["token"] for found in re.finditer(TOKEN, text) if found["token"])


# The simple commands in shell text, each with the folder that it runs in. Nothing is executed.


# An unclosed quote runs to the end, so that nothing is scanned twice.
_TOKEN = r"""(?sx)
    (?P<skip> \\\n | \#[^\n]*+ )
  | <<-?[ ]*+['"\\]?(?P<heredoc>\w++)['"]?
  | (?P<redirect> \d?[<>]++&? )
  | (?P<end> [\n()] | [;&|]++ )
  | (?P<word> (?: \$\((?:[^()]|\([^()]*+\))*+\)? | `[^`]*+`? | '[^']*+'? | "(?:\\.|[^"\\])*+"?
                | \\[^\n] | [^\s;&|()<>'"`\\] )++ )
"""
_LONGEST = 200
_LITERAL = rf"[\w.][\w./@+ -]{{0,{_LONGEST}}}"
_PREFIXES = (
    "if", "then", "elif", "else", "while", "until", "do", "!", "{", "$", "exec", "time", "env",
    "sudo", "nohup",
)  # fmt: skip


class Command(NamedTuple):
    """`folder` is None where it cannot be told. It is `pinned` by a `cd` on the same line."""

    line: int
    words: list[str]
    folder: str | None
    pinned: bool


def commands(text: str, home: str = "") -> Iterator[Command]:
    """The commands of a script that starts in the folder `home`."""
    folder: str | None = home
    outer: list[str | None] = []
    moved_on = 0
    for line, words, ending in _statements(text):
        if words[:1] in (["cd"], ["pushd"]):
            folder, moved_on = _destination(folder, words[1:], home), line
        elif words:
            yield Command(line, words, folder, moved_on == line)
        if words[:1] in (["}"], ["popd"]) or ending == ";;":
            folder, moved_on = home, 0
        if ending == "(":
            outer.append(folder)
        elif ending == ")" and outer:
            folder, moved_on = outer.pop(), 0


def within(folder: str | None, path: str) -> str | None:
    """`path` as seen from the top of the repository; None unless it is spelled out and inside."""
    if folder is None or len(folder) > _LONGEST or not re.fullmatch(_LITERAL, path):
        return None
    joined = posixpath.normpath(posixpath.join(folder, path))
    return None if joined.split("/")[0] in ("..", ".git") else "" if joined == "." else joined


def _destination(folder: str | None, arguments: list[str], home: str) -> str | None:
    target = " ".join(word for word in arguments if word != "--")
    if re.fullmatch(r"\$\(dirname (?:-- )?\$(?:0|\{BASH_SOURCE\[0\]\})\)", target):
        return home
    return within(folder, target)


def _statements(text: str) -> Iterator[tuple[int, list[str], str]]:
    """The first line, the unquoted words and the closing operator of each statement."""
    words: list[str] = []
    first, redirected = 1, False
    for line, kind, token in _line_tokens(text + "\n"):
        if kind == "end":
            is_pattern = token == ")" and len(words) == 1 and "/" not in words[0]
            yield first, [] if is_pattern else words, token
            words = []
        elif kind == "word" and not redirected and (words or not _is_prefix(token)):
            first = first if words else line
            words.append(re.sub("['\"]", "", token))
        redirected = kind == "redirect"


def _is_prefix(word: str) -> bool:
    return word in _PREFIXES or bool(re.match(r"\w+=", word))


def _line_tokens(text: str) -> Iterator[tuple[int, str, str]]:
    pattern, position, line, heredoc = re.compile(_TOKEN), 0, 1, ""
    while token := pattern.search(text, position):
        yield line, token.lastgroup or "", token[0]
        heredoc, position = token["heredoc"] or heredoc, token.end()
        if heredoc and token[0] == "\n":
            closer = re.compile(rf"(?m)^[ \t]*+{heredoc}$").search(text, position)
            heredoc, position = "", closer.end() if closer else len(text)
        line += text.count("\n", token.start(), position)
