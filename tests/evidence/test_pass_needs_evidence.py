"""A pass needs a runner that says so, and no failure in any source."""

from pathlib import Path

import pytest

from support.evidence import FAILING, on_disk, verify
from support.project import Project
from warmstart.evidence.log import decode_output
from warmstart.evidence.records import RunResult
from warmstart.evidence.runners.parse import parse_test_output

OUTPUTS = Path(__file__).parent / "outputs"
TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 1\nKeyError: 1\n'
CAUGHT = TRACEBACK.replace("line 1", "line 1, in close")
UNITTEST = "Ran 1 test in 0.001s\n\nOK\n"


def verdict_on(text):
    output = parse_test_output([text])
    result = RunResult(0, output.counts, output.failing, output.error, output.confirmed)
    return "fail" if result.failed else "pass" if result.passed else "unconfirmed"


@pytest.mark.parametrize("file", sorted(OUTPUTS.glob("*.txt")), ids=lambda file: file.stem)
def test_real_output_behind_a_pipe(file):
    others = {"phpunit-skipped": "pass", "gradle-pass": "unconfirmed"}
    expected = others.get(file.stem, "pass" if file.stem.endswith("-pass") else "fail")
    assert verdict_on(decode_output(file.read_bytes())) == expected


@pytest.mark.parametrize("runner", ["cargo", "minitest", "phpunit", "vitest"])
def test_a_run_that_stops_before_its_summary(runner):
    text = decode_output((OUTPUTS / f"{runner}-pass.txt").read_bytes())
    end = {"cargo": "test result", "minitest": "Finished", "phpunit": "OK", "vitest": "Test Files"}
    assert verdict_on(text[: text.index(end[runner])]) == "fail"


@pytest.mark.parametrize(
    "text",
    ["", "all 5 checks are fine\n", "PASS: 5\nFAIL: 0\n", "✓ built\n", TRACEBACK, "Killed\n"],
)
def test_without_a_positive_sign_a_run_is_unconfirmed(text):
    assert verdict_on(text) == "unconfirmed"


@pytest.mark.parametrize(
    "line",
    [
        "3 tests, 1 failure",
        'Jest: Coverage for functions (75%) does not meet "global" threshold (100%)',
        'Jest: "global" coverage threshold for lines (90%) not met: 80%',
        "Coverage failure: total of 75 is less than fail-under=100",
        "1 doctest, 3 tests, 2 failures, 1 excluded",
        "2 examples, 1 failure",
        "50% tests passed, 1 tests failed out of 2",
        "Executed 3 tests, with 1 failure (0 unexpected) in 0.2 (0.3) seconds",
        "2 scenarios (1 failed, 1 passed)",
        "Results: 4 passed, 1 failed",
        "Tests: 1 failed",
        "Passed: 4, Failed: 1",
        "  1 failed",
        "DONE 4 tests, 1 failure in 0.5s",
        "FAILED (failures=1)",
        "FAILED test_app.py::test_one",
        " Test Files  1 failed | 1 passed (2)",
        "     Errors  1 error",
        "Test Suites: 1 failed, 1 total",
        "Result: FAIL",
        "sh: 1: pytest: not found",
    ],
)
def test_a_failing_summary_of_any_runner_outranks_a_passing_one(line):
    texts = (f"{line}\n", f"{line}\n{UNITTEST}", f"{UNITTEST}{line}\n")
    assert set(map(verdict_on, texts)) == {"fail"}


@pytest.mark.parametrize(
    "text",
    [
        TRACEBACK,
        "./run.sh: line 3: ./check: No such file or directory\n",
        "make[1]: *** [Makefile:2: test] Error 1\n",
        "Segmentation fault (core dumped)\n",
        "run.sh: line 2:  4242 Killed                  ./check\n",
        "Error: Cannot find module './nope'\n\nNode.js v20.1.0\n",
        'npm error Missing script: "test"\n',
        "FAIL: totals\n",
    ],
)
def test_a_crash_counts_only_after_the_last_summary(text):
    assert (verdict_on(UNITTEST + text), verdict_on(text + UNITTEST)) == ("fail", "pass")


@pytest.mark.parametrize(
    "text",
    [
        "\n Exception during run: /app/test/a.js:2\n",
        "● Validation Error:\n\n  Preset no not found relative to rootDir /app.\n",
        "⎯⎯⎯⎯⎯⎯⎯ Startup Error ⎯⎯⎯⎯⎯⎯⎯⎯\n",
        "ImportError while loading conftest '/app/conftest.py'.\n",
    ],
    ids=["mocha", "jest", "vitest", "pytest"],
)
def test_a_runner_that_cannot_load_its_suite_fails_the_run_wherever_it_stands(text):
    assert (verdict_on(UNITTEST + text), verdict_on(text + UNITTEST)) == ("fail", "fail")


