"""`Finding`, severities, silencing, text/JSON/GitHub output."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from warmstart.config import Config, Rule, Severity
from warmstart.logbook.store import Logbook
from warmstart.text.globs import matches
from warmstart.text.lines import lines_of
from warmstart.text.terminal import one_line, printable

# What a rule reports, and the commands that its fixes are made of.


class Finding(NamedTuple):
    """One fault. `warmstart.rules.severity` sets `severity`; a rule leaves it alone."""

    rule: Rule
    path: str
    line: int
    message: str
    fix: str
    severity: Severity = "error"


# How much each finding counts: defaults, the config's settings, and comments that silence.


WARNINGS: tuple[Rule, ...] = ("behind", "stale-path", "stale-command", "no-tests", "not-wired")
SILENCER = r"(<!--|#)\s*warmstart:\s*ignore\s+([a-z, -]+)"


def apply_severities(
    logbook: Logbook, findings: Iterable[Finding], defaults: Mapping[Rule, Severity] = {}
) -> list[Finding]:
    """The findings that count, in order, each with its severity. `defaults` replace the usual."""
    unique = sorted(dict.fromkeys(findings), key=lambda found: (found.path, found.line))
    quiet = {path: silenced(logbook, path) for path in {found.path for found in unique}}
    weighed = (
        found._replace(severity=severity_of(logbook.config, found.rule, found.path, defaults))
        for found in unique
        if (found.line, found.rule) not in quiet[found.path]
    )
    return [found for found in weighed if found.severity != "off"]


def severity_of(
    config: Config, rule: Rule, path: str, defaults: Mapping[Rule, Severity] = {}
) -> Severity:
    """The last `per_file` entry that fits wins, then `rules`, then the default."""
    settings = {**defaults, **config.rules}
    for pattern, overrides in config.per_file.items():
        if matches([pattern], path):
            settings.update(overrides)
    return settings.get(rule, "warning" if rule in WARNINGS else "error")


def silenced(logbook: Logbook, path: str) -> set[tuple[int, str]]:
    """Lines and rules. A comment covers its own line, and the next one too if it stands alone."""
    data = logbook.snapshot.read(path) or b""
    if b"warmstart:" not in data.replace(b"\0", b""):  # UTF-16 too
        return set()
    text = logbook.text(path) if logbook.kind(path) else data.decode(errors="replace")
    pairs = set()
    for number, line in enumerate(lines_of(text or ""), start=1):
        for comment in re.finditer(SILENCER, line):
            alone = comment.start() == len(line) - len(line.lstrip())
            rules = re.findall(r"[a-z]+(?:-[a-z]+)*", comment[2])
            pairs |= {(number + below, rule) for rule in rules for below in range(1 + alone)}
    return pairs


# Findings as text, as JSON and as GitHub annotations.


ANNOTATION_LENGTH = 4000


class Report(NamedTuple):
    """Weighed findings, and notes on what was skipped or why a change passed."""

    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        """1 if any finding is an error."""
        return int(any(found.severity == "error" for found in self.findings))

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        return {"findings": [found._asdict() for found in self.findings], "notes": self.notes}


def print_report(report: Report, style: str = "text") -> int:
    """Print the report as `text`, `json` or `github`, and return its exit code."""
    if style == "json":
        print(json.dumps(report.as_data(), indent=2))
        return report.exit_code
    lines = list(as_lines(report))
    if style == "github" or os.environ.get("GITHUB_ACTIONS"):
        lines = [_disarmed(line) for line in lines]
    if style == "github":
        lines += map(_annotation, report.findings)
    for line in lines:
        print(line)
    return report.exit_code


def as_lines(report: Report) -> Iterator[str]:
    """`path:line: rule: what is wrong`, then the fix, given once for a run that shares it."""
    for fix, run in groupby(report.findings, key=lambda found: found.fix):
        for found in run:
            suffix = " (warning)" if found.severity == "warning" else ""
            place = f"{one_line(found.path)}:{found.line}"
            yield f"{place}: {found.rule}: {one_line(found.message)}{suffix}"
        yield "  fix: " + printable(fix).replace("\n", "\n       ")
    yield from (f"warmstart: {one_line(note)}" for note in report.notes)


def _disarmed(text: str) -> str:
    """GitHub's runner obeys `##[command]` anywhere, and `::command::` at the start of a line."""
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def _annotation(found: Finding) -> str:
    path = _escaped(found.path).replace(":", "%3A").replace(",", "%2C")
    text = _escaped(f"{found.message}\nfix: {found.fix}"[:ANNOTATION_LENGTH])
    return f"::{found.severity} file={path},line={found.line},title={found.rule}::{text}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


# The gate's verdict, on the summary page of a GitHub Actions run.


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
