"""`warmstart init` on a new folder and on a seeded one, and the git hooks that it installs."""

import os

import pytest

from support.project import GIT_HOOKS, Project
from support.source import contents, copier_copy, printed_commands
from warmstart.checks.hook_managers import check_installed_hooks
from warmstart.git.other_repos import init_repository
from warmstart.git.repo import Repo
from warmstart.scaffold.template import parse_answers

# The launcher, less the install: the stories run the real one.
LAUNCHER = '#!/bin/sh\nhook=$1\nshift\nexec "warmstart-$hook" "$@"\n'
HUSKY = '#!/bin/sh\nown=".husky/${0##*/}"\n[ ! -f "$own" ] || sh -e "$own" "$@"\n'


def test_a_new_folder_gets_a_repository_with_no_error_in_it(tmp_path, init):
    init(
        Project(tmp_path),
        "a/my app",
        "-d",
        "default_branch=trunk",
        "-d",
        "agents=cursor",
        "-d",
        "memory=true",
    )
    app = Project(tmp_path / "a/my app")
    assert app.git("symbolic-ref", "--short", "HEAD") == "trunk"
    assert app.read("AGENTS.md").startswith("# my app\n")
    assert [path.name for path in app.path.glob(".c*/")] == [".cursor"]
    assert 'rev: "v0.1.0"' in app.read(".pre-commit-config.yaml")
    assert [(each["rule"], each["severity"]) for each in app.findings()] == [
        ("no-tests", "warning")
    ]
    assert all(os.access(app.path / ".git/hooks" / name, os.X_OK) for name in GIT_HOOKS)


def test_a_plain_copy_into_an_empty_repository_gets_its_branch(blank, init, source):
    blank.git("symbolic-ref", "HEAD", "refs/heads/master")
    copier_copy(source.path, blank.path)
    assert "git branch -m" not in init(blank)
    assert 'base_branches: ["master"]' in blank.read(".warmstart/config.yaml")


def test_a_default_branch_that_is_not_there_is_kept_and_pointed_out(blank, init):
    blank.commit("Start")
    rename = printed_commands(init(blank, "-d", "default_branch=trunk"), "no branch trunk")
    assert "nothing to change" in init(blank)
    blank.run("sh", "-ec", rename)
    assert blank.git("branch", "--show-current") == "trunk"


def test_a_block_that_was_pasted_beforehand_is_the_pin(blank, source):
    block = f"repos:\n- repo: {source.path}\n  rev: v0.1.0\n  hooks:\n  - id: check-handoff\n"
    blank.commit("Paste the hooks", {".pre-commit-config.yaml": block})
    assert "Kept the project's pin" in blank.warmstart("init", "--rev", "v9").out
    assert "_commit: v0.1.0" in blank.read(".copier-answers.warmstart.yml")


def test_a_make_target_that_a_variable_names_is_the_test_command(blank, init):
    blank.commit("Start", {"Makefile": "T = test\n\nall:\n\n$(T):\n\t@touch tested\n"})
    init(blank)
    assert "test_command: make test\n" in blank.read(".copier-answers.warmstart.yml")


def test_git_variables_of_another_repository_do_not_redirect_it(blank, tmp_path, monkeypatch):
    before = contents(blank)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(blank.path / ".git"))
        init_repository(tmp_path / "new", "trunk")
        assert os.environ["GIT_DIR"] == str(blank.path / ".git")
    assert Project(tmp_path / "new").git("symbolic-ref", "--short", "HEAD") == "trunk"
    assert contents(blank) == before


