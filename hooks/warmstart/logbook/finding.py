"""Define findings, give each its severity, and print them as text, JSON or GitHub annotations."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from warmstart.config import Config, Rule, Severity
from warmstart.logbook.store import Logbook
from warmstart.text.github import annotation, escape_commands
from warmstart.text.globs import path_matches
from warmstart.text.lines import split_lines
from warmstart.text.terminal import one_line, printable

_WARNING_RULES: tuple[Rule, ...] = (
    "decision-broken",
    "decision-duplicate",
    "behind",
    "stale-path",
    "stale-command",
    "closes-nothing",
    "exit-dropped",
    "no-tests",
    "not-wired",
)
_IGNORE_COMMENT = r"(<!--|#)\s*warmstart:\s*ignore\s+([a-z, -]+)"


class Finding(NamedTuple):
    """Hold one problem and its fix. A rule may lower `severity`; the config overrides it."""

    rule: Rule
    path: str
    line: int
    message: str
    fix: str
    severity: Severity = "error"


class Report(NamedTuple):
    """Hold findings with their severities, and notes on what was skipped or why a change passed."""

    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        """Return 1 if any finding is an error, and otherwise 0."""
        return 1 if any(finding.severity == "error" for finding in self.findings) else 0

    def as_data(self) -> dict[str, object]:
        """Return what `--format json` prints."""
        return {"findings": [finding._asdict() for finding in self.findings], "notes": self.notes}


def apply_severities(logbook: Logbook, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings in order, with their severities, except those off or ignored."""
    unique = sorted(dict.fromkeys(findings), key=lambda finding: (finding.path, finding.line))
    ignored = {path: ignored_lines(logbook, path) for path in {finding.path for finding in unique}}
    kept = (found for found in unique if (found.line, found.rule) not in ignored[found.path])
    return assign_severities(logbook.config, kept)


def assign_severities(
    config: Config, findings: Iterable[Finding], defaults: Mapping[Rule, Severity] = {}
) -> list[Finding]:
    """Return the findings with their severities, except those off. Ignore comments do not apply."""

    def rate(finding: Finding) -> Finding:
        own = {finding.rule: finding.severity} if finding.severity == "warning" else {}
        severity = severity_of(config, finding.rule, finding.path, {**own, **defaults})
        return finding._replace(severity=severity)

    return [finding for finding in map(rate, findings) if finding.severity != "off"]


def severity_of(
    config: Config, rule: Rule, path: str, defaults: Mapping[Rule, Severity] = {}
) -> Severity:
    """Return a rule's severity for a file.

    The last `per_file` entry that matches wins, then `rules`, then `defaults`.
    """
    settings = {**defaults, **config.rules}
    for pattern, overrides in config.per_file.items():
        if path_matches([pattern], path):
            settings.update(overrides)
    return settings.get(rule, "warning" if rule in _WARNING_RULES else "error")


def ignored_lines(logbook: Logbook, path: str) -> set[tuple[int, str]]:
    """Return the (line, rule) pairs that `warmstart: ignore` comments cover.

    A comment covers its own line, and the next one too if it stands alone.
    """
    data = logbook.read(path) or b""
    if b"warmstart:" not in data.replace(b"\0", b""):  # UTF-16 too
        return set()
    text = logbook.text(path) if logbook.kind(path) else data.decode(errors="replace")
    pairs = set()
    for number, line in enumerate(split_lines(text or ""), start=1):
        for comment in re.finditer(_IGNORE_COMMENT, line):
            alone = comment.start() == len(line) - len(line.lstrip())
            rules = re.findall(r"[a-z]+(?:-[a-z]+)*", comment[2])
            pairs |= {(number, rule) for rule in rules}
            if alone:
                pairs |= {(number + 1, rule) for rule in rules}
    return pairs


def print_report(report: Report, output_format: str = "text") -> int:
    """Print the report as `text`, `json` or `github`, and return its exit code."""
    if output_format == "json":
        print(json.dumps(report.as_data(), indent=2))
        return report.exit_code
    lines = list(report_lines(report))
    if output_format == "github" or os.environ.get("GITHUB_ACTIONS"):
        lines = [escape_commands(line) for line in lines]
    if output_format == "github":
        lines += map(_format_annotation, report.findings)
    for line in lines:
        print(line)
    return report.exit_code


def report_lines(report: Report) -> Iterator[str]:
    """Yield `path:line: rule: message` lines, with one fix after each group that shares it."""
    for fix, group in groupby(report.findings, key=lambda finding: finding.fix):
        for finding in group:
            suffix = " (warning)" if finding.severity == "warning" else ""
            location = f"{one_line(finding.path)}:{finding.line}"
            yield f"{location}: {finding.rule}: {one_line(finding.message)}{suffix}"
        yield "  fix: " + printable(fix).replace("\n", "\n       ")
    yield from (f"warmstart: {one_line(note)}" for note in report.notes)


def _format_annotation(finding: Finding) -> str:
    text = f"{finding.message}\nfix: {finding.fix}"
    return annotation(
        finding.severity, text, file=finding.path, line=finding.line, title=finding.rule
    )
