"""The reasons for which a pull request needs no handoff."""

from warmstart.config import CONFIG_PATH
from warmstart.git import refs
from warmstart.git.changes import lines_changed
from warmstart.git.snapshots import Commit
from warmstart.logbook.exemptions import exemption, waiver
from warmstart.rules.proposal import Proposal
from warmstart.text.terminal import one_line, plural


def excuse(proposal: Proposal) -> str | None:
    """The first reason that applies, as a sentence."""
    if not Commit(proposal.logbook.repo, proposal.request.base).exists(CONFIG_PATH):
        return "this is the change that adopts warmstart"
    if not proposal.changes:
        return "it changes nothing, beyond what a base branch already holds"
    if not (code := proposal.code()):
        return "it changes no code, only logbook files or exempt paths"
    return (
        _waived(proposal)
        or _release(proposal)
        or _from_exempt_commits(proposal, code)
        or _small(proposal, code)
    )


def _release(proposal: Proposal) -> str | None:
    """A waiver in a body leaves no trace in history, so such work cannot be judged again."""
    request, bases = proposal.request, proposal.logbook.config.base_branches
    names = {request.branch, request.target_name}
    if request.from_fork or len(names) < 2 or not all(refs.fits(name, bases) for name in names):
        return None
    return "it merges one base branch into another, and its changes have landed already"


def _waived(proposal: Proposal) -> str | None:
    for text in (proposal.request.body, *(commit.message for commit in proposal.commits)):
        if reason := waiver(text):
            return f"the handoff was waived: {one_line(reason, 200)}"
    return None


def _from_exempt_commits(proposal: Proposal, code: list[str]) -> str | None:
    wanted, covered, reasons = set(code), set(), set()
    for commit in proposal.commits:
        if paths := wanted.intersection(change.path for change in commit.changes):
            if not (reason := exemption(proposal.logbook.config, commit)):
                return None
            covered |= paths
            reasons.add(reason)
    # What no commit accounts for was edited in a merge.
    return f"its code comes from {' and '.join(sorted(reasons))}" if covered == wanted else None


def _small(proposal: Proposal, code: list[str]) -> str | None:
    if not (least := proposal.logbook.config.min_lines):
        return None
    counts = lines_changed(proposal.logbook.repo, proposal.fork, proposal.request.head)
    total = sum(least if (lines := counts.get(path)) is None else lines for path in code)
    if total >= least:
        return None
    return f"it changes {plural(total, 'line')} of code, under min_lines ({least})"
