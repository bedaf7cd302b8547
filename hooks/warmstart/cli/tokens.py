"""Count tokens exactly, in the o200k_base encoding. Other vendors' tokenizers differ.

With no file, show what a session start costs, beside the budgets.
"""

import argparse
from typing import NamedTuple

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.text.lines import read_text_file
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter, count_tokens

EXAMPLES = ("warmstart tokens", "warmstart tokens AGENTS.md PROGRESS.md --format json")


class _TokenCount(NamedTuple):
    """Hold the size of a file or of the briefing, and its budget if it has one."""

    name: str
    tokens: int
    budget: int | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("files", nargs="*", metavar="FILE", help="count these; needs no repository")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the counts."""
    if args.files:
        names = dict.fromkeys(args.files)
        files = [_TokenCount(name, count_tokens(read_text_file(name))) for name in names]
        briefing = None
    else:
        files, briefing = _count_session_start(open_logbook(Repo.find()))
    total = sum(count.tokens for count in files)  # the briefing is read in place of the handoff
    if args.format == "json":
        tokens = {count.name: count.tokens for count in files}
        data: dict[str, object] = {"encoding": ENCODING, "files": tokens, "total": total}
        if briefing:
            data["budgets"] = {count.name: count.budget for count in files if count.budget}
            data["briefing"] = {"tokens": briefing.tokens, "budget": briefing.budget}
        print_json(data)
    else:
        rows = [*files, _TokenCount(f"total ({ENCODING})", total), briefing]
        print_text("\n".join(_format_row(row) for row in rows if row))
    return 0


def _count_session_start(logbook: Logbook) -> tuple[list[_TokenCount], _TokenCount]:
    """Count the instructions that agents load and the current handoff, and then the briefing."""
    # Imported here, because counting named files needs none of these.
    from warmstart.briefing.resume import build_briefing
    from warmstart.briefing.shown_handoff import BriefingState
    from warmstart.logbook.file_budget import token_budget

    config = logbook.config
    state = BriefingState(logbook)
    paths = (config.paths.agents, *_claude_file(logbook), state.branch.current)
    paths = tuple(path for path in paths if not logbook.is_notes(path))  # the briefing quotes them
    texts = {path: text for path in paths if (text := logbook.text(path)) is not None}
    counter = TokenCounter("\n".join(texts.values()))
    files = [
        _TokenCount(path, counter.count(text), token_budget(logbook, path))
        for path, text in texts.items()
    ]
    name = "the briefing, read in place of the handoff"
    return files, _TokenCount(name, build_briefing(state).tokens, config.budgets.briefing)


def _format_row(count: _TokenCount) -> str:
    row = f"{count.tokens:>9,}  {one_line(count.name)}"
    if count.budget is None:
        return row
    excess = f", {count.tokens - count.budget:,} over" if count.tokens > count.budget else ""
    return f"{row} (budget {count.budget:,}{excess})"


def _claude_file(logbook: Logbook) -> list[str]:
    """Return the path that CLAUDE.md resolves to, or nothing if it links to a private file.

    It often links to the agents' file, which is then counted once.
    """
    try:
        return [logbook.snapshot.resolve("CLAUDE.md")]
    except WarmstartError:
        return []
