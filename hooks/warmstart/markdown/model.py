"""What a logbook file says. Lines count from 1, and `end` is the last line, inclusive."""

from typing import NamedTuple


class Item(NamedTuple):
    """One bullet, table row or paragraph of a field, without its list marker."""

    text: str
    line: int = 0
    end: int = 0
    ticked: bool = False  # its checkbox is `[x]`


class Section(NamedTuple):
    """One place in a file that holds a field. It may be empty."""

    field: str
    title: str
    line: int
    end: int
    items: tuple[Item, ...]


class Decision(NamedTuple):
    """One entry of a decision log, or of a handoff's `decisions` field."""

    id: str
    title: str
    why: str = ""
    rejected: tuple[str, ...] = ()
    applies_to: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded: bool = False  # by its own account; other entries may supersede it too
    line: int = 0
    end: int = 0


class Handoff(NamedTuple):
    """The current state that a handoff or progress file describes."""

    title: str
    sections: tuple[Section, ...]
    decisions: tuple[Decision, ...]
    marks: dict[str, str]  # from the comment `<!-- warmstart: key=value … -->`

    def items(self, field: str) -> list[Item]:
        """Everything written under `field`, in order."""
        return [item for part in self.sections if part.field == field for item in part.items]

    def texts(self, field: str) -> list[str]:
        """The wording of everything written under `field`, in order."""
        return [item.text for item in self.items(field)]
