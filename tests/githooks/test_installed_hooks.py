"""Real commits under each hook manager, with the hooks that `init` and `update` install."""

import os
import shutil

import pytest
from ruamel.yaml import YAML

from support.newer_git import use_git_with_configured_hooks
from support.project import LOGBOOK, SEPARATE_IDS_CONFIG, Project
from support.source import ROOT, TEMPLATE, compiling_once, printed_commands, release

__all__ = ["compiling_once"]  # a fixture

CONFIG = ".pre-commit-config.yaml"
HUSKY = ROOT / ".tools/husky/node_modules/husky/bin.js"
# The launcher, less the install: the stories run the real one.
LAUNCHER = """\
#!/bin/sh
case $1 in
  pre-commit) exec "$@" ;;
  check-logbook | check-handoff | check-bootstrap | checkpoint)
    hook=$1 && shift && exec "warmstart-$hook" "$@" ;;
esac
exec warmstart "$@"
"""
TEAM_HOOK = "{id: lint, name: lint, entry: 'sh -c \"echo lint >>.git/ran\"', language: system}"
TEAM_YAML = f"repos:\n  - repo: local\n    hooks:\n      - {TEAM_HOOK}\n"
TEAM_TOML = """\
[[repos]]
repo = "local"

[[repos.hooks]]
id = "lint"
name = "lint"
entry = "sh -c 'echo lint >>.git/ran'"
language = "system"
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The template and the manifest, with every hook run from the tests' own environment."""
    source = release(tmp_path_factory.mktemp("source"), (*TEMPLATE, ".pre-commit-hooks.yaml"))
    manifest = source.read(".pre-commit-hooks.yaml").replace("language: python", "language: system")
    files = {"copier-template/.warmstart/run": LAUNCHER, ".pre-commit-hooks.yaml": manifest}
    source.commit("Install nothing", files)
    source.git("tag", "v0.2.0")
    return source


@pytest.fixture
def adopt(blank, source):
    def adopt(files=(), *installer):
        blank.commit("Start", {"app.py": "", "tests.sh": LOGBOOK["tests.sh"], **dict(files)})
        if installer:
            assert blank.run(*installer).code == 0
        options = ("--source", source.path, "-d", "test_command=sh tests.sh", "-d", "agents=none")
        result = blank.warmstart("init", *options)
        assert result.code == 0, result.text
        if "To add warmstart's, run:" in result.out:
            lines = printed_commands(result.out, "To add warmstart's, run:")
            assert blank.run("sh", "-ec", lines).code == 0
        blank.git("add", "-A")
        blank.git("-c", f"core.hooksPath={os.devnull}", "commit", "-qm", "Adopt")
        return blank

    return adopt


def commit(project, files=None):
    project.write({"app.py": project.read("app.py") + "pass\n", **(files or {})})
    project.git("add", "-A")
    return project.run("git", "commit", "-qm", "Change")


def checkpoints(project):
    return project.git("log", "-1", "--format=%B").count("\nCheckpoint: ")


def assert_passes_and_refuses(project):
    passed = commit(project)
    assert (passed.code, checkpoints(project)) == (0, 1), passed.text
    assert "not-wired" not in passed.text
    head = project.git("rev-parse", "HEAD")
    refused = commit(project, {"PROGRESS.md": "# Progress\n"})
    assert (refused.code != 0, project.git("rev-parse", "HEAD")) == (True, head)
    assert "missing-field" in refused.text


@pytest.mark.parametrize(
    ("files", "installer"),
    [
        ({CONFIG: TEAM_YAML}, ()),
        ({CONFIG: TEAM_YAML}, ("pre-commit", "install")),
        ({CONFIG: TEAM_YAML}, ("prek", "install")),
        ({"prek.toml": TEAM_TOML}, ("prek", "install")),
        ({"prek.toml": TEAM_TOML}, ()),
    ],
    ids=["pre-commit", "own pre-commit", "prek", "prek.toml", "prek.toml in a new clone"],
)
def test_a_hook_runner(adopt, files, installer):
    app = adopt(files, *installer)
    assert_passes_and_refuses(app)
    assert app.read(".git/ran") == "lint\n" * 2  # once for each commit
    assert [name for name in (CONFIG, "prek.toml") if (app.path / name).exists()] == [*files]


def configure_hook(app, event, command):
    app.git("config", f"hook.our-{event}.event", event)
    app.git("config", f"hook.our-{event}.command", command)


