import shutil

import pytest

from support.project import INIT_SH
from warmstart.rules.shell import script


def flaw_of(text):
    offset = script.find_test_command(text)
    return None if offset is None else script.flaw_at(text, offset)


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


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH.replace("sh tests.sh", "pytest || true"),
        INIT_SH.replace("test) run_test ;;", "test) run_test || true ;;"),
        'case "$1" in\n  test | check)\n    pytest || true\n    ;;\nesac\n',
        "case $1 in setup) make ;; test) make test || : ;; esac\n",
    ],
)
def test_finds_the_test_command(text):
    assert flaw_of(text) == "cannot fail"


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH,
        INIT_SH.replace("sh tests.sh", "sh tests.sh\n  echo done"),
        "npm install\nnpm test || true\n",
        'case "$1" in\n  test) mode=test ;;\nesac\nmake "$mode"\n',
        'case "$ENV" in\n  test) export DEBUG=1 ;;\nesac\n',
        'run_test() {\n  "$@" || echo FAILED\n}\nrun_test make\n',
        'case "$1" in\n  test) run_tests ;;\nesac\n',
        'echo "usage: init.sh (setup|test)"\n',
    ],
)
def test_a_sound_or_foreign_script_raises_no_alarm(text):
    assert flaw_of(text) is None


def test_takes_verbs():
    assert script.takes_verbs(INIT_SH)
    assert not script.takes_verbs('#!/bin/sh\ncd "$(dirname "$0")"\nnpm install\n')
