"""Run `verify` in a project, and get the verdicts that follow from it."""

from warmstart.evidence.verdict import staged_verdict, work_tree_verdict
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

PASSING = "printf '1..2\\nok 1 - lists\\nok 2 - pages\\n'\n"
FAILING = "printf '1..2\\nok 1 - lists\\nnot ok 2 - pages\\n'; exit 1\n"


def logbook(project):
    return open_logbook(Repo.find(project.path))


def verify(project, *args):
    return project.warmstart("verify", "--format", "json", *args).json


def during_tests(project, script):
    """Have the test command run `script`, then pass."""
    project.commit("Change the tests", {"tests.sh": f"{script}\n{PASSING}"})


def staged(project, plan=None):
    return staged_verdict(logbook(project), plan)


def on_disk(project):
    return work_tree_verdict(logbook(project))


def head_code(project):
    book = logbook(project)
    return commit_fingerprint(book.repo, "HEAD", book.own_paths)
