"""A log that counts its entries goes on counting, and is written in its own language."""

import pytest

from support.branches import CONFIG, switch
from support.layouts import DECISION_LOGS
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import read_adr, read_decisions
from warmstart.markdown.write_decisions import add_decisions, add_numbered_decision, new_adr
from warmstart.markdown.write_handoff import append_items

NEW = Decision("2026-04-01-k3f9", "Cache", "speed")
LOG = "# Log\n\n## D-011: A\nWhy: a\n\n## D-012: B\nWhy: b\n"
DECIDE = ("decide", "Cache", "--why", "speed", "--format", "json")


@pytest.mark.parametrize(
    ("text", "added"),
    [
        (LOG, "\n## D-013: Cache\nWhy: speed\n"),
        ("## ADR-9. A\nDate: 2026-01-01\n", "\n## ADR-10. Cache\nDate: 2026-04-01\nWhy: speed\n"),
        ("## D1 — 2026-01-01 — A\n", "\n## D2 — 2026-04-01 — Cache\n\n- Why: speed\n"),
        ("## 3. A\n**Why:** a\n", "\n## 4. Cache\n**Why:** speed\n"),
        ("## 决策 3：甲\n原因：乙\n", "\n## 决策 4：Cache\n原因：speed\n"),
        ("**D7. A**\n\nSmall.\n", "\n**D8: Cache**\n- Why: speed\n"),
        ("**A**\n\na\n\n**B**\n\nb\n", "\n**Cache**\n- Id: 2026-04-01-k3f9\n- Why: speed\n"),
        ("- D7: A\n", "- **D8: Cache**\n  - Why: speed\n"),
        ("| # | Decision | Why |\n|-|-|-|\n| 1 | A | a |\n", "| 2 | Cache | speed |\n"),
        ("## Use HTTP 2\n- Why: a\n", "\n## Cache\n- Id: 2026-04-01-k3f9\n- Why: speed\n"),
    ],
)
def test_the_next_number_is_taken(text, added):
    assert add_numbered_decision(text, NEW) == text + added


@pytest.mark.parametrize("text", DECISION_LOGS.values(), ids=DECISION_LOGS)
def test_every_layout_takes_a_decision(text):
    assert read_decisions(add_numbered_decision(text, NEW))[-1][1:3] == ("Cache", "speed")


def test_an_id_that_others_cite_is_kept_and_upsets_neither_count_nor_order():
    text = add_decisions(
        "## D-2: B\nWhy: b\n\n## D-1: A\nWhy: a\n", [NEW._replace(id="2026-04-01-abc1")]
    )
    ids = [each.id for each in read_decisions(add_numbered_decision(text, NEW))]
    assert ids == ["D-3", "2026-04-01-abc1", "D-2", "D-1"]


@pytest.mark.parametrize(
    ("like", "title", "id"),
    [
        ("# 7. A", "# 8. Cache", "0008"),
        ("# ADR-007: A", "# ADR-008: Cache", "ADR-008"),
        ("# A", "# Cache", "0008"),
    ],
)
def test_a_record_takes_the_number_of_its_file(like, title, id):
    text = new_adr(NEW, f"{like}\n\n## Context\n\na\n", 8)
    assert text == f"{title}\n\n## Context\n\nspeed\n"
    assert read_adr(text, "0008-cache.md").id == id


def test_decide_counts_only_on_a_base_and_only_without_an_id(project):
    project.write({"DECISIONS.md": LOG})
    assert project.warmstart(*DECIDE).json["id"] == "D-013"
    assert project.warmstart(*DECIDE).json["changed"] is False
    assert project.warmstart(*DECIDE, "--id", "cited").json["id"] == "cited"
    switch(project, "cache")
    assert not project.warmstart(*DECIDE).json["id"].startswith("D-")


def test_decide_counts_in_a_folder_of_records(project):
    project.write({CONFIG: "paths: {decisions: adr}", "adr/0007-a.md": "# 7. A\n\nWhy: a\n"})
    assert project.warmstart(*DECIDE).json["id"] == "0008"


@pytest.mark.parametrize(
    ("prose", "why", "next"),
    [
        ("Run the test suite, but not the slow tests.", "Why", "Next"),
        ("Los datos viven en el disco y no en la red.", "Motivo", "Próximos pasos"),
        ("Die Daten liegen nicht im Netz.", "Begründung", "Nächste Schritte"),
        ("データは手元に保存する。", "理由", "次のステップ"),
    ],
)
def test_a_file_without_labels_is_written_in_the_language_of_its_prose(prose, why, next):
    assert f"- {why}: speed" in add_numbered_decision(f"## D-1: A\n{prose}\n", NEW)
    assert f"## {next}\n" in append_items(f"# A\n- [x] {prose}\n", "next", ["a"])
