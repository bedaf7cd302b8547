"""The stories run on a machine that has git and Python, and no warmstart, Copier or pre-commit."""

import os
import sys
from pathlib import Path

import pytest

from support import wheelhouse
from support.source import PRODUCT, release


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    return wheelhouse.build(tmp_path_factory.mktemp("wheelhouse"))


@pytest.fixture
def product(tmp_path):
    return release(tmp_path / "warmstart", PRODUCT)


@pytest.fixture(autouse=True)
def _bare_machine(packages, tmp_path, monkeypatch):
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    others = [p for p in os.environ["PATH"].split(os.pathsep) if not Path(p, "pre-commit").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tools), *others]))
    monkeypatch.setenv("PIP_FIND_LINKS", str(packages))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this as compile=False
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
