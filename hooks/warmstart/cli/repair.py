"""Put a finding right: redact secrets, take out hidden text, or give renamed paths their new names.

Lines that silence the rule stay as they are.
"""

import argparse
import posixpath
import re
from collections.abc import Callable, Iterator

from warmstart.cli.output import say
from warmstart.config import Rule
from warmstart.editing.editor import locked_logbook, save
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook
from warmstart.rules import stale_path
from warmstart.rules.finding import silenced
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import positions
from warmstart.text.secrets import REDACTED, find_secrets
from warmstart.text.terminal import plural

# The edits that put a finding right without anyone's judgement.


Span = tuple[int, int, str]  # where it starts and ends, and what takes its place


def repair(repo: Repo, rule: Rule, path: str) -> int:
    """Mend one logbook file, but for the lines that silence `rule`. Returns the number of edits."""
    with locked_logbook(repo) as logbook:
        if not logbook.owns(posixpath.normpath(path)) or (text := logbook.text(path)) is None:
            cause = f"{path} is not a file of this logbook"
            raise WarmstartError(cause, "give the path as the finding does")
        spans = sorted(REPAIRS[rule](logbook, path, text), key=lambda span: (span[0], -span[1]))
        spared = silenced(logbook, path)
        lines = (line for line, _ in positions(text, (start for start, _, _ in spans)))
        spans = [s for s, line in zip(spans, lines, strict=True) if (line, rule) not in spared]
        save(logbook, path, _edited(text, spans))
        return len(spans)


def _secrets(logbook: Logbook, path: str, text: str) -> Iterator[Span]:
    return ((found.start, found.end, REDACTED) for found in find_secrets(text))


def _hidden(logbook: Logbook, path: str, text: str) -> Iterator[Span]:
    return ((found.start, found.end, "") for found in find_hidden(text))


def _renamed(logbook: Logbook, path: str, text: str) -> Iterator[Span]:
    for stale in stale_path.find(logbook, path, logbook.repo.head):
        if stale.new_path:
            spans = [m.span() for m in re.finditer(stale_path.whole_path(stale.path), text)]
            places = positions(text, (start for start, _ in spans))
            on_line = (s for s, (line, _) in zip(spans, places, strict=True) if line == stale.line)
            yield from ((*span, stale.new_path) for span in on_line)


def _edited(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for start, end, new in spans:
        if end > position:  # a folder and a file in it may both have moved
            parts += [text[position:start], new]
            position = end
    return "".join(parts) + text[position:]


REPAIRS: dict[Rule, Callable[[Logbook, str, str], Iterator[Span]]] = {
    "secret": _secrets,
    "hidden-text": _hidden,
    "stale-path": _renamed,
}


EXAMPLES = ("warmstart repair secret PROGRESS.md", "warmstart repair stale-path AGENTS.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("rule", choices=REPAIRS, help="the rule that the finding names")
    parser.add_argument("path", metavar="PATH", help="the file, from the top of the repository")


def run(args: argparse.Namespace) -> int:
    """Edit the file, and say in how many places."""
    say(f"Changed {plural(repair(Repo.find(), args.rule, args.path), 'place')} in {args.path}")
    return 0
