"""A scratch machine: a home folder, a seeded project, and agents that can reach only the mock."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from string import Template

from real_agents.model import Model
from support import wheelhouse
from support.project import Project
from support.source import PRODUCT, release

TIMEOUT = 300  # seconds for one session
GIT_CONFIG = "[user]\nname = test\nemail = test@example.com\n"


def require_isolation():
    """Exit unless loopback is the only network interface."""
    if others := [name for _, name in socket.if_nameindex() if name != "lo"]:
        raise SystemExit(
            f"Refusing to run a program that could reach the network through {', '.join(others)}.\n"
            "  fix: run it from scripts/, which makes a network namespace with only loopback"
        )


def run_isolated(module, tools):
    """Run a program again, with no environment but a PATH to `tools`, and only loopback."""
    folders = [str(Path(shutil.which(tool)).parent) for tool in tools]
    path = ":".join([*folders, "/usr/bin:/bin:/usr/sbin:/sbin"])
    command = [
        "unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
        sys.executable, "-m", module, "--isolated", *sys.argv[1:],
    ]  # fmt: skip
    return subprocess.run(command, env={"PATH": path, "PYTHONPATH": "tests"}).returncode


def seed(folder, files, commands, answers):
    """Return a project that the working tree's warmstart has seeded, and installed itself for."""
    Project(folder).write({"home/.gitconfig": GIT_CONFIG})
    os.environ.update(
        HOME=str(folder / "home"),
        XDG_CACHE_HOME=str(folder / "cache"),
        GIT_CONFIG_NOSYSTEM="1",
        PIP_NO_INDEX="1",
        PIP_FIND_LINKS=str(wheelhouse.build(folder / "wheelhouse")),
    )
    source = release(folder / "warmstart", PRODUCT)
    project = Project.create(folder / "project")
    project.commit("Start the project", files)
    # The wheelhouse suits this Python alone.
    environment = {**os.environ, "PATH": f"{Path(sys.executable).resolve().parent}:{os.defpath}"}
    flags = (f"--data={answer}" for answer in answers)
    seeding = (source.path / "scripts/seed", ".", "--defaults", *flags)
    for command in (seeding, *commands):
        result = project.run(*command, env=environment)
        assert result.code == 0, result.text
    project.commit("Add the logbook")
    return project


class Machine:
    """A copy of the seeded project and an empty home folder. Logs are kept beside them."""

    def __init__(self, folder, seeded, packages):
        self.folder, self.packages = folder, packages
        self.home = Project(folder / "home")
        self.home.write({".gitconfig": GIT_CONFIG})
        (folder / "tmp").mkdir()
        self.project = Project(shutil.copytree(seeded.path, folder / "project", symlinks=True))
        self.environment = {
            **{
                name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME", "GIT_CONFIG_NOSYSTEM")
            },
            "HOME": str(self.home.path),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "npm_config_offline": "true",
        }

    def run(self, *argv):
        result = self.project.run(*argv, env=self.environment)
        assert result.code == 0, f"{shlex.join(argv)} failed: {result.text}"
        return result

    def session(self, agent, prompt, steps):
        """Run the agent through the steps, and return the text of its requests, by step.

        If the last step has no reply, the agent is killed while it waits for one.
        """
        require_isolation()
        log = self.folder / f"{agent.name}.requests.jsonl"
        with Model(steps, agent.summary_prompt, log) as model, contextlib.ExitStack() as running:
            values = {"URL": model.url, "PROJECT": self.project.path}
            for name, content in agent.files.items():
                text = content if isinstance(content, str) else json.dumps(content)
                self.home.write({name: Template(text).substitute(values)})
            if agent.server:
                running.enter_context(self._start(agent, agent.server, values))
                wait_until(lambda: accepts_connections(4096), TIMEOUT)
            process = running.enter_context(self._start(agent, agent.arguments, values, prompt))
            wait_until(lambda: model.finished.is_set() or process.poll() is not None, TIMEOUT)
            if agent.server and model.requests:  # it goes on after the command has ended
                model.finished.wait(TIMEOUT)
            if steps[-1].reply is not None:
                wait_until(lambda: process.poll() is not None, 30)
                time.sleep(5 if agent.server else 0)  # for a second reminder, which is a fault
            return model.requests

    @contextlib.contextmanager
    def _start(self, agent, arguments, values, *prompt):
        """Start the agent in its own PID namespace, so that one signal ends all of it."""
        program = self.packages / "node_modules" / agent.package / agent.program
        words = [Template(word).substitute(values) for word in arguments.split()]
        extra = {key: Template(text).substitute(values) for key, text in agent.environment.items()}
        with (self.folder / f"{agent.name}.log").open("a") as log:
            process = subprocess.Popen(
                ["unshare", "--pid", "--kill-child", "--mount-proc", program, *words, *prompt],
                cwd=self.project.path, env=self.environment | extra,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            )  # fmt: skip
        try:
            yield process
        finally:
            process.send_signal(signal.SIGKILL)
            process.wait()


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


def accepts_connections(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
