import pytest

from support.briefing import clone, resume

CACHE, REASON = "src/cache.py", "It served stale prices."


def reverts(project, query=CACHE):
    results = project.warmstart("recall", query, "--format", "json").json["results"]
    return [result["text"] for result in results if result["kind"] == "revert"]


def revert(project, commit, message=None, *options):
    project.git("revert", "--no-edit", *options, commit)
    if message:
        project.git("commit", "-q", "--amend", "-m", message)
    return project.git("rev-parse", "HEAD")


def merge(project, branch, message):
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", message, branch)
    return project.git("rev-parse", "HEAD")


@pytest.fixture
def work(project):
    project.commit("Add the code", {CACHE: "old\n", "src/other.py": ""})
    return project.commit("Cache prices (#12)", {CACHE: "new\n"})


@pytest.mark.parametrize(
    "message",
    [
        'Revert "Cache prices (#12)"\n\nThis reverts commit {id}.\n\n{why}',
        'Revert "Cache prices (#12)"\n\n{why}\nThis reverts commit {id}.\n\nSigned-off-by: T <t@x>',
        "{why}\n\nThis reverts commit {id:.7} (Cache prices (#12), 2026-01-05).",
        'Revert "Cache prices" (#13)\n\nReverts acme/shop#12\r\n\r\n<!-- Say why -->\r\n{why}',
        'Revert "Cache prices (#12)" (#13)\n\n{why}',
        "{why}\n\nReverts #12",
        'Revert "Cache prices (#12)"\n\n{why}\n\nCheckpoint: PROGRESS (1 done, 0 pending, 4 next)\n'
        "Verified: pass, 2 passed, 0 failed,\n  code 9f2c41d07ab3\nExit-tests-met: 0a1b2c3d\n"
        "Tests-gone: 1 (0 failing)\nAgent: codex",
        'fix(shop): revert "Cache prices (#12)" (#13)\n\n{why}',
        "revert: Cache prices (#13)\n\n{why}",
        'Revert "Cache prices" (#13)\n\n* Revert "Cache prices (#12)"\n\n'
        "This reverts commit {id}.\n\n{why}\n\n---------\n\nCo-authored-by: T <t@x>",
    ],
)
def test_a_revert_is_a_dead_end_on_its_files_with_its_reason(project, work, message):
    commit = revert(project, work, message.format(id=work, why=REASON))
    [text] = reverts(project)
    assert text.startswith('Dead end: "Cache prices (#12)" was reverted on 20')
    assert text.endswith(f" in {commit[:7]}: {REASON} (in {CACHE})")
    assert reverts(project, "stale prices") == reverts(project, "src") == [text]
    assert reverts(project, "src/other.py") == []


def test_a_revert_that_was_reverted_is_none(project, work):
    first = revert(project, work)
    assert "no reason given" in reverts(project)[0]
    second = revert(project, first)
    assert reverts(project) == []
    third = revert(project, second)
    [text] = reverts(project)
    assert '"Cache prices (#12)" was reverted' in text
    assert third[:7] in text


@pytest.mark.parametrize("inner", [None, 'Revert "Pool connections"'])
def test_a_merged_revert_pull_request_is_one_dead_end(project, work, inner):
    project.git("switch", "-qc", "pool")
    project.commit("Try a pool", {CACHE: "pool\n"})
    landed = merge(project, "pool", "Merge pull request #14 from acme/pool\n\nPool connections")
    project.git("switch", "-qc", "undo")
    revert(project, landed, inner or f'Revert "Pool connections"\n\nThis reverts commit {landed}, '
           f"reversing\nchanges made to {work}.", "-m1")  # fmt: skip
    message = 'Merge pull request #15 from acme/revert-14-pool\n\nRevert "Pool connections"'
    undone = merge(project, "undo", f"{message}\n\nReverts acme/shop#14\n{REASON}")
    [text] = reverts(project)
    assert text.startswith('Dead end: "Pool connections" was')
    assert f": {REASON} (in" in text
    revert(project, undone, None, "-m1")
    assert reverts(project) == []


@pytest.mark.parametrize("how", ["unmerged", "merge", "squash"])
def test_a_branch_that_takes_back_its_own_commit_leaves_none(project, work, how):
    project.git("switch", "-qc", "topic")
    revert(project, project.commit("Print while debugging", {CACHE: "print\n"}))
    project.commit("Finish", {CACHE: "done\n"})
    if how == "merge":
        merge(project, "topic", "Merge branch 'topic'")
    elif how == "squash":
        messages = project.git("log", "--reverse", "--format=* %B", "main..")
        project.git("switch", "-q", "main")
        project.commit(f"Topic (#16)\n\n{messages}", {CACHE: "done\n"})
    assert reverts(project) == []


def test_a_revert_among_other_work_is_on_the_reverted_files_alone(project, work):
    project.git("switch", "-qc", "topic")
    project.commit(f"Tidy\n\nThis reverts commit {work}.", {CACHE: "old\n", "src/other.py": "1"})
    assert (len(reverts(project)), reverts(project, "src/other.py")) == (1, [])
    assert '"Cache prices (#12)" was reverted' in resume(project)


@pytest.mark.parametrize("subject", ["revert: use plain lookups", "Add a Revert button"])
def test_a_commit_that_names_no_earlier_work_is_none(project, work, subject):
    project.commit(subject, {CACHE: "old\n"})
    assert reverts(project) == []


def test_a_shallow_clone_knows_the_reverts_whose_changes_it_has(project, work):
    project.commit("Other work", {"src/other.py": "1"})
    revert(project, work)
    assert len(reverts(clone(project, "--depth=2"))) == 1


def test_a_revert_follows_its_file_through_renames(project, work):
    revert(project, work)
    for old, new in ((CACHE, "src/prices.py"), ("src", "lib")):
        project.git("mv", old, new)
        project.git("commit", "-qm", "Move")
    [text] = reverts(project, "lib/prices.py")
    assert text.endswith("(in lib/prices.py)")
    assert reverts(project, "lib/other.py") == []
