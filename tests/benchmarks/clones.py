"""Time `status --repo` over thirty clones, each with a year of a small team's work."""

import shutil
import subprocess
import time

from benchmarks.branches import add_branches
from benchmarks.repositories import LANDED
from benchmarks.tables import verdict
from benchmarks.timing import Case, measure, run_once
from support.project import Project

CLONES, FILES, COMMITS, HANDOFFS, BRANCHES = 30, 5000, 3000, 200, 15
MOST_SECONDS = 10


def by_clones(bench, rounds):
    folder = bench.folder / "clones"
    if not folder.exists():
        make_clones(bench.seed.path, folder)
    table = [bench.ours / "warmstart", "status", "--repo", *sorted(folder.glob("clone-*"))]
    period = Case([*table, "--since", "3 weeks ago"], folder)
    for cache in folder.glob("*/.git/warmstart"):
        shutil.rmtree(cache)
    cold = run_once(period)
    cases = {"`--repo`, warm": Case(table, folder), "`--repo --since`, warm": period}
    yield f"{CLONES} clones", "Seconds", "CPU seconds", "Target", "Verdict"
    for name, figure in measure(cases, min(rounds, 5)).items():
        yield name, *_seconds(figure), MOST_SECONDS, verdict(figure.ms / 1000, MOST_SECONDS)
    yield "`--repo --since`, first run", *_seconds(cold), "", ""


def _seconds(figure):
    return f"{figure.ms / 1000:.1f}", f"{figure.cpu_ms / 1000:.1f}"


def make_clones(seed, folder):
    """Make the clones. They have no files checked out, since `status --repo` reads none."""
    origin = Project(shutil.copytree(seed, folder / "origin"))
    stream = "".join(_history())
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=origin.path, input=stream, text=True, check=True
    )
    add_branches(origin, BRANCHES)
    origin.git("gc", "-q")
    for number in range(CLONES):
        origin.git("clone", "-q", "--no-checkout", ".", f"../clone-{number:02}")


def _history():
    now = int(time.time())
    for n in range(COMMITS):
        when = now - (COMMITS - n) * 365 * 86400 // COMMITS
        waiver = "\nHandoff: none (a small fix)\n" * (n % 20 == 1)
        yield f"commit refs/heads/main\ncommitter test <test@example.com> {when} +0000\n"
        yield f"data <<END\nChange {n}\n{waiver}END\n" + "from refs/heads/main^0\n" * (n == 0)
        numbers = range(FILES) if n == 0 else [n * 7919 % FILES]
        files = {f"src/m{number // 50}/f{number}.py": f"VALUE = {n}\n" for number in numbers}
        topic, rest = divmod(n, COMMITS // HANDOFFS)
        if not rest:
            text = LANDED.format(n=topic, path=next(iter(files)))
            files[f"docs/handoffs/2026-01-01-topic-{topic:04}-a1b2.md"] = text
        yield from (f"M 644 inline {p}\ndata {len(text)}\n{text}\n" for p, text in files.items())
