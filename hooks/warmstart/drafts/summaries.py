"""Draft a handoff from another tool's summary: a known layout, other Markdown, or plain prose."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from warmstart.drafts.draft import Draft, merge_drafts
from warmstart.markdown.document import parse_document
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Decision, Handoff
from warmstart.markdown.read_handoff import read_handoff
from warmstart.markdown.vocabulary import is_filler, normalize_heading
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import for_storage
from warmstart.transcripts.json_values import JsonObject, parse_object, string_at

Role = Literal[
    "objective", "done", "pending", "next", "avoid", "read", "files", "decisions", "verification",
    "context",  # things to keep in mind
    "plan",  # steps, some marked as done
    "skip",
]  # fmt: skip

REASON_SEPARATOR = re.compile(r"(?<=\*\*)\s*[:–—-]?\s+|: | [–—-] |,? because ")
STEP_STATUS = re.compile(r"\[(DONE|TODO|IN PROGRESS)\]\s*|\s*<-- CURRENT FOCUS")
PATH = re.compile(r"((?:[A-Za-z]:)?[\w@+~./\\-]*[./\\][\w@+-]*[^\W\d][\w@+-]*)(?::[\d-]+)?")
BULLET = re.compile(r"\n[ \t]*+(?:[-+*]|\d{1,3}[.)])\s+")

Sections = dict[str, str]  # Markdown, by normalized title

TITLE = re.compile(r" {0,3}(#{1,6} )?[* ]*+(?:\d\\?\. )?(\**+[^\W\d][^:]{0,70})(?::\**(.*))?")
HEADING = re.compile(r" {0,3}(#{1,6} )")
TAG = re.compile(r"<(\w+_\w+)>")
FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")

FIELD_ROLES: tuple[Role, ...] = (
    "objective", "done", "pending", "next", "avoid", "read", "files", "verification",
)  # fmt: skip
# The first pattern that a sentence matches gives its role. Any other sentence tells what was done.
SENTENCE_PATTERNS: dict[Role, str] = {
    "objective": r"^(the )?(goal|task|objective)( is|:)|^(the )?user (asked|wants|requested)",
    "next": r"^(the )?(next|remaining|what remains|still need|to-?do|left to)\b|\bremains? to\b",
    "avoid": r"^(do not|don't|never|avoid)\b|\b(did not|didn't) work\b",
    "pending": r"\bstill (fail|broken)|\bblocked (on|by)\b|\bopen question|\bnot yet\b|\?$",
}
# The same for a heading or a label, which gives its role to all that follows it.
LABEL_PATTERNS: dict[Role, str] = {
    "objective": r"\b(goal|objective|request|intent)",
    "done": r"\b(completed|done so far|implemented)",
    "next": r"\b(next|remain|to-?do|plan\b|outstanding)",
    "pending": r"\b(pending|block|open|issue|risk|in progress|current (task|work))",
    "decisions": r"\bdecision",
    "context": r"\b(constraint|preference|context|gotcha)s?\b(?! checkpoint)",
    "read": r"\b(files|references)\b",
}
REMAINING = r"(?i)\bremain(s|ing)\b(?! (issue|problem|bug|risk|question|blocker))"
MAX_PIECES = 500
LABEL = re.compile(r"(?m)^(#{1,6} .*|\*\*[^*\n]{1,60}\*\*:?|\w[^\n.]{0,60}:)[ \t]*$")

CODEX_PREAMBLE = re.compile(r"\s*Another language model started to solve this problem[^\n]*?(:|\n)")
# What surrounds a summary: the model's notes to itself, and the agent's instructions to the model.
WRAPPER_TEXT = re.compile(
    r"\A.*</analysis>(?=\s*(<summary>|```json|\{|Summary:))|^</?summary>|</summary>$"
    r"|^This session is being continued from[^\n]*"
    r"|^(If you need specific details from before|(Please c|C)ontinue the conversation from)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
FILE_LIST_TAGS = ("read-files", "modified-files")


class _Layout(NamedTuple):
    """Map the section titles of one tool's summaries to their roles in a handoff.

    A summary is in this layout if it has one of the `distinctive_titles` and one more section.
    """

    name: str
    distinctive_titles: set[str]
    roles: Mapping[str, Role]


# Titles are normalized, so that a heading, a tag and a JSON key all match.
COMMON_ROLES: dict[str, Role] = {
    "errors and fixes": "avoid",
    "problem solving": "done",
    "pending tasks": "pending",
    "current work": "pending",
    "next step": "next",
}

NINE_SECTIONS = _Layout(
    "Grok Build or Claude Code summary",
    {"primary request and intent", "optional next step", "files and code sections"},
    {
        **COMMON_ROLES,
        "primary request and intent": "objective",
        "key technical concepts": "skip",
        "tool usage verification": "skip",
        "files and code sections": "read",
        "files attachments images render results code artifacts": "read",
        "all user messages": "skip",
        "optional next step": "next",
    },
)
GOOSE = _Layout(
    "Goose summary",
    {"user intent", "pending tasks", "current work"},
    {
        **COMMON_ROLES,
        "user intent": "objective",
        "technical concepts": "skip",
        "files": "read",
        "files code": "read",
        "errors fixes": "avoid",
        "user messages": "skip",
    },
)
PI = _Layout(
    "Pi summary",
    {"constraints preferences", "critical context", "in progress"},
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
TRESOR = _Layout(
    "Tresor whats-next.md",
    {"original task", "work remaining"},
    {
        "original task": "objective",
        "work completed": "done",
        "work remaining": "next",
        "attempted approaches": "avoid",
        "critical context": "context",
        "current state": "pending",
    },
)
GEMINI = _Layout(
    "Gemini CLI snapshot",
    {"overall goal"},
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
VIBETAPE = _Layout(
    "VibeTape card",
    {"etat actuel", "decisions cles", "next steps 48h", "solved", "rule short"},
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


def draft_from_summary(text: str) -> Draft:
    """Return the draft of a summary. JSON in no known layout gives an empty draft."""
    text = WRAPPER_TEXT.sub("", text.replace("\r\n", "\n")).strip()
    if _looks_like_json(text):
        return _from_json(parse_object(text[text.find("{") : text.rfind("}") + 1]))
    text, lists = _extract_file_lists(for_storage(text))
    if preamble := CODEX_PREAMBLE.match(text):
        draft = _from_text(text[preamble.end() :])
        return merge_drafts(draft._replace(source="Codex summary"), lists)
    return merge_drafts(lists, _from_text(text))


def _looks_like_json(text: str) -> bool:
    """Return whether `text` starts like JSON, valid or not."""
    return bool(re.match(r'\s*(```json\s*)?(\[\s*)?\{\s*["}]|\s*\[\s*([]"]|[\d,\s]*\]\s*$)', text))


def _extract_file_lists(text: str) -> tuple[str, Draft]:
    """Return `text` without Pi's lists of read and modified files, and a draft of those lists."""
    read, changed = (tuple(_tag_content(text, tag).strip().splitlines()) for tag in FILE_LIST_TAGS)
    for tag in FILE_LIST_TAGS:
        text = text.replace(f"<{tag}>{_tag_content(text, tag)}</{tag}>", "")
    return text, Draft(read=read, files=changed, source=PI.name if read or changed else "")


