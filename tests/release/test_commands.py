"""Hold the released commands, flags, hooks and exit codes. Add to the tables; never remove."""

import os
import re
import shlex
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from release.helpers import CONFIG, FORMAT_2, ask, checkpoint, judge, read_yaml
from support.source import release

ROOT = Path(__file__).parents[2]

# `--flag=` takes a value, and `--flag=a,b` takes one of those choices.
FORMAT = "--format=text,json"
FLAGS = {
    "resume": f"--budget= --card {FORMAT}",
    "handoff": "--objective= --exit= --ref= --done= --pending= --closes= --next= --avoid= --read= "
    f"--skills= --from= --out= --file= --if-missing {FORMAT} "
    "--waiting= --finish --abandon= --plan= --exit-test=",
    "decide": f"--why= --rejected= --applies-to= --supersedes= --id= --file= {FORMAT} "
    "--forbids= --keeps= --frozen",
    "verify": f"--timeout= --progress {FORMAT}",
    "check": f"--staged {FORMAT},github",
    "repair": "",
    "status": f"--current --all --items {FORMAT},markdown",
    "recall": f"--limit= --id {FORMAT}",
    "tidy": f"--dry-run {FORMAT}",
    "gate": f"--base= --head= {FORMAT},github",
    "bootstrap": FORMAT,
    "init": "--defaults -d= --data= --source= --rev= --dry-run --repair --data-file= --config=",
    "update": "--rev= -d= --data=",
    "remove": "--dry-run",
    "show": f"--kind=handoff,decisions {FORMAT}",
    "tokens": FORMAT,
    "cost": f"--transcript= --agent=claude,codex,gemini,pi,qwen,kimi,opencode,goose,kilo,grok,"
    f"cursor {FORMAT}",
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


def test_check_logbook_runs_through_the_launcher(project):
    hooks = {hook["id"]: hook for hook in YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")}
    assert "pre-commit" in hooks["check-logbook"]["stages"]
    project.write({".warmstart/run": '#!/bin/sh\nexec "warmstart-$1"\n'})
    entry = shlex.split(hooks["check-logbook"]["entry"])
    good = project.run(*entry)
    project.write(BROKEN)
    project.git("add", "-A")
    bad = project.run(*entry)
    skipped = project.run(*entry, env=os.environ | {"SKIP": "check-handoff,check-bootstrap"})
    assert (good.code, bad.code, skipped.code) == (0, 1, 0), good.text + bad.text + skipped.text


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
    assert set(message.splitlines()) <= set(checkpoint(released).splitlines())


def test_the_config_names_a_junit_report_and_turns_the_trailers_off(project):
    report = '<testsuite><testcase name="lists"/><testcase name="pages"/></testsuite>'
    files = {
        CONFIG: (FORMAT_2 / "every-key.yaml").read_bytes(),
        ".gitignore": "reports/\n",
        "tests.sh": f"mkdir -p reports && echo '{report}' > reports/unit.xml\n",
    }
    project.commit("Configure", files)
    run = ask(project, "verify")
    assert (run["verified"], run["counts"]["passed"]) == ("pass", 2)
    assert checkpoint(project) == "Validate names\n"


def test_verify_passes_arguments_on_and_calls_the_run_partial(released_2):
    released_2.write({"tests.sh": 'echo 1..1; echo "ok 1 - $1"\n'})
    result = released_2.warmstart("verify", "--format", "json", "--", "emoji")
    assert (result.code, result.json["verified"]) == (0, "partial")
    assert ask(released_2, "resume")["exit"] == {"met": 1, "total": 2}


def test_handoff_records_a_plan_an_exit_test_and_each_ending(project):
    project.git("switch", "-qc", "work")
    project.write(
        {"plan.json": '[{"id": "Page", "passes": true}, {"id": "Sort", "passes": false}]'}
    )
    ask(project, "verify")
    flags = "--objective Paging --done Cursors --plan plan.json --exit-test pages --waiting Review"
    ask(project, "handoff", *flags.split(), "--finish")
    briefing = ask(project, "resume")
    assert briefing["plan"] == {"done": 1, "total": 2, "next": "Sort"}
    assert briefing["exit"] == {"met": 1, "total": 1}
    current = ask(project, "status")["current"]
    assert (current["outcome"], current["waiting"]) == ("finished", ["Review"])
    ask(project, "handoff", "--abandon", "cursors leak ids")
    current = ask(project, "status")["current"]
    assert current["outcome"] == "abandoned"
    assert "cursors leak ids" in current["avoid"][0]


@pytest.mark.parametrize("check", ["--forbids=OFFSET", "--keeps=USERS", "--frozen"])
def test_decide_adds_a_check_that_an_override_excuses(project, check):
    new = ask(project, "decide", "Use cursors", "--why", "offsets skip", "--applies-to", "app.py")
    amended = ask(project, "decide", "Use cursors", check)
    assert (new["amended"], amended["amended"], amended["id"]) == (False, True, new["id"])
    project.commit("Decide")
    change = {"app.py": "OFFSET = 1\n"}
    assert judge(project, change) == (1, {("decision-broken", "app.py")})
    assert judge(project, change, f"Page\n\nOverrides: {new['id']} (ten rows at most)") == (
        0,
        set(),
    )


def test_init_takes_answers_and_settings_from_files_and_remove_keeps_the_logbook(blank, tmp_path):
    source = release(tmp_path / "source")
    source.write({"answers.yml": "agents: [pi]\nci: gitlab\n", "config.yaml": "max_drift: 9\n"})
    files = ["--data-file", source.path / "answers.yml", "--config", source.path / "config.yaml"]
    init = ["init", "--defaults", "--source", source.path, "--rev", "v0.1.0", *files]
    assert blank.warmstart(*init, "-d", "ci=none").code == 0
    answers = read_yaml(blank, ".copier-answers.warmstart.yml")
    assert (answers["agents"], answers["ci"]) == (["pi"], "none")
    assert read_yaml(blank, CONFIG)["max_drift"] == 9
    blank.commit("Seed", {}, "--no-verify")
    assert blank.warmstart(*init, "-d", "ci=github").code == 2

    assert blank.warmstart("remove", "--dry-run").code == 0
    assert blank.git("status", "--porcelain") == ""
    assert blank.warmstart("remove").code == 0
    assert not (blank.path / CONFIG).exists()
    assert blank.git("status", "--porcelain", "PROGRESS.md", "DECISIONS.md") == ""
