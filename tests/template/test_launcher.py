"""The launcher installs the pin once, on any machine, and explains what it cannot install.

A script stands in for Python, so that an install takes no time. The stories use the real one.
"""

import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from support.project import Project
from support.source import ROOT
from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH
from warmstart.scaffold.merge import UNMERGED_COMMENT

RUN = ".warmstart/run"
OURS = "- repo: /none/ws\n  rev: v1.2\n  hooks:\n  - id: check-handoff\n"
TOOLS = "git sh awk sed grep tr tail cat mkdir mktemp rm mv cp find id sleep nohup"
PYTHON = """\
#!/bin/sh
bin=venv/${SCRIPTS:-bin}
case $* in
  *_base_executable*) printf %s "$0" ;;
  *' venv --without-pip '*) mkdir -p $bin && cp "$0" $bin/python$EXE ;;
  *' install '*)
    echo install >>"$HOME/installs"
    while [ -e "$HOME/hold" ]; do sleep 0.05; done
    [ ! -e "$HOME/offline" ] || exit 1
    for name in ${PROGRAMS-warmstart warmstart-check-logbook}; do cp "$0" $bin/$name$EXE; done ;;
  *'pre_commit clone '*) git ls-remote --get-url "$5" ;;
  'update '*) git ls-remote --get-url "$2" ;;
  -I*) ;;
  *) echo "${0##*/} $*" ;;
esac
"""


