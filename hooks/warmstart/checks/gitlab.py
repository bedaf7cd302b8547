"""Report GitLab `workflow: rules` that allow no merge request pipeline, so the gate never runs."""

import re
from collections.abc import Iterator
from typing import Any

from warmstart.git.snapshots import Snapshot
from warmstart.logbook.finding import Finding

PIPELINE_PATH = ".gitlab-ci.yml"
JOBS_PATH = ".warmstart/gitlab-ci.yml"

_MERGE_REQUEST_RULE = '- if: $CI_PIPELINE_SOURCE == "merge_request_event"'
_BRANCH_TEMPLATE = "Workflows/Branch-Pipelines.gitlab-ci.yml"

# A condition's truth in a merge request pipeline. `&&` takes the lowest, and `||` the highest.
_FALSE, _UNKNOWN, _TRUE = range(3)
_UNSET = ("CI_COMMIT_BRANCH", "CI_COMMIT_TAG")
_ALWAYS_SET = ("CI_MERGE_REQUEST_ID", "CI_MERGE_REQUEST_IID", "CI_OPEN_MERGE_REQUESTS")
_COMPARISON = (
    r"""\$\{?(?P<name>\w+)\}?"""
    r"""(?:\s*(?P<operator>[=!][=~])\s*(?P<operand>"[^"]*"|'[^']*'|/(?:\\.|[^/])*/\w*|[$\w{}]+))?"""
)


def check_gitlab_workflow(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding if the pipeline includes the gate, but certainly never runs it."""
    data = snapshot.read(PIPELINE_PATH) or b""
    if JOBS_PATH.encode() not in data:
        return
    if line := snapshot.repo.cache.get_or_compute("gitlab", data, lambda: _blocking_line(data)):
        message = "the workflow rules allow no merge request pipeline, so the gate never runs"
        fix = f"make this the first rule under `workflow: rules:`: {_MERGE_REQUEST_RULE}"
        yield Finding("not-wired", PIPELINE_PATH, line, message, fix)


def _blocking_line(data: bytes) -> int | None:
    """Return the line of the setting that rules out merge request pipelines, if there is one."""
    from ruamel.yaml import YAML  # slow to import, and needed only when the cache misses
    from ruamel.yaml.error import YAMLError

    try:
        *_, pipeline = YAML().load_all(data)
        if rules := pipeline.get("workflow", {}).get("rules"):
            return None if _may_allow(rules) else int(pipeline.lc.key("workflow")[0]) + 1
        if _BRANCH_TEMPLATE in str(pipeline.get("include")):
            return int(pipeline.lc.key("include")[0]) + 1
    except (YAMLError, re.error, ValueError, AttributeError, TypeError, LookupError):
        pass  # GitLab itself reports a malformed file, and a `!reference` may hold any rule
    return None


def _may_allow(rules: list[dict[str, Any]]) -> bool:
    """Return whether `rules` can let a merge request pipeline run. The first match decides."""
    for rule in rules:
        truth = _evaluate(rule["if"]) if "if" in rule else _TRUE
        if rule.get("when") != "never":
            if truth != _FALSE:
                return True
        elif truth == _TRUE and not {"changes", "exists"} & rule.keys():
            return False
    return False


def _evaluate(condition: str) -> int:
    """Return the truth of an `if:` expression in a merge request pipeline."""
    text = f"({re.sub(_COMPARISON, lambda match: str(_compare(**match.groupdict())), condition)})"
    while group := re.search(r"\(([^()]*)\)", text):
        truth = max(min(map(int, term.split("&&"))) for term in group[1].split("||"))
        text = text.replace(group[0], str(truth))
    return int(text)


def _compare(name: str, operator: str | None, operand: str | None) -> int:
    """Return the truth of a variable alone, or of its comparison with `operand`."""
    if operator is None or operand is None or operand == "null":
        holds = name not in _UNSET
        if holds and name not in (*_ALWAYS_SET, "CI_PIPELINE_SOURCE"):
            return _UNKNOWN
        return _TRUE if holds != (operator == "==") else _FALSE
    if name not in (*_UNSET, "CI_PIPELINE_SOURCE"):
        return _UNKNOWN
    value = "" if name in _UNSET else "merge_request_event"
    if operand.startswith("/"):
        holds = bool(re.search(operand[1:].rpartition("/")[0], value))
    elif operand.startswith("$") and operand.strip("${}") != "CI_DEFAULT_BRANCH":
        return _UNKNOWN
    else:
        holds = value == operand.strip("\"'")
    return _TRUE if holds == operator.startswith("=") else _FALSE
