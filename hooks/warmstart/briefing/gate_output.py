"""Print the gate's result, and give GitHub its annotations and its job summary."""

import os
from collections.abc import Iterator

from warmstart.checks.broken import describe_action
from warmstart.gate.evaluate import GateResult
from warmstart.logbook.finding import print_report
from warmstart.text.github import annotation, escape_commands
from warmstart.text.sanitize import display_line

_MAX_NOTICES = 50  # GitHub shows no more for one job


def default_gate_format() -> str:
    """Return the gate's output format: annotations on GitHub Actions, and otherwise text."""
    return "github" if os.environ.get("GITHUB_ACTIONS") else "text"


def publish_gate_result(result: GateResult, output_format: str) -> int:
    """Print the result, add the report to any step summary, and return the exit code."""
    if output_format == "markdown":
        report = _markdown(result)
        print(escape_commands(report) if os.environ.get("GITHUB_ACTIONS") else report, end="")
        return result.report.exit_code
    exit_code = print_report(result.report, output_format)
    if output_format == "github":
        for notice in list(_notices(result))[:_MAX_NOTICES]:
            print(notice)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(_markdown(result))
    return exit_code


def _markdown(result: GateResult) -> str:
    from warmstart.briefing.review import markdown_report  # a run by hand seldom needs it

    return markdown_report(result)


def _notices(result: GateResult) -> Iterator[str]:
    """Yield a notice for each line that passes only by an override, or by superseding a check."""
    decisions = result.review.decisions if result.review else None
    for check in (*decisions.excused, *decisions.freed) if decisions else ():
        decision, place, override = check
        how = f"overridden: {display_line(override.reason, 200)}" if override else "superseded here"
        text = (
            f'This change {describe_action(check)}, against "{display_line(decision.title, 100)}", '
            f"which is {how}"
        )
        title = "Overridden check" if override else "Superseded check"
        yield annotation("notice", text, file=place.path, line=place.line, title=title)
