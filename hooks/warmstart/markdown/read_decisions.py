"""Parse decision logs and ADR files into `Decision` records.

A decision may be a heading, a bullet, a table row, or a paragraph that opens with an id or a bold
title. Most of this module tells decisions from a log's categories, index and template.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from warmstart.markdown.document import Block, Document, cell_lines, cell_text, parse_document
from warmstart.markdown.headings import (
    ID_PATTERN,
    NO_FIELD_NAMES,
    FieldMatcher,
    Title,
    id_from_file_name,
    is_newest_first,
    parse_timestamps,
    split_title,
    title_slug,
)
from warmstart.markdown.inline import code_spans, find_label
from warmstart.markdown.model import Decision
from warmstart.markdown.outline import Node, build_outline, front_matter, label_value, plain_items
from warmstart.markdown.vocabulary import (
    contains_phrase,
    has_hint,
    is_filler,
    is_nothing,
    is_placeholder,
    is_template,
    normalize_heading,
    normalize_name,
    phrases,
)

# The label that warmstart writes for each key.
LABELS = {
    "id": "Id", "why": "Why", "rejected": "Rejected", "applies_to": "Applies to",
    "forbids": "Forbids", "keeps": "Keeps", "frozen": "Frozen", "supersedes": "Supersedes",
    "status": "Status", "amendment": "Amendment", "existing": "Existing violations",
}  # fmt: skip
# Only a decision has labels with these keys.
_DECISION_ONLY_KEYS = {"id", "why", "decision", "context", "rejected", "status"}
_CANONICAL_KEYS = {label: key for key, label in LABELS.items()}
_KEYS = (*LABELS, "title", "decision", "context", "scope", "superseded_by", "date", "other", "meta")
_REASON_KEYS = ("why", "context", "", "decision", "other")  # the first present is the reason

_BOLD_TITLE = r"\*\*(.{1,300}?)\*\*"
_FIRST_CLAUSE = (
    r"(.{1,300}?)(?=: | [—–-] |：|\. |。|[,;]? \(?(?:because|since|so that|to avoid|so) )"
)
# Without backticks, a slash alone does not make a path: "CI/CD".
_PATH = r"`(?!/)[^`]*[/*.][^`(]*`|[^`]*(?:/\**|\.[a-z]\w*)"

LabelledText = dict[str, list[str]]  # the texts under each key; "" is for unlabelled text


class DecisionEntry(NamedTuple):
    """Hold a decision, and the outline node or table that contains it."""

    decision: Decision
    node: Node
    is_certain: bool = True  # it has an id, a date or labels, and is not just any bullet or heading
    rest: Sequence[Node] = ()  # the nodes after `node` that continue the entry
    remark: str = ""  # what follows the title on its line, unless that is the reason

    @property
    def is_row(self) -> bool:
        """Return whether the decision is a row of a table."""
        return self.node.block.kind == "table"


def read_decisions(text: str) -> tuple[Decision, ...]:
    """Return the decisions of a log."""
    return tuple(entry.decision for entry in decision_log_entries(parse_document(text)))


def read_decisions_in_order(text: str) -> tuple[Decision, ...]:
    """Return the decisions of a log, oldest first, whichever way it runs."""
    document = parse_document(text)
    entries = decision_log_entries(document)
    step = -1 if lists_newest_first(document, entries) else 1
    return tuple(entry.decision for entry in entries[::step])


def lists_newest_first(document: Document, entries: Sequence[DecisionEntry]) -> bool:
    """Return whether a log runs newest first: by its dates, its numbers or its introduction."""
    titles, numbers = [], []
    for entry in entries:
        decision = entry.decision
        lines = document.lines[decision.line - 1 : decision.end][:5]
        dated = [line for line in lines if re.match(r"(?i)\W*date\b", line)]
        titles.append(" ".join([lines[0][:120], decision.id, *dated]))
        number = split_title(entry.node.name).number or explicit_id(decision)
        found = re.fullmatch(r"(?:\D{0,20}|\D{1,8}\d-)(\d{1,5})", number)
        numbers.append(int(found[1]) if found else 0)
    opening = " ".join(document.lines[: entries[0].decision.line - 1] if entries else ())
    return is_newest_first(parse_timestamps(titles), numbers, opening)


def explicit_id(decision: Decision) -> str:
    """Return the decision's id, or "" if that was only made from its title."""
    return "" if decision.id == title_slug(decision.title) else decision.id


