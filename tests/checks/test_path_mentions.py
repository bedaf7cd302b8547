"""Test which paths a line names, and whether it allows for their absence."""

import pytest

from warmstart.checks.stale_path import allows_absence, find_path_mentions


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("See `src/app.py`, then lib/db.rs.", {"src/app.py", "lib/db.rs"}),
        ("**src/app.py**:12 and `tests/a.py::test_b`", {"src/app.py", "tests/a.py"}),
        ("Run `sh ./bin/check` from `web/`", {"bin/check", "web"}),
        ("`Makefile`, `.env` and @docs/style.md", {"Makefile", ".env", "docs/style.md"}),
        ("`src/api/**/*.py`, `src/<name>/mod.rs`, `*.py`", {"src/api", "src"}),
        ("[plan](../plan%20b.md#top), [code](/src/app.py)", {"docs/plan b.md", "src/app.py"}),
        ("`../../src/app.py`", {"src/app.py"}),
        ("`app/[id]/my page.tsx`", {"app/[id]/my page.tsx"}),
        ("修复src/app.py的错误", {"src/app.py"}),
    ],
)
def test_paths_are_found_however_they_are_written(line, paths):
    assert paths <= {
        mention.path for mention in find_path_mentions("docs/handoffs/a.md", [line], [1])
    }


@pytest.mark.parametrize(
    "line",
    [
        "│   ├── server/   # under web",
        "Read and/or write, e.g. in version 1.2.3, with `build` and `test`.",
        "https://example.com/src/app.py and [docs](https://example.com/a.md)",
        "`/etc/app.conf`, `~/.config/app`, `$HOME/a.py`, `../other/a.py`, `.git/hooks/x`",
    ],
)
def test_these_name_nothing_in_the_repository(line):
    assert list(find_path_mentions("AGENTS.md", [line], [1])) == []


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
