"""Run the project's tests, and record the result together with the code that they ran on.

The next commit's `Verified:` trailer and the next `handoff` report it. The full output goes to
a log. Arguments after `--` go to the test command, and the run is then recorded as partial.
Exits with 1 if the tests fail or the code changes meanwhile. A run in which nothing says that a
test passed exits with 0, and is recorded as unconfirmed.

With --against-base, runs the base's version of the test files on this code instead, in a temporary
checkout, and records nothing.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from warmstart.checks.contract import missing_verb_error, why_pass_is_meaningless
from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.config import CONFIG_PATH
from warmstart.evidence.gone import Gone, gone_in_handoff
from warmstart.evidence.log import log_line, progress_line
from warmstart.evidence.run import (
    UNCONFIRMED_FIX,
    UNREADABLE_FIX,
    ProjectCommand,
    TestRun,
    project_command,
)
from warmstart.evidence.trailers import verified_value
from warmstart.evidence.verdict import state_of
from warmstart.evidence.verify import (
    Verification,
    command_with_arguments,
    required_test_command,
    run_and_record,
)
from warmstart.git.local_state import NO_LOG_NOTE
from warmstart.git.repo import Repo
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.plan_file import named_in
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.text.terminal import abbreviate_list, one_line, printable

EXAMPLES = (
    "warmstart verify",
    "warmstart verify -- tests/test_users.py",
    "warmstart verify --against-base",
    "warmstart verify --timeout 600 --format json",
)

_NOT_FOUND = 127  # the exit code of a shell that cannot find a command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--timeout",
        type=_parse_seconds,
        metavar="SECONDS",
        help="stop the tests then, and record a fail",
    )
    parser.add_argument("--progress", action="store_true", help="show progress without a terminal")
    parser.add_argument(
        "--against-base", action="store_true", help="run the base's test files on this code"
    )
    parser.add_argument("--base", metavar="REF", help="another base for --against-base")
    parser.add_argument(
        "arguments", nargs="*", metavar="-- ARGS", help="run part of the suite, such as one file"
    )
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Verify the work tree."""
    logbook = open_logbook(Repo.find())
    if args.against_base or args.base:
        from warmstart.cli.against_base import verify_against_base  # a plain run needs none of it

        return verify_against_base(logbook, args)
    command = _command(logbook, args.arguments)
    with progress_line(sys.stderr, always=args.progress) as show:
        verification = run_and_record(
            logbook,
            command,
            partial=bool(args.arguments),
            missing_verb=missing_verb_error(logbook, "test"),
            limit=args.timeout,
            on_tick=show,
        )
    is_unconfirmed = state_of(verification.record) == "unconfirmed"
    if is_unconfirmed and (problem := why_pass_is_meaningless(logbook)):
        print(f"warmstart: {printable(str(problem))}", file=sys.stderr)
    for report in verification.run.unreadable:
        print(f"warmstart: cannot read the test report {report}", file=sys.stderr)
    if not _log_path(verification.run):
        print(f"warmstart: {NO_LOG_NOTE}", file=sys.stderr)
    if args.format == "json":
        print_json(_as_json(verification))
    else:
        print_text(_as_text(logbook, verification))
    return 0 if verification.verdict.state in ("pass", "unconfirmed", "partial") else 1


def _parse_seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _command(logbook: Logbook, arguments: Sequence[str]) -> ProjectCommand:
    """Return the test command with `arguments`, or warn and return it without them."""
    command = required_test_command(logbook)
    if not arguments:
        return command
    if narrowed := command_with_arguments(logbook, command, arguments):
        return narrowed
    path = logbook.config.paths.init if logbook.config.commands.test is None else CONFIG_PATH
    print(
        f"warmstart: the test command in {path} takes no arguments, so it runs without them\n"
        '  fix: put "$@" where they belong; init.sh also needs `test) shift; run_test "$@" ;;`,\n'
        "       and a script in package.json has to end with its test runner",
        file=sys.stderr,
    )
    return command


