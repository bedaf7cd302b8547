"""Plan the template's changes to the files that it seeded and the project has owned since.

Copier leaves those alone. Each is merged three ways: as it was rendered, as it is, and as the new
revision renders it.
"""

import re
import tempfile
from pathlib import Path

from warmstart.config import Paths
from warmstart.git.repo import Repo
from warmstart.rules.content import ROUTINE_SECTION
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.template import Rendering
from warmstart.text.lines import newline_of


def refresh_routine(plan: Plan, path: str, old: Rendering, new: Rendering) -> bool:
    """Replace the marked section of `AGENTS.md`. Return whether an edit in it is now a conflict."""
    text = _read(plan, path)
    ours = _routine_section(text)
    base = _routine_section(old.files[Paths().agents].decode())
    theirs = _routine_section(new.files[Paths().agents].decode())
    if not ours or theirs.split() in (base.split(), ours.split()):
        return False
    is_edited = ours.split() != base.split()  # a formatter's white space is no edit
    if is_edited:
        # Once the rest is up to date, a merge without a base puts markers around the edits alone.
        theirs = _merge(plan.repo, _merge(plan.repo, ours, base, theirs, "--ours"), "", theirs)
    _write(plan, path, text.replace(ours, theirs))
    return "\n<<<<<<< " in theirs


def refresh_script(plan: Plan, path: str, old: Rendering, new: Rendering) -> None:
    """Merge the template's changes into the seeded `init.sh`. The project's own edits win."""
    base, theirs = (each.files[Paths().init].decode() for each in (old, new))
    if base == theirs or not (ours := _read(plan, path)):
        return
    merged = _merge(plan.repo, ours, base, theirs, "--ours")
    _write(plan, path, merged)
    if merged != _merge(plan.repo, ours, base, theirs):
        plan.notes.append(f"In {path}, your lines stay where the template has changed them too.")


def _routine_section(text: str) -> str:
    found = re.search(ROUTINE_SECTION, text)
    return found[0] if found else ""


def _merge(repo: Repo, ours: str, base: str, theirs: str, *options: str) -> str:
    """Return a three-way merge, with conflict markers unless `options` pick a side."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, text in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(text.encode())
        labels = ("-L", "before updating", "-L", "last update", "-L", "after updating")
        style = ("-c", "merge.conflictStyle=merge")
        repo.try_git(*style, "merge-file", *labels, *options, *map(str, files))
        return files[0].read_bytes().decode()


def _read(plan: Plan, path: str) -> str:
    """Return a file's text with LF line endings, as the template has them."""
    return plan.read_text(path).replace("\r\n", "\n")


def _write(plan: Plan, path: str, text: str) -> None:
    """Plan a text that `_read` gave, in the file's own encoding and line endings."""
    plan.write_text(path, text.replace("\n", newline_of(plan.read_text(path))))
