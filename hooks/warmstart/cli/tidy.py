"""Fold landed handoffs into the progress file and the decision log, and delete them.

Run it on an up-to-date base branch, and commit the result as a change of its own. It also moves
old items out of a progress file that is over budget. `recall` still finds all of it.
"""

import argparse
import difflib
import shlex
from collections.abc import Sequence

from warmstart.briefing.agenda import FOLDED_KEY, Agenda, agenda_of, steps_digest
from warmstart.briefing.state import WorkState
from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.editing.decision_files import DecisionFiles
from warmstart.editing.editor import (
    HandoffEditor,
    locked_logbook,
    new_id,
    read_for_edit,
    save_logbook_file,
)
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import parse_reported_run
from warmstart.git import refs
from warmstart.git.history import read_log, uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, base_branch_state, current_branch_state, sort_handoffs
from warmstart.logbook.ending import NO_OBJECTIVE
from warmstart.logbook.ledger import Ledger, LocatedDecision, as_open_item, filled_items, item_key
from warmstart.logbook.store import (
    ARCHIVE_PREAMBLE,
    Logbook,
    archive_entries,
    format_archive_entry,
    handoff_id,
    writable_archive_path,
)
from warmstart.markdown.model import Item
from warmstart.text.lines import newline_of
from warmstart.text.terminal import plural
from warmstart.tokens.count import TokenCounter, exceeds_tokens

# The share of the budget to trim each field down to, which leaves room for the next few handoffs.
_TRIM_TARGETS = {"done": 0.75, "pending": 0.9}

