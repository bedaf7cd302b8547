"""Time the everyday commands in a young logbook and in one that is ten times as large."""

import json
import shutil
import subprocess
from functools import partial

from benchmarks.commits import COMMIT, install_hooks
from benchmarks.repositories import FRESH, STEP, Repository, imported_commit, source_path
from benchmarks.tables import IN_A_COMMIT, MOST_MB, verdict
from benchmarks.timing import Case, measure, run_once
from support.briefing import decision

YOUNG, OLD = 200, 2000  # handoffs; there are five decisions for every two
FILES = 1000
NO_HOOKS = ("-c", "core.hooksPath=none")
LAYOUTS = {"handoffs": "in the handoffs", "log": "in DECISIONS.md"}
ITEMS, MOST_SECONDS = 450_000, 2
WHY = "the handler must stay quick under load, and the last attempt to change it lost writes"
LANDED = """\
# Handoff: topic-{n}

<!-- warmstart: branch=topic-{n} -->

## Objective
Deliver topic {n}. Exit: its tests pass.

## Done
{done}
## Pending
- Topic {n} has no paging yet <!-- id=p{n:05} -->
{closes}{avoid}
## Decisions
{decisions}
## Files
`{path}`

## Verification
Not run

## Next
1. Add paging to topic {n}
"""


