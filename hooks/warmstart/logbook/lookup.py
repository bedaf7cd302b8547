"""Every handoff that there is or was: in the tree, in the archive, on a branch or in history."""

from collections.abc import Iterable
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.git.history import RAW, take_change
from warmstart.logbook.store import Logbook, folded, handoff_id
from warmstart.text.lines import decode

ALL_BRANCHES = ("--branches", "--remotes", "--tags")


class StoredHandoff(NamedTuple):
    """One handoff. `commit` last changed it, and is set only for one that git alone still has."""

    id: str
    path: str
    text: str
    commit: str = ""


class LastVersion(NamedTuple):
    """The last version of a file, and the commit that made it."""

    commit: str
    blob: str


def in_tree(logbook: Logbook) -> list[StoredHandoff]:
    """The folded handoffs, the progress file and the branches' files."""
    paths = [logbook.config.paths.progress, *logbook.handoff_paths()]
    files = [
        StoredHandoff(handoff_id(path), path, text)
        for path in paths
        if (text := logbook.text(path))
    ]
    return [*(StoredHandoff(*entry) for entry in folded(logbook)), *files]


def in_history(logbook: Logbook, paths: dict[str, LastVersion]) -> list[StoredHandoff]:
    """The handoffs at `paths`, as `versions` gives them. An unreadable one is passed over."""
    found = []
    for path, version in paths.items():
        blob = logbook.repo.read_object(version.blob)
        try:
            text = decode(blob.data if blob else b"", path)
        except WarmstartError:
            continue
        found.append(StoredHandoff(handoff_id(path), path, text, version.commit))
    return found


def versions(logbook: Logbook, commits: int = -1) -> dict[str, LastVersion]:
    """The branches' handoffs that the newest `commits` wrote, on any branch; by default, all."""
    repo, folder = logbook.repo, logbook.config.paths.handoffs
    heads = f"{repo.git('rev-parse', *ALL_BRANCHES)}\n{repo.head or ''}".split()

    def compute() -> dict[str, LastVersion]:
        asked = "".join(f"{head}\n" for head in heads).encode()
        listed = repo.git("rev-list", f"--max-count={commits}", "--stdin", input=asked)
        options = ("--stdin", "--root", *RAW, "--no-renames", "--diff-filter=AM")
        words = iter(repo.git_z("diff-tree", *options, "--", folder, input=f"{listed}\n".encode()))
        found: dict[str, LastVersion] = {}
        for word in words:
            if not word.startswith(":"):
                commit = word
            elif logbook.kind((change := take_change(word, words)).path) == "handoff":
                found.setdefault(change.path, LastVersion(commit, change.oid))
        return found

    key = f"{folder} {commits} {repo.is_shallow} {heads}"
    stored = repo.cache.get_or_compute("versions", key, compute) if heads else {}
    progress = logbook.config.paths.progress
    return {path: LastVersion(*row) for path, row in stored.items() if path != progress}


def resolve_id(logbook: Logbook, ids: Iterable[str], wanted: str, *again: str) -> str | None:
    """The id that `wanted` is, begins or ends, or whose branch it names. Several are an error.

    `again` is the command to which the error's fix gives a whole id.
    """
    ids = sorted(set(ids), reverse=True)
    found = (
        [name for name in ids if name == wanted]
        or [name for name in ids if name.startswith(wanted) or name.endswith(wanted)]
        or [name for name in ids if f"-{wanted}-" in name]
    )
    if len(found) > 1:
        raise WarmstartError(
            f"{wanted!r} fits {len(found)} ids: {', '.join(found[:5])}{', …' * (len(found) > 5)}",
            f"give more of the id, as in: {warmstart_command(logbook.repo, *again, found[0])}",
        )
    return found[0] if found else None
