"""Formats drift: any value of any record may turn out to be of another type."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.session_databases import DATABASE_FORMATS, FORMATS, save_tables
from support.sessions import LINE_FORMATS
from support.transcripts import save
from warmstart.cli.cost import costs_json, costs_text
from warmstart.transcripts.cost import transcript_costs
from warmstart.transcripts.usage import latest_usage

ODD = [None, True, -1, 1.5, 2**62, float("nan"), float("inf"), "", "7", "0001-01-01", "a\0b"]
NESTED = st.sampled_from([[], {}, [[]], [None, 1], [{}], {"type": []}, {"text": 1}, ["\ud800"]])


def container_keys(value):
    """Yield every container in `value`, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in keys:
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from container_keys(value[key])


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=20)
@given(changes=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD) | NESTED), min_size=12))
def test_wrong_types_never_crash(tmp_path_factory, kind, changes):
    data = json.loads(json.dumps({**LINE_FORMATS, **DATABASE_FORMATS}[kind]("/app")))
    rows = data if kind in LINE_FORMATS else [row for table in data.values() for row in table]
    spots = [spot for row in rows for spot in container_keys(row)]
    for index, value in changes:
        container, key = spots[index % len(spots)]
        container[key] = value
    path = (save if kind in LINE_FORMATS else save_tables)(tmp_path_factory.mktemp("x") / "s", data)

    use = latest_usage(path)
    assert use is None or (type(use.tokens) is int and use.tokens > 0)
    if kind in LINE_FORMATS:  # the changes may have hit every key that tells the format
        save(path, [*data, *LINE_FORMATS[kind]("/app")])
    costs = transcript_costs([path])
    assert costs_text(costs)
    assert json.dumps(costs_json(costs), allow_nan=False)
