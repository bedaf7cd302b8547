import pytest

from warmstart.rules.stale_path import mentions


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
    assert paths <= {each.path for each in mentions("docs/handoffs/a.md", [line], [1])}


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
    assert list(mentions("AGENTS.md", [line], [1])) == []
