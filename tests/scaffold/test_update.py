"""`warmstart update`, across two revisions of the template."""

import os
import re

import pytest

from support.config import parse_config
from support.project import Project
from support.source import contents, release

WORKFLOW = ".github/workflows/warmstart-gate.yml"
ANSWERS = ".copier-answers.warmstart.yml"
HOOK_CONFIG = ".pre-commit-config.yaml"


@pytest.fixture
def source(tmp_path):
    return release(tmp_path / "source")


@pytest.fixture
def app(blank, init):
    blank.git("config", "core.hooksPath", os.devnull)
    blank.write({"Agents.md": "# Rules\n"})  # which CLAUDE.md must go on naming
    init(blank)
    blank.commit("Seed")
    return blank


def revise(source, tag=None):
    """Change a line of the workflow, and the end of every other file but the answers."""
    for path in (source.path / "copier-template").rglob("*"):
        if path.name == "warmstart-gate.yml.jinja":
            path.write_text(path.read_text().replace("minutes: 10", "minutes: 15"))
        elif path.name == "run" or path.name.endswith((".md.jinja", ".sh.jinja", ".yaml.jinja")):
            path.write_text(path.read_text() + "# revised\n")
    source.commit("Revise")
    if tag:
        source.git("tag", tag)


def edit(project, path, old, new):
    return {path: project.read(path).replace(old, new)}


def test_seeded_lines_that_the_team_has_not_edited_are_reworded(blank, init, source):
    blank.git("config", "core.hooksPath", os.devnull)
    init(blank)
    blank.commit("Seed", edit(blank, "AGENTS.md", "- Deleting data,", "- Dropping tables,"))
    template = "copier-template/AGENTS.md.jinja"
    text = source.read(template).replace(
        "- Set up: `./init.sh setup`\n", "- Set up: see the wiki\n"
    )
    source.commit("Revise", {template: text.replace("- Deleting data,", "- Erasing data,")})
    source.git("tag", "v9.0.0")
    assert blank.warmstart("update").code == 0
    agents = blank.read("AGENTS.md")
    assert [part in agents for part in ("the wiki", "Dropping", "Erasing")] == [True, True, False]


def test_the_pin_moves_the_templates_files_update_and_the_users_stay(app, source):
    theirs = {"Agents.md": "# Ours\n", "DECISIONS.md": None}
    theirs |= edit(
        app, HOOK_CONFIG, "      - id: check-logbook", "      - id: check-handoff  # no trailers\n#"
    )
    app.commit("Make it ours", theirs | edit(app, WORKFLOW, "name: ", "name: our "))
    revise(source, "v0.2.0")
    source.commit("Not released", {"copier-template/unreleased": ""})
    result = app.warmstart("update", cwd="docs")
    assert result.code == 0, result.text
    changed = app.git("status", "-s").replace("M ", "").split()
    owned = [ANSWERS, WORKFLOW, HOOK_CONFIG, ".warmstart/run", "init.sh"]
    assert [path for path in changed if not path.endswith("SKILL.md")] == owned
    assert all(f"changed    {path}" in result.out for path in changed)
    assert app.read(HOOK_CONFIG) == theirs[HOOK_CONFIG].replace("v0.1.0", "v0.2.0")
    assert "minutes: 15" in app.read(WORKFLOW)
    assert "name: our " in app.read(WORKFLOW)
    assert app.read(".warmstart/run").endswith("# revised\n")
    assert os.access(app.path / ".warmstart/run", os.X_OK)


def test_a_source_without_tags_is_followed_to_its_head(app, source):
    first = source.git("rev-parse", "--short", "HEAD")
    source.git("tag", "-d", "v0.1.0")
    pins = edit(app, HOOK_CONFIG, "v0.1.0", first) | edit(app, ANSWERS, "v0.1.0", f'"{first}"')
    app.commit("As seeded from no tag", pins)
    revise(source)
    assert app.warmstart("update").code == 0
    assert f'rev: "{source.git("rev-parse", "--short", "HEAD")}"' in app.read(HOOK_CONFIG)
    assert app.read(".warmstart/run").endswith("# revised\n")


def test_a_conflict_fails_loudly(app, source):
    app.commit("Allow more time", edit(app, WORKFLOW, "minutes: 10", "minutes: 20"))
    revise(source)
    result = app.warmstart("update", "--rev", "main")
    assert result.code == 1
    assert f"CONFLICT   {WORKFLOW}" in result.out
    assert "minutes: 20\n" in app.read(WORKFLOW)
    assert app.run("git", "commit", "-m", "Unresolved").code != 0


def test_answers_change_and_the_pin_does_not_fall_back_to_an_older_release(app, source):
    revise(source)
    ahead = source.git("describe", "--tags")
    app.commit("Autoupdate", edit(app, HOOK_CONFIG, "v0.1.0", ahead))
    answers = ("agents=gemini", "memory=true", "test_command=make")
    result = app.warmstart("update", *(word for each in answers for word in ("-d", each)))
    assert result.code == 0, result.text
    assert ahead in app.read(HOOK_CONFIG)
    assert "agent-hook" in app.read(".gemini/settings.json")
    assert "agent-hook" not in app.read(".claude/settings.json")
    assert parse_config(app.read(".warmstart/config.yaml")).paths.memory == "docs/memory.jsonl"
    assert "`test_command` is recorded" in result.out


