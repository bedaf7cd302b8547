"""The launcher finds the pin that a YAML or TOML parser finds."""

import json
import random
import re

import pytest
import yaml

from support.source import ROOT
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
    "anchor": "repos:\n" + OURS.replace("v1.2", "&pin v1.2"),
    "alias": f"repos:\n{OTHER.replace('v9', '&pin v9')}{OURS.replace('v1.2', '*pin # same')}",
    "tag": "%YAML 1.1\n---\nrepos:\n" + OURS.replace("v1.2", "!!str &a 1.20") + "...\n",
    "merged": "x: &x {repo: /none/ws, rev: v0}\nrepos:\n- <<: *x\n  rev: v2\n"
    "  hooks: [id: check-logbook]\n",
    "a script that quotes a block": "repos:\n- repo: local\n  hooks:\n  - id: a\n    entry: |\n"
    + re.sub("(?m)^", "      ", OURS.replace("1.2", "0.1") + "it's [")
    + f"\n{OURS}",
    "block scalar": "repos:\n" + OURS.replace("v1.2", ">- # why\n    v1.2\n"),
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


class Dumper(yaml.SafeDumper):
    """Write a value that comes twice as an anchor and an alias, as is done for lists and dicts."""

    def ignore_aliases(self, data):
        return data in ("repo", "rev", "hooks", "id", "entry", "args")


def random_text(rng):
    return "".join(rng.choices("ab1  #:,-&*!|>'\"\\[]{}é€🙂", k=rng.randrange(12)))


def random_block(rng, *ids):
    hooks = [{"id": name} for name in ids]
    for hook in rng.sample(hooks, rng.randint(0, len(hooks))):
        hook["entry"] = "\n".join(rng.choices([random_text(rng), "rev: v0", "", " - a"], k=3))
        hook["args"] = [random_text(rng) for _ in range(rng.randrange(3))]
    rev = rng.choice(["v1.2", "0012", "1e10", "a#b", "é"])
    entries = [("repo", f"/none/{random_text(rng)}x"), ("rev", rev), ("hooks", hooks)]
    return dict(rng.sample(entries, 3))


def random_config(rng):
    blocks = [random_block(rng, *rng.sample(["lint", "checkpoint"], n)) for n in range(3)]
    blocks[rng.randrange(3)] = random_block(rng, "gate", "check-logbook")
    style = {
        "default_flow_style": rng.choice([False, None, True]),
        "default_style": rng.choice([None, None, "'", '"', "|", ">"]),
        "indent": rng.randint(2, 5),
        "width": rng.choice([12, 80]),
        "allow_unicode": rng.random() < 0.5,
        "explicit_start": rng.random() < 0.5,
        "canonical": rng.random() < 0.1,
        "line_break": rng.choice(["\n", "\r\n"]),
    }
    data = {"x-shared": rng.sample(blocks, rng.randrange(3)), "repos": blocks}
    dumper = rng.choice([Dumper, yaml.SafeDumper])
    return yaml.dump(data, Dumper=dumper, sort_keys=False, **style)


def test_the_launcher_and_python_read_the_same_pin(app):
    rng = random.Random(0)
    for config in (random_config(rng) for _ in range(60)):
        app.write({".pre-commit-config.yaml": config})
        assert attempted(app.run(".warmstart/run")) == PreCommitConfig(config.encode()).pin, config


def test_a_damaged_config_gives_a_message(app):
    rng = random.Random(0)
    for config in CONFIGS.values():
        app.write({".pre-commit-config.yaml": config[: rng.randrange(80)] + random_text(rng)})
        result = app.run(".warmstart/run", timeout=20)
        assert (result.code, "  fix: " in result.err, "awk" in result.err) == (2, True, False)


@pytest.mark.parametrize("layout", ["anchor", "alias", "tag", "merged", "block scalar"])
def test_a_pin_that_is_moved_is_still_read(app, layout):
    config = PreCommitConfig(CONFIGS[layout].encode())
    config.move_pin(config.pin._replace(rev="v3"))
    app.write({".pre-commit-config.yaml": config.content})
    assert attempted(app.run(".warmstart/run")) == config.pin == ("/none/ws", "v3")


def test_the_launcher_works_while_the_pin_is_in_conflict(app):
    sides = "<<<<<<< HEAD\n  rev: v1\n=======\n  rev: v2\n>>>>>>> main\n"
    app.write({".pre-commit-config.yaml": "repos:\n" + OURS.replace("  rev: v1.2\n", sides)})
    assert attempted(app.run(".warmstart/run")) == ("/none/ws", "v2")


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
        f"{TOML_LOCAL}entry = '''\n{TOML_OURS.replace('v1', 'v0')}'''\n{TOML_OURS}",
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
