"""An exit code of 0 cannot make a pass of output that shows a failure, a crash or an empty run."""

from pathlib import Path

import pytest

from support.evidence import verify
from warmstart.evidence.log import decode_output
from warmstart.evidence.records import RunResult
from warmstart.evidence.runners.parse import parse_test_output

OUTPUTS = Path(__file__).parent / "outputs"
TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 1\nKeyError: 1\n'
CAUGHT = TRACEBACK.replace("line 1", "line 1, in close")
UNITTEST = "Ran 1 test in 0.001s\n\nOK\n"


def passes(text):
    output = parse_test_output([text])
    return RunResult(0, output.counts, output.failing, output.error).passed


@pytest.mark.parametrize("file", sorted(OUTPUTS.glob("*.txt")), ids=lambda file: file.stem)
def test_real_output_behind_a_pipe(file):
    expected = file.stem.endswith("-pass") or file.stem == "phpunit-skipped"
    assert passes(decode_output(file.read_bytes())) == expected


@pytest.mark.parametrize("runner", ["cargo", "minitest", "phpunit", "vitest"])
def test_a_run_that_stops_before_its_summary(runner):
    text = decode_output((OUTPUTS / f"{runner}-pass.txt").read_bytes())
    end = {"cargo": "test result", "minitest": "Finished", "phpunit": "OK", "vitest": "Test Files"}
    assert not passes(text[: text.index(end[runner])])


@pytest.mark.parametrize(
    "text",
    [
        "FAILED test_app.py::test_one - assert 2 == 1\n",
        "FAILED test_app.py::test_one\n" + UNITTEST,
        "sh: 1: pytest: not found\n" + UNITTEST,
        UNITTEST + TRACEBACK,
        TRACEBACK,
        "./run.sh: line 3: ./check: No such file or directory\n",
        "/usr/bin/python3: No module named pytest\n",
        "python3: can't open file '/app/t.py': [Errno 2] No such file or directory\n",
        "make: check-all: No such file or directory\n",
        "make[1]: *** [Makefile:2: test] Error 1\n",
        "make: Nothing to be done for 'test'.\n",
        "Segmentation fault (core dumped)\n",
        "run.sh: line 2:  4242 Killed                  ./check\n",
        "Error: Cannot find module './nope'\n\nNode.js v20.1.0\n",
        "-e:1:in `require': cannot load such file -- nope (LoadError)\n",
        'npm error Missing script: "test"\n',
        "FAIL: totals\n",
        "FAIL ./cart.test.js\n",
        "=== RUN   TestTotal\n",
        "=== RUN   TestAdd\n--- PASS: TestAdd (0.00s)\n=== RUN   TestTotal\n",
        "      Tests  1 passed (1)\n     Errors  1 error\n",
        "2 tests, 0 benchmarks\n",
        "T.java:1: error: ';' expected\n",
        "t.c:1:10: fatal error: nope.h: No such file or directory\n",
        "Error: Could not find or load main class T\n",
        "BEGIN failed--compilation aborted at t.pl line 1.\n",
        'Can\'t open perl script "t.pl": No such file or directory\n',
        "error: could not find `Cargo.toml` in `/app` or any parent directory\n",
        "error: no such command: `nextest`\n",
        "X.\n\nFailed tests:\n\n",
        "[ERROR] The goal you specified requires a project to execute. -> [Help 1]\n",
        "No test configuration file found!\n",
    ],
)
def test_what_is_no_pass(text):
    assert not passes(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "all 5 checks are fine\n",
        "PASS: 5\nFAIL: 0\n",
        "Killed the server\n",
        "t.c:3:1: warning: unused variable\n",
        "bad.c:1:1: error: as the test expects\n" + UNITTEST,
        "Failed tests: 0\n",
        "Aborted transactions: none\n",
        "config: app.ini: not found, using the defaults\n",
        "make: [Makefile:2: clean] Error 1 (ignored)\n",
        TRACEBACK + UNITTEST,
        "sh: 1: convert: not found\n" + UNITTEST,
        UNITTEST + "Exception ignored in atexit callback: <function close>\n" + CAUGHT,
        f"1..2\nok 1\n{TRACEBACK}ok 2\n",
    ],
)
def test_what_still_passes(text):
    assert passes(text)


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
    assert (result["exit_code"], result["verified"]) == (0, "fail")


@pytest.mark.parametrize(("body", "verdict"), [("pass", "pass"), ("os._exit(1)", "fail")])
def test_verbose_unittest_behind_a_pipe(project, body, verdict):
    test = f"import os, unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}\n"
    project.write({"tests.sh": "python -m unittest -v test_a 2>&1 | cat", "test_a.py": test})
    assert verify(project)["verified"] == verdict


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("try: 1 / 0\nexcept Exception: logging.exception('retrying')", "pass"),
        ("try: 1 / 0\nexcept Exception: traceback.print_exc()\nprint('fine')", "pass"),
        ("def f():\n try: import nope\n except ImportError: traceback.print_exc()\nf()", "pass"),
        ("def f():\n try: assert 0\n except Exception: traceback.print_exc()\nf()", "fail"),
        ("def f(): import nope\nf()", "fail"),
        ("try: 1 / 0\nexcept KeyboardInterrupt: pass", "fail"),
        ("try: 1 / 0\nexcept Exception: traceback.print_exc(); sys.exit(1)", "fail"),
        ("try: 1 / 0\nexcept Exception: logging.exception('retrying')\nimport nope", "fail"),
    ],
)
def test_a_traceback_counts_only_if_the_run_broke_off(project, script, verdict):
    runner = f"import logging, sys, traceback\n{script}\n"
    project.write({"tests.sh": "python run.py 2>&1 | cat; echo done", "run.py": runner})
    assert verify(project)["verified"] == verdict


def test_the_error_is_named_and_stored(project):
    project.commit("Break it", {"tests.sh": "no-such-runner | cat"})
    result = project.warmstart("verify")
    assert "exited with 0, but its output shows an error: tests.sh: " in result.out
    project.warmstart("handoff", "--done", "Tried")
    assert "fail, count unknown, error in output, code" in project.read("PROGRESS.md")
    assert project.warmstart("resume", "--format", "json").json["verified"] == "fail"
