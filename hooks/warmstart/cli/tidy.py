"""Fold landed handoffs into the progress file and the decision log, and delete them.

Run it on an up-to-date base branch, and commit the result as a change of its own. It also moves
old items out of a progress file that is over budget. `recall` still finds all of it.
"""

import argparse
import difflib
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.cli.output import add_format, print_json, say
from warmstart.editing.decide import with_entries
from warmstart.editing.editor import HandoffEditor, locked_logbook, new_id, read_for_edit, save
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import parse_summary
from warmstart.git import refs
from warmstart.git.history import log, uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, current_branch_state, in_order, on_base
from warmstart.logbook.drift import measure_drift
from warmstart.logbook.ledger import Ledger, as_open_item, filled_items
from warmstart.logbook.store import PREAMBLE, Logbook, entry, folded, handoff_id, open_archive
from warmstart.markdown.model import Decision, Item
from warmstart.text.terminal import plural
from warmstart.tokens.count import TokenCounter, exceeds

# Working out what the logbook looks like once landed handoffs are folded. Nothing is written.


HEADROOM = 0.75  # of the budget: a file that was trimmed has room for the next few handoffs


class TidyPlan:
    """Each open item ends up in one place: the progress file, or the archive if that is full."""

    def __init__(self, logbook: Logbook, landed: Sequence[str], newest: str | None) -> None:
        self._logbook, self._landed, self._newest = logbook, landed, newest
        staying = set(logbook.handoff_paths()).difference(landed)
        self._ledger = Ledger(logbook, without=staying)  # they must not close an item for good
        paths = logbook.config.paths
        self._files = with_entries(logbook, self._new_decisions())
        text = self._files.get(paths.progress) or read_for_edit(logbook, paths.progress)
        self._progress = HandoffEditor(logbook, paths.progress, text)
        self._moved = HandoffEditor(logbook, paths.progress, f"# Moved out of {paths.progress}\n")
        self._archived = folded(logbook)
        others = [logbook.parse(entry.text, entry.path) for entry in self._archived]
        self._pending_elsewhere = {
            as_open_item(item, "", "").key[0]
            for handoff in (*others, *map(logbook.handoff, staying))
            for item in filled_items(handoff, "pending")
        }

    def result(self) -> dict[str, str | None]:
        """The new text of each file, or None to delete it, in an order that is safe to stop in."""
        entries = [(handoff_id(path), self._residue(path)) for path in self._landed]
        self._carry_open_items()
        self._carry_finished()
        if self._newest and self._newest in self._landed:
            self._carry_newest(self._newest)
        self._trim()
        if self._moved.handoff.sections:
            entries.append((handoff_id(self._progress.path), self._moved.text))
        files = {**self._archive_with(entries), **self._files}
        files[self._progress.path] = self._progress.text
        changed = {p: text for p, text in files.items() if text != (self._logbook.text(p) or "")}
        return {**changed, **dict.fromkeys(self._landed)}

    def _new_decisions(self) -> list[Decision]:
        logbook = self._logbook
        logged = {
            _identity(d) for path in logbook.decision_paths() for d in logbook.decisions(path)
        }
        found = {_identity(d): d for path in self._landed for d in logbook.decisions(path)}
        return [decision for key, decision in found.items() if key not in logged]

    def _residue(self, path: str) -> str:
        """A handoff as the archive keeps it: whole, but for the items that move on."""
        page = HandoffEditor(self._logbook, path, read_for_edit(self._logbook, path))
        page.remove("pending", self._said(path, "pending"))
        if self._said(path, "closes"):
            page.drop("closes", lambda text: self._is_spent(Item(text)))
        return page.text

    def _is_spent(self, closing: Item) -> bool:
        """Kept, such an entry would close the same words if they were ever raised again."""
        words, source = as_open_item(closing, "", "").key
        is_reusable = source in ("", handoff_id(self._progress.path))
        return is_reusable and words not in self._pending_elsewhere

    def _carry_open_items(self) -> None:
        progress, own = self._progress, handoff_id(self._progress.path)
        open_items = self._ledger.open_items()
        keys = {item.key for item in open_items}
        pending = filled_items(progress.handoff, "pending")
        progress.remove("pending", [i for i in pending if as_open_item(i, own, "").key not in keys])
        moving = [item for path in self._landed for item in open_items if item.path == path]
        progress.add("pending", [item.cited for item in moving])
        self._move("closes", filled_items(progress.handoff, "closes"))

    def _carry_finished(self) -> None:
        known = {entry.id for entry in self._archived}
        fresh = [path for path in self._landed if handoff_id(path) not in known]
        done = (as_open_item(i, handoff_id(p), p) for p in fresh for i in self._said(p, "done"))
        self._progress.add("done", [item.cited for item in done])

    def _carry_newest(self, path: str) -> None:
        """Only the newest handoff's steps count. Those that they replace go to the archive."""
        if steps := [step.text for step in self._said(path, "next")]:
            self._moved.add(
                "next", [old for old in self._progress.said("next") if old not in steps]
            )
            self._progress.set("next", steps)
        results = [item.text for item in self._said(path, "verification")]
        if recorded := list(filter(parse_summary, results)):
            self._progress.swap("verification", parse_summary, recorded)

    def _said(self, path: str, field: str) -> list[Item]:
        return filled_items(self._ledger.handoffs[path], field)

    def _trim(self) -> None:
        """Over budget, move out the oldest finished items, and then the oldest open ones."""
        budget = self._logbook.config.budgets.handoff
        if not exceeds(self._progress.text, budget):
            return
        counter = TokenCounter(self._progress.text)
        for field, target in (("done", budget * HEADROOM), ("pending", budget * 0.9)):
            excess, going = counter.count(self._progress.text) - target, []
            for item in filled_items(self._progress.handoff, field)[:-1]:
                if excess > 0:
                    going.append(item)
                    excess -= counter.count(item.text)
            self._move(field, going)

    def _move(self, field: str, items: Sequence[Item]) -> None:
        self._progress.remove(field, items)
        if field == "done":  # those of folded handoffs are in the archive already
            archived = {*map(handoff_id, self._landed), *(entry.id for entry in self._archived)}
            items = [item for item in items if as_open_item(item, "", "").source not in archived]
        if field == "closes":
            items = [item for item in items if not self._is_spent(item)]
        self._moved.add(field, [item.text for item in items])

    def _archive_with(self, entries: Sequence[tuple[str, str]]) -> dict[str, str]:
        path = open_archive(self._logbook)
        text = self._logbook.text(path) or PREAMBLE
        newline = "\r\n" if "\r\n" in text else "\n"
        added = (entry(*pair).replace("\n", newline) for pair in entries)
        new = [entry for entry in added if entry not in text]
        return {path: text + "".join(new)} if new else {}


