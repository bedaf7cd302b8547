"""Take real coding agents through whole sessions with a mock model, and check what they send it."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from real_agents import sessions
from real_agents.agents import AGENTS, WIRED
from real_agents.checks import plan
from real_agents.machine import Machine, require_isolation, run_isolated, seed

SESSIONS = ("whole", "killed", "governed", "linked", "headless", "delegating")
PACKAGES = Path(__file__).parents[2] / ".tools" / "agents"


def main():
    parser = argparse.ArgumentParser(prog="scripts/test-agents", description=__doc__)
    parser.add_argument("--only", choices=AGENTS, action="append", help="one agent (repeats)")
    parser.add_argument("--session", choices=SESSIONS, help="one of an agent's sessions")
    parser.add_argument(
        "--packages", type=Path, default=PACKAGES, metavar="DIR",
        help="install the agents here, or reuse them (default: .tools/agents)",
    )  # fmt: skip
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep all logs in this new folder")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if missing := [name for name in ("node", "npm", "unshare") if not shutil.which(name)]:
        parser.error(f"{', '.join(missing)} not found: this needs Linux and Node.js 22.19+")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists: give --keep a new folder")
    if not args.isolated:
        install(args.packages)
        return run_isolated("real_agents.main", ["node"])
    require_isolation()
    with tempfile.TemporaryDirectory() as scratch:
        runs = [
            (agent, run, checks)
            for agent in map(AGENTS.get, args.only or AGENTS)
            for run, checks in plan(agent).items()
            if run.__name__.startswith(args.session or "")
        ]
        if not runs:
            parser.error(f"no such agent has a {args.session} session: leave out --only")
        failures = test(runs, (args.keep or Path(scratch)).resolve(), args.packages.resolve())
    return f"{failures} failed. To read the requests, run again with --keep." if failures else 0


def install(folder):
    """Install the pinned releases, without running their install scripts."""

    def installed(agent):
        manifest = folder / "node_modules" / agent.package / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == agent.version

    if not all(map(installed, AGENTS.values())):
        pins = [f"{agent.package}@{agent.version}" for agent in AGENTS.values()]
        options = ["--ignore-scripts", "--no-package-lock", "--save-exact", "--prefix", folder]
        if subprocess.run(["npm", "install", "--engine-strict", *options, *pins]).returncode:
            sys.exit("npm could not install the agents. They need Node.js 22.19 or newer.")


def test(runs, folder, packages):
    """Print a line for each check, and return the number that failed."""
    answers = (f"agents={','.join(agent.name for agent in WIRED)}", "mcp=true")
    project = seed(folder / "seed", sessions.FILES, sessions.LOGBOOK, answers)
    failures = 0
    for agent, run, checks in runs:
        session = run(agent, Machine(folder / agent.name / run.__name__, project, packages))
        for cell, check in checks.items():
            try:
                check(session)
            except AssertionError as error:
                failures += 1
                print(f"FAIL {agent.title}: {cell}: {error}", flush=True)
            else:
                print(f"ok   {agent.title}: {cell}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
