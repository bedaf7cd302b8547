"""A handoff that a person has edited, moved or formatted."""

import pytest

from support.branches import CONFIG
from support.project import HANDOFF

LONG_AGO = ("--date", "2020-01-01T12:00")


def broken_rules(project):
    return [finding["rule"] for finding in project.findings() if finding["rule"] != "not-wired"]


def briefing(project):
    return project.warmstart("resume").out


def test_a_flag_prints_the_items_that_it_replaces_and_keeps_the_notes(project):
    notes = "\n### If it fails\n1. Restore\n\n[wiki]: https://example.com\n"
    project.write({"PROGRESS.md": HANDOFF + notes})
    out = project.warmstart("handoff", "--next", "Glaze", "--objective", "Fire pots").out
    assert [line for line in out.splitlines() if line.startswith("Removed")] == [
        "Removed from objective: Ship the users API. Exit: `./init.sh test` passes.",
        "Removed from next: Add the `GET /users` route",
    ]
    assert project.read("PROGRESS.md").endswith("1. Glaze\n" + notes)
    assert "Restore" not in briefing(project)


@pytest.mark.parametrize("later", ["adopt", "move", "format"])
def test_the_age_is_that_of_the_words(project, later):
    config, text = project.read(CONFIG), HANDOFF.replace("skeleton", "walls")
    project.commit("Write", {"PROGRESS.md": text, CONFIG: None}, *LONG_AGO)
    if later == "move":
        project.write({"PROGRESS.md": None, "STATE.md": text})
        config += "paths: {progress: STATE.md}\n"
    if later == "format":
        project.write({"PROGRESS.md": text.replace("- The", "* The")})
    project.commit("Adopt", {CONFIG: config})
    assert "years old" in briefing(project).splitlines()[0]


def test_the_section_that_init_adds_does_not_count_against_the_budget(project):
    section = f"<!-- warmstart:begin -->\n{'word ' * 60}\n<!-- warmstart:end -->\n"
    project.write({CONFIG: "budgets: {agents: 50}\n", "AGENTS.md": f"Be brief.\n{section}"})
    assert broken_rules(project) == []
    project.write({"AGENTS.md": "word " * 60 + section})
    assert broken_rules(project) == ["over-budget"]


@pytest.mark.parametrize(("owner", "count"), [("Each app has its", 0), ("See", 1)])
def test_a_bare_name_may_mean_a_kind_of_file(project, owner, count):
    project.commit("Add", {"AGENTS.md": f"{owner} `setup.cfg`.\n", "setup.cfg": "\n"})
    project.commit("Drop", {"setup.cfg": None})
    assert broken_rules(project).count("stale-path") == count
