"""Apply an author's changes to a handoff, and fill in the changed files and test results."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from warmstart.drafts.draft import Draft
from warmstart.editing.editor import (
    HandoffEditor,
    clean_text,
    find_open_items,
    locked_logbook,
    new_id,
    open_editor,
    path_from_top,
    require_text,
    resolve_logbook_file,
    save_logbook_file,
)
from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import TESTED_PLAN_KEY, exit_progress
from warmstart.evidence.outcomes import passed_tests
from warmstart.evidence.ticks import unticked_digest
from warmstart.evidence.trailers import NOT_RUN, parse_reported_run, verification_field
from warmstart.evidence.verdict import Verdict, work_tree_verdict
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.git import refs
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, branch_slug, current_branch_state
from warmstart.logbook.changed_files import (
    changed_files,
    format_file_list,
    is_file_list,
    listed_paths,
)
from warmstart.logbook.dead_ends import mentioned_paths
from warmstart.logbook.ending import (
    EXIT_SEPARATOR,
    NO_OBJECTIVE,
    OUTCOME_TEXTS,
    goal_of,
    outcome_of,
)
from warmstart.logbook.ledger import Ledger, OpenItem, filled_items
from warmstart.logbook.plan_file import named_in, plan_path, plan_progress
from warmstart.logbook.statements import (
    FAILING_TEST_PREFIX,
    MORE_FAILING_TESTS,
    handoff_statements,
    is_generated_failure,
)
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.inline import as_code
from warmstart.rules.content import check_budget, is_unfilled, unfilled_fields
from warmstart.rules.finding import Report, apply_severities, report_lines, severity_of
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line, for_display, redaction_notes
from warmstart.text.secrets import REDACTED
from warmstart.text.terminal import one_line
from warmstart.transcripts.session import Session

_MAX_FAILING_TESTS = 8
_EMPTY_VALUES = {
    "pending": "None",
    "decisions": "None",
    "files": "None",
    "verification": NOT_RUN,
    "closes": "None",
}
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
    draft: Draft = Draft()  # from `--from`; the other fields take precedence
    file: str = ""  # a handoff other than the current one
    if_missing: bool = False  # leave alone any field that has content

    def redaction_notes(self) -> tuple[str, ...]:
        """Return a note for each credential that is kept out of the handoff."""
        notes = redaction_notes(self._asdict())
        if REDACTED in str(self.draft):  # it was redacted when it was read
            notes += (f"Redacted a credential from the draft, and wrote {REDACTED} in its place.",)
        return notes


class HandoffResult(NamedTuple):
    """Hold the result of a write: the fields still missing, and notes on other problems."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...]
    notes: tuple[str, ...] = ()


def write_handoff(repo: Repo, changes: HandoffChanges) -> HandoffResult:
    """Apply `changes` to the current handoff, fill in what warmstart knows, and save it."""
    with locked_logbook(repo) as logbook:
        branch = current_branch_state(logbook)
        editor = edited_handoff(logbook, branch, changes)
        closed = dict.fromkeys(display_line(item.text_with_origin) for item in editor.closed)
        notes = [f"Closed: {text}" for text in closed]
        notes += _removal_notes(editor)
        if changes.finish:
            notes += _finish_notes(editor)
        if changes.abandon:
            notes += _abandon_notes(editor, branch)
        result = save_handoff(editor)
        return result._replace(notes=(*changes.redaction_notes(), *notes, *result.notes))


def _removal_notes(editor: HandoffEditor) -> list[str]:
    """Quote in full each item that a flag has replaced, so that its author can put it back."""
    return [
        f"Removed from {field}: " + for_display(text).replace("\n", "\n  ")
        for field, text in editor.removed_texts()
        if field not in ("files", "verification", "pending", "waiting")  # generated, or closed
    ]


