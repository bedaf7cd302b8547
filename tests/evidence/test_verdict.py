from support.evidence import FAILING, during_tests, head_code, logbook, on_disk, staged, verify
from support.project import LOGBOOK
from warmstart.evidence.trailers import parse_reported_run, verification_field, verified_value
from warmstart.evidence.verdict import Verdict, staged_verdict, work_tree_verdict


def test_with_no_record_git_is_not_needed(project, monkeypatch):
    book = logbook(project)
    monkeypatch.setenv("PATH", "")
    assert staged_verdict(book) == work_tree_verdict(book) == Verdict("none")


def test_what_was_tested_is_committed(project):
    project.write({"app.py": "USERS = [1]\n", "new/helper.py": "x = 1\n"})
    verify(project)
    project.write({"PROGRESS.md": "# Rewritten\n", "docs/handoffs/new.md": "# New\n"})
    assert on_disk(project).state == "pass"
    project.git("add", "-A")
    value = verified_value(staged(project))
    project.commit("Add a user")
    assert value == f"pass, 2 passed, 0 failed, code {head_code(project)}"


def test_a_failure_is_evidence_too(project):
    project.commit("Break it", {"tests.sh": FAILING})
    verify(project)
    assert verified_value(staged(project)) == f"fail, 1 passed, 1 failed, code {head_code(project)}"
    assert on_disk(project).record.failing == ("pages",)


def test_before_the_first_commit(blank):
    blank.write(LOGBOOK)
    verify(blank)
    blank.git("add", "-A")
    verdict = staged(blank)
    blank.commit("Start")
    assert (verdict.state, verdict.left_out, verdict.code) == ("pass", 0, head_code(blank))


def test_partial_staging_is_stale(project):
    project.write({"app.py": "one\n"})
    project.git("add", "app.py")
    project.write({"app.py": "one\ntwo\n"})
    verify(project)
    assert staged(project).state == "stale"
    assert on_disk(project).state == "pass"


def test_an_unstaged_edit_after_the_run_leaves_the_commit_verified(project):
    verify(project)
    project.write({"app.py": "later\n"})
    assert staged(project).state == "pass"
    assert (on_disk(project).state, on_disk(project).changed) == ("stale", ("app.py",))


def test_a_file_written_and_staged_after_the_run_is_stale(project):
    verify(project)
    project.write({"late.py": "x = 1\n"})
    assert (on_disk(project).state, on_disk(project).changed) == ("stale", ("late.py",))
    project.git("add", "late.py")
    assert staged(project).state == "stale"


def test_a_new_file_edited_after_the_run_is_stale(project):
    project.write({"new.py": "x = 1\n"})
    verify(project)
    project.write({"new.py": "x = 2\n"})
    project.git("add", "new.py")
    assert (staged(project).state, on_disk(project).changed) == ("stale", ("new.py",))


def test_a_forgotten_new_file_is_counted(project):
    project.write({"added.py": "x = 1\n", "forgotten.py": "y = 1\n"})
    verify(project)
    project.git("add", "added.py")
    verdict = staged(project)
    project.git("commit", "-m", "Forget one")
    assert verdict.left_out == 1
    assert verified_value(verdict) == (
        f"pass, 2 passed, 0 failed, 1 untracked file left out, code {head_code(project)}"
    )
    assert on_disk(project).state == "pass"


def test_removing_a_new_file_again_is_stale(project):
    project.write({"new.py": "x = 1\n"})
    verify(project)
    project.commit("Add it")
    project.git("rm", "new.py")
    assert (staged(project).state, on_disk(project).changed) == ("stale", ("new.py",))


def test_the_handoff_covers_a_commit_with_or_without_the_untracked_files(project):
    project.write({"new.py": "x = 1\n"})
    verify(project)
    summary = parse_reported_run(verification_field(on_disk(project)))
    assert summary.covers(head_code(project))
    project.commit("Add it")
    assert summary.covers(head_code(project))
    project.commit("Change it", {"new.py": "x = 2\n"})
    assert not summary.covers(head_code(project))


def test_code_edited_while_the_tests_ran_is_stale_in_either_version(project):
    during_tests(project, "echo edit >> app.py")
    result = project.warmstart("verify")
    assert result.code == 1
    assert "Changed while the tests ran: app.py" in result.out
    assert staged(project).state == "stale"
    assert on_disk(project).state == "stale"


def test_untracked_source_edited_while_the_tests_ran_is_stale(project):
    during_tests(project, "echo edit >> new.py")
    project.write({"new.py": "x = 1\n"})
    assert verify(project)["changed"] == ["new.py"]
    assert on_disk(project).state == "stale"


def test_a_commit_and_a_handoff_while_the_tests_ran_change_nothing(project):
    during_tests(project, "echo more >> PROGRESS.md; git add -A; git commit -qm Meanwhile")
    project.write({"app.py": "one\n", "new.py": "x = 1\n"})
    assert verify(project)["verified"] == "pass"
    assert staged(project).state == on_disk(project).state == "pass"


def test_the_newest_run_on_the_same_code_counts(project):
    during_tests(project, "[ ! -f .git/flaky ] || exit 3")
    verify(project)
    project.write({".git/flaky": ""})
    verify(project)
    assert verified_value(staged(project)).startswith("fail, count unknown, exit 3, code ")


def test_going_back_to_tested_code_brings_its_result_back(project):
    verify(project)
    project.write({"tests.sh": FAILING})
    verify(project)
    assert on_disk(project).state == "fail"
    project.git("restore", "tests.sh")
    assert on_disk(project).state == "pass"


def test_an_untracked_file_in_a_submodule_is_left_out(project, tmp_path):
    inner = type(project).create(tmp_path / "inner")
    inner.commit("Start", {"v.py": ""})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.path), "sub")
    project.commit("Add it", {"tests.sh": "echo $$ > sub/litter.txt; echo ok 1"})
    project.write({"sub/née w.py": "1"})
    result = verify(project)
    assert (result["untracked"], result["litter"]) == (["sub/née w.py"], ["sub/litter.txt"])
    assert (on_disk(project).state, staged(project).left_out) == ("pass", 1)
    project.write({"sub/née w.py": "2"})
    assert on_disk(project).changed == ("sub/née w.py",)
    project.write({"sub/née w.py": "1"})
    project.git("-C", "sub", "commit", "--allow-empty", "-m", "Move on")
    assert on_disk(project).changed == ("sub",)
