"""Build seeded repositories of a given size, each with a feature branch in progress."""

import itertools
import shutil
import subprocess
import time

from support.project import Project

LANDED = """\
# Handoff: topic-{n}

## Objective
Deliver topic {n}. Exit: its tests pass.

## Done
- Built the handler for topic {n}, with its validation and its tests

## Pending
- Topic {n} has no paging yet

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
        importer = ["git", "fast-import", "--quiet"]
        with subprocess.Popen(importer, cwd=self.path, stdin=subprocess.PIPE, text=True) as process:
            process.stdin.writelines(_history(files, commits, handoffs))
        self.git("reset", "-q", "--hard")
        self.git("switch", "-qc", "feature")
        steps = [word for n in range(55) for word in ("--done", STEP.format(n=n))]
        self.run("warmstart", "handoff", "--objective", "Paginate", "--next", "Last page", *steps)
        for n in range(3):
            self.commit(f"Take step {n}", {_path(n): f"STEP = {n}\n"})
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
        self.write({_path(0): f"STEP = {next(FRESH)}\n", ".git/message": "Take a step\n"})
        self.git("add", _path(0))

    def undo_commit(self):
        """Stage new code in place of the last commit, so that the handoff never falls behind."""
        self.git("reset", "-q", "--soft", "HEAD^")
        self.write({_path(0): f"STEP = {next(FRESH)}\n"})
        self.git("add", _path(0))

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


def _path(n):
    return f"src/p{n // 2500}/m{n // 50}/f{n}.py"


def _history(files, commits, handoffs):
    for n in range(commits):
        yield f"commit refs/heads/main\ncommitter test <test@example.com> {1767225600 + n} +0000\n"
        yield f"data <<END\nChange {n}\nEND\n" + "from refs/heads/main^0\n" * (n == 0)
        for number in range(files) if n == 0 else [n * 7919 % files]:
            yield _file(_path(number), f"VALUE = {number}, {n}\n")
        if n % (commits // handoffs) == 0:
            topic = n // (commits // handoffs)
            text = LANDED.format(n=topic, path=_path(topic))
            yield _file(f"docs/handoffs/2026-01-01-topic-{topic:04}-a1b2.md", text)


def _file(path, text):
    return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
