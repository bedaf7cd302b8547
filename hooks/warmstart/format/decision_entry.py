"""Read and write a decision's entry: a heading, followed by labelled bullets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile

from warmstart.errors import WarmstartError
from warmstart.format.decision_ids import (
    GENERATED_ID,
    ID_PATTERN,
    Title,
    id_from_file_name,
    split_title,
    title_slug,
)
from warmstart.format.document import (
    Block,
    Document,
    LineEdit,
    apply_edits,
    cell_text,
    insert_after,
    insert_block,
    parse_document,
    strip_comments,
)
from warmstart.format.headings import HEADINGS
from warmstart.format.inline import ESCAPINGS, Escaping, as_code, code_spans, find_label
from warmstart.format.parsed import SWITCHES, TEXT_CHECKS, Decision
from warmstart.format.vocabulary import (
    contains_phrase,
    is_filler,
    is_nothing,
    normalize_heading,
    normalize_name,
    phrases,
)
from warmstart.text.lines import lines_with_endings

# The label that warmstart writes for each key.
LABELS = {
    "id": "Id", "why": "Why", "rejected": "Rejected", "applies_to": "Applies to",
    "forbids": "Forbids", "keeps": "Keeps", "requires": "Requires", "frozen": "Frozen",
    "append_only": "Append only", "pattern": "Pattern", "ruling": "Ruling",
    "supersedes": "Supersedes",
    "status": "Status", "amendment": "Amendment", "existing": "Existing violations",
}  # fmt: skip
_KEYS = (*LABELS, "title", "decision", "context", "scope", "superseded_by", "date", "other", "meta")
BINDING_KEYS = ("id", "applies_to", "forbids", "keeps", "frozen", "supersedes")
_REASON_KEYS = ("why", "context", "", "decision", "other")  # the first present is the reason
_PARTIAL = "(changes only)"  # follows the number of an amendment that is not a whole copy
_YES, _NO = r"(?i)\W*(?:yes|true)\b", r"(?i)\W*(?:no|false)\W*$"
_LINK_DEFINITION = r"\[[^\]]+\]: +\S+(?: +[\"'(].*)?(?:\n|$)"
# Without backticks, a slash alone does not make a path: "CI/CD".
_PATH = r"`(?!/)[^`]*[/*.][^`(]*`|[^`]*(?:/\**|\.[a-z]\w*)"

Labelled = dict[str, list[str]]  # the texts under each key; "" is for text without a label


def read_entries(document: Document, blocks: Sequence[Block]) -> list[Decision]:
    """Return a decision for each heading of the highest level among `blocks`."""
    level = min((block.level for block in blocks if block.level), default=0)
    entries = (read_entry(document, section) for section in sections(blocks, level))
    return [entry for entry in entries if entry]


def read_log(document: Document, is_notes: bool) -> list[Decision]:
    """Return the entries of a decision log. Among a team's notes, each must have its `Id`."""
    entries = (
        read_entry(document, section)
        for section in sections(document.blocks, 2)
        if not is_notes or any(bullet_key(document, b) == "id" for b in _bullets_under(section))
    )
    return [entry for entry in entries if entry]


def has_stray_labels(document: Document, entries: Iterable[Decision]) -> bool:
    """Return whether a file has an id, paths or a check that is not a bullet of `entries`."""
    starts, blocks = {entry.line for entry in entries}, document.blocks
    headings = [index for index, block in enumerate(blocks) if block.level]
    headed = (blocks[start:end] for start, end in pairwise([*headings, len(blocks)]))
    read = {b.line for each in headed if each[0].line in starts for b in _bullets_under(each)}
    names = [block.text for block in blocks if block.level and block.text != HEADINGS["files"]]
    names += [cell for b in blocks if b.kind == "table" for cell in b.children[0].cells]
    for number, line in enumerate(document.lines, 1):
        if number not in read:
            names += re.findall(r"(?:^|<br ?/?>)([^:：】<]{1,40})[:：】]", line)
            names += ["id"] if re.search(GENERATED_ID, line) else []
    return any(name == "#" or label_key(name) in BINDING_KEYS for name in names)


def _bullets_under(section: Sequence[Block]) -> list[Block]:
    """Return the list that directly follows the heading of a section."""
    blocks = (block for block in section[1:] if block.kind != "comment")
    return list(takewhile(lambda block: block.kind == "item", blocks))


