import subprocess
import sys

import pytest

from support.project import HANDOFF, Project
from warmstart.checks import stale_path, staleness
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Index, WorkTree
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook

USERS = "src/api/users.py"
CODE = {USERS: "def users():\n    return []\n", "src/api/keys.py": "KEYS = {}\n", "src/db.py": "1"}
BRANCH_HANDOFF = "docs/handoffs/2026-12-25-pagination-k3f9.md"
DECISION = f"### Use cursors\n- Id: cursors\n- Why: `{USERS}` skips rows\n- Applies to: `{USERS}`\n"


def find(project, path="AGENTS.md", snapshot=WorkTree):
    repo = Repo.find(project.path)
    return stale_path.find_stale_paths(WorkState(open_logbook(repo, snapshot(repo))), path)


def removed_now(project, path="AGENTS.md"):
    index = Index(Repo.find(project.path))
    found = stale_path.check_removed_paths(
        WorkState(open_logbook(index.repo, index)), path, index.changes
    )
    return [(each.line, each.message) for each in found]


def under(heading, text):
    return HANDOFF.replace(f"## {heading}\n", f"## {heading}\n{text}\n\n")


@pytest.fixture
def named(project):
    project.commit("Add users", {**CODE, "AGENTS.md": f"# Agents\nRoutes are in `{USERS}`.\n"})
    return project


def test_a_removed_path_is_stale_in_every_snapshot(named):
    assert find(named) == []
    named.commit("Remove users", {USERS: None})
    for snapshot in (WorkTree, Index, lambda repo: Commit(repo, repo.head)):
        assert find(named, snapshot=snapshot) == [(2, USERS, None)]


def test_renames_are_followed_to_the_staged_one(named):
    named.git("mv", USERS, "src/people.py")
    named.commit("Rename")
    named.git("mv", "src/people.py", "src/persons.py")
    named.commit("Rename again")
    assert find(named) == [(2, USERS, "src/persons.py")]
    named.git("mv", "src/persons.py", "folk.py")
    assert find(named) == find(named, snapshot=Index) == [(2, USERS, "folk.py")]


def test_the_commit_that_renames_is_told_as_history_will_be(named):
    named.git("mv", USERS, "src/people.py")
    told = removed_now(named)
    assert told == [(2, f"`{USERS}` has been renamed to `src/people.py`")]
    named.commit("Rename")
    repo = Repo.find(named.path)
    [found] = stale_path.check_stale_paths(WorkState(open_logbook(repo)), "AGENTS.md")
    assert [(found.line, found.message)] == told
    assert found.fix.count(" repair stale-path AGENTS.md && git add ") == 1


def test_a_folder_is_stale_once_it_is_empty(project):
    project.commit("Add", {**CODE, "AGENTS.md": "See `src/api/`\nand `src/api/**/*.py`, `src/`\n"})
    project.git("rm", "-q", USERS)
    assert removed_now(project) == []
    project.git("reset", "-q", "--hard")
    project.git("mv", "src/api", "src/web")
    assert [line for line, _ in removed_now(project)] == [1, 2]
    project.commit("Rename")
    assert find(project) == [(1, "src/api", "src/web"), (2, "src/api", "src/web")]


def test_a_path_that_was_not_there_when_the_line_was_written_is_not_stale(project):
    project.commit("Plan", {"AGENTS.md": f"Routes will go in `{USERS}`, served at `/users`.\n"})
    project.commit("Add", CODE)
    project.commit("Remove", {USERS: None})
    project.write({"AGENTS.md": project.read("AGENTS.md") + f"Keep clear of `{USERS}`.\n"})
    assert find(project) == []
    project.commit("Warn")
    assert find(project) == []


def test_lines_keep_their_age_when_others_are_added_or_they_are_indented(named):
    named.commit("Remove", {USERS: None})
    named.commit("Indent", {"AGENTS.md": f"# Agents\r\n  Routes are in `{USERS}`.\r\n"})
    named.write({"AGENTS.md": "New\r\n\r\n" + named.read("AGENTS.md")})
    assert find(named) == [(4, USERS, None)]


def test_a_branch_learns_of_a_rename_that_it_merges(named):
    named.git("switch", "-qc", "pagination")
    named.commit("Hand off", {BRANCH_HANDOFF: under("Next", f"1. Page `{USERS}`")})
    named.git("switch", "-q", "main")
    named.git("mv", USERS, "src/people.py")
    named.commit("Rename")
    named.git("switch", "-q", "pagination")
    named.git("merge", "-q", "main")
    assert [stale.new_path for stale in find(named, BRANCH_HANDOFF)] == ["src/people.py"]


