import sys
from importlib.util import find_spec

import pytest

from support.project import INIT_SH, LOGBOOK

BROKEN = INIT_SH.replace("sh tests.sh", "sh tests.sh || true")
PARSERS = ("ruamel.yaml", "markdown_it", "git", "copier", "warmstart.shell.init_script")


@pytest.fixture(autouse=True)
def hooked(blank):
    hooks = {"pre-commit": "exec warmstart-check-bootstrap", "commit-msg": ": warmstart checkpoint"}
    blank.write({f".git/hooks/{name}": f"#!/bin/sh\n{line}\n" for name, line in hooks.items()})


def commit(project, *options):
    return project.run("git", "commit", "-q", "--allow-empty", "-m", "Try", *options)


def test_it_is_silent_without_a_logbook_and_on_the_first_commit_of_one(blank):
    assert commit(blank) == (0, "", "")
    blank.write({**LOGBOOK, "init.sh": INIT_SH.replace("set -eu", "touch ran")})
    blank.git("add", "-A")
    assert commit(blank) == (0, "", "")
    assert not (blank.path / "ran").exists()


def test_it_judges_what_the_commit_would_hold(project):
    project.write({"init.sh": BROKEN})
    assert commit(project).code == 0
    refused = commit(project, "--all")
    assert refused.code == 1
    assert refused.err.startswith("init.sh:14: bootstrap-broken: the test command cannot fail")


def test_a_fix_works_where_the_commit_was_tried(project):
    project.git("update-index", "--chmod=-x", "init.sh")
    refused = project.run("git", "commit", "-m", "Try", cwd="docs/handoffs")
    fix = refused.err.partition("fix: ")[2]
    assert project.run("sh", "-c", fix, cwd="docs/handoffs").code == 0
    assert commit(project).code == 0


def test_a_removed_script_is_a_warning(project):
    project.commit("Name it", {"AGENTS.md": "See PROGRESS.md.\nRun `sh tests.sh`.\n"})
    project.git("rm", "-q", "tests.sh")
    result = commit(project)
    assert result.code == 0
    assert "AGENTS.md:2: stale-command: " in result.err


def test_unchanged_files_need_no_parser(project):
    script = "import sys, warmstart.githooks.check_bootstrap as h; h.main([]); print(*sys.modules)"
    project.run(sys.executable, "-c", script)  # fills the cache
    result = project.run(sys.executable, "-c", script)
    assert (result.code, result.err) == (0, "")
    modules = set(result.out.split())
    assert "warmstart.checks.wiring" in modules
    assert all(map(find_spec, PARSERS))  # a name that is no module would guard nothing
    assert modules.isdisjoint(PARSERS)
