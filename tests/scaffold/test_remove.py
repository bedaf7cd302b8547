"""`warmstart remove` leaves the logbook, `init.sh`, and the project as it was."""

import os

import pytest
from ruamel.yaml import YAML

from support.source import ROOT, contents, printed_commands

AGENTS = ",".join(YAML(typ="safe").load(ROOT / "copier.yml")["agents"]["choices"])
EVERYTHING = ("-d", f"agents={AGENTS}", "-d", "mcp=true", "-d", "test_command=echo tested")
LOGBOOK = {"PROGRESS.md", "DECISIONS.md", "init.sh", "docs", "docs/handoffs/README.md"}
LINT = "- repo: local\n  hooks:\n  - {id: lint, name: lint, entry: 'true', language: system}\n"
OWN_FILES = {
    "AGENTS.md": "# Rules\n\nBe brief.\n",
    "CLAUDE.md": "# Claude\n",
    ".gitattributes": "*.png binary\n",
    ".gitlab-ci.yml": "stages: [build]\n",
    ".pre-commit-config.yaml": f"ci:\n  autofix_prs: false\nrepos:\n{LINT}",
    "prek.toml": '[[repos]]\nrepo = "builtin"\nhooks = [{ id = "check-json" }]\n',
    ".claude/settings.json": '{\n  "model": "big"\n}\n',
    ".gemini/settings.json": '{\n  // ours\n  "context": {"fileName": "TEAM.md"}\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "bell"}]}}\n',
    ".codex/config.toml": 'model = "big"\n',
}
ODD_FILES = {
    "AGENTS.md": "# Rules\r\nNo last newline",
    "CLAUDE.md": "@AGENTS.md\n",
    ".gitattributes": "* text=auto",
    ".gitlab-ci.yml": "include:\n- local: ours.yml\n",
    ".pre-commit-config.yaml": "repos: []",
    ".claude/settings.json": '{"hooks": {}}',
    ".mcp.json": "",
    ".codex/hooks.json": "{broken",
    "opencode.json": "{}",
}


@pytest.fixture
def app(blank):
    """Return a repository whose commits run no hooks, so that nothing has to be installed."""
    blank.git("config", "core.hooksPath", os.devnull)
    return blank


def remove(project, *args):
    result = project.warmstart("remove", *args)
    assert result.code == 0, result.text
    return result.out


def without_logbook(project):
    kept = {*LOGBOOK, "docs/handoffs"}
    return {path: content for path, content in contents(project).items() if path not in kept}


@pytest.mark.parametrize(("files", "commit"), [(OWN_FILES, True), (ODD_FILES, False)])
def test_shared_files_go_back_byte_for_byte(app, init, files, commit):
    app.commit("Start", files)
    before = contents(app)
    init(app, *EVERYTHING)
    if commit:
        app.commit("Adopt")
    adopted = contents(app)
    assert "--- a/.warmstart/run\n+++ /dev/null" in remove(app, "--dry-run")
    assert contents(app) == adopted
    remove(app)
    assert without_logbook(app) == before
    assert contents(app).keys() >= LOGBOOK
    assert "nothing to change" in remove(app)


@pytest.mark.parametrize(
    "include", [" /ci/a.yml # ours", "\n  project: a/b\n  file:\n    - c.yml", " {template: A.yml}"]
)
def test_a_single_gitlab_include_gains_ours_and_goes_back(app, init, include):
    pipeline, load = f"include:{include}\n\nunit:\n  script: make\n", YAML(typ="safe").load
    app.commit("Start", {".gitlab-ci.yml": pipeline})
    init(app)
    both = [load(pipeline)["include"], {"local": ".warmstart/gitlab-ci.yml"}]
    assert load(app.read(".gitlab-ci.yml")) == load(pipeline) | {"include": both}
    app.commit("Adopt")
    remove(app)
    assert app.read(".gitlab-ci.yml") == pipeline


def test_lines_that_became_a_list_since_adoption_stay_one(app, init):
    app.commit("Start", {"AGENTS.md": "# Rules\n\nUse tabs\n"})
    init(app)
    app.commit("Adopt")
    app.commit("List", {"AGENTS.md": app.read("AGENTS.md").replace("Use tabs", "- Use tabs")})
    remove(app)
    assert app.read("AGENTS.md") == "# Rules\n\n- Use tabs\n"


