"""Other tools' summaries, and free text."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Literal, NamedTuple

from warmstart.drafts.draft import Draft
from warmstart.markdown.document import parse, split_lines
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Decision, Handoff
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.vocabulary import is_filler, normalize_heading
from warmstart.text.sanitize import for_storage
from warmstart.transcripts.json_values import JsonObject, parse_json, string

# The sections of each tool's summary, and what each one is in a handoff.
#
# Titles are in plain form, which makes a heading, a tag and a JSON key alike.


Role = Literal[
    "objective", "done", "pending", "next", "avoid", "read", "files", "decisions", "verification",
    "context",  # things to keep in mind
    "plan",  # steps, some marked as done
    "skip",
]  # fmt: skip


class Layout(NamedTuple):
    """A summary is in this layout if it has one of the `telltales`, and one more section."""

    name: str
    telltales: tuple[str, ...]
    roles: Mapping[str, Role]


_COMMON: dict[str, Role] = {
    "errors and fixes": "avoid",
    "problem solving": "done",
    "pending tasks": "pending",
    "current work": "pending",
    "next step": "next",
}

NINE_SECTIONS = Layout(
    "Grok Build or Claude Code summary",
    ("primary request and intent", "optional next step", "files and code sections"),
    {
        **_COMMON,
        "primary request and intent": "objective",
        "key technical concepts": "skip",
        "tool usage verification": "skip",
        "files and code sections": "read",
        "files attachments images render results code artifacts": "read",
        "all user messages": "skip",
        "optional next step": "next",
    },
)
GOOSE = Layout(
    "Goose summary",
    ("user intent", "pending tasks", "current work"),
    {
        **_COMMON,
        "user intent": "objective",
        "technical concepts": "skip",
        "files": "read",
        "files code": "read",
        "errors fixes": "avoid",
        "user messages": "skip",
    },
)
PI = Layout(
    "Pi summary",
    ("constraints preferences", "critical context", "in progress"),
    {
        "goal": "objective",
        "constraints preferences": "context",
        "progress": "done",
        "done": "done",
        "in progress": "pending",
        "blocked": "pending",
        "blocked open questions": "pending",
        "key decisions": "decisions",
        "next step": "next",
        "next steps": "next",
        "critical context": "context",
        "relevant files": "read",
    },
)
TRESOR = Layout(
    "Tresor whats-next.md",
    ("original task", "work remaining"),
    {
        "original task": "objective",
        "work completed": "done",
        "work remaining": "next",
        "attempted approaches": "avoid",
        "critical context": "context",
        "current state": "pending",
    },
)
GEMINI = Layout(
    "Gemini CLI snapshot",
    ("overall goal",),
    {
        "overall goal": "objective",
        "active constraints": "context",
        "key knowledge": "context",
        "artifact trail": "done",
        "file system state": "read",
        "recent actions": "skip",
        "task state": "plan",
        "current plan": "plan",
    },
)
VIBETAPE = Layout(
    "VibeTape card",
    ("etat actuel", "decisions cles", "next steps 48h", "solved", "rule short"),
    {
        "etat actuel": "done",
        "stack": "skip",
        "decisions cles": "decisions",
        "problemes resolus": "done",
        "next steps 48h": "next",
        # the same card, as it is stored
        "current state": "done",
        "decisions": "decisions",
        "solved": "done",
        "next steps": "next",
        # a lesson ("RETEX") card
        "rule short": "context",
        "bullets": "context",
        "dont": "avoid",
    },
)

LAYOUTS = (NINE_SECTIONS, GOOSE, PI, TRESOR, GEMINI, VIBETAPE)


# Turn the text of a section into the part of a draft that it stands for.


_REASON = re.compile(r"(?<=\*\*)\s*[:–—-]?\s+|: | [–—-] |,? because ")
_STATUS = re.compile(r"\[(DONE|TODO|IN PROGRESS)\]\s*|\s*<-- CURRENT FOCUS")
_PATH = re.compile(r"((?:[A-Za-z]:)?[\w@+~./\\-]*[./\\][\w@+-]*[^\W\d][\w@+-]*)(?::[\d-]+)?")
_BULLET = re.compile(r"\n[ \t]*+(?:[-+*]|\d{1,3}[.)])\s+")


def items_in(markdown: str) -> list[str]:
    """The bullets, rows and paragraphs. A heading opens the item below it, if there is one."""
    document = parse(textwrap.dedent(markdown))
    items: list[str] = []
    follows_heading = False
    for block in document.blocks:
        for item in () if block.kind in ("fence", "tag") else document.items(block):
            opening = f"{items.pop()} - " if follows_heading and not block.level else ""
            items.append(opening + item.text)
            follows_heading = bool(block.level)
    return items


def draft_for_role(role: Role, texts: Sequence[str]) -> Draft:
    """A draft that holds only `texts`, where their role puts them."""
    if role in ("read", "files"):
        paths = tuple(path for text in texts for path in _paths(text))
        return Draft(read=paths) if role == "read" else Draft(files=paths)
    items = tuple(filter(_says_something, map(_flatten, texts)))
    match role:
        case "objective":
            return Draft(objective=_join(items))
        case "verification":
            return Draft(verification=_join(items))
        case "context":
            return Draft(avoid=tuple(f"Keep in mind: {item}" for item in items))
        case "decisions":
            return _decisions(items)
        case "plan":
            done = tuple(_STATUS.sub("", item) for item in items if "[DONE]" in item)
            return Draft(
                done=done, next=tuple(_STATUS.sub("", i) for i in items if "[DONE]" not in i)
            )
    return Draft(
        done=items * (role == "done"),
        pending=items * (role == "pending"),
        next=items * (role == "next"),
        avoid=items * (role == "avoid"),
    )


def _flatten(text: str) -> str:
    """One line, without the code that it quotes."""
    return _join(_BULLET.split(re.sub(r"(?s)\n[ \t]*+```.*?(?:\n[ \t]*+```|$)", "", text)))


def _join(parts: Sequence[str]) -> str:
    words = [" ".join(each.split()) for each in parts if each.strip()]
    ended = [
        each if each.rstrip("*").endswith(tuple(".:;!?。")) else f"{each};" for each in words[:-1]
    ]
    return " ".join(ended + words[-1:])


def _says_something(text: str) -> bool:
    """A line that ends in a colon only announces the list below it."""
    is_label = text.rstrip("*").endswith(":") and len(text) < 60
    return bool(text) and not (is_label or is_filler(text) or text == "(à préciser)")


def _decisions(items: Sequence[str]) -> Draft:
    """An entry with no reason would fail the check, and a reason is not ours to invent."""
    parts = [_REASON.split(item, maxsplit=1) for item in items]
    return Draft(
        decisions=tuple(Decision("", p[0].strip("*: "), p[1]) for p in parts if len(p) == 2),
        done=tuple(f"Decided: {p[0]}" for p in parts if len(p) == 1),
    )


def _paths(text: str) -> Iterator[str]:
    """The paths that an item opens with: the rest of it is about them."""
    line = text.partition("\n")[0][:500]
    subject = re.split(r" [–—-] | \(|(?<=[`*]): ", line)[0]
    for word in code_spans(subject) or subject.split()[:2]:
        if path := _PATH.fullmatch(word.strip("*:,")):
            yield path[1]


# Cut a summary into the sections of a layout, however its titles are dressed.


Sections = dict[str, str]  # Markdown, by plain title

_TITLE = re.compile(r" {0,3}(#{1,6} )?[* ]*+(?:\d\\?\. )?(\**+[^\W\d][^:]{0,70})(?::\**(.*))?")
_HEADING = re.compile(r" {0,3}(#{1,6} )")
_TAG = re.compile(r"<(\w+_\w+)>")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


def by_tags(text: str, layout: Layout) -> Sections:
    """What each `<some_title>` holds. One that was cut off holds the rest."""
    tags = dict.fromkeys(
        tag for tag in _TAG.findall(text) if normalize_heading(tag) in layout.roles
    )
    return {normalize_heading(tag): between(text, tag) for tag in tags}


def between(text: str, tag: str) -> str:
    """What the first such tag holds."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def by_titles(text: str, layout: Layout) -> Sections:
    """What follows each `## Title`, `1. Title:`, `**Title**` or bare title.

    Numbered titles are not cut by a Markdown parser: their bodies are often not indented.
    """
    found: dict[str, list[str]] = {}
    body: list[str] = []
    level = 0
    for line in outside_fences(text):
        title, heading = _TITLE.fullmatch(line.rstrip()), _HEADING.match(line)
        name = normalize_heading(title[2]) if title and not line.lstrip().startswith("* ") else ""
        if title and name in layout.roles:
            body, level = found.setdefault(name, []), len(title[1] or "")
            body += ["", (title[3] or "").strip(), ""]
        elif heading and len(heading[1]) <= level:
            body, level = found.setdefault("", []), 0
            body.append(line)
        else:
            body.append(line)
    return {name: "\n".join(lines) for name, lines in found.items()}


