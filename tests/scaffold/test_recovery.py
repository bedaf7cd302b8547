"""`remove`, `update` and `init` take away only what the template or git can give back."""

import json
import os
import shutil
import signal

import pytest

from support.source import contents, copier_copy, release

SKILL = ".claude/skills/warmstart-handoff/SKILL.md"
OTHER_SKILL = ".claude/skills/warmstart-resume/SKILL.md"
PLUGIN = ".opencode/plugins/warmstart.js"
WORKFLOW = ".github/workflows/warmstart.yml"
SETTINGS = ".claude/settings.json"
CONFIG = ".warmstart/config.yaml"
ANSWERS = ".copier-answers.warmstart.yml"
HOOK = ".git/hooks/pre-commit"
LOGBOOK = {"AGENTS.md", "PROGRESS.md", "DECISIONS.md", "init.sh", "docs/handoffs/README.md"}
# An edit inside warmstart's part of each shared file, and in two files that are all its own.
EDITS = {
    "AGENTS.md": ("## Time to reset", "Run the tests.\n\n## Time to reset"),
    SETTINGS: ('"type": "command"', '"type": "command", "async": true'),
    ".codex/config.toml": ("command =", "enabled = false\ncommand ="),
    ".pre-commit-config.yaml": (
        "- id: check-logbook",
        "- verbose: true\n        id: check-logbook",
    ),
    "init.sh": ('"no tests yet"*) return 0', '"no tests yet"*) notify'),
    WORKFLOW: ("jobs:", "jobs:\n  lint: {uses: ./lint.yml}"),
    CONFIG: ("# max_drift", "max_drift"),
}


@pytest.fixture
def source(tmp_path):
    return release(tmp_path / "source")


@pytest.fixture
def app(blank):
    blank.git("config", "core.hooksPath", os.devnull)
    return blank


def succeed(project, *args):
    result = project.warmstart(*args)
    assert result.code == 0, result.text
    return result.out


def kept(report):
    return {line.split()[1] for line in report.splitlines() if line.startswith("Kept ")}


def files(project):
    found = contents(project).items()
    return {path for path, (data, _) in found if data is not None and not path.startswith(".git/")}


def append(project, *paths):
    edited = {path: project.read(path) + "# Name the ticket.\n" for path in paths}
    project.write(edited)
    return edited


def read(project, paths):
    return {path: project.read(path) for path in paths}


def edit_everywhere(project):
    edited = {path: project.read(path).replace(*pair, 1) for path, pair in EDITS.items()}
    project.write(edited)
    return edited


def forget(project):
    """Lose the local state, as in a clone."""
    shutil.rmtree(project.path / ".git/warmstart")


def revise(source):
    names = ("handoff.md", "resume.md", "plugin.js")
    append(source, *(f"copier-template/{{# shared #}}/{name}" for name in names))
    for path in source.path.glob("copier-template/*shared*/*.md"):
        path.write_text(path.read_text().replace("Name the ticket", "Revised"))
    source.commit("Revise")
    source.git("tag", "v0.2.0")


@pytest.fixture(params=["gitignore", "exclude", "global", "assume-unchanged", "skip-worktree"])
def hidden(request, app, init, home):
    """A committed adoption in which `git status` does not show edits to the skills and plugin."""
    ignore_files = {
        "gitignore": ".gitignore",
        "exclude": ".git/info/exclude",
        "global": home / "ignore",
    }
    app.git("config", "core.excludesFile", ignore_files["global"])
    if request.param in ignore_files:
        app.write({ignore_files[request.param]: ".claude/\n.opencode/\n"})
    init(app, "-d", "agents=claude,opencode")
    app.commit("Adopt")
    if request.param not in ignore_files:
        app.git("update-index", f"--{request.param}", SKILL, OTHER_SKILL, PLUGIN)
    forget(app)
    return app


def test_remove_keeps_edits_that_git_does_not_show(hidden):
    edited = append(hidden, SKILL, PLUGIN)
    extra = {".claude/skills/warmstart-resume/notes.md": "Ours\n", ".warmstart/ours.sh": "true\n"}
    hidden.write(extra)
    preview, report = succeed(hidden, "remove", "--dry-run"), succeed(hidden, "remove")
    assert kept(preview) == kept(report) == {SKILL, PLUGIN}
    assert "Name the ticket" not in preview
    assert read(hidden, edited | extra) == edited | extra
    assert files(hidden) - {".gitignore"} == {*LOGBOOK, *edited, *extra}


def test_update_keeps_edits_that_git_does_not_show(hidden, source):
    edited = append(hidden, SKILL, PLUGIN)
    revise(source)
    report = succeed(hidden, "update", "-d", "agents=claude")
    assert (kept(report), read(hidden, edited)) == ({SKILL, PLUGIN}, edited)
    assert "Revised" in hidden.read(OTHER_SKILL)
    assert not list(hidden.path.rglob("*.rej"))


