"""The rules and their fixes in a project that was really seeded."""

import shutil

import pytest

from support.contract import found, mended, paste
from support.project import Project
from support.source import release

HOOKS = ".pre-commit-config.yaml"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    source = release(tmp_path_factory.mktemp("source"))
    project = Project.create(tmp_path_factory.mktemp("seeded"))
    result = project.warmstart("init", "--defaults", "--source", source.path, "-d", "stack=rust")
    assert result.code == 0, result.text
    project.git("add", "-A")
    return project


@pytest.fixture
def seeded(original, tmp_path):
    """With a launcher that installs nothing, and no git hooks."""
    project = Project(shutil.copytree(original.path, tmp_path / "app"))
    shutil.rmtree(project.path / ".git/hooks")
    files = {".warmstart/run": '#!/bin/sh\nexec warmstart "$@"\n', "Cargo.toml": ""}
    project.commit("Add the logbook", files)
    return project


def test_the_first_commit_lacks_only_tests(original):
    assert [finding.rule for finding in found(original, staged=True, local=True)] == ["no-tests"]


def test_the_seeded_script_is_understood(seeded):
    seeded.write({"init.sh": seeded.read("init.sh").replace("cargo test", "cargo test || true")})
    assert [finding.rule for finding in found(seeded)] == ["bootstrap-broken"]


def test_hooks_that_were_never_installed(seeded):
    assert [finding.fix for finding in mended(seeded, local=True)] == ["../.warmstart/run init"]


def test_what_went_missing_long_ago(seeded):
    unlisted = seeded.read(HOOKS).replace("id: check-logbook", "id: gate")
    seeded.commit("Lose things", {"AGENTS.md": None, "init.sh": None, HOOKS: unlisted})
    findings = found(seeded, cwd="docs")
    assert {finding.path for finding in findings} == {"AGENTS.md", "init.sh", HOOKS}
    (fix,) = {finding.fix for finding in findings}
    paste(seeded, fix, "docs")
    assert found(seeded) == []
