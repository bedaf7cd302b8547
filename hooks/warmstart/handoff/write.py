"""Apply an author's changes to a handoff, and fill in the changed files and test results."""

import contextlib
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import TESTED_PLAN_KEY, exit_progress
from warmstart.evidence.gone import Gone, gone_in_handoff, is_gone_line
from warmstart.evidence.known_tests import current_gone, forget_gone, standing_failures
from warmstart.evidence.outcomes import matches_any, passed_tests
from warmstart.evidence.ticks import unticked_digest
from warmstart.evidence.trailers import parse_reported_run, verification_field
from warmstart.evidence.verdict import Verdict, work_tree_verdict
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.format.inline import as_code, code_spans, comparable
from warmstart.git import refs
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.repo import Repo
from warmstart.logbook.branch import branch_slug, handoff_owner
from warmstart.logbook.changed_files import (
    changed_files,
    format_file_list,
    is_file_list,
    listed_paths,
)
from warmstart.logbook.dead_ends import mentioned_paths, scoped_dead_end, stored_patterns
from warmstart.logbook.editor import (
    HandoffEditor,
    HandoffResult,
    clean_text,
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
from warmstart.logbook.plan_file import named_in, plan_path, plan_progress
from warmstart.logbook.state import WorkState
from warmstart.logbook.statements import (
    FAILING_TEST_PREFIX,
    MORE_FAILING_TESTS,
    field_statements,
    is_generated_failure,
)
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.sessions.handoffs import progress_digest, record_written_handoff
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line, for_display, redaction_notes
from warmstart.text.secrets import REDACTED
from warmstart.text.terminal import one_line, plural
from warmstart.transcripts.drafts.draft import Draft
from warmstart.transcripts.session import Session

_MAX_FAILING_TESTS = 8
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
            notes += _finish_notes(editor)
        if changes.abandon:
            notes += _abandon_notes(editor)
        reported = progress_digest(logbook, editor.path)
        were_quoted = _has_only_notes(state)
        ended = _gone_with_old_objective(editor)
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
        f"Removed from {field}: {_in_full(text)}"
        for field, text in editor.removed_texts()
        if field not in ("files", "verification", "pending", "waiting")  # generated, or closed
    ]


def _in_full(text: str) -> str:
    """Return an item for display, uncut, with its later lines indented."""
    return for_display(text).replace("\n", "\n  ")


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
        yield from (f"- {_in_full(step)}" for step in steps)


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
        _store_dead_end_files(editor, files)
        _fill_files_and_tests(editor, sorted({*files, *changes.draft.files}))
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
    editor.add("avoid", [f"{_goal(editor)} (abandoned): {reason}"])
    editor.set("next", [OUTCOME_TEXTS["abandoned"]])


def _abandon_notes(editor: HandoffEditor) -> list[str]:
    """Return what happens to open items, and the commands that land the dead ends alone."""
    repo, config = editor.logbook.repo, editor.logbook.config
    file, folder = shell_path(repo, editor.path), shell_path(repo, config.paths.handoffs)
    bases = refs.base_branches(repo, config.base_branches)
    base = next((ref.short_name for ref in bases), config.base_branches[0])
    flags = [
        *flag_args("--objective", f"Record a dead end: {_goal(editor)}"),
        *flag_args("--done", "Recorded why it was abandoned"),
        *(arg for text in _dead_ends(editor) for arg in flag_args("--avoid", text)),
    ]
    new_branch = f"{branch_slug(editor.state.branch.name)}-dead-end"
    commands = (
        f"git add {file}",
        f"(git diff --cached --quiet -- {file} || git commit -m 'Abandon this branch' -- {file})",
        shlex.join(("git", "switch", "--no-track", "-c", new_branch, base)),
        command_then_add(repo, config.paths.handoffs, "handoff", *flags, "--finish"),
        f"git commit -m 'Record a dead end' -- {folder}",
    )
    return [
        *_dropped_decision_notes(editor),
        *_open_item_notes(editor, base),
        "The branch is abandoned, and `status` no longer lists it. To land the dead end without "
        "the code, run this and merge the new branch:",
        f"  {' && '.join(commands)}",
    ]


def _dropped_decision_notes(editor: HandoffEditor) -> Iterator[str]:
    """Yield the decisions that only an abandoned branch holds. A ruling may still be meant."""
    live = (each for each, path in editor.state.decisions.merged if path == editor.path)
    for decision in (each for each in live if not each.superseded):
        kind = "The user's ruling" if decision.ruling else "Decision"
        yield (
            f"{kind} dropped with this branch: {_in_full(decision.title)}. "
            "If it still holds, record it again with `decide` after the last command below."
        )


