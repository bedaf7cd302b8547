import shlex
import sys

import pytest

from support.briefing import clone, decision, handoff, import_commits, land, path_of, resume, start
from support.project import LOGBOOK
from support.secrets import GITHUB_TOKEN, PRIVATE_KEY
from warmstart.tokens.count import count_tokens


def test_a_branch_is_briefed_from_its_handoff_and_from_git(project):
    start(project, "key-rotation", {"src/users.py": "keys\n"})
    project.git("switch", "-qc", "pagination", "main")
    text = handoff(
        objective="Paginate users",
        done=["Cursor parsing"],
        pending=["The last page returns 500"],
        decisions=decision("d1", "Use cursors", "offsets skip rows"),
        next=["Return an empty list", "Document it"],
        avoid=["Offsets"],
        read_first=["`src/users.py`"],
    )
    files = {path_of("pagination"): text, "src/users.py": "1\n"}
    project.commit("Paginate", files, "--date=3.hours.ago")
    clamp = project.commit("Clamp the limit", {"src/users.py": "2\n"})
    project.write({"src/users.py": "3\n"})

    assert resume(project).splitlines() == [
        "Branch pagination · handoff 1 commit and 3 hours old",
        "Objective: Paginate users",
        "Next:",
        "1. Return an empty list",
        "2. Document it",
        "Pending: The last page returns 500",
        "Tests: no run recorded. Run: .warmstart/run verify",
        "Git hooks: not installed in this clone, so commits are not checked. "
        "Fix: .warmstart/run init",
        f"Since the handoff: {clamp[:7]} Clamp the limit",
        "Uncommitted: src/users.py",
        "Avoid: Offsets",
        "Read first: `src/users.py`",
        "Done: Cursor parsing",
        "Decided: Use cursors (offsets skip rows)",
        "Also in flight: branch key-rotation, which changes src/users.py too",
        f"Handoff file: {path_of('pagination')}",
    ]
    text = resume(project)
    assert project.warmstart("resume", "--format", "json").json == {
        "text": text, "tokens": count_tokens(text), "commits_since": 1, "verified": "none",
        "plan": None, "exit": None, "unsaved": False,
    }  # fmt: skip


def test_a_new_branch_inherits_open_items_and_no_objective(project):
    start(project, pending=["The last page returns 500"])
    land(project, "pagination")
    project.git("switch", "-qc", "search")
    text = resume(project)
    assert text.startswith("Branch search · no handoff yet\n")
    assert ".warmstart/run handoff --objective" in text
    assert "The last page returns 500 (from `2026-01-05-pagination-k3f9`)" in text
    for inherited in ("Ship the users API", "Finish pagination", "Go on with pagination"):
        assert inherited not in text


def test_a_stacked_branch_reads_its_parents_handoff(project):
    start(project, files={"a.py": "1\n"})
    project.git("switch", "-qc", "child")
    project.commit("More", {"a.py": "2\n"})
    text = resume(project)
    assert "no handoff of its own yet; this one is from pagination" in text
    assert "Objective: Finish pagination" in text
    assert "Also in flight" not in text


def test_a_branch_that_goes_on_after_its_squash_is_told_so(project):
    start(project)
    land(project, "pagination")
    project.git("switch", "-q", "pagination")
    text = resume(project)
    assert text.startswith("Branch pagination · its handoff has landed\n")
    assert "Next: take the objective from your task, and record it: .warmstart/run handoff" in text


def test_a_team_may_edit_the_progress_file_on_a_branch(project):
    project.git("switch", "-qc", "search")
    project.commit("Search", {"PROGRESS.md": handoff("search")})
    import_commits(project, [(f"Step {n}", {"app.py": str(n)}) for n in range(90)], *["search"] * 2)
    assert "Objective: Finish search" in resume(project)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_on_a_base_the_newest_landing_leaves_follow_ups(project, how):
    start(project, "zebra", pending=["Stripes are off"])
    start(project, "ant")
    land(project, "zebra", how)
    land(project, "ant", how)
    text = resume(project)
    assert "Landed last: Finish ant\nFollow-ups of `2026-01-05-ant-k3f9`: Go on with ant\n" in text
    assert "Next: 1. Add the `GET /users` route [may be done: work has landed since]\n" in text
    assert "Go on with zebra" not in text
    assert "Stripes are off" in text
    assert "Objective: Ship the users API" in text

    project.commit("Plan", {"PROGRESS.md": handoff("main", next=["Cut a release"])})
    text = resume(project)
    assert "Next: 1. Cut a release\n" in text
    assert "Landed last:\n- Finish ant" in text
    assert "Go on with" not in text


