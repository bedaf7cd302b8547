"""Open the logbook, trailers, test record, config and answers that the first release stored."""

import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from release.helpers import CONFIG, FORMAT_1, FORMAT_2, ask, checkpoint, pick, read_yaml, update
from support.project import Project

ROOT = Path(__file__).parents[2]
RECORD = "000000004-348f7b.json"
ANSWERS = ".warmstart/answers.yml"
STACKS = "copier-template/{# shared #}/stacks.jinja"
NAMES = "2026-12-25-feature-naïve-names-8vsy"
PAGING = "2026-12-25-paging-y41r"
SORTING = "2026-12-25-sorting-f0wc"
PASSED = "`./init.sh test`: pass, 2 passed, 0 failed, 1 skipped, code"

# The type of each Copier question, and its choices.
QUESTIONS = {
    "project_name": ("str", ""),
    "stack": (
        "str",
        "python-uv python-poetry rust go maven gradle php python ruby dotnet node-pnpm node-yarn "
        "node make other bun deno",
    ),
    "setup_command": ("str", ""),
    "start_command": ("str", ""),
    "test_command": ("str", ""),
    "default_branch": ("str", ""),
    "ci": ("str", "github gitlab none"),
    "agents": ("str", "claude codex gemini cursor opencode kilo qwen pi copilot"),
    "mcp": ("bool", ""),
    "memory": ("bool", ""),
}


def test_the_logbook_has_no_errors(released):
    assert {finding["rule"] for finding in ask(released, "check")["findings"]} <= {"not-wired"}


def test_the_progress_file_is_read_whole(released):
    assert ask(released, "show", "PROGRESS.md")["fields"] == {
        "objective": ["Ship the users API. Exit: every route is tested"],
        "done": [
            "Seeded the logbook, the git hooks and their settings",
            "The skeleton",
            f"Cursor parsing (from `{PAGING}`)",
        ],
        "pending": [
            "Names are not validated",
            "Errors are plain text",
            f"The last page is empty (from `{PAGING}`)",
        ],
        "decisions": ["None"],
        "files": ["`AGENTS.md`, `DECISIONS.md`, `.warmstart/config.yaml`"],
        "verification": [f"{PASSED} 18b1870679a5"],
        "next": ["Sort the users"],
    }


def test_a_branch_handoff_is_read_whole(released):
    handoff = ask(released, "show", f"docs/handoffs/{NAMES}.md")
    assert "Count code points" in handoff["fields"].pop("decisions")[0]
    assert handoff["fields"] == {
        "objective": ["Validate names (API-7). Exit: bad names get a 400"],
        "done": ["A length limit", "## Next is <!-- text --> in 名前"],
        "pending": ["Emoji are refused"],
        "files": ["`app.py`, `names.py`"],
        "verification": [f"{PASSED} ff1c81a0f131 (e6139d738bb5 without untracked files)"],
        "next": ["Allow emoji", "Document the limit"],
        "avoid": ["A regex for every script"],
        "read": ["names.py"],
        "skills": ["unicode"],
        "closes": ["Names are not validated (from `PROGRESS`)"],
    }
    assert pick(handoff["decisions"], "id", "why", "rejected", "applies_to") == [
        ("points", "bytes punish other scripts", ["UTF-8 bytes"], ["names.py"])
    ]


def test_each_branch_finds_its_handoff_and_closed_items_stay_closed(released):
    status = ask(released, "status", "--all")
    assert dict(pick(status["in_flight"], "name", "handoff")) == {
        "feature/naïve-names": NAMES,
        "sorting": SORTING,
    }
    assert dict(pick(status["open_items"], "text", "source")) == {
        "Emoji are refused": NAMES,
        "The last page is empty": PAGING,
        "Errors are plain text": "PROGRESS",
    }


def test_the_metadata_comment_names_the_branch_that_owns_a_handoff(released):
    assert ask(released, "handoff", "--done", "More")["id"] == NAMES
    released.git("switch", "-qfc", "stacked")
    assert ask(released, "handoff", "--done", "More")["id"] != NAMES


def test_the_decision_log_is_read_whole(released):
    seeded, *entries = ask(released, "show", "DECISIONS.md")["entries"]
    assert seeded["id"] == "logbook-in-repository"
    assert pick(entries, "id", "title", "why") == [
        ("list", "Keep users in a list", "there are few of them"),
        ("sqlite", "Keep users in SQLite", "a list is lost on restart"),
        ("cursors", "Use cursors", "offsets skip rows"),
    ]
    assert pick(entries, "rejected", "applies_to", "supersedes")[1] == (
        ["a JSON file", "Postgres"],
        ["app.py"],
        ["list"],
    )
    found = dict(pick(ask(released, "recall", "users")["results"], "id", "superseded"))
    assert (found["list"], found["sqlite"]) == (True, False)


