"""What warmstart seeds or writes passes Prettier, mdformat and markdownlint as it is."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from support.formatters import assert_formatted, needs_formatters
from support.project import Project
from support.source import ROOT, TEMPLATE, compiling_once, copier_copy, copy_parts, release

__all__ = ["compiling_once"]  # a fixture
pytestmark = needs_formatters

AGENTS = YAML(typ="safe").load(ROOT / "copier.yml")["agents"]["choices"]
STACKS = "python-uv python node node-pnpm node-yarn bun deno rust go maven gradle php ruby dotnet"
TEAM_FILES = {
    "AGENTS.md": "# Shop\n\nBe brief.\n",
    "CLAUDE.md": "# Shop\n\nUse plan mode.\n",
    ".claude/settings.json": '{\n  "permissions": { "allow": ["Bash(ls)"] },\n  "hooks": {}\n}\n',
    ".gemini/settings.json": '{\n  "theme": "dark"\n}\n',
    ".codex/hooks.json": '{ "hooks": { "Stop": [{ "hooks": [{ "command": "make" }] }] } }\n',
    ".mcp.json": '{\n  "mcpServers": {\n    "db": { "command": "db" }\n  }\n}\n',
    ".cursor/hooks.json": "{}\n",
    ".gitlab-ci.yml": "stages: [build]\nbuild:\n  stage: build\n  script: make\n",
    ".pre-commit-config.yaml": "repos:\n  - repo: meta\n    hooks:\n      - id: identity\n",
    "docs/adr/0001-use-sqlite.md": "# 1. Use SQLite\n\nDate: 2026-01-05\n\n## Status\n\nAccepted"
    "\n\n## Context\n\nOne user.\n\n## Decision\n\nUse SQLite.\n",
    "HANDOFF.md": "# Notes\n\n**Goal:** ship the shop\n\n**Next:** add a cart\n",
    "init.sh": "#!/bin/sh\n",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return release(tmp_path_factory.mktemp("source"))


def run(project, *args):
    result = project.warmstart(*args)
    assert result.code == 0, result.text


def work(project, copies):
    """Use each command that writes, and copy the files after each."""

    def step(*args):
        run(project, *args)
        project.commit("Work", None, "--no-verify")
        copy = copies / str(len(list(copies.glob("*"))))
        shutil.copytree(project.path, copy, ignore=shutil.ignore_patterns(".git"))

    step("decide", "Use a queue", "--why", "it is slow", "--rejected", "threads")
    step("handoff", "--objective", "Open the shop", "--done", "Plans", "--next", "Build it")
    for name in ("cart", "login"):
        project.git("switch", "-qc", name)
        project.write({f"{name}.py": "x = 1\n", "plan.md": "# Plan\n\n- [ ] Ship\n"})
        step("decide", f"Keep {name} small", "--why", "speed", "--applies-to", f"{name}.py")
        step(
            "handoff", "--objective", f"Ship {name}", "--done", "The form", "--ref", "https://a.b",
            "--next", "Test it", "--next", "Ship it", "--pending", f"{name} is slow",
            "--pending", "No `max_age`", "--avoid", "Caching", "--waiting", "A review",
            "--plan", "plan.md", "--exit-test", f"test_{name}", "--read", "`plan.md`",
        )  # fmt: skip
        step("decide", f"Keep {name} small", "--why", "it must be quick", "--forbids", "import *")
        step("decide", f"Grow {name}", "--why", "needs", "--supersedes", f"Keep {name} small")
        step("handoff", "--closes", f"{name} is slow", "--closes", "A review", "--finish")
        project.git("switch", "-q", "main")
        project.git("merge", "-q", name)
    step("decide", "Drop the queue", "--why", "it is quick now", "--supersedes", "Use a queue")
    step("tidy")
    step("handoff", "--objective", "More", "--closes", "max_age", "--next", "A", "--next", "B")


def test_every_template_file(tmp_path):
    template = copy_parts(tmp_path / "template", TEMPLATE)
    for number, stack in enumerate([*STACKS.split(), "make", "other"]):
        for ci in ("github", "gitlab"):
            copier_copy(template, tmp_path / f"all/{stack}-{ci}", stack=stack, ci=ci, agents=[])
        if number < 4:
            options = {"agents": AGENTS, "mcp": number % 2 == 1, "memory": number > 1, "ci": "none"}
            copier_copy(template, tmp_path / f"all/agents-{number}", **options)
    existing = Project(tmp_path / "all/existing")
    existing.write({"init.sh": "#!/bin/sh\n", "mkdocs.yml": "site_name: Shop\n", "test_a.py": ""})
    copier_copy(template, existing.path, start_command='echo "it\'s up"', test_command='t "a"')
    copier_copy(template, tmp_path / "all/quoted", project_name="A: b", test_command="t 'a': b\nc")
    assert_formatted(Project(tmp_path / "all"), tmp_path / "before")


@pytest.mark.parametrize("files", [{}, TEAM_FILES], ids=["seeded", "adopted"])
def test_every_file_that_a_command_writes(source, tmp_path, files):
    project = Project.create(tmp_path / "shop")
    project.commit("Start", files)
    answers = ("-d", f"agents={json.dumps(AGENTS)}", "-d", "mcp=true", "-d", "test_command=make")
    run(project, "init", "--defaults", "--source", source.path, *answers)
    work(project, tmp_path / "copies")
    assert_formatted(Project(tmp_path / "copies"), tmp_path / "before")