EXAMPLES = ("warmstart tidy --dry-run", "warmstart tidy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Fold the landed handoffs, and list what changed."""
    with locked_logbook(Repo.find()) as logbook:
        files, notes = _plan(logbook)
        if not args.dry_run:
            _write(logbook, files)
    written = {path: text for path, text in files.items() if text is not None}
    folded = [path for path in files if path not in written]
    if args.format == "json":
        print_json({"written": list(written), "folded": folded, "notes": notes})
        return 0
    if args.dry_run:
        for path, text in written.items():
            old, new = (logbook.text(path) or "").splitlines(), text.splitlines()
            print_text("\n".join(difflib.unified_diff(old, new, path, path, lineterm="")))
    write, delete = ("Would write", "Would delete") if args.dry_run else ("Wrote", "Deleted")
    lines = [f"{write} {path}" for path in written]
    lines += [f"{delete} {path}" for path in folded]
    if folded and not args.dry_run:
        lines.append(f"Folded {plural(len(folded), 'handoff')}. Commit this on its own.")
    print_text("\n".join([*lines, *notes]) or "Nothing to tidy")
    return 0


def _plan(logbook: Logbook) -> tuple[dict[str, str | None], list[str]]:
    """Return the result of `TidyPlan`, and notes on what it leaves undone.

    Away from an up-to-date base branch, it only trims the progress file.
    """
    branch, progress = current_branch_state(logbook), logbook.config.paths.progress
    old_text, budget = logbook.text(progress) or "", logbook.config.budgets.handoff
    error = _folding_error(logbook, branch)
    if error and not exceeds_tokens(old_text, budget):
        raise error
    landed = [] if error else _landed(logbook)
    agenda = agenda_of(WorkState(logbook, base_branch_state(logbook, branch.name, branch.head)))
    files = TidyPlan(logbook, landed, agenda).result()
    notes = [f"folded nothing: {error.cause}"] if error else []
    if exceeds_tokens(files.get(progress) or old_text, budget):
        notes.append(f"{progress} is still over its budget: shorten it by hand")
    return files, notes


class TidyPlan:
    """Work out the logbook's files once the landed handoffs are folded, writing nothing.

    Each open item ends up in one file: the progress file, or the archive if that is full.
    """

    def __init__(self, logbook: Logbook, landed: Sequence[str], agenda: Agenda) -> None:
        self._logbook, self._landed, self._agenda = logbook, landed, agenda
        unfolded = set(logbook.handoff_paths()).difference(landed)
        # A handoff that is not being folded must not close an item permanently.
        self._ledger = Ledger(logbook, without=unfolded)
        paths = logbook.config.paths
        self._files = self._folded_log()
        text = self._files.get(paths.progress) or read_for_edit(logbook, paths.progress)
        self._progress = HandoffEditor(logbook, paths.progress, text)
        self._moved = HandoffEditor(logbook, paths.progress, f"# Moved out of {paths.progress}\n")
        self._archived = archive_entries(logbook)
        others = [logbook.parse(entry.text, entry.path) for entry in self._archived]
        self._pending_elsewhere = {
            item_key(as_open_item(item, "", "").text)
            for handoff in (*others, *map(logbook.handoff, unfolded))
            for item in filled_items(handoff, "pending")
        }

    def result(self) -> dict[str, str | None]:
        """Return the new text of each file, or None to delete it.

        The order is such that nothing is lost if writing stops part-way.
        """
        entries = [(handoff_id(path), self._archived_text(path)) for path in self._landed]
        self._fold_open_items()
        self._fold_done()
        if self._landed:
            self._fold_agenda()
        self._trim()
        if self._moved.handoff.sections:
            entries.append((handoff_id(self._progress.path), self._moved.text))
        files = {**self._archive_with(entries), **self._files}
        files[self._progress.path] = self._progress.text
        changed = {
            path: text for path, text in files.items() if text != (self._logbook.text(path) or "")
        }
        return {**changed, **dict.fromkeys(self._landed)}

    def _folded_log(self) -> dict[str, str]:
        """Return the log's changed files, with the landed decisions and what they supersede."""
        logbook, log = self._logbook, DecisionFiles(self._logbook)
        log.fold(
            [LocatedDecision(d, path) for path in self._landed for d in logbook.decisions(path)]
        )
        log.mark_superseded(self._ledger)
        return log.edited

    def _archived_text(self, path: str) -> str:
        """Return a handoff as the archive keeps it: without open items and obsolete `Closes`."""
        editor = HandoffEditor(self._logbook, path, read_for_edit(self._logbook, path))
        editor.remove("pending", self._items(path, "pending"))
        if self._items(path, "closes"):
            editor.drop("closes", lambda text: self._is_obsolete_close(Item(text)))
        return editor.text

    def _is_obsolete_close(self, item: Item) -> bool:
        """Return whether a `Closes` entry is no longer needed.

        If it were kept, it would close any later item with the same text.
        """
        normalized, source = as_open_item(item, "", "").key
        could_match_later = source in ("", handoff_id(self._progress.path))
        return could_match_later and normalized not in self._pending_elsewhere

    def _fold_open_items(self) -> None:
        """Move open items into the progress file, and closed items and `Closes` out of it."""
        progress = self._progress
        open_items = self._ledger.open_items()
        keys = {item.key for item in open_items}
        pending = filled_items(progress.handoff, "pending")
        closed = [item for item in pending if progress.open_item(item).key not in keys]
        progress.remove("pending", closed)
        moving = [item for path in self._landed for item in open_items if item.path == path]
        progress.add("pending", [item.text_with_origin for item in moving])
        self._move_to_archive("closes", filled_items(progress.handoff, "closes"))

    def _fold_done(self) -> None:
        """Add the `Done` items of the landed handoffs to the progress file."""
        known = {entry.id for entry in self._archived}
        unarchived = [path for path in self._landed if handoff_id(path) not in known]
        done = (
            as_open_item(item, handoff_id(path), path)
            for path in unarchived
            for item in self._items(path, "done")
        )
        self._progress.add("done", [item.text_with_origin for item in done])

    def _fold_agenda(self) -> None:
        """Archive the progress file's items that are over, and take the newest test result.

        The steps of landed work stay in the archive, as its follow-ups.
        """
        progress, agenda = self._progress, self._agenda
        for field in ("objective", "next", "waiting"):
            kept = {item.text for item in getattr(agenda, field)} | {NO_OBJECTIVE}
            items = filled_items(progress.handoff, field)
            if over := [item for item in items if item.text not in kept]:
                self._move_to_archive(field, over)
                if field == "objective" and not agenda.objective:
                    progress.set(field, [NO_OBJECTIVE])
        digest = steps_digest(progress.handoff) if agenda.landed else "none"
        progress.set_metadata_key(FOLDED_KEY, digest)
        results = agenda.landed.handoff.texts("verification") if agenda.landed else []
        if recorded := list(filter(parse_reported_run, results)):
            progress.replace_generated("verification", parse_reported_run, recorded)

    def _items(self, path: str, field: str) -> list[Item]:
        return filled_items(self._ledger.handoffs[path], field)

    def _trim(self) -> None:
        """Archive the oldest finished items, then the oldest open ones, if over budget."""
        budget = self._logbook.config.budgets.handoff
        if not exceeds_tokens(self._progress.text, budget):
            return
        counter = TokenCounter(self._progress.text)
        for field, share in _TRIM_TARGETS.items():
            excess, removed = counter.count(self._progress.text) - budget * share, []
            for item in filled_items(self._progress.handoff, field)[:-1]:
                if excess > 0:
                    removed.append(item)
                    excess -= counter.count(item.text)
            self._move_to_archive(field, removed)

    def _move_to_archive(self, field: str, items: Sequence[Item]) -> None:
        """Move items from the progress file to the archive, except any that cannot be removed."""
        self._progress.remove(field, items)
        left = set(self._progress.handoff.texts(field))
        items = [item for item in items if item.text not in left]
        if field == "done":  # those of folded handoffs are in the archive already
            archived = {*map(handoff_id, self._landed), *(entry.id for entry in self._archived)}
            items = [item for item in items if as_open_item(item, "", "").source not in archived]
        if field == "closes":
            items = [item for item in items if not self._is_obsolete_close(item)]
        self._moved.add(field, [item.text for item in items])

    def _archive_with(self, entries: Sequence[tuple[str, str]]) -> dict[str, str]:
        """Return the archive file with those of `entries` that it lacks, if there are any."""
        path = writable_archive_path(self._logbook)
        text = self._logbook.text(path) or ARCHIVE_PREAMBLE
        newline = newline_of(text)
        added = (format_archive_entry(*pair).replace("\n", newline) for pair in entries)
        new = [entry for entry in added if entry not in text]
        return {path: text + "".join(new)} if new else {}


def _folding_error(logbook: Logbook, branch: Branch) -> WarmstartError | None:
    """Return the error that forbids folding here, or None on an up-to-date base branch.

    A branch with no commits of its own counts too, since a base may only take pull requests.
    """
    repo = logbook.repo
    bases = refs.base_branches(repo, logbook.config.base_branches)
    names = [branch.name] if branch.is_base else [ref.name for ref in bases if ref.oid == repo.head]
    if not names:
        base = next((ref.short_name for ref in bases), "main")
        cause = "tidy runs on a base branch, or on a new branch that has just left one"
        # Not the base itself, which another work tree may have checked out.
        fix = ("git", "switch", "--no-track", "-c", f"tidy-{new_id()}", base)
        return WarmstartError(cause, shlex.join(fix))
    for ref in bases:
        if ref.name in names and repo.head and read_log(repo, [ref.oid, f"^{repo.head}"], "-1"):
            cause = f"{ref.short_name} has commits that this checkout lacks"
            return WarmstartError(cause, shlex.join(("git", "merge", ref.short_name)))
    return None


def _landed(logbook: Logbook) -> list[str]:
    """Return the committed handoffs, in the order in which they landed."""
    repo = logbook.repo
    uncommitted = {change.path for change in uncommitted_changes(repo)}
    readable = filter(logbook.is_readable, logbook.handoff_paths())
    paths = sort_handoffs(logbook, [path for path in readable if path not in uncommitted])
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
            save_logbook_file(logbook, path, text)