def sections(blocks: Sequence[Block], level: int) -> Iterator[Sequence[Block]]:
    """Yield each heading of `level` with the blocks under it, up to the last that has content."""
    starts = [index for index, block in enumerate(blocks) if 0 < block.level <= level]
    for start, end in pairwise([*starts, len(blocks)]):
        while blocks[end - 1].kind in ("rule", "comment"):
            end -= 1
        if blocks[start].level == level:
            yield blocks[start:end]


def read_entry(document: Document, section: Sequence[Block]) -> Decision | None:
    """Return the decision under a heading, or None if the heading is only a placeholder."""
    heading, labelled = section[0], read_labels(document, section[1:])
    title = entry_title(strip_comments(heading.text), labelled)
    entry = build_decision(title, labelled, heading.line, section[-1].end)
    return entry if "id" in labelled or (entry.title and not is_filler(entry.title)) else None


def entry_title(raw: str, labelled: Labelled) -> Title:
    """Split a heading. With an `Id` it is all title, unless it repeats that id or its date."""
    title = split_title(raw)
    if "id" in labelled:
        repeats = (title.id or title.date) and first_text(labelled, "id").startswith(raw[:10])
        return title if repeats and title.text else Title(cell_text(raw))
    label = find_label(title.text)
    if label and label_key(label.name) == "decision":
        return title._replace(text=title.text[label.value_start :] or title.text)
    return title


def label_key(name: str) -> str:
    """Return the key that a label stands for, such as "why" or "status", or "" for none."""
    return _keys_by_label().get(normalize_name(name), "") if len(name) <= 80 else ""


@cache
def _keys_by_label() -> dict[str, str]:
    return {label: key for key in reversed(_KEYS) for label in phrases(f"entry.{key}")}


def bullet_key(document: Document, block: Block) -> str:
    """Return the key of the label that opens a bullet, or "" for any other block."""
    return (
        _label_at(document, block.line, document.column(block))[0] if block.kind == "item" else ""
    )


def read_labels(document: Document, blocks: Iterable[Block]) -> Labelled:
    """Return the texts of `blocks`, by the key of their label or of the subheading above them."""
    labelled: Labelled = {}
    for key, text in _keyed_texts(document, blocks):
        if text:
            labelled.setdefault(key, []).append(text)
    return labelled


def _keyed_texts(document: Document, blocks: Iterable[Block]) -> Iterator[tuple[str, str]]:
    """Yield each text with its key. Nothing has one under a subheading that is no label."""
    level, section_key, list_key = 0, "", ""
    for block in blocks:
        if block.level:
            key, list_key = label_key(document.title(block)), ""
            if not level or block.level <= level or (key and section_key):
                level, section_key = block.level, key
            if key and section_key:
                continue
        if block.kind == "paragraph" and not re.match(_LINK_DEFINITION, block.text):
            keys = _KEYS if not level else LABELS if section_key else ()
            for key, text in _paragraph_texts(document, block, keys):
                yield key or list_key or section_key, text
                list_key = key if not text or text.endswith(":") else ""  # a list may follow
        elif not level and bullet_key(document, block):
            yield from _bullet_texts(document, block)
        elif block.kind not in ("paragraph", "tag"):
            yield from ((list_key or section_key, item.text) for item in document.items(block))


def _bullet_texts(document: Document, bullet: Block) -> Iterator[tuple[str, str]]:
    """Yield the text after a bullet's label, or else each of its sub-bullets."""
    key, column = _label_at(document, bullet.line, document.column(bullet))
    if document.text(bullet.line, bullet.children[0].end, column):
        yield key, document.text(bullet.line, bullet.end, column, document.indent(bullet))
    else:
        yield from ((key, i.text) for child in bullet.children[1:] for i in document.items(child))


