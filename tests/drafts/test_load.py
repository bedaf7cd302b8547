"""`warmstart handoff --from`, from the file to the checked handoff."""

import json

import pytest

from support.project import Project
from support.secrets import GITHUB_TOKEN
from support.session_databases import save_session
from support.sessions import PROMPT
from warmstart.markdown.read_handoff import read_handoff
from warmstart.tokens.count import count_tokens


@pytest.fixture
def branch(project):
    project.install_hooks()
    project.git("switch", "-qc", "pages")
    project.write({"app.py": "USERS = [1]\n", "notes.txt": ""})
    return project


def imported(project, path):
    result = project.warmstart("handoff", "--from", path, "--format", "json")
    assert result.code == 0, result.text
    return project.read(result.json["path"])


def errors(project):
    return [finding for finding in project.findings() if finding["severity"] == "error"]


@pytest.mark.parametrize("kind", ["claude", "goose"])
def test_a_transcript_makes_a_complete_handoff(branch, tmp_path, kind):
    path = save_session(tmp_path / "session", kind, branch.path)
    before = path.read_bytes()
    text = imported(branch, path)
    handoff = read_handoff(text)
    assert handoff.texts("objective") == [PROMPT]
    assert handoff.texts("pending") == ["`make test` failed: error: page 2 is empty"]
    assert handoff.texts("read") == ["`notes.txt`"]
    assert str(tmp_path) not in text
    assert branch.findings() == []
    assert (imported(branch, path), path.read_bytes()) == (text, before)


def test_a_true_fingerprint_does_not_survive_an_import(branch, tmp_path):
    branch.warmstart("verify")
    written = branch.warmstart(
        "handoff",
        "--objective",
        "Page",
        "--done",
        "Cursors",
        "--next",
        "Limits",
        "--format",
        "json",
    ).json["path"]
    assert ", code " in branch.read(written)
    (branch.path / written).rename(tmp_path / "theirs.md")
    branch.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.write({"app.py": branch.read("app.py"), "notes.txt": ""})
    (claim,) = read_handoff(imported(clone, tmp_path / "theirs.md")).texts("verification")
    assert "2 passed" in claim
    assert ", code " not in claim


@pytest.mark.parametrize(
    "words", ["pages of users ", "分页𠮷🧪", "<!-- # `|\\", f"{GITHUB_TOKEN} "]
)
def test_a_huge_summary_makes_a_handoff_within_the_budget(branch, tmp_path, words):
    items = "".join(f"- **Item {number}**: {words * 40}\n" for number in range(15))
    titles = ("Goal", "Done", "In Progress", "Key Decisions", "Next Steps", "Critical Context")
    paths = "\n".join(f"package_{number}/module_{number}.py" for number in range(200))
    summary = "".join(f"## {title}\n{items}" for title in (*titles, "Verification"))
    path = tmp_path / "summary.md"
    path.write_text(f"{summary}<modified-files>\n{paths}\n</modified-files>", encoding="utf-8")
    assert 500 < count_tokens(imported(branch, path)) < 2000
    assert errors(branch) == []


@pytest.mark.parametrize("name", ["session.jsonl", "package.json", "absent.md"])
def test_a_file_that_is_not_understood_changes_nothing(project, tmp_path, name):
    for present in ("session.jsonl", "package.json"):
        (tmp_path / present).write_text(json.dumps({"name": "app"}))
    result = project.warmstart("handoff", "--from", tmp_path / name)
    assert (result.code, name in result.err) == (2, True)
    assert project.git("status", "--porcelain") == ""
