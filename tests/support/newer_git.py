"""A git that is newer than the system's may stand further along PATH."""

import os
import subprocess

import pytest

REFTABLE = "--ref-format=reftable"


def use_git_with_reftable(tmp_path, monkeypatch):
    for folder in os.get_exec_path():
        trial = [f"{folder}/git", "init", "-q", REFTABLE, tmp_path / "trial"]
        if os.path.isfile(trial[0]) and subprocess.run(trial, capture_output=True).returncode == 0:
            (tmp_path / "bin").mkdir()
            (tmp_path / "bin/git").symlink_to(trial[0])
            monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
            return
    pytest.skip("reftable needs git 2.45, which .ci/run installs")
