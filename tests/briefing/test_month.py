"""A month of 25 merges, with the base branch's briefing checked line by line after each."""

import re
import time
from itertools import cycle

from support.branches import code, land, paste, switch
from support.briefing import resume
from support.project import HANDOFF

SEEDED = HANDOFF.replace(
    "Ship the users API", "Initialise the project, so that a fresh checkout can start"
).replace(
    "Add the `GET /users` route", "Record the first deliverable with `.warmstart/run handoff`"
)
SECURITY = "Security: reset links never expire"
ENDINGS = [
    ("--finish", "--waiting", "A review from the API team"),
    ("--next", "Merge the PR", "--read", "`feature.py`", "--skills", "paging"),
    ("--next", "Open a pull request", "--next", "Cache the result"),
    (),  # no handoff is written, and the gate's fix is filled in
    ("--finish",),
]


def work(project, day, ending):
    """Do a day's branch. Return its handoff's id, its goal, and what it says is done."""
    switch(project, f"day-{day:02}", "main")
    code(project, name=f"day{day}.py")
    goal, done = f"Feature {day}", f"Built part {day}"
    if ending:
        flags = ["--objective", goal, "--exit", "it works", "--done", done, *ending]
        flags += {1: ["--pending", SECURITY], 22: ["--closes", "loose end"]}.get(day, [])
        flags += ["--pending", f"Loose end {day}"] if day % 5 == 0 else []
        assert project.warmstart("handoff", *flags).code == 0
        project.commit("Hand off")
    else:
        fix = project.warmstart("gate", "--format", "json").json["findings"][0]["fix"]
        command = fix.splitlines()[-1].replace("<the next step, or None>", "None")
        paste(project, command.replace("<the goal>", goal).replace("<what was done>", done))
    (file,) = (project.path / "docs/handoffs").glob(f"*-day-{day:02}-*.md")
    return file.stem, goal, done


def listed(label, texts, plural=None):
    if len(texts) > 1:
        return [f"{plural or label}:", *(f"- {text}" for text in texts)]
    return [f"{label}: {text}" for text in texts]


def briefing(project):
    heading, *lines = resume(project).splitlines()
    assert re.fullmatch(r"Branch main · (last )?handoff \d+ days old", heading)
    return lines


def test_the_base_is_briefed_truly_after_each_of_25_merges(project, monkeypatch):
    project.commit("Seed", {"PROGRESS.md": SEEDED})
    hook = "#!/bin/sh\n: warmstart checkpoint\n"
    project.write({f".git/hooks/{name}": hook for name in ("pre-commit", "commit-msg")})
    security, loose_ends, earlier = [], [], []
    merges = zip(range(1, 26), cycle(ENDINGS), cycle(["squash", "merge", "rebase"]))
    for day, ending, how in merges:
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{int(time.time()) - (31 - day) * 86400} +0000")
        name, goal, done = work(project, day, ending)
        land(project, f"day-{day:02}", how)
        security += [f"{SECURITY} (from `{name}`)"] if day == 1 else []
        loose_ends = [] if day == 22 else loose_ends
        loose_ends[:0] = [f"Loose end {day} (from `{name}`)"] if day % 5 == 0 else []
        follow_ups = [step for step in ending if step == "Cache the result"]
        head = [
            "Next: take the objective from your task, and record it: .warmstart/run handoff "
            '--objective "…" --exit "…" --done "…" --next "…"',
            f"Landed last: {goal}",
            *listed(f"Follow-ups of `{name}`", follow_ups),
            "Tests: no run recorded. Run: .warmstart/run verify",
        ]
        items = [
            *listed("Open blockers and security items", security),
            *listed("Open item", loose_ends, "Open items"),
        ]
        before = listed("Landed before that", earlier[:3])
        tail = "Handoff file: PROGRESS.md"
        assert briefing(project) == [*head, f"Done: {done}", *items, *before, tail], day

        earlier.insert(0, f"{goal} (`{name}`{', 1 follow-up' if follow_ups else ''})")
