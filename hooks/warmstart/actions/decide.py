"""Recording a decision."""

import difflib
import shlex
from typing import NamedTuple

from warmstart.actions import known_facts
from warmstart.actions.decision_log import with_entries
from warmstart.actions.editor import (
    clean,
    editing,
    named_file,
    new_id,
    own_words,
    read_for_edit,
    save,
)
from warmstart.actions.handoff import open_page, store
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook import writer
from warmstart.logbook.branch import locate
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.records import Decision
from warmstart.logbook.store import Logbook
from warmstart.logbook.wording import is_filler
from warmstart.rules.decisions import has_reason
from warmstart.text.terminal import one_line


class Decided(NamedTuple):
    """The outcome. `missing` and `notes` are those of the handoff that holds it."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def decide(repo: Repo, decision: Decision, file: str = "") -> Decided:
    """Record a decision in the branch's handoff, or on a base branch in the decision log.

    Its id may be empty. An entry of the same title that gives no reason is completed.
    """
    with editing(repo) as logbook:
        decision = _checked(logbook, decision)
        branch, log = locate(logbook), logbook.config.paths.decisions
        path = named_file(logbook, file, "handoff", "decisions") if file else None
        path = path or (log if branch.is_base else branch.own)
        if path and (outcome := _amend(logbook, path, decision)):
            return outcome
        is_fresh, decision = not decision.id, decision._replace(id=decision.id or new_id())
        if path and (path == log or logbook.kind(path) == "decisions"):
            return _add_to_log(logbook, decision, is_fresh)
        page = open_page(logbook, branch, path)
        page.add_decision(decision)
        known_facts.fill_empty(page, logbook)
        written = store(logbook, page)
        return Decided(written.path, decision.id, True, written.missing, written.notes)


def _checked(logbook: Logbook, given: Decision) -> Decision:
    decision = Decision(
        one_line(clean(given.id)),
        " ".join(clean(given.title).split()),
        own_words(given.why, "why"),
        tuple(own_words(text, "rejected") for text in given.rejected),
        tuple(one_line(own_words(text, "applies-to")) for text in given.applies_to),
        tuple(given.supersedes if given.id else (_known_id(logbook, w) for w in given.supersedes)),
    )
    if not decision.title or is_filler(decision.title):
        raise WarmstartError("the decision has no title", "say in a few words what was decided")
    if not has_reason(decision):
        raise WarmstartError("the decision has no reason", "say after --why what led to it")
    return decision


def _known_id(logbook: Logbook, words: str) -> str:
    """The id of the one decision that `words` name: by id, by the end of its id, or by title."""
    known = {entry.decision.id: entry.decision.title for entry in Ledger(logbook).decisions()}
    wanted = words.strip().casefold()
    found = [id for id in known if id.casefold() == wanted] or [
        id for id, title in known.items()
        if title.casefold() == wanted or id.casefold().endswith(f"-{wanted}")
    ]  # fmt: skip
    if len(found) == 1:
        return found[0]
    nearest = found or difflib.get_close_matches(words, known, cutoff=0)
    choices = (f"--supersedes {shlex.quote(id)}  # {one_line(known[id], 60)}" for id in nearest)
    raise WarmstartError(
        f"--supersedes fits {'several' if found else 'no'} decisions: {one_line(words, 80)}",
        "\n       ".join(("name one by its id, which `warmstart recall WORDS` shows", *choices)),
    )


def _amend(logbook: Logbook, path: str, new: Decision) -> Decided | None:
    """Complete an entry that lacks its reason, or find that this very one is there already."""
    for old in logbook.decisions(path):
        if new.id != old.id and (new.id or new.title != old.title):
            continue
        if new == old._replace(id=new.id, line=0, end=0):
            return Decided(path, old.id, changed=False)
        if not has_reason(old):
            parts = ("why", "rejected", "applies_to", "supersedes")
            whole = old._replace(**{p: getattr(new, p) or getattr(old, p) for p in parts})
            text = writer.replace_decision(read_for_edit(logbook, path), old, whole)
            return Decided(path, old.id, save(logbook, path, text))
        if new.id:
            raise WarmstartError(f"{path} already has a decision {new.id}", "leave out --id")
    return None


def _add_to_log(logbook: Logbook, decision: Decision, is_fresh: bool) -> Decided:
    """A log with a numbering of its own may give the entry another id."""
    ((path, text),) = with_entries(logbook, [decision], renumber=is_fresh).items()
    before = {entry.id for entry in logbook.decisions(path)}
    save(logbook, path, text)
    added = [entry.id for entry in logbook.decisions(path) if entry.id not in before]
    return Decided(path, added[0] if added else decision.id, changed=True)
