"""`warmstart init` on a repository that has a history."""

import pytest

from support.config import parse_config
from support.source import contents, copier_copy, only_adds, printed_commands

OLD_PROJECT = {
    "AGENTS.md": "# Rules\r\n\r\nUse tabs.\r\n",
    "CLAUDE.md": "Be brief.\n",
    "docs/handoffs/latest.md": "# Session 4\n\n## Done\n- Login\n\n## Next steps\n- Logout\n",
    "docs/adr/0001-use-sqlite.md": "# Use SQLite\n\n## Status\nAccepted\n",
    "init.sh": "run_tests() { make check; }\nnpm run dev\n",
    ".gitattributes": "* text=auto\n",
    "Makefile": "check:\n\techo 1..1; echo ok 1\n",
    ".copier-answers.yml": "_commit: v3\n_src_path: gh:team/other\nproject_name: other\n",
    ".pre-commit-config.yaml": "# Ours\nrepos:\n- repo: meta\n  hooks:\n  - id: identity\n",
    ".gitlab-ci.yml": "unit:\n  script: make check\n",
}


@pytest.fixture
def old(blank):
    blank.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    blank.commit("Years of work", OLD_PROJECT)
    return blank


def config_of(project):
    return parse_config(project.read(".warmstart/config.yaml"))


def errors(project, *args):
    return [found for found in project.findings(*args) if found["severity"] == "error"]


def assert_adopted(old):
    assert all(only_adds(text, old.read(path)) for path, text in OLD_PROJECT.items())
    config = config_of(old)
    assert (config.paths.progress, config.paths.decisions) == (
        "docs/handoffs/latest.md",
        "docs/adr",
    )
    assert not (old.path / "PROGRESS.md").exists()
    assert not (old.path / "DECISIONS.md").exists()
    assert "not yet merged" not in old.read(".warmstart/config.yaml")
    assert config.base_branches == ("trunk",)
    assert (config.paths.notes, config.per_file) == (("docs/handoffs/latest.md",), {})
    assert "`docs/handoffs/latest.md` on `trunk`" in old.read("AGENTS.md")
    assert "\n" not in old.read("AGENTS.md").replace("\r\n", "")
    assert "check-logbook" in old.read(".pre-commit-config.yaml")
    assert ".warmstart/gitlab-ci.yml" in old.read(".gitlab-ci.yml")
    assert "@AGENTS.md" in old.read("CLAUDE.md")
    assert old.git("check-attr", "eol", ".warmstart/run").endswith(": lf")
    old.git("add", "-A")
    assert errors(old, "--staged") == errors(old) == []


def test_adoption_only_adds_lists_what_it_did_and_is_done_in_one_run(old, init):
    before = contents(old)
    report = init(old, cwd="docs/adr")
    after = contents(old)
    changed = [p for p, entry in after.items() if entry[0] is not None and before.get(p) != entry]
    assert all(path.removeprefix(".git/hooks/") in report for path in changed)
    assert {".copier-answers.yml", "init.sh"}.isdisjoint(changed)
    assert config_of(old).commands == ("", "", "make check")
    assert "nothing to change" in init(old)
    assert contents(old) == after
    assert_adopted(old)


@pytest.mark.parametrize("committed", [False, True])
def test_init_finishes_what_a_plain_copy_began(old, init, source, committed):
    copier_copy(source.path, old.path)
    assert old.git("diff") == ""
    if committed:
        old.commit("Copy")
    init(old)
    after = contents(old)
    init(old)
    assert contents(old) == after
    assert_adopted(old)


def test_a_node_server_is_started_and_bootstrap_is_told_its_port(blank, init):
    manifest = '{"scripts": {"start": "node app.js"}}'
    blank.write({"package.json": manifest, "yarn.lock": "", "app.js": "app.listen(4100)"})
    init(blank)
    assert "run_start() {\n  yarn start\n}" in blank.read("init.sh")
    assert config_of(blank).bootstrap.ready_port == 4100


def test_new_handoffs_are_held_to_the_full_standard(old, init):
    init(old)
    old.commit("Adopt", {}, "--no-verify")
    old.git("switch", "-c", "logout")
    old.write({"docs/handoffs/2030-01-01-logout-abcd.md": OLD_PROJECT["docs/handoffs/latest.md"]})
    found = {(each["rule"], each["path"]) for each in errors(old)}
    assert found == {("missing-field", "docs/handoffs/2030-01-01-logout-abcd.md")}


