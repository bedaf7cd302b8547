import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support.project import LOGBOOK, Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FOREIGN = (
    "GIT_", "GITHUB_", "GITLAB_", "CI", "PRE_COMMIT", "PREK_", "XDG_", "WARMSTART_", "PIP_", "UV_",
    "CLAUDE", "CODEX", "CURSOR", "GEMINI", "GOOSE", "GROK", "KIMI", "PI_", "QWEN", "APPDATA",
    "ANTHROPIC_", "NO_COLOR", "FORCE_COLOR", "COLUMNS",
)  # fmt: skip


@pytest.fixture(scope="session", autouse=True)
def _machine(tmp_path_factory):
    """Shut out this machine's git config, CI variables, agent settings and network."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(FOREIGN)]:
            patch.delenv(name)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_ALLOW_PROTOCOL", "file")
        patch.setenv("GIT_EDITOR", "true")
        patch.setenv("PIP_CONFIG_FILE", os.devnull)
        patch.setenv("PIP_NO_INDEX", "1")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder for each test."""
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(path))
    return path


@pytest.fixture
def blank(tmp_path):
    """A repository with no commits."""
    return Project.create(tmp_path / "app")


@pytest.fixture
def project(blank):
    """A repository with a complete logbook, committed on main."""
    blank.commit("Start the project", LOGBOOK)
    return blank
