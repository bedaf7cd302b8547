"""`missing-field`, `placeholder`, `conflict-marker`, `secret`, `hidden-text`, `over-budget`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from warmstart.config import Rule
from warmstart.fixes import repair_command, shell_path, warmstart_command
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Handoff
from warmstart.markdown.vocabulary import is_nothing, is_placeholder
from warmstart.rules import decisions
from warmstart.rules.finding import Finding
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import first_on_each_line
from warmstart.text.sanitize import scrub
from warmstart.text.secrets import find_secrets
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter

# `missing-field` and `placeholder`: a handoff says something under every required heading.


class Gap(NamedTuple):
    """A field that still has to be written."""

    rule: Rule
    field: str
    line: int
    message: str


def check_fields(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """One finding for each gap. They share one fix, which closes them all."""
    found = list(gaps(logbook.handoff(path), logbook.config.required_fields))
    if not found:
        return
    from warmstart.rules.handoff_fix import fill_fields_command

    fix = fill_fields_command(logbook, branch, path, {gap.field for gap in found})
    yield from (Finding(gap.rule, path, gap.line, gap.message, fix) for gap in found)


def gaps(handoff: Handoff, required: tuple[str, ...]) -> Iterator[Gap]:
    """Required fields that are absent or empty, and placeholders in any field."""
    for field in required:
        lines = [section.line for section in handoff.sections if section.field == field]
        if not lines:
            yield Gap("missing-field", field, 1, f"there is no `{field}` field")
        elif not handoff.items(field):
            yield Gap("missing-field", field, lines[0], f"`{field}` is empty")
    titles = {decision.line for decision in handoff.decisions}  # `decision-incomplete` has those
    for section in handoff.sections:
        for item in section.items:
            if is_blank(section.field, item.text) and item.line not in titles:
                message = f"`{section.field}` holds the placeholder `{one_line(item.text, 40)}`"
                yield Gap("placeholder", section.field, item.line, message)


def is_blank(field: str, text: str) -> bool:
    """Whether an item is still to be written. "None" is an answer anywhere but as the objective."""
    return is_placeholder(text) or (field == "objective" and is_nothing(text))


# `conflict-marker`: no merge was left half done.


# A line of `=` alone may underline a heading, so only the outer markers are looked for.
MARKER = r"(<{7}|>{7})(?: |$)"
IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
# The first part drops the common ancestor, which `merge.conflictStyle` may show as a third side.
KEEP_BOTH = (
    r"-e '/^||||||| /,/^=======/d' -e '/^<<<<<<</,/^>>>>>>>/{/^[<=>]\{7\}/d;}' -e '/^>>>>>>>/d'"
)


def check_conflict_markers(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each conflict. In a code fence it is an example, except during a merge."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    from warmstart.markdown.document import parse, split_lines

    merging = any((repo.git_dir / name).exists() for name in IN_PROGRESS)
    examples = set() if merging else parse(text).fenced
    file, backup = shell_path(repo, path), shell_path(repo, f"{path}.conflict")
    fix = f"sed -i.conflict {KEEP_BOTH} {file} && rm {backup} && git add {file}"
    opened = False
    for number, line in enumerate(split_lines(text), start=1):
        if number not in examples and re.match(MARKER, line.rstrip("\r\n")):
            if not opened or line[0] == "<":
                message = "a merge conflict is unresolved; the fix keeps both sides"
                yield Finding("conflict-marker", path, number, message, fix)
            opened = line[0] == "<"


# `hidden-text`: a logbook file holds text that an agent reads and a reviewer does not see.


def check_hidden_text(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line that hides something."""
    found = find_hidden(text)
    for index, line, column in first_on_each_line(text, [h.start for h in found]):
        kind, start, _ = found[index]
        message = f"column {column} holds {kind} (U+{ord(text[start]):04X})"
        yield Finding("hidden-text", path, line, message, repair_command(repo, "hidden-text", path))


# `over-budget`: a file that every session reads has grown too long.


CODEX_BYTES = 32 * 1024


