"""Including our jobs from a project's own `.gitlab-ci.yml`."""

from typing import Any

from warmstart.scaffold.yaml_text import YamlText

PIPELINE_PATH = ".gitlab-ci.yml"
JOBS_PATH = ".warmstart/gitlab-ci.yml"


def merge(content: bytes) -> bytes:
    """The pipeline with our jobs, in a stage that it has."""
    if JOBS_PATH.encode() in content:
        return content
    pipeline = YamlText(content, PIPELINE_PATH)
    include: dict[str, Any] = {"local": JOBS_PATH}
    stages = [stage for stage in pipeline.data.get("stages", ()) if stage not in (".pre", ".post")]
    if stages and "test" not in stages:
        include["inputs"] = {"stage": stages[0]}
    pipeline.add("include", [include])
    return pipeline.content
