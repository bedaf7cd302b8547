"""What can be said of an `init.sh` from its text."""

import os
import re
import subprocess
from typing import NamedTuple

SYNTAX_CHECKS = {
    "sh": ("-n",), "dash": ("-n",), "ash": ("-n",), "ksh": ("-n",), "mksh": ("-n",),
    "bash": ("-O", "extglob", "-n"),  # `-n` does not run the script's own `shopt -s extglob`
    "zsh": ("-f", "-n"),
}  # fmt: skip
COPY = r"""\b(\w+)=["']?\$\{?1\b"""
COMPARING = r"\bcase\s+\S+\s+in\b|\[ [^]\n]* \]"
SAYING = r"(?m)^[ \t]*#.*|\b(echo|printf)\b[^;&|\n]*"
ELSEWHERE = r"(?m)\$\{?[@*]|\b(getopts|shift)\b|\bfor \w+\s*(;|do\b)|^\s*(\.|source) "


class Fault(NamedTuple):
    """Something wrong at a line of the script."""

    line: int
    what: str


def shell_of(text: str) -> str | None:
    """The shell that runs the script, or None if it is in another language."""
    if not text.startswith("#!"):
        return "sh"
    words = text[2:].partition("\n")[0].split()
    names = [os.path.basename(word) for word in words if not word.startswith("-")]
    name = next((name for name in names if name != "env" and "=" not in name), None)
    return name if name in SYNTAX_CHECKS else None


def absent_interpreter(script: bytes) -> str | None:
    """The program that `#!` names, if it is not there. A shell then says that the script is not."""
    found = re.match(rb"#! *(/\S+)", script)
    is_absent = found and os.name == "posix" and not os.path.exists(found[1])
    return os.fsdecode(found[1]) if found and is_absent else None


def syntax_error(shell: str, script: bytes) -> Fault | None:
    """What `shell -n` objects to. A shell that is not installed objects to nothing."""
    try:
        done = subprocess.run(
            [shell, *SYNTAX_CHECKS[shell]],
            input=script,
            capture_output=True,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
        )
    except OSError:
        return None
    if done.returncode == 0:
        return None
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    found = re.search(r"(\d+): (.*)", said)
    last = max(len(script.splitlines()), 1)
    return Fault(min(int(found[1]), last), found[2]) if found else Fault(1, said)


def first_argument(text: str) -> str:
    """A pattern for `$1`, or for a variable that the script sets to it."""
    return rf"\$\{{?({'|'.join(['1', *re.findall(COPY, text)])})\b"


def lacks_verb(text: str, verb: str) -> bool:
    """Is it certain that the script cannot tell `verb` from a word that it has never heard of?"""
    code = re.sub(SAYING, "", text)
    if shell_of(text) is None or re.search(ELSEWHERE, code):
        return False
    argument = first_argument(code)
    is_named = re.search(argument, code) and re.search(rf"\b{verb}\b", code)
    return not is_named and not re.search(argument, re.sub(f"{COPY}|{COMPARING}", "", code))
