"""Work out the views of landed work in the shared files, and trim the progress file.

A view is a copy for people to read. No handoff is moved, and nothing reads a view back.
"""

import datetime
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from warmstart.errors import WarmstartError
from warmstart.format.document import (
    END_MARKER,
    VIEW,
    LineEdit,
    apply_edits,
    insert_block,
    parse_document,
)
from warmstart.format.inline import as_code, escape_markdown
from warmstart.format.parsed import Decision
from warmstart.git import refs
from warmstart.git.history import FIRST_PARENT_ARGS, read_log
from warmstart.logbook.branch import sort_handoffs
from warmstart.logbook.editor import HandoffEditor, new_id, read_for_edit
from warmstart.logbook.ending import goal_of, outcome_of
from warmstart.logbook.file_budget import budgeted_text
from warmstart.logbook.items import filled_items, loose_key
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import ARCHIVE_NAME, Logbook, handoff_id
from warmstart.migrate import MOVED_HEADING
from warmstart.text.lines import newline_of
from warmstart.text.sanitize import display_line
from warmstart.tokens.count import TokenCounter, exceeds_tokens

_ARCHIVE_PREAMBLE = """\
# Archive

Old items that `warmstart tidy` has moved out of the progress file. There is no need to read it: \
`warmstart recall` searches it.

<!-- markdownlint-disable no-duplicate-heading single-title -->
"""
_VIEW_NOTICE = (
    "`.warmstart/run tidy` writes this list from the handoffs. An edit here has no effect."
)
_MAX_ARCHIVE_BYTES = 1_000_000  # well short of the largest file that the logbook accepts
_TRIM_TARGET = 0.75  # of the budget, which leaves room for the next few handoffs
_MAX_OPEN_ITEMS, _MAX_WORK, _MAX_DONE, _MAX_DECISIONS = 30, 5, 5, 200  # in a view
_MAX_WIDTH = 400


class TidyPlan(NamedTuple):
    """Hold the new text of each file, in an order that loses nothing if writing stops part-way."""

    files: dict[str, str]
    folded: list[str]  # the handoffs that are new to the views
    notes: list[str]


def plan_tidy(state: WorkState) -> TidyPlan:
    """Return what `tidy` would write. Away from an up-to-date base branch, it only trims."""
    logbook = state.logbook
    progress = logbook.config.paths.progress
    error = _position_error(state)
    if error and not _is_over_budget(logbook, logbook.text(progress) or ""):
        raise error
    files, folded = _trimmed(state), list[str]()
    if not error:
        added = _landing_order(logbook)
        landed = _landed(state, added)
        folded = _new_to_views(logbook, landed, added)
        for path, lines in _views(state, landed).items():
            newest = f"through={quote(handoff_id(landed[-1])) if landed else ''}"
            files[path] = _with_view(files.get(path) or read_for_edit(logbook, path), lines, newest)
    notes = [f"refreshed no view: {error.cause}"] if error else []
    if _is_over_budget(logbook, files.get(progress) or logbook.text(progress) or ""):
        notes.append(f"{progress} is still over its budget: close or shorten items by hand")
    changed = {path: text for path, text in files.items() if text != (logbook.text(path) or "")}
    return TidyPlan(changed, folded, notes)


def _views(state: WorkState, landed: Sequence[str]) -> dict[str, list[str]]:
    """Return the lines of each file's view. A folder of decision records has none."""
    logbook = state.logbook
    paths = logbook.config.paths
    # A handoff that is not committed has closed nothing yet.
    counted = {paths.progress, *landed}
    state = state.with_handoffs({p: each for p, each in state.handoffs.items() if p in counted})
    views = {paths.progress: [*_open_items(state, landed), *_latest_work(logbook, landed)]}
    if logbook.read(paths.decisions) is not None:
        decisions = [
            _decision_line(decision, _link(paths.decisions, path))
            for decision, path in reversed(state.decisions.merged)
            if path in landed and not decision.superseded
        ]
        lines = _titled_list("Decided on branches", decisions, _MAX_DECISIONS, "recall")
        views[paths.decisions] = [*views.get(paths.decisions, ()), *lines]
    return views


def _open_items(state: WorkState, landed: Sequence[str]) -> list[str]:
    progress = state.logbook.config.paths.progress
    order = {path: number for number, path in enumerate(landed)}
    items = [
        f"- {_text(item.text)} ({as_code(item.id)}, in {_link(progress, item.path)})"
        for item in sorted(state.open_items, key=lambda each: -order.get(each.path, -1))
        if item.path != progress
    ]
    return _titled_list("Left open by landed work", items, _MAX_OPEN_ITEMS, "status --items")


def _latest_work(logbook: Logbook, landed: Sequence[str]) -> list[str]:
    entries = []
    for path in reversed(landed):
        handoff, link = logbook.handoff(path), _link(logbook.config.paths.progress, path)
        if objective := filled_items(handoff, "objective"):
            outcome = "Abandoned: " if outcome_of(handoff) == "abandoned" else ""
            done = (
                f"\n  - {_text(item.text)}" for item in filled_items(handoff, "done")[-_MAX_DONE:]
            )
            entries.append(
                f"- {outcome}{_text(goal_of(objective[0].text))} ({link}){''.join(done)}"
            )
        if len(entries) == _MAX_WORK:
            break
    return _titled_list("Landed last", entries, _MAX_WORK, "")


def _decision_line(decision: Decision, link: str) -> str:
    scope = f", on {', '.join(map(as_code, decision.applies_to))}" if decision.applies_to else ""
    ruling = _text(f"{decision.title}: {decision.why}" if decision.why else decision.title)
    return f"- {ruling} ({as_code(decision.id)}{scope}, in {link})"


