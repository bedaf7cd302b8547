"""An unreadable file is an error for the change that touches it, and is skipped elsewhere."""

import json

import pytest

from support.branches import hand_off, switch
from support.project import HANDOFF

LANDED = "docs/handoffs/2026-01-01-old-abcd.md"
ARCHIVE = "docs/handoffs/ARCHIVE.md"
CP1252 = HANDOFF.encode() + b"- caf\xe9\n"
CONTENTS = {
    "cp1252": CP1252,
    "binary": b"# Notes\n\0\0",
    "large": b"words\n" * 400_000,
    "deep": HANDOFF.encode() + b"\n" + b"> " * 500 + b"`app.py`, `make x`\n",
}
CASES = [
    *((LANDED, kind) for kind in (*CONTENTS, "link")),
    *(
        (path, kind)
        for path in ("AGENTS.md", "PROGRESS.md", "DECISIONS.md")
        for kind in ("cp1252", "deep")
    ),
    (ARCHIVE, "cp1252"),
    ("AGENTS.md", "link"),
    ("PROGRESS.md", "link"),
]
COMMANDS = (
    "resume", "status", "recall users", "check", "check --staged", "tokens",
    "decide Cursors --why stable", "handoff --done More",
)  # fmt: skip


@pytest.mark.parametrize(("path", "kind"), CASES)
def test_a_bad_file_that_has_landed_stops_nothing_and_is_named(project, path, kind):
    if kind == "link":
        (project.path / path).unlink(missing_ok=True)
        (project.path / path).symlink_to("/nowhere")
    project.commit("Land it", {path: CONTENTS[kind]} if kind in CONTENTS else {})
    switch(project, "topic")
    project.install_hooks()
    project.write({"app.py": None})
    hand_off(project)
    results = {command: project.warmstart(*command.split()) for command in (*COMMANDS, "gate")}
    assert {command: result.text for command, result in results.items() if result.code} == {}
    assert "Paginate users" in results["resume"].out
    for command in ["check"] if path == "AGENTS.md" else ["check", "resume"]:
        assert results[command].err.count(f"skipped {path}") == 1, command
    assert "\nCheckpoint: " in project.git("log", "-1", "--format=%B")


@pytest.mark.parametrize("kind", CONTENTS)
def test_the_change_that_spoils_a_file_is_refused_and_its_repair_is_not(project, kind):
    switch(project, "topic")
    path = hand_off(project)
    project.write({path: CONTENTS[kind]})
    project.git("add", "-A")
    staged = project.warmstart("check", "--staged")
    project.commit("Spoil it")
    others = (project.warmstart(*args) for args in (["gate"], ["check"], ["handoff", "--done=x"]))
    assert [(r.code, path in r.err) for r in (staged, *others)] == [(2, True)] * 4
    assert project.git("status", "--porcelain") == ""
    project.write({path: HANDOFF})
    project.git("add", "-A")
    repaired = project.warmstart("check", "--staged")
    assert (repaired.code, repaired.err) == (0, "")


@pytest.mark.parametrize("path", ["PROGRESS.md", "DECISIONS.md", ARCHIVE])
def test_tidy_never_overwrites_a_bad_file(project, path):
    decided = HANDOFF.replace("Decisions\nNone", "Decisions\n### Use cursors\n- Why: stable")
    over_budget = HANDOFF.replace("- The project skeleton\n", "- One more feature\n" * 600)
    project.commit("Land it", {LANDED: decided, "PROGRESS.md": over_budget} | {path: CP1252})
    result = project.warmstart("tidy")
    assert (result.code, path in result.err) == (2, True)
    assert project.git("status", "--porcelain") == ""


def test_an_agent_is_briefed_and_told_what_was_skipped(project):
    project.commit("Land it", {LANDED: CP1252})
    payload = json.dumps({"session_id": "s", "cwd": str(project.path)})
    reply = project.run("warmstart", "agent-hook", "claude", "start", input=payload).json
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert ("GET /users" in text, f"skipped {LANDED}" in text) == (True, True)


def test_tidy_lists_the_other_handoffs_and_leaves_a_bad_one(project):
    project.commit("Land them", {LANDED: CP1252, "docs/handoffs/good.md": HANDOFF})
    result = project.warmstart("tidy")
    assert (result.code, f"skipped {LANDED}" in result.err) == (0, True)
    assert [p in project.read("PROGRESS.md") for p in (LANDED, "handoffs/good.md")] == [False, True]
    assert (project.path / LANDED).read_bytes() == CP1252


def test_a_handoff_folder_outside_the_repository_is_skipped_and_can_be_repaired(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "notes.md").write_text(HANDOFF.replace("GET /users", "private words"))
    project.git("rm", "-rq", "--ignore-unmatch", "docs/handoffs")
    (project.path / "docs").mkdir(exist_ok=True)
    (project.path / "docs/handoffs").symlink_to(outside)
    project.commit("Link it")
    switch(project, "topic")
    project.write({"app.py": None})
    project.git("add", "-A")
    for command in ("resume", "status", "recall words", "check", "check --staged"):
        result = project.warmstart(*command.split())
        assert (result.code, "skipped docs/handoffs " in result.err) == (0, True), command
        assert "private words" not in result.text
    assert project.warmstart("handoff", "--done", "x").code == 2
    assert [file.name for file in outside.iterdir()] == ["notes.md"]
    project.git("rm", "-q", "docs/handoffs")
    hand_off(project)
    assert project.warmstart("gate").code == 0
