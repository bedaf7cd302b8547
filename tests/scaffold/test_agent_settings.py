import json
import tomllib

import pytest

from support.wiring import rendered
from warmstart.errors import WarmstartError
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS, merge_agent_settings
from warmstart.scaffold.jsonc_edit import parse_jsonc

CLAUDE, CURSOR = ".claude/settings.json", ".cursor/hooks.json"
GEMINI, CODEX = ".gemini/settings.json", ".codex/config.toml"
LINT = {"type": "command", "command": "make lint"}
OLD = {"type": "command", "command": ".warmstart/run agent-hook claude", "timeout": 5}

SETTINGS = """\
// Reviewed by the platform team
{
    "permissions": {"allow": ["Bash(make *)"]}, /* keep short */
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "make lint"}]} // before each stop
        ],
    },
    "mcpServers": {"memory": {"command": "ours"}}
}
"""

TOML = '''\
# Reviewed by the platform team
model   = "large"  # aligned
notes = """
[mcp_servers.warmstart]
"""

[mcp_servers.docs]
command = 'docs'

[hooks]
Stop = []
'''


def merged(path, existing):
    once = merge_agent_settings(path, existing, rendered()[path])
    assert merge_agent_settings(path, once, rendered()[path]) == once
    return once


def keeps_every_character(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


@pytest.mark.parametrize("path", AGENT_SETTINGS_PATHS)
def test_what_was_seeded_is_left_alone(path):
    assert merged(path, "") == merged(path, rendered()[path]) == rendered()[path]


@pytest.mark.parametrize("path", [path for path in AGENT_SETTINGS_PATHS if path.endswith(".json")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_json_only_gains_and_can_be_restored(path, newline):
    before = SETTINGS.replace("\n", newline)
    after = merged(path, before)
    assert keeps_every_character(before, after)
    assert after.count("\n") == after.count(newline)
    assert after.count(".warmstart/run") == rendered()[path].count(".warmstart/run") > 0
    restored = parse_jsonc(merge_agent_settings(path, after, ""))
    assert {key: restored[key] for key in parse_jsonc(before)} == parse_jsonc(before)
    assert "warmstart" not in str(restored)


def test_new_entries_take_the_files_indentation():
    assert '\n        "PostToolUse": [\n            {\n' in merged(CLAUDE, SETTINGS)


def test_an_older_entry_is_replaced_where_it_stands():
    hooks = {
        "Stop": [{"hooks": [OLD, LINT]}, {"hooks": [OLD]}],
        "PreCompact": [{"hooks": [OLD]}],
        "Notification": [],
    }
    after = json.loads(merged(CLAUDE, json.dumps({"hooks": hooks}, indent=2)))["hooks"]
    command = json.loads(rendered()[CLAUDE])["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert after["Stop"] == [{"hooks": [{**OLD, "command": command}, LINT]}]
    assert list(after) == [
        "Stop",
        "Notification",
        "SessionStart",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
    ]


def test_the_hook_before_an_edit_gets_a_group_of_its_own():
    theirs = {"matcher": "Bash", "hooks": [LINT]}
    after = merged(CLAUDE, json.dumps({"hooks": {"PreToolUse": [theirs]}}))
    ours = json.loads(rendered()[CLAUDE])["hooks"]["PreToolUse"]
    assert json.loads(after)["hooks"]["PreToolUse"] == [theirs, *ours]
    assert json.loads(merge_agent_settings(CLAUDE, after, ""))["hooks"] == {"PreToolUse": [theirs]}


def test_a_rule_that_the_user_saved_outlives_ours():
    own = {"allow": ["Bash(.warmstart/run verify *)"], "ask": ["Bash(.warmstart/run decide *)"]}
    after = merged(CLAUDE, json.dumps({"permissions": own}))
    assert "Bash(.warmstart/run handoff *)" in json.loads(after)["permissions"]["allow"]
    assert json.loads(merge_agent_settings(CLAUDE, after, ""))["permissions"] == own


@pytest.mark.parametrize(("before", "after"), [(30, 30_000), (90_000, 90_000)])
def test_qwens_timeout_becomes_milliseconds_unless_the_user_chose_it(before, after):
    hooks = {"Stop": [{"hooks": [{**OLD, "timeout": before}]}]}
    settings = json.loads(merged(".qwen/settings.json", json.dumps({"hooks": hooks})))
    assert settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] == after


def test_cursor_gets_its_version_and_keeps_other_hooks():
    after = json.loads(merged(CURSOR, json.dumps({"hooks": {"stop": [LINT, OLD, OLD]}})))
    assert after["version"] == 1
    assert [hook == LINT for hook in after["hooks"]["stop"]] == [True, False]


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (None, ["GEMINI.md", "AGENTS.md"]),
        ("RULES.md", ["RULES.md", "AGENTS.md"]),
        (["RULES.md"], ["RULES.md", "AGENTS.md"]),
        ("AGENTS.md", "AGENTS.md"),
    ],
)
def test_gemini_goes_on_reading_what_it_did(names, wanted):
    after = merged(GEMINI, json.dumps({"context": {"fileName": names}}))
    assert json.loads(after)["context"]["fileName"] == wanted


def test_a_server_written_by_hand_is_not_dropped():
    mine = '{"mcpServers": {"warmstart": {"command": "warmstart", "args": ["mcp"]}}}'
    assert merge_agent_settings(".mcp.json", mine, "") == mine


@pytest.mark.parametrize(
    "before",
    [
        TOML,
        TOML.replace("\n", "\r\n"),
        'model = "large"',
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "large"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_toml_only_gains(before):
    after = merged(CODEX, before)
    old, fresh = tomllib.loads(before), tomllib.loads(rendered()[CODEX])
    servers = old.get("mcp_servers", {}) | fresh["mcp_servers"]
    assert tomllib.loads(after) == old | {"mcp_servers": servers}
    assert keeps_every_character(before, after)
    assert tomllib.loads(merge_agent_settings(CODEX, after, "")) == old


def test_an_older_toml_server_keeps_the_users_settings():
    after = merged(CODEX, '[mcp_servers.warmstart]\ncommand = "old"\nenabled = false # for now\n')
    assert tomllib.loads(after)["mcp_servers"]["warmstart"]["command"] == "sh"
    assert "enabled = false # for now\n" in after


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (CLAUDE, '{\n"a": 1\n"b": 2}', "line 3"),
        (CLAUDE, "[]", "does not hold an object"),
        (CLAUDE, '{"hooks": []}', "`hooks` is not an object"),
        (CLAUDE, '{"hooks": {"Stop": {}}}', "`Stop` is not a list"),
        pytest.param(CLAUDE, "[" * 5000, "recursion", id="nested"),
        (CODEX, "model = ", "Invalid value"),
        (CODEX, "mcp_servers = 1", "`mcp_servers` is not an object"),
    ],
)
def test_unreadable_settings_are_an_error_only_if_there_is_something_to_add(path, text, cause):
    with pytest.raises(WarmstartError, match=f"{path}.*{cause}"):
        merged(path, text)
    assert merge_agent_settings(path, text, "") == text


@pytest.mark.parametrize("text", ["@AGENTS.md", "# Notes\n\nSee @./AGENTS.md too\n", "AGENTS.md"])
def test_claude_md_that_loads_the_logbook_is_left_alone(text):
    assert merged("CLAUDE.md", text) == text


@pytest.mark.parametrize("text", ["Use `@AGENTS.md`\n", "```\n@AGENTS.md\n", "<!-- @AGENTS.md -->"])
def test_a_mention_is_not_an_import(text):
    assert merged("CLAUDE.md", text) == f"@AGENTS.md\n\n{text}"


def test_the_import_follows_front_matter_and_the_title():
    after = merged("CLAUDE.md", "---\r\nowner: web\r\n---\r\n# Notes\r\n")
    assert after == "---\r\nowner: web\r\n---\r\n# Notes\r\n\r\n@AGENTS.md\r\n"
