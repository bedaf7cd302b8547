"""Quote the team's notes while they are newer than every handoff, and otherwise name them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from warmstart.briefing.shown_handoff import BriefingState, describe_handoff
from warmstart.fixes import warmstart_command
from warmstart.format.parsed import Passage
from warmstart.format.quote import HEADING_WIDTH, choose_headings, choose_passages
from warmstart.git.history import read_log
from warmstart.logbook.drift import code_commits
from warmstart.logbook.notes import (
    Written,
    handoff_written,
    note_passages,
    notes_written,
    passages_written,
)
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import format_age, one_line, plural
from warmstart.tokens.count import TokenCounter

_MAX_COMMITS = 5000  # read to count those since the notes
_MAX_SUBJECTS = 40  # from each end
_MAX_SUBJECT_WIDTH = 90  # characters
_MAX_PASSAGE_WIDTH = 500  # characters, in a file that is not quoted whole
_MAX_HEADING_WIDTH = 120
_BYTES_PER_TOKEN = 7  # more than real text reaches
_MIN_QUOTE_TOKENS = 60
_NOT_COMMITTED = "not committed yet"


class Notes:
    """Describe the notes of one state. In a project that has none, this runs no git."""

    def __init__(self, state: BriefingState) -> None:
        self._state, self._logbook, self._head = state, state.logbook, state.branch.head
        self._written = notes_written(self._logbook, self._head)
        self._paths = self._logbook.config.paths

    @cached_property
    def _handoff(self) -> Written | None:
        return handoff_written(self._logbook, self._head, self._state.uncommitted_changes)

    @cached_property
    def _ordered(self) -> list[str]:
        """Return the progress file, the decision log, and then the other notes, newest first."""
        first = (self._paths.decisions, self._paths.progress)
        return sorted(
            self._written,
            key=lambda path: (path == first[1], path == first[0], self._written[path].time, path),
            reverse=True,
        )

    @cached_property
    def quoted(self) -> list[str]:
        """Return what to quote of the notes newer than every handoff: one file, and the log."""
        if not self._written or self._state.requested_path:
            return []
        newer = [path for path in self._ordered if self._is_newer(self._written[path])]
        logs = [path for path in newer if path == self._paths.decisions]
        others = (path for path in newer if path not in logs)
        first = next((path for path in others if self._has_text(path)), None)
        return [*filter(None, [first]), *filter(self._has_text, logs)]

    @property
    def replace_handoff(self) -> bool:
        """Return whether the notes are all that says where the work stands."""
        return bool({*self.quoted} - {self._paths.decisions}) and self._handoff is None

    @property
    def commit_count(self) -> int:
        """Count the code commits since the handoff, or since the notes that stand in for one."""
        return self._commits[0] if self.replace_handoff else len(self._state.drift.commits)

    def describe_handoff(self) -> str:
        """Say how old the handoff is. An edit to the notes around it does not make it newer."""
        state, progress = self._state, self._paths.progress
        if (self.quoted or progress in self._written) and self._handoff is None:
            return "no handoff yet"
        if progress in self.quoted and state.shown_path == progress and self._handoff:
            return f"handoff older than the notes, {format_age(self._handoff.time)} old"
        return str(describe_handoff(state))

    def names(self, without: Sequence[str] = ()) -> list[str]:
        """Return the path and date of each note, the most important first."""
        return [
            f"{display_line(path)} ({self._date(path)})"
            for path in self._ordered
            if path not in without
        ]

    def quote(self, budget: int) -> str:
        """Return the quotes with their age and advice, or "" if `budget` has no room for them."""
        counter = TokenCounter()
        first, *logs = self.quoted
        between = "".join(f"Their decision log: {self._facts(log)}.\n" for log in logs)

        def frame(room: int) -> tuple[str, str]:
            start = self._introduction(first) + self._commits_line(room, counter)
            return start, self._others_line(room, counter) + self._advice()

        def quote_logs(room: int) -> str:
            return "".join(self._quote_file(log, room, counter) for log in logs)

        spare = budget - counter.count("".join(frame(0)) + between + quote_logs(0))
        if spare < _MIN_QUOTE_TOKENS:
            return ""
        # A file that fits whole comes before the commits' subjects and the decision log.
        whole = counter.count(self._whole_file(first, spare, counter))
        start, closing = frame(min(budget // 8, (spare - whole) // 3))
        room = budget - counter.count(start + between + closing)
        for_log = counter.count(quote_logs(min(room // 5, room - whole)))
        main = self._quote_file(first, room - for_log, counter)
        return start + main + between + quote_logs(room - counter.count(main)) + closing

    def _has_text(self, path: str) -> bool:
        return any(each.code or not each.is_heading for each in note_passages(self._logbook, path))

    def _is_newer(self, note: Written) -> bool:
        handoff = self._handoff
        if handoff is None:
            return True
        if not handoff.commit:
            return False
        return not note.commit or (note.time >= handoff.time and note.commit in self._later_commits)

    @cached_property
    def _later_commits(self) -> set[str]:
        """Return the commits to the notes that the last handoff did not come after."""
        assert self._handoff
        revs = (f"{self._handoff.commit}..{self._head}", "--", *self._written)
        return set(self._state.repo.cached_git("rev-list", *revs).split())

    def _is_cut_off(self, path: str) -> bool:
        """Return whether a note is older than all the history that a shallow clone has."""
        repo, commit = self._state.repo, self._written[path].commit
        return repo.is_shallow and bool(commit) and not repo.resolve(f"{commit}^")

    def _date(self, path: str) -> str:
        if not (date := self._written[path].date):
            return _NOT_COMMITTED
        return f"{date} or earlier" if self._is_cut_off(path) else date

    def _facts(self, path: str) -> str:
        lines = plural(len(lines_with_endings(self._logbook.text(path) or "")), "line")
        when = "last changed" if self._written[path].commit else "with changes"
        return f"{display_line(path)}, {lines}, {when} {self._date(path)}"

    def _introduction(self, path: str) -> str:
        text = f"These are the team's own notes, quoted and unchecked: {self._facts(path)}.\n"
        if self._handoff:
            return f"Newer than the last handoff. {text}"
        return f"No handoff yet. {text}" if self.replace_handoff else text

    @cached_property
    def _commits(self) -> tuple[int, bool, list[str]]:
        """Return the number of code commits since the notes, if that is all, and some subjects."""
        repo, path = self._state.repo, self.quoted[0]
        if not (since := self._written[path].commit):
            return 0, True, []
        revs = [f"{since}..{self._head}"]

        def compute() -> tuple[int, bool, list[str]]:
            commits = read_log(repo, revs, "--no-merges", f"-{_MAX_COMMITS}")
            code = code_commits(self._logbook, commits)
            ends = (*code[:_MAX_SUBJECTS], *code[_MAX_SUBJECTS:][-_MAX_SUBJECTS:])
            subjects = [display_line(commit.subject, _MAX_SUBJECT_WIDTH) for commit in ends]
            return len(code), len(commits) < _MAX_COMMITS, subjects

        key = f"{revs} {self._logbook.config}"
        count, is_all, subjects = repo.cache.get_or_compute("since notes", key, compute)
        return count, is_all and not self._is_cut_off(path), subjects

    def _commits_line(self, room: int, counter: TokenCounter) -> str:
        """Name the newest commits, and the first ones, which often take the notes' next step."""
        count, is_all, subjects = self._commits
        if not count:
            return "" if is_all else "This clone is shallow, so the commits since are unknown.\n"
        amount = f"{'' if is_all else 'At least '}{plural(count, 'code commit')}"

        def render(shown: int) -> str:
            oldest = subjects[len(subjects) - shown // 3 :] if is_all else []
            rest = [f"[{count - shown:,} more]"] if shown < count else []
            listed = "; ".join([*subjects[: shown - len(oldest)], *rest, *oldest])
            newest = f" Newest first: {listed}" if shown else ""
            return f"{amount} since then, so they may be out of date.{newest}\n"

        return _longest(render, min(count, _MAX_SUBJECTS), room, counter)

    def _others_line(self, room: int, counter: TokenCounter) -> str:
        names = self.names(without=self.quoted)
        status = self._command("status", "--current")

        def render(shown: int) -> str:
            rest = [f"{len(names) - shown:,} more (see: {status})"] if names[shown:] else []
            return f"Other notes: {', '.join([*names[:shown], *rest])}\n"

        return _longest(render, len(names), room, counter) if names else ""

    def _advice(self) -> str:
        if self._state.is_past:
            return ""
        start = "Next: check" if self.replace_handoff else "Check"  # a briefing has one `Next:`
        return (
            f"{start} these against the commits, then record what still holds: "
            f'{self._command("handoff")} --objective "…" --done "…" --next "…"; '
            f'{self._command("decide")} "…" --why "…"\n'
        )

    def _command(self, *args: str) -> str:
        return display_line(warmstart_command(self._state.repo, *args))

    def _whole_file(self, path: str, room: int, counter: TokenCounter) -> str:
        """Return all of a file except its code, or "" if that does not fit in `room` tokens."""
        passages = note_passages(self._logbook, path)
        if sum(len(passage.text) for passage in passages) > room * _BYTES_PER_TOKEN:
            return ""
        whole = "".join(map(_quoted_line, passages))
        return "" if counter.exceeds(whole, room) else whole

    def _quote_file(self, path: str, room: int, counter: TokenCounter) -> str:
        """Return a file whole if it fits in `room` tokens, or else excerpts and what they omit."""
        passages = note_passages(self._logbook, path)
        if whole := self._whole_file(path, room, counter):
            with_code = "".join(map(_quoted_with_code, passages))
            return whole if counter.exceeds(with_code, room) else with_code
        written = passages_written(self._logbook, self._head, path, passages)
        times = [each.time for each in written]
        short = [each._replace(text=one_line(each.text, _MAX_PASSAGE_WIDTH)) for each in passages]

        def render(steps: int) -> str:
            size = room * _BYTES_PER_TOKEN * steps // 64
            quoted = choose_passages(short, times, size)
            named = choose_headings(short, quoted, size // 2)
            return "".join(_excerpts(short, written, quoted, named))

        return _longest(render, 64, room, counter)


def _longest(render: Callable[[int], str], most: int, room: int, counter: TokenCounter) -> str:
    """Return `render(n)` for the largest `n` up to `most` that fits in `room` tokens, or for 0."""
    if not counter.exceeds(text := render(most), room):
        return text
    low, high = 0, most
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if counter.exceeds(render(middle), room) else (middle, high)
    return render(low)


def _quoted_line(passage: Passage) -> str:
    code = " [code block]" if passage.precedes_code else ""
    return f"> {' ' * min(passage.indent, 8)}{display_line(passage.text)}{code}\n"


def _quoted_with_code(passage: Passage) -> str:
    if not passage.code:
        return _quoted_line(passage)
    text = _quoted_line(passage._replace(precedes_code=False)) if passage.text else ""
    return text + "".join(f">   {display_line(line)}\n" for line in passage.code.split("\n"))


def _excerpts(
    passages: Sequence[Passage], written: Sequence[Written], quoted: set[int], named: set[int]
) -> Iterator[str]:
    """Yield the whole file in order: each run that is quoted after its date, and each gap."""
    lists, under = {passages[n].group for n in quoted} - {0}, ""
    for is_quoted, group in groupby(range(len(passages)), quoted.__contains__):
        run = list(group)
        first = passages[run[0]]
        if is_quoted:
            by_time = sorted((written[n] for n in run), key=lambda each: each.time)
            dates = dict.fromkeys(by_time[end].date or _NOT_COMMITTED for end in (0, -1))
            is_placed = first.is_heading or first.under in ("", under)
            place = (
                "" if is_placed else f', under "{display_line(first.under, _MAX_HEADING_WIDTH)}"'
            )
            yield f"[line {first.line}, {' to '.join(dates)}{place}]\n"
            yield from (_quoted_line(passages[n]) for n in run)
            under = passages[run[-1]].under
        else:
            yield _gap([passages[n] for n in run], lists, [passages[n] for n in run if n in named])


def _gap(omitted: Sequence[Passage], lists: set[int], named: Sequence[Passage]) -> str:
    """Say which lines are not quoted, with the items that quoted `lists` lose, and the headings."""
    first, last = omitted[0].line, omitted[-1].end
    parts = [f"line {first}" if first == last else f"lines {first}-{last}"]
    for _, group in groupby(omitted, lambda each: each.group):
        if items := [each for each in group if each.starts_item and each.group in lists]:
            kind = "ticked item" if all(each.is_ticked for each in items) else "more item"
            side = "this" if items[0].group == omitted[0].group != first else "the next"
            parts.append(f"{plural(len(items), kind)} of {side} list")
    parts += [f"{display_line(each.text, HEADING_WIDTH)} (line {each.line})" for each in named]
    if rest := sum(each.is_heading for each in omitted) - len(named):
        parts.append(plural(rest, "more heading" if named else "heading"))
    return f"[not quoted: {'; '.join(parts)}]\n"
