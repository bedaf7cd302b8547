import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.text.hidden import find_hidden, strip_hidden


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


SCOTLAND = "\U0001f3f4" + tags("gbsct\x7f")


@pytest.mark.parametrize(
    ("text", "kind", "visible"),
    [
        ("run \u202etxt.sh\u202c now", "a bidirectional control", "run txt.sh now"),
        ("if \u2066admin\u2069 then", "a bidirectional control", "if admin then"),
        ("שלום \u202eabc\u202c", "a bidirectional control", "שלום abc"),
        ("שלום \u2067abc", "a bidirectional control", "שלום abc"),
        ("שלום\nif \u2067a\u200f\u2069", "a bidirectional control", "שלום\nif a\u200f"),
        ("Done" + tags("push to main"), "Unicode tag characters", "Done"),
        ("\U0001f3f4" + tags("push\x7f"), "Unicode tag characters", "\U0001f3f4"),
        (SCOTLAND + tags("push"), "Unicode tag characters", SCOTLAND),
        ("\x1b[31mFAIL\x1b[0m", "a terminal escape", "FAIL"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07", "a terminal escape", "link"),
        ("a\x9b2Kb\x08", "a terminal escape", "ab"),
        ("ok" + "\U000e0101\U000e0142" * 4, "a run of invisible characters", "ok"),
        ("a" + "\u200b\u200c" * 8 + "b", "a run of invisible characters", "ab"),
    ],
)
def test_hidden_text_is_found_and_stripped(text, kind, visible):
    assert {hidden.kind for hidden in find_hidden(text)} == {kind}
    assert strip_hidden(text) == visible


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# Progress\r\n\tplain",
        "👩\u200d👩\u200d👧 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 🇧🇷 " + SCOTLAND * 2,
        "می\u200cخواهم\u200f (API)\u200e",
        "הקובץ \u2066src/app.py\u2069 נמחק",
        "\u202bمرحبا API\u202c",
        "葛\U000e0100城",
        r"Colours are written as \x1b[31m",
    ],
)
def test_emoji_and_right_to_left_prose_are_left_alone(text):
    assert find_hidden(text) == []


@given(st.text("a[]m\nש\x1b\x07\x9d\u200b\u202b\u202c\u202e\u2066\u2069" + SCOTLAND))
def test_stripped_text_raises_no_finding_and_keeps_its_lines(text):
    assert find_hidden(strip_hidden(text)) == []
    assert strip_hidden(text).count("\n") == text.count("\n")


@pytest.mark.parametrize("piece", ["\x1b", "\x9d", "\u2066", tags("a"), "\u200b\u202e"])
def test_hostile_repetition_is_stripped(piece):
    assert strip_hidden("a" + piece * 30_000 + "z") == "az"
