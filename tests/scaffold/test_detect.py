"""What adoption reads from a project: its logbook, its branch, and hints for its commands."""

import pytest

from support.project import Project
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.scaffold.detect import (
    default_branch,
    find_logbook_paths,
    node_server_port,
    script_answers,
    stack_variables,
)

STATE = "## Done\n- Login\n\n## Next\n- Logout\n"
PAGE = "# Progress\n\nShows a progress bar.\n"


def files_of(project, files):
    project.write(files)
    return WorkTree(Repo.find(project.path))


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"HANDOFF.md": PAGE}, {"progress": "HANDOFF.md"}),
        ({"claude-progress.txt": STATE}, {"progress": "claude-progress.txt"}),
        ({"progress.md": PAGE, "HANDOFF.md": STATE}, {"progress": "progress.md"}),
        ({"STATUS.md": STATE, ".ai/PROGRESS.md": PAGE}, {"progress": ".ai/PROGRESS.md"}),
        ({"docs/STATUS.md": PAGE, "TODO.md": STATE}, {"progress": "docs/STATUS.md"}),
        ({"docs/status.md": STATE, "ROADMAP.md": STATE}, {}),
        ({"docs/progress.md": STATE}, {"progress": "docs/progress.md"}),
        ({"docs/progress.md": PAGE, "mkdocs.yml": ""}, {"handoffs": ".handoffs"}),
        ({"vendor/lib/PROGRESS.md": STATE}, {}),
        ({"HANDOFF.md": STATE, ".gitignore": "HANDOFF.md"}, {}),
        ({"HANDOFF.md": b"caf\xe9"}, {}),
        ({"Agents.md": "", "web/AGENTS.md": ""}, {"agents": "Agents.md"}),
        ({".agent/decisions.md": "", "adr/1-a.md": ""}, {"decisions": ".agent/decisions.md"}),
        ({"doc/architecture/decisions/0001-a.md": ""}, {"decisions": "doc/architecture/decisions"}),
        ({"docs/adr/README.md": "", "src/decisions/1.md": ""}, {}),
    ],
)
def test_a_logbook_is_found_where_people_keep_it(blank, files, found):
    assert find_logbook_paths(files_of(blank, files), ignoring=()) == found


def with_tests(**commands):
    return {"manifest_commands": {stack: {"test": each} for stack, each in commands.items()}}


@pytest.mark.parametrize(
    ("files", "facts"),
    [
        ({"Cargo.toml": "[workspace]"}, with_tests(rust="cargo test --workspace")),
        (
            {"package.json": '{"scripts": {"test": "jest && tsc"}}'},
            with_tests(bun="bun run test", deno="deno task test"),
        ),
        (
            {"package.json": '{"scripts": {"test": "echo no test specified"}}'},
            with_tests(**dict.fromkeys(("node", "node-pnpm", "node-yarn", "bun"), "")),
        ),
        ({"package.json": "[", "pyproject.toml": "project = 1"}, {}),
        ({"Makefile": "test := 1\nall check: app\n"}, with_tests(make="make check")),
        ({"Makefile": "$(BIN): m.c\ntest:\n"}, with_tests(make="make test")),
        ({"Makefile": "all:\n"}, with_tests(make="")),
        ({"Makefile": "T = test\n$(T):\n\tpytest\n"}, with_tests(make="make test")),
        (
            {"GNUmakefile": "T:=lint check\n${T}:\n", "Makefile": "test:\n"},
            with_tests(make="make check"),
        ),
        ({"Makefile": "include qa.mk\n", "qa.mk": "check:\n"}, with_tests(make="make check")),
        (
            {"Makefile": ".PHONY: test\nA := 1\ntest:\nall:\n"},
            {"manifest_commands": {"make": {"test": "make test", "setup": ""}}},
        ),
        ({"Makefile": "include qa.mk\n", "qa.mk": "lint:\n"}, with_tests(make="")),
        ({"Makefile": "include $(SDK)/rules.mk\n"}, with_tests(make="make test")),
        (
            {"Makefile": "include $(SDK)/rules.mk\ncheck:\n\tgo test\n"},
            with_tests(make="make check"),
        ),
        ({"Makefile": "$(shell ls):\n\ttest -d out\n"}, with_tests(make="")),
        ({"Makefile": "all: # no test yet\n", "test.sh": ""}, with_tests(make="")),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntests = []"},
            {"pip_target": "-e '.[tests]'"},
        ),
        ({"pyproject.toml": "[project]\n[dependency-groups]\ndev = []"}, {"pip_group": "dev"}),
        ({"pyproject.toml": "[tool.ruff]"}, {"pip_target": ""}),
    ],
)
def test_manifests_refine_the_default_commands(blank, files, facts):
    assert stack_variables(files_of(blank, files)) == {"manifest_commands": {}} | facts


