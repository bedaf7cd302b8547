"""Read and write the standard entry of a decision, and read decision records."""

import pytest

from warmstart.format.adr import read_record
from warmstart.format.decision_entry import amend_entry, entry_lines, has_stray_labels, read_log
from warmstart.format.document import parse_document
from warmstart.format.inline import comparable
from warmstart.format.parsed import Decision


def read_decisions(text, is_notes=False):
    return tuple(read_log(parse_document(text), is_notes))


def test_an_entry_is_a_heading_with_bullets():
    decision = Decision("k3f9", "Cache", "speed", ("a",), ("b/**", "c"), ("d",))
    assert "\n".join(entry_lines(decision, 3)) == (
        "### Cache\n\n- Id: k3f9\n- Why: speed\n- Rejected: a\n"
        "- Applies to: `b/**`, `c`\n- Supersedes: d"
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff## T\r\n\r\n* ID: a\r\n* REASON: b\r\n* applies\xa0to: `c`\r\n* Forbids: `d e`",
        "T\n----\n\n+   Id: a\n+   理由：b\n+   Applies to:\n    - `c`\n+   Forbids: `d\n    e`\n",
    ],
)
def test_how_a_file_is_saved_or_formatted_makes_no_difference(text):
    (entry,) = read_decisions(text, is_notes=True)
    assert entry.without_lines == Decision("a", "T", "b", applies_to=("c",), forbids=("d e",))


def test_among_notes_only_an_entry_with_an_id_is_read():
    text = "## 2026-03-01\n- Use X because y\n## Theirs\n- Why: a\n## Ours\n- Id: b\n- Why: c\n"
    assert [entry.title for entry in read_decisions(text, is_notes=True)] == ["Ours"]


@pytest.mark.parametrize(
    ("more", "is_stray"),
    [("- Forbids: `a`\n\n## Files\n- b: c\n", False), ("\nText.\n\n**Forbids:** `a`\n", True)],
)
def test_only_labels_outside_the_standard_place_need_converting(more, is_stray):
    text = f"## T\n- Id: 2026-04-01-k3f9\n{more}"
    assert has_stray_labels(parse_document(text), read_decisions(text)) is is_stray


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## T\n- Why: TODO\n- Owner: me\n\nMore.\n", "## T\n- Owner: me\n- Why: b\n\nMore.\n"),
        ("## T\nMore.\n", "## T\n\n- Why: b\n\nMore.\n"),
    ],
)
def test_amending_an_entry_keeps_its_other_lines(before, after):
    (old,) = read_decisions(before)
    assert amend_entry(before, old, Decision(old.id, old.title, "b")) == after


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("a\\_b &amp; &#35;c", "a_b  &\n#c", True),
        ("使用 SQLite", "使用SQLite", True),
        ("`_id`", "`id`", False),
        ("`id`", "id", False),
        ("ID", "id", False),
        ("a&copy=1", "a©=1", False),
    ],
)
def test_texts_are_compared_without_spacing_and_escapes(one, other, is_same):
    assert (comparable(one) == comparable(other)) is is_same


def test_every_part_of_an_entry():
    text = (
        "# D\n\n## T\n- Id: b\n- Why: c\n  - d\n- Rejected: e\n- Rejected: f\n"
        "- Applies to: `g,h`\n- Supersedes: a\n"
    )
    assert read_decisions(text) == (
        Decision("b", "T", "c\n- d", ("e", "f"), ("g,h",), ("a",), False, 3, 10),
    )


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("ADR-007: Use SQLite", ("ADR-007", "Use SQLite")),
        ("D-2 — 2026-03-01 — Use SQLite", ("D-2", "Use SQLite")),
        ("Decision 3: Use SQLite", ("Decision 3", "Use SQLite")),
        ("3. Use SQLite", ("use-sqlite", "Use SQLite")),
        ("UTF-8 everywhere", ("utf-8-everywhere", "UTF-8 everywhere")),
        ("Cafe\u0301 हिन्दी", ("caf\xe9-हिन्दी", "Cafe\u0301 हिन्दी")),
        ("使用 SQLite", ("使用-sqlite", "使用 SQLite")),
    ],
)
def test_ids(heading, expected):
    assert read_decisions(f"# D\n## {heading}\nSmall.\n")[0][:2] == expected


@pytest.mark.parametrize(
    ("line", "superseded"),
    [
        ("Status: Superseded by D-2", True),
        ("**Superseded by:** D-2", True),
        ("Superseded by: none", False),
        ("Status: partially superseded", False),
        ("Status: accepted, supersedes D-0", False),
    ],
)
def test_an_entry_may_say_that_it_is_superseded(line, superseded):
    assert read_decisions(f"## D-1: T\n{line}\n")[0].superseded is superseded


def test_a_date_and_a_status_are_no_reason():
    assert read_decisions("## D-1: T\n- Date: 2026-03-01\n- Status: accepted\n")[0].why == ""


def test_a_record_gives_its_ruling_before_its_context():
    text = (
        "# 2. Use SQLite\n\nDate: 2026-03-01\n\n## Status\n\nAccepted\n\n"
        "Supersedes [1. Use CSV](0001-use-csv.md)\n\n"
        "## Context\n\nOne file.\n\n## Decision\n\nYes.\n"
    )
    expected = Decision(
        "0002", "Use SQLite", "Yes.\n\nOne file.", supersedes=("0001",), line=1, end=17
    )
    assert read_record(text, "0002-use-sqlite.md") == expected


def test_a_record_with_front_matter():
    text = "---\nstatus: superseded by ADR-3\n---\n# Use CSV\n## Problem\nSmall.\n"
    decision = read_record(text, "2026-03-01-csv.md")
    assert (*decision[:3], decision.superseded) == ("2026-03-01-csv", "Use CSV", "Small.", True)


def test_a_file_without_a_title_is_no_record():
    assert read_record("Some notes.\n", "notes.md") is None


@pytest.mark.parametrize(
    ("labels", "globs"),
    [
        ("Scope: all times that `getUser()` returns, and `created_at`", ()),
        ("Scope: the whole project, except for `tests/`.", ()),
        ("Scope: frontend/backend", ()),
        ("Scope: **Backend**", ()),
        ("Affects: v1.0, Node.js, CI/CD", ()),
        ("Affects: `/api/users`, `UserService`", ()),
        ("Affects: `app.py` (the `main` function) and `src/api`.", ("app.py", "src/api")),
        ("Scope: src/**, docs/, *.sql", ("src/**", "docs/", "*.sql")),
        ("Scope: `old/**`\n- Applies to: everything in `Makefile`", ("Makefile",)),
    ],
)
def test_a_scope_gives_globs_only_if_it_lists_paths(labels, globs):
    (decision,) = read_decisions(f"# Log\n\n## Use UTC\n- Why: clocks\n- {labels}\n")
    assert decision.applies_to == globs
