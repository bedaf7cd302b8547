"""Folding landed handoffs into the progress file, the decision log and the archive."""

import shlex
from typing import NamedTuple

from warmstart.actions.editor import editing, new_id, save
from warmstart.actions.folding import Folding
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.changes import uncommitted
from warmstart.git.history import log
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, in_order, locate, on_base
from warmstart.logbook.drift import measure
from warmstart.logbook.store import Logbook
from warmstart.tokens.count import exceeds


class Tidied(NamedTuple):
    """The files that were written, with their text before and after, and the handoffs folded."""

    written: dict[str, tuple[str, str]]
    folded: list[str]
    notes: list[str]


def tidy(repo: Repo, dry_run: bool = False) -> Tidied:
    """Fold what has landed. Away from an up-to-date base, only trim the progress file."""
    with editing(repo) as logbook:
        branch, progress = locate(logbook), logbook.config.paths.progress
        budget = logbook.config.budgets.handoff
        obstacle = _obstacle(logbook, branch)
        if obstacle and not exceeds(logbook.text(progress) or "", budget):
            raise obstacle
        changes = uncommitted(repo)
        landed = [] if obstacle else _landed(logbook, {change.path for change in changes})
        newest = measure(logbook, on_base(logbook, branch.name, repo.head), changes).path
        files = Folding(logbook, landed, newest or next(reversed(landed), None)).result()
        written = {
            p: (logbook.text(p) or "", text) for p, text in files.items() if text is not None
        }
        notes = [f"folded nothing: {obstacle.cause}"] if obstacle else []
        if exceeds(files.get(progress) or logbook.text(progress) or "", budget):
            notes.append(f"{progress} is still over its budget: shorten it by hand")
        if not dry_run:
            _write(logbook, files)
        return Tidied(written, landed, notes)


def _obstacle(logbook: Logbook, branch: Branch) -> WarmstartError | None:
    """A branch with no commits of its own will do, for a base that only takes pull requests."""
    repo = logbook.repo
    bases = refs.branches(repo, logbook.config.base_branches)
    names = [branch.name] if branch.is_base else [ref.name for ref in bases if ref.oid == repo.head]
    if not names:
        base = next((ref.label for ref in bases), "main")
        cause = "tidy runs on a base branch, or on a new branch that has just left one"
        # Not the base itself, which another work tree may have checked out.
        fix = ("git", "switch", "--no-track", "-c", f"tidy-{new_id()}", base)
        return WarmstartError(cause, shlex.join(fix))
    for ref in _without_forks(bases):
        if ref.name in names and repo.head and log(repo, [ref.oid, f"^{repo.head}"], "-1"):
            cause = f"{ref.label} has commits that this checkout lacks"
            return WarmstartError(cause, shlex.join(("git", "merge", ref.label)))
    return None


def _without_forks(bases: list[refs.Ref]) -> list[refs.Ref]:
    """Beside `origin` and `upstream`, another remote is a contributor's or a deployment's."""
    usual = (refs.LOCAL, f"{refs.REMOTE}origin/", f"{refs.REMOTE}upstream/")
    found = [ref for ref in bases if ref.full_name.startswith(usual)]
    return found if any(ref.full_name.startswith(refs.REMOTE) for ref in found) else bases


def _landed(logbook: Logbook, loose: set[str]) -> list[str]:
    """The committed handoffs, in the order in which they landed."""
    repo = logbook.repo
    paths = in_order(logbook, [path for path in logbook.handoff_paths() if path not in loose])
    if not paths:
        return []
    options = ("--first-parent", "--diff-merges=first-parent", "--diff-filter=A", "--no-renames")
    folder = logbook.config.paths.handoffs
    added = repo.paths("log", *options, "-z", "--name-only", "--format=", "HEAD", "--", folder)
    age = {path: number for number, path in reversed(list(enumerate(added)))}
    return sorted(paths, key=lambda path: -age.get(path, len(added)))


def _write(logbook: Logbook, files: dict[str, str | None]) -> None:
    for path, text in files.items():
        if text is None:
            (logbook.repo.top / path).unlink()
        else:
            save(logbook, path, text)
