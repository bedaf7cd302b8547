"""Write the report on a pull request: first what needs a person's eye, and then the work.

It is Markdown for a job summary or a comment, so every text of a user's goes through `_text`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.briefing.verification import VerificationStatus, verification_status
from warmstart.checks.broken import describe_action
from warmstart.decisions.judge import BrokenCheck
from warmstart.format.inline import as_code
from warmstart.format.literal import literal_markdown
from warmstart.format.parsed import Decision
from warmstart.gate.evaluate import GateResult, Review
from warmstart.logbook.decisions import is_same, unique_id
from warmstart.logbook.ending import NO_OBJECTIVE, outcome_of
from warmstart.logbook.finding import Finding, Report, report_lines
from warmstart.logbook.items import filled_items
from warmstart.text.github import fenced
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

# In bytes. Together they stay under the 65,536 characters of a comment.
_ATTENTION_BYTES, _SECTION_BYTES = 30_000, 7000
_MAX_ITEMS = 8
_MAX_PLACES = 5  # of a broken check. Every place that an override excuses is listed.


def markdown_report(result: GateResult) -> str:
    """Return the report. A change that needs no handoff and no look gets one line."""
    verdict = f"Handoff gate: {result.verdict}"
    one_line = f"**{verdict}**, because {_text(result.reason, 300)}\n"
    if not (review := result.review):
        return one_line
    state = BriefingState(review.pull.logbook, review.pull.head.branch, review.handoff)
    tests = verification_status(state) if review.handoff else VerificationStatus("none")
    attention = list(_attention(result, review, tests))
    if not (attention or review.handoff):
        return one_line
    blocks = [f"## {verdict}"]
    if not review.handoff and result.verdict == "passed":
        blocks.append(f"It passes because {_text(result.reason, 300)}")
    blocks += _section("Needs a look", attention, _ATTENTION_BYTES)
    blocks += _how_to_fix(result.report.findings)
    blocks += _section("The work", _work(review, tests))
    blocks += _section("Open items", _items(review))
    blocks += _section("Decisions", _decisions(review))
    return "\n\n".join(blocks) + "\n"


def _attention(result: GateResult, review: Review, tests: VerificationStatus) -> Iterator[str]:
    """Yield what a reviewer must look at, the gravest first."""
    decisions = review.decisions
    findings = [found for found in result.report.findings if found.rule != "decision-broken"]
    yield from (_finding(found) for found in findings if found.severity == "error")
    if any(found.rule == "decision-broken" for found in result.report.findings):
        yield from _checks("Breaks", decisions.broken)
        yield from _checks("Brings work from another base branch that breaks", decisions.inherited)
    for checks in _grouped(decisions.excused, lambda c: (unique_id(c.decision), c.override)):
        reason = checks[0].override.reason if checks[0].override else ""
        yield f"- **Overrides** {_name(checks[0].decision)}: {_text(reason)}"
        yield from map(_place, checks)
    yield from _checks("May weaken", decisions.partial_removals)
    yield from _changed_decisions(review)
    if tests.state == "fail":
        yield f"- **Tests fail:** {_text(tests.describe().removeprefix('fail. '), 500)}"
    if review.gone.total:
        yield f"- **Tests gone or skipped:** {_text(review.gone.describe(), 2000)}"
    if review.exit_tests.unmet:
        yield f"- **Exit tests:** {_text(review.exit_tests.describe(), 500)}"
    yield from (_finding(found) for found in findings if found.severity != "error")
    for name in decisions.unknown_overrides:
        yield f"- An override names {_code(name)}, but no live decision has that id"
    notes = (*review.advice, *decisions.unchecked)
    yield from (f"- {_text(_sentence(note), 1000)}" for note in notes)


def _finding(finding: Finding) -> str:
    """Return a finding. One that a waiver would settle says so, since that needs no checkout."""
    is_waivable = finding.rule in ("not-updated", "behind")
    place = "" if is_waivable else f" at {_code(f'{finding.path}:{finding.line}')}"
    line = f"- **{finding.severity.capitalize()}** `{finding.rule}`{place}: "
    waiver = f". {_sentence(finding.fix.splitlines()[0])}." if is_waivable else ""
    return line + _text(finding.message + waiver, 600)


def _checks(verb: str, found: Sequence[BrokenCheck]) -> Iterator[str]:
    for checks in _grouped(found, lambda check: unique_id(check.decision)):
        yield f"- **{verb}** {_name(checks[0].decision)}{_reason(checks[0].decision)}"
        yield from _first(map(_place, checks), _MAX_PLACES, "  ")


def _place(check: BrokenCheck) -> str:
    place = _code(f"{check.violation.path}:{check.violation.line}")
    return f"  - {place} {_text(describe_action(check), 500)}"


def _changed_decisions(review: Review) -> Iterator[str]:
    """Yield each change to a ruling, and each change that ends or weakens a check."""
    decisions, changes = review.decisions, review.decisions.changes
    for old in filter(_binds, changes.superseded):
        successors = (d for d in changes.written if unique_id(old) in d.supersedes)
        new = "".join(f", with {_name(each)}{_reason(each)}" for each in successors)
        yield f"- **Supersedes** {_name(old)}{new}"
        freed = (check for check in decisions.freed if is_same(check.decision, old))
        yield from _first(map(_place, freed), _MAX_PLACES, "  ")
    for old in changes.reverted:
        yield f"- **Reverts, and so ends,** {_name(old)}{_reason(old)}"
    for each in filter(decisions.needs_a_look, changes.written):
        verb = decisions.verb(each).capitalize()
        yield f"- **{verb}** {_name(each)}{_text(decisions.effect(each), 500)}{_reason(each)}"
        if (earlier := changes.earlier.find(each)) and earlier.title != each.title:
            yield f"  - Its title was: {_text(earlier.title, 100)}"
        if earlier and earlier.why != each.why:
            yield f"  - Its reason was: {_text(earlier.why)}"


def _how_to_fix(findings: Sequence[Finding]) -> list[str]:
    if not findings:
        return []
    text = "\n".join(report_lines(Report(findings)))
    if len(data := text.encode(errors="replace")) > _SECTION_BYTES:
        start = data[:_SECTION_BYTES].decode(errors="ignore").rpartition("\n")[0]
        text = f"{start}\nThe rest is in the job's log."
    return ["<details><summary>How to fix it</summary>", fenced(text), "</details>"]


def _work(review: Review, tests: VerificationStatus) -> Iterator[str]:
    """Yield the objective, what this pull request has added to `done`, and where that leaves it."""
    if not (path := review.handoff):
        return
    pull = review.pull
    handoff = pull.logbook.handoff(path)
    before = pull.head.at(pull.merge_base).logbook.handoff(path)

    def texts(field: str) -> list[str]:
        return [item.text for item in filled_items(handoff, field) if item.text != NO_OBJECTIVE]

    yield from (f"{_text(objective, 400)}\n" for objective in texts("objective")[:1])
    yield from _list("Done", [text for text in texts("done") if text not in before.texts("done")])
    if outcome := outcome_of(handoff):
        yield f"- **{outcome.capitalize()}:** nothing is next"
    else:
        yield from _list("Next", texts("next"))
    yield from _list("Waiting for", texts("waiting"))
    if tests.state != "fail" and texts("objective"):
        exits = review.exit_tests
        met = f" Exit tests: {exits.describe()}." if exits.total and not exits.unmet else ""
        yield f"- **Tests:** {_text(tests.describe() + met, 500)}"
    yield f"- **Handoff:** {_code(path)}"


def _items(review: Review) -> Iterator[str]:
    head = review.pull.head
    before = {item.id: item.text for item in head.at(review.pull.merge_base).open_items}
    after = {item.id: item.text for item in head.open_items}
    yield from _list("Opens", [text for id, text in after.items() if id not in before])
    yield from _list("Closes", [text for id, text in before.items() if id not in after])


def _decisions(review: Review) -> Iterator[str]:
    """Yield the decisions that it makes or ends, and those on its files, unless already shown."""
    decisions, changes = review.decisions, review.decisions.changes
    ended = {unique_id(old) for old in changes.superseded if _binds(old)}
    checks = (*decisions.broken, *decisions.excused, *decisions.partial_removals)
    shown = {unique_id(check.decision) for check in checks}
    shown.update(map(unique_id, changes.written))
    made = (
        f"- **{decisions.verb(each).capitalize()}** {_name(each)}{_reason(each)}"
        for each in changes.written
        if not decisions.needs_a_look(each) and ended.isdisjoint(each.supersedes)
    )
    yield from _first(made, _MAX_ITEMS)
    superseded = (f"- **Supersedes** {_name(d)}" for d in changes.superseded if not _binds(d))
    yield from _first(superseded, _MAX_ITEMS)
    governing = (decision for decision in decisions.governing if unique_id(decision) not in shown)
    yield from _first((f"- On its files: {_name(d)}{_reason(d)}" for d in governing), _MAX_ITEMS)


def _binds(decision: Decision) -> bool:
    return decision.ruling or decision.has_checks


def _section(title: str, lines: Iterable[str], max_bytes: int = _SECTION_BYTES) -> list[str]:
    """Return a heading and as many of its lines as fit, or nothing if it has none."""
    kept, lines = list[str](), list(lines)
    for line in lines:
        if (max_bytes := max_bytes - len(line.encode(errors="replace")) - 1) < 0:
            kept.append(f"- and {plural(len(lines) - len(kept), 'more line')}: see the job's log")
            break
        kept.append(line)
    return [f"### {title}", "\n".join(kept)] if kept else []


def _list(label: str, texts: Sequence[str]) -> Iterator[str]:
    if len(texts) == 1:
        yield f"- **{label}:** {_text(texts[0])}"
    elif texts:
        yield f"- **{label}:**"
        yield from _first((f"  - {_text(text)}" for text in texts), _MAX_ITEMS, "  ")


def _first(lines: Iterable[str], limit: int, indent: str = "") -> list[str]:
    lines = list(lines)
    rest = len(lines) - limit
    return lines if rest <= 1 else [*lines[:limit], f"{indent}- and {rest:,} more"]


def _grouped(
    checks: Iterable[BrokenCheck], key: Callable[[BrokenCheck], Hashable]
) -> Iterable[list[BrokenCheck]]:
    groups: dict[Hashable, list[BrokenCheck]] = {}
    for check in checks:
        groups.setdefault(key(check), []).append(check)
    return groups.values()


def _name(decision: Decision) -> str:
    kind = "ruling" if decision.ruling else "decision"
    return f"the {kind} “{_text(decision.title, 100)}” ({_code(unique_id(decision))})"


def _reason(decision: Decision) -> str:
    return f": {_text(decision.why)}" if decision.why else ""


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _text(text: str, width: int = 200) -> str:
    return literal_markdown(display_line(text, width))


def _code(text: str) -> str:
    return as_code(display_line(text, 200))