def test_what_cannot_be_updated_is_left_alone(app, source):
    def refusal(*args):
        before = contents(app)
        result = app.warmstart("update", *args)
        assert (result.code, contents(app)) == (2, before)
        return result.err

    assert "v404" in refusal("--rev", "v404")
    assert "no question `agent`" in refusal("-d", "agent=claude")
    app.write(edit(app, HOOK_CONFIG, str(source.path), "/moved"))
    assert "clean work tree" in refusal()
    app.commit("Move the source")
    assert "_src_path: git+/moved" in refusal()
    app.commit("Lose the answers", {ANSWERS: None})
    assert "nothing to update" in refusal()


def revise_routine(source):
    source.commit(
        "Reword", edit(source, "copier-template/AGENTS.md.jinja", "Read the least", "Skim")
    )
    revise(source, "v0.2.0")


def test_the_marked_section_is_refreshed_in_the_files_own_line_endings(app, source):
    before = app.read("Agents.md").replace("\n## ", "\n\n## ").replace("\n", "\r\n") + "Ours\r\n"
    refreshed = app.read("Agents.md").replace("Read the least", "Skim") + "Ours\n"
    app.commit("Format", {"Agents.md": before})
    revise_routine(source)
    assert app.warmstart("update").code == 0
    assert app.read("Agents.md") == refreshed.replace("\n", "\r\n")


def test_an_edit_in_the_marked_section_is_a_conflict_and_one_in_init_sh_wins(app, source):
    app.git("config", "merge.conflictStyle", "diff3")
    script = app.read("init.sh") + "# ours\n"
    app.commit("Edit", edit(app, "Agents.md", "60%", "40%") | {"init.sh": script})
    assert "nothing to change" in app.warmstart("update").out
    revise_routine(source)
    result = app.warmstart("update")
    assert (result.code, "CONFLICT   Agents.md" in result.out) == (1, True)
    outside, conflict = app.read("Agents.md").split("<<<<<<< ")
    assert "Skim" in outside
    assert re.search(r"(?s)40%.*=======.*60%.*>>>>>>>", conflict)
    assert app.read("init.sh") == script
    assert "In init.sh, your lines stay" in result.out


def test_renovates_command_works_and_the_fix_that_check_prints_finishes_it(app, source):
    assert re.search(r"(^|/)\.copier-answers(\..+)?\.ya?ml", ANSWERS)  # what Renovate looks for
    revise_routine(source)
    options = ("--skip-answered", "--defaults", "--answers-file", ANSWERS, "--vcs-ref", "v0.2.0")
    result = app.run("copier", "update", *options)
    assert result.code == 0, result.text
    assert app.read(".warmstart/run").endswith("# revised\n")
    app.commit("Update dependency")
    assert "error" not in {finding["severity"] for finding in app.findings()}
    (fix,) = (finding["fix"] for finding in app.findings() if finding["path"] == ANSWERS)
    assert app.warmstart(*fix.split()[1:]).code == 0
    assert "Skim" in app.read("Agents.md")
    assert "v0.2.0" in app.read(HOOK_CONFIG)
    assert ANSWERS not in {finding["path"] for finding in app.findings()}


def test_skills_that_two_agents_share_through_a_link_stay_when_one_is_dropped(blank, init):
    blank.git("config", "core.hooksPath", os.devnull)
    blank.write({".agents/skills/.keep": "", ".claude/.keep": ""})
    (blank.path / ".claude/skills").symlink_to("../.agents/skills")
    init(blank)
    skill = ".claude/skills/warmstart-handoff/SKILL.md"
    blank.commit("Seed", {skill: blank.read(skill) + "Ours.\n"})
    assert blank.warmstart("update", "-d", "agents=claude").code == 0
    assert blank.read(skill).endswith("Ours.\n")
    assert "warmstart-resume" in blank.read(".claude/skills/warmstart-resume/SKILL.md")


@pytest.mark.parametrize("by_copier", [False, True])
def test_a_dropped_agent_or_ci_loses_its_files(app, tmp_path, by_copier):
    (tmp_path / "dotfiles").mkdir()
    (app.path / ".cursor").symlink_to(tmp_path / "dotfiles")  # no agent of ours: no obstacle
    app.commit("Link Cursor's folder")
    answers = ("-d", "agents=[claude]", "-d", "ci=none")
    if by_copier:
        result = app.run("copier", "update", "--defaults", "--answers-file", ANSWERS, *answers)
    else:
        result = app.warmstart("update", *answers)
    assert result.code == 0, result.text
    assert app.git("ls-files", "--deleted").split() == [
        ".agents/skills/warmstart-handoff/SKILL.md",
        ".agents/skills/warmstart-resume/SKILL.md",
        WORKFLOW,
        ".github/workflows/warmstart.yml",
    ]


@pytest.mark.parametrize(("own", "default"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_gits_default_hash_may_differ_from_the_projects(tmp_path, init, source, own, default):
    app = Project.create(tmp_path / "app", f"--object-format={own}")
    app.git("config", "core.hooksPath", os.devnull)
    init(app)
    app.commit("Seed", edit(app, WORKFLOW, "name: ", "name: our "))
    revise(source, "v0.2.0")
    result = app.run("warmstart", "update", env=os.environ | {"GIT_DEFAULT_HASH": default})
    assert result.code == 0, result.text
    assert ("minutes: 15" in app.read(WORKFLOW), "name: our " in app.read(WORKFLOW)) == (True, True)


@pytest.mark.parametrize("status", [0, 2])
def test_the_new_launcher_installs_the_new_pin_at_once(app, source, status):
    launcher = f"#!/bin/sh\ngrep rev: {HOOK_CONFIG} >>.git/installed\nexit {status}\n"
    source.commit("Release", {"copier-template/.warmstart/run": launcher})
    source.git("tag", "v0.2.0")
    result = app.warmstart("update")
    assert (result.code, "could not be installed" in result.out) == (0, bool(status))
    assert "v0.2.0" in app.read(".git/installed")
