"""Where the file system ignores case, `docs/handoffs` is written into an existing `Docs`."""

import pytest

from support.config import parse_config
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Index, WorkTree

HANDOFF = ("handoff", "--objective", "Ship login", "--done", "The form", "--next", "Test it")


@pytest.mark.parametrize(
    ("files", "handoffs", "memory"),
    [
        (["Docs/guide.md"], "Docs/handoffs", "Docs/memory.jsonl"),
        (["DOCS/Handoffs/old.md"], "DOCS/Handoffs", "DOCS/memory.jsonl"),
        (["Docs/conf.py"], ".handoffs", ".memory.jsonl"),
    ],
)
def test_init_uses_the_folder_that_is_there(blank, init, files, handoffs, memory):
    blank.commit("Start", dict.fromkeys(files, "# Text\n"))
    init(blank, "-d", "memory=true")
    paths = parse_config(blank.read(".warmstart/config.yaml")).paths
    assert (paths.handoffs, paths.memory) == (handoffs, memory)
    assert not (blank.path / "docs").exists()


def test_a_config_in_another_case_still_finds_the_logbook(project):
    project.git("mv", "docs", "Docs")
    project.git("mv", "DECISIONS.md", "Decisions.md")
    project.commit("Spell them as a Mac would have")
    project.install_hooks()
    project.git("switch", "-qc", "login")
    project.write({"app.py": "LOGIN = True\n"})
    assert project.warmstart(*HANDOFF).code == 0
    project.commit("Add login")
    assert "-login-" in project.git("log", "-1", "--format=%(trailers:key=Checkpoint)")
    assert (project.warmstart("gate").code, project.findings()) == (0, [])
    assert "Ship login" in project.warmstart("resume").out
    assert not (project.path / "docs").exists()


@pytest.mark.parametrize(
    ("files", "spelling"),
    [
        (["a"], "docs/handoffs"),
        (["Docs/a", "docs/a"], "docs/handoffs"),
        (["Docs/handoffs/a", "docs/a"], "Docs/handoffs"),
        (["Docs/handoffs/a", "docs/handoffs/a"], "docs/handoffs"),
    ],
)
def test_every_snapshot_prefers_the_whole_path_and_then_the_exact_name(blank, files, spelling):
    blank.commit("Start", {"DOCS/HANDOFFS/a": ""})
    blank.git("rm", "-qr", "DOCS")
    blank.write(dict.fromkeys(files, ""))
    blank.git("add", "-A")
    repo = Repo.find(blank.path)
    snapshots = (WorkTree(repo), Index(repo), Commit(repo, blank.git("write-tree")))
    assert [each.spelling("docs/handoffs") for each in snapshots] == [spelling] * 3


def test_handoffs_in_two_spellings_are_reported_with_a_fix(project):
    project.install_hooks()
    project.git("switch", "-qc", "login")
    project.write({"app.py": "LOGIN = True\n"})
    project.warmstart(*HANDOFF)
    (written,) = project.path.glob("docs/handoffs/*login*")
    project.write({f"Docs/handoffs/{written.name}": written.read_bytes(), written: None})
    project.git("add", "-A")
    (finding,) = project.findings()
    assert "both docs/handoffs and Docs/handoffs" in finding["message"]
    assert project.run("sh", "-c", finding["fix"]).code == 0
    assert project.findings() == []
    project.commit("Add login")
    assert project.warmstart("gate").code == 0
