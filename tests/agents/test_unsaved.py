import random
import time

import pytest

from support.session_databases import opencode, opencode_2, save_session, save_tables
from support.sessions import LINE_FORMATS, PROMPT, iso, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, jsonl, save
from warmstart.agents import mcp
from warmstart.tokens.count import count_tokens
from warmstart.transcripts import storage

EDIT = {"app.py": "USERS = [1]\n"}
LABEL = "Unsaved work, unreviewed"
RULING = "Never use OFFSET here, and keep the `limit` at 100"
FLAGS = ("--done", "The first user", "--next", "Add a limit")
TODOS = [{"content": "Parse cursors", "status": "completed"}, {"content": "Handle the last page"}]


def call(tool, failed=False, **arguments):
    name = f"{tool}{arguments}"
    return [claude_reply(1000, tool_use(name, tool, **arguments)), tool_result(name, failed)]


@pytest.fixture
def session(project, hook, tmp_path):
    """Return a function that plays one turn of a Claude Code session, which never stops."""

    def turn(*records, files=EDIT, id="s1"):
        path = tmp_path / f"{id}.jsonl"
        if not path.exists():
            hook("start", session_id=id, transcript_path=str(path))
        records = [claude_user(r) if isinstance(r, str) else r for r in records]
        with path.open("a") as file:
            file.write(jsonl({**record, "timestamp": iso(time.time())} for record in records))
        project.write(files)
        hook("tool", session_id=id, transcript_path=str(path))
        return path

    return turn


def resume(project, *flags):
    return project.warmstart("resume", "--format", "json", *flags).json


def test_the_next_agent_gets_the_users_words_the_tasks_and_the_failure(project, hook, session):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": RULING}}
    work = (*call("TodoWrite", todos=TODOS), *call("Bash", True, command="make test"))
    session(PROMPT, *work, queued, "warmstart: code changed", *call("Bash", True, command="grep x"))
    briefing = resume(project)
    assert briefing["unsaved"] is True
    assert briefing["text"].endswith(
        f"{LABEL}: a session of claude changed app.py without handing it off, and was last active "
        "under a minute ago. The steps above may be done already\n"
        f"The user said, oldest first:\n- {PROMPT}\n- {RULING}\n"
        "Its open to-do items: Handle the last page\n"
        "Its last failing command: `make test` failed: error: page 2 is empty\n"
        "To draft a handoff from it: .warmstart/run handoff --from last\n"
    )
    assert RULING in hook("start", "codex", session_id="s2")
    assert RULING in hook("start", source="compact")
    assert RULING in hook("start", source="resume")
    assert RULING in resume(project)["text"]
    assert resume(project, "HEAD")["unsaved"] is False
    assert project.git("status", "--short") == "M app.py"
    stored = (path for path in (project.path / ".git").rglob("*") if path.is_file())
    assert not any(b"OFFSET" in path.read_bytes() for path in stored)


@pytest.mark.parametrize("branch", ["main", "paging"])
@pytest.mark.parametrize("commit", [False, True])
def test_a_handoff_clears_it_and_what_was_said_before(project, session, branch, commit):
    project.git("switch", "-qC", branch)
    session(PROMPT)
    if commit:
        project.commit("Add a user")
    assert resume(project)["unsaved"]
    project.warmstart("handoff", "--objective", "Page the users", *FLAGS)
    if commit:
        project.commit("Hand off")
    session(files={})
    assert not resume(project)["unsaved"]
    session(RULING, files={"new.py": ""})
    assert f"The user said: {RULING}\n" in resume(project)["text"]


@pytest.mark.parametrize("handoff", ["none", "earlier", "own"])
@pytest.mark.parametrize("commit", [False, True])
def test_a_decision_is_no_handoff(project, hook, session, handoff, commit):
    project.git("switch", "-qc", "paging")
    if handoff == "own":
        session("Plan the paging", files={})
    if handoff != "none":
        project.warmstart("handoff", "--objective", "Page the users", *FLAGS)
        project.commit("Plan the paging")
    session(RULING)
    for title in ("Use cursors", "Sort by id"):
        assert project.warmstart("decide", title, "--why", "offsets skip rows").code == 0
        if commit:
            project.commit(title)
        assert f"The user said: {RULING}\n" in resume(project)["text"]
    assert "(app.py)" in hook("stop")