def _from_text(text: str) -> Draft:
    """Draft from text in the layout that matches the most sections, or else as free text."""
    best, most = None, 1
    for split in (_split_by_tags, _split_by_titles):
        for layout in LAYOUTS:
            sections = split(text, layout)
            count = len(sections.keys() - {""})
            if count > most and layout.distinctive_titles & sections.keys():
                best, most = (layout, sections), count
    if not best:
        return _from_free_text(text)
    layout, sections = best
    rest = _from_free_text(sections.pop("", ""), prose=False)
    items = {name: _markdown_items(body) for name, body in sections.items()}
    return merge_drafts(_from_sections(layout, items), rest)


def _from_json(record: JsonObject) -> Draft:
    """Draft from a JSON object whose keys are the section titles of a layout."""
    fields = {normalize_heading(key): value for key, value in record.items()}
    for layout in LAYOUTS:
        if layout.distinctive_titles & fields.keys():
            items = {name: _json_items(fields[name]) for name in fields if name in layout.roles}
            return _from_sections(layout, items)
    return Draft()


def _json_items(value: object) -> list[str]:
    """Return a JSON value as items. Models put objects where strings were asked for."""
    entries = value if isinstance(value, list) else [value]
    return [for_storage(string_at(entry, "path") or _json_item_text(entry)) for entry in entries]


