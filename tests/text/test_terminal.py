import pytest

from warmstart.text.terminal import abbreviate_list, display_width, strip_ansi


@pytest.mark.parametrize(
    "output",
    [
        "\x1b[1;32mok\x1b(B\x1b[m\n",
        "\x1b]8;;file:///a.py\x1b\\ok\x1b]8;;\x07\n",
        "ok\x1b]0;a title that was cut short\n",
    ],
)
def test_escape_sequences_are_stripped(output):
    assert strip_ansi(output) == "ok\n"


def test_wide_characters_take_two_columns_and_accents_none():
    assert display_width("完了 e\u0301") == 6


def test_a_long_list_ends_in_a_count():
    assert abbreviate_list(list("abcd")) == "a, b, c, d"
    assert abbreviate_list(list("abcde")) == "a, b, c and 2 more"
