"""What is asked, what is detected instead, and what each answer seeds."""

import contextlib
import json
import os
import pty
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from support.source import ROOT, copier_copy, release

ANSWERS = ".copier-answers.warmstart.yml"
HELP = {
    key: question["help"].encode()
    for key, question in YAML(typ="safe").load(ROOT / "copier.yml").items()
    if isinstance(question, dict) and "help" in question
}
UNASKED = {
    "project_name": "Shop", "stack": "go", "setup_command": "make deps", "start_command": "make up",
    "default_branch": "trunk", "bootstrap_job": False, "comment": True, "mcp": True, "memory": True,
}  # fmt: skip
PACKAGE = json.dumps({"name": "shop", "scripts": {"test": "jest"}}, indent="\t")


def answers(project):
    stored = YAML(typ="safe").load(project.read(ANSWERS))
    return {key: value for key, value in stored.items() if not key.startswith("_")}


def press_enter(project, *command):
    """Run a command in a terminal, accept each default, and return the questions that it asked."""
    terminal, child = pty.openpty()
    env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), child)
    process = subprocess.Popen(command, cwd=project.path, env=env, **streams)
    os.close(child)
    screen, asked = b"", []
    with contextlib.suppress(OSError), open(terminal, "r+b", buffering=0) as stream:
        while chunk := stream.read(4096):  # at the end, Linux raises an error instead
            screen += chunk
            for key in [key for key in HELP if HELP[key][:40] in screen and key not in asked]:
                asked.append(key)
                stream.write(b"\r")
    assert process.wait() == 0, screen.decode()
    return asked


@pytest.mark.parametrize(
    ("files", "flags", "expected"),
    [
        ({}, ((), ()), ["test_command", "ci", "agents"]),
        (
            {".github/workflows/ci.yml": ""},
            ((), ()),
            ["test_command", "ci", "bootstrap_job", "agents"],
        ),
        ({}, (("--ask-all",), ("--ask", "*")), list(HELP)),
    ],
    ids=["plain", "own CI", "all"],
)
@pytest.mark.parametrize("by_copier", [False, True], ids=["init", "copier"])
def test_few_questions_are_asked_and_every_answer_is_stored(
    blank, source, files, flags, expected, by_copier
):
    blank.commit("Start", files)
    copy = (sys.executable, "-m", "copier", "copy", source.path, ".")
    command = copy if by_copier else ("warmstart", "init", "--source", source.path)
    assert press_enter(blank, *command, *flags[by_copier]) == expected
    assert answers(blank).keys() == HELP.keys()


@pytest.mark.parametrize("by_copier", [False, True], ids=["update", "copier"])
def test_an_update_remembers_the_answers_that_are_not_asked(blank, tmp_path, by_copier):
    source = release(tmp_path / "source")
    blank.git("config", "core.hooksPath", os.devnull)
    copier_copy(source.path, blank.path, **UNASKED)
    blank.commit("Seed")
    source.commit("Release again")
    source.git("tag", "v0.2.0")
    if by_copier:
        press_enter(blank, sys.executable, "-m", "copier", "update", "--answers-file", ANSWERS)
    else:
        assert blank.warmstart("update").code == 0
    assert "_commit: v0.2.0" in blank.read(ANSWERS)
    assert answers(blank).items() >= UNASKED.items()


@pytest.mark.parametrize("ci", ["gitlab", "none"])
def test_a_comment_needs_github(blank, source, ci):
    result = blank.warmstart("init", "--source", source.path, "-d", f"ci={ci}", "-dcomment=true")
    assert (result.code, "can comment only on GitHub" in result.err) == (2, True)
    assert blank.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("files", "agents"),
    [
        (["AGENTS.md"], ["claude", "codex"]),
        (["CLAUDE.md"], ["claude"]),
        (["CLAUDE.md", "AGENTS.md"], ["claude", "codex"]),
        ([".cursor/rules/api.mdc", ".github/copilot-instructions.md"], ["cursor", "copilot"]),
    ],
)
def test_the_default_agents_are_those_that_the_project_shows(blank, source, files, agents):
    blank.write(dict.fromkeys(files, "Be brief.\n"))
    copier_copy(source.path, blank.path)
    assert answers(blank)["agents"] == agents


@pytest.mark.parametrize("ci", ["github", "gitlab"])
def test_the_gate_can_stand_alone(blank, init, ci):
    blank.git("config", "core.hooksPath", os.devnull)
    blank.commit("Start", {"package.json": PACKAGE})
    blank.git("switch", "-qc", "adopt")
    assert "fresh checkout" not in init(blank, "-d", f"ci={ci}", "-d", "bootstrap_job=false")
    blank.commit("Adopt")
    (jobs,) = blank.git("ls-files", ".github", ".warmstart/*.yml", ".warmstart/*.sh").split()
    assert ("run gate" in blank.read(jobs), "run bootstrap" in blank.read(jobs)) == (True, False)
    assert blank.warmstart("gate", "--format", "json").json["findings"] == []


def test_init_detects_again_what_a_plain_copy_guessed(blank, init, source):
    blank.commit("Start", {"package.json": PACKAGE})
    copier_copy(source.path, blank.path, setup_command="npm install --no-package-lock")
    assert "project_name: shop" in init(blank)
    assert blank.read("AGENTS.md").startswith("# shop\n")
    assert "npm test -- --verbose" in blank.read("init.sh")


def test_init_keeps_what_was_given_to_a_plain_copy_or_edited_since(blank, init, source):
    blank.commit("Start", {"package.json": PACKAGE})
    copier_copy(source.path, blank.path, project_name=blank.path.name)
    script = blank.read("init.sh").replace("npm test", "npm run check")
    blank.write({"init.sh": script})
    before = answers(blank)
    init(blank)
    assert (answers(blank), blank.read("init.sh")) == (before, script)


@pytest.mark.parametrize("url", ["git@example.invalid:shop.git", "https://example.invalid/a/shop/"])
def test_without_a_manifest_the_remote_names_the_project(blank, init, url):
    blank.git("remote", "add", "origin", url)
    assert "Project: shop." in init(blank)


def test_each_run_ends_with_one_next_step_until_the_adoption_is_committed(blank, init):
    blank.git("config", "core.hooksPath", os.devnull)
    assert init(blank).endswith("Next, to set up and test:\n  ./init.sh\n")
    assert "Next" not in init(blank, "--summary=no")
    summary = init(blank, "--summary=only")
    assert summary.startswith("Your team now has")
    assert summary.endswith('git add -A\n  git commit -m "Add the warmstart logbook"\n')
    blank.commit("Adopt")
    assert init(blank, "--summary=only") == ""
