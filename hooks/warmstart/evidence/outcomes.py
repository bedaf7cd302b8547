"""Look up tests in test records, by the names that people give them."""

import re
from collections.abc import Iterable, Sequence

from warmstart.evidence.records import RunRecord, load_test_names
from warmstart.git.repo import Repo


def recorded_outcomes(
    repo: Repo, records: Iterable[RunRecord], names: Sequence[str]
) -> dict[str, bool]:
    """Return whether each name passed in the newest of `records` that ran it, if any did.

    A name that fits several tests has passed only if none of them failed.
    """
    outcomes: dict[str, bool] = {}
    for record in records if names else ():
        passed, failed = load_test_names(repo, record)
        for name in set(names) - outcomes.keys():
            if _names_any(name, failed):
                outcomes[name] = False
            elif _names_any(name, passed):
                outcomes[name] = True
    return outcomes


def _names_any(name: str, tests: Iterable[str]) -> bool:
    """Return whether `name` is the end of a test's full name, with or without its parameters."""
    wanted = _comparable(name.removeprefix("./"))
    last_word = re.findall(r"\w*", wanted.rstrip("]) "))[-2:][0]
    candidates = (_comparable(test) for test in tests if last_word in test)
    return any(
        full.endswith(wanted) or re.sub(r"(?<=\w)(\[.*\]|\(.*\))$", "", full).endswith(wanted)
        for full in candidates
    )


def _comparable(name: str) -> str:
    """Put a tab before each part of a name, since each runner joins them in its own way."""
    separator = r"(?:\.py)?::| [>›] |[./\\#]|  "
    return "\t" + re.sub(separator, "\t", re.sub(r"#test_[0-9]{4}_", "#", name.strip()))
