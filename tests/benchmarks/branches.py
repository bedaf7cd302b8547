"""Time `status` in a repository with few branches in flight, and in one with many."""

import shutil
import subprocess
import time

from benchmarks.timing import Case, measure
from support.project import HANDOFF, Project

FEW, MANY = 30, 300
MOST = 3


def by_branches(bench, rounds):
    cases = {}
    for count in (FEW, MANY):
        path = bench.folder / f"branches-{count}"
        if not path.exists():
            shutil.copytree(bench.seed.path, path)
            add_branches(Project(path), count)
        cases[count] = Case([bench.ours / "warmstart", "status"], path)
    figures = measure(cases, rounds)  # its first runs fill the cache, and are not counted
    ratio = figures[MANY].ms / figures[FEW].ms
    verdict = "met" if ratio <= MOST else f"missed by {ratio / MOST - 1:.0%}"
    yield "Process", f"{FEW} branches, ms", f"{MANY} branches, ms", "Ratio", "Target", "Verdict"
    times = (f"{figure.ms:.0f}" for figure in figures.values())
    yield "`status`, warm", *times, f"{ratio:.2f}", MOST, verdict


def add_branches(project, count):
    """Add pushed branches, each with a handoff, a file of its own and one that others change."""
    stream = "".join(piece for number in range(count) for piece in _branch(number))
    subprocess.run(
        ["git", "fast-import", "--quiet", "--force"],
        cwd=project.path,
        input=stream,
        text=True,
        check=True,
    )


def _branch(number):
    name = f"topic-{number}"
    title = f"# Handoff: {name}\n\n<!-- warmstart: branch={name} -->"
    handoff = HANDOFF.replace("# Progress", title)
    paths = (
        f"src/{name}.py",
        f"docs/handoffs/2026-01-01-{name}-a1b2.md",
        f"src/shared{number % 10}.py",
    )
    for path in paths:
        text = handoff if path.endswith(".md") else f"TOPIC = {number}\n"
        yield f"commit refs/heads/{name}\n"
        yield f"committer test <test@example.com> {int(time.time()) - 60 * number} +0000\n"
        yield f"data <<END\nChange {path}\nEND\n" + "from refs/heads/main^0\n" * (path == paths[0])
        yield f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
    yield f"reset refs/remotes/origin/{name}\nfrom refs/heads/{name}\n\n"
