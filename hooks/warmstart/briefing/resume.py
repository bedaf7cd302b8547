"""Build the briefing: what the next session needs to start work, within a token budget."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple, TypeVar

from warmstart.briefing.agenda import LandedWork, agenda_of, exit_status, plan_status
from warmstart.briefing.budget import (
    SPARE_RANK,
    BriefingSection,
    RankedLine,
    SectionStyle,
    fit_to_budget,
)
from warmstart.briefing.decision_lines import group_by_relevance
from warmstart.briefing.item_formatter import ItemFormatter
from warmstart.briefing.open_items import is_in_package, is_urgent, ranked_open_items
from warmstart.briefing.overlap import overlap_lines
from warmstart.briefing.quoted_notes import Notes
from warmstart.briefing.shown_handoff import BriefingState, unknown_history
from warmstart.briefing.unsaved_sections import unsaved_sections
from warmstart.briefing.verification import gone_tests, verification_status
from warmstart.checks.hook_managers import check_installed_hooks
from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import ExitProgress
from warmstart.evidence.verdict import VerdictState
from warmstart.fixes import warmstart_command
from warmstart.git.history import LogEntry
from warmstart.logbook.drift import prefetch_drift
from warmstart.logbook.ending import describes_work, outcome_of, sole_contents
from warmstart.logbook.finding import severity_of
from warmstart.logbook.items import OpenItem, filled_items, prose_decisions
from warmstart.logbook.plan_file import PlanProgress, plan_path
from warmstart.logbook.store import handoff_id
from warmstart.sessions.quotes import unsaved_sessions
from warmstart.sessions.unsaved import Checkout
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import format_age
from warmstart.tokens.count import count_tokens

# For each kind of line, the rank of the first, the second and so on; the last is for the rest.
_RANKS = {
    "next step": (0, 40, 42, 60),
    "test state": (1,),
    "pending item": (2, 14, 15, *[28] * 7, 82),
    "urgent open item": (16, 29, 30, 38),
    "ruling": (17, 17, 17, 26, 26, 35),
    "note": (18, 18, 31, 31, 31, 73),
    "warning": (19,),
    "package decision": (23, 25, 27, 36),
    "package item": (24, 26, 27, 36),
    "heading": (20,),
    "objective": (21, 41, 70),
    "progress line": (22,),
    "notice": (31,),
    "waiting item": (32, 47),
    "changed file": (33, 33, 33, 56),
    "commit": (34, 43, 44, 72),
    "dead end": (35, 46, 62),
    "reading tip": (36, 49, 64),
    "file decision": (37, 50, 68),
    "earlier dead end": (37, 50, 68),
    "older open item": (38, 47, 59, 74),
    "decision": (39, 51, 66),
    "overlap": (45, 58),
    "file name": (48,),
    "distant ruling": (48, 48, 48, 67),
    "done item": (52, 54, 76),
    "follow-up": (53, 78),
    "landed handoff": (55, 77),
    "skill": (57,),
    "general decision": (69, 69, 69, 80),
    "general dead end": (69, 80),
    "governed path": (71,),
    "other decision": (81,),
    "other dead end": (81,),
}
_SAMPLE_SIZE = 10  # lines shown of a list that has no natural end
_TOKENS_PER_SAMPLE_LINE = 150  # a larger budget shows more of such a list
_MAX_LANDED = 3  # recently landed handoffs that are named
_DECISION_WIDTH = 600  # bytes; enough to reach the rejected options
_MIN_DECISION_TOKENS = 4  # bounds how many decisions are worth formatting

_HANDOFF_FLAGS = ' --objective "…" --exit "…" --done "…" --next "…"'

_T = TypeVar("_T")


class Briefing(NamedTuple):
    """Hold a briefing. `text` is safe to print, and ends with a newline."""

    text: str
    commits_since: int
    verified: VerdictState
    plan: PlanProgress | None
    exit: ExitProgress
    unsaved: bool

    @property
    def tokens(self) -> int:
        """Count the tokens of `text`. A short briefing fits without a count, so it is on demand."""
        return count_tokens(self.text)

    def as_data(self) -> dict[str, object]:
        """Return what `--format json` prints."""
        plan = self.plan._asdict() if self.plan else None
        exit = {"met": self.exit.met, "total": self.exit.total} if self.exit.total else None
        data = {"text": self.text, "tokens": self.tokens, **self._asdict()}
        return data | {"plan": plan, "exit": exit}


def build_briefing(
    current: BriefingState, budget: int | None = None, target: str | None = None, reader: str = ""
) -> Briefing:
    """Build the briefing for the work tree, or for `target`: a handoff's id, or a commit.

    `reader` names a session that knows its own unsaved work.
    """
    logbook = current.logbook
    if budget is None:
        budget = logbook.config.budgets.briefing
    if target is None:
        state = current
        prefetch_drift(logbook, state.branch)
        builder = _BriefingBuilder(state, budget)
        unsaved = unsaved_sessions(Checkout(state))
        unsaved = [session for session in unsaved if not reader or session.name != reader]
    else:
        from warmstart.briefing.past import find_state, outdated_items  # few briefings need it

        state = find_state(current, target)
        builder = _BriefingBuilder(state, budget, outdated_items(state, current))
        unsaved = []
    command = display_line(warmstart_command(logbook.repo, "resume", *filter(None, [target])))
    text = ""
    if unsaved:
        with suppress(WarmstartError):  # the budget has no room for two parts
            part = fit_to_budget(unsaved_sections(state, unsaved), budget // 2, command, shares=2)
            text = builder.fit(budget - count_tokens(part), command, shares=2) + part
    return Briefing(
        text or builder.fit(budget, command),
        builder.notes.commit_count,
        builder.tests.state,
        builder.plan.progress,
        builder.exit,
        bool(unsaved),
    )


class _BriefingBuilder:
    """Build the sections of the briefing for one state, with a rank for each line."""

    def __init__(self, state: BriefingState, budget: int, outdated: Container[object] = ()) -> None:
        self._state, self._budget = state, budget
        self._formatter = ItemFormatter(state, outdated)
        self.notes = Notes(state)
        self.tests = verification_status(state)
        self._agenda = agenda_of(state)
        self.plan = plan_status(state)
        self.exit = exit_status(state)
        self._own_items, self._other_items = _own_and_other_items(state)
        self._groups = group_by_relevance(state)
        self._write_command = self._command("handoff") + _HANDOFF_FLAGS
        self._recall_command = self._command("recall", "WORDS-OR-PATH")

    def fit(self, budget: int, command: str, shares: int = 1) -> str:
        """Return the briefing. Notes that are quoted get what the rest leaves of its share."""
        if self.notes.quoted:
            share = budget // 3 if self.notes.replace_handoff else budget * 2 // 3
            with suppress(WarmstartError):  # the budget has no room for two parts
                rest = self._fit_logbook(share, command, shares * 3, is_quoting=True)
                if quotes := self.notes.quote(budget - count_tokens(rest)):
                    room = budget - count_tokens(quotes)
                    return self._fit_logbook(room, command, shares * 3, is_quoting=True) + quotes
        return self._fit_logbook(budget, command, shares, is_quoting=False)

    def _fit_logbook(self, budget: int, command: str, shares: int, *, is_quoting: bool) -> str:
        """Return the sections, with every decision and dead end if all fit, or else the nearest."""
        before = [*self._heading(), *self._rulings()]
        if is_quoting and self.notes.replace_handoff:
            before += [*self._recorded_items(), *self._repository(with_commits=False)]
        else:
            before += [*self._current_work(), *self._landed_work()]
            before += [*self._repository(), *self._advice()]
        after = list(self._other_work())
        if not is_quoting:
            named = _section("The team's own notes", "note", self.notes.names(), "inline")
            after.append(named._replace(more_command=self._command("status", "--current")))
        nearest = list(self._nearest_decisions())
        if self._groups.has_distant and self._groups.size * _MIN_DECISION_TOKENS < budget:
            whole = [*nearest, *self._distant_decisions()]
            text = fit_to_budget([*before, *whole, *after], budget, command, shares)
            if all(line.text in text for section in whole for line in section.lines):
                return text
        sections = [*before, *nearest, self._governed_paths(), *after]
        return fit_to_budget(sections, budget, command, shares)

    def _heading(self) -> Iterator[BriefingSection]:
        """Yield the branch, the handoff's age, and any git operation that is unfinished."""
        state = self._state
        heading = f"{_describe_position(state)} · {self.notes.describe_handoff()}"
        yield _section("", "heading", [display_line(heading)])
        if state.is_work_tree and (operations := state.repo.operations_in_progress()):
            warning = f"a {operations[0]} is in progress. See: git status"
            yield _section("Unfinished", "warning", [warning])

    def _rulings(self) -> Iterator[BriefingSection]:
        """Yield what the user has decided, first what is near the work or holds everywhere."""
        groups, describe = self._groups, self._formatter.decision
        yield self._decision_section("Rulings", "ruling", groups.rulings, describe)
        label = "Rulings on other files"
        yield self._decision_section(label, "distant ruling", groups.distant_rulings, describe)

    def _current_work(self) -> Iterator[BriefingSection]:
        """Yield the objective, the next steps, the progress and what is pending."""
        state, agenda, formatter = self._state, self._agenda, self._formatter
        format_item = partial(formatter.item, state.path or "")
        caveat = "" if agenda.next else agenda.caveat  # or else the steps carry it
        yield _section(
            "Objective", "objective", (format_item(o) + caveat for o in agenda.objective)
        )
        if steps := [format_item(step) + agenda.caveat for step in agenda.next]:
            yield _section("Next", "next step", steps, "numbers")
        else:
            yield _section("Next", "next step", [self._no_next_step()])
        yield _section("Plan", "progress line", [self.plan.text])
        yield _section("Plan file", "notice", [display_line(plan_path(state.handoff) or "")])
        yield _section("Exit", "progress line", [self.exit.describe()])
        yield from self._recorded_items()
        if sole_contents(state.handoff):
            closed = filled_items(state.handoff, "closes")
            yield _section("Closed", "done item", map(format_item, closed))
        newer = map(formatter.other_handoff, _updated_after_own(state))
        yield _section("A newer handoff on this branch", "warning", newer)
        if state.is_work_tree and state.is_inherited:
            yield _section("To write this branch's own", "notice", [self._write_command])

    def _recorded_items(self) -> Iterator[BriefingSection]:
        """Yield what is pending or waited for. These can be recorded before any objective is."""
        formatter, path = self._formatter, self._state.path or ""
        yield _section("Pending", "pending item", map(formatter.pending, self._own_items))
        waiting = (formatter.item(path, item) for item in self._agenda.waiting)
        yield _section("Waiting", "waiting item", waiting)

    def _no_next_step(self) -> str:
        """Return what to do when the handoff gives no next step."""
        state, path = self._state, self._state.path
        take_task = f"take the objective from your task, and record it: {self._write_command}"
        if not path or not state.logbook.snapshot.exists(path):
            return "no handoff had been written" if state.is_past else take_task
        if sole_contents(state.handoff):
            return take_task if state.is_work_tree else "none recorded"
        if self.notes.replace_handoff:
            return display_line(f"read {self.notes.quoted[0]}, then {take_task}")
        if not any(section.field == "next" for section in state.handoff.sections):
            return display_line(f"read {path}, then {take_task}")
        if outcome := outcome_of(state.handoff):
            return f"nothing: this work is {outcome}"
        if self.plan.progress and self.plan.progress.next:
            return "follow the plan"
        if not self._agenda.objective and not state.is_past:
            return take_task
        if self._other_items:
            return "none recorded. Ask what to do, or take an open item"
        return "none recorded. Ask what to do"

    def _landed_work(self) -> Iterator[BriefingSection]:
        """Yield the work that landed after the current handoff, and the steps that it left."""
        if work := self._agenda.landed:
            yield _section("Landed last", "objective", [display_line(work.summary)])
            format_item = partial(self._formatter.item, self._state.landed_path or "")
            label = display_line(f"Follow-ups of `{work.id}`")
            yield _section(label, "follow-up", map(format_item, work.follow_ups))

    def _repository(self, *, with_commits: bool = True) -> Iterator[BriefingSection]:
        """Yield the state of the tests, and what has changed since the handoff."""
        state, tests = self._state, self.tests
        needs_run = state.is_work_tree and tests.state not in ("pass", "fail")
        run = f" Run: {self._command('verify')}" if needs_run else ""
        yield _section("Tests", "test state", [tests.describe() + run])
        yield _section("Tests gone", "warning", [gone_tests(state).describe(limit=3)])
        yield _section("Unknown", "notice", [unknown_history(state) or ""])
        yield _section("Git hooks", "notice", _missing_hooks(state))
        label = "Since the handoff" if state.shown_path else "Commits on this branch"
        head = state.branch.head
        log_command = f"git log {head[:12]}" if head and state.is_past else "git log"
        commits = state.drift.commits if with_commits else ()
        yield self._sampled_section(label, "commit", commits, _format_commit, log_command)
        paths = _uncommitted_paths(state)
        files = self._sampled_section(
            "Uncommitted", "changed file", paths, display_line, "git status"
        )
        yield files._replace(style="inline")

    def _advice(self) -> Iterator[BriefingSection]:
        """Yield what to avoid, what to read, the skills to use, and what is done."""
        state, formatter = self._state, self._formatter
        format_current = partial(formatter.item, state.path or "")
        format_shown = partial(formatter.item, state.shown_path or "")
        avoid, done = (filled_items(state.shown_handoff, field) for field in ("avoid", "done"))
        read, skills = (filled_items(state.handoff, field) for field in ("read", "skills"))
        yield _section("Avoid", "dead end", map(format_shown, avoid))
        yield _section("Read first", "reading tip", map(format_current, read))
        yield _section("Skills", "skill", map(format_current, skills), "inline")
        label = "Done, last first" if len(done) > 1 else "Done"
        if len(done) > 2 * _SAMPLE_SIZE and state.is_work_tree:  # as after `tidy`
            show_all = self._command("recall", "--id", handoff_id(state.shown_path or ""))
            yield self._sampled_section(label, "done item", done[::-1], format_shown, show_all)
        else:
            yield _section(label, "done item", map(format_shown, reversed(done)))

    def _nearest_decisions(self) -> Iterator[BriefingSection]:
        """Yield this work's decisions, what applies to its files, and what applies everywhere."""
        state, groups, formatter = self._state, self._groups, self._formatter
        own = [formatter.decision(decision) for decision in groups.own]
        prose = prose_decisions(state.shown_handoff)
        own += (formatter.item(state.shown_path or "", item) for item in prose)
        label = display_line(f"Decisions on {state.package.folder}/")
        yield self._decision_section(
            label, "package decision", groups.in_package, formatter.decision
        )
        yield self._decision_section("Decided", "decision", own, str)._replace(more_command="")
        for label, noun, decisions in (
            ("Decisions on these files", "file decision", groups.on_files),
            ("General decisions", "general decision", groups.general),
        ):
            yield self._decision_section(label, noun, decisions, formatter.decision)
        for label, noun, dead_ends in (
            ("Dead ends on these files", "earlier dead end", groups.dead_ends_on_files),
            ("General dead ends", "general dead end", groups.general_dead_ends),
        ):
            yield self._decision_section(label, noun, dead_ends, formatter.dead_end)

    def _distant_decisions(self) -> Iterator[BriefingSection]:
        """Yield what applies to other files than this work's."""
        groups, formatter = self._groups, self._formatter
        label = "Decisions on other files"
        yield self._decision_section(label, "other decision", groups.elsewhere, formatter.decision)
        label, dead_ends = "Dead ends on other files", groups.dead_ends_elsewhere
        yield self._decision_section(label, "other dead end", dead_ends, formatter.dead_end)

    def _governed_paths(self) -> BriefingSection:
        """Return the other paths that have decisions or dead ends, with how many."""
        label, paths = "Other paths with decisions or dead ends", self._groups.governed_paths()
        section = self._sampled_section(
            label, "governed path", paths, display_line, self._recall_command
        )
        return section._replace(style="inline")

    def _decision_section(
        self, label: str, noun: str, items: Sequence[_T], format_item: Callable[[_T], str]
    ) -> BriefingSection:
        """Return a list of decisions or dead ends, which only the budget limits in length."""
        shown = items[: self._budget // _MIN_DECISION_TOKENS]
        section = _section(label, noun, map(format_item, shown))
        return section._replace(
            lines=[line._replace(min_width=_DECISION_WIDTH) for line in section.lines],
            more_command=self._recall_command,
            omitted=len(items) - len(shown),
        )

    def _other_work(self) -> Iterator[BriefingSection]:
        """Yield others' open items, overlapping branches, older handoffs, and the file's name."""
        state, formatter = self._state, self._formatter
        here = [item for item in self._other_items if is_in_package(state, item)]
        others = self._other_items[len(here) :]  # the package's are ranked first
        urgent, rest = list[OpenItem](), list[OpenItem]()
        for item in others:
            (urgent if is_urgent(state, item) else rest).append(item)
        list_all = self._command("status", "--items")
        for label, noun, items in (
            (display_line(f"Open in {state.package.folder}/"), "package item", here),
            ("Open blockers and security items", "urgent open item", urgent),
            ("Open items" if len(rest) > 1 else "Open item", "older open item", rest),
        ):
            yield self._sampled_section(label, noun, items, formatter.open_item, list_all)
        yield _section("Also in flight", "overlap", overlap_lines(state))
        label = "Landed before that" if self._agenda.landed else "Landed last"
        landed = map(formatter.landed_handoff, _recently_landed(state, self._agenda.landed))
        yield _section(label, "landed handoff", landed)
        if not self.notes.replace_handoff:
            yield _section("Handoff file", "file name", [display_line(state.path or "")])

    def _sampled_section(
        self,
        label: str,
        noun: str,
        items: Sequence[_T],
        format_item: Callable[[_T], str],
        more_command: str,
    ) -> BriefingSection:
        """Return the start of a list that must not fill the budget, and a command for the rest."""
        size = max(_SAMPLE_SIZE, self._budget // _TOKENS_PER_SAMPLE_LINE)
        lines = _section(label, noun, map(format_item, items[:size])).lines
        extra = (line._replace(rank=SPARE_RANK) for line in lines[_SAMPLE_SIZE:])
        omitted = max(0, len(items) - size)
        return BriefingSection(label, [*lines[:_SAMPLE_SIZE], *extra], noun, more_command, omitted)

    def _command(self, *args: str) -> str:
        return display_line(warmstart_command(self._state.repo, *args))


def _section(
    label: str, noun: str, texts: Iterable[str], style: SectionStyle = "bullets"
) -> BriefingSection:
    """Return a section of the texts that are not empty, ranked as `_RANKS` says for `noun`."""
    ranks = _RANKS[noun]
    lines = [
        RankedLine(text, ranks[min(n, len(ranks) - 1)]) for n, text in enumerate(texts) if text
    ]
    return BriefingSection(label, lines, noun, style=style)


def _uncommitted_paths(state: BriefingState) -> list[str]:
    """Return the uncommitted paths, code first. Before the first commit, many are only counted."""
    changed = (change.path for change in state.uncommitted_changes)
    paths = list(dict.fromkeys([*state.uncommitted_code, *changed]))
    if not state.branch.head and len(paths) > _SAMPLE_SIZE:
        return [f"everything ({len(paths):,} files)"]
    return paths


def _format_commit(commit: LogEntry) -> str:
    return f"{commit.oid[:7]} {display_line(commit.subject)}"


def _missing_hooks(state: BriefingState) -> list[str]:
    """Say how to install this clone's git hooks, if they are missing and that rule is on."""
    findings = check_installed_hooks(state.repo) if state.is_work_tree else ()
    return [
        display_line(f"not installed in this clone, so commits are not checked. Fix: {finding.fix}")
        for finding in findings
        if severity_of(state.logbook.config, finding.rule, finding.path) != "off"
    ]


def _describe_position(state: BriefingState) -> str:
    name, head = state.branch.name, state.branch.head
    if state.is_past:
        commit = state.recent_commits[0]
        on_branch = f" on {name}" if name else ""
        return f"As of commit {commit.oid[:7]}{on_branch}, {format_age(commit.time)} ago"
    if not head:
        return f"Branch {name}, no commits yet"
    return f"Branch {name}" if name else f"Detached at {head[:7]}"


def _own_and_other_items(state: BriefingState) -> tuple[list[OpenItem], list[OpenItem]]:
    """Split the open items into this handoff's and the rest, by where each was raised."""
    own: list[OpenItem] = []
    others: list[OpenItem] = []
    for item in ranked_open_items(state):
        is_in_own_file = item.path == state.path != state.progress_path
        is_own = is_in_own_file or item.source == handoff_id(state.path or "")
        (own if is_own else others).append(item)
    return own, others


def _updated_after_own(state: BriefingState) -> list[str]:
    """Return the unlanded handoffs that were started on this branch's own, and written since."""
    own, unlanded = state.branch.own, state.branch.unlanded
    if state.requested_path or own not in unlanded[:-1]:
        return []
    updates = takewhile(lambda path: path != own, (path for _, path in state.handoff_updates()))
    return [path for path in dict.fromkeys(updates) if path in unlanded[unlanded.index(own) :]]


def _recently_landed(state: BriefingState, shown: LandedWork | None) -> list[str]:
    """Return the last few pieces of work to land on a base, newest first, except `shown`."""
    if not state.branch.is_base or state.requested_path:
        return []
    if len(state.handoffs) < 2:
        return []
    others = (
        path
        for path in state.handoffs_by_landing
        if path in state.handoffs and path != state.progress_path
        if not shown or handoff_id(path) != shown.id
        if describes_work(state.logbook.handoff(path))
    )
    return list(islice(others, _MAX_LANDED))
