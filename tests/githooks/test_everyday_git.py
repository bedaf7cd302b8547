"""Everyday git under real pre-commit: afterwards, all is as it would be without the hooks."""

import json
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support.project import LOGBOOK, Project

MANIFEST = YAML(typ="safe").load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
# The published hooks, run from the environment of the tests instead of one of their own.
LOCAL_HOOKS = [
    {**hook, "language": "system"}
    for hook in MANIFEST
    if hook["id"] in ("check-handoff", "check-bootstrap", "checkpoint")
]
EDIT = "echo 'MORE = 1' >> app.py && echo '2. Ship it' >> PROGRESS.md"
SIDE = "git switch -qc side && echo x > side.py && git add -A && git commit -qm Side --no-verify"
FORK = f"{SIDE} && git switch -q main && {EDIT} && git commit -qam Main --no-verify"

SCENARIOS = {
    "all": f"{EDIT} && git commit -am Change",
    "paths": f"{EDIT} && git add PROGRESS.md && git commit -m Change app.py",
    "partial": f"{EDIT} && git add -A && echo '3. TODO' >> PROGRESS.md && git commit -m Change",
    "intent to add": f"echo > docs/handoffs/x.md && git add -N . && {EDIT} && git commit -mC *.py",
    "amend": f"{EDIT} && git commit -a --amend --no-edit",
    "allow empty": "git commit --allow-empty -m Nothing",
    "fixup": f"{EDIT} && git commit -a --fixup HEAD",
    "verbose": f"{EDIT} && git commit -av -e -m Change",
    "merge": f"{FORK} && git merge --no-edit side",
    "merge by hand": f"{FORK} && git merge --no-commit side && git commit --no-edit",
    "rebase": f"{FORK} && GIT_SEQUENCE_EDITOR='sed -i.old s/^pick/reword/' git rebase -i main side",
    "cherry-pick": f"{FORK} && git cherry-pick -n side && git commit -C side",
    "revert": f"{FORK} && git revert -n HEAD && git commit --no-edit",
    "detached": f"git switch -q --detach && {EDIT} && git commit -am Change",
    "first commit": "git update-ref -d HEAD && git commit -m First",
    "subfolder": f"{EDIT} && cd docs/handoffs && git commit -am Change",
    "odd names": "echo > 'é 日本' && git mv app.py ./'-\"[*]' && git add -A && git commit -m C",
    "submodule": "git submodule -q add ../library library && git commit -m Change",
}
WITHOUT_HANDOFF = ("rebase", "detached")  # these commit away from the base branch


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("original"))
    config = {"repos": [{"repo": "local", "hooks": LOCAL_HOOKS}]}
    project.commit("Start", {**LOGBOOK, ".pre-commit-config.yaml": json.dumps(config)})
    project.run("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")
    return project.path


def state(project):
    files = (
        file for file in project.path.rglob("*") if file.is_file() and ".git" not in file.parts
    )
    return (
        {file.relative_to(project.path): file.read_bytes() for file in files},
        project.git("ls-files", "--stage", "-t"),
        project.git("status", "--porcelain"),
        project.git("rev-parse", "HEAD^{tree}"),
    )


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_commit_gets_its_trailers_once_and_nothing_else_changes(original, tmp_path, name):
    Project.create(tmp_path / "library").commit("Start")
    hooked, plain = (Project(shutil.copytree(original, tmp_path / n)) for n in ("hooked", "plain"))
    shutil.rmtree(plain.path / ".git/hooks")
    for project in (plain, hooked):
        result = project.run("sh", "-c", SCENARIOS[name])
        assert result.code == 0, result.text
    assert "warmstart:" not in result.text
    trailers = hooked.git("log", "-1", "--format=%(trailers)")
    assert trailers.count("Verified:") == 1
    assert trailers.count("Checkpoint:") == (0 if name in WITHOUT_HANDOFF else 1)
    assert state(hooked) == state(plain)
