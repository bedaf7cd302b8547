"""Define the records that a logbook file is read into.

Lines count from 1, and `end` is the last line, inclusive.
"""

from typing import Any, NamedTuple

NOT_RUN = "Not run"  # what `verification` holds until the tests have run
TEXT_CHECKS = ("forbids", "keeps", "requires")  # the fields of a decision that list texts to match
SWITCHES = ("frozen", "append_only", "pattern", "ruling")  # and those that say yes or no


class Item(NamedTuple):
    """Hold one bullet, table row or paragraph of a field, without its list marker."""

    text: str
    line: int = 0
    end: int = 0
    ticked: bool = False  # its checkbox is `[x]`
    tags: tuple[tuple[str, str], ...] = ()  # from a comment in it, such as `<!-- id=k3f9 -->`
    is_listed: bool = True  # it is in the list or paragraph directly under the heading

    def tag(self, name: str) -> str | None:
        """Return the value of a tag, if the item has it."""
        return dict(self.tags).get(name) if self.tags else None


class Passage(NamedTuple):
    """Hold one heading, paragraph, list item or table row of a team's notes, on one line."""

    line: int
    end: int
    text: str
    under: str = ""  # the nearest headings above it
    group: int = 0  # the first line of its list or table, if it is in one
    indent: int = 0
    is_heading: bool = False
    precedes_code: bool = False  # a code block or a file tree comes next
    code: str = ""  # the text of those code blocks
    starts_item: bool = False  # it opens a list item or is a table row
    is_unticked: bool = False  # its item has an empty checkbox
    is_ticked: bool = False  # it is in a ticked item, with no empty checkbox below that
    is_status: bool = False  # it opens with the label `Status:`

    @property
    def all_text(self) -> str:
        """Return the text, and the code after it."""
        return f"{self.text} {self.code}".strip()

    @property
    def level(self) -> int:
        """Return the level of a heading, or else 0."""
        return self.text.find(" ") if self.is_heading else 0


class Section(NamedTuple):
    """Hold the items under one heading of a field. There may be none."""

    field: str
    title: str
    line: int
    end: int
    items: tuple[Item, ...]


class Decision(NamedTuple):
    """Hold one entry of a decision log, or of a handoff's `decisions` field."""

    id: str
    title: str
    why: str = ""
    rejected: tuple[str, ...] = ()
    applies_to: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded: bool = False  # the entry itself says so; other entries may supersede it too
    line: int = 0
    end: int = 0
    forbids: tuple[str, ...] = ()
    keeps: tuple[str, ...] = ()
    frozen: bool = False
    amendment: int = 0  # one more than the highest that its author could see
    existing: tuple[str, ...] = ()  # digests of the unlanded violations that are older than it
    is_partial: bool = False  # an amendment that holds only what it adds or replaces
    shares_id: bool = False  # with a decision of another title; set when entries are merged
    status: str = ""  # in the entry's own words, unless they say accepted or superseded
    requires: tuple[str, ...] = ()
    append_only: bool = False
    pattern: bool = False  # the texts of its checks are regular expressions
    ruling: bool = False  # a person decided it; otherwise it is an agent's working choice

    @property
    def title_with_status(self) -> str:
        """Return the title, after any status that does not say that the decision was accepted."""
        status = self.status if len(self.status) <= 60 else f"{self.status[:59]}…"
        return f"[status: {status}] {self.title}" if status else self.title

    @property
    def without_lines(self) -> "Decision":
        """Return the decision without its line numbers, so that copies of it compare equal."""
        return self.at_lines(0, 0)

    def at_lines(self, line: int, end: int) -> "Decision":
        """Return the decision with other line numbers, in half the time that `_replace` takes."""
        values: list[Any] = list(self)
        values[_LINE : _LINE + 2] = line, end
        return Decision._make(values)

    @property
    def texts(self) -> tuple[str, ...]:
        """Return every text that the decision's checks look for."""
        return (*self.forbids, *self.keeps, *self.requires)

    @property
    def has_checks(self) -> bool:
        """Return whether a change to the files that it applies to can break the decision."""
        return bool(self.texts or self.frozen or self.append_only)


_LINE = Decision._fields.index("line")


class Handoff(NamedTuple):
    """Hold the fields of a handoff or of the progress file."""

    title: str
    sections: tuple[Section, ...]
    decisions: tuple[Decision, ...]
    metadata: dict[str, str]  # from the comment `<!-- warmstart: key=value … -->`

    def items(self, field: str) -> list[Item]:
        """Return the items of `field`, in order."""
        return [
            item for section in self.sections if section.field == field for item in section.items
        ]

    def texts(self, field: str) -> list[str]:
        """Return the text of each item of `field`, in order."""
        return [item.text for item in self.items(field)]
