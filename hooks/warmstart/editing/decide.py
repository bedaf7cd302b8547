"""Record or amend a decision in a handoff, a log or an ADR folder."""

import contextlib
import difflib
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from warmstart.editing.decision_files import DecisionFiles
from warmstart.editing.editor import (
    clean_text,
    locked_logbook,
    new_id,
    open_editor,
    require_text,
    resolve_logbook_file,
    save_logbook_file,
)
from warmstart.editing.handoff import fill_empty_fields, save_handoff
from warmstart.editing.scope import ProjectFiles
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.ledger import Ledger, LocatedDecision, is_named, item_key, long_id
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler
from warmstart.rules.decisions import has_reason
from warmstart.text.sanitize import display_line, for_storage, redaction_notes
from warmstart.text.terminal import one_line


class DecideResult(NamedTuple):
    """Hold where a decision was recorded, the fields that this handoff lacks, and notes."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    amended: bool = False


def record_decision(repo: Repo, given: Decision, file: str = "") -> DecideResult:
    """Record a decision in the branch's handoff, or on a base branch in the decision log.

    Its id may be empty. If a live decision has the same title, that one is amended.
    """
    with locked_logbook(repo) as logbook:
        ledger, project = Ledger(logbook), ProjectFiles(logbook)
        new = _sanitized(given)
        if not new.id:  # with an id it restores an entry, whose paths and references are exact
            new = new._replace(
                applies_to=tuple(map(project.from_top, new.applies_to)),
                supersedes=tuple(_find_decision_id(ledger, query) for query in new.supersedes),
            )
        branch = current_branch_state(logbook)
        destination = _Destination(logbook, branch, file)
        old = _entry_to_amend(ledger, destination, new)
        decision = _validated(_amended(old.decision, new) if old else new)
        decision = project.with_existing(decision, old.decision if old else None, branch)
        with _keep_modification_time(repo.top / branch.current):
            result = destination.amend(old, decision) if old else destination.add(decision)
            if decision.supersedes:
                destination.mark_superseded()
        others = [
            other
            for other, _ in Ledger(logbook).decisions()
            if not other.superseded and other.name != (result.id, decision.title)
        ]
        replaced = _replaced_notes(old.decision, decision) if old else ()
        notes = (
            *redaction_notes(given._asdict()),
            *replaced,
            *project.notes(decision, others),
            *result.notes,
        )
        return result._replace(notes=notes, amended=bool(old) and result.changed)


class _Destination:
    """Write to the one place that a decision may go: the log, or a handoff that may be new."""

    def __init__(self, logbook: Logbook, branch: Branch, file: str) -> None:
        self._logbook, self._branch = logbook, branch
        log = logbook.config.paths.decisions
        named = resolve_logbook_file(logbook, file, "handoff", "decisions") if file else None
        self._path = named or (log if branch.is_base else branch.own)
        self._is_log = self._path == log or logbook.kind(self._path or "") == "decisions"

    def entries(self) -> list[LocatedDecision]:
        """Return the entries that the log or the handoff has now."""
        return self._files().entries() if self._path else []

    def add(self, decision: Decision) -> DecideResult:
        """Add an entry. A log that numbers its entries gives a number to one without an id."""
        entry = decision._replace(id=decision.id or new_id())
        if self._is_log:
            files = self._files()
            before = {located.decision.id for located in files.entries()}
            files.add_to_log([entry], renumber=not decision.id)
            added = {located.decision.id for located in files.entries()} - before
            self._save(files)
            return DecideResult(next(iter(files.edited)), min(added, default=entry.id), True)
        editor = open_editor(self._logbook, self._branch, self._path)
        editor.add_decision(entry)
        fill_empty_fields(editor)
        saved = save_handoff(editor)
        self._path = saved.path
        return DecideResult(saved.path, entry.id, True, saved.missing, saved.notes)

    def amend(self, old: LocatedDecision, new: Decision) -> DecideResult:
        """Change an entry in place. One in another file is outranked by a copy here instead."""
        if new == old.decision:
            return DecideResult(old.path, new.id, changed=False)
        entries = self.entries()
        if old not in entries:
            new = new._replace(amendment=new.amendment + 1)
        copies = [entry for entry in entries if entry.decision.name == new.name]
        if not copies:
            return self.add(new)
        files, entry = self._files(), old if old in copies else copies[-1]
        files.replace(entry, new)
        self._save(files)
        return DecideResult(entry.path, new.id, changed=True)

    def mark_superseded(self) -> None:
        """Mark its entries that have been superseded. `tidy` marks those of other files."""
        files = self._files()
        files.mark_superseded(Ledger(self._logbook))
        self._save(files)

    def _files(self) -> DecisionFiles:
        return DecisionFiles(self._logbook, "" if self._is_log else self._path or "")

    def _save(self, files: DecisionFiles) -> None:
        for path, text in files.edited.items():
            save_logbook_file(self._logbook, path, text)


@contextlib.contextmanager
def _keep_modification_time(handoff: Path) -> Iterator[None]:
    """Restore a handoff's time, which says what code it describes. A decision describes none."""
    before = handoff.stat() if handoff.exists() else None
    yield
    if before and handoff.stat().st_size != before.st_size:  # or git could miss the edit
        os.utime(handoff, ns=(before.st_atime_ns, before.st_mtime_ns))


