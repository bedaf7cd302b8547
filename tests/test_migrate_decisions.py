"""Read the decisions that formats 1 and 2 wrote in the layout of their neighbours."""

import pytest

from support.project import HANDOFF
from warmstart.logbook.store import parse_handoff, read_decision_log

LABELS = "- Why: speed\n- Applies to: `a`\n- Forbids: `b`\n"
NESTED = LABELS.replace("- ", "  - ")
# The id that each layout gives the decision, and the log below its title.
LOGS = {
    "bullet": ("k", f"- Use X because y\n- **Cache**\n  - Id: k\n{NESTED}"),
    "bullet with a number": (
        "D-2",
        f"1. **D-1: X** y\n1. **D-2: Cache**\n{NESTED.replace('  ', '   ')}",
    ),
    "amended bullet": ("cache", "- Cache: speed\n  - Applies to: `a`\n  - Forbids: `b`\n"),
    "bullet under a date": (
        "k",
        f"## 2026-03-01\n- X\n## 2026-03-02\n- **Cache**\n  - Id: k\n{NESTED}",
    ),
    "paragraph": ("k", f"**Use X.** It is small.\n\n**Cache**\n- Id: k\n{LABELS}"),
    "category": ("k", f"## Storage\n### X\nSmall.\n### Cache\n- Id: k\n{LABELS}"),
    "bold labels": (
        "D-2",
        "### D-2: Cache\n**Rationale:** speed\n**Applies to:** `a`\n**Forbids:** `b`\n",
    ),
    "sections": (
        "cache",
        "## 2. Cache\n### Context\nspeed\n### Applies to\n`a`\n### Forbids\n`b`\n",
    ),
    "translated": ("k", "### Cache\n编号：k\n理由：speed\n适用范围：`a`\nForbids：`b`\n"),
    "row": (
        "k",
        "| Decision | Why |\n|-|-|\n| X | y |\n"
        "| Cache<br>Id: k<br>Applies to: `a`<br>Forbids: `b` | speed |\n",
    ),
}


@pytest.mark.parametrize("is_notes", [True, False])
@pytest.mark.parametrize("layout", LOGS)
def test_only_the_decision_that_was_written_is_read(layout, is_notes):
    id, text = LOGS[layout]
    (entry,) = read_decision_log(f"# Log\n\n{text}", is_notes)
    assert (*entry[:3], entry.applies_to, entry.forbids) == (id, "Cache", "speed", ("a",), ("b",))


def test_a_decision_stays_superseded():
    entry = "- **{0}**\n  - Id: {0}\n  - Why: x\n"
    text = f"## Superseded\n{entry.format('a')}## Active\n{entry.format('b')}{entry.format('c')}"
    found = read_decision_log(f"{text}  - Status: Superseded\n", is_notes=True)
    assert [entry.superseded for entry in found] == [True, False, True]


def test_a_numbered_log_is_read_oldest_first_without_its_index_and_template():
    index = "| ID | Decision | Why |\n|-|-|-|\n| D-1 | A | short |\n"
    entries = "".join(f"## {name}: A\n{LABELS}" for name in ("D-NNN", "D-2", "D-1"))
    found = read_decision_log(f"{index}\n{entries}## New\n- Id: k\n- Why: x\n", is_notes=True)
    assert [entry.id for entry in found] == ["D-1", "D-2", "k"]


def test_a_handoff_keeps_the_bullets_that_have_labels():
    listed = f"- Use X because y\n- **Cache**\n  - Id: k\n{NESTED}\n### New\n- Id: n\n- Why: x"
    text = HANDOFF.replace("## Decisions\nNone", f"## Decisions\n{listed}")
    text += "\n## Notes\n- Fix the login\n  - Files: `login.py`\n"
    handoff = parse_handoff(text, {})
    assert [entry.id for entry in handoff.decisions] == ["k", "n"]