@pytest.fixture
def app(blank, tmp_path, monkeypatch):
    """A project that pins a branch of its own, on a machine with few programs."""
    tools = Project(tmp_path / "bin")
    tools.write({"python3": PYTHON})
    for tool in TOOLS.split():
        (tools.path / tool).symlink_to(shutil.which(tool))
    launcher = (ROOT / "copier-template" / RUN).read_bytes()
    blank.commit("Start", {RUN: launcher, "pyproject.toml": "", **pinning(".", "main")})
    monkeypatch.setenv("PATH", str(tools.path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return blank


def pinning(repo, rev, others=""):
    block = OURS.replace("/none/ws", repo).replace("v1.2", rev)
    return {HOOK_CONFIG_PATH: f"repos:\n{block}{others}"}


def installs(home):
    return (home / "installs").read_text().count("\n") if (home / "installs").exists() else 0


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def send(app, event, agent="claude"):
    result = app.run(RUN, "agent-hook", agent, event, input="{}", timeout=30)
    assert (result.code, result.err) == (0, "")
    return result


@pytest.mark.parametrize(
    ("repo", "rev", "cause"),
    [
        ("local", "", "found no pinned revision"),
        ("/none/ws", "v1", "cannot clone /none/ws"),
        (".", "v404", "has no revision v404"),
        (".", "--help", "has no revision --help"),
    ],
)
def test_a_failed_install_names_its_cause_and_leaves_nothing(app, home, repo, rev, cause):
    app.write(pinning(repo, rev))
    result = app.run(RUN, "resume")
    assert (result.code, result.out) == (2, "")
    assert re.search(f"{cause}.*\n  fix: ", result.err)
    assert not list(home.glob(".cache/warmstart/*/*"))


@pytest.mark.parametrize(
    ("python", "cause"),
    [
        ("exit 1", "no Python 3.11 or newer"),
        ('[ "$2" = -c ]', "apt install python3-venv"),
        (":", "with no Python in it"),
        (f"PROGRAMS=\n{PYTHON}", "has no warmstart command"),
        (f"PROGRAMS=warmstart\n{PYTHON}", "has no warmstart-check-logbook"),
        ("kill -9 $PPID", "the install was stopped"),
    ],
    ids=["old", "no venv", "empty venv", "no command", "no hook", "killed"],
)
def test_the_launcher_never_fails_without_a_word(app, python, cause):
    app.write({"../bin/python3": f"#!/bin/sh\n{python}\n"})
    result = app.run(RUN, "check-logbook")
    assert result.code == 2
    assert re.search(f"{cause}.*", result.err.splitlines()[-2] + result.err.splitlines()[-1])


def test_uv_is_asked_for_a_python_where_the_system_has_only_an_old_one(app):
    app.write(
        {"../bin/python3": "#!/bin/sh\nexit 1\n", "../bin/uv": '#!/bin/sh\necho "$*"; exit 1'}
    )
    result = app.run(RUN, "resume")
    assert (result.code, "--python >=3.11 venv" in result.err) == (2, True)


def test_an_earlier_install_lends_its_python_after_the_pin_moves(app):
    assert app.run(RUN, "resume").code == 0
    app.git("tag", "v2")
    app.write({"../bin/python3": "#!/bin/sh\nexit 1\n", **pinning(".", "v2")})
    result = app.run(RUN, "resume")
    assert (result.out, "installing v2" in result.err) == ("warmstart resume\n", True)


def test_the_programs_of_windows_are_found(app, home, monkeypatch):
    monkeypatch.setenv("SCRIPTS", "Scripts")
    monkeypatch.setenv("EXE", ".exe")
    assert app.run(RUN, "resume").out == "warmstart.exe resume\n"
    assert app.run(RUN, "pre-commit", "run") == (0, "python.exe -P -m pre_commit run\n", "")
    assert installs(home) == 1


@pytest.mark.parametrize(
    "url", ["git@example.invalid:team/ws.git", "ssh://git@example.invalid:2222/team/ws.git"]
)
def test_an_ssh_pin_is_read_over_https_where_there_is_no_key(app, url):
    # The tests allow git only the file protocol, so no host is contacted.
    app.git(
        "config", "--global", f"url.{app.path}.insteadOf", "https://example.invalid/team/ws.git"
    )
    app.write(pinning(url, "main"))
    assert app.run(RUN, "gate").out == "warmstart gate\n"
    assert app.run(RUN, "pre-commit", "clone", url).out == f"{app.path}\n"
    assert app.run(RUN, "update", url).out == f"{app.path}\n"


def test_a_cache_that_cannot_be_written_gives_way_to_a_private_folder(app, home, tmp_path):
    (home / ".cache").write_text("")
    assert [app.run(RUN, "resume").out for _ in "ab"] == ["warmstart resume\n"] * 2
    (folder,) = tmp_path.glob("warmstart-cache-*")
    assert (installs(home), folder.stat().st_mode & 0o777) == (1, 0o700)

    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert "cannot write to" in app.run(RUN, "resume").err


def test_a_failed_install_refuses_a_commit_only_for_the_teams_hooks(app, home):
    app.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {RUN} pre-commit hook-impl --\n"})
    commit = ("git", "commit", "--allow-empty", "-m", "Change")
    app.write(pinning("/none/ws", "v2"))
    result = app.run(*commit)
    assert (result.code, "the logbook was not checked" in result.err) == (0, True)
    assert app.run(RUN, "check-logbook").code == 2  # as in CI

    with_theirs = pinning("/none/ws", "v2", "- {repo: local, hooks: [{id: lint}]}\n")
    app.write(with_theirs)
    assert app.run(*commit).code == 1
    app.write(pinning(".", "main"))
    app.run(RUN, "resume")
    app.write(with_theirs)
    assert "python -P -m pre_commit hook-impl" in app.run(*commit).err


@pytest.mark.parametrize("event", ["start", "tool"])  # a cloud agent may send no start
def test_an_agent_hook_begins_one_install_and_does_not_wait(app, home, event):
    (home / "hold").touch()
    with subprocess.Popen(
        (RUN, "agent-hook", "cursor", event), cwd=app.path, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
    ) as hook:  # fmt: skip
        assert (b"not installed" in hook.stdout.read()) == (event == "start")
    wait_until(lambda: installs(home))
    assert [send(app, "tool").json, list(send(app, "start").json)] == [{}, ["hookSpecificOutput"]]
    with subprocess.Popen(
        (RUN, "resume"), cwd=app.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as resume:
        assert "waiting for the install" in resume.stderr.readline()
        (home / "hold").unlink()
        assert resume.stdout.read() == "warmstart resume\n"
    assert (send(app, "tool").out, installs(home)) == ("warmstart agent-hook claude tool\n", 1)


def test_only_a_new_session_repeats_a_failed_install(app, home):
    (home / "offline").touch()
    send(app, "tool")
    (log,) = home.glob(".cache/warmstart/*/install.log")
    wait_until(
        lambda: "could not" in log.read_text() and not any(log.parent.parent.glob("*-*.lock"))
    )
    send(app, "tool")
    assert "could not" in log.read_text()
    (home / "offline").unlink()
    assert send(app, "start", "copilot").json.keys() == {"additionalContext", "hookSpecificOutput"}
    wait_until((log.parent / "ready").exists)
    assert installs(home) == 2


def test_a_killed_install_holds_nobody_up(app, home):
    (home / "hold").touch()
    with subprocess.Popen((RUN, "resume"), cwd=app.path, start_new_session=True) as killed:
        wait_until(lambda: installs(home))
        os.killpg(killed.pid, signal.SIGKILL)
        (home / "hold").unlink()
        assert app.run(RUN, "resume", timeout=30).out == "warmstart resume\n"


def test_an_agent_hook_without_a_pin_does_nothing(app, home):
    app.write({HOOK_CONFIG_PATH: ""})
    assert send(app, "tool").json == {}
    assert not (home / ".cache").exists()


@pytest.mark.parametrize(
    ("command", "config", "is_light"),
    [
        ("resume", "", True),
        ("check-logbook", "", True),
        ("init .", "", True),
        ("init . --summary=only", "", True),
        ("init .", None, False),
        ("init", "# Copied, but not yet merged with this project\n", False),
        ("init --repair", "", False),
        *((name, "", False) for name in ("update", "remove", "bootstrap", "run-bootstrap", "mcp")),
    ],
)
def test_only_what_needs_copier_or_gitpython_installs_them(app, home, command, config, is_light):
    assert not config or re.search(UNMERGED_COMMENT, config.encode())
    app.commit("Start", {ANSWERS_PATH: ""})
    if config is not None:
        app.commit("Adopt", {CONFIG_PATH: config})
    assert "installing main" in app.run(RUN, *command.split()).err
    (folder,) = home.glob(".cache/warmstart/main-*")
    assert folder.name.endswith("-light") == is_light
