"""What is recorded must be what `git add -A` would stage, however git is set up."""

import sys

import pytest

from support.evidence import head_code, logbook, on_disk, staged, verify
from support.project import LOGBOOK, Project
from warmstart.evidence import worktree
from warmstart.evidence.worktree import scan_work_tree

CASES = {
    "autocrlf": r"git config core.autocrlf true; printf 'a\r\n' | tee app.py > new.py",
    "committed CRLF": r"""printf 'a\r\n' > app.py; git commit -qam CRLF
        git config core.autocrlf true; printf 'b\r\n' >> app.py""",
    "filter": """git config filter.up.clean 'tr a-z A-Z'; echo '*.py filter=up' > .gitattributes
        echo low | tee app.py > new.py""",
    "mode": "chmod +x app.py; echo 1 > new; chmod +x new",
    "no modes": "git config core.fileMode false; echo 1 | tee app.py > new; chmod +x app.py new",
    "links": "ln -s nowhere dangling; rm app.py; ln -s tests.sh app.py",
    "file to folder": "rm app.py; mkdir app.py; echo 1 > app.py/inner",
    "folder to link": """mkdir a b; echo 1 > a/x; echo 2 > b/x; git add -A; git commit -qm Folders
        rm -r a; ln -s b a""",
    "rename": "git mv app.py moved.py; echo 1 >> moved.py",
    "staged, then undone": "cp app.py .git/x; echo 1 > app.py; git add app.py; cp .git/x app.py",
    "staged, then deleted": "echo 1 > new; git add new; rm new",
    "untracked again": "git rm -q --cached app.py",
    "intent to add": "echo 1 > new; git add -N new",
    "odd names": "echo 1 > ./-n; echo 2 > ':(top)*'; echo 3 > 'é \"\n x'",
    "split index": "git config core.splitIndex true; git update-index --split-index; echo 1 > new",
    "sparse": """mkdir far; echo 1 > far/x; git add -A; git commit -qm Far
        git sparse-checkout set --cone --sparse-index .warmstart docs; echo 1 > app.py""",
    "conflict": """git switch -qc other; echo 1 > app.py; git commit -qam One; git switch -q main
        echo 2 > app.py; git commit -qam Two; ! git merge other; echo 3 > app.py""",
    "inner repository": "git init -q inner; git -C inner commit -q --allow-empty -m One",
}


@pytest.mark.skipif(sys.platform == "win32", reason="links, modes and odd names")
@pytest.mark.parametrize("script", CASES.values(), ids=CASES)
def test_the_record_is_what_git_commits(project, script):
    assert project.run("sh", "-ec", script).code == 0
    code = verify(project)["code"]
    project.commit("All of it")
    assert code == head_code(project)
    assert staged(project).state == on_disk(project).state == "pass"


def test_sha256(tmp_path):
    project = Project.create(tmp_path, "--object-format=sha256")
    project.commit("Start", LOGBOOK)
    project.write({"app.py": "1\n", "new.py": "2\n"})
    verify(project)
    project.commit("All of it")
    assert (staged(project).state, staged(project).code) == ("pass", head_code(project))


def test_nothing_is_written(project):
    def files():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    project.git("config", "core.splitIndex", "true")
    project.git("update-index", "--split-index")
    project.write({"app.py": "1\n", "new.py": "2\n"})
    book = logbook(project)
    before = files()
    assert list(scan_work_tree(book).untracked) == ["new.py"]
    assert files() == before


def test_a_large_untracked_file_is_read_once(project, monkeypatch):
    monkeypatch.setattr(worktree, "LARGE_FILE_BYTES", 10_000)
    monkeypatch.setattr(worktree, "MTIME_RESOLUTION", 0)
    project.git("config", "filter.count.clean", "echo >> .git/reads; cat")
    project.write({".gitattributes": "data filter=count\n", "data": "1" * 10_000})
    verify(project)
    assert (on_disk(project).state, project.read(".git/reads")) == ("pass", "\n")
    project.write({"data": "2" * 10_000})
    assert on_disk(project).changed == ("data",)


def test_an_inner_repository_with_no_commit_is_passed_over(project):
    project.git("init", "inner")
    assert verify(project)["verified"] == "pass"


def test_submodules(project, tmp_path):
    Project.create(tmp_path / "lib").commit("Start", {"lib.py": "1\n"})
    project.git("submodule", "add", tmp_path / "lib", "lib")
    project.commit("Add lib")
    lib = Project(project.path / "lib")
    lib.write({"lib.py": "2\n"})
    verify(project)
    assert (on_disk(project).state, staged(project).state) == ("pass", "stale")
    lib.write({"lib.py": "3\n"})
    assert on_disk(project).changed == ("lib",)
    lib.commit("Three")
    lib.write({"litter": ""})
    verify(project)
    assert staged(project).state == "stale"
    project.git("add", "lib")
    assert staged(project).state == "pass"
