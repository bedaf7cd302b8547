"""The sections of the briefing."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from warmstart.briefing.budget import LAST, BriefingSection, Line, Style, fit
from warmstart.briefing.overlap import also_in_flight
from warmstart.briefing.state import WorkState, current_state
from warmstart.briefing.verification import VerificationStatus, verification_status
from warmstart.evidence.verdict import State
from warmstart.fixes import warmstart_command
from warmstart.git.history import LogEntry
from warmstart.logbook.branch import owner
from warmstart.logbook.ledger import ORIGIN, LocatedDecision, OpenItem, filled_items
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Decision, Handoff, Item
from warmstart.rules import stale_path
from warmstart.text.globs import matches
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import format_age, plural
from warmstart.tokens.count import count_tokens

# The first line of a briefing: where this is, whose handoff speaks, and how old it is.


UNSHALLOW = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
OPERATIONS = {
    "rebase-merge": "rebase", "rebase-apply": "rebase or `git am`", "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "BISECT_LOG": "bisect",
}  # fmt: skip


def heading(scene: WorkState) -> str:
    """Such as "Branch pagination · handoff 2 commits and 3 hours old"."""
    return display_line(f"{_place(scene)} · {handoff_state(scene)}")


def handoff_state(scene: WorkState) -> str:
    """Whether there is a handoff, whose it is, and its age."""
    if scene.landed:
        return f"last handoff {_age(scene)}" if scene.branch.is_base else "its handoff has landed"
    if not scene.path or not scene.logbook.snapshot.exists(scene.path):
        return "no handoff found" if _is_blind(scene) else "no handoff yet"
    if is_inherited(scene):
        parent = owner(scene.logbook, scene.path)
        return f"no handoff of its own yet; this one is from {parent}, {_age(scene)}"
    return f"handoff {_age(scene)}"


def is_inherited(scene: WorkState) -> bool:
    """Whether the handoff is that of the branch on which this one is stacked."""
    return bool(scene.branch.unlanded) and not scene.branch.own and not scene.focus


def unknown(scene: WorkState) -> str | None:
    """What history cannot tell here, and what to do about that."""
    if scene.repo.is_shallow and not scene.drift.exact:
        return "the handoff's age and the commits since, in this shallow clone. Run: " + UNSHALLOW
    if _is_blind(scene):
        bases = ", ".join(scene.logbook.config.base_branches)
        return display_line(
            f"the handoff's age and the commits since: no history is shared with {bases}. "
            "Fetch it, or correct base_branches in .warmstart/config.yaml"
        )
    return None


def interrupted(scene: WorkState) -> str | None:
    """The git operation that the last session left half done, if any."""
    found = [name for file, name in OPERATIONS.items() if (scene.repo.git_dir / file).exists()]
    return f"a {found[0]} is in progress. See: git status" if found and scene.is_live else None


def _is_blind(scene: WorkState) -> bool:
    return bool(scene.branch.head) and not scene.branch.is_base and not scene.branch.forks


def _place(scene: WorkState) -> str:
    name, head = scene.branch.name, scene.branch.head
    if scene.is_past:
        commit = scene.recent[0]
        on_branch = f" on {name}" if name else ""
        return f"As of commit {commit.oid[:7]}{on_branch}, {format_age(commit.time)} ago"
    if not head:
        return f"Branch {name}, no commits yet"
    return f"Branch {name}" if name else f"Detached at {head[:7]}"


def _age(scene: WorkState) -> str:
    drift = scene.drift
    commits = plural(len(drift.commits), "commit")
    if drift.anchor and not scene.is_past:
        return f"{commits} and " * bool(drift.commits) + f"{format_age(drift.anchor.time)} old"
    if drift.anchor:
        return f"then {commits} old" if drift.commits else "then up to date"
    if drift.path or not scene.branch.head:
        return "not committed yet"
    return f"at least {commits} old" if drift.commits else "of unknown age"


# What outlives a handoff, in the order in which a reader wants it.


LATELY = 3
MOST_FILES = 500  # a branch that changes more is a sweep, and its first files stand for it


def open_items(scene: WorkState) -> list[OpenItem]:
    """Every open item, newest first. Names tell the day; history tells the order within it."""
    items = scene.ledger.open_items()
    if len({item.path for item in items}) < 2:
        return _newest_source_first(items)
    landed = [path for path in scene.landings if path != scene.progress]
    places = {path: place for place, path in enumerate(landed)}
    return sorted(_newest_source_first(items), key=lambda item: places.get(item.path, len(places)))


def own_and_other_items(scene: WorkState) -> tuple[list[OpenItem], list[OpenItem]]:
    """`tidy` moves others' items into the progress file, and they stay others'."""
    paths = [path for path in (scene.path, scene.landed) if path]
    names, files = set(map(handoff_id, paths)), set(paths) - {scene.progress}
    own: list[OpenItem] = []
    others: list[OpenItem] = []
    for item in open_items(scene):
        (own if item.source in names or item.path in files else others).append(item)
    return own, others


def landed_lately(scene: WorkState) -> list[str]:
    """On a base, the last few handoffs that came in, newest first; not the one that leads."""
    if not scene.branch.is_base or scene.focus:
        return []
    held = scene.ledger.handoffs
    paths = dict.fromkeys([*scene.landings, *reversed(held)]) if len(held) > 1 else {}
    return [p for p in paths if p in held and p not in (scene.progress, scene.lead)][:LATELY]


def with_reason(decision: Decision) -> str:
    """A decision's title, and why."""
    return f"{decision.title} ({decision.why})" if decision.why else decision.title


