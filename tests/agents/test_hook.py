import json
import os
import subprocess
import sys

import pytest

from support.project import HANDOFF
from support.transcripts import claude_reply, save
from warmstart.config import CONFIG_PATH
from warmstart.sessions.session_state import CONFIG

NEXT = "Add the `GET /users` route"


@pytest.fixture
def tool_payload(tmp_path):
    """Return the payload of a tool call with this many tokens in the context."""
    path = tmp_path / "session.jsonl"
    return lambda tokens: {"transcript_path": str(save(path, [claude_reply(tokens)]))}


def sessions(project):
    return sorted((project.path / ".git/warmstart/sessions").iterdir())


@pytest.mark.parametrize(
    ("tool", "arguments", "needs_git"),
    [
        ("Read", {"file_path": "app.py"}, False),
        ("Bash", {"command": "cat app.py"}, False),
        ("Bash", {"command": "python gen.py"}, True),
        ("Edit", {"file_path": "app.py"}, True),
    ],
)
def test_the_usual_tool_call_loads_nothing_slow_and_a_read_runs_no_git(
    project, hook, tool_payload, tool, arguments, needs_git
):
    hook("start")
    project.write({"app.py": "USERS = [1]\n"})
    code = (
        "import sys; before = set(sys.modules); from warmstart.main import main; "
        "main(['agent-hook', 'claude', 'tool']); print(*set(sys.modules) - before)"
    )
    call = {"session_id": "s1", "tool_name": tool, "tool_input": arguments}
    payload = json.dumps(call | tool_payload(130_000))
    source = os.path.dirname(sys.modules["warmstart"].__path__[0])
    env = {"PATH": os.environ["PATH"] if needs_git else "", "PYTHONPATH": source}
    done = project.run(sys.executable, "-S", "-c", code, input=payload, env=env)
    reply, loaded = done.out.splitlines()
    assert "65%" in reply
    assert done.err == ""
    assert not {"typing", "pathlib", "subprocess", "argparse", "hashlib"} & set(loaded.split())
    assert os.path.normpath(CONFIG_PATH) == CONFIG
    assert bool(hook("stop")) == needs_git


def test_a_change_of_the_limit_counts_at_once(project, hook, tool_payload):
    hook("start")
    project.write({CONFIG_PATH: "context: {window: 1000000, handoff_percent: 20}\n"})
    assert hook("tool", **tool_payload(199_999)) == ""
    assert "200,000 tokens, 20% of an assumed window of 1,000,000" in hook(
        "tool", **tool_payload(200_000)
    )


def test_parallel_tool_calls_warn_once(project, hook, tool_payload):
    hook("start")
    payload = json.dumps({"session_id": "s1", **tool_payload(150_000)}).encode()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": project.path}
    calls = [
        subprocess.Popen(["warmstart", "agent-hook", "claude", "tool"], **pipes) for _ in "abcd"
    ]
    for call in calls:
        call.stdin.write(payload)
    for call in calls:
        call.stdin.close()
    replies = [json.load(call.stdout) for call in calls]
    assert [call.wait() for call in calls] == [0] * 4
    assert sum(map(bool, replies)) == 1


def test_a_subagent_does_not_use_up_the_warning(hook, tool_payload):
    hook("start")
    assert hook("tool", agent_id="helper", **tool_payload(150_000)) == ""
    assert "75%" in hook("tool", **tool_payload(150_000))


def test_sessions_are_warned_apart_and_resuming_renews_nothing(hook, tool_payload):
    for session in ("s1", "s2"):
        hook("start", session_id=session)
        assert "75%" in hook("tool", session_id=session, **tool_payload(150_000))
    assert NEXT in hook("start", source="resume")
    assert hook("tool", **tool_payload(150_000)) == ""


def test_a_missed_start_is_made_up_for_once(hook):
    assert NEXT in hook("tool", "cursor")
    assert hook("start", "cursor") == hook("tool", "cursor") == ""


@pytest.mark.parametrize("agent", ["claude", "codex", "cursor"])
def test_the_briefing_and_the_warning_fit_the_agents_cap(project, hook, tool_payload, agent):
    pending = "".join(
        f"- 第{n}个问题还没有解决 {'因为数据库连接经常超时' * 9}\n" for n in range(80)
    )
    progress = HANDOFF.replace("None\n", pending, 1)
    project.write({"PROGRESS.md": progress, CONFIG_PATH: "budgets: {briefing: 20000}\n"})
    told = hook("tool", agent, **tool_payload(150_000))
    assert NEXT in told
    assert "75%" in told
    assert len(told.encode()) <= 10_000


def test_a_broken_config_is_reported_once_and_the_defaults_apply(project, hook, tool_payload):
    project.write({CONFIG_PATH: "max_drift: many\n"})
    assert "max_drift" in hook("start")
    assert hook("tool", **tool_payload(9000)) == ""
    assert "75%" in hook("tool", **tool_payload(150_000))


def test_with_nowhere_to_keep_state_the_agent_is_briefed_and_never_nagged(
    project, hook, tool_payload
):
    project.write({".git/warmstart/sessions": "in the way"})
    assert NEXT in hook("start")
    project.write({"app.py": ""})
    assert hook("tool", **tool_payload(150_000)) == hook("stop") == ""


def test_damaged_state_is_survived(project, hook, tool_payload):
    hook("start")
    for file in sessions(project)[0].iterdir():
        file.write_bytes(b'{"\xff')
    assert "75%" in hook("tool", **tool_payload(150_000))
    assert hook("stop") == ""


def test_old_state_is_pruned(project, hook):
    for name in ("old", "recent"):
        hook("start", session_id=name)
    os.utime(sessions(project)[0], (0, 0))
    hook("start", session_id="../../..\0\ud800" + "x" * 500)
    assert [folder.name.split("-")[1][:6] for folder in sessions(project)] == ["recent", "xxxxxx"]


def test_without_a_logbook_nothing_is_said_or_kept(project, hook):
    project.write({CONFIG_PATH: None})
    assert hook("start") == hook("tool") == hook("stop") == ""
    assert not (project.path / ".git/warmstart").exists()


@pytest.mark.parametrize(
    ("arguments", "payload"),
    [
        ([], "{}"),
        (["claude", "--nonsense"], "{}"),
        (["claude", "stop"], ""),
        (["codex", "tool"], "[1, 2"),
        (["gemini", "tool"], '{"session_id": 3, "cwd": [], "transcript_path": {}}'),
        (["codex", "stop"], '{"session_id": "s1", "cwd": "\\u0000"}'),
    ],
)
def test_bad_input_gets_an_empty_reply(project, arguments, payload):
    done = project.run("warmstart", "agent-hook", *arguments, input=payload)
    assert (done.code, done.json) == (0, {})
    assert "Traceback" not in done.err


def test_an_agent_that_has_gone_is_no_failure(project):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["warmstart", "agent-hook", "claude", "tool"]
    done = subprocess.run(command, cwd=project.path, input=b"{}", stdout=writer, stderr=-1)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
