"""Projects that work only on their author's machine."""

import os
import sys

import pytest

from support.bootstrap import bootstrap, configure
from support.project import Project
from warmstart.bootstrap.steps import likely_causes
from warmstart.git.repo import Repo

PYTHON = f"'{os.path.realpath(sys.executable)}'"

STRAYS = ("bin/index.js", "src/snake.rs", "lib/util.js", "pkg/__init__.py", "build/out.o")


def fix_for_what_works_here(project):
    assert project.run("sh", "check.sh").code == 0
    unmet, details = bootstrap(project)
    assert unmet == ["test"]
    return details["test"]["fix"]


@pytest.mark.parametrize(
    ("test", "path"),
    [
        ("cat data/users.json", "data/users.json"),
        ("cat 'my notes'", "my notes"),
        (f"{PYTHON} -Bc 'import helpers'", "helpers.py"),
    ],
)
def test_an_uncommitted_file(project, test, path):
    configure(project, test=test)
    project.write({path: "", "unrelated.txt": "", "file": ""})
    fix = fix_for_what_works_here(project)
    assert fix.startswith(f"{path} is in your checkout, but not committed")
    project.run("sh", "-c", fix.partition(": ")[2] + " -m 'Add it'")
    assert bootstrap(project)[0] == []


def test_an_uncommitted_edit(project):
    configure(project, test="grep -q ada app.py || { echo 'app.py: no users'; exit 1; }")
    project.write({"app.py": "USERS = ['ada']\n"})
    assert fix_for_what_works_here(project).startswith("app.py has changes that are not committed")


def test_an_ignored_file(project):
    configure(project, test=". ./.env", files={".gitignore": ".env\n"})
    project.write({".env": "DB=mine\n"})
    assert fix_for_what_works_here(project).startswith("your checkout has .env, which git ignores")


def test_a_variable_exported_from_an_ignored_file(project, monkeypatch):
    configure(project, test=': "${DB_URL:?}"', files={".gitignore": ".env\n"})
    project.write({".env": "DB_URL=mine\n"})
    monkeypatch.setenv("DB_URL", "mine")
    assert fix_for_what_works_here(project).startswith("only your own .env sets DB_URL")


def test_a_program_of_an_activated_virtualenv(project, tmp_path, monkeypatch):
    Project(tmp_path).write({"venv/pyvenv.cfg": "", "venv/bin/checker": "#!/bin/sh\n"})
    monkeypatch.setenv("PATH", str(tmp_path / "venv/bin"), prepend=os.pathsep)
    configure(project, test="checker")
    assert fix_for_what_works_here(project).startswith("setup does not install `checker`")


def test_a_package_in_the_users_site(project):
    site = project.run("sh", "-c", f"{PYTHON} -m site --user-site").out.strip()
    Project(site).write({"by_hand.py": ""})
    configure(project, test=f"{PYTHON} -c 'import by_hand'")
    assert fix_for_what_works_here(project).startswith("setup does not install `by_hand`")


def test_a_python_project_gets_an_empty_python_of_its_own(project):
    where = "python3 -c 'import sys, pip; print(sys.prefix); import pytest'"
    configure(project, test=where, files={"requirements.txt": ""})
    assert fix_for_what_works_here(project).startswith("setup does not install `pytest`")
    prefix = project.read(".git/warmstart/bootstrap/test.log").splitlines()
    assert any(line.endswith(".python") and not os.path.exists(line) for line in prefix)


def test_warmstart_in_the_machines_python_is_hidden_too(project, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", sys.prefix)
    configure(project, test="python3 -c 'import sys; assert sys.prefix != sys.base_prefix'")
    assert bootstrap(project)[0] == []


def test_a_submodule_is_fetched_when_there_is_no_local_copy(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit("Start", {"lib.txt": ""})
    project.git("submodule", "add", "../library", "lib")
    configure(project, test="cat lib/lib.txt")
    project.git("clone", "-q", str(project.path), "../clone")
    assert bootstrap(Project(tmp_path / "clone"))[0] == []
    library.path.rename(tmp_path / "gone")
    assert "submodule lib" in bootstrap(Project(tmp_path / "clone"))[1]["test"]["evidence"]
    assert bootstrap(project)[0] == []


@pytest.mark.parametrize(
    ("output", "first"),
    [
        ("Error: Cannot find module '{checkout}/bin'", ("uncommitted", "bin/index.js")),
        ("Error: Cannot find module './util'", ("uncommitted", "lib/util.js")),
        ("error[E0583]: file not found for module `snake`", ("uncommitted", "src/snake.rs")),
        ("ModuleNotFoundError: No module named 'pkg'", ("uncommitted", "pkg/__init__.py")),
        ("ld: cannot find build/out.o", ("ignored", "build")),
        ("Error: Cannot find package '@scope/tool'", ("not installed", "@scope/tool")),
        ("bash: line 1: mocha: command not found", ("not installed", "mocha")),
        ("the build failed in /usr/bin/ld, see the index", None),
        ("src/main.rs:3: assertion failed", None),
    ],
)
def test_what_the_output_names(project, tmp_path, output, first):
    project.write({".git/info/exclude": "build/\n", **dict.fromkeys(STRAYS, "")})
    checkout = tmp_path / "fresh"
    (checkout / "src").mkdir(parents=True)
    found = likely_causes(Repo.find(project.path), checkout, output.format(checkout=checkout))
    assert next(((cause.kind, cause.name) for cause in found), None) == first