def read_adr(text: str, file_name: str) -> Decision | None:
    """Return the decision in one file of an ADR folder, or None if the file has no title."""
    document = parse_document(text)
    nodes = build_outline(document, document.blocks)
    headings = [node for node in nodes if node.kind == "heading"]
    heading = next((node for node in headings if node.rank == 1 or not node_key(node)), None)
    body = [*heading.children, *nodes[nodes.index(heading) + 1 :]] if heading else nodes
    metadata = {
        decision_label_key(key.name): [item.text for item in key.items]
        for key in front_matter(document)
    }
    metadata.pop("", None)
    labelled = metadata | _collect_labelled(document, body)
    if not (raw := heading.name if heading else _first_text(labelled, "title")):
        return None
    title = split_title(raw)
    if _first_text(labelled, "id") not in ("", title.id) and not title.number:
        title = Title(cell_text(raw))
    title = title._replace(id=title.id or id_from_file_name(file_name))
    adr = _build_decision(title, labelled, heading.line if heading else 1, nodes[-1].end)
    return adr._replace(id=adr.id if _first_text(labelled, "id") else title.id)


def decision_log_entries(document: Document) -> list[DecisionEntry]:
    """Return the decisions of a log, with the nodes that hold them."""
    nodes = build_outline(document, document.blocks)
    headings = [node for node in nodes if node.kind == "heading"]
    if headings and headings[0].rank == 1 and not split_title(headings[0].name).id:
        keys = {node_key(child) for child in headings[0].children}
        if len(headings) == 1 or not keys & {"why", "id"}:  # it is the title of the file
            position = nodes.index(headings[0])
            nodes[: position + 1] = headings[0].children
    return find_decision_entries(document, nodes)


def find_decision_entries(
    document: Document, nodes: Sequence[Node], is_log: bool = True
) -> list[DecisionEntry]:
    """Return the decisions among `nodes`."""
    headed = list(_heading_entries(document, [node for node in nodes if node.is_section]))
    listed = _listed_entries(document, [node for node in nodes if not node.is_section])
    # Above a log's headings, plain bullets are an introduction, and a table may be an index.
    entries = [*(entry for entry in listed if entry.is_certain or not (headed and is_log)), *headed]
    numbered = {entry.node for entry in headed if split_title(entry.node.name).is_numbered}
    if len(numbered) * 3 > len(headed) * 2:  # the rest are appendices
        entries = [entry for entry in entries if entry.is_certain or entry.node in numbered]
    return _without_index_rows(entries)


def decision_label_key(label: str) -> str:
    """Return the key that `label` stands for, such as "why" or "status", or "" for none."""
    if not label or len(label) > 80:
        return ""
    if label in _CANONICAL_KEYS:
        return _CANONICAL_KEYS[label]
    return _keys_by_label().get(normalize_name(label), "")


def node_key(node: Node) -> str:
    """Return the key that a node's heading or label stands for, or "" for none."""
    return decision_label_key(node.name)


@cache
def _keys_by_label() -> dict[str, str]:
    return {label: key for key in reversed(_KEYS) for label in phrases(f"entry.{key}")}


def column_keys(header: Block) -> list[str]:
    """Return the key of each column of a table of decisions."""
    return [
        "id" if cell == "#" else decision_label_key(cell.partition("/")[0]) for cell in header.cells
    ]


def entry_details(document: Document, entry: DecisionEntry) -> str:
    """Return the Markdown of an entry that none of its decision's fields was read from."""
    decision, node = entry.decision, entry.node
    read = {*LABELS, "superseded_by"}
    if entry.is_row:
        header, *rows = node.block.children
        cells = next(row.cells for row in rows if row.line == decision.line)
        columns = zip(column_keys(header), header.cells, map(cell_text, cells), strict=True)
        return "\n".join(
            f"- {name}: {text}"
            for key, name, text in columns
            if key not in read and text not in ("", decision.title, decision.why)
        )
    keys = {part: node_key(part) for part in (*node.children, *entry.rest)}
    reason_keys = [key for key in _REASON_KEYS if key in keys.values()]
    read.update(reason_keys[:1])
    read_lines = {n for part in keys if keys[part] in read for n in range(part.line, part.end + 1)}
    numbers = (n for n in range(node.head.end + 1, decision.end + 1) if n not in read_lines)
    unread = textwrap.dedent("\n".join(document.source[n - 1] for n in numbers)).strip("\n")
    return "\n\n".join(filter(None, (entry.remark, unread)))


