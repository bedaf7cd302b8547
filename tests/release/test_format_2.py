"""Open the logbook, trailers, test records and answers that the second release stored."""

import shutil

import pytest

from release.helpers import FORMAT_2, ask, checkpoint, judge, pick, read_yaml, update
from support.project import Project

ANSWERS = ".copier-answers.warmstart.yml"
AUDIT = "2026-12-29-audit-24z9"
EXPORT = "2026-12-29-export-cq2w"
NAMES = "2026-12-29-feature-naïve-names-s1rd"
PAGING = "2026-12-29-paging-zdy6"
SORTING = "2026-12-29-sorting-4bsb"
BACKUPS = (
    "Backups have never been restored on a second machine, and nobody knows how long a restore "
    "would take"
)

# Each open item, and the handoff that it came from.
OPEN_ON_BOTH = {
    BACKUPS: "PROGRESS",
    "The last page is empty": PAGING,
    "Audit rows are never pruned": AUDIT,
}
OPEN_ON_MAIN = OPEN_ON_BOTH | {
    "Names are not validated": "PROGRESS",
    "Errors are plain text": "PROGRESS",
}
OPEN_WITH_NAMES = OPEN_ON_BOTH | {"Emoji are refused": NAMES, "Errors are plain text": NAMES}

LIVE_ON_MAIN = {
    "logbook-in-repository", "secrets", "caps", "schema", "cursors", "sqlite", "json",
    "2026-12-29-geyk",
}  # fmt: skip
QUERY = "QUERY = 'SELECT 1'\nADMIN = 'SELECT 1 OFFSET 10'\n"
# A change that breaks each check of a live decision, by where that check is stored. Amendments
# come last, so that `dict(BREAKS.values())` keeps them.
BREAKS = {
    "forbids, in the log": ("app.py", "USERS = []\nlog(password)\n"),
    "keeps, in the log": ("limits.py", "MAX_NAME = 80\n"),
    "frozen, in the log": ("schema.sql", "CREATE TABLE users (name, age);\n"),
    "a folded decision": ("query.py", QUERY + "PAGE = 'SELECT 2 OFFSET 20'\n"),
    "a folded amendment": ("app.py", "USERS = []\nlog(token)\n"),
    "a landed decision": ("audit.py", "ROWS = [1]\nROWS.pop()\n"),
    "a landed amendment": ("limits.py", "MAX_BODY = 1024\n"),
}
BREAKS_WITH_NAMES = {
    "query.py": QUERY + "PAGE = 'SELECT 2 SKIP 20'\n",
    "names.py": "SIZE = len(''.encode())\nFIRST = 'a'.encode()\n",
}


@pytest.fixture
def main(released_2):
    released_2.git("switch", "-q", "main")
    return released_2


def open_items(project):
    """Return the text and source of each open item, ignoring the mark on a repeated one."""
    items = pick(ask(project, "status", "--all")["open_items"], "text", "source")
    return sorted((text.removesuffix(" (again)"), source) for text, source in items)


def assert_state(project, items, decisions):
    """Assert that exactly these items are open, and exactly these decisions are live."""
    assert open_items(project) == sorted(items.items())
    results = ask(project, "recall", "--limit", "50")["results"]
    live = [each["id"] for each in results if each["kind"] == "decision" and not each["unmerged"]]
    assert sorted(live) == sorted(decisions)


def assert_checks_hold(project, changes):
    """Assert that the gate fails on each of the files that one pull request changes."""
    assert judge(project, changes) == (1, {("decision-broken", path) for path in changes})


def test_the_logbook_has_no_errors_and_its_pull_requests_pass(released_2):
    assert {finding["rule"] for finding in ask(released_2, "check")["findings"]} <= {"not-wired"}
    for branch in ("feature/naïve-names", "sorting", "export"):
        assert ask(released_2, "gate", "--base", "main", "--head", branch)["findings"] == []


def test_open_items_and_live_decisions_differ_by_branch(released_2):
    assert_state(released_2, OPEN_WITH_NAMES, LIVE_ON_MAIN | {"points"})
    released_2.git("switch", "-q", "main")
    assert_state(released_2, OPEN_ON_MAIN, LIVE_ON_MAIN)


