"""Print the briefing for a new session: the objective, the next step, what is pending, the true
state of the tests, and what has changed since the handoff.

The whole output stays within the budget, counted in o200k_base tokens.
"""

import argparse

from warmstart.briefing.shown_handoff import BriefingState, prefetch_current_state
from warmstart.cli.output import add_format_option, print_json
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

EXAMPLES = (
    "warmstart resume",
    "warmstart resume --card",
    "warmstart resume k3f9      # a handoff, by the start or the end of its id",
    "warmstart resume HEAD~3    # as things stood at a commit",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "target", nargs="?", metavar="ID|COMMIT", help="brief on a past handoff, commit or branch"
    )
    parser.add_argument(
        "--budget", type=int, metavar="N", help="the most tokens to print (default: 1500)"
    )
    parser.add_argument("--card", action="store_true", help="keep to the short budget (350)")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the briefing."""
    logbook = open_logbook(Repo.find())
    if args.target is None:
        prefetch_current_state(logbook)
    from warmstart.briefing.resume import build_briefing  # here, so that git works meanwhile

    budget = logbook.config.budgets.card if args.card and args.budget is None else args.budget
    briefing = build_briefing(BriefingState(logbook), budget, args.target)
    if args.format == "json":
        print_json(briefing.as_data())
    else:
        print(briefing.text, end="")
    return 0