def _open_item_notes(editor: HandoffEditor, base: str) -> Iterator[str]:
    """Yield the items that an abandoned branch closed in vain, and those that end with it."""
    branch = editor.state.branch
    logbook, repo = editor.logbook, editor.logbook.repo
    here = editor.state.with_handoffs(editor.state.handoffs | {editor.path: editor.handoff})
    still_open = {item.id for item in here.open_items}
    commits = dict.fromkeys((repo.resolve(base), *branch.merge_bases))
    at_base, *at_forks = map(editor.state.at, commits)
    for item in at_base.open_items:
        if item.id in here.items.ids() - still_open:
            yield f"Stays open on {base}, since only this branch closed it: {_in_full(item.text)}"
    landed = {id for state in (at_base, *at_forks) for id in state.items.ids()}
    parents = {path for path in branch.unlanded if handoff_owner(logbook, path) != branch.name}
    dropped = [
        item.text
        for item in here.open_items
        if item.path not in parents - {editor.path}
        if item.id not in landed
    ]
    yield from (f"Open item dropped with this branch: {_in_full(text)}" for text in dropped)
    if dropped:
        yield f"To keep one that is true of {base} too, run its line after the last command below:"
    folder = logbook.config.paths.handoffs
    for text in dropped:
        add = command_then_add(repo, folder, "handoff", *flag_args("--pending", clean_text(text)))
        yield f"  {add} && git commit -m 'Keep an open item' -- {shell_path(repo, folder)}"


def _dead_ends(editor: HandoffEditor) -> list[str]:
    """Return the dead ends, each naming its files, since the landing handoff changes none."""
    files = ", ".join(map(as_code, listed_paths(editor.handoff)))
    return [
        f"{text} (in {files})" if files and not _names_file(editor.logbook, text) else text
        for text in editor.filled_texts("avoid")
    ]


def _finish_notes(editor: HandoffEditor) -> Iterator[str]:
    """Yield what finished work leaves: open items, unmet or gone tests, and steps of its plan."""
    logbook = editor.logbook
    pending = [item.text for item in filled_items(editor.handoff, "pending")]
    yield from (f"Stays open: {display_line(text)}" for text in pending)
    unmet = exit_progress(logbook, editor.handoff, logbook.repo.head).unmet
    gone = gone_in_handoff(editor.handoff).describe()
    if not (pending or unmet or gone):
        yield "Finished, and none of its items stays open."
    yield from (f"Exit test not seen to pass on this code: {display_line(name)}" for name in unmet)
    if gone:
        yield f"Tests gone: {gone}"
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


def _store_dead_end_files(editor: HandoffEditor, changed: Sequence[str]) -> None:
    """Store the files of each new dead end. On a branch, older ones gain its later files too."""
    for item in filled_items(editor.handoff, "avoid"):
        stored = stored_patterns(item)
        if not item.line or (stored is not None and not editor.state.branch.is_base):
            scoped = scoped_dead_end(editor.logbook, item.text, changed, stored or ())
            if scoped.tags != item.tags:
                editor.remove("avoid", [item])
                editor.add_items("avoid", [scoped])


def _fill_files_and_tests(editor: HandoffEditor, files: list[str]) -> None:
    """Update `files`, `verification` and the failing tests from git and the test record."""
    logbook = editor.logbook
    if files and editor.expects("files"):
        line = clean_text(format_file_list(files))
        editor.replace_generated("files", is_file_list, [line])
    verdict = work_tree_verdict(logbook, plan_path(editor.handoff))
    if verdict.record and editor.expects("verification"):
        _write_verification(editor, verdict)
    gone = current_gone(editor.state)
    if (ended := _gone_with_old_objective(editor)).total:
        gone = gone.after(ended)
    editor.replace_generated("verification", is_gone_line, list(gone.handoff_lines()))
    if verdict.state in ("pass", "fail"):
        _list_failures(editor, verdict, gone)


def _gone_with_old_objective(editor: HandoffEditor) -> Gone:
    """Return the gone tests that a base's handoff listed, if its objective is being replaced."""
    if editor.path != editor.logbook.config.paths.progress:
        return Gone()
    old = editor.logbook.handoff(editor.path)
    goals = ([goal_of(text) for text in each.texts("objective")] for each in (old, editor.handoff))
    return Gone() if next(goals) == next(goals) else gone_in_handoff(old)


def _write_verification(editor: HandoffEditor, verdict: Verdict) -> None:
    """Write the test result, with what another clone needs to judge exit tests and later ticks."""
    logbook = editor.logbook
    met = passed_tests(logbook.repo, verdict.records, named_in(editor.handoff, "exit_tests"))
    line = clean_text(verification_field(verdict, met))
    editor.replace_generated("verification", parse_reported_run, [line])
    if verdict.plan and (plan := plan_path(editor.handoff)):
        digest = unticked_digest(logbook.snapshot.read(plan) or b"")
        editor.metadata[TESTED_PLAN_KEY] = f"{verdict.plan}.{digest}"


def _list_failures(editor: HandoffEditor, verdict: Verdict, gone: Gone) -> None:
    """List the failing tests under `pending`, and close the item of each that has passed."""
    failed = [*standing_failures(editor.state), *(t.name for t in gone.tests if t.was_failing)]
    failed = [one_line(clean_text(name), 160) for name in failed]

    def stands(text: str) -> bool:
        return any(matches_any(name, failed) for name in code_spans(text))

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
    failures = list(dict.fromkeys([*filter(stands, listed), *failures]))
    if failures or (listed and verdict.state == "pass"):
        editor.drop("pending", lambda text: is_generated_failure(text) and text not in failures)
        editor.raise_items(failures)
    if verdict.state == "pass":
        elsewhere = [item for item in editor.state.open_items if item.path != editor.path]
        generated = (item for item in elsewhere if is_generated_failure(item.text))
        editor.close([item for item in generated if not stands(item.text)])
