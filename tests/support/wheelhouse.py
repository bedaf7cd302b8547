"""The installed distributions as wheels, so that real pip can install warmstart offline.

Each wheel has its distribution's true metadata, but for content only a path to links to the
installed code. So pip resolves for real, and an undeclared dependency is missing.
"""

import re
import zipfile
from importlib.metadata import distributions

WHEEL = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build(folder):
    """Fill `folder`, and return it for PIP_FIND_LINKS. `code/pip` in it holds pip alone."""
    for each in distributions():
        name = re.sub(r"[-_.]+", "_", each.name).lower()
        code = folder / "code" / name
        if name not in ("warmstart", "setuptools") and not code.exists():
            _link(each, code)
            if name != "pip":
                _pack(each, f"{name}-{each.version}", code, folder)
    return folder


def _link(distribution, code):
    code.mkdir(parents=True)
    for top in {file.parts[0] for file in distribution.files or ()}:
        if top not in ("..", "__pycache__") and not top.endswith((".dist-info", ".pth")):
            (code / top).symlink_to(distribution.locate_file(top))


def _pack(distribution, stem, code, folder):
    files = {
        f"{code.name}.pth": f"{code}\n",
        f"{stem}.dist-info/METADATA": distribution.read_text("METADATA"),
        f"{stem}.dist-info/entry_points.txt": distribution.read_text("entry_points.txt") or "",
        f"{stem}.dist-info/WHEEL": WHEEL,
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{name},,\n" for name in (*files, record))
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
