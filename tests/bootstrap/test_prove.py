import pytest

from support.bootstrap import bootstrap
from support.branches import filled_in, paste
from support.project import HANDOFF, LOGBOOK

DONE, NEXT = "- The project skeleton", "1. Add the `GET /users` route"


@pytest.mark.parametrize(
    ("text", "unmet"),
    [
        (HANDOFF.replace(DONE, "- TODO"), ["progress"]),
        (HANDOFF.replace(DONE, "None"), ["progress"]),
        (HANDOFF.replace(NEXT, "1. <the first step>"), ["next"]),
        (HANDOFF.partition("## Next")[0], ["next"]),
        (f"{HANDOFF}<<<<<<< HEAD\n2. a\n=======\n2. b\n>>>>>>> other\n", ["progress", "next"]),
    ],
    ids=range(5),
)
def test_a_gap_in_the_handoff_and_its_fix(project, text, unmet):
    project.commit("Change the handoff", {"PROGRESS.md": text})
    found, details = bootstrap(project)
    assert found == unmet
    paste(project, filled_in(details[unmet[0]]["fix"]))
    project.git("commit", "-qm", "Fill the gap")
    assert bootstrap(project)[0] == []


def test_finished_work_may_say_so(project):
    project.commit("Finish", {"PROGRESS.md": HANDOFF.replace(NEXT, "None")})
    assert bootstrap(project)[0] == []


def test_a_handoff_that_is_only_on_disk(project):
    project.git("rm", "-q", "--cached", "PROGRESS.md")
    project.git("commit", "-qm", "Lose the handoff")
    assert bootstrap(project)[0] == ["progress", "next"]


def test_a_branch_is_judged_by_its_own_handoff(project):
    project.git("switch", "-qc", "paging")
    path = "docs/handoffs/2026-01-05-paging-k3f9.md"
    project.commit("Hand off", {path: HANDOFF.replace(NEXT, "")})
    for state in ("paging", "--detach"):
        project.git("switch", "-q", state)
        unmet, details = bootstrap(project)
        assert unmet == ["next"]
        assert details["next"]["evidence"].startswith(path)


def test_with_nothing_committed_it_cannot_judge(blank):
    assert "there is no logbook here" in blank.warmstart("bootstrap").err
    blank.write(LOGBOOK)
    result = blank.warmstart("bootstrap")
    assert (result.code, result.out) == (2, "")
    assert blank.run("sh", "-c", result.err.partition("fix: ")[2]).code == 0
    assert bootstrap(blank)[0] == []
