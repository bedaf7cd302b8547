"""Seeding beside a documentation site, and in a workspace."""

import json

import pytest
from ruamel.yaml import YAML

from support.config import parse_config
from support.project import Project
from support.source import copier_copy
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.scaffold.detect import project_name

MEMBER = {"packages/a/package.json": '{"scripts": {"test": "vitest"}}'}
WORKSPACE = {"package.json": '{"name": "@shop/root", "workspaces": ["packages/*"]}', **MEMBER}


@pytest.mark.parametrize("by_copier", [False, True])
@pytest.mark.parametrize("sign", ["docs/conf.py", "website/docusaurus.config.ts"])
def test_handoffs_stay_out_of_a_site(init, source, tmp_path, sign, by_copier):
    project = Project.create(tmp_path / "shop")
    project.commit("Start", {sign: ""})
    if by_copier:
        copier_copy(source.path, project.path)
    else:
        init(project)
    project.git("add", "-A")
    project.git("switch", "-qc", "cart")
    written = project.warmstart("handoff", "--objective", "Ship", "--done", "A", "--next", "B")
    assert "Wrote .handoffs/" in written.out
    assert "`.handoffs/`" in project.read("AGENTS.md")
    assert not (project.path / "docs/handoffs").exists()


@pytest.mark.parametrize(
    ("setting", "path"), [("", ".memory.jsonl"), ("paths: {memory: a $b.jsonl}\n", "a $b.jsonl")]
)
def test_the_memory_file_stays_out_of_a_site(blank, init, setting, path):
    blank.commit("Start", {"mkdocs.yml": "", "house.yaml": setting})
    init(blank, "-d", "memory=true", "--config", "house.yaml")
    assert parse_config(blank.read(".warmstart/config.yaml")).paths.memory == path
    _, script = json.loads(blank.read(".mcp.json"))["mcpServers"]["warmstart-memory"]["args"]
    shown = blank.run("sh", "-c", script.partition("npx")[0] + "printenv MEMORY_FILE_PATH")
    assert shown.out == f"{blank.path}/{path}\n"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (WORKSPACE, "npm test --workspaces --if-present"),
        (WORKSPACE | {"pnpm-workspace.yaml": ""}, "pnpm --recursive test"),
        (
            WORKSPACE | {"yarn.lock": "", ".yarnrc.yml": ""},
            "yarn workspaces foreach --all run test",
        ),
        (WORKSPACE | {"bun.lock": ""}, "bun run --filter '*' test"),
        ({"deno.jsonc": json.dumps({"name": "shop", "tasks": {"test": "x"}})}, "deno task test"),
    ],
)
def test_a_workspace_is_tested_whole(init, tmp_path, files, command):
    project = Project.create(tmp_path / "checkout")
    project.commit("Start", files)
    init(project)
    answers = YAML(typ="safe").load(project.read(".copier-answers.warmstart.yml"))
    assert (answers["project_name"], answers["test_command"]) == ("shop", command)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[tool.a]\nname = "a"\n[project]\nversion = "1"\nname = "shop"\n'),
        ("go.mod", "module example.com/team/shop/v2\n"),
        ("pom.xml", "<parent><artifactId>a</artifactId></parent><artifactId>shop</artifactId>"),
        ("settings.gradle.kts", 'rootProject.name = "shop"\n'),
    ],
)
def test_the_name_comes_from_the_manifest(project, path, text):
    project.write({path: text})
    assert project_name(WorkTree(Repo.find(project.path))) == "shop"


@pytest.mark.parametrize("by_copier", [False, True])
@pytest.mark.parametrize(("path", "has_tests"), [("src/a.test.js", True), ("latest.py", False)])
def test_only_a_project_without_tests_is_told_to_initialise(
    blank, init, source, path, has_tests, by_copier
):
    blank.commit("Start", {path: ""})
    if by_copier:
        copier_copy(source.path, blank.path)
    init(blank)
    progress = blank.read("PROGRESS.md")
    assert ("Initialise the project" not in progress) == has_tests
    assert progress.endswith("## Next\n\nNone\n") == has_tests
