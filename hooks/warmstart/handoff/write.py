"""Apply an author's changes to a handoff, and save it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.evidence.known_tests import forget_gone
from warmstart.evidence.trailers import parse_reported_run
from warmstart.format.inline import as_code, comparable
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.repo import Repo
from warmstart.handoff.closing import abandon_notes, current_goal, finish_notes, in_full
from warmstart.handoff.generated import (
    fill_files_and_tests,
    gone_with_old_objective,
    store_dead_end_files,
)
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.editor import (
    HandoffEditor,
    HandoffResult,
    fill_empty_fields,
    find_open_items,
    locked_logbook,
    new_id,
    open_editor,
    path_from_top,
    require_text,
    resolve_logbook_file,
    save_handoff,
)
from warmstart.logbook.ending import (
    EXIT_SEPARATOR,
    NO_OBJECTIVE,
    OUTCOME_TEXTS,
    goal_of,
    outcome_of,
)
from warmstart.logbook.items import OpenItem, filled_items, loose_key
from warmstart.logbook.notes import handoff_written
from warmstart.logbook.plan_file import plan_progress
from warmstart.logbook.state import WorkState
from warmstart.logbook.statements import field_statements
from warmstart.logbook.store import handoff_id, open_logbook
from warmstart.sessions.handoffs import progress_digest, record_written_handoff
from warmstart.text.sanitize import display_line, redaction_notes
from warmstart.text.secrets import REDACTED
from warmstart.text.terminal import one_line, plural
from warmstart.transcripts.drafts.draft import Draft
from warmstart.transcripts.session import Session

_SENTENCE_ENDS = (".", "!", "?", "…", "。", "！", "？")
_APPENDED_FIELDS = ("done", "pending", "waiting", "avoid", "read", "skills")


class HandoffChanges(NamedTuple):
    """Hold the changes that an author asks for. `next` replaces; the other lists append."""

    objective: str = ""
    exit: str = ""
    ref: str = ""
    done: Sequence[str] = ()
    pending: Sequence[str] = ()
    closes: Sequence[str] = ()
    next: Sequence[str] = ()
    avoid: Sequence[str] = ()
    read: Sequence[str] = ()
    skills: Sequence[str] = ()
    waiting: Sequence[str] = ()
    plan: str = ""
    exit_test: Sequence[str] = ()
    finish: bool = False
    abandon: str = ""  # the reason
    draft: Draft = Draft()  # from `--from`; it only adds, and the other fields take precedence
    file: str = ""  # a handoff other than the current one
    new: bool = False  # start another handoff for this branch
    if_missing: bool = False  # leave alone any field that has content

    def redaction_notes(self) -> tuple[str, ...]:
        """Return a note for each credential that is kept out of the handoff."""
        notes = redaction_notes(self._asdict())
        if REDACTED in str(self.draft):  # it was redacted when it was read
            notes += (f"Redacted a credential from the draft, and wrote {REDACTED} in its place.",)
        return notes


def write_handoff(repo: Repo, changes: HandoffChanges) -> HandoffResult:
    """Apply `changes` to the current handoff, fill in what warmstart knows, and save it."""
    with locked_logbook(repo) as logbook:
        state = WorkState(logbook)
        editor = edited_handoff(state, changes)
        closed = dict.fromkeys(display_line(item.text_with_origin) for item in editor.closed)
        notes = [f"Closed: {text}" for text in closed]
        notes += _removal_notes(editor)
        notes += _draft_notes(editor, changes)
        if changes.finish:
            notes += finish_notes(editor)
        if changes.abandon:
            notes += abandon_notes(editor)
        reported = progress_digest(logbook, editor.path)
        were_quoted = _has_only_notes(state)
        ended = gone_with_old_objective(editor)
        result = save_handoff(editor)
        if ended.total:
            forget_gone(repo, state.branch.name, ended)
        record_written_handoff(WorkState(logbook), editor.path, reported)
        if were_quoted and not _has_only_notes(WorkState(open_logbook(Repo.find(repo.top)))):
            notes.append(
                "A briefing with this handoff names the team's notes and no longer quotes them, "
                "until they change. Record their open work with --pending, and their rulings with "
                "`decide`."
            )
        return result._replace(notes=(*changes.redaction_notes(), *notes, *result.notes))


def _has_only_notes(state: WorkState) -> bool:
    """Return whether the project has notes, and no handoff has reported anything yet."""
    if not state.logbook.note_paths():
        return False
    return handoff_written(state.logbook, state.branch.head, state.uncommitted_changes) is None


def _removal_notes(editor: HandoffEditor) -> list[str]:
    """Quote in full each item that a flag has replaced, so that its author can put it back."""
    return [
        f"Removed from {field}: {in_full(text)}"
        for field, text in editor.removed_texts()
        if field not in ("files", "verification", "pending", "waiting")  # generated, or closed
    ]


def _draft_notes(editor: HandoffEditor, changes: HandoffChanges) -> Iterator[str]:
    """Yield what a draft held that is not in the handoff, and the flags that would add it."""
    if count := changes.draft.repeating_items:
        yield (
            f"Left out {plural(count, 'drafted item')} for repeating the user's words. "
            "Add what matters in your own, with --objective, --done, --pending or --next."
        )
    if steps := _new_steps(editor, changes.draft):
        outcome = outcome_of(editor.handoff)
        reason = f"the work is {outcome}" if outcome else "a flag decides the steps"
        yield f"These drafted steps were not added, since {reason}. To record them, give --next:"
        yield from (f"- {in_full(step)}" for step in steps)


def edited_handoff(state: WorkState, changes: HandoffChanges) -> HandoffEditor:
    """Return an editor holding the handoff with `changes` applied. Nothing is saved."""
    logbook, branch = state.logbook, state.branch
    named_path = resolve_logbook_file(logbook, changes.file, "handoff") if changes.file else None
    editor = open_editor(state, named_path, new=changes.new)
    before = set(field_statements(editor.handoff))
    if changes.if_missing:
        changes = _without_filled_fields(editor, changes)
    _apply_changes(editor, changes)
    _write_plan_and_exit_tests(editor, changes)
    _write_ending(editor, changes)
    _import_draft(editor, changes)
    if named_path in (None, branch.own):
        files = changed_files(state, state.uncommitted_changes)
        store_dead_end_files(editor, files)
        fill_files_and_tests(editor, sorted({*files, *changes.draft.files}))
        has_changed = before != set(field_statements(editor.handoff))
        if has_changed and branch.head and not branch.is_base:
            fingerprint = commit_fingerprint(logbook.repo, branch.head, logbook.own_paths)
            editor.metadata["after"] = fingerprint
    _import_claim(editor, changes.draft.verification)
    fill_empty_fields(editor, force=changes.if_missing)
    return editor


def draft_to_fit(
    state: WorkState, source: Path | Sequence[Session], messages: Iterable[str] = ()
) -> Draft:
    """Draft from a file or from sessions, within the token budget that the handoff has left.

    `messages` is what the user said besides the sessions' own messages. No item repeats either.
    """
    # Imported here because they are slow to load, and only `--from` needs them.
    from warmstart.tokens.count import count_tokens
    from warmstart.transcripts.drafts.load import draft_from_sessions, load_draft

    own, budget = state.branch.own, state.logbook.config.budgets.handoff
    used = count_tokens(state.logbook.text(own) or "") if own else 0
    if isinstance(source, Path):
        return load_draft(source, state.repo.top, budget, used)
    return draft_from_sessions(source, messages, state.repo.top, budget, used)


def _without_filled_fields(editor: HandoffEditor, changes: HandoffChanges) -> HandoffChanges:
    """Return the changes, and their draft, without those to fields that have content."""
    filled = filter(editor.is_filled, ("objective", "next", *_APPENDED_FIELDS))
    defaults = {name: HandoffChanges._field_defaults[name] for name in filled}
    drafted = {name: value for name, value in defaults.items() if name in Draft._fields}
    return changes._replace(**defaults, draft=changes.draft._replace(**drafted))


def _apply_changes(editor: HandoffEditor, changes: HandoffChanges) -> None:
    """Write the author's own changes, and a drafted objective if there is no other."""
    open_items = _closable_items(editor) if changes.closes else []
    for query in changes.closes:
        editor.close(find_open_items(open_items, require_text(query, "closes")))
    _write_objective(editor, changes)
    for field in _APPENDED_FIELDS:
        texts = [require_text(text, field) for text in getattr(changes, field)]
        if field == "pending":
            editor.raise_items(texts)
        else:
            editor.add(field, texts)
    if changes.next:
        editor.set("next", [require_text(text, "next") for text in changes.next])
    if changes.draft.objective and not editor.is_filled("objective"):  # `--abandon` quotes it
        editor.set("objective", [changes.draft.objective])


