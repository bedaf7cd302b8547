"""The main job, through real Copier, pre-commit, launcher and git. One story: installs are slow."""

import json
import os
import re
import shutil
import sys

from ruamel.yaml import YAML

from support.branches import filled_in
from support.project import Project

RUN = ".warmstart/run"


def test_a_team_seeds_commits_hands_off_and_is_gated(product, tmp_path, lend):
    app = seed(product, tmp_path)
    commit_the_seed(app)
    app.git("init", "-q", "--bare", "-b", "main", tmp_path / "remote.git")
    app.git("remote", "add", "origin", tmp_path / "remote.git")
    app.git("push", "-q", "origin", "main")

    shutil.rmtree(os.environ["XDG_CACHE_HOME"])  # as on another machine
    mate = join(tmp_path)
    mate.git("switch", "-qc", "greeting")
    mate.commit("Greet", {"greet.py": "print('hello')\n"})
    code, output, _ = pull_request(mate, tmp_path / "ci-1")
    assert code == 1, output
    assert re.search(r"^::error .*not-updated", output, re.MULTILINE)

    hand_off(mate)
    app.commit("Move main on", {"README.md": "# App\n"})
    app.git("push", "-q", "origin", "main")
    code, output, summary = pull_request(mate, tmp_path / "ci-2")
    assert code == 0, output
    assert "Greet the user" in summary
    assert list(tmp_path.glob("a cache/warmstart/**/tiktoken-*.dist-info"))
    assert not list(tmp_path.glob("a cache/**/copier-*.dist-info"))

    lend()
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    mate.commit("Commit after the cache is deleted", {"greet.py": "print('hi')\n"})
    assert "\nCheckpoint: " in mate.git("log", "-1", "--format=%B")
    follow_an_autoupdate(app, product)


def succeed(project, *argv, **options):
    result = project.run(*argv, **options)
    assert result.code == 0, result.text
    return result


def seed(product, tmp_path):
    copy = (sys.executable, "-m", "copier", "copy", "--defaults", product.path, "my-app")
    assert "cd my-app && ./init.sh" in succeed(Project(tmp_path), *copy).err
    product.commit("Break a later revision", {"hooks/warmstart/main.py": "raise SystemExit(9)"})
    app = Project(tmp_path / "my-app")
    result = succeed(app, "../init.sh", cwd="docs")
    assert "installing v0.1.0" in result.err
    assert result.out.count("Next") == 1
    assert result.out.endswith('git commit -m "Add the warmstart logbook"\n')
    briefing = succeed(app, RUN, "resume").out
    assert "Objective: Initialise the project" in briefing
    assert "\nTests: none ran " in briefing
    assert "Running the tests" in result.err
    assert "fail" not in result.text
    return app


def commit_the_seed(app):
    app.git("add", "-A")
    printed = succeed(app, "git", "commit", "-m", "Start").text
    assert "no-tests" in printed
    assert not re.search("(?i)installing|initializing", printed)
    assert "\nCheckpoint: " in app.git("log", "-1", "--format=%B")
    assert app.git("branch", "--show-current") == "main"


def join(tmp_path):
    Project(tmp_path).git("clone", "-q", "remote.git", "mate")
    mate = Project(tmp_path / "mate")
    assert "installed  the commit-msg hook" in succeed(mate, "./init.sh").out
    assert mate.git("status", "--porcelain") == ""
    return mate


def hand_off(mate):
    path = "docs/handoffs/2030-01-01-greeting-abcd.md"
    mate.write({path: "# Handoff\n\n## Objective\nGreet the user. Exit: it prints hello.\n"})
    mate.git("add", "-A")
    refused = mate.run("git", "commit", "-m", "Hand off")
    assert refused.code == 1
    assert re.search(rf"^{path}:\d+: missing-field: ", refused.err, re.MULTILINE)
    succeed(mate, "sh", "-ec", filled_in(re.search(r"fix: (.*handoff.*)", refused.err)[1]))
    succeed(mate, "git", "commit", "-m", "Hand off")
    succeed(
        mate, RUN, "handoff", "--done", "It prints hello", "--next", "Greet by name in greet.py"
    )
    succeed(mate, RUN, "decide", "Print, do not log", "--why", "the greeting is the output")
    mate.commit("Say more")
    assert "\nCheckpoint: 2030-01-01-greeting-abcd (" in mate.git("log", "-1", "--format=%B")
    assert "Print, do not log" in mate.read(path)


def pull_request(author, folder):
    """Run the seeded gate job's steps on the merge commit, as GitHub checks it out."""
    author.git("push", "-q", "origin", "greeting")
    author.git("clone", "-q", author.git("remote", "get-url", "origin"), folder)
    ci = Project(folder)
    base, head = ci.git("rev-parse", "origin/main", "origin/greeting").split()
    ci.git("checkout", "-q", "--detach")
    ci.git("branch", "-D", "main")
    ci.git("merge", "-q", "--no-ff", "-m", f"Merge {head} into {base}", head)
    sides = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "greeting"}}
    event = {"pull_request": {**sides, "title": "Greet", "body": None, "user": {"login": "test"}}}
    ci.write({".git/event.json": json.dumps(event), ".git/summary.md": ""})
    env = os.environ | {
        "CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_BASE_REF": "main", "GITHUB_HEAD_REF": "greeting", "GITHUB_REF": "refs/pull/1/merge",
        "GITHUB_EVENT_PATH": f"{folder}/.git/event.json",
        "GITHUB_STEP_SUMMARY": f"{folder}/.git/summary.md",
    }  # fmt: skip
    workflow = YAML(typ="safe").load(ci.read(".github/workflows/warmstart-gate.yml"))
    (gate,) = (step["run"] for step in workflow["jobs"]["gate"]["steps"] if "run" in step)
    verdict = ci.run("sh", "-ec", gate, env=env)
    return verdict.code, verdict.text, ci.read(".git/summary.md")


def follow_an_autoupdate(app, product):
    """Hooks read the pin themselves, and CI goes through the launcher."""
    main = "def main():\n    print('the next release')\n"
    product.commit("Release again", {"hooks/warmstart/main.py": main})
    product.git("tag", "v0.2.0")
    succeed(app, RUN, "pre-commit", "autoupdate")
    assert app.git("status", "-s") == "M .pre-commit-config.yaml"
    assert succeed(app, RUN, "gate").out == "the next release\n"
