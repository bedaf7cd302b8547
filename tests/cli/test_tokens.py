import pytest

from support.project import HANDOFF, LOGBOOK, Project
from warmstart.tokens.count import count_tokens


def test_files_are_counted_without_a_repository(tmp_path):
    folder = Project(tmp_path)
    folder.write({"a.md": "hello world", "b.md": "hello world!".encode("utf-16"), "empty": ""})
    result = folder.warmstart("tokens", "a.md", "b.md", "empty", "a.md", "--format", "json")
    assert result.json["files"] == {"a.md": 2, "b.md": 3, "empty": 0}
    assert result.json["total"] == 5


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "cannot read absent"), (".", "cannot read ."), ("a.png", "binary")],
)
def test_what_is_no_text_file_is_refused(tmp_path, name, cause):
    folder = Project(tmp_path)
    folder.write({"a.png": b"\x89PNG\0\0\0\r"})
    result = folder.warmstart("tokens", name)
    assert (result.code, cause in result.err) == (2, True)


def test_a_session_reads_the_instructions_and_the_current_handoff(project):
    project.write({"CLAUDE.md": "@AGENTS.md\n"})
    found = project.warmstart("tokens", "--format", "json", cwd="docs").json
    names = ("AGENTS.md", "CLAUDE.md", "PROGRESS.md")
    assert found["files"] == {name: count_tokens(project.read(name)) for name in names}
    assert found["total"] == sum(found["files"].values())
    assert found["budgets"] == {"AGENTS.md": 3000, "PROGRESS.md": 2000}
    assert found["briefing"]["tokens"] == count_tokens(project.warmstart("resume", cwd="docs").out)


def test_a_branch_counts_its_own_handoff_and_a_link_counts_once(project):
    own = "docs/handoffs/2026-12-25-pagination-k3f9.md"
    (project.path / "CLAUDE.md").symlink_to("AGENTS.md")
    project.git("switch", "-qc", "pagination")
    project.commit("Hand off", {own: HANDOFF})
    assert list(project.warmstart("tokens", "--format", "json").json["files"]) == ["AGENTS.md", own]


def test_the_table_shows_how_far_a_file_is_over(project):
    project.write({".warmstart/config.yaml": "budgets: {agents: 5}"})
    count = count_tokens(LOGBOOK["AGENTS.md"])
    assert f"{count}  AGENTS.md (budget 5, {count - 5} over)\n" in project.warmstart("tokens").out
