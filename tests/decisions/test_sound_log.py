"""Amending, scoping and superseding decisions."""

import pytest

from support.branches import CONFIG, hand_off, land, logbook, switch
from warmstart.logbook.state import WorkState

ADR = "# {0}. {1}\n\n## Status\n\nAccepted\n\n## Context\n\nIt was needed.\n\n## Decision\n\n{1}.\n"
LOGS = {
    "headings": {"DECISIONS.md": "# Decisions\n\n## Use Redis\n- Id: r1\n- Why: it is quick\n"},
    "bullets": {
        "DECISIONS.md": "# Decisions\n\n- **Use Redis**\n  - Id: r1\n  - Why: it is quick\n"
    },
    "table": {
        "DECISIONS.md": "| Id | Decision | Why |\n|---|---|---|\n| r1 | Use Redis | quick |\n"
    },
    "records": {CONFIG: "paths: {decisions: adr}", "adr/0001-redis.md": ADR.format(1, "Use Redis")},
}


def decide(project, *args, cwd="."):
    result = project.warmstart("decide", *args, cwd=cwd)
    assert result.code == 0, result.text
    return result.out


def live(project):
    return [d for d, _ in WorkState(logbook(project)).decisions.merged if not d.superseded]


def logged(project):
    book = logbook(project)
    return [decision for path in book.decision_paths() for decision in book.decisions(path)]


def log_text(project):
    return "".join(map(project.read, logbook(project).decision_paths()))


@pytest.fixture(params=LOGS)
def log(project, request):
    project.commit("Keep a log", LOGS[request.param])
    return project


@pytest.mark.parametrize("branch", ["main", "work"])
def test_the_same_title_amends_the_entry(log, branch):
    (old,) = live(log)
    switch(log, branch)
    decide(log, "Use Redis", "--rejected", "Kafka", "--applies-to", "*.sh", "--forbids", "a ")
    out = decide(
        log, "Use  Redis", "--why", "it persists", "--rejected", "SQS", "--applies-to", "*.py"
    )
    assert all(part in out for part in ("Amended", old.why, "*.sh"))
    if branch != "main":
        assert log.git("diff", "--name-only") == ""
        hand_off(log)
        land(log, branch)
    (new,) = live(log)
    assert (new.id, new.why, new.rejected) == (old.id, "it persists", ("Kafka", "SQS"))
    assert (new.applies_to, new.forbids) == (("*.py",), ("a ",))


def test_an_amendment_wins_whatever_the_names_of_the_handoffs(project):
    for branch, why in (("z", "first"), ("a", "second")):
        switch(project, branch)
        decide(project, "Use Redis", "--why", why)
        hand_off(project)
        land(project, branch)
    assert [decision.why for decision in live(project)] == ["second"]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_amendments_on_two_branches_add_up(log, order):
    decide(log, "Use Redis", "--applies-to", "*.py", "--forbids", "old")
    log.commit("Scope it")
    for branch, flags in (("a", ("--why", "it persists")), ("b", ("--frozen",))):
        log.git("switch", "-qc", branch, "main")
        decide(log, "Use Redis", "--forbids", branch, *flags)
        hand_off(log)
    for branch in order:
        land(log, branch)
    (merged,) = live(log)
    assert (merged.why, merged.forbids, merged.frozen) == ("it persists", ("old", "a", "b"), True)
    decide(log, "Use Redis", "--why", "it is shared", "--applies-to", "*.sh")
    assert [(d.why, d.applies_to) for d in live(log)] == [("it is shared", ("*.sh",))]
    assert not [found for found in log.findings() if found["rule"].startswith("decision")]


@pytest.mark.parametrize(("numbers", "forbids"), [((1, 1), ("a", "b")), ((2, 1), ("a",))])
def test_of_whole_copies_those_with_the_highest_number_count(project, numbers, forbids):
    entry = "## T\n- Id: t\n- Why: x\n- Applies to: `*.py`\n- Forbids: `{}`\n- Amendment: {}\n"
    copies = "".join(map(entry.format, ("old", "a", "b"), (0, *numbers)))
    project.write({"DECISIONS.md": copies})
    assert [decision.forbids for decision in live(project)] == [forbids]


def test_paths_that_an_amendment_has_replaced_are_not_stale(project):
    project.commit("Add", {"src/old.py": "x = 1\n"})
    decide(project, "Use cursors", "--why", "x", "--applies-to", "src/old.py")
    project.commit("Decide")
    switch(project, "work")
    project.git("mv", "src/old.py", "src/new.py")
    decide(project, "Use cursors", "--applies-to", "src/new.py")
    hand_off(project)
    land(project, "work")
    assert not [found for found in project.findings() if found["rule"] == "stale-path"]


def test_titles_that_differ_in_an_identifier_are_two_decisions(project):
    for name in ("_id", "id", "ID"):
        decide(project, f"Key users by `{name}`", "--why", name)
    assert [decision.why for decision in live(project)] == ["_id", "id", "ID"]