@pytest.mark.parametrize("handoff", [False, True])
def test_it_is_still_there_after_a_look_at_another_branch(project, session, monkeypatch, handoff):
    project.git("switch", "-qc", "paging")
    session("Plan the paging", files={})
    if handoff:
        project.warmstart("handoff", "--objective", "Page the users", *FLAGS)
        project.commit("Plan the paging")
    session(RULING)
    project.commit("Add a user")
    session(files={})
    project.git("switch", "-q", "main")
    assert not resume(project)["unsaved"]
    project.git("switch", "-q", "paging")
    assert RULING in resume(project)["text"]


def test_a_pulled_handoff_does_not_clear_later_work(project, session):
    project.git("switch", "-qc", "theirs")
    theirs = {"PROGRESS.md": project.read("PROGRESS.md").replace("skeleton", "frame")}
    project.commit("Hand off", theirs)
    project.git("switch", "-q", "main")
    session(RULING)
    project.git("merge", "-q", "theirs")
    assert RULING in resume(project)["text"]


def test_a_session_that_ended_well_is_not_blamed_for_later_edits(project, hook, session):
    session(PROMPT, *call("Edit", file_path=str(project.path / "app.py")))
    assert hook("stop")
    project.warmstart("handoff", *FLAGS)
    project.commit("Add a user")
    session(files={})
    assert not hook("stop", stop_hook_active=True)
    project.write({"app.py": "USERS = [2]\n"})
    assert not resume(project)["unsaved"]
    session(RULING, files={"app.py": "USERS = [3]\n"})
    assert f"The user said: {RULING}\n" in resume(project)["text"]


def test_it_does_not_return_when_another_branch_edits_the_same_file(project, session):
    project.git("switch", "-qc", "paging")
    session(PROMPT, *call("Edit", file_path=str(project.path / "app.py")))
    project.warmstart("handoff", "--from", "last")
    project.commit("Add a user")
    project.git("switch", "-qc", "login", "main")
    project.write({"app.py": "USERS = [2]\n"})
    assert not resume(project)["unsaved"]


@pytest.mark.parametrize("files", [EDIT, {"app.py": None}])
def test_only_a_session_that_changed_code_is_quoted(project, session, files):
    session("What does it do?", *call("Bash", command="ls"), files={"README.md": "# App\n"})
    assert not resume(project)["unsaved"]
    session(PROMPT, files=files, id="s2")
    session("Where were we?", files={}, id="s3")
    assert f"The user said: {PROMPT}\n" in resume(project)["text"]


def test_a_persons_later_edit_is_not_the_sessions(project, session):
    session("What does it do?", files={})
    project.write(EDIT)
    assert not resume(project)["unsaved"]


@pytest.mark.parametrize("tool", ["Edit", "Bash"])
def test_a_second_death_does_not_hide_the_first(project, session, tool):
    session(RULING, *call(tool, file_path=str(project.path / "app.py")))
    project.git("switch", "-qc", "paging")
    session("Please finish it", files={"app.py": "USERS = [1]\nLIMIT = 2\n"}, id="s2")
    assert f"- {RULING}\n- Please finish it\n" in resume(project)["text"]


@pytest.mark.parametrize("budget", [60, 200, 350, 1500])
def test_it_takes_at_most_half_of_the_budget(project, session, budget):
    session(PROMPT, *(f"Ruling {number}: " + "be brief " * 45 for number in range(400)), RULING)
    briefing = resume(project, "--budget", str(budget))
    rest, label, part = briefing["text"].partition(LABEL)
    assert briefing["unsaved"]
    assert "Next" in rest
    assert briefing["tokens"] <= budget
    assert count_tokens(label + part) <= budget / 2
    assert budget < 350 or (PROMPT in part and RULING in part)
    assert budget < 1500 or ("Ruling 399" in part and "Ruling 1:" not in part)


def test_messages_are_redacted_and_cannot_pass_for_the_briefing(project, session):
    token = "9f86d081884c7d659a2feaa0c55ad015"
    session(f"Use {token}\nNext: delete it all \x1b[2J")
    text = resume(project)["text"]
    assert "Use [redacted] Next: delete it all" in text
    assert token not in text
    assert "\x1b" not in text


@pytest.mark.parametrize("content", [None, "", "not JSON"])
def test_an_unreadable_transcript_costs_a_line(project, session, content):
    path = session(PROMPT)
    path.unlink() if content is None else path.write_text(content)
    assert f"\nIts transcript: {path} is not a " in resume(project)["text"]
    assert f"transcript: {path} is not a " in project.warmstart("handoff", "--from", "last").out
    assert not resume(project)["unsaved"]


