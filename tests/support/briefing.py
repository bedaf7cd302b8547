"""Build handoffs and histories directly, without the commands that write them."""

import subprocess
import time

from support.project import Project


def handoff(branch="pagination", **fields):
    """Return a handoff's text. A field is a string, or a list of bullets."""
    fields = {"objective": f"Finish {branch}", "next": [f"Go on with {branch}"]} | fields
    parts = [f"# Handoff: {branch}\n<!-- warmstart: branch={branch} -->\n"]
    for field, value in fields.items():
        body = value if isinstance(value, str) else "\n".join(f"- {text}" for text in value)
        parts.append(f"## {field.replace('_', ' ').capitalize()}\n{body}\n")
    return "\n".join(parts)


def decision(name, title, why="it is simpler", level=3, **more):
    lines = [f"{'#' * level} {title}", f"- Id: {name}", f"- Why: {why}"]
    lines += [f"- {key.replace('_', ' ').capitalize()}: {text}" for key, text in more.items()]
    return "\n".join(lines) + "\n\n"


def path_of(branch, suffix="k3f9"):
    return f"docs/handoffs/2026-01-05-{branch}-{suffix}.md"


def start(project, branch="pagination", files=None, base="main", suffix="k3f9", **fields):
    """Switch to a new branch, and commit `files` with a handoff."""
    project.git("switch", "-qc", branch, base)
    text = handoff(branch, **fields)
    return project.commit(f"Start {branch}", {path_of(branch, suffix): text, **(files or {})})


def land(project, branch, how="squash"):
    """Bring a branch into main as a host would: the branch itself stays as it is."""
    project.git("switch", "-q", "main")
    if how == "merge":
        project.git("merge", "-q", "--no-ff", branch)
    elif how == "rebase":
        project.git("cherry-pick", f"main..{branch}")
    else:
        project.git("merge", "-q", "--squash", branch)
        project.commit(f"Land {branch}")
    return project.git("rev-parse", "HEAD")


def clone(project, *options):
    target = project.path.parent / "clone"
    project.git("clone", "-q", *options, project.path.as_uri(), str(target))
    return Project(target)


def import_commits(project, commits, branch="main", base="main"):
    """Add many commits at once, each a message and its files, a minute apart."""
    stream, now = [], int(time.time())
    for number, (message, files) in enumerate(commits):
        when = now - 60 * (len(commits) - number)
        stream.append(f"commit refs/heads/{branch}\ncommitter t <t@example.com> {when} +0000")
        stream.append(_data(message) + (f"\nfrom refs/heads/{base}^0" if number == 0 else ""))
        stream += [f"M 100644 inline {path}\n{_data(text)}" for path, text in files.items()]
    data = "\n".join([*stream, ""]).encode()
    subprocess.run(["git", "fast-import", "--quiet"], input=data, cwd=project.path, check=True)
    project.git("reset", "-q", "--hard")


def resume(project, *args):
    result = project.warmstart("resume", *args)
    assert result.code == 0, result.text
    return result.out


def _data(text):
    return f"data {len(text.encode())}\n{text}"