def test_a_dry_run_prints_the_patch_and_writes_nothing(blank, init):
    blank.commit("Start", {"AGENTS.md": "# Rules\n\nNo last newline"})
    before = sorted(blank.path.rglob("*")), contents(blank)
    patch = init(blank, "--dry-run")
    assert (sorted(blank.path.rglob("*")), contents(blank)) == before
    init(blank)
    assert blank.run("git", "apply", "--reverse", input=patch).code == 0
    assert blank.git("status", "--porcelain") == ""


def test_a_failure_half_way_leaves_the_repository_as_it_was(old, source):
    old.write({".pre-commit-config.yaml": "default_install_hook_types: [no-such-hook]\n"})
    before = contents(old)
    result = old.warmstart("init", "--source", source.path)
    assert result.code == 2
    assert "nothing was changed" in result.err
    assert contents(old) == before


def test_an_agents_md_that_links_to_claude_md_stays_one_file(blank, init):
    blank.write({"CLAUDE.md": "# Rules\n"})
    (blank.path / "AGENTS.md").symlink_to("CLAUDE.md")
    init(blank)
    assert (blank.path / "AGENTS.md").is_symlink()
    assert "warmstart:begin" in blank.read("CLAUDE.md")
    assert "@AGENTS.md" not in blank.read("CLAUDE.md")


def test_agent_files_that_cannot_be_wired_are_reported_and_stop_nothing(blank, init, home):
    blank.write({".codex/hooks.json": "{broken", ".gitattributes": b"# caf\xe9"})
    (blank.path / ".claude").symlink_to(home)
    report = init(blank, "-d", "agents=claude,codex")
    assert "Not wired: cannot add to .codex/hooks.json" in report
    assert "Left .gitattributes alone" in report
    assert "Not wired: .claude/settings.json leads out" in report
    assert (blank.read(".codex/hooks.json"), list(home.rglob("*.json"))) == ("{broken", [])


def test_the_printed_steps_stage_our_files_even_if_ignored_and_no_others(blank, init):
    blank.commit("Start", {".gitignore": "PROGRESS.md\n", "app.py": ""})
    blank.write({"app.py": "unfinished\n"})
    init(blank)
    steps = printed_commands(init(blank, "--summary=only"), "Next, ").splitlines()
    assert "#" not in "".join(steps)
    blank.run("sh", "-ec", "\n".join(step for step in steps if "git add" in step))
    assert blank.git("ls-files", "--modified", "--others") == "app.py"
    assert errors(blank, "--staged") == []


@pytest.mark.parametrize("is_copied", [False, True], ids=["init", "copier"])
def test_existing_release_branches_become_base_branches(blank, init, source, is_copied):
    blank.commit("Start", {"app.py": "x"})
    for name in ("release/1.2", "release-notes", "2.x", "3.12", "stable-sort", "feature/release"):
        blank.git("branch", name)
    for name in ("v4.0-maintenance", "release/fix-the-script", "12-make-it-stable", "develop"):
        blank.git("branch", name)
    blank.git("update-ref", "refs/remotes/origin/7-1-stable", "HEAD")
    blank.git("update-ref", "refs/remotes/fork/release-9", "HEAD")
    if is_copied:
        copier_copy(source.path, blank.path)
    assert "release/[0-9]*" in init(blank)
    assert config_of(blank).base_branches == (
        "main",
        "3.12",
        "[0-9]*-[0-9]*-stable",
        "[0-9]*.x",
        "develop",
        "release/[0-9]*",
        "v[0-9]*.[0-9]*-maintenance",
    )
    assert "Kept" not in blank.warmstart("remove").out
    assert not (blank.path / ".warmstart/config.yaml").exists()


def test_beside_a_projects_own_script_init_prints_the_setup_command(blank, init):
    blank.commit("Start", {"init.sh": "#!/bin/sh\necho hello\n"})
    out = init(blank, "-d", "setup_command=make deps", "-d", "test_command=make test")
    assert "\n  make deps\n  .warmstart/run verify" in out