def test_a_dry_run_creates_no_folder(tmp_path, init):
    assert "+++ b/PROGRESS.md" in init(Project(tmp_path), "new", "--dry-run")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("typed", "agents"),
    [("claude,codex", ["claude", "codex"]), ("[gemini]", "[gemini]"), ("none", []), ("", [])],
)
def test_agents_are_a_comma_list_or_left_to_copier_as_yaml(typed, agents):
    assert parse_answers([f"agents={typed}", "test_command=A=1 b"]) == {
        "agents": agents,
        "test_command": "A=1 b",
    }


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["new", "-d", "stack"], "is no answer"),
        (["new", "-d", "stak=go"], "no question `stak`"),
        (["new", "-d", "ci=jenkins"], "Invalid choice for 'ci'"),
        (["new", "-d", "test_command=echo 'a"], "sh cannot read `test_command`"),
        (["new", "--rev", "v404"], "v404"),
        (["new", "--source", "nowhere"], "cannot fetch warmstart"),
        (["new", "--source", "."], "not warmstart's repository"),
        (["src/app.py"], "is not a folder"),
        (["src"], "a logbook belongs at the top"),
        ([], "docs is in the way"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(blank, source, args, cause):
    blank.commit("Start", {"src/app.py": "", "docs": ""})
    before = contents(blank)
    result = blank.warmstart("init", "--source", source.path, *args)
    assert (result.code, contents(blank)) == (2, before)
    assert cause in result.err


def test_in_a_later_clone_it_installs_hooks_and_changes_files_only_to_repair(blank, init, tmp_path):
    init(blank)
    blank.git("config", "core.hooksPath", os.devnull)
    config = blank.read(".pre-commit-config.yaml")
    trimmed = config.replace("id: check-logbook", "id: gate")
    trimmed = trimmed.replace(" # check-handoff and check-bootstrap", "\n      - id: checkpoint")
    blank.commit(
        "Seed", {"DECISIONS.md": None, ".pre-commit-config.yaml": trimmed, "AGENTS.md": "Ours\n"}
    )
    blank.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert init(clone) == "installed  the pre-commit hook\ninstalled  the commit-msg hook\n"
    assert clone.git("status", "--porcelain") == ""
    assert ".warmstart/run update -d mcp=true" in clone.warmstart("init", "-d", "mcp=true").err
    refusal = clone.warmstart("init", "-d", "agents=claude,gemini")
    assert refusal.err.endswith("fix: .warmstart/run update -d agents=claude,gemini\n")
    init(clone, "--repair")
    assert clone.git("status", "-s") == "M .pre-commit-config.yaml\n?? DECISIONS.md"
    assert "- id: check-logbook\n" in clone.read(".pre-commit-config.yaml")


def test_a_hook_of_the_users_own_still_runs_and_old_branches_can_commit(blank, init):
    blank.commit("Start")
    blank.write({".git/hooks/pre-commit": "#!/bin/sh\necho mine >&2\n"})
    init(blank)
    blank.git("clean", "-fdq")
    result = blank.run("git", "commit", "--allow-empty", "-m", "No config here")
    assert result.code == 0
    assert "mine" in result.err


@pytest.mark.parametrize(
    ("files", "hooks_path", "active"),
    [
        ({".husky/pre-commit": "touch ran"}, ".husky/_", True),
        ({".husky/pre-commit": "touch ran\n"}, ".husky/_", False),
        ({"hooks/pre-commit": "#!/bin/sh\ntouch ran\n"}, "hooks", True),
    ],
)
def test_the_lines_for_another_hook_manager_work(blank, init, files, hooks_path, active):
    blank.commit(
        "Start", files | {f".husky/_/{name}": HUSKY for name in GIT_HOOKS if "husky" in hooks_path}
    )
    if active:
        blank.git("config", "core.hooksPath", hooks_path)
    lines = printed_commands(init(blank), "To add warmstart's, run:")
    blank.git("config", "core.hooksPath", hooks_path)
    assert blank.run("sh", "-ec", lines).code == 0
    blank.commit("Adopt", {".warmstart/run": LAUNCHER})
    assert "Checkpoint: " in blank.git("log", "-1", "--format=%B")
    assert (blank.path / "ran").exists()
    blank.write({"PROGRESS.md": "# Progress\n"})
    assert "missing-field" in blank.run("git", "commit", "-am", "Empty it").err
    assert "To add" not in init(blank)


@pytest.mark.parametrize("manager", ["lefthook", "husky", "prek"])
def test_another_managers_script_is_not_moved(project, init, manager, monkeypatch):
    monkeypatch.chdir(project.path)
    script = f'#!/bin/sh\nexec {manager} run "$(basename "$0")"\n'
    project.commit("Seed", {".copier-answers.warmstart.yml": "", "lefthook.yml": "colors: false\n"})
    project.write({".git/hooks/pre-commit": script})
    report = init(project)
    assert project.read(".git/hooks/pre-commit") == script
    assert (".warmstart/run check-handoff" in report) == (manager != "prek")
    assert "installed  the commit-msg hook" in report
    fixes = [finding.fix for finding in check_installed_hooks(Repo.find(project.path))]
    assert len(fixes) == (0 if manager == "prek" else 1)
    assert all(fix in report for fix in fixes)


@pytest.mark.parametrize(
    ("files", "has_tests"),
    [
        ({"packages/api/src/deep/a.test.js": ""}, True),
        ({"src/main/java/AppTest.java": ""}, True),
        ({"src/lib.rs": "#[tokio::test]\nasync fn adds() {}\n"}, True),
        ({"src/lib.rs": "fn latest() {}\n"}, False),
    ],
)
@pytest.mark.parametrize("copied", [False, True])
def test_only_a_project_without_tests_is_told_to_initialise(
    blank, init, source, copied, files, has_tests
):
    blank.commit("Start", files)
    if copied:
        copier_copy(source.path, blank.path)
    steps = init(blank).partition("Next, ")[2]
    assert ("init" in steps) != copied  # after a copy, init.sh is what runs this
    assert "nothing to change" in init(blank)
    assert ("Initialise the project" not in blank.read("PROGRESS.md")) == has_tests


@pytest.mark.parametrize(
    ("url", "is_ssh"),
    [
        ("git@example.invalid:team/warmstart.git", True),
        ("ssh://git@example.invalid/team/warmstart.git", True),
        ("https://example.invalid/team/warmstart.git", False),
    ],
)
def test_an_ssh_pin_gets_a_note_about_ci(blank, source, url, is_ssh):
    blank.git("config", "--global", f"url.{source.path}.insteadOf", url)
    result = blank.run("warmstart", "init", "--defaults", "--source", url)
    assert (result.code, "SSH key" in result.out) == (0, is_ssh), result.text
