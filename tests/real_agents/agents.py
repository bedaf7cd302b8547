"""The agents under test, one row each. `$URL` stands for the mock, `$PROJECT` for the project."""

import json
from collections.abc import Callable
from typing import NamedTuple

from real_agents.model import Call

WINDOW = 300_000  # where the user sets it: a size that warmstart could not guess


class Agent(NamedTuple):
    name: str  # in warmstart's commands and answers
    title: str
    package: str
    version: str
    program: str  # in the package
    arguments: str  # the prompt follows them
    files: dict  # in the home folder; a dict is written as JSON
    environment: dict
    read: Callable[[str], Call]
    edit: Callable[[str, str, str], Call]
    shell: Callable[[str], Call]
    summary_prompt: str  # words that only a request for a compaction's summary has
    recall: Callable[[str], Call] | None = None  # a call of that MCP tool
    window: int = WINDOW
    server: str = ""  # arguments of a server that runs beside the command, on port 4096
    headless: str = ""  # the arguments without that server
    sandboxed: bool = False
    asks: bool = False  # before a frozen edit; with no user to ask, it never makes one
    subagent: tuple = ()  # the reply that starts a subagent, and the one that ends it
    lacks: tuple = ()  # the cells that cannot work with this agent


def tool(name, *keys):
    return lambda *values: Call(name, dict(zip(keys, values, strict=True)))


def scripted_recall(query):
    return f"tools.mcp__warmstart__recall({json.dumps({'query': query})})"


def codex_shell(command):
    arguments = json.dumps({"cmd": command, "login": False, "yield_time_ms": 30_000})
    return Call("exec", f"text(await tools.exec_command({arguments}))")


def codex_edit(path, old, new):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
    return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")


CODEX_CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { daemon_auto_start = false, daemon_updates = false, plugins = false, apps = false }
# The project is in the temporary folder, which the sandbox would otherwise leave writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""

GEMINI_OFFLINE = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}

OPENCODE_CONFIG = {
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "$URL/v1", "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": WINDOW, "output": 8_000}}},
        }
    },
    "model": "mock/mock",
    "small_model": "mock/mock",
    "enabled_providers": ["mock"],
    "autoupdate": False,
    "share": "disabled",
    "snapshot": False,  # it only costs time
}
OPENCODE_ONLINE = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")

CODEX = Agent(
    name="codex",
    title="Codex",
    package="@openai/codex",
    version="0.177.3",
    program="bin/codex.js",
    arguments="exec --trust --dangerously-bypass-hook-trust",
    files={".codex/config.toml": CODEX_CONFIG},
    environment={"MOCK_KEY": "dummy"},
    read=lambda path: codex_shell(f"cat {path}"),
    edit=codex_edit,
    shell=codex_shell,
    summary_prompt="CONTEXT CHECKPOINT COMPACTION",
    recall=lambda query: Call("exec", f"text(await {scripted_recall(query)})"),
    window=258_400,
    sandboxed=True,
)

GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    package="@google/gemini-cli",
    version="0.72.0",
    program="bundle/gemini.js",
    arguments="-m gemini-2.5-pro --approval-mode yolo -p",
    files={
        ".gemini/settings.json": {
            **GEMINI_OFFLINE,
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
        ".gemini/trustedFolders.json": {"$PROJECT": "TRUST_FOLDER"},
    },
    environment={"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": "$URL"},
    read=tool("read_file", "file_path"),
    edit=lambda path, old, new: Call(
        "replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit"}
    ),
    shell=tool("run_shell_command", "command"),
    summary_prompt="distilling chat history",
    recall=tool("mcp_warmstart_recall", "query"),
    window=1_048_576,
    subagent=(
        Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look up the limit."}),
        Call("complete_task", {"result": {"response": "It is 1."}}),
    ),
)