@pytest.mark.parametrize(
    ("old", "new", "is_removed"),
    [
        ("## A\n- Id: a\n- Why: same\n", "", True),
        ("- Id: a\n", "- Id: c\n", True),
        ("## A\n- Id: a\n- Why: same\n", "## Reworded\n- Id: a\n- Why: other\n", False),
        ("## C\n- Id: b\n- Why: same\n", "", True),
        ("## C\n- Id: b\n", "## C\n- Id: c\n", False),
    ],
)
def test_a_decision_is_removed_when_its_id_is(project, old, new, is_removed):
    text = "".join(f"## {title}\n- Id: {id}\n- Why: same\n" for title, id in ("Aa", "Bb", "Cb"))
    project.commit("Decide", {"DECISIONS.md": text})
    switch(project, "work")
    project.commit("Edit", {"DECISIONS.md": text.replace(old, new)})
    assert ("decision-removed" in project.warmstart("gate", "--base", "main").text) is is_removed


@pytest.mark.parametrize("layout", ["bullets", "table", "records"])
def test_the_teams_own_lines_stay_as_they_are(project, layout):
    project.commit("Adopt", {CONFIG: "paths: {notes: [DECISIONS.md]}"} | LOGS[layout])
    before = log_text(project)
    decide(project, "Use Redis", "--why", "it persists")
    decide(project, "Use Kafka", "--why", "volume grew", "--supersedes", "Use Redis")
    assert log_text(project).startswith(before)
    assert [decision.title for decision in live(project)] == ["Use Kafka"]


def test_listing_a_log_as_notes_removes_no_decision_and_no_check(project):
    ruled = "## D-2: No offsets\n**Why:** slow\n**Applies to:** `*.py`\n**Forbids:** `OFFSET`\n"
    project.commit("Keep a log", {"DECISIONS.md": f"## D-1: Use Redis\nIt is quick.\n{ruled}"})
    switch(project, "update")
    edits = {"DECISIONS.md": f"# Log\n{project.read('DECISIONS.md')}", "new.py": "OFFSET\n"}
    project.commit("Update", {CONFIG: "paths: {notes: [DECISIONS.md]}", **edits})
    out = project.warmstart("gate", "--base", "main").text
    assert ("decision-removed" in out, "decision-broken" in out) == (False, True)


def test_an_entry_is_not_hidden_in_an_open_code_fence(project):
    project.commit("Start a sample", {"DECISIONS.md": "# Decisions\n\n```\nsample\n"})
    result = project.warmstart("decide", "Use cursors", "--why", "x")
    assert (result.code, "code fence" in result.err) == (2, True)
    assert project.git("status", "--porcelain") == ""


def test_a_reversal_may_keep_the_title(project):
    decide(project, "Cap payloads", "--why", "memory")
    decide(project, "Cap payloads", "--why", "abuse", "--supersedes", "Cap payloads")
    assert [decision.superseded for decision in logged(project)] == [True, False]


def test_two_entries_with_one_id_are_reported_and_superseded_one_at_a_time(project):
    second = {"adr/0001-json.md": ADR.format(1, "Log as JSON")}
    project.commit("Land two branches", LOGS["records"] | second)
    assert [f["path"] for f in project.findings() if f["rule"] == "decision-duplicate"] == [
        "adr/0001-redis.md"
    ]
    assert (
        project.warmstart("decide", "Use Kafka", "--why", "volume", "--supersedes", "0001").code
        == 2
    )
    switch(project, "work")
    decide(project, "Use Kafka", "--why", "volume", "--supersedes", "Use Redis")
    assert [decision.title for decision in live(project)] == ["Log as JSON", "Use Kafka"]


@pytest.mark.parametrize(
    ("folder", "given", "stored"),
    [
        ("src", "api/*.py", "src/api/*.py"),
        ("src/api", ".", "src/api/**"),
        ("src/api", "users.py", "src/api/users.py"),
        ("src", "../app.py", "/app.py"),
        ("src", "/app.py", "/app.py"),
        ("src", "src/api/**", "src/api/**"),
        (".", "*.py", "*.py"),
        (".", "{top}/src/api", "src/api/**"),
    ],
)
def test_a_pattern_is_taken_from_the_current_folder(project, folder, given, stored):
    project.write({"src/api/users.py": ""})
    out = decide(
        project,
        "Use cursors",
        "--why",
        "x",
        "--applies-to",
        given.format(top=project.path),
        cwd=folder,
    )
    assert (live(project)[0].applies_to, "matches no file" in out) == ((stored,), False)


def test_decide_says_what_its_author_should_know(project):
    project.commit("Query", {"src/a.py": "OFFSET 1\nx\nOFFSET 2\n"})
    decide(project, "Use offsets", "--why", "simple", "--applies-to", "src/*.py")
    decide(project, "Use dash", "--why", "small", "--applies-to", "*.sh")
    scope = ("--applies-to", "src/**", "--applies-to", "scr/**")
    out = decide(
        project, "Use cursors", "--why", "x", *scope, "--forbids", "OFFSET ", "--keeps", "CAP"
    )
    for part in (
        "`scr/**` matches no file",
        "2 lines already",
        "src/a.py:3",
        'No file has "CAP"',
        "Use offsets",
        "--supersedes",
    ):
        assert part in out
    assert "Use dash" not in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--frozen",), "--applies-to"),
        (("--applies-to", "*", "--forbids", " "), "one line"),
        (("--applies-to", "*", "--keeps", "a\nb"), "one line"),
        (("--applies-to", "*", "--keeps", "a\u202eb"), "invisible"),
        (("--applies-to", "../x"), "out of the repository"),
    ],
)
def test_a_check_that_could_never_work_is_refused(project, flags, message):
    result = project.warmstart("decide", "Use cursors", "--why", "x", *flags)
    assert (result.code, message in result.err) == (2, True), result.text
    assert project.git("status", "--porcelain") == ""
