import tomllib

import pytest
from ruamel.yaml import YAML

from support.source import only_adds
from warmstart.checks.wiring import HOOK_STAGES
from warmstart.errors import WarmstartError
from warmstart.scaffold.merge import merge_gitlab_ci
from warmstart.scaffold.pre_commit import PreCommitConfig, PrekConfig
from warmstart.scaffold.template import TemplateSource

SOURCE = TemplateSource("https://example.com/ws.git", "1234567")
THEIRS = """\
# Our hooks
exclude: '^vendor/'
repos:
-   repo: https://example.com/lint   # keep
    rev: "v2"
    hooks:
    -   id: lint
        entry: |
            lint
            # not a comment

# pre-commit.ci
ci:
    autofix_prs: false
"""
LAYOUTS = {
    "wide dashes": THEIRS,
    "windows": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "indented": "---\nrepos:\n  - repo: meta\n    hooks:\n      - id: identity\n...\n",
    "anchors": "repos: &all\n  - repo: local\n    hooks:\n      - &a {id: a}\n      - *a\n",
    "no repos": "fail_fast: true\n",
    "null": "repos:\nfail_fast: true\n",
    "empty": "",
    "only comments": "# to do\n",
    "listed types": "default_install_hook_types:\n- pre-commit\nrepos:\n- {repo: meta}\n",
}
EDITED_LINES = {
    "empty list": "repos: []  # none yet\n",
    "flow": "default_install_hook_types: [pre-commit]\nrepos: [{repo: meta, hooks: []},]\n",
    "json": '{\n  "repos": []\n}\n',
    "no last newline": "repos:\n- repo: meta\n  hooks: []",
}


def merge_hook_config(content, source, ids=("check-logbook",), kind=PreCommitConfig):
    config = kind(content)
    config.merge(source, ids)
    return config.content


def move_pin(content, source, kind=PreCommitConfig):
    config = kind(content)
    config.move_pin(source)
    return config.content


def load(content):
    return YAML(typ="safe").load(content) or {}


@pytest.mark.parametrize("name", LAYOUTS | EDITED_LINES)
def test_merging_adds_our_block_and_keeps_the_rest(name):
    before = (LAYOUTS | EDITED_LINES)[name].encode()
    after = merge_hook_config(before, SOURCE)
    ours = {"repo": SOURCE.url, "rev": "1234567", "hooks": [{"id": "check-logbook"}]}
    assert load(after)["repos"] == [*(load(before).get("repos") or ()), ours]
    assert load(after).keys() - load(before).keys() <= {"repos", "ci"}
    assert load(after)["ci"] == {**load(before).get("ci", {}), "skip": ["check-logbook"]}
    assert only_adds(before, after) or name in EDITED_LINES
    assert after.count(b"\r\n") in (0, after.count(b"\n"))
    assert merge_hook_config(after, TemplateSource("/elsewhere", "v2")) == after
    assert PreCommitConfig(after).pin == SOURCE


@pytest.mark.parametrize(
    ("python", "ours"),
    [("python3.10", "python3"), ("3.8.2", "python3"), ("python3", None), ("python3.12.2", None)],
)
def test_our_hooks_do_not_inherit_a_python_that_is_too_old(python, ours):
    (block,) = load(
        merge_hook_config(
            f"default_language_version: {{python: {python}}}\n".encode(), SOURCE, HOOK_STAGES
        )
    )["repos"]
    assert [hook.get("language_version") for hook in block["hooks"]] == [ours] * 3


def test_the_block_takes_the_files_indentation_and_stays_above_the_next_comment():
    assert (
        '-   repo: https://example.com/ws.git\n    rev: "1234567"\n    hooks:\n'
        "    -   id: check-logbook\n"
        "\n# pre-commit.ci\n"
    ) in merge_hook_config(THEIRS.encode(), SOURCE).decode()


@pytest.mark.parametrize("skip", [" [lint]", "\n  - lint"])
def test_pre_commit_ci_goes_on_skipping_what_it_skipped(skip):
    merged = merge_hook_config(f"ci:\n  skip:{skip}\nrepos: []\n".encode(), SOURCE)
    assert load(merged)["ci"] == {"skip": ["lint", "check-logbook"]}


