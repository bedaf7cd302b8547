"""Test `warmstart handoff`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.branches import CONFIG, code, fields, hand_off, land, logbook, open_items, switch
from support.project import HANDOFF
from support.secrets import GITHUB_TOKEN
from warmstart.handoff.write import compose_objective
from warmstart.logbook.changed_files import MAX_LISTED_FILES, format_file_list, is_file_list

FAILING = "printf '1..2\\nok 1 - lists\\nnot ok 2 - pages\\n'; exit 1\n"


@pytest.fixture
def feature(project):
    switch(project, "feature/Pagination")
    code(project)
    return project


def test_three_flags_make_a_complete_handoff(feature):
    feature.write({"src/new.py": "x"})
    flags = ("--objective", "Paginate", "--done", "Cursors", "--next", "Last page")
    written = feature.warmstart("handoff", *flags, "--format", "json", cwd="src").json
    assert "-feature-pagination-" in written["path"]
    assert fields(feature, written["path"]) == {
        "objective": ["Paginate"],
        "done": ["Cursors"],
        "pending": ["None"],
        "decisions": ["None"],
        "files": ["`feature.py`, `src/new.py`"],
        "verification": ["Not run"],
        "next": ["Last page"],
    }
    assert feature.warmstart("check").code == 0


def test_done_appends_next_replaces_and_pending_stays(feature):
    path = hand_off(feature, "Cursors", "--pending", "A 500")
    feature.warmstart(
        "handoff", "--done", "Limits", "--done", "Cursors", "--next", "A", "--next", "B"
    )
    found = fields(feature, path)
    assert (found["done"], found["pending"]) == (["Cursors", "Limits"], ["A 500"])
    assert found["next"] == ["A", "B"]


def test_saying_the_same_again_changes_nothing(feature):
    path = hand_off(feature)
    code(feature)
    before = feature.read(path)
    assert "up to date" in feature.warmstart("handoff", "--done", "Cursor parsing").out
    assert feature.read(path) == before


def test_it_says_what_is_still_missing(feature):
    assert "--objective, --next" in feature.warmstart("handoff", "--done", "Cursors").out


@pytest.mark.parametrize(
    ("old", "parts", "new"),
    [
        ("", ("Page", "#1", "it passes"), "Page (#1). Exit: it passes"),
        ("Page. Exit: a", ("", "", "b"), "Page. Exit: b"),
        ("Page. Exit: a", ("", "#1", ""), "Page (#1). Exit: a"),
        ("Page (#1). Exit: a", ("", "#1", ""), "Page (#1). Exit: a"),
        ("Page. Exit: a", ("Page", "", ""), "Page. Exit: a"),
        ("Page. Exit: a", ("Sort", "", ""), "Sort"),
    ],
)
def test_the_parts_of_an_objective(old, parts, new):
    assert compose_objective(old, *parts) == new


def test_other_bytes_stay_as_they_were(project):
    text = f"{HANDOFF}\n## Notes\nMine,   all mine <!-- too -->".replace("\n", "\r\n")
    project.commit("Annotate", {"PROGRESS.md": f"\ufeff{text}"})
    project.warmstart("handoff", "--done", "Cursors")
    assert project.read("PROGRESS.md") == "\ufeff" + text.replace(
        "skeleton", "skeleton\r\n- Cursors"
    )


def test_the_authors_words_in_the_tools_fields_stay(project):
    text = HANDOFF.replace("`app.py`", "- `app.py` holds the routes")
    project.write({"PROGRESS.md": text.replace("Not run", "Tried by hand"), "new.py": "x"})
    for _ in range(2):
        project.warmstart("verify")
        project.warmstart("handoff")
    found = fields(project, "PROGRESS.md")
    assert found["files"] == ["`app.py` holds the routes", "`new.py`"]
    assert [text[:24] for text in found["verification"]] == [
        "Tried by hand",
        "`./init.sh test`: pass, ",
    ]


def test_an_adopted_file_keeps_its_prompts_and_is_not_nagged(project):
    lenient = "per_file: {PROGRESS.md: {placeholder: warning, missing-field: warning}}"
    text = HANDOFF.replace("None", "(add anything that is broken)", 1).partition("## Next")[0]
    project.commit("Adopt", {".warmstart/config.yaml": lenient, "PROGRESS.md": text})
    assert project.warmstart("handoff", "--done", "Cursors").out == "Wrote PROGRESS.md\n"
    assert "(add anything that is broken)" in project.read("PROGRESS.md")


def test_what_is_ticked_off_is_kept_but_is_no_longer_to_do(project):
    text = HANDOFF.replace("None", "- [x] Fix the build\n- [ ] Ask about paging", 1)
    project.write({"PROGRESS.md": text.replace("1. Add", "1. [x] Lay out the app\n2. [ ] Add")})
    project.warmstart("handoff", "--done", "Cursors")
    assert "- [x] Fix the build" in project.read("PROGRESS.md")
    assert open_items(project) == ["Ask about paging"]
    assert "Next: 1. Add the `GET /users` route" in project.warmstart("resume").out


def test_failing_tests_are_pending_until_they_pass(feature):
    passing = feature.read("tests.sh")
    feature.write({"tests.sh": FAILING})
    feature.warmstart("verify")
    path = hand_off(feature, "Cursors", "--pending", "A question")
    assert fields(feature, path)["pending"] == ["A question", "Failing test: `pages`"]
    land(feature, "feature/Pagination")
    switch(feature, "repair")
    feature.write({"tests.sh": passing})
    feature.warmstart("verify")
    hand_off(feature, "Repaired")
    assert open_items(feature) == ["A question"]


def test_an_item_is_closed_from_the_closers_own_file(feature):
    first = hand_off(feature, "Cursors", "--pending", "Empty page", "--pending", "Slow page")
    land(feature, "feature/Pagination")
    switch(feature, "second")
    hand_off(feature, "Fixed", "--closes", "empty", "--pending", "Mine")
    hand_off(feature, "Fixed", "--closes", "mine")
    assert open_items(feature) == ["Slow page"]
    assert first not in feature.git("diff", "--name-only", "main")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--closes", "pag"), "part of a word in 2 open items"),
        (("--closes", "nothing like it"), "--closes 'Empty page'"),
        (("--done", " "), "--done is empty"),
        (("--next", "TODO"), "placeholder"),
        (("--file", "app.py"), "not a handoff file"),
        (("--out", "inside.md"), "inside the repository"),
        (("--from", "absent.jsonl"), "absent.jsonl"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(project, flags, message):
    hand_off(project, "Cursors", "--pending", "Empty page", "--pending", "Slow page")
    result = project.warmstart("handoff", "--done", "More", *flags)
    assert (result.code, message in result.err) == (2, True), result.text
    assert project.git("status", "--porcelain") == ""


def test_secrets_and_hidden_text_are_not_written(project):
    project.warmstart("handoff", "--done", f"Set {GITHUB_TOKEN} \u202eup\x1b[2J \udcff")
    assert GITHUB_TOKEN not in project.read("PROGRESS.md")
    assert project.warmstart("check").code == 0


def test_out_writes_a_self_contained_copy_and_nothing_else(project, tmp_path):
    project.warmstart("decide", "Use cursors", "--why", "rows move", "--applies-to", "feature.*")
    project.warmstart("decide", "Use tabs", "--why", "taste", "--applies-to", "Makefile")
    hand_off(project, "Start", "--pending", "An old question")
    switch(project, "pagination")
    code(project)
    path = hand_off(project)
    project.write({path: project.read(path).replace("Cursor parsing", GITHUB_TOKEN)})

    def everything():
        return {file: file.read_bytes() for file in project.path.rglob("*") if file.is_file()}

    before = everything()
    for _ in range(2):
        assert (
            project.warmstart("handoff", "--done", "More", "--out", tmp_path / "out.md").code == 0
        )
    assert everything() == before
    text = (tmp_path / "out.md").read_text()
    assert all(part in text for part in ("More", "rows move", "An old question", "`pagination`"))
    assert not any(part in text for part in (GITHUB_TOKEN, "Use tabs"))


def test_out_does_not_overwrite_another_file(project, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert project.warmstart("handoff", "--out", tmp_path / "notes.md").code == 2
    assert (tmp_path / "notes.md").read_text() == "mine"


def test_many_files_are_folded_into_folders():
    paths = ["setup.py", "src/main.py", *(f"src/api/v{n}.py" for n in range(30))]
    assert format_file_list(paths) == "`setup.py`, `src/api/` (30 files), `src/main.py`"


@given(
    st.lists(st.from_regex(r"([abc]/){0,3}[d-z` ,]{0,2}x", fullmatch=True), unique=True, min_size=1)
)
def test_a_listing_is_short_and_is_recognised(paths):
    text = format_file_list(paths)
    assert is_file_list(text)
    assert text.count("x`") <= MAX_LISTED_FILES


@pytest.mark.parametrize(
    ("config", "headings"),
    [
        (
            "field_names: {done: [Ledger, Log], next: [Runway]}",
            ["Objective", "Ledger", "Pending", "Decisions", "Files", "Verification", "Runway"],
        ),
        ("required_fields: [next, objective]", ["Objective", "Done", "Next"]),
        (
            "field_names: {objective: [Ziel], done: [Erledigt], pending: [Offen], next: [Weiter],"
            " decisions: [Warum], files: [Dateien], verification: [Belege]}",
            ["Ziel", "Erledigt", "Offen", "Warum", "Dateien", "Belege", "Weiter"],
        ),
        ("required_fields: []", ["Objective", "Done", "Next"]),
        (
            "required_fields: [objective, files]\nfield_names: {files: [Footprint]}",
            ["Objective", "Done", "Footprint", "Next"],
        ),
    ],
)
def test_a_new_handoff_has_the_configured_fields_and_names(feature, config, headings):
    feature.write({CONFIG: config})
    flags = ("--objective", "Paginate", "--done", "**Next:** cursors", "--next", "Last page")
    written = feature.warmstart("handoff", *flags, "--format", "json").json
    lines = feature.read(written["path"]).splitlines()
    assert [line.removeprefix("## ") for line in lines if line.startswith("## ")] == headings
    handoff = logbook(feature).handoff(written["path"])
    assert (handoff.texts("done"), handoff.texts("next")) == (["**Next:** cursors"], ["Last page"])
    assert feature.warmstart("decide", "Use cursors", "--why", "offsets skip rows").code == 0
    assert feature.warmstart("check").code == 0
