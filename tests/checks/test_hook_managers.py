import pytest
from ruamel.yaml import YAML

from support.contract import found, mended
from support.project import SEPARATE_IDS_CONFIG

STAGES = ("pre-commit", "commit-msg")
RECORDER = '#!/bin/sh\necho "$1" >> .git/called\n'


def hooks_called(project):
    project.commit("Change nothing", {".warmstart/run": RECORDER})
    return project.read(".git/called").split()


def test_a_fresh_clone(project):
    assert found(project) == []
    (finding,) = found(project, local=True)
    assert finding.message.endswith("at pre-commit or commit-msg")


def test_nobody_commits_in_ci(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert found(project, local=True) == []


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_hook_runner_with_the_separate_ids(project, runner):
    project.write({".pre-commit-config.yaml": SEPARATE_IDS_CONFIG})
    assert project.run(runner, "install", "-t", "pre-commit").code == 0
    assert [f.message.split()[-1] for f in found(project, local=True)] == ["commit-msg"]
    assert project.run(runner, "install").code == 0
    assert found(project, local=True) == []


def test_a_linked_work_tree_shares_the_hooks(project):
    project.install_hooks()
    project.git("worktree", "add", "-q", "linked")
    assert found(project, local=True, cwd="linked") == []


def test_a_hook_that_git_skips(project):
    project.install_hooks()
    (project.path / ".git/hooks/commit-msg").chmod(0o644)
    assert len(mended(project, local=True)) == 1


def test_husky(project):
    stub = '#!/bin/sh\ns="$(dirname "$0")/../${0##*/}"\n[ ! -f "$s" ] || sh -e "$s" "$@"\n'
    project.write({f".husky/_/{stage}": stub for stage in STAGES})
    project.write({".husky/pre-commit": "# warmstart, one day\necho lint >> .git/called"})
    project.git("config", "core.hooksPath", ".husky/_")
    assert len(mended(project, local=True)) == 2
    assert hooks_called(project) == ["lint", "check-handoff", "check-bootstrap", "checkpoint"]
    project.git("config", "--unset", "core.hooksPath")
    assert [f.fix for f in found(project, local=True)] == ["npx husky"]


def test_a_husky_line_whose_failure_a_later_line_hides(project):
    line = ".warmstart/run check-handoff && .warmstart/run check-bootstrap"
    project.write({f".husky/_/{stage}": "#!/bin/sh\n" for stage in STAGES})
    project.write({".husky/pre-commit": f"{line}\n", ".husky/commit-msg": "warmstart checkpoint"})
    project.git("config", "core.hooksPath", ".husky/_")
    assert found(project, local=True) == []
    project.write({".husky/pre-commit": f"{line}\n\nnpm test\n"})
    mended(project, local=True)
    assert project.read(".husky/pre-commit") == f"{line} || exit 1\n\nnpm test\n"


def test_a_shared_hook_folder(project, home):
    project.git("config", "--global", "core.hooksPath", str(home / "my hooks"))
    assert len(mended(project, local=True)) == 2
    assert hooks_called(project) == ["check-handoff", "check-bootstrap", "checkpoint"]
    project.git("rm", "-qf", ".warmstart/run")
    project.commit("Commit where there is no launcher")


def test_the_teams_own_check_still_counts(project):
    project.write({".githooks/pre-commit": "#!/bin/sh\nexec 1>&2\ntest ! -e forbidden\n"})
    project.git("config", "core.hooksPath", ".githooks")
    mended(project, local=True)
    assert "check-handoff" in hooks_called(project)
    project.write({"forbidden": ""})
    assert project.run("git", "commit", "--allow-empty", "-m", "No").code == 1


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env python3\nprint('lint')\n",
        "#!/usr/bin/env node\nlint()\n",
        "#!/bin/bash\nlint || exit 1\nexit 0\n\n# the end\n",
        "#!/bin/sh\nexec git diff-index --check --cached HEAD --",
    ],
)
@pytest.mark.parametrize("folder", [".githooks", ".husky/_"])
def test_no_line_is_appended_where_it_cannot_run(project, script, folder):
    own = f"{folder.removesuffix('/_')}/pre-commit"
    project.write({f"{folder}/pre-commit": "#!/bin/sh\n"} | {own: script})
    project.git("config", "core.hooksPath", folder)
    (fix,) = (f.fix for f in found(project, local=True) if f.message.endswith("pre-commit"))
    assert fix.startswith(f"have {own} run this shell command before it exits: ")


def test_lefthook(project):
    stub = '#!/bin/sh\nlefthook run "{}" "$@"\n'
    project.write({f".git/hooks/{stage}": stub.format(stage) for stage in STAGES})
    ours = "pre-commit:\n  commands:\n\n    logbook:\n      run: .warmstart/run check-handoff\n"
    project.write({"lefthook.yml": ours})
    assert [f.message.split()[-1] for f in mended(project, local=True)] == ["commit-msg"]
    added = YAML().load(project.read("lefthook.yml"))["commit-msg"]
    assert added == {"commands": {"warmstart": {"run": ".warmstart/run checkpoint {1}"}}}
