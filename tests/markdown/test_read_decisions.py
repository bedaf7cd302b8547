import pytest

from support.layouts import DECISION_LOGS
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import read_adr, read_decisions


@pytest.mark.parametrize("layout", DECISION_LOGS)
def test_every_layout_says_the_same(layout):
    found = read_decisions(DECISION_LOGS[layout])
    said = [(each.title, each.why.removeprefix("because ")) for each in found]
    assert said == [("Use SQLite", "one file"), ("Drop XML", "nobody reads it")]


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


def test_a_heading_may_say_that_its_entries_are_superseded():
    found = read_decisions("## Active\n### B\nb\n## Superseded\n### A\na\n")
    assert [(each.title, each.superseded) for each in found] == [("B", False), ("A", True)]


def test_a_summary_of_numbered_entries_adds_none():
    summary = "## At a glance\n| # | Decision |\n|-|-|\n| 1 | SQLite |\n"
    assert len(read_decisions(DECISION_LOGS["sections"] + summary)) == 2


@pytest.mark.parametrize(
    "entry",
    [
        "**{n}. {title}**\nIt is small.\n\n",
        "**{title}.** It is small.\n\n",
        "**D-{n}** {title} because it is small\n\n",
        "<details>\n<summary>D-{n}: {title}</summary>\n\nWhy: small\n</details>\n\n",
        "## {title}\n### Pain\na\n### Cure\nb\n",
        "## D-{n}: {title}\n## Context\na\n## Consequences\nb\n",
        "## {n}. {title}\n| Option | Why |\n|-|-|\n| a | b |\n| c | d |\n\n",
    ],
)
def test_parts_of_an_entry_are_no_entries(entry):
    titles = ["Use SQLite", "Drop XML"]
    text = "# Log\n\n" + "".join(entry.format(n=n, title=t) for n, t in enumerate(titles, 1))
    assert [each.title for each in read_decisions(text)] == titles


@pytest.mark.parametrize(
    ("section", "count"),
    [
        ("## Decisions to revisit\n- a", 2),
        ("## Future considerations\n### A\na\n### B\nb", 2),
        ("## Template for new decisions\n- Why: say why", 2),
        ("## Preguntas abiertas del equipo\n- D-8: a\n- D-9: b", 2),
        ("## Decisions (loose)\nNone so far.", 2),
        ("## [Date] Title\n- Why: say why", 2),
        ("## ADR-00N: Title\n- Why: say why", 2),
        ("## ADR-3: Write dates as YYYY-MM-DD\nThey sort.", 3),
        ("## Keep a template for decisions\n- Id: c3", 3),
        ("## Notes\n- Why: they help", 3),
        ("## One that still lacks its reason", 3),
    ],
)
def test_appendices_are_no_entries(section, count):
    assert len(read_decisions(f"{DECISION_LOGS['ours']}\n{section}\n")) == count


def test_context_for_several_decisions_is_no_decision():
    text = "## 2026-03-01: Storage\nContext: a\n### A\nWhy: b\n### B\nWhy: c\n"
    assert [each.title for each in read_decisions(text)] == ["A", "B"]
    assert len(read_decisions(text + "### Decision\nA.\n")) == 1


def test_numbers_tell_entries_from_notes_across_categories():
    entries = "".join(f"### {n}. A{n}\nSmall.\n" for n in (1, 2, 3))
    assert len(read_decisions(f"## Storage\n{entries}## Glossary\n### Page\nRows.\n")) == 3


def test_a_date_and_a_status_are_no_reason():
    assert read_decisions("## D-1: T\n- Date: 2026-03-01\n- Status: accepted\n")[0].why == ""


def test_an_introduction_is_no_decision():
    assert (
        read_decisions("# Decisions\n\nWhy things are as they are.\n\n## Format\n- Title\n") == ()
    )


def test_a_numbered_record():
    text = (
        "# 2. Use SQLite\n\nDate: 2026-03-01\n\n## Status\n\nAccepted\n\n"
        "Supersedes [1. Use CSV](0001-use-csv.md)\n\n"
        "## Context\n\nOne file.\n\n## Decision\n\nYes.\n"
    )
    expected = Decision("0002", "Use SQLite", "One file.", supersedes=("0001",), line=1, end=17)
    assert read_adr(text, "0002-use-sqlite.md") == expected


def test_a_record_with_front_matter():
    text = "---\nstatus: superseded by ADR-3\n---\n# Use CSV\n## Problem\nSmall.\n"
    decision = read_adr(text, "2026-03-01-csv.md")
    assert (*decision[:3], decision.superseded) == ("2026-03-01-csv", "Use CSV", "Small.", True)


def test_a_file_without_a_title_is_no_record():
    assert read_adr("Some notes.\n", "notes.md") is None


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
