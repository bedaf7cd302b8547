"""`decision-broken` at a commit and in the gate, and what both say of the decisions."""

import json

import pytest

from support.branches import CONFIG, hand_off, land, paste, switch
from support.project import LOGBOOK

API = "src/api/users.py"
CODE = "CAP = 1\nold = 'x OFFSET 1'\n" + "".join(f"line_{n} = {n}\n" for n in range(10))
NEW = "new = 'y OFFSET 2'\n"


def decide(project, title, *flags):
    result = project.warmstart(
        "decide", title, "--why", "rows get skipped", *flags, "--format", "json"
    )
    assert result.code == 0, result.text
    return result.json["id"]


@pytest.fixture
def ruled(project):
    """A branch off a base whose decision `cursors` forbids one text and keeps another."""
    project.write({API: CODE})
    checks = ("--forbids", "OFFSET ", "--keeps", "CAP = 1")
    decide(project, "Use cursors", "--id", "cursors", "--applies-to", "src/api/**", *checks)
    project.commit("Decide")
    switch(project, "work")
    return project


def gate(project):
    return project.warmstart("gate", "--format", "json").json


def places(report):
    found = (f for f in report["findings"] if f["rule"] == "decision-broken")
    return [f"{finding['path']}:{finding['line']}" for finding in found]


def staged(project, files):
    project.write(files)
    project.git("add", "-A")
    return project.warmstart("check", "--staged", "--format", "json").json


def test_a_commit_is_warned_and_the_gate_fails_whatever_the_waiver(ruled):
    ruled.install_hooks()
    ruled.write({API: CODE + "# warmstart: ignore decision-broken\n" + NEW})
    assert places({"findings": ruled.findings()}) == [f"{API}:14"]
    commit = ruled.run("git", "commit", "-am", "Page\n\nHandoff: none (a small change)")
    assert commit.code == 0
    for part in (
        f"{API}:14: decision-broken",
        "rows get skipped",
        "--supersedes cursors",
        "Overrides: cursors",
    ):
        assert part in commit.text
    result = ruled.warmstart("gate")
    assert (result.code, f"{API}:14: decision-broken" in result.out) == (1, True)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({API: CODE + "more = 1\n"}, []),
        ({API: "".join(reversed(CODE.splitlines(keepends=True)))}, []),
        ({API: CODE.replace("\n", "\r\n")}, []),
        ({API: None, "src/api/people.py": CODE}, []),
        ({API: "", "src/api/a.py": CODE[:8], "src/api/b.py": CODE[8:]}, []),
        ({API: None, "lib/users.py": CODE + NEW}, ["lib/users.py:13", "lib/users.py:1"]),
        ({API: None, "src/api/b.py": "b\n"}, [f"{API}:1"]),
        ({API: CODE.replace("CAP = 1", "CAP = 9")}, [f"{API}:1"]),
        ({"src/api/logo.png": b"\x89PNG\0 OFFSET 1"}, []),
        ({"src/api/latin.py": b"caf\xe9 OFFSET 1"}, ["src/api/latin.py:1"]),
        ({"src/api/wide.sql": NEW.encode("utf-16")}, ["src/api/wide.sql:1"]),
        ({"src/api/README.md": NEW}, ["src/api/README.md:1"]),
        ({"web/users.py": NEW}, []),
    ],
)
def test_the_commit_and_the_gate_agree(ruled, files, expected):
    assert places(staged(ruled, files)) == expected
    ruled.commit("Change", None, "--author", "dependabot[bot] <bot@example.com>")
    assert places(gate(ruled)) == expected


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("Overrides: cursors (an admin page with ten rows)", True),
        ("overrides: `Use cursors` (an admin page (ten rows))", True),
        ("Overrides: cursors - an admin page", True),
        ("Overrides: cursors: an admin page", True),
        ("Overrides: cursors", False),
        ("Overrides: cursors (reason)", False),
        ("Overrides: other (an admin page)", False),
        ("<!--\nOverrides: cursors (an admin page)\n-->", False),
    ],
)
def test_an_override_needs_the_id_and_a_reason(ruled, line, passes):
    ruled.commit(f"Page\n\n{line}", {API: CODE + NEW})
    report = gate(ruled)
    assert (not places(report)) == passes
    assert (
        any("overrides the decision" in n and "admin page" in n for n in report["notes"]) == passes
    )


