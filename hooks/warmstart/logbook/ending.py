"""Recognise work that is over: finished, abandoned, ended by its landing, or only seeded."""

import re
from collections.abc import Sequence
from typing import Literal

from warmstart.format.parsed import Handoff
from warmstart.format.vocabulary import is_filler, normalize_heading
from warmstart.git.snapshots import Snapshot

Outcome = Literal["finished", "abandoned"]

# What `next` holds once the work has ended.
OUTCOME_TEXTS: dict[Outcome, str] = {"finished": "None (finished)", "abandoned": "None (abandoned)"}
EXIT_SEPARATOR = " Exit: "  # comes between an objective's goal and its exit condition
NO_OBJECTIVE = "No deliverable is recorded yet."

# How the template's objective and steps start, in every release.
_SEEDED_STARTS = (
    "Initialise the project, so that a fresh checkout can start",
    "Write a first test, and put the command that runs it into",
    "Create the project's skeleton, with a first test that passes under",
    "Run `./init.sh test`; if the tests do not start",
    "Run `.warmstart/run verify`; if the tests do not start",
    "Add the project's purpose and its own conventions to",
    "Commit, then run `.warmstart/run bootstrap` to prove",
    "Record the first deliverable with `.warmstart/run handoff`",
)
_TEST_FILE = r"(?:^|/)(?:tests?/|spec/|__tests__/|test_)|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$"
_INLINE_TEST = rb"#\[(?:\w+::)*test\b"  # Rust keeps tests in the files that they test
_LANDING_WORDS = (
    "merge merged merging land lands landed pr mr pull review reviews reviewed reviewer reviewers "
    "approval approved ci push rebase squash"
)
_CONNECTING_WORDS = (
    "a an the this it its my our is be to into on onto for from of and then after once when if "
    "wait waiting await awaiting open create raise submit get ask request needs address respond "
    "ready comments feedback changes code branch main master develop trunk green pass passes up"
)


def outcome_of(handoff: Handoff) -> Outcome | None:
    """Return how a handoff's work ended, or None if it goes on."""
    steps = handoff.texts("next")
    return next((name for name, text in OUTCOME_TEXTS.items() if steps == [text]), None)


def describes_work(handoff: Handoff) -> bool:
    """Return whether a handoff has an objective, something done or a next step.

    One from a branch that changes no code may hold only decisions or closed items.
    """
    texts = (text for field in ("objective", "done", "next") for text in handoff.texts(field))
    return any(not is_filler(text) and text != NO_OBJECTIVE for text in texts)


def sole_contents(handoff: Handoff) -> str:
    """Return what a handoff that describes no work holds, such as "decisions"; else ""."""
    names = {"decisions": "decisions", "closes": "closed items"}
    held = [name for field, name in names.items() if not all(map(is_filler, handoff.texts(field)))]
    return "" if describes_work(handoff) else " and ".join(held)


def goal_of(objective: str) -> str:
    """Return an objective without its exit condition."""
    return objective.partition(EXIT_SEPARATOR)[0].removesuffix(".")


def is_seeded(text: str) -> bool:
    """Return whether the template wrote this objective or step."""
    return text.startswith(_SEEDED_STARTS)


def has_tests(snapshot: Snapshot, paths: Sequence[str]) -> bool:
    """Return whether any of these files holds a test, which the seeded objective asks for."""
    if any(re.search(_TEST_FILE, path) for path in paths):
        return True
    sources = (snapshot.read(path) or b"" for path in paths if path.endswith(".rs"))
    return any(re.search(_INLINE_TEST, source) for source in sources)


def ends_on_landing(text: str, branch: str = "") -> bool:
    """Return whether an item is only about getting `branch` merged, as "Merge the PR" is.

    Any other word makes it real work. The first release's fixes wrote such a step too.
    """
    if text.startswith("Review the changes to ") and text.endswith(", and run the tests"):
        return True
    unnamed = f" {normalize_heading(text)} ".replace(f" {normalize_heading(branch)} ", " ", 1)
    words = {word for word in unnamed.split() if not word.isdigit()}
    words -= set(_CONNECTING_WORDS.split())
    return bool(words) and words <= set(_LANDING_WORDS.split())