def test_the_logbook_is_read_without_the_history(main, tmp_path):
    copy = Project.create(tmp_path / "copy")
    main.git("checkout-index", "-a", f"--prefix={copy.path}/")
    copy.commit("Import")
    assert_state(copy, OPEN_ON_MAIN, LIVE_ON_MAIN)
    text = ask(copy, "recall", "--id", PAGING)["text"]
    for item in ("Page the users", "Cursor parsing", "A review of the cursor format"):
        assert item in text


def test_each_stored_open_item_can_be_closed(released_2):
    for words in ("Backups have never", "last page", "never pruned", "Emoji", "plain text"):
        ask(released_2, "handoff", "--closes", words)
    assert open_items(released_2) == []


def test_a_merge_ended_the_waiting_items_and_next_steps(main):
    current = ask(main, "status")["current"]
    assert current["objective"] == "Ship the users API. Exit: every route is tested"
    assert (current["waiting"], current["follow_ups"]) == ([], ["Index the audit rows"])
    assert ["Cut a release" in step for step in current["next"]] == [True]


def test_a_branch_handoff_is_read_whole(released_2):
    fields = ask(released_2, "show", f"docs/handoffs/{NAMES}.md")["fields"]
    expected = {
        "objective": ["Validate names (API-7). Exit: bad names get a 400"],
        "done": ["A length limit"],
        "files": ["`docs/plan.md`, `names.py`"],
        "next": ["Allow emoji"],
        "avoid": ["A regex for every script"],
        "read": ["names.py"],
        "skills": ["unicode"],
        "plan": ["`docs/plan.md`"],
        "exit_tests": ["`pages`", "`emoji`"],
    }
    assert {name: fields[name] for name in expected} == expected
    assert ask(released_2, "resume")["plan"] == {"done": 1, "total": 3, "next": "Accept emoji"}
    assert ask(released_2, "handoff", "--done", "More")["id"] == NAMES


def test_each_branch_keeps_its_handoff_and_how_it_ended(main):
    work = ask(main, "status", "--all")["in_flight"]
    assert sorted(pick(work, "name", "handoff", "outcome", "waiting", "verified")) == [
        ("export", EXPORT, None, [], "fail"),
        ("feature/naïve-names", NAMES, None, [], "pass"),
        ("sorting", SORTING, "finished", ["A review of the sort order"], "pass"),
    ]
    main.git("switch", "-q", "batching")
    assert ask(main, "status")["current"]["outcome"] == "abandoned"


def test_a_pass_closes_a_stored_failing_test(released_2):
    released_2.git("switch", "-q", "export")
    assert ["pages" in item for item in ask(released_2, "status")["current"]["pending"]] == [True]
    released_2.write({"app.py": "USERS = [1]\n"})
    ask(released_2, "verify")
    ask(released_2, "handoff", "--done", "Paging works")
    assert ask(released_2, "status")["current"]["pending"] == []


@pytest.mark.parametrize(
    ("path", "dead_end"),
    [
        ("query.py", "repeats rows"),
        ("audit.py", "batching writes loses their order"),
        ("schema.sql", "miss bulk loads"),
    ],
)
def test_a_dead_end_stays_on_its_file(main, path, dead_end):
    assert dead_end in ask(main, "resume")["text"]
    results = ask(main, "recall", path)["results"]
    assert [each for each in results if dead_end in each["text"] and not each["unmerged"]]


def test_decisions_keep_their_reasons_and_superseded_ones_are_marked(main):
    for name, words in {
        "caps": ["Cap the input", "workers ran out of memory", "streaming uploads", "limits.py"],
        "cursors": ["Use cursors", "offsets skip rows", "page numbers", "query.py"],
    }.items():
        text = ask(main, "recall", "--id", name)["text"]
        assert [each for each in words if each not in text] == []
    results = ask(main, "recall", "list XML", "--limit", "50")["results"]
    found = dict(pick(results, "id", "superseded"))
    assert [found[name] for name in ("list", "sqlite", "xml", "json")] == [True, False, True, False]


