import pytest

from support.briefing import clone, decision, handoff, land, path_of, start

KEY = "BLOCKED: the vendor has not sent a key"


def blocked(project):
    rows = project.warmstart("status", "--format", "json").json["blocked"]
    return [(row["branch"], row["kind"], row["text"]) for row in rows]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_status_leads_with_another_branchs_blocker_and_shows_the_rest(project, form):
    project.commit("Rule", {"DECISIONS.md": decision("cents", "Use cents", level=2, ruling="yes")})
    pending = ["No logout yet", KEY]
    start(project, "login", pending=pending, decisions=decision("oidc", "Use OIDC"))
    project.git("switch", "-q", "main")
    text = project.warmstart("status", "--format", form).out.replace("\\", "")
    title, first = text.replace("\n\n", "\n").splitlines()[:2]
    assert title.endswith("Blocked")
    assert f"login (test): {KEY}" in first
    for words in ("No logout yet", "Use OIDC", "1 live, 1 ruling", "[ruling] Use cents"):
        assert words in text


def test_a_blocker_belongs_to_the_branch_that_raised_it_until_it_lands(project):
    start(project, "login", pending=[KEY, "Not blocked, only slow"], waiting=["A review"])
    project.git("switch", "-qc", "stacked")
    project.commit("Go on", {"a.py": ""})
    assert blocked(project) == [("login", "blocked", KEY), ("login", "waiting", "A review")]
    land(project, "login", "merge")
    assert blocked(project) == [("main", "blocked", KEY)]
    project.warmstart("handoff", "--closes", KEY)
    assert blocked(project) == []


def test_a_checkout_that_is_behind_sees_the_blockers_of_the_remote(project):
    project.commit("Note", {"PROGRESS.md": handoff("main", pending=["Blocked on DNS"])})
    behind = clone(project)
    project.commit("Note", {"PROGRESS.md": handoff("main", pending=[KEY])})
    behind.git("fetch", "-q")
    assert blocked(behind) == [("origin/main", "blocked", KEY)]
    assert "This checkout is behind origin/main" in behind.warmstart("status").out
    behind.write({"PROGRESS.md": handoff("main", pending=["Blocked by CI"])})
    assert ("main", "blocked", "Blocked by CI") in blocked(behind)


def test_a_blocker_that_was_pushed_to_the_checked_out_branch_is_shown(project):
    start(project, "login")
    behind = clone(project)
    project.commit("Note", {path_of("login"): handoff("login", pending=[KEY])})
    behind.git("fetch", "-q")
    assert blocked(behind) == [("origin/login", "blocked", KEY)]


@pytest.mark.parametrize("text", ["Test the ad blocker banner", "Blocked users can still log in"])
def test_an_item_that_only_has_the_word_is_not_called_blocked(project, text):
    start(project, "login", pending=[text, KEY])
    assert [kind for _, kind, _ in blocked(project)] == ["blocked", "unsure"]
    assert "may be blocked" in project.warmstart("status").out
