from support.briefing import decision, land, resume, start
from warmstart.tokens.count import count_tokens

SEEDED = decision("logbook-in-repository", "Keep the logbook in the repository", level=2)


def record(project, *entries):
    project.commit("Decide", {"DECISIONS.md": "# Decisions\n\n" + SEEDED + "".join(entries)})


def results(project, *args):
    return project.warmstart("recall", *args, "--format", "json").json["results"]


def test_rulings_come_first_and_are_marked(project):
    general = decision("r1", "Ship no telemetry", level=2, ruling="yes")
    distant = decision(
        "r2", "Keep migrations", level=2, applies_to="`db/**`", ruling="yes", append_only="yes",
        requires="`def down\\(`", pattern="yes",
    )  # fmt: skip
    choices = [decision(f"d{n}", f"Choice {n}", level=2, applies_to="`**`") for n in range(200)]
    record(project, general, distant, *choices)
    _, first, second, *rest = resume(project).splitlines()
    assert first == "Rulings: [the user's ruling] Ship no telemetry (it is simpler)"
    assert "[the user's ruling] Keep migrations" in second
    assert "Requires the pattern in each new file: `def down\\(`. Append only: " in second
    assert not any("the user's ruling" in line for line in rest)
    assert [each["id"] for each in results(project) if each["ruling"]] == ["r2", "r1"]
    assert results(project)[0]["id"] == results(project, "db/1.py")[0]["id"] == "r2"
    whole = project.warmstart("recall", "--id", "r2").out
    assert whole.startswith("[the user's ruling] Keep migrations")
    assert (whole.count("Requires"), whole.count("Append only"), whole.count("yes")) == (1, 1, 0)
    shown = project.warmstart("show", "DECISIONS.md").out
    assert "append only, pattern, ruling)" in shown
    assert "  requires: def down\\(" in shown


def test_an_old_check_on_a_changed_file_is_not_crowded_out_by_newer_choices(project):
    choices = [decision(f"d{n}", f"Choice {n}", level=2, applies_to="`*.py`") for n in range(200)]
    record(
        project, decision("c", "No SQL", level=2, applies_to="`*.py`", forbids="`SQL`"), *choices
    )
    project.write({"new.py": ""})
    assert "Decisions on these files:\n- No SQL" in resume(project)


def test_a_log_that_fits_is_given_whole_on_a_new_branch(project):
    record(project)
    cap = decision(
        "d1", "Cap payloads", "memory " * 40, rejected="streaming", applies_to="`api/**`",
        keeps="`1 << 20`",
    )  # fmt: skip
    start(project, files={"api/limits.py": ""}, decisions=cap, avoid=["Gzip: it hides the size"])
    land(project, "pagination")
    project.git("switch", "-qc", "later")
    text = resume(project)
    assert "Rejected: streaming. Keeps: `1 << 20`. Applies to: `api/**`" in text
    assert "Gzip: it hides the size (in api/limits.py)" in text
    assert "Keep the logbook" not in text
    assert "Left out" not in text


def test_a_long_log_gives_the_files_in_play_then_general_ones_then_paths(project):
    far = [decision(f"f{n}", f"Far {n}", level=2, applies_to=f"`m{n % 4}/**`") for n in range(200)]
    near = [decision(f"n{n}", f"Near {n}", level=2, applies_to="`src/**`") for n in range(25)]
    record(project, *near, decision("g", "Write tests first", level=2), *far)
    start(project, files={"src/a.py": ""})
    text = resume(project)
    assert count_tokens(text) <= 1500
    assert text.count("Near ") == 25
    assert text.index("Near 0") < text.index("Write tests first") < text.index("m0/** (50)")
    assert "Far" not in text


def test_recall_with_no_query_lists_every_live_decision_and_the_unmerged_last(project):
    old = decision("old", "Use offsets", level=2)
    record(project, old, *(decision(f"d{n}", f"Rule {n}", level=2) for n in range(12)))
    start(project, decisions=decision("new", "Use cursors", supersedes="old"))
    land(project, "pagination")
    start(project, "theirs", decisions=decision("x", "Rule: no auth", applies_to="`app.py`"))
    project.git("switch", "-q", "main")
    listed = results(project)
    assert {each["id"] for each in listed} >= {"new", *(f"d{n}" for n in range(12))}
    assert "old" not in [each["id"] for each in listed]
    assert [each["id"] for each in listed if each["unmerged"]] == [listed[-1]["id"]] == ["x"]
    assert results(project, "Rule", "auth", "--limit", "99")[-1]["text"].startswith("[unmerged]")
    assert project.warmstart("recall", "--id", "x").out.startswith("[unmerged]")


def test_what_has_landed_since_the_branch_began_is_not_unmerged(project):
    project.git("branch", "behind")
    start(project, decisions=decision("d1", "Use cursors"))
    land(project, "pagination")
    project.git("switch", "-q", "behind")
    assert [each["unmerged"] for each in results(project) if each["id"] == "d1"] == [False]


def test_a_path_finds_every_dead_end_on_it(project):
    avoid = [f"Attempt {n} in src/a.py" for n in range(5)]
    start(project, files={"src/a.py": "", "b.py": ""}, avoid=[*avoid, "Threads in b.py"])
    (found,) = results(project, "src/a.py")
    assert found["text"].split("\n")[1:] == [f"Avoid: {text}" for text in avoid]
