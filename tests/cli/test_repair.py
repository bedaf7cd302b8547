"""`warmstart repair`, pasted from a finding."""

import pytest

from support.branches import paste
from support.secrets import GITHUB_TOKEN

SPARED = f"An example: {GITHUB_TOKEN} <!-- warmstart: ignore secret -->\r\n"


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("secret", f"Use {GITHUB_TOKEN}.\r\n{SPARED}", f"Use [redacted].\r\n{SPARED}"),
        ("hidden-text", "Run \u202ethis\u202c \x1b[8mnow", "Run this now"),
        (
            "stale-path",
            "See `./app.py`, app.py, `lib/app.py` and app.pyc.\n",
            "See `./main.py`, main.py, `lib/app.py` and app.pyc.\n",
        ),
    ],
)
def test_the_pasted_fix_changes_only_what_was_found(project, rule, before, after):
    project.commit("Write it", {"AGENTS.md": f"# Agents\n{before}"})
    project.git("mv", "app.py", "main.py")
    (fix,) = {found["fix"] for found in project.findings() if found["rule"] == rule}
    paste(project, fix)
    assert project.read("AGENTS.md") == f"# Agents\n{after}"
    assert rule not in [found["rule"] for found in project.findings("--staged")]


@pytest.mark.parametrize("path", ["app.py", "docs/handoffs/../../app.py", "docs/handoffs/no.md"])
def test_it_edits_nothing_but_the_logbook(project, path):
    assert "not a file of this logbook" in project.warmstart("repair", "secret", path).err