class SectionSize(NamedTuple):
    """A heading and what stands under it."""

    title: str
    line: int
    tokens: int

    @property
    def name(self) -> str:
        """How a message refers to it."""
        title = one_line(scrub(self.title), 60)
        return f'"{title}"' if title else "the opening text"


def budget_of(logbook: Logbook, path: str) -> int | None:
    """How many tokens the file may have, if it is of a kind that has a budget."""
    budgets = logbook.config.budgets
    return {"agents": budgets.agents, "handoff": budgets.handoff}.get(logbook.kind(path) or "")


def check_budget(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Judge a handoff or the agents' file, and name its heaviest section."""
    budget = budget_of(logbook, path)
    if budget is None or not (text := logbook.text(path)):
        return
    size, counter = len(text.encode()), TokenCounter(text)
    remember = logbook.repo.cache.get_or_compute
    if size > budget and remember(f"exceeds {budget}", text, lambda: counter.exceeds(text, budget)):
        message = f"{counter.count(text):,} tokens ({ENCODING}), over the budget of {budget:,}"
    elif size > CODEX_BYTES and logbook.kind(path) == "agents":
        message = f"{size:,} bytes, and Codex reads only the first {CODEX_BYTES:,}"
    else:
        return
    heaviest = max(_parts(text, counter), key=lambda part: part.tokens)
    message += f"; the heaviest section is {heaviest.name}, with {heaviest.tokens:,} tokens"
    fix = _fix(logbook, path, heaviest, counter.count(text) - budget, counter)
    yield Finding("over-budget", path, heaviest.line, message, fix)


def _parts(text: str, counter: TokenCounter) -> Iterator[SectionSize]:
    """The file, cut at the highest level of heading that it uses more than once."""
    from warmstart.markdown.document import parse, split_lines

    document, lines = parse(text), split_lines(text)
    levels = [block.level for block in document.blocks]
    depth = next((level for level in range(1, 7) if levels.count(level) > 1), 6)
    headings = (block for block in document.blocks if 0 < block.level <= depth)
    titles = {1: ""} | {heading.line: document.title(heading) for heading in headings}
    for line, following in zip(titles, [*titles, len(lines) + 1][1:], strict=True):
        yield SectionSize(
            titles[line], line, counter.count("".join(lines[line - 1 : following - 1]))
        )


def _fix(
    logbook: Logbook, path: str, heaviest: SectionSize, excess: int, counter: TokenCounter
) -> str:
    if logbook.kind(path) == "agents":
        return f"move the detail of {heaviest.name} to a page of its own, and leave a link to it"
    if path == logbook.config.paths.progress:
        handoff = logbook.handoff(path)
        movable = [*handoff.texts("done")[:-1], *handoff.texts("pending")[:-1]]
        if counter.count("".join(f"- {text}\n" for text in movable)) >= excess:
            return warmstart_command(logbook.repo, "tidy")
    return f"cut {heaviest.name} to what the next session needs, and link to the rest"


# `secret`: a logbook file holds a credential. The finding never repeats it.


def check_secrets(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line on which a credential starts."""
    found = find_secrets(text)
    for index, line, column in first_on_each_line(text, [s.start for s in found]):
        message = f"column {column} holds {found[index].kind}; if it was ever pushed, revoke it"
        yield Finding("secret", path, line, message, repair_command(repo, "secret", path))


# The rules that judge one logbook file by what it says.


def check_file(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """Every rule that applies to this kind of file."""
    if not logbook.snapshot.exists(path):
        return
    found = list(check_text(logbook, path))
    yield from found
    if any(finding.rule == "conflict-marker" for finding in found):
        return  # its fields cannot be told apart
    kind = logbook.kind(path)
    if kind == "handoff":
        yield from check_fields(logbook, branch, path)
    if kind in ("handoff", "decisions"):
        yield from decisions.incomplete(logbook, path)
    if kind in ("handoff", "agents"):
        yield from check_budget(logbook, path)


def check_text(logbook: Logbook, path: str) -> Iterator[Finding]:
    """The rules that hold for any logbook file, however old."""
    text = logbook.text(path) or ""
    yield from check_conflict_markers(logbook.repo, path, text)
    yield from check_secrets(logbook.repo, path, text)
    yield from check_hidden_text(logbook.repo, path, text)
