"""Restore what a release stored, and read it through the command line."""

import os
from pathlib import Path

from ruamel.yaml import YAML

from support.source import release

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"
CONFIG = ".warmstart/config.yaml"


def restore(project, export, branch):
    """Import an exported repository into an empty one, and check out `branch`."""
    project.git("fast-import", "--quiet", input=export.read_text(encoding="utf-8"))
    project.git("checkout", "-qf", branch)
    return project


def update(project, source_path):
    """Run `update` from the pinned v0.1.0 to a v0.2.0 of today's template."""
    source = release(source_path)
    source.commit("Release again")
    source.git("tag", "v0.2.0")
    pinned = "https://example.com/warmstart.git"
    project.git("config", "--global", f"url.{source.path}.insteadOf", pinned)
    project.git("config", "core.hooksPath", os.devnull)
    # Copier runs git through plumbum, which keeps the environment that it was imported in.
    from plumbum import local

    with local.env(HOME=os.environ["HOME"]):
        result = project.warmstart("update", "--rev", "v0.2.0")
    assert result.code == 0, result.text


def ask(project, *arguments):
    """Run a command that must succeed, and return its JSON."""
    result = project.warmstart(*arguments, "--format", "json")
    assert result.code == 0, result.text
    return result.json


def pick(rows, *keys):
    """Return the values of `keys` for each row."""
    return [tuple(row[key] for key in keys) for row in rows]


def read_yaml(project, name):
    return YAML(typ="safe").load(project.read(name))


def checkpoint(project):
    """Return a commit message as the `checkpoint` hook leaves it."""
    project.write({".git/COMMIT_EDITMSG": "Validate names\n"})
    assert project.run("warmstart-checkpoint", ".git/COMMIT_EDITMSG").code == 0
    return project.read(".git/COMMIT_EDITMSG")


def judge(project, files, message="Change the code"):
    """Return the gate's exit code and errors for a pull request that only writes `files`."""
    project.git("switch", "-qc", "change")
    project.commit(f"{message}\n\nHandoff: none (a small change)", files)
    result = project.warmstart("gate", "--format", "json")
    errors = [each for each in result.json["findings"] if each["severity"] == "error"]
    project.git("switch", "-q", "-")
    project.git("branch", "-qD", "change")
    return result.code, set(pick(errors, "rule", "path"))
