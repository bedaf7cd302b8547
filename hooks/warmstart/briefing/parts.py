"""What a briefing may say, in the order of printing, each line with its rank."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from warmstart.briefing import lasting
from warmstart.briefing.fitting import LAST, Line, Part, Style
from warmstart.briefing.heading import heading, interrupted, is_inherited, unknown
from warmstart.briefing.overlap import also_in_flight
from warmstart.briefing.quoting import Quoter
from warmstart.briefing.scene import Scene
from warmstart.briefing.testing import Tests
from warmstart.briefing.words import safe_line
from warmstart.git.history import LogEntry
from warmstart.logbook.store import handoff_id
from warmstart.rules.finding import command

# For each noun, the rank of the first line, the second and so on; the last stands for the rest.
RANKS = {
    "next step": (0, 40, 42, 60),
    "test state": (1,),
    "pending item": (2, 14, 15, 28),
    "warning": (19,),
    "heading": (20,),
    "objective": (21, 41, 70),
    "notice": (31,),
    "changed file": (33, 33, 33, 56),
    "commit": (34, 43, 44, 72),
    "dead end": (35, 46, 62),
    "reading tip": (36, 49, 64),
    "file decision": (37, 50, 68),
    "older open item": (38, 47, 59, 74),
    "decision": (39, 51, 66),
    "overlap": (45, 58),
    "file name": (48,),
    "done item": (52, 54, 76),
    "older goal": (53, 78),
    "landed handoff": (55, 77),
    "skill": (57,),
    "general decision": (80,),
}
SAMPLE, TOKENS_PER_EXTRA = 10, 150  # of a list with no natural end; a larger budget shows more
BLOCKER = r"(?i)\b(?:block(?:ed|er|s|ing)|broken|fail)"
WRITE = ' --objective "…" --exit "…" --done "…" --next "…"'

T = TypeVar("T")


class Parts:
    """The parts of one scene's briefing."""

    def __init__(self, scene: Scene, tests: Tests, quoter: Quoter, budget: int) -> None:
        self._scene, self._tests, self._quote = scene, tests, quoter
        self._sample_size = max(SAMPLE, budget // TOKENS_PER_EXTRA)
        self._pending, self._open = lasting.own_and_other_items(scene)

    def all(self) -> list[Part]:
        """Every part."""
        return [
            _part("", "heading", [heading(self._scene)]),
            _part("Unfinished", "warning", [interrupted(self._scene) or ""]),
            *self._plan(),
            *self._state(),
            *self._advice(),
            *self._decisions(),
            *self._surroundings(),
            _part("Handoff file", "file name", [safe_line(self._scene.lead or "")]),
        ]

    def _plan(self) -> Iterator[Part]:
        scene, quote = self._scene, self._quote
        label = "Landed last" if scene.landed else "Objective"
        yield _part(label, "objective", quote.field(scene.lead, "objective"))
        if steps := quote.field(scene.lead, "next") or quote.field(scene.path, "next"):
            yield _part("Next", "next step", steps, "numbers")
        else:
            yield _part("Next", "next step", [self._no_next_step()])
        pending = sorted(self._pending, key=lambda item: not re.search(BLOCKER, item.text))
        yield _part("Pending", "pending item", map(quote.pending, pending))
        if scene.is_live and (is_inherited(scene) or (scene.landed and not scene.branch.is_base)):
            yield _part("To write this branch's own", "notice", [self._command("handoff") + WRITE])

    def _no_next_step(self) -> str:
        scene, path = self._scene, self._scene.lead
        if not path or not scene.logbook.snapshot.exists(path):
            if scene.is_past:
                return "no handoff had been written"
            write = self._command("handoff") + WRITE
            return f"take the objective from your task, and record it: {write}"
        fields = {section.field for section in scene.logbook.handoff(path).sections}
        if not fields:
            return safe_line(f"read {path}, in which no handoff field was recognised")
        if "next" not in fields:
            return safe_line(f"read {path}, in which no next step was recognised, or ask")
        return "none recorded. Ask what to do" + ", or take an open item" * bool(self._open)

    def _state(self) -> Iterator[Part]:
        scene, tests = self._scene, self._tests
        needs_run = scene.is_live and tests.state in ("stale", "none")
        run = f" Run: {self._command('verify')}" * needs_run
        yield _part("Tests", "test state", [tests.describe() + run])
        yield _part("Unknown", "notice", [unknown(scene) or ""])
        label = "Since the handoff" if scene.lead else "Commits on this branch"
        log = f"git log {scene.branch.head}"[:20] if scene.is_past else "git log"
        yield self._sample(label, "commit", scene.drift.commits, _commit, log)
        paths = list(dict.fromkeys([*scene.dirty, *(each.path for each in scene.uncommitted)]))
        if not scene.branch.head and len(paths) > SAMPLE:
            paths = [f"everything ({len(paths):,} files)"]
        files = self._sample("Uncommitted", "changed file", paths, safe_line, "git status")
        yield files._replace(style="inline")

    def _advice(self) -> Iterator[Part]:
        path, quote = self._scene.lead, self._quote
        yield _part("Avoid", "dead end", quote.field(path, "avoid"))
        yield _part("Read first", "reading tip", quote.field(path, "read"))
        yield _part("Skills", "skill", quote.field(path, "skills"), "inline")
        done = quote.field(path, "done")[::-1]
        label = "Done, last first" if done[1:] else "Done"
        if path and len(done) > 2 * SAMPLE and self._scene.is_live:  # as after `tidy`
            whole = self._command("recall", "--id", handoff_id(path))
            yield self._sample(label, "done item", done, str, whole)
        else:
            yield _part(label, "done item", done)

    def _decisions(self) -> Iterator[Part]:
        quote, recall = self._quote, self._command("recall", "WORDS-OR-PATH")
        own, on_files, general = lasting.sorted_decisions(self._scene)
        texts = [*map(quote.decision, own), *quote.decisions_in_prose(self._scene.lead)]
        yield _part("Decided", "decision", texts)
        label = "Decisions on these files"
        yield self._sample(label, "file decision", on_files, quote.decision, recall)
        yield self._sample("General decisions", "general decision", general, quote.decision, recall)

    def _surroundings(self) -> Iterator[Part]:
        scene, quote = self._scene, self._quote
        label = "Open items, newest first" if self._open[1:] else "Open item"
        listing = self._command("status", "--items")
        yield self._sample(label, "older open item", self._open, quote.open_item, listing)
        yield _part("Also in flight", "overlap", also_in_flight(scene))
        if scene.path and scene.landed:  # it has the wider view, but what landed since knows better
            name, goals = safe_line(scene.path), quote.field(scene.path, "objective")
            yield _part(f"Objective in {name} (older)", "older goal", goals)
            steps = quote.field(scene.path, "next") if quote.field(scene.landed, "next") else []
            yield _part(f"Next in {name} (older, may be done)", "older goal", steps, "numbers")
        label = "Landed before that" if scene.landed else "Landed last"
        yield _part(label, "landed handoff", map(quote.landing, lasting.landed_lately(scene)))

    def _sample(
        self, label: str, noun: str, things: Sequence[T], quote: Callable[[T], str], more: str
    ) -> Part:
        """The start of a list that must not fill the budget, and the command for the rest."""
        lines = _part(label, noun, map(quote, things[: self._sample_size])).lines
        extra = (line._replace(rank=LAST) for line in lines[SAMPLE:])
        beyond = max(0, len(things) - self._sample_size)
        return Part(label, [*lines[:SAMPLE], *extra], noun, more, beyond)

    def _command(self, *args: str) -> str:
        return safe_line(command(self._scene.repo, *args))


def _part(label: str, noun: str, texts: Iterable[str], style: Style = "bullets") -> Part:
    ranks = RANKS[noun]
    lines = [Line(text, ranks[min(n, len(ranks) - 1)]) for n, text in enumerate(texts) if text]
    return Part(label, lines, noun, style=style)


def _commit(commit: LogEntry) -> str:
    return f"{commit.oid[:7]} {safe_line(commit.subject)}"
