"""Search decisions and handoffs, deleted ones too, and the notes and the memory file.

Given a path, show its decisions, its dead ends and the handoffs that touched it. Given nothing,
list every live decision.
"""

import argparse

from warmstart.briefing.recall import format_results, search_logbook, text_by_id
from warmstart.cli.output import add_format_option, print_json
from warmstart.git.repo import Repo
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook

EXAMPLES = (
    "warmstart recall",
    "warmstart recall cursor pagination",
    "warmstart recall src/api/users.py",
    "warmstart recall --id k3f9",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("query", nargs="*", metavar="QUERY|PATH", help="some words, or a path")
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help="the most results (default: 10, or every decision and dead end that applies)",
    )
    parser.add_argument(
        "--id", action="store_true", help="print the whole handoff or decision with this id"
    )
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the results. Finding nothing is not a failure."""
    state, query = WorkState(open_logbook(Repo.find())), " ".join(args.query)
    data: dict[str, object]
    if args.id:
        text = text_by_id(state, query)
        data = {"text": text}
    else:
        results = search_logbook(state, query, args.limit)
        text, data = format_results(results), {"results": [result._asdict() for result in results]}
    if args.format == "json":
        print_json(data)
    else:
        print(text.rstrip("\n"))
    return 0
