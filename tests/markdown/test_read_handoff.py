import pytest

from support.layouts import LANGUAGES, LAYOUTS, STATE
from support.project import HANDOFF
from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.markdown.model import Decision, Item, Section
from warmstart.markdown.read_handoff import read_handoff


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
    assert handoff.items("decisions") == [Item("Next", 13, 17)]


def test_a_bullet_is_a_decision_and_none_is_not():
    (decision,) = read_handoff("## Decisions\n- Use cursors because rows move\n").decisions
    assert decision[:3] == ("use-cursors", "Use cursors", "because rows move")
    assert read_handoff("## Decisions\n- None\n").decisions == ()


def test_a_bullet_above_a_heading_is_a_decision_too():
    decisions = read_handoff("## Decisions\n- A because a\n### B\n- Id: b\n- Why: b\n").decisions
    assert [each.title for each in decisions] == ["A", "B"]


def test_marks_are_not_other_comments():
    text = "".join(
        f"<!-- warmstart: {each} -->\n" for each in ("ignore secret", "end", "a=b%20c d=")
    )
    assert read_handoff(text).metadata == {"a": "b c", "d": ""}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_says_the_same(layout):
    assert fields(LAYOUTS[layout]) == STATE


@pytest.mark.parametrize("form", ["## {}\n- {}\n", "**{}：** {}\n", "- {}: {}\n", "> {}: {}\n"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_languages(language, form):
    text = "".join(map(form.format, LANGUAGES[language], "abcdefg"))
    assert fields(text) == {
        field: [letter] for field, letter in zip(FIELDS, "abcdefg", strict=False)
    }


@pytest.mark.parametrize(
    ("heading", "field"),
    [
        ("What was NOT completed", "pending"),
        ("Decisions still pending", "pending"),
        ("Blockers / Risks", "pending"),
        ("Files modified this session", "files"),
        ("Key files", "read"),
        ("Notes for the next session", "next"),
        ("Phase 2: search (done)", "done"),
        ("Phase 2 — Tests", None),
        ("Next.js upgrade", None),
        ("Architecture", None),
        ("Resolved blockers", "done"),
        ("Issues not resolved", "pending"),
        ("Partially done", "pending"),
        ("Nicht erledigt", "pending"),
        ("Funcionalidades implementadas", "done"),
        ("Nouveaux fichiers", "files"),
        ("已解决的问题", "done"),
        ("Fecha", None),
        ("`tests/` and fixtures", None),
    ],
)
def test_headings(heading, field):
    assert fields(f"# T\n## {heading}\n- a\n") == ({field: ["a"]} if field else {})


def test_configured_names_win():
    names = {"next": ["Baton"], "done": ["Next up"]}
    assert fields("## 🏃 baton\n- a\n## Next up\n- b\n", names) == {"done": ["b"], "next": ["a"]}


def test_a_heading_can_hold_its_value():
    assert fields("# T\n## Next: rank hits\n") == {"next": ["rank hits"]}


def test_checklists():
    text = "# T\n## Phase 1\n- [x] a\n- [ ] b\n## TODO\n- [x] c\n- [ ] d\n"
    assert fields(text) == {"done": ["a", "c"], "pending": ["b"], "next": ["d"]}


def test_a_table_of_tasks():
    text = "| Task | Status |\n|-|-|\n| a | ✅ |\n| b | In progress |\n"
    assert fields(text) == {"done": ["a | ✅"], "pending": ["b | In progress"]}


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("2026-03-01 18:00", "2026-03-01 19:30"),
        ("Feb 27, 2026", "3 March 2026"),
        ("28.02.2026", "01.03.2026"),
        ("02/28/2026", "03/01/2026"),
        ("2026年2月28日", "2026年3月1日"),
        ("Session 9", "Session 10"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_newest_entry_is_the_current_state(older, newer, step):
    entries = [f"## {older}\n- old\n", f"## {newer}\n- new\n"][::step]
    assert fields("# Log\n" + "".join(entries)) == {"done": ["new"]}


def test_an_entry_may_have_its_fields_at_its_own_level():
    entry = "## Session {}\n## Date: 2026-03-01\n## Next steps\n- {}\n"
    assert fields(entry.format(2, "new") + entry.format(1, "old")) == {"next": ["new"]}


def test_a_form_that_was_not_filled_in_says_nothing():
    assert fields("## Current goal\n- Goal:\n- **Branch:**\n## Completed\n- [ ]\n") == {}


def test_nothing_is_borrowed_from_an_older_entry():
    text = "## Day 1\nBlocked: a\nNext: b\n## Day 2\nNext: c\n## Day 3\nDone: d\n"
    handoff = read_handoff(text)
    assert fields(text) == {"done": ["d"]}
    assert handoff.past_fields == ("next", "pending")
    assert [line.text for line in handoff.excerpt] == ["## Day 3", "Done: d"]


def test_a_heading_between_two_entries_belongs_to_the_one_above():
    text = "## Day 1\n- a\n## Next steps\n- old\n## Day 2\n- b\n## Blockers\n- c\n"
    assert fields(text) == {"done": ["b"], "pending": ["c"]}


@pytest.mark.parametrize(
    "finished", ["Stage 1 ✅", "Stage 1 (complete)", "Stage 1\nStatus: done", "Stage 1\n- [x] z"]
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_first_unfinished_phase_is_the_present(finished, step):
    body = "\n### Next\n- {0}\n### Blockers\n- no {0}\n### Deliverables\n- {0} page\n"
    phases = [f"## {finished}", "## Stage 2: search", "## Stage 3"]
    text = "".join([title + body.format(n) for title, n in zip(phases, "abc", strict=True)][::step])
    found = fields(text)
    assert (found["objective"], found["next"]) == (["Stage 2: search"], ["b"])
    assert "c page" not in found["done"]
    pending = {item.text: item.source for item in read_handoff(text).items("pending")}
    assert pending == {"no b": "", "no c": "Stage 3"}


def test_what_the_first_release_wrote_into_phases_is_still_read():
    text = (
        "## Stage 1 ✅\n### Verification\nNot run\n### Next\n1. a\n"
        "## Stage 2 (in progress)\n- b ✅\n- c\n"
    )
    handoff = read_handoff(text)
    assert [(item.text, item.source) for item in handoff.items("next")] == [("a", "Stage 1 ✅")]
    assert handoff.texts("pending") == ["c"]


def test_steps_under_several_topics_are_quoted_and_not_guessed():
    handoff = read_handoff("## Search\nNext: a\n\n## Export\nNext: b\n")
    assert (handoff.texts("next"), handoff.excerpt[-1].text) == ([], "Next: b")


def test_a_guess_names_its_heading():
    assert read_handoff("## Roadmap\n- a\n").items("next") == [Item("a", 2, 2, source="Roadmap")]


@pytest.mark.parametrize(
    "body",
    [
        "In this order:\n- a\n- b\n",
        "Two are left:\n- a\n- b\n\nThe old plan:\n- c\n",
        "### Now\n1. a\n\nBecause:\n- c\n### Then\n1. b\n",
        "- a\n- b\n- c ✅\n\n---\nA footer\n",
        "### Before ✅\n- c\n### After\n- a\n- b\n",
    ],
)
def test_only_steps_are_steps(body):
    assert fields(f"## Next steps\n{body}")["next"] == ["a", "b"]


def test_an_unticked_item_is_not_done_however_deep():
    assert fields("## Completed\n### Later\n- [ ] a\n")["pending"] == ["a"]


def test_an_item_whose_id_is_ticked_off_is_not_guessed_to_be_open():
    text = "## Work\n- [x] Mend E-7\n## Issues found\n- E-7: slow\n- E-70: wrong\n"
    assert fields(text)["pending"] == ["E-70: wrong"]


def test_a_session_number_may_end_the_title():
    entry = "# Summary (session {})\n## Next steps\n- {}\n"
    assert fields(entry.format(4, "old") + entry.format(5, "new")) == {"next": ["new"]}


@pytest.mark.parametrize("title", ["Entry template", "YYYY-MM-DD: topic", "Session NNN"])
def test_a_form_to_copy_is_no_entry(title):
    assert fields(f"# Log\n## Day 1\nDone: a\n## {title}\nNext: say what\n") == {"done": ["a"]}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- **Next: rank hits.** Soon.", "**Next: rank hits.** Soon."),
        ("**Next: rank hits**", "**Next: rank hits**"),
        ("- [TODO] rank hits", "[TODO] rank hits"),
        ("> **Branch:** search\n> **Next:** rank hits", "rank hits"),
        ("【次回】順位付け", "順位付け"),
        ("##下一步\n排序", "排序"),
        ("<下一步>\n排序\n</下一步>", "排序"),
    ],
)
def test_other_ways_to_name_a_field(text, said):
    assert fields(f"# T\n{text}\n") == {"next": [said]}


def test_a_table_that_counts_holds_no_field():
    assert fields("| Stage | Issues | Done |\n|-|-|-|\n| a | 8 | 8 |\n| b | 5 | 2/5 |\n") == {}


@pytest.mark.parametrize("template", ["<!--\n{}\n-->", "```markdown\n{}\n```", "~~~\n{}\n~~~"])
def test_templates_are_not_content(template):
    assert fields("## Done\n" + template.format("## Next\n\n- a\nGoal: b")) == {}


@pytest.mark.parametrize(
    "line", ["- Next: x", "- [ ] y", "\n**Pending:**", "\n### Next steps", "\n2026-01-01: z"]
)
def test_nothing_inside_a_canonical_section_moves_to_another(line):
    found = fields(HANDOFF.replace("skeleton\n", f"skeleton\n{line}\n"))
    assert len(found.pop("done")) == 2
    assert found == {field: texts for field, texts in fields(HANDOFF).items() if field != "done"}


def test_notes_beside_canonical_sections_are_not_fields():
    assert fields(HANDOFF + "\n## Testing tips\n- [x] a\n\nGoal: b\n") == fields(HANDOFF)


@pytest.mark.parametrize("text", [HANDOFF, *LAYOUTS.values()], ids=["ours", *LAYOUTS])
def test_whitespace_makes_no_difference(text):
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
    monkeypatch.setattr("warmstart.markdown.document.MAX_ITEMS", 10)
    with pytest.raises(WarmstartError, match="past the limit of 10 items"):
        read_handoff("| x | y |\n|-|-|\n" + line * 20)


@pytest.mark.parametrize("opener", ["- " * 21, ">" * 100_000], ids=["lists", "quotes"])
def test_deeper_nesting_is_refused(opener):
    with pytest.raises(WarmstartError, match="line 2 is nested too deep"):
        read_handoff(f"## Done\n{opener}a")


def test_a_finished_entry_has_no_objective():
    entry = "## Session 2\n- Goal: search\n- Status: {}\n- Next: export\n"
    assert fields(entry.format("done")) == {"next": ["export"]}
    assert fields(entry.format("in progress"))["objective"] == ["search"]


def test_a_second_heading_for_a_finished_phase_is_not_the_present():
    text = "## Stage 1 ✅\n- a\n## Stage 2 ✅\n- b\n## Next up\n- c\n## Stage {}: the plan\n- d\n"
    assert "objective" not in fields(text.format("1"))
    assert fields(text.format("1"))["next"] == ["c"]
    assert fields(text.format("2b"))["objective"] == ["Stage 2b: the plan"]


def test_a_finished_phase_says_what_was_done():
    assert "done" in read_handoff("## Stage 1 ✓\n- a\n## Stage 2\n- b\n").past_fields


@pytest.mark.parametrize(
    ("heading", "field"),
    [("Not tested on a Mac", "pending"), ("Next steps for Ada", "next"), ("Lazy loading", "done")],
)
def test_a_subheading_of_done_may_say_that_its_items_are_not(heading, field):
    assert fields(f"## Done\n- a\n### {heading}\n- b\n")[field][-1] == "b"


def test_a_few_days_in_a_long_page_are_not_its_log():
    text = "# Kiln\n## Parts\n" + "Text.\n" * 60 + "## Induction\n### Day 1\n- a\n### Day 2\n- b\n"
    assert fields(text) == {}
    assert read_handoff(text).excerpt[0].text == "# Kiln"


def test_a_step_names_its_subheading():
    steps = read_handoff("## Next steps\n### Now\n1. a\n### Perhaps\n1. b\n").items("next")
    assert [(step.text, step.source) for step in steps] == [("a", "Now"), ("b", "Perhaps")]


def test_a_label_under_a_topic_names_it():
    items = read_handoff("## Blockers\n- a\n## Wiki\n**Pending:** b\n").items("pending")
    assert [(item.text, item.source) for item in items] == [("a", ""), ("b", "Wiki")]


def test_an_empty_box_of_the_present_phase_is_open():
    text = "## Stage 1\n- [x] a\n## Stage 2\n- [ ] b\n## Blockers\n- c\n"
    assert fields(text)["pending"] == ["b", "c"]


def test_a_bullet_that_hints_at_open_work_is_not_done():
    assert fields("## Session 1\n- a\n- Next candidate: b\n") == {"done": ["a"]}


@pytest.mark.parametrize("step", [1, -1])
def test_the_decisions_of_a_session_log_run_oldest_first(step):
    entries = [f"## Session {n}\n### Decisions\n- Use {n}\n" for n in (1, 2, 3)]
    assert fields("".join(entries[::step]))["decisions"] == ["Use 1", "Use 2", "Use 3"]


@pytest.mark.parametrize(
    "titles",
    [
        ("2026-03-04 12:10 am", "2026-03-04 11:30 AM", "2026-03-04 2:15 PM"),
        ("3/11/2026", "3/12/2026", "4/1/2026"),
        ("11/3/2026", "12/3/2026", "1/4/2026"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_newest_entry_is_found_however_its_time_is_written(titles, step):
    entries = [f"## {title}\nNext: step {n}\n" for n, title in enumerate(titles)]
    assert fields("# Log\n" + "".join(entries[::step]))["next"] == ["step 2"]


def test_a_log_of_one_day_runs_the_way_that_it_says():
    text = "# Log\nNewest first.\n## 2026-03-04: b\nNext: new\n## 2026-03-04: a\nNext: old\n"
    assert fields(text)["next"] == ["new"]


@pytest.mark.parametrize("first", ["Setup complete", "Set up (done)", "Done on 2 May 2026"])
@pytest.mark.parametrize("second", ["Complete the checkout", "Fixed-width export", "Closed beta"])
def test_a_word_in_a_phases_name_is_not_its_status(first, second):
    text = (
        f"# Plan\n## Phase 1: {first}\n- a\n## Phase 2: {second}\n- [ ] b\n"
        "## Phase 3: Active users\n- [ ] c\n"
    )
    assert fields(text)["objective"] == [f"Phase 2: {second}"]


def test_a_log_does_not_pass_for_the_state_that_stands_above_it():
    text = (
        "# P\n## State\n### Next steps\n- new\n### Blockers\nNone\n## Log\n"
        "### 2026-03-01\n**Next:** old\n**Blockers:** a key\n### 2026-02-01\n**Next:** older\n"
    )
    handoff = read_handoff(text)
    found = [(item.text, item.source) for item in handoff.items("next") + handoff.items("pending")]
    assert found[:2] == [("new", ""), ("old", "2026-03-01")]
    assert ("a key", "2026-03-01") in found


@pytest.mark.parametrize("heading", ["Done when", "To be completed", "Features to be implemented"])
def test_what_is_yet_to_be_done_is_not_done(heading):
    assert "done" not in fields(f"# Task\n## Goal\nExport\n## {heading}\n- CSV\n")
