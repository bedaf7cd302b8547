"""What resets drift on a base branch."""

import pytest

from support.branches import code, drift, hand_off, land, switch


@pytest.mark.parametrize("how", ["squash", "merge", "rebase"])
@pytest.mark.parametrize(
    "command",
    [("decide", "Use cursors", "--why", "Offsets skip rows"), ("handoff", "--closes", "Flaky")],
)
def test_landing_only_decisions_or_closed_items_does_not_reset_drift(project, command, how):
    hand_off(project, "Cursor parsing", "--pending", "Flaky login test")
    code(project, 2)
    switch(project, "records")
    assert project.warmstart(*command).code == 0
    project.commit("Record it")
    land(project, "records", how)
    assert drift(project) == 2

    switch(project, "work")
    hand_off(project, "The last page")
    land(project, "work", how)
    assert drift(project) == 0