def test_update_is_silent_about_an_edit_that_is_not_in_its_way_and_drops_the_rest(app, init):
    app.write({".gitignore": ".claude/\n.opencode/\n"})
    init(app, "-d", "agents=claude,opencode")
    app.commit("Adopt")
    edited = append(app, SKILL)
    report = succeed(app, "update", "-d", "agents=claude")
    assert (kept(report), read(app, edited)) == (set(), edited)
    assert f"removed    {PLUGIN}" in report
    assert not (app.path / ".opencode").exists()


def test_edits_before_the_first_commit_are_kept(app, init):
    init(app, "-d", "mcp=true")
    edited = edit_everywhere(app)
    app.git("add", "-A")
    assert kept(succeed(app, "remove")) == edited.keys()
    assert read(app, edited) == edited


def test_uncommitted_edits_stop_a_removal_until_they_are_committed(app, init):
    init(app, "-d", "mcp=true")
    app.commit("Adopt")
    edit_everywhere(app)
    app.git("add", "AGENTS.md")
    before = contents(app)
    for options in (("--dry-run",), ()):
        refusal = app.warmstart("remove", *options)
        assert (refusal.code, contents(app)) == (2, before)
        assert f"would be lost: {', '.join(sorted(EDITS))}\n" in refusal.err
    app.commit("Edit")
    assert not kept(succeed(app, "remove"))
    assert files(app) == LOGBOOK


def test_uncommitted_edits_beside_warmstarts_part_stay_and_stop_nothing(app, init):
    app.commit("Start", {"AGENTS.md": "# Rules\n\n- One\n- Two\n"})
    init(app)
    app.commit("Adopt")
    settings = json.loads(app.read(SETTINGS))
    own = {"hooks": [{"type": "command", "command": "bell"}]}
    settings["hooks"]["Stop"].append(own)
    rules = app.read("AGENTS.md").replace("- Two", "  - Two")
    app.write({SETTINGS: json.dumps(settings), "AGENTS.md": rules})
    assert not kept(succeed(app, "remove"))
    assert json.loads(app.read(SETTINGS)) == {"hooks": {"Stop": [own]}}
    assert app.read("AGENTS.md") == "# Rules\n\n- One\n  - Two\n"


@pytest.mark.parametrize("history", ["committed", "committed with the adoption", "uncommitted"])
def test_files_from_before_init_stay(app, init, source, history):
    own = {SKILL: "Run `.warmstart/run handoff`.\n", WORKFLOW: "name: ours\n"}
    shared = {"CLAUDE.md": "@AGENTS.md\n", SETTINGS: "{\n}\n"}
    app.write(own | shared)
    if history == "committed":
        app.commit("Start")
    init(app)
    if history != "uncommitted":
        app.commit("Adopt")
        if history == "committed":
            forget(app)
        revise(source)
        assert kept(succeed(app, "update", "-d", "ci=none")) == own.keys()
        app.commit("Update")
    assert SKILL in kept(succeed(app, "remove"))
    assert read(app, own | shared) == own | shared
    assert files(app) == {*LOGBOOK, *own, *shared}


@pytest.mark.parametrize("commit", [False, True])
def test_an_untouched_install_goes_whole_with_crlf_line_endings(app, init, commit):
    own = {
        "HANDOFF.md": "# Session\n\n## Done\n- Login\n",  # for which `init` adds to the config
        ".gitlab-ci.yml": "stages: [build]\n",
        ".pre-commit-config.yaml": "default_language_version: {python: python3.9}\nrepos: []\n",
        "prek.toml": "repos = []\n",
        ".gitignore": ".claude/\n",
    }
    app.git("config", "core.autocrlf", "true")
    app.write(own)
    if commit:
        app.commit("Start")
    init(app, "-d", "mcp=true", "-d", "memory=true")
    if commit:
        app.commit("Adopt")
        forget(app)
    app.write({path: app.read(path).replace("\n", "\r\n") for path in files(app) - {"init.sh"}})
    assert not kept(succeed(app, "remove"))
    assert files(app) - own.keys() == LOGBOOK - {"PROGRESS.md"}
    assert not [path for path in own if "warmstart" in app.read(path)]


def test_an_install_that_was_seeded_again_after_losing_its_answers_goes_whole(app, init):
    init(app)
    app.write({ANSWERS: None})
    init(app)
    assert not kept(succeed(app, "remove"))
    assert files(app) == LOGBOOK


def test_a_plain_copy_goes_whole(app, source):
    app.commit("Start", {"app.py": ""})
    copier_copy(source.path, app.path)
    assert not kept(succeed(app, "remove"))
    assert files(app) == {*LOGBOOK, "app.py"}


