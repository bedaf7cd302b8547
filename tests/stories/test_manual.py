"""The commands of the README and the three short pages, run as they are written."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support.project import Project
from support.source import ROOT

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "limits.py": "MAX_BODY = 1 << 20\n",
    "users.py": "LIMIT = 10\n",
    "test_users.py": "import unittest\nclass T(unittest.TestCase):\n    def test_list(_): ...\n",
}
PAST_THE_END = "    def test_past_the_end(_): import paging; assert paging.page([]) == []\n"
ANSWERS = "--defaults -d setup_command= -d test_command='python3 -B -m unittest -v'"


def blocks(page, *languages, under=""):
    """The page's code blocks in those languages, or only those of the section `under`."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if under:
        text = text.split(f"\n## {under}\n")[1].split("\n\n## ")[0]
    found = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", text)
    return [block for language, block in found if language in languages]


def shows(output, expected):
    """Whether each expected line is a line of the output, in order. `…` stands for anything."""
    lines = iter(output.splitlines())
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in expected.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def follow(project, *found):
    """Run each block. A script must succeed, and a command at a prompt must print what is shown."""
    assert found
    copier = f'copier() {{ "{Path(sys.executable).parent}/copier" "$@" {ANSWERS}; }}'
    for block in found:
        prompts = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block)
        for command, expected in prompts or [(block, "")]:
            command = command.replace(" URL ", " ../warmstart ")
            result = project.run("sh", "-ec", f"exec 2>&1; {copier}; {command}")
            assert shows(result.out, expected) if expected else result.code == 0, result.out


def existing_project(path):
    project = Project.create(path)
    project.commit("Open the shop", SHOP)
    return project


def test_the_readme_and_the_short_pages(product, tmp_path, lend):
    """One test, so that they share an installation."""
    lend()
    adopt, in_a_clone = blocks("README.md", "sh", under="Start")
    seed, _ = in_a_clone.splitlines()  # the other line is running now
    follow(product, seed)
    assert (tmp_path / "my-app/.git/hooks/commit-msg").exists()

    app = existing_project(tmp_path / "uploads")
    decide, stopped, broken = blocks("README.md", "sh", "text", "console", under="Record a ruling")
    follow(app, adopt, decide)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(app.path / "limits.py")}}
    payload = json.dumps({"session_id": "s1", "cwd": str(app.path), **edit})
    reply = app.run(".warmstart/run", "agent-hook", "claude", "before", input=payload).json
    assert shows(reply["hookSpecificOutput"]["permissionDecisionReason"], stopped)
    follow(app, broken)
    (pin,) = blocks("docs/adopting.md", "yaml")
    pin = pin.replace("URL", str(product.path)).replace("COMMIT", "v0.1.0")
    assert YAML(typ="safe").load(app.read(".pre-commit-config.yaml")) == YAML(typ="safe").load(pin)

    shop = existing_project(tmp_path / "shop")
    follow(shop, *blocks("docs/getting-started.md", "console"))

    *half_done, finish = blocks("docs/a-days-work.md", "console")
    shop.git("switch", "-q", "-c", "pagination", "main")
    tests = SHOP["test_users.py"] + PAST_THE_END
    shop.write({"paging.py": "def page(users): return [users[-1]]\n", "test_users.py": tests})
    follow(shop, *half_done)
    shop.write({"paging.py": "def page(users): return users[-1:]\n"})
    follow(shop, finish)


@pytest.mark.parametrize(
    ("rule", "way"),
    [(rule, way) for rule in ("not-updated", "behind") for way in ("text", "sh", "markdown")]
    + [("decision-broken", "text"), ("decision-broken", "sh")],
)
def test_each_way_to_mend_a_failed_gate(project, tmp_path, monkeypatch, rule, way):
    def failed():
        pull = {
            "body": body,
            "base": {"ref": "main", "sha": project.git("rev-parse", "main")},
            "head": {"ref": "admins", "sha": project.git("rev-parse", "HEAD")},
        }
        event.write_text(json.dumps({"pull_request": pull}))
        findings = project.warmstart("gate", "--format", "json").json["findings"]
        return [finding["rule"] for finding in findings if finding["severity"] == "error"]

    project.write({".warmstart/run": f'#!/bin/sh\nexec "{sys.executable}" -m warmstart "$@"\n'})
    checks = ("--applies-to=*.py", "--forbids=OFFSET ", "--id=cursors", "--ruling")
    project.warmstart("decide", "Use cursors", "--why=offsets skip rows", *checks)
    project.commit("Rule out offsets")
    project.git("switch", "-q", "-c", "admins")
    if rule != "not-updated":
        project.warmstart("handoff", "--objective=List admins", "--done=A plan", "--next=Query")
        project.commit("Plan the list")
    for number in range(6 if rule == "behind" else 1):
        query = "OFFSET ?" if rule == "decision-broken" else number
        project.commit("List admins", {"users.py": f"ADMINS = '{query}'\n"})
    body, event = "", tmp_path / "event.json"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    assert failed() == [rule]

    heading = "`decision-broken`" if rule == "decision-broken" else "`not-updated` or `behind`"
    (block,) = blocks("docs/gate-failed.md", way, under=heading)
    if way == "text":
        body = block
    elif way == "sh":
        follow(project, block)
    else:
        own = project.git("diff", "--name-only", "main", "--", "docs/handoffs")
        project.commit("Edit in the browser", {own or "docs/handoffs/admins.md": block})
    assert failed() == []


def test_the_gate_writes_the_readmes_report(project):
    def run(line):
        return project.warmstart(*shlex.split(line))

    tests = "def test_first_page(): pass\ndef test_last_page(): assert False\n"
    project.write({
        ".warmstart/config.yaml": "commands: {test: python -B -m pytest -p no:cacheprovider}\n",
        "users.py": "LIMIT = 10\n", "tests/test_paging.py": tests,
    })  # fmt: skip
    checks = "--ruling --applies-to *.py --forbids 'OFFSET ' --id cursors"
    run(f"decide 'Use cursors, not offsets' --why 'offsets skip rows' {checks}")
    project.commit("Serve users")
    project.git("switch", "-q", "-c", "admins")
    assert run("verify").code == 1
    query = 'ADMINS = "LIMIT 10 OFFSET ?"'
    project.write({
        "users.py": f"LIMIT = 10\n{query}\n", "tests/test_paging.py": tests.splitlines()[0],
    })  # fmt: skip
    assert run("verify").code == 0
    work = "--done 'Listed admins' --next 'Add search'"
    run(f"handoff --objective 'Add the admin list' {work}")
    project.commit("List admins\n\nOverrides: cursors (admins are few)")
    quoted = re.findall(r"(?m)^> ?(.*\n)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert quoted
    assert run("gate --format markdown").out.startswith("".join(quoted))