def _json_item_text(entry: object) -> str:
    if isinstance(entry, dict):
        return "; ".join(f"{key}: {text}" for key, text in entry.items() if isinstance(text, str))
    return string_at(entry)


def _from_sections(layout: _Layout, sections: dict[str, list[str]]) -> Draft:
    """Merge sections into a draft. Context comes last, so that it is trimmed first."""
    ordered = sorted(sections, key=lambda name: layout.roles[name] == "context")
    parts = (_draft_for_role(layout.roles[name], sections[name]) for name in ordered)
    return merge_drafts(Draft(source=layout.name), *parts)


def _split_by_tags(text: str, layout: _Layout) -> Sections:
    """Return the content of each `<some_title>` tag. An unclosed one holds the rest."""
    tags = dict.fromkeys(tag for tag in TAG.findall(text) if normalize_heading(tag) in layout.roles)
    return {normalize_heading(tag): _tag_content(text, tag) for tag in tags}


def _tag_content(text: str, tag: str) -> str:
    """Return the content of the first such tag."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _split_by_titles(text: str, layout: _Layout) -> Sections:
    """Return the text after each `## Title`, `1. Title:`, `**Title**` or bare title.

    A Markdown parser cannot split numbered titles: their bodies are often not indented.
    """
    found: dict[str, list[str]] = {}
    body: list[str] = []
    level = 0
    for line in _lines_outside_fences(text):
        title, heading = TITLE.fullmatch(line.rstrip()), HEADING.match(line)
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


def _lines_outside_fences(text: str) -> Iterator[str]:
    """Yield the lines outside code blocks. Code is no use in a handoff, and may hold anything."""
    fence = ""
    for line in text.splitlines():
        mark = FENCE.match(line)
        if mark and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        elif not fence:
            yield line


def _from_free_text(text: str, *, prose: bool = True) -> Draft:
    """Draft from text with no known layout, such as Codex's summaries and agents' replies.

    Take the fields that the text names, then guess at the rest. The guess fills `done` only if
    `prose` is set and the text has no such field.
    """
    handoff = _remaining_as_next(read_handoff(text))
    fields = (_draft_for_role(role, handoff.texts(role)) for role in FIELD_ROLES)
    named = merge_drafts(Draft(source="free text"), *fields, _free_text_decisions(handoff))
    guess = _guess_fields(_text_outside_fields(text, handoff))
    return merge_drafts(named, guess if prose and not named.done else guess._replace(done=()))


def _remaining_as_next(handoff: Handoff) -> Handoff:
    """Treat a "Remaining work" section as the next steps, if the summary has none."""
    if handoff.items("next"):
        return handoff
    sections = (
        section._replace(field="next") if re.search(REMAINING, section.title) else section
        for section in handoff.sections
    )
    return handoff._replace(sections=tuple(sections))


def _free_text_decisions(handoff: Handoff) -> Draft:
    """Draft the live decisions that have a reason, and the other items of their section."""
    with_reason = [decision for decision in handoff.decisions if decision.why]
    titles = {decision.title for decision in with_reason}
    live = tuple(decision for decision in with_reason if not decision.superseded)
    rest = [text for text in handoff.texts("decisions") if text not in titles]
    return merge_drafts(Draft(decisions=live), _draft_for_role("decisions", rest))


def _text_outside_fields(text: str, handoff: Handoff) -> str:
    """Return `text` with the lines of every recognised field blanked."""
    taken = {line for section in handoff.sections for line in range(section.line, section.end + 1)}
    lines = enumerate(lines_with_endings(text), 1)
    return "".join("\n" if number in taken else line for number, line in lines)


def _guess_fields(text: str) -> Draft:
    """Draft from text by guessing the role of each labelled part, or else of each sentence."""
    pieces = ["", *LABEL.split("\n".join(_lines_outside_fences(text)))[:MAX_PIECES]]
    parts: list[Draft] = []
    for label, body in zip(pieces[::2], pieces[1::2], strict=False):
        role, items = _guess_role(label, LABEL_PATTERNS), _markdown_items(body)[:MAX_PIECES]
        if role == "done":
            parts += map(_guess_by_sentence, items)
        else:
            parts.append(_draft_for_role(role, items))
    return merge_drafts(*parts)


def _guess_by_sentence(item: str) -> Draft:
    sentences: dict[Role, list[str]] = {}
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`])", item):
        sentences.setdefault(_guess_role(sentence, SENTENCE_PATTERNS), []).append(sentence)
    done = _draft_for_role("done", [" ".join(sentences.pop("done", ()))])
    return merge_drafts(done, *(_draft_for_role(role, texts) for role, texts in sentences.items()))


def _guess_role(text: str, patterns: dict[Role, str]) -> Role:
    roles = (role for role, pattern in patterns.items() if re.search(pattern, text, re.IGNORECASE))
    return next(roles, "done")


def _markdown_items(markdown: str) -> list[str]:
    """Return the bullets, rows and paragraphs. A heading is joined to the item below it."""
    document = parse_document(textwrap.dedent(markdown))
    items: list[str] = []
    follows_heading = False
    for block in document.blocks:
        if block.kind in ("fence", "tag"):
            continue
        for item in document.items(block):
            prefix = f"{items.pop()} - " if follows_heading and not block.level else ""
            items.append(prefix + item.text)
            follows_heading = bool(block.level)
    return items


def _draft_for_role(role: Role, texts: Sequence[str]) -> Draft:
    """Return a draft that holds only `texts`, in the field for their role."""
    if role in ("read", "files"):
        paths = tuple(path for text in texts for path in _leading_paths(text))
        return Draft(read=paths) if role == "read" else Draft(files=paths)
    items = tuple(filter(_has_content, map(_flatten, texts)))
    match role:
        case "objective":
            return Draft(objective=_join_sentences(items))
        case "verification":
            return Draft(verification=_join_sentences(items))
        case "context":
            return Draft(avoid=tuple(f"Keep in mind: {item}" for item in items))
        case "decisions":
            return _parse_decisions(items)
        case "plan":
            done = tuple(STEP_STATUS.sub("", item) for item in items if "[DONE]" in item)
            todo = tuple(STEP_STATUS.sub("", item) for item in items if "[DONE]" not in item)
            return Draft(done=done, next=todo)
        case "skip":
            return Draft()
    field: dict[str, Any] = {role: items}
    return Draft(**field)


def _flatten(text: str) -> str:
    """Return an item as one line, without its code blocks."""
    without_code = re.sub(r"(?s)\n[ \t]*+```.*?(?:\n[ \t]*+```|$)", "", text)
    return _join_sentences(BULLET.split(without_code))


def _join_sentences(parts: Sequence[str]) -> str:
    """Join texts into one line, with a semicolon after each that lacks punctuation."""
    texts = [" ".join(text.split()) for text in parts if text.strip()]
    punctuated = [
        text if text.rstrip("*").endswith(tuple(".:;!?。")) else f"{text};" for text in texts[:-1]
    ]
    return " ".join(punctuated + texts[-1:])


def _has_content(text: str) -> bool:
    """Return whether `text` is more than filler or a label for the list below it."""
    is_label = text.rstrip("*").endswith(":") and len(text) < 60
    return bool(text) and not (is_label or is_filler(text) or text == "(à préciser)")


def _parse_decisions(items: Sequence[str]) -> Draft:
    """Split each item into a title and a reason.

    One with no reason goes under `done`: it would fail the check, and we cannot invent a reason.
    """
    decisions, done = [], []
    for item in items:
        title, *reason = REASON_SEPARATOR.split(item, maxsplit=1)
        if reason:
            decisions.append(Decision(id="", title=title.strip("*: "), why=reason[0]))
        else:
            done.append(f"Decided: {title}")
    return Draft(decisions=tuple(decisions), done=tuple(done))


def _leading_paths(text: str) -> Iterator[str]:
    """Yield the paths at the start of an item. The rest of the item describes them."""
    line = text.partition("\n")[0][:500]
    subject = re.split(r" [–—-] | \(|(?<=[`*]): ", line)[0]
    for word in code_spans(subject) or subject.split()[:2]:
        if path := PATH.fullmatch(word.strip("*:,")):
            yield path[1]
