"""Another work tree of the repository is not code, even where it lies inside this one."""

import pytest

from support.chats import Chat
from support.evidence import during_tests, head_code, logbook, on_disk, staged, verify
from support.project import Project
from warmstart.git.history import uncommitted_changes
from warmstart.scaffold.detect import find_subprojects

PATH = "trees/the other é"


def add(project, path=PATH):
    project.git("worktree", "add", "-q", "--detach", path)
    return Project(project.path / path)


def changed(project):
    return [change.path for change in uncommitted_changes(logbook(project).repo)]


STEPS = {
    "add": add,
    "stage": lambda project: project.git("add", "-A"),
    "intend": lambda project: project.git("add", "-N", "."),
    "commit": lambda project: project.commit("Everything"),
    "unstage": lambda project: project.git("rm", "-q", "--cached", PATH),
    "edit": lambda project: project.write({f"{PATH}/app.py": "1", f"{PATH}/new.py": "1"}),
    "advance": lambda project: Project(project.path / PATH).commit("Elsewhere"),
    "move": lambda project: (project.path / PATH).rename(project.path / "moved"),
    "remove": lambda project: project.git("worktree", "remove", "--force", PATH),
    "verify": verify,
}


@pytest.mark.parametrize(
    "story",
    [
        "verify add edit advance remove",
        "verify add intend stage edit advance commit advance commit remove+stage commit",
        "add verify move",
        "add stage verify remove stage",
        "add commit verify unstage stage edit remove commit",
    ],
)
def test_nothing_that_happens_to_it_changes_the_code(project, story):
    tested = False
    for step in story.split():
        for action in step.split("+"):
            STEPS[action](project)
        tested |= step == "verify"
        assert changed(project) == [], step
        if tested:
            verdict = staged(project)
            assert (verdict.state, verdict.left_out) == ("pass", 0), step
            assert on_disk(project).state == "pass", step
    project.write({"app.py": "changed"})
    assert on_disk(project).changed == ("app.py",)


def test_the_trailer_holds_the_fingerprint_that_a_clone_computes(project):
    project.install_hooks()
    code = verify(project)["code"]
    add(project)
    project.git("add", "-A")
    assert on_disk(project).code == code
    project.commit("Everything")
    trailer = f"Verified: pass, 2 passed, 0 failed, code {head_code(project)}"
    assert trailer in project.git("log", "-1", "--format=%B")


@pytest.mark.parametrize("stage", [False, True])
def test_no_command_lists_or_searches_it(project, stage):
    files = {"AGENTS.md": "# Other\n", "pyproject.toml": "", "tests/test_a.py": ""}
    add(project).write(files)
    if stage:
        project.git("add", "-A")
    book = logbook(project)
    assert book.repo.files() == project.git("ls-tree", "-r", "--name-only", "HEAD").split("\n")
    assert book.nested_agents_paths == find_subprojects(book.snapshot) == []
    for command in (["status"], ["verify"], ["resume"], ["status"], ["handoff", "--done", "Read"]):
        result = project.warmstart(*command)
        ours = result.text.partition("In flight")[0]  # where it is rightly shown as other work
        assert (result.code, "trees" in ours) == (0, False), command
    assert "trees" not in project.read("PROGRESS.md")


def test_bootstrap_does_not_copy_it(project):
    add(project)
    during_tests(project, f"[ ! -e '{PATH}/app.py' ] || exit 1")
    assert project.warmstart("bootstrap").code == 0


def test_its_junit_reports_are_not_ours(project):
    report = '<testsuite><testcase name="theirs"><failure/></testcase></testsuite>'
    config = {".warmstart/config.yaml": "junit_report: '**/report.xml'\n"}
    project.commit("Report", {**config, "tests.sh": f"echo '{report}' > '{PATH}/report.xml'"})
    add(project)
    assert verify(project)["failing"] == []


def test_it_is_recognised_from_a_linked_work_tree_and_by_a_relative_link(project, tmp_path):
    linked = add(project, str(tmp_path / "linked"))
    add(linked, "inner").write({".git": "gitdir: ../../app/.git/worktrees/inner\n"})
    assert (linked.git("status", "--porcelain"), changed(linked)) == ("?? inner/", [])


@pytest.mark.parametrize("command", [("clone", "-q", "."), ("submodule", "add", "-q", "./")])
def test_a_clone_or_a_submodule_is_code_even_of_this_repository(project, command):
    verify(project)
    project.git(*command, "lib")
    assert "lib" in on_disk(project).changed
    project.commit("Add the library")
    verify(project)
    Project(project.path / "lib").commit("Advance")
    assert (changed(project), on_disk(project).changed) == (["lib"], ("lib",))


def test_a_submodule_is_code_even_if_it_is_checked_out_as_a_work_tree(project):
    library = add(project, "lib")
    project.commit("Add the library", {".gitmodules": '[submodule "lib"]\n\tpath = lib\n'})
    verify(project)
    library.commit("Advance")
    assert (changed(project), on_disk(project).changed) == (["lib"], ("lib",))


def test_a_deleted_submodule_is_a_change(project):
    project.git("submodule", "add", "-q", "./", "lib")
    project.commit("Add the library")
    project.git("rm", "-q", "lib")
    assert changed(project) == [".gitmodules", "lib"]


def test_a_committed_one_is_no_change_of_a_session_or_a_handoff(project):
    chat = Chat(project).shell("git switch -c paging")
    add(project)
    assert chat.shell("git add -A && git commit -m Everything").stop() == ""
    chat.edit({"app.py": ""}).hand_off()
    (handoff,) = project.path.glob("docs/handoffs/2*.md")
    assert "\n`app.py`\n" in handoff.read_text().replace("- ", "")
