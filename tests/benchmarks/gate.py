"""Time the gate on a pull request of many files, under one check and under many."""

import shutil

from benchmarks.timing import Case, measure
from support.briefing import decision
from support.project import Project

FILES, TARGET = 10_000, 2
KINDS = ("forbids", "keeps", "forbids", "requires")
HEADER = " ".join(f"TEXT{n}(" for n in range(100) if KINDS[n % len(KINDS)] != "forbids")


def by_checks(bench, rounds):
    rows = {"1 check": (1, {}), "100 checks": (100, {}), "100 patterns": (100, {"pattern": "yes"})}
    cases = {}
    for name, (count, labels) in rows.items():
        path = bench.folder / f"gate-{name.replace(' ', '-')}"
        if not path.exists():
            shutil.copytree(bench.seed.path, path)
            open_pull_request(Project(path), count, labels)
        cases[name] = Case([bench.ours / "warmstart", "gate", "--base", "main"], path)
    figures = measure(cases, max(rounds // 10, 1))
    yield f"The gate, {FILES:,} changed files", "CPU s", "× one check", "Target", "Verdict"
    for name, figure in figures.items():
        ratio = figure.cpu_ms / figures["1 check"].cpu_ms
        verdict = "met" if ratio <= TARGET else f"missed by {ratio / TARGET - 1:.0%}"
        goal = ("", "") if name == "1 check" else (TARGET, verdict)
        yield name, f"{figure.cpu_ms / 1000:.1f}", f"{ratio:.2f}", *goal


def open_pull_request(project, checks, labels):
    """Commit the checks and the files, and then a branch that edits every file."""
    ending = "\\(" if labels else "("
    entries = (
        decision(
            f"d{n}", f"Rule {n}", level=2, applies_to=f"`src/**`, `!src/m{n}/old/**`",
            **{KINDS[n % len(KINDS)]: f"`TEXT{n}{ending}`"}, **labels,
        )
        for n in range(checks)
    )  # fmt: skip
    project.commit("Decide", {"DECISIONS.md": "# Decisions\n\n" + "".join(entries), **_files(0)})
    project.git("switch", "-qc", "work")
    project.commit("Edit every file\n\nHandoff: none (a benchmark)", _files(1))
    project.git("gc", "-q")


def _files(version):
    def text(n):
        lines = (f"value_{n}_{line} = {version * (line == 7)}\n" for line in range(50))
        return f"# {HEADER * (n % 10 == 0)}\n" + "".join(lines)

    return {f"src/m{n // 100}/f{n}.py": text(n) for n in range(FILES)}