def _closable_items(editor: HandoffEditor) -> list[OpenItem]:
    """Return the logbook's open items, and what this handoff is waiting for."""
    source, waiting = handoff_id(editor.path), filled_items(editor.handoff, "waiting")
    own = [OpenItem("", source, editor.path, item) for item in waiting]
    return [*editor.state.open_items, *own]


def _write_plan_and_exit_tests(editor: HandoffEditor, changes: HandoffChanges) -> None:
    if changes.plan:
        logbook, given = editor.logbook, changes.plan
        # The path starts at the current folder, or else at the top.
        from_top = path_from_top(logbook.repo, given) if os.path.exists(given) else given
        path = logbook.snapshot.resolve(from_top)
        plan_progress(logbook, path)  # refuse what a briefing could not read
        editor.set("plan", [as_code(path)])
    names = (one_line(require_text(name, "exit-test")).strip("`") for name in changes.exit_test)
    editor.add("exit_tests", map(as_code, names))


def _write_ending(editor: HandoffEditor, changes: HandoffChanges) -> None:
    given = [f"--{flag}" for flag in ("next", "finish", "abandon") if getattr(changes, flag)]
    if len(given) > 1:
        raise WarmstartError(
            f"{' and '.join(given)} contradict each other",
            "give only one of them; what must outlive the work goes in --pending",
        )
    if changes.finish:
        editor.set("next", [OUTCOME_TEXTS["finished"]])
    if changes.abandon:
        _abandon(editor, require_text(changes.abandon, "abandon"))


