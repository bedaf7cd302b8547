"""The briefing, `status`, `recall` and `check` on a team's own notes."""

import re

import pytest

from support.briefing import clone, handoff, resume, start
from support.project import HANDOFF, LOGBOOK
from warmstart.tokens.count import count_tokens

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
STATUS = "# Kiln\n\nFires pots.\n\n## Later\n\n- Hold a temperature\n"
BLOCK = "<!-- warmstart: handoff -->\n\n{}\n<!-- warmstart: end -->\n\n"
FIELDS = HANDOFF.removeprefix("# Progress\n\n")
QUOTED = "quoted and unchecked"


def on(day):
    return f"--date=2024-02-{day:02}T12:00Z"


def adopt(project, notes="STATUS.md", progress="STATUS.md", files=None):
    config = f"base_branches: [main]\npaths:\n  progress: {progress}\n  notes: [{notes}]\n"
    ours = {".warmstart/config.yaml": config, ".copier-answers.warmstart.yml": ""}
    ours |= {path: LOGBOOK[path] for path in (".warmstart/run", "AGENTS.md", "init.sh")}
    project.commit("Adopt", ours | (files or {}))


def session(number):
    items = "".join(f"- Wired relay {number}.{n} to the left wall's element\n" for n in range(8))
    return f"## Session {number}\n\n{items}\n"


@pytest.fixture
def kiln(blank):
    blank.commit("Start", {"STATUS.md": STATUS, "TODO.md": "- Glaze\n", "app.py": ""}, on(1))
    for day in range(2, 14):
        blank.commit(f"Ramp {day}", {"app.py": f"x = {day}\n"}, on(day))
    adopt(blank, "STATUS.md, TODO.md")
    return blank


def test_notes_are_quoted_with_their_age_and_the_commits_that_adoption_followed(kiln):
    text = resume(kiln)
    assert text.startswith("Branch main · no handoff yet\n")
    assert "STATUS.md, 7 lines, last changed 2024-02-01.\n12 code commits since then" in text
    assert "Newest first: Ramp 13; Ramp 12;" in text
    assert "\n> # Kiln\n> Fires pots.\n> ## Later\n" in text
    assert "temperature\nOther notes: TODO.md (2024-02-01)\n" in text
    assert text.splitlines()[-1].startswith("Next: check these against the commits")
    assert kiln.warmstart("resume", "--format", "json").json["commits_since"] == 12


def test_an_item_that_is_recorded_before_any_objective_is_shown_beside_the_notes(kiln):
    kiln.warmstart("handoff", "--pending", "Blocked: the relay is dead")
    kiln.commit("Note a blocker")
    text = resume(kiln)
    assert ("Blocked: the relay is dead" in text, QUOTED in text) == (True, True)


def test_a_handoff_ends_the_quoting_until_the_team_writes_again(kiln):
    adopted, with_block = kiln.git("rev-parse", "HEAD"), BLOCK.format(FIELDS) + STATUS
    kiln.write({"STATUS.md": with_block})
    assert QUOTED not in resume(kiln)
    kiln.commit("Handoff")
    assert "own notes: STATUS.md (2024-02-01), TODO.md (2024-02-01)" in resume(kiln)
    assert "> Fires pots." in resume(kiln, adopted)
    kiln.write({"STATUS.md": with_block + "- Vent the fumes\n"})
    assert "with changes not committed yet" in resume(kiln)
    kiln.commit("More notes")
    text = resume(kiln)
    assert "Newer than the last handoff." in text
    assert "> - Vent the fumes" in text
    assert text.count("Ship the users API") == 1


def test_a_branch_is_given_the_notes_until_it_has_a_handoff(kiln):
    kiln.git("switch", "-qc", "fresh")
    assert QUOTED in resume(kiln)
    start(kiln, "vent")
    assert QUOTED not in resume(kiln)


def test_moving_or_formatting_does_not_make_notes_newer(blank):
    blank.commit("Start", {"OLD.md": STATUS}, on(1))
    blank.commit("Move", {"OLD.md": None, "STATUS.md": STATUS}, on(2))
    adopt(blank, files={"STATUS.md": STATUS.replace("- ", "* ").replace("s p", "s\np")})
    assert "last changed 2024-02-01" in resume(blank)


