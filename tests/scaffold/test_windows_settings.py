"""Seeding under the git settings and the file system rules of Windows, simulated."""

import shutil

import psutil

from support.project import Project
from support.source import PRODUCT, printed_commands, release


def test_the_printed_steps_commit_executable_scripts_without_file_modes(blank, init):
    blank.git("config", "core.fileMode", "false")
    steps = printed_commands(init(blank), "Next:").splitlines()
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
