"""Tell the untracked files that tests write from the ones that people write."""

import os
from collections.abc import Iterable
from pathlib import Path

from warmstart.evidence.records import Record

# Nothing says who wrote a file. One of these is taken for litter only on stronger evidence.
SOURCE = (
    ".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".dart", ".erl", ".ex", ".exs", ".fs", ".go", ".h",
    ".hpp", ".hs", ".java", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".pm",
    ".py", ".rb", ".rs", ".scala", ".sh", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig",
)  # fmt: skip

Times = dict[str, int]


def file_times(top: Path, paths: Iterable[str]) -> Times:
    """When each file was last written; 0 if it is gone."""
    return {path: _time(top, path) for path in paths}


def known_litter(top: Path, records: list[Record]) -> frozenset[str]:
    """What earlier runs wrote, less any source file that someone has written to since."""
    left = {path: time for record in reversed(records) for path, time in record.litter.items()}
    return frozenset(
        path for path in left if not path.endswith(SOURCE) or _time(top, path) in (0, left[path])
    )


def litter_of_run(top: Path, records: list[Record], before: Times, created: Iterable[str]) -> Times:
    """The litter after a run. `before` holds the untracked files as the run found them."""
    earlier = {path for record in records for path in record.litter}
    written = (
        path
        for path in before
        if _time(top, path) != before[path] and (path in earlier or not path.endswith(SOURCE))
    )
    return file_times(top, {*created, *written, *(known_litter(top, records) & before.keys())})


def _time(top: Path, path: str) -> int:
    try:
        return abs(os.lstat(os.path.join(top, path)).st_mtime_ns)
    except (OSError, ValueError):
        return 0