def _without_index_rows(entries: list[DecisionEntry]) -> list[DecisionEntry]:
    """Drop the table rows that repeat the id or title of a decision that is written in full."""
    in_full = [entry.decision for entry in entries if not entry.is_row]
    names = {name for full in in_full for name in (full.id, full.title)}
    return [
        entry
        for entry in entries
        if not entry.is_row or names.isdisjoint((entry.decision.id, entry.decision.title))
    ]


def _collect_labelled(document: Document, nodes: Iterable[Node]) -> LabelledText:
    """Return the texts under `nodes`, by the key of their label."""
    labelled: LabelledText = {}
    for node in nodes:
        for key, text in _labelled_texts(document, node):
            labelled.setdefault(key, []).append(text)
    return labelled


def _labelled_texts(document: Document, node: Node) -> Iterator[tuple[str, str]]:
    key = node_key(node)
    if not key:
        yield from (("", item.text) for item in plain_items(document, [node]))
    elif node.kind == "bullet" and node.label and label_value(document, node):
        indent = document.indent(node.block)
        yield key, document.text(node.line, node.end, node.label.value_start, indent)
    else:
        yield from ((key, item.text) for item in label_value(document, node))
        unlabelled = [child for child in node.children if not _has_own_key(child)]
        yield from ((key, item.text) for item in plain_items(document, unlabelled))
        for child in filter(_has_own_key, node.children):
            yield from _labelled_texts(document, child)


def _has_own_key(node: Node) -> bool:
    """Return whether a label such as "Rejected:" overrides the heading that it is under."""
    return node.kind != "bullet" and node_key(node) in LABELS


def _build_decision(title: Title, labelled: LabelledText, line: int, end: int) -> Decision:
    """Build a decision from its title and its labelled texts."""
    labelled_title = _first_text(labelled, "title") or _first_text(labelled, "decision")
    text = title.text or labelled_title or title.id
    statements = [other for other in labelled.get("decision", ()) if other != text]
    labelled = labelled | {"decision": statements}
    in_status = re.findall(r"(?i)\bsupersedes (.+)", "\n".join(labelled.get("status", ())))
    supersedes = labelled.get("supersedes", []) + in_status
    amendment = _first_text(labelled, "amendment")
    written_id = _first_text(labelled, "id").strip("`*") or title.id
    return Decision(
        id=written_id or title_slug(f"{title.date} {text}"),
        title=text,
        why="\n\n".join(next(filter(None, map(labelled.get, _REASON_KEYS)), [])),
        rejected=tuple(labelled.get("rejected", ())),
        applies_to=tuple(_governed_globs(labelled)),
        supersedes=tuple(old_id for listed in supersedes for old_id in _parse_ids(listed)),
        superseded=_is_superseded(text, labelled),
        line=line,
        end=end,
        forbids=_parse_literals(labelled.get("forbids", ())),
        keeps=_parse_literals(labelled.get("keeps", ())),
        frozen=bool(re.match(r"(?i)\W*(?:yes|true)\b", _first_text(labelled, "frozen"))),
        amendment=int(amendment) if re.fullmatch("[0-9]{1,6}", amendment) else 0,
        existing=tuple(code_spans(_first_text(labelled, "existing"))),
    )


def _first_text(labelled: LabelledText, key: str) -> str:
    """Return the first text under `key`, or ""."""
    return next(iter(labelled.get(key, ())), "")


def _starts_with_superseded(status: str) -> bool:
    """Return whether a status opens with a word such as "Superseded"."""
    padded = f" {normalize_heading(status[:40])} "
    return any(
        contains_phrase(padded[: len(phrase) + 2], phrase) for phrase in phrases("superseded")
    )


def _is_superseded(title: str, labelled: LabelledText) -> bool:
    notes = labelled.get("status", [])
    if "id" not in labelled:  # a title that we wrote is only ever text
        notes = notes + re.findall(r"[(\[]([^()\[\]]{1,60})[)\]]$", title)
        notes += re.findall(r" [·|—–-] \W*(\w+(?: by .*)?)\W*$", title)
        if title.startswith("~~"):
            return True
    has_successor = not all(map(is_nothing, labelled.get("superseded_by", ())))
    return has_successor or any(map(_starts_with_superseded, notes))


