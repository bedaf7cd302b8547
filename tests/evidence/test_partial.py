"""`verify -- ARGS` runs part of the suite, and is never reported as a pass of the whole."""

import json

import pytest

from support.evidence import on_disk, verify
from support.project import Project
from warmstart.shell.init_script import with_arguments

CONFIG = ".warmstart/config.yaml"
TESTS = """\
[ $# != 0 ] || set -- lists pages
for name; do n=$((n + 1)); [ ! -f ".git/$name" ] || printf 'not '; echo "ok $n - $name"; done
"""


@pytest.fixture
def suite(project):
    project.commit("Take arguments", {"tests.sh": TESTS, CONFIG: "commands: {test: sh tests.sh}\n"})
    return project


def test_a_partial_pass_is_partial_everywhere(suite, tmp_path):
    suite.install_hooks()
    result = suite.warmstart("verify", "--", "it's; -k")
    assert (result.code, """sh tests.sh 'it'"'"'s; -k': partial, 1 passed""" in result.out) == (
        0,
        True,
    )
    suite.warmstart("handoff", "--done", "Tried")
    assert "partial, 1 passed, 0 failed, code" in suite.read("PROGRESS.md")
    suite.commit("Try")
    assert "Verified: partial, 1 passed" in suite.git("log", "-1", "--format=%B")
    suite.git("clone", "-q", ".", str(tmp_path / "clone"))
    for copy in (suite, Project(tmp_path / "clone")):
        assert "Tests: partial. 1 passed" in copy.warmstart("resume").out
        assert "not verified. Run: .warmstart/run verify" in copy.warmstart("resume").out
        status = copy.warmstart("status", "--format", "json").json
        assert status["current"]["verified"] == status["checkpoints"][0]["verified"] == "partial"
        copy.write({"app.py": ""})
        assert "stale. 1 passed, 0 failed in a partial run" in copy.warmstart("resume").out


def test_a_whole_run_outlasts_partial_passes_but_not_a_failure(suite):
    verify(suite)
    for _ in range(5):
        assert verify(suite, "--", "lists")["verified"] == "partial"
    assert on_disk(suite).state == "pass"
    suite.write({".git/lists": ""})
    assert suite.warmstart("verify", "--", "lists").code == 1
    assert on_disk(suite).state == "fail"


def test_a_partial_run_closes_no_failing_test(suite):
    suite.write({".git/lists": "", ".git/pages": ""})
    verify(suite)
    suite.warmstart("handoff", "--done", "Tried")
    for name in ("other", "lists"):
        suite.write({"app.py": name})
        verify(suite, "--", name)
        suite.warmstart("handoff", "--done", name)
        assert [suite.read("PROGRESS.md").count(f"`{n}`") for n in ("lists", "pages")] == [1, 1]


@pytest.mark.parametrize(
    ("scripts", "is_passed_on"),
    [
        ({"test": "vitest run | tee log"}, False),
        ({"test": "jest && eslint ."}, False),
        ({"test": "npm run unit", "unit": "jest | tee log"}, False),
        ({"test": "tsc && node --test"}, True),
        ({"test": "npm run test"}, True),
    ],
)
def test_arguments_never_go_to_what_follows_the_runner_in_a_package_script(
    project, scripts, is_passed_on
):
    config = """commands: {test: 'echo npm test "$@"'}\n"""
    manifest = json.dumps({"scripts": scripts})
    project.write({".warmstart/config.yaml": config, "package.json": manifest})
    assert ("cart.js" in project.warmstart("verify", "--", "cart.js").out) == is_passed_on


def test_a_script_that_drops_the_arguments_is_not_said_to_have_run_them(project):
    result = project.warmstart("verify", "--", "pages")
    assert "./init.sh test: partial, 2 passed" in result.out
    assert "init.sh takes no arguments" in result.err


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", 'pytest "$@"'),
        ("cd api && npm test", 'cd api && npm test -- "$@"'),
        ('pytest "$@" | tee log', 'pytest "$@" | tee log'),
        ("pytest | tee log", ""),
        ("pytest | awk '{print $1}'", ""),
        ("pytest; rm -r tmp", ""),
        ("echo Testing | tee log", ""),
        ("pytest # all", ""),
        ("(pytest)", ""),
    ],
)
def test_arguments_go_only_where_they_surely_belong(command, expected):
    assert with_arguments(command) == expected


def test_an_exit_test_may_be_a_whole_file(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    tests = "class TestIt:\n    def test_one(self): pass\ndef test_two(): assert {}\n"
    files = {"tests/test_a.py": tests.format(1), "tests/test_b.py": tests.format(0)}
    config = {".warmstart/config.yaml": "commands: {test: pytest}\n", ".gitignore": "__pycache__\n"}
    project.commit("Test", files | config)
    names = ("tests/test_a.py", "test_b.py", "a.py")
    project.warmstart("handoff", *(f"--exit-test={name}" for name in names))
    project.warmstart("verify", "--", "-k", "test_one", "tests/test_a.py")
    assert "Exit: 0 of 3 met" in project.warmstart("resume").out
    for arguments in (("--", "tests/test_a.py"), ()):
        project.warmstart("verify", *arguments)
        assert "Exit: 1 of 3 met; unmet: test_b.py, a.py\n" in project.warmstart("resume").out
