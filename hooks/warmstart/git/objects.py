"""Reading git objects, through one process however many there are."""

import os
import re
import subprocess
from collections.abc import Callable
from typing import NamedTuple

TREE, LINK, SUBMODULE, EXECUTABLE = "40000", "120000", "160000", "100755"
READ_LIMIT = 4 << 20  # well past the largest file that the logbook accepts


class Object(NamedTuple):
    """A blob, tree, commit or tag. A blob is cut off at `READ_LIMIT` bytes."""

    oid: str
    type: str
    data: bytes


class Entry(NamedTuple):
    """What a tree holds under one name."""

    mode: str
    oid: str


class ObjectReader:
    """A `git cat-file --batch` that lives as long as this object."""

    _process: "subprocess.Popen[bytes] | None" = None

    def __init__(self, start: Callable[[], "subprocess.Popen[bytes]"]) -> None:
        self._start = start
        self._process = start()

    def read(self, spec: str) -> Object | None:
        """The object that `spec` names, such as `HEAD:README.md`, if there is one."""
        if "\n" in spec or "\0" in spec:
            return None
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        process.stdin.write(os.fsencode(spec) + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if not header:  # some names, such as `@{upstream}` where there is none, make git exit
            self.close()
        if not header or not header[-1].isdigit():
            return None
        oid, kind, size = header[0].decode(), header[1].decode(), int(header[2])
        if kind == "blob" and size > READ_LIMIT:
            data = process.stdout.read(READ_LIMIT)
            self.close()
            return Object(oid, kind, data)
        return Object(oid, kind, process.stdout.read(size + 1)[:-1])

    def close(self) -> None:
        """End the process. The next read starts another."""
        if self._process:
            with self._process:
                self._process = None

    __del__ = close


def parse_tree(tree: Object) -> dict[str, Entry]:
    """The entries of a tree object, by name."""
    entry = rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree.oid) // 2)
    return {
        os.fsdecode(name): Entry(mode.decode(), oid.hex())
        for mode, name, oid in re.findall(entry, tree.data)
    }
