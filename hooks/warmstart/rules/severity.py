"""How much each finding counts: defaults, the config's settings, and comments that silence."""

import re
from collections.abc import Iterable, Mapping

from warmstart.config import Config, Rule, Severity
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.text.globs import matches
from warmstart.text.lines import lines_of

WARNINGS: tuple[Rule, ...] = ("behind", "stale-path", "stale-command", "no-tests", "not-wired")
SILENCER = r"(<!--|#)\s*warmstart:\s*ignore\s+([a-z, -]+)"


def weigh(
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
