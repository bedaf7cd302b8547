import pytest

from support.project import Project

OURS = (
    "# Decisions\n\n## Use SQLite\n- Id: a1\n- Why: small\n\n## Drop XML\n- Id: b2\n- Why: unread\n"
)
PLAIN = "# Log\n\n## ADR 1 — Use SQLite\n\nIt is small.\n\n## ADR 2 — Drop XML\n\nIt is unread.\n"
RECORD = "# 1. Use CSV\n\n## Context\n\nSmall.\n\n## Decision\n\nYes.\n"


@pytest.fixture
def folder(tmp_path):
    """No repository."""
    return Project(tmp_path)


def show(place, *args):
    return place.warmstart("show", *args, "--format", "json").json


def test_only_fields_with_content_are_listed(folder):
    text = "## Goal\nShip\n## Done\n* Indexer\n## Next steps\n* Rank\n## Blockers\nTBD\n## Files\n"
    folder.write({"notes.txt": text.encode("utf-16")})
    found = show(folder, "notes.txt")
    assert found["fields"] == {"objective": ["Ship"], "done": ["Indexer"], "next": ["Rank"]}
    assert found["missing"] == ["pending", "decisions", "files", "verification"]


def test_text_gives_lines_and_spells_out_control_characters(folder):
    folder.write({"a.md": "## Done\n- a\x1b[2J\n"})
    assert folder.warmstart("show", "a.md").out.startswith(
        "done (line 2)\n  - a\\x1b[2J\nNot found: objective,"
    )


@pytest.mark.parametrize(("name", "text"), [("DECISIONS.md", PLAIN), ("a.md", OURS)])
def test_a_decision_log_is_known_by_its_name_or_its_content(folder, name, text):
    folder.write({name: text})
    assert [entry["title"] for entry in show(folder, name)["entries"]] == ["Use SQLite", "Drop XML"]
    assert "Drop XML (line" in folder.warmstart("show", name).out
    assert "fields" in show(folder, name, "--kind", "handoff")


@pytest.mark.parametrize("path", ["records", "records/0001-csv.md"])
def test_decision_records(folder, path):
    folder.write({"records/0001-csv.md": RECORD, "records/README.md": "# Records\n"})
    assert [(each["id"], each["why"]) for each in show(folder, path)["entries"]] == [
        ("0001", "Yes.\n\nSmall.")
    ]


def test_the_names_of_the_repository_apply(project):
    project.write(
        {".warmstart/config.yaml": "field_names: {next: [Baton]}\n", "a.md": "## Baton\nGo\n"}
    )
    assert show(project, "a.md")["fields"] == {"next": ["Go"]}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.md", "cannot read absent.md"),
        ("deep.md", "deep.md: line 1 is nested too deep"),
        ("empty", "empty is not a folder of decision records"),
    ],
)
def test_what_cannot_be_read_is_exit_2(folder, path, cause):
    folder.write({"deep.md": "> " * 99, "empty/a.txt": ""})
    result = folder.warmstart("show", path)
    assert result.code == 2
    assert cause in result.err


@pytest.mark.parametrize("text", ["## Done\n- Set {}\n", "# Decisions\n\n## Log in\n- Why: {}\n"])
def test_text_is_redacted_as_a_briefing_is(folder, text):
    folder.write({"a.md": text.format("DB_PASSWORD=" + "x7Kq9ZpL2mWv")})
    assert "DB_PASSWORD=[redacted]" in folder.warmstart("show", "a.md").out


def test_json_has_no_internal_key(folder):
    folder.write({"a.md": OURS})
    assert {"is_partial", "shares_id"}.isdisjoint(show(folder, "a.md")["entries"][0])
