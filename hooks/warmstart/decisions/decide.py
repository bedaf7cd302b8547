"""Record or amend a decision in a handoff, a log or an ADR folder."""

import contextlib
import difflib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from warmstart.decisions.scope import ProjectFiles
from warmstart.decisions.write_entry import add_to_log, amend_in_place
from warmstart.errors import WarmstartError
from warmstart.format.parsed import Decision
from warmstart.format.vocabulary import is_filler
from warmstart.git.repo import Repo
from warmstart.logbook.decisions import (
    Decisions,
    LocatedDecision,
    amended,
    counting,
    has_reason,
    has_title,
    is_named,
    is_same,
    unique_id,
)
from warmstart.logbook.editor import (
    clean_text,
    fill_empty_fields,
    locked_logbook,
    new_id,
    open_editor,
    require_text,
    resolve_logbook_file,
    save_handoff,
)
from warmstart.logbook.state import WorkState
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
        state = WorkState(logbook)
        decisions, project = state.decisions, ProjectFiles(state)
        new = _sanitized(given)
        if not new.id:  # with an id it restores an entry, whose paths and references are exact
            new = new._replace(
                applies_to=tuple(map(project.from_top, new.applies_to)),
                supersedes=tuple(_find_decision_id(decisions, query) for query in new.supersedes),
            )
        destination = _Destination(state, file)
        old = _decision_to_amend(decisions, new)
        _refuse_to_reread(old, new)
        decision = _validated(amended(old, new) if old else new)
        check_notes = project.check_notes(decision)
        new = new._replace(existing=project.existing(decision, old))
        with _keep_modification_time(repo.top / state.branch.current):
            if old:
                result = destination.amend(decisions.entries(old), _changes(old, new))
            else:
                result = destination.add(new)
            for replaced_id in new.supersedes:
                destination.mark_superseded(replaced_id, result.id)
        decision = decision._replace(id=result.id)
        after = WorkState(logbook).decisions if new.supersedes else decisions
        live = (other for other, _ in after.merged if not other.superseded)
        others = [other for other in live if not is_same(other, decision)]
        replaced = _replaced_notes(old, decision) if old else ()
        notes = (
            *redaction_notes(given._asdict()),
            *replaced,
            *_ruling_notes(decisions, old if _weakens(old, decision, project) else None, new),
            *check_notes,
            *project.notes(decision, others),
            *result.notes,
        )
        return result._replace(notes=notes, amended=bool(old) and result.changed)


class _Destination:
    """Write to the one place that a decision may go: the log, or a handoff that may be new."""

    def __init__(self, state: WorkState, file: str) -> None:
        logbook = state.logbook
        self._state, self._logbook = state, state.logbook
        log = logbook.config.paths.decisions
        named = resolve_logbook_file(logbook, file, "handoff", "decisions") if file else None
        self._path = named or (log if state.branch.is_base else state.branch.own)
        self._is_log = logbook.kind(self._path or "") == "decisions"

    def add(self, decision: Decision) -> DecideResult:
        """Add an entry, with a new id if it has none."""
        if self._is_log:
            return DecideResult(*add_to_log(self._logbook, decision), changed=True)
        entry = decision._replace(id=decision.id or new_id())
        editor = open_editor(self._state, self._path)
        editor.add_decision(entry)
        fill_empty_fields(editor)
        saved = save_handoff(editor)
        self._path = saved.path
        return DecideResult(saved.path, entry.id, True, saved.missing, saved.notes)

    def amend(self, entries: Sequence[LocatedDecision], change: Decision) -> DecideResult:
        """Write a change into one of a decision's `entries` here, or else add it as an entry."""
        if change == Decision(change.id, change.title):
            return DecideResult(entries[-1].path, change.id, changed=False)
        rivals = [
            entry
            for entry, _ in entries
            if (entry.why and change.why) or (entry.applies_to and change.applies_to)
        ]
        for entry, path in reversed(counting(entries)):
            outranks = all(other is entry or other.amendment < entry.amendment for other in rivals)
            if (
                outranks
                and self._holds(path)
                and amend_in_place(self._logbook, path, entry, change)
            ):
                return DecideResult(path, change.id, changed=True)
        number = entries[-1].decision.amendment + 1
        return self.add(change._replace(amendment=number, is_partial=True))

    def mark_superseded(self, id: str, successor: str) -> None:
        """Say in a decision's entries here what has replaced it, for people who read the file."""
        decisions = WorkState(self._logbook).decisions  # an entry has just been written
        for decision in (each for each, _ in decisions.merged if unique_id(each) == id):
            for entry, path in reversed(decisions.entries(decision)):  # so that no line moves
                if self._holds(path) and not entry.superseded:
                    change = Decision(entry.id, entry.title, superseded=True)
                    amend_in_place(self._logbook, path, entry, change, successor)

    def _holds(self, path: str) -> bool:
        return path == self._path or (self._is_log and self._logbook.kind(path) == "decisions")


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
        requires=_literals(given.requires, "--requires"),
        frozen=given.frozen,
        append_only=given.append_only,
        pattern=given.pattern,
        ruling=given.ruling,
    )


