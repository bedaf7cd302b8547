"""Do everyday work on branches, and read its results, in short calls."""

import re

from warmstart.git.repo import Repo
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.drift import measure_drift
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook

CONFIG = ".warmstart/config.yaml"


def logbook(project):
    return open_logbook(Repo.find(project.path))


def where(project):
    return current_branch_state(logbook(project))


def drift(project):
    book = logbook(project)
    return len(measure_drift(book, current_branch_state(book)).commits)


def open_items(project):
    return [item.text for item in WorkState(logbook(project)).open_items]


def decision_titles(project):
    return [entry.decision.title for entry in WorkState(logbook(project)).decisions.merged]


def switch(project, name, start=None):
    """Go to a branch, creating it if it is new."""
    exists = project.run("git", "rev-parse", "-q", "--verify", f"refs/heads/{name}").code == 0
    project.git("switch", "-q", *([name] if exists else ["-c", name, *filter(None, [start])]))


def code(project, count=1, name="feature.py"):
    """Make commits that change code."""
    for _ in range(count):
        file = project.path / name
        text = file.read_text() if file.exists() else ""
        step = text.count("\n")
        project.commit(f"Take step {step} in {name}", {name: f"{text}STEP_{step} = {name!r}\n"})


def hand_off(project, done="Cursor parsing", *more, commit=True):
    """Write a complete handoff, and return its path."""
    flags = ("--objective", "Paginate users", "--done", done, "--next", "Handle the last page")
    result = project.warmstart("handoff", *flags, *more, "--format", "json")
    assert result.code == 0, result.text
    if commit:
        project.commit("Hand off")
    return result.json["path"]


def land(project, name, how="squash"):
    """Merge a branch into main as a host would, and stay on main."""
    if how == "rebase":
        project.git("switch", "-q", "--detach", name)
        project.git("rebase", "-q", "main")
        name = project.git("rev-parse", "HEAD")
    project.git("switch", "-q", "main")
    option = {"squash": "--squash", "merge": "--no-ff", "rebase": "--ff-only"}[how]
    project.git("merge", "-q", "--no-edit", option, name)
    if how == "squash":
        project.git("commit", "-q", "-m", f"Squash {name}")


def fields(project, path):
    return project.warmstart("show", path, "--kind", "handoff", "--format", "json").json["fields"]


def filled_in(fix):
    """Return the command on a fix's last line, with words in place of its placeholders."""
    return re.sub(r"'<([^<>]+)>'", r"'My words on \1'", fix.splitlines()[-1])


def paste(project, fix, cwd="."):
    result = project.run("sh", "-c", fix, cwd=cwd)
    assert result.code == 0, result.text
