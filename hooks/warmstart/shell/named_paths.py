"""Find the words of a shell command that may be paths, following `cd` and expanding wildcards.

The after-tool hook runs this on every shell command, so it imports little: not even `typing`.
"""

import os
import re
from itertools import islice

from warmstart.shell.tokenize import tokenize

_MAX_WORDS = 1000
_MAX_WORD_LENGTH = 4000
_MAX_EXPANSIONS = 200
_SHELLS = ("sh", "bash", "zsh", "dash")
# What may be a path inside a longer word, as in `--file=a.py`, `a.py::test` or `open('a.py')`.
_INNER_PATH = r"[\w.@+/-]++"
# In a here-document: a quoted path, as in a script, or the header of a unified diff.
_HERE_DOCUMENT_PATH = r"""(?m)(?:["']|^\+\+\+ (?:b/)?)([\w.@+/-]++)(?=["'\t]|$)"""


class PathScanner:
    """Collect the absolute paths that a command may name. `folder` follows its `cd` commands."""

    def __init__(self, command: str, folder: str) -> None:
        self.folder = folder
        self.paths: list[str] = []
        self._outer_folders: list[str] = []
        words: list[str] = []
        for token in islice(tokenize(command + "\n"), _MAX_WORDS):
            if token.kind == "operator":
                self._scan_words(words)
                self._follow_subshell(token.text)
                words = []
            elif token.kind == "word" and len(token.text) <= _MAX_WORD_LENGTH:
                words.append(token.text)
        self._scan_words(words)
        if "<<" in command:
            names = re.findall(_HERE_DOCUMENT_PATH, command.partition("<<")[2])
            self.paths += [os.path.join(self.folder, name) for name in names[:_MAX_WORDS]]

    def _scan_words(self, words: list[str]) -> None:
        program, *arguments = [_unquote(word) for word in words] or [""]
        if program in ("{", "then", "do", "else"):
            self._scan_words(words[1:])
        elif program in ("cd", "pushd", "popd"):
            self._change_folder(program, arguments)
        elif os.path.basename(program) in _SHELLS and re.fullmatch("-.*c", "".join(arguments[:1])):
            self.paths += PathScanner(" ".join(arguments[1:]), self.folder).paths
        elif program == "git" and arguments[:1] == ["-C"] and arguments[1:]:
            self._add_words(words[3:], os.path.join(self.folder, arguments[1]))
        else:
            self._add_words(words, self.folder)

    def _add_words(self, words: list[str], folder: str) -> None:
        for word in words:
            name = os.path.expanduser(_unquote(word))
            names = [name, *re.findall(_INNER_PATH, name)]
            if not word.endswith(("'", '"')):
                names += expand(name, folder)
            self.paths += [os.path.join(folder, each) for each in dict.fromkeys(names)]

    def _change_folder(self, program: str, arguments: list[str]) -> None:
        if program == "popd":
            self._follow_subshell(")")
            return
        if program == "pushd":
            self._follow_subshell("(")
        target = os.path.join(self.folder, os.path.expanduser(arguments[-1] if arguments else "~"))
        if os.path.isdir(target):
            self.folder = os.path.normpath(target)

    def _follow_subshell(self, operator: str) -> None:
        if operator == "(":
            self._outer_folders.append(self.folder)
        elif operator == ")" and self._outer_folders:
            self.folder = self._outer_folders.pop()


def expand(pattern: str, folder: str) -> list[str]:
    """Return the first names that a pair of braces and the wildcards in `pattern` stand for."""
    names = [pattern]
    if "{" in pattern and (braces := re.fullmatch(r"([^{]*)\{([^{}]*,[^{}]*)\}(.*)", pattern)):
        names = [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
    if "*" not in pattern and "?" not in pattern:
        return names
    from glob import iglob

    found = (path for name in names for path in iglob(name, root_dir=folder))
    return sorted(islice(found, _MAX_EXPANSIONS))


def _unquote(word: str) -> str:
    if not {"'", '"', "\\"} & set(word):
        return word
    quoted = r"""(?s)'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)"""
    return re.sub(quoted, lambda found: found[1] or found[2] or found[3] or "", word)