def by_age(bench, rounds):
    cases = {}
    for layout in LAYOUTS:
        for size in (YOUNG, OLD):
            repository = aged_repository(bench, layout, size)
            cases |= {(layout, *row, size): c for row, c in _cases(bench, repository).items()}
    figures = measure(cases, max(rounds // 3, 1))
    sizes = (f"{size:,} handoffs, ms" for size in (YOUNG, OLD))
    yield "Process", "Decisions", *sizes, "Ratio", "CPU ratio", "Target", "Verdict"
    for layout, name, most in dict.fromkeys(key[:-1] for key in cases):
        young, old = (figures[layout, name, most, size] for size in (YOUNG, OLD))
        ratio, times = old.ms / young.ms, (f"{young.ms:.0f}", f"{old.ms:.0f}")
        ratios = f"{ratio:.2f}", f"{old.cpu_ms / young.cpu_ms:.2f}"
        yield name, LAYOUTS[layout], *times, *ratios, most or "", verdict(ratio, most)


def refusals(bench, rounds):
    small, argv = bench.repositories["small"], [bench.ours / "warmstart-check-handoff"]
    shapes = {"bullets": "- a\n", "paragraphs": "a\n\n", "table cells": "|a|\n"}
    cases = {
        name: Case(
            argv, small.path, IN_A_COMMIT, partial(small.change_handoff, text), exit_codes=(1, 2)
        )
        for name, item in shapes.items()
        for text in ["\n|a|\n|-|\n" + item * ITEMS]
    }
    figures = measure(cases, max(rounds // 10, 1))
    small.next_commit()
    yield f"Refusing a file of {ITEMS:,}", "s", "MB", "Target", "Verdict"
    for name, (ms, mb, _) in figures.items():
        result = verdict(max(ms / 1000 / MOST_SECONDS, mb / MOST_MB), 1)
        yield name, f"{ms / 1000:.2f}", f"{mb:.0f}", f"{MOST_SECONDS} s, {MOST_MB} MB", result


def _cases(bench, repository):
    """Return the cases by name and target. Each starts from a change that it has not seen."""
    ours = bench.ours / "warmstart"

    def case(argv, *steps, env=None):
        return Case(argv, repository.path, env or {}, prepare=lambda: [step() for step in steps])

    def decide():
        repository.run(*new_decision)
        repository.git("add", "-u")

    log = ("--file", "DECISIONS.md") if repository.path.name.startswith("age-log") else ()
    new_decision = [
        "sh", "-c", 'exec "$@" "Use queue $$"', "sh",  # a new title in each run
        ours, "decide", "--why", WHY, "--applies-to", source_path(1), *log,
    ]  # fmt: skip
    report = {"GITHUB_STEP_SUMMARY": str(bench.folder / "summary.md")}  # as in CI
    read = {
        "session_id": "s", "cwd": str(repository.path), "tool_name": "Read",
        "tool_input": {"file_path": source_path(1)},
    }  # fmt: skip
    after_read = Case([ours, "agent-hook", "claude", "tool"], repository.path)
    after_read = after_read._replace(stdin=json.dumps(read).encode())
    start, land = repository.start_again, repository.land_handoff
    return {
        ("a whole commit", 1.5): case(COMMIT, start),
        ("a whole commit, after `decide`", 1.5): case(COMMIT, start, decide),
        ("`resume`, after a handoff has landed", 2): case([ours, "resume"], start, land),
        ("`decide`", 2): case(new_decision, start),
        ("the agent hook's first call after `decide`", None): case(
            after_read.argv, start, partial(run_once, after_read), decide
        )._replace(stdin=after_read.stdin),
        ("`gate`, after a handoff has landed", 2): case([ours, "gate"], start, land, env=report),
    }


class AgedRepository(Repository):
    def start_again(self):
        """Go back to the branch as it was set up, with a new last commit and new code staged."""
        shutil.rmtree(self.path / ".git/warmstart/sessions", ignore_errors=True)
        self.git("reset", "-q", "--hard", "refs/benchmark/start")
        self.git(*NO_HOOKS, "commit", "-q", "--amend", "-m", f"Take step {next(FRESH)}")
        self.write({source_path(0): f"STEP = {next(FRESH)}\n"})
        self.git("add", source_path(0))

    def land_handoff(self):
        """Land someone else's handoff on the base, and merge the base into the branch."""
        n = next(FRESH)
        files = {f"docs/handoffs/2026-06-01-topic-{n}-a1b2.md": _handoff(n, _decisions([n], 3))}
        commit = imported_commit(OLD, files, parent="refs/benchmark/base")
        importer = ["git", "fast-import", "--quiet", "--force"]
        subprocess.run(importer, cwd=self.path, input=commit, text=True, check=True)
        self.git(*NO_HOOKS, "commit", "-qm", "Take a step")
        self.git(*NO_HOOKS, "merge", "-q", "--no-edit", "main")


def aged_repository(bench, layout, size):
    repository = AgedRepository(bench.folder / f"age-{layout}-{size}")
    if not repository.path.exists():
        shutil.copytree(bench.seed.path, repository.path)
        repository.start_branch(_history(repository, layout, size))
        repository.git("update-ref", "refs/benchmark/base", "main")
        repository.git("update-ref", "refs/benchmark/start", "feature")
        install_hooks(bench, repository, "pre-commit", "warmstart")
    return repository


def _history(repository, layout, size):
    files = {source_path(n): f"VALUE = {n}\n" for n in range(FILES)}
    if layout == "log":
        entries = _decisions(range(size * 5 // 2), 2)
        files["DECISIONS.md"] = f"{repository.read('DECISIONS.md')}\n{entries}"
    yield imported_commit(0, files, parent="refs/heads/main^0")
    for n in range(size):
        numbers = () if layout == "log" else range(n * 5 // 2, (n + 1) * 5 // 2)
        path = f"docs/handoffs/2026-01-01-topic-{n:04}-a1b2.md"
        code = {source_path(n % FILES): f"VALUE = {-n}\n"}
        yield imported_commit(n, {path: _handoff(n, _decisions(numbers, 3)), **code})


def _handoff(n, decisions):
    """Return a landed handoff. Three in four close an item, and one in five has a dead end."""
    path = source_path(n % FILES)
    closes = f"\n## Closes\n- Topic {n - 1} has no paging yet <!-- id=p{n - 1:05} -->\n"
    avoid = f"\n## Avoid\n- A pool for topic {n}: it lost writes <!-- files=/{path} -->\n"
    return LANDED.format(
        n=n,
        path=path,
        done="".join(f"- {STEP.format(n=f'{n}.{step}')}\n" for step in range(8)),
        closes=closes if n % 4 else "",
        avoid="" if n % 5 else avoid,
        decisions=decisions or "None\n",
    )


def _decisions(numbers, level):
    """Return entries that each govern a file. One in ten has a check, one in twenty supersedes."""
    return "".join(
        decision(
            f"2026-01-01-{n:04}", f"Keep handler {n} in one module", WHY, level=level,
            rejected="a service", applies_to=f"`{source_path(n % FILES)}`",
            **({} if n % 10 else {"forbids": f"`sleep({n})`"}),
            **({"supersedes": f"2026-01-01-{n - 1:04}"} if n % 20 == 19 else {}),
        )
        for n in numbers
    )  # fmt: skip