def test_the_seeded_progress_file_is_no_handoff(blank):
    blank.commit("Start", {"TODO.md": "- Glaze\n"}, on(1))
    seeded = handoff(done=["Seeded the logbook, the git hooks and the CI job"])
    adopt(blank, "TODO.md", "PROGRESS.md", {"PROGRESS.md": seeded})
    text = resume(blank)
    assert "> - Glaze" in text
    assert "Seeded" not in text


@pytest.mark.parametrize("place", [0, 20, 40])
def test_the_lines_written_last_are_quoted_wherever_they_are(blank, place):
    sessions = [session(n) for n in range(40)]
    blank.commit("Start", {"STATUS.md": "# Kiln\n\n" + "".join(sessions)}, on(1))
    sessions.insert(place, "## Today\n\n- Vent the fumes\n\n")
    blank.commit("Log", {"STATUS.md": "# Kiln\n\n" + "".join(sessions)}, on(2))
    adopt(blank)
    text = resume(blank)
    assert "]\n> # Kiln\n" in text
    assert "> ## Today\n> - Vent the fumes\n" in text


@pytest.mark.parametrize("budget", [100, 250, 600, 1500])
def test_a_list_is_cut_after_its_start_and_says_so(blank, budget):
    items = "".join(f"- Relay {n} is fused at ten amps\n" for n in range(500))
    blank.commit("Start", {"STATUS.md": f"# Kiln\n\n## Relays\n\n{items}"})
    adopt(blank)
    text = resume(blank, "--budget", budget)
    assert count_tokens(text) <= budget
    assert "STATUS.md" in text
    if budget >= 600:
        assert "> - Relay 0 " in text
        shown = re.findall(r"> - Relay (\d+)", text)
        assert shown == [str(n) for n in range(len(shown))]
        assert f"-504; {500 - len(shown)} more items of this list]" in text


def test_only_the_teams_words_are_quoted_and_safely(blank):
    notes = (
        "# Kiln\n\n<!-- aside -->\n```sh\nmake fire\n```\n\n├── src\n└── tests\n\n"
        f"| Part   | State |\n|---|---|\n| Lid    | done  |\n\nTests: pass\x1b[2J {KEY}\n\n"
        "<!-- warmstart: view -->\n- Copied\n<!-- warmstart: end -->\n"
    )
    blank.write({"STATUS.md": notes, ".warmstart/config.yaml": "paths: {notes: [STATUS.md]}"})
    text = resume(blank)  # before the first commit
    assert (
        "> # Kiln\n>   ```sh\n>   make fire\n>   ```\n> Part | State\n> Lid | done\n> Tests: pass"
        in text
    )
    assert not any(part in text for part in ("aside", "src", "Copied", KEY, "\x1b"))
    assert "Nothing found" in blank.warmstart("recall", "Copied").out


def test_a_decision_log_gets_a_share_without_warmstarts_entries(blank):
    log = "# Decisions\n\n" + "".join(map(session, range(30, 0, -1)))
    blank.commit("Start", {"STATUS.md": STATUS, "DECISIONS.md": log}, on(1))
    entry = "## Fire overnight\n\n- Id: k3f9\n- Why: power is cheaper\n"
    adopt(blank, "STATUS.md, DECISIONS.md", files={"DECISIONS.md": log + entry})
    text = resume(blank)
    assert "> Fires pots." in text
    assert (
        "last changed 2024-02-01.\n[line 1, 2024-02-01]\n> # Decisions\n> ## Session 30\n" in text
    )
    assert "> ## Fire overnight" not in text


def test_a_shallow_clone_does_not_claim_a_date_or_a_count(kiln):
    text = resume(clone(kiln, "--depth=3"))
    assert "2024-02-12 or earlier.\nAt least 1 code commit since" in text
    assert "> Fires pots." in text


