"""Which window the context is measured against."""

import json

import pytest

from support.transcripts import claude_reply, codex_count, save


@pytest.mark.parametrize(
    ("config", "named", "recorded", "tokens", "expected"),
    [
        ("", "", "claude-sonnet-4-5", 130_000, "65% of an assumed window of 200,000"),
        ("", "", "claude-opus-5", 130_000, ""),
        ("", "claude-opus-4-8[1m]", "claude-opus-4-8", 130_000, ""),
        ("", "claude-opus-4-8[1m]", "claude-haiku-4-5", 130_000, "65% of"),
        ("", "", "unknown", 350_000, ""),
        ("", "", "unknown", 700_000, "70% of an assumed window of 1,000,000"),
        ("window: 100000", "", "claude-opus-5", 70_000, "70% of an assumed window of 100,000"),
        ("window: 100000", "", "claude-opus-5", 175_000, "more than an assumed window of 100,000"),
        ("window: 100000, windows: {claude: 500000}", "", "", 300_000, "60% of"),
        ("windows: {gemini: 50000}", "", "", 100_000, ""),
    ],
)
def test_the_window(project, hook, tmp_path, config, named, recorded, tokens, expected):
    project.write({".warmstart/config.yaml": f"context: {{{config}}}\n"})
    reply = claude_reply(tokens)
    reply["message"]["model"] = recorded
    save(tmp_path / "t.jsonl", [reply])
    hook("start", model=named)
    said = hook("tool", transcript_path=str(tmp_path / "t.jsonl"))
    assert expected in said if expected else not said


@pytest.mark.parametrize(
    ("model", "variables", "settings", "window"),
    [
        ("claude-opus-4-8", {}, {}, 1_000_000),
        ("claude-opus-4-6", {}, {}, 200_000),
        ("claude-opus-4-20250514", {}, {}, 200_000),
        ("claude-opus-4-6", {}, {"model": "opus[1m]"}, 1_000_000),
        ("claude-sonnet-4-6", {}, {"model": "opus[1m]"}, 200_000),
        ("us.anthropic.claude-opus-5", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, 200_000),
        ("claude-opus-5", {"CLAUDE_CODE_USE_BEDROCK": "0"}, {}, 1_000_000),
        ("claude-opus-5", {"CLAUDE_CODE_USE_VERTEX": "1"}, {"model": "opus[1m]"}, 1_000_000),
        ("claude-sonnet-5", {"ANTHROPIC_BASE_URL": "https://gateway.example"}, {}, 200_000),
        ("claude-sonnet-5", {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, {}, 200_000),
        ("claude-opus-5", {}, {"autoCompactWindow": 400_000}, 400_000),
        ("claude-haiku-4-5", {}, {"autoCompactWindow": 400_000}, 200_000),
        ("claude-opus-5", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300000"}, {}, 300_000),
        ("claude-opus-5", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "lots"}, [], 1_000_000),
    ],
)
def test_claude_codes_own_settings_decide_its_window(
    hook, home, monkeypatch, model, variables, settings, window
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    reply = claude_reply(window * 7 // 10)
    reply["message"]["model"] = model
    hook("start")
    said = hook("tool", transcript_path=str(save(home / "t.jsonl", [reply])))
    assert f"70% of an assumed window of {window:,}" in said


def test_codex_is_asked_in_the_request_that_passed_the_limit(hook, tmp_path):
    newer = {"type": "token_usage_record", "payload": {"usage": {"total_tokens": 200_000}}}
    save(tmp_path / "t.jsonl", [codex_count(9000), newer])
    hook("start", "codex")
    assert "77% of its window" in hook("tool", "codex", transcript_path=str(tmp_path / "t.jsonl"))
