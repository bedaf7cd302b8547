"""Draft a handoff from another tool's summary: a known layout, other Markdown, or plain prose."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from warmstart.format.decision_entry import label_key
from warmstart.format.document import parse_document
from warmstart.format.headings import NO_FIELD_NAMES, field_named
from warmstart.format.inline import Label, code_spans, find_label
from warmstart.format.parsed import Decision, Handoff
from warmstart.format.read_handoff import read_handoff
from warmstart.format.vocabulary import is_filler, normalize_heading, phrases
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import for_storage
from warmstart.transcripts.drafts.draft import Draft, lines_outside_fences, merge_drafts
from warmstart.transcripts.drafts.summary_layouts import (
    LAYOUTS,
    PI,
    Role,
    SummaryLayout,
    names_dead_ends,
    unnumbered,
)
from warmstart.transcripts.drafts.user_words import (
    UserWords,
    names_user_messages,
    split_user_messages,
)
from warmstart.transcripts.json_values import JsonObject, parse_object, string_at

REASON_SEPARATOR = re.compile(
    r";? \**(?:Why|Reason|Rationale)\**:\** |(?<=\*\*)\s*[:–—|-]?\s+|: | [–—|-] |,? because "
)
STEP_STATUS = re.compile(r"\[(DONE|TODO|IN PROGRESS)\]\s*|\s*<-- CURRENT FOCUS")
PATH = re.compile(r"((?:[A-Za-z]:)?[\w@+~./\\-]*[./\\][\w@+-]*[^\W\d][\w@+-]*)(?::[\d-]+)?")
BULLET = re.compile(r"\n[ \t]*+(?:[-+*]|\d{1,3}[.)])\s+")

Sections = dict[str, str]  # Markdown, by normalized title
Part = tuple[str, Draft]  # a section's title, or "" if it has none, and what is drafted from it

# This matches a normalized title.
TO_DO_TITLE = re.compile(
    r"(pending|remaining|open|outstanding) (tasks|work|steps|items)|(immediate )?next steps?"
    r"|to ?dos?( list)?|task state|(current )?plan|in progress|what remains( to be done)?"
)

TITLE = re.compile(r" {0,3}(#{1,6} )?[* ]*+(?:\d\\?\. )?(\**+[^\W\d][^:]{0,70})(?::\**(.*))?")
HEADING = re.compile(r" {0,3}(#{1,6} )")
TAG = re.compile(r"<(\w+_\w+)>")
FIELD_TAG = re.compile(r"(?m)^<(\w+)>(?=$|.*</\1>$)|</\w+>$")

FIELD_ROLES: tuple[Role, ...] = (
    "objective", "done", "pending", "next", "avoid", "read", "files", "verification",
)  # fmt: skip
# The first pattern that a sentence matches gives its role. Any other sentence tells what was done.
SENTENCE_PATTERNS: dict[Role, str] = {
    "objective": r"^(the )?(goal|task|objective)( is|:)|^(the )?user (asked|wants|requested)",
    "next": r"^(the )?(next|remaining|what remains|still need|to-?do|left to)\b|\bremains? to\b",
    "skip": r"^(do not|don't|never|avoid)\b|\b(did not|didn't) work\b",
    "pending": r"\bstill (fail|broken)|\bblocked (on|by)\b|\bopen question|\bnot yet\b|\?$",
}
REMAINING = r"\bremain(s|ing)\b(?! (issue|problem|bug|risk|question|blocker))"
# The same for a heading or a label, which gives its role to all that follows it.
LABEL_PATTERNS: dict[Role, str] = {
    "objective": r"\b(goal|objective|request|intent)",
    "done": r"\b(completed|done so far|implemented)",
    "next": rf"\b(next|to-?do|plan\b|outstanding)|{REMAINING}",
    "pending": r"\b(pending|remain|block|open|issue|risk|in progress|current (task|work))",
    "decisions": r"\bdecision",
    "skip": r"\b(constraint|preference|context|gotcha)s?\b(?! checkpoint)",
    "read": r"\b(files|references)\b",
}
MAX_PIECES = 500
LABEL_LEVEL = 7  # a label ranks below every heading, and one in a bullet lower still
LABEL = re.compile(r"(?m)^(#{1,6} .*|\*\*[^*\n]{1,60}\*\*:?|\w[^\n.]{0,60}:)[ \t]*$")

CODEX_PREAMBLE = re.compile(r"\s*Another language model started to solve this problem[^\n]*?(:|\n)")
# What surrounds a summary: the model's notes to itself, and the agent's instructions to the model.
WRAPPER_TEXT = re.compile(
    r"\A.*</analysis>(?=\s*(<summary>|```json|\{|Summary:))|^</?summary>|</summary>$"
    r"|^This session is being continued from[^\n]*"
    r"|^(If you need specific details from before|(Please c|C)ontinue the conversation from)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
FREE_TEXT = "free text"
FILE_LIST_TAGS = ("read-files", "modified-files")


def draft_from_summary(text: str) -> Draft:
    """Return the draft of a summary, without the user's messages that it lists or quotes.

    JSON in no known layout gives an empty draft.
    """
    parts, messages = _parse_summary(text)
    return UserWords(messages).removed_from(merge_drafts(*(draft for _, draft in parts)))


def draft_from_compaction(text: str) -> tuple[Draft, list[str]]:
    """Return a draft of a summary's to-do list and dead ends, and the user's messages in it.

    Its other sections retell the conversation, with what the user said in it.
    """
    parts, messages = _parse_summary(text)
    own = (draft for title, draft in parts if draft.avoid or _names_to_do_list(title))
    return merge_drafts(*own), messages


def _parse_summary(text: str) -> tuple[list[Part], list[str]]:
    """Return the parts of a summary, and apart from them the user's messages that it lists."""
    text = WRAPPER_TEXT.sub("", text.replace("\r\n", "\n")).strip()
    if _looks_like_json(text):
        record = parse_object(text[text.find("{") : text.rfind("}") + 1])
        listed = (_json_items(record[key]) for key in filter(names_user_messages, record))
        return _from_json(record), [message for items in listed for message in items]
    text, lists = _extract_file_lists(for_storage(text))
    if preamble := CODEX_PREAMBLE.match(text):
        text, lists = text[preamble.end() :], lists._replace(source="Codex summary")
    text, messages = split_user_messages(text, _is_known_title)
    return [("", lists), *_from_text(text)], messages