@pytest.mark.parametrize(
    "text",
    [
        "3 tests, 0 failures\n",
        "Passed: 4 Failed: 0 Errors: 0\n",
        "Tests: 3 Failures: 0\n",
        "Imported 5 rows, 1 failed\n",
        "2 errors\n",
        "Killed the server\n",
        "config: app.ini: not found, using the defaults\n",
        "make: [Makefile:2: clean] Error 1 (ignored)\n",
        "Exception ignored in atexit callback: <function close>\n" + CAUGHT,
        "=== RUN   TestLog\n2 passed, 1 failed\n--- PASS: TestLog (0.00s)\nPASS\n",
        "[ERROR] shop.CartTest.rounds -- Time elapsed: 0.01 s <<< FAILURE!\n"
        "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s\n"
        "[WARNING] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n",
    ],
)
def test_what_still_passes(text):
    assert verdict_on(UNITTEST + text) == "pass"


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ("-qq", {"test_a.py": "def test_a(): assert 0"}),
        ("-qq --tb=no -rN", {"test_a.py": "def test_a(): assert 0"}),
        ("-qq --collect-only", {}),
        ("--collect-only", {}),
        ("--no-such-option", {}),
        ("", {"conftest.py": "import no_such_module"}),
        ("", {"test_b.py": "import os\ndef test_b(): os._exit(0)"}),
        ("-q", {"test_b.py": "import os\ndef test_b(): os._exit(0)"}),
        ("-q", {"test_b.py": "def test_b(): raise KeyboardInterrupt"}),
    ],
)
def test_real_pytest_behind_a_pipe(project, monkeypatch, options, files):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    script = f"pytest {options} 2>&1 | cat"
    project.write({"tests.sh": script, "test_a.py": "def test_a(): pass"} | files)
    result = verify(project)
    assert (result["exit_code"], result["verified"] in ("fail", "unconfirmed")) == (0, True)


@pytest.mark.parametrize(("body", "verdict"), [("pass", "pass"), ("os._exit(1)", "unconfirmed")])
def test_verbose_unittest_behind_a_pipe(project, body, verdict):
    test = f"import os, unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}\n"
    project.write({"tests.sh": "python -m unittest -v test_a 2>&1 | cat", "test_a.py": test})
    assert verify(project)["verified"] == verdict


def test_the_error_is_named_and_stored(project):
    project.commit("Break it", {"tests.sh": "echo '3 tests, 1 failure' | cat"})
    result = project.warmstart("verify")
    assert "exited with 0, but its output shows an error: 3 tests, 1 failure" in result.out
    project.warmstart("handoff", "--done", "Tried")
    assert "fail, count unknown, error in output, code" in project.read("PROGRESS.md")
    assert project.warmstart("resume", "--format", "json").json["verified"] == "fail"


def test_unconfirmed_is_shown_everywhere_and_closes_nothing(project, tmp_path):
    project.install_hooks()
    project.write({"tests.sh": FAILING})
    verify(project)
    project.warmstart("handoff", "--done", "Tried", "--exit-test", "pages")
    project.write({"tests.sh": "echo '✓ pages'"})
    result = project.warmstart("verify")
    assert (result.code, "fix: let a known test runner" in result.out) == (0, True)
    project.warmstart("handoff", "--done", "Tried again")
    assert "Failing test: `pages`" in project.read("PROGRESS.md")
    assert ": unconfirmed, count unknown, code" in project.read("PROGRESS.md")
    project.commit("Try")
    project.git("commit", "--amend", "--no-edit")
    assert project.git("log", "-1", "--format=%B").count("Verified: unconfirmed, count") == 1
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    for copy in (project, Project(tmp_path / "clone")):
        briefing = copy.warmstart("resume", "--format", "json").json
        assert (briefing["verified"], briefing["exit"]["met"]) == ("unconfirmed", 0)
        assert "Tests: unconfirmed. " in briefing["text"]


def test_an_unconfirmed_run_does_not_replace_a_failure_on_the_same_code(project):
    project.commit("Flaky", {"tests.sh": f"[ -f .git/quiet ] || {{ {FAILING} }}"})
    verify(project)
    project.write({".git/quiet": ""})
    assert (verify(project)["verified"], on_disk(project).state) == ("unconfirmed", "fail")
