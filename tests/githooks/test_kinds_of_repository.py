"""One piece of work, from branch to gate, in each kind of repository and under odd settings."""

import subprocess

import pytest

from support.branches import hand_off, switch
from support.newer_git import REFTABLE, use_git_with_reftable
from support.project import GIT_HOOKS, LOGBOOK, Project

NAME = "src/café 日本.py"
SETTINGS = {
    "color.ui": "always", "color.diff": "always", "color.status": "always", "column.ui": "always",
    "core.abbrev": "4", "core.quotePath": "true", "diff.external": "false", "diff.noprefix": "true",
    "diff.relative": "true", "diff.renames": "copies", "format.pretty": "oneline",
    "grep.patternType": "perl", "i18n.logOutputEncoding": "ISO-8859-1", "log.date": "relative",
    "log.decorate": "full", "log.diffMerges": "combined", "log.follow": "true",
    "log.showSignature": "true", "status.branch": "true", "status.short": "true",
    "status.showUntrackedFiles": "no", "trailer.ifMissing": "doNothing",
}  # fmt: skip


def seeded(tmp_path, *options):
    project = Project.create(tmp_path / "app", *options)
    project.commit("Start", {**LOGBOOK, "far/away.py": "x"})
    project.commit("Go on")
    return project


def configured(settings):
    def make(tmp_path, monkeypatch):
        for key, value in settings.items():
            subprocess.run(["git", "config", "--global", key, value], check=True)
        return clone(tmp_path)

    return make


def clone(tmp_path, *options):
    origin = seeded(tmp_path)
    origin.git("clone", "-q", *options, origin.path.as_uri(), tmp_path / "a clône")
    return Project(tmp_path / "a clône")


def autocrlf(tmp_path, monkeypatch):
    (tmp_path / "attributes").write_text("*.sh eol=lf\nrun eol=lf\n")
    settings = {"core.autocrlf": "true", "core.attributesFile": str(tmp_path / "attributes")}
    return configured(settings)(tmp_path, monkeypatch)


def ascii_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    return seeded(tmp_path)


def worktree(tmp_path, monkeypatch):
    seeded(tmp_path).git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    return Project(tmp_path / "linked")


def submodule(tmp_path, monkeypatch):
    outer = Project.create(tmp_path / "outer")
    outer.git("submodule", "-q", "add", seeded(tmp_path).path, "inner")
    return Project(outer.path / "inner")


def sparse(tmp_path, monkeypatch):
    project = seeded(tmp_path)
    project.git("sparse-checkout", "set", "--sparse-index", "src")
    refused = project.warmstart("handoff", "--done", "x")
    assert "git sparse-checkout add .warmstart" in refused.err
    project.git("sparse-checkout", "add", ".warmstart", "docs/handoffs")
    return project


def reftable(tmp_path, monkeypatch):
    use_git_with_reftable(tmp_path, monkeypatch)
    return seeded(tmp_path, REFTABLE)


KINDS = {
    "settings": configured(SETTINGS),
    "index version 4": configured({"index.version": "4"}),
    "sha256": lambda tmp_path, _: seeded(tmp_path, "--object-format=sha256"),
    "shallow": lambda tmp_path, _: clone(tmp_path, "--depth=1"),
    **{
        make.__name__: make
        for make in (autocrlf, ascii_locale, worktree, submodule, sparse, reftable)
    },
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_from_branch_to_gate(make, tmp_path, monkeypatch):
    project = make(tmp_path, monkeypatch)
    hooks = project.git("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    Project(hooks).write(GIT_HOOKS)
    switch(project, "größe")
    project.commit("Größe", {NAME: "x\n"})
    assert project.warmstart("gate").code == 1

    project.write({NAME: "y\n", "src/new.py": "z\n"})
    assert project.warmstart("verify", cwd="src").code == 0
    path = hand_off(project, "Größe 日本")
    assert NAME in project.read(path)
    assert project.git("status", "--porcelain", "--no-branch", "-uall") == ""
    trailers = project.git("log", "-1", "--encoding=UTF-8", "--format=%(trailers)")
    assert trailers.startswith(
        f"Checkpoint: {path[14:-3]} (1 done, 0 pending, 1 next)\nVerified: pass"
    )
    assert project.warmstart("gate").code == 0
    briefing = project.run("warmstart", "resume", "--format", "json", cwd="src").json
    assert (briefing["verified"], briefing["commits_since"]) == ("pass", 0)

    project.write({path: project.read(path) + "2. TODO\n"})
    refused = project.run("git", "commit", "-am", "Plan")
    assert (refused.code, f"{path}:" in refused.err) == (1, True)