def _names_to_do_list(title: str) -> bool:
    name = unnumbered(title)
    return bool(TO_DO_TITLE.fullmatch(name)) or name in phrases("next")


def _is_known_title(title: str) -> bool:
    """Return whether some layout has this title, or it names a field of a handoff."""
    name = normalize_heading(title)
    in_layout = any(layout.role(name) for layout in LAYOUTS)
    return in_layout or bool(field_named(title))


def _looks_like_json(text: str) -> bool:
    """Return whether `text` starts like JSON, valid or not."""
    return bool(re.match(r'\s*(```json\s*)?(\[\s*)?\{\s*["}]|\s*\[\s*([]"]|[\d,\s]*\]\s*$)', text))


def _extract_file_lists(text: str) -> tuple[str, Draft]:
    """Return `text` without Pi's lists of read and modified files, and a draft of those lists."""
    read, changed = (tuple(_tag_content(text, tag).strip().splitlines()) for tag in FILE_LIST_TAGS)
    for tag in FILE_LIST_TAGS:
        text = text.replace(f"<{tag}>{_tag_content(text, tag)}</{tag}>", "")
    return text, Draft(read=read, files=changed, source=PI.name if read or changed else "")


def _from_text(text: str) -> list[Part]:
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
    return [*_from_sections(layout, items), *rest]


def _from_json(record: JsonObject) -> list[Part]:
    """Draft from a JSON object whose keys are the section titles of a layout."""
    fields = {normalize_heading(key): value for key, value in record.items()}
    for layout in LAYOUTS:
        if layout.distinctive_titles & fields.keys():
            items = {name: _json_items(fields[name]) for name in fields}
            return _from_sections(layout, items)
    return []


def _json_items(value: object) -> list[str]:
    """Return a JSON value as items. Models put objects where strings were asked for."""
    entries = value if isinstance(value, list) else [value]
    return [for_storage(string_at(entry, "path") or _json_item_text(entry)) for entry in entries]


def _json_item_text(entry: object) -> str:
    if isinstance(entry, dict):
        return "; ".join(f"{key}: {text}" for key, text in entry.items() if isinstance(text, str))
    return string_at(entry)


def _from_sections(layout: SummaryLayout, sections: dict[str, list[str]]) -> list[Part]:
    """Draft from each section by its role in the layout."""
    roles = {name: layout.role(name) or "skip" for name in sections}
    parts = ((name, _draft_for_role(role, sections[name])) for name, role in roles.items())
    return [("", Draft(source=layout.name)), *parts]


def _split_by_tags(text: str, layout: SummaryLayout) -> Sections:
    """Return the content of each `<some_title>` tag. An unclosed one holds the rest."""
    tags = dict.fromkeys(tag for tag in TAG.findall(text) if layout.role(normalize_heading(tag)))
    return {normalize_heading(tag): _tag_content(text, tag) for tag in tags}