def _sanitized(given: Decision) -> Decision:
    """Return a decision that is safe to store. Raise an error for an empty or unusable text."""
    title = " ".join(clean_text(given.title).split())
    if not title or is_filler(title):
        raise WarmstartError("the decision has no title", "say in a few words what was decided")
    return Decision(
        id=one_line(clean_text(given.id)),
        title=title,
        why=given.why and require_text(given.why, "why"),
        rejected=tuple(require_text(text, "rejected") for text in given.rejected),
        applies_to=tuple(map(_pattern, given.applies_to)),
        supersedes=tuple(given.supersedes),
        forbids=_literals(given.forbids, "--forbids"),
        keeps=_literals(given.keeps, "--keeps"),
        frozen=given.frozen,
    )


def _pattern(text: str) -> str:
    is_folder = text.rstrip("/") in (".", "..")  # which would pass for a placeholder
    return text if is_folder else one_line(require_text(text, "applies-to"))


def _literals(texts: Sequence[str], flag: str) -> tuple[str, ...]:
    """Return the texts of a check exactly as given, since a changed one would not match."""
    for text in texts:
        if not text.strip() or text.splitlines() != [text]:
            raise WarmstartError(f"{flag} needs one line of text", f"give each line its own {flag}")
        if for_storage(text) != text:
            raise WarmstartError(
                f"{flag} holds a credential or invisible characters, which a logbook may not",
                "give a shorter text, such as the name of the setting",
            )
    return tuple(dict.fromkeys(texts))


def _validated(decision: Decision) -> Decision:
    if not has_reason(decision):
        raise WarmstartError("the decision has no reason", "say after --why what led to it")
    if decision.has_checks and not decision.applies_to:
        raise WarmstartError(
            "--forbids, --keeps and --frozen check only the files under --applies-to",
            "add --applies-to with their paths, or --applies-to '**' for every file",
        )
    return decision


def _find_decision_id(ledger: Ledger, query: str) -> str:
    """Return the id of the one decision that `query` names, or its long id if others share it."""
    decisions = {decision.name: decision for decision, _ in ledger.decisions()}.values()
    by_id = {long_id(d) if ledger.shares_id(d) else d.id: d for d in decisions}
    found = [id for id in by_id if id.casefold() == query.strip().casefold()]
    named = [id for id, decision in by_id.items() if is_named(decision, query)]
    found = found or [id for id in named if not by_id[id].superseded] or named
    if len(found) == 1:
        return found[0]
    choices = (
        f"--supersedes {shlex.quote(id)}  # {one_line(by_id[id].title, 60)}"
        for id in found or difflib.get_close_matches(query, by_id, cutoff=0)
    )
    raise WarmstartError(
        f"--supersedes fits {'several' if found else 'no'} decisions: {one_line(query, 80)}",
        "\n       ".join(("name one by its id, which `warmstart recall WORDS` shows", *choices)),
    )


def _entry_to_amend(
    ledger: Ledger, destination: _Destination, new: Decision
) -> LocatedDecision | None:
    """Return the entry that `new` amends, if any.

    Without an id, that is the newest live entry with its title that it does not supersede. With an
    id, it is the entry with that id, which must have the same title or else lack a reason.
    """
    same_title = [
        entry
        for entry in ledger.decisions()
        if item_key(entry.decision.title) == item_key(new.title) and not entry.decision.superseded
    ]
    if not new.id:
        kept = (
            entry
            for entry in reversed(same_title)
            if not any(is_named(entry.decision, name) for name in new.supersedes)
        )
        return next(kept, None)
    here = [entry for entry in destination.entries() if entry.decision.id == new.id]
    matches = [
        *(entry for entry in here if not has_reason(entry.decision)),
        *(entry for entry in same_title if entry.decision.id == new.id),
    ]
    if matches:
        return matches[0]
    if here and here[0].decision.title != new.title:
        raise WarmstartError(f"{here[0].path} already has a decision {new.id}", "leave out --id")
    return here[0] if here else None


def _amended(old: Decision, new: Decision) -> Decision:
    """Return `old` with the reason and the paths of `new`, if given, and its other items added."""

    def joined(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
        return (*before, *(text for text in after if text not in before))

    return old._replace(
        why=new.why or old.why,
        applies_to=new.applies_to or old.applies_to,
        rejected=joined(old.rejected, new.rejected),
        supersedes=joined(old.supersedes, new.supersedes),
        forbids=joined(old.forbids, new.forbids),
        keeps=joined(old.keeps, new.keeps),
        frozen=old.frozen or new.frozen,
    )


def _replaced_notes(old: Decision, new: Decision) -> Iterator[str]:
    if has_reason(old) and old.why != new.why:
        yield f"Replaced the reason: {display_line(old.why)}"
    if dropped := [pattern for pattern in old.applies_to if pattern not in new.applies_to]:
        yield f"No longer applies to: {display_line(', '.join(dropped))}"