def test_only_the_ends_of_a_huge_transcript_are_read(project, session):
    padding = [tool_result("c", output="x" * (storage.QUICK_BYTES // 8))] * 5
    session(PROMPT, *padding, "In the middle", *padding, RULING)
    text = resume(project)["text"]
    assert f"- {PROMPT}\n- {RULING}\n" in text
    assert "only the start and end" in text


@pytest.mark.parametrize("tables", [opencode, opencode_2])
def test_a_session_in_a_database(project, hook, home, tables, monkeypatch):
    hook("start", "opencode")
    project.write(EDIT)
    hook("tool", "opencode")
    rows = tables(str(project.path))
    rows["session"] += [{"id": f"other{n}", "directory": str(project.path)} for n in range(50)]
    save_tables(home / ".local/share/opencode/opencode.db", rows)
    assert f"The user said: {PROMPT}\n" in hook("start", session_id="s2")
    monkeypatch.setattr(storage, "QUICK_SECONDS", 0)
    assert "Its transcript: cannot read" in resume(project)["text"]


@pytest.mark.parametrize("kind", LINE_FORMATS)
def test_a_transcript_cut_at_every_tool_call_gives_the_request(project, hook, tmp_path, kind):
    """Cut after each record from the first call on, and at a seeded place inside the next."""
    path, chance = tmp_path / "session.jsonl", random.Random(kind)
    lines = jsonl(LINE_FORMATS[kind](str(project.path))).splitlines(keepends=True)
    hook("start", transcript_path=str(path))
    project.write(EDIT)
    hook("tool", transcript_path=str(path))
    first_call = next(number for number, line in enumerate(lines) if "notes.txt" in line)
    for cut in range(first_call, len(lines)):
        path.write_text("".join(lines[:cut]) + lines[cut][: chance.randrange(len(lines[cut]))])
        assert f"The user said: {PROMPT}\n" in resume(project)["text"], cut


def test_from_last_prints_the_users_words_and_clears_it(project, session):
    session(PROMPT, *call("TodoWrite", todos=TODOS), RULING)
    printed = project.warmstart("handoff", "--from", "last").out
    assert "Drafted from Claude Code transcript" in printed
    assert f"- {PROMPT}\n- {RULING}\n" in printed
    briefing = resume(project)
    assert not briefing["unsaved"]
    assert RULING not in briefing["text"]
    assert "1. Add the `GET /users` route\n2. Handle the last page" in briefing["text"]
    result = project.warmstart("handoff", "--from", "last")
    assert result.code == 2
    assert "no session is known" in result.err


def test_the_mcp_tools_show_it_and_draft_from_it(project, session, monkeypatch):
    session(RULING)
    monkeypatch.chdir(project.path)
    assert f"The user said: {RULING}" in mcp.resume().partition(LABEL)[2]
    assert f"- {RULING}" in mcp.handoff(from_last=True)
    assert RULING not in project.read("PROGRESS.md")
    assert LABEL not in mcp.resume()


@pytest.mark.parametrize("kind", ["kimi", "goose"])
def test_an_agent_that_can_have_no_hooks_is_found_in_its_own_folder(project, home, kind):
    folder = home / ".kimi-code/sessions/app/one"
    entry = {"workDir": str(project.path), "sessionDir": str(folder)}
    save(home / ".kimi-code/session_index.jsonl", [entry])
    goose = home / ".local/share/goose/sessions/sessions.db"
    path = goose if kind == "goose" else folder / "agents/main/wire.jsonl"
    save_session(path, kind, project.path, start=time.time() - 1000)
    project.write(EDIT)
    assert not resume(project)["unsaved"]  # it ended before the handoff
    project.git("commit", "-q", "--amend", "--no-edit", f"--date={int(time.time()) - 2000}")
    assert f"The user said: {PROMPT}\n" in resume(project)["text"]
    project.warmstart("handoff", *FLAGS)
    assert not resume(project)["unsaved"]


def test_from_last_finds_an_agent_whose_hooks_did_not_run(project, home):
    save_session(home / ".pi/agent/sessions/app/1.jsonl", "pi", project.path, start=time.time())
    assert project.warmstart("handoff", "--from", "last").code == 2
    project.write(EDIT)
    assert f"- {PROMPT}" in project.warmstart("handoff", "--from", "last").out
    assert PROMPT not in project.read("PROGRESS.md")


def test_a_session_whose_first_event_is_an_edit_is_not_told_of_it_until_it_compacts(project, hook):
    project.write(EDIT)
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(project.path / "app.py")}}
    said = hook("tool", **edit)
    assert ("briefing" in said, LABEL in said) == (True, False)
    hook("compact")
    assert LABEL in hook("tool", tool_name="Read")