@pytest.mark.parametrize(
    ("script", "files", "command"),
    [
        ("jest --coverage", {}, "npm test -- --verbose"),
        ("vitest run", {"vite.config.ts": ""}, "npm test -- --reporter=verbose"),
        ("vitest", {"vitest.config.ts": "reporters: ['junit']"}, None),
        ("vitest --reporter=dot", {}, None),
        ("mocha", {}, None),
    ],
)
def test_a_runner_is_asked_for_its_tests_names(blank, script, files, command):
    files = {"package.json": f'{{"scripts": {{"test": "{script}"}}}}', **files}
    commands = stack_variables(files_of(blank, files))["manifest_commands"]
    assert commands["node"].get("test") == command


@pytest.mark.parametrize(
    ("script", "files", "port"),
    [
        ("node ./bin/www", {"bin/www": "p = f(process.env.PORT || '3000'); s.listen(p)"}, 3000),
        ("nodemon app", {"app.js": "const port = 81\napp.listen(port)"}, 81),
        ("PORT=82 node a.js", {"a.js": "s.listen(process.env.PORT ?? 3000)"}, 82),
        ("node a.js", {"a.js": "s.listen(3000); connect({port: 5432})"}, None),
        ("node a.js", {"a.js": "s.listen(process.env.PORT || 3000)", ".env": "PORT=1"}, None),
        ("node cli.js", {"cli.js": "connect({port: 5432})"}, None),
        ("node dist/main.js", {}, None),
        ("vite", {}, 5173),
        ("vite", {"vite.config.ts": "server: {port: base + 1}"}, None),
        ("next dev -p 4000", {}, 4000),
        ("next start -p 4000", {}, None),
        ("", {}, None),
    ],
)
def test_a_node_servers_port_is_known_or_not_guessed(blank, script, files, port):
    assert node_server_port(files_of(blank, files), script) == port


def test_the_verbs_of_a_projects_own_script_are_used(blank):
    script = '#!/bin/sh\ncase $1 in\n  "test") pytest ;;\n  start | run) serve ;;\nesac\n'
    assert script_answers(files_of(blank, {"init.sh": script}), "init.sh") == {
        "test_command": "./init.sh test",
        "start_command": "./init.sh start",
    }


def test_the_default_branch_is_not_whichever_is_checked_out(blank, tmp_path):
    blank.commit("Start")
    blank.git("switch", "-qc", "feature")
    blank.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert default_branch(Repo.find(blank.path)) == "main"
    assert default_branch(Repo.find(clone.path)) == "main"
    clone.git("remote", "set-url", "origin", "https://example.com/app.git")
    assert default_branch(Repo.find(clone.path)) == "feature"


def test_the_default_branch_keeps_its_name_when_another_ref_shares_it(blank, tmp_path):
    blank.commit("Start")
    blank.git("branch", "-m", "stable")
    blank.git("tag", "stable")
    assert default_branch(Repo.find(blank.path)) == "stable"
    blank.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.git("branch", "origin/stable", "HEAD")
    assert default_branch(Repo.find(clone.path)) == "stable"
