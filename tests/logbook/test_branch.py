"""Which handoff is current and how far behind it is, however the branch came about."""

import pytest

from support.branches import CONFIG, code, drift, hand_off, land, switch, where
from support.project import LOGBOOK, Project


@pytest.fixture
def feature(project):
    switch(project, "pagination")
    code(project, 2)
    project.handoff = hand_off(project)
    return project


def test_a_base_branch_has_the_progress_file(project):
    assert where(project).current == where(project).own == "PROGRESS.md"


def test_a_new_branch_reads_the_progress_file_and_owns_nothing(feature):
    land(feature, "pagination", "merge")
    switch(feature, "other")
    assert (where(feature).current, where(feature).own) == ("PROGRESS.md", None)


def test_drift_counts_code_commits_since_the_handoff(feature):
    code(feature, 3)
    feature.commit("Explain it", {"docs/guide.md": "words", "uv.lock": "pins"})
    feature.commit("Bump", {"setup.cfg": "x"}, "--author", "dependabot[bot] <bot@example.com>")
    feature.commit("Fix a typo\n\nHandoff: none (a typo)", {"app.py": "USERS = ()\n"})
    assert drift(feature) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Cursor parsing", "Cursor   parsing."),
        ("Cursor parsing", "Cursor parsing (2031-02-03)"),
        ("Cursor parsing", "Cursor parsing, Feb 3, 2031 10:15"),
        ("- Cursor", "* Cursor"),
        ("Not run", "All tests pass"),
        ("`feature.py`", "`feature.py`, `more.py`"),
    ],
)
def test_an_edit_without_substance_leaves_the_drift(feature, old, new):
    code(feature, 2)
    text = feature.read(feature.handoff)
    assert old in text
    feature.commit("Touch it", {feature.handoff: text.replace(old, new)})
    assert drift(feature) == 2


def test_renaming_the_handoff_leaves_the_drift(feature):
    code(feature, 2)
    feature.git("mv", feature.handoff, "docs/handoffs/moved.md")
    feature.commit("Move it")
    assert drift(feature) == 2


@pytest.mark.parametrize("tidied", [False, True])
def test_a_squashed_branch_that_goes_on_gets_a_successor(feature, tidied):
    land(feature, "pagination")
    if tidied:
        feature.warmstart("tidy")
        feature.commit("Tidy")
    switch(feature, "pagination")
    code(feature, 2, "more.py")
    assert drift(feature) == 2
    landed = feature.read(feature.handoff)
    successor = feature.warmstart("handoff", "--done", "More", "--next", "Ship", "--format", "json")
    assert successor.json["path"] != feature.handoff
    assert successor.json["missing"] == []
    assert feature.read(feature.handoff) == landed
    feature.commit("Hand off")
    land(feature, "pagination")


def test_a_folded_handoff_stays_landed_when_the_base_is_merged_in(feature):
    land(feature, "pagination")
    feature.warmstart("tidy")
    feature.commit("Tidy")
    switch(feature, "pagination")
    feature.git("merge", "-q", "--no-edit", "main")
    assert where(feature).own is None


def test_a_stacked_branch_reads_its_parents_and_writes_its_own(feature):
    switch(feature, "child")
    assert (where(feature).current, where(feature).own) == (feature.handoff, None)
    own = hand_off(feature, "The child's part")
    assert own != feature.handoff
    feature.git("switch", "-q", "--detach")
    assert where(feature).current == own


def test_two_forks_with_one_branch_name_do_not_conflict(project, tmp_path):
    for name in ("one", "two"):
        project.git("clone", "-q", ".", tmp_path / name)
        fork = Project(tmp_path / name)
        switch(fork, "patch-1")
        hand_off(fork, f"The work of {name}")
        project.git("pull", "-q", "--no-rebase", "--no-edit", fork.path, "patch-1")
    assert len(list(project.path.glob("docs/handoffs/*patch-1*"))) == 2