@pytest.mark.parametrize(
    ("heading", "count"),
    [("Objective", 1), ("Pending", 1), ("Next", 1), ("Done", 0), ("Files", 0), ("Verification", 0)],
)
def test_only_live_fields_go_stale(project, heading, count):
    project.commit("Add", {**CODE, "PROGRESS.md": under(heading, f"- Paging in `{USERS}`")})
    project.git("rm", "-q", USERS)
    assert len(removed_now(project, "PROGRESS.md")) == len(find(project, "PROGRESS.md")) == count


def test_an_item_that_another_handoff_closed_is_past(project):
    item = f"- Paging in `{USERS}`"
    project.commit("Add", {**CODE, "PROGRESS.md": under("Pending", item)})
    project.commit("Close", {USERS: None, BRANCH_HANDOFF: f"{HANDOFF}\n## Closes\n{item}\n"})
    assert find(project, "PROGRESS.md") == []


def test_a_decision_is_stale_in_its_scope_until_superseded(project):
    project.commit("Add", {**CODE, "DECISIONS.md": f"# Decisions\n\n{DECISION[1:]}"})
    project.commit("Remove", {USERS: None})
    assert find(project, "DECISIONS.md") == [(6, USERS, None)]
    newer = "### Use offsets\n- Id: offsets\n- Why: simpler\n- Supersedes: cursors"
    project.write({BRANCH_HANDOFF: HANDOFF.replace("## Decisions\nNone", f"## Decisions\n{newer}")})
    assert find(project, "DECISIONS.md") == []


def test_logs_and_comments_in_the_agents_file_are_past(project):
    line = f"- Paging in `{USERS}`\n"
    text = f"# Agents\n<!--\n{line}-->\n## Recent changes\n### API\n{line}## Layout\n{line}"
    project.commit("Add", {**CODE, "AGENTS.md": text})
    project.commit("Remove", {USERS: None})
    assert find(project) == [(9, USERS, None)]


def test_a_line_that_gives_both_names_records_the_rename(named):
    named.git("mv", USERS, "src/people.py")
    named.write({"AGENTS.md": f"`{USERS}` → `src/people.py`\nDelete `{USERS}`\n"})
    named.git("add", "-A")
    assert removed_now(named) == []


def test_a_path_that_is_now_ignored_is_absent_on_purpose(named):
    named.commit("Generate it", {USERS: None, ".gitignore": "users.py\n"})
    assert find(named) == []


def test_a_sparse_checkout_removes_nothing(named):
    named.git("sparse-checkout", "set", ".warmstart")
    assert not (named.path / USERS).exists()
    assert find(named) == []


def test_a_path_behind_a_link_is_there(named):
    named.git("mv", "src/api", "src/web")
    (named.path / "src/api").symlink_to("web")
    named.git("add", "-A")
    assert removed_now(named) == find(named, snapshot=Index) == []


def test_settings_for_blame_make_no_difference(named):
    named.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    named.commit("Remove", {USERS: None})
    assert find(named) == [(2, USERS, None)]


def test_history_is_read_no_further_than_the_window(named, monkeypatch):
    monkeypatch.setattr(staleness, "MAX_HISTORY_COMMITS", 2)
    named.commit("Remove", {USERS: None})
    named.commit("One more")
    assert find(named) == [(2, USERS, None)]
    named.commit("Two more")
    assert find(named) == []


def test_a_shallow_clone_or_no_commit_raises_no_alarm(named, tmp_path):
    named.commit("Remove", {USERS: None})
    named.git("clone", "-q", "--depth=1", named.path.as_uri(), str(tmp_path / "shallow"))
    assert find(Project(tmp_path / "shallow")) == []
    named.git("checkout", "-q", "--orphan", "fresh")
    assert find(named) == []


def test_history_is_not_read_while_all_paths_exist_nor_read_twice(named, tmp_path, monkeypatch):
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    find(named)
    assert "git blame" not in trace.read_text()
    named.commit("Remove", {USERS: None})
    assert find(named) == find(named)
    assert trace.read_text().count("git blame") == 1


def test_a_removal_that_is_not_named_needs_no_parser(named):
    named.commit("Configure as `init` does", {".warmstart/config.yaml": "paths:\n  notes: []\n"})
    named.git("rm", "-q", "src/db.py")
    script = (
        "import sys; from warmstart.git.repo import Repo;"
        "from warmstart.git.snapshots import Index; from warmstart.logbook.state import WorkState;"
        "from warmstart.logbook.store import open_logbook; from warmstart.checks import stale_path;"
        "index = Index(Repo.find()); logbook = open_logbook(index.repo, index);"
        "print(*stale_path.check_removed_paths(WorkState(logbook), 'PROGRESS.md', index.changes),"
        "*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=named.path, text=True)
    assert "warmstart.checks.stale_path" in printed
    assert "markdown_it" not in printed
