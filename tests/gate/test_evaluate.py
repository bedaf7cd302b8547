"""The gate's policy."""

import pytest

from support.branches import CONFIG, code, filled_in, hand_off, land, paste, switch
from support.project import HANDOFF, LOGBOOK


@pytest.fixture
def pr(project):
    switch(project, "pagination")
    return project


def gate(project, *args):
    result = project.warmstart("gate", "--format", "json", *args)
    assert result.code in (0, 1), result.text
    return result


def rules(project, *args):
    return [finding["rule"] for finding in gate(project, *args).json["findings"]]


def why(project):
    result = gate(project)
    assert result.code == 0, result.text
    return result.json["notes"][0]


def configure(project, text):
    switch(project, "main")
    project.commit("Configure", {CONFIG: f"base_branches: [main]\n{text}\n"})
    project.git("switch", "-q", "-C", "pagination")


def test_code_without_a_handoff_fails_until_the_fix_is_filled_in(pr):
    pr.commit("Quote 'it' $(touch owned) \"too\"", {"feature.py": "x"})
    result = gate(pr)
    (finding,) = result.json["findings"]
    assert (result.code, finding["rule"], finding["severity"]) == (1, "not-updated", "error")
    unchanged = pr.run("sh", "-c", finding["fix"].splitlines()[-1])
    assert (unchanged.code, "only the placeholder" in unchanged.err) == (2, True)
    assert pr.git("status", "--porcelain") == ""
    paste(pr, filled_in(finding["fix"]))
    assert "was updated" in why(pr)
    assert not (pr.path / "owned").exists()


def test_drift_past_the_limit_fails_until_the_fix_is_filled_in(pr):
    hand_off(pr)
    code(pr, 5)
    assert "5 code commits" in why(pr)
    code(pr)
    result = gate(pr)
    assert (result.code, result.json["findings"][0]["rule"]) == (1, "behind")
    paste(pr, filled_in(result.json["findings"][0]["fix"]))
    assert rules(pr) == []


def test_editing_the_progress_file_counts_only_in_substance(pr):
    code(pr)
    pr.commit("Date it", {"PROGRESS.md": HANDOFF.replace("skeleton", "skeleton 2031-01-01")})
    assert rules(pr) == ["not-updated"]
    pr.commit("Say it", {"PROGRESS.md": HANDOFF.replace("skeleton", "skeleton and cursors")})
    assert "PROGRESS.md was updated" in why(pr)


def test_editing_a_landed_handoff_does_not_count(pr):
    landed = hand_off(pr)
    land(pr, "pagination", "merge")
    switch(pr, "second")
    pr.commit("Work", {"x.py": "x", landed: pr.read(landed).replace("Cursor", "Better cursor")})
    assert rules(pr) == ["not-updated"]


def test_a_squashed_branch_needs_a_successor_only_for_new_code(pr):
    code(pr)
    hand_off(pr)
    land(pr, "pagination")
    switch(pr, "pagination")
    pr.commit("Explain", {"README.md": "words"})
    assert "no code" in why(pr)
    code(pr, 1, "more.py")
    assert rules(pr) == ["not-updated"]


def test_a_parents_handoff_covers_only_the_parents_code(pr):
    code(pr)
    hand_off(pr)
    switch(pr, "child")
    assert rules(pr) == []
    code(pr, 1, "child.py")
    assert rules(pr) == rules(pr, "--base", "pagination") == ["not-updated"]


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "docs/api/index.html",
        "web/package-lock.json",
        "a/.gitignore",
        ".editorconfig",
    ],
)
def test_documentation_lock_files_and_housekeeping_are_exempt(pr, path):
    pr.commit("Change", {path: "x"})
    assert "no code" in why(pr)


def test_moving_code_into_the_docs_is_a_change_of_code(pr):
    pr.git("mv", "app.py", "docs/app.py")
    pr.commit("Move")
    assert rules(pr) == ["not-updated"]


