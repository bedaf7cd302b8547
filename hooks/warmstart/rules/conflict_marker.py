"""`conflict-marker`: no merge was left half done."""

import re
from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding, typed_path

# A line of `=` alone may underline a heading, so only the outer markers are looked for.
MARKER = r"(<{7}|>{7})(?: |$)"
IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
# The first part drops the common ancestor, which `merge.conflictStyle` may show as a third side.
KEEP_BOTH = (
    r"-e '/^||||||| /,/^=======/d' -e '/^<<<<<<</,/^>>>>>>>/{/^[<=>]\{7\}/d;}' -e '/^>>>>>>>/d'"
)


def check(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each conflict. In a code fence it is an example, except during a merge."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    from warmstart.logbook.document import parse, split_lines

    merging = any((repo.git_dir / name).exists() for name in IN_PROGRESS)
    examples = set() if merging else parse(text).fenced
    file, backup = typed_path(repo, path), typed_path(repo, f"{path}.conflict")
    fix = f"sed -i.conflict {KEEP_BOTH} {file} && rm {backup} && git add {file}"
    opened = False
    for number, line in enumerate(split_lines(text), start=1):
        if number not in examples and re.match(MARKER, line.rstrip("\r\n")):
            if not opened or line[0] == "<":
                message = "a merge conflict is unresolved; the fix keeps both sides"
                yield Finding("conflict-marker", path, number, message, fix)
            opened = line[0] == "<"
