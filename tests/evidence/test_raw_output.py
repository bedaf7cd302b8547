"""Raw output stays out of the work tree, wherever else it can or cannot go."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.evidence import PASSING, during_tests, logbook, on_disk, verify
from warmstart.evidence import log, records
from warmstart.evidence.outcomes import recorded_outcomes
from warmstart.git import local_state

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links and modes")

WORD = "walrus-piano"  # no redactor knows it
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
PRINT = 'echo "$WORD"'
# Fails if the word is in the work tree during the run, which is what a kill would leave.
SEARCH = 'sleep 0.1; ! grep -rqs --exclude-dir=.git "$WORD" "$TOP" || exit 9'


@pytest.fixture(autouse=True)
def temp(project, tmp_path, monkeypatch):
    """The only temporary folder, in a project whose git directory takes no state."""
    (tmp_path / "temp").mkdir()
    project.write({".git/warmstart": "a file, which stops even root"})
    monkeypatch.setattr(local_state, "_SYSTEM_TEMP_DIRS", ())
    for name in ("TEMP", "TMP"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"TMPDIR": tmp_path / "temp", "WORD": WORD, "TOP": project.path}.items():
        monkeypatch.setenv(name, str(value))
    return tmp_path / "temp"


def leaks(project, word=WORD):
    return project.run("grep", "-rl", "--exclude-dir=.git", word, ".").out.split()


def test_the_log_goes_to_a_private_folder(project, temp):
    during_tests(project, f"{PRINT}; {SEARCH}")
    result = verify(project)
    [folder] = temp.iterdir()
    assert (result["verified"], leaks(project)) == ("pass", [])
    assert Path(result["log"]).parent == folder / "runs"
    assert WORD in Path(result["log"]).read_text()
    assert folder.stat().st_mode & 0o777 == 0o700


def test_logs_are_found_and_pruned_under_another_tmpdir(project, temp, home, monkeypatch):
    first = Path(verify(project)["log"])
    monkeypatch.setenv("TMPDIR", str(home))
    assert on_disk(project).state == "pass"
    assert logbook(project).repo.state_dirs[2:] == (str(first.parents[1]),)
    logs = [Path(verify(project)["log"]) for _ in range(6)]
    assert [file.exists() for file in (first, *logs)] == [False, False, *[True] * 5]
    assert len(list(project.path.glob(".warmstart/local/runs/*"))) == 10


@pytest.mark.parametrize("linked", [False, True])
def test_a_tmpdir_in_the_work_tree_is_passed_over(project, temp, home, monkeypatch, linked):
    (home / "link").symlink_to(project.path / "docs")
    monkeypatch.setenv("TMPDIR", str(home / "link" if linked else project.path))
    monkeypatch.setattr(local_state, "_SYSTEM_TEMP_DIRS", (str(temp),))
    assert Path(verify(project)["log"]).is_relative_to(temp)


@pytest.mark.parametrize("planted", ["link", "open to all", "another user's"])
def test_a_planted_folder_is_not_used_or_listed(project, home, planted):
    folder = Path(verify(project)["log"]).parents[1]
    shutil.rmtree(folder / "runs")
    if planted == "link":
        folder.symlink_to(folder.rename(home / "theirs"))
    elif planted == "open to all":
        folder.chmod(0o777)
    elif os.getuid() == 0:
        os.chown(folder, 12345, -1)
    else:
        pytest.skip("needs root")
    assert verify(project)["log"] == ""
    assert not (folder / "runs").exists()
    assert len(logbook(project).repo.state_dirs) == 2


def test_verify_runs_without_a_log(project, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(project.path))
    during_tests(project, f'{PRINT}; {SEARCH}; [ -z "$PYTEST_ADDOPTS" ] || exit 8')
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    project.write({"new.py": ""})
    result = project.warmstart("verify")
    assert (result.code, leaks(project), on_disk(project).state) == (0, [], "pass")
    assert "Log: not kept\n./init.sh test: pass, 2 passed" in result.out
    assert "no log is kept" in result.err
    monkeypatch.setattr(log, "MEMORY_LOG_BYTES", 10)
    assert "the output is too large" in project.warmstart("verify").err


@pytest.mark.parametrize("can_keep", [True, False])
def test_bootstrap_keeps_its_logs_out(project, temp, monkeypatch, can_keep):
    monkeypatch.setenv("TMPDIR", str(temp if can_keep else project.path))
    monkeypatch.delenv("TOP")  # `bootstrap` would withhold it
    during_tests(project, f"TOP={shlex.quote(str(project.path))}; {PRINT}; {SEARCH}; exit 3")
    result = project.warmstart("bootstrap", "--format", "json").json
    test = result["details"]["test"]
    assert ("exit 3" in test["evidence"], test["output"], leaks(project)) == (True, WORD, [])
    assert test["log"].startswith(str(temp)) == can_keep
    assert (local_state.NO_LOG_NOTE in result["notes"]) != can_keep


def test_a_record_in_the_work_tree_is_redacted(project, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    lines = '"t.py::test_a[$TOKEN] PASSED" "t.py::test_b[DB_PASSWORD=$WORD-77] FAILED"'
    lines += " '1 failed, 1 passed in 0.1s'"
    project.commit("Name tests", {"tests.sh": f"printf '%s\\n' {lines}\n"})
    verify(project, "--", TOKEN)
    assert leaks(project, TOKEN) == leaks(project) == []
    repo = logbook(project).repo
    outcomes = recorded_outcomes(repo, records.load_records(repo), ["test_a", "test_b"])
    assert outcomes == {"test_a": True, "test_b": False}


def test_a_record_in_the_work_tree_quotes_no_error(project):
    project.commit("Crash", {"tests.sh": f'{PASSING}echo "FAIL $WORD"\n'})
    assert verify(project)["verified"] == on_disk(project).state == "fail"
    assert leaks(project) == []


@pytest.mark.parametrize("place", ["git directory", "private folder", "nowhere"])
def test_old_output_leaves_the_work_tree_at_the_next_write(project, temp, monkeypatch, place):
    name = Path(verify(project)["log"]).name
    shutil.rmtree(next(temp.iterdir()))
    old = {
        f"runs/{name}": WORD,
        f"runs/{name}.names": json.dumps([[f"test_a[{TOKEN}]"], []]),
        f"runs/{name}.redacted-names": None,
        "bootstrap/test.log": WORD,
    }
    project.write({f".warmstart/local/{path}": text for path, text in old.items()})
    if place == "git directory":
        project.write({".git/warmstart": None})
    elif place == "nowhere":
        monkeypatch.setenv("TMPDIR", str(project.path))
    assert project.warmstart("handoff", "--done", "The form").code == 0
    assert leaks(project) == leaks(project, TOKEN) == []
    repo = logbook(project).repo
    assert recorded_outcomes(repo, records.load_records(repo), ["test_a"]) == {"test_a": True}
    kept = [file.name for folder in repo.state_dirs for file in Path(folder).glob("*/*.log")]
    assert sorted(kept) == ([] if place == "nowhere" else [name, "test.log"])


def test_logs_behind_a_committed_link_are_left_alone(project, home):
    project.write({".git/warmstart": None, ".warmstart/local/.gitignore": "*\n"})
    (project.path / ".warmstart/local/runs").symlink_to(home)
    (home / "mine.log").touch()
    os.utime(home / "mine.log", (0, 0))
    verify(project)
    assert (home / "mine.log").exists()
