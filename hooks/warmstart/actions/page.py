"""One handoff file in the course of being edited."""

from collections.abc import Callable, Iterable, Sequence

from warmstart.logbook import writer
from warmstart.logbook.reader import read_handoff
from warmstart.logbook.records import Decision, Handoff, Item
from warmstart.logbook.store import Logbook
from warmstart.logbook.wording import is_filler, is_nothing
from warmstart.rules.completeness import is_blank


class Page:
    """Holds the text between edits. Nothing is written until the caller saves it."""

    def __init__(self, logbook: Logbook, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._names = logbook.config.field_names

    @property
    def handoff(self) -> Handoff:
        """What the text says now."""
        return read_handoff(self.text, self._names)

    def said(self, field: str) -> list[str]:
        """The wording of a field's items, less "None" and placeholders."""
        return [text for text in self.handoff.texts(field) if not is_filler(text)]

    def is_filled(self, field: str) -> bool:
        """Whether a field has an answer, even if that is "None"."""
        return not all(is_blank(field, text) for text in self.handoff.texts(field))

    def set(self, field: str, texts: Sequence[str]) -> None:
        """Replace a field's items."""
        if list(texts) != self.handoff.texts(field):
            self.text = writer.set_items(self.text, field, texts, self._names)

    def add(self, field: str, texts: Iterable[str]) -> None:
        """Append those of `texts` that the field does not hold yet."""
        known = set(self.handoff.texts(field))
        new = [text for text in dict.fromkeys(texts) if text not in known]
        if real := [text for text in new if not is_nothing(text)]:
            self.text = writer.append_items(self.text, field, real, self._names)
        elif new and not self.is_filled(field):
            self.set(field, new[:1])

    def remove(self, field: str, items: Sequence[Item]) -> None:
        """Take out items of the text as it is now."""
        if items:
            self.text = writer.remove_items(self.text, field, items, self._names)

    def drop(self, field: str, unwanted: Callable[[str], object]) -> None:
        """Take out the items whose wording is `unwanted`."""
        self.remove(field, [item for item in self.handoff.items(field) if unwanted(item.text)])

    def swap(self, field: str, old: Callable[[str], object], new: Sequence[str]) -> None:
        """Put `new` in the place of the `old` items, and keep whatever else the author wrote."""
        if all(map(old, self.said(field))):
            self.set(field, new or ["None"])
        else:
            self.drop(field, lambda text: old(text) and text not in new)
            self.add(field, new)

    def add_decision(self, decision: Decision) -> None:
        """Append a decision."""
        self.text = writer.add_decision(
            self.text, decision, in_handoff=True, field_names=self._names
        )

    def mark(self, key: str, value: str) -> None:
        """Set one key of the tool's comment."""
        self.text = writer.set_marks(self.text, {**self.handoff.marks, key: value})