def _governed_globs(labelled: LabelledText) -> list[str]:
    """Return the globs that a decision applies to.

    A label such as "Scope" usually has prose, so it counts only if it lists nothing but paths.
    """
    if "applies_to" in labelled:
        return [glob for listed in labelled["applies_to"] for glob in _parse_globs(listed)]
    listed = re.sub(r" \([^()]*\)| and\b|[,;]", " ", " ".join(labelled.get("scope", ())))
    words = listed.removesuffix(".").split()
    is_list = all(re.fullmatch(_PATH, word) for word in words)
    return [word.strip("`") for word in words] if is_list else []


def _parse_globs(text: str) -> list[str]:
    words = (word.strip() for word in text.split(","))
    paths = (word for word in words if " " not in word and set(word.rstrip(".")) & set("/*."))
    return code_spans(text) or [path for path in paths if not is_nothing(path)]


def _parse_literals(texts: Iterable[str]) -> tuple[str, ...]:
    """Return each text's code spans, or else the quoted strings that it lists, or the text."""
    literals: list[str] = []
    for text in texts:
        quoted = re.fullmatch(r"""(["'])(.+)\1""", text)
        plain = re.split(f"{quoted[1]}, ?{quoted[1]}", quoted[2]) if quoted else [text]
        literals += code_spans(text) or ([] if is_filler(text) else plain)
    return tuple(filter(str.strip, literals))


def _parse_ids(text: str) -> list[str]:
    if links := re.findall(r"\]\(([^()\s]{1,200}\.md)\)", text):
        return [id_from_file_name(link) for link in links]
    words = [word.strip("` ") for word in text.split(",")]
    if all(word and " " not in word for word in words):
        return [word for word in words if not is_nothing(word)]
    return re.findall(rf"\b(?:{ID_PATTERN})", text[:500]) or [text]


def _listed_entries(document: Document, nodes: Sequence[Node]) -> Iterator[DecisionEntry]:
    """Yield the decisions written as bullets, table rows or paragraphs among `nodes`."""
    openers = _openers(nodes)
    for opener, *rest in _group_by_opener(nodes, openers):
        if opener.block.kind == "table":
            yield from _table_entries(opener)
        elif opener in openers and (entry := _listed_entry(document, opener, rest)):
            yield entry


def _openers(nodes: Sequence[Node]) -> set[Node]:
    """Return the nodes that may open a decision. A single bold paragraph is only emphasis."""
    under_labels = [child for node in nodes if node.kind == "label" for child in node.children]
    openers = set(filter(_opens_entry, [*nodes, *under_labels]))
    bold = set(filter(_has_bold_title, nodes))
    if len(bold) > 1 and all(node.kind == "bullet" for node in openers):
        return openers | bold
    return openers


def _opens_entry(node: Node) -> bool:
    if node.kind in ("label", "banner"):
        return node_key(node) == "decision" or split_title(node.name).has_id_or_date
    if node.block.kind == "paragraph":
        return bool(re.match(rf"\*\*(?:{ID_PATTERN})|(?:{ID_PATTERN}) [—–-] ", node.block.text))
    return node.kind == "bullet"


def _has_bold_title(node: Node) -> bool:
    """Return whether a paragraph opens with bold text that is neither a category nor a label."""
    if node.block.kind != "paragraph" or node_key(node):
        return False
    if node.children and node.children[0].kind == "bullet" and not node_key(node.children[0]):
        return False  # a category
    return bool(re.match(r"\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])", node.block.text))


def _group_by_opener(nodes: Sequence[Node], openers: set[Node]) -> list[list[Node]]:
    """Group each node that may open a decision with the nodes that continue it."""
    groups: list[list[Node]] = []
    for node in nodes:
        in_entry = groups and groups[-1][0] in openers
        if in_entry and _continues_entry(groups[-1], node, node in openers):
            groups[-1].append(node)
        elif node.kind == "label" and node not in openers:
            groups += [[child] for child in node.children]
        elif node_key(node) in ("", "decision"):
            groups.append([node])
    return groups


def _continues_entry(group: list[Node], node: Node, may_open: bool) -> bool:
    key, is_bullet = node_key(node), group[0].kind == "bullet"
    if key == "decision":
        return not is_bullet and all(node_key(member) != key for member in group)
    is_prose = node.kind == "text" and node.block.kind == "paragraph" and not may_open
    return bool(key) or (is_prose and not is_bullet)