@pytest.mark.parametrize("command", ["pre-commit run", "sh tools/hook"])
def test_a_runner_that_gits_config_starts_runs_once(adopt, tmp_path, monkeypatch, command):
    use_git_with_configured_hooks(tmp_path, monkeypatch)
    own = "#!/bin/sh\necho own >>.git/ran\n"
    files = {"tools/hook": "#!/bin/sh\nexec prek run\n", ".git/hooks/pre-commit": own}
    app = adopt({CONFIG: TEAM_YAML, **files})
    configure_hook(app, "pre-commit", command)
    assert "run twice" in app.warmstart("check").out
    assert "removed" in app.warmstart("init").out
    assert "run twice" not in app.warmstart("check").out
    app.write({".git/ran": ""})
    passed = commit(app)
    assert (passed.code, checkpoints(app), "not-wired" in passed.text) == (0, 1, False)
    assert sorted(app.read(".git/ran").split()) == ["lint", "own"]


@pytest.mark.parametrize(
    ("command", "enabled", "is_installed"),
    [
        ("pre-commit run --color never", "true", False),
        ("pre-commit run", "false", True),
        ("pre-commit run lint", "true", True),
        ("pre-commit run -c other.yaml", "true", True),
        ("make lint", "true", True),
    ],
)
def test_only_a_configured_hook_that_reaches_warmstart_replaces_the_script(
    project, tmp_path, monkeypatch, command, enabled, is_installed
):
    use_git_with_configured_hooks(tmp_path, monkeypatch)
    project.commit("Adopt", {".warmstart/answers.yml": "{}\n"})
    configure_hook(project, "commit-msg", ".warmstart/run checkpoint")
    configure_hook(project, "pre-commit", command)
    project.git("config", "hook.our-pre-commit.enabled", enabled)
    assert project.warmstart("init").code == 0
    scripts = [path.name for path in project.path.glob(".git/hooks/*") if not path.suffix]
    assert (scripts, project.findings()) == (["pre-commit"] * is_installed, [])


@pytest.mark.skipif(not HUSKY.exists(), reason="needs husky, which .ci/run installs")
def test_husky(adopt):
    app = adopt({".husky/pre-commit": "echo lint >>.git/ran\n"}, "node", HUSKY)
    app.write({".husky/pre-commit": app.read(".husky/pre-commit") + "echo a later line\n"})
    assert_passes_and_refuses(app)
    assert app.read(".git/ran") == "lint\n" * 2
    assert os.access(app.path / ".husky/commit-msg", os.X_OK)


def test_lefthook(adopt):
    config = "commit-msg:\n  commands:\n    lint:\n      run: echo lint >>.git/ran\n"
    ours = "    warmstart:\n      run: .warmstart/run checkpoint {1}\n"
    app = adopt({"lefthook.yml": config + ours}, "sh", "-c", "lefthook install")
    assert_passes_and_refuses(app)
    assert app.read(".git/ran") == "lint\n"


def test_lefthook_at_pre_commit(adopt):
    job = "pre-commit:\n  commands:\n    lint:\n      run: 'true'\n"
    app = adopt({"lefthook.yml": job}, "lefthook", "install")
    (finding,) = app.findings()
    app.write({"lefthook.yml": f"{job}    warmstart:\n      {finding['fix'].split('with: ')[1]}\n"})
    assert_passes_and_refuses(app)


@pytest.mark.parametrize("installer", [(), ("prek", "install")], ids=["pre-commit", "prek"])
def test_a_clean_commit_prints_three_lines_and_a_warning_is_shown(adopt, installer):
    app = adopt((), *installer)
    warned = commit(app, {"AGENTS.md": "# Agents\n"})
    assert (warned.code, "never mentions the logbook" in warned.text) == (0, True)
    clean = commit(app, {"AGENTS.md": LOGBOOK["AGENTS.md"]})
    assert (clean.code, len(clean.text.splitlines())) == (0, 3), clean.text


DISPATCHERS = {
    "glob": '#!/bin/sh\nfor hook in "$0".d/*; do sh "$hook" || exit; done\n',
    "find": '#!/bin/sh\nfind "$0.d" -type f | xargs sh || exit 1\n',
    "basename": '#!/bin/sh\nsh "$(dirname "$0")/../hooks/$(basename "$0").d/guard"\n',
    "python": "#!/usr/bin/env python3\n"
    "import os, sys\nsys.exit(os.system(f'sh {sys.argv[0]}.d/*') > 0)",
}


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
@pytest.mark.parametrize("script", DISPATCHERS.values(), ids=DISPATCHERS)
def test_a_teams_hook_that_depends_on_its_name_still_refuses(project, name, script):
    hooks = project.path / ".git/hooks"
    project.commit("Seed", {".warmstart/answers.yml": "", ".warmstart/run": "#!/bin/sh\n"})
    project.write({"tools/dispatch": script, f".git/hooks/{name}.d/guard": "echo NO; exit 1"})
    (hooks / name).symlink_to("../../tools/dispatch")
    assert project.warmstart("init").code == 0
    assert "nothing to change" in project.warmstart("init").out
    assert commit(project) == (1, "", "NO\n")
    assert project.read("tools/dispatch") == script
    assert os.readlink(hooks / f"{name}.before-warmstart") == "../../tools/dispatch"
    assert not list(project.path.glob(".git/hooks.*"))


