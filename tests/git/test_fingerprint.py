import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.project import Project
from warmstart.git.fingerprint import (
    EditedTree,
    commit_fingerprint,
    differing_paths,
    tree_fingerprint,
)
from warmstart.git.repo import Repo, TreeEntry

# "a" sorts differently against its neighbours as a folder than as a file.
NAMES = st.sampled_from(["a", "a.b", "a0", "é \n", os.fsdecode(b"\xff")])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
MODES = st.sampled_from(["100644", "100755", "120000", "160000"])
FILES = st.dictionaries(PATHS, st.tuples(MODES, st.sampled_from("12")), max_size=8)


def inside(path, others):
    return any(path.startswith(f"{other}/") for other in others)


def entries(files, width):
    return {
        path: TreeEntry(mode, digit * width)
        for path, (mode, digit) in files.items()
        if not inside(path, files)
    }


def write_tree(repo, files):
    (repo.git_dir / "index").unlink(missing_ok=True)
    rows = "".join(f"{mode} {oid}\t{path}\0" for path, (mode, oid) in files.items())
    repo.git("update-index", "-z", "--index-info", input=os.fsencode(rows))
    return repo.git("write-tree", "--missing-ok")


@pytest.mark.parametrize(("algorithm", "width"), [("sha1", 40), ("sha256", 64)])
def test_it_is_the_id_that_git_gives_the_tree(tmp_path, algorithm, width):
    repo = Repo.find(Project.create(tmp_path, f"--object-format={algorithm}").path)

    @settings(max_examples=60)
    @given(FILES, FILES, st.booleans(), st.lists(PATHS, max_size=2))
    def check(old, new, keep, left_out):
        old, new = entries(old, width), entries((old if keep else {}) | new, width)
        edits = {path: new.get(path) for path in old | new if old.get(path) != new.get(path)}
        tree = EditedTree(write_tree(repo, old), edits)
        code = {p: e for p, e in new.items() if p not in left_out and not inside(p, left_out)}
        assert tree_fingerprint(repo, tree, left_out) == write_tree(repo, code)[:12]
        assert differing_paths(repo, EditedTree(tree.base), tree) == sorted(edits)
        assert differing_paths(repo, EditedTree(write_tree(repo, new)), tree) == []

    check()


def test_a_commit_keeps_its_fingerprint_when_only_the_logbook_changes(project):
    def code(files):
        rev = project.commit("Change", files)
        return commit_fingerprint(Repo.find(project.path), rev, ["PROGRESS.md", "docs/handoffs"])

    first = code({})
    assert code({"PROGRESS.md": "new", "docs/handoffs/x.md": "new"}) == first
    assert code({"docs/handoffs.md": "new"}) != first
