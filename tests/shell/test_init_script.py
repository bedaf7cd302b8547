import shutil

import pytest

from support.project import INIT_SH
from warmstart.shell.init_script import find_syntax_error, lacks_verb, script_shell


@pytest.mark.parametrize(
    ("first_line", "shell"),
    [
        ("#!/bin/sh -e", "sh"),
        ("#! /usr/bin/env bash", "bash"),
        ("#!/usr/bin/env -S LC_ALL=C zsh -e", "zsh"),
        ("echo hello", "sh"),
        ("#!/usr/bin/env python3", None),
        ("#!./tools/own-interpreter", None),
        ("#!", None),
    ],
)
def test_shell_of(first_line, shell):
    assert script_shell(f"{first_line}\necho\n") == shell


def test_a_syntax_error_has_its_line():
    fault = find_syntax_error("sh", b"echo a\necho b\nfi\necho c\n")
    assert fault.line == 3
    assert "fi" in fault.message


def test_checking_syntax_runs_nothing(tmp_path):
    assert find_syntax_error("sh", f"touch '{tmp_path}/ran'\n".encode()) is None
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_is_judged_as_bash():
    assert find_syntax_error("bash", b"shopt -s extglob\na=(1 2)\nls !(x)\n") is None


@pytest.mark.parametrize(
    "text",
    [
        '#!/bin/sh\ncd "$(dirname "$0")"\nnpm install && npm test\n',
        'case "$1" in\n  setup) make ;;\n  *) echo "usage: $0 setup, not $1 or test" ;;\nesac\n',
        '# no test yet\nverb="${1:-setup}"\nif [ "$verb" = setup ]; then make; fi\n',
    ],
)
def test_lacks_the_verb(text):
    assert lacks_verb(text, "test")


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH, 'make "$@"', 'verb=$1\n"run_$verb"', ". ./verbs.sh", "#!/usr/bin/env node\n",
        'if [ "$1" = test ]; then make check; fi', 'echo "running"; make "${1:-all}"',
    ],
)  # fmt: skip
def test_may_have_the_verb(text):
    assert not lacks_verb(text, "test")