def _listed_entry(document: Document, node: Node, rest: list[Node]) -> DecisionEntry | None:
    lines = [document.first_line(node.block), *document.lines[node.line : node.head.end]]
    raw = node.name if node.block.kind == "tag" else " ".join(map(str.strip, lines))
    if not raw or is_filler(raw):
        return None
    labelled = _collect_labelled(document, [*node.children, *rest])
    if "id" in labelled:
        title, reason = Title(cell_text(raw[2:-2] if raw[:2] == raw[-2:] == "**" else raw)), ""
    else:
        title, reason = _split_sentence(raw)
        if reason:
            labelled.setdefault("", []).insert(0, reason)
    is_certain = _is_certain(title, [*labelled, node_key(node)])
    end = rest[-1].end if rest else node.end
    decision = _build_decision(title, labelled, node.line, end)
    return DecisionEntry(decision, node, is_certain, rest, "" if reason in decision.why else reason)


def _split_sentence(raw: str) -> tuple[Title, str]:
    """Split a one-line decision into its title and its reason."""
    title = split_title(raw)
    text = _without_decision_label(title.text)
    if raw.startswith("**") and text.count("**") % 2:  # the id was inside the emphasis
        text = f"**{text}"
    if match := re.match(_BOLD_TITLE, text) or re.match(_FIRST_CLAUSE, text):
        reason = text[match.end() :].lstrip(" .。:：,;—–-")
        return title._replace(text=match[1].strip(" .:：")), reason
    return title._replace(text=text), ""


def _table_entries(node: Node) -> Iterator[DecisionEntry]:
    """Yield a decision for each row, unless the table is about something else."""
    header, *rows = node.block.children
    keys = column_keys(header)
    is_certain = not {"decision", "why"}.isdisjoint(keys) or {"id", "title"} <= set(keys)
    is_index = "id" in keys and not {"date", "status"}.isdisjoint(keys)
    if not (is_certain or is_index) or keys[0] in ("other", "rejected"):  # or it compares options
        return
    for row in rows:
        labelled = _row_texts(keys, row)
        text = _first_text(labelled, "") if {"title", "decision"}.isdisjoint(keys) else ""
        title = Title(text, date=_first_text(labelled, "date"))
        decision = _build_decision(title, labelled, row.line, row.end)
        if decision.title and ("id" in labelled or not is_filler(decision.title)):
            yield DecisionEntry(decision, node, is_certain)


def _row_texts(keys: list[str], row: Block) -> LabelledText:
    """Return a row's texts by key. A cell's later lines may have labels of their own."""
    labelled: LabelledText = {}
    for key, cell in zip(keys, row.cells, strict=True):
        for number, line in enumerate(cell_lines(cell)):
            label = find_label(line) if number else None
            if label and (own_key := decision_label_key(label.name)):
                labelled.setdefault(own_key, []).append(cell_text(line[label.value_start :]))
            else:
                labelled.setdefault(key, []).append(cell_text(line))
    return labelled


def _heading_entries(document: Document, headings: list[Node]) -> Iterator[DecisionEntry]:
    """Yield the decisions that `headings` open or contain."""
    titles = {node: split_title(node.name) for node in headings if "id" not in _child_keys(node)}
    numbered = sum(title.is_numbered for title in titles.values())
    subheading_counts = Counter(name for node in titles for name in _subheadings(node))
    for node in headings:
        title = titles.get(node)
        if title and _is_template_or_aside(node, title):
            continue
        if not title or (title.text and _repeats_subheadings(node, subheading_counts)):
            yield _heading_entry(document, node)
        else:
            # Where most headings have a number or a date, one without needs a reason or a decision.
            expects_number = numbered * 2 > len(titles) or bool(numbered and node_key(node))
            needs_evidence = expects_number and not title.is_numbered
            yield from _entries_under(document, node, title, needs_evidence)


def _subheadings(node: Node) -> set[str]:
    """Return the names of the subheadings that are neither decisions nor lists of decisions."""
    sections = (child for child in node.children if child.is_section and not _child_keys(child))
    return {child.name for child in sections if not _names_decision_list(child)}


def _repeats_subheadings(node: Node, subheading_counts: Counter[str]) -> bool:
    """Return whether most subheadings recur under other headings, as a decision's sections do."""
    repeated = sum(subheading_counts[name] > 1 for name in _subheadings(node))
    sections = [child for child in node.children if child.is_section]
    has_no_ids = not any(split_title(child.name).id for child in sections)
    return has_no_ids and repeated > 1 and repeated * 2 > len(sections)


