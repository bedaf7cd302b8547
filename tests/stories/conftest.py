"""The stories run on a machine that has git and Python, and no warmstart, Copier or pre-commit."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

import pytest

from support import wheelhouse
from support.project import Project
from support.source import PRODUCT, release

PYTHON = Path(sys.executable).resolve()
LENDING_PYTHON = """\
#!/bin/sh
[ "$*" = "-I -m venv --without-pip venv" ] || exec {python} "$@"
{python} "$@"
for site in venv/lib/*/site-packages; do echo {lent} >"$site/lent.pth"; done
"""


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
    (tools / "python3").symlink_to(PYTHON)
    others = [p for p in os.environ["PATH"].split(os.pathsep) if not Path(p, "pre-commit").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tools), *others]))
    monkeypatch.setenv("PIP_FIND_LINKS", str(packages))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this as compile=False
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def lend(packages, tmp_path, monkeypatch):
    """Later installs borrow pip, and by default the dependencies: only warmstart is built.

    The team's story makes its first two installs with nothing lent.
    """

    def lend(*, dependencies=True):
        folder = sysconfig.get_path("purelib") if dependencies else str(packages / "code/pip")
        script = LENDING_PYTHON.format(python=shlex.quote(str(PYTHON)), lent=shlex.quote(folder))
        Project(tmp_path).write({"lending/python3": script})
        monkeypatch.setenv("PATH", str(tmp_path / "lending"), prepend=os.pathsep)
        monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")  # these two are for pre-commit's installs
        monkeypatch.setenv("PYTHONPATH", folder)
        monkeypatch.setenv("PIP_NO_DEPS", str(int(dependencies)))
        monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", str(int(not dependencies)))  # read inverted

    return lend
