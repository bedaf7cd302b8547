"""Check what one logbook file contains.

The rules are `missing-field`, `placeholder`, `closes-nothing`, `conflict-marker`, `secret`,
`hidden-text` and `over-budget`. markdown-it is slow to import, so it is imported only where needed.
"""

import difflib
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from warmstart.config import Rule
from warmstart.fixes import (
    command_then_add,
    flag_args,
    repair_command,
    shell_path,
    warmstart_command,
)
from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.ledger import Ledger, as_open_item, filled_items
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Handoff
from warmstart.markdown.vocabulary import is_nothing, is_placeholder
from warmstart.rules.decisions import check_decision_reasons
from warmstart.rules.finding import Finding
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import first_on_each_line, lines_with_endings
from warmstart.text.sanitize import display_line
from warmstart.text.secrets import find_secrets
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter

# A line of `=` alone may underline a heading, so only the outer markers are looked for.
_CONFLICT_MARKER = r"(<{7}|>{7})(?: |$)"
# sed arguments. The first drops the common ancestor, which `merge.conflictStyle` may show.
_KEEP_BOTH_SIDES = (
    r"-e '/^||||||| /,/^=======/d' -e '/^<<<<<<</,/^>>>>>>>/{/^[<=>]\{7\}/d;}' -e '/^>>>>>>>/d'"
)
# In `Closes: #12`, the label names a ticket and not a pending item.
_TICKETS = r"(?:[\s,]*+(?:https?://\S++|[\w/.-]*+#\d++|[A-Z]++-\d++))++\W*+"

ROUTINE_SECTION = r"(?s)<!-- warmstart:begin -->.*<!-- warmstart:end -->\r?\n"  # of AGENTS.md
_CODEX_MAX_BYTES = 32 * 1024  # how much of AGENTS.md Codex reads


class UnfilledField(NamedTuple):
    """Hold a handoff field that still has to be written."""

    rule: Rule
    field: str
    line: int
    message: str


class _SectionSize(NamedTuple):
    """Hold the title, the first line and the token count of a section."""

    title: str
    line: int
    tokens: int

    @property
    def name(self) -> str:
        """Return how a message refers to the section."""
        title = display_line(self.title, 60)
        return f'"{title}"' if title else "the opening text"


