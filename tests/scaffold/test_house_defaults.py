"""One `init` command, with a team's answers and settings, serves many repositories."""

import os

import pytest

from support.config import parse_config
from support.project import Project
from support.source import contents

CONFIG = ".warmstart/config.yaml"
ANSWERS = (
    "_commit: v9\nagents: [gemini]\nmcp: yes\nci: gitlab\nstart_command: ~\nproject_name: 1e10\n"
)
SETTINGS = "# House rules\nmax_drift: 2\npaths:\n  progress: docs/STATE.md\n"


@pytest.fixture
def house(tmp_path):
    Project(tmp_path).write({"answers.yml": ANSWERS, "house.yml": SETTINGS})
    return ("--data-file", tmp_path / "answers.yml", "--config", tmp_path / "house.yml")


def test_the_same_command_changes_nothing_before_or_after_the_commit(blank, init, house):
    blank.git("config", "core.hooksPath", os.devnull)
    options = (*house, "-d", "ci=none", "-d", "memory=true")
    init(blank, *options)
    config = parse_config(blank.read(CONFIG))
    assert (config.max_drift, config.base_branches) == (2, ("main",))
    assert (config.paths.progress, config.paths.memory) == ("docs/STATE.md", "docs/memory.jsonl")
    assert blank.read(CONFIG).startswith(SETTINGS)
    assert blank.read("AGENTS.md").startswith("# 1e10\n")
    assert '"mcpServers"' in blank.read(".gemini/settings.json")
    seeded = contents(blank)
    assert {"PROGRESS.md", ".gitlab-ci.yml", ".claude"}.isdisjoint(seeded)
    for _ in range(2):
        assert "nothing to change" in init(blank, *options)
        assert contents(blank) == seeded
        blank.commit("Seed")
    refusal = blank.warmstart("init", *house)
    assert (refusal.code, refusal.err.split("fix: ")[1]) == (
        2,
        ".warmstart/run update -d ci=gitlab\n",
    )


def test_a_setting_that_the_project_has_stays(project, tmp_path):
    own = "# Ours\r\nbudgets:\r\n  handoff: 900 # short\r\n"
    project.commit("Seed", {CONFIG: own, ".warmstart/answers.yml": ""})
    Project(tmp_path).write({"house.yml": "budgets: {handoff: 1000, agents: 2000}\n"})
    result = project.warmstart("init", "--config", tmp_path / "house.yml")
    assert "Kept the project's own budgets.handoff" in result.out
    assert project.read(CONFIG) == f"{own}  agents: 2000\r\n"


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--config", "\nmax_drif: 2\n", "bad.yml:2: unknown key"),
        ("--data-file", "- a\n", "bad.yml is not a YAML mapping"),
        ("--data-file", "agent: claude\n", "no question `agent`"),
        ("--data-file", "agents: {a: b}\n", "Copier says"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(blank, source, flag, text, message):
    blank.write({"bad.yml": text})
    before = contents(blank)
    result = blank.warmstart("init", "--source", source.path, flag, "bad.yml")
    assert (result.code, contents(blank)) == (2, before)
    assert message in result.err
