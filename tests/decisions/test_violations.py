import pytest

from warmstart.decisions.violations import ChangedFile, Content, find_violations
from warmstart.format.adr import read_record
from warmstart.format.decision_entry import entry_lines
from warmstart.format.parsed import Decision
from warmstart.logbook.store import read_decision_log

RULING = Decision("d1", "Use cursors", "offsets skip rows", applies_to=("api/**",))
OLD = "x OFFSET 1\n"


def changed(path, before, after, old_path=""):
    versions = (None if text is None else Content(text) for text in (before, after))
    return ChangedFile(path, old_path or path, *versions)


def places(changes, **checks):
    found = find_violations(RULING._replace(**checks), [changed(*row) for row in changes])
    return [f"{violation.path}:{violation.line}" for violation in found]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("api/a", "a\n", "a\n" + OLD)], ["api/a:2"]),
        ([("api/a", "", "x offset 1\nOFFSETS\n")], []),
        ([("api/a", OLD + "a\n", "a\n    x  OFFSET 1\r\n")], []),
        ([("api/a", "f( 'x OFFSET 1' )\n", 'f("x OFFSET 1");\n')], []),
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
        ([("api/a", "CAP\na\nCAP\nb\n", "a\nb\nCAP\nc\n")], ["api/a:1"]),
        ([("api/a", "CAP\na\nCAP\nb\n", "a\nCAP\nb\n")], []),
        ([("api/a", "CAP\na\nCAP\nb\n", "CAP\nab\n")], []),
        ([("api/a", "CAP\na\nb\n", "a\nCAP\nb\n")], []),
        ([("api/a", "a\n", "b\n")], []),
        ([("api/a", "CAP\n", ""), ("api/b", "", "CAP\n")], []),
        ([("api/a", "CAP\nCAP\n", ""), ("api/b", None, "CAP\n")], ["api/a:1"]),
        ([("api/a", "CAP\n", ""), ("api/b", "CAP\n", None), ("api/c", None, "CAP")], ["api/a:1"]),
    ],
)
def test_keeps_is_broken_when_a_file_loses_the_last_occurrence(changes, expected):
    assert places(changes, keeps=("CAP",)) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (("api/a", None, "x\n"), ["api/a:1"]),
        (("api/a", None, ""), []),
        (("api/a", "\n", "x\n"), ["api/a:1"]),
        (("api/a", None, "x\n# Licence\n"), []),
        (("api/a", "x\n", "y\n"), []),
        (("api/b", "x\n", "x\n", "api/a"), []),
    ],
)
def test_requires_is_broken_by_a_new_file_without_the_text(change, expected):
    assert places([change], requires=("Licence",)) == expected


def test_append_only_allows_only_new_files():
    changes = [("a", None, "x"), ("b", "x\n", "x\ny\n"), ("c", "x", None), ("e", "x", "x", "d")]
    assert places(changes, append_only=True) == ["b:2", "c:1", "d:1"]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\bprint\(", "pprint(a)\n  print(a)\n", ["a:2"]),
        (r"^import os$", "x\nimport os\nimport os.path\n", ["a:2"]),
        (r"import [^;]*lodash", "import a\nlodash\n", []),
        (r"open\((?!\s*mode)", "open(\nmode)\n", ["a:1"]),
        (r"(?i)offset", "OFFSET\n", ["a:1"]),
    ],
)
def test_a_pattern_is_matched_against_each_line(pattern, text, expected):
    assert places([("a", "", text)], forbids=(pattern,), pattern=True) == expected


@pytest.mark.parametrize("check", ["forbids", "keeps", "requires"])
@pytest.mark.parametrize(("pattern", "said"), [("a(", "not a valid"), ("(a|aa)+$", "too slow")])
def test_a_pattern_that_cannot_be_matched_is_no_pass(check, pattern, said, monkeypatch):
    monkeypatch.setattr("warmstart.decisions.matching._SECONDS", 0.05)
    decision = RULING._replace(pattern=True, **{check: (pattern,)})
    (violation,) = find_violations(decision, [changed("a", None, "a" * 80 + "!")])
    assert (violation.check, said in violation.action) == ("pattern", True)


def test_frozen_is_broken_by_any_change():
    changes = [("api/a", "a\nb\n", "a\nc\n"), ("web/b", "", "", "api/b")]
    assert places(changes, frozen=True) == ["api/a:2", "web/b:1"]


@pytest.mark.parametrize(
    "text", ["OFFSET ", " x ", "a, b", "`", "a|b", "<!-- x", "None", "\\*", "&#65;"]
)
def test_checks_read_back_exactly_from_every_kind_of_file(text):
    new = RULING._replace(forbids=(text, "two"), keeps=(text,), requires=(text,), frozen=True)
    new = new._replace(append_only=True, pattern=True, ruling=True)
    written = [
        *read_decision_log("\n".join(entry_lines(new, 2)), is_notes=False),
        read_record("\n".join(entry_lines(new, 1)), "0002-x.md"),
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
    adr = read_record(body, "0001-x.md")
    assert (adr.forbids, adr.keeps, adr.frozen) == (("a ", "b"), ("CAP = 1",), True)


def test_a_label_that_says_no_is_no_check():
    assert not read_record("# Use cursors\n- Forbids: None\n- Frozen: no\n", "1.md").has_checks


def test_a_sentence_that_opens_like_a_switch_is_still_the_reason():
    (entry,) = read_decision_log(
        "## Storage\n\nPattern: one class for each table\n", is_notes=False
    )
    assert (entry.why, entry.pattern) == ("Pattern: one class for each table", False)
