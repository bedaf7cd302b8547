"""Telling the decisions of a log from its categories, its index and its template."""

from collections import Counter
from collections.abc import Iterator, Sequence

from warmstart.logbook.document import Document, cell_text
from warmstart.logbook.labels import find_label
from warmstart.logbook.reading.entry import (
    TELLING,
    Entry,
    Facts,
    decision,
    first,
    gather,
    key_of,
    says_superseded,
)
from warmstart.logbook.reading.listed_entries import listed_entries
from warmstart.logbook.reading.names import NO_NAMES, Names
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.reading.titles import Title, split_title
from warmstart.logbook.vocabulary import is_template, phrases, plain, suggests
from warmstart.logbook.wording import is_placeholder


def find_entries(document: Document, parts: Sequence[Part], is_log: bool = True) -> list[Entry]:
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


def _headed(document: Document, headings: list[Part]) -> Iterator[Entry]:
    titles = {part: split_title(part.name) for part in headings if "id" not in _keys(part)}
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


def _subheadings(part: Part) -> set[str]:
    """The names of those that are no decision and no list of them."""
    sections = (child for child in part.parts if child.is_section and not _is_list(child))
    return {child.name for child in sections if not _keys(child)}


def _follows_form(part: Part, uses: Counter[str]) -> bool:
    """Subheadings that come again under the next heading are parts of a decision, in any words."""
    repeated = sum(uses[name] > 1 for name in _subheadings(part))
    sections = [child for child in part.parts if child.is_section]
    is_plain = not any(split_title(child.name).id for child in sections)
    return is_plain and repeated > 1 and repeated * 2 > len(sections)


def _under(document: Document, part: Part, title: Title, is_odd: bool) -> list[Entry]:
    """The decisions that a heading groups, or else the one that it opens."""
    if grouped := _grouped(document, part, title):
        if says_superseded(part.name):
            return [e._replace(decision=e.decision._replace(superseded=True)) for e in grouped]
        meaning = None if title.is_numbered else Names(NO_NAMES).meaning(part.name)
        if meaning and meaning.field in ("pending", "next"):  # these are yet to be decided
            return [entry for entry in grouped if entry.part.is_section and _decides(entry.part)]
        if not is_odd:
            return grouped
        return [e for e in grouped if not e.is_row and (e.is_sure or _is_list(part))]
    is_entry = _decides(part) if is_odd else bool(_keys(part)) or not _is_list(part)
    return [_entry(document, part)] if is_entry else []


def _grouped(document: Document, part: Part, title: Title) -> list[Entry]:
    """The decisions under a heading that is a category or a day, and no decision itself."""
    if title.id and title.text:
        return []
    is_group = _is_list(part) or (title.date and not title.text and not title.id)
    decided = sum(key_of(child.name) == "decision" for child in part.parts)
    if _keys(part) and not (is_group and decided > 1):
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


def _entry(document: Document, part: Part) -> Entry:
    facts = gather(document, part.parts)
    title = _title(part.name, facts)
    is_sure = title.is_marked or not TELLING.isdisjoint(facts)
    return Entry(decision(title, facts, part.line, part.content_end), part, is_sure)


def _title(raw: str, facts: Facts) -> Title:
    if "id" in facts:  # then the heading is all title, unless it repeats the id or its date
        title = split_title(raw) if first(facts, "id").startswith(raw[:10]) else None
        return title if title and title.is_marked and title.text else Title(cell_text(raw))
    title = split_title(raw)
    label = find_label(title.text)
    if label and key_of(label.name) == "decision" and title.text[label.value :]:
        return title._replace(text=title.text[label.value :])
    return title


def _keys(part: Part) -> set[str]:
    return {key_of(child.name) for child in part.parts} & TELLING


def _decides(part: Part) -> bool:
    return not _keys(part).isdisjoint(("why", "decision"))


def _is_list(part: Part) -> bool:
    """Whether the name is one like "Decisions" or "Superseded"."""
    name = plain(part.name.partition("(")[0])
    return part.shape == "tag" or any(
        name in phrases(k) for k in ("log", "decisions", "superseded")
    )


def _is_aside(part: Part, title: Title) -> bool:
    opening = part.name.partition("]")[0]
    if is_placeholder(title.text) or (opening[:1] == "[" and key_of(opening) == "date"):
        return True
    if title.is_marked:  # "ADR-4: A new template engine" is a decision
        return title.text.lstrip("[(").startswith("YYYY")
    name = plain(title.text.partition("(")[0])
    is_known = name in phrases("aside") or suggests("aside~", name)
    return is_template(part.name) or (is_known and not _decides(part))
