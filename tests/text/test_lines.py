import codecs

import pytest

from warmstart.errors import WarmstartError
from warmstart.text.lines import MAX_BYTES, decode_file, encode_like

TEXT = "# Progress\r\n\nÉtape 完了\n"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
    ],
)
def test_text_comes_out_the_same_and_goes_back_as_it_was(mark, encoding):
    data = mark + TEXT.encode(encoding)
    assert decode_file(data, "a.md") == TEXT
    assert encode_like(TEXT, like=data) == data


def test_a_new_file_is_plain_utf8():
    assert encode_like("é", like=None) == b"\xc3\xa9"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.md is a binary file"),
        ("one\ncafé\n".encode("cp1252"), "a.md:2: byte 0xe9 is not valid UTF-8"),
        (codecs.BOM_UTF16_LE + b"a\0b", "a.md:1: byte 0x62 is not valid UTF-16-LE"),
        (codecs.BOM_UTF8 + b"a\nb\n\xe9", "a.md:3: byte 0xe9 is not valid UTF-8"),
        (codecs.BOM_UTF16_BE + b"\0\n\xdc\0", "a.md:2: byte 0xdc is not valid UTF-16-BE"),
        (b"one\0two", "a.md is a binary file"),
        (b"a" * (MAX_BYTES + 1), "a.md is larger than the limit of 2 MB"),
    ],
    ids=["binary", "cp1252", "cut short", "after a mark", "big-endian", "NUL", "too large"],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(WarmstartError, match=cause):
        decode_file(data, "a.md")


def test_bytes_from_the_command_line_that_were_not_utf8_are_refused():
    with pytest.raises(WarmstartError, match="not valid Unicode"):
        encode_like("caf\udce9", like=None)
