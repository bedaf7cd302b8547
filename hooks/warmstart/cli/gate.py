"""Judge a pull request: if it changes code, its handoff must say something new.

On GitHub Actions and GitLab the range is found by itself. Elsewhere, it runs from the nearest
base branch to HEAD.
"""

import argparse

from warmstart.briefing.gate_output import default_gate_format, publish_gate_result
from warmstart.cli.output import add_format_option
from warmstart.gate.evaluate import check_pull_request
from warmstart.gate.pull_request import find_pull_request
from warmstart.git.repo import Repo

EXAMPLES = ("warmstart gate", "warmstart gate --base origin/main --head pagination")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--base", metavar="REF", help="what the change is to be merged into")
    parser.add_argument("--head", metavar="REF", help="the last commit of the change")
    add_format_option(parser, "github", "markdown")
    parser.set_defaults(format=default_gate_format())


def run(args: argparse.Namespace) -> int:
    """Print the verdict. Exit 1 if the pull request fails."""
    repo = Repo.find()
    result = check_pull_request(repo, find_pull_request(repo, args.base, args.head))
    return publish_gate_result(result, args.format)
