"""Reading the contract's findings, and pasting their fixes."""

import contextlib

import pytest

from warmstart.checks import contract, wiring
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.store import open_logbook


def found(project, *, staged=False, local=False, cwd="."):
    with contextlib.chdir(project.path / cwd), pytest.MonkeyPatch.context() as patch:
        if not local:
            patch.setenv("CI", "true")  # where the clone's git hooks are not checked
        repo = Repo.find()
        logbook = open_logbook(repo, Index(repo) if staged else None)
        return [*contract.check_contract(logbook), *wiring.check_wiring(logbook)]


def paste(project, fix, cwd="."):
    result = project.run("sh", "-c", fix, cwd=cwd)
    assert result.code == 0, result.text


def mended(project, **options):
    """The findings, after showing that their fixes, pasted in a subfolder, leave none."""
    findings = found(project, cwd="docs", **options)
    for finding in findings:
        paste(project, finding.fix, "docs")
    assert found(project, **options) == []
    return findings
