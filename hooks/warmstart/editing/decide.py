"""Record a decision in a handoff, a log or an ADR folder."""

import difflib
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from warmstart.editing.editor import (
    clean,
    locked_logbook,
    named_file,
    new_id,
    read_for_edit,
    require_text,
    save,
)
from warmstart.editing.handoff import fill_empty_fields, open_page, save_handoff
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.branch import branch_slug, current_branch_state
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler
from warmstart.markdown.write_decisions import (
    add_decision,
    add_decisions,
    add_numbered,
    new_adr,
    replace_decision,
)
from warmstart.rules.decisions import has_reason
from warmstart.text.terminal import one_line

# Adding entries to the decision log, be it one file or a folder of records.


def with_entries(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool = False
) -> dict[str, str]:
    """The new text of each file that adding `decisions` changes or creates.

    With `renumber`, for ids that nothing cites yet, a log that counts its entries goes on counting.
    """
    log = logbook.config.paths.decisions
    if _is_folder(logbook.repo.top / log):
        return dict(_records(logbook, decisions, renumber))
    if not decisions:
        return {}
    text, names = read_for_edit(logbook, log), logbook.config.field_names
    if log != logbook.config.paths.progress:
        if renumber:
            return {log: reduce(add_numbered, decisions, text)}
        return {log: add_decisions(text, decisions)}
    for decision in decisions:
        text = add_decision(text, decision, in_handoff=True, field_names=names)
    return {log: text}


def _is_folder(log: Path) -> bool:
    """Git keeps no empty folder, so one that awaits its first record is known by its name."""
    return log.is_dir() or not (log.exists() or log.suffix)


def _records(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool
) -> Iterator[tuple[str, str]]:
    """One file each, numbered and laid out like the last one there."""
    paths = logbook.decision_paths()
    like = logbook.text(paths[-1]) if paths else None
    names = (posixpath.basename(path) for path in paths)
    numbered = [
        m for name in names if (m := re.match(r"([A-Za-z]*-?)(\d{1,5})[-_](?!\d\d-)", name))
    ]
    last = max(numbered, key=lambda found: int(found[2]), default=None)
    for offset, decision in enumerate(decisions, start=1):
        name, number = new_id(branch_slug(decision.title)), 0
        if last:
            number = int(last[2]) + offset
            name = f"{last[1]}{number:0{len(last[2])}}-{branch_slug(decision.title)}"
        text = new_adr(decision, like, number if renumber else 0)
        yield f"{logbook.config.paths.decisions}/{name}.md", text


# Recording a decision.


class DecideResult(NamedTuple):
    """The outcome. `missing` and `notes` are those of the handoff that holds it."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def record_decision(repo: Repo, decision: Decision, file: str = "") -> DecideResult:
    """Record a decision in the branch's handoff, or on a base branch in the decision log.

    Its id may be empty. An entry of the same title that gives no reason is completed.
    """
    with locked_logbook(repo) as logbook:
        decision = _checked(logbook, decision)
        branch, log = current_branch_state(logbook), logbook.config.paths.decisions
        path = named_file(logbook, file, "handoff", "decisions") if file else None
        path = path or (log if branch.is_base else branch.own)
        if path and (outcome := _amend(logbook, path, decision)):
            return outcome
        is_fresh, decision = not decision.id, decision._replace(id=decision.id or new_id())
        if path and (path == log or logbook.kind(path) == "decisions"):
            return _add_to_log(logbook, decision, is_fresh)
        page = open_page(logbook, branch, path)
        page.add_decision(decision)
        fill_empty_fields(page, logbook)
        written = save_handoff(logbook, page)
        return DecideResult(written.path, decision.id, True, written.missing, written.notes)


def _checked(logbook: Logbook, given: Decision) -> Decision:
    decision = Decision(
        one_line(clean(given.id)),
        " ".join(clean(given.title).split()),
        require_text(given.why, "why"),
        tuple(require_text(text, "rejected") for text in given.rejected),
        tuple(one_line(require_text(text, "applies-to")) for text in given.applies_to),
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


def _amend(logbook: Logbook, path: str, new: Decision) -> DecideResult | None:
    """Complete an entry that lacks its reason, or find that this very one is there already."""
    for old in logbook.decisions(path):
        if new.id != old.id and (new.id or new.title != old.title):
            continue
        if new == old._replace(id=new.id, line=0, end=0):
            return DecideResult(path, old.id, changed=False)
        if not has_reason(old):
            parts = ("why", "rejected", "applies_to", "supersedes")
            whole = old._replace(**{p: getattr(new, p) or getattr(old, p) for p in parts})
            text = replace_decision(read_for_edit(logbook, path), old, whole)
            return DecideResult(path, old.id, save(logbook, path, text))
        if new.id:
            raise WarmstartError(f"{path} already has a decision {new.id}", "leave out --id")
    return None


def _add_to_log(logbook: Logbook, decision: Decision, is_fresh: bool) -> DecideResult:
    """A log with a numbering of its own may give the entry another id."""
    ((path, text),) = with_entries(logbook, [decision], renumber=is_fresh).items()
    before = {entry.id for entry in logbook.decisions(path)}
    save(logbook, path, text)
    added = [entry.id for entry in logbook.decisions(path) if entry.id not in before]
    return DecideResult(path, added[0] if added else decision.id, changed=True)
