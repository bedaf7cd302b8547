"""Tests that ran earlier, and are now missing or skipped."""

import pytest

from support.branches import switch
from support.evidence import on_disk, verify
from support.project import Project
from support.secrets import GITHUB_TOKEN

# Each line of suite.js is one test, such as `ok('adds')`. It prints TAP, or with QUIET only the
# failures and the totals.
RUNNER = r"""
only=${1:-$(cat .git/only 2>/dev/null)}; n=0; bad=0; skips=0
while IFS="'" read -r kind name _; do
  case $name in *"$only"*) n=$((n + 1)) ;; *) continue ;; esac
  case $name in *PID*) name=${name%%PID*}$$$n${name##*PID} ;; esac
  case $kind in
    ok*) [ "$QUIET" ] || echo "ok $n - $name" ;;
    skip*) skips=$((skips + 1)); [ "$QUIET" ] || echo "ok $n - $name # SKIP" ;;
    crash*) exit 9 ;;
    *) bad=$((bad + 1))
      if [ "$QUIET" ]; then echo " FAIL  suite.js > $name"; else echo "not ok $n - $name"; fi
      [ "$kind" != "stop(" ] || exit 1 ;;
  esac
done < suite.js
[ -z "$QUIET" ] || echo "  Tests  $bad failed | $((n - bad - skips)) passed | $skips skipped ($n)"
"""
CONFIG = ".warmstart/config.yaml"


def suite(*tests):
    lines = (test.partition(":") if ":" in test else ("ok", "", test) for test in tests)
    return {"suite.js": "".join(f"{kind}('{name}')\n" for kind, _, name in lines)}


def run(project, *tests, args=()):
    """Write the suite, if one is given, and return what `verify` calls gone."""
    if tests:
        project.write(suite(*tests))
    return verify(project, *args)["gone"]


def hand_off(project, *args):
    ending = () if "--finish" in args else ("--next", "More")
    result = project.warmstart("handoff", "--objective", "Sum", "--done", "Tried", *ending, *args)
    assert result.code == 0, result.text
    return result.out + result.err


def handoff_text(project):
    return "".join(file.read_text() for file in project.path.glob("docs/handoffs/2*.md"))


def gate(project):
    return project.warmstart("gate").text


