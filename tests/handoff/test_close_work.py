"""`--finish`, `--abandon`, `--waiting`, `--plan`, `--exit-test`, and `--closes` for several."""

import json

import pytest

from support.branches import code, fields, hand_off, land, open_items, paste, switch
from support.briefing import clone, resume

CHECKLIST = """\
# Plan
- [x] Parse cursors
  - [X] Reject bad ones
1. [ ] Return the last page
- [ ] Document it
- Not a step

```
- [ ] An example
```
"""
FEATURES = [
    {"description": "Parse cursors", "passes": True},
    {"description": "Return the last page", "passes": False},
    {"name": "Reject bad ones", "status": "done"},
    {"name": "Document it", "passes": "true"},
]


@pytest.fixture
def feature(project):
    switch(project, "feature")
    code(project)
    return project


def in_flight(project):
    return [
        row["name"] for row in project.warmstart("status", "--format", "json").json["in_flight"]
    ]


def test_finish_needs_no_next_step_and_lists_what_stays_open(feature):
    feature.install_hooks()
    flags = ("--pending", "Deep pages are slow", "--waiting", "A second opinion", "--finish")
    out = feature.warmstart("handoff", "--objective", "Page", "--done", "Cursors", *flags).out
    assert out.splitlines()[1:] == ["Stays open: Deep pages are slow"]
    feature.commit("Hand off")
    assert feature.warmstart("gate").code == 0
    text = resume(feature)
    assert "Next: nothing: this work is finished\n" in text
    assert "Waiting: A second opinion\n" in text
    switch(feature, "main")
    assert "Waiting: A second opinion" in feature.warmstart("status").out
    land(feature, "feature")
    assert "second opinion" not in resume(feature) + feature.warmstart("status").out
    assert open_items(feature) == ["Deep pages are slow"]


@pytest.mark.parametrize("flags", [("--next", "Sort them"), ("--objective", "Sort users")])
def test_new_work_undoes_finish(feature, flags):
    hand_off(feature)
    feature.warmstart("handoff", "--finish")
    feature.warmstart("handoff", *flags)
    assert "finished" not in resume(feature)


def test_a_first_objective_does_not_undo_finish(feature):
    feature.warmstart("handoff", "--done", "Cursors", "--finish")
    feature.warmstart("handoff", "--objective", "Page the users")
    assert "this work is finished" in resume(feature)


def test_the_dead_end_lands_though_the_abandoned_branch_has_uncommitted_edits(feature):
    hand_off(feature)
    feature.write({"feature.py": "HALF = 1\n"})
    paste(feature, feature.warmstart("handoff", "--abandon", "Too slow").out.splitlines()[-1])
    assert feature.git("log", "-1", "--format=%s").strip() == "Record a dead end"
    assert feature.git("show", "stash:feature.py").strip() == "HALF = 1"


def test_an_abandoned_branch_leaves_status_and_its_dead_end_lands_alone(feature):
    switch(feature, "rival", "main")
    feature.commit("Try another way", {"feature.py": "OTHER = 1\n"})
    assert "Also in flight: branch feature" in resume(feature)
    switch(feature, "feature")
    hand_off(feature, "Offsets", "--pending", "The offset is off by one")
    out = feature.warmstart("handoff", "--abandon", "it's slow: $(exit 1)").out
    assert in_flight(feature) == ["rival"]
    feature.install_hooks()
    paste(feature, out.splitlines()[-1])
    land(feature, "feature-dead-end")
    assert in_flight(feature) == ["rival"]
    assert "Paginate users (abandoned): it's slow: $(exit 1)" in resume(feature)
    assert (open_items(feature), (feature.path / "feature.py").exists()) == ([], False)
    switch(feature, "rival")
    assert "Also in flight" not in resume(feature)
    switch(feature, "feature")
    feature.warmstart("handoff", "--next", "Try an index")
    assert "feature" in in_flight(feature)


def test_abandon_lists_the_items_that_it_drops_and_keeps_one_on_request(project):
    leak = f"-Logout leaks {'many ' * 80}sessions: it's $(exit 1)"
    hand_off(project, "Forms", "--pending", "Slow start", "--pending", "No docs")
    switch(project, "parent")
    hand_off(project, "Cursors", "--pending", "The parent's own")
    switch(project, "feature")
    code(project)
    hand_off(project, "Offsets", f"--pending={leak}", "--closes", "Slow start")
    flags = ("--abandon", "Too slow", "--pending", "Off by one", "--format", "json")
    notes = project.warmstart("handoff", *flags).json["notes"][1:]  # after the replaced step
    assert notes[:3] == [
        "Stays open on main, since only this branch closed it: Slow start",
        f"Open item dropped with this branch: {leak}",
        "Open item dropped with this branch: Off by one",
    ]
    assert notes[3].startswith("To keep one")
    project.install_hooks()
    paste(project, notes[-1])
    paste(project, notes[4])
    land(project, "feature-dead-end")
    assert open_items(project) == ["Slow start", "No docs", leak]


def test_abandon_names_the_rulings_that_it_drops(feature):
    hand_off(feature)
    feature.warmstart("decide", "Never log cards", "--why", "audit", "--ruling")
    out = feature.warmstart("handoff", "--abandon", "Too slow").out
    assert "The user's ruling dropped with this branch: Never log cards. " in out


def test_abandon_says_nothing_of_items_if_there_are_none(feature):
    hand_off(feature)
    assert "item" not in feature.warmstart("handoff", "--abandon", "Too slow").out


