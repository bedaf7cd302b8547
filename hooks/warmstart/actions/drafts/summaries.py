"""Draft from a summary: in a layout that is known, as Markdown, or as plain prose."""

import re
from functools import reduce

from warmstart.actions.drafts.draft import Draft
from warmstart.actions.drafts.free_text import from_free_text
from warmstart.actions.drafts.items import items_in, part
from warmstart.actions.drafts.layouts import LAYOUTS, PI, Layout
from warmstart.actions.drafts.sections import Sections, between, by_tags, by_titles
from warmstart.logbook.vocabulary import plain
from warmstart.text.cleaning import storable
from warmstart.transcripts.values import Record, parse, string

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
        return _from_fields(parse(text[text.find("{") : text.rfind("}") + 1]))
    text, lists = _take_file_lists(storable(text))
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


def _from_fields(record: Record) -> Draft:
    fields = {plain(key): value for key, value in record.items()}
    for layout in LAYOUTS:
        if any(name in fields for name in layout.telltales):
            known = {name: value for name, value in fields.items() if name in layout.roles}
            return _assemble(layout, {name: _entries(value) for name, value in known.items()})
    return Draft()


def _entries(value: object) -> list[str]:
    """Models put objects where strings were asked for."""
    entries = value if isinstance(value, list) else [value]
    return [storable(string(entry, "path") or _spell(entry)) for entry in entries]


def _spell(entry: object) -> str:
    if isinstance(entry, dict):
        return "; ".join(f"{key}: {text}" for key, text in entry.items() if isinstance(text, str))
    return string(entry)


def _assemble(layout: Layout, sections: dict[str, list[str]]) -> Draft:
    """What to keep in mind comes last, so that it is the first to go when room is short."""
    ordered = sorted(sections, key=lambda name: layout.roles[name] == "context")
    parts = (part(layout.roles[name], sections[name]) for name in ordered)
    return reduce(Draft.then, parts, Draft(source=layout.name))