def test_edits_made_since_adoption_stay(app, init):
    app.commit("Start", OWN_FILES)
    init(app, *EVERYTHING)
    app.commit("Adopt")

    def edited(text):
        for old in ("Be brief", "# Claude", "png", "build", "false", "json", "big", "ours", "bell"):
            if old in text:
                return text.replace(old, f"{old}2", 1)
        raise AssertionError(text)

    app.commit("Edit", {path: edited(app.read(path)) for path in OWN_FILES})
    remove(app)
    wanted = {path: edited(text) for path, text in OWN_FILES.items()}
    assert {path: app.read(path) for path in OWN_FILES} == wanted


def test_a_seeded_project_keeps_only_the_logbook_and_a_script_that_runs(blank, init):
    hooks = contents(blank)
    init(blank, *EVERYTHING)
    assert "still call" not in remove(blank)
    assert without_logbook(blank).keys() - hooks.keys() == {"AGENTS.md"}
    assert "warmstart" not in blank.read("AGENTS.md") + blank.read("init.sh")
    for step in ((), ("test",)):
        result = blank.run("./init.sh", *step)
        assert (result.code, result.out.strip()) == (0, "tested")


def test_hooks_added_to_seeded_files_stay_valid(app, init):
    init(app, "-d", "agents=cursor")
    app.commit("Seed")
    cursor = app.read(".cursor/hooks.json").replace('"hooks": {', '"hooks": {"x": [{}],', 1)
    config = app.read(".pre-commit-config.yaml") + "fail_fast: true\n"
    app.commit("Add", {".cursor/hooks.json": cursor, ".pre-commit-config.yaml": config})
    remove(app)
    load = YAML(typ="safe").load
    assert load(app.read(".cursor/hooks.json")) == {"version": 1, "hooks": {"x": [{}]}}
    assert load(app.read(".pre-commit-config.yaml")) == {"repos": [], "fail_fast": True}


def test_the_lines_that_init_advised_for_a_hook_manager_go_too(blank, init):
    files = {
        ".husky/pre-commit": "#!/bin/sh\nnpm test\n",
        "Makefile": "a:\n\t.warmstart/run gate\n",
    }
    files["lefthook.yml"] = "pre-commit:\n  commands:\n    lint:\n      run: lint\n"
    blank.commit("Start", files)
    assert blank.run("sh", "-c", printed_commands(init(blank), "husky will take over")).code == 0
    ours = "    warmstart:\n      run: .warmstart/run "
    added = f"{ours}check-handoff\ncommit-msg:\n  commands:\n{ours}checkpoint {{1}}\n"
    blank.write({"lefthook.yml": files["lefthook.yml"] + added})
    assert "so edit them: Makefile\n" in remove(blank)
    assert {path: blank.read(path) for path in files} == files
    assert not (blank.path / ".husky/commit-msg").exists()


def test_the_first_releases_git_hooks_give_way_to_the_projects_own(blank, init):
    init(blank)
    own = {".git/hooks/commit-msg": "#!/bin/sh\n", ".git/hooks/pre-commit": None}
    blank.write(own)
    stages = ("-t", "pre-commit", "-t", "commit-msg")
    assert blank.run("pre-commit", "install", "--allow-missing-config", *stages).code == 0
    remove(blank)
    assert [path.name for path in blank.path.glob(".git/hooks/*") if not path.suffix] == [
        "commit-msg"
    ]
    assert blank.read(".git/hooks/commit-msg") == own[".git/hooks/commit-msg"]


def test_an_uncommitted_edit_is_not_deleted_and_neither_is_a_file_outside(app, init, home):
    init(app)
    (app.path / ".agents").rename(home / "agents")
    (app.path / ".agents").symlink_to(home / "agents")
    app.commit("Seed")
    app.write({".warmstart/config.yaml": "max_drift: 2\n"})
    before = contents(app)
    refusal = app.warmstart("remove", cwd="docs")
    assert (refusal.code, contents(app)) == (2, before)
    assert app.run("sh", "-c", refusal.err.split("or: ")[1], cwd="docs").code == 0
    remove(app)
    assert (home / "agents/skills/warmstart-resume/SKILL.md").exists()
