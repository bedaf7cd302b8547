import json
import os
import sys

import pytest

from support.evidence import during_tests, head_code, logbook, on_disk, staged, verify
from warmstart.evidence import records


@pytest.fixture
def repo(project):
    project.write({"app.py": "1\n", "new.py": "2\n"})
    verify(project)
    return logbook(project).repo


def add_run(repo):
    log = records.new_log_path(repo)
    log.write_text("ten bytes\n")
    records.save_record(
        repo, records.load_records(repo)[0]._replace(log=log.name), records.TestNames()
    )
    return log


def test_old_records_and_logs_are_pruned(repo):
    logs = [add_run(repo) for _ in range(7)]
    assert [record.log for record in records.load_records(repo)] == [
        log.name for log in logs[:1:-1]
    ]
    assert set(logs[0].parent.glob("*.log")) == set(logs[2:])


def test_big_logs_go_sooner_but_never_the_newest(repo, monkeypatch):
    monkeypatch.setattr(records, "OLD_LOG_BYTES", 5)
    assert [log.exists() for log in [add_run(repo), add_run(repo)]] == [False, True]


def test_a_log_with_no_record_is_left_for_a_day(repo):
    running, abandoned = records.new_log_path(repo), records.new_log_path(repo)
    running.touch()
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    add_run(repo)
    assert (running.exists(), abandoned.exists()) == (True, False)


def test_a_damaged_record_is_passed_over(project, repo):
    [file] = (repo.state_dir / "runs").glob("*.json")
    good = json.loads(file.read_text())
    damaged = [b"", b"\xff", b"[]", b"[" * 10**5, file.read_bytes()[:-9]]
    changes = [{name: [[1.5]]} for name in good] + [{"code": "x\nSigned-off-by: y"}, {"format": 9}]
    changes += [{"untracked": {"new.py": ["100644", "not hex"]}}, {"counts": [-1, 0, 0]}]
    for data in damaged + [json.dumps(good | change).encode() for change in changes]:
        file.write_bytes(data)
        assert records.load_records(repo) == [], data[:200]
    assert staged(project).state == on_disk(project).state == "none"
    assert verify(project)["verified"] == on_disk(project).state == "pass"


def test_litter_is_not_code_on_this_run_or_the_next(project):
    during_tests(project, "echo $$ > report.xml; [ -f built.js ] || echo 1 > built.js")
    for _ in range(2):
        result = verify(project)
        assert (result["verified"], result["code"]) == ("pass", head_code(project))
        assert (result["litter"], result["untracked"]) == (["built.js", "report.xml"], [])
        assert (staged(project).state, staged(project).left_out) == ("pass", 0)
    project.write({"report.xml": "from a run by hand", "built.js": None})
    assert on_disk(project).state == "pass"


def test_litter_of_a_run_by_hand_is_known_by_being_rewritten(project):
    during_tests(project, "echo same > test-binary; rm old.tmp")
    project.write({"test-binary": "same\n", "old.tmp": ""})
    os.utime(project.path / "test-binary", (1, 1))
    assert verify(project)["litter"] == ["old.tmp", "test-binary"]
    assert (staged(project).state, staged(project).left_out) == ("pass", 0)


def test_a_file_that_appeared_during_a_run_is_tested_by_the_next(project):
    during_tests(project, "[ -f new.py ] || echo 1 > new.py")
    verify(project)
    project.git("add", "new.py")
    assert (staged(project).state, on_disk(project).changed) == ("stale", ("new.py",))
    project.git("reset", "-q")
    verify(project)
    project.git("add", "new.py")
    assert staged(project).state == on_disk(project).state == "pass"


def test_source_that_appeared_during_a_run_is_code_once_someone_edits_it(project):
    during_tests(project, "[ -f new.py ] || echo 1 > new.py")
    verify(project)
    project.write({"new.py": "2\n"})
    assert on_disk(project).changed == ("new.py",)
    assert verify(project)["untracked"] == ["new.py"]
    assert (on_disk(project).state, staged(project).left_out) == ("pass", 1)


def test_source_that_every_run_generates_stays_litter(project):
    during_tests(project, "echo $$ > version.py")
    assert [verify(project)["verified"] for _ in range(2)] == ["pass", "pass"]


def test_ignored_files_are_neither_code_nor_litter(project):
    project.write({".gitignore": "*.o\n"})
    during_tests(project, "echo $$ > app.o")
    assert verify(project)["litter"] == []
    project.write({"other.o": ""})
    assert on_disk(project).state == "pass"


@pytest.mark.parametrize("into", ["> out.txt", "| tee out.txt"])
def test_the_commands_own_output_is_not_code(project, into):
    if "tee" in into and sys.platform != "linux":
        pytest.skip("needs /proc")
    project.write({"notes.txt": ""})
    assert project.run("sh", "-c", f"warmstart verify {into}").code == 0
    assert on_disk(project).state == "pass"
    assert staged(project).left_out == 1
