"""Run a pull request's seeded jobs as each host would, with a bare repository as the forge."""

import json
import os
import re
import sys
from itertools import count
from pathlib import Path
from typing import NamedTuple

from support.github_api import REPOSITORY, TOKEN
from support.project import Project

TIMEOUT = 600  # seconds for one workflow
CHECKOUT = """\
name: checkout
inputs: {fetch-depth: {default: "1"}, persist-credentials: {}, submodules: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {DEPTH: "${{ inputs.fetch-depth }}"}
      run: |
        git init -q -b unused . && git remote add origin "$FORGE"
        if [ "$DEPTH" = 0 ]; then git fetch -q origin; depth=; else depth=--depth=$DEPTH; fi
        git fetch -q $depth origin "$GITHUB_REF" && git checkout -q --detach FETCH_HEAD
"""
SETUP_PYTHON = """\
name: setup-python
inputs: {python-version: {}}
runs: {using: composite, steps: [{shell: bash, run: python3 --version}]}
"""


class PullRequest(NamedTuple):
    branch: str
    body: str = ""
    labels: tuple = ()
    from_fork: bool = False


class Host:
    """A seeded project's forge. Each run has a folder of its own, which keeps its `log`."""

    def __init__(self, folder, project):
        self.folder, self.project, self._runs = folder, project, count(1)
        self.forge = folder / "forge.git"
        project.git("clone", "-q", "--bare", ".", self.forge)
        stubs = {"bin/apt-get": "#!/bin/sh\n", "bin/python": '#!/bin/sh\nexec python3 "$@"\n'}
        Project(folder).write(stubs)
        python = Path(sys.executable).resolve().parent  # the wheelhouse suits this one alone
        self.environment = os.environ | {
            "PATH": f"{folder}/bin:{python}:{os.environ['PATH']}",
            "XDG_CACHE_HOME": str(folder / "cache"),  # so the first job installs the pin
            "PYTHONPATH": "",
        }

    def clone(self):
        number = next(self._runs)
        self.project.git("clone", "-q", self.forge, self.folder / f"run-{number}/app")
        return number, Project(self.folder / f"run-{number}/app")

    def execute(self, clone, *argv):
        result = clone.run(*map(str, argv), env=self.environment, timeout=TIMEOUT)
        clone.write({"../log": result.text})
        return result


class GitHub(Host):
    def __init__(self, folder, project, api):
        super().__init__(folder, project)
        self.api = api
        self.environment["ACT_DISABLE_VERSION_CHECK"] = "1"
        actions = {"checkout/action.yml": CHECKOUT, "setup-python/action.yml": SETUP_PYTHON}
        Project(folder / "actions").write(actions)

    def run(self, job, pull):
        """Run the workflow that has `job`, on the merge commit."""
        number, clone = self.clone()
        base, head = clone.git("rev-parse", "origin/main", f"origin/{pull.branch}").split()
        clone.git("merge", "-q", "--no-ff", "-m", f"Merge {head} into {base}", head)
        clone.git("push", "-qf", "origin", "HEAD:refs/pull/1/merge")
        request = {
            "number": 1, "state": "open", "body": pull.body, "user": {"login": "test"},
            "labels": [{"name": name} for name in pull.labels],
            "base": {"ref": "main", "sha": base, "repo": {"id": 1}},
            "head": {"ref": pull.branch, "sha": head, "repo": {"id": 1 + pull.from_fork}},
        }  # fmt: skip
        clone.write({"../event.json": json.dumps({"number": 1, "pull_request": request})})
        workflow = f".github/workflows/warmstart{'-gate' * (job == 'gate')}.yml"
        variables = {
            "FORGE": self.forge.as_uri(), "GITHUB_REF": "refs/pull/1/merge",
            "SHA_REF": clone.git("rev-parse", "HEAD"), "GITHUB_RUN_ID": number,
            "GITHUB_API_URL": self.api.url, "GITHUB_REPOSITORY": REPOSITORY,
        }  # fmt: skip
        uses = re.findall(r"uses: (actions/(\S+)@\S+)", clone.read(workflow))
        return self.execute(
            clone, "act", "pull_request", "-W", workflow, "-e", "../event.json",
            "-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-",
            "--action-offline-mode", "--action-cache-path", self.folder / "act",
            "--no-cache-server", "--cache-server-addr", "127.0.0.1",
            "--artifact-server-addr", "127.0.0.1", "--github-instance", "127.0.0.1",
            "-s", f"GITHUB_TOKEN={TOKEN}", "--no-skip-checkout",
            *(f"--local-repository={pin}={self.folder}/actions/{name}" for pin, name in uses),
            *(f"--env={name}={value}" for name, value in variables.items()),
        )  # fmt: skip


class GitLab(Host):
    def run(self, job, pull):
        """Run `job` and those that it needs, at the head of the branch."""
        _, clone = self.clone()
        clone.git("switch", "-q", "--detach", f"origin/{pull.branch}")
        variables = {
            "DIFF_BASE_SHA": clone.git("merge-base", "origin/main", "HEAD"),
            "SOURCE_BRANCH_NAME": pull.branch, "TARGET_BRANCH_NAME": "main",
            "PROJECT_ID": 1, "SOURCE_PROJECT_ID": 1 + pull.from_fork,
            "DESCRIPTION": pull.body, "LABELS": ",".join(pull.labels),
        }  # fmt: skip
        return self.execute(
            clone, "gitlab-ci-local", f"warmstart-{job}", "--needs", "--force-shell-executor",
            "--shell-isolation", "--no-artifacts-to-source",
            "--variable=CI_PIPELINE_SOURCE=merge_request_event",
            *(f"--variable=CI_MERGE_REQUEST_{name}={value}" for name, value in variables.items()),
        )  # fmt: skip