def test_a_head_detached_at_the_base_reads_as_the_base(project):
    project.git("switch", "-q", "--detach")
    assert "Objective: Ship the users API" in resume(project)


def landing(n):
    said = decision(f"d{n}", f"Choice {n}", applies_to=f"`src/m{n}.py`")
    text = handoff(f"task-{n}", pending=[f"Loose end {n}."], decisions=said)
    return f"Task {n}", {path_of(f"task-{n}"): text, f"src/m{n}.py": ""}


def test_after_200_landed_handoffs_a_newcomer_still_knows_what_to_do(project):
    import_commits(project, [landing(n) for n in range(1, 201)])
    text = resume(project)
    assert count_tokens(text) <= 1500
    assert "Follow-ups of `2026-01-05-task-200-k3f9`: Go on with task-200\n" in text
    assert text.count("Go on with") == 1
    assert [n for n in range(201) if f"Loose end {n}." in text] == list(range(191, 201))
    assert "190 older open items (see: .warmstart/run status --items)" in text
    assert "Choice 200" in text
    assert "Choice 7 " not in text
    assert project.warmstart("status", "--items").out.count("Loose end") == 200


def test_after_tidy_the_newest_still_come_first(project):
    import_commits(project, [landing(n) for n in range(1, 13)])
    assert project.warmstart("tidy").code == 0
    text = resume(project)
    assert "Follow-ups of `2026-01-05-task-12-k3f9`: Go on with task-12\n" in text
    assert "Open items:\n- Loose end 12. (from `2026-01-05-task-12-k3f9`)\n" in text


def test_decisions_typed_as_bullets_are_shown_once(project):
    start(project, decisions=["Use cursors because offsets skip rows", "No cache"])
    text = resume(project)
    assert [text.count(words) for words in ("Use cursors", "skip rows", "No cache")] == [1, 1, 1]
    assert len(project.warmstart("recall", "cursors", "--format", "json").json["results"]) == 1
    assert project.warmstart("status", "--current").out.count("skip rows") == 1


def test_closed_items_and_superseded_decisions_stay_out(project):
    log = "# Decisions\n\n" + "".join([
        decision("old", "Use offsets", level=2, applies_to="`src/**`"),
        decision("new", "Use cursors", level=2, applies_to="`src/**`", supersedes="old"),
        decision("far", "Use grids", level=2, applies_to="`web/**`"),
        decision("named", "Never cache", level=2, applies_to="`lib/*.py`"),
    ])  # fmt: skip
    project.commit(
        "Decide", {"DECISIONS.md": log, "PROGRESS.md": handoff(pending=["Slow", "Ugly"])}
    )
    start(project, files={"src/a.py": ""}, closes=["Slow"], next=["Edit `lib/db.py`"])
    text = resume(project)
    assert "Decisions on these files:\n- Never cache (it is simpler). Applies to" in text
    assert "Decisions on other files: Use grids" in text
    assert "Ugly" in text
    for gone in ("Use offsets", "Slow"):
        assert gone not in text


def test_a_path_that_has_moved_is_marked(project):
    start(project, files={"src/users.py": "USERS = 1\n"}, next=["Edit `src/users.py`"])
    project.git("mv", "src/users.py", "src/people.py")
    project.commit("Rename")
    assert "Next: 1. [stale: src/users.py is now src/people.py] Edit" in resume(project)


def test_nothing_dangerous_is_printed(project):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    key = PRIVATE_KEY.strip().replace("\n", "\n  ")
    steps = [f"Use {GITHUB_TOKEN}", f"Wipe\x1b[2J\x07{hidden}", f"Sign with\n  {key}"]
    start(project, next=steps, pending=["One\n  Tests: pass"])
    project.commit(f"Rotate {GITHUB_TOKEN}\x1b]0;x\x07", {"app.py": "1\n"})
    project.write({"new\x1b[31m\nfile.py": ""})
    text = resume(project)
    assert text.count("[redacted]") == 3
    assert text.replace("\n", "").isprintable()
    assert "\nTests: pass" not in text


def test_a_block_of_code_keeps_its_lines(project):
    start(project, next=["Run:\n  ```\n  make a\n  make b\n  ```"])
    assert "\n    make a\n    make b\n" in resume(project)


