"""The order of open items, their ages, and the authors of branches."""

from support.briefing import clone, handoff, import_commits, path_of, resume, start


def raise_items(project, *texts):
    files = [{path_of(f"t{n:02}"): handoff(pending=[text])} for n, text in enumerate(texts)]
    import_commits(project, [("Land a branch", each) for each in files])


def test_urgent_items_come_first_then_those_on_the_files_then_the_newest(project):
    raise_items(
        project,
        "SQL injection in the search",
        "Blocked on the vendor's key",
        "`users.py` is slow.",
        "Old",
        "New",
        "Waiting for review",
    )
    start(project, files={"src/users.py": ""})
    items = project.warmstart("status", "--format", "json").json["open_items"]
    assert [item["text"].split()[0] for item in items] == [
        "Blocked", "SQL", "`users.py`", "New", "Old", "Waiting",
    ]  # fmt: skip
    assert "- [its branch has landed] Waiting for review" in resume(project)


def test_an_old_security_item_outlasts_newer_ones_even_on_the_card(project):
    raise_items(project, "Security: tokens never expire", *(f"Loose end {n}" for n in range(30)))
    project.git("switch", "-qc", "new")
    assert "tokens never expire" in resume(project, "--card")


def test_an_item_is_as_old_as_its_words_and_a_branch_has_an_author(project):
    path = path_of("naïve one")
    project.commit("One", {path: handoff(pending=["Slow"])}, "--date=9.days.ago")
    project.commit("Two", {path: handoff(pending=["Slow", "Ugly"])}, "--date=3.days.ago")
    project.warmstart("tidy")
    project.commit("Tidy")
    assert " old\n" not in clone(project, "--depth=1").warmstart("status").out.split("Open")[1]
    start(project)
    project.git("commit", "-q", "--amend", "--no-edit", "--author=other <other@example.com>")
    project.commit("Fix a typo")
    out = project.warmstart("status").out
    assert "] Slow (from 2026-01-05-naïve one-k3f9) · 9 days old\n" in out
    assert "] Ugly (from 2026-01-05-naïve one-k3f9) · 3 days old\n" in out
    assert "    Author: other\n" in out


def test_a_deeper_fetch_outdates_what_a_shallow_clone_had_cached(project):
    project.commit("Start")
    project.commit("One", {path_of("one"): handoff(pending=["Slow"])}, "--date=9.days.ago")
    project.commit("Two")
    shallow = clone(project, "--depth=1")
    assert "9 days old" not in shallow.warmstart("status").out
    shallow.git("fetch", "-q", "--deepen=2")
    assert shallow.git("rev-parse", "--is-shallow-repository").strip() == "true"
    assert "9 days old" in shallow.warmstart("status").out.split("Open")[1]


def test_a_heading_can_make_an_item_a_blocker_and_a_denial_cannot(project):
    text = (
        "## Known issues\n- Non-blocking: a typo\n- Slow, but not a blocker\n"
        "## Risks / blockers\n- The vendor may close\n## Blockers\n- We need a key\n"
    )
    project.commit("Adopt", {"PROGRESS.md": text})
    project.git("switch", "-qc", "new")
    assert "Open blockers and security items: We need a key (from" in resume(project)


def test_a_long_list_of_pending_items_takes_only_the_room_that_is_left(project):
    issues = "".join(f"- Widget {n} has the wrong colour {'again ' * 20}\n" for n in range(70))
    text = f"## Known issues\n{issues}## Next\n1. One\n2. Two\n## Dead ends\n- Polling\n"
    log = "# Decisions\n\n## Use UTC\n- Why: clocks\n- Applies to: `db/**`\n"
    project.commit("Adopt", {"PROGRESS.md": text, "DECISIONS.md": log})
    briefing = resume(project)
    for expected in ("2. Two", "Avoid: Polling", "Use UTC", "Widget 20 ", " pending items (see"):
        assert expected in briefing


def test_an_item_that_is_reworded_keeps_its_age(project):
    project.warmstart("handoff", "--pending", "Blocked: rotate the key")
    project.commit("Raise it", None, "--date=2020-01-01T12:00Z")
    project.commit("Reword", {"PROGRESS.md": project.read("PROGRESS.md").replace("key", "JWT key")})
    assert "years old" in project.warmstart("status").out