@pytest.mark.parametrize(
    ("author", "expected"),
    [("dependabot[bot]", []), ("renovate[bot]", []), ("claude[bot]", ["not-updated"])],
)
def test_dependency_bots_are_exempt_and_agent_bots_are_not(pr, author, expected):
    pr.commit("Bump", {"setup.cfg": "x"}, "--author", f"{author} <bot@example.com>")
    assert rules(pr) == expected
    code(pr)
    assert rules(pr) == ["not-updated"]


def test_the_revert_of_a_squash_may_take_its_decisions_along(pr):
    code(pr)
    pr.warmstart("decide", "Use cursors", "--why", "offsets skip rows")
    hand_off(pr)
    land(pr, "pagination")
    switch(pr, "undo")
    pr.git("revert", "--no-edit", "HEAD")
    assert "revert" in why(pr)


def test_the_adopting_change_is_exempt(blank):
    blank.commit("Start", {"app.py": "x"})
    switch(blank, "adopt")
    blank.commit("Adopt", LOGBOOK)
    assert "adopts" in why(blank)


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("Handoff: none (a typo in a log line)", True),
        ("handoff: None (renames foo() only)", True),
        ("Handoff: none (renames foo() and\r\nnothing else)", True),
        ("**Handoff:** none (a typo)", True),
        ("- [x] Handoff: none (a typo)", True),
        ("* Handoff: none (a typo)", True),
        ("- [ ] Done <!-- or write\nHandoff: none (a typo)\n-->", False),
        ("- [ ] Handoff: none (a typo)", False),
        ("Handoff: none (a typo\n\nIt was one :)", False),
        ("Handoff: none", False),
        ("Handoff: none ( )", False),
        ("Handoff: none (reason)", False),
        ("Handoff: none (<reason>)", False),
        ("Handoff: none (<why it needs none>)", False),
        ("<!--\nHandoff: none (say why)\n-->", False),
        ("```\nHandoff: none (say why)\n```", False),
        ("You may write Handoff: none (if small)", False),
    ],
)
def test_a_waiver_needs_a_reason_and_a_line_of_its_own(pr, line, passes):
    pr.commit(f"Change\n\n{line}", {"feature.py": "x"})
    assert (gate(pr).code == 0) == passes


def test_a_waiver_does_not_cover_a_broken_logbook(pr):
    broken = HANDOFF.replace("1. Add the `GET /users` route", "TODO")
    pr.commit("Change\n\nHandoff: none (tiny)", {"feature.py": "x", "PROGRESS.md": broken})
    assert rules(pr) == ["placeholder"]


def test_old_findings_elsewhere_do_not_fail_it(project):
    project.commit("Break it", {"PROGRESS.md": "# Progress\n", "init.sh": None})
    switch(project, "pagination")
    code(project)
    hand_off(project)
    assert rules(project) == []


def test_deleting_the_progress_file_fails(pr):
    pr.commit("Drop it", {"PROGRESS.md": None})
    assert gate(pr).code == 1


def test_min_lines_exempts_small_diffs(pr):
    configure(pr, "min_lines: 3")
    code(pr, 2)
    assert "2 lines" in why(pr)
    code(pr)
    assert rules(pr) == ["not-updated"]


def test_a_change_cannot_exempt_itself(pr):
    lax = "exempt: {paths: ['*']}\nrules: {not-updated: off}\n"
    lax += "gate: {mode: report, handoff_from: agents}\n"
    pr.commit("Loosen", {CONFIG: lax, ".a.py": "# warmstart: ignore not-updated\n"})
    assert rules(pr, "--base", "main") == ["not-updated"]
    assert gate(pr, "--base", "main").code == 1
    pr.commit("Remove", {CONFIG: None})
    assert rules(pr, "--base", "main") == ["not-updated"]


def test_code_cannot_hide_in_a_folder_that_the_change_calls_logbook(pr):
    moved = {CONFIG: "paths: {handoffs: lib}\n", "docs/handoffs/README.md": None}
    pr.commit("Move", {**moved, "lib/deep/code.py": "x"})
    assert "2 code files" in gate(pr, "--base", "main").json["findings"][0]["message"]


