"""The formatters and the linter that teams run on every file, as `.ci/run` installs them."""

import sys

import pytest

from support.source import ROOT

NODE_BIN = ROOT / ".tools/formatters/node_modules/.bin"

needs_formatters = pytest.mark.skipif(not NODE_BIN.exists(), reason=".ci/run installs them")


def assert_formatted(project, git_dir):
    """Run Prettier, mdformat and markdownlint, and fail with whatever they change or report."""
    lint = project.run(NODE_BIN / "markdownlint", "--dot", "--disable", "MD013", "--", ".")
    git = ("--git-dir", str(git_dir), "--work-tree", ".")
    project.git(*git, "init", "-q")
    project.git(*git, "add", "-A")
    complaints = lint.text
    for argv in ([NODE_BIN / "prettier", "--write"], [sys.executable, "-m", "mdformat"]):
        done = project.run(*argv, ".")
        assert done.code == 0, done.text
        complaints += project.git(*git, "diff", "-U1")
        project.git(*git, "checkout", "-q", ".")
    assert not complaints, complaints
