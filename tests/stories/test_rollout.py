"""A project with hooks of its own adopts a release, updates from it, and leaves."""

import json
import shutil

import pytest

from support.project import Project
from support.source import PRODUCT, ROOT, contents, copy_parts

RUN = ".warmstart/run"
HOOK_CONFIG = ".pre-commit-config.yaml"
CONFIG = ".warmstart/config.yaml"
ANSWERS_FILE = ".copier-answers.warmstart.yml"
CLAUDE = ".claude/settings.json"
OWN_HOOK = "#!/bin/sh\necho script >>.git/ran\n"
OWN_FILES = {
    "CLAUDE.md": "Be kind.\n",
    "tests.sh": "echo tested\n",
    "AGENTS.md": "# Rules\n\nBe brief.\n",
    ".claude/settings.json": '{\n  "model": "big"\n}\n',
    ".gitattributes": "*.png binary\n",
    HOOK_CONFIG: """\
repos:
  - repo: local
    hooks:
      - id: lint
        name: lint
        entry: sh -c "echo lint >>.git/ran"
        language: system
        pass_filenames: false
""",
}
ANSWERS = ("-d", "project_name=app", "-d", "test_command=sh tests.sh")


def released(tmp_path, commit):
    """Return warmstart's repository at a release, v0.1.0. The working tree is v0.2.0."""
    archive = tmp_path / "release.tar"
    if Project(ROOT).run("git", "archive", "-o", archive, commit).code:
        pytest.skip(f"this clone lacks the release, {commit}: fetch the whole history")
    product = Project.create(copy_parts(tmp_path / "warmstart", PRODUCT))
    product.git("add", "-A")
    current = product.git("write-tree")
    product.git("rm", "-rfq", ".")
    shutil.unpack_archive(archive, product.path, filter="tar")
    product.commit("Release")
    product.git("tag", "v0.1.0")
    product.git("read-tree", "-u", "--reset", current)
    product.commit("Release again")
    product.git("tag", "v0.2.0")
    product.git("checkout", "-q", "v0.1.0")
    return product


def succeed(project, *command):
    result = project.run(*command)
    assert result.code == 0, result.text
    return result.out


def commit(project, message):
    """Commit a change, and return which of the project's own hooks ran, and the trailers."""
    project.write({".git/ran": "", "app.py": f"# {message}\n"})
    project.commit(message)
    return project.read(".git/ran").split(), project.git("log", "-1", "--format=%(trailers)")


def meaning(project, path):
    """Return a file's text, or its data if it is JSON: an update adds new keys at the end."""
    return json.loads(project.read(path)) if path.endswith(".json") else project.read(path)


def start(path):
    project = Project.create(path)
    project.commit("Start", OWN_FILES)
    project.write({".git/hooks/pre-commit": OWN_HOOK})
    return project


def test_seeding_updating_and_removing(tmp_path, lend):
    lend()
    product = released(tmp_path, "3397eb7")
    app = start(tmp_path / "app")
    succeed(app, product.path / "scripts/seed", ".", *ANSWERS)
    assert commit(app, "Adopt")[0] == ["script", "lint"]

    app.git("clone", "-q", ".", tmp_path / "direct")
    direct = Project(tmp_path / "direct")
    assert direct.warmstart("update").code == 0  # today's code needs one run

    # The release's own `update` cannot read today's template, so the pin moves first.
    app.write({HOOK_CONFIG: app.read(HOOK_CONFIG).replace("v0.1.0", "v0.2.0")})
    assert commit(app, "Move the pin")[0] == ["script", "lint"]
    succeed(app, RUN, "update")
    ran, trailers = commit(app, "Update")
    assert (ran, "Checkpoint:" in trailers) == (["script", "lint"], True)

    product.git("checkout", "-q", "v0.2.0")
    fresh = start(tmp_path / "fresh")
    succeed(fresh, product.path / "scripts/seed", ".", *ANSWERS)
    for path in fresh.git("ls-files", "-co").split():
        if not path.startswith((".copier-answers", "docs/", "PROGRESS", "DECISIONS")):
            assert app.read(path) == direct.read(path), path
            assert path == CONFIG or meaning(app, path) == meaning(fresh, path), path

    app.git("clone", "-q", ".", tmp_path / "teammate")
    teammate = Project(tmp_path / "teammate")
    teammate.write({".git/hooks/pre-commit": OWN_HOOK})
    succeed(teammate, RUN, "init")

    succeed(app, RUN, "remove")
    assert commit(app, "Remove") == (["script", "lint"], "")
    assert {path: app.read(path) for path in OWN_FILES} == OWN_FILES
    assert not [path for path in contents(app) if "warmstart" in path]
    assert succeed(app, "./init.sh").strip() == "tested"
    assert "## Objective" in app.read("PROGRESS.md")
    teammate.git("pull", "-q")
    assert commit(teammate, "Carry on") == (["script"], "")  # lint needs a pre-commit on PATH


def test_the_second_releases_own_update_brings_the_new_files_and_keeps_edits(tmp_path, lend):
    lend()
    product = released(tmp_path, "cd0f916")
    app = start(tmp_path / "app")
    succeed(app, product.path / "scripts/seed", ".", *ANSWERS, "-d", "default_branch=main")
    edits = {
        "AGENTS.md": ("Be brief.", "Be very brief."),
        "init.sh": ("sh tests.sh", "sh -e tests.sh"),
        ".github/workflows/warmstart-gate.yml": ("name: warmstart gate", "name: our gate"),
    }
    app.commit("Adopt", {path: app.read(path).replace(*edit) for path, edit in edits.items()})
    answers = set(app.read(ANSWERS_FILE).splitlines()) - {"_commit: v0.1.0"}

    app.git("switch", "-qc", "update")
    succeed(app, RUN, "update")
    assert app.git("ls-files", "--deleted") == ""
    app.commit("Update")
    assert answers <= set(app.read(ANSWERS_FILE).splitlines())
    product.git("checkout", "-q", "v0.2.0")
    fresh = start(tmp_path / "fresh")
    assert fresh.warmstart("init", "--source", product.path, "--rev=v0.2.0", *ANSWERS).code == 0
    fresh.write({path: fresh.read(path).replace(*edit) for path, edit in edits.items()})
    succeed(app, RUN, "gate")

    # That release's code cannot do all of the update, so today's has to run once too.
    assert f"{RUN} update --rev v0.2.0" in app.run(RUN, "check").text
    succeed(app, RUN, "update")
    for path in set(fresh.git("ls-files", "-co").split()) - {CONFIG}:
        if not path.startswith(("docs/handoffs/2", "PROGRESS", "DECISIONS")):
            assert meaning(app, path) == meaning(fresh, path), path
    assert "#   handoff_from: all" in app.read(CONFIG)
    app.commit("Update the config")
    succeed(app, RUN, "gate")
    app.commit("Drop a comment", {CONFIG: app.read(CONFIG).replace("# min_lines: 0\n", "")})
    assert "nothing to change" in succeed(app, RUN, "update")