def _paragraph_texts(
    document: Document, paragraph: Block, keys: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Split a paragraph at each line that opens with a label, such as a record's `Status:`."""
    starts = {paragraph.line: ("", document.column(paragraph))}
    for number in range(paragraph.line, paragraph.end + 1):
        line = document.lines[number - 1]
        key, column = _label_at(document, number, len(line) - len(line.lstrip()))
        if key in keys:
            starts[number] = key, column
    for start, following in pairwise([*starts, paragraph.end + 1]):
        key, column = starts[start]
        yield key, document.text(start, following - 1, column, document.indent(paragraph))


def _label_at(document: Document, line: int, column: int) -> tuple[str, int]:
    """Return the key of the label at a place, and the column at which its text starts."""
    label = find_label(text := document.lines[line - 1], column)
    if not label:
        return "", column
    key, value = label_key(label.name), text[label.value_start :]
    # Teams also use these words to open a sentence, as in "Pattern: one repository for each table".
    is_prose = key in ("pattern", "ruling") and not (re.match(_YES, value) or re.match(_NO, value))
    return "" if is_prose else key, label.value_start


def build_decision(title: Title, labelled: Labelled, line: int, end: int) -> Decision:
    """Build a decision from its title and its labelled texts."""
    text = title.text or first_text(labelled, "title", "decision") or title.id
    statements = [other for other in labelled.get("decision", ()) if other != text]
    labelled = labelled | {"decision": statements}
    in_status = re.findall(r"(?i)\bsupersedes (.+)", "\n".join(labelled.get("status", ())))
    supersedes = labelled.get("supersedes", []) + in_status
    number, _, remark = " ".join(first_text(labelled, "amendment").split()).partition(" ")
    written_id = first_text(labelled, "id").strip("`*") or title.id
    status = " ".join(first_text(labelled, "status").split())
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
        requires=_parse_literals(labelled.get("requires", ())),
        frozen=_says_yes(labelled, "frozen"),
        append_only=_says_yes(labelled, "append_only"),
        pattern=_says_yes(labelled, "pattern"),
        ruling=_says_yes(labelled, "ruling"),
        amendment=int(number) if number.isdecimal() and len(number) <= 6 else 0,
        existing=tuple(code for text in labelled.get("existing", ()) for code in code_spans(text)),
        is_partial=remark.lower() == _PARTIAL,
        status="" if _opens_with(status, "accepted") or says_superseded(status) else status,
    )


def first_text(labelled: Labelled, *keys: str) -> str:
    """Return the first text under any of `keys`, or ""."""
    return next((text for key in keys for text in labelled.get(key, ())), "")


def _says_yes(labelled: Labelled, key: str) -> bool:
    return any(re.match(_YES, text) for text in labelled.get(key, ()))


def says_superseded(status: str) -> bool:
    """Return whether a status opens with a word such as "Superseded"."""
    return _opens_with(status, "superseded")


def _opens_with(status: str, key: str) -> bool:
    padded = f" {normalize_heading(status[:40])} "
    return any(contains_phrase(padded[: len(word) + 2], word) for word in phrases(key))


def _is_superseded(title: str, labelled: Labelled) -> bool:
    notes = labelled.get("status", [])
    if "id" not in labelled:  # a title that `decide` wrote is only ever text
        notes = notes + re.findall(r"[(\[]([^()\[\]]{1,60})[)\]]$", title)
        notes += re.findall(r" [·|—–-] \W*(\w+(?: by .*)?)\W*$", title)
        if title.startswith("~~"):
            return True
    has_successor = not all(map(is_nothing, labelled.get("superseded_by", ())))
    return has_successor or any(map(says_superseded, notes))


def _governed_globs(labelled: Labelled) -> list[str]:
    """Return the globs under `Applies to`, or else under `Scope` if that lists only paths."""
    if "applies_to" in labelled:
        return [glob for listed in labelled["applies_to"] for glob in _parse_globs(listed)]
    listed = re.sub(r" \([^()]*\)| and\b|[,;]", " ", " ".join(labelled.get("scope", ())))
    words = listed.removesuffix(".").split()
    is_list = all(re.fullmatch(_PATH, word) for word in words)
    return [word.strip("`") for word in words] if is_list else []


def _parse_globs(text: str) -> list[str]:
    words = (word.strip() for word in re.findall(r"(?:\{[^{}]*\}|[^,])+", text))
    paths = (word for word in words if " " not in word and set(word.rstrip(".")) & set("/*."))
    return _unwrapped_spans(text) or [path for path in paths if not is_nothing(path)]


def _parse_literals(texts: Iterable[str]) -> tuple[str, ...]:
    """Return each text's code spans, or else the quoted strings that it lists, or the text."""
    literals: list[str] = []
    for text in texts:
        quoted = re.fullmatch(r"""(["'])(.+)\1""", text)
        plain = re.split(f"{quoted[1]}, ?{quoted[1]}", quoted[2]) if quoted else [text]
        literals += _unwrapped_spans(text) or ([] if is_filler(text) else plain)
    return tuple(filter(str.strip, literals))


