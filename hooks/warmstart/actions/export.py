"""A handoff for a reader who has no access to the logbook."""

from pathlib import Path

from warmstart.actions.editor import clean
from warmstart.actions.handoff import Written, missing_fields, updated_page
from warmstart.actions.page import Page
from warmstart.actions.update import Update
from warmstart.errors import WarmstartError
from warmstart.files import write_atomically
from warmstart.git.changes import Change, uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook import writer
from warmstart.logbook.branch import Branch, locate
from warmstart.logbook.footprint import changed_files, listing
from warmstart.logbook.inline import as_code
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.text.globs import matches

SIGNATURE = "Exported by warmstart"
MOST_INHERITED = 10


def export_handoff(repo: Repo, update: Update, out: Path) -> Written:
    """Write the current handoff, with `update` applied, to `out`. The repository is only read."""
    repo.cache.writable = False
    _check_target(repo, out)
    logbook = open_logbook(repo)
    branch = locate(logbook)
    if branch.unlanded and not (branch.own or update.file or update.objective):
        update = update._replace(file=branch.current)  # a stacked branch reads its parent's
    page = updated_page(logbook, branch, update)
    changes = uncommitted(repo)
    _add_context(page, logbook, branch, changes)
    origin = _origin(logbook, branch, changes)
    text = f"{writer.set_marks(page.text, {}).rstrip()}\n\n## Origin\n{origin}"
    write_atomically(out, f"{clean(text)}\n".encode())
    return Written(str(out), handoff_id(page.path), True, missing_fields(logbook, page))


def _check_target(repo: Repo, out: Path) -> None:
    if any(
        out.resolve().is_relative_to(inside) for inside in (repo.top.resolve(), repo.common_dir)
    ):
        raise WarmstartError(
            f"{out} is inside the repository",
            "give --out a path outside it, or leave out --out to update the logbook itself",
        )
    if out.exists() and not (out.is_file() and _may_replace(out.read_bytes())):
        cause = f"{out} exists, and is not an exported handoff"
        raise WarmstartError(cause, "give --out the name of a new file")


def _may_replace(data: bytes) -> bool:
    return not data or SIGNATURE.encode() in data


def _add_context(page: Page, logbook: Logbook, branch: Branch, changes: list[Change]) -> None:
    """Copy in what other files hold: the newest open items, and the decisions that apply."""
    ledger, closed = Ledger(logbook), page.said("closes")
    inherited = [i.cited for i in ledger.open_items() if i.path != page.path]
    page.add("pending", [text for text in inherited if text not in closed][-MOST_INHERITED:])
    files = changed_files(logbook, branch, changes)
    for decision, path in ledger.decisions():
        applies = path in branch.unlanded or any(matches(decision.applies_to, f) for f in files)
        if applies and path != page.path and not decision.superseded:
            page.add_decision(decision)


def _origin(logbook: Logbook, branch: Branch, changes: list[Change]) -> str:
    where = f"branch {as_code(branch.name)}" if branch.name else "a detached head"
    when = f"at commit {branch.head[:12]}" if branch.head else "before its first commit"
    text = f"{SIGNATURE} from {as_code(logbook.repo.top.name)}, on {where}, {when}."
    loose = sorted(change.path for change in changes)
    return f"{text} Not committed there: {listing(loose)}." if loose else text
