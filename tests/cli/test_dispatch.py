"""The command line as a whole, and the hook manifest."""

import importlib
import re
import shlex
import sys
from argparse import ArgumentParser
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support.project import Project
from warmstart.cli.dispatch import COMMANDS

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
HEAVY = ("copier", "git", "markdown_it", "ruamel", "tiktoken", "dataclasses", "argparse")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(tmp_path, name):
    assert f" {name}" in Project(tmp_path).warmstart(name, "-h").out.split("examples:")[1]
    module = importlib.import_module(f"warmstart.cli.{name.replace('-', '_')}")
    module.add_arguments(parser := ArgumentParser())
    for example in "\n".join(module.EXAMPLES).replace("\\\n", "").splitlines():
        arguments = example.partition(f" {name}")[2].partition(" >")[0].partition(" <")[0]
        parser.parse_args(shlex.split(arguments, comments=True))


def test_no_command_lists_them_and_a_wrong_one_is_exit_2(tmp_path):
    assert all(name in Project(tmp_path).warmstart().out for name in COMMANDS)
    assert Project(tmp_path).warmstart("handof").code == 2


def test_help_starts_with_what_is_used_every_day(tmp_path):
    listed = re.findall(r"(?m)^  ([a-z-]+)", Project(tmp_path).warmstart("--help").out)
    assert listed[:4] == ["resume", "verify", "decide", "handoff"]
    flags = re.findall(r"(?m)^  --([a-z-]+)", Project(tmp_path).warmstart("handoff", "-h").out)
    assert flags[:5] == ["objective", "exit", "done", "next", "finish"]


@pytest.mark.parametrize("hook", [hook["id"] for hook in YAML(typ="safe").load(MANIFEST)])
def test_a_hook_script_answers_help_outside_a_repository(tmp_path, hook):
    result = Project(tmp_path).run(f"warmstart-{hook}", "--help")
    assert (result.code, result.err) == (0, "")
    assert result.out.startswith(f"usage: warmstart-{hook}")


@pytest.mark.parametrize("name", ["check", "gate", "handoff", "resume", "status", "tidy", "verify"])
def test_no_repository_and_no_logbook_are_explained(blank, name):
    assert "git init" in blank.warmstart(name, cwd="..").err
    blank.commit("Start")
    result = blank.warmstart(name)
    assert (result.code, "warmstart init" in result.err) == (2, True)


def test_the_manifest_is_valid_and_names_real_scripts(tmp_path):
    assert Project(tmp_path).run("pre-commit", "validate-manifest", MANIFEST).code == 0
    scripts = entry_points(group="console_scripts")
    for hook in YAML(typ="safe").load(MANIFEST):
        module = scripts[f"warmstart-{hook['id']}"].module
        assert module == f"warmstart.githooks.{hook['id'].replace('-', '_')}"
        assert hook["id"] in hook["entry"]
        assert len(hook["stages"]) == 1


@pytest.mark.parametrize("hook", ["check_handoff", "check_bootstrap", "checkpoint"])
def test_an_ordinary_commit_imports_nothing_heavy(project, monkeypatch, hook):
    project.install_hooks()
    project.commit("Fill the cache", {"app.py": "x"})
    project.commit("Fill the cache", {"app.py": "y"})
    project.write({"app.py": "z"})
    project.git("add", "-A")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    script = (
        f"import sys; from warmstart.githooks.{hook} import main;"
        "code = main([]); print(*sys.modules); sys.exit(code)"
    )
    result = project.run(sys.executable, "-c", script)
    assert (result.code, result.err) == (0, "")
    loaded = result.out.split()
    assert "warmstart.logbook.store" in loaded
    assert set(loaded).isdisjoint(HEAVY)


def test_a_value_may_begin_with_a_dash(project):
    assert project.warmstart("handoff", "--done", "-v", "--done", "--format=json works").code == 0
    assert "--format=json works" in project.read("PROGRESS.md")
    assert project.warmstart("handoff", "--done", "--next", "Ship").code == 2