def _unwrapped_spans(text: str) -> list[str]:
    """Return the code spans. A line break in one, which a formatter may add, is a space."""
    return code_spans(text.replace("\n", " "))


def _parse_ids(text: str) -> list[str]:
    if links := re.findall(r"\]\(([^()\s]{1,200}\.md)\)", text):
        return [id_from_file_name(link) for link in links]
    words = [word.strip("` \n") for word in text.split(",")]
    if all(word and " " not in word for word in words):
        return [word for word in words if not is_nothing(word)]
    return re.findall(rf"\b(?:{ID_PATTERN})", text[:500]) or [text]


def entry_lines(decision: Decision, level: int) -> list[str]:
    """Return a standard entry, with no more escaping than it needs to read back as `decision`."""
    wanted = _stripped(decision)
    for escaping in ESCAPINGS:
        lines = [f"{'#' * level} {escaping.line(wanted.title)}", "", *_bullets(wanted, escaping)]
        try:
            document = parse_document("\n".join(lines))
        except WarmstartError:  # sub-bullets that are nested too deep
            continue
        entries = read_entries(document, document.blocks)
        if [entry.without_lines._replace(id=wanted.id and entry.id) for entry in entries] == [
            wanted
        ]:
            return lines
    raise WarmstartError(
        "the decision cannot be written so that it reads back the same", "give it in plainer words"
    )


def amend_entry(text: str, entry: Decision, change: Decision, successor: str = "") -> str:
    """Write what `change` says into an entry, and keep its other lines.

    A reason, paths or a status replace the entry's. `successor` is the id of what supersedes it.
    """
    source, above = lines_with_endings(text), entry.line - 1
    # A log may be long, so only the entry is parsed, with the line below it.
    document = parse_document("".join(source[above : entry.end + 1]))
    section = [block for block in document.blocks if above + block.line <= entry.end]
    listed = _bullets_under(section)
    replacing = {"why": change.why, "applies_to": change.applies_to, "status": change.superseded}
    edits = [LineEdit(b.line, b.end) for b in listed if replacing.get(bullet_key(document, b))]
    lines = _bullets(change._replace(id="", amendment=0, is_partial=False, status=""), ESCAPINGS[0])
    lines += [f"- Superseded by: {ESCAPINGS[0].line(successor)}"] if successor else []
    if listed:
        edits.append(insert_after(listed[-1].end, lines))
    else:
        edits.append(insert_block(document, section[0].end, lines))
    moved = (LineEdit(above + line, above + end, new) for line, end, new in edits)
    return apply_edits(text, moved)


def _bullets(decision: Decision, escaping: Escaping) -> list[str]:
    """Return the lines of a labelled bullet for each thing that a decision says."""
    amendment = f"{decision.amendment} {_PARTIAL}" if decision.is_partial else decision.amendment
    facts = [
        ("id", decision.id),
        ("amendment", str(amendment or "")),
        ("status", "Superseded" if decision.superseded else decision.status),
        ("why", decision.why),
        *(("rejected", option) for option in decision.rejected),
        ("applies_to", ", ".join(map(as_code, decision.applies_to))),
        *((key, as_code(text)) for key in TEXT_CHECKS for text in getattr(decision, key)),
        *((key, "yes") for key in SWITCHES if getattr(decision, key)),
        ("existing", ", ".join(map(as_code, decision.existing))),
        *(("supersedes", old_id) for old_id in decision.supersedes),
    ]
    lines = []
    for key, text in facts:
        if text:
            first, *rest = escaping.item(text).split("\n")
            lines += [f"- {LABELS[key]}: {first}", *(line and f"  {line}" for line in rest)]
    return lines


def _stripped(decision: Decision) -> Decision:
    """Strip the whitespace around each text of a decision, and drop empty list items."""

    def strip_all(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, texts)))

    return decision.without_lines._replace(
        shares_id=False,
        status="" if decision.superseded else decision.status,
        title=decision.title.strip(),
        why=decision.why.strip(),
        rejected=strip_all(decision.rejected),
        applies_to=strip_all(decision.applies_to),
        supersedes=strip_all(decision.supersedes),
    )
