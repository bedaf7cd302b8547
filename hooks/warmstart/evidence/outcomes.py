"""Look up tests in test records, by the names that people give them."""

import re
from collections.abc import Iterable, Sequence

from warmstart.evidence.records import SOURCE_SUFFIXES, RunRecord, load_test_names
from warmstart.git.repo import Repo

_SEPARATOR = r"(?:\.py)?::| [>›] |#test_[0-9]{4}_|[./\\#]|  |\| "
_PARAMETERS = r"(?<=\w)(\[.*\]|\(.*\))$"


def passed_tests(repo: Repo, records: Iterable[RunRecord], names: Sequence[str]) -> list[str]:
    """Return those of `names` that passed in the newest of `records` that ran them."""
    outcomes = recorded_outcomes(repo, records, names)
    return [name for name in names if outcomes.get(name)]


def recorded_outcomes(
    repo: Repo, records: Iterable[RunRecord], names: Sequence[str]
) -> dict[str, bool]:
    """Return whether each name passed in the newest of `records` that ran it, if any did.

    A name that fits several tests has passed only if none of them failed. A file has passed only in
    a whole run, or in a run of just that file.
    """
    outcomes: dict[str, bool] = {}
    for record in records if names else ():
        passed, failed = load_test_names(repo, record)
        for name in set(names) - outcomes.keys():
            if _matches_any(name, failed):
                outcomes[name] = False
            elif _matches_any(name, passed) and _ran_all_of(name, record):
                outcomes[name] = True
    return outcomes


def _is_file(name: str) -> bool:
    return name.endswith(SOURCE_SUFFIXES) and " " not in name


def _ran_all_of(name: str, record: RunRecord) -> bool:
    """Return False if `name` is a file, and the run's arguments may have left out part of it."""
    if not (record.partial and _is_file(name)):
        return True
    arguments = record.command.split()
    return arguments[-1].endswith(name) and not any(word.startswith("-") for word in arguments)


def _matches_any(name: str, tests: Iterable[str]) -> bool:
    """Return whether `name` is the file of one of `tests`, or the end of its full name.

    A test's parameters may be left out.
    """
    if _is_file(name):
        file = "/".join(_parts(name.removeprefix("./").removesuffix(".py")))
        pattern = rf"(?:^|[/ ]){re.escape(file)}(?:/|$| \()"
        return any(re.search(pattern, "/".join(_parts(test))) for test in tests)
    wanted = " ".join(_parts(name.removeprefix("./")))
    last_word = "".join(re.findall(r"\w+", wanted)[-1:])  # rules out most tests quickly
    return any(
        " ".join(parts[start:]) == wanted
        for test in tests
        if last_word in test
        for parts in (_parts(test), _parts(re.sub(_PARAMETERS, "", test)))
        for start in range(len(parts))
    )


def _parts(name: str) -> list[str]:
    """Split a test's name into folders, file, suites and title, however its runner joins them."""
    return re.split(_SEPARATOR, name.strip())
