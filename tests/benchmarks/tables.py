"""Define what is timed and what it is compared with. Each function yields one table's rows."""

import json
import shutil
from functools import partial

from benchmarks.bench import SIZES
from benchmarks.timing import Case, measure

IN_A_COMMIT = {"GIT_INDEX_FILE": ".git/index"}
CHANGED = "check-handoff, handoff edited by hand"
WRITTEN = "check-handoff, handoff written by `handoff`"
COMMIT_HOOKS = ("check-logbook", "check-handoff", "check-bootstrap", "checkpoint")
CONFIG = ".pre-commit-config.yaml"
MOST_MB = 100
SHAPES = {
    "many items": lambda size: "".join(f"- Finished step {n:06}\n" for n in range(size // 23)),
    "one long line": lambda size: f"- {'finished the step, ' * (size // 19)}\n",
    "a run of one letter": lambda size: f"- {'a' * size}\n",
    "a run of backticks": lambda size: f"- x {'`' * size}\n",
}


def against_peers(bench, rounds):
    small, seed, peers = bench.repositories["small"], bench.seed.path, bench.peers
    after_tool = ["agent-hook", "claude", "tool"]
    cases = {
        "bare Python": Case([bench.ours / "python", "-c", "pass"], seed),
        "waybill validate": Case([peers / "waybill", "validate", ".waybill"], seed),
        "agents-md-lint check": Case([peers / "agents-md-lint", "check"], seed, exit_codes=(0, 1)),
        "agnix": Case([peers / "agnix", "."], seed, exit_codes=(0, 1)),
        **{name: _ours(bench, small)[name] for name in (CHANGED, "gate")},
    }
    cases[WRITTEN] = cases[CHANGED]._replace(prepare=small.hand_off)
    for name, program, size in (
        ("agent-hook, 1 MB", bench.ours / "warmstart", 1),
        ("agent-hook, 200 MB", bench.ours / "warmstart", 200),
        ("launcher", small.path / ".warmstart/run", 1),
    ):
        payload = {
            "hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(small.path),
            "transcript_path": str(bench.folder / f"{size}.jsonl"), "tool_name": "Grep",
        }  # fmt: skip
        cases[name] = Case([program, *after_tool], small.path, stdin=json.dumps(payload).encode())
    figures = measure(cases, 2 * rounds)  # these runs are short, and their margins narrow
    shutil.rmtree(small.path / ".git/warmstart/sessions")  # or later briefings would quote it
    ms = {name: figure.ms for name, figure in figures.items()}
    ms["added by .warmstart/run"] = ms.pop("launcher") - ms["agent-hook, 1 MB"]
    targets = {
        **dict.fromkeys((CHANGED, WRITTEN), ("waybill validate", 1)),
        **dict.fromkeys(("agent-hook, 1 MB", "agent-hook, 200 MB"), ("bare Python", 3)),
        "added by .warmstart/run": ("bare Python", 0.33),
    }
    yield "Process", "ms", "Ratio", "Target", "Verdict"
    for name, time in ms.items():
        peer, most = targets.get(name, ("bare Python", None))
        ratio = time / ms[peer]
        yield name, f"{time:.0f}", f"{ratio:.2f} × {peer}", most or "", verdict(ratio, most)


def at_scale(bench, rounds):
    cases = {"git status": Case(["git", "status"], bench.repositories["big"].path)}
    for size in SIZES:
        cases |= {(name, size): c for name, c in _ours(bench, bench.repositories[size]).items()}
    figures = measure(cases, max(rounds // 3, 1))
    status = figures["git status"].ms
    extra = f"Big less small, in `git status` calls ({status:.0f} ms)"
    yield "Process", "Small, ms", "Long history ÷ small", "Big, ms", extra, "Big, MB", "Verdict"
    for name in _ours(bench, bench.repositories["small"]):
        small, long, big = (figures[name, size] for size in SIZES)
        calls = (big.ms - small.ms) / status
        result = verdict(max(calls / 2, big.mb / MOST_MB), 1)
        times = f"{small.ms:.0f}", f"{long.ms / small.ms:.2f}", f"{big.ms:.0f}"
        yield name, *times, f"{calls:.2f}", f"{big.mb:.0f}", result


def commit_hooks(bench, rounds):
    cases = {"check-yaml": Case([bench.peers / "check-yaml", CONFIG], bench.seed.path)}
    ours = _ours(bench, bench.repositories["small"])
    cases |= {name: ours[name] for name in COMMIT_HOOKS}
    return _against("check-yaml", cases, rounds, dict.fromkeys(COMMIT_HOOKS, 1))


def briefings(bench, rounds):
    small, render = bench.repositories["small"], [bench.peers / "waybill", "render", ".waybill"]
    # Its own repository, or it would empty the other case's cache too.
    cold = bench.repositories["cold"]
    cases = {
        "waybill render": Case(render, bench.seed.path),
        "resume": _ours(bench, small)["resume"],
        "resume, empty cache": _ours(bench, cold)["resume"]._replace(prepare=cold.drop_cache),
    }
    return _against("waybill render", cases, rounds, {"resume": 0.75, "resume, empty cache": 1.3})


def _against(peer, cases, rounds, targets):
    """Yield the rows of a table that compares each case with the case `peer`."""
    figures = measure(cases, 2 * rounds)  # these runs are short, and their margins narrow
    yield "Process", "ms", "CPU ms", "Ratio", "Target", "Verdict"
    for name, figure in figures.items():
        ratio, most = figure.ms / figures[peer].ms, targets.get(name)
        times = f"{figure.ms:.0f}", f"{figure.cpu_ms:.0f}"
        yield name, *times, f"{ratio:.2f}", most or "", verdict(ratio, most)


def by_size(bench, rounds):
    small, sizes = bench.repositories["small"], (10_000, 100_000, 1_000_000)
    case = _ours(bench, small)[CHANGED]._replace(exit_codes=(0, 1))  # they are over budget
    cases = {
        (shape, size): case._replace(prepare=partial(small.change_handoff, make(size)))
        for shape, make in SHAPES.items()
        for size in sizes
    }
    figures = measure(cases, max(rounds // 5, 1))
    yield "Added to the handoff", "10 KB, ms", "100 KB ÷ 10 KB", "1 MB ÷ 100 KB", "1 MB, MB"
    for shape in SHAPES:
        a, b, c = (figures[shape, size] for size in sizes)
        yield shape, f"{a.ms:.0f}", f"{b.ms / a.ms:.1f}", f"{c.ms / b.ms:.1f}", f"{c.mb:.0f}"


def _ours(bench, repository):
    def case(*argv, env=IN_A_COMMIT, prepare=repository.next_commit):
        return Case([bench.ours / argv[0], *argv[1:]], repository.path, env, prepare)

    return {
        "check-logbook": case("warmstart-check-logbook"),
        "check-handoff": case("warmstart-check-handoff"),
        "check-bootstrap": case("warmstart-check-bootstrap"),
        "checkpoint": case("warmstart-checkpoint", ".git/message"),
        CHANGED: case("warmstart-check-handoff", prepare=repository.change_handoff),
        "resume": case("warmstart", "resume", env={}),
        "gate": case("warmstart", "gate", env={}),
    }


def verdict(value, most):
    if most is None:
        return ""
    return "met" if value <= most else f"missed by {value / most - 1:.0%}"
