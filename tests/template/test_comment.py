"""The job that keeps the gate's report in one comment, run against a mock of GitHub's API."""

import os
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from support.github_api import REPOSITORY, TOKEN, GitHubApi
from support.project import Project
from support.source import copier_copy

WORKFLOW = ".github/workflows/warmstart-gate.yml"
AWKWARD = "`$(touch x)` '\"\\n ${{ github.token }} é 語\r\nEOF\nreport=1\n::error::x\n%0A"


def mark(run):
    return f"<!-- warmstart: report of run {run} -->\n\n"


@pytest.fixture(scope="module")
def workflow(template_folder, tmp_path_factory):
    return (
        copier_copy(template_folder, tmp_path_factory.mktemp("app"), comment=True).path / WORKFLOW
    )


@pytest.fixture(scope="module")
def jobs(workflow):
    return YAML(typ="safe").load(workflow)["jobs"]


@pytest.fixture
def api():
    with GitHubApi() as api:
        yield api


@pytest.fixture
def run_jobs(jobs, api, tmp_path):
    """Run the gate's step, with a gate that fails with `report`, and then the comment's step."""

    def run_jobs(report, run=5):
        runner, gate = Project(tmp_path), '#!/bin/sh\ncat report >> "$GITHUB_STEP_SUMMARY"; exit 1'
        runner.write({".warmstart/run": gate, "report": report, "summary": "", "output": ""})
        (step,) = [step for step in jobs["gate"]["steps"] if step.get("id") == "gate"]
        env = {
            "PATH": os.environ["PATH"],
            "GITHUB_STEP_SUMMARY": "summary",
            "GITHUB_OUTPUT": "output",
        }
        assert runner.run("bash", "-ec", step["run"], env=env) == (1, "", "")
        env = {
            "REPORT": runner.read("output").removeprefix("report=").strip(), "NUMBER": "1",
            "TOKEN": TOKEN, "GITHUB_API_URL": api.url, "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(run),
        }  # fmt: skip
        return runner.run(sys.executable, "-c", jobs["comment"]["steps"][0]["run"], env=env)

    return run_jobs


def test_only_a_job_that_runs_nothing_of_the_repository_may_write(jobs):
    permissions = {name: job["permissions"] for name, job in jobs.items()}
    assert permissions == {"gate": {"contents": "read"}, "comment": {"pull-requests": "write"}}
    (step,) = jobs["comment"]["steps"]
    assert "uses" not in step
    assert "${{" not in step["run"]


def test_the_workflow_passes_the_linters(workflow):
    subprocess.run(["zizmor", "--offline", "--persona=pedantic", workflow], check=True)
    if shutil.which("actionlint"):
        subprocess.run(["actionlint", workflow], check=True)


def test_one_comment_is_made_and_then_edited_with_its_text_intact(run_jobs, api):
    assert run_jobs("First") == run_jobs(AWKWARD, run=6) == (0, "", "")
    assert (api.bodies(), api.writes) == ([mark(6) + AWKWARD], ["POST", "PATCH"])


def test_its_own_comment_is_found_on_any_page_and_no_other_is_touched(run_jobs, api):
    api.add(mark(1) + "A copy", "someone")
    api.add(mark(1) + "From a deleted account", None)
    for _ in range(198):
        api.add(f"Another workflow quotes {mark(1)}")
    others = api.bodies()
    api.add(mark(1) + "Old")
    run_jobs("New")
    assert api.bodies() == [*others, mark(5) + "New"]


def test_runs_that_overlap_leave_one_comment_with_the_newest_report(run_jobs, api):
    api.add(mark(4) + "Old")
    api.add(mark(10) + "Newest")
    run_jobs("Late")
    assert api.comments.keys() == {1}
    assert api.bodies() == [mark(10) + "Newest"]


def test_a_gate_that_could_not_run_does_not_leave_an_old_pass_standing(run_jobs, api):
    api.add(mark(1) + "Passed")
    run_jobs("")
    assert "could not judge" in api.bodies()[0]


@pytest.mark.parametrize(
    ("letter", "count", "is_cut"), [("a", 60_000, False), ("a", 70_000, True), ("語", 60_000, True)]
)
def test_a_report_that_does_not_fit_is_cut_and_says_so(run_jobs, api, letter, count, is_cut):
    assert run_jobs("#" + letter * count).code == 0
    assert ("cut short" in api.bodies()[0]) == is_cut


@pytest.mark.parametrize(("status", "code"), [(403, 0), (502, 1)])
def test_a_token_that_may_not_write_is_no_failure_but_an_outage_is(run_jobs, api, status, code):
    api.refusal = status
    result = run_jobs("Report")
    assert (result.code, result.text.startswith("No comment: ")) == (code, True)
