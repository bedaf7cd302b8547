"""Set up a temporary folder with what is timed: warmstart, its peers and the repositories."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.repositories import Repository
from support.project import LOGBOOK, Project
from support.transcripts import claude_reply

CHECKOUT = Path(__file__).parents[2]
PEERS = ("pre-commit-hooks", "agent-waybill", "agents-md-lint", "agnix")
SIZES = {  # files, commits, landed handoffs
    "small": (100, 40, 4),
    "long": (100, 20_000, 4),
    "big": (100_000, 20_000, 500),
}
SEED_ANSWERS = ("--defaults", "-d", "test_command=sh tests.sh", "-d", "default_branch=main")


class Repositories(dict):
    """Build each repository when a table first asks for it. Any name outside `SIZES` is small."""

    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed

    def __missing__(self, name):
        repository = self[name] = Repository(self.folder / name)
        if not repository.path.exists():
            repository.grow(self.seed, *SIZES.get(name, SIZES["small"]))
            # Hooks that do nothing, so that `not-wired` has nothing to say.
            stub = "#!/bin/sh\n: .warmstart/run check-logbook checkpoint\n"
            repository.write({".git/hooks/pre-commit": stub, ".git/hooks/commit-msg": stub})
        return repository


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.peers = folder / "peers/bin"
        self.seed = Project(folder / "seed")
        self.repositories = Repositories(folder, self.seed)
        os.environ.update(
            XDG_CACHE_HOME=str(folder / "cache"), GIT_CONFIG_GLOBAL=str(folder / "gitconfig"),
            GIT_CONFIG_NOSYSTEM="1", DO_NOT_TRACK="1", AGNIX_TELEMETRY="0",
        )  # fmt: skip

    @property
    def ours(self):
        """Return where the seeded launcher installed the committed warmstart."""
        (ready,) = self.folder.glob("cache/warmstart/*/ready")
        return ready.parent / ready.read_text().strip()

    def build(self):
        identity = "[user]\nname = test\nemail = test@example.com\n[gc]\nauto = 0\n"
        Project(self.folder).write({"gitconfig": identity})
        run(sys.executable, "-m", "venv", self.peers.parent)
        run(self.peers / "pip", "install", *PEERS)
        run(CHECKOUT / "scripts/seed", self.seed.path, *SEED_ANSWERS)
        for hook in (self.seed.path / ".git/hooks").iterdir():
            hook.unlink()
        self.seed.commit("Seed", {"tests.sh": LOGBOOK["tests.sh"]})
        run(self.peers / "waybill", "new", cwd=self.seed.path)
        for megabytes in (1, 200):
            self._write_transcript(megabytes)

    def _write_transcript(self, megabytes):
        line = json.dumps(claude_reply(20_000)) + "\n"
        with (self.folder / f"{megabytes}.jsonl").open("w") as file:
            file.writelines(line for _ in range(megabytes * 10**6 // len(line)))


def run(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{argv} failed:\n{done.stdout}{done.stderr}")
