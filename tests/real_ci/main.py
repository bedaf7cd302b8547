"""Run the seeded jobs under act and gitlab-ci-local, for pull requests that fail and that pass."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from real_agents.machine import require_isolation, run_isolated, seed
from real_ci.hosts import GitHub, GitLab, PullRequest
from support.github_api import GitHubApi

TOOLS = {"github": ("act",), "gitlab": ("gitlab-ci-local", "node", "rsync")}
INSTALL = (
    "put act 0.2.87, Node.js 22+ and rsync (conda-forge has them) and gitlab-ci-local 4.75 (npm) "
    "on the PATH of a Linux machine"
)
TEST = "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_one(self): pass\n"
FILES = {"test_app.py": TEST, "requirements.txt": "", ".gitignore": "__pycache__/\n"}
ANSWERS = ("setup_command=", "test_command=python3 -m unittest")
HANDOFF = ("--objective", "Cap the page size", "--done", "Added the cap", "--next", "Test the cap")
REASON = "only a comment; $(touch x) stays text"

# What is checked, the job, the pull request, whether it passes, and what its log says.
CASES = (
    ("no handoff fails", "gate", PullRequest("bare"), False, "not-updated"),
    ("a handoff passes", "gate", PullRequest("handed-off"), True, "was updated"),
    (
        "a waiver in the body passes", "gate",
        PullRequest("bare", body=f"Handoff: none ({REASON})"), True, f"waived: {REASON}",
    ),
    (
        "the label passes", "gate",
        PullRequest("bare", labels=("bug", "no-handoff")), True, "waived by the label",
    ),
    ("a fork is judged", "gate", PullRequest("handed-off", from_fork=True), True, "was updated"),
    ("bootstrap passes", "bootstrap", PullRequest("handed-off"), True, "1 passed"),
)  # fmt: skip


def main():
    parser = argparse.ArgumentParser(prog="scripts/test-ci", description=__doc__)
    parser.add_argument("--only", choices=TOOLS, help="one host")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep all logs in this new folder")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    hosts = [args.only] if args.only else list(TOOLS)
    tools = [tool for host in hosts for tool in TOOLS[host]]
    if missing := [name for name in (*tools, "unshare") if not shutil.which(name)]:
        parser.error(f"{', '.join(missing)} not found: {INSTALL}")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists: give --keep a new folder")
    if not args.isolated:
        return run_isolated("real_ci.main", tools)
    require_isolation()
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for host in hosts:
            for title, is_met in test(host, (args.keep or Path(scratch)).resolve() / host):
                print(f"{'ok  ' if is_met else 'FAIL'} {host}: {title}", flush=True)
                failures += not is_met
    return f"{failures} failed. To read the logs, run again with --keep." if failures else 0


def test(name, folder):
    """Yield each check of one host, with whether it was met."""
    own = ("ci=github", "comment=true") if name == "github" else ("ci=gitlab",)
    project = seed(folder / "seed", FILES, (), (*ANSWERS, *own))
    make_branches(project)
    with GitHubApi() as api:
        host = GitHub(folder, project, api) if name == "github" else GitLab(folder, project)
        for _ in range(100):  # the gate's comment will be on the second page
            api.add("Looks good", "someone")
        for title, job, pull, passes, expected in CASES:
            api.writes.clear()
            result = host.run(job, pull)
            yield title, (result.code == 0) == passes and expected in result.text
            if (name, job) == ("github", "gate"):
                yield check_comment(api, pull, passes)


def check_comment(api, pull, passes):
    """Check what a run did to the comment. Only the first pull request fails."""
    if pull.from_fork:
        return "a fork gets no comment", api.writes == []
    action, method = ("edited in place", "PATCH") if passes else ("made", "POST")
    comments = api.bodies()[100:]
    is_report = len(comments) == 1 and ("not-updated" in comments[0]) != passes
    return f"the comment is {action}", api.writes == [method] and is_report


def make_branches(project):
    """Commit a change without a handoff and with one, and then move main on."""
    project.git("switch", "-qc", "bare")
    project.commit("Cap the page size", {"limits.py": "CAP = 100\n"})
    project.git("switch", "-qc", "handed-off")
    assert project.run(".warmstart/run", "handoff", *HANDOFF).code == 0
    project.commit("Hand off")
    project.git("switch", "-q", "main")
    project.commit("Move on", {"README.md": "# App\n"})


if __name__ == "__main__":
    sys.exit(main())
