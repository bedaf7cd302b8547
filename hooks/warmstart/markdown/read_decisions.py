"""Decision logs and ADRs to `Decision`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from warmstart.markdown.document import Block, Document, cell_lines, cell_text, parse
from warmstart.markdown.headings import (
    ID,
    NO_NAMES,
    FieldMatcher,
    Title,
    file_id,
    split_title,
    title_slug,
)
from warmstart.markdown.inline import code_spans, find_label
from warmstart.markdown.model import Decision
from warmstart.markdown.outline import Node, content, front_matter, outline, value
from warmstart.markdown.vocabulary import (
    contains,
    is_filler,
    is_nothing,
    is_placeholder,
    is_template,
    normalize_heading,
    phrases,
    suggests,
)

# What one decision says, from its title and the labelled parts under it.


LABELS = {
    "id": "Id", "why": "Why", "rejected": "Rejected", "applies_to": "Applies to",
    "supersedes": "Supersedes", "status": "Status",
}  # fmt: skip
DECISION_LABELS = {
    "id",
    "why",
    "decision",
    "context",
    "rejected",
    "status",
}  # only a decision has these

_CANONICAL = {label: key for key, label in LABELS.items()}
_KEYS = (*LABELS, "title", "decision", "context", "superseded_by", "date", "other", "meta")
_REASONS = ("why", "context", "", "decision", "other")  # the first that is there is the reason

LabelledText = dict[str, list[str]]


class DecisionEntry(NamedTuple):
    """A decision, and the part or table that holds it."""

    decision: Decision
    part: Node
    is_sure: bool = True  # it has an id, a date or labels, and is not just any bullet or heading

    @property
    def is_row(self) -> bool:
        """Whether it is a row of a table."""
        return self.part.block.kind == "table"


def key_of(label: str) -> str:
    """Which part of a decision `label` names: "why", "status", …; "" for none."""
    if not label or len(label) > 80:
        return ""
    return _CANONICAL.get(label) or _keys().get(normalize_heading(label.partition("(")[0]), "")


def gather(document: Document, parts: Iterable[Node]) -> LabelledText:
    """The texts under each label. Those under none are under ""."""
    facts: LabelledText = {}
    for part in parts:
        for key, text in _labelled(document, part):
            facts.setdefault(key, []).append(text)
    return facts


def _labelled(document: Document, part: Node) -> Iterator[tuple[str, str]]:
    key = key_of(part.name)
    if not key:
        yield from (("", item.text) for item in content(document, [part]))
    elif part.shape == "bullet" and part.label and value(document, part):
        indent = document.columns(part.block)[1]
        yield key, document.text(part.line, part.end, part.label.value, indent)
    else:
        yield from ((key, item.text) for item in value(document, part))
        own = [child for child in part.parts if not _stands_alone(child)]
        yield from ((key, item.text) for item in content(document, own))
        for child in filter(_stands_alone, part.parts):
            yield from _labelled(document, child)


def _stands_alone(part: Node) -> bool:
    """A label such as "Rejected:" keeps its meaning under a heading such as "Decision"."""
    return part.shape != "bullet" and key_of(part.name) in LABELS


def decision(title: Title, facts: LabelledText, line: int, end: int) -> Decision:
    """Put a decision together."""
    text = title.text or first(facts, "title") or first(facts, "decision") or title.id
    facts = facts | {"decision": [said for said in facts.get("decision", ()) if said != text]}
    replaced = re.findall(r"(?i)\bsupersedes (.+)", "\n".join(facts.get("status", ())))
    return Decision(
        id=first(facts, "id").strip("`*") or title.id or title_slug(f"{title.date} {text}"),
        title=text,
        why="\n\n".join(next(filter(None, map(facts.get, _REASONS)), [])),
        rejected=tuple(facts.get("rejected", ())),
        applies_to=tuple(glob for said in facts.get("applies_to", ()) for glob in _globs(said)),
        supersedes=tuple(i for said in facts.get("supersedes", []) + replaced for i in _ids(said)),
        superseded=_is_superseded(text, facts),
        line=line,
        end=end,
    )


def first(facts: LabelledText, key: str) -> str:
    """The first text under `key`, or ""."""
    return next(iter(facts.get(key, ())), "")


def says_superseded(status: str) -> bool:
    """Whether a status opens with a word such as "Superseded"."""
    words = f" {normalize_heading(status[:40])} "
    return any(contains(words[: len(word) + 2], word) for word in phrases("superseded"))


def _is_superseded(title: str, facts: LabelledText) -> bool:
    notes = facts.get("status", [])
    if "id" not in facts:  # a title that we wrote is only ever text
        notes = notes + re.findall(r"[(\[]([^()\[\]]{1,60})[)\]]$", title)
        if title.startswith("~~"):
            return True
    has_successor = not all(map(is_nothing, facts.get("superseded_by", ())))
    return has_successor or any(map(says_superseded, notes))


def _globs(text: str) -> list[str]:
    words = (word.strip() for word in text.split(","))
    paths = (word for word in words if " " not in word and set(word.rstrip(".")) & set("/*."))
    return code_spans(text) or [path for path in paths if not is_nothing(path)]


def _ids(text: str) -> list[str]:
    if links := re.findall(r"\]\(([^()\s]{1,200}\.md)\)", text):
        return [file_id(link) for link in links]
    words = [word.strip("` ") for word in text.split(",")]
    if all(word and " " not in word for word in words):
        return [word for word in words if not is_nothing(word)]
    return re.findall(rf"\b(?:{ID})", text[:500]) or [text]


@cache
def _keys() -> dict[str, str]:
    return {label: key for key in reversed(_KEYS) for label in phrases(f"entry.{key}")}


# Decisions without headings: bullets, table rows, and paragraphs that open with an id.


_BOLD_TITLE = r"\*\*(.{1,300}?)\*\*"
_FIRST_CLAUSE = (
    r"(.{1,300}?)(?=: | [—–-] |：|\. |。|[,;]? \(?(?:because|since|so that|to avoid|so) )"
)


def listed_entries(document: Document, parts: Sequence[Node]) -> Iterator[DecisionEntry]:
    """The decisions among `parts`, none of which is a heading."""
    openers = _openers(parts)
    for opener, *rest in _runs(parts, openers):
        if opener.block.kind == "table":
            yield from _rows(opener)
        elif opener in openers and (entry := _listed_entry(document, opener, rest)):
            yield entry


def _openers(parts: Sequence[Node]) -> set[Node]:
    """The parts that may open a decision. One paragraph alone in bold is only emphasis."""
    every = [*parts, *(child for part in parts if part.shape == "label" for child in part.parts)]
    sure = set(filter(_opens_entry, every))
    bold = set(filter(_has_bold_title, parts))
    return sure | bold if len(bold) > 1 and all(p.shape == "bullet" for p in sure) else sure


def _opens_entry(part: Node) -> bool:
    if part.shape in ("label", "banner"):
        return key_of(part.name) == "decision" or split_title(part.name).is_marked
    if part.block.kind == "paragraph":
        return bool(re.match(rf"\*\*(?:{ID})|(?:{ID}) [—–-] ", part.block.text))
    return part.shape == "bullet"


def _has_bold_title(part: Node) -> bool:
    """Above plain bullets it is a category, and with a colon it is a label."""
    if part.block.kind != "paragraph" or key_of(part.name):
        return False
    is_category = part.parts and part.parts[0].shape == "bullet" and not key_of(part.parts[0].name)
    return not is_category and bool(
        re.match(r"\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])", part.block.text)
    )


def _runs(parts: Sequence[Node], openers: set[Node]) -> list[list[Node]]:
    """Each part that may open a decision, with the parts that go on with it."""
    runs: list[list[Node]] = []
    for part in parts:
        if runs and runs[-1][0] in openers and _goes_on(runs[-1], part, part in openers):
            runs[-1].append(part)
        elif part.shape == "label" and part not in openers:
            runs += [[child] for child in part.parts]
        elif key_of(part.name) in ("", "decision"):
            runs.append([part])
    return runs


def _goes_on(run: list[Node], part: Node, may_open: bool) -> bool:
    key, is_bullet = key_of(part.name), run[0].shape == "bullet"
    if key == "decision":
        return not is_bullet and all(key_of(each.name) != key for each in run)
    is_prose = part.shape == "text" and part.block.kind == "paragraph" and not may_open
    return bool(key) or (is_prose and not is_bullet)


def _listed_entry(document: Document, part: Node, rest: list[Node]) -> DecisionEntry | None:
    opening, *more = document.lines[part.line - 1 : part.head.end]
    raw = " ".join(map(str.strip, [opening[document.columns(part.block)[0] :], *more]))
    raw = part.name if part.block.kind == "tag" else raw
    if not raw or is_filler(raw):
        return None
    facts = gather(document, [*part.parts, *rest])
    if "id" in facts:
        title = Title(cell_text(raw[2:-2] if raw[:2] == raw[-2:] == "**" else raw))
    else:
        title, reason = _sentence(raw)
        facts[""] = [reason] * bool(reason) + facts.get("", [])
    is_sure = title.is_marked or not DECISION_LABELS.isdisjoint([*facts, key_of(part.name)])
    return DecisionEntry(decision(title, facts, part.line, [part, *rest][-1].end), part, is_sure)


def _sentence(raw: str) -> tuple[Title, str]:
    """Cut a one-line decision into its title and its reason."""
    title = split_title(raw)
    text = title.text
    if (label := find_label(text)) and key_of(label.name) == "decision":
        text = text[label.value :]
    if raw.startswith("**") and text.count("**") % 2:  # the id was inside the emphasis
        text = f"**{text}"
    if cut := re.match(_BOLD_TITLE, text) or re.match(_FIRST_CLAUSE, text):
        return title._replace(text=cut[1].strip(" .:：")), text[cut.end() :].lstrip(" .。:：,;—–-")
    return title._replace(text=text), ""


def column_keys(header: Block) -> list[str]:
    """Which part of a decision each column of a table holds."""
    return ["id" if cell == "#" else key_of(cell.partition("/")[0]) for cell in header.cells]


def _rows(part: Node) -> Iterator[DecisionEntry]:
    header, *rows = part.block.children
    keys = column_keys(header)
    is_sure = not {"decision", "why"}.isdisjoint(keys) or {"id", "title"} <= set(keys)
    is_index = "id" in keys and not {"date", "status"}.isdisjoint(keys)
    if not (is_sure or is_index) or keys[0] in ("other", "rejected"):  # or it compares options
        return
    for row in rows:
        facts = _row_facts(keys, row)
        text = first(facts, "") if {"title", "decision"}.isdisjoint(keys) else ""
        found = decision(Title(text, date=first(facts, "date")), facts, row.line, row.end)
        if found.title and ("id" in facts or not is_filler(found.title)):
            yield DecisionEntry(found, part, is_sure)


def _row_facts(keys: list[str], row: Block) -> LabelledText:
    """A further line in a cell may have a label of its own."""
    facts: LabelledText = {}
    for key, cell in zip(keys, row.cells, strict=True):
        for number, line in enumerate(cell_lines(cell)):
            label = find_label(line) if number else None
            if label and (own := key_of(label.name)):
                facts.setdefault(own, []).append(cell_text(line[label.value :]))
            else:
                facts.setdefault(key, []).append(cell_text(line))
    return facts


# Telling the decisions of a log from its categories, its index and its template.


def find_entries(
    document: Document, parts: Sequence[Node], is_log: bool = True
) -> list[DecisionEntry]:
    """The decisions among `parts`."""
    headed = list(_headed(document, [part for part in parts if part.is_section]))
    listed = listed_entries(document, [part for part in parts if not part.is_section])
    # Above a log's headings, plain bullets are an introduction, and a table may be an index.
    entries = [*(entry for entry in listed if entry.is_sure or not (headed and is_log)), *headed]
    numbered = {entry.part for entry in headed if split_title(entry.part.name).is_numbered}
    if len(numbered) * 3 > len(headed) * 2:  # the rest are appendices
        entries = [entry for entry in entries if entry.is_sure or entry.part in numbered]
    in_full = {name for entry in entries if not entry.is_row for name in entry.decision[:2]}
    return [each for each in entries if not each.is_row or in_full.isdisjoint(each.decision[:2])]


def _headed(document: Document, headings: list[Node]) -> Iterator[DecisionEntry]:
    titles = {part: split_title(part.name) for part in headings if "id" not in _heading_keys(part)}
    numbered = sum(title.is_numbered for title in titles.values())
    uses = Counter(name for part in titles for name in _subheadings(part))
    for part in headings:
        title = titles.get(part)
        if title and _is_aside(part, title):
            continue
        if not title or (title.text and _follows_form(part, uses)):
            yield _entry(document, part)
        else:
            # Where most headings have a number or a date, one without has to prove itself.
            is_odd = numbered * 2 > len(titles) or bool(numbered and key_of(part.name))
            yield from _under(document, part, title, is_odd and not title.is_numbered)


def _subheadings(part: Node) -> set[str]:
    """The names of those that are no decision and no list of them."""
    sections = (child for child in part.parts if child.is_section and not _is_list(child))
    return {child.name for child in sections if not _heading_keys(child)}


def _follows_form(part: Node, uses: Counter[str]) -> bool:
    """Subheadings that come again under the next heading are parts of a decision, in any words."""
    repeated = sum(uses[name] > 1 for name in _subheadings(part))
    sections = [child for child in part.parts if child.is_section]
    is_plain = not any(split_title(child.name).id for child in sections)
    return is_plain and repeated > 1 and repeated * 2 > len(sections)


def _under(document: Document, part: Node, title: Title, is_odd: bool) -> list[DecisionEntry]:
    """The decisions that a heading groups, or else the one that it opens."""
    if grouped := _grouped(document, part, title):
        if says_superseded(part.name):
            return [e._replace(decision=e.decision._replace(superseded=True)) for e in grouped]
        meaning = None if title.is_numbered else FieldMatcher(NO_NAMES).meaning(part.name)
        if meaning and meaning.field in ("pending", "next"):  # these are yet to be decided
            return [entry for entry in grouped if entry.part.is_section and _decides(entry.part)]
        if not is_odd:
            return grouped
        return [e for e in grouped if not e.is_row and (e.is_sure or _is_list(part))]
    is_entry = _decides(part) if is_odd else bool(_heading_keys(part)) or not _is_list(part)
    return [_entry(document, part)] if is_entry else []


def _grouped(document: Document, part: Node, title: Title) -> list[DecisionEntry]:
    """The decisions under a heading that is a category or a day, and no decision itself."""
    if title.id and title.text:
        return []
    is_group = _is_list(part) or (title.date and not title.text and not title.id)
    decided = sum(key_of(child.name) == "decision" for child in part.parts)
    if _heading_keys(part) and not (is_group and decided > 1):
        sections = [child for child in part.parts if child.is_section and not key_of(child.name)]
        # Context that is shared by several sections, each with its own reason, decides nothing.
        if sum(map(_decides, sections)) < 2 or _decides(part):
            sections = [each for each in sections if split_title(each.name).id]
        return list(_headed(document, sections))
    inner = find_entries(document, part.parts)
    if is_group or sum(entry.is_sure for entry in inner) * 2 > len(inner):
        return inner
    has_own_text = not all(child.is_section for child in part.parts)
    return [] if has_own_text or title.is_numbered else inner


def _entry(document: Document, part: Node) -> DecisionEntry:
    facts = gather(document, part.parts)
    title = _title(part.name, facts)
    is_sure = title.is_marked or not DECISION_LABELS.isdisjoint(facts)
    return DecisionEntry(decision(title, facts, part.line, part.content_end), part, is_sure)


def _title(raw: str, facts: LabelledText) -> Title:
    if "id" in facts:  # then the heading is all title, unless it repeats the id or its date
        title = split_title(raw) if first(facts, "id").startswith(raw[:10]) else None
        return title if title and title.is_marked and title.text else Title(cell_text(raw))
    title = split_title(raw)
    label = find_label(title.text)
    if label and key_of(label.name) == "decision" and title.text[label.value :]:
        return title._replace(text=title.text[label.value :])
    return title


def _heading_keys(part: Node) -> set[str]:
    return {key_of(child.name) for child in part.parts} & DECISION_LABELS


def _decides(part: Node) -> bool:
    return not _heading_keys(part).isdisjoint(("why", "decision"))


def _is_list(part: Node) -> bool:
    """Whether the name is one like "Decisions" or "Superseded"."""
    name = normalize_heading(part.name.partition("(")[0])
    return part.shape == "tag" or any(
        name in phrases(k) for k in ("log", "decisions", "superseded")
    )


def _is_aside(part: Node, title: Title) -> bool:
    opening = part.name.partition("]")[0]
    if is_placeholder(title.text) or (opening[:1] == "[" and key_of(opening) == "date"):
        return True
    if title.is_marked:  # "ADR-4: A new template engine" is a decision
        return title.text.lstrip("[(").startswith("YYYY")
    name = normalize_heading(title.text.partition("(")[0])
    is_known = name in phrases("aside") or suggests("aside~", name)
    return is_template(part.name) or (is_known and not _decides(part))


# Decision logs and ADR files, read into `Decision`s.


def read_decisions(text: str) -> tuple[Decision, ...]:
    """The entries of a decision log."""
    return tuple(entry.decision for entry in log_entries(parse(text)))


def log_entries(document: Document) -> list[DecisionEntry]:
    """The entries of a decision log, with the parts that hold them."""
    parts = outline(document, document.blocks)
    headings = [part for part in parts if part.shape == "heading"]
    if headings and headings[0].rank == 1 and not split_title(headings[0].name).id:
        keys = {key_of(child.name) for child in headings[0].parts}
        if len(headings) == 1 or not keys & {"why", "id"}:  # it is the title of the file
            position = parts.index(headings[0])
            parts[: position + 1] = headings[0].parts
    return find_entries(document, parts)


def read_adr(text: str, file_name: str) -> Decision | None:
    """The decision in one file of an ADR folder; None if the file has no title."""
    document = parse(text)
    parts = outline(document, document.blocks)
    headings = [part for part in parts if part.shape == "heading"]
    heading = next((part for part in headings if part.rank == 1 or not key_of(part.name)), None)
    body = [*heading.parts, *parts[parts.index(heading) + 1 :]] if heading else parts
    keys = {key_of(key.name): [item.text for item in key.items] for key in front_matter(document)}
    facts = {name: texts for name, texts in keys.items() if name} | gather(document, body)
    if not (raw := heading.name if heading else first(facts, "title")):
        return None
    title = split_title(raw)
    if first(facts, "id") not in ("", title.id) and not title.number:
        title = Title(cell_text(raw))
    title = title._replace(id=title.id or file_id(file_name))
    found = decision(title, facts, heading.line if heading else 1, parts[-1].end)
    return found._replace(id=found.id if first(facts, "id") else title.id)