def test_a_dead_end_that_lands_alone_keeps_its_files(feature):
    feature.commit("Try threads", {"app.py": "THREADS = 4\n"})
    flags = ("--avoid", "Sleeping in tests.sh", "--abandon", "Too slow")
    paste(feature, feature.warmstart("handoff", *flags).out.splitlines()[-1])
    land(feature, "feature-dead-end")
    found = feature.warmstart("recall", "app.py").out
    assert ("Too slow (in `app.py`" in found, "Sleeping in tests.sh (in" in found) == (True, False)


def test_a_branch_stacked_on_an_abandoned_one_stays_in_flight(feature):
    out = feature.warmstart("handoff", "--abandon", "Too slow").out
    assert "it needs" not in out
    feature.commit("Give up")
    paste(feature, out.splitlines()[-1])
    land(feature, "feature-dead-end")
    switch(feature, "feature")
    switch(feature, "child")
    code(feature)
    switch(feature, "main")
    assert in_flight(feature) == ["child"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--finish", "--next", "Go on"), "--next and --finish contradict"),
        (("--abandon", "Too slow"), "handoff of a base branch"),
        (("--abandon", ""), "--abandon is empty"),
        (("--exit-test", " "), "--exit-test is empty"),
        (("--plan", "absent.md"), "there is no file absent.md"),
        (("--plan", "AGENTS.md"), "lists no steps"),
        (("--plan", "../outside.md"), "out of the repository"),
        (("--plan", "broken.json"), "not valid JSON"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(project, flags, message):
    project.commit("Add a broken plan", {"broken.json": "[{"})
    result = project.warmstart("handoff", "--done", "More", *flags)
    assert (result.code, message in result.err) == (2, True), result.text
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("the plan.md", CHECKLIST),
        ("feature_list.json", json.dumps(FEATURES)),
        ("feature_list.json", json.dumps({"features": FEATURES})),
    ],
)
def test_a_plan_gives_its_progress(feature, name, text):
    feature.write({f"docs/{name}": text})
    hand_off(feature, commit=False)
    assert feature.warmstart("handoff", "--plan", name, cwd="docs").code == 0
    briefing = feature.warmstart("resume", "--format", "json").json
    assert briefing["plan"] == {"done": 2, "total": 4, "next": "Return the last page"}
    assert f"Plan: 2 of 4; next: Return the last page\nPlan file: docs/{name}\n" in briefing["text"]


def test_a_plan_is_read_afresh_and_ends_on_landing(feature):
    feature.write({"PLAN.md": CHECKLIST})
    hand_off(feature, "Cursors", "--plan", "PLAN.md")
    assert "plan is unfinished: 2 of 4" in feature.warmstart("handoff", "--finish").out
    feature.write({"PLAN.md": CHECKLIST.replace("[ ]", "[x]")})
    assert "Plan: 4 of 4\n" in resume(feature)
    feature.write({"PLAN.md": None})
    assert "Plan: unreadable: there is no file PLAN.md\n" in resume(feature)
    feature.git("checkout", ".")
    land(feature, "feature")
    assert feature.warmstart("resume", "--format", "json").json["plan"] is None


def test_exit_tests_are_met_only_by_a_run_on_this_code(feature):
    def progress(project):
        return project.warmstart("resume", "--format", "json").json["exit"]

    assert progress(feature) is None
    hand_off(feature, "Cursors", "--exit-test", "pages", "--exit-test", "sorts")
    assert progress(feature) == {"met": 0, "total": 2}
    feature.warmstart("verify")
    assert "Exit: 1 of 2 met; unmet: sorts\n" in resume(feature)
    out = feature.warmstart("handoff", "--finish").out
    assert "Exit test not seen to pass on this code: sorts" in out
    assert "pages" not in out
    feature.commit("Finish")
    summary = clone(feature).warmstart("status", "--current", "--format", "markdown").out
    assert "- **Exit:** 1 of 2 met; unmet: sorts" in summary
    gate = feature.warmstart("gate")
    assert (gate.code, "1 of 2 met; unmet: sorts" in gate.text) == (0, True)
    code(feature)
    assert progress(feature) == {"met": 0, "total": 2}


def test_the_gate_warns_of_a_dropped_exit_test(feature):
    path = hand_off(feature, "Cursors", "--exit-test", "pages", "--exit-test", "it's sorted")
    feature.commit("Lower the bar", {path: feature.read(path).replace("- `it's sorted`\n", "")})
    result = feature.warmstart("gate", "--format", "json")
    (finding,) = result.json["findings"]
    assert (result.code, finding["rule"], finding["severity"]) == (0, "exit-dropped", "warning")
    assert "it's sorted" in finding["message"]
    paste(feature, finding["fix"])
    feature.commit("Restore it")
    assert feature.warmstart("gate", "--format", "json").json["findings"] == []


def test_closes_closes_several_and_lists_them(project):
    for name in ("one", "two"):
        switch(project, name, "main")
        hand_off(project, name, "--pending", f"Review of {name}", "--pending", f"Preview {name}")
        land(project, name)
    switch(project, "three")
    path = hand_off(project, "three", "--waiting", "A review")
    out = project.warmstart("handoff", "--closes", "review").out
    closed = [line.partition(" (from")[0] for line in out.splitlines() if line.startswith("Closed")]
    assert closed == ["Closed: Review of one", "Closed: Review of two", "Closed: A review"]
    assert open_items(project) == ["Preview one", "Preview two"]
    assert fields(project, path)["waiting"] == ["None"]