@pytest.mark.parametrize(
    "before",
    [
        "",
        "repos = []",
        '# Ours\r\n[[repos]]\r\nrepo = "builtin"\r\n[[repos.hooks]]\r\nid = "a"\r\n',
    ],
)
def test_prek_toml_gets_the_block_and_its_pin_moves(before):
    source = SOURCE._replace(url='/a "b"\\c')
    merged = merge_hook_config(before.encode(), source, kind=PrekConfig)
    assert merge_hook_config(merged, SOURCE, kind=PrekConfig) == merged
    assert merged.startswith(before.removesuffix("]").encode())
    assert merged.count(b"\r\n") in (0, merged.count(b"\n"))
    moved = move_pin(merged, source._replace(rev="v2"), PrekConfig)
    ours = {"repo": source.url, "rev": "v2", "hooks": [{"id": "check-logbook"}]}
    assert tomllib.loads(moved.decode())["repos"][-1] == ours
    assert moved == merged.replace(b"1234567", b"v2")


@pytest.mark.parametrize(
    "hooks",
    [
        " [{id: check-handoff}]\n",
        "\n  - id: check-handoff\n    verbose: false\n",
        "\n  - {id: check-handoff}\n",
    ],
)
@pytest.mark.parametrize("rest", ["", "- repo: meta\n", "fail_fast: true\n"])
def test_a_pasted_block_gains_the_hooks_that_it_lacks(hooks, rest):
    before = f"repos:\n- repo: /ws\n  rev: v1\n  hooks:{hooks}{rest}".encode()
    block = load(merge_hook_config(before, SOURCE))["repos"][0]
    assert (block["rev"], [hook["id"] for hook in block["hooks"]]) == ("v1", list(HOOK_STAGES))
    assert block["hooks"][0] == load(before)["repos"][0]["hooks"][0]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("repos:\n\t- a\n", ":2: not valid YAML"),
        ("- repo: meta\n", "not a YAML mapping"),
        ("repos:\n- repo: /warmstart\n  rev: v1\n  hooks:\n", "a list is expected"),
        ("repos: none\n", "cannot add to `repos`"),
        ("all: &all [{repo: meta}]\nrepos: *all\n", "cannot add to `repos`"),
    ],
)
def test_a_config_that_cannot_take_it_is_an_error(config, cause):
    with pytest.raises(WarmstartError, match=cause):
        merge_hook_config(config.encode(), SOURCE)


@pytest.mark.parametrize(
    ("old", "rev", "new"),
    [("v1  # note", "v2", "v2  # note"), ("'v1'", "v2", "'v2'"), ("v1", "1234567", '"1234567"')],
)
def test_moving_the_pin_keeps_quotes_and_comments(old, rev, new):
    config = THEIRS.replace(
        "\n# pre", "-   {repo: /ws, hooks: [{id: check-handoff}], rev: @\n}\n# pre"
    )
    moved = move_pin(config.replace("@", old).encode(), TemplateSource("/ws", rev))
    assert moved.decode() == config.replace("@", new)


def test_a_frozen_pin_stays_frozen(source):
    config = "repos:\n- repo: /ws\n  rev: {}  # frozen: {}\n  hooks: [{{id: check-handoff}}]\n"
    moved = move_pin(
        config.format("'abc'", "v0").encode(), TemplateSource(str(source.path), "v0.1.0")
    )
    assert moved.decode() == config.format(f"'{source.git('rev-parse', 'HEAD')}'", "v0.1.0")


@pytest.mark.parametrize(
    ("pipeline", "added"),
    [
        (
            "unit:\n  script: !reference [.base, script]\n",
            b"\ninclude:\n  - local: .warmstart/gitlab-ci.yml\n",
        ),
        (
            "stages: [.pre, lint]\ninclude:\n- local: a.yml\n",
            b"- local: .warmstart/gitlab-ci.yml\n  inputs:\n    stage: lint\n",
        ),
    ],
)
def test_a_gitlab_pipeline_includes_our_jobs_in_a_stage_that_it_has(pipeline, added):
    merged = merge_gitlab_ci(pipeline.encode())
    assert merged == pipeline.encode() + added
    assert merge_gitlab_ci(merged) == merged


@pytest.mark.parametrize(
    ("rev", "stays"),
    [("abc1234", True), ("v1-2-gabc1234", True), ("abc1235", False), ("v2", False)],
)
def test_a_commit_that_is_pinned_in_full_is_not_respelt(rev, stays):
    before = merge_hook_config(b"", SOURCE._replace(rev="abc1234".ljust(40, "0")))
    assert (move_pin(before, SOURCE._replace(rev=rev)) == before) == stays
