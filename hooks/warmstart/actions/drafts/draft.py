"""What an import suggests for a handoff."""

from typing import NamedTuple

from warmstart.logbook.records import Decision


class Draft(NamedTuple):
    """Sequences are most important first. Paths are bare, and a decision has no id yet."""

    objective: str = ""
    done: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    next: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()
    verification: str = ""  # a claim: it never holds a code fingerprint
    source: str = ""  # the name of the format
    left_out: int = 0  # items that the budget had no room for

    def then(self, other: "Draft") -> "Draft":
        """This draft, followed by what `other` adds."""
        return Draft(
            self.objective or other.objective,
            self.done + other.done,
            self.pending + other.pending,
            self.next + other.next,
            self.avoid + other.avoid,
            self.read + other.read,
            self.files + other.files,
            self.decisions + other.decisions,
            self.verification or other.verification,
            self.source or other.source,
        )
