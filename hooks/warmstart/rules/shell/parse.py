"""The plain part of shell: commands joined by `;`, `&`, `&&`, `||` and `|`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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


class Command(NamedTuple):
    """A simple command, with its quotes, and the operator that follows it."""

    words: tuple[str, ...]
    then: str


def parse(text: str) -> list[Command] | None:
    """The commands up to the end of a function or a branch, or None if any is not plain."""
    commands: list[Command] = []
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
            commands.append(Command(tuple(words), ";" if token == "\n" else token))
            words = []
    return [*commands, Command(tuple(words), ";")] if words else commands


def _tokens(text: str) -> Iterator[str]:
    return (found["token"] for found in re.finditer(TOKEN, text) if found["token"])
