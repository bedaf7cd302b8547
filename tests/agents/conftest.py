import io
import json
import shutil

import pytest

from support.agents import Claude, Codex, Copilot, Cursor, Gemini, Qwen
from support.opencode import Kilo, OpenCode
from support.pi import Pi
from support.project import LOGBOOK, Project
from support.wiring import rendered
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS

KINDS = (Claude, Codex, Gemini, Cursor, OpenCode, Kilo, Qwen, Pi, Copilot)
STAND_INS = {kind.name: kind for kind in KINDS}


@pytest.fixture
def wired(tmp_path):
    """Return a project with every agent's generated settings, at a path that needs quoting."""
    project = Project.create(tmp_path / "Zoë's $HOME app")
    paths = (*AGENT_SETTINGS_PATHS, OpenCode.plugin, Kilo.plugin, Pi.plugin, Copilot.settings)
    project.commit("Start the project", LOGBOOK | {path: rendered()[path] for path in paths})
    return project


@pytest.fixture(params=STAND_INS)
def agent(request, wired):
    is_plugin = issubclass(STAND_INS[request.param], OpenCode)
    if is_plugin and not shutil.which("node"):
        pytest.skip("a plugin needs node")
    stand_in = STAND_INS[request.param](wired)
    yield stand_in
    if is_plugin:
        stand_in.close()


@pytest.fixture
def hook(project, monkeypatch):
    """Send an event in this process, and return what the model is told."""

    def send(event, agent="claude", **payload):
        data = json.dumps({"session_id": "s1", **payload}).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        result = project.warmstart("agent-hook", agent, event)
        assert (result.code, result.err) == (0, "")
        reply = result.json.get("hookSpecificOutput", result.json)
        keys = ("additionalContext", "additional_context", "reason", "followup_message")
        return "".join(reply.get(key, "") for key in keys)

    return send
