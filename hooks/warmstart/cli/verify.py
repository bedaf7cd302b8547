"""Run the project's tests, and record the result together with the code that they ran on.

The next commit's `Verified:` trailer and the next `handoff` report it. The full output goes to
a log in the git directory. Exits with 1 unless the tests passed on the code as it now stands.
"""

import argparse
import sys

from warmstart.cli.output import add_format, print_json, say
from warmstart.evidence.progress import progress
from warmstart.evidence.recording import verify
from warmstart.evidence.report import as_json, as_text
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.rules import testing
from warmstart.text.terminal import printable

EXAMPLES = ("warmstart verify", "warmstart verify --timeout 600 --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop the tests then, and record a fail"
    )
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Verify the work tree."""
    logbook = open_logbook(Repo.find())
    with progress(sys.stderr) as show:
        verification = verify(logbook, args.timeout, show, testing.missing_verb(logbook, "test"))
    uncounted = verification.run.passed and verification.run.counts is None
    if uncounted and (doubt := testing.doubt(logbook)):
        print(f"warmstart: this pass proves little: {printable(str(doubt))}", file=sys.stderr)
    if args.format == "json":
        print_json(as_json(verification))
    else:
        say(as_text(verification))
    return 0 if verification.verdict.state == "pass" else 1


def _seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
