import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.briefing import resume, start
from warmstart.briefing.budget import BriefingSection, RankedLine, fit_to_budget
from warmstart.errors import WarmstartError
from warmstart.text.sanitize import display_line
from warmstart.tokens.count import count_tokens

PIECES = ["word ", "分页游标", "ｶ", "🧪", "𠀀", "ข้อมูล", "-", "9", "<|endoftext|>", "é", "a1/", "…"]
texts = st.one_of(
    st.text(min_size=1, max_size=30),
    st.builds(str.__mul__, st.sampled_from(PIECES), st.sampled_from([1, 9, 150, 20_000])),
).map(display_line)
lines = st.builds(RankedLine, texts.filter(bool), st.integers(0, 90))
sections = st.builds(
    BriefingSection,
    label=st.sampled_from(["", "Next", "Pending"]),
    lines=st.lists(lines, min_size=1, max_size=3)
    | st.builds(lambda n: [RankedLine("一件", n)] * 300, st.integers(0, 90)),
    noun=st.just("item"),
    more_command=st.sampled_from(["", "git log"]),
    omitted=st.sampled_from([0, 0, 12345]),
    style=st.sampled_from(["bullets", "numbers", "inline"]),
)


@settings(max_examples=60)
@given(st.lists(sections, min_size=1, max_size=4), st.integers(1, 700))
def test_no_content_breaks_the_budget(sections, budget):
    try:
        text = fit_to_budget(sections, budget, "warmstart resume")
    except WarmstartError:
        assert budget < 120
        return
    assert text.endswith("\n")
    assert count_tokens(text) <= budget
    if any(line.text not in text for section in sections for line in section.lines):
        assert text.splitlines()[-1].startswith("Left out: ")


@pytest.mark.parametrize("filler", ["and so on, ", "还有别的事情"])
def test_the_first_step_the_tests_and_the_blockers_go_last(project, filler):
    many = [f"Item {n} {filler * 30}" for n in range(100)]
    start(
        project,
        objective=f"Paginate {filler * 500}",
        next=[f"Return early {filler * 2000}", *many],
        pending=[*many, "Blocked on the schema"],
        done=many,
        avoid=many,
    )
    for budget in (90, 350, 1500):
        text = resume(project, "--budget", budget)
        assert budget / 2 < count_tokens(text) <= budget
        for kept in ("1. Return early", "Tests: no run", "Blocked on the schema", "Left out: "):
            assert kept in text
        assert ("Objective: Paginate" in text) == (budget > 90)


def test_one_enormous_item_does_not_crowd_out_the_rest():
    sections = [
        BriefingSection("Next", [RankedLine("word " * 50_000, 0)], "step"),
        BriefingSection("Done", [RankedLine("The parser", 80)], "item"),
    ]
    text = fit_to_budget(sections, 1500, "warmstart resume")
    assert "word …\nDone: The parser\nLeft out: the end of 1 long item (see: " in text
