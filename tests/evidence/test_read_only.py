"""Work with a read-only git directory, as in Codex's default sandbox."""

import os
import shutil
import subprocess
import sys

import pytest

from support.project import Project
from warmstart.git.repo import Repo
from warmstart.logbook.editor import locked_logbook

IS_ROOT = sys.platform != "win32" and os.getuid() == 0
NO_OVERRIDE = ("setpriv", "--bounding-set", "-dac_override,-fowner", "--inh-caps", "-all")
SANDBOXED = (*(NO_OVERRIDE if IS_ROOT else ()), "warmstart")
pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or (IS_ROOT and not shutil.which("setpriv")),
    reason="needs a process that obeys file permissions",
)


@pytest.fixture
def chmod(project, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home))

    def change(mode):
        assert project.run("chmod", "-R", mode, ".git").code == 0

    yield change
    change("u+w")


@pytest.mark.parametrize("linked", [False, True])
def test_commands_work_and_the_commit_finds_the_record(project, tmp_path, chmod, linked):
    project.install_hooks()
    tree = project
    if linked:
        project.git("worktree", "add", "-qb", "login", str(tmp_path / "linked"))
        tree = Project(tmp_path / "linked")
    tree.write({"app.py": "", "new.py": ""})
    tree.write({"tests.sh": "exit $FAIL"})
    tree.run("env", "FAIL=1", "warmstart", "verify")  # an older record, in the git directory
    chmod("a-w")
    for args in (
        ("verify",),
        ("handoff", "--objective", "Log in", "--done", "The form", "--next", "Test it"),
        ("decide", "Use cookies", "--why", "they are simple"),
    ):
        result = tree.run(*SANDBOXED, *args)
        assert (result.code, result.err) == (0, "")
    chmod("u+w")
    assert (tree.path / ".warmstart/local/runs").is_dir()
    assert not list(tree.path.glob(".warmstart/**/*.log"))
    tree.commit("Log in")
    assert "Verified: unconfirmed" in tree.git("log", "-1", "--format=%B")
    assert ".warmstart/local" not in tree.git("ls-files")


def test_init_leaves_the_hooks_for_later(project, chmod):
    project.commit("Adopt", {".warmstart/answers.yml": "{}\n"})
    chmod("a-w")
    assert project.run(*SANDBOXED, "init", ".").code == 0
    assert "Git hooks: " in project.run(*SANDBOXED, "resume").out


def test_a_sandboxed_writer_waits_for_one_outside(project, chmod):
    with locked_logbook(Repo.find(project.path)):
        chmod("a-w")
        writer = subprocess.Popen((*SANDBOXED, "handoff", "--done", "Inside"), cwd=project.path)
        while not (project.path / ".warmstart/local/write.lock").exists():
            assert writer.poll() is None
        with pytest.raises(subprocess.TimeoutExpired):
            writer.wait(1.5)
        project.write({"PROGRESS.md": project.read("PROGRESS.md").replace("skeleton", "outside")})
    assert writer.wait() == 0
    assert "- The project outside\n- Inside" in project.read("PROGRESS.md")
