"""Measure what agent sessions spend before their first edit, before and after adoption.

Transcripts are read where the agents keep them. Nothing is copied or written.
"""

import argparse
from pathlib import Path

from warmstart.briefing import cost_report, recovery_cost
from warmstart.cli.output import add_format, print_json, say
from warmstart.git.repo import Repo
from warmstart.transcripts.formats import AGENTS

EXAMPLES = (
    "warmstart cost",
    "warmstart cost --agent codex",
    "warmstart cost --transcript session.jsonl --format json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument(
        "--transcript",
        metavar="FILE",
        type=Path,
        action="append",
        help="read this transcript or database instead; needs no repository (repeatable)",
    )
    parser.add_argument("--agent", choices=AGENTS, help="count only this agent's sessions")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Print the costs."""
    if args.transcript:
        costs = recovery_cost.of_transcripts(args.transcript, args.agent)
    else:
        costs = recovery_cost.of_repository(Repo.find(), args.agent)
    if args.format == "json":
        print_json(cost_report.as_json(costs))
    else:
        say(cost_report.as_text(costs))
    return 0
