"""Any text survives a write and a read, in its own field, and the edit changes nothing else."""

from hypothesis import example, given
from hypothesis import strategies as st

from support.handoffs import append_items, read_handoff, set_items
from support.project import HANDOFF
from warmstart.config import FIELDS
from warmstart.format.parsed import Decision
from warmstart.format.write_handoff import new_handoff, set_metadata, write_changes
from warmstart.text.lines import lines_with_endings

PIECES = (
    "\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "\xa0", "\0", "\u2028", "a", "b c", "\\",
    "`", "**", ":", "|", "# ", "## Next", "### ", "- ", "* ", "1. ", "> ", "[x] ", "[ ] ", "```",
    "~~~", "---", "===", "|-|-|", "<!--", "-->", "<!-- warmstart: a=b -->", "<done>", "</goal>",
    "</next_steps>", "<br>", "&#35;", "&amp;", "<<<<<<< HEAD", "=======", "Next: ", "**Done:**",
    "Why: ", "- Id: x", "Verified: pass", "2026-09-09", "Session 99", "ADR-1: ", "TODO", "None",
    "下一步：",
)  # fmt: skip
texts = (
    (st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text())
    .map(str.strip)
    .filter(bool)
)
words = st.from_regex(r"[a-z0-9][a-z0-9-]{0,8}", fullmatch=True).map("x{}".format)
globs = st.text("ab*/ ,`[]!\\", min_size=1).map(str.strip).filter(bool)
decisions = st.builds(
    lambda *parts: Decision(*parts),
    words,
    texts,
    texts,
    st.tuples(texts),
    st.tuples(globs, globs),
    st.tuples(words),
    st.booleans(),
)
items = st.lists(texts, min_size=1, max_size=3)
fields = st.sampled_from([field for field in FIELDS if field != "decisions"])
handoffs = st.sampled_from([HANDOFF, HANDOFF.replace("\n## ", "\n\n### ").lower()])


def state(text):
    handoff = read_handoff(text)
    return {field: handoff.texts(field) for field in FIELDS} | {"marks": handoff.metadata}


def only_adds(before, after):
    remaining = iter(lines_with_endings(after))
    return all(line in remaining for line in lines_with_endings(before))


@given(
    st.tuples(st.just(HANDOFF), fields)
    | st.tuples(handoffs, st.sampled_from(["objective", "next"])),
    items,
)
def test_set(place, new):
    text, field = place
    assert state(set_items(text, field, new)) == state(text) | {field: new}


@given(items, st.text())
def test_an_item_keeps_its_tags(new, value):
    tags = (("id", "k3f9"), ("files", value))
    written = read_handoff(set_items(HANDOFF, "pending", new, tags=tags)).items("pending")
    assert [(item.text, item.tags) for item in written] == [(text, tags) for text in new]


@given(handoffs, st.sampled_from(["done", "avoid", "read"]), items)
def test_append(text, field, new):
    before = state(text)
    assert state(append_items(text, field, new)) == before | {field: before[field] + new}


@given(st.sampled_from(["objective", "done", "pending", "next"]), items, st.randoms())
def test_no_byte_outside_the_section_changes(field, new, random):
    lines = [line + random.choice(["\n", "\r\n", "  \n"]) for line in HANDOFF.splitlines()]
    (section,) = (each for each in read_handoff("".join(lines)).sections if each.field == field)
    text = set_items("".join(lines), field, new)
    assert text.startswith("".join(lines[: section.line]))
    assert text.endswith("".join(lines[section.end :]))


NOTES = (
    "### Rollback\nRestore {}.", "### Later\n1. {}", "---\n\nAsk about {}.", "**Gotchas:** {}",
    "**Risky**\n- {}", "[{0}]: https://example.com/{0}", "> {}", "<!-- {} -->", "See {}.",
    "```sh\nrun {}\n```", "| a |\n|-|\n| {} |", "<details>\n\n{}\n</details>",
    "<details><summary>Old</summary>\n\n- {}\n</details>", "<hr>\n\n1. {}",
    "[{0}]: https://example.com/{0}\n\n- {0}",
)  # fmt: skip
TITLES = {
    "objective": ["Objective", "Goal"],
    "done": ["Done", "Completed"],
    "pending": ["Pending", "Blockers"],
    "next": ["Next", "Next steps"],
    "": ["Notes", "Session 2", "Phase 1 ✅", "Phase 2"],
}


@st.composite
def documents(draw):
    """Generate sections whose own items say `own-FIELD`, and whose notes are all distinct."""
    blocks = ["# Title"]
    for field in draw(st.permutations(list(TITLES))):
        blocks.append(f"## {draw(st.sampled_from(TITLES[field]))}")
        marker = draw(st.sampled_from(["- ", "* ", "1. ", "- [ ] "]))
        blocks.append("\n".join(f"{marker}own-{field} {n}" for n in range(draw(st.integers(1, 2)))))
        for note in draw(st.lists(st.sampled_from(NOTES), max_size=3)):
            blocks.append(note.format(f"note{len(blocks)}"))
    return ("\n\n".join(blocks) + "\n").replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(documents(), st.sampled_from(["objective", "next"]), items)
def test_replacing_a_list_keeps_every_other_byte(text, field, new):
    written = set_items(text, field, new)
    kept = [line for line in lines_with_endings(text) if f"own-{field}" not in line]
    assert only_adds("".join(kept), written)
    assert read_handoff(written).texts(field)[: len(new)] == new


@given(documents(), st.sampled_from(["done", "pending", "avoid"]), items)
def test_appending_keeps_every_byte(text, field, new):
    assert only_adds(text, append_items(text, field, new))


@given(fields, items)
def test_written_text_never_looks_like_a_conflict_or_a_comment(field, new):
    text = set_items(HANDOFF, field, new)
    assert "<!--" not in text
    assert not any(line.startswith(("<<<<<<<", "=======", ">>>>>>>")) for line in text.splitlines())


@given(handoffs, decisions)
def test_a_decision_in_a_handoff(text, decision):
    written = write_changes(text, {}, [decision], {})
    assert [each[:7] for each in read_handoff(written).decisions] == [decision[:7]]
    assert state(written) | {"decisions": []} == state(text) | {"decisions": []}


@example("\\\na #", {})
@given(texts, st.dictionaries(words, st.text()))
def test_title_and_marks(title, marks):
    handoff = read_handoff(set_metadata(new_handoff(title, {}, FIELDS[:7]), marks))
    assert (handoff.title, handoff.metadata) == (title, marks)
    assert [(each.field, each.items) for each in handoff.sections] == [(f, ()) for f in FIELDS[:7]]
