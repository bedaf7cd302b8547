"""Time a whole `git commit`, and a teammate's way from a clone to a first commit."""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.bench import CHECKOUT, SEED_ANSWERS, run
from benchmarks.tables import verdict
from benchmarks.timing import Case, measure, run_once
from support.project import LOGBOOK, Project

RELEASE = "3397eb7"
COMMIT = ["git", "commit", "-qm", "Take a step"]
MOST = {"pre-commit": 1.2, "prek": 2}
MOST_LINES = 3
CHECK_YAML = """\
repos:
  - repo: local
    hooks:
      - id: check-yaml
        name: check yaml
        entry: {peers}/check-yaml .pre-commit-config.yaml
        language: system
        pass_filenames: false
"""
JOIN = 'git clone -q "$0" app && cd app && ./init.sh && echo >new.py && git add -A'


def whole_commits(bench, rounds):
    cases, lines = {}, {}
    for runner in MOST:
        for hooks in ("warmstart", "check-yaml"):
            repository = bench.repositories[f"{runner}-{hooks}"]
            install_hooks(bench, repository, runner, hooks)
            cases[runner, hooks] = Case(COMMIT, repository.path, prepare=repository.undo_commit)
    figures = measure(cases, rounds)
    for key, case in cases.items():
        case.prepare()
        lines[key] = len(Project(case.cwd).run(*COMMIT).text.splitlines())
    lines_header = f"Lines (at most {MOST_LINES})"
    yield "Runner", "Hooks", "ms", "CPU ms", "Ratio", "Target", "Verdict", lines_header
    for (runner, hooks), figure in figures.items():
        ratio = figure.ms / figures[runner, "check-yaml"].ms
        most = MOST[runner] if hooks == "warmstart" else None
        times = f"{figure.ms:.0f}", f"{figure.cpu_ms:.0f}"
        result = f"{ratio:.2f}", most or "", verdict(ratio, most)
        count = lines[runner, hooks]
        printed = f"{count}, {verdict(count, MOST_LINES)}" if most else count
        yield runner, hooks, *times, *result, printed


def install_hooks(bench, repository, runner, hooks):
    """Install the git hooks as a user of `runner` would."""
    shutil.rmtree(repository.path / ".git/hooks")
    if hooks == "check-yaml":
        repository.write({".pre-commit-config.yaml": CHECK_YAML.format(peers=bench.peers)})
        repository.commit("Check YAML only")
        repository.commit("Take a step")
    if (runner, hooks) != ("pre-commit", "warmstart"):
        run("prek" if runner == "prek" else bench.ours / runner, "install", cwd=repository.path)
    if hooks == "warmstart":
        run(repository.path / ".warmstart/run", "init", cwd=repository.path)


def first_commits(bench, rounds):
    """Run each case once, with empty caches: an install takes seconds, and downloads."""
    folders = os.get_exec_path()
    without_uv = os.pathsep.join(path for path in folders if not Path(path, "uv").exists())
    cases = {"The first release": (RELEASE, without_uv), "With pip": ("HEAD", without_uv)}
    if shutil.which("uv"):
        cases["With uv"] = ("HEAD", os.environ["PATH"])
    results = {name: _join(bench, *case) for name, case in cases.items()}
    release, *_ = results["The first release"]
    sizes = "MB on disk", "Packages that the commit installs"
    yield "Clone to first commit", "s", "CPU s", *sizes, "Ratio", "Target", "Verdict"
    for name, (figure, *sizes) in results.items():
        ratio, most = figure.ms / release.ms, None if figure is release else 0.5
        times = f"{figure.ms / 1000:.1f}", f"{figure.cpu_ms / 1000:.1f}"
        yield name, *times, *sizes, f"{ratio:.2f}", most or "", verdict(ratio, most)


def _join(bench, rev, path):
    """Time a clone, `./init.sh` and a commit.

    Return also the size of the caches then, and how many packages the commit added to them.
    """
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        origin, cache = Project.create(Path(name, "origin")), Path(name, "cache")
        commit = Project(CHECKOUT).git("rev-parse", rev)
        run("copier", "copy", *SEED_ANSWERS, "--vcs-ref", commit, CHECKOUT, origin.path)
        origin.commit("Seed", {"tests.sh": LOGBOOK["tests.sh"]})
        env = {"XDG_CACHE_HOME": str(cache), "PATH": path}
        joined = run_once(Case(["sh", "-c", JOIN, origin.path], Path(name), env))
        packages = set(cache.rglob("*.dist-info"))
        committed = run_once(Case(COMMIT, Path(name, "app"), env))
        total = joined._replace(
            ms=joined.ms + committed.ms, cpu_ms=joined.cpu_ms + committed.cpu_ms
        )
        megabytes = Project(name).run("du", "-sm", cache).out.split()[0]
        return total, megabytes, len(set(cache.rglob("*.dist-info")) - packages)
