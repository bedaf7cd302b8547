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
    clean_text,
    locked_logbook,
    new_id,
    open_editor,
    read_for_edit,
    require_text,
    resolve_logbook_file,
    save_logbook_file,
)
from warmstart.editing.handoff import fill_empty_fields, save_handoff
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
    add_numbered_decision,
    new_adr,
    replace_decision,
)
from warmstart.rules.decisions import has_reason
from warmstart.text.sanitize import redaction_notes
from warmstart.text.terminal import one_line

_NUMBERED_FILE = r"(?P<prefix>[A-Za-z]*-?)(?P<number>\d{1,5})[-_](?!\d\d-)"


class DecideResult(NamedTuple):
    """Hold where a decision was recorded. `missing` and `notes` describe that handoff."""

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
        result = _record(logbook, _validated(logbook, decision), file)
    return result._replace(notes=(*redaction_notes(decision._asdict()), *result.notes))


def _record(logbook: Logbook, decision: Decision, file: str) -> DecideResult:
    branch, log = current_branch_state(logbook), logbook.config.paths.decisions
    path = resolve_logbook_file(logbook, file, "handoff", "decisions") if file else None
    path = path or (log if branch.is_base else branch.own)
    if path and (result := _update_existing(logbook, path, decision)):
        return result
    has_generated_id, decision = not decision.id, decision._replace(id=decision.id or new_id())
    if path and (path == log or logbook.kind(path) == "decisions"):
        return _add_to_log(logbook, decision, has_generated_id)
    editor = open_editor(logbook, branch, path)
    editor.add_decision(decision)
    fill_empty_fields(editor, logbook)
    saved = save_handoff(logbook, editor)
    return DecideResult(saved.path, decision.id, True, saved.missing, saved.notes)


def _validated(logbook: Logbook, given: Decision) -> Decision:
    """Sanitise a decision, resolve its `supersedes`, and require a title and a reason."""
    decision = Decision(
        id=one_line(clean_text(given.id)),
        title=" ".join(clean_text(given.title).split()),
        why=require_text(given.why, "why"),
        rejected=tuple(require_text(text, "rejected") for text in given.rejected),
        applies_to=tuple(one_line(require_text(text, "applies-to")) for text in given.applies_to),
        supersedes=tuple(
            given.supersedes
            if given.id
            else (_find_decision_id(logbook, query) for query in given.supersedes)
        ),
    )
    if not decision.title or is_filler(decision.title):
        raise WarmstartError("the decision has no title", "say in a few words what was decided")
    if not has_reason(decision):
        raise WarmstartError("the decision has no reason", "say after --why what led to it")
    return decision


def _find_decision_id(logbook: Logbook, query: str) -> str:
    """Return the id of the one decision whose id, id suffix or title is `query`."""
    titles = {entry.decision.id: entry.decision.title for entry in Ledger(logbook).decisions()}
    wanted = query.strip().casefold()
    found = [id for id in titles if id.casefold() == wanted] or [
        id for id, title in titles.items()
        if title.casefold() == wanted or id.casefold().endswith(f"-{wanted}")
    ]  # fmt: skip
    if len(found) == 1:
        return found[0]
    nearest = found or difflib.get_close_matches(query, titles, cutoff=0)
    choices = (f"--supersedes {shlex.quote(id)}  # {one_line(titles[id], 60)}" for id in nearest)
    raise WarmstartError(
        f"--supersedes fits {'several' if found else 'no'} decisions: {one_line(query, 80)}",
        "\n       ".join(("name one by its id, which `warmstart recall WORDS` shows", *choices)),
    )


def _update_existing(logbook: Logbook, path: str, new: Decision) -> DecideResult | None:
    """Complete a matching entry that lacks its reason, or report an identical one as unchanged.

    Return None if the decision is new to the file.
    """
    for old in logbook.decisions(path):
        if new.id != old.id and (new.id or new.title != old.title):
            continue
        if new == old._replace(id=new.id, line=0, end=0):
            return DecideResult(path, old.id, changed=False)
        if not has_reason(old):
            keys = ("why", "rejected", "applies_to", "supersedes")
            completed = old._replace(
                **{key: getattr(new, key) or getattr(old, key) for key in keys}
            )
            text = replace_decision(read_for_edit(logbook, path), old, completed)
            return DecideResult(path, old.id, save_logbook_file(logbook, path, text))
        if new.id:
            raise WarmstartError(f"{path} already has a decision {new.id}", "leave out --id")
    return None


def _add_to_log(logbook: Logbook, decision: Decision, has_generated_id: bool) -> DecideResult:
    """Add a decision to the log. A log that numbers its entries may give it another id."""
    ((path, text),) = log_files_with_decisions(
        logbook, [decision], renumber=has_generated_id
    ).items()
    before = {entry.id for entry in logbook.decisions(path)}
    save_logbook_file(logbook, path, text)
    added = [entry.id for entry in logbook.decisions(path) if entry.id not in before]
    return DecideResult(path, added[0] if added else decision.id, changed=True)


def log_files_with_decisions(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool = False
) -> dict[str, str]:
    """Return the new text of each file that adding `decisions` to the log changes or creates.

    With `renumber`, a log that numbers its entries gives them its next numbers as ids. Use it only
    for ids that nothing cites yet.
    """
    log = logbook.config.paths.decisions
    if _is_folder(logbook.repo.top / log):
        return dict(_new_adr_files(logbook, decisions, renumber))
    if not decisions:
        return {}
    text, names = read_for_edit(logbook, log), logbook.config.field_names
    if log != logbook.config.paths.progress:
        if renumber:
            return {log: reduce(add_numbered_decision, decisions, text)}
        return {log: add_decisions(text, decisions)}
    for decision in decisions:
        text = add_decision(text, decision, in_handoff=True, field_names=names)
    return {log: text}


def _is_folder(log: Path) -> bool:
    """Return whether the log is a folder of ADRs.

    Git keeps no empty folder, so a missing path counts as one if it has no file extension.
    """
    return log.is_dir() or not (log.exists() or log.suffix)


def _new_adr_files(
    logbook: Logbook, decisions: Sequence[Decision], renumber: bool
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of an ADR for each decision, numbered and laid out like the last."""
    paths = logbook.decision_paths()
    example = logbook.text(paths[-1]) if paths else None
    matches = (re.match(_NUMBERED_FILE, posixpath.basename(path)) for path in paths)
    last = max(filter(None, matches), key=lambda found: int(found["number"]), default=None)
    for offset, decision in enumerate(decisions, start=1):
        name, number = new_id(branch_slug(decision.title)), 0
        if last:
            number, width = int(last["number"]) + offset, len(last["number"])
            name = f"{last['prefix']}{number:0{width}}-{branch_slug(decision.title)}"
        text = new_adr(decision, example, number if renumber else 0)
        yield f"{logbook.config.paths.decisions}/{name}.md", text
