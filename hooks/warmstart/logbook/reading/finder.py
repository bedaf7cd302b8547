"""Walking the outline of a file for every place that holds a field."""

from collections.abc import Iterator

from warmstart.logbook.document import Document, cell_text
from warmstart.logbook.labels import find_label, find_lead
from warmstart.logbook.reading.dates import moment
from warmstart.logbook.reading.entry import key_of
from warmstart.logbook.reading.front_matter import front_matter
from warmstart.logbook.reading.names import CANONICAL, Meaning, Names
from warmstart.logbook.reading.outline import Part, content, outline, value
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.reading.sessions import entry_ages, is_titled
from warmstart.logbook.reading.tables import table_places
from warmstart.logbook.records import Item
from warmstart.logbook.vocabulary import is_template


class Finder:
    """In a file laid out as we write it, nothing under one of our headings is looked into."""

    def __init__(self, document: Document, names: Names) -> None:
        self.document, self.names = document, names
        ours = {block.text for block in document.blocks if block.level == 2} & set(CANONICAL)
        self.is_canonical = len(ours) > 2

    def places(self) -> Iterator[Place]:
        """Every place, current or not."""
        for key in front_matter(self.document):
            if (meaning := self.names.meaning(key.name)) and meaning.exact:
                yield Place(meaning.field, key.name, "key", Grade.NAMED, *key[1:])
        parts = outline(self.document, self.document.blocks)
        sections = [part for part in parts if part.shape == "heading"]
        if len(sections) == 1 and self._is_title(sections[0]):
            parts = [
                each for part in parts for each in (part.parts if part in sections else [part])
            ]
        yield from self._among(parts, 0)

    def _is_title(self, part: Part) -> bool:
        """Whether a heading that spans the whole file names the file, and not a field."""
        text = [child for child in part.parts if child.block.kind != "comment"]
        if part.rank > 1 or not text:
            return False
        if self.is_canonical or text[0].is_section:
            return True
        meaning = self.names.meaning(part.name)
        return not (meaning and meaning.exact)

    def _among(self, parts: list[Part], age: int) -> Iterator[Place]:
        """The places in sibling parts that belong to no field."""
        ages = entry_ages(self.document, parts, self.names)
        for part in parts:
            if part.block.level > 1 and part.name not in CANONICAL and is_template(part.name):
                continue
            own_age, meaning = age + ages.get(part, 0), self._meaning(part)
            is_entry = part in ages and is_titled(part)
            if remarks := list(self._remarks(part, own_age)):
                yield from remarks
            # An entry's title says what the session was about, not what is listed under it.
            elif meaning and (meaning.exact or meaning.field == "done" or not is_entry):
                yield from self._named(part, meaning, own_age)
            elif part.block.kind == "table":
                places = table_places(self.document, part.block, self.names)
                yield from (place._replace(age=age + place.age) for place in places)
            elif box := self.document.checkbox(part.block):
                yield self._implied("done" if box in "xX" else "pending", "loose", part, own_age)
            else:
                yield from self._among(part.parts, own_age)
                yield from self._logged(part, own_age) if is_entry else ()

    def _meaning(self, part: Part) -> Meaning | None:
        if not part.name or self.document.checkbox(part.block):
            return None
        meaning = self.names.meaning(part.name)
        return meaning if meaning and (meaning.exact or part.is_prominent) else None

    def _remarks(self, part: Part, age: int) -> Iterator[Place]:
        """Sentences that name their field in passing, and labelled lines of a quote."""
        if part.block.kind == "quote":
            for block in (each for each in part.block.children if each.kind == "paragraph"):
                label = find_label(block.text)
                if label and (said := cell_text(block.text[label.value :])):
                    yield from self._remark(label.name, part, [Item(said, *block[1:3])], age)
        is_sentence = part.shape == "bullet" or (part.block.kind == "paragraph" and not part.parts)
        if is_sentence and (name := find_lead(part.head.text)):
            yield from self._remark(name, part, self.document.items(part.block), age)

    def _remark(self, name: str, part: Part, items: list[Item], age: int) -> Iterator[Place]:
        meaning = self.names.meaning(name)
        if meaning and meaning.exact and items:
            place = self._implied(meaning.field, "loose", part, age)
            yield place._replace(grade=Grade.SUGGESTED, items=tuple(items))

    def _named(self, part: Part, meaning: Meaning, age: int) -> Iterator[Place]:
        """The place that `part` opens, and those of other fields that stand inside it."""
        grade = Grade.NAMED if meaning.exact else Grade.SUGGESTED
        if self.is_canonical and part.rank == 2 and CANONICAL.get(part.name) == meaning.field:
            grade = Grade.CANONICAL
        own = []
        for child in part.parts:
            apart = None if grade == Grade.CANONICAL else self._apart(child, meaning, age)
            if apart is None:
                own.append(child)
            yield from apart or ()
        if meaning.field == "done" and grade == Grade.NAMED:
            yield from self._details(own, age)
        said = [each for each in own if grade == Grade.CANONICAL or not self._is_prompt(each)]
        items = (*self._value(part, meaning), *content(self.document, said))
        if items or meaning.exact:
            end = max(part.block.end, own[-1].end if own else 0)
            place = Place(
                meaning.field, cell_text(part.name), part.shape, grade, part.line, end, items
            )
            yield place._replace(part=part, parts=tuple(own), age=age)

    def _details(self, done: list[Part], age: int) -> Iterator[Place]:
        """The files and test results that are listed with each piece of work, and stay in it."""
        for work in (part for part in done if part.shape == "heading"):
            for place in self._among(work.parts, age):
                if place.field in ("files", "verification") and place.grade > Grade.IMPLIED:
                    yield place._replace(grade=Grade.SUGGESTED)

    def _apart(self, child: Part, outer: Meaning, age: int) -> list[Place] | None:
        """The places that `child` makes of its own; None if it just belongs to `outer`."""
        inner, box = self._meaning(child), self.document.checkbox(child.block)
        if inner and inner.field != outer.field and _breaks_out(child, inner, outer):
            return list(self._named(child, inner, age))
        if child.shape == "heading" and not outer.exact and outer.field != "decisions":
            return list(self._named(child, outer, age))
        # A ticked box is not open, and an empty one is not done, wherever it is listed.
        if box in ("x", "X") and outer.field in ("pending", "next"):
            return [self._implied("done", "moved", child, age)]
        if box == " " and outer.field == "done":
            return [self._implied("pending", "moved", child, age)]
        return None

    def _is_prompt(self, part: Part) -> bool:
        """Whether it is a bullet of a form that was never filled in, such as "- Goal:"."""
        is_bare = part.shape == "bullet" and part.label and part.line == part.end
        return bool(is_bare) and self.document.lines[part.line - 1].rstrip("*").endswith(
            (":", "：")
        )

    def _value(self, part: Part, meaning: Meaning) -> list[Item]:
        """What follows a label, or the colon in a heading such as "Next: add paging"."""
        if part.shape != "heading":
            return value(self.document, part)
        said = part.name.replace("：", ": ").partition(": ")[2].strip("*_ ")
        is_value = said and meaning.exact and not moment(said)
        return [Item(cell_text(said), part.line, part.block.end)] if is_value else []

    def _logged(self, entry: Part, age: int) -> Iterator[Place]:
        """The unlabelled bullets of a dated entry say what was done."""
        for part in [entry] if entry.shape == "bullet" else entry.parts:
            is_labelled = self._meaning(part) or key_of(part.name) in ("date", "status", "meta")
            is_labelled = is_labelled or any(self._remarks(part, age))
            if (
                part.shape == "bullet"
                and not is_labelled
                and not self.document.checkbox(part.block)
            ):
                yield self._implied("done", "loose", part, age)

    def _implied(self, field: str, shape: str, part: Part, age: int) -> Place:
        items = tuple(self.document.items(part.block))
        place = Place(field, "", shape, Grade.IMPLIED, part.line, part.end, items)
        return place._replace(part=part, parts=(part,), age=age)


def _breaks_out(child: Part, inner: Meaning, outer: Meaning) -> bool:
    """Whether a part inside one field's place is firm enough to start another's."""
    if outer.field == "decisions":
        has_reason = any(key_of(part.name) == "why" for part in child.parts)
        return inner.exact and child.shape == "heading" and not has_reason
    if outer.exact:
        return inner.exact and child.is_prominent
    return inner.exact or child.shape == "heading"
