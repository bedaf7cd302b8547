"""Every handoff that there is or was: in the tree, in the archive, on a branch or in history."""

from collections.abc import Iterable
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git.changes import RAW, take_change
from warmstart.logbook.archive import folded
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.rules.finding import command
from warmstart.text.encoding import decode

ALL_BRANCHES = ("--branches", "--remotes", "--tags")


class Known(NamedTuple):
    """One handoff. `commit` last changed it, and is set only for one that git alone still has."""

    id: str
    path: str
    text: str
    commit: str = ""


class Version(NamedTuple):
    """The last version of a file, and the commit that made it."""

    commit: str
    blob: str


def in_tree(logbook: Logbook) -> list[Known]:
    """The folded handoffs, the progress file and the branches' files."""
    paths = [logbook.config.paths.progress, *logbook.handoff_paths()]
    files = [Known(handoff_id(path), path, text) for path in paths if (text := logbook.text(path))]
    return [*(Known(*entry) for entry in folded(logbook)), *files]


def in_history(logbook: Logbook, paths: dict[str, Version]) -> list[Known]:
    """The handoffs at `paths`, as `versions` gives them. An unreadable one is passed over."""
    found = []
    for path, version in paths.items():
        blob = logbook.repo.read_object(version.blob)
        try:
            text = decode(blob.data if blob else b"", path)
        except WarmstartError:
            continue
        found.append(Known(handoff_id(path), path, text, version.commit))
    return found


def versions(logbook: Logbook, commits: int = -1) -> dict[str, Version]:
    """The branches' handoffs that the newest `commits` wrote, on any branch; by default, all."""
    repo, folder = logbook.repo, logbook.config.paths.handoffs
    heads = f"{repo.git('rev-parse', *ALL_BRANCHES)}\n{repo.head or ''}".split()

    def compute() -> dict[str, Version]:
        asked = "".join(f"{head}\n" for head in heads).encode()
        listed = repo.git("rev-list", f"--max-count={commits}", "--stdin", input=asked)
        options = ("--stdin", "--root", *RAW, "--no-renames", "--diff-filter=AM")
        words = iter(repo.paths("diff-tree", *options, "--", folder, input=f"{listed}\n".encode()))
        found: dict[str, Version] = {}
        for word in words:
            if not word.startswith(":"):
                commit = word
            elif logbook.kind((change := take_change(word, words)).path) == "handoff":
                found.setdefault(change.path, Version(commit, change.oid))
        return found

    key = f"{folder} {commits} {repo.is_shallow} {heads}"
    stored = repo.cache.remember("versions", key, compute) if heads else {}
    progress = logbook.config.paths.progress
    return {path: Version(*row) for path, row in stored.items() if path != progress}


def choose(logbook: Logbook, ids: Iterable[str], wanted: str, *again: str) -> str | None:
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
            f"give more of the id, as in: {command(logbook.repo, *again, found[0])}",
        )
    return found[0] if found else None
