"""What a briefing may say, in the order of printing, each line with its rank."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from warmstart.briefing import lasting
from warmstart.briefing.fitting import Line, Part
from warmstart.briefing.heading import heading, is_inherited, unknown
from warmstart.briefing.scene import Scene
from warmstart.briefing.testing import Tests
from warmstart.briefing.words import safe, safe_line
from warmstart.logbook.ledger import OpenItem, Recorded, real_items
from warmstart.logbook.records import Item
from warmstart.logbook.store import handoff_id
from warmstart.rules import stale_path
from warmstart.rules.finding import command

# The rank of each part's first line, second line and so on; the last stands for all the rest.
RANKS = {
    "next": (0, 40, 42, 60),
    "tests": (1,),
    "pending": (2, 14, 15, 24),
    "heading": (20,),
    "objective": (21, 41, 70),
    "unknown": (31,),
    "write": (32,),
    "commits": (34, 43, 44, 72),
    "uncommitted": (33, 33, 33, 56),
    "avoid": (35, 46, 62),
    "open": (38, 47, 48, 74),
    "read": (36, 49, 64),
    "decided": (39, 51, 66),
    "on files": (37, 50, 68),
    "flight": (45, 58),
    "done": (52, 54, 76),
    "older": (53, 78),
    "landed": (55, 77),
    "file": (48,),
    "skills": (57,),
    "general": (80,),
}
CHECKED = 10
BLOCKER = r"(?i)\b(?:block(?:ed|er|s|ing)|broken|fail)"
WRITE = ' --objective "…" --exit "…" --done "…" --next "…"'


class Parts:
    """The parts of one scene's briefing. What is in `outdated` no longer holds today."""

    def __init__(self, scene: Scene, tests: Tests, outdated: Container[object] = ()) -> None:
        self._scene, self._tests, self._outdated = scene, tests, outdated
        self._stale: dict[str, list[stale_path.Stale]] = {}
        self._lead = scene.lead
        items = lasting.open_items(scene)
        self._pending = [item for item in items if self._is_own(item)]
        self._open = [item for item in items if not self._is_own(item)]

    def all(self, in_flight: Sequence[str]) -> list[Part]:
        """Every part. `in_flight` describes the other branches that change the same files."""
        scene = self._scene
        status = self._command("status")
        return [
            _part("", "heading", [heading(scene)], "heading"),
            *self._plan(),
            *self._state(),
            *self._advice(),
            *self._decisions(),
            _part(
                "Open items, newest first",
                "open",
                self._others(),
                "older open item",
                f"{status} --all",
            ),
            _part("Also in flight", "flight", in_flight, "overlap", status),
            *self._older_plan(),
            self._landed_before(),
            _part("Handoff file", "file", map(safe_line, filter(None, [self._lead])), "file name"),
        ]

    def _plan(self) -> Iterator[Part]:
        scene = self._scene
        label = "Landed last" if scene.landed else "Objective"
        yield _part(label, "objective", self._field(self._lead, "objective"), "objective line")
        steps = self._field(self._lead, "next")
        if not steps and scene.landed:
            steps = self._field(scene.path, "next")
        if steps:
            yield _part("Next", "next", steps, "next step", style="numbers")
        else:
            yield _part("Next", "next", [self._no_next_step()], "next step")
        yield self._pending_part()
        if scene.is_live and (is_inherited(scene) or (scene.landed and not scene.branch.is_base)):
            yield _part("To write this branch's own", "write", [self._write()], "hint")

    def _no_next_step(self) -> str:
        scene = self._scene
        if not self._lead or not scene.logbook.snapshot.exists(self._lead):
            if not scene.is_live:
                return "no handoff had been written"
            return f"take the objective from your task, and record it: {self._write()}"
        if not scene.logbook.handoff(self._lead).sections:
            return safe_line(f"read {self._lead}, in which no handoff field was recognised")
        return f"none recorded. Ask what to do, or take an open item: {self._command('status')}"

    def _pending_part(self) -> Part:
        texts = [
            self._item(item.path, item.item._replace(text=item.text), item.key)
            for item in self._pending
        ]
        texts.sort(key=lambda text: not re.search(BLOCKER, text))
        return _part("Pending", "pending", texts, "pending item")

    def _state(self) -> Iterator[Part]:
        scene, tests = self._scene, self._tests
        needs_run = scene.is_live and tests.state in ("stale", "none")
        run = f" Run: {self._command('verify')}" * needs_run
        yield _part("Tests", "tests", [tests.describe() + run], "test state")
        yield _part("Unknown", "unknown", filter(None, [unknown(scene)]), "notice")
        commits = [f"{c.oid[:7]} {safe_line(c.subject)}" for c in scene.drift.commits]
        label = "Since the handoff" if self._lead else "Commits on this branch"
        head = "" if scene.is_live else f" {scene.branch.head}"[:13]
        yield _part(label, "commits", commits, "commit", f"git log{head}")
        dirty = [*scene.dirty, *(c.path for c in scene.uncommitted if scene.logbook.owns(c.path))]
        paths = map(safe_line, dirty)
        yield _part("Uncommitted", "uncommitted", paths, "changed file", "git status", "inline")

    def _advice(self) -> Iterator[Part]:
        yield _part("Avoid", "avoid", self._field(self._lead, "avoid"), "dead end")
        yield _part("Read first", "read", self._field(self._lead, "read"), "reading tip")
        skills = self._field(self._lead, "skills")
        yield _part("Skills", "skills", skills, "skill", style="inline")
        done = self._field(self._lead, "done")
        yield _part("Done, last first" if done[1:] else "Done", "done", done[::-1], "done item")

    def _decisions(self) -> Iterator[Part]:
        own, on_files, general = lasting.sorted_decisions(self._scene)
        texts = [*map(self._decision, own), *self._bare_decisions()]
        yield _part("Decided", "decided", texts, "decision")
        recall = f"{self._command('recall')} WORDS-OR-PATH"
        texts = [*map(self._decision, on_files)]
        yield _part("Decisions on these files", "on files", texts, "decision", recall)
        texts = [*map(self._decision, general)]
        yield _part("General decisions", "general", texts, "decision", recall)

    def _bare_decisions(self) -> list[str]:
        """Those typed as plain bullets, which the ledger does not know."""
        if not self._lead:
            return []
        handoff = self._scene.logbook.handoff(self._lead)
        entries = [range(each.line, each.end + 1) for each in handoff.decisions]
        items = real_items(handoff, "decisions")
        bare = [item for item in items if not any(item.line in lines for lines in entries)]
        return [self._item(self._lead, item) for item in bare]

    def _older_plan(self) -> Iterator[Part]:
        """The progress file has the wider view, but a handoff that landed since knows better."""
        path = self._scene.path
        if path and self._scene.landed:
            name = safe_line(path)
            objective = self._field(path, "objective")
            yield _part(f"Objective in {name} (older)", "older", objective, "objective line")
            if self._field(self._lead, "next"):
                label = f"Next in {name} (older, may be done)"
                yield _part(label, "older", self._field(path, "next"), "next step", style="numbers")

    def _landed_before(self) -> Part:
        """A newcomer to a base learns most about the project from what came in lately."""
        texts = []
        for path in lasting.landed_lately(self._scene):
            if said := real_items(self._scene.logbook.handoff(path), "objective"):
                texts.append(safe_line(f"{said[0].text} (`{handoff_id(path)}`)"))
        label = "Landed before that" if self._scene.landed else "Landed last"
        return _part(label, "landed", texts, "landed handoff")

    def _others(self) -> list[str]:
        """Only the newest are searched for stale paths: each file can cost a `git blame`."""
        newest, older = self._open[:CHECKED], self._open[CHECKED:]
        return [
            *(
                self._item(each.path, each.item._replace(text=each.cited), each.key)
                for each in newest
            ),
            *(self._marked(safe_line(each.cited), each.key) for each in older),
        ]

    def _is_own(self, item: OpenItem) -> bool:
        """`tidy` moves others' items into the progress file, and they stay others'."""
        paths = [path for path in (self._scene.path, self._scene.landed) if path]
        is_held = item.path in paths and item.path != self._scene.progress
        return is_held or item.source in map(handoff_id, paths)

    def _field(self, path: str | None, field: str) -> list[str]:
        if not path:
            return []
        items = real_items(self._scene.logbook.handoff(path), field)
        return [self._item(path, item) for item in items]

    def _item(self, path: str, item: Item, key: object = None) -> str:
        """The mark comes first, where no cut can remove it."""
        scene = self._scene
        if path not in self._stale and scene.logbook.kind(path) == "handoff":
            self._stale[path] = stale_path.find(scene.logbook, path, scene.branch.head)
        gone = [each for each in self._stale.get(path, ()) if item.line <= each.line <= item.end]
        fates = (f"{s.path} is {f'now {s.new_path}' if s.new_path else 'gone'}" for s in gone)
        mark = f"[stale: {safe_line(', '.join(dict.fromkeys(fates)))}] " * bool(gone)
        return self._marked(mark + _flowed(item.text), key)

    def _decision(self, found: Recorded) -> str:
        decision = found.decision
        why = f" ({safe_line(decision.why)})" * bool(decision.why)
        return self._marked(safe_line(decision.title) + why, decision.id, "superseded")

    def _marked(self, text: str, key: object, fate: str = "closed") -> str:
        return f"[{fate} since] {text}" if key in self._outdated else text

    def _write(self) -> str:
        return self._command("handoff") + WRITE

    def _command(self, name: str) -> str:
        return safe_line(command(self._scene.repo, name))


def _part(
    label: str, kind: str, texts: Iterable[str], noun: str, more: str = "", style: str = "bullets"
) -> Part:
    ranks = RANKS[kind]
    lines = [Line(text, ranks[min(n, len(ranks) - 1)]) for n, text in enumerate(texts) if text]
    return Part(label, lines, noun, more, bool(more) or kind == "done", style)


def _flowed(text: str) -> str:
    """One line, unless it holds a block of code. That is indented, so it cannot pose as a part."""
    if "\n" in text and ("```" in text or "~~~" in text):
        return "\n    ".join(line.rstrip() for line in safe(text).strip().split("\n"))
    return safe_line(text)
