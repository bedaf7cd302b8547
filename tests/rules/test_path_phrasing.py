import pytest

from warmstart.rules.stale_path import allows_absence


@pytest.mark.parametrize(
    "line",
    [
        "1. Delete `a.py` once nothing imports it",
        "Remove `b.py` and `a.py`",
        "1. Create `a.py`",
        "The parser (was `a.py`) is strict",
        "Moved from `a.py`",
        "`a.py` has been removed",
        "If `a.py` exists, read it",
        "- `a.py` — temporary, for one run",
        "- Added `a.py` for paging",
        "- [x] Page `a.py`",
        "- 2026-12-25: paging in `a.py`",
        "删除 `a.py`",
    ],
)
def test_these_allow_for_the_path_being_gone(line):
    assert allows_absence(line, "a.py")


@pytest.mark.parametrize(
    "line",
    [
        "Routes are in `a.py`",
        "1. Remove the debug print from `a.py`",
        "Move the helper into `a.py`",
        "Create a route in `a.py`",
        "Delete the cache. Then run `a.py`",
        "`tools/remove.py` calls `a.py`",
        "| `a.py` | Deletes old rows |",
    ],
)
def test_these_count_on_the_path(line):
    assert not allows_absence(line, "a.py")