def _tag_content(text: str, tag: str) -> str:
    """Return the content of the first such tag."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _split_by_titles(text: str, layout: SummaryLayout) -> Sections:
    """Return the text after each `## Title`, `1. Title:`, `**Title**` or bare title.

    A Markdown parser cannot split numbered titles: their bodies are often not indented.
    """
    found: dict[str, list[str]] = {}
    body: list[str] = []
    level, in_dead_ends = 0, False
    for line in lines_outside_fences(text):
        title, heading = TITLE.fullmatch(line.rstrip()), HEADING.match(line)
        name = normalize_heading(title[2]) if title and not line.lstrip().startswith("* ") else ""
        is_label = bool(title and title[3] is not None) or bool(LABEL.match(line))
        role = layout.role(name) if is_label else layout.roles.get(name)
        if title and role:
            body, level = found.setdefault(name, []), len(title[1] or "")
            body += ["", (title[3] or "").strip(), ""]
            in_dead_ends = role == "avoid"
        elif (heading and len(heading[1]) <= level) or (
            in_dead_ends and not level and LABEL.match(line)
        ):
            body, level, in_dead_ends = found.setdefault("", []), 0, False
            body.append(line)
        else:
            body.append(line)
    return {name: "\n".join(lines) for name, lines in found.items()}


def _from_free_text(text: str, *, prose: bool = True) -> list[Part]:
    """Draft from text with no known layout, such as Codex's summaries.

    Take the fields that the text names, then guess at the rest. The guess fills `done` only if
    `prose` is set and the text has no such field.
    """
    text = "\n".join(_with_field_headings(text))
    handoff = _remaining_as_next(read_handoff(parse_document(text), NO_FIELD_NAMES))
    named = [
        (section.title, _draft_for_role(role, [item.text for item in section.items]))
        for section in handoff.sections
        for role in FIELD_ROLES
        if role == section.field and (role != "avoid" or names_dead_ends(section.title))
    ]
    named.append(("", _free_text_decisions(handoff)))
    guesses = _guess_fields(_text_outside_fields(text, handoff))
    if not prose or any(draft.done for _, draft in named):
        guesses = [(title, draft._replace(done=())) for title, draft in guesses]
    return [("", Draft(source=FREE_TEXT)), *named, *guesses]


def _with_field_headings(text: str) -> Iterator[str]:
    """Yield the lines as a handoff has them: each title or label of a field as a `##` heading."""
    document = parse_document(FIELD_TAG.sub(lambda tag: f"{tag[1]}: " if tag[1] else "", text))
    headings = {block.line: block for block in document.blocks if block.level}
    underlines = {block.end for block in headings.values()} - headings.keys()
    level, is_one_line = 0, False  # of what opened the current field; level 0 is outside any
    for number, line in enumerate(document.source, 1):
        is_bullet = line.startswith(("- ", "* "))
        is_content = number in document.fenced or (is_bullet and 0 < level <= LABEL_LEVEL)
        label = None if is_content or line[:1].isspace() else find_label(line, 2 * is_bullet)
        if heading := headings.get(number):
            is_field = field_named(document.title(heading))
            depth = heading.level - level if 0 < level < heading.level and not is_field else 0
            if not depth:
                level, is_one_line = heading.level if is_field else 0, False
            yield f"{'#' * min(2 + depth, 6)} {heading.text}"
        elif label and field_named(label.name):
            value = line[label.value_start :]
            level, is_one_line = LABEL_LEVEL + is_bullet, bool(value)
            yield from (f"## {label.name}", value)
        elif level >= LABEL_LEVEL and (_ends_label(label, is_bullet) or (is_one_line and not line)):
            level = 0
            yield from ("##", line)
        elif number not in underlines:
            yield line


def _ends_label(label: Label | None, is_bullet: bool) -> bool:
    """Return whether a label starts another subject, and is not the reason for a decision."""
    if not label or label_key(label.name) in ("why", "rejected"):
        return False
    return label.strong or is_bullet


def _remaining_as_next(handoff: Handoff) -> Handoff:
    """Treat a "Remaining work" section as the next steps, if the summary has none."""
    if handoff.items("next"):
        return handoff
    sections = (
        section._replace(field="next") if re.search(REMAINING, section.title.lower()) else section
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


def _guess_fields(text: str) -> list[Part]:
    """Draft from text by guessing the role of each labelled part, or else of each sentence."""
    pieces = ["", *LABEL.split("\n".join(lines_outside_fences(text)))[:MAX_PIECES]]
    parts: list[Part] = []
    for label, body in zip(pieces[::2], pieces[1::2], strict=False):
        role = "avoid" if names_dead_ends(label) else _guess_role(label, LABEL_PATTERNS)
        items = _markdown_items(body)[:MAX_PIECES]
        if role == "done":
            parts += (("", _guess_by_sentence(item)) for item in items)
        else:
            parts.append((label, _draft_for_role(role, items)))
    return parts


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
    return _join_sentences(BULLET.split("\n".join(lines_outside_fences(text))))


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