def _pattern(text: str) -> str:
    if re.search(r"\\\w", text):  # no glob escapes a letter, so this is a Windows path
        text = text.replace("\\", "/")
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
            "a check looks only at the files under --applies-to",
            "add --applies-to with their paths, or --applies-to '**' for every file",
        )
    return decision


def _refuse_to_reread(old: Decision | None, new: Decision) -> None:
    """Raise an error if `--pattern` would change the meaning of texts that it does not repeat."""
    if old and new.pattern and not old.pattern and (left := set(old.texts) - set(new.texts)):
        raise WarmstartError(
            f'--pattern would also make "{display_line(min(left))}" a regular expression',
            "give the pattern a decision of its own, under another title",
        )


def _find_decision_id(decisions: Decisions, query: str) -> str:
    """Return the id by which to cite the one decision that `query` names."""
    by_id = {unique_id(decision): decision for decision, _ in decisions.merged}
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


def _decision_to_amend(decisions: Decisions, new: Decision) -> Decision | None:
    """Return the decision that `new` amends, if any.

    Without an id, that is the live one with its title that it does not supersede. With an
    id, it is the one with that id, which must have the same title or else lack a reason.
    """
    whole = [located for located in reversed(decisions.merged) if not located.decision.is_partial]
    if not new.id:
        live = (d for d, _ in whole if not d.superseded and unique_id(d) not in new.supersedes)
        if len(found := [decision for decision in live if has_title(decision, new.title)]) > 1:
            choices = (f"--id {shlex.quote(d.id)}  # {one_line(d.why, 60)}" for d in found)
            raise WarmstartError(
                f"several decisions have the title {one_line(new.title, 80)}",
                "\n       ".join(("say which one to amend:", *choices)),
            )
        return found[0] if found else None
    named = [
        located for located in whole if is_same(located.decision._replace(shares_id=False), new)
    ]
    titled = (decision for decision, _ in named if has_title(decision, new.title))
    old = next(titled, None) or next((d for d, _ in named if not has_reason(d)), None)
    if named and not old:
        raise WarmstartError(f"{named[0].path} already has a decision {new.id}", "leave out --id")
    return old


def _changes(old: Decision, new: Decision) -> Decision:
    """Return only what `new` adds to `old` or replaces in it."""

    def added(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
        return tuple(text for text in after if text not in before)

    return Decision(
        old.id,
        old.title,
        why="" if new.why == old.why else new.why,
        applies_to=() if new.applies_to == old.applies_to else new.applies_to,
        rejected=added(old.rejected, new.rejected),
        supersedes=added(old.supersedes, new.supersedes),
        forbids=added(old.forbids, new.forbids),
        keeps=added(old.keeps, new.keeps),
        requires=added(old.requires, new.requires),
        frozen=new.frozen and not old.frozen,
        append_only=new.append_only and not old.append_only,
        pattern=new.pattern and not old.pattern,
        ruling=new.ruling and not old.ruling,
        existing=new.existing,
    )


def _weakens(old: Decision | None, new: Decision, project: ProjectFiles) -> bool:
    """Return whether an amendment replaces the reason, or drops a path that still has files."""
    if not old:
        return False
    dropped = (glob for glob in old.applies_to if glob not in new.applies_to)
    return old.why != new.why or any(map(project.exists, dropped))


def _ruling_notes(decisions: Decisions, old: Decision | None, new: Decision) -> Iterator[str]:
    """Yield a note for each ruling that is superseded or changed by what is not one."""
    replaced = [each for each, _ in decisions.merged if unique_id(each) in new.supersedes]
    for ruling in (each for each in (*replaced, old) if each and each.ruling and not new.ruling):
        yield (
            f'"{display_line(ruling.title, 80)}" is a ruling, which a person made. Unless they '
            "have agreed to this, undo it and ask them. The reviewer will be told"
        )


def _replaced_notes(old: Decision, new: Decision) -> Iterator[str]:
    if has_reason(old) and old.why != new.why:
        yield f"Replaced the reason: {display_line(old.why)}"
    if dropped := [pattern for pattern in old.applies_to if pattern not in new.applies_to]:
        yield f"No longer applies to: {display_line(', '.join(dropped))}"
        if old.has_checks:
            yield "If the base branch has its checks, they hold there until this change lands"
