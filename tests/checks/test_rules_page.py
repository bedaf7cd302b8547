"""docs/rules.md says what the code does."""

import re
from pathlib import Path
from typing import get_args

import pytest

from support.config import parse_config
from warmstart.checks.staleness import MAX_HISTORY_COMMITS
from warmstart.config import Config, Rule
from warmstart.logbook.finding import severity_of

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"(?ms)^## `([a-z-]+)`\n(.*?)(?=^## |\Z)", PAGE))


def example(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1]


def test_every_rule_has_a_section_in_order():
    assert tuple(SECTIONS) == get_args(Rule)


@pytest.mark.parametrize("rule", get_args(Rule))
def test_a_section_gives_the_default_severity_a_reason_and_a_fix(rule):
    default, _reason, *_, fix = SECTIONS[rule].strip().split("\n\n")
    assert default.startswith(f"Default: {severity_of(Config(), rule, 'AGENTS.md')}.")
    assert fix.startswith("Fix: ")


def test_the_limits_are_the_defaults():
    config, page = Config(), " ".join(PAGE.split())
    assert f"`budgets.handoff` tokens ({config.budgets.handoff:,})" in page
    assert f"`budgets.agents` ({config.budgets.agents:,})" in page
    assert f"`max_drift` ({config.max_drift})" in page
    assert f"looks back {MAX_HISTORY_COMMITS} commits" in page


def test_the_example_settings_take_effect():
    config = parse_config(example("yaml"))
    assert severity_of(config, "no-tests", "init.sh") == "off"
    assert severity_of(config, "over-budget", "AGENTS.md") == "warning"
    assert severity_of(config, "over-budget", "PROGRESS.md") == "error"


def test_the_example_comments_silence_what_would_be_found(project):
    silenced = example("markdown")
    project.commit("Add", {"AGENTS.md": silenced, "scripts/release.sh": "#!/bin/sh\n"})
    project.commit("Remove", {"scripts/release.sh": None})
    named = {"secret", "stale-path", "stale-command"}
    assert not named & {found["rule"] for found in project.findings()}
    project.write({"AGENTS.md": silenced.replace("warmstart: ignore", "")})
    assert named <= {found["rule"] for found in project.findings()}
