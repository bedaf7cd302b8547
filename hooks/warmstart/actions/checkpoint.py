"""The trailers that make every commit a checkpoint."""

from pathlib import Path

from warmstart.evidence.summary import trailer
from warmstart.evidence.verdict import judge_staged
from warmstart.files import write_atomically
from warmstart.git.message import SETTINGS, as_text, read_conventions, with_trailers
from warmstart.logbook.branch import locate
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.text.terminal import one_line

# Narrow enough to leave alone a team's own trailers of the same names.
OURS = (
    r"Checkpoint: .+ \(\d+ done, \d+ pending, \d+ next\)\s*$"
    r"|Verified: (none\s*$|(pass|fail|stale)\b.*\bcode [0-9a-f]{12}\b)"
)


def add_checkpoint(logbook: Logbook, file: Path) -> None:
    """Add the trailers to the commit message in `file`, replacing those of an amended commit."""
    logbook.repo.begin(*SETTINGS)
    message = as_text(file.read_bytes())
    verdict = judge_staged(logbook, explain=False)
    trailers = [f"Checkpoint: {_progress(logbook)}", f"Verified: {trailer(verdict)}"]
    conventions = read_conventions(logbook.repo, message)
    marked = with_trailers(message, [one_line(line) for line in trailers], OURS, conventions)
    if marked != message:
        write_atomically(file, marked.encode(errors="surrogateescape"), sync=False)


def _progress(logbook: Logbook) -> str:
    path = locate(logbook).current
    name, text = f"counts {logbook.config.field_names}", logbook.snapshot.read(path) or b""
    counts = logbook.repo.cache.remember(name, text, lambda: _counts(logbook, path))
    return f"{handoff_id(path)} ({counts})"


def _counts(logbook: Logbook, path: str) -> str:
    from warmstart.logbook.ledger import real_items

    handoff = logbook.handoff(path)
    return ", ".join(f"{len(real_items(handoff, f))} {f}" for f in ("done", "pending", "next"))
