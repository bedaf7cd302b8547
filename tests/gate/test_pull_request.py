"""The gate as GitHub Actions and GitLab run it."""

import json

import pytest
from markdown_it import MarkdownIt

from support.branches import code, hand_off, switch
from support.project import Project


@pytest.fixture
def host(project):
    """A pull request with no handoff, whose base has since landed someone else's."""
    project.old_base = project.git("rev-parse", "HEAD")
    switch(project, "pagination")
    code(project)
    switch(project, "main")
    hand_off(project, "Other people's work")
    switch(project, "pagination")
    return project


@pytest.fixture
def github(host, tmp_path, monkeypatch):
    def check_out(*depth, body=None, event=None, hook=False, branch="pagination", **more):
        head = host.git("rev-parse", "pagination")
        host.git("switch", "-q", "-C", "pull", "main")
        host.git("merge", "-q", "--no-edit", "pagination")
        host.git("clone", "-q", *depth, host.path.as_uri(), tmp_path / "runner")
        runner = Project(tmp_path / "runner")
        runner.git("switch", "-q", "--detach")
        sides = {
            "base": {"ref": "main", "sha": host.old_base},
            "head": {"ref": branch, "sha": head},
        }
        (tmp_path / "event").write_text(
            json.dumps(event or {"pull_request": {**sides, "body": body, **more}})
        )
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
        return runner.run("warmstart-gate") if hook else runner.warmstart("gate")

    return check_out


@pytest.mark.parametrize("hook", [False, True], ids=["command", "hook"])
def test_github_annotates_a_failure_and_writes_a_summary(github, tmp_path, hook):
    result = github(hook=hook)
    assert result.code == 1
    assert "::error file=feature.py,line=1,title=not-updated::this pull request" in result.out
    assert "Handoff gate: failed" in (tmp_path / "summary").read_text()


def test_github_passes_once_there_is_a_handoff(host, github):
    path = hand_off(host)
    result = github()
    assert (result.code, f"{path} was updated" in result.out) == (0, True)


def test_a_waiver_in_the_body_stays_text(github, tmp_path):
    result = github(body="Hi\r\n\r\nHandoff: none (``` ##[error]x \x1b[2J <img src=x>)\r\n::stop")
    assert result.code == 0
    assert "##[" not in result.out
    assert "\x1b" not in result.out
    html = MarkdownIt().render((tmp_path / "summary").read_text())
    assert (html.count("<p>"), "&lt;img src=x&gt;" in html) == (1, True)


def test_a_file_name_cannot_forge_a_command(host, github):
    host.commit("Add", {"::add-mask::a,b%\n::error::.py": "x"})
    commands = [line for line in github().out.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == 1
    assert commands[0].startswith("::error file=%3A%3Aadd-mask%3A%3Aa%2Cb%25%0A%3A%3Aerror")


@pytest.mark.parametrize("depth", [1, 2])
def test_a_shallow_checkout_cannot_be_judged(github, depth):
    result = github(f"--depth={depth}")
    assert (result.code, "fetch-depth: 0" in result.err) == (2, True)


def test_a_merge_queue_does_not_fail_what_a_waiver_in_the_body_passed(host, github):
    result = github(event={"merge_group": {"base_sha": host.old_base, "head_sha": "HEAD"}})
    assert (result.code, "merge queue" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("author", "branch", "expected"),
    [
        ("mergify[bot]", "mergify/merge-queue/0a1b2c", 0),
        ("graphite-app[bot]", "gtmq_spec_de1996", 0),
        ("mergify[bot]", "mergify/bp/main/pr-7", 1),
        ("dev", "mergify/merge-queue/0a1b2c", 1),
    ],
)
def test_a_bots_merge_queue_passes_too(github, author, branch, expected):
    assert github(branch=branch, user={"login": author}).code == expected


@pytest.mark.parametrize(("label", "expected"), [("No-Handoff", 0), ("no-handoff-yet", 1)])
def test_the_label_is_a_waiver(github, label, expected):
    assert github(labels=[{"name": "bug"}, {"name": label}]).code == expected


def test_the_annotation_offers_the_label_and_the_waiver_before_a_command(github):
    (annotation,) = [line for line in github().out.splitlines() if line.startswith("::error")]
    places = [annotation.index(text) for text in ("no-handoff", "Handoff: none", "run handoff")]
    assert places == sorted(places)


def test_a_broken_event_is_exit_2(github):
    result = github(event={"pull_request": 7})
    assert (result.code, "GITHUB_EVENT_PATH" in result.err) == (2, True)


def test_gitlab(host, monkeypatch):
    host.git("switch", "-q", "--detach")
    monkeypatch.setenv("CI_COMMIT_SHA", host.git("rev-parse", "HEAD"))
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", host.old_base)
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "pagination")
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
    assert host.warmstart("gate").code == 1
    monkeypatch.setenv("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED", "true")
    assert "2,700 characters" in host.warmstart("gate").out
    monkeypatch.setenv("CI_MERGE_REQUEST_LABELS", "bug,no-handoff")
    assert "waived by the label" in host.warmstart("gate").out
    monkeypatch.setenv("CI_MERGE_REQUEST_DESCRIPTION", "Handoff: none (a rename)")
    assert "waived: a rename" in host.warmstart("gate").out
