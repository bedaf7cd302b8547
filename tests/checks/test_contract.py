import json

import pytest

from support.contract import found, mended
from support.project import INIT_SH

CONFIG = ".warmstart/config.yaml"
TEST_LINE = INIT_SH.splitlines().index("  sh tests.sh") + 1


def with_test(command):
    return {"init.sh": INIT_SH.replace("sh tests.sh", command)}


def places(findings):
    return [(finding.rule, finding.path, finding.line) for finding in findings]


def test_a_sound_project_has_no_findings(project):
    assert found(project) == found(project, staged=True) == []


@pytest.mark.parametrize("path", ["init.sh", "AGENTS.md", "PROGRESS.md", "DECISIONS.md"])
def test_a_deleted_file(project, path):
    project.git("rm", "-q", path)
    assert places(mended(project, staged=True)) == [("bootstrap-broken", path, 1)]


def test_a_file_that_was_never_added(project):
    project.git("rm", "-q", "--cached", "init.sh")
    assert found(project) == []
    (finding,) = mended(project, staged=True)
    assert finding.message == "init.sh is on disk, but not in git"


def test_decisions_may_be_a_folder(project):
    files = {CONFIG: "paths: {decisions: docs/adr}\n", "docs/adr/0001-rest.md": "# Use REST\n"}
    project.commit("Keep records", {**files, "DECISIONS.md": None})
    assert found(project, staged=True) == []


def test_the_bit_in_the_index_counts(project):
    project.git("update-index", "--chmod=-x", "init.sh")
    assert found(project) == []
    (finding,) = mended(project, staged=True)
    assert finding.message == "init.sh is not executable"


@pytest.mark.parametrize(
    ("script", "word"),
    [(INIT_SH.replace("\n", "\r\n"), "CRLF"), (f"\ufeff{INIT_SH}", "order mark")],
)
def test_saved_on_windows(project, script, word):
    project.commit("Edit on Windows", {"init.sh": script})
    (finding,) = mended(project, staged=True)
    assert word in finding.message
    assert project.read("init.sh") == INIT_SH
    assert project.git("status", "--porcelain") == "M  init.sh"


def test_bad_syntax_is_judged_as_staged(project):
    project.write(with_test("fi"))
    assert found(project, staged=True) == []
    assert places(found(project)) == [("bootstrap-broken", "init.sh", TEST_LINE)]


@pytest.mark.parametrize("command", ["true", ":", "echo ok", "exit 0", "pytest || true"])
def test_a_test_command_that_always_passes(project, command):
    project.write(with_test(command))
    assert places(found(project)) == [("bootstrap-broken", "init.sh", TEST_LINE)]


def test_no_tests_yet_is_the_honest_way_out(project):
    project.write(with_test("true"))
    project.write(with_test(found(project)[0].fix.rpartition(": ")[2]))
    assert places(found(project)) == [("no-tests", "init.sh", TEST_LINE)]


def test_a_stack_that_has_no_code_yet(project):
    project.write(with_test("test -e Cargo.toml || exit 5\n  cargo test"))
    assert [finding.rule for finding in found(project)] == ["no-tests"]
    project.write({"Cargo.toml": ""})
    assert found(project) == []
    project.write(with_test("test -e Cargo.toml || exit 5\n  cargo test || true"))
    assert places(found(project)) == [("bootstrap-broken", "init.sh", TEST_LINE + 1)]


@pytest.mark.parametrize(
    ("scripts", "rules"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1'}, ["no-tests"]),
        ({"test": "echo ok"}, ["no-tests"]),
        ({"test": "echo ok", "pretest": "jest"}, []),
        ({"test": "jest"}, []),
        ({"test": 1}, []),
        (None, []),
    ],
)
def test_npm_test_is_followed(project, scripts, rules):
    project.write({**with_test("npm test"), "package.json": json.dumps({"scripts": scripts})})
    assert [finding.rule for finding in found(project)] == rules


def test_what_the_config_replaces_is_not_judged(project):
    project.write({**with_test("true"), CONFIG: "commands:\n  test: make test\n"})
    assert found(project) == []
    project.write({"init.sh": None})
    assert places(found(project)) == [("bootstrap-broken", "init.sh", 1)]
    project.write({CONFIG: "commands: {setup: make, start: '', test: make test}\n"})
    assert found(project) == []


@pytest.mark.parametrize(("test", "rule"), [("'true'", "bootstrap-broken"), ("''", "no-tests")])
def test_the_configured_command_is_judged_instead(project, test, rule):
    project.write({CONFIG: f"# test: below\ncommands:\n  test: {test}\n"})
    assert places(found(project)) == [(rule, CONFIG, 3)]


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env python3\nprint('set up (twice)')\n",
        "#!/bin/sh\nnpm install\nnpm run dev &\n",
        b"#!/bin/sh\necho caf\xe9\n",
    ],
)
def test_a_foreign_script_raises_no_alarm(project, script):
    project.write({"init.sh": script})
    assert found(project) == []
