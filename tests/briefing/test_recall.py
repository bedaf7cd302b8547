import json

import pytest

from support.briefing import decision, handoff, land, path_of, start
from support.secrets import GITHUB_TOKEN
from warmstart.briefing.recall import MemoryFact, read_memory

ID = "2026-01-05-pagination-k3f9"


def results(project, *args, **options):
    return project.warmstart("recall", "--format", "json", *args, **options).json["results"]


def ids(project, *args, **options):
    return [result["id"] for result in results(project, *args, **options)]


@pytest.fixture
def landed(project):
    entries = decision("d-old", "Use offsets for paging", applies_to="`src/api/**`")
    entries += decision(
        "d-new", "Use cursors for paging", applies_to="`src/api/**`", supersedes="d-old"
    )
    entries += decision("d-web", "Use grids", applies_to="`web/**`")
    text = handoff(
        done=["Cursor parsing", f"Log in with {GITHUB_TOKEN}"],
        decisions=entries,
        files="`src/api/users.py`, `lib/` (14 files)",
    )
    project.commit("Land", {path_of("pagination"): text, "src/api/users.py": ""})
    return project


def test_a_superseded_decision_is_marked_and_ranked_lower(landed):
    new, old = results(landed, "paging")
    assert new == {
        "source": path_of("pagination"),
        "text": "Use cursors for paging\nWhy: it is simpler\nApplies to: src/api/**\n"
        "Supersedes: d-old",
        "id": "d-new",
        "kind": "decision",
        "superseded": False,
        "unmerged": False,
        "ruling": False,
    }
    assert old["superseded"]
    assert "  [superseded] Use offsets" in landed.warmstart("recall", "paging").out
    assert ids(landed, "paging", "--limit", "1") == ["d-new"]


def test_what_tidy_has_listed_is_found_once(landed):
    assert landed.warmstart("tidy").code == 0
    landed.commit("Tidy")
    assert [each["source"] for each in results(landed, "grids")] == [path_of("pagination")]
    (found,) = results(landed, "parsing")
    assert (found["id"], found["source"]) == (ID, path_of("pagination"))
    assert found["text"] == "Finish pagination\nDone: Cursor parsing"


def test_a_deleted_handoff_and_another_branchs_are_found_in_git(landed):
    start(landed, "search", done=["A trigram index"])
    landed.git("switch", "-q", "main")
    landed.commit("Drop", {path_of("pagination"): None})
    for word in ("parsing", "trigram", "grids"):
        (found,) = results(landed, word)
        assert word in landed.git("show", found["source"])


def test_what_was_reverted_is_marked_and_comes_after_what_holds(landed):
    reverted = handoff(
        done=["A cache"], decisions=decision("d-web2", "Cache", applies_to="`web/**`")
    )
    landed.commit("Cache", {path_of("cache"): reverted, "web/a.js": ""})
    landed.git("revert", "--no-edit", "HEAD")
    marks = [each["text"][:9] for each in results(landed, "cache")]
    assert marks == ["Dead end:", "[deleted]", "[deleted]"]
    assert ids(landed, "web/a.js")[:2] == ["d-web", "d-web2"]
    assert "d-web2" not in ids(landed)
    for name in ("d-web2", "2026-01-05-cache-k3f9"):
        assert landed.warmstart("recall", "--id", name).out.startswith("[deleted]")


def test_a_path_finds_its_decisions_and_then_its_handoffs(landed):
    expected = ["d-new", "d-old", ID]
    assert ids(landed, "src/api/users.py") == expected
    assert ids(landed, "users.py", cwd="src/api") == expected
    assert ids(landed, landed.path / "src/api/users.py") == expected
    assert ids(landed, "src/") == expected
    assert ids(landed, "src/api/unwritten.py") == ["d-new", "d-old"]
    assert ids(landed, "lib/deep/db.py") == [ID]
    assert ids(landed, "other/api/users.py") == []


def test_secrets_are_neither_shown_nor_searched(landed):
    assert "Log in with [redacted]" in results(landed, "log in")[0]["text"]
    assert results(landed, GITHUB_TOKEN) == []
    assert GITHUB_TOKEN not in landed.warmstart("recall", "--id", ID).out


def test_text_outside_the_fields_and_the_memory_file_are_searched(project):
    entity = {"type": "entity", "name": "Billing", "observations": ["Rounds half up \ud800"]}
    project.write({
        ".warmstart/config.yaml": "paths: {memory: docs/memory.jsonl}\n",
        "docs/memory.jsonl": json.dumps(entity),
        "PROGRESS.md": handoff(trivia="The kiosk reboots at dawn"),
    })  # fmt: skip
    assert "kiosk reboots" in results(project, "kiosk")[0]["text"]
    (found,) = results(project, "rounding")
    assert (found["source"], found["text"]) == (
        "docs/memory.jsonl",
        r"Billing: Rounds half up \ud800",
    )


def test_one_handoff_or_decision_is_fetched_by_its_id(project):
    start(project, decisions=decision("2026-01-05-x7x7", "Use cursors", rejected="Offsets"))
    land(project, "pagination")
    assert (
        project.warmstart("recall", "--id", "k3f9").out.strip()
        == project.read(path_of("pagination")).strip()
    )
    assert "Rejected: Offsets" in project.warmstart("recall", "--id", "x7x7").out
    assert ids(project, "2026-01-05-x7x7")[0] == "2026-01-05-x7x7"
    ambiguous = project.warmstart("recall", "--id", "2026").err
    assert "fits 2 ids" in ambiguous
    assert project.run(*ambiguous.rpartition(": ")[2].split()).code == 0


@pytest.mark.parametrize("args", [["x", "--limit", "0"], ["--id", "nothing"], ["--id", ""]])
def test_bad_input_is_refused(project, args):
    result = project.warmstart("recall", *args)
    assert result.code == 2
    assert "internal error" not in result.err


@pytest.mark.parametrize("query", ["zebra", "(*[", "../../x", "/", "x" * 5000, "a\0b"], ids=len)
def test_finding_nothing_is_no_failure(project, query):
    result = project.warmstart("recall", query)
    assert (result.code, result.out[:13]) == (0, "Nothing found")


def memory_entity(name, *observations):
    record = {"type": "entity", "name": name, "entityType": "module", "observations": observations}
    return json.dumps(record, ensure_ascii=False)


def test_each_observation_and_relation_stands_alone():
    relation = '{"type":"relation","from":"Billing","to":"Ledger","relationType":"writes_to"}'
    lines = [
        memory_entity("Billing", "Rounds half up", "One\u2028line"),
        memory_entity("Ledger"),
        relation,
    ]
    assert read_memory("\r\n".join(lines)) == [
        MemoryFact("Billing", "Billing (module): Rounds half up", 1),
        MemoryFact("Billing", "Billing (module): One\u2028line", 1),
        MemoryFact("Ledger", "Ledger (module)", 2),
        MemoryFact("Billing", "Billing writes_to Ledger", 3),
    ]


def test_a_merge_conflict_or_a_strange_record_hides_nothing_else():
    strange = ["<<<<<<< HEAD", "[]", '{"type":"entity","name":3}', '{"type":"relation"}', ""]
    text = "\n".join([*strange, memory_entity("Billing", 7, "Rounds half up")])
    assert read_memory(text) == [MemoryFact("Billing", "Billing (module): Rounds half up", 6)]
