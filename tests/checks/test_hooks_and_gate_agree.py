"""Put one change before the agent hook, the commit hook, the gate and `decide`: all agree."""

import io
import json
import random
import re

import pytest

from support.branches import switch

API = "src/api/users.py"
CODE = "CAP = 1\nQUERY = 'SELECT 1'\n"
REASON = "offsets skip rows"


def judge(project, check, text):
    """Return what the agent hook and the commit hook say of an edit, and the gate's result."""
    project.write({API: CODE})
    flags = ("--id", "cursors", "--why", REASON, "--applies-to", "src/api/**", *check)
    assert project.warmstart("decide", "Use cursors", *flags).code == 0
    project.commit("Decide")
    switch(project, "work")
    project.install_hooks()

    after_tool(project, "Read")  # delivers the decision, so that the edit need not
    project.write({API: text})
    said = after_tool(project, "Edit")
    commit = project.run("git", "commit", "-am", "Page\n\nHandoff: none (a small change)")
    assert commit.code == 0, commit.text
    return said, commit.text, project.warmstart("gate")


def after_tool(project, tool):
    """Report a call of a file tool, and return what the model is told."""
    call = {"tool_name": tool, "tool_input": {"file_path": str(project.path / API)}}
    payload = json.dumps({"session_id": "s1", "cwd": str(project.path), **call})
    result = project.run("warmstart", "agent-hook", "claude", "tool", input=payload)
    assert (result.code, result.err) == (0, "")
    return result.json.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize(
    ("check", "text", "line"),
    [
        (["--forbids", "OFFSET"], CODE + "PAGE = 'OFFSET 20'\n", 3),
        (["--keeps", "CAP = 1"], CODE.replace("CAP = 1", "CAP = 2"), 1),
        (["--frozen"], CODE.replace("SELECT 1", "SELECT 2"), 2),
    ],
    ids=["forbids", "keeps", "frozen"],
)
def test_all_three_name_the_same_line_and_decision(project, check, text, line):
    agent, commit, gate = judge(project, check, text)
    assert "breaks" in agent
    assert gate.code == 1
    for said in (commit, gate.out):
        assert f"{API}:{line}: decision-broken" in said
    for said in (agent, commit, gate.out):
        assert [part for part in (f"{API}:{line}", "Use cursors", REASON) if part not in said] == []


def test_none_of_them_objects_to_a_change_that_keeps_to_the_decision(project):
    check = ["--forbids", "OFFSET", "--keeps", "CAP = 1"]
    agent, commit, gate = judge(project, check, CODE + "PAGE = 'LIMIT 20'\n")
    assert (agent, "decision-broken" in commit, gate.code) == ("", False, 0)


PATHS = ["src/api/a.py", "src/api/b.py", "src/api/c.py", "src/lib/d.py"]
LINES = ["CAP = 1", "x = 'OFFSET 1'", "y = 'OFFSET 2'", "# Licence", "z = 3"]
CHECKS = [
    ["--forbids", "OFFSET"],
    ["--keeps", "CAP"],
    ["--requires", "Licence"],
    ["--pattern", "--forbids", r"OFFSET \d", "--keeps", "^CAP", "--requires", "(?i)licence"],
    ["--frozen"],
    ["--append-only"],
]


def random_text(chance, path):
    """Return some lines, and enough of the file's own for git to follow a rename."""
    own = [f"{path} {number}" for number in range(8)]
    return "".join(f"{line}\n" for line in chance.choices(LINES, k=chance.randrange(4)) + own)


def change_at_random(project, chance):
    for path in chance.sample(PATHS, 3):
        file, other = project.path / path, project.path / chance.choice(PATHS)
        action = chance.choice(["write", "write", "delete", "rename"]) if file.exists() else "write"
        if action == "rename" and not other.exists():
            other.parent.mkdir(exist_ok=True)
            file.rename(other)
        else:
            project.write({path: None if action == "delete" else random_text(chance, path)})


def broken_places(report):
    found = (each for each in report.json["findings"] if each["rule"] == "decision-broken")
    return [(f"{each['path']}:{each['line']}", each["message"]) for each in found]


@pytest.mark.parametrize("seed", range(18))
def test_all_four_callers_agree_on_generated_changes(project, monkeypatch, seed):
    def hook(event, **payload):
        data = json.dumps({"session_id": "s1", "cwd": str(project.path), **payload})
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data.encode())))
        result = project.warmstart("agent-hook", "claude", event)
        assert result.err == ""
        return result.json.get("hookSpecificOutput", {}).get("additionalContext", "")

    monkeypatch.setattr("warmstart.agents.broken_checks._MAX_SHOWN", 99)
    chance, check = random.Random(seed), CHECKS[seed % len(CHECKS)]
    project.write({path: random_text(chance, path) for path in chance.sample(PATHS, 3)})
    flags = ("--why", REASON, "--applies-to", "src/api/**", *check)
    assert project.warmstart("decide", "Use cursors", *flags).code == 0
    project.commit("Decide")
    switch(project, "work")
    hook("start")

    change_at_random(project, chance)
    said = hook("tool", tool_name="Bash", tool_input={"command": "./refactor"})
    by_agent = re.findall(r"(?m)^- (\S+): (this change .*) \(Decision \S+\)$", said)
    project.git("add", "-A")
    by_commit = broken_places(project.warmstart("check", "--staged", "--format", "json"))
    project.git("commit", "--allow-empty", "-m", "Change")
    by_gate = broken_places(project.warmstart("gate", "--format", "json"))
    assert by_agent == by_commit == by_gate

    # `decide` lists as existing just what the same check would have found.
    assert project.warmstart("decide", "The same again", *flags).code == 0
    (handoff,) = project.path.glob("docs/handoffs/2*.md")
    listed = re.findall(r"Existing violations: (.*)", handoff.read_text())
    on_texts = [each for each in by_gate if re.search("change (adds|removes the last)", each[1])]
    assert "".join(listed).count("`") == 2 * len(on_texts)
