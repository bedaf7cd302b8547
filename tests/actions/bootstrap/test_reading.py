import pytest

from support.bootstrap import bootstrap
from support.project import HANDOFF, LOGBOOK

DONE, NEXT = "- The project skeleton", "1. Add the `GET /users` route"


@pytest.mark.parametrize(
    ("text", "unmet"),
    [
        (HANDOFF.replace(DONE, ""), ["progress"]),
        (HANDOFF.replace(DONE, "- TODO"), ["progress"]),
        (HANDOFF.replace(NEXT, "1. <the first step>"), ["next"]),
        (HANDOFF.partition("## Next")[0], ["next"]),
        (HANDOFF.replace(NEXT, "Finished: nothing is left to do but merge."), []),
        (f"{HANDOFF}<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> other\n", ["progress", "next"]),
        (None, ["progress", "next"]),
    ],
)
def test_the_committed_handoff_is_judged(project, text, unmet):
    project.commit("Change the handoff", {"PROGRESS.md": text})
    project.write({"PROGRESS.md": HANDOFF})
    assert bootstrap(project)[0] == unmet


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
