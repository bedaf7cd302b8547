"""Find the words of a shell command that may be paths, following `cd` and expanding wildcards.

The after-tool hook runs this on every shell command, so it imports little: not even `typing`.
"""

import os
import re
from itertools import islice, takewhile

from warmstart.shell.tokenize import tokenize
from warmstart.text.windows_paths import native_path

_MAX_WORDS = 1000
_MAX_WORD_LENGTH = 4000
_MAX_EXPANSIONS = 200
_SHELLS = ("sh", "bash", "zsh", "dash")
# What may be a path inside a longer word, as in `--file=a.py`, `a.py::test` or `open('a.py')`.
_INNER_PATH = r"[\w.@+/-]++"
# A path with clear ends: in quotes, after `REV:`, or in the header of a unified diff.
_DELIMITED_PATH = r"""(?m)(?:["':]|^\+\+\+ (?:b/)?)([\w.@+/()[\]$-]++)(?=["'\t]|$)"""
_FOLDER_COMMANDS = {
    "cd": "cd", "pushd": "pushd", "popd": "popd",
    "set-location": "cd", "push-location": "pushd", "pop-location": "popd",
}  # fmt: skip
_KEYWORDS = ("{", "if", "elif", "then", "else", "while", "do", "!", "time")


class PathScanner:
    """Collect the absolute paths that a command may name. `folder` follows its `cd` commands."""

    def __init__(self, command: str, folder: str) -> None:
        self.folder = self._previous_folder = folder
        self.paths: list[str] = []
        self._outer_folders: list[str] = []
        words: list[str] = []
        document_folders: list[str] = []
        previous_kind = ""
        for token in islice(tokenize(command + "\n"), _MAX_WORDS):
            if token.kind == "operator":
                self._scan_words(words)
                self._follow_subshell(token.text)
                words = []
            elif token.kind == "heredoc":
                document_folders.append(self.folder)
            elif token.kind == "word" and len(token.text) <= _MAX_WORD_LENGTH:
                if previous_kind == "redirect":
                    self._add_words([token.text], self.folder)
                else:
                    words.append(token.text)
            previous_kind = token.kind
        self._scan_words(words)
        for each in dict.fromkeys(document_folders):
            names = re.findall(_DELIMITED_PATH, command.partition("<<")[2])
            self.paths += [os.path.join(each, name) for name in names[:_MAX_WORDS]]

    def _scan_words(self, words: list[str]) -> None:
        program, *arguments = [_unquote(word) for word in words] or [""]
        if program in _KEYWORDS:
            self._scan_words(words[1:])
        elif command := _FOLDER_COMMANDS.get(program.lower()):
            self._change_folder(command, words[-1] if arguments else "~")
        elif script := _inline_script([program, *arguments]):
            self.paths += PathScanner(script, self.folder).paths
        elif program == "git" and "-C" in takewhile(_is_option, arguments[:-1]):
            target = arguments.index("-C") + 1
            self._add_words(words[target + 2 :], self._folder_named(words[target + 1]))
        else:
            self._add_words(words, self.folder)

    def _add_words(self, words: list[str], folder: str) -> None:
        for word in words:
            for name in _readings(word):
                self._add_name(name, folder, is_quoted=word.endswith(("'", '"')))

    def _add_name(self, name: str, folder: str, is_quoted: bool) -> None:
        names = [name, *re.findall(_INNER_PATH, name)]
        if "[" in name or "(" in name:  # as in the routes of a web framework
            names += re.findall(_DELIMITED_PATH, name)
        if not is_quoted:
            names += expand(name, folder)
        self.paths += [os.path.join(folder, native_path(each)) for each in dict.fromkeys(names)]

    def _change_folder(self, program: str, word: str) -> None:
        if program == "popd":
            self._follow_subshell(")")
            return
        if program == "pushd":
            self._follow_subshell("(")
        target = self._previous_folder if word == "-" else self._folder_named(word)
        if os.path.isdir(target):
            self._previous_folder, self.folder = self.folder, os.path.normpath(target)

    def _folder_named(self, word: str) -> str:
        paths = [os.path.join(self.folder, name) for name in _readings(word)]
        return next(filter(os.path.isdir, paths), paths[0])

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


def _inline_script(argv: list[str]) -> str:
    """Return the script that a command gives to a shell with `-c`, or ""."""
    has_shell = False
    for number, word in enumerate(argv):
        if has_shell and _is_option(word) and word.endswith("c"):
            return " ".join(argv[number + 1 :])
        has_shell = has_shell or os.path.basename(word) in _SHELLS
    return ""


def _is_option(word: str) -> bool:
    return word.startswith("-")


def _readings(word: str) -> list[str]:
    """Return what a word means to a POSIX shell, and to PowerShell, which keeps backslashes."""
    forms = dict.fromkeys((word, re.sub(r"\\(?![ \"'])", "/", word)))
    return [native_path(os.path.expanduser(_unquote(form))) for form in forms]


def _unquote(word: str) -> str:
    if not {"'", '"', "\\"} & set(word):
        return word
    quoted = r"""(?s)'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)"""
    return re.sub(quoted, lambda found: found[1] or found[2] or found[3] or "", word)