def outside_fences(text: str) -> Iterator[str]:
    """Quoted code is of no use in a handoff, and may hold anything."""
    fence = ""
    for line in text.splitlines():
        mark = _FENCE.match(line)
        if mark and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        elif not fence:
            yield line


# Draft from text that follows no layout, as Codex's summaries and agents' last replies do.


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
    draft = reduce(Draft.then, (draft_for_role(role, handoff.texts(role)) for role in ROLES))
    draft = draft.then(_free_text_decisions(handoff))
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


def _free_text_decisions(handoff: Handoff) -> Draft:
    """Ids belong to the log that the text came from, and so does what they supersede."""
    whole = [each for each in handoff.decisions if each.why]
    titles = {each.title for each in whole}
    live = tuple(
        each._replace(id="", supersedes=(), line=0, end=0) for each in whole if not each.superseded
    )
    rest = [text for text in handoff.texts("decisions") if text not in titles]
    return Draft(decisions=live).then(draft_for_role("decisions", rest))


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
        parts = map(_by_sentence, items) if role == "done" else [draft_for_role(role, items)]
        draft = reduce(Draft.then, parts, draft)
    return draft


def _by_sentence(item: str) -> Draft:
    sentences: dict[Role, list[str]] = {}
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`])", item):
        sentences.setdefault(_role(sentence, CUES), []).append(sentence)
    done = draft_for_role("done", [" ".join(sentences.pop("done", ()))])
    return reduce(
        Draft.then, (draft_for_role(role, texts) for role, texts in sentences.items()), done
    )


def _role(text: str, cues: dict[Role, str]) -> Role:
    return next((role for role, cue in cues.items() if re.search(cue, text, re.I)), "done")


# Draft from a summary: in a layout that is known, as Markdown, or as plain prose.


CODEX_PREAMBLE = re.compile(r"\s*Another language model started to solve this problem[^\n]*?(:|\n)")
# What surrounds a summary: the model's notes to itself, and the agent's words to the model.
WRAPPING = re.compile(
    r"\A.*</analysis>(?=\s*(<summary>|```json|\{|Summary:))|^</?summary>|</summary>$"
    r"|^This session is being continued from[^\n]*"
    r"|^(If you need specific details from before|(Please c|C)ontinue the conversation from)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
