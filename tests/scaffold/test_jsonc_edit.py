import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.scaffold.jsonc_edit import parse_jsonc, rewrite_jsonc

WORDS = st.sampled_from(["a", "b", "// c", "/* d */", 'é"\\', ",]"])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 2, "\t"]))
def test_plain_json_stays_plain_json(old, new, indent):
    assert json.loads(rewrite_jsonc(json.dumps(old, indent=indent), new)) == new


@given(VALUES, VALUES)
def test_comments_on_every_line_do_not_mislead(old, new):
    text = "".join(f'{line} // "a", ]\n' for line in json.dumps(old, indent=2).split("\n"))
    assert parse_jsonc(text) == old
    assert parse_jsonc(rewrite_jsonc(text, new)) == new


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ('{\n\t"a": 1 // x\n}', {"a": 1, "b": [2]}, '{\n\t"a": 1, // x\n\t"b": [\n\t\t2\n\t]\n}'),
        ('{\r\n    "a": 1,\r\n}', {"a": 1, "b": 2}, '{\r\n    "a": 1,\r\n    "b": 2,\r\n}'),
        ('{"a":1.0,"b":["\\u00e9"]}', {"a": 1, "b": ["é", 3]}, '{"a":1.0,"b":["\\u00e9", 3]}'),
        ("\ufeff{}\n", {"a": 1}, '\ufeff{\n  "a": 1\n}\n'),
        ("{ // none yet\n}", {"a": 1}, '{ // none yet\n  "a": 1\n}'),
        ("[\n  1, // one\n  2\n]", [1], "[\n  1 // one\n]"),
        ("[\n  1,\n  /* two */ 2\n]", [2], "[\n  /* two */ 2\n]"),
        ('{"a": 1, "a": 2}', {"a": 3}, '{"a": 1, "a": 3}'),
    ],
)  # fmt: skip
def test_only_what_must_change_does(before, value, after):
    assert rewrite_jsonc(before, value) == after


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', "{a: 1}", "[1 2]", "[,]", "{} {}", "{} /*"])
def test_broken_text_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        parse_jsonc(text)
