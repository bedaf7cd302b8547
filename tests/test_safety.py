"""Nothing is lost to a second writer, a kill, a full disk, a damaged cache or a stray link."""

import resource
import subprocess
import sys

import pytest

from support.branches import decision_titles, fields, hand_off, switch, where
from support.project import HANDOFF

KILLED_IN_MID_WRITE = """
import os, signal
from warmstart.main import main
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
main(["handoff", "--done", "Lost"])
"""


def test_twenty_writers_at_once_lose_no_entry(project):
    switch(project, "busy")
    calls = [("handoff", "--done", f"Step {n}") for n in range(10)]
    calls += [("decide", f"Choice {n}", "--why", f"reason {n}") for n in range(10)]
    options = {"cwd": project.path, "stdout": subprocess.DEVNULL}
    running = [subprocess.Popen(["warmstart", *call], **options) for call in calls]
    assert [process.wait() for process in running] == [0] * 20
    (path,) = where(project).unlanded
    assert sorted(fields(project, path)["done"]) == [f"Step {n}" for n in range(10)]
    assert sorted(decision_titles(project)) == [f"Choice {n}" for n in range(10)]


def test_a_kill_in_mid_write_leaves_the_old_file_and_no_lock(project):
    assert project.run(sys.executable, "-c", KILLED_IN_MID_WRITE).code == -9
    assert project.git("status", "--porcelain") == ""
    assert project.warmstart("handoff", "--done", "Kept").code == 0


def test_a_full_disk_leaves_the_old_file(project):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = project.run(
        sys.executable, "-B", "-m", "warmstart", "handoff", "--done", "Lost", preexec_fn=fill
    )
    assert (result.code, "The file is as it was" in result.err) == (2, True), result.text
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("damage", [b"", b"[]", b"\xff\0\n{}"])
def test_a_damaged_cache_is_rebuilt(project, damage):
    project.warmstart("verify")
    hand_off(project)
    before = project.warmstart("check")
    files = [file for file in (project.path / ".git/warmstart").rglob("*") if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(damage)
    assert project.warmstart("check") == before
    assert project.warmstart("resume").code == 0


@pytest.mark.parametrize("name", ["PROGRESS.md", "docs"])
def test_a_link_out_of_the_repository_is_refused(project, tmp_path, name):
    (project.path / name).rename(tmp_path / "outside")
    (project.path / name).symlink_to("../outside")
    project.git("add", "-A")
    if name == "docs":
        project.git("switch", "-qc", "topic")  # the handoff of main is not in that folder
    for args in (["handoff", "--done", "x"], ["check", "--staged"]):
        result = project.warmstart(*args)
        assert (result.code, "leads out of the repository" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [("x" * 60_000_000, "2 MB"), ("> " * 100_000 + "x", "deep")],
    ids=["large", "deep"],
)
def test_past_the_limits_the_hook_refuses_within_a_memory_and_time_cap(project, text, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    project.write({"PROGRESS.md": f"{HANDOFF}\n{text}"})
    result = project.run("warmstart-check-handoff", preexec_fn=cap)
    assert (result.code, words in result.err, "PROGRESS.md" in result.err) == (2, True, True)
