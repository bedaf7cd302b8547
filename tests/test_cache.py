"""The cache of parsed files."""

import errno
import os
import sys

import pytest

from support.briefing import decision, path_of
from support.source import copy_parts
from warmstart.cache import Cache
from warmstart.format import document
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook

BEFORE, AFTER = {"Use red", "Use SQL"}, {"Use tan", "Use SQL"}


def test_a_change_to_any_file_of_the_package_empties_the_cache(project, tmp_path, monkeypatch):
    source = copy_parts(tmp_path / "source", ["hooks"]) / "hooks"
    monkeypatch.setenv("PYTHONPATH", str(source))
    project.write({"PROGRESS.md": project.read("PROGRESS.md").replace("## Next", "## Wibble")})
    check = (sys.executable, "-m", "warmstart", "check")
    assert "missing-field" in project.run(*check).text

    (vocabulary,) = source.rglob("vocabulary.txt")
    vocabulary.write_text(vocabulary.read_text("utf-8").replace("next steps", "wibble"), "utf-8")
    assert "missing-field" not in project.run(*check).text


def test_the_cache_prunes_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("warmstart.cache._MAX_FILES", 10)
    monkeypatch.setattr("warmstart.cache._code_version", lambda: "")  # the same names in each run
    for number in range(1000):
        Cache(tmp_path).get_or_compute("other", str(number), list)
    assert len(os.listdir(tmp_path)) < 900


def test_pruning_spares_an_old_entry_that_is_still_in_use(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    for name in ("landed", "forgotten", "unused"):
        cache.get_or_compute("handoff", name, lambda: "parsed")
    for file in tmp_path.iterdir():
        os.utime(file, (1, 1))
    cache.get_or_compute("handoff", "landed", lambda: "parsed again")

    monkeypatch.setattr("warmstart.cache._MAX_FILES", 1)
    cache.prune()
    assert [cache.get("handoff", name) for name in ("landed", "unused")] == ["parsed", None]


def computed_by_a_run(folder, keys):
    """Return the keys that a new process would find no row for."""
    cache = Cache(folder)
    table, computed = cache.table("rows", str.upper), []
    for key in map(str, keys):
        assert table.get_or_compute(key, lambda k: computed.append(k) or k, key) == key.upper()
    cache.save(table)
    return computed


def test_a_table_keeps_what_is_in_use_and_stops_growing(tmp_path):
    landed = range(500)
    assert len(computed_by_a_run(tmp_path, landed)) == 500
    assert computed_by_a_run(tmp_path, ["of an old commit"]) == ["of an old commit"]
    for run in range(30):
        edits = [f"edit {run} {n}" for n in range(50)]
        assert computed_by_a_run(tmp_path, [*landed, *edits]) == edits
    assert computed_by_a_run(tmp_path, ["edit 28 0", "edit 0 0"]) == ["edit 0 0"]


def titles(project):
    """Return the decisions as a new process would find them, on disk and in the last commit."""
    state = WorkState(open_logbook(Repo.find(project.path)))
    return [titles_in(each) for each in (state, state.at(state.repo.head))]


def titles_in(state):
    return {each.title for each, _ in state.decisions_on(["app.py"])}


@pytest.fixture(params=["handoff", "log"])
def decided(request, project):
    """Commit two decisions, cache them, and return the file that has them."""
    level = 2 if request.param == "log" else 3
    text = "".join(decision(t[-3:], t, level=level, applies_to="`*.py`") for t in sorted(BEFORE))
    path = "DECISIONS.md" if request.param == "log" else path_of("landed")
    project.commit("Decide", {path: f"# Log\n\n{'## Decisions' * (level == 3)}\n{text}"})
    assert titles(project) == [BEFORE, BEFORE]
    return project.path / path


def edit_unseen(file):
    """Edit a file, and leave its size and its time as they were."""
    before = file.stat()
    file.write_text(file.read_text().replace("red", "tan"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edit_of_the_same_size_at_the_same_time_is_seen(project, decided):
    edit_unseen(decided)
    assert titles(project) == [AFTER, BEFORE]


def test_a_staged_edit_is_seen(project, decided):
    def staged():
        repo = Repo.find(project.path)
        return titles_in(WorkState(open_logbook(repo, Index(repo))))

    assert staged() == BEFORE
    project.write({decided: decided.read_text().replace("red", "tan") + "\n"})
    assert staged() == BEFORE
    project.git("add", "-A")
    assert staged() == AFTER
    project.git("rm", "-qf", decided)
    assert staged() == set()


def test_a_switch_of_branches_is_seen(project, decided):
    project.git("switch", "-qc", "other")
    project.commit("Change", {decided: decided.read_text().replace("red", "tan")})
    assert titles(project) == [AFTER, AFTER]
    project.git("switch", "-q", "-")
    assert titles(project) == [BEFORE, BEFORE]


def test_an_edit_behind_a_link_is_seen(project, decided):
    real = decided.rename(project.path / "real.md")
    decided.symlink_to(os.path.relpath(real, decided.parent))
    project.commit("Link")
    assert titles(project) == [BEFORE, BEFORE]
    project.commit("Change", {"real.md": real.read_text().replace("red", "tan")})
    assert titles(project) == [AFTER, AFTER]


def test_a_cache_file_with_changed_words_is_not_believed(project, decided):
    files = [f for f in project.path.glob(".git/warmstart/cache/*") if b"Use red" in f.read_bytes()]
    assert files
    for file in files:
        file.write_bytes(file.read_bytes().replace(b"Use red", b"Use tan"))
    assert titles(project) == [BEFORE, BEFORE]


def test_a_cache_that_cannot_be_written_gives_no_old_answer(project, decided, monkeypatch):
    def refuse(path, *args, **options):
        raise OSError(errno.EROFS, "Read-only file system", path)

    for name in ("makedirs", "utime"):  # file modes would not stop root
        monkeypatch.setattr(os, name, refuse)
    decided.write_text(decided.read_text().replace("red", "tan"))
    assert titles(project) == titles(project) == [AFTER, BEFORE]


def test_only_what_has_changed_is_parsed_again(project, decided, monkeypatch):
    project.commit("Land", {path_of("other"): "# Other\n"})
    titles(project)
    parsed, parse = [], document._parse_blocks
    monkeypatch.setattr(document, "_parse_blocks", lambda x: parsed.append(x) or parse(x))
    document.parse_document.cache_clear()
    edit_unseen(decided)
    titles(project)
    (lines,) = parsed
    assert ("## Use SQL" in lines, "## Use tan" in lines) == (False, decided.name == "DECISIONS.md")
