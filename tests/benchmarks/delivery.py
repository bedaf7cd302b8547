"""Time the after-tool hook in a repository with 1,000 decisions."""

import json
import shutil

from benchmarks.timing import Case, measure
from support.briefing import decision
from support.project import Project

DECISIONS = 1000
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
    """Commit the log: two decisions on each of 500 folders, each with a check."""
    entries = (
        decision(
            f"d{n}", f"Keep handler {n} in one module", WHY, level=2, rejected="a service",
            applies_to=f"`src/m{n // 2}/**`", forbids=f"`sleep({n})`",
        )
        for n in range(DECISIONS)
    )  # fmt: skip
    files = {f"src/m{n}/handler.py": "VALUE = 1\n" for n in range(DECISIONS // 2)}
    project.commit("Decide", {"DECISIONS.md": "# Decisions\n\n" + "".join(entries), **files})


def hook_cases(project, programs, transcript):
    """Return the cases by name and target. Each reports a shell command that names a file."""

    def forget():
        for pattern in ("delivered-*", "checked"):
            for file in project.path.glob(f".git/warmstart/sessions/*-new-*/{pattern}"):
                file.unlink()

    def case(session, folder):
        payload = {
            "session_id": session, "cwd": str(project.path), "transcript_path": str(transcript),
            "tool_name": "Bash", "tool_input": {"command": f"cd src && cat {folder}/handler.py"},
        }  # fmt: skip
        argv = [programs / "warmstart", "agent-hook", "claude", "tool"]
        return Case(argv, project.path, stdin=json.dumps(payload).encode())

    project.write({"src/m9/handler.py": "sleep(18)\n"})
    return {
        ("bare Python", ""): Case([programs / "python", "-c", "pass"], project.path),
        ("nothing to say", 3): case("old", "m7"),
        ("delivers two decisions", 6): case("new", "m8")._replace(prepare=forget),
        ("reports a broken check", 6): case("new", "m9")._replace(prepare=forget),
    }