def check_file(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """Run every rule that applies to this kind of file."""
    if not logbook.snapshot.exists(path):
        return
    logbook.require_readable(path)
    findings = list(check_text(logbook, path))
    yield from findings
    if any(finding.rule == "conflict-marker" for finding in findings):
        return  # the fields of the two sides cannot be told apart
    kind = logbook.kind(path)
    if kind == "handoff":
        yield from _check_fields(logbook, branch, path)
    if logbook.holds_decisions(path):
        yield from check_decision_reasons(logbook, path)
    if kind in ("handoff", "agents"):
        yield from check_budget(logbook, path)


def check_text(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Run the rules that apply to any logbook file, however old."""
    text = logbook.text(path) or ""
    yield from check_conflict_markers(logbook, path, text)
    yield from check_secrets(logbook.repo, path, text)
    yield from check_hidden_text(logbook.repo, path, text)


def _check_fields(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """Yield a finding for each unfilled field. They share one fix, which fills them all."""
    handoff = logbook.handoff(path)
    if not (unfilled := list(unfilled_fields(handoff, logbook.config.required_fields))):
        return
    from warmstart.rules.handoff_fix import fill_fields_command  # it imports this module

    fix = fill_fields_command(logbook, branch, path, {gap.field for gap in unfilled})
    has_other_layout = logbook.has_other_layout(path)
    recognised = {section.field for section in handoff.sections}
    for gap in unfilled:
        message = gap.message
        if has_other_layout and gap.field not in recognised:
            message = f"no `{gap.field}` field was recognised; `field_names` can give its name"
        yield Finding(gap.rule, path, gap.line, message, fix)


def unfilled_fields(handoff: Handoff, required: tuple[str, ...]) -> Iterator[UnfilledField]:
    """Yield the required fields that are absent or empty, and the placeholders in any field."""
    for field in required:
        lines = [section.line for section in handoff.sections if section.field == field]
        if not lines and field not in handoff.past_fields:
            yield UnfilledField("missing-field", field, 1, f"there is no `{field}` field")
        elif lines and not handoff.items(field):
            yield UnfilledField("missing-field", field, lines[0], f"`{field}` is empty")
    # A placeholder in the title of a decision is left to `decision-incomplete`.
    titles = {decision.line for decision in handoff.decisions}
    for section in handoff.sections:
        for item in section.items:
            # Under the team's own name, as in "Active feature: none", this says that it is idle.
            is_idle = is_nothing(item.text) and section.title.lower() != "objective"
            is_exempt = is_idle or item.source or item.line in titles  # a source marks a guess
            if is_unfilled(section.field, item.text) and not is_exempt:
                message = f"`{section.field}` holds the placeholder `{one_line(item.text, 40)}`"
                yield UnfilledField("placeholder", section.field, item.line, message)


def is_unfilled(field: str, text: str) -> bool:
    """Return whether an item is still to be written. "None" fills any field but the objective."""
    return is_placeholder(text) or (field == "objective" and is_nothing(text))


def check_closes(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding for each `closes` entry of a handoff that no handoff has raised."""
    if logbook.kind(path) != "handoff":
        return
    items = filled_items(logbook.handoff(path), "closes")
    if not (items := [item for item in items if not re.fullmatch(_TICKETS, item.text)]):
        return
    ledger = Ledger(logbook)
    for entry in (as_open_item(item, "", path) for item in items):
        if ledger.was_raised(entry):
            continue
        message = f'"{display_line(entry.text, 60)}" is under Closes, but matches no pending item'
        fix = "delete the entry, or give it the words and origin of the item that it closes"
        open_texts = [item.text for item in ledger.open_items()]
        for nearest in difflib.get_close_matches(entry.text, open_texts, n=1):
            flags = flag_args("--closes", display_line(nearest))
            command = command_then_add(logbook.repo, path, "handoff", "--file", path, *flags)
            fix = f"delete the entry; to close the nearest open item, run: {command}"
        yield Finding("closes-nothing", path, entry.item.line, message, fix)


def check_conflict_markers(logbook: Logbook, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each merge conflict.

    Markers in a code fence are taken for an example, except during a merge.
    """
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    from warmstart.markdown.document import parse_document

    merging = any(name != "bisect" for name in logbook.repo.operations_in_progress())
    fenced_lines = set() if merging else parse_document(text).fenced
    in_conflict = False
    for number, line in enumerate(lines_with_endings(text), start=1):
        if number not in fenced_lines and re.match(_CONFLICT_MARKER, line.rstrip("\r\n")):
            if not in_conflict or line[0] == "<":
                yield Finding("conflict-marker", path, number, *_conflict_advice(logbook, path))
            in_conflict = line[0] == "<"


def _conflict_advice(logbook: Logbook, path: str) -> tuple[str, str]:
    """Return the message and the fix for a conflict.

    In a landed handoff one side is out of date, and keeping it would reopen closed items.
    """
    repo, problem = logbook.repo, "a merge conflict is unresolved; the fix"
    file, backup = shell_path(repo, path), shell_path(repo, f"{path}.conflict")
    for rev, description in _latest_versions(logbook, path):
        text = Commit(repo, repo.resolve(rev)).read(path)
        if text and b"<<<<<<<" not in text:
            return f"{problem} takes {description}", f"git checkout {shlex.quote(rev)} -- {file}"
    fix = f"sed -i.conflict {_KEEP_BOTH_SIDES} {file} && rm {backup} && git add {file}"
    return f"{problem} keeps both sides", fix


def _latest_versions(logbook: Logbook, path: str) -> Iterator[tuple[str, str]]:
    """Yield and describe the commits whose version of a handoff should win, the best first.

    A handoff that two commits have added was squashed, if only into an integration branch.
    """
    repo = logbook.repo
    if path not in logbook.handoff_paths():
        return
    for base in reversed(refs.base_branches(repo, logbook.config.base_branches)):  # remote first
        yield base.short_name, f"the version that landed on {base.short_name}"
    log = ("log", "--branches", "--remotes", "--full-history", "--no-renames", "--format=%at %H")
    added = repo.git(*log, "-s", "--diff-filter=A", "--", path).splitlines()
    if len(added) > 1 and path != current_branch_state(logbook).own:
        rows = map(str.split, repo.git(*log, "--no-merges", "--", path).splitlines())
        times = {oid: int(time) for time, oid in rows}
        # Within one second, the longer is the later: a handoff grows.
        sizes = {oid: len(Commit(repo, oid).read(path) or b"") for oid in times}
        oid = max(times, key=lambda oid: (times[oid], sizes[oid], oid))
        yield oid[:12], f"the latest version, that of commit {oid[:7]}"


def check_secrets(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each line on which a credential starts, without repeating it."""
    secrets = find_secrets(text)
    for index, line, column in first_on_each_line(text, [span.start for span in secrets]):
        message = f"column {column} holds {secrets[index].kind}; if it was ever pushed, revoke it"
        yield Finding("secret", path, line, message, repair_command(repo, "secret", path))


def check_hidden_text(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each line with text that an agent reads and a reviewer does not see."""
    spans = find_hidden(text)
    for index, line, column in first_on_each_line(text, [span.start for span in spans]):
        hidden = spans[index]
        message = f"column {column} holds {hidden.kind} (U+{ord(text[hidden.start]):04X})"
        yield Finding("hidden-text", path, line, message, repair_command(repo, "hidden-text", path))


def token_budget(logbook: Logbook, path: str) -> int | None:
    """Return how many tokens the file may have, or None if its kind has no budget."""
    budgets = logbook.config.budgets
    return {"agents": budgets.agents, "handoff": budgets.handoff}.get(logbook.kind(path) or "")


def check_budget(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding, naming the largest section, if a file is over its budget."""
    budget = token_budget(logbook, path)
    if budget is None or not (text := logbook.text(path)):
        return
    size, counter = len(text.encode()), TokenCounter(text)
    own_text = re.sub(ROUTINE_SECTION, "", text)  # the team does not pay for what `init` added
    if size > budget and logbook.repo.cache.get_or_compute(
        f"exceeds {budget}", own_text, lambda: counter.exceeds(own_text, budget)
    ):
        message = f"{counter.count(text):,} tokens ({ENCODING}), over the budget of {budget:,}"
    elif size > _CODEX_MAX_BYTES and logbook.kind(path) == "agents":
        message = f"{size:,} bytes, and Codex reads only the first {_CODEX_MAX_BYTES:,}"
    else:
        return
    largest = max(_section_sizes(text, counter), key=lambda section: section.tokens)
    message += f"; the heaviest section is {largest.name}, with {largest.tokens:,} tokens"
    fix = _budget_fix(logbook, path, largest, counter.count(text) - budget, counter)
    yield Finding("over-budget", path, largest.line, message, fix)


def _section_sizes(text: str, counter: TokenCounter) -> Iterator[_SectionSize]:
    """Yield the sections of a file, split at the highest heading level that it repeats."""
    from warmstart.markdown.document import parse_document

    document, lines = parse_document(text), lines_with_endings(text)
    levels = [block.level for block in document.blocks]
    depth = next((level for level in range(1, 7) if levels.count(level) > 1), 6)
    headings = (block for block in document.blocks if 0 < block.level <= depth)
    titles = {1: ""} | {heading.line: document.title(heading) for heading in headings}
    for start, end in pairwise([*titles, len(lines) + 1]):
        yield _SectionSize(titles[start], start, counter.count("".join(lines[start - 1 : end - 1])))


def _budget_fix(
    logbook: Logbook, path: str, largest: _SectionSize, excess: int, counter: TokenCounter
) -> str:
    if logbook.kind(path) == "agents":
        return f"move the detail of {largest.name} to a page of its own, and leave a link to it"
    if path == logbook.config.paths.progress:
        handoff = logbook.handoff(path)
        movable = [*handoff.texts("done")[:-1], *handoff.texts("pending")[:-1]]
        if counter.count("".join(f"- {text}\n" for text in movable)) >= excess:
            return warmstart_command(logbook.repo, "tidy")
    return f"cut {largest.name} to what the next session needs, and link to the rest"
