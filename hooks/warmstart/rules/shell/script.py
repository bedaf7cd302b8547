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


def takes_verbs(text: str) -> bool:
    """Could the script tell `test` from `setup`?"""
    return shell_of(text) is None or bool(
        re.search(r"\$\{?[1@*#]|\bgetopts\b|\bfor \w+\s*(;|do\b)|(?m:^\s*(\.|source) )", text)
    )
