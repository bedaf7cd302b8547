"""Build seeded repositories of a given size, each with a feature branch in progress."""

import itertools
import shutil
import subprocess
import time

from support.project import Project

LANDED = """\
# Handoff: topic-{n}

<!-- warmstart: branch=topic-{n} -->

## Objective
Deliver topic {n}. Exit: its tests pass.

## Done
- Built the handler for topic {n}, with its validation and its tests

## Pending
- Topic {n} has no paging yet <!-- id=p{n:05} -->

## Decisions
### Keep topic {n} in one module
- Id: 2026-01-01-{n:04}
- Why: it is too small to split
- Applies to: `{path}`

## Files
`{path}`

## Verification
Not run

## Next
1. Add paging to topic {n}
"""
STEP = "Moved validation step {n} of the cursor parser into its own function, and covered it"
FRESH = itertools.count(int(time.time()) * 1000)  # unique, even if the folder is reused


class Repository(Project):
    def grow(self, seed, files, commits, handoffs):
        shutil.copytree(seed.path, self.path)
        self.start_branch(_history(files, commits, handoffs))

    def start_branch(self, history):
        """Import the base's history, and start a branch on it that has a handoff and a test run."""
        importer = ["git", "fast-import", "--quiet"]
        with subprocess.Popen(importer, cwd=self.path, stdin=subprocess.PIPE, text=True) as process:
            process.stdin.writelines(history)
        self.git("reset", "-q", "--hard")
        self.git("switch", "-qc", "feature")
        steps = [word for n in range(55) for word in ("--done", STEP.format(n=n))]
        self.run("warmstart", "handoff", "--objective", "Paginate", "--next", "Last page", *steps)
        for n in range(3):
            self.commit(f"Take step {n}", {source_path(n): f"STEP = {n}\n"})
        self.run("warmstart", "verify")
        self.git("gc", "-q")

    @property
    def handoff(self):
        (path,) = self.path.glob("docs/handoffs/*-feature-*")
        return path.relative_to(self.path).as_posix()

    def next_commit(self):
        """Make a new HEAD and stage new code, so that no cache applies, as in a real commit."""
        self.git("restore", "--staged", "--worktree", "docs/handoffs")
        self.git("commit", "-q", "--amend", "-m", f"Take step {next(FRESH)}")
        self.write({source_path(0): f"STEP = {next(FRESH)}\n", ".git/message": "Take a step\n"})
        self.git("add", source_path(0))

    def undo_commit(self):
        """Stage new code in place of the last commit, so that the handoff never falls behind."""
        self.git("reset", "-q", "--soft", "HEAD^")
        self.write({source_path(0): f"STEP = {next(FRESH)}\n"})
        self.git("add", source_path(0))

    def drop_cache(self):
        self.next_commit()
        shutil.rmtree(self.path / ".git/warmstart/cache", ignore_errors=True)

    def hand_off(self):
        self.next_commit()
        self.run(self.path / ".warmstart/run", "handoff", "--done", f"Try {next(FRESH)}")
        self.git("add", self.handoff)

    def change_handoff(self, more=""):
        self.next_commit()
        text = self.read(self.handoff).replace(
            "## Pending", f"- Try {next(FRESH)}\n{more}\n## Pending"
        )
        self.write({self.handoff: text})
        self.git("add", self.handoff)


def source_path(n):
    return f"src/p{n // 2500}/m{n // 50}/f{n}.py"


def _history(files, commits, handoffs):
    for n in range(commits):
        numbers = range(files) if n == 0 else [n * 7919 % files]
        changed = {source_path(number): f"VALUE = {number}, {n}\n" for number in numbers}
        if n % (commits // handoffs) == 0:
            topic = n // (commits // handoffs)
            text = LANDED.format(n=topic, path=source_path(topic))
            changed[f"docs/handoffs/2026-01-01-topic-{topic:04}-a1b2.md"] = text
        yield imported_commit(n, changed, parent="" if n else "refs/heads/main^0")


def imported_commit(n, files, parent=""):
    """Return the input for `git fast-import` that commits `files` to the base branch."""
    lines = ["commit refs/heads/main", f"committer test <test@example.com> {1767225600 + n} +0000"]
    lines += [f"data <<END\nChange {n}\nEND", *([f"from {parent}"] if parent else [])]
    lines += (f"M 644 inline {p}\ndata {len(text.encode())}\n{text}" for p, text in files.items())
    return "\n".join([*lines, ""])
