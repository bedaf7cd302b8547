"""Amending, scoping, superseding and folding decisions."""

import re

import pytest

from support.branches import CONFIG, hand_off, land, logbook, switch
from warmstart.logbook.ledger import Ledger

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
    return [d for d, _ in Ledger(logbook(project)).decisions() if not d.superseded]


def logged(project):
    book = logbook(project)
    return [decision for path in book.decision_paths() for decision in book.decisions(path)]


def log_text(project):
    return "".join(map(project.read, logbook(project).decision_paths()))


def tidy(project):
    result = project.warmstart("tidy")
    assert result.code == 0, result.text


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
        log, "use redis", "--why", "it persists", "--rejected", "SQS", "--applies-to", "*.py"
    )
    assert all(part in out for part in ("Amended", old.why, "*.sh"))
    if branch != "main":
        assert log.git("diff", "--name-only") == ""
        hand_off(log)
        land(log, branch)
        tidy(log)
    (new,) = live(log)
    assert logged(log) == [new]
    assert (new.name, new.why, new.rejected) == (old.name, "it persists", ("Kafka", "SQS"))
    assert (new.applies_to, new.forbids) == (("*.py",), ("a ",))


def test_an_amendment_wins_whatever_the_names_of_the_handoffs(project):
    for branch, why in (("z", "first"), ("a", "second")):
        switch(project, branch)
        decide(project, "Use Redis", "--why", why)
        hand_off(project)
        land(project, branch)
    assert [decision.why for decision in live(project)] == ["second"]
    tidy(project)
    assert [decision.why for decision in logged(project)] == ["second"]


@pytest.mark.parametrize("branch", ["main", "work"])
def test_a_superseded_entry_is_marked_in_the_log(log, branch):
    switch(log, branch)
    decide(log, "Use Kafka", "--why", "volume grew", "--supersedes", "Use Redis")
    if branch != "main":
        hand_off(log)
        land(log, branch)
        tidy(log)
    old, new = logged(log)
    assert (old.superseded, new.superseded) == (True, False)
    assert "Superseded by" in log_text(log)
    assert "Accepted" not in log_text(log).partition("Use Kafka")[0]


def test_a_reversal_may_keep_the_title(project):
    decide(project, "Cap payloads", "--why", "memory")
    decide(project, "Cap payloads", "--why", "abuse", "--supersedes", "Cap payloads")
    assert [decision.superseded for decision in logged(project)] == [True, False]


def test_tidy_moves_an_entry_whole(log):
    switch(log, "work")
    decide(log, "Use SQLite", "--why", "small", "--applies-to", "*.py", "--keeps", "WAL")
    path = hand_off(log)
    details = "- Consequences: one writer\n\nMeasured in May.\n\n```sql\nPRAGMA busy;\n```\n"
    log.commit("Explain", {path: log.read(path).replace("`WAL`\n", f"`WAL`\n{details}")})
    land(log, "work")
    tidy(log)
    assert all(part in log_text(log) for part in ("one writer", "Measured in May.", "PRAGMA busy;"))
    assert (logged(log)[-1].why, logged(log)[-1].keeps) == ("small", ("WAL",))
    assert "Use SQLite" in log.warmstart("recall", "writer").out


@pytest.mark.parametrize(
    "title", ["**Use SQLite**. Ask ops\n  before a change", "Use SQLite: ask ops before a change"]
)
def test_tidy_keeps_what_follows_a_title_on_its_line(log, title):
    switch(log, "work")
    path = hand_off(log)
    entry = f"## Decisions\n\n- {title}\n  - Why: small"
    log.commit("Explain", {path: re.sub(r"## Decisions\s+None", entry, log.read(path))})
    land(log, "work")
    tidy(log)
    assert "ops before a change" in log_text(log)
    assert (logged(log)[-1].title, logged(log)[-1].why) == ("Use SQLite", "small")


def test_tidy_folds_an_entry_that_has_details_and_no_reason(project):
    project.commit(
        "Keep a table", {"DECISIONS.md": "| Decision | Why |\n|-|-|\n| Use Redis | quick |\n"}
    )
    switch(project, "work")
    path = hand_off(project)
    entry = "## Decisions\n\n### Use SQLite\n\n- Owner: the storage team"
    project.commit("Decide", {path: re.sub(r"## Decisions\s+None", entry, project.read(path))})
    land(project, "work")
    tidy(project)
    assert "Use SQLite" in project.read("DECISIONS.md")
    assert "Owner: the storage team" in project.read("docs/handoffs/ARCHIVE.md")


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
