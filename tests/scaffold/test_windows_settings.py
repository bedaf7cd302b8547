"""Seeding under the git settings and the file system rules of Windows, simulated."""

import os
import shutil

import psutil
import pytest

from support.config import parse_config
from support.project import Project
from support.source import PRODUCT, printed_commands, release


def test_the_printed_steps_commit_executable_scripts_without_file_modes(blank, init):
    blank.git("config", "core.fileMode", "false")
    init(blank)
    steps = printed_commands(init(blank, "--summary=only"), "Next, ").splitlines()
    assert blank.run("sh", "-ec", "\n".join(s for s in steps if "git add" in s)).code == 0
    staged = blank.git("ls-files", "--format=%(objectmode)", "init.sh", ".warmstart/run")
    assert staged.split() == ["100755", "100755"]


def test_scripts_keep_lf_under_autocrlf(blank, tmp_path):
    source = release(tmp_path / "source", PRODUCT)
    blank.git("config", "--global", "core.autocrlf", "true")
    blank.git("clone", "-q", source.path, tmp_path / "clone")
    assert "\r" not in Project(tmp_path / "clone").read("scripts/seed")

    seeding = blank.run("warmstart", "init", "--defaults", "--source", source.path)
    assert seeding.code == 0, seeding.text
    blank.commit("Seed", None, "--no-verify")
    blank.git("clone", "-q", blank.path, tmp_path / "teammate")
    for project in (blank, Project(tmp_path / "teammate")):
        assert "\r" not in project.read("init.sh") + project.read(".warmstart/run")


def test_no_git_process_is_running_in_a_folder_that_init_removes(tmp_path, init, monkeypatch):
    remove, in_use = shutil.rmtree, []

    def checking_remove(folder, **options):
        running = [child for child in psutil.Process().children() if child.status() != "zombie"]
        in_use.extend(child for child in running if child.cwd() == str(folder))
        remove(folder, **options)

    monkeypatch.setattr(shutil, "rmtree", checking_remove)
    init(Project(tmp_path), "new")
    assert in_use == []


WINDOWS_PYTHON = """\
#!/bin/sh
case $* in
  '-m venv .venv') mkdir -p .venv/Scripts && cp "$0" .venv/Scripts/python.exe ;;
  '-m pytest'*) printf '1..1\\nok 1 - %s\\n' "$*" ;;
esac
"""
PIP_PROJECTS = {
    "requirements": {"requirements.txt": "", "test_app.py": ""},
    "group": {"pyproject.toml": "[dependency-groups]\ntest = []\n", "test_app.py": ""},
    "subproject": {"api/requirements.txt": "", "api/test_app.py": ""},
    "its own init.sh": {"requirements.txt": "", "test_app.py": "", "init.sh": "#!/bin/sh\n"},
}


@pytest.mark.parametrize("files", PIP_PROJECTS.values(), ids=PIP_PROJECTS)
def test_a_pip_project_works_with_the_python_of_windows(blank, init, tmp_path, monkeypatch, files):
    blank.write(files)
    init(blank)
    python = WINDOWS_PYTHON
    if "init.sh" in files:  # the config's commands rely on Git Bash, which supplies `.exe`
        python = python.replace(".exe", "")
    opens_store = "#!/bin/sh\nexit 49\n"
    tools = {"bin/python3": opens_store, "bin/python": opens_store, "bin/py": python}
    Project(tmp_path).write(tools)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    setup = parse_config(blank.read(".warmstart/config.yaml")).commands.setup or "./init.sh setup"
    assert blank.run("sh", "-c", setup) == (0, "", "")
    assert blank.warmstart("verify").code == 0
    if "api/test_app.py" not in files:
        assert blank.warmstart("verify", "--", "-k", "a").code == 0


@pytest.mark.parametrize("shell", ["bin/sh.exe", "usr/bin/sh"])
def test_verify_finds_the_sh_that_comes_with_git(project, tmp_path, monkeypatch, shell):
    links = {"cmd/git": "git", shell: "sh", shell.removesuffix(".exe"): "sh"}
    for path, tool in {**links, f"{os.path.dirname(shell)}/dirname": "dirname"}.items():
        (tmp_path / "Git" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "Git" / path).symlink_to(shutil.which(tool))
    project.write({"tests.sh": f"{project.read('tests.sh')}command -v sh >.git/shell\n"})
    monkeypatch.setenv("PATH", str(tmp_path / "Git/cmd"))
    assert project.warmstart("verify").code == 0
    assert project.read(".git/shell").startswith(str(tmp_path / "Git"))