def _as_text(logbook: Logbook, verification: Verification) -> str:
    """Return the log's excerpt and then the result, so that the last lines hold what matters."""
    run, record, verdict, *_ = verification
    lines = [run.excerpt, ""] if run.excerpt else []
    lines += _notes(verification)
    if run.result.exit_code == _NOT_FOUND and (setup := project_command(logbook.config, "setup")):
        lines.append("A program was not found. This checkout may not be set up yet.")
        lines.append(f"  fix: {one_line(setup.label)}")
    lines += _gone_notes(logbook, verification.gone)
    counted = run.result.counts.passed if run.result.counts else 0
    names_few = not run.names.passed or len(run.tests) < counted
    if run.result.passed and names_few and _has_exit_tests(logbook):
        lines.append(
            "The output does not name each test that passed, so an exit test may be unmet."
        )
        lines.append(f"  fix: make the test command verbose, or set junit_report in {CONFIG_PATH}")
    lines.append(f"Log: {_log_path(run) or 'not kept'}")
    lines.append(f"{record.command}: {verified_value(verdict)} ({run.seconds:.1f} s)")
    return "\n".join(lines)


def _log_path(run: TestRun) -> str:
    return str(run.log) if isinstance(run.log, Path) else ""


def _has_exit_tests(logbook: Logbook) -> bool:
    return bool(named_in(logbook.handoff(current_branch_state(logbook).current), "exit_tests"))


def _as_json(verification: Verification) -> dict[str, object]:
    """Return what `--format json` prints."""
    run, record, verdict, gone, _ = verification
    now, before = gone.count_fell or (0, 0)
    return {
        "verified": verdict.state,
        "command": record.command,
        "exit_code": run.result.exit_code,
        "timed_out": run.timed_out,
        "seconds": round(run.seconds, 2),
        "runners": run.runners,
        "counts": None if run.result.counts is None else run.result.counts._asdict(),
        "failing": run.result.failing,
        "gone": [test.stored.name for test in gone.tests],
        "gone_failing": [test.stored.name for test in gone.tests if test.was_failing],
        "count_fell": {"now": now, "before": before} if gone.count_fell else None,
        "code": verdict.code,
        "changed": verdict.changed,
        "untracked": _tested_untracked(verification),
        "litter": sorted(record.litter),
        "preview": run.excerpt,
        "log": _log_path(run),
    }


def _result_notes(run: TestRun) -> Iterator[str]:
    """Yield why a run is no pass."""
    if run.result.failing:
        yield f"Failing: {_list_names(run.result.failing, 10)}"
    if run.timed_out:
        yield "Stopped at the time limit."
    elif run.result.error and not run.result.exit_code:
        yield f"The command exited with 0, but its output shows an error: {run.result.error}"
    elif run.result.no_tests:
        yield "No test ran, and that is never a pass."
    elif run.result.failed and not run.result.exit_code:
        yield "The command exited with 0, but its output or a report shows failures."
    elif not run.result.failed and run.unreadable:
        yield "A test report cannot be read, and may hold a failure, so this is no pass."
        yield f"  fix: {UNREADABLE_FIX}"
    elif not run.result.failed and not run.result.passed:
        yield "The command exited with 0, but nothing says that a test passed, so this is no pass."
        yield f"  fix: {UNCONFIRMED_FIX}"


def _notes(verification: Verification) -> Iterator[str]:
    run, record, verdict, _, left_out = verification
    yield from _result_notes(run)
    if left_out:
        yield f"Still failing, and left out of this run: {_list_names(map(log_line, left_out))}"
    if record.partial and not run.result.failed:
        yield "A partial run: it is never reported as a pass of the whole suite."
    if untracked := _tested_untracked(verification):
        yield f"Tested, but not in git yet: {_list_names(untracked)}"
    if record.litter:
        yield f"Written during the run, and not ignored: {_list_names(sorted(record.litter))}"
    if verdict.changed:
        yield f"Changed while the tests ran: {_list_names(verdict.changed)}"
        yield "  fix: verify again; if every run writes these files, untrack and ignore them"


def _gone_notes(logbook: Logbook, gone: Gone) -> Iterator[str]:
    if not gone.total:
        return
    yield f"Tests gone: {gone.describe()}"
    listed = gone_in_handoff(logbook.handoff(current_branch_state(logbook).current))
    if list(listed.handoff_lines()) != list(gone.handoff_lines()):
        yield "  fix: restore them, or say why with `handoff --done`, which lists them for review"
    if gone.count_fell:
        yield f"  to have each named: make the runner verbose, or set junit_report in {CONFIG_PATH}"


def _tested_untracked(verification: Verification) -> list[str]:
    return sorted(verification.record.untracked.keys() - verification.record.litter)


def _list_names(names: Iterable[str], limit: int = 5) -> str:
    return abbreviate_list([one_line(name) for name in names], limit)
