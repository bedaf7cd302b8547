"""Look up tests in test records, by the names that people give them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from warmstart.evidence.records import SOURCE_SUFFIXES, RunRecord, TestNames, load_test_names
from warmstart.git.repo import Repo

_SEPARATOR = r"(?:\.py)?::| [>›] |#test_[0-9]{4}_|[./\\#]|  |\| "
_PARAMETERS = r"(?<=\w)(\[.*\]|\(.*\))$"
_GO_SUBTEST = r"((?:^|::)(?:Test|Fuzz)\w*)/.*"
_NOT_A_TEST = (
    r'(?:setUp|tearDown)(?:Class|Module)$|" hook\b|initializationError|failed to run'
    r"|^\S+\.(?:[cm]?[jt]sx?|py|rb|t)$"
)


def passed_tests(repo: Repo, records: Iterable[RunRecord], names: Sequence[str]) -> list[str]:
    """Return those of `names` that passed in the newest of `records` that ran them."""
    outcomes = recorded_outcomes(repo, records, names)
    return [name for name in names if outcomes.get(name)]


def recorded_outcomes(
    repo: Repo, records: Iterable[RunRecord], names: Sequence[str]
) -> dict[str, bool]:
    """Return whether each name passed in `records`, newest first, if any of them ran it.

    A name has passed only if every test that it matches passed, in the newest run of that test. A
    file has passed only in a whole run, or in a run of just that file.
    """
    runs = list(_runs_since_whole(repo, records)) if names else []
    outcomes: dict[str, bool] = {}
    for name in names:
        passed: dict[str, bool] = {}
        left_out: set[str] = set()
        is_covered = False
        for record, tests in runs:
            good, bad, skipped = (_matching(name, group) for group in tests)
            # A filter makes some runners report the other tests as skipped.
            (left_out if record.partial else bad).update(skipped)
            good = good if record.confirmed or record.result.failed else set()
            passed = dict.fromkeys(good, True) | dict.fromkeys(bad, False) | passed
            is_covered |= bool(good) and _ran_all_of(name, record)
        if not all(passed.values()):
            outcomes[name] = False
        elif is_covered and left_out <= passed.keys():
            outcomes[name] = True
    return outcomes


def name_parts(name: str) -> list[str]:
    """Split a test's name into folders, file, suites and title, however its runner joins them."""
    return re.split(_SEPARATOR, name.strip().removeprefix("./"))


def name_key(name: str) -> str:
    """Return what is the same in each way to write one test's full name."""
    return " ".join(name_parts(name))


def without_parameters(name: str) -> str:
    """Return a test's name without the brackets at its end, or without its subtest in Go."""
    return re.sub(_PARAMETERS, "", re.sub(_GO_SUBTEST, r"\1", name))


def matches_any(name: str, tests: Iterable[str]) -> bool:
    """Return whether `name` is the file of one of `tests`, or the end of its full name."""
    return bool(_matching(name, tests))


def is_test(name: str) -> bool:
    """Return False for a broken file or fixture, which runners report only while it fails."""
    return not re.search(_NOT_A_TEST, name)


def title_of(name: str) -> str:
    """Return a test's own name, with its parameters, and without its file and suites."""
    bare = without_parameters(name)
    *_, title = re.split(r"::| [>›] |#" if " " in bare else r"::|[.#]", bare)
    return title + name.removeprefix(bare)


def _runs_since_whole(
    repo: Repo, records: Iterable[RunRecord]
) -> Iterator[tuple[RunRecord, TestNames]]:
    """Yield the runs with their tests, back to the newest that passed as a whole."""
    for record in records:
        yield record, load_test_names(repo, record)
        if record.result.passed and not record.partial:
            return


def _is_file(name: str) -> bool:
    return name.endswith(SOURCE_SUFFIXES) and " " not in name


def _ran_all_of(name: str, record: RunRecord) -> bool:
    """Return False if `name` is a file, and the run's arguments may have left out part of it."""
    if not (record.partial and _is_file(name)):
        return True
    arguments = record.command.split()
    return arguments[-1].endswith(name) and not any(word.startswith("-") for word in arguments)


def _matching(name: str, tests: Iterable[str]) -> set[str]:
    """Return the keys of the tests that `name` matches. Their parameters may be left out."""
    if _is_file(name):
        file = "/".join(name_parts(name.removesuffix(".py")))
        pattern = rf"(?:^|[/ ]){re.escape(file)}(?:/|$| \()"
        return {name_key(test) for test in tests if re.search(pattern, "/".join(name_parts(test)))}
    wanted = name_key(name)
    last_word = "".join(re.findall(r"\w+", wanted)[-1:])  # rules out most tests quickly
    return {
        name_key(test)
        for test in tests
        if last_word in test
        for parts in (name_parts(test), name_parts(without_parameters(test)))
        if any(" ".join(parts[start:]) == wanted for start in range(len(parts)))
    }