FILE_LISTS = ("read-files", "modified-files")


def from_summary(text: str) -> Draft:
    """What a summary says. JSON that is no known summary gives an empty draft."""
    text = WRAPPING.sub("", text.replace("\r\n", "\n")).strip()
    if is_json(text):
        return _from_fields(parse_json(text[text.find("{") : text.rfind("}") + 1]))
    text, lists = _take_file_lists(for_storage(text))
    if preamble := CODEX_PREAMBLE.match(text):
        return Draft(source="Codex summary").then(_from_text(text[preamble.end() :])).then(lists)
    return lists.then(_from_text(text))


def is_json(text: str) -> bool:
    """Whether `text` opens as JSON does, sound or not."""
    return bool(re.match(r'\s*(```json\s*)?(\[\s*)?\{\s*["}]|\s*\[\s*([]"]|[\d,\s]*\]\s*$)', text))


def _take_file_lists(text: str) -> tuple[str, Draft]:
    read, changed = (tuple(between(text, tag).strip().splitlines()) for tag in FILE_LISTS)
    for tag in FILE_LISTS:
        text = text.replace(f"<{tag}>{between(text, tag)}</{tag}>", "")
    return text, Draft(read=read, files=changed, source=PI.name if read or changed else "")


def _from_text(text: str) -> Draft:
    cuts = [(layout, cut(text, layout)) for cut in (by_tags, by_titles) for layout in LAYOUTS]
    fitting = [(layout, sections) for layout, sections in cuts if _fits(layout, sections)]
    if not fitting:
        return from_free_text(text)
    layout, sections = max(fitting, key=lambda cut: len(cut[1].keys() - {""}))
    rest = from_free_text(sections.pop("", ""), prose=False)
    return _assemble(layout, {name: items_in(body) for name, body in sections.items()}).then(rest)


def _fits(layout: Layout, sections: Sections) -> bool:
    return len(sections.keys() - {""}) > 1 and any(name in sections for name in layout.telltales)


def _from_fields(record: JsonObject) -> Draft:
    fields = {normalize_heading(key): value for key, value in record.items()}
    for layout in LAYOUTS:
        if any(name in fields for name in layout.telltales):
            known = {name: value for name, value in fields.items() if name in layout.roles}
            return _assemble(layout, {name: _entries(value) for name, value in known.items()})
    return Draft()


def _entries(value: object) -> list[str]:
    """Models put objects where strings were asked for."""
    entries = value if isinstance(value, list) else [value]
    return [for_storage(string(entry, "path") or _spell(entry)) for entry in entries]


def _spell(entry: object) -> str:
    if isinstance(entry, dict):
        return "; ".join(f"{key}: {text}" for key, text in entry.items() if isinstance(text, str))
    return string(entry)


def _assemble(layout: Layout, sections: dict[str, list[str]]) -> Draft:
    """What to keep in mind comes last, so that it is the first to go when room is short."""
    ordered = sorted(sections, key=lambda name: layout.roles[name] == "context")
    parts = (draft_for_role(layout.roles[name], sections[name]) for name in ordered)
    return reduce(Draft.then, parts, Draft(source=layout.name))