def decisions_in_prose(handoff: Handoff) -> list[Item]:
    """What stands under `decisions` and is no entry, so that the ledger does not know it."""
    entries = [range(each.line, each.end + 1) for each in handoff.decisions]
    items = filled_items(handoff, "decisions")
    return [item for item in items if not any(item.line in lines for lines in entries)]


def governs(decision: Decision, paths: Sequence[str]) -> bool:
    """Whether a decision applies to any of `paths`."""
    for pattern in decision.applies_to:
        literal = max(re.split(r"\[.*\]|[*?/!]", pattern), key=len)  # spares most of the matching
        if any(matches(decision.applies_to, path) for path in paths if literal in path):
            return True
    return False


def sorted_decisions(
    scene: WorkState,
) -> tuple[list[LocatedDecision], list[LocatedDecision], list[LocatedDecision]]:
    """Those that hold, newest first: this work's own, those on the files in play, general ones."""
    own, on_files, general = [], [], []
    paths = _in_play(scene)
    here = {scene.path, scene.landed, *scene.branch.unlanded}
    for found in reversed(scene.ledger.decisions()):
        if found.decision.superseded:
            continue
        if found.path in here and found.path != scene.logbook.config.paths.decisions:
            own.append(found)
        elif governs(found.decision, paths):
            on_files.append(found)
        elif not found.decision.applies_to:
            general.append(found)
    return own, on_files, general


def _in_play(scene: WorkState) -> list[str]:
    """The files that the work changes, and those that its next steps name."""
    path = scene.lead
    handoff = scene.logbook.handoff(path) if path else scene.handoff
    texts = [text for field in ("next", "pending", "read") for text in handoff.texts(field)]
    texts = [text for text in texts if not re.search(ORIGIN, text)]  # others' items, folded in
    words = [word for text in texts for word in (*code_spans(text), *text.split())]
    named = (word.strip("`'\"(),;").partition(":")[0].rstrip(".") for word in words)
    paths = [word for word in named if "/" in word or "." in word]
    return list(dict.fromkeys([*paths[:MOST_FILES], *scene.files[:MOST_FILES]]))


def _newest_source_first(items: Sequence[OpenItem]) -> list[OpenItem]:
    places = {item.source: place for place, item in enumerate(items)}
    return sorted(items, key=lambda item: -places[item.source])


# The logbook's words as a briefing quotes them: safe to print, and marked where they are stale.


