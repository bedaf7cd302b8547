"""A session in one package of a monorepo, and the packages' own AGENTS.md files."""

import io
import json
import re

import pytest

from warmstart.agents import mcp

NESTED = "packages/api/AGENTS.md"


@pytest.fixture
def mono(project):
    files = {"package.json": '{"scripts": {"lint": "x"}}', "src/index.js": "1\n"}
    for name in ("api", "web"):
        files |= {f"packages/{name}/package.json": '{"scripts": {"build": "x"}}'}
        files |= {f"packages/{name}/src/index.js": f"export const {name} = 1\n"}
    files[".warmstart/config.yaml"] = "rules: {not-wired: 'off'}\n"
    files[NESTED] = "# API\n\nStart at `src/index.js`. Run `npm run build` and `npm run lint`.\n"
    project.commit("Add the packages", files)
    return project


@pytest.fixture
def logged(mono):
    for name in ("api", "web"):
        mono.git("switch", "-qc", name)
        mono.commit("Work", {f"packages/{name}/src/more.js": ""})
        decide = ("decide", f"Rule of {name}", "--why", "speed", "--applies-to", "src")
        assert mono.warmstart(*decide, cwd=f"packages/{name}").code == 0
        pending = ("--pending", f"Secret leak {name}", "--finish")
        assert mono.warmstart("handoff", "--objective", "Ship", "--done", "It", *pending).code == 0
        mono.commit("Hand off")
        mono.git("switch", "-q", "main")
        mono.git("merge", "-q", name)
    return mono


@pytest.mark.parametrize(("name", "other"), [("api", "web"), ("web", "api")])
@pytest.mark.parametrize("entry", ["resume", "hook", "mcp"])
def test_the_package_comes_first_and_the_commands_work(logged, monkeypatch, entry, name, other):
    folder = logged.path / "packages" / name / "src"
    if entry == "hook":
        payload = json.dumps({"session_id": "s", "cwd": str(folder)}).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(payload)))
        reply = logged.warmstart("agent-hook", "claude", "start").json
        text = reply["hookSpecificOutput"]["additionalContext"]
    else:
        monkeypatch.chdir(folder)
        text = mcp.resume() if entry == "mcp" else logged.warmstart("resume", cwd=folder).out
    assert text.index(f"Rule of {name}") < text.index(f"Rule of {other}")
    assert text.index(f"leak {name}") < text.index(f"leak {other}")
    assert {*re.findall(r"\S*\.warmstart/run", text)} == {"../../../.warmstart/run"}


def test_a_small_budget_goes_to_the_package(logged):
    shown = set()
    for budget in range(120, 260, 10):
        text = logged.warmstart("resume", "--budget", str(budget), cwd="packages/api").out
        shown.add(frozenset(re.findall(r"Rule of (\w+)", text)))
    assert {"api"} in shown
    assert {"web"} not in shown


def test_an_item_on_another_packages_file_is_not_this_ones(mono):
    mono.git("switch", "-qc", "api")
    mono.commit("Work", {"packages/api/src/more.js": ""})
    items = ("--pending", "test/page.test.js fails", "--pending", "src/more.js is slow")
    mono.warmstart("handoff", "--objective", "Ship", "--done", "It", "--finish", *items)
    mono.commit("Hand off")
    mono.git("switch", "-qC", "main")
    briefing = mono.warmstart("resume", cwd="packages/api").out
    assert re.search(r"Open in packages/api/: src/more.js is slow .*\nOpen item: test/", briefing)


def staged_findings(project, files):
    project.write(files)
    project.git("add", "-A")
    return [(each["rule"], each["path"]) for each in project.findings("--staged")]


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"packages/api/src/index.js": None}, "stale-path"),
        ({"packages/api/package.json": "{}", "packages/web/package.json": "{}"}, "stale-command"),
        ({"package.json": "{}"}, "stale-command"),
        ({NESTED: "<<<<<<< a\n=======\n>>>>>>> b\n"}, "conflict-marker"),
        ({NESTED: "word " * 4000}, "over-budget"),
    ],
)
def test_a_nested_agents_file_is_checked(mono, files, rule):
    assert staged_findings(mono, files) == [(rule, NESTED)]
    assert (rule, NESTED) in [(each["rule"], each["path"]) for each in mono.findings()]


@pytest.mark.parametrize(
    "files",
    [{"src/index.js": None}, {"vendor/lib/AGENTS.md": "word " * 4000}, {NESTED: None}],
)
def test_what_is_not_the_packages_fault_is_not_reported(mono, files):
    assert staged_findings(mono, files) == []


def test_a_renamed_path_is_repaired_from_the_packages_folder(mono):
    mono.git("mv", "packages/api/src/index.js", "packages/api/src/main.js")
    (finding,) = mono.findings()
    assert f"repair stale-path {NESTED}" in finding["fix"]
    assert mono.warmstart("repair", "stale-path", NESTED).code == 0
    assert "Start at `src/main.js`." in mono.read(NESTED)