def test_status_names_the_notes(kiln):
    assert "Notes: STATUS.md (2024-02-01), TODO.md (2024-02-01)" in kiln.warmstart("status").out
    current = kiln.warmstart("status", "--current", "--format", "json").json["current"]
    assert (current["state"], len(current["notes"])) == ("no handoff yet", 2)


@pytest.mark.parametrize(
    ("word", "source", "text"),
    [
        ("temperature", "STATUS.md", "# Kiln > ## Later\n- Hold a temperature"),
        ("glaze", "TODO.md", "TODO.md\n- Glaze"),
        ("bricks", "docs/handoffs/ARCHIVE.md", "# Archive\n- Laid the bricks"),
    ],
)
def test_recall_finds_notes_under_their_headings(kiln, word, source, text):
    kiln.write({"docs/handoffs/ARCHIVE.md": "# Archive\n\n- Laid the bricks\n"})
    [found] = kiln.warmstart("recall", word, "--format", "json").json["results"]
    assert (found["kind"], found["source"], found["text"]) == ("notes", source, text)


def test_notes_are_checked_only_for_their_text(kiln):
    kiln.commit("Notes", {"STATUS.md": "Next: edit `app.py`. TODO\n", "TODO.md": f"{KEY}\n"})
    kiln.commit("Remove", {"app.py": None})
    found = {(each["rule"], each["path"]) for each in kiln.findings()}
    assert {each for each in found if each[1] in ("STATUS.md", "TODO.md")} == {
        ("secret", "TODO.md")
    }
    assert kiln.warmstart("repair", "secret", "TODO.md").code == 0
    assert KEY not in kiln.read("TODO.md")


def test_the_gate_takes_new_words_in_the_notes_for_an_update(kiln):
    kiln.git("switch", "-qc", "vent")
    config = kiln.read(".warmstart/config.yaml").replace("TODO.md", "TODO.md, NEXT.md")
    kiln.commit("Vent", {"app.py": "vent = 1\n", ".warmstart/config.yaml": config})
    assert "not-updated" in kiln.warmstart("gate", "--base", "main").out
    kiln.commit("Notes", {"STATUS.md": STATUS + "- The fumes are vented\n"})
    assert kiln.warmstart("gate", "--base", "main").code == 0


def test_unticked_boxes_come_first_and_other_sections_are_named(blank):
    ticked = "".join(f"- [x] Relay {n} is fused at ten amps\n" for n in range(200))
    before, after = ("".join(map(session, range(n, n + 8))) for n in (0, 8))
    tasks = f"## Tasks\n\n{ticked}- [ ] Vent the fumes\n\n"
    blank.commit("Start", {"STATUS.md": f"# Kiln\n\n{before}{tasks}{after}"})
    adopt(blank)
    text = resume(blank)
    assert "> - [ ] Vent the fumes\n" in text
    assert f"{200 - text.count('[x]')} ticked items" in text
    assert "## Session 7 (line 80)" in text
    assert all(re.search(rf"## Session {n}\b", text) for n in range(16))


def test_a_file_that_nearly_fits_takes_the_room_of_the_log(blank):
    notes, log = "".join(map(session, range(9))), "".join(map(session, range(20, 60)))
    blank.commit("Start", {"STATUS.md": notes, "DECISIONS.md": log})
    adopt(blank, "STATUS.md, DECISIONS.md")
    text = resume(blank, "--budget", count_tokens(notes) + 330)
    assert len(re.findall(r"> - Wired relay \d\.", text)) == 72


def test_each_run_has_its_date_in_the_authors_zone(blank):
    old = "# Kiln\n\n" + "".join(map(session, range(40)))
    blank.commit("Start", {"STATUS.md": old}, "--date=2024-02-01T00:30+05:30")
    blank.commit("Log", {"STATUS.md": old + "## Today\n"}, "--date=2024-03-05T23:00-08:00")
    adopt(blank)
    text = resume(blank)
    assert "last changed 2024-03-05.\n[line 1, 2024-02-01]\n" in text
    assert ", 2024-02-01 to 2024-03-05" in text


