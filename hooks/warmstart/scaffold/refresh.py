"""Plan the template's changes to the files that it seeded and the project has owned since.

Copier leaves those alone. Each is merged three ways: as it was rendered, as it is, and as the new
revision renders it.
"""

import difflib
import re
import tempfile
from pathlib import Path

from warmstart.config import CONFIG_PATH, Paths
from warmstart.git.repo import Repo
from warmstart.logbook.file_budget import ROUTINE_SECTION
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


def refresh_seeded_lines(
    plan: Plan, path: str, seeded: str, old: Rendering, new: Rendering
) -> None:
    """Reword or delete the lines that still read as they were seeded, as the template has.

    No line is added, since the file may be the team's own. The marked section is not touched.
    """
    base, theirs = (
        re.sub(ROUTINE_SECTION, "", each.files.get(seeded, b"").decode()).splitlines(keepends=True)
        for each in (old, new)
    )
    text = before = _read(plan, path)
    for kind, start, end, first, last in difflib.SequenceMatcher(a=base, b=theirs).get_opcodes():
        was, now = "".join(base[start:end]), "".join(theirs[first:last])
        if kind in ("replace", "delete") and theirs and was.strip() and text.count(f"\n{was}") == 1:
            text = text.replace(f"\n{was}", f"\n{now}")
    if text != before:
        _write(plan, path, text)


def refresh_file(plan: Plan, path: str, seeded: str, old: Rendering, new: Rendering) -> None:
    """Merge the template's changes to `seeded` into a file. The project's own edits win."""
    base, theirs = (each.files[seeded].decode() for each in (old, new))
    if base == theirs or not (ours := _read(plan, path)):
        return
    merged = _merge(plan.repo, ours, base, theirs, "--ours")
    _write(plan, path, merged)
    if merged != _merge(plan.repo, ours, base, theirs):
        plan.notes.append(f"In {path}, your lines stay where the template has changed them too.")


def add_config_comments(plan: Plan, new: Rendering) -> None:
    """Append the seeded config's comments on settings that the project's config has never had.

    Git's history tells a new comment from a deleted one, even after an earlier release's `update`.
    """
    if not (text := _read(plan, CONFIG_PATH)) or plan.repo.is_shallow:
        return
    known = text + plan.repo.git("log", "-p", "--format=", "--no-color", "--", CONFIG_PATH)
    for block in new.files[CONFIG_PATH].decode().split("\n\n"):
        setting = re.fullmatch(r"(?:#.*\n)*?# ([a-z_]+:).*(?:\n#.*)*\n?", block)
        if setting and setting[1] not in known:
            text = f"{text.rstrip()}\n\n{block.rstrip()}\n"
            _write(plan, CONFIG_PATH, text)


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