def _abandon(editor: HandoffEditor, reason: str) -> None:
    """Mark the work as given up, and record the reason as a dead end."""
    if editor.path == editor.logbook.config.paths.progress:
        raise WarmstartError(
            "--abandon gives up a branch, and this is the handoff of a base branch",
            "record the dead end with --avoid, and what comes instead with --objective and --next",
        )
    if editor.filled_texts("objective") in ([], [NO_OBJECTIVE]):
        editor.set("objective", [f"The work on {editor.state.branch.name or 'a detached head'}"])
    editor.add("done", ["None"])
    editor.add("avoid", [f"{current_goal(editor)} (abandoned): {reason}"])
    editor.set("next", [OUTCOME_TEXTS["abandoned"]])


def _write_objective(editor: HandoffEditor, changes: HandoffChanges) -> None:
    given = {"objective": changes.objective, "ref": changes.ref, "exit": changes.exit}
    if not any(given.values()):
        return
    goal, ref, exit = (text and require_text(text, flag) for flag, text in given.items())
    first, *rest = editor.filled_texts("objective") or [changes.draft.objective]
    if not first and not changes.objective:
        raise WarmstartError("there is no objective yet to add that to", "give --objective too")
    objective = compose_objective(first, goal, ref, exit)
    editor.set("objective", [objective] if changes.objective else [objective, *rest])
    is_new_goal = first not in ("", NO_OBJECTIVE) and goal_of(objective) != goal_of(first)
    if outcome_of(editor.handoff) and changes.objective and is_new_goal:
        editor.set("next", ["None"])  # it was the old objective that ended


def compose_objective(old: str, goal: str = "", ref: str = "", exit: str = "") -> str:
    """Return the objective `old` with the given parts replaced.

    An objective reads "Goal (ref). Exit: condition". A new goal drops the old ref and condition.
    """
    old_goal, _, old_exit = old.partition(EXIT_SEPARATOR)
    if not goal or goal.rstrip(".") == old_goal.rstrip("."):
        goal, exit = old_goal, exit or old_exit
    elif ref or exit:
        goal, _, own_exit = goal.partition(EXIT_SEPARATOR)
        exit = exit or own_exit
    is_url = ref.startswith(("http://", "https://")) and " " not in ref
    link = f"<{ref}>" if is_url else ref  # markdownlint refuses a bare URL
    if ref and f"({ref})" not in goal and f"({link})" not in goal:
        goal = f"{goal.removesuffix('.')} ({link})"
    if not exit:
        return goal
    if not goal.endswith(_SENTENCE_ENDS):
        goal += "."
    return goal + EXIT_SEPARATOR + exit


def _import_draft(editor: HandoffEditor, changes: HandoffChanges) -> None:
    """Add a draft's items. Its steps are left out if steps were given, or the work has ended."""
    draft = changes.draft
    editor.add("done", draft.done)
    editor.raise_items(draft.pending)
    editor.add("avoid", draft.avoid)
    editor.add("read", map(as_code, draft.read))
    if (steps := _new_steps(editor, draft)) and not (changes.next or outcome_of(editor.handoff)):
        editor.add("next", steps)
    known = {comparable(decision.title) for decision in editor.handoff.decisions}
    for decision in draft.decisions:
        if comparable(decision.title) not in known:
            editor.add_decision(decision._replace(id=new_id()))


def _new_steps(editor: HandoffEditor, draft: Draft) -> list[str]:
    """Return the drafted steps that the handoff has neither planned nor done. An ending is none."""
    if not draft.next:
        return []
    handoff = editor.handoff
    known = {*map(loose_key, (*handoff.texts("next"), *handoff.texts("done")))}
    known |= {*map(loose_key, OUTCOME_TEXTS.values())}
    return [step for step in draft.next if loose_key(step) not in known]


def _import_claim(editor: HandoffEditor, claim: str) -> None:
    """Add a drafted test result, unless the handoff has one from `verify`."""
    if claim and not any(map(parse_reported_run, editor.filled_texts("verification"))):
        editor.add("verification", [claim])
