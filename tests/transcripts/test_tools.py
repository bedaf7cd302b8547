import pytest

from warmstart.transcripts.tools import Action, error_line, tool_action


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cat a.py src/b && sed -n '1,20p' \"c.md\"", ("a.py", "src/b", "c.md")),
        ("nl -ba a.py | sed -n '1,9p'", ("a.py",)),
        ("tail -n 20 log/x.txt", ("log/x.txt",)),
        ("cat > a.py <<EOF\ncat b.py\nEOF", ()),
        ("cat a.py > b.py", ()),
        ("sed -i s/a/b/ a.py", ()),
        ("cd src && cat a.py", ()),
        ("cat *.py $HOME/x", ()),
    ],
)
def test_files_that_a_command_shows(command, shown):
    assert tool_action("exec_command", {"cmd": command}).read == shown


def test_a_patch_through_the_shell():
    patch = "*** Update File: a b.py\r\n*** Move to: c.py\n+*** Add File: no\n*** Delete File: d.py"
    for command in (["apply_patch", f"*** Begin Patch\n{patch}\n"], f"apply_patch <<E\n{patch}\nE"):
        assert tool_action("shell", {"command": command}).changed == ("a b.py", "c.py", "d.py")


def test_a_plan():
    statuses = ("completed", "cancelled", "in_progress")
    plan = [{"step": status.title(), "status": status} for status in statuses]
    assert tool_action("update_plan", {"plan": plan}).tasks == (
        ("Completed", True),
        ("In_Progress", False),
    )


@pytest.mark.parametrize("tool", ["Glob", "mcp__notes__write", "create"])
def test_other_tools_do_nothing(tool):
    assert tool_action(tool, {"path": "a.py"}) == Action()


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("Exit code 1\n\x1b[31mFAILED\x1b[0m test_a\nbye", "FAILED test_a"),
        ("Command: x\nOutput: oh dear\nError: (none)\nExit Code: 1\nSignal: 0", "oh dear"),
        ("10%\r50%\rerror: full", "error: full"),
        (
            "warmstart: x.lock: Read-only\n  fix: check the path for errors",
            "warmstart: x.lock: Read-only",
        ),
        ("Not a branch\nhint: it may have failed", "Not a branch"),
        ("", ""),
    ],
)
def test_the_error_line(output, line):
    assert error_line(output) == line