def edited_handoff(logbook: Logbook, branch: Branch, changes: HandoffChanges) -> HandoffEditor:
    """Return an editor holding the handoff with `changes` applied. Nothing is saved."""
    named_path = resolve_logbook_file(logbook, changes.file, "handoff") if changes.file else None
    editor = open_editor(logbook, branch, named_path)
    before = handoff_statements(logbook, editor.text, editor.path)
    _apply_changes(editor, changes)
    _write_plan_and_exit_tests(editor, changes)
    _write_ending(editor, branch, changes)
    if named_path in (None, branch.own):
        _fill_files_and_tests(editor, branch, changes.draft.files)
        has_changed = before != handoff_statements(logbook, editor.text, editor.path)
        if has_changed and branch.head and not branch.is_base:
            fingerprint = commit_fingerprint(logbook.repo, branch.head, logbook.own_paths)
            editor.set_metadata_key("after", fingerprint)
    fill_empty_fields(editor, force=changes.if_missing)
    return editor


def draft_to_fit(repo: Repo, source: Path | Sequence[Session]) -> Draft:
    """Draft from a file or from sessions, within the token budget that the handoff has left."""
    # Imported here because they are slow to load, and only `--from` needs them.
    from warmstart.drafts.load import draft_from_sessions, load_draft
    from warmstart.tokens.count import count_tokens

    logbook = open_logbook(repo)
    own, budget = current_branch_state(logbook).own, logbook.config.budgets.handoff
    used = count_tokens(logbook.text(own) or "") if own else 0
    room = max(budget - used, budget // 4)
    if isinstance(source, Path):
        return load_draft(source, repo.top, room)
    return draft_from_sessions(source, repo.top, room)


def save_handoff(editor: HandoffEditor) -> HandoffResult:
    """Save a handoff, and return the problems that the commit hook would report."""
    logbook, path = editor.logbook, editor.path
    changed = save_logbook_file(logbook, path, editor.text)
    report = Report(apply_severities(logbook, check_budget(logbook, path)))
    notes = tuple(report_lines(report))
    return HandoffResult(path, handoff_id(path), changed, missing_fields(editor), notes)


def missing_fields(editor: HandoffEditor) -> tuple[str, ...]:
    """Return the fields for which `check-handoff` would refuse a commit."""
    config = editor.logbook.config
    found = unfilled_fields(editor.handoff, config.required_fields)
    errors = (gap for gap in found if severity_of(config, gap.rule, editor.path) == "error")
    return tuple(dict.fromkeys(gap.field for gap in errors))


def _apply_changes(editor: HandoffEditor, changes: HandoffChanges) -> None:
    """Write the author's own changes, and then the imported draft."""
    if changes.if_missing:
        filled = filter(editor.is_filled, ("objective", "next", *_APPENDED_FIELDS))
        defaults = {name: HandoffChanges._field_defaults[name] for name in filled}
        changes = changes._replace(**defaults)
    open_items = _closable_items(editor) if changes.closes else []
    for query in changes.closes:
        editor.close(find_open_items(open_items, require_text(query, "closes")))
    _write_objective(editor, changes)
    for field in _APPENDED_FIELDS:
        texts = [require_text(text, field) for text in getattr(changes, field)]
        editor.add(field, editor.reopened(texts) if field == "pending" else texts)
    if steps := [require_text(text, "next") for text in changes.next] or changes.draft.next:
        editor.set("next", steps)
    _import_draft(editor, changes.draft)


def _closable_items(editor: HandoffEditor) -> list[OpenItem]:
    """Return the logbook's open items, and what this handoff is waiting for."""
    source, waiting = handoff_id(editor.path), filled_items(editor.handoff, "waiting")
    own = [OpenItem(item.text, source, editor.path, item) for item in waiting]
    return [*Ledger(editor.logbook).open_items(), *own]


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


def _write_ending(editor: HandoffEditor, branch: Branch, changes: HandoffChanges) -> None:
    given = [f"--{flag}" for flag in ("next", "finish", "abandon") if getattr(changes, flag)]
    if len(given) > 1:
        raise WarmstartError(
            f"{' and '.join(given)} contradict each other",
            "give only one of them; what must outlive the work goes in --pending",
        )
    if changes.finish:
        editor.set("next", [OUTCOME_TEXTS["finished"]])
    if changes.abandon:
        _abandon(editor, branch, require_text(changes.abandon, "abandon"))


def _abandon(editor: HandoffEditor, branch: Branch, reason: str) -> None:
    """Mark the work as given up, and record the reason as a dead end."""
    if editor.path == editor.logbook.config.paths.progress:
        raise WarmstartError(
            "--abandon gives up a branch, and this is the handoff of a base branch",
            "record the dead end with --avoid, and what comes instead with --objective and --next",
        )
    if editor.filled_texts("objective") in ([], [NO_OBJECTIVE]):
        editor.set("objective", [f"The work on {branch.name or 'a detached head'}"])
    editor.add("done", ["None"])
    editor.add("avoid", [f"{_goal(editor)} (abandoned): {reason}"])
    editor.set("next", [OUTCOME_TEXTS["abandoned"]])


def _abandon_notes(editor: HandoffEditor, branch: Branch) -> list[str]:
    """Return the commands that commit an abandoned handoff, and land its dead ends alone."""
    repo, config = editor.logbook.repo, editor.logbook.config
    file, folder = shell_path(repo, editor.path), shell_path(repo, config.paths.handoffs)
    bases = refs.base_branches(repo, config.base_branches)
    base = next((ref.short_name for ref in bases), config.base_branches[0])
    flags = [
        *flag_args("--objective", f"Record a dead end: {_goal(editor)}"),
        *flag_args("--done", "Recorded why it was abandoned"),
        *(arg for text in _dead_ends(editor) for arg in flag_args("--avoid", text)),
    ]
    new_branch = f"{branch_slug(branch.name)}-dead-end"
    commands = (
        f"git add {file}",
        f"(git diff --cached --quiet -- {file} || git commit -m 'Abandon this branch' -- {file})",
        shlex.join(("git", "switch", "--no-track", "-c", new_branch, base)),
        command_then_add(repo, config.paths.handoffs, "handoff", *flags, "--finish"),
        f"git commit -m 'Record a dead end' -- {folder}",
    )
    return [
        "The branch is abandoned, and `status` no longer lists it. To land the dead end without "
        "the code, run this and merge the new branch:",
        f"  {' && '.join(commands)}",
    ]


def _dead_ends(editor: HandoffEditor) -> list[str]:
    """Return the dead ends, each naming its files, since the landing handoff changes none."""
    files = ", ".join(map(as_code, listed_paths(editor.handoff)))
    return [
        f"{text} (in {files})" if files and not _names_file(editor.logbook, text) else text
        for text in editor.filled_texts("avoid")
    ]


def _finish_notes(editor: HandoffEditor) -> Iterator[str]:
    """Yield what finished work leaves: open items, unmet exit tests, and steps of its plan."""
    logbook = editor.logbook
    pending = [item.text for item in filled_items(editor.handoff, "pending")]
    yield from (f"Stays open: {display_line(text)}" for text in pending)
    if not pending:
        yield "Finished, and none of its items stays open."
    unmet = exit_progress(logbook, editor.handoff, logbook.repo.head).unmet
    yield from (f"Exit test not seen to pass on this code: {display_line(name)}" for name in unmet)
    if path := plan_path(editor.handoff):
        with contextlib.suppress(WarmstartError):  # the briefing reports an unreadable plan
            if (plan := plan_progress(logbook, path)).next:
                yield f"The plan is unfinished: {display_line(plan.describe())}"


def _names_file(logbook: Logbook, text: str) -> bool:
    return any_path_matches(mentioned_paths(text), logbook.repo.git_z("ls-files", "-z"))


def _goal(editor: HandoffEditor) -> str:
    return goal_of(editor.filled_texts("objective")[0])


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
    if outcome_of(editor.handoff) and changes.objective and goal_of(objective) != goal_of(first):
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


def _import_draft(editor: HandoffEditor, draft: Draft) -> None:
    if draft.objective and not editor.is_filled("objective"):
        editor.set("objective", [draft.objective])
    editor.add("done", draft.done)
    editor.add("pending", draft.pending)
    editor.add("avoid", draft.avoid)
    editor.add("read", map(as_code, draft.read))
    editor.add("verification", filter(None, [draft.verification]))
    known = {decision.title for decision in editor.handoff.decisions}
    for decision in draft.decisions:
        if decision.title not in known:
            editor.add_decision(decision._replace(id=new_id()))


def _fill_files_and_tests(
    editor: HandoffEditor, branch: Branch, extra_files: Sequence[str]
) -> None:
    """Update `files`, `verification` and the failing tests from git and the test record."""
    logbook = editor.logbook
    files = {*changed_files(logbook, branch, uncommitted_changes(logbook.repo)), *extra_files}
    if files and editor.expects("files"):
        line = clean_text(format_file_list(sorted(files)))
        editor.replace_generated("files", is_file_list, [line])
    verdict = work_tree_verdict(logbook, plan_path(editor.handoff))
    if verdict.record and editor.expects("verification"):
        _write_verification(editor, verdict)
    if verdict.state in ("pass", "fail"):
        _list_failures(editor, verdict)


def _write_verification(editor: HandoffEditor, verdict: Verdict) -> None:
    """Write the test result, with what another clone needs to judge exit tests and later ticks."""
    logbook = editor.logbook
    met = passed_tests(logbook.repo, verdict.records, named_in(editor.handoff, "exit_tests"))
    line = clean_text(verification_field(verdict, met))
    editor.replace_generated("verification", parse_reported_run, [line])
    if verdict.plan and (plan := plan_path(editor.handoff)):
        digest = unticked_digest(logbook.snapshot.read(plan) or b"")
        editor.set_metadata_key(TESTED_PLAN_KEY, f"{verdict.plan}.{digest}")


def fill_empty_fields(editor: HandoffEditor, force: bool = False) -> None:
    """Write "None" where that is a complete answer, and remove placeholders from filled fields.

    Where placeholders are not an error, as in an adopted file, they are the team's own prompts.
    They are then kept, unless `force` is set. A file in another layout may hold a field under a
    name that is not known, so it gains a field only by `force`, and never `pending`.
    """
    strict = force or severity_of(editor.logbook.config, "placeholder", editor.path) == "error"
    for field, empty_value in _EMPTY_VALUES.items():
        is_forced = force and field != "pending"
        may_write = editor.has_field(field) or editor.has_own_layout or is_forced
        if may_write and editor.expects(field) and (strict or not editor.handoff.items(field)):
            editor.add(field, [empty_value])
    for field in dict.fromkeys(section.field for section in editor.handoff.sections):
        if strict and editor.is_filled(field):
            editor.drop(field, partial(is_unfilled, field))


def _list_failures(editor: HandoffEditor, verdict: Verdict) -> None:
    """List the failing tests under `pending`, or close those items once the tests pass."""
    names = verdict.record.failing if verdict.record else ()
    failures = [
        FAILING_TEST_PREFIX + as_code(one_line(clean_text(name), 160))
        for name in names[:_MAX_FAILING_TESTS]
    ]
    if len(names) > _MAX_FAILING_TESTS:
        failures.append(MORE_FAILING_TESTS)
    listed = list(filter(is_generated_failure, editor.filled_texts("pending")))
    if verdict.record and verdict.record.partial:  # it says nothing of the tests that it left out
        failures = list(dict.fromkeys([*listed, *failures]))
    if failures or (listed and verdict.state == "pass"):
        editor.replace_generated("pending", is_generated_failure, editor.reopened(failures))
    if verdict.state == "pass":
        open_items = Ledger(editor.logbook).open_items()
        elsewhere = [item for item in open_items if item.path != editor.path]
        editor.close([item for item in elsewhere if is_generated_failure(item.text)])
