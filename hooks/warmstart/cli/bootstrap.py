"""Prove that a fresh checkout can start, can test, can see progress and can pick up next steps.

Checks out the last commit in a temporary folder, and there runs setup twice, start and test.
Exits with 1 unless all four conditions are met.
"""

import argparse
import sys

from warmstart.bootstrap.prove import committed_logbook, prove_commit
from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.git.repo import Repo
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line

EXAMPLES = ("warmstart bootstrap", "warmstart bootstrap --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Run the contract on the commit that is checked out."""
    repo = Repo.find()
    result = prove_commit(committed_logbook(repo), repo.head or "HEAD", announce=_announce)
    if args.format == "json":
        print_json(result.as_json())
    else:
        print_text(result.as_text())
    return result.exit_code


def _announce(command: str) -> None:
    if sys.stderr.isatty():
        print(f"running {one_line(redact(command), 70)}", file=sys.stderr)