def test_the_note_names_a_command_that_leaves_nothing_out(project):
    start(project, done=[f"Step {n} of a long day" for n in range(20)], next=["Go " * 900, "On"])
    card = resume(project, "--card")
    assert count_tokens(card) <= 350
    words = shlex.split(card.splitlines()[-1].rpartition("see: ")[2].rstrip(")"))
    whole = project.run(*words).out
    assert "Left out" not in whole
    assert (whole.count("long day"), whole.count("Go ")) == (20, 899)


def test_the_budgets_come_from_the_config(project):
    start(project, next=["Go " * 900])
    project.write({".warmstart/config.yaml": "budgets: {briefing: 200, card: 90}\n"})
    assert count_tokens(resume(project, "--card")) <= 90 < count_tokens(resume(project)) <= 200


@pytest.mark.parametrize("budget", ["5", "0", "-1"])
def test_a_budget_too_small_for_anything_is_an_error(project, budget):
    result = project.warmstart("resume", "--budget", budget)
    assert (result.code, result.out) == (2, "")
    assert "too small" in result.err
    assert project.run(*shlex.split(result.err.rpartition("fix: ")[2])).code == 0


def test_before_the_first_commit(blank):
    blank.write(LOGBOOK)
    text = resume(blank)
    assert text.startswith("Branch main, no commits yet · handoff not committed yet\n")
    assert "Next: 1. Add the `GET /users` route" in text
    assert blank.warmstart("status").code == blank.warmstart("recall", "users").code == 0


def test_a_shallow_clone_says_what_it_cannot_know(project):
    start(project)
    project.commit("More", {"app.py": "1\n"})
    shallow = clone(project, "--depth=1")
    text = resume(shallow)
    assert "handoff of unknown age\nObjective: Finish pagination" in text
    (notice,) = (line for line in text.splitlines() if line.startswith("Unknown: "))
    assert shallow.run(*shlex.split(notice.rpartition("Run: ")[2])).code == 0
    assert "handoff 1 commit and" in resume(shallow)


@pytest.mark.parametrize(
    ("text", "said"),
    [(None, "no handoff yet"), ("Just some notes.\n", "Next: read PROGRESS.md, then")],
)
def test_a_progress_file_that_is_missing_or_has_no_fields(project, text, said):
    project.commit("Notes", {"PROGRESS.md": text})
    assert said in resume(project)


def test_a_merge_left_half_done_is_pointed_out(project):
    start(project, files={"app.py": "mine\n"})
    start(project, "search", {"app.py": "theirs\n"})
    land(project, "search")
    project.git("switch", "-q", "pagination")
    assert project.run("git", "merge", "main").code == 1
    assert (
        "Unfinished: a merge is in progress. See: git status\nObjective: Finish pagination"
        in resume(project)
    )


def test_a_branch_that_has_landed_is_not_also_in_flight(project):
    start(project, "search", {"app.py": "1\n"})
    start(project, files={"app.py": "2\n"})
    assert "Also in flight: branch search" in resume(project)
    land(project, "search")
    project.git("switch", "-q", "pagination")
    assert "Also in flight" not in resume(project)


@pytest.mark.parametrize("text", ["Some notes\n", "## Done\n- Login\n"])
def test_a_file_without_a_next_heading_is_pointed_to(project, text):
    project.commit("Write freely", {"PROGRESS.md": text})
    assert "Next: read PROGRESS.md, then" in project.warmstart("resume").out


def test_an_ordinary_briefing_loads_no_code_for_the_past_or_for_transcripts(project):
    start(project)
    project.write({"app.py": "USERS = [1]\n"})
    script = "import sys; from warmstart.main import main; main(['resume']); print(*sys.modules)"
    loaded = set(project.run(sys.executable, "-c", script).out.split())
    assert "warmstart.briefing.unsaved_sections" in loaded
    assert loaded.isdisjoint({"warmstart.briefing.past", "warmstart.transcripts.recorder"})


def test_a_handoff_that_a_teammate_pushed_under_another_name_is_pointed_out(project):
    start(project, "login")
    project.git("switch", "-qc", "review")
    project.warmstart("handoff", "--objective", "Log in", "--done", "Checks", "--next", "Style it")
    project.commit("Review")
    project.git("switch", "-q", "login")
    project.git("merge", "-q", "review")
    assert 'A newer handoff on this branch: its next step is "Style it". See: ' in resume(project)
    project.warmstart("handoff", "--next", "Ship it")
    assert "Style it" not in resume(project)
