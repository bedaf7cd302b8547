"""A branch owns the handoff that bears its name, in every clone."""

import json

import pytest

from support.branches import code, fields, hand_off, land, switch, where
from support.project import HANDOFF, Project

BY_HAND = "docs/handoffs/notes.md"


@pytest.fixture
def login(project):
    switch(project, "login")
    code(project)
    project.handoff = hand_off(project, "The login form")
    return project


def assert_writes_a_successor(project, path):
    before = project.read(path)
    successor = hand_off(project, "Other work")
    assert (successor != path, project.read(path)) == (True, before)
    assert hand_off(project, "More of it") == successor


def merge_into_epic(project, option="--squash"):
    switch(project, "epic", "main")
    project.git("merge", "-q", "--no-edit", option, "login")
    project.commit("Take in login")


def clone(project, *options):
    path = project.path.with_name("clone")
    project.git("clone", "-q", *options, project.path.as_uri(), path)
    return Project(path)


@pytest.mark.parametrize("option", ["--squash", "--no-ff", "--ff-only"])
@pytest.mark.parametrize("name", ["epic", "search"])
def test_a_handoff_in_an_integration_branch_is_not_taken_over(login, option, name):
    merge_into_epic(login, option)
    login.git("branch", "-D", "login")
    switch(login, name)
    assert_writes_a_successor(login, login.handoff)


def test_a_reused_name_continues_the_unlanded_handoff_until_told_to_start_anew(login):
    merge_into_epic(login)
    login.git("branch", "-D", "login")
    switch(login, "login")
    assert where(login).own == login.handoff
    before = login.read(login.handoff)
    result = login.warmstart("handoff", "--new", "--done", "Afresh", "--format", "json").json
    assert (login.read(login.handoff), "objective" in result["missing"]) == (before, True)
    assert fields(login, result["path"])["done"] == ["Afresh"]


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize("options", [(), ("--single-branch",), ("--depth=1",)])
def test_each_new_handoff_is_the_branchs_own_in_every_clone(login, options, detached):
    if detached:
        login.git("switch", "-q", "--detach")
    paths = [hand_off(login, f"Part {number}", "--new") for number in range(3)]
    assert (len({login.handoff, *paths}), where(login).own) == (4, paths[-1])
    login.git("switch", "-qC", "login")
    assert where(clone(login, *options)).own == paths[-1]


def test_new_is_refused_on_a_base_and_with_a_file(login):
    named = login.warmstart("handoff", "--new", "--file", login.handoff, "--done", "It")
    switch(login, "main")
    on_base = login.warmstart("handoff", "--new", "--done", "It")
    assert "with --file" in named.err
    assert "on a base branch" in on_base.err
    assert login.git("status", "--porcelain") == ""


@pytest.mark.parametrize("options", [(), ("--single-branch",), ("--depth=1",)])
def test_the_next_handoff_tells_other_clones_of_a_rename(login, options):
    login.git("branch", "-m", "sign-in")
    hand_off(login, "Renamed")
    assert where(clone(login, *options)).own == login.handoff


def test_a_clone_that_pulls_the_handoff_owns_it_whatever_is_stacked_on_it(project):
    switch(project, "login")
    code(project)
    mate = clone(project)
    path = hand_off(project)
    switch(project, "logout")
    code(project)
    mate.git("pull", "-q")
    assert hand_off(mate, "Continued") == path


@pytest.mark.parametrize("named", [False, True])
def test_a_detached_head_keeps_its_handoff_with_no_reflog(project, named):
    switch(project, "login")
    first = hand_off(project) if named else None
    project.git("switch", "-q", "--detach")
    path = hand_off(project, "Detached")
    code(project, 2)
    project.git("reflog", "expire", "--expire=now", "--all")
    assert hand_off(project, "More") == path == (first or path)
    project.git("switch", "-qC", "login")
    assert where(clone(project)).own == path


@pytest.mark.parametrize("target", ["main", "login"])
@pytest.mark.parametrize("checkout", ["merge", "merge with no event", "head"])
def test_a_job_summary_names_the_pull_requests_branch(login, monkeypatch, target, checkout):
    switch(login, "logout", target)
    path = hand_off(login, "The button")
    head = login.git("rev-parse", "HEAD")
    login.git("switch", "-q", "--detach", head if checkout == "head" else target)
    login.git("merge", "-q", "--no-ff", "--no-edit", "logout")
    login.git("branch", "-D", "logout")  # as for a fork's branch
    if checkout != "merge with no event":
        request = {"base": {"ref": target, "sha": target}, "head": {"ref": "logout", "sha": head}}
        login.write({".git/event.json": json.dumps({"pull_request": request})})
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(login.path / ".git/event.json"))
    status = login.warmstart("status", "--current", "--format", "json").json["current"]
    assert (status["name"], f"docs/handoffs/{status['handoff']}.md") == ("logout", path)
    assert status["state"].startswith("handoff ")