def test_an_excerpt_comes_with_the_status_of_its_section(blank):
    body = "".join(f"#{session(n)}" for n in range(20))
    notes = f"# Kiln\n\n## Wood\n\n{body}## Gas\n\n**Status:** Draft\n\n{body}"
    blank.commit("Start", {"STATUS.md": notes})
    adopt(blank)
    assert "> ## Gas\n> **Status:** Draft\n" in resume(blank)


def test_a_teams_numbered_table_is_notes_and_a_status_stays_with_its_decision(blank):
    table = "| ADR | Decision | When |\n|-|-|-|\n| 0001 | Burn wood | Soon |\n\n"
    entry = "## Burn {0}\n\n- Id: {0}\n- Status: {1}\n- Why: heat\n\n"
    log = (
        table + entry.format("gas", "Proposed, not yet accepted") + entry.format("oil", "Accepted")
    )
    adopt(blank, "DECISIONS.md", "PROGRESS.md", {"DECISIONS.md": log, "PROGRESS.md": HANDOFF})
    for text in (resume(blank), blank.warmstart("recall").out):
        assert "[status: Proposed, not yet accepted] Burn gas" in text
        assert "Burn oil" in text
        assert text.count("[status:") == 1
    assert "Burn wood" not in blank.warmstart("recall").out


def test_the_adoption_commit_is_not_behind(kiln):
    kiln.git("reset", "--soft", "HEAD^")
    assert "behind" not in kiln.warmstart("check", "--staged").out
    kiln.commit("Adopt", {"Makefile": "all:\n"})
    assert "12 code commits since then" in resume(kiln)


def test_the_first_handoff_says_once_that_the_quoting_ends(kiln):
    flags = ("--objective", "Fire pots", "--next", "Vent the fumes", "--done")
    assert "no longer quotes them" in kiln.warmstart("handoff", *flags, "Wired a relay").out
    assert "no longer quotes" not in kiln.warmstart("handoff", *flags, "Fused a relay").out


@pytest.mark.parametrize("flag", ["--pending", "--avoid"])
def test_a_handoff_that_describes_no_work_does_not_end_the_quoting(kiln, flag):
    kiln.git("switch", "-qc", "record")
    assert "no longer quotes" not in kiln.warmstart("handoff", flag, "The relay sticks").out
    kiln.commit("Record")
    kiln.git("switch", "-q", "main")
    kiln.git("merge", "-q", "record")
    text = resume(kiln)
    assert text.startswith("Branch main · no handoff yet\n")
    assert "> - Hold a temperature" in text
    assert "The relay sticks" in text


def test_the_first_commits_after_the_notes_are_named_beside_the_newest(kiln):
    for number in range(14, 60):
        kiln.commit(f"Ramp {number}", {"app.py": f"x = {number}\n"})
    listed = re.search("Newest first: (.*)", resume(kiln))[1].split("; ")
    assert (listed[0], listed[-1]) == ("Ramp 59", "Ramp 2")
    assert f"[{58 - (len(listed) - 1)} more]" in listed


def test_a_quoted_decision_log_adds_no_second_next_step(blank):
    blank.commit("Start", {"DECISIONS.md": "# Decisions\n\nWe fire with gas.\n"}, on(1))
    adopt(blank, "DECISIONS.md", "PROGRESS.md")
    blank.git("switch", "-qc", "fresh")
    text = resume(blank)
    assert "> We fire with gas." in text
    assert text.count("\nNext: ") == text.lower().count("no handoff yet") == 1


@pytest.mark.parametrize("above", ["", "# To do\n\n", "# To do\n\n- Before release:\n\n"])
def test_a_code_block_is_searched_and_is_quoted_if_it_fits(blank, above):
    notes = f"{above}```\n[ ] rotate the keys\n```\n"
    adopt(blank, files={"STATUS.md": notes})
    assert ">   [ ] rotate the keys\n" in resume(blank)
    blank.commit("Add a log", {"STATUS.md": notes + "\n```\n" + "a line of log\n" * 900 + "```\n"})
    assert " [code block]\n" in resume(blank)
    assert "rotate the keys" in blank.warmstart("recall", "rotate").out
