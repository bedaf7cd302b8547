"""Which window the context is measured against."""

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


def test_codex_is_asked_in_the_request_that_passed_the_limit(hook, tmp_path):
    newer = {"type": "token_usage_record", "payload": {"usage": {"total_tokens": 200_000}}}
    save(tmp_path / "t.jsonl", [codex_count(9000), newer])
    hook("start", "codex")
    assert "77% of its window" in hook("tool", "codex", transcript_path=str(tmp_path / "t.jsonl"))