def test_the_archive_is_read_without_the_history(released, tmp_path):
    copy = Project.create(tmp_path / "copy")
    released.git("checkout-index", "-a", f"--prefix={copy.path}/")
    copy.commit("Import")
    text = ask(copy, "recall", "--id", PAGING)["text"]
    for item in ("Page the users", "Cursor parsing", "Sort the users", "Offsets in the URL"):
        assert item in text
    assert "Add paging" in ask(copy, "recall", "add paging")["results"][0]["text"]


def test_the_trailers_still_verify_their_commits(released):
    checkpoints = ask(released, "status", "--all")["checkpoints"]
    assert set(pick(checkpoints, "subject", "handoff", "verified")) == {
        ("Validate names", NAMES, "pass"),
        ("Sort the users", SORTING, "pass"),
        ("Tidy", "PROGRESS", "pass"),
        ("Page the users", PAGING, "pass"),
        ("Plan the API", "PROGRESS", "pass"),
        ("Seed", "PROGRESS", "none"),
    }
    released.write({"app.py": "USERS = [1]\n"})
    released.git("commit", "-qa", "--amend", "--no-edit")
    checkpoints = ask(released, "status", "--all")["checkpoints"]
    assert dict(pick(checkpoints, "subject", "verified"))["Validate names"] == "stale"


def test_the_test_record_still_verifies_the_code_that_it_ran_on(released):
    released.git("reset", "--soft", "HEAD~")
    assert "Verified: none" in checkpoint(released)
    released.write({f".git/warmstart/runs/{RECORD}": (FORMAT_1 / RECORD).read_bytes()})
    assert "Verified: pass, 2 passed, 0 failed, 1 skipped, code ff1c81a0f131" in checkpoint(
        released
    )
    released.write({"names.py": "MARKS = ''\n"})
    released.git("add", "names.py")
    assert "Verified: stale" in checkpoint(released)


def test_the_seeded_config_is_read(released):
    entity = '{"type": "entity", "name": "Billing", "entityType": "team", "observations": ["Owes"]}'
    released.write({"docs/memory.jsonl": entity + "\n"})
    assert pick(ask(released, "recall", "billing")["results"], "source") == [("docs/memory.jsonl",)]


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2], ids=lambda path: path.name)
def test_every_config_key_and_rule_id_is_accepted(blank, stored):
    files = {
        CONFIG: (stored / "every-key.yaml").read_bytes(),
        "notes/agents.md": "# Agents\n",
        "notes/progress.md": "# Progress\n\n## Baton\n1. Add paging\n",
        "tests.sh": "printf '1..1\\nok 1\\n'\n",
    }
    blank.commit("Start", files)
    tokens = ask(blank, "tokens")
    assert tokens["budgets"] == {"notes/agents.md": 3001, "notes/progress.md": 2001}
    assert tokens["briefing"]["budget"] == 1501
    progress = ask(blank, "show", "notes/progress.md")
    assert progress["fields"] == {"next": ["Add paging"]}
    assert "skills" in progress["missing"]
    assert ask(blank, "verify")["command"] == "sh tests.sh"
    assert set(pick(blank.findings(), "rule", "severity")) == {("missing-field", "error")}


def test_a_folder_of_decision_records_is_read_whole(blank):
    shutil.copytree(FORMAT_1 / "adr", blank.path / "adr")
    entries = ask(blank, "show", "adr")["entries"]
    assert pick(entries, "id", "title", "why", "rejected", "applies_to") == [
        ("sqlite", "Keep users in SQLite", "a list is lost on restart", ["Postgres"], ["app.py"])
    ]


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_copier_question_keeps_its_type_and_choices(name):
    template = YAML(typ="safe").load(ROOT / "copier.yml")
    question, (kind, choices) = template[name], QUESTIONS[name]
    assert (question["type"], question.get("when", True)) == (kind, True)
    assert question.get("multiselect", False) == (name == "agents")
    for choice in choices.split():
        if name == "stack":  # its choices are the keys of a templated mapping
            assert f"\n{choice}:\n" in (ROOT / STACKS).read_text()
        else:
            assert choice in question["choices"]


def test_an_update_keeps_every_answer_and_the_logbook(released, tmp_path):
    answers = read_yaml(released, ANSWERS)
    update(released, tmp_path / "source")
    updated = read_yaml(released, ANSWERS)
    assert QUESTIONS.keys() <= answers.keys()
    assert {key: updated[key] for key in QUESTIONS} == {key: answers[key] for key in QUESTIONS}
    assert updated["_commit"] == "v0.2.0"
    assert released.git("status", "--porcelain", "PROGRESS.md", "DECISIONS.md", "docs") == ""
