"""Which files a call names: in any argument, in any form, and in any work tree."""

import json

import pytest

from support.briefing import decision
from support.project import Project
from warmstart.text import windows_paths

USERS, CURSORS = "src/api/users.py", "Use cursors"
FILES = {USERS: "LIMIT = 1\n", "src/api/a b.py": "", "web/app.js": "", ".gitignore": ".trees/\n"}


def log(title, paths="src/api/**"):
    entry = decision("d1", title, level=2, applies_to=f"`{paths}`", keeps="`LIMIT`")
    return {"DECISIONS.md": f"# Decisions\n\n{entry}"}


@pytest.fixture
def call(project, hook):
    project.commit("Decide", FILES | log(CURSORS))
    hook("start")

    def send(arguments, tool="mcp__files__inspect", **payload):
        payload = {"cwd": str(project.path), **payload}
        return hook("tool", tool_name=tool, tool_input=arguments, **payload)

    return send


def test_any_argument_that_names_a_file_counts(project, call):
    naming = [
        {"relative_path": USERS},
        {"source": "web/app.js", "destination": USERS},
        {"replacements": [{"filePath": "web/app.js"}, {"filePath": str(project.path / USERS)}]},
        {"targets": ["web/app.js", USERS]},
        {"files": {USERS: "LIMIT = 1\n"}},
        {"textDocument": {"uri": (project.path / "src/api/a b.py").as_uri()}},
        {"server": "files", "arguments": json.dumps({"name": USERS})},
        {"project": "src", "file": "api/users.py"},
        {"location": f"{USERS}:12:4"},
        {"test": f"{USERS}::test_limit"},
        {"path": f"@{USERS}"},
        {"path": r"src\api\users.py"},
        {"code": f"return tools.mcp__files__inspect({json.dumps({'name': USERS})})"},
    ]
    for number, arguments in enumerate(naming):
        assert CURSORS in call(arguments, agent_id=f"a{number}"), arguments
    assert CURSORS in call({"relative_path": USERS}, cwd=str(project.path / "web"))


def test_text_and_missing_files_name_nothing(call):
    for arguments in (
        {"query": f"What is in {USERS}?"},
        {"name": "src/api/missing.py"},
        {"folder": "src/api"},
        {"file": "web/app.js", "old_string": USERS, "newText": USERS},
        {"rows": [[["x" * 300] * 50] * 50], "broken": "{not json", "null": None},
    ):
        assert call(arguments) == "", arguments


def test_powershell_separates_folders_with_backslashes(call):
    commands = [
        r"Get-Content src\api\users.py",
        r"Get-Content -Path .\src\api\users.py | Select-Object -First 5",
        r"type 'src\api\a b.py'",
        r"Set-Location src\api; cat users.py",
        r"git -C src\api diff users.py",
        r"Select-String LIMIT src\api\*.py",
    ]
    for number, command in enumerate(commands):
        assert CURSORS in call({"command": command}, "PowerShell", agent_id=f"a{number}"), command


@pytest.mark.parametrize(
    ("given", "native"),
    [
        ("/c/app/a.py", "c:/app/a.py"),
        ("/C:/app", "C:/app"),
        ("/cygdrive/d", "d:/"),
        (r"\\?\C:\app", r"C:\app"),
        ("//example.com/a.py", "/example.com/a.py"),
        ("/code/a.py", "/code/a.py"),
        ("src/c/a.py", "src/c/a.py"),
    ],
)
def test_other_forms_of_a_path_are_converted_only_on_windows(monkeypatch, given, native):
    monkeypatch.setattr(windows_paths, "IS_WINDOWS", False)
    assert windows_paths.native_path(given) == given
    monkeypatch.setattr(windows_paths, "IS_WINDOWS", True)
    assert windows_paths.native_path(given) == native


@pytest.mark.parametrize("place", [".trees/task", "../task"])
def test_each_work_tree_brings_its_own_decisions_once(project, call, hook, place):
    project.git("worktree", "add", "-q", "-b", "task", place)
    task = Project((project.path / place).resolve())
    task.commit("Decide again", log("Use keysets"))
    both = {"command": f"diff {USERS} {place}/{USERS}"}
    here, _, there = call(both, "Bash").partition(f'In the work tree "{task.path}":\n')
    assert (CURSORS in here, "keysets" in here) == (True, False)
    assert (CURSORS in there, "keysets" in there) == (False, True)
    assert call(both, "Bash") == ""

    hook("start", source="compact")
    assert "keysets" in call({"file_path": str(task.path / USERS)}, "Read")
    task.write({USERS: "CAP = 1\n"})
    assert 'removes the last "LIMIT"' in call({"file_path": str(task.path / USERS)}, "Edit")


def test_a_nested_work_trees_file_is_not_the_outer_ones(project, call):
    project.git("worktree", "add", "-q", "-b", "task", "trees/task")
    project.commit("Widen it", log(CURSORS, "**/*.js"))
    assert call({"file_path": "trees/task/web/app.js"}, "Read") == ""
    assert CURSORS in call({"file_path": "web/app.js"}, "Read")