def test_a_teams_hook_runs_once_with_its_arguments_whoever_installs_later(adopt):
    own = '#!/bin/sh\nhead -n 1 "$1" >>"${0%/*}/subjects"\n'
    app = adopt((), "sh", "-c", 'printf %s "$0" >$1 && chmod +x $1', own, ".git/hooks/commit-msg")
    app.run("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")
    assert (commit(app).code, checkpoints(app)) == (0, 1)
    assert app.warmstart("init").code == 0
    assert (commit(app).code, checkpoints(app)) == (0, 1)
    assert app.read(".git/hooks/subjects") == "Change\n" * 2


def test_the_installed_scripts_pass_shellcheck(adopt):
    app = adopt({CONFIG: "default_install_hook_types: [commit-msg]\nrepos: []\n"})
    assert app.run("shellcheck", ".git/hooks/pre-commit", ".git/hooks/commit-msg") == (0, "", "")


def test_skip_still_takes_the_separate_ids(adopt, monkeypatch):
    app = adopt()
    monkeypatch.setenv("SKIP", "check-bootstrap, checkpoint")
    assert (commit(app, {"init.sh": None}).code, checkpoints(app)) == (0, 0)


def as_released(app, source, *settings):
    """Rewrite the adoption as the first release made it, and install that release's git hooks."""
    config = SEPARATE_IDS_CONFIG.replace("https://example.com/warmstart.git", str(source.path))
    config = config.replace('"v1"', "v0.2.0") + TEAM_YAML.removeprefix("repos:\n")
    app.write({CONFIG: config.replace(*settings) if settings else config})
    shutil.rmtree(app.path / ".git/hooks")
    app.git("commit", "-qa", "--amend", "--no-edit")
    install_as_released(app)


def install_as_released(app):
    assert app.run("pre-commit", "install", "--allow-missing-config").code == 0


def test_a_released_config_works_and_update_rewires_it_for_everyone(adopt, source, tmp_path):
    app = adopt({CONFIG: TEAM_YAML})
    as_released(app, source)
    app.git("clone", "-q", ".", tmp_path / "mate")
    mate = Project(tmp_path / "mate")
    install_as_released(mate)
    assert ".warmstart/run update" in app.warmstart("init").out
    assert (commit(app).code, checkpoints(app)) == (0, 1)

    assert "check-logbook now runs" in app.warmstart("update").out
    config = YAML(typ="safe").load(app.read(CONFIG))
    assert (sorted(config), config["repos"][0]["hooks"]) == (
        ["ci", "repos"],
        [{"id": "check-logbook"}],
    )
    assert "hook-impl" not in app.read(".git/hooks/commit-msg")
    assert (commit(app).code, checkpoints(app)) == (0, 1)

    mate.git("pull", "-q")
    assert (commit(mate).code, checkpoints(mate)) == (0, 1)
    assert mate.read(".git/ran") == "lint\n"


def test_update_keeps_the_runner_for_a_teams_commit_msg_hook(adopt, source):
    app = adopt({CONFIG: TEAM_YAML})
    as_released(app, source, "id: lint,", "id: lint, stages: [commit-msg],")
    assert app.warmstart("update").code == 0
    assert (commit(app).code, checkpoints(app)) == (0, 1)
    assert app.read(".git/ran") == "lint\n"


def test_update_keeps_the_ids_that_a_script_runs(adopt, source):
    app = adopt({CONFIG: TEAM_YAML, "ci.sh": "pre-commit run check-handoff --all-files\n"})
    as_released(app, source)
    assert app.warmstart("update").code == 0
    assert app.run("sh", "ci.sh").code == 0


def test_update_keeps_default_stages_that_the_team_had(adopt, source):
    app = adopt({CONFIG: f"default_stages: [pre-commit]\n{TEAM_YAML}"})
    as_released(app, source)
    assert app.warmstart("update").code == 0
    assert app.read(CONFIG).startswith("default_stages: [pre-commit]\nrepos:\n")
