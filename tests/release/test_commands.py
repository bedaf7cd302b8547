"""Hold the released commands, flags, hooks and exit codes. Add to the tables; never remove."""

import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]

# `--flag=` takes a value, and `--flag=a,b` takes one of those choices.
FORMAT = "--format=text,json"
FLAGS = {
    "resume": f"--budget= --card {FORMAT}",
    "handoff": "--objective= --exit= --ref= --done= --pending= --closes= --next= --avoid= --read= "
    f"--skills= --from= --out= --file= --if-missing {FORMAT}",
    "decide": f"--why= --rejected= --applies-to= --supersedes= --id= --file= {FORMAT}",
    "verify": f"--timeout= {FORMAT}",
    "check": f"--staged {FORMAT},github",
    "repair": "",
    "status": f"--current --all --items {FORMAT},markdown",
    "recall": f"--limit= --id {FORMAT}",
    "tidy": f"--dry-run {FORMAT}",
    "gate": f"--base= --head= {FORMAT},github",
    "bootstrap": FORMAT,
    "init": "--defaults -d= --data= --source= --rev= --dry-run --repair",
    "update": "--rev= -d= --data=",
    "show": f"--kind=handoff,decisions {FORMAT}",
    "tokens": FORMAT,
    "cost": f"--transcript= --agent=claude,codex,gemini,pi,qwen,kimi,opencode,goose {FORMAT}",
    "mcp": "",
    "agent-hook": "",
}
HOOK_STAGES = {
    "check-handoff": "pre-commit",
    "check-bootstrap": "pre-commit",
    "checkpoint": "commit-msg",
    "run-bootstrap": "pre-push",
    "gate": "manual",
}
BROKEN = {"PROGRESS.md": "# Progress\n", "init.sh": None, "app.py": "USERS = [1]\n"}


def flags_in(help_text):
    """Return the options that `--help` lists, as `--flag`, `--flag=` and `--flag=choice`."""
    found = set()
    for line in re.findall(r"(?m)^  (-\S+(?: \S+)*)", help_text):
        value = re.search(r" (?:\{(\S+)\}|[A-Z])", line)
        choices = (value[1] or "").split(",") if value else []
        for flag in re.findall(r"(?:^|, )(-[\w-]+)", line):
            found |= {f"{flag}={choice}" for choice in ["", *choices]} if value else {flag}
    return found


@pytest.mark.parametrize("command", FLAGS)
def test_each_command_keeps_its_flags(blank, command):
    expected = {"-h", "--help"}
    for entry in FLAGS[command].split():
        flag, equals, choices = entry.partition("=")
        expected |= {flag + equals + choice for choice in choices.split(",")}
    result = blank.warmstart(command, "--help")
    assert result.code == 0
    assert expected <= flags_in(result.out)


def test_the_program_has_help_and_a_version(blank):
    assert blank.run("warmstart", "--version").out.startswith("warmstart ")
    assert [blank.warmstart(flag).code for flag in ("-h", "--help")] == [0, 0]


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        (0, "check --staged"),
        (0, "resume main --card"),
        (0, "resume 8vsy --budget 400"),
        (0, "recall nothing matches this"),
        (0, "recall names.py --limit 1"),
        (0, "tokens AGENTS.md PROGRESS.md"),
        (0, "repair secret PROGRESS.md"),
        (0, "repair hidden-text PROGRESS.md"),
        (0, "repair stale-path PROGRESS.md"),
        (0, "gate --base main --head sorting"),
        (2, "no-such-command"),
        (2, "check --no-such-flag"),
        (2, "decide Untitled"),
        (2, "show no-such-file.md"),
        (2, "resume no-such-handoff"),
        (2, "gate --base no-such-branch"),
    ],
)
def test_exit_codes_of_success_and_misuse(released, code, arguments):
    result = released.warmstart(*arguments.split())
    assert result.code == code, result.text


@pytest.mark.parametrize("command", ["check", "gate", "verify", "bootstrap"])
def test_a_failed_check_exits_with_1(project, command):
    project.git("switch", "-qc", "work")
    project.commit("Break it", {"PROGRESS.md": "# Progress\n", "tests.sh": "exit 1\n"})
    result = project.warmstart(command)
    assert result.code == 1, result.text


def test_each_hook_keeps_its_entry_and_stage():
    hooks = {hook["id"]: hook for hook in YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")}
    for name, stage in HOOK_STAGES.items():
        assert hooks[name]["entry"] == f"warmstart-{name}"
        assert stage in hooks[name]["stages"]


@pytest.mark.parametrize("hook", ["check-handoff", "check-bootstrap", "run-bootstrap", "gate"])
def test_each_hook_script_passes_good_work_and_fails_bad(project, monkeypatch, hook):
    project.git("switch", "-qc", "work")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    good = project.run(f"warmstart-{hook}")
    project.write(BROKEN)
    project.git("add", "-A")
    if HOOK_STAGES[hook] != "pre-commit":
        project.commit("Break it")
    bad = project.run(f"warmstart-{hook}")
    assert (good.code, bad.code) == (0, 1), good.text + bad.text


def test_the_checkpoint_script_writes_the_released_trailers(released):
    message = released.git("log", "-1", "--format=%B")
    released.git("reset", "--soft", "HEAD~")
    released.warmstart("verify")
    released.write({".git/COMMIT_EDITMSG": "Validate names\n"})
    assert released.run("warmstart-checkpoint", ".git/COMMIT_EDITMSG").code == 0
    assert set(message.splitlines()) <= set(released.read(".git/COMMIT_EDITMSG").splitlines())
