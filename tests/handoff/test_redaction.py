"""Whatever writes to the logbook says when it redacts, and only then."""

import pytest

from support.secrets import GITHUB_TOKEN


@pytest.mark.parametrize("args", [("handoff", "--pending"), ("decide", "Use a token", "--why")])
@pytest.mark.parametrize("output", ["text", "json"])
def test_a_command_says_what_it_redacted(project, args, output):
    result = project.warmstart(*args, f"CI uses {GITHUB_TOKEN}", "--format", output)
    assert f"Redacted a GitHub token from `{args[-1][2:]}`" in result.out
    assert GITHUB_TOKEN not in result.text + project.git("diff")


def test_a_draft_and_an_export_say_so_too(project, tmp_path):
    (tmp_path / "summary.md").write_text(f"## Done\n- CI uses {GITHUB_TOKEN}\n")
    assert "Redacted" in project.warmstart("handoff", "--from", tmp_path / "summary.md").out
    project.write({"PROGRESS.md": project.read("PROGRESS.md").replace("[redacted]", GITHUB_TOKEN)})
    assert "Redacted" in project.warmstart("handoff", "--out", tmp_path / "copy.md").out


def test_ordinary_words_are_written_without_remark(project):
    text = "test_reset_password: sqlite3.OperationalError on CI"
    assert "Redacted" not in project.warmstart("handoff", "--pending", text).text
    assert text in project.read("PROGRESS.md")
