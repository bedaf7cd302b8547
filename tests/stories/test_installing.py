"""Each way of getting warmstart pins the revision that was installed."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import time
import zipfile

from support.project import Project
from warmstart.scaffold.pre_commit import PreCommitConfig

DEV_PYTHON = (sys.executable, "-P")
SUFFIXES = {"sdist": "tar.gz", "wheel": "whl"}
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def pin_of(folder):
    return PreCommitConfig((folder / ".pre-commit-config.yaml").read_bytes()).pin


def init_from(site, folder):
    """`warmstart init`, with the package from `site` and its dependencies from this environment."""
    argv = (*DEV_PYTHON, "-m", "warmstart", "init", folder.name)
    return Project(folder.parent).run(*argv, env=os.environ | {"PYTHONPATH": str(site)})


def build(project, target):
    result = project.run(*DEV_PYTHON, "-m", "hatchling", "build", "-t", target, "-d", "../dist")
    assert result.code == 0, result.text
    return next(project.path.parent.glob(f"dist/*.{SUFFIXES[target]}"))


def test_a_wheel_built_through_an_sdist_pins_its_commit(product, tmp_path):
    with tarfile.open(build(product, "sdist")) as sdist:
        sdist.extractall(tmp_path, filter="data")
    with zipfile.ZipFile(build(Project(next(tmp_path.glob("warmstart-*"))), "wheel")) as wheel:
        wheel.extractall(tmp_path / "site")
    product.commit("A later release")
    product.git("tag", "v0.2.0")
    assert init_from(tmp_path / "site", tmp_path / "app").code == 0
    assert pin_of(tmp_path / "app") == (str(product.path), "v0.1.0")

    (tmp_path / "site/warmstart/scaffold/origin.json").unlink()
    assert "--source URL" in init_from(tmp_path / "site", tmp_path / "other").err


def test_an_install_from_a_git_url_pins_that_url(product, tmp_path):
    product.commit("Not released")
    url = product.path.as_uri()
    options = ("--no-deps", "--no-build-isolation", "--target", tmp_path / "site")
    assert product.run(*DEV_PYTHON, "-m", "pip", "install", *options, f"git+{url}").code == 0
    assert init_from(tmp_path / "site", tmp_path / "app").code == 0
    assert pin_of(tmp_path / "app") == (url, product.git("describe", "--tags"))


def test_the_seed_script_survives_a_kill_and_two_installs_at_once(product, tmp_path, lend):
    lend()
    product.git("clone", "-q", product.path, tmp_path / "clone")
    seed = tmp_path / "clone/scripts/seed"
    with subprocess.Popen((seed, "no"), cwd=tmp_path, start_new_session=True, **PIPES) as killed:
        while not list(tmp_path.glob("a cache/warmstart/*/*/venv")) and killed.poll() is None:
            time.sleep(0.05)
        os.killpg(killed.pid, signal.SIGKILL)

    both = [subprocess.Popen((seed, name), cwd=tmp_path, **PIPES) for name in ("one", "two")]
    outputs = [each.communicate() for each in both]
    assert [each.returncode for each in both] == [0, 0], outputs
    assert pin_of(tmp_path / "one") == (str(product.path), "v0.1.0")

    result = Project(tmp_path / "two").run(
        "../.warmstart/run", "tokens", "../PROGRESS.md", cwd="docs"
    )
    assert (result.code, result.err) == (0, "")  # installed already, and run where it was called

    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
    assert not list(tmp_path.glob("a cache/**/mcp-*.dist-info"))
    lend(dependencies=False)
    with subprocess.Popen(
        (".warmstart/run", "mcp"), cwd=tmp_path / "two", stdin=subprocess.PIPE, **PIPES
    ) as server:
        print(json.dumps(hello), file=server.stdin, flush=True)
        assert "serverInfo" in json.loads(server.stdout.readline())["result"]