@pytest.mark.parametrize("pushed", [False, True])
def test_a_renamed_branch_keeps_its_handoff(feature, pushed):
    if pushed:
        feature.git("update-ref", "refs/remotes/origin/pagination", "HEAD")
    feature.git("branch", "-m", "cursors")
    assert hand_off(feature, "Renamed") == feature.handoff


def test_merging_the_base_in_adds_no_drift_and_no_handoff(feature):
    switch(feature, "other", "main")
    code(feature, 7, "other.py")
    hand_off(feature, "Other work")
    land(feature, "other", "merge")
    switch(feature, "pagination")
    feature.git("merge", "-q", "--no-commit", "main")
    assert where(feature).unlanded == (feature.handoff,)
    feature.commit("Merge main")
    assert (where(feature).unlanded, drift(feature)) == ((feature.handoff,), 0)


def test_the_merge_commit_that_ci_checks_out(feature):
    code(feature)
    switch(feature, "main")
    code(feature, 3, "other.py")
    feature.git("switch", "-q", "--detach")
    feature.git("merge", "-q", "--no-edit", "pagination")
    assert (where(feature).current, drift(feature)) == (feature.handoff, 1)


def test_git_flow_and_a_stale_remote_give_a_fresh_branch_no_handoff(project):
    project.commit("Add develop", {CONFIG: "base_branches: [main, develop]\n"})
    project.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    switch(project, "first")
    hand_off(project)
    project.git("branch", "-m", "develop")
    switch(project, "fresh")
    assert where(project).unlanded == ()


def test_a_clone_whose_origin_head_is_the_feature_branch(feature, tmp_path):
    feature.git("clone", "-q", ".", tmp_path / "clone")
    branch = where(Project(tmp_path / "clone"))
    assert (branch.is_base, branch.own) == (False, feature.handoff)


def test_an_autosquashed_handoff_fixup_leaves_no_drift(feature):
    first = feature.git("rev-parse", "HEAD")
    code(feature, 7)
    hand_off(feature, "All seven steps", commit=False)
    feature.git("commit", "-qa", "--fixup", first)
    feature.git("rebase", "-q", "-i", "--autosquash", "main")
    assert drift(feature) == 0
    code(feature)
    assert drift(feature) == 1


def test_a_shallow_clone_finds_its_handoff_and_says_what_it_skips(feature, tmp_path):
    code(feature, 6)
    feature.git("clone", "-q", "--depth=1", feature.path.as_uri(), tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert where(clone).own == feature.handoff
    assert "shallow" in clone.warmstart("check").out


def test_before_the_first_commit(blank):
    blank.write(LOGBOOK)
    assert hand_off(blank, commit=False) == "PROGRESS.md"
    assert drift(blank) == 0


def test_an_amend_is_not_one_more_commit(feature):
    code(feature, 5)
    feature.install_hooks()
    feature.write({"feature.py": "amended\n"})
    result = feature.run("git", "commit", "-a", "--amend", "--no-edit")
    assert (result.code, "behind" in result.text, drift(feature)) == (0, False, 5)


def test_in_mid_rebase_the_branch_keeps_its_name(feature):
    assert feature.run("git", "rebase", "--exec", "false", "main").code == 1
    assert where(feature).name == "pagination"


def test_on_a_base_a_handoff_counts_from_when_it_landed(feature):
    switch(feature, "main")
    code(feature, 3, "other.py")
    assert drift(feature) == 3
    land(feature, "pagination", "merge")
    assert drift(feature) == 0
    switch(feature, "silent")
    code(feature, 2, "silent.py")
    land(feature, "silent", "merge")
    assert drift(feature) == 2


def test_a_tidy_does_not_conflict_with_an_open_branch(feature):
    switch(feature, "open", "main")
    own = hand_off(feature, "Still open")
    land(feature, "pagination")
    feature.warmstart("tidy")
    feature.commit("Tidy")
    land(feature, "open", "merge")
    assert (feature.path / own).exists()
