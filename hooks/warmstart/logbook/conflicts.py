"""Find unresolved merge conflicts in a logbook file, and say which side to keep."""

import re
import shlex
from collections.abc import Iterator

from warmstart.fixes import shell_path
from warmstart.git import refs
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.finding import Finding
from warmstart.logbook.store import Logbook
from warmstart.text.lines import lines_with_endings

# A line of `=` alone may underline a heading, so only the outer markers are looked for.
_CONFLICT_MARKER = r"(<{7}|>{7})(?: |$)"
# sed arguments. The first drops the common ancestor, which `merge.conflictStyle` may show.
_KEEP_BOTH_SIDES = (
    r"-e '/^||||||| /,/^=======/d' -e '/^<<<<<<</,/^>>>>>>>/{/^[<=>]\{7\}/d;}' -e '/^>>>>>>>/d'"
)


def check_conflict_markers(logbook: Logbook, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each merge conflict.

    Markers in a code fence are taken for an example, except during a merge.
    """
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    from warmstart.format.document import parse_document  # slow to import

    merging = any(name != "bisect" for name in logbook.repo.operations_in_progress())
    fenced_lines = set() if merging else parse_document(text).fenced
    in_conflict = False
    for number, line in enumerate(lines_with_endings(text), start=1):
        if number not in fenced_lines and re.match(_CONFLICT_MARKER, line.rstrip("\r\n")):
            if not in_conflict or line[0] == "<":
                yield Finding("conflict-marker", path, number, *_conflict_advice(logbook, path))
            in_conflict = line[0] == "<"


def _conflict_advice(logbook: Logbook, path: str) -> tuple[str, str]:
    """Return the message and the fix for a conflict.

    In a landed handoff one side is out of date, and keeping it would reopen closed items.
    """
    repo, problem = logbook.repo, "a merge conflict is unresolved; the fix"
    file, backup = shell_path(repo, path), shell_path(repo, f"{path}.conflict")
    for rev, description in _latest_versions(logbook, path):
        text = Commit(repo, repo.resolve(rev)).read(path)
        if text and b"<<<<<<<" not in text:
            return f"{problem} takes {description}", f"git checkout {shlex.quote(rev)} -- {file}"
    fix = f"sed -i.conflict {_KEEP_BOTH_SIDES} {file} && rm {backup} && git add {file}"
    return f"{problem} keeps both sides", fix


def _latest_versions(logbook: Logbook, path: str) -> Iterator[tuple[str, str]]:
    """Yield and describe the commits whose version of a handoff should win, the best first.

    A handoff that two commits have added was squashed, if only into an integration branch.
    """
    repo = logbook.repo
    if path not in logbook.handoff_paths():
        return
    for base in reversed(refs.base_branches(repo, logbook.config.base_branches)):  # remote first
        yield base.short_name, f"the version that landed on {base.short_name}"
    log = ("log", "--branches", "--remotes", "--full-history", "--no-renames", "--format=%at %H")
    added = repo.git(*log, "-s", "--diff-filter=A", "--", path).splitlines()
    if len(added) > 1 and path != current_branch_state(logbook).own:
        rows = map(str.split, repo.git(*log, "--no-merges", "--", path).splitlines())
        times = {oid: int(time) for time, oid in rows}
        # Within one second, the one with more done is the later: other fields can shrink.
        done = {oid: logbook.at(Commit(repo, oid)).handoff(path).texts("done") for oid in times}
        oid = max(times, key=lambda oid: (times[oid], len(done[oid]), oid))
        yield oid[:12], f"the latest version, that of commit {oid[:7]}"