@pytest.mark.parametrize("check", BREAKS)
def test_each_stored_check_fails_the_gate(main, check):
    assert_checks_hold(main, dict([BREAKS[check]]))


def test_superseded_and_unmerged_checks_and_old_violations_fail_nothing(main):
    change = BREAKS_WITH_NAMES | {"app.py": "import json\nimport sqlite3\nUSERS = []\n"}
    assert judge(main, change) == (0, set())


def test_existing_violations_stay_allowed_after_a_squash(released_2):
    released_2.git("reset", "--soft", "main")
    released_2.commit("Validate names")
    assert ask(released_2, "gate")["findings"] == []
    released_2.commit("Break both", BREAKS_WITH_NAMES)
    result = released_2.warmstart("gate", "--format", "json")
    assert result.code == 1
    assert sorted(pick(result.json["findings"], "rule", "path", "line")) == [
        ("decision-broken", "names.py", 2),
        ("decision-broken", "query.py", 3),
    ]


def test_the_trailers_still_verify_their_commits(released_2):
    checkpoints = ask(released_2, "status", "--all")["checkpoints"]
    assert set(pick(checkpoints, "subject", "handoff", "verified")) >= {
        ("Validate names", NAMES, "pass"),
        ("Count code points", NAMES, "stale"),
        ("Export the users", EXPORT, "fail"),
        ("Sort by name", SORTING, "partial"),
        ("Log each write (#3)", "PROGRESS", "pass"),
    }


def test_a_trailer_meets_an_exit_test_until_the_code_changes(released_2):
    assert ask(released_2, "resume")["exit"] == {"met": 1, "total": 2}
    released_2.write({"app.py": "USERS = [1]\n"})
    released_2.git("commit", "-qa", "--amend", "--no-edit")
    assert ask(released_2, "resume")["exit"] == {"met": 0, "total": 2}


def test_a_handoff_meets_its_exit_tests_without_the_trailers(released_2):
    released_2.git("switch", "-q", "sorting")
    released_2.git("commit", "-q", "--amend", "-m", "Sort in reverse")
    briefing = ask(released_2, "resume")
    assert (briefing["verified"], briefing["exit"]) == ("pass", {"met": 2, "total": 2})


@pytest.mark.parametrize(
    ("stored", "folder"), [("runs", ".git/warmstart/runs"), ("local", ".warmstart/local")]
)
def test_a_test_record_still_verifies_the_code_that_it_ran_on(released_2, stored, folder):
    message = released_2.git("log", "-1", "--format=%B")
    released_2.git("reset", "--soft", "HEAD~")
    assert "Verified: none" in checkpoint(released_2)
    shutil.copytree(FORMAT_2 / stored, released_2.path / folder)
    released_2.write({".warmstart/local/.gitignore": "*\n"})
    briefing = ask(released_2, "resume")
    assert (briefing["verified"], briefing["exit"]) == ("pass", {"met": 1, "total": 2})
    assert set(message.splitlines()) <= set(checkpoint(released_2).splitlines())
    released_2.write({"marks.py": "MARKS = [1]\n"})
    assert ask(released_2, "resume")["verified"] == "stale"


def test_an_update_a_late_merge_and_tidy_lose_nothing(main, tmp_path):
    answers = read_yaml(main, ANSWERS)
    main.git("switch", "-qc", "update")
    update(main, tmp_path / "source")
    assert (answers | {"_commit": "v0.2.0"}).items() <= read_yaml(main, ANSWERS).items()
    main.commit("Update warmstart")
    ask(main, "gate")
    main.git("switch", "-qC", "main")
    assert_state(main, OPEN_ON_MAIN, LIVE_ON_MAIN)

    main.git("merge", "-q", "--no-edit", "feature/naïve-names")
    assert_state(main, OPEN_WITH_NAMES, LIVE_ON_MAIN | {"points"})
    assert f"docs/handoffs/{NAMES}.md" in ask(main, "tidy")["folded"]
    main.commit("Tidy")
    assert_state(main, OPEN_WITH_NAMES, LIVE_ON_MAIN | {"points"})
    assert_checks_hold(main, dict(BREAKS.values()) | BREAKS_WITH_NAMES)
