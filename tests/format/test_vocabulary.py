import pytest

from warmstart.format.vocabulary import is_nothing, is_placeholder


@pytest.mark.parametrize(
    "text", ["None", "_none._", "N/A", "Not run", "—", "无", "特になし", "해당 없음", "Aucune"]
)
def test_nothing(text):
    assert is_nothing(text)
    assert not is_placeholder(text)


@pytest.mark.parametrize(
    "text",
    [
        "TODO", "**TBD**", "`TODO`", "TODO: fill this in", "...", "…", "???", "___",
        "<what was done>", "[Describe the goal]", "(add anything that is open)", "{{ next }}",
        "待补充", "À compléter",
    ],
)  # fmt: skip
def test_placeholder(text):
    assert is_placeholder(text)
    assert not is_nothing(text)


@pytest.mark.parametrize(
    "text",
    [
        "None of the tests pass", "Remove the TODO in `app.py`", "TODO: retry on 503", "[redacted]",
        "[plan](docs/plan.md)", "<https://example.com/1>", "`<Header>`", "<b>Slow</b>", "(see #12)",
        "{{ a }} renders as {{ b }}", "`[name]`", "Wait...", "✅",
    ],
)  # fmt: skip
def test_content(text):
    assert not is_placeholder(text)
    assert not is_nothing(text)


@pytest.mark.parametrize("text", ["None", "No blockers", "None identified"])
@pytest.mark.parametrize("time", ["at this time.", "currently", "so far", "right now"])
def test_nothing_for_now(text, time):
    assert is_nothing(f"{text} {time}")
    assert not is_nothing(f"{text} {time}, except the key")
