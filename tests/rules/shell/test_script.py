import shutil

import pytest

from support.project import INIT_SH
from warmstart.rules.shell import script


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
    assert script.shell_of(f"{first_line}\necho\n") == shell


def test_a_syntax_error_has_its_line():
    fault = script.syntax_error("sh", b"echo a\necho b\nfi\necho c\n")
    assert fault.line == 3
    assert "fi" in fault.what


def test_checking_syntax_runs_nothing(tmp_path):
    assert script.syntax_error("sh", f"touch '{tmp_path}/ran'\n".encode()) is None
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_is_judged_as_bash():
    assert script.syntax_error("bash", b"shopt -s extglob\na=(1 2)\nls !(x)\n") is None


def test_takes_verbs():
    assert script.takes_verbs(INIT_SH)
    assert not script.takes_verbs('#!/bin/sh\ncd "$(dirname "$0")"\nnpm install\n')
