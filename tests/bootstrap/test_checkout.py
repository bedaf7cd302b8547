import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from support.bootstrap import bootstrap, configure
from support.newer_git import REFTABLE, use_git_with_reftable
from support.project import Project
from warmstart.bootstrap.checkout import check_out, newcomer_environment
from warmstart.errors import WarmstartError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and ps")


def every_file(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def copy(tmp_path):
    return Project(tmp_path / "copy")


@pytest.mark.parametrize("option", ["--quiet", "--object-format=sha256", REFTABLE])
def test_only_the_commit_is_copied_and_nothing_is_changed(tmp_path, monkeypatch, copy, option):
    if option == REFTABLE:
        use_git_with_reftable(tmp_path, monkeypatch)
    source = Project.create(tmp_path / "my app", option)
    commit = source.commit("One", {"run.sh": "#!/bin/sh\n"})
    source.git("tag", "v1")
    source.commit("Two", {"later.txt": ""})
    source.write({"run.sh": "edited", "stray.txt": ""})
    before = every_file(source.path)
    assert check_out(source.path, commit, copy.path) == []
    assert sorted(os.listdir(copy.path)) == [".git", "run.sh"]
    assert copy.run("./run.sh").code == 0
    assert copy.git("describe", "--tags") == "v1"
    assert copy.run("git", "push", "origin", "HEAD:refs/heads/pushed").code != 0
    assert every_file(source.path) == before


def test_a_hooks_variables_do_not_reach_it(project, copy, monkeypatch):
    head, before = project.git("rev-parse", "HEAD"), every_file(project.path)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(project.path / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(project.path / ".git/index"))
        check_out(project.path, head, copy.path)
        assert "GIT_DIR" in os.environ
    assert every_file(project.path) == before
    assert copy.git("status", "--short", "--branch").startswith("## main")


def test_a_shallow_clone_and_a_commit_that_no_branch_holds(project, copy, tmp_path):
    project.commit("Second")
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), str(tmp_path / "shallow"))
    shallow = Project(tmp_path / "shallow")
    loose = shallow.git("commit-tree", "-m", "Loose", "-p", "HEAD", "HEAD^{tree}")
    check_out(shallow.path, loose, copy.path)
    assert copy.git("rev-parse", "HEAD") == loose


def test_the_users_global_hooks_do_not_run(project, copy, home):
    Project(home).write({"hooks/post-checkout": "#!/bin/sh\nexit 1\n"})
    project.git("config", "--global", "core.hooksPath", str(home / "hooks"))
    check_out(project.path, project.git("rev-parse", "HEAD"), copy.path)
    assert copy.read("app.py") == project.read("app.py")


def test_a_commit_that_is_not_there(project, copy):
    with pytest.raises(WarmstartError, match="git cannot check out 111111111111"):
        check_out(project.path, "1" * 40, copy.path)


@pytest.fixture
def nested(project, tmp_path):
    """The project, with a submodule that has one of its own. Their remotes are gone."""
    inner, outer = (Project.create(tmp_path / "remotes" / name) for name in ("inner", "outer"))
    inner.commit("Start", {"deep.txt": "deep"})
    outer.git("submodule", "add", str(inner.path), "inner")
    outer.commit("Start", {"lib.txt": "pinned"})
    project.git("submodule", "add", "--name", "a.b", str(outer.path), "vendor/my lib")
    project.git("submodule", "update", "--init", "--recursive")
    project.commit("Add a library")
    (tmp_path / "remotes").rename(tmp_path / "gone")
    return project


@pytest.mark.parametrize("state", ["moved on", "deinitialised"])
def test_submodules_come_from_the_local_copies(nested, copy, state):
    if state == "moved on":
        Project(nested.path / "vendor/my lib").commit("Move on", {"lib.txt": "newer"})
    else:
        nested.git("submodule", "deinit", "--all")
    assert check_out(nested.path, nested.git("rev-parse", "HEAD"), copy.path) == []
    assert copy.read("vendor/my lib/lib.txt") == "pinned"
    assert copy.read("vendor/my lib/inner/deep.txt") == "deep"
    copy.git("submodule", "update", "--init", "--recursive")


def test_a_submodule_with_no_local_copy_is_named(nested, copy, tmp_path):
    nested.git("clone", "-q", ".", str(tmp_path / "plain"))
    head = nested.git("rev-parse", "HEAD")
    assert check_out(tmp_path / "plain", head, copy.path) == ["vendor/my lib"]


def test_what_leads_back_to_the_author_is_withheld(tmp_path):
    Project(tmp_path).write({"app/.env": "export DB='mine'\nLANG=fr\n", "venv/pyvenv.cfg": ""})
    (tmp_path / "venv/bin").mkdir()
    top = tmp_path / "app"
    folders = [top / "node_modules/.bin", tmp_path / "venv/bin", tmp_path / "app-tools"]
    inherited = {
        "PATH": os.pathsep.join(map(str, folders)),
        "VIRTUAL_ENV": str(tmp_path / "venv"),
        "PYTHONPATH": "lib",
        "LD_LIBRARY_PATH": str(top / "build"),
        "PRE_COMMIT_TO_REF": "main",
        "DB": "mine",
        "LANG": "C",
        "https_proxy": "kept",
    }
    variables, withheld = newcomer_environment(inherited, top, tmp_path / "fresh/app")
    kept = {name: variables[name] for name in inherited if name in variables}
    assert kept == {"PATH": str(tmp_path / "app-tools"), "LANG": "C", "https_proxy": "kept"}
    assert withheld == ("DB", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH", "VIRTUAL_ENV")


def test_a_repository_at_the_home_folder_keeps_its_toolchains(home, tmp_path):
    inherited = {"HOME": str(home), "PATH": str(home / ".cargo/bin")}
    assert newcomer_environment(inherited, home, tmp_path).withheld == ()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def hanging(pid_file):
    read_only = "mkdir -p a/b && chmod 500 a"
    return f"{read_only}; sleep 60 & echo $! > pid && mv pid '{pid_file}'; wait"


def is_alive(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:  # a container may never collect its zombies
            return ") Z " not in stat.read()
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return sys.platform != "linux"


@pytest.mark.parametrize("step", ["setup", "start", "test"])
def test_a_time_out_leaves_nothing(project, tmp_path, temporary, step):
    configure(project, **{step: hanging(tmp_path / "pid"), f"{step}_timeout": 1})
    details = bootstrap(project)[1]["test" if step == "test" else "start"]
    assert "still ran after" in details["evidence"]
    assert not is_alive(int((tmp_path / "pid").read_text()))
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_leaves_nothing(project, tmp_path, temporary, name):
    configure(project, setup=hanging(tmp_path / "pid"))
    # A shell's background job starts with Ctrl-C ignored, and so would this child.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(["warmstart", "bootstrap"], cwd=project.path, preexec_fn=restore) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.Signals[name])
    assert run.returncode == 128 + signal.Signals[name]
    assert not is_alive(int((tmp_path / "pid").read_text()))
    assert list(temporary.iterdir()) == []


def test_children_get_no_input_and_no_repository(project, monkeypatch):
    configure(project, test='! read -r line && test -z "${GIT_DIR-}" && git init -q scratch')
    monkeypatch.setenv("GIT_DIR", str(project.path / ".git"))
    assert project.run("warmstart", "bootstrap", input="typed\n").code == 0
    assert project.git("config", "core.bare") == "false"