def test_links_and_what_they_lead_to_stay(app, init, source, home):
    init(app)
    (app.path / SKILL).rename(app.path / "skill.md")
    (app.path / SKILL).symlink_to("../../../skill.md")
    (app.path / ".agents").rename(home / "agents")
    (app.path / ".agents").symlink_to(home / "agents")
    app.commit("Adopt")
    before = read(app, [SKILL, ".agents/skills/warmstart-resume/SKILL.md"])
    revise(source)
    assert "leads out of the repository" in app.warmstart("update").err
    assert kept(succeed(app, "update", "-d", "agents=claude")) == {SKILL}
    app.commit("Update")
    assert kept(succeed(app, "remove")) == {SKILL}
    assert (read(app, before), (app.path / SKILL).is_symlink()) == (before, True)


def test_an_edited_entry_in_ignored_settings_survives_a_repair_and_a_dropped_agent(app, init):
    app.write({".gitignore": ".claude/\n"})
    init(app)
    app.commit("Adopt")
    edited = {SETTINGS: app.read(SETTINGS).replace("top=", "nice=1; top=", 1)}
    app.write(edited)
    assert kept(init(app, "--repair", "--dry-run")) == kept(init(app, "--repair")) == {SETTINGS}
    assert kept(succeed(app, "update", "-d", "agents=codex")) == {SETTINGS}
    assert read(app, edited) == edited


@pytest.mark.parametrize("runner", [False, True])
def test_an_edited_git_hook_stays(blank, init, runner):
    init(blank)
    if runner:
        blank.write({HOOK: None})
        assert blank.run("pre-commit", "install", "--allow-missing-config").code == 0
    edited = append(blank, HOOK)
    assert kept(init(blank)) == (set() if runner else {HOOK})
    assert kept(succeed(blank, "remove", "--dry-run")) == kept(succeed(blank, "remove")) == {HOOK}
    assert read(blank, edited) == edited
    assert not (blank.path / ".git/hooks/commit-msg").exists()


def test_no_hook_of_the_teams_is_renamed_over_another(blank, init):
    scripts = {f"#!/bin/sh\necho {number}\n" for number in range(3)}
    for script in scripts:
        blank.write({HOOK: script})
        init(blank)
    assert scripts <= {path.read_text() for path in blank.path.glob(f"{HOOK}.*")}


@pytest.mark.parametrize("path", [ANSWERS, "app.py.rej"])
def test_update_stops_before_copier_destroys_an_ignored_file(app, init, path):
    app.write({".gitignore": f"{path}\n"})
    init(app)
    app.commit("Adopt", {"app.py.rej": ""})
    append(app, path)
    before = contents(app)
    refusal = app.warmstart("update", "-d", "mcp=true")
    assert (refusal.code, contents(app)) == (2, before)
    assert f"{path} has edits" in refusal.err or f"would delete {path}" in refusal.err


def test_an_interrupted_update_never_touches_an_edit_and_undoes_the_rest(app, init, monkeypatch):
    app.write({".gitignore": ".claude/\n"})
    init(app)
    app.commit("Adopt")
    edited = append(app, SKILL)
    import copier  # it takes its copy of the environment on import, so not during collection

    before, run_update, seen = contents(app), copier.run_update, []

    def update_then_stop(*args, **options):
        run_update(*args, **options)
        seen.append((read(app, edited), (app.path / WORKFLOW).exists()))  # as a SIGKILL leaves it
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(copier, "run_update", update_then_stop)
    assert app.warmstart("update", "-d", "agents=none", "-d", "ci=none").code != 0
    assert (seen, contents(app)) == ([(edited, False)], before)


def test_nothing_changes_while_the_template_cannot_be_fetched(app, init, source):
    init(app)
    app.commit("Adopt")
    source.path.rename(source.path.with_name("moved"))
    before = contents(app)
    for command in ("remove", "update"):
        refusal = app.warmstart(command)
        assert (refusal.code, contents(app)) == (2, before)
        assert "cannot fetch warmstart" in refusal.err


def test_remove_leaves_no_local_state_in_the_work_tree(app, init):
    init(app)
    app.write({".warmstart/local/.gitignore": "*\n", ".warmstart/local/runs/1.json": "{}"})
    succeed(app, "remove", "--dry-run")
    assert (app.path / ".warmstart/local/runs/1.json").exists()
    succeed(app, "remove")
    assert not (app.path / ".warmstart").exists()


def test_remove_keeps_a_file_of_the_users_among_the_local_state(app, init):
    init(app)
    files = {".gitignore": "*\n", "runs/1.json": "{}", "write.lock": "", "mine.txt": "My notes\n"}
    app.write({f".warmstart/local/{name}": text for name, text in files.items()})
    for flags in (["--dry-run"], []):
        assert "Kept .warmstart/local/mine.txt" in app.warmstart("remove", *flags).out
    left = {path.name for path in (app.path / ".warmstart/local").iterdir()}
    assert left == {".gitignore", "mine.txt"}
