"""Define the records that a logbook file is read into.

Lines count from 1, and `end` is the last line, inclusive.
"""

from typing import NamedTuple


class Item(NamedTuple):
    """Hold one bullet, table row or paragraph of a field, without its list marker."""

    text: str
    line: int = 0
    end: int = 0
    ticked: bool = False  # its checkbox is `[x]`
    source: str = ""  # the title above it, if it is a guess or is not from the present


class Section(NamedTuple):
    """Hold the items that one part of a file has for a field. There may be none."""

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
    amendment: int = 0  # of the entries that share a `name`, the highest counts
    existing: tuple[str, ...] = ()  # digests of the unlanded violations that are older than it

    @property
    def name(self) -> tuple[str, str]:
        """Return the id and the title, which an entry shares with its copies and amendments."""
        return self.id, self.title

    @property
    def without_lines(self) -> "Decision":
        """Return the decision without its line numbers, so that copies of it compare equal."""
        return self._replace(line=0, end=0)

    @property
    def has_checks(self) -> bool:
        """Return whether a change to the files that it applies to can break the decision."""
        return bool(self.forbids or self.keeps or self.frozen)


class Handoff(NamedTuple):
    """Hold the current state that a handoff or progress file describes."""

    title: str
    sections: tuple[Section, ...]
    decisions: tuple[Decision, ...]
    metadata: dict[str, str]  # from the comment `<!-- warmstart: key=value … -->`
    past_fields: tuple[str, ...] = ()  # fields that it has or hints at, but not for the present
    excerpt: tuple[Item, ...] = ()  # lines to quote, if no next step is named for certain

    def items(self, field: str) -> list[Item]:
        """Return the items of `field`, in order."""
        return [
            item for section in self.sections if section.field == field for item in section.items
        ]

    def texts(self, field: str) -> list[str]:
        """Return the text of each item of `field`, in order."""
        return [item.text for item in self.items(field)]
