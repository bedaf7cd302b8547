import pytest

from support.briefing import clone, decision, handoff, land, path_of, resume, start
from support.project import LOGBOOK

ID = "2026-01-05-pagination-k3f9"


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_landed_handoff_is_rebuilt_before_and_after_tidy(project, how):
    start(project, files={"a.py": ""}, pending=["Slow pages"])
    start(project, "search", suffix="zz11", closes=["Slow pages"])
    for branch in ("pagination", "search"):
        land(project, branch, how)
        project.git("branch", "-qD", branch)
    for _ in ("landed", "tidied"):
        for name in (ID, "k3f9", "2026-01-05-pag", "pagination", path_of("pagination")):
            text = resume(project, name)
            assert "Objective: Finish pagination\nNext: 1. Go on with pagination\n" in text
            assert "Pending: [closed since] Slow pages" in text
        project.warmstart("tidy")
        project.commit("Tidy")
    assert (project.path / path_of("pagination")).exists()


def test_a_handoff_on_another_branch_is_read_at_that_branchs_tip(project):
    start(project)
    project.commit("Clamp the limit", {"a.py": ""})
    project.git("switch", "-q", "main")
    data = clone(project).warmstart("resume", "k3f9", "--format", "json").json
    assert " on pagination, " in data["text"]
    assert "Clamp the limit" in data["text"]
    assert data["commits_since"] == 1


@pytest.mark.parametrize("how", [None, "merge", "squash"])
def test_a_commit_is_briefed_as_things_stood(project, how):
    start(project, next=["First plan"], decisions=decision("d1", "Use offsets"))
    then = project.commit("Clamp the limit", {"a.py": ""})
    entries = decision("d1", "Use offsets") + decision("d2", "Use cursors", supersedes="d1")
    project.commit("Replan", {path_of("pagination"): handoff(decisions=entries)})
    if how:
        land(project, "pagination", how)
        project.git("branch", "-qD", "pagination")
    project.write({"dirty.py": ""})
    text = resume(project, then)
    assert text.startswith(f"As of commit {then[:7]} on pagination, ")
    assert "handoff then 1 commit old\nObjective: Finish pagination\nNext: 1. First plan" in text
    assert "Decided: [superseded since] Use offsets" in text
    assert "dirty.py" not in text


def test_a_commit_of_the_base_reads_as_the_base_did(project):
    first = project.git("rev-parse", "HEAD")
    start(project)
    landing = land(project, "pagination", "merge")
    assert "Objective: Ship the users API" in resume(project, first)
    assert "Landed last: Finish pagination" in resume(project, landing)


def test_the_trailer_tells_whose_commit_a_fast_forward_was(project):
    start(project)
    start(project, "search", base="pagination", suffix="zz11")
    trailer = f"Checkpoint: {ID} (0 done, 0 pending, 1 next)"
    commit = project.commit(f"Clamp\n\n{trailer}", {"a.py": ""})
    project.git("branch", "-f", "main", "HEAD")
    assert "Objective: Finish pagination" in resume(project, commit)


def test_the_current_handoffs_id_gives_the_present(project):
    start(project)
    project.write({"dirty.py": ""})
    assert resume(project, "k3f9") == resume(project, ID) == resume(project)


def test_the_progress_file_can_be_read_from_a_branch(project):
    start(project)
    assert "Objective: Ship the users API" in resume(project, "PROGRESS")


def test_a_folded_handoff_is_read_from_the_archive_in_a_shallow_clone(project):
    archive = f"# Folded: 2026-01-05-pagination-k3f9\n\n{handoff(done=['Cursor parsing'])}"
    project.commit("Tidy", {"docs/handoffs/ARCHIVE.md": archive})
    text = resume(clone(project, "--depth=1"), "k3f9")
    assert "a landed handoff from the archive" in text
    assert "Objective: Finish pagination" in text
    assert "Done: Cursor parsing" in text


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("2026-01", "fits 2 ids"),
        ("nothing", "no handoff or commit is called"),
        ("HEAD^{tree}", "no handoff or commit is called"),
        ("a\nb; rm", "no handoff or commit is called"),
        (" ", "is empty"),
    ],
)
def test_a_target_that_names_nothing_or_too_much(project, target, message):
    start(project)
    start(project, "search", suffix="zz11")
    result = project.warmstart("resume", target)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_commit_from_before_the_logbook(blank):
    early = blank.commit("Begin", {"app.py": ""})
    blank.commit("Adopt", LOGBOOK)
    assert "there was no logbook yet" in blank.warmstart("resume", early).err
