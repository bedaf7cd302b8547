"""What needs no handoff, and what only looks as if it did not."""

import json

import pytest

from support.branches import CONFIG, code, hand_off, land, switch
from support.project import HANDOFF, HOOK_CONFIG

WAIVER = "Fix a typo\n\nHandoff: none (a typo)"


def judge(project, before, after):
    project.commit("Prepare", before)
    switch(project, "topic")
    project.commit("Change", after)
    return project.warmstart("gate", "--base", "main")


MANIFESTS = {
    "package.json": '{"name":"x","version":"@","dependencies":{"a":"^DEP"}}',
    "pyproject.toml": '[project]\nversion = "@"\ndependencies = ["a>=DEP"]\n',
    "crates/a/Cargo.toml": '[package]\nversion = "@"\n[dependencies.a]\nversion = "DEP"\n',
    "Cargo.toml": '[workspace]\npackage.version = "@"\ndependencies.a = { version = "DEP" }\n',
    "pom.xml": "<version>@</version>\n<dependency>\n<version>DEP</version>\n</dependency>\n",
    "build.gradle": "plugins {\n  id 'a' version 'DEP'\n}\nversion '@'\n",
    "a/a.csproj": '<Version>@</Version>\n<PackageReference Include="a" Version="DEP" />\n',
    "Chart.yaml": "version: @\ndependencies:\n  - name: a\n    version: DEP\n",
    "lib/a/version.rb": 'VERSION = "@"\nMIN_SERVER_VERSION = "DEP"\n',
    "a/__init__.py": '__version__: str = "@"\nTIMEOUT = DEP\n',
    "CMakeLists.txt": "cmake_minimum_required(VERSION DEP)\nproject(a VERSION @)\n",
}


def manifest(path, version, dependency="3.1"):
    return {path: MANIFESTS[path].replace("@", version).replace("DEP", dependency)}


@pytest.mark.parametrize("path", MANIFESTS)
def test_a_version_bump_passes_until_something_else_changes_beside_it(project, path):
    result = judge(project, manifest(path, "1.0.0"), manifest(path, "1.1.0-rc.1"))
    assert "only a version bump" in result.text
    project.commit("Change more", manifest(path, "1.1.0", "3.2"))
    assert project.warmstart("gate").code == 1


@pytest.mark.parametrize(
    ("path", "text", "exit_code"),
    [
        ("web/package.json", '{"dependencies": {"x": "^@"}}', 0),
        ("cli.go", 'const AppVersion = "@"\n', 0),
        ("client.py", 'if version >= "@":\n', 1),
        ("client.py", 'if version == "@":\n', 1),
        ("client.py", 'OLDEST = "@"\n', 1),
    ],
)
def test_the_released_number_may_be_repeated_but_not_in_logic(project, path, text, exit_code):
    files = ({"VERSION": number, path: text.replace("@", number)} for number in ("1.0.0", "2.0.0"))
    assert judge(project, *files).code == exit_code


@pytest.mark.parametrize(
    ("path", "text", "exit_code"),
    [
        ("app/build.gradle", 'versionCode @\nversionName "@.0.0"\n', 0),
        ("CITATION.cff", "version: @.0.0\ndate-released: '2026-01-0@'\n", 0),
        ("CHANGES.txt", "Release @ is out\n", 0),
        ("app/build.gradle", 'minSdk 2@\nversionName "@.0.0"\n', 1),
        ("billing.py", 'date = "2026-01-0@"\n', 1),
    ],
)
def test_a_release_may_set_its_build_number_date_and_notes(project, path, text, exit_code):
    files = ({"VERSION": f"{number}.0.0", path: text.replace("@", number)} for number in "12")
    assert judge(project, *files).code == exit_code


@pytest.mark.parametrize(
    ("old", "new", "exit_code"),
    [('"v1"', "0a1b2c3  # frozen: v2", 0), ("id: check-logbook", "id: other", 1)],
)
def test_only_the_pins_of_hooks_may_change(project, old, new, exit_code):
    changed = {".pre-commit-config.yaml": HOOK_CONFIG.replace(old, new)}
    assert judge(project, {}, changed).code == exit_code


@pytest.mark.parametrize(
    ("more", "exit_code"),
    [
        ({CONFIG: "base_branches: [main]\npaths:\n  memory: docs/memory.jsonl\n"}, 0),
        ({CONFIG: "base_branches: [main]\nmax_drift: 99\n"}, 1),
        ({".github/workflows/deploy.yml": "x"}, 1),
        ({"app.py": "x"}, 1),
    ],
)
def test_an_update_covers_only_the_wiring(project, more, exit_code):
    paths = (".warmstart/answers.yml", ".github/workflows/warmstart.yml", ".claude/settings.json")
    assert judge(project, {}, dict.fromkeys(paths, "{}") | more).code == exit_code


