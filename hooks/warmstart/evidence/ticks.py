"""Compare code apart from the ticks in a handoff's plan file.

A fingerprint covers every byte of the plan, so that any clone can check it. To compare code with
a run, the plan is therefore first put back to the tested version, if only its ticks differ.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping

from warmstart.errors import WarmstartError
from warmstart.git.fingerprint import EditedTree
from warmstart.git.repo import LINK_MODE, Repo, TreeEntry
from warmstart.git.snapshots import WorkTree
from warmstart.logbook.store import Logbook

PLAN_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".json")

_JSON_TICK = r'(?P<key>"(?:passes|status)"\s*:)\s*(?:true|false|"[^"\n]*")'


def unticked_digest(data: bytes) -> str:
    """Hash a plan without its ticks and white space. Return "" if it has nothing to tick."""
    from warmstart.logbook.plan_file import STEP_START  # an ordinary commit does not need it

    text = data.decode(errors="surrogateescape")
    unticked, ticks = re.subn(f"{STEP_START}|{_JSON_TICK}", r"\g<before>\g<key>", text)
    words = unticked.encode(errors="surrogateescape").split()
    return hashlib.sha1(b"".join(words)).hexdigest()[:12] if ticks else ""


def unticked_digests(repo: Repo, files: Mapping[str, TreeEntry | None]) -> dict[str, str]:
    """Return the unticked digest of each of these files on disk that could be a plan, by blob id.

    Git does not hold the text of an uncommitted file, so it cannot be compared later.
    """
    digests = {
        entry.oid: unticked_digest(_read_from_disk(repo, path))
        for path, entry in files.items()
        if entry and path.lower().endswith(PLAN_SUFFIXES)
    }
    return {oid: digest for oid, digest in digests.items() if digest}


def _read_from_disk(repo: Repo, path: str) -> bytes:
    try:
        return WorkTree(repo).read(path) or b""
    except (OSError, WarmstartError):
        return b""


def with_earlier_ticks(
    logbook: Logbook, tree: EditedTree, plan: str, oids: Iterable[str], digests: Mapping[str, str]
) -> list[EditedTree]:
    """Return `tree` with each of these versions of its plan that differs from it only in ticks.

    `tree` is the code of the logbook's snapshot. `digests` stands in for blobs that git lacks.
    """
    repo = logbook.repo
    entry = tree.entry(repo, plan)
    if not entry or entry.mode == LINK_MODE or not (others := {*oids} - {entry.oid}):
        return []
    digest = unticked_digest(logbook.snapshot.read(plan) or b"")
    return [
        tree.plus({plan: entry._replace(oid=oid)})
        for oid in others
        if digest and digest == (digests.get(oid) or _digest_of_blob(repo, oid))
    ]


def _digest_of_blob(repo: Repo, oid: str) -> str:
    blob = repo.read_object(oid)
    return unticked_digest(blob.data) if blob else ""