@pytest.fixture
def base(project, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    files = {"tests.sh": RUNNER, CONFIG: "commands: {test: sh tests.sh}\n"}
    project.commit("Test", files | suite("adds", "totals", "rounds"))
    return project


@pytest.fixture
def work(base):
    assert run(base) == []
    switch(base, "work")
    return base


def test_a_deleted_failing_test_reaches_everyone_and_stays(work, tmp_path):
    run(work, "adds", "bad:totals", "rounds")
    hand_off(work)
    work.write(suite("adds", "skip:rounds"))
    said = "totals (was failing); rounds (now skipped)"
    assert f"Tests gone: {said}\n" in work.warmstart("verify").out
    work.commit("Delete it")
    result = verify(work)
    assert (result["verified"], result["gone"], result["gone_failing"]) == (
        "pass", ["totals", "rounds"], ["totals"]
    )  # fmt: skip
    assert f"Tests gone: {said}" in hand_off(work, "--finish")
    assert "Failing test: `totals`" in handoff_text(work)
    work.commit("Hand off")
    work.git("clone", "-q", ".", str(tmp_path / "clone"))
    for copy in (work, Project(tmp_path / "clone")):
        assert f"Tests gone: {said}\n" in copy.warmstart("resume").out
        assert run(copy) == ["totals", "rounds"]
        hand_off(copy, "--new")
        copy.commit("Go on")
        assert f"tests gone: {said}" in copy.warmstart("gate", "--base", "HEAD~3").text


def test_a_test_that_comes_back_is_no_longer_gone(work):
    assert run(work, "adds") == ["rounds", "totals"]
    hand_off(work)
    assert run(work, "adds", "bad:totals", args=("--", "totals")) == ["rounds"]
    assert run(work, "adds", "totals", "rounds") == []
    assert "Tests gone" not in work.warmstart("resume").out
    hand_off(work)
    assert "gone" not in handoff_text(work)


def test_deleting_the_line_from_the_handoff_does_not_clear_it(work):
    run(work, "adds", "totals")
    hand_off(work)
    [file] = work.path.glob("docs/handoffs/2*.md")
    file.write_text(file.read_text().replace("Test gone: `rounds`", ""))
    run(work)
    hand_off(work)
    assert "Test gone: `rounds`" in handoff_text(work)


def test_the_gate_counts_what_went_after_the_last_handoff(work):
    work.install_hooks()
    hand_off(work)
    run(work, "adds", "bad:totals", "rounds")
    run(work, "adds", "rounds")
    work.commit("Delete it")
    work.git("commit", "--amend", "--no-edit")
    assert work.git("log", "-1", "--format=%B").count("Tests-gone: 1 (1 failing)") == 1
    work.commit("Go on", {"app.py": ""})
    assert "tests gone: 1 not named (1 failing)" in gate(work)


def test_the_gate_forgets_a_test_that_is_back_in_a_later_commit(work):
    work.install_hooks()
    run(work, "adds", "rounds")
    hand_off(work)
    work.commit("Go on", {"app.py": ""})
    assert "tests gone: totals" in gate(work)
    run(work, "adds", "totals", "rounds")
    work.commit("Restore it")
    assert "tests gone" not in gate(work)


def test_deleting_the_failing_case_of_an_exit_test_does_not_meet_it(work):
    hand_off(work, "--exit-test", "sorts")
    run(work, "adds", "totals", "rounds", "sorts[a]", "bad:sorts[b]")
    run(work, "adds", "totals", "rounds", "sorts[a]")
    assert "Exit: 0 of 1 met" in work.warmstart("resume").out
    hand_off(work)
    work.commit("Go on", {"app.py": ""})
    assert "exit tests: 0 of 1 met" in gate(work)


def test_a_failing_test_that_the_branch_added_is_missed_too(work):
    run(work, "adds", "totals", "rounds", "bad:sorts")
    assert run(work, "adds", "totals", "rounds") == ["sorts"]


def test_a_deletion_is_named_while_other_tests_still_fail(work):
    run(work, "bad:adds", "bad:totals", "rounds")
    assert run(work, "bad:adds", "rounds") == ["totals"]


def test_a_test_that_the_command_leaves_out_is_gone(work):
    work.write({CONFIG: "commands: {test: sh tests.sh ds}\n"})
    assert run(work) == ["totals"]


@pytest.mark.parametrize("kind", ["stop", "crash"])
def test_a_run_that_ends_early_loses_nothing_and_closes_nothing(work, kind):
    run(work, "adds", "totals", "bad:rounds")
    hand_off(work)
    assert run(work, "adds", f"{kind}:totals", "bad:rounds") == []
    hand_off(work)
    assert "Failing test: `rounds`" in handoff_text(work)
    assert run(work, "adds", "totals", "rounds") == []
    hand_off(work)
    assert "Failing test" not in handoff_text(work)


def test_a_filtered_run_loses_nothing(work, monkeypatch):
    assert run(work, args=("--", "adds")) == []
    work.write({".git/only": "adds"})
    assert run(work) == []
    work.write({".git/only": ""})
    run(work)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k adds")
    work.write({".git/only": "adds", "app.py": ""})
    assert (run(work), "gone" in work.warmstart("resume").out) == ([], False)


@pytest.mark.parametrize("quiet", ["", "yes"])
def test_a_run_that_leaves_out_a_failing_test_is_partial(work, monkeypatch, quiet):
    monkeypatch.setenv("QUIET", quiet)
    run(work, "adds", "bad:totals", "rounds")
    work.write({".git/only": "ds"})
    for _ in range(6):
        result = verify(work)
        assert (result["verified"], result["gone"]) == ("partial", [])
    assert on_disk(work).state == "fail"


def test_other_branches_tests_are_not_missed(base):
    base.git("branch", "old")
    base.commit("Add one", suite("adds", "totals", "rounds", "sorts"))
    run(base)
    base.git("switch", "-q", "old")
    assert run(base) == []
    assert run(base, "adds", "rounds") == ["totals"]
    base.commit("Delete it")
    base.git("switch", "-q", "main")
    assert run(base) == []
    base.git("switch", "-q", "--detach")
    run(base)
    base.git("switch", "-q", "--detach", "main~")
    assert run(base) == []


def test_uncommitted_work_takes_its_tests_to_a_new_branch(base):
    run(base)
    assert run(base, "adds", "totals", "sorts") == ["rounds"]
    switch(base, "work")
    assert run(base) == ["rounds"]
    base.commit("Sort")
    base.git("branch", "-m", "renamed")
    assert run(base) == ["rounds"]
    base.git("switch", "-q", "main")
    assert run(base) == []


def test_what_the_base_deleted_is_not_blamed_on_the_branch(work):
    work.commit("Work", {"app.py": ""})
    run(work)
    work.git("switch", "-q", "main")
    work.commit("Delete one", suite("adds", "totals"))
    work.git("switch", "-q", "work")
    work.git("rebase", "-q", "main")
    result = verify(work)
    assert (result["gone"], result["count_fell"]) == ([], None)
    assert run(work, "adds") == ["totals"]


def test_ids_that_change_and_tests_that_move_are_not_gone(work):
    tests = ("adds", "totals", "rounds", "port[PID]", "port[PID]")
    run(work, *tests, "bad:waits PID ms", "a > sorts")
    assert run(work, *tests, "waits PID ms", "b > sorts") == []
    assert len(run(work, *tests[:-1], "waits PID ms", "b > sorts")) == 1


def test_a_failing_case_is_gone_even_if_another_takes_its_place(work):
    run(work, "adds", "totals", "rounds", "sum[1]", "bad:sum[2]")
    assert run(work, "adds", "totals", "rounds", "sum[1]", "sum[3]") == ["sum[2]"]


def test_a_crash_does_not_clear_the_list(work):
    work.write({CONFIG: "commands: {test: sh tests.sh ds}\n"})
    assert run(work) == ["totals"]
    work.write({"tests.sh": "exit 9"})
    assert run(work) == ["totals"]


def test_one_of_two_tests_with_one_name_shows_in_the_count(work):
    run(work, "adds", "adds", "totals", "rounds")
    work.write(suite("adds", "totals", "rounds"))
    assert verify(work)["count_fell"] == {"now": 3, "before": 4}


@pytest.mark.parametrize("merge", ["--squash", "--no-ff"])
def test_the_list_ends_when_the_work_lands(work, merge):
    run(work, "adds", "totals")
    hand_off(work)
    work.commit("Delete it")
    work.git("switch", "-q", "main")
    work.git("merge", "-q", "--no-commit", merge, "work")
    work.commit("Land it")
    for name in ("main", "work"):
        work.git("switch", "-qC", name)
        work.write({"app.py": name})
        result = verify(work)
        assert (result["gone"], result["count_fell"]) == ([], None)


def test_go_tests_of_one_name_are_told_apart_by_package(work):
    one = "=== RUN   TestNew\n--- PASS: TestNew (0.00s)\nPASS\nok  \tshop/cart\t0.1s\n"
    two = "=== RUN   TestNew\n--- FAIL: TestNew (0.00s)\nFAIL\nFAIL\tshop/tax\t0.1s\n"
    work.write({"tests.sh": "cat out.txt", "out.txt": one + two})
    run(work)
    hand_off(work)
    work.write({"out.txt": one})
    assert verify(work)["gone_failing"] == ["shop/tax::TestNew"]
    hand_off(work)
    assert "Failing test: `TestNew`" in handoff_text(work)


def test_a_subtest_is_gone_though_its_parent_runs(work):
    run(work, "adds", "totals", "rounds", "TestSum", "TestSum/up", "TestSum/down")
    assert run(work, "adds", "totals", "rounds", "TestSum", "TestSum/up") == ["TestSum/down"]


def test_a_quiet_runner_shows_the_count_and_names_what_was_failing(base, monkeypatch):
    monkeypatch.setenv("QUIET", "yes")
    switch(base, "work")
    run(base, "adds", "bad:totals", "rounds")
    base.write(suite("adds"))
    for _ in range(2):
        result = verify(base)
        assert result["gone_failing"] == ["suite.js > totals"]
        assert result["count_fell"] == {"now": 1, "before": 3}
        hand_off(base)
        base.commit("Delete them")
    assert "suite.js > totals (was failing); 1 ran, down from 3" in gate(base)
    base.write(suite("adds", "totals", "rounds"))
    result = verify(base)
    assert (result["gone"], result["count_fell"]) == ([], None)


def test_on_a_base_the_list_ends_with_the_objective(base):
    run(base)
    run(base, "adds", "totals")
    for _ in range(2):
        hand_off(base)
        assert "Test gone: `rounds`" in base.read("PROGRESS.md")
    base.commit("Delete it")
    switch(base, "work")
    assert run(base) == []
    base.git("switch", "-q", "main")
    hand_off(base, "--objective", "Something else")
    result = verify(base)
    assert (result["gone"], result["count_fell"]) == ([], None)
    assert "rounds" not in base.read("PROGRESS.md")


def test_a_long_list_is_cut_and_holds_no_secret(work):
    names = [f"case_{letter}" for letter in "abcdefghijkl"]
    work.write(suite("adds", "totals", "rounds", *names, f"bad:`{GITHUB_TOKEN}`"))
    run(work)
    assert GITHUB_TOKEN not in str(run(work, "adds", "totals", "rounds"))
    for _ in range(2):
        hand_off(work)
        assert len(run(work)) == 13
    assert "More tests gone or newly skipped: 3\n" in handoff_text(work)
    assert GITHUB_TOKEN not in handoff_text(work)


def test_a_damaged_file_is_passed_over(work):
    [file] = work.path.glob(".git/warmstart/tests-*.jsonl")
    for data in (b"", b"\xff", b"{}\n{}\n", file.read_bytes()[:-9]):
        file.write_bytes(data)
        work.git("switch", "-q", "main")
        assert (work.warmstart("resume").code, run(work)) == (0, [])


def test_real_pytest(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    tests = "import pytest\ndef test_a(): pass\n{}\ndef test_b(): pass\n"
    files = {"tests.sh": "pytest -q", ".gitignore": "__pycache__\n", "t/test_x.py": "import nope"}
    project.commit("Test", files)
    run(project)
    project.write({"t/test_x.py": tests.format("def test_c(): assert 0")})
    assert run(project) == []
    project.write({"t/test_x.py": tests.format("@pytest.mark.skip")})
    said = "Tests gone: t/test_x.py::test_c (was failing); t/test_x.py::test_b (now skipped)\n"
    assert said in project.warmstart("verify").out


@pytest.mark.parametrize(("left", "failing"), [("[[1], [1]]", ["case2"]), ("[[], [1]]", [])])
def test_deleting_a_failing_row_of_numbered_cases_is_marked(base, monkeypatch, left, failing):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    test = "import pytest\n@pytest.mark.parametrize('case', {})\ndef test_a(case): assert case\n"
    files = {"tests.sh": "python -B -m pytest -q", "test_a.py": test.format("[[], [1], [1]]")}
    base.commit("Use pytest", files)
    verify(base)
    base.write({"test_a.py": test.format(left)})
    assert verify(base)["gone_failing"] == [f"test_a.py::test_a[{id}]" for id in failing]
