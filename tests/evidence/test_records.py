import json
import os

import pytest

from support.evidence import logbook, on_disk, staged, verify
from warmstart.evidence import records


@pytest.fixture
def repo(project):
    project.write({"app.py": "1\n", "new.py": "2\n"})
    verify(project)
    return logbook(project).repo


def add_run(repo):
    log = records.new_log(repo)
    log.write_text("ten bytes\n")
    records.save(repo, records.load(repo)[0]._replace(log=log.name))
    return log


def test_old_records_and_logs_are_pruned(repo):
    logs = [add_run(repo) for _ in range(7)]
    assert [record.log for record in records.load(repo)] == [log.name for log in logs[:1:-1]]
    assert set(logs[0].parent.glob("*.log")) == set(logs[2:])


def test_big_logs_go_sooner_but_never_the_newest(repo, monkeypatch):
    monkeypatch.setattr(records, "OLD_LOG_BYTES", 5)
    assert [log.exists() for log in [add_run(repo), add_run(repo)]] == [False, True]


def test_a_log_with_no_record_is_left_for_a_day(repo):
    running, abandoned = records.new_log(repo), records.new_log(repo)
    running.touch()
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    add_run(repo)
    assert (running.exists(), abandoned.exists()) == (True, False)


def test_a_damaged_record_is_passed_over(project, repo):
    [file] = (repo.state_dir / "runs").glob("*.json")
    good = json.loads(file.read_text())
    damaged = [b"", b"\xff", b"[]", b"[" * 10**5, file.read_bytes()[:-9]]
    changes = [{name: [[1.5]]} for name in good] + [{"code": "x\nSigned-off-by: y"}, {"format": 2}]
    changes += [{"untracked": {"new.py": ["100644", "not hex"]}}, {"counts": [-1, 0, 0]}]
    for data in damaged + [json.dumps(good | change).encode() for change in changes]:
        file.write_bytes(data)
        assert records.load(repo) == [], data[:200]
    assert staged(project).state == on_disk(project).state == "none"
    assert verify(project)["verified"] == on_disk(project).state == "pass"
