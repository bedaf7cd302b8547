"""Find the files that this command's own output goes to, as in `verify | tee out.txt`."""

import contextlib
import os
import stat
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from warmstart.evidence.litter import SOURCE

Identity = tuple[int, int]


def holding_output(top: Path, paths: Collection[str]) -> Iterator[str]:
    """Those of `paths` that this process, or on Linux its pipeline, has open for writing."""
    candidates = [path for path in paths if not path.endswith(SOURCE)]
    files: list[Path | int] = [1, 2, *_of_pipeline()] if candidates else []
    outputs = set(map(_identity, files)) - {None}
    return (path for path in candidates if _identity(top / path) in outputs)


def _of_pipeline() -> Iterator[Path]:
    """A shell puts the commands of a pipeline in one process group."""
    if sys.platform != "linux":
        return
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(process.name)) == os.getpgrp():
                links = (process / "fd").iterdir()
                yield from (link for link in links if _is_for_writing(link))


def _is_for_writing(link: Path) -> bool:
    return os.path.lexists(link) and bool(link.lstat().st_mode & stat.S_IWUSR)


def _identity(file: Path | int) -> Identity | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
