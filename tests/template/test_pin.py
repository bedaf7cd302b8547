"""The launcher finds the pin that a YAML parser finds, and explains what it cannot install."""

import json
import os
import re
import shutil

import pytest

from support.source import ROOT
from warmstart.config import ANSWERS_PATH, CONFIG_PATH
from warmstart.scaffold.merge import UNMERGED_COMMENT
from warmstart.scaffold.pre_commit import PreCommitConfig, PrekConfig

OTHER = "- repo: /none/other\n  rev: v9\n  hooks:\n  - id: checkpoint\n  - id: check-handoffs\n"
LOCAL = "- repo: local\n  hooks:\n  - id: lint\n    entry: make rev\n"
OURS = "- repo: /none/ws\n  rev: v1.2\n  hooks:\n  - id: check-handoff\n"
REVERSED = "- hooks:\n  - id: check-bootstrap\n  rev: 1e10\n  repo: /none/ws\n"
REV_FIRST = "-   rev: '0012'\n    repo: /none/ws\n    hooks: [{id: check-handoff}]"
BLOCKS = [
    {"repo": "/none/other", "rev": "v9", "hooks": [{"id": "lint"}]},
    {"repo": "/none/ws", "rev": "v1.2", "hooks": [{"id": "check-handoff"}]},
    {"repo": "local", "hooks": [{"id": "lint"}]},
]
CONFIGS = {
    "first": f"repos:\n{OURS}{OTHER}",
    "last": f"repos:\n{OTHER}{LOCAL}{OURS}ci:\n  skip: [check-handoff]\n",
    "skipped in pre-commit.ci": f"ci:\n  skip: [check-handoff]\nrepos:\n{OTHER}{OURS}",
    "keys reversed": f"repos:\n{LOCAL}{REVERSED}{OTHER}",
    "rev first": f"repos:\n{LOCAL}{REV_FIRST}",
    "frozen": "repos:\n" + OURS.replace("v1.2", "abc123  # frozen: v1.2, {old: 1}"),
    "commented out": "repos:\n" + re.sub("(?m)^", "# ", OURS.replace("1.2", "0.1")) + f"\n{OURS}",
    "windows": "\ufeff" + f"repos:\n{OURS}{OTHER}".replace("\n", "\r\n"),
    "single quotes": "repos:\n" + OURS.replace("/none/ws", "'/none/it''s #1, é'"),
    "double quotes": "repos:\n" + OURS.replace("/none/ws", r'"/none/$(a) \"b\" \\c"'),
    "folded": "repos:\n" + OURS.replace(" /none/ws", "\n    /none/ws"),
    "by name": "repos:\n- repo: /none/warmstart.git\n  rev: v1\n  hooks:\n  - id: checkpoint\n",
    "flow": "repos: " + json.dumps(BLOCKS).replace('"', ""),
    "json": json.dumps({"repos": BLOCKS}, indent=2),
}


@pytest.fixture
def app(blank):
    blank.write({".warmstart/run": (ROOT / "copier-template/.warmstart/run").read_bytes()})
    return blank


def attempted(result):
    rev, repo = re.search(r"installing (\S+) from (.*) \(once\)", result.err).groups()
    return repo, rev


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_the_pin_is_read_from_any_layout(app, config):
    app.write({".pre-commit-config.yaml": config})
    assert attempted(app.run(".warmstart/run", "resume")) == PreCommitConfig(config.encode()).pin


TOML_OTHER = '[[repos]]\nrepo = "/none/other"\nrev = "v9"\nhooks = [{ id = "a" }, { id = "b" }]\n'
TOML_LOCAL = '[[repos]]\nrepo = "builtin"\n[[repos.hooks]]\nid = "a"\n[[repos.hooks]]\nid = "b"\n'
TOML_OURS = '[[repos]]\nrepo = "/none/ws"\nrev = \'v1\' # pin\nhooks = [{id = "check-logbook"}]\n'
TOML_TABLES = '[[repos]]\nrev="v1"\nrepo="/none/ws"\n' + "".join(
    f'[[repos.hooks]]\nid="{name}"\n' for name in ("gate", "check-logbook")
)


@pytest.mark.parametrize(
    "config",
    [
        TOML_OTHER + TOML_LOCAL + TOML_OURS,
        TOML_OURS + TOML_OTHER,
        TOML_LOCAL + TOML_TABLES + TOML_OTHER,
        'repos = [{repo = "/none/ws", rev = "v1", hooks = [{id = "check-logbook"}]}]',
    ],
)
def test_the_pin_in_prek_toml_comes_first(app, config):
    app.write({"prek.toml": config, ".pre-commit-config.yaml": f"repos:\n{OURS}"})
    pin = attempted(app.run(".warmstart/run", "resume"))
    assert pin == PrekConfig(config.encode()).pin == ("/none/ws", "v1")


