"""Count tokens exactly, in the o200k_base encoding. Other vendors' tokenizers differ.

With no file, show what a session start costs, beside the budgets.
"""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.text.lines import read_text_file
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter, count_tokens

CLAUDE_PATH = "CLAUDE.md"

EXAMPLES = ("warmstart tokens", "warmstart tokens AGENTS.md PROGRESS.md --format json")


class _TokenCount(NamedTuple):
    """Hold the size of a file or of the briefing, and its budget if it has one."""

    name: str
    tokens: int
    budget: int | None = None


class _TokenReport(NamedTuple):
    """Hold the counts. The total omits the briefing, which is read in place of the handoff."""

    files: list[_TokenCount]
    briefing: _TokenCount | None = None

    @property
    def total(self) -> int:
        """Return the tokens of all the files."""
        return sum(count.tokens for count in self.files)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("files", nargs="*", metavar="FILE", help="count these; needs no repository")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the counts."""
    report = (
        _count_files(args.files) if args.files else _count_session_start(open_logbook(Repo.find()))
    )
    if args.format == "json":
        print_json(_as_json(report))
    else:
        print_text(_as_text(report))
    return 0


def _count_files(names: Sequence[str]) -> _TokenReport:
    """Count the tokens of each named file, once."""
    return _TokenReport(
        [_TokenCount(name, count_tokens(read_text_file(name))) for name in dict.fromkeys(names)]
    )


def _count_session_start(logbook: Logbook) -> _TokenReport:
    """Count the instructions that agents load, the current handoff, and the briefing."""
    # Imported here, because counting named files needs none of these.
    from warmstart.briefing.resume import build_briefing
    from warmstart.logbook.branch import current_branch_state
    from warmstart.rules.content import token_budget

    paths = (
        logbook.config.paths.agents,
        *_claude_file(logbook),
        current_branch_state(logbook).current,
    )
    texts = {path: text for path in paths if (text := logbook.text(path)) is not None}
    counter = TokenCounter("\n".join(texts.values()))
    files = [
        _TokenCount(path, counter.count(text), token_budget(logbook, path))
        for path, text in texts.items()
    ]
    return _TokenReport(
        files,
        _TokenCount("briefing", build_briefing(logbook).tokens, logbook.config.budgets.briefing),
    )


def _as_json(report: _TokenReport) -> dict[str, object]:
    """Return `files` and `total`; for a session start also `budgets` and `briefing`."""
    files = {count.name: count.tokens for count in report.files}
    output: dict[str, object] = {"encoding": ENCODING, "files": files, "total": report.total}
    if report.briefing:
        output["budgets"] = {count.name: count.budget for count in report.files if count.budget}
        output["briefing"] = {"tokens": report.briefing.tokens, "budget": report.briefing.budget}
    return output


def _as_text(report: _TokenReport) -> str:
    """Return a table with the budgets beside the counts."""
    rows = [*report.files, _TokenCount(f"total ({ENCODING})", report.total)]
    if report.briefing:
        rows.append(report.briefing._replace(name="the briefing, read in place of the handoff"))
    return "\n".join(map(_format_row, rows))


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
        return [logbook.snapshot.resolve(CLAUDE_PATH)]
    except WarmstartError:
        return []
