"""A project with hooks of its own adopts the first release, updates from it, and leaves."""

import shutil

import pytest

from support.project import Project
from support.source import PRODUCT, ROOT, contents, copy_parts

RELEASE = "3397eb7"
RUN = ".warmstart/run"
HOOK_CONFIG = ".pre-commit-config.yaml"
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


@pytest.fixture
def product(tmp_path):
    """Return warmstart's repository at the release, v0.1.0. The working tree is v0.2.0."""
    archive = tmp_path / "release.tar"
    if Project(ROOT).run("git", "archive", "-o", archive, RELEASE).code:
        pytest.skip(f"this clone lacks the release, {RELEASE}: fetch the whole history")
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


def start(path):
    project = Project.create(path)
    project.commit("Start", OWN_FILES)
    project.write({".git/hooks/pre-commit": OWN_HOOK})
    return project


def test_seeding_updating_and_removing(product, tmp_path, lend):
    lend()
    app = start(tmp_path / "app")
    succeed(app, product.path / "scripts/seed", ".", *ANSWERS)
    assert commit(app, "Adopt")[0] == ["script", "lint"]

    app.git("clone", "-q", ".", tmp_path / "direct")
    direct = Project(tmp_path / "direct")
    assert direct.warmstart("update").code == 0  # today's code needs one run

    # The launcher first runs the release's code, which cannot finish. `check` says what does.
    succeed(app, RUN, "update")
    assert f"fix: {RUN} update --rev v0.2.0" in succeed(app, RUN, "check")
    succeed(app, RUN, "update", "--rev", "v0.2.0")
    ran, trailers = commit(app, "Update")
    assert (ran, "Checkpoint:" in trailers) == (["script", "lint"], True)

    product.git("checkout", "-q", "v0.2.0")
    fresh = start(tmp_path / "fresh")
    succeed(fresh, product.path / "scripts/seed", ".", *ANSWERS)
    for path in fresh.git("ls-files", "-co").split():
        if not path.startswith((".copier-answers", "docs/", "PROGRESS", "DECISIONS")):
            assert app.read(path) == direct.read(path), path
            assert app.read(path) == fresh.read(path), path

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