def test_the_answers_stand_in_only_while_the_block_is_absent(app):
    answers = "_commit: '1234567'\n_src_path: git+/none/my repo\nproject_name: 'a, repo: b'\n"
    app.write({".warmstart/answers.yml": answers, ".pre-commit-config.yaml": f"repos:\n{OTHER}"})
    assert attempted(app.run("sh", "run", cwd=".warmstart")) == ("/none/my repo", "1234567")
    app.write({".pre-commit-config.yaml": f"repos:\n{OURS}"})
    assert attempted(app.run(".warmstart/run")) == ("/none/ws", "v1.2")


@pytest.mark.parametrize(
    ("repo", "rev", "cause"),
    [
        ("local", "", "found no pinned revision"),
        ("/none/ws", "v1", "cannot clone /none/ws"),
        (".", "v404", "has no revision v404"),
        (".", "--help", "has no revision --help"),
    ],
)
def test_a_failed_install_names_its_cause_and_leaves_nothing(app, home, repo, rev, cause):
    block = OURS.replace("/none/ws", repo).replace("v1.2", rev)
    app.commit("Start", {".pre-commit-config.yaml": f"repos:\n{block}"})
    result = app.run(".warmstart/run", "resume")
    assert (result.code, result.out) == (2, "")
    assert re.search(f"{cause}.*\n  fix: ", result.err)
    assert not list(home.glob(".cache/warmstart/*/*"))


@pytest.mark.parametrize(
    ("python", "cause"),
    [("exit 1", "no Python 3.11 or newer"), ('[ "$2" = -c ]', "apt install python3-venv")],
)
def test_a_python_that_will_not_do(app, tmp_path, python, cause):
    app.commit("Start", {".pre-commit-config.yaml": f"repos:\n{OURS}"})
    app.write(
        {
            ".pre-commit-config.yaml": "repos:\n"
            + OURS.replace("/none/ws", ".").replace("v1.2", "main")
        }
    )
    app.write({"bin/python3": f"#!/bin/sh\n{python}\n"})
    for tool in ("git", "awk", "mkdir", "mktemp", "rm"):
        (app.path / "bin" / tool).symlink_to(shutil.which(tool))
    result = app.run(".warmstart/run", "resume", env={**os.environ, "PATH": str(app.path / "bin")})
    assert result.code == 2
    assert cause in result.err


def test_uv_is_asked_for_a_python_where_the_system_has_only_an_old_one(app):
    block = OURS.replace("/none/ws", ".").replace("v1.2", "main")
    app.commit("Start", {".pre-commit-config.yaml": f"repos:\n{block}"})
    app.write({"bin/python3": "#!/bin/sh\nexit 1\n", "bin/uv": '#!/bin/sh\necho "uv $*"; exit 1\n'})
    for tool in ("git", "awk", "mkdir", "mktemp", "rm"):
        (app.path / "bin" / tool).symlink_to(shutil.which(tool))
    result = app.run(".warmstart/run", "resume", env={**os.environ, "PATH": str(app.path / "bin")})
    assert (result.code, "--python >=3.11 venv" in result.err) == (2, True)


@pytest.mark.parametrize("config", ["", f"repos:\n{OURS}"])
def test_an_agent_hook_neither_installs_nor_fails(app, home, config):
    app.write({".pre-commit-config.yaml": config})
    assert app.run(".warmstart/run", "agent-hook", "claude", "tool", input="{}") == (0, "{}\n", "")
    assert not (home / ".cache").exists()


@pytest.mark.parametrize(
    ("command", "config", "is_light"),
    [
        ("resume", "", True),
        ("check-logbook", "", True),
        ("init .", "", True),
        ("init .", None, False),
        ("init", "# Copied, but not yet merged with this project\n", False),
        ("init --repair", "", False),
        *((name, "", False) for name in ("update", "remove", "bootstrap", "run-bootstrap", "mcp")),
    ],
)
def test_only_what_needs_copier_or_gitpython_installs_them(app, home, command, config, is_light):
    assert not config or re.search(UNMERGED_COMMENT, config.encode())
    app.commit("Start", {".pre-commit-config.yaml": f"repos:\n{OURS}", ANSWERS_PATH: ""})
    if config is not None:
        app.commit("Adopt", {CONFIG_PATH: config})
    assert attempted(app.run(".warmstart/run", *command.split())) == ("/none/ws", "v1.2")
    (folder,) = home.glob(".cache/warmstart/*")
    assert folder.name.endswith("-light") == is_light