def test_a_branch_that_merges_its_own_work_back_keeps_its_handoff(login):
    merge_into_epic(login, "--no-ff")
    login.git("switch", "-q", "login")
    login.git("merge", "epic")
    assert hand_off(login, "Continued") == login.handoff


def test_a_teammate_who_pulls_the_branchs_handoff_continues_it(login):
    mate = clone(login, "-b", "main")
    switch(mate, "login")
    mate.git("pull", "-q", "origin", "login")
    assert hand_off(mate, "Continued") == login.handoff


@pytest.mark.parametrize("command", [("-D", "login"), ("-m", "login", "sign-in")])
def test_a_parent_that_is_deleted_or_renamed_keeps_its_handoff(login, command):
    switch(login, "child")
    login.git("branch", *command)
    assert_writes_a_successor(login, login.handoff)


def test_renames_keep_the_handoff_and_a_copy_does_not_get_it(login):
    for option, name in (("-m", "sign-in"), ("-m", "auth/form"), ("-c", "copy")):
        login.git("branch", option, name)
    assert where(login).own == login.handoff
    switch(login, "copy")
    assert_writes_a_successor(login, login.handoff)


def test_a_teammate_who_checks_the_branch_out_continues_its_handoff(login):
    switch(login, "child")
    mate = clone(login, "-b", "main")
    mate.git("switch", "-q", "login")
    assert hand_off(mate, "Continued") == login.handoff


def test_a_detached_head_owns_only_the_handoff_of_the_branch_that_it_is_at(login):
    login.git("switch", "-q", "--detach")
    assert where(login).own == login.handoff
    merge_into_epic(login)
    login.git("switch", "-q", "--detach")
    assert_writes_a_successor(login, login.handoff)


@pytest.mark.parametrize(
    "title", ["Progress", "Handoff: detached", "Handoff: the login form", "Handoff: 2026-01-05"]
)
def test_a_handoff_that_names_no_branch_belongs_to_the_first_to_update_it(project, title):
    switch(project, "login")
    project.write({BY_HAND: HANDOFF.replace("Progress", title)})
    assert where(project).own == BY_HAND
    project.commit("Hand off")
    assert where(clone(project)).own == hand_off(project) == BY_HAND
    switch(project, "child")
    assert_writes_a_successor(project, BY_HAND)


def test_a_handoff_typed_by_hand_belongs_to_the_branch_in_its_title(project):
    switch(project, "login")
    project.commit("Hand off", {BY_HAND: HANDOFF.replace("Progress", "Handoff: Login")})
    assert where(project).own == BY_HAND
    switch(project, "child")
    project.git("branch", "-D", "login")
    assert_writes_a_successor(project, BY_HAND)


@pytest.mark.parametrize(
    ("remote", "tracked", "landed"),
    [("heroku", False, False), ("company", True, True), ("origin", False, True),
     ("upstream", False, True)],
)  # fmt: skip
def test_only_a_remote_that_is_pulled_from_has_a_base(login, tmp_path, remote, tracked, landed):
    login.git("init", "-q", "--bare", tmp_path / "remote.git")
    login.git("remote", "add", remote, tmp_path / "remote.git")
    login.git("push", "-qu", remote, "login:main")
    if tracked:
        login.git("branch", "-u", f"{remote}/main", "main")
    assert where(login).own == (None if landed else login.handoff)


def test_the_gate_does_not_take_a_deploy_remote_for_the_base(project):
    switch(project, "login")
    code(project)
    project.git("update-ref", "refs/remotes/heroku/main", "HEAD")
    assert "not-updated" in project.warmstart("gate").out


def test_a_clone_with_no_local_base_uses_its_remote_whatever_the_name(login):
    assert where(clone(login, "-o", "company")).merge_bases == (login.git("rev-parse", "main"),)


@pytest.mark.parametrize("options", [(), ("--no-single-branch",)])
@pytest.mark.parametrize("keeps_remote", [True, False])
def test_a_shallow_clone_that_makes_its_own_branch_finds_the_handoff(login, options, keeps_remote):
    land(login, "login")
    switch(login, "search")
    path = hand_off(login, "The search box")
    code(login, 2)
    agent = clone(login, "--depth=1", *options)
    switch(agent, "agent/task")
    if not keeps_remote:
        agent.git("branch", "-D", "search")
        agent.git("remote", "remove", "origin")
    code(agent)
    assert "The search box" in agent.warmstart("resume").out
    assert_writes_a_successor(agent, path)


def test_a_shallow_clone_of_a_branch_with_no_handoff_is_not_given_a_landed_one(login):
    land(login, "login")
    switch(login, "search")
    code(login)
    assert where(clone(login, "--depth=1")).unlanded == ()