def test_the_base_may_soften_the_rule(pr):
    configure(pr, "rules: {not-updated: warning}")
    code(pr)
    assert rules(pr) == ["not-updated"]
    assert "`not-updated` to warning" in why(pr)


def test_report_mode_says_what_would_have_failed(pr):
    configure(pr, "gate: {mode: report}")
    pr.commit("Change", {"feature.py": "x", "PROGRESS.md": f"{HANDOFF}2. TODO\n"})
    assert "would have failed on " in why(pr)
    assert "`placeholder`" in why(pr)
    assert {finding["severity"] for finding in gate(pr).json["findings"]} == {"warning"}


@pytest.mark.parametrize(
    ("author", "message", "is_agent"),
    [
        ("Claude <claude@example.fr>", "Change", False),
        ("Dev <dev@example.com>", "Agent: retry", False),
        ("Dev <dev@example.com>", "Change\n\nCo-authored-by: Devin <devin@example.com>", False),
        ("Dev <dev@example.com>", "Change\n\nCo-Authored-By: Claude <noreply@anthropic.com>", True),
        ("Dev <dev@example.com>", "Change\n\nAgent: codex", True),
        ("Dev <dev@example.com>", "Change\n\nMade-with: Cursor", True),
        ("Dev <dev@example.com>", "Change\n\nAssisted-by: Claude <noreply@anthropic.com>", True),
        ("Dev <dev@example.com>", "Change\n\nAssisted-by: Dev <dev@example.com>", False),
        ("Dev (aider) <dev@example.com>", "Change", True),
        ("copilot-swe-agent[bot] <1+Copilot@users.noreply.github.com>", "Change", True),
    ],
)
def test_a_handoff_may_be_asked_of_agents_alone(pr, author, message, is_agent):
    configure(pr, "gate: {handoff_from: agents}")
    pr.commit(message, {"feature.py": "x"}, "--author", author)
    code(pr, name="more.py")
    assert rules(pr) == ["not-updated"] * is_agent


def test_decisions_bind_people_who_need_no_handoff(pr):
    pr.write({"DECISIONS.md": "## No eval\n- Why: bugs\n- Applies to: `*.py`\n- Forbids: `eval`\n"})
    configure(pr, "gate: {handoff_from: agents}")
    pr.commit("Change", {"feature.py": "eval(x)"})
    assert rules(pr) == ["decision-broken"]


def test_a_waiver_in_a_commit_covers_that_commit_and_earlier_ones(pr):
    hand_off(pr)
    code(pr, 6)
    pr.commit("Waive\n\nHandoff: none (only renames)")
    pr.commit("Explain", {"README.md": "words"})
    assert "waived: only renames" in why(pr)
    code(pr, 5)
    assert "was updated" in why(pr)
    code(pr)
    assert gate(pr).json["findings"][0]["message"].startswith("6 code commits")


def test_any_branch_can_be_judged_from_anywhere(pr):
    code(pr)
    switch(pr, "main")
    assert rules(pr, "--base", "main", "--head", "pagination") == ["not-updated"]


@pytest.mark.parametrize("args", [("--base", "nowhere"), ("--base=--output=x",), ()])
def test_what_cannot_be_judged_is_exit_2(project, args):
    result = project.warmstart("gate", *args)
    assert (result.code, "fix:" in result.err) == (2, True)


def test_the_hook_takes_the_runners_range(pr, monkeypatch):
    code(pr)
    assert pr.run("warmstart-gate").code == 1
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD")
    assert "changes nothing" in pr.run("warmstart-gate").out


def test_the_gate_does_not_change_what_check_says_of_the_test_command(project):
    project.commit("Configure", {CONFIG: "commands: {test: sh tests.sh}\n"})
    switch(project, "pagination")
    code(project)
    switch(project, "main")
    project.commit("Skip the tests", {CONFIG: "commands: {test: 'true'}\n"})
    switch(project, "pagination")
    gate(project)  # this reads the branch's files under the base's config
    assert "bootstrap-broken" not in [finding["rule"] for finding in project.findings()]
