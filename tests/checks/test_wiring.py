import pytest

from support.contract import found, mended
from support.project import SEPARATE_IDS_CONFIG

HOOKS = ".pre-commit-config.yaml"


@pytest.mark.parametrize("path", [HOOKS, ".warmstart/run"])
def test_a_deleted_file(project, path):
    project.git("rm", "-q", path)
    assert [(f.rule, f.path) for f in mended(project, staged=True)] == [("not-wired", path)]


def test_a_launcher_that_cannot_be_run(project):
    (project.path / ".warmstart/run").chmod(0o644)
    assert [f.message for f in mended(project)] == [".warmstart/run is not executable"]


def test_a_hook_that_is_not_listed(project):
    project.write({HOOKS: SEPARATE_IDS_CONFIG.replace("- id: checkpoint", "# - id: checkpoint")})
    (finding,) = found(project)
    assert (finding.line, finding.message) == (3, "these hooks are not listed: checkpoint")


@pytest.mark.parametrize(("stages", "count"), [("manual", 1), ("commit", 0), ("pre-commit", 0)])
def test_a_hook_moved_to_another_stage(project, stages, count):
    moved = SEPARATE_IDS_CONFIG.replace(
        "check-handoff", f"check-handoff\n        stages: [{stages}]"
    )
    project.write({HOOKS: moved})
    assert [finding.line for finding in found(project)] == [8] * count


@pytest.mark.parametrize(
    "text",
    ["", "repos: [", "- a", "repos: 3", "repos: [{hooks: [a]}]", b"\xff\x00\xfe"],
)
def test_a_hook_config_that_is_not_one(project, text):
    project.write({HOOKS: text})
    assert [f.message for f in found(project)] == ["the hook runner cannot read this file"]


def test_a_prek_toml_that_hides_the_other_config(project):
    project.write({"prek.toml": 'repos = [{repo = "builtin", hooks = [{id = "check-yaml"}]}]'})
    assert [(f.path, f.message) for f in found(project)] == [
        ("prek.toml", "these hooks are not listed: check-logbook")
    ]


def test_instructions_that_never_mention_the_logbook(project):
    project.write({"AGENTS.md": "# Agents\n\nUse tabs."})
    assert [(f.rule, f.path) for f in mended(project)] == [("not-wired", "AGENTS.md")]
    assert "Use tabs.\nStart each session" in project.read("AGENTS.md")


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        (".gitignore", "docs/"),
        (".gitignore", "docs"),
        (".gitignore", "handoffs/"),
        (".gitignore", "*.md"),
        ("docs/.gitignore", "*"),
        (".git/info/exclude", "/docs/"),
    ],
)
def test_ignored_handoffs(project, file, pattern):
    project.write({file: pattern, "docs/build.md": "", "docs/handoffs/new.md": ""})
    (finding,) = mended(project)
    assert "git ignores new handoffs in docs/handoffs" in finding.message
    untracked = project.git("ls-files", "--others", "--exclude-standard", "docs").split()
    assert "docs/handoffs/new.md" in untracked
    assert ("docs/build.md" in untracked) == (pattern == "handoffs/")


def test_an_ignored_file_matters_until_it_is_tracked(project):
    project.write({".gitignore": "*.pyc\nPROGRESS.md\n"})
    assert found(project) == []
    project.git("rm", "-q", "--cached", "PROGRESS.md")
    assert [(f.path, f.line) for f in mended(project)] == [(".gitignore", 2)]
