import pytest

from support.handoffs import read_handoff
from support.layouts import LANGUAGES
from support.project import HANDOFF
from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.format.parsed import Decision, Item, Section


def fields(text, names=None):
    handoff = read_handoff(text, names or {})
    return {field: handoff.texts(field) for field in FIELDS if handoff.texts(field)}


def test_sections_and_items_know_their_lines():
    handoff = read_handoff("# T\n\n## Done\n- [x] a `b`\n  - c\n\n- d <!-- e -->\n\n## Next\n")
    assert handoff.title == "T"
    assert handoff.sections == (
        Section("done", "Done", 3, 7, (Item("a `b`\n- c", 4, 5, ticked=True), Item("d", 7, 7))),
        Section("next", "Next", 9, 9, ()),
    )


def test_decisions_are_entries_and_items():
    entry = "### Next\n- Id: k3f9\n- Why: a\n- Rejected: b\n- Applies to: `c/**`, `d`\n"
    handoff = read_handoff(HANDOFF.replace("## Decisions\nNone\n", f"## Decisions\n{entry}"))
    assert handoff.decisions == (
        Decision("k3f9", "Next", "a", ("b",), ("c/**", "d"), line=13, end=17),
    )
    assert handoff.items("decisions") == [Item("Next", 13, 17, is_listed=False)]


def test_marks_are_not_other_comments():
    text = "".join(
        f"<!-- warmstart: {each} -->\n" for each in ("ignore secret", "end", "a=b%20c d=")
    )
    assert read_handoff(text).metadata == {"a": "b c", "d": ""}


@pytest.mark.parametrize("language", LANGUAGES)
def test_languages(language):
    text = "".join(map("## {}\n- {}\n".format, LANGUAGES[language], "abcdefg"))
    assert fields(text) == {
        field: [letter] for field, letter in zip(FIELDS, "abcdefg", strict=False)
    }


def test_configured_names_win():
    names = {"next": ["Baton"], "done": ["Next up"]}
    assert fields("## 🏃 baton\n- a\n## Next up\n- b\n", names) == {"done": ["b"], "next": ["a"]}


@pytest.mark.parametrize("template", ["<!--\n{}\n-->", "```markdown\n{}\n```", "~~~\n{}\n~~~"])
def test_templates_are_not_content(template):
    assert fields("## Done\n" + template.format("## Next\n\n- a\nGoal: b")) == {}


@pytest.mark.parametrize(
    "line", ["- Next: x", "- [ ] y", "\n**Pending:**", "\n### Next steps\n- x", "\n2026-01-01: z"]
)
def test_nothing_inside_a_canonical_section_moves_to_another(line):
    found = fields(HANDOFF.replace("skeleton\n", f"skeleton\n{line}\n"))
    assert len(found.pop("done")) == 2
    assert found == {field: texts for field, texts in fields(HANDOFF).items() if field != "done"}


def test_notes_beside_canonical_sections_are_not_fields():
    assert fields(HANDOFF + "\n## Testing tips\n- [x] a\n\nGoal: b\n") == fields(HANDOFF)


def test_whitespace_makes_no_difference():
    text = HANDOFF
    changes = [("\n", "\r\n"), ("\n", "\r"), ("\n", " \t\n"), (" ", "\xa0")]
    for variant in ("\ufeff" + text, text.rstrip(), *(text.replace(*pair) for pair in changes)):
        assert read_handoff(variant) == read_handoff(text)


def test_tabs_indent_as_spaces_do():
    assert fields("##\tDone\n-\ta\n\t- b\n") == {"done": ["a\n- b"]}


def test_a_reference_cannot_smuggle_in_an_invisible_character():
    assert fields("## Done\na&#8203;&#27;&#35;\n") == {"done": ["a&#8203;&#27;#"]}


def test_nesting_up_to_the_limit_is_read():
    assert fields("## Done\n" + "- " * 20 + "a") == {"done": ["- " * 19 + "a"]}


@pytest.mark.parametrize("line", ["- a\n", "| a | b |\n"])
def test_too_many_items_are_refused(monkeypatch, line):
    monkeypatch.setattr("warmstart.format.limits.MAX_ITEMS", 10)
    with pytest.raises(WarmstartError, match="past the limit of 10 items"):
        read_handoff("| x | y |\n|-|-|\n" + line * 20)


@pytest.mark.parametrize("opener", ["- " * 21, ">" * 100_000], ids=["lists", "quotes"])
def test_deeper_nesting_is_refused(opener):
    with pytest.raises(WarmstartError, match="line 2 is nested too deep"):
        read_handoff(f"## Done\n{opener}a")


@pytest.mark.parametrize(
    ("heading", "field"),
    [
        ("NEXT STEPS", "next"),
        ("2. ✅ What's done", "done"),
        ("Known issues (as of May)", "pending"),
        ("Blockers / Risks", "pending"),
        ("Key files", "read"),
        ("Done and next", None),
        ("Notes for the next session", None),
        ("Phase 2: search (done)", None),
        ("Next.js upgrade", None),
        ("Done when", None),
    ],
)
def test_headings(heading, field):
    assert fields(f"# T\n## {heading}\n- a\n") == ({field: ["a"]} if field else {})


@pytest.mark.parametrize(
    "body",
    [
        "In this order:\n- a\n- b\n",
        "Two are left:\n- a\n- b\n\nThe old plan:\n- c\n",
        "### Now\n1. a\n### Then\n1. b\n",
        "- a\n- b\n\n---\nA footer\n",
    ],
)
def test_the_steps_are_the_list_under_the_heading(body):
    assert fields(f"## Next steps\n{body}")["next"] == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "**Goal:** a\n\nNext: b\n",
        "| Next | a |\n|-|-|\n| Done | b |\n",
        "---\nnext_steps: [a]\n---\n",
        "<next_steps>\n\n- a\n\n</next_steps>\n",
        "- [x] a\n- [ ] b\n",
        "# Log\n## Session 2\n### Next\n- a\n",
        "<!-- warmstart: view through=a -->\n\n## Pending\n\n- a\n\n<!-- warmstart: end -->\n",
    ],
)
def test_nothing_but_a_heading_makes_a_field(text):
    assert fields(text) == {}


def test_a_bullet_among_the_decisions_is_prose():
    handoff = read_handoff("## Decisions\n- A because a\n### B\n- Id: b\n- Why: b\n")
    assert [each.title for each in handoff.decisions] == ["B"]
    assert handoff.texts("decisions") == ["A because a", "B"]
