"""A verdict as one line, for a trailer or a handoff, and back."""

import re
from typing import NamedTuple, cast

from warmstart.evidence.counts import NO_TESTS, UNKNOWN
from warmstart.evidence.verdict import State, Verdict
from warmstart.logbook.inline import as_code
from warmstart.text.terminal import plural

NOT_RUN = "Not run"

_N = "[0-9]{1,20}"
_SUMMARY = (
    rf"(?:^|: )(?P<state>pass|fail|stale), "
    rf"(?P<counts>(?:{_N} passed, {_N} failed|{NO_TESTS}|{UNKNOWN})"
    rf"(?:, {_N} skipped)?(?:, exit {_N})?)"
    r"(?:, (?P<left_out>[0-9][0-9,]{0,19}) untracked files? left out)?"
    r", code (?P<code>[0-9a-f]{12})"
    r"(?: \((?P<tracked_code>[0-9a-f]{12}) without untracked files\))?\.?$"
)


class Summary(NamedTuple):
    """What a trailer or a handoff says about the tests."""

    state: State
    counts_text: str = ""
    code: str = ""
    tracked_code: str = ""
    left_out: int = 0

    def covers(self, fingerprint: str) -> bool:
        """Whether this is a pass or a fail of the code with that fingerprint."""
        codes = filter(None, (self.code, self.tracked_code))
        return self.state in ("pass", "fail") and fingerprint in codes


def trailer(verdict: Verdict) -> str:
    """The value of `Verified:`. It holds no text of the user's."""
    if not verdict.record:
        return verdict.state
    parts = [verdict.state, verdict.record.counts_text]
    if verdict.left_out:
        parts.append(f"{plural(verdict.left_out, 'untracked file')} left out")
    return ", ".join([*parts, f"code {verdict.code}"])


def handoff_line(verdict: Verdict) -> str:
    """The `verification` field, as Markdown.

    Nobody knows yet whether the untracked files will be committed, so it names the code both ways.
    """
    if not verdict.record:
        return NOT_RUN
    line = f"{as_code(verdict.record.command)}: {trailer(verdict)}"
    if verdict.tracked_code not in ("", verdict.code):
        line += f" ({verdict.tracked_code} without untracked files)"
    return line


def parse_summary(text: str) -> Summary | None:
    """Read either form back. None for other wording, such as a result typed by hand."""
    text = " ".join(text.split())
    if text.removeprefix("Verified: ").rstrip(".").lower() in ("none", NOT_RUN.lower()):
        return Summary("none")
    if not (found := re.search(_SUMMARY, text)):
        return None
    state, counts, left_out, code, tracked_code = found.groups("")
    number = int(left_out.replace(",", "") or 0)
    return Summary(cast(State, state), counts, code, tracked_code, number)
