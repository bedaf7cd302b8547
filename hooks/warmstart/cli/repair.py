"""Fix a finding: redact secrets, remove hidden text, or give renamed paths their new names.

Lines that silence the rule stay as they are.
"""

import argparse
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from warmstart.checks import stale_path
from warmstart.cli.output import print_text
from warmstart.config import Rule
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.editor import locked_logbook, save_logbook_file
from warmstart.logbook.finding import ignored_lines
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import line_and_column_numbers
from warmstart.text.secrets import REDACTED, find_secrets
from warmstart.text.terminal import plural

EXAMPLES = ("warmstart repair secret PROGRESS.md", "warmstart repair stale-path AGENTS.md")


class _Replacement(NamedTuple):
    start: int
    end: int
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("rule", choices=_REPAIRS, help="the rule that the finding names")
    parser.add_argument("path", metavar="PATH", help="the file, from the top of the repository")


def run(args: argparse.Namespace) -> int:
    """Edit the file, and print the number of edits."""
    count = _repair_file(Repo.find(), args.rule, args.path)
    print_text(f"Changed {plural(count, 'place')} in {args.path}")
    return 0


def _repair_file(repo: Repo, rule: Rule, path: str) -> int:
    """Edit one logbook file, except on lines that silence `rule`. Return the number of edits."""
    with locked_logbook(repo) as logbook:
        logbook.require_readable(path)
        is_ours = logbook.owns(posixpath.normpath(path)) or logbook.kind(path) in (
            "agents",
            "notes",
        )
        if not is_ours or (text := logbook.text(path)) is None:
            cause = f"{path} is not a file of this logbook"
            raise WarmstartError(cause, "give the path as the finding does")
        edits = list(_REPAIRS[rule](logbook, path, text))
        edits.sort(key=lambda edit: (edit.start, -edit.end))
        ignored = ignored_lines(logbook, path)
        starts = line_and_column_numbers(text, (edit.start for edit in edits))
        edits = [
            edit
            for edit, (line, _) in zip(edits, starts, strict=True)
            if (line, rule) not in ignored
        ]
        save_logbook_file(logbook, path, _apply_replacements(text, edits))
        return len(edits)


def _redact_secrets(logbook: Logbook, path: str, text: str) -> Iterator[_Replacement]:
    return (_Replacement(found.start, found.end, REDACTED) for found in find_secrets(text))


def _remove_hidden_text(logbook: Logbook, path: str, text: str) -> Iterator[_Replacement]:
    return (_Replacement(found.start, found.end, "") for found in find_hidden(text))


def _rename_paths(logbook: Logbook, path: str, text: str) -> Iterator[_Replacement]:
    for stale in stale_path.find_stale_paths(WorkState(logbook), path):
        stale = stale_path.as_written(logbook, path, stale)
        if stale.new_path:
            matches = list(re.finditer(stale_path.whole_path_pattern(stale.path), text))
            starts = line_and_column_numbers(text, (match.start() for match in matches))
            for match, (line, _) in zip(matches, starts, strict=True):
                if line == stale.line:
                    yield _Replacement(match.start(), match.end(), stale.new_path)


def _apply_replacements(text: str, edits: list[_Replacement]) -> str:
    parts, position = [], 0
    for edit in edits:
        if edit.end > position:  # a folder and a file in it may both have moved
            parts += [text[position : edit.start], edit.text]
            position = edit.end
    return "".join(parts) + text[position:]


_REPAIRS: dict[Rule, Callable[[Logbook, str, str], Iterator[_Replacement]]] = {
    "secret": _redact_secrets,
    "hidden-text": _remove_hidden_text,
    "stale-path": _rename_paths,
}
