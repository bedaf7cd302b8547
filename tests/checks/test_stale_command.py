import json

import pytest

from support.project import LOGBOOK
from warmstart.checks.contract import check_stale_commands
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index, WorkTree
from warmstart.logbook.store import open_logbook


def package(*scripts, **more):
    return json.dumps({"scripts": dict.fromkeys(scripts, "true"), **more})


def check(project, snapshot=WorkTree):
    repo = Repo.find(project.path)
    found = check_stale_commands(open_logbook(repo, snapshot(repo)))
    return [(each.line, each.message) for each in found]


@pytest.mark.parametrize(
    ("command", "file", "before", "after", "message"),
    [
        (
            "make lint",
            "Makefile",
            "lint:\n",
            "fmt:\n",
            "there is no make target `lint` in `Makefile`",
        ),
        (
            "make lint",
            "Makefile",
            "lint:\n",
            None,
            "the make target `lint` is gone, with `Makefile`",
        ),
        (
            "./bin/check -v",
            "bin/check",
            "#!/bin/sh\n",
            None,
            "the script `bin/check` no longer exists",
        ),
        (
            "cd web && npm run lint",
            "web/package.json",
            package("lint"),
            package(),
            "there is no package script `lint` in `web/package.json`",
        ),
        (
            "pnpm seed",
            "package.json",
            package("seed"),
            package(),
            "there is no package script `seed` in `package.json`",
        ),
    ],
)
def test_a_command_is_stale_from_its_removal_on(project, command, file, before, after, message):
    project.commit("Add", {file: before, "AGENTS.md": f"# Agents\nRun `{command}`.\n"})
    assert check(project) == []
    project.write({file: after})
    assert check(project, snapshot=Index) == []
    project.git("add", "-A")
    assert check(project, snapshot=Index) == [(2, message)]
    project.commit("Remove")
    assert check(project) == [(2, message)]


def test_a_command_stays_stale_while_its_line_does(project):
    project.commit("Plan", {"AGENTS.md": "`make lint`\n"})
    project.commit("Add", {"Makefile": "lint:\n"})
    project.commit("Remove", {"Makefile": "fmt:\n"})
    project.commit("Say more", {"AGENTS.md": "# Agents\n\n`make lint`\n"})
    assert [line for line, _ in check(project)] == [3]


@pytest.mark.parametrize(
    "text",
    [
        "`make lint` was removed.",
        "`make lint` gibt es nicht mehr.",
        "不要运行 `make lint`。",
        "Use a target, such as `make docs`.",
        "```\nmake sure it builds\n```",
    ],
)
def test_a_line_that_never_had_its_target_is_not_stale(project, text):
    project.commit("Add", {"Makefile": "lint:\n", "AGENTS.md": "Run `make lint`.\n"})
    project.write({"Makefile": "fmt:\n", "AGENTS.md": text})
    assert check(project) == []
    project.commit("Remove")
    assert check(project) == []


def test_a_log_of_changes_is_not_stale(project):
    text = "# Agents\n\n## Recent changes\n\n- Added `make lint`\n"
    project.commit("Add", {"Makefile": "lint:\n", "AGENTS.md": text})
    project.commit("Remove", {"Makefile": "fmt:\n"})
    assert check(project) == []


def test_a_manifest_that_was_broken_never_had_the_script(project):
    project.commit("Add", {"package.json": "{ broken", "AGENTS.md": "`yarn tsc`"})
    project.commit("Mend", {"package.json": package()})
    assert check(project) == []


def test_a_fresh_project_may_name_what_is_yet_to_be_written(blank):
    blank.write(
        {**LOGBOOK, "AGENTS.md": "`make test`, `npm test`, `python app/main.py`, `./a.out`"}
    )
    assert check(blank) == []
    blank.commit("Seed")
    assert check(blank) == []


def test_a_script_that_is_now_generated_is_not_stale(project):
    project.commit("Add", {"configure": "#!/bin/sh\n", "AGENTS.md": "Run `./configure`"})
    project.commit("Generate it", {"configure": None, ".gitignore": "/configure\n"})
    assert check(project) == []


def test_prose_may_say_which_package_is_meant(project):
    packages = {"package.json": package("lint"), "web/package.json": package("dev", "lint")}
    text = "In the app: `npm run dev`\n`npm run lint`\n`npm run lint` from `web/`\n"
    project.commit("Add", {**packages, "AGENTS.md": text})
    assert check(project) == []
    project.commit("Remove", {"package.json": package()})
    assert [line for line, _ in check(project)] == [2]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("yarn install", {"package.json": package()}),
        ("npm test -w web", {"package.json": package()}),
        ("pnpm format", {"package.json": package(devDependencies={"format": "1"})}),
        ("npm start", {"package.json": package(), "server.js": ""}),
        ("npm test", {"package.json": "{ broken"}),
        ("npm test", {"package.json": '{"scripts": null}'}),
        ("npm test", {"package.json": "[]"}),
        ("make hello", {"Makefile": "all:\n", "hello.c": ""}),
        ("make lint", {"Makefile": "all:\n", "GNUmakefile": "lint:\n"}),
    ],
)
def test_what_could_work_raises_no_alarm(project, command, files):
    scripts = package("install", "format", "start", "test")
    before = {"package.json": scripts, "Makefile": "hello lint:\n"}
    project.commit("Add", {**before, "AGENTS.md": f"Run `{command}`"})
    project.commit("Change", files)
    assert check(project) == []


def test_only_a_commit_that_could_break_a_command_is_judged(project):
    project.commit("Add", {"Makefile": "lint:\n", "AGENTS.md": "`make lint`\n"})
    project.commit("Remove", {"Makefile": "test:\n"})
    project.write({"app.py": "USERS = [1]\n"})
    project.git("add", "-A")
    assert (len(check(project, snapshot=Index)), len(check(project))) == (0, 1)
    project.write({"Makefile": "fmt:\n"})
    project.git("add", "-A")
    assert len(check(project, snapshot=Index)) == 1
