"""A real git repository to test in, driven as a user would drive it."""

import contextlib
import io
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

HANDOFF = """\
# Progress

## Objective
Ship the users API. Exit: `./init.sh test` passes.

## Done
- The project skeleton

## Pending
None

## Decisions
None

## Files
`app.py`

## Verification
Not run

## Next
1. Add the `GET /users` route
"""

INIT_SH = """\
#!/bin/sh
set -eu
cd "$(dirname "$0")"

run_setup() {
  :
}

run_start() {
  :
}

run_test() {
  sh tests.sh
}

case "${1:-}" in
  setup) run_setup ;;
  start) run_start ;;
  test) run_test ;;
esac
"""

HOOK_CONFIG = """\
repos:
  - repo: https://example.com/warmstart.git
    rev: "v1"
    hooks:
      - id: check-logbook
"""

SEPARATE_IDS_CONFIG = """\
default_install_hook_types: [pre-commit, commit-msg]
default_stages: [pre-commit]
repos:
  - repo: https://example.com/warmstart.git
    rev: "v1"
    hooks:
      - id: check-handoff
      - id: check-bootstrap
      - id: checkpoint
"""

LOGBOOK = {
    ".warmstart/config.yaml": "base_branches: [main]\n",
    ".warmstart/run": '#!/bin/sh\nexec warmstart "$@"\n',
    ".pre-commit-config.yaml": HOOK_CONFIG,
    "AGENTS.md": "# Agents\n\nRun `./init.sh` first.\n",
    "PROGRESS.md": HANDOFF,
    "DECISIONS.md": "# Decisions\n",
    "docs/handoffs/README.md": "# Handoffs\n\nOne file for each branch.\n",
    "init.sh": INIT_SH,
    "tests.sh": "printf '1..2\\nok 1 - lists\\nok 2 - pages\\n'\n",
    "app.py": "USERS = []\n",
}

GIT_HOOKS = {
    "pre-commit": "#!/bin/sh\nexec warmstart-check-logbook\n",
    "commit-msg": '#!/bin/sh\nexec warmstart-checkpoint "$1"\n',
}


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options):
        Path(path).mkdir(parents=True, exist_ok=True)
        project = cls(path)
        project.git("init", "-q", "-b", "main", *init_options)
        return project

    def write(self, files):
        """Write text or bytes, or delete for None. What opens with `#!` is made executable."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            data = content.encode() if isinstance(content, str) else content
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def run(self, *argv, cwd=".", **options):
        done = subprocess.run(
            argv, cwd=self.path / cwd, capture_output=True, encoding="utf-8", errors="replace",
            **({"stdin": subprocess.DEVNULL} if "input" not in options else {}), **options,
        )  # fmt: skip
        return Result(done.returncode, done.stdout, done.stderr)

    def git(self, *args, **options):
        result = self.run("git", *args, **options)
        assert result.code == 0, result.text
        return result.out.strip()

    def commit(self, message, files=None, *options):
        """Write `files`, commit everything, and return the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *options)
        return self.git("rev-parse", "HEAD")

    def warmstart(self, *args, cwd="."):
        """Run the command in this process, which is several times quicker than `run`."""
        from warmstart.main import main

        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.path / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                code = main([str(arg) for arg in args])
            except SystemExit as stop:
                code = stop.code
        return Result(code, out.getvalue(), err.getvalue())

    def findings(self, *args):
        """What `check` finds."""
        return self.warmstart("check", "--format", "json", *args).json["findings"]

    def install_hooks(self):
        """Have git call the hooks directly, without the cost of a hook runner."""
        self.write({f".git/hooks/{name}": script for name, script in GIT_HOOKS.items()})
