"""Agents' sandboxes protect `.git/hooks` and the cache. File modes stand in for them."""

import os
import shutil
import sys

import pytest

from support.project import Project
from support.source import ROOT

IS_ROOT = sys.platform != "win32" and os.getuid() == 0
NO_OVERRIDE = ("setpriv", "--bounding-set", "-dac_override,-fowner", "--inh-caps", "-all")
SANDBOX = NO_OVERRIDE if IS_ROOT else ()
pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or (IS_ROOT and not shutil.which("setpriv")),
    reason="needs a process that obeys file permissions",
)


@pytest.mark.parametrize("is_adopted", [False, True])
def test_init_does_all_but_the_hooks_and_says_so(blank, init, source, is_adopted):
    if is_adopted:
        init(blank)
        for name in ("pre-commit", "commit-msg"):
            blank.write({f".git/hooks/{name}": None})
        blank.commit("Adopt")
    command = ("warmstart", "init", "--defaults", "--source", source.path)
    (blank.path / ".git/hooks").chmod(0o555)
    result = blank.run(*SANDBOX, *command)
    assert (result.code, "outside the sandbox, run" in result.out) == (0, True), result.text
    assert (blank.path / "init.sh").exists()

    (blank.path / ".git/hooks").chmod(0o755)
    assert "installed  the pre-commit hook" in init(blank)
    (blank.path / ".git/hooks").chmod(0o555)
    assert "sandbox" not in blank.run(*SANDBOX, *command).out


@pytest.mark.parametrize("has_run", [True, False])
def test_a_partial_commit_works_with_a_protected_cache(blank, home, tmp_path, has_run):
    hooks = Project.create(tmp_path / "hooks")
    manifest = "- {id: check-logbook, name: a, entry: cat app.py, language: system, verbose: true}"
    rev = hooks.commit("Release", {".pre-commit-hooks.yaml": manifest})
    config = f"repos:\n- {{repo: {hooks.path}, rev: '{rev}', hooks: [id: check-logbook]}}\n"
    launcher = (ROOT / "copier-template/.warmstart/run").read_bytes()
    blank.commit("Start", {".pre-commit-config.yaml": config, ".warmstart/run": launcher})
    blank.run(".warmstart/run")  # which only makes the folder: lend it this environment
    (folder,) = home.glob(".cache/warmstart/*-light")
    (folder / "env").symlink_to(sys.prefix)
    (folder / "ready").write_text("env/bin\n")
    blank.write({".git/hooks/pre-commit": "#!/bin/sh\nexec .warmstart/run pre-commit run\n"})
    if has_run:
        blank.commit("Fetch the hook", {"app.py": ""})
        shutil.rmtree(hooks.path)  # a sandbox has no network either

    blank.write({"app.py": "staged\n"})
    blank.git("add", "app.py")
    blank.write({"app.py": "edited\n"})
    blank.run("chmod", "-R", "a-w", home)
    result = blank.run(*SANDBOX, "git", "commit", "-qm", "Part")
    blank.run("chmod", "-R", "u+w", home)
    assert (result.code, "\nstaged\n" in result.text) == (0, True), result.text
    assert blank.read("app.py") == "edited\n"