def _identity(decision: Decision) -> tuple[str, str, str]:
    """The same words under another id are another decision, which others may cite by that id."""
    return decision.id, decision.title, decision.why


# Folding landed handoffs into the progress file, the decision log and the archive.


class TidyResult(NamedTuple):
    """The files that were written, with their text before and after, and the handoffs folded."""

    written: dict[str, tuple[str, str]]
    folded: list[str]
    notes: list[str]


def tidy(repo: Repo, dry_run: bool = False) -> TidyResult:
    """Fold what has landed. Away from an up-to-date base, only trim the progress file."""
    with locked_logbook(repo) as logbook:
        branch, progress = current_branch_state(logbook), logbook.config.paths.progress
        budget = logbook.config.budgets.handoff
        obstacle = _obstacle(logbook, branch)
        if obstacle and not exceeds(logbook.text(progress) or "", budget):
            raise obstacle
        changes = uncommitted(repo)
        landed = [] if obstacle else _landed(logbook, {change.path for change in changes})
        newest = measure_drift(logbook, on_base(logbook, branch.name, repo.head), changes).path
        files = TidyPlan(logbook, landed, newest or next(reversed(landed), None)).result()
        written = {
            p: (logbook.text(p) or "", text) for p, text in files.items() if text is not None
        }
        notes = [f"folded nothing: {obstacle.cause}"] if obstacle else []
        if exceeds(files.get(progress) or logbook.text(progress) or "", budget):
            notes.append(f"{progress} is still over its budget: shorten it by hand")
        if not dry_run:
            _write(logbook, files)
        return TidyResult(written, landed, notes)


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
    added = repo.git_z("log", *options, "-z", "--name-only", "--format=", "HEAD", "--", folder)
    age = {path: number for number, path in reversed(list(enumerate(added)))}
    return sorted(paths, key=lambda path: -age.get(path, len(added)))


def _write(logbook: Logbook, files: dict[str, str | None]) -> None:
    for path, text in files.items():
        if text is None:
            (logbook.repo.top / path).unlink()
        else:
            save(logbook, path, text)


EXAMPLES = ("warmstart tidy --dry-run", "warmstart tidy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Tidy, and list what changed."""
    tidied = tidy(Repo.find(), args.dry_run)
    if args.format == "json":
        print_json({**tidied._asdict(), "written": list(tidied.written)})
        return 0
    if args.dry_run:
        _show_diff(tidied)
    write, delete = ("Would write", "Would delete") if args.dry_run else ("Wrote", "Deleted")
    lines = [f"{write} {path}" for path in tidied.written]
    lines += [f"{delete} {path}" for path in tidied.folded]
    if tidied.folded and not args.dry_run:
        lines.append(f"Folded {plural(len(tidied.folded), 'handoff')}. Commit this on its own.")
    say("\n".join([*lines, *tidied.notes]) or "Nothing to tidy")
    return 0


def _show_diff(tidied: TidyResult) -> None:
    for path, (old, new) in tidied.written.items():
        diff = difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, lineterm="")
        say("\n".join(diff))