OPENCODE = Agent(
    name="opencode",
    title="OpenCode",
    package="opencode-linux-x64",
    version="1.19.5",
    program="bin/opencode",
    arguments="run --attach http://127.0.0.1:4096 --dir $PROJECT",
    files={".config/opencode/opencode.json": OPENCODE_CONFIG},
    environment={f"OPENCODE_DISABLE_{feature}": "1" for feature in OPENCODE_ONLINE},
    read=tool("read", "filePath"),
    edit=tool("edit", "filePath", "oldString", "newString"),
    shell=lambda command: Call("bash", {"command": command, "description": "Run it"}),
    summary_prompt="context summarization",
    recall=tool("warmstart_recall", "query"),
    server="serve --hostname 127.0.0.1 --port 4096",
    headless="run",
    subagent=(
        Call("task", {"subagent_type": "general", "description": "Look", "prompt": "Look it up."}),
        "It is 1.",
    ),
)

KILO = OPENCODE._replace(
    name="kilo",
    title="Kilo Code",
    package="@kilocode/cli-linux-x64",
    version="7.7.9",
    program="bin/kilo",
    arguments=f"{OPENCODE.arguments} --auto",
    headless="run --auto",
    subagent=(),
    files={".config/kilo/kilo.json": {**OPENCODE_CONFIG, "permission": {"bash": "allow"}}},
    environment={
        **{f"KILO_DISABLE_{feature}": "1" for feature in OPENCODE_ONLINE},
        "KILO_TELEMETRY_LEVEL": "off",
    },
)

QWEN = Agent(
    name="qwen",
    title="Qwen Code",
    package="@qwen-code/qwen-code",
    version="0.24.4",
    program="cli-entry.js",
    arguments="--yolo",
    files={
        ".qwen/settings.json": {
            **GEMINI_OFFLINE,
            "security": {"auth": {"selectedType": "openai"}},
            "memory": {"enableManagedAutoMemory": False},
            "model": {"generationConfig": {"contextWindowSize": WINDOW}},
        }
    },
    environment={"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": "$URL/v1", "OPENAI_MODEL": "mock"},
    read=tool("read_file", "file_path"),
    edit=tool("edit", "file_path", "old_string", "new_string"),
    shell=tool("run_shell_command", "command"),
    summary_prompt="component that summarizes",
    recall=tool("mcp__warmstart__recall", "query"),
    asks=True,
)

PI = Agent(
    name="pi",
    title="Pi",
    package="@earendil-works/pi-coding-agent",
    version="1.10.0",
    program="dist/bundle/cli.js",
    arguments="--provider mock --model mock --approve -p",
    files={
        ".pi/agent/models.json": {
            "providers": {
                "mock": {
                    "baseUrl": "$URL/v1",
                    "api": "openai-completions",
                    "apiKey": "dummy",
                    "models": [{"id": "mock", "contextWindow": WINDOW}],
                }
            }
        },
        # By default, all of so short a conversation would be kept.
        ".pi/agent/settings.json": {"compaction": {"keepRecentTokens": 10}},
    },
    environment={"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    read=tool("read", "path"),
    edit=lambda path, old, new: Call(
        "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}
    ),
    shell=tool("bash", "command"),
    summary_prompt="context summarization",
    recall=lambda query: Call("codemode", {"code": f"return {scripted_recall(query)}"}),
)

KIMI = Agent(
    name="kimi",
    title="Kimi Code",
    package="@moonshot-ai/kimi-code",
    version="2.1.0",
    program="dist/main.mjs",
    arguments="-p",
    files={},
    environment={
        "KIMI_MODEL_NAME": "mock",
        "KIMI_MODEL_API_KEY": "dummy",
        "KIMI_MODEL_BASE_URL": "$URL/v1",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_MODEL_MAX_CONTEXT_SIZE": str(WINDOW),
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
        "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
    },
    read=tool("Read", "path"),
    edit=tool("Edit", "path", "old_string", "new_string"),
    shell=tool("Bash", "command"),
    summary_prompt="about to run out of context",
    lacks=(
        "Briefing",
        "Decision at a file",
        "Request at 60%",
        "After compaction",
        "Reminder",
        "MCP",
    ),
)

AGENTS = {agent.name: agent for agent in (CODEX, GEMINI, OPENCODE, KILO, QWEN, PI, KIMI)}
WIRED = [agent for agent in AGENTS.values() if "Briefing" not in agent.lacks]