@pytest.mark.parametrize(
    ("author", "exit_code"),
    [
        ("acme-renovate[bot] <a@example.com>", 0),
        ("renovate-bot <a@example.com>", 0),
        ("svc-renovate-ci <a@example.com>", 0),
        ("renovate-runner <a@example.com>", 0),
        ("Dependencies <renovate@example.com>", 0),
        ("test <test@renovate-robotics.example>", 1),
        ("acme-agent[bot] <a@example.com>", 1),
    ],
)
def test_a_self_hosted_renovate_is_exempt(project, author, exit_code):
    switch(project, "topic")
    project.commit("Update a", {"requirements.txt": "a==2"}, "--author", author)
    assert project.warmstart("gate").code == exit_code


@pytest.mark.parametrize("how", ["squash", "rebase"])
@pytest.mark.parametrize("options", [(), ("-x",)])
def test_a_backport_passes_with_its_handoff_until_it_adds_code(project, how, options):
    project.commit("Configure", {CONFIG: 'base_branches: [main, "release/*"]\n'})
    project.git("branch", "release/1")
    switch(project, "fix")
    code(project)
    hand_off(project)
    switch(project, "main")
    start = project.commit("Move on", {"other.py": "x"})
    land(project, "fix", how)
    switch(project, "backport", "release/1")
    project.git("cherry-pick", *options, f"{start}..main")
    assert project.warmstart("gate", "--base", "release/1").code == 0
    code(project, 1, "new.py")
    assert project.warmstart("gate", "--base", "release/1").code == 1


def test_the_handoff_of_a_deleted_parent_does_not_cover_a_teammates_code(project):
    switch(project, "parent")
    code(project)
    hand_off(project)
    switch(project, "child")
    project.git("branch", "-D", "parent")
    assert project.warmstart("gate").code == 0
    project.commit("Add more", {"more.py": "x"}, "--author", "other <other@example.com>")
    assert "no handoff of its own" in project.warmstart("gate").text


@pytest.mark.parametrize("how", ["squash", "rebase"])
@pytest.mark.parametrize("merges_main", [False, True])
def test_a_waiver_ends_when_it_lands(project, how, merges_main):
    middle = "\n1\n2\n3\n4\n"
    project.commit("Prepare", {"app.py": f"a{middle}z\n"})
    switch(project, "topic")
    project.commit("Fix it", {"app.py": f"b{middle}z\n"})
    project.commit(WAIVER, {"app.py": f"c{middle}z\n"})
    switch(project, "main")
    project.commit("Move on", {"app.py": f"a{middle}y\n"})
    assert "was waived" in project.warmstart("gate", "--head", "topic").text
    land(project, "topic", how)
    switch(project, "topic")
    if merges_main:
        project.git("merge", "-q", "--no-edit", "main")
    code(project, 1, "app.py")
    result = project.warmstart("gate")
    assert (result.code, "code has changed since" in result.text) == (1, True)
    project.commit("Waive\n\nHandoff: none (another typo)")
    assert "another typo" in project.warmstart("gate").text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        *((f"Handoff: none{sign}a typo", "waived: a typo") for sign in (" - ", ": ", "—", " -- ")),
        ("Handoff: none", "needs a reason"),
        ("Handoff: none - <reason>", "needs a reason"),
        ("Handoff: none because of a typo", "a line of its own"),
        ("- **Handoff:** none (a typo)", "a line of its own"),
        ("```\nHandoff: none (a typo)\n```", "code fence"),
    ],
)
def test_a_waiver_is_accepted_or_its_refusal_explained(project, line, said):
    switch(project, "topic")
    project.commit(f"Change\n\n{line}", {"feature.py": "x"})
    result = project.warmstart("gate")
    assert (said in result.text, result.code) == (True, 0 if "waived" in said else 1)


@pytest.mark.parametrize(
    ("text", "notes"),
    [(HANDOFF, "[]"), ("# Notes\n\nThe parser is half done.\n", "[PROGRESS.md]")],
    ids=["standard", "notes"],
)
@pytest.mark.parametrize(
    ("line", "is_news"),
    [
        ("Last updated: 2027-01-04", False),
        ("\n_Updated on Monday, 4 January 2027 at 10:00 UTC by test_", False),
        ("\n**Zuletzt geändert:** 04.01.2027", False),
        ("\n最后更新 2027年1月4日", False),
        ("Last updated: 2027-01-04 (Claude Code)", False),
        ("- 2027-01-04: Added cursors", True),
        ("- 2027-01-04 (added cursors)", True),
    ],
)
def test_a_date_alone_is_no_update(project, text, notes, line, is_news):
    before = {CONFIG: f"{project.read(CONFIG)}paths:\n  notes: {notes}\n", "PROGRESS.md": text}
    changed = {"PROGRESS.md": f"{text}{line}\n", "app.py": "x"}
    assert ("not-updated" not in judge(project, before, changed).text) == is_news


def test_a_closed_pull_request_is_skipped_although_its_commits_are_gone(
    project, tmp_path, monkeypatch
):
    side = {"ref": "gone", "sha": "1" * 40}
    event = {"pull_request": {"state": "closed", "base": side, "head": side}}
    (tmp_path / "event").write_text(json.dumps(event))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    result = project.warmstart("gate")
    assert (result.code, "closed" in result.text) == (0, True)
