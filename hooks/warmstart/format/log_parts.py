"""Cut a decision log at its entries, so that an edit needs only the changed entries parsed."""

import re
from itertools import pairwise

from warmstart.format.limits import MAX_ITEMS, VERBATIM
from warmstart.format.parsed import Decision

_VIEW = r"<!-- warmstart: view .*?(?:<!-- warmstart: end -->|\Z)"


def split_log(text: str) -> list[str]:
    """Cut a log before each line that seems to start an entry. `read_part` checks each cut."""
    # A conflict changes how other lines are read, and the limit on items is for the whole file.
    if "<<<<<<<" in text or text.count("\n") + text.count("|") > MAX_ITEMS:
        return [text]
    found = re.finditer(rf"(?ms)\n(?=[#`~< \t])(?:(?P<entry>## )|{_VIEW}|{VERBATIM})", text)
    cuts = (match.start("entry") for match in found if match["entry"])
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def read_part(part: str, is_notes: bool) -> tuple[int, list[Decision]] | None:
    """Return a part's number of lines and its entries, or None if the log must be read whole.

    That is so if the part leaves a fence, a comment or a view open, if its heading turns out to be
    the head of a table, or if it needs converting.
    """
    # These are slow to import, and needed only on a cache miss.
    from warmstart.format.decision_entry import has_stray_labels, read_log
    from warmstart.format.document import END_MARKER, parse_document

    # Whatever is still open swallows this heading.
    ending = "" if part.endswith("\n") else "\n"
    document = parse_document(f"{part}{ending}#\n{END_MARKER}")
    length = len(document.source) - 2
    headings = {block.line for block in document.blocks if block.level}
    if length + 1 not in headings or (part.startswith("## ") and 1 not in headings):
        return None
    entries = read_log(document, is_notes)
    return None if has_stray_labels(document, entries) else (length, entries)