MOST_CHECKED = 12  # files searched for stale paths: each can cost a `git blame`


class ItemFormatter:
    """A mark comes first, where no cut can remove it. What is in `outdated` holds no more today."""

    def __init__(self, scene: WorkState, outdated: Container[object]) -> None:
        self._scene, self._outdated = scene, outdated
        self._stale: dict[str, list[stale_path.Stale]] = {}

    def field(self, path: str | None, field: str) -> list[str]:
        """Everything that a handoff says under `field`."""
        if not path:
            return []
        items = filled_items(self._scene.logbook.handoff(path), field)
        return [self.item(path, item) for item in items]

    def item(self, path: str, item: Item) -> str:
        """One item of the file `path`."""
        gone = [each for each in self._stale_in(path) if item.line <= each.line <= item.end]
        fates = (f"{s.path} is {f'now {s.new_path}' if s.new_path else 'gone'}" for s in gone)
        return f"[stale: {display_line(', '.join(dict.fromkeys(fates)))}] " * bool(gone) + _flowed(
            item.text
        )

    def pending(self, found: OpenItem) -> str:
        """An open item of the handoff that is shown."""
        return "[closed since] " * (found.key in self._outdated) + self.item(found.path, found.item)

    def open_item(self, found: OpenItem) -> str:
        """An open item of another handoff, which it names."""
        return self.pending(found._replace(item=found.item._replace(text=found.cited)))

    def decision(self, found: LocatedDecision) -> str:
        """A decision and its reason."""
        mark = "[superseded since] " * (found.decision.id in self._outdated)
        return mark + display_line(with_reason(found.decision))

    def decisions_in_prose(self, path: str | None) -> list[str]:
        """Those of a handoff's decisions that are not entries."""
        if not path:
            return []
        items = decisions_in_prose(self._scene.logbook.handoff(path))
        return [self.item(path, item) for item in items]

    def landing(self, path: str) -> str:
        """What a landed handoff set out to do, and its id."""
        handoff = self._scene.logbook.handoff(path)
        said = [item.text for item in filled_items(handoff, "objective")] or [handoff.title]
        return display_line(f"{said[0]} (`{handoff_id(path)}`)")

    def _stale_in(self, path: str) -> list[stale_path.Stale]:
        scene = self._scene
        has_room = len(self._stale) < MOST_CHECKED or path == scene.path
        if path not in self._stale and has_room and scene.logbook.kind(path) == "handoff":
            self._stale[path] = stale_path.find(scene.logbook, path, scene.branch.head)
        return self._stale.get(path, [])


def _flowed(text: str) -> str:
    """One line, unless it holds a block of code. That is indented, so it cannot pose as a part."""
    if "\n" in text and ("```" in text or "~~~" in text):
        return "\n    ".join(line.rstrip() for line in for_display(text).strip().split("\n"))
    return display_line(text)


# What a briefing may say, in the order of printing, each line with its rank.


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


