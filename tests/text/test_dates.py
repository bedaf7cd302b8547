import time
from datetime import date, datetime

import pytest

from warmstart.errors import WarmstartError
from warmstart.text.dates import format_moment, parse_since


@pytest.mark.parametrize("text", ["2026-03-01", "2026-03-01 09:30"])
def test_a_date_is_in_local_time_and_a_day_starts_at_midnight(text):
    assert parse_since(text) == datetime.fromisoformat(text).timestamp()
    assert format_moment(parse_since(text)) == text


def test_a_zone_is_kept():
    assert parse_since("1970-01-02T00:00:00Z") == parse_since("1970-01-02T02:00+02:00") == 86400


@pytest.mark.parametrize(
    ("text", "days"),
    [("3 weeks ago", 21), ("3.weeks", 21), ("3w", 21), ("Last  week", 7), ("48 hours", 2)],
)
def test_a_length_of_time_counts_back_from_now(text, days):
    assert parse_since(text) == pytest.approx(time.time() - days * 86400, abs=3700, rel=0)


def test_a_weekday_is_the_latest_one():
    today = date.today()
    names = {today.strftime("%A"): 0, today.strftime("last %A"): 7, "yesterday": 1}
    assert {name: (today - date.fromtimestamp(parse_since(name))).days for name in names} == names


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soon",
        "3 weaks ago",
        "2026-02-30",
        "03/01/2026",
        "3m",
        "main",
        "9" * 30 + "d",
        "9999-01-01",
    ],
)
def test_anything_else_is_an_error(text):
    with pytest.raises(WarmstartError, match="give a past date"):
        parse_since(text)