@pytest.mark.parametrize(
    "line", ["Overrides: cursors", "Overrides: cursors (<reason>)", "`Overrides: cursors (few)`"]
)
def test_the_gate_says_why_an_override_does_not_count(ruled, line):
    ruled.commit(f"Page\n\n{line}", {API: CODE + NEW})
    assert any(note.startswith(f'the override "{line}" in commit') for note in gate(ruled)["notes"])


def test_an_override_in_the_body_counts_and_reaches_the_summary(ruled, tmp_path, monkeypatch):
    head = ruled.commit("Page", {API: CODE + NEW})
    body = "Handoff: none (tiny)\r\nOverrides: cursors (ten rows)\r\n"
    request = {
        "head": {"sha": head, "ref": "work"},
        "base": {"ref": "main", "sha": "main"},
        "body": body,
    }
    (tmp_path / "event").write_text(json.dumps({"pull_request": request}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    assert ruled.warmstart("gate").code == 0
    summary = (tmp_path / "summary").read_text()
    assert f"the decision “Use cursors” (`cursors`): ten rows\n  - `{API}:13`" in summary


def test_superseding_is_a_way_through(ruled):
    decide(ruled, "Use offsets", "--supersedes", "cursors")
    assert places(staged(ruled, {API: CODE + NEW})) == []
    hand_off(ruled)
    report = gate(ruled)
    assert report["findings"] == []
    assert [note.split()[3] for note in report["notes"][1:]] == ["adds", "supersedes"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "# Decisions\n",
        lambda text: text.replace("- Forbids: `OFFSET `\n", ""),
        lambda text: text.replace("src/api/**", "*.md"),
    ],
)
def test_editing_the_decision_is_no_way_through(ruled, edit):
    files = {API: CODE + NEW, "DECISIONS.md": edit(ruled.read("DECISIONS.md"))}
    assert places(staged(ruled, files)) == [f"{API}:13"]
    ruled.commit("Page", {CONFIG: "rules: {decision-broken: 'off'}\n"})
    assert places(gate(ruled)) == [f"{API}:13"]


def test_the_reviewer_sees_a_check_being_dropped(ruled):
    ruled.commit("Edit", {"DECISIONS.md": ruled.read("DECISIONS.md").replace("- Keeps", "- Kept")})
    assert "drops a check" in gate(ruled)["notes"][1]


def test_undoing_the_branchs_own_work_is_not_warned_of(ruled):
    ruled.commit("Drop the old query", {API: CODE.replace("OFFSET", "AFTER")})
    assert places(staged(ruled, {API: CODE})) == []


def test_a_decision_binds_a_branch_that_is_older_than_it(project):
    switch(project, "work")
    project.commit("Page", {API: NEW})
    switch(project, "ruling", "main")
    decide(project, "Use cursors", "--applies-to", "**", "--forbids", "OFFSET ")
    hand_off(project)
    assert gate(project)["findings"] == []
    switch(project, "work")
    assert places(gate(project)) == []
    land(project, "ruling")
    switch(project, "work")
    assert places(gate(project)) == [f"{API}:1"]


def test_the_pull_requests_own_decision_counts_from_its_commit(project):
    switch(project, "work")
    project.commit("Page", {API: CODE})
    decide(
        project, "Use cursors", "--applies-to", "src/**", "--forbids", "OFFSET ", "--keeps", "CAP"
    )
    hand_off(project)
    assert places(gate(project)) == []
    project.commit("Page more", {API: CODE[8:] + NEW})
    assert places(gate(project)) == [f"{API}:12", f"{API}:1"]


def test_a_line_committed_with_the_decision_counts(project):
    switch(project, "work")
    decide(project, "Use cursors", "--applies-to", "src/**", "--forbids", "OFFSET ")
    project.commit("Page", {API: NEW})
    assert places(gate(project)) == [f"{API}:1"]


@pytest.mark.parametrize("history", ["one commit", "decision first", "squashed", "amended"])
def test_what_broke_a_check_before_the_decision_never_counts(project, history):
    project.commit("Cap", {"src/cap.py": "CAP\n", "src/other.py": "CAP\n"})
    switch(project, "work")
    if history == "amended":
        decide(project, "Use cursors", "--applies-to", "src/**", "--forbids", "SKIP ")
    project.write({API: NEW, "src/other.py": ""})
    if history == "squashed":
        project.commit("Page")
    decide(
        project, "Use cursors", "--applies-to", "src/**", "--forbids", "OFFSET ", "--keeps", "CAP"
    )
    path = hand_off(project, commit=False)
    if history == "decision first":
        project.git("add", path)
        project.git("commit", "-m", "Decide")
    if history == "squashed":
        project.git("reset", "--soft", "main")
    assert places(staged(project, {})) == []
    project.commit("Page")
    assert "with 2 existing violations" in " ".join(gate(project)["notes"])
    project.commit("Move it", {API: None, "src/b.py": f"if x:\n    {NEW}"})
    assert places(gate(project)) == []
    assert "Existing" not in project.warmstart("recall").out
    project.write({"src/b.py": NEW * 2})
    decide(project, "Use cursors")  # saying it again allows nothing more
    project.commit("Page again")
    assert places(gate(project)) == ["src/b.py:2"]


def test_a_line_that_existed_excuses_no_copy_once_it_has_landed(project):
    switch(project, "ruling")
    project.write({API: NEW})
    decide(project, "Use cursors", "--applies-to", "src/**", "--forbids", "OFFSET ")
    hand_off(project)
    land(project, "ruling")
    project.warmstart("tidy")
    project.commit("Tidy")
    switch(project, "work")
    assert places(staged(project, {API: NEW * 2})) == [f"{API}:2"]
    project.commit("Page")
    assert places(gate(project)) == [f"{API}:2"]


def test_an_older_line_may_move_under_a_decision_written_by_hand(project):
    switch(project, "work")
    project.commit("Page", {API: NEW})
    entry = '## Cursors\n- Why: speed\n- Applies to: src/**\n- Forbids: "SKIP ", "OFFSET "\n'
    project.commit("Decide", {"DECISIONS.md": f"# Decisions\n\n{entry}"})
    project.commit("Move it", {API: None, "src/b.py": f"def page():\n    {NEW}"})
    assert places(gate(project)) == []
    project.commit("Page again", {API: "SKIP 1\n"})
    assert places(gate(project)) == [f"{API}:1"]


def test_a_move_in_two_commits_is_not_warned_of(ruled):
    ruled.commit("Take it out", {API: "CAP = 1\n"})
    assert places(staged(ruled, {"src/api/b.py": CODE})) == []


def test_a_file_is_frozen_from_the_commit_after_the_decision(project):
    switch(project, "work")
    decide(project, "Freeze the schema", "--applies-to", "schema.bin", "--frozen")
    assert places(staged(project, {"schema.bin": b"\0one"})) == []
    hand_off(project)
    assert places(gate(project)) == []
    assert places(staged(project, {"schema.bin": b"\0two"})) == ["schema.bin:1"]
    project.commit("Change it")
    assert places(gate(project)) == ["schema.bin:1"]


def test_what_has_landed_in_a_squash_neither_counts_nor_excuses(ruled):
    ruled.commit("Page\n\nOverrides: cursors (ten rows)", {API: CODE + NEW})
    land(ruled, "work")
    switch(ruled, "work")
    ruled.commit("Go on", {API: CODE + NEW + "more = 1\n"})
    assert places(gate(ruled)) == []
    ruled.commit("Page again", {API: CODE + NEW + "z = 'OFFSET 3'\n"})
    assert places(gate(ruled)) == [f"{API}:14"]


def test_a_merge_is_not_blamed_for_what_it_brings_in(ruled):
    ruled.commit("Edit the top", {API: "top = 1\n" + CODE})
    switch(ruled, "main")
    ruled.commit("Page", {API: CODE + NEW})
    switch(ruled, "work")
    ruled.git("merge", "--no-commit", "main")
    assert places(staged(ruled, {})) == []
    ruled.commit("Merge")
    assert places(gate(ruled)) == []


def test_a_branch_is_told_each_title_once(ruled):
    def is_told(files):
        return "Use cursors" in " ".join(staged(ruled, files)["notes"])

    assert [is_told({"app.py": ""}), is_told({API: CODE + "a\n"}), is_told({})] == [
        False,
        True,
        False,
    ]
    switch(ruled, "other")
    assert is_told({})


@pytest.mark.parametrize(
    ("pattern", "renamed"),
    [("src/api/**", "src/v2/**"), (API, "src/v2/users.py"), ("src/api/*.py", "src/v2/*.py")],
)
@pytest.mark.parametrize("tidied", [True, False])
def test_a_rename_is_told_with_a_fix_that_moves_the_decision(project, pattern, renamed, tidied):
    switch(project, "ruling")
    project.write({API: CODE})
    decide(
        project, "Use cursors", "--applies-to", pattern, "--forbids", "OFFSET ", "--keeps", "CAP"
    )
    hand_off(project)
    land(project, "ruling")
    if tidied:
        project.warmstart("tidy")
        project.commit("Tidy")
    switch(project, "work")
    hand_off(project)
    project.git("mv", "src/api", "src/v2")
    (finding,) = (f for f in staged(project, {})["findings"] if f["rule"] == "stale-path")
    paste(project, finding["fix"])
    project.git("commit", "-m", "Rename")
    assert renamed in project.warmstart("recall", "cursors").out
    assert gate(project)["findings"] == []
    assert [f for f in project.findings() if f["rule"] == "stale-path"] == []
    land(project, "work")
    switch(project, "next")
    assert places(staged(project, {"src/v2/users.py": CODE + NEW})) == ["src/v2/users.py:13"]


def test_a_check_without_paths_is_pointed_out(project):
    log = {"DECISIONS.md": "# Decisions\n\n## Use cursors\n- Why: speed\n- Forbids: `OFFSET `\n"}
    assert "has no `Applies to`" in staged(project, log)["notes"][0]
    assert "has no `Applies to`" in project.warmstart("check").out


def test_an_ordinary_commit_imports_no_parser(ruled):
    staged(ruled, {API: CODE + "a\n"})
    ruled.write({API: CODE + NEW})
    ruled.git("add", "-A")
    script = "import sys, warmstart.githooks.check_handoff as h; h.main([]); print(*sys.modules)"
    out = ruled.run("env", "GIT_INDEX_FILE=.git/index", "python", "-c", script).out
    assert ("decision-broken" in out, "markdown_it" in out) == (True, False)


def messages(report):
    return [f"{found['severity']} {found['message']}" for found in report["findings"]]


def ruled_by(project, files, *flags):
    project.write(files)
    decide(project, "Rule", "--id", "rule", *flags)
    project.commit("Decide")
    switch(project, "work")


def test_one_new_route_does_not_excuse_three_that_lose_the_kept_text(project):
    routes = {f"api/{name}.py": f"@auth\ndef {name}(): ...\n" for name in "abc"}
    ruled_by(project, routes, "--applies-to", "api/**", "--keeps", "@auth")
    stripped = {path: text[6:] for path, text in routes.items()}
    project.commit("Open them", stripped | {"api/d.py": "@auth\ndef health(): ...\n"})
    assert len(places(gate(project))) == 2


def test_a_file_that_is_moved_in_is_new_to_the_checks(project):
    files = {"api/a.py": "# Licence\n", "lib/b.py": "b = 1\n"}
    ruled_by(project, files, "--applies-to", "api/**", "--requires", "Licence")
    project.commit("Move it", {"lib/b.py": None, "api/b.py": "b = 1\n"})
    assert places(gate(project)) == ["api/b.py:1"]


def test_a_branch_may_edit_its_own_new_file_in_an_append_only_folder(project):
    ruled_by(project, {"db/1.sql": "one\n"}, "--applies-to", "db/**", "--append-only")
    project.commit("Add", {"db/2.sql": "two\n"})
    assert places(staged(project, {"db/2.sql": "two!\n"})) == []
    assert places(staged(project, {"db/1.sql": "one!\n"})) == ["db/1.sql:1"]
    project.commit("Edit both")
    assert places(gate(project)) == ["db/1.sql:1"]


@pytest.mark.parametrize("scope", ["src/api/**", "src/{api,jobs}/**"])
def test_a_rename_that_leaves_a_check_no_file_fails_until_the_fix_is_run(project, scope):
    files = {API: CODE, "src/jobs/a.py": "a = 1\n"}
    ruled_by(project, files, "--applies-to", scope, "--forbids", "OFFSET ")
    hand_off(project)
    project.git("mv", "src/api", "src/http")
    project.commit("Rename")
    (finding,) = gate(project)["findings"]
    assert (finding["severity"], finding["path"]) == ("error", "src/http/users.py")
    paste(project, finding["fix"].split("\n")[0].partition("are now: ")[2])
    project.commit("Follow the rename")
    assert gate(project)["findings"] == []
    project.commit("Page", {"src/http/new.py": NEW})
    assert places(gate(project)) == ["src/http/new.py:1"]


def test_a_file_that_is_renamed_out_of_a_check_earns_a_warning(project):
    files = {API: CODE, "src/api/a.py": "a = 1\n"}
    ruled_by(project, files, "--applies-to", "src/api/**", "--forbids", "OFFSET ")
    hand_off(project)
    project.git("mv", API, "src")
    project.commit("Rename")
    assert [(f["rule"], f["severity"]) for f in gate(project)["findings"]] == [
        ("stale-path", "warning")
    ]


def test_pointing_a_check_at_no_file_breaks_it(ruled):
    decide(ruled, "Use cursors", "--applies-to", "nowhere/**")
    assert places(staged(ruled, {})) == [f"{API}:1"]
    ruled.commit("Amend")
    assert places(gate(ruled)) == [f"{API}:1"]


def test_an_override_covers_its_commit_and_earlier_ones_and_lists_each_line(ruled):
    ruled.commit("Page", {"src/api/a.py": NEW})
    ruled.commit("Page\n\nOverrides: cursors (ten rows)", {"src/api/b.py": "OFFSET 3\n"})
    assert places(staged(ruled, {"src/api/0.py": NEW})) == ["src/api/0.py:1"]
    ruled.commit("Page more")
    report = gate(ruled)
    assert places(report) == ["src/api/0.py:1"]
    assert "does not cover later commits" in report["findings"][-1]["fix"]
    excused = [note.partition("ten rows; ")[2] for note in report["notes"] if "overrides" in note]
    assert [line.split()[0] for line in excused] == ["src/api/a.py:1", "src/api/b.py:1"]


def test_an_override_of_a_frozen_file_survives_a_merge_but_not_another_edit(project):
    ruled_by(project, {API: CODE}, "--applies-to", API, "--frozen")
    project.commit("Edit\n\nOverrides: rule (agreed on the call)", {API: CODE + "a\n"})
    switch(project, "main")
    project.commit("Edit the top", {API: "top\n" + CODE})
    switch(project, "work")
    project.git("merge", "--no-edit", "main")
    assert places(gate(project)) == []
    project.commit("Edit again", {API: "top\n" + CODE + "a\nb\n"})
    assert places(gate(project)) == [f"{API}:14"]


@pytest.mark.parametrize("by_way_of", ["release/1", "merge-release"])
def test_what_a_release_branch_breaks_is_a_warning_on_its_way_into_main(project, by_way_of):
    project.write({CONFIG: 'base_branches: [main, "release/*"]\n'})
    ruled_by(project, {API: CODE}, "--applies-to", "src/**", "--forbids", "OFFSET ")
    switch(project, "release/1", "main")
    project.commit("Fix", {"src/fix.py": NEW})
    switch(project, by_way_of, *["release/1"][: by_way_of != "release/1"])
    result = project.warmstart("gate", "--base", "main", "--format", "json")
    assert (result.code, places(result.json)) == (0, ["src/fix.py:1"])


def test_a_revert_takes_its_decision_with_it_and_the_gate_says_so(project):
    switch(project, "cap")
    project.write({"cap.py": "CAP = 5\n"})
    decide(project, "Cap uploads", "--applies-to", "cap.py", "--keeps", "CAP = 5", "--ruling")
    hand_off(project)
    land(project, "cap")
    switch(project, "undo")
    project.git("revert", "--no-edit", "HEAD")
    report = gate(project)
    assert report["findings"] == []
    assert any('reverts, and so ends, the ruling "Cap uploads"' in n for n in report["notes"])


@pytest.mark.parametrize("is_squashed", [False, True])
def test_a_revert_in_other_words_takes_its_decision_too(project, is_squashed):
    switch(project, "cap")
    project.write({"cap.py": "CAP = 5\n"})
    decide(project, "Cap uploads", "--applies-to", "cap.py", "--keeps", "CAP = 5")
    hand_off(project)
    land(project, "cap")
    switch(project, "undo")
    project.install_hooks()
    project.git("revert", "--no-edit" if is_squashed else "--no-commit", "HEAD")
    if is_squashed:
        switch(project, "main")
        project.git("merge", "--squash", "undo")
    project.git("commit", "-m", "Back out the cap, which is too low")
    assert not (project.path / "cap.py").exists()
    if not is_squashed:
        assert gate(project)["findings"] == []
        assert "which is too low" in project.warmstart("recall", "cap.py").out


def test_a_path_that_is_typed_as_on_windows_is_checked(ruled):
    decide(ruled, "No lines", "--applies-to", r"src\api\*.py", "--forbids", "extra")
    assert places(staged(ruled, {API: CODE + "extra = 1\n"})) == [f"{API}:13"]


def test_a_revert_that_does_more_is_not_marked_as_one(project):
    project.commit("Add a cap", {"cap.py": "CAP = 5\n"})
    switch(project, "rewrite")
    project.install_hooks()
    project.git("revert", "--no-commit", "HEAD")
    project.commit("Rewrite the cap", {"limit.py": "LIMIT = 9\n"})
    assert [finding["rule"] for finding in gate(project)["findings"]] == ["not-updated"]


def test_the_reason_of_an_override_may_wrap(ruled):
    message = "Page\n\nOverrides: cursors (ten rows, and\nan old client)\nHandoff: none (a\ntrial)"
    ruled.commit(message, {API: CODE + NEW})
    report = gate(ruled)
    assert report["findings"] == []
    assert any("ten rows, and an old client" in note for note in report["notes"])


def test_a_bullet_typed_under_decisions_is_pointed_out_once(ruled):
    hand_off(ruled)
    (path,) = (ruled.path / "docs/handoffs").glob("2*.md")
    text = path.read_text().replace("## Decisions\n\n", "## Decisions\n\n- Keep cookies\n")
    path.write_text(text)
    assert "a plain bullet is not tracked" in "".join(staged(ruled, {})["notes"])
    ruled.commit("Decide")
    ruled.warmstart("handoff", "--done", "More")
    assert staged(ruled, {})["notes"] == []


def test_a_commit_is_warned_of_a_decision_that_has_landed_since_its_branch_began(project):
    switch(project, "work")
    switch(project, "main")
    decide(project, "Use cursors", "--applies-to", "src/**", "--forbids", "OFFSET ")
    project.commit("Decide")
    switch(project, "work")
    assert places(staged(project, {API: NEW})) == [f"{API}:1"]
    assert "Use cursors" in project.warmstart("resume").out
    assert "Use cursors" in project.warmstart("recall", API).out


def test_a_file_too_large_to_check_is_named(ruled):
    large = {"src/api/dump.sql": "x" * 99 + "\n" * (5 << 20) + NEW}
    assert any("too large" in n and "dump.sql" in n for n in staged(ruled, large)["notes"])
    ruled.commit("Dump")
    assert any("too large" in n and "dump.sql" in n for n in gate(ruled)["notes"])


def test_an_invalid_pattern_is_refused_by_decide_and_by_the_commit(project):
    flags = ("--why", "speed", "--applies-to", "**", "--pattern", "--forbids", "skip(")
    result = project.warmstart("decide", "Cursors", *flags)
    assert (result.code, "not a valid regular expression" in result.err) == (2, True)
    entry = "## Cursors\n- Why: speed\n- Applies to: `src/**`\n- Forbids: `skip(`\n- Pattern: yes\n"
    (message,) = messages(staged(project, {"DECISIONS.md": f"# Decisions\n\n{entry}"}))[:1]
    assert message.startswith('error in the decision "Cursors", the pattern "skip(" is not')
    project.commit("Decide")
    switch(project, "work")
    project.commit("Page\n\nHandoff: none (tiny)", {API: CODE})
    (message,) = messages(gate(project))
    assert message.startswith("error this change cannot be checked")


def test_pattern_does_not_reread_the_texts_that_a_decision_had(ruled):
    result = ruled.warmstart("decide", "Use cursors", "--pattern", "--forbids", "a+")
    assert (result.code, "would also make" in result.err) == (2, True)


@pytest.mark.parametrize("is_waived", [True, False])
def test_following_a_rename_needs_an_objective_only_if_the_rename_does(ruled, is_waived):
    ruled.git("mv", "src/api", "src/http")
    ruled.commit("Rename" + "\n\nHandoff: none (only a move)" * is_waived)
    said = ruled.warmstart("decide", "Use cursors", "--applies-to", "src/http/**").out
    rules = {finding["rule"] for finding in staged(ruled, {})["findings"]}
    assert ("--objective" in said, "missing-field" in rules) == (not is_waived, not is_waived)


@pytest.mark.parametrize(("scope", "is_told"), [("src/http/**", False), ("src/http/a.py", True)])
def test_an_agent_is_told_to_ask_only_if_it_weakens_a_ruling(project, scope, is_told):
    project.write({"src/http/a.py": "", "src/http/b.py": ""})
    decide(project, "Rule", "--ruling", "--applies-to", "src/http/**" if is_told else "src/api/**")
    said = project.warmstart("decide", "Rule", "--applies-to", scope).out
    assert ("is a ruling" in said) == is_told


def test_a_ruling_on_the_branch_that_adopts_warmstart_needs_no_objective_and_holds(blank):
    blank.commit("Start", {API: CODE})
    switch(blank, "adopt")
    blank.commit("Adopt", LOGBOOK)
    decide(blank, "Freeze it", "--applies-to", API, "--frozen")
    assert "missing-field" not in {finding["rule"] for finding in staged(blank, {})["findings"]}
    blank.commit("Decide")
    blank.commit("Edit", {API: NEW})
    assert places(gate(blank)) == [f"{API}:1"]
