import pytest

from warmstart.logbook.checks import ChangedFile, find_violations
from warmstart.markdown.model import Decision
from warmstart.markdown.read_decisions import read_adr, read_decisions
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.write_decisions import add_decision, add_decisions, new_adr

RULING = Decision("d1", "Use cursors", "offsets skip rows", applies_to=("api/**",))
OLD = "x OFFSET 1\n"


def places(changes, **checks):
    found = find_violations(RULING._replace(**checks), [ChangedFile(*row) for row in changes])
    return [f"{violation.path}:{violation.line}" for violation in found]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("api/a", "a\n", "a\n" + OLD)], ["api/a:2"]),
        ([("web/a", "", OLD)], []),
        ([("api/a", "", "x offset 1\nOFFSETS\n")], []),
        ([("api/a", OLD + "a\n", "a\n    x  OFFSET 1\r\n")], []),
        ([("api/a", OLD, OLD + OLD)], ["api/a:2"]),
        ([("api/a", OLD, "y OFFSET 2\n")], ["api/a:1"]),
        ([("api/a", "", OLD), ("api/b", OLD, "")], []),
        ([("api/a", "", OLD), ("api/b", OLD, OLD + "b\n")], ["api/a:1"]),
        ([("web/a", OLD, OLD + "y OFFSET 2\n", "api/a")], ["web/a:2"]),
    ],
)
def test_forbids_is_broken_only_by_a_new_line(changes, expected):
    assert places(changes, forbids=("OFFSET ",)) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("api/a", "a\nCAP\n", "a\n")], ["api/a:2"]),
        ([("api/a", "CAP\nCAP\n", "CAP\n")], []),
        ([("api/a", "a\n", "b\n")], []),
        ([("api/a", "CAP\n", ""), ("api/b", "", "CAP\n")], []),
        ([("api/a", "CAP\n", ""), ("web/b", "", "CAP\n")], ["api/a:1"]),
    ],
)
def test_keeps_is_broken_when_a_file_loses_the_last_occurrence(changes, expected):
    assert places(changes, keeps=("CAP",)) == expected


def test_frozen_is_broken_by_any_change():
    changes = [("api/a", "a\nb\n", "a\nc\n"), ("web/b", "", "", "api/b"), ("web/c", "", "c")]
    assert places(changes, frozen=True) == ["api/a:2", "web/b:1"]


@pytest.mark.parametrize(
    "text", ["OFFSET ", " x ", "a, b", "`", "a|b", "<!-- x", "None", "\\*", "&#65;"]
)
def test_checks_read_back_exactly_from_every_kind_of_file(text):
    new = RULING._replace(forbids=(text, "two"), keeps=(text,), frozen=True)
    table = "# Decisions\n\n| Id | Decision | Why |\n|---|---|---|\n| 1 | Use SQLite | small |\n"
    written = [
        read_decisions(add_decisions("", [new]))[-1],
        read_decisions(add_decisions(table, [new]))[-1],
        read_handoff(add_decision("# Work\n", new, in_handoff=True)).decisions[-1],
        read_adr(new_adr(new, "# 1. One\n\n## Context\n\nSmall.\n"), "0002-x.md"),
    ]
    assert {decision._replace(line=0, end=0) for decision in written} == {new}


@pytest.mark.parametrize(
    "body",
    [
        "# Use cursors\n- **Forbids:** `a `, `b`\n- keeps: CAP = 1\n- Frozen: Yes, ask first\n",
        '# Use cursors\n\n## Forbids\n\n- `a `\n- b\n\n## Keeps\n\n"CAP = 1"\n\n## Frozen\n\nyes\n',
        "---\nforbids: ['`a `', b]\nkeeps: CAP = 1\nfrozen: true\n---\n# Use cursors\n",
    ],
)
def test_checks_are_read_as_people_write_them(body):
    adr = read_adr(body, "0001-x.md")
    assert (adr.forbids, adr.keeps, adr.frozen) == (("a ", "b"), ("CAP = 1",), True)


def test_a_label_that_says_no_is_no_check():
    assert not read_adr("# Use cursors\n- Forbids: None\n- Frozen: no\n", "1.md").has_checks
