"""Time the after-tool hook in a repository with 1,000 decisions."""

import json
import shutil

from benchmarks.repositories import FRESH
from benchmarks.timing import Case, measure
from support.briefing import decision
from support.project import Project

DECISIONS = 1000
CROWDED = f"m{(DECISIONS - 50) // 2}"
WHY = "the handler must stay quick under load, and the last attempt to change it lost writes"


def with_decisions(bench, rounds):
    path = bench.folder / "decisions"
    if not path.exists():
        shutil.copytree(bench.seed.path, path)
        add_decisions(Project(path))
    cases = hook_cases(Project(path), bench.ours, bench.folder / "1.jsonl")
    figures = measure(cases, 4 * rounds)
    yield "After-tool hook, 1,000 decisions", "CPU ms", "× bare Python", "Target", "Verdict"
    for (name, most), figure in figures.items():
        ratio = figure.cpu_ms / figures["bare Python", ""].cpu_ms
        verdict = most and ("met" if ratio <= most else f"missed by {ratio / most - 1:.0%}")
        yield name, f"{figure.cpu_ms:.0f}", f"{ratio:.2f}", most, verdict


def add_decisions(project):
    """Commit a log in which each decision has a check: 50 on one folder, two on each other."""
    entries = (
        decision(
            f"d{n}", f"Keep handler {n} in one module", WHY, level=2, rejected="a service",
            applies_to=f"`src/m{min(n, DECISIONS - 50) // 2}/**`", forbids=f"`sleep({n})`",
        )
        for n in range(DECISIONS)
    )  # fmt: skip
    files = {f"src/m{n}/handler.py": "VALUE = 1\n" for n in range(DECISIONS // 2)}
    project.commit("Decide", {"DECISIONS.md": "# Decisions\n\n" + "".join(entries), **files})
    rule = f"---\nglobs: src/{CROWDED}/*.py\n---\n{WHY}\n"
    project.commit(
        "Add rules", {f"src/{CROWDED}/AGENTS.md": WHY.upper(), ".cursor/rules/a.mdc": rule}
    )
    project.commit("Use a pool", {f"src/{CROWDED}/handler.py": "VALUE = 2\n"})
    project.git("revert", "--no-edit", "HEAD")


def hook_cases(project, programs, transcript):
    """Return the cases by name and target. Each reports a shell command that names a file."""

    def forget():
        for pattern in ("delivered-*", "broken-*", "last-scan"):
            for file in project.path.glob(f".git/warmstart/sessions/*-new-*/{pattern}"):
                file.unlink()

    def edit(text):
        forget()
        project.write({"src/m9/handler.py": text})

    def case(session, folder, command="cat"):
        payload = {
            "session_id": session, "cwd": str(project.path), "transcript_path": str(transcript),
            "tool_name": "Bash",
            "tool_input": {"command": f"cd src && {command} {folder}/handler.py"},
        }  # fmt: skip
        argv = [programs / "warmstart", "agent-hook", "claude", "tool"]
        return Case(argv, project.path, stdin=json.dumps(payload).encode())

    return {
        ("bare Python", ""): Case([programs / "python", "-c", "pass"], project.path),
        ("nothing to say", 3): case("old", "m7"),
        ("delivers two decisions", 6): case("new", "m8")._replace(prepare=forget),
        ("delivers 50 decisions, two rule files and a revert", 6): case("new", CROWDED)._replace(
            prepare=forget
        ),
        ("delivers two decisions, after an edit that keeps to their checks", 6): case(
            "new", "m9", "sed -i s/1/2/"
        )._replace(prepare=lambda: edit(f"VALUE = {next(FRESH)}\n")),
        ("reports a broken check", ""): case("new", "m9", "sed -i s/1/2/")._replace(
            prepare=lambda: edit(f"sleep(18) + {next(FRESH)}\n")
        ),
    }
