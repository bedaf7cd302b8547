import subprocess
import sys

import pytest

from warmstart.files import write_lock

WRITER = """
import sys
from warmstart import files
files._LOCK_TIMEOUT_SECONDS = 0.1
if sys.argv[3:]:
    files._flock = lambda *_: False  # as on Windows
with files.write_lock(*sys.argv[1:3]):
    print("filelock" in sys.modules)
"""


def write(*args):
    return subprocess.run([sys.executable, "-c", WRITER, *args], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "folder", "without_flock"),
    [("a/lock", "b", ()), ("b/lock", "a", ()), ("a/lock", "a", ("yes",))],
)
def test_either_lock_keeps_a_second_writer_out(tmp_path, file, folder, without_flock):
    (tmp_path / "b").mkdir()
    args = (tmp_path / file, tmp_path / folder, *without_flock)
    with write_lock(tmp_path / "a/lock", tmp_path / "a"):
        assert "another warmstart has held" in write(*args).stderr
    assert write(*args).stdout == f"{bool(without_flock)}\n"
