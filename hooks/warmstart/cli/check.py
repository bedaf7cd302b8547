"""Check the logbook, the bootstrap contract and the wiring, without running the project."""

import argparse

from warmstart.checks.select_rules import check_all
from warmstart.cli.output import add_format_option
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.finding import print_report
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook

EXAMPLES = ("warmstart check", "warmstart check --staged --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--staged", action="store_true", help="judge the next commit, as hooks do")
    add_format_option(parser, "github")


def run(args: argparse.Namespace) -> int:
    """Print the findings. Exit 1 if any is an error."""
    repo = Repo.find()
    report = check_all(WorkState(open_logbook(repo, Index(repo) if args.staged else None)))
    if args.format == "text" and not report.findings:
        report = report._replace(notes=[*report.notes, "no findings"])
    return print_report(report, args.format)
