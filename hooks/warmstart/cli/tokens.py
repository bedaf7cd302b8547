"""Count tokens exactly, in the o200k_base encoding. Other vendors' tokenizers differ.

With no file, show what a session start costs, beside the budgets.
"""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.cli.output import add_format, print_json, say
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.text.lines import MAX_BYTES, decode
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter, count_tokens

# What a session reads before it can start work, in tokens.


CLAUDE_PATH = "CLAUDE.md"


class Cost(NamedTuple):
    """The size of a file or of the briefing, and its budget if it has one."""

    name: str
    tokens: int
    budget: int | None = None


class TokenCounts(NamedTuple):
    """The briefing is no part of the total: a session reads it in place of the handoff."""

    files: list[Cost]
    briefing: Cost | None = None

    @property
    def total(self) -> int:
        """The tokens of all the files."""
        return sum(cost.tokens for cost in self.files)


def of_files(names: Sequence[str]) -> TokenCounts:
    """Any text files, each counted once."""
    return TokenCounts([Cost(name, count_tokens(_read(name))) for name in dict.fromkeys(names)])


def of_session(logbook: Logbook) -> TokenCounts:
    """The instructions that agents load, the current handoff, and the briefing made from it."""
    from warmstart.briefing.resume import brief
    from warmstart.logbook.branch import current_branch_state
    from warmstart.rules.content import budget_of

    paths = (
        logbook.config.paths.agents,
        *_claude_file(logbook),
        current_branch_state(logbook).current,
    )
    texts = {path: text for path in paths if (text := logbook.text(path)) is not None}
    counter = TokenCounter("\n".join(texts.values()))
    files = [
        Cost(path, counter.count(text), budget_of(logbook, path)) for path, text in texts.items()
    ]
    return TokenCounts(
        files, Cost("briefing", brief(logbook).tokens, logbook.config.budgets.briefing)
    )


def as_json(costs: TokenCounts) -> dict[str, object]:
    """`files` and `total`; for a session also `budgets` and `briefing`."""
    files = {cost.name: cost.tokens for cost in costs.files}
    found: dict[str, object] = {"encoding": ENCODING, "files": files, "total": costs.total}
    if costs.briefing:
        found["budgets"] = {cost.name: cost.budget for cost in costs.files if cost.budget}
        found["briefing"] = {"tokens": costs.briefing.tokens, "budget": costs.briefing.budget}
    return found


def as_text(costs: TokenCounts) -> str:
    """A table, with the budgets beside the counts."""
    rows = [*costs.files, Cost(f"total ({ENCODING})", costs.total)]
    if costs.briefing:
        rows.append(costs.briefing._replace(name="the briefing, read in place of the handoff"))
    return "\n".join(map(_row, rows))


def _row(cost: Cost) -> str:
    row = f"{cost.tokens:>9,}  {one_line(cost.name)}"
    if cost.budget is None:
        return row
    excess = f", {cost.tokens - cost.budget:,} over" if cost.tokens > cost.budget else ""
    return f"{row} (budget {cost.budget:,}{excess})"


def _claude_file(logbook: Logbook) -> list[str]:
    """Often a link to the agents' file, and then counted once; or to a private one, and not."""
    try:
        return [logbook.snapshot.resolve(CLAUDE_PATH)]
    except WarmstartError:
        return []


def _read(name: str) -> str:
    try:
        with open(name, "rb") as file:
            return decode(file.read(MAX_BYTES + 1), name)
    except OSError as error:
        raise WarmstartError(f"cannot read {name}: {error.strerror}", "name a text file") from None


EXAMPLES = ("warmstart tokens", "warmstart tokens AGENTS.md PROGRESS.md --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("files", nargs="*", metavar="FILE", help="count these; needs no repository")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Print the counts."""
    costs = of_files(args.files) if args.files else of_session(open_logbook(Repo.find()))
    if args.format == "json":
        print_json(as_json(costs))
    else:
        say(as_text(costs))
    return 0
