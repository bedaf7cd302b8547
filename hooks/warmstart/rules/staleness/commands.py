"""Which of the commands that a file names no longer work."""

import re
from collections.abc import Iterator

from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.rules.staleness.history import History, absent_on_purpose
from warmstart.rules.staleness.needs import Need
from warmstart.rules.staleness.present import settled_lines
from warmstart.rules.staleness.sources import in_markdown, in_script
from warmstart.rules.staleness.supply import file_for, files_for, is_met, other_homes
from warmstart.text.lines import lines_of

FIX = "name the command that does this now, or delete the line"


def findings(logbook: Logbook, path: str) -> Iterator[Finding]:
    """One for each stale command. Only those that are unmet cost a git call."""
    repo, snapshot = logbook.repo, logbook.snapshot
    text, needs = _read(logbook, path)
    head = snapshot.rev if isinstance(snapshot, Commit) else repo.head
    history, lines = History(repo, head, path), lines_of(text)
    unmet = _unmet(snapshot, needs)
    stale = [need for need in unmet if _is_stale(snapshot, history, need, lines[need.line - 1])]
    settled = settled_lines(logbook, path) if stale and logbook.kind(path) == "agents" else set()
    absent = (file for need in stale if not file_for(snapshot, need) for file in files_for(need))
    excused = absent_on_purpose(repo, absent)
    for need in stale:
        if need.line not in settled and excused.isdisjoint(files_for(need)):
            yield Finding("stale-command", path, need.line, _message(snapshot, need), FIX)


def _read(logbook: Logbook, path: str) -> tuple[str, list[Need]]:
    remember = logbook.repo.cache.remember
    if logbook.kind(path) == "agents":
        text = logbook.text(path) or ""
        rows = remember("needs", text, lambda: list(in_markdown(text)))
    else:
        text = (logbook.snapshot.read(path) or b"").decode(errors="replace")
        rows = remember(f"needs {path}", text, lambda: in_script(text, path))
    return text, list(dict.fromkeys(map(Need._make, rows)))


def _unmet(snapshot: Snapshot, needs: list[Need]) -> list[Need]:
    met = {need: is_met(snapshot, need) for need in {need._replace(line=0) for need in needs}}
    return [need for need in needs if not met[need._replace(line=0)]]


def _is_stale(snapshot: Snapshot, history: History, need: Need, line: str) -> bool:
    if need.doubtful and not _once_worked(history, need, line):
        return False
    if homes := other_homes(snapshot, need):
        words = {word.strip("./") for word in re.findall(r"[\w./@-]+", line)}
        return words.isdisjoint(filter(None, homes)) and _once_worked(history, need, line)
    # A file that never existed is generated, an example, or yet to be written.
    return file_for(snapshot, need) is not None or history.ever_had(files_for(need))


def _once_worked(history: History, need: Need, line: str) -> bool:
    if not history.is_committed(line):
        return False
    return is_met(history.latest, need) or is_met(history.when_written(line), need)


def _message(snapshot: Snapshot, need: Need) -> str:
    if need.kind == "script":
        return f"the script `{need.name}` no longer exists"
    if file := file_for(snapshot, need):
        return f"there is no {need.kind} `{need.name}` in `{file}`"
    return f"the {need.kind} `{need.name}` is gone, with `{files_for(need)[-1]}`"
