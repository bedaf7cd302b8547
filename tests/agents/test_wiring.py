"""What the template seeds for each choice of agents."""

import json
import os
import re
import shlex
import shutil
import tomllib

import pytest
from ruamel.yaml import YAML

from support.branches import filled_in
from support.wiring import AGENTS, rendered
from warmstart.cli.dispatch import COMMANDS
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS

SKILLS = {f"skills/warmstart-{name}/SKILL.md" for name in ("handoff", "resume")}
COMMON_SKILLS = {f".agents/{skill}" for skill in SKILLS}
CLAUDE = {"CLAUDE.md", ".claude/settings.json", *(f".claude/{skill}" for skill in SKILLS)}
OTHERS = {".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json", *COMMON_SKILLS}
PLUGINS = {
    ".opencode/plugins/warmstart.js", ".kilo/plugins/warmstart.js", ".pi/extensions/warmstart.js",
    ".github/hooks/warmstart.json", ".qwen/settings.json",
}  # fmt: skip


def added(*answers):
    return rendered(*answers).keys() - rendered((), True, True).keys()


def servers(files):
    """Return each file's MCP servers, as command lines by name."""
    found = {}
    for path in [path for path in AGENT_SETTINGS_PATHS[1:] if path in files]:
        settings = (tomllib if path.endswith(".toml") else json).loads(files[path])
        for table in settings.keys() & {"mcpServers", "mcp_servers", "mcp"}:
            found[path] = {
                name: [s["command"], *s["args"]] if "args" in s else s["command"]
                for name, s in settings[table].items()
            }
    return found


def test_only_the_chosen_agents_get_files():
    assert added(("claude",), False, False) == CLAUDE
    assert added(AGENTS[1:], False, False) == {*OTHERS, *PLUGINS}
    assert added() == {*AGENT_SETTINGS_PATHS, *CLAUDE, *OTHERS, *PLUGINS}
    assert servers(rendered(AGENTS[1:], False, False)) == {}


def test_the_instructions_get_loaded():
    assert rendered()["CLAUDE.md"].endswith("\n@AGENTS.md\n")
    assert "AGENTS.md" in json.loads(rendered()[".gemini/settings.json"])["context"]["fileName"]


def test_claude_code_may_keep_the_logbook_but_must_ask_to_run_the_projects_code():
    rules = json.loads(rendered()[".claude/settings.json"])["permissions"]["allow"]
    allowed = {re.fullmatch(r"Bash\(\.warmstart/run (\w+) \*\)", rule)[1] for rule in rules}
    assert {"resume", "handoff", "decide", "recall"} <= allowed <= set(COMMANDS)
    assert allowed.isdisjoint({"verify", "bootstrap", "init", "update", "remove"})


def test_copilot_runs_no_hook_before_an_edit_not_even_claude_codes():
    assert "preToolUse" not in json.loads(rendered()[".github/hooks/warmstart.json"])["hooks"]
    (group,) = json.loads(rendered()[".claude/settings.json"])["hooks"]["PreToolUse"]
    names = ("Edit", "Write", "NotebookEdit", "Read", "Bash", "TodoWrite")
    assert [name for name in names if re.search(group["matcher"], name)] == list(names[:3])
    assert not [name for name in names if re.fullmatch(group["matcher"], name)]  # as Copilot does


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
@pytest.mark.parametrize("quoting", ["Standard", "Legacy"])  # the second is Windows PowerShell's
def test_claude_codes_hook_runs_in_powershell(wired, tmp_path, quoting):
    (group,) = json.loads(wired.read(".claude/settings.json"))["hooks"]["SessionStart"]
    script = tmp_path / "hook.ps1"
    command = group["hooks"][0]["command"]
    script.write_text(f"$PSNativeCommandArgumentPassing = '{quoting}'\n'{{}}' | & {command}\n")
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = {**os.environ, **offline, "CLAUDE_PROJECT_DIR": str(wired.path)}
    env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    assert "warmstart briefing" in wired.run("pwsh", "-NoProfile", script, env=env, input="").out


@pytest.mark.parametrize(("mcp", "name"), [(True, "warmstart"), (False, "warmstart-memory")])
def test_every_agent_gets_the_server_that_was_asked_for(mcp, name):
    found = servers(rendered(AGENTS, mcp, not mcp))
    assert [list(names) for names in found.values()] == [[name]] * 7  # Kilo shares a file


def test_servers_start_from_anywhere_and_memory_gets_an_absolute_path(wired, tmp_path, monkeypatch):
    tools = {"bin/npx": '#!/bin/sh\necho "$MEMORY_FILE_PATH"\n'}
    wired.write(
        {**tools, ".warmstart/run": '#!/bin/sh\necho "$@"; git rev-parse --show-toplevel\n'}
    )
    monkeypatch.setenv("PATH", str(wired.path / "bin"), prepend=":")
    for path, commands in servers(rendered()).items():
        cwd = tmp_path if path == ".cursor/mcp.json" else "docs"
        said = {
            name: wired.run(
                *(w.replace("${workspaceFolder}", str(wired.path)) for w in words), cwd=cwd
            ).out
            for name, words in commands.items()
        }
        memory = f"{wired.path}/docs/memory.jsonl\n"
        assert said == {"warmstart": f"mcp\n{wired.path}\n", "warmstart-memory": memory}
    assert 'memory: "docs/memory.jsonl"' in rendered()[".warmstart/config.yaml"]


@pytest.mark.parametrize("skill", sorted(SKILLS))
def test_a_skill_is_valid_and_its_commands_work(project, skill):
    text = rendered()[f".agents/{skill}"]
    assert text == rendered()[f".claude/{skill}"]
    front = YAML(typ="safe").load(text.split("---\n")[1])
    assert front["name"] == skill.split("/")[1]
    assert 0 < len(front["description"]) <= 1024
    commands = re.findall(r"\.warmstart/run ([^`\n]+)", text.replace("\\\n", ""))
    assert len(commands) > 1
    project.install_hooks()
    for command in commands:
        result = project.warmstart(*shlex.split(filled_in(command)))
        if "--from last" in command:  # no session has died here
            assert "no session is known" in result.err
        else:
            assert result.code == 0, result.text


def test_a_hook_finds_the_top_when_windows_powershell_drops_its_quotes(wired):
    (hook,) = json.loads(wired.read(".cursor/hooks.json"))["hooks"]["sessionStart"]
    command = hook["command"].replace('"', "")
    assert "warmstart briefing" in wired.run("sh", "-c", command, cwd="docs", input="{}").out
