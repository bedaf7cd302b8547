"""Time the after-tool hook after each kind of call, beside the `git status` that it may run."""

import json
import shutil
from itertools import count

from benchmarks.timing import Case, measure

GIT_STATUS = ["git", "--no-optional-locks", "status", "--porcelain", "-uall"]
MOST = 3  # times a bare Python, besides git
VERSIONS = count()
ALL, ONE = "git status", "git status of one file"
CALLS = {  # the tool, its arguments, whether it edits, and what git is asked
    "a read": ("Read", {"file_path": "journal.py"}, False, None),
    "a shell call that only reads": ("Bash", {"command": "cat journal.py | head"}, False, None),
    "a shell call that changes nothing": ("Bash", {"command": "make build"}, False, ALL),
    "a shell call that edits": ("Bash", {"command": "python gen.py journal.py"}, True, ALL),
    "an editing tool": ("Edit", {"file_path": "journal.py"}, True, ONE),
}


def by_call(bench, rounds):
    yield "After", "Repository", "ms", "Less `git status`, × bare Python", "Target", "Verdict"
    for size in ("small", "big"):
        path = bench.repositories[size].path
        cases = {name: _case(bench, path, name, *call[:3]) for name, call in CALLS.items()}
        cases["bare Python"] = Case([bench.ours / "python", "-c", "pass"], path)
        cases[ALL] = Case(GIT_STATUS, path)
        cases[ONE] = Case([*GIT_STATUS, "--", "journal.py"], path)
        ms = {name: figure.ms for name, figure in measure(cases, 2 * rounds).items()}
        shutil.rmtree(path / ".git/warmstart/sessions")  # or later briefings would quote them
        (path / "journal.py").unlink()
        for name in ("bare Python", ALL, ONE):
            yield f"({name})", size, f"{ms[name]:.0f}", "", "", ""
        for name, (*_, asked) in CALLS.items():
            ratio = (ms[name] - ms.get(asked, 0)) / ms["bare Python"]
            verdict = "met" if ratio <= MOST else f"missed by {ratio / MOST - 1:.0%}"
            yield name, size, f"{ms[name]:.0f}", f"{ratio:.2f}", MOST, verdict


def _case(bench, path, session, tool, arguments, edits):
    def edit():
        lines = (f"VALUE_{number} = {next(VERSIONS)}\n" for number in range(300))
        (path / "journal.py").write_text("".join(lines))

    payload = {
        "session_id": session, "cwd": str(path), "transcript_path": str(bench.folder / "1.jsonl"),
        "tool_name": tool, "tool_input": arguments,
    }  # fmt: skip
    argv = [bench.ours / "warmstart", "agent-hook", "claude", "tool"]
    case = Case(argv, path, stdin=json.dumps(payload).encode())
    return case._replace(prepare=edit) if edits else case
