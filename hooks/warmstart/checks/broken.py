"""Word what the judge of decisions has found, as findings of the rule `decision-broken`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from warmstart.decisions.judge import BrokenCheck, Judge
from warmstart.fixes import flag_args, warmstart_command
from warmstart.format.inline import as_code
from warmstart.git.repo import READ_LIMIT
from warmstart.git.snapshots import Index
from warmstart.logbook.decisions import is_named, unique_id
from warmstart.logbook.finding import Finding
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list

_MAX_FINDINGS = 20  # for one decision


def broken_findings(judge: Judge, checks: Iterable[BrokenCheck]) -> Iterator[Finding]:
    """Yield a finding for each violation, with the decision's reason and how to get past it."""
    checks, shown = list(checks), Counter[str]()
    totals = Counter(unique_id(check.decision) for check in checks)
    for check in checks:
        name, place = unique_id(check.decision), check.violation
        shown[name] += 1
        if shown[name] <= _MAX_FINDINGS:
            message, rest = describe_broken(check), totals[name] - _MAX_FINDINGS
            if shown[name] == _MAX_FINDINGS and rest:
                message += f" (and in {rest} more places)"
            yield Finding("decision-broken", place.path, place.line, message, _fix(judge, check))


def describe_broken(check: BrokenCheck) -> str:
    """Return what a change does, the decision that it goes against, and that decision's reason."""
    decision = check.decision
    kind = "ruling" if decision.ruling else "decision"
    name = f'the {kind} "{display_line(decision.title_with_status, 100)}"'
    if check.violation.check == "pattern":
        return f"this change cannot be checked against {name}, because {describe_action(check)}"
    reason = f": {display_line(decision.why, 300)}" if decision.why else ""
    return f"this change {describe_action(check)}, against {name}{reason}"


def describe_action(check: BrokenCheck) -> str:
    """Return what a change does at one place, as in 'adds "OFFSET " in `LIMIT 5 OFFSET 10`'."""
    violation = check.violation
    place = (
        f" in {as_code(display_line(violation.added_line, 100))}" if violation.added_line else ""
    )
    return f"{display_line(violation.action, 300)}{place}"


def unchecked_notes(judge: Judge) -> list[str]:
    """Return a note that names the files that were too large to check, if there are any."""
    if not (paths := [display_line(path) for path in judge.unchecked()]):
        return []
    limit = f"only the first {READ_LIMIT >> 20} MB were read"
    return [f"too large to check against the decisions ({limit}): {abbreviate_list(paths, 20)}"]


def _fix(judge: Judge, check: BrokenCheck) -> str:
    decision, state = check.decision, judge.proposal.head
    name = display_line(unique_id(decision))
    supersede = ("decide", "<new choice>", "--why", "<reason>", *flag_args("--supersedes", name))
    first = "undo the change, or take"
    if check.violation.check == "requires":
        first = "add the text, or take"
    elif check.violation.check == "pattern":
        first = "correct the pattern in a pull request of its own, or take"
    elif check.violation.check == "applies_to":
        from warmstart.checks.decision_log import follow_renames_command

        renames = [change for change in judge.changes if change.status == "R"]
        first = f"say where its files are now: {follow_renames_command(state, decision, renames)}"
        first += "\nor take"
    ask = "a person made this ruling, so an agent must ask them first\n" if decision.ruling else ""
    earlier = [each.commit[:7] for each in judge.overrides if is_named(decision, each.name)]
    limit = f"\n(the override in {earlier[-1]} does not cover later commits)" if earlier else ""
    if isinstance(state.logbook.snapshot, Index):
        limit += "\n(this hook cannot see the commit's message: if it has that line, all is well)"
    return (
        f"{first} one of two ways through, which the reviewer will see:\n{ask}"
        f"supersede the decision: {warmstart_command(state.repo, *supersede)}\n"
        "or make an exception, with this line in a commit message or the pull request's body:\n"
        f"Overrides: {name} (<reason>){limit}"
    )
