"""`check-handoff` through real commits. Each fix is pasted, with its blanks filled in."""

import re

import pytest

from support.branches import CONFIG, code, fields, filled_in, hand_off, land, paste, switch
from support.project import HANDOFF
from support.secrets import GITHUB_TOKEN

NO_NEXT = HANDOFF.partition("## Next")[0]
LOG = "# Decisions\n\n## Use cursors\n- Id: D1\n- Why: offsets skip rows\n"
CONFLICT = "<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> other\n"


@pytest.fixture
def hooked(project):
    project.commit("Decide", {"DECISIONS.md": LOG})
    project.install_hooks()
    return project


def attempt(project, files, cwd="."):
    project.write(files)
    project.git("add", "-A")
    return project.run("git", "commit", "-m", "Change", cwd=cwd)


def fix_of(result):
    return re.search(r"(?m)^  fix: (.*)", result.text)[1]


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"PROGRESS.md": NO_NEXT}, "PROGRESS.md:1: missing-field: there is no `next` field"),
        ({"PROGRESS.md": f"{NO_NEXT}## Next\n<!-- x -->\n"}, "PROGRESS.md:21: missing-field:"),
        ({"PROGRESS.md": "# Progress\n"}, "PROGRESS.md:1: missing-field:"),
        ({"PROGRESS.md": f"{HANDOFF}2. TODO\n"}, "PROGRESS.md:23: placeholder:"),
        ({"PROGRESS.md": HANDOFF.replace("None", "TBD")}, "PROGRESS.md:10: placeholder:"),
        ({"PROGRESS.md": f"{HANDOFF}\n## Avoid\n...\n"}, "PROGRESS.md:25: placeholder:"),
        ({"docs/handoffs/x y.md": "# Handoff\n"}, "docs/handoffs/x y.md:1: missing-field:"),
        ({"PROGRESS.md": HANDOFF + CONFLICT}, "PROGRESS.md:23: conflict-marker:"),
        ({"DECISIONS.md": f"{LOG}\n## Drop IE\n"}, "DECISIONS.md:7: decision-incomplete:"),
        ({"DECISIONS.md": "# Decisions\n"}, "DECISIONS.md:1: decision-removed:"),
        ({"DECISIONS.md": None}, "DECISIONS.md:1: decision-removed:"),
    ],
)
def test_a_fault_is_refused_and_its_fix_works_from_a_subfolder(hooked, files, start):
    refused = attempt(hooked, {**files, "src/new.py": "x"}, cwd="src")
    assert refused.code == 1
    assert refused.text.startswith(start)
    paste(hooked, filled_in(fix_of(refused)), cwd="src")
    retried = hooked.run("git", "commit", "-m", "Change")
    assert retried.code == 0, retried.text


def test_the_fix_spares_an_edit_that_was_not_staged(hooked):
    refused = attempt(hooked, {"PROGRESS.md": NO_NEXT})
    hooked.write({"PROGRESS.md": f"{NO_NEXT}## Next\n1. My own step\n"})
    paste(hooked, fix_of(refused))
    assert fields(hooked, "PROGRESS.md")["next"] == ["My own step"]


def test_what_is_staged_is_judged_and_not_what_is_on_disk(hooked):
    hooked.write({"PROGRESS.md": NO_NEXT})
    hooked.git("add", "-A")
    hooked.write({"PROGRESS.md": HANDOFF})
    assert hooked.run("git", "commit", "-m", "Change").code == 1
    hooked.write({"PROGRESS.md": f"{HANDOFF}2. Ship\n"})
    hooked.git("add", "-A")
    hooked.write({"PROGRESS.md": NO_NEXT, CONFIG: "nonsense: 1"})
    assert hooked.run("git", "commit", "-m", "Change").code == 0


def test_an_old_fault_blocks_no_other_commit_but_shows_outside_one(hooked):
    hooked.commit("Break it", {"PROGRESS.md": NO_NEXT}, "--no-verify")
    assert attempt(hooked, {"app.py": "x"}).code == 0
    assert hooked.run("warmstart-check-handoff").code == 1


def test_a_merge_is_not_blamed_for_what_it_brings_in(hooked):
    switch(hooked, "pagination")
    code(hooked)
    switch(hooked, "main")
    hooked.commit("Break it", {"PROGRESS.md": NO_NEXT}, "--no-verify")
    switch(hooked, "pagination")
    hooked.git("merge", "--no-commit", "main")
    assert hooked.run("git", "commit", "--no-edit").code == 0


def test_without_a_config_the_hooks_do_nothing(blank):
    blank.install_hooks()
    result = attempt(blank, {"PROGRESS.md": "TODO"})
    assert (result.code, result.err) == (0, "")
    assert blank.git("log", "--format=%B") == "Change"


