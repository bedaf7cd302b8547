"""`warmstart handoff --from`, from the file to the checked handoff."""

import json

import pytest

from support.branches import CONFIG, fields, hand_off
from support.handoffs import read_handoff
from support.project import Project
from support.secrets import GITHUB_TOKEN
from support.session_databases import save_session
from support.sessions import PROMPT, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, save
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
def test_a_transcript_gives_facts_and_leaves_the_rest_to_flags(branch, tmp_path, kind):
    path = save_session(tmp_path / "session", kind, branch.path)
    before = path.read_bytes()
    text = imported(branch, path)
    handoff = read_handoff(text)
    assert PROMPT not in text
    assert handoff.texts("pending") == ["`make test` failed"]
    assert handoff.texts("read") == ["`notes.txt`"]
    assert str(tmp_path) not in text
    assert (imported(branch, path), path.read_bytes()) == (text, before)
    assert "with --objective, --done, --next" in branch.warmstart("handoff", "--from", path).out
    hand_off(branch, commit=False)
    assert branch.findings() == []


@pytest.fixture
def transcript(tmp_path):
    steps = ("handle the last page.", "Cursor parsing", "Clamp the limit", "Fire the contractor")
    todos = [{"content": step, "status": "pending"} for step in steps]
    calls = (tool_use("t", "TodoWrite", todos=todos), tool_use("c", "Bash", command="tox"))
    records = [claude_user("Fire the contractor"), claude_reply(100, *calls), tool_result("c")]
    return save(tmp_path / "session.jsonl", records)


def test_a_draft_only_adds(branch, transcript):
    branch.warmstart("verify")
    path = hand_off(branch, "Cursor parsing", "--pending", "Slow", commit=False)
    before = fields(branch, path)
    out = branch.warmstart("handoff", "--from", transcript).out
    assert fields(branch, path) == before | {"next": ["Handle the last page", "Clamp the limit"]}
    assert "Left out 1 drafted item for repeating the user's words" in out
    assert "is up to date" in branch.warmstart("handoff", "--from", transcript).out


@pytest.mark.parametrize("is_together", [False, True])
@pytest.mark.parametrize("ending", [("--finish",), ("--abandon", "Too slow")])
def test_a_draft_does_not_undo_an_ending(branch, transcript, ending, is_together):
    path = hand_off(branch, commit=False)
    if not is_together:
        branch.warmstart("handoff", *ending)
    result = branch.warmstart("handoff", "--from", transcript, *ending * is_together)
    assert fields(branch, path)["next"] == [f"None ({ending[0][2:]}ed)"]
    assert "give --next:\n- handle the last page.\n- Clamp the limit\n" in result.out


@pytest.mark.parametrize(
    ("flags", "steps"),
    [(("--next", "Ship"), ["Ship"]), (("--if-missing",), ["Handle the last page"])],
)
def test_flags_win_over_drafted_steps(branch, transcript, flags, steps):
    path = hand_off(branch, commit=False)
    assert "Clamp the limit" in branch.warmstart("handoff", "--from", transcript, *flags).out
    assert fields(branch, path)["next"] == steps


def test_notes_in_another_layout_stay_as_they_are(project, transcript):
    log = "## 2026-01-05\nNext: Sort the users\n\nTests: all green\n"
    project.commit(
        "Log", {"PROGRESS.md": f"# Log\n\n{log}", CONFIG: "paths: {notes: [PROGRESS.md]}"}
    )
    text = imported(project, transcript)
    assert text.startswith("# Log\n\n<!-- warmstart: handoff -->\n")
    assert text.endswith(f"<!-- warmstart: end -->\n\n{log}")
    found = fields(project, "PROGRESS.md")
    assert found["next"] == ["handle the last page.", "Cursor parsing", "Clamp the limit"]
    assert found["verification"] == ["`tox`: pass, says the transcript"]
    assert imported(project, transcript) == text


def test_a_chat_alone_is_no_error(branch, tmp_path):
    path = save(tmp_path / "session.jsonl", [claude_user(PROMPT), claude_reply(100)])
    assert PROMPT not in imported(branch, path)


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
    summary = "".join(
        f"## {title}\n{items.replace('Item', title)}" for title in (*titles, "Verification")
    )
    path = tmp_path / "summary.md"
    path.write_text(f"{summary}<modified-files>\n{paths}\n</modified-files>", encoding="utf-8")
    text = imported(branch, path)
    assert 500 < count_tokens(text) < 2000
    assert imported(branch, path) == text
    assert errors(branch) == []


@pytest.mark.parametrize("name", ["session.jsonl", "package.json", "absent.md"])
def test_a_file_that_is_not_understood_changes_nothing(project, tmp_path, name):
    for present in ("session.jsonl", "package.json"):
        (tmp_path / present).write_text(json.dumps({"name": "app"}))
    result = project.warmstart("handoff", "--from", tmp_path / name)
    assert (result.code, name in result.err) == (2, True)
    assert project.git("status", "--porcelain") == ""
