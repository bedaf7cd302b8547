"""Test `warmstart decide`."""

import pytest

from support.branches import CONFIG, hand_off, logbook, switch
from warmstart.logbook.state import WorkState

CURSORS = ("decide", "Use cursors", "--why", "offsets skip rows", "--format", "json")


def decisions(project):
    return [entry.decision for entry in WorkState(logbook(project)).decisions.merged]


def test_on_a_base_it_goes_to_the_log(project):
    decided = project.warmstart(*CURSORS, "--rejected", "pages", "--applies-to", "src/**").json
    (entry,) = decisions(project)
    assert decided["path"] == "DECISIONS.md"
    assert (entry.id, entry.title, entry.why) == (decided["id"], "Use cursors", "offsets skip rows")
    assert (entry.rejected, entry.applies_to) == (("pages",), ("src/**",))


def test_on_a_branch_it_goes_to_the_branchs_own_file(project):
    switch(project, "pagination")
    decided = project.warmstart(*CURSORS).json
    assert decided["missing"] == []  # the branch changes no code
    assert hand_off(project) == decided["path"]
    assert project.git("diff", "--name-only", "main") == decided["path"]
    assert project.warmstart("check").code == 0


def test_deciding_the_same_twice_records_it_once(project):
    first, second = (project.warmstart(*CURSORS).json for _ in range(2))
    assert (second["id"], second["changed"], len(decisions(project))) == (first["id"], False, 1)


@pytest.mark.parametrize("name", [lambda id: id, lambda id: id[-4:], lambda _: "Use  cursors"])
def test_a_superseded_decision_stays_and_is_marked(project, name):
    old = project.warmstart(*CURSORS).json["id"]
    project.commit("Decide")
    switch(project, "keys")
    project.warmstart("decide", "Use keys", "--why", "simpler", "--supersedes", name(old))
    assert [entry.superseded for entry in decisions(project)] == [True, False]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("Use keys", "--why", "x", "--supersedes", "D9"), "fits no decisions"),
        (("Use keys", "--why", "TBD"), "placeholder"),
        (("Use keys", "--why", "N/A"), "no reason"),
        (("TODO", "--why", "simpler"), "no title"),
        ((" ", "--why", "simpler"), "no title"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(project, args, message):
    result = project.warmstart("decide", *args)
    assert (result.code, message in result.err) == (2, True), result.text
    assert project.git("status", "--porcelain") == ""


def test_a_folder_of_records_gets_the_next_number(project):
    record = "# 7. Use Postgres\n\n## Context\n\nWe need joins.\n\n## Decision\n\nUse it.\n"
    project.write({CONFIG: "paths: {decisions: docs/adr}", "docs/adr/0007-postgres.md": record})
    assert project.warmstart(*CURSORS).json["path"] == "docs/adr/0008-use-cursors.md"
    assert "offsets skip rows" in decisions(project)[-1].why


def test_of_two_decisions_with_one_title_it_amends_neither(project):
    for id in ("a", "b"):
        project.warmstart(*CURSORS, "--id", id)
    result = project.warmstart("decide", "Use cursors", "--why", "another reason")
    assert (result.code, "--id a" in result.err, "--id b" in result.err) == (2, True, True)
    assert {entry.why for entry in decisions(project)} == {"offsets skip rows"}