def test_being_behind_is_a_warning_until_the_handoff_is_staged(project):
    code(project, 6)
    project.install_hooks()
    assert "behind" not in attempt(project, {"README.md": "words"}).text
    warned = attempt(project, {"app.py": "x"})
    assert (warned.code, "PROGRESS.md:1: behind: 6 code commits" in warned.text) == (0, True)
    paste(project, filled_in(fix_of(warned)))
    assert "behind" not in attempt(project, {"app.py": "y"}).text


@pytest.mark.parametrize(
    ("branch", "config", "expected"),
    [
        ("main", "", [True, False]),
        ("main", "rules: {behind: error}", [True, True]),
        ("topic", "", [True, True]),
        ("topic", "gate: {handoff_from: agents}", [False, False]),
    ],
)
def test_a_base_is_warned_once_that_it_is_behind(project, branch, config, expected):
    project.commit("Configure", {CONFIG: f"max_drift: 0\n{config}\n"})
    switch(project, branch)
    for done in ("The first part", "The second part"):
        hand_off(project, done)
        code(project)
        for text, is_warned in zip("ab", expected, strict=True):
            project.write({"app.py": done + text})
            project.git("add", "-A")
            assert ("behind" in project.warmstart("check", "--staged").out) == is_warned
            project.commit("Change")


@pytest.mark.parametrize("text", [NO_NEXT, "# Progress\n", HANDOFF.replace("None", "TBD", 1)])
def test_a_fix_with_its_placeholders_unchanged_is_refused(hooked, text):
    fix = fix_of(attempt(hooked, {"PROGRESS.md": text}))
    assert "only the placeholder" in hooked.run("sh", "-c", fix).err
    assert hooked.read("PROGRESS.md") == text


def test_rewording_a_decision_is_no_removal(hooked):
    edit = LOG.replace("Use cursors", "Page by cursor").replace("skip rows", "are unstable")
    assert attempt(hooked, {"DECISIONS.md": edit}).code == 0


def test_a_branch_may_drop_its_own_decision_until_it_lands(hooked):
    switch(hooked, "pagination")
    path = hand_off(hooked)
    plain = hooked.read(path)
    hooked.warmstart("decide", "Cap the limit", "--why", "memory")
    hooked.commit("Decide")
    assert attempt(hooked, {path: plain}).code == 0
    hooked.git("reset", "-q", "--hard", "HEAD^")
    land(hooked, "pagination")
    assert "decision-removed" in attempt(hooked, {path: plain}).text


def test_a_conflict_in_a_code_fence_is_an_example(hooked):
    text = f"{hooked.read('AGENTS.md')}\nHeading\n=======\n```\n{CONFLICT}```\n"
    assert attempt(hooked, {"AGENTS.md": text}).code == 0


def test_a_file_behind_a_link_is_judged(hooked):
    hooked.git("mv", "AGENTS.md", "CLAUDE.md")
    (hooked.path / "AGENTS.md").symlink_to("CLAUDE.md")
    hooked.commit("Link")
    assert "CLAUDE.md:1: conflict-marker" in attempt(hooked, {"CLAUDE.md": CONFLICT}).text


@pytest.mark.parametrize(
    ("config", "ending", "expected"),
    [
        ("", "2. TODO\n", ["error"]),
        ("rules: {placeholder: warning}", "2. TODO\n", ["warning"]),
        ("rules: {placeholder: off}", "2. TODO\n", []),
        ("per_file: {PROGRESS.md: {placeholder: warning}}", "2. TODO\n", ["warning"]),
        ("per_file: {'docs/**': {placeholder: off}}", "2. TODO\n", ["error"]),
        ("", "2. TODO <!-- warmstart: ignore placeholder -->\n3. TBD\n", ["error"]),
        ("", "<!-- warmstart: ignore secret, placeholder -->\n- TODO\n", []),
        ("", "2. TODO <!-- warmstart: ignore secret -->\n", ["error"]),
    ],
)
def test_severity_comes_from_the_config_and_from_comments(project, config, ending, expected):
    project.write({CONFIG: config, "PROGRESS.md": HANDOFF + ending})
    assert [f["severity"] for f in project.findings() if f["rule"] == "placeholder"] == expected


def test_a_finding_about_a_decision_repeats_no_secret_that_hidden_text_splits(project):
    title = f"Use {GITHUB_TOKEN[:10]}\u202e{GITHUB_TOKEN[10:]}"
    project.write({"DECISIONS.md": f"# Decisions\n\n## {title}\n- Id: D1\n"})
    (found,) = [each for each in project.findings() if each["rule"] == "decision-incomplete"]
    assert GITHUB_TOKEN[10:] not in found["message"] + found["fix"]