class BriefingBuilder:
    """The parts of one scene's briefing."""

    def __init__(
        self, scene: WorkState, tests: VerificationStatus, quoter: ItemFormatter, budget: int
    ) -> None:
        self._scene, self._tests, self._quote = scene, tests, quoter
        self._sample_size = max(SAMPLE, budget // TOKENS_PER_EXTRA)
        self._pending, self._open = own_and_other_items(scene)

    def all(self) -> list[BriefingSection]:
        """Every part."""
        return [
            _part("", "heading", [heading(self._scene)]),
            _part("Unfinished", "warning", [interrupted(self._scene) or ""]),
            *self._plan(),
            *self._state(),
            *self._advice(),
            *self._decisions(),
            *self._surroundings(),
            _part("Handoff file", "file name", [display_line(self._scene.lead or "")]),
        ]

    def _plan(self) -> Iterator[BriefingSection]:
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
            return display_line(f"read {path}, in which no handoff field was recognised")
        if "next" not in fields:
            return display_line(f"read {path}, in which no next step was recognised, or ask")
        return "none recorded. Ask what to do" + ", or take an open item" * bool(self._open)

    def _state(self) -> Iterator[BriefingSection]:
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
        files = self._sample("Uncommitted", "changed file", paths, display_line, "git status")
        yield files._replace(style="inline")

    def _advice(self) -> Iterator[BriefingSection]:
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

    def _decisions(self) -> Iterator[BriefingSection]:
        quote, recall = self._quote, self._command("recall", "WORDS-OR-PATH")
        own, on_files, general = sorted_decisions(self._scene)
        texts = [*map(quote.decision, own), *quote.decisions_in_prose(self._scene.lead)]
        yield _part("Decided", "decision", texts)
        label = "Decisions on these files"
        yield self._sample(label, "file decision", on_files, quote.decision, recall)
        yield self._sample("General decisions", "general decision", general, quote.decision, recall)

    def _surroundings(self) -> Iterator[BriefingSection]:
        scene, quote = self._scene, self._quote
        label = "Open items, newest first" if self._open[1:] else "Open item"
        listing = self._command("status", "--items")
        yield self._sample(label, "older open item", self._open, quote.open_item, listing)
        yield _part("Also in flight", "overlap", also_in_flight(scene))
        if scene.path and scene.landed:  # it has the wider view, but what landed since knows better
            name, goals = display_line(scene.path), quote.field(scene.path, "objective")
            yield _part(f"Objective in {name} (older)", "older goal", goals)
            steps = quote.field(scene.path, "next") if quote.field(scene.landed, "next") else []
            yield _part(f"Next in {name} (older, may be done)", "older goal", steps, "numbers")
        label = "Landed before that" if scene.landed else "Landed last"
        yield _part(label, "landed handoff", map(quote.landing, landed_lately(scene)))

    def _sample(
        self, label: str, noun: str, things: Sequence[T], quote: Callable[[T], str], more: str
    ) -> BriefingSection:
        """The start of a list that must not fill the budget, and the command for the rest."""
        lines = _part(label, noun, map(quote, things[: self._sample_size])).lines
        extra = (line._replace(rank=LAST) for line in lines[SAMPLE:])
        beyond = max(0, len(things) - self._sample_size)
        return BriefingSection(label, [*lines[:SAMPLE], *extra], noun, more, beyond)

    def _command(self, *args: str) -> str:
        return display_line(warmstart_command(self._scene.repo, *args))


def _part(label: str, noun: str, texts: Iterable[str], style: Style = "bullets") -> BriefingSection:
    ranks = RANKS[noun]
    lines = [Line(text, ranks[min(n, len(ranks) - 1)]) for n, text in enumerate(texts) if text]
    return BriefingSection(label, lines, noun, style=style)


def _commit(commit: LogEntry) -> str:
    return f"{commit.oid[:7]} {display_line(commit.subject)}"


# The briefing: what the next session needs to start work, within a token budget.


class Briefing(NamedTuple):
    """`text` is safe to print, and ends with its newline."""

    text: str
    commits_since: int
    verified: State

    @property
    def tokens(self) -> int:
        """The size of `text`. A short briefing fits without a count, so it is made on demand."""
        return count_tokens(self.text)

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        return {"text": self.text, "tokens": self.tokens, **self._asdict()}


def brief(logbook: Logbook, budget: int | None = None, target: str | None = None) -> Briefing:
    """The briefing for the work tree, or for `target`: a handoff's id, or a commit."""
    outdated: set[object] = set()
    if target is None:
        scene = current_state(logbook)
    else:
        from warmstart.briefing.state import find_scene, outdated_items

        scene = find_scene(logbook, target)
        outdated = outdated_items(scene, logbook)
    tests = verification_status(scene)
    budget = logbook.config.budgets.briefing if budget is None else budget
    parts = BriefingBuilder(scene, tests, ItemFormatter(scene, outdated), budget).all()
    again = display_line(warmstart_command(logbook.repo, "resume", *filter(None, [target])))
    return Briefing(fit(parts, budget, again), len(scene.drift.commits), tests.state)