def _titled_list(title: str, entries: Sequence[str], most: int, command: str) -> list[str]:
    rest = len(entries) - most
    more = [f"- And {rest:,} older: `.warmstart/run {command}`"] if rest > 0 else []
    return ["", f"## {title}", "", *"\n".join([*entries[:most], *more]).split("\n")] * bool(entries)


def _text(text: str) -> str:
    return escape_markdown(display_line(text, _MAX_WIDTH))


def _link(source: str, target: str) -> str:
    relative = posixpath.relpath(target, posixpath.dirname(source) or ".")
    return f"[{as_code(handoff_id(target))}]({quote(relative)})"


def _with_view(text: str, lines: Sequence[str], settings: str) -> str:
    """Replace a file's view, or add one at its end. Without `lines`, none is added."""
    document = parse_document(text)
    body = [*lines, "", _VIEW_NOTICE] if lines else []
    view = [f"<!-- warmstart: {VIEW} {settings} -->", *body, "", END_MARKER]
    if not document.views:
        return apply_edits(text, [insert_block(document, len(document.source), view)] * bool(lines))
    old = (document.source[number - 1] for number in sorted(document.views))
    if loose_key("\n".join(old)).split() == loose_key("\n".join(view)).split():
        return text  # a formatter may have wrapped or respelled it
    first, *others = _runs(sorted(document.views))
    return apply_edits(text, [LineEdit(*first, view), *(LineEdit(*other) for other in others)])


def _runs(numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the first and last of each run of consecutive numbers."""
    starts = (number for number in numbers if number - 1 not in numbers)
    ends = (number for number in numbers if number + 1 not in numbers)
    return zip(starts, ends, strict=True)


def _new_to_views(logbook: Logbook, landed: Sequence[str], added: Sequence[str]) -> list[str]:
    """Return the handoffs that landed after the one that a view's marker names."""
    paths, ids = logbook.config.paths, [handoff_id(path) for path in added]
    texts = "".join(logbook.text(path) or "" for path in (paths.progress, paths.decisions))
    marked = map(unquote, re.findall(rf"<!-- warmstart: {VIEW} through=(\S+) -->", texts))
    seen = {*added[: max((ids.index(id) + 1 for id in marked if id in ids), default=0)]}
    return [path for path in landed if path not in seen]


def _is_over_budget(logbook: Logbook, text: str) -> bool:
    is_notes = logbook.is_notes(logbook.config.paths.progress)
    return not is_notes and exceeds_tokens(budgeted_text(text), logbook.config.budgets.handoff)


def _trimmed(state: WorkState) -> dict[str, str]:
    """Move the oldest `done` items of a progress file that is over budget to the archive."""
    logbook = state.logbook
    path = logbook.config.paths.progress
    if not _is_over_budget(logbook, text := read_for_edit(logbook, path)):
        return {}
    editor, counter = HandoffEditor(state, path, text), TokenCounter(text)
    excess = counter.count(budgeted_text(text)) - logbook.config.budgets.handoff * _TRIM_TARGET
    moved = []
    for item in filled_items(editor.handoff, "done")[:-1]:
        if excess > 0:
            moved.append(item)
            excess -= counter.count(item.text)
    if not moved:
        return {}
    editor.remove("done", moved)
    source = parse_document(text).source
    lines = (line for item in moved for line in source[item.line - 1 : item.end])
    section = "\n".join(("", f"{MOVED_HEADING}{datetime.date.today()}", "", *lines, ""))
    archive = _archive_path(logbook)
    old = logbook.text(archive) or _ARCHIVE_PREAMBLE
    section = section.replace("\n", newline_of(old))
    return {archive: old if section in old else old + section, path: editor.render()}


def _archive_path(logbook: Logbook) -> str:
    """Return the path of the newest archive file, or of a new one if that is full."""
    paths = logbook.archive_paths()
    if paths and len(logbook.read(paths[-1]) or b"") < _MAX_ARCHIVE_BYTES:
        return paths[-1]
    number = f"-{len(paths) + 1}" if paths else ""
    return f"{logbook.config.paths.handoffs}/{ARCHIVE_NAME}{number}.md"


def _position_error(state: WorkState) -> WarmstartError | None:
    """Return the error that forbids writing views here, or None on an up-to-date base branch.

    A branch with no commits of its own counts too, since a base may only take pull requests.
    """
    repo = state.logbook.repo
    bases = refs.base_branches(repo, state.logbook.config.base_branches)
    names = (
        [state.branch.name]
        if state.branch.is_base
        else [ref.name for ref in bases if ref.oid == repo.head]
    )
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


def _landing_order(logbook: Logbook) -> list[str]:
    """Return each file that the handoff folder has had, by when it was last added."""
    if not logbook.repo.head:
        return []
    options = (*FIRST_PARENT_ARGS, "--diff-filter=A", "--no-renames", "--name-only", "--format=")
    folder = logbook.config.paths.handoffs
    return list(dict.fromkeys(logbook.repo.git_z("log", *options, "-z", "HEAD", "--", folder)))[
        ::-1
    ]


def _landed(state: WorkState, added: Sequence[str]) -> list[str]:
    """Return the committed handoffs, in the order in which they landed."""
    logbook = state.logbook
    new = {change.path for change in state.uncommitted_changes if change.status == "A"}
    readable = filter(logbook.is_readable, logbook.handoff_paths())
    order = {path: number for number, path in enumerate(added)}
    paths = sort_handoffs(logbook, [path for path in readable if path not in new])
    return sorted(paths, key=lambda path: order.get(path, -1))
