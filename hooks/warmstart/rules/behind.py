"""`behind`: the handoff keeps up with the code."""

from collections.abc import Iterator

from warmstart.logbook.branch import Branch
from warmstart.logbook.drift import Drift
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.text.terminal import plural


def check(logbook: Logbook, branch: Branch, drift: Drift) -> Iterator[Finding]:
    """A finding if there are more code commits since the handoff than `max_drift`."""
    limit = logbook.config.max_drift
    if len(drift.commits) <= limit:
        return
    from warmstart.rules.drafting import catch_up  # asks git, so only when it is needed

    count = f"{'' if drift.exact else 'at least '}{plural(len(drift.commits), 'code commit')}"
    has_one = branch.own or drift.anchor
    state = "since the handoff last changed" if has_one else "with no handoff for this branch"
    message = f"{count} {state}; the limit is {limit}"
    path = branch.own or logbook.config.paths.handoffs
    yield Finding("behind", path, 1, message, catch_up(logbook, branch, drift.commits))
