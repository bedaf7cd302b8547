import pytest

from support.briefing import clone, land, start
from support.evidence import FAILING


def state(project, *args):
    data = project.warmstart("resume", "--format", "json", *args).json
    (line,) = (line for line in data["text"].splitlines() if line.startswith("Tests: "))
    return data["verified"], line.removeprefix("Tests: ")


def hand_off(project):
    assert project.warmstart("handoff", "--done", "Cursor parsing").code == 0


def test_a_local_record_holds_until_the_code_changes(project):
    project.warmstart("verify")
    assert state(project) == (
        "pass", "pass. 2 passed, 0 failed, verified on this code under a minute ago.",
    )  # fmt: skip
    project.write({"app.py": "1\n"})
    assert state(project) == (
        "stale", "stale. 2 passed, 0 failed, before app.py changed. Run: .warmstart/run verify",
    )  # fmt: skip
    assert state(project, "HEAD")[0] == "pass"


def test_a_failure_names_the_tests(project):
    project.write({"tests.sh": FAILING})
    project.warmstart("verify")
    verified, line = state(project)
    assert verified == "fail"
    assert line.endswith("Failing: pages.")


def test_a_run_with_no_tests_is_not_called_a_failure_or_a_pass(project):
    project.write({"tests.sh": "echo no tests yet; exit 5\n"})
    project.warmstart("verify")
    assert state(project) == (
        "fail", "none ran when this code was tried under a minute ago, so there is no pass yet.",
    )  # fmt: skip
    project.write({"app.py": "1\n"})
    assert state(project)[1].startswith("stale. No tests ran, before app.py changed.")


def test_a_typed_result_is_only_claimed(project):
    start(project, verification="All 41 tests pass")
    verified, line = state(project)
    assert verified == "none"
    assert line.startswith('claimed, not verified: "All 41 tests pass".')


def test_a_fresh_clone_goes_by_the_handoff_when_there_are_no_trailers(project):
    start(project)
    project.write({"new.py": "1\n"})
    project.warmstart("verify")
    hand_off(project)
    project.commit("Hand off")
    land(project, "pagination")
    fresh = clone(project)
    assert state(fresh)[0] == "pass"
    fresh.write({"new.py": "2\n"})
    assert state(fresh)[1].startswith("stale. 2 passed, 0 failed, before new.py changed.")
    fresh.commit("Change")
    assert state(fresh)[1].startswith("stale. 2 passed, 0 failed, before new.py changed.")


@pytest.mark.parametrize("rebased", [False, True])
def test_a_fresh_clone_holds_a_trailer_against_the_code(project, rebased):
    start(project)
    project.install_hooks()
    project.write({"app.py": "1\n"})
    project.warmstart("verify")
    project.commit("Change")
    project.git("config", "core.hooksPath", "none")
    if rebased:
        project.git("switch", "-q", "main")
        project.commit("Move on", {"other.py": ""})
        project.git("rebase", "-q", "main", "pagination")
    fresh = clone(project)
    assert "Verified: pass" in fresh.git("log", "-1")
    expected = "stale" if rebased else "pass"
    assert state(fresh)[0] == expected
    assert (
        fresh.warmstart("status", "--format", "json").json["checkpoints"][0]["verified"] == expected
    )


def test_an_uncommitted_handoff_outlives_the_local_records(project):
    project.write({"app.py": "1\n", "new.py": ""})
    project.warmstart("verify")
    hand_off(project)
    (project.path / ".git/warmstart").rename(project.path / ".git/lost")
    assert state(project)[0] == "pass"
    project.write({"new.py": "2\n"})
    assert state(project)[0] == "stale"
