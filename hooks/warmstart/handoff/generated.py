"""Fill in what a handoff takes from git and the test records, and not from its author."""

from collections.abc import Sequence

from warmstart.evidence.exit_tests import TESTED_PLAN_KEY
from warmstart.evidence.gone import Gone, gone_in_handoff, is_gone_line
from warmstart.evidence.known_tests import current_gone, standing_failures
from warmstart.evidence.outcomes import matches_any, passed_tests
from warmstart.evidence.ticks import unticked_digest
from warmstart.evidence.trailers import parse_reported_run, verification_field
from warmstart.evidence.verdict import Verdict, work_tree_verdict
from warmstart.format.inline import as_code, code_spans
from warmstart.logbook.changed_files import format_file_list, is_file_list
from warmstart.logbook.dead_ends import scoped_dead_end, stored_patterns
from warmstart.logbook.editor import HandoffEditor, clean_text
from warmstart.logbook.ending import goal_of
from warmstart.logbook.items import filled_items
from warmstart.logbook.plan_file import named_in, plan_path
from warmstart.logbook.statements import (
    FAILING_TEST_PREFIX,
    MORE_FAILING_TESTS,
    is_generated_failure,
)
from warmstart.text.terminal import one_line

_MAX_FAILING_TESTS = 8


def store_dead_end_files(editor: HandoffEditor, changed: Sequence[str]) -> None:
    """Store the files of each new dead end. On a branch, older ones gain its later files too."""
    for item in filled_items(editor.handoff, "avoid"):
        stored = stored_patterns(item)
        if not item.line or (stored is not None and not editor.state.branch.is_base):
            scoped = scoped_dead_end(editor.logbook, item.text, changed, stored or ())
            if scoped.tags != item.tags:
                editor.remove("avoid", [item])
                editor.add_items("avoid", [scoped])


def fill_files_and_tests(editor: HandoffEditor, files: list[str]) -> None:
    """Update `files`, `verification` and the failing tests from git and the test record."""
    logbook = editor.logbook
    if files and editor.expects("files"):
        line = clean_text(format_file_list(files))
        editor.replace_generated("files", is_file_list, [line])
    verdict = work_tree_verdict(logbook, plan_path(editor.handoff))
    if verdict.record and editor.expects("verification"):
        _write_verification(editor, verdict)
    gone = current_gone(editor.state)
    if (ended := gone_with_old_objective(editor)).total:
        gone = gone.after(ended)
    editor.replace_generated("verification", is_gone_line, list(gone.handoff_lines()))
    if verdict.state in ("pass", "fail"):
        _list_failures(editor, verdict, gone)


def gone_with_old_objective(editor: HandoffEditor) -> Gone:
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
