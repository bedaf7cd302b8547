"""The gate's verdict, on the summary page of a GitHub Actions run."""

import os
import re

from warmstart.rules.report import Report, as_lines

MOST_CHARACTERS = 100_000  # GitHub takes 1 MiB from a step


def append_step_summary(report: Report) -> None:
    """Append to the summary, if there is one. In a fence, no text can become markup."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    text = "\n".join(as_lines(report))[:MOST_CHARACTERS]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    verdict = "failed" if report.exit_code else "passed"
    with open(path, "a", encoding="utf-8") as summary:
        summary.write(f"## Handoff gate: {verdict}\n\n{fence}text\n{text}\n{fence}\n\n")