def _entries_under(
    document: Document, node: Node, title: Title, needs_evidence: bool
) -> list[DecisionEntry]:
    """Return the decisions that a heading groups, or else the one that it opens."""
    members = _category_entries(document, node, title)
    if not members:
        if needs_evidence:
            is_entry = _has_why_or_decision(node)
        else:
            is_entry = bool(_child_keys(node)) or not _names_decision_list(node)
        return [_heading_entry(document, node)] if is_entry else []
    if _starts_with_superseded(node.name):
        return [each._replace(decision=each.decision._replace(superseded=True)) for each in members]
    match = None if title.is_numbered else FieldMatcher(NO_FIELD_NAMES).match(node.name)
    if match and match.field in ("pending", "next"):  # these are yet to be decided
        sections = (entry for entry in members if entry.node.is_section)
        return [entry for entry in sections if _has_why_or_decision(entry.node)]
    if needs_evidence:
        in_full = (entry for entry in members if not entry.is_row)
        return [entry for entry in in_full if entry.is_certain or _names_decision_list(node)]
    return members


def _category_entries(document: Document, node: Node, title: Title) -> list[DecisionEntry]:
    """Return the decisions under a heading that is a category or a date, not itself a decision."""
    if title.id and title.text:
        return []
    is_group = _names_decision_list(node) or (title.date and not title.text and not title.id)
    decision_labels = sum(node_key(child) == "decision" for child in node.children)
    if _child_keys(node) and not (is_group and decision_labels > 1):
        sections = [child for child in node.children if child.is_section and not node_key(child)]
        # Context that is shared by several sections, each with its own reason, decides nothing.
        if sum(map(_has_why_or_decision, sections)) < 2 or _has_why_or_decision(node):
            sections = [child for child in sections if split_title(child.name).id]
        return list(_heading_entries(document, sections))
    nested = find_decision_entries(document, node.children)
    if is_group or sum(entry.is_certain for entry in nested) * 2 > len(nested):
        return nested
    has_own_text = not all(child.is_section for child in node.children)
    return [] if has_own_text or title.is_numbered else nested


def _heading_entry(document: Document, node: Node) -> DecisionEntry:
    labelled = _collect_labelled(document, node.children)
    title = _heading_title(node.name, labelled)
    decision = _build_decision(title, labelled, node.line, node.content_end)
    return DecisionEntry(decision, node, _is_certain(title, labelled))


def _is_certain(title: Title, keys: Iterable[str]) -> bool:
    return title.has_id_or_date or not _DECISION_ONLY_KEYS.isdisjoint(keys)


def _heading_title(raw: str, labelled: LabelledText) -> Title:
    if "id" in labelled:  # then the heading is all title, unless it repeats the id or its date
        title = split_title(raw) if _first_text(labelled, "id").startswith(raw[:10]) else None
        return title if title and title.has_id_or_date and title.text else Title(cell_text(raw))
    title = split_title(raw)
    return title._replace(text=_without_decision_label(title.text) or title.text)


def _without_decision_label(text: str) -> str:
    label = find_label(text)
    if label and decision_label_key(label.name) == "decision":
        return text[label.value_start :]
    return text


def _child_keys(node: Node) -> set[str]:
    return {node_key(child) for child in node.children} & _DECISION_ONLY_KEYS


def _has_why_or_decision(node: Node) -> bool:
    return not _child_keys(node).isdisjoint(("why", "decision"))


def _names_decision_list(node: Node) -> bool:
    """Return whether the node has a name like "Decisions" or "Superseded"."""
    name = normalize_name(node.name)
    keys = ("log", "decisions", "superseded")
    return node.kind == "tag" or any(name in phrases(key) for key in keys)


def _is_template_or_aside(node: Node, title: Title) -> bool:
    opening = node.name.partition("]")[0]
    if is_placeholder(title.text) or (opening[:1] == "[" and decision_label_key(opening) == "date"):
        return True
    if title.has_id_or_date:  # "ADR-4: A new template engine" is a decision
        return title.text.lstrip("[(").startswith("YYYY")
    name = normalize_name(title.text)
    is_known = name in phrases("aside") or has_hint("aside~", name)
    return is_template(node.name) or (is_known and not _has_why_or_decision(node))
