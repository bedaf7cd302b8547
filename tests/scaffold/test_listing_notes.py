"""`init`, `update` and `remove` on a project that has notes."""

import pytest

from support.briefing import handoff
from support.config import parse_config
from support.project import HANDOFF
from support.source import copier_copy
from warmstart.gate.upkeep import find_upkeep
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.scaffold.find_notes import upgrade_notes
from warmstart.scaffold.plan import Plan

CONFIG = ".warmstart/config.yaml"
OWN = "# Kiln\n\n- Glaze\n"


def notes_of(project):
    assert "\n  notes: [" in project.read(CONFIG)
    return parse_config(project.read(CONFIG)).paths.notes


@pytest.mark.parametrize(
    ("files", "notes"),
    [
        ({"PROGRESS.md": HANDOFF, "docs/handoffs/a.md": handoff()}, ()),
        (
            {"PROGRESS.md": OWN, "DECISIONS.md": OWN, "docs/handoffs/a.md": OWN, "ROADMAP.md": OWN},
            ("PROGRESS.md", "DECISIONS.md", "ROADMAP.md", "docs/handoffs/a.md"),
        ),
    ],
)
def test_init_lists_the_files_that_are_not_in_the_format(blank, init, files, notes):
    blank.commit("Start", files)
    init(blank)
    assert notes_of(blank) == notes


def test_a_plain_copy_says_there_are_no_notes_and_init_looks_further(blank, init, source):
    blank.commit("Start", {"docs/TODO.md": OWN})
    copier_copy(source.path, blank.path)
    assert notes_of(blank) == ()
    init(blank)
    assert notes_of(blank) == ("docs/TODO.md",)


@pytest.mark.parametrize("path", ["DECISIONS.md", "docs/handoffs/a.md"])
def test_a_plain_copy_leaves_the_key_out_beside_a_teams_file(blank, source, path):
    blank.commit("Start", {path: OWN})
    copier_copy(source.path, blank.path)
    assert "notes:" not in blank.read(CONFIG)


def test_adoption_and_the_first_handoff_pass_with_oversized_files(blank, init):
    long = "# Kiln\n\n" + "Each relay switches one element, and is fused.\n\n" * 800
    blank.commit("Start", {"AGENTS.md": long, "STATUS.md": long, "app.py": ""})
    blank.git("switch", "-qc", "adopt")
    init(blank)
    assert not parse_config(blank.read(CONFIG)).per_file
    blank.warmstart("handoff", "--objective", "Adopt", "--done", "Seeded", "--next", "Fire")
    blank.git("add", "-A")
    assert blank.warmstart("check", "--staged").code == 0
    blank.commit("Adopt", {}, "--no-verify")
    for command in (["check"], ["gate", "--base", "main"]):
        result = blank.warmstart(*command)
        assert result.code == 0, result.text


@pytest.mark.parametrize("own", ["", "  /AGENTS.md:\n    over-budget: warning\n"])
def test_an_update_lists_the_notes_and_drops_their_lowered_errors(project, own):
    comment = (
        "\n# What these files lacked when they were adopted. Delete a line once it is fixed.\n"
    )
    top = "# Ours\npaths:\n  progress: STATUS.md # here\n"
    lowered = "  /STATUS.md:\n    missing-field: warning\n"
    old = project.commit("Old", {CONFIG: f"{top}{comment}per_file:\n{lowered}{own}"})
    plan = Plan(Repo.find(project.path))
    upgrade_notes(plan, ["STATUS.md"])
    rest = f"{comment}per_file:\n{own}" if own else ""
    assert plan.read_text(CONFIG) == f"{top}  notes: [STATUS.md]\n{rest}"
    new = project.commit("Update", {CONFIG: plan.read(CONFIG)})
    versions = (Commit(plan.repo, commit) for commit in (old, new))
    assert CONFIG in find_upkeep(*versions, [CONFIG, ".copier-answers.warmstart.yml"])


def test_remove_keeps_the_block_and_a_second_adoption_knows_it(blank, init):
    blank.commit("Start", {"STATUS.md": OWN})
    init(blank)
    text = f"<!-- warmstart: handoff -->\n{HANDOFF}\n<!-- warmstart: end -->\n{OWN}"
    blank.commit("Adopt", {"STATUS.md": text}, "--no-verify")
    assert "Kept the last handoff in STATUS.md" in blank.warmstart("remove").out
    assert blank.read("STATUS.md") == text
    blank.commit("Remove")
    init(blank)
    assert notes_of(blank) == ("STATUS.md",)


def test_init_names_a_note_that_it_cannot_read(blank, init):
    blank.commit("Start", {"STATUS.md": "# Status\n\nCafé\n".encode("cp1252"), "TODO.md": OWN})
    assert "STATUS.md:3: byte 0xe9 is not valid UTF-8" in " ".join(init(blank).split())
    assert notes_of(blank) == ("TODO.md",)
