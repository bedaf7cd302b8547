"""A git that is newer than the system's may stand further along PATH."""

import os
import subprocess

import pytest

REFTABLE = "--ref-format=reftable"


def use_git_with_reftable(tmp_path, monkeypatch):
    _use_git_that_runs(("init", "-q", REFTABLE, tmp_path / "trial"), tmp_path, monkeypatch)


def use_git_with_configured_hooks(tmp_path, monkeypatch):
    hook = ("-c", "hook.a.event=pre-commit", "-c", "hook.a.command=true")
    subprocess.run(("git", "init", "-q", tmp_path / "trial"), check=True)
    args = ("-C", tmp_path / "trial", *hook, "hook", "list", "pre-commit")
    _use_git_that_runs(args, tmp_path, monkeypatch)


def _use_git_that_runs(args, tmp_path, monkeypatch):
    for folder in os.get_exec_path():
        trial = [f"{folder}/git", *args]
        if os.path.isfile(trial[0]) and subprocess.run(trial, capture_output=True).returncode == 0:
            (tmp_path / "bin").mkdir()
            (tmp_path / "bin/git").symlink_to(trial[0])
            monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
            return
    pytest.skip("needs a newer git, which .ci/run installs")
