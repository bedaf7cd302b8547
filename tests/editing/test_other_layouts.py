"""A logbook that someone else laid out is briefed truly, and `handoff` loses none of it."""

import pytest

from support.branches import CONFIG, open_items, paste
from support.project import HANDOFF

LOG = "# Log\n\n## Day 1\nNext: plan\n\n## Day 2\nBlocked: no licence\n\nWe tuned the kiln.\n"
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


def test_the_newest_entry_is_quoted_when_it_names_no_step(project):
    project.commit("Log", {"PROGRESS.md": LOG})
    assert "9: We tuned the kiln." in briefing(project)
    assert "plan" not in briefing(project)
    assert not any("`next`" in finding["message"] for finding in project.findings())


def test_an_item_of_an_old_entry_is_labelled_and_closed_without_an_edit(project):
    project.commit("Log", {"PROGRESS.md": LOG})
    assert "Removed" not in project.warmstart("handoff", "--next", "Glaze").out
    assert '[under "Day 2"] no licence' in briefing(project)
    project.warmstart("handoff", "--closes", "licence")
    assert open_items(project) == []
    assert project.read("PROGRESS.md").startswith(LOG)


def test_only_the_author_says_that_nothing_is_pending(project):
    project.commit("Notes", {"PROGRESS.md": "# Notes\n\nThe kiln is cracked.\n"})
    project.warmstart("handoff", "--if-missing", "--done", "Glazed", "--next", "Fire")
    assert "Pending" not in project.read("PROGRESS.md")
    paste(project, next(f["fix"] for f in project.findings() if f["rule"] == "missing-field"))
    assert broken_rules(project) == []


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


@pytest.mark.parametrize(
    ("opening", "titles"),
    [
        ("", ["D-3: Newer", "D-2: Gone — superseded by D-3", "D-1: Older"]),
        ("", ["2026-02-01: Newer", "2026-01-01: Older"]),
        ("The latest decision goes on top.", ["Newer", "Older"]),
    ],
)
def test_a_decision_log_may_run_newest_first(project, opening, titles):
    entries = "".join(f"\n## {title}\n- Why: it fits\n" for title in titles)
    project.commit("Decide", {"DECISIONS.md": f"# Decisions\n{opening}\n{entries}"})
    project.warmstart("decide", "Newest", "--why", "it fits")
    text = briefing(project)
    assert text.index("Newest") < text.index("Newer") < text.index("Older")
    assert "Gone" not in text


def test_an_idle_project_has_no_placeholder(project):
    project.write({"PROGRESS.md": HANDOFF.split("## Objective")[0] + "Current task: none\n"})
    assert "placeholder" not in broken_rules(project)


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


@pytest.mark.parametrize(("body", "is_missing"), [("all 12 pass\n", False), ("", True)])
def test_a_field_that_a_name_hints_at_is_not_reported_missing(project, body, is_missing):
    project.write({"PROGRESS.md": f"# Log\n## Day 1\n- Kiln test summary: {body}"})
    messages = [finding["message"] for finding in project.findings()]
    assert any("`verification`" in message for message in messages) == is_missing


def test_a_guess_is_no_placeholder_and_prose_needs_no_reason(project):
    text = "# Notes\n## Roadmap\n- TBD\n## Decisions\n- Fire slowly to save gas\n"
    project.write({"PROGRESS.md": text})
    assert set(broken_rules(project)) == {"missing-field"}


@pytest.mark.parametrize(("prefix", "rules"), [("KILN", []), ("ADR", ["decision-duplicate"])])
def test_dated_decisions_may_share_a_ticket(project, prefix, rules):
    entries = (f"## 2026-01-0{n} — {prefix}-004 Part {n}\n- Why: it fits\n" for n in (1, 2))
    project.write({"DECISIONS.md": "# Decisions\n" + "".join(entries)})
    assert broken_rules(project) == rules


def test_the_flags_that_handoff_asks_for_fill_the_file(project):
    project.commit("Notes", {"PROGRESS.md": "# Notes\n\nGoal: pots\n\nBlocked: no clay\n"})
    out = project.warmstart("handoff", "--done", "Glazed", "--next", "Fire").out
    assert out.endswith("it needs `handoff` with --if-missing\n")
    project.warmstart("handoff", "--if-missing")
    assert broken_rules(project) == []
