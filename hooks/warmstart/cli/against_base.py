"""Run `verify --against-base`, and print its result for a person, a program or GitHub Actions."""

import argparse
import os
import sys
from collections.abc import Iterator

from warmstart.bootstrap.against_base import BaseResult, run_against_base
from warmstart.cli.output import print_json, print_text
from warmstart.errors import WarmstartError
from warmstart.logbook.store import Logbook
from warmstart.text.github import add_step_summary, annotation, escape_commands
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list

_TITLE = "The base's tests on this code"
_NOT_COMPARED = (
    "Not compared: tests inside source files, files outside test_paths, and the runner's settings."
)


def verify_against_base(logbook: Logbook, args: argparse.Namespace) -> int:
    """Print what the base's tests say of this code, and return the exit code."""
    if not args.against_base:
        raise WarmstartError("--base applies only with --against-base", "add --against-base")
    if args.arguments:
        raise WarmstartError("--against-base runs the whole suite", "leave out `-- ARGS`")

    def announce(title: str) -> None:
        if args.progress or sys.stderr.isatty():
            print(f"running {title}, in a temporary checkout", file=sys.stderr)

    try:
        result = run_against_base(logbook, args.base, args.timeout, announce)
    except WarmstartError as error:
        _show_on_github("error", for_display(str(error)), args.format)
        raise
    text = "\n".join(_lines(result))
    if args.format == "json":
        print_json(result._asdict() | {"counts": result.counts and result.counts._asdict()})
    else:
        print_text(escape_commands(f"{result.preview}\n\n{text}" if result.preview else text))
    _show_on_github(result.verified, text, args.format)
    return result.exit_code


def _lines(result: BaseResult) -> Iterator[str]:
    if result.test_files:
        files = abbreviate_list([display_line(path) for path in result.test_files], 10)
        yield f"Taken from the base, in a temporary checkout: {files}"
    for name in result.failing:
        yield f"Failing{' (on the base too)' if name in result.failing_on_base else ''}: {name}"
    if result.log:
        yield f"Log: {result.log}"
    if result.exit_code == 0:
        yield _NOT_COMPARED
    yield f"Against the base, {result.base[:12]}: {result.verified}, {result.reason}"
    if result.fix:
        yield f"  fix: {result.fix}"


def _show_on_github(verified: str, text: str, output_format: str) -> None:
    """Add the result to the job's summary, and warn unless all is well."""
    add_step_summary(f"{_TITLE}: {verified}", text)
    is_shown = os.environ.get("GITHUB_ACTIONS") and output_format != "json"
    if is_shown and verified not in ("pass", "unchanged"):
        print(annotation("warning", text, title=f"{_TITLE}: {verified}"))
