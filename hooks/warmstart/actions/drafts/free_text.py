"""Draft from text that follows no layout, as Codex's summaries and agents' last replies do."""

import re
from functools import reduce

from warmstart.actions.drafts.draft import Draft
from warmstart.actions.drafts.items import items_in, part
from warmstart.actions.drafts.layouts import Role
from warmstart.actions.drafts.sections import outside_fences
from warmstart.logbook.document import split_lines
from warmstart.logbook.reader import read_handoff
from warmstart.logbook.records import Handoff

ROLES: tuple[Role, ...] = (
    "objective", "done", "pending", "next", "avoid", "read", "files", "verification",
)  # fmt: skip
# The first that a sentence matches gives its role. Any other sentence tells what was done.
CUES: dict[Role, str] = {
    "objective": r"^(the )?(goal|task|objective)( is|:)|^(the )?user (asked|wants|requested)",
    "next": r"^(the )?(next|remaining|what remains|still need|to-?do|left to)\b|\bremains? to\b",
    "avoid": r"^(do not|don't|never|avoid)\b|\b(did not|didn't) work\b",
    "pending": r"\bstill (fail|broken)|\bblocked (on|by)\b|\bopen question|\bnot yet\b|\?$",
}
# The same for a heading or a label, which speaks for all that follows it.
TOPICS: dict[Role, str] = {
    "objective": r"\b(goal|objective|request|intent)",
    "done": r"\b(completed|done so far|implemented)",
    "next": r"\b(next|remain|to-?do|plan\b|outstanding)",
    "pending": r"\b(pending|block|open|issue|risk|in progress|current (task|work))",
    "decisions": r"\bdecision",
    "context": r"\b(constraint|preference|context|gotcha)s?\b(?! checkpoint)",
    "read": r"\b(files|references)\b",
}
REMAINING = r"(?i)\bremain(s|ing)\b(?! (issue|problem|bug|risk|question|blocker))"
MOST_PIECES = 500
LABEL = re.compile(r"(?m)^(#{1,6} .*|\*\*[^*\n]{1,60}\*\*:?|\w[^\n.]{0,60}:)[ \t]*$")


def from_free_text(text: str, *, prose: bool = True) -> Draft:
    """The fields that the text names, then a guess at the rest. Only `prose` can stand for done."""
    handoff = _with_steps(read_handoff(text))
    draft = reduce(Draft.then, (part(role, handoff.texts(role)) for role in ROLES))
    draft = draft.then(_decisions(handoff))
    guess = _guess(_unclaimed(text, handoff))
    draft = draft.then(guess if prose and not draft.done else guess._replace(done=()))
    return draft._replace(source="free text")


def _with_steps(handoff: Handoff) -> Handoff:
    """In a summary with no next steps, "Remaining work" is the plan, and not a list of problems."""
    if handoff.items("next"):
        return handoff
    sections = (
        each._replace(field="next") if re.search(REMAINING, each.title) else each
        for each in handoff.sections
    )
    return handoff._replace(sections=tuple(sections))


def _decisions(handoff: Handoff) -> Draft:
    """Ids belong to the log that the text came from, and so does what they supersede."""
    whole = [each for each in handoff.decisions if each.why]
    titles = {each.title for each in whole}
    live = tuple(
        each._replace(id="", supersedes=(), line=0, end=0) for each in whole if not each.superseded
    )
    rest = [text for text in handoff.texts("decisions") if text not in titles]
    return Draft(decisions=live).then(part("decisions", rest))


def _unclaimed(text: str, handoff: Handoff) -> str:
    """The text that is in no field."""
    taken = {line for each in handoff.sections for line in range(each.line, each.end + 1)}
    lines = enumerate(split_lines(text), 1)
    return "".join("\n" if number in taken else line for number, line in lines)


def _guess(text: str) -> Draft:
    pieces = ["", *LABEL.split("\n".join(outside_fences(text)))[:MOST_PIECES]]
    draft = Draft()
    for label, body in zip(pieces[::2], pieces[1::2], strict=False):
        role, items = _role(label, TOPICS), items_in(body)[:MOST_PIECES]
        parts = map(_by_sentence, items) if role == "done" else [part(role, items)]
        draft = reduce(Draft.then, parts, draft)
    return draft


def _by_sentence(item: str) -> Draft:
    sentences: dict[Role, list[str]] = {}
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`])", item):
        sentences.setdefault(_role(sentence, CUES), []).append(sentence)
    done = part("done", [" ".join(sentences.pop("done", ()))])
    return reduce(Draft.then, (part(role, texts) for role, texts in sentences.items()), done)


def _role(text: str, cues: dict[Role, str]) -> Role:
    return next((role for role, cue in cues.items() if re.search(cue, text, re.I)), "done")
