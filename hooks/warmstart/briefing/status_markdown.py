"""`status` as Markdown. In a pull request the words are a stranger's, so all of them stay text."""

import re
from collections.abc import Iterator, Sequence

from warmstart.briefing.status import Survey
from warmstart.briefing.words import age, some
from warmstart.briefing.work import Work
from warmstart.logbook.inline import as_code, code_spans, spans

MOST = 30  # items of one list
# What a host would turn into a link, a mention, a reference or an emoji, escaped or not.
_ACTIVE = r"(?i)://|www\.|@|[#!$%&~]\d|\bgh-\d|:[\w+-]+:"


def as_markdown(survey: Survey, *, current_only: bool, everything: bool) -> str:
    """The survey, or only the checked-out handoff in full."""
    blocks = _whole(survey.current) if current_only else _survey(survey, everything)
    return "\n\n".join(blocks)


def as_plain_text(text: str) -> str:
    """One line as Markdown that shows these very words. Only code spans keep their meaning."""
    pieces, position = [], 0
    for start, end in spans(text):
        if code := code_spans(text[start:end]):
            pieces += [*_words(text[position:start]), as_code(code[0])]
            position = end
    pieces += _words(text[position:])
    joined = [""]
    for piece in filter(None, pieces):  # two spans that touch would be read as one
        joined.append(" " * (joined[-1].endswith("`") and piece.startswith("`")) + piece)
    return "".join(joined)


def _words(text: str) -> list[str]:
    return [
        as_code(word) if re.search(_ACTIVE, word) else re.sub(r"[!-/:-@\[-`{-~]", _escaped, word)
        for word in re.split("( )", text)
    ]


def _escaped(found: re.Match[str]) -> str:
    """A backtick is spelled out: even an escaped one can close a code span."""
    character, inside = found[0], found.start() > 0
    if character == "`":
        return "&#96;"
    is_harmless = character in ",;'\"?/" or (inside and character in ".-:")
    opens_list = character == "." and found.string[: found.start()].isdigit()
    return character if is_harmless and not opens_list else f"\\{character}"


def _whole(work: Work) -> Iterator[str]:
    yield f"## Handoff of {as_code(work.name)}"
    yield _facts(work, with_step=False)
    for field in ("next", "pending", "done", "decisions", "avoid"):
        yield from _list(field.title(), getattr(work, field), "1." if field == "next" else "-")


def _survey(survey: Survey, everything: bool) -> Iterator[str]:
    if survey.current not in survey.in_flight:
        yield from (f"## Here: {as_code(survey.current.name)}", _facts(survey.current))
    yield "## In flight" if survey.in_flight else "## Nothing is in flight"
    for work in survey.in_flight:
        yield from (f"### {as_code(work.name)}", _facts(work))
    if survey.dormant:
        yield as_plain_text(survey.dormant_note)
    clashes = [f"{_names(each.files)}: {_names(each.branches)}" for each in survey.overlaps]
    items = [f"{item.text} (from {as_code(item.source)})" for item in survey.open_items]
    commits = [
        f"`{each.commit[:7]}` {each.subject} · {age(each.time)} ago · tests: {each.verified}"
        for each in survey.checkpoints
    ]
    yield from _list("Changed by more than one", clashes, hashes="##")
    yield from _list("Open items", items, hashes="##", most=len(items) if everything else MOST)
    yield from _list("Recent checkpoints", commits, hashes="##")


def _facts(work: Work, with_step: bool = True) -> str:
    facts = {
        "Objective": work.objective,
        "Next": "".join(work.next[:1]) if with_step else "",
        "Tests": work.tests,
        "State": work.state,
        "Uncommitted": _names(work.uncommitted),
        "Unknown": work.unknown,
    }
    return "\n".join(f"- **{key}:** {as_plain_text(text)}" for key, text in facts.items() if text)


def _names(names: Sequence[str]) -> str:
    return some([*map(as_code, names)], 5)


def _list(
    title: str, texts: Sequence[str], marker: str = "-", hashes: str = "###", most: int = MOST
) -> list[str]:
    rest = [f"and {len(texts) - most:,} more"] if len(texts) > most else []
    lines = [f"{marker} {as_plain_text(text)}" for text in (*texts[:most], *rest)]
    return [f"{hashes} {title}", "\n".join(lines)] if lines else []
