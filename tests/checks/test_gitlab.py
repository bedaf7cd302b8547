"""GitLab `workflow: rules` that switch the gate off."""

import pytest

from support.source import release

INCLUDE = "include:\n  - local: .warmstart/gitlab-ci.yml\n"
MERGE_REQUEST = '$CI_PIPELINE_SOURCE == "merge_request_event"'


def findings(project, pipeline):
    project.write({".gitlab-ci.yml": pipeline})
    return [finding for finding in project.findings() if finding["path"] == ".gitlab-ci.yml"]


def workflow(rules):
    return "workflow:\n  rules:\n" + "".join(f"    - {rule}\n" for rule in rules)


@pytest.mark.parametrize(
    "rules",
    [
        ["if: $CI_COMMIT_BRANCH"],
        ["if: $CI_COMMIT_TAG", "if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"],
        ['if: $CI_PIPELINE_SOURCE == "push" || $CI_PIPELINE_SOURCE == "schedule"'],
        ["if: $DEPLOY && ($CI_COMMIT_TAG || $CI_COMMIT_BRANCH =~ /^(main|dev)$/)"],
        [f"if: {MERGE_REQUEST}\n      when: never", "when: always"],
        ["if: $CI_MERGE_REQUEST_IID\n      when: never", "when: always"],
        ["if: $CI_MERGE_REQUEST_ID == null"],
        ["if: $CI_PIPELINE_SOURCE != 'merge_request_event'"],
    ],
)
def test_rules_without_merge_request_pipelines_are_reported_and_the_fix_works(project, rules):
    (finding,) = findings(project, INCLUDE + workflow(rules))
    assert (finding["rule"], finding["line"]) == ("not-wired", 3)
    first = finding["fix"].partition(": - ")[2]
    assert findings(project, INCLUDE + workflow([first, *rules])) == []
    assert findings(project, workflow(rules)) == []


@pytest.mark.parametrize(
    "rules",
    [
        ["if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS\n      when: never", "when: always"],
        ["if: $CI_COMMIT_TAG", "if: $CI_MERGE_REQUEST_IID"],
        ["if: $CI_PIPELINE_SOURCE =~ /push|merge_request/"],
        ["if: $CI_COMMIT_TITLE =~ /-draft$/\n      when: never", "when: always"],
        [f"if: {MERGE_REQUEST}\n      changes: [docs/*]\n      when: never", "when: always"],
        ["if: $RUN_CI == 'yes'"],
        ["!reference [.shared, rules]"],
        ["if: (("],
    ],
)
def test_rules_that_may_allow_them_are_not_reported(project, rules):
    assert findings(project, INCLUDE + workflow(rules)) == []


def test_gitlabs_template_for_branch_pipelines_is_reported(project):
    template = "  - template: Workflows/Branch-Pipelines.gitlab-ci.yml\n"
    assert [finding["line"] for finding in findings(project, INCLUDE + template)] == [1]


def test_init_says_so(blank, tmp_path):
    pipeline = workflow(["if: $CI_COMMIT_BRANCH"]) + "unit:\n  script: make check\n"
    blank.commit("Start", {".gitlab-ci.yml": pipeline})
    result = blank.warmstart("init", "--defaults", "--source", release(tmp_path / "source").path)
    assert "so the gate never runs" in result.out
    assert "warmstart's jobs alone will decide" in result.out
