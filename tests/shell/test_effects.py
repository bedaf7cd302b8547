import pytest

from warmstart.shell.effects import command_effect


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cd src && cat app.py | head -20",
        "sed -n '1,200p' app.py",
        "rg 'a > b' . 2>/dev/null || echo none >&2",
        "git -C ../other --no-pager log --oneline",
        "find . -name '*.py' | sort",
        ".warmstart/run resume",
        "find src -name '*.py' | xargs -n 1 wc -l",
        r"find . -exec grep -l USERS {} \;",
        "awk '$1 > 2 {print $1}' app.py | sort | uniq -c",
        "git branch -a; git stash list; git remote -v",
        "timeout 5 python3 --version",
        "gh pr view 12",
        'for f in *.py; do wc -l "$f"; done',
    ],
)
def test_commands_that_only_read(command):
    assert command_effect(command) == "read"


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q tests 2>&1 | tail",
        "uv run python -m pytest",
        "npm run test",
        "go test ./...",
        "cargo test paging",
        "CI=1 make test",
        "sh .warmstart/run verify",
    ],
)
def test_commands_that_only_test(command):
    assert command_effect(command) == "test"


@pytest.mark.parametrize(
    "command",
    [
        "echo a>app.py",
        "cat <<EOF >> app.py\nA = 1\nEOF",
        "ls &> listing",
        "ls >| listing",
        "sed -i s/a/b/ app.py",
        "sed -Ei.bak s/a/b/ app.py",
        "sed -n 'w copy.py' app.py",
        "sort -uo names names",
        "find . -name '*.py' -delete",
        "ls | xargs rm",
        "ls | xargs -I cat rm cat",
        r"find . -exec cat {} \; -exec rm {} +",
        """awk '{print > "copy.py"}' app.py""",
        "git stash pop",
        "gh pr checkout 12",
        "curl -sLo app.py example.com",
        "cat app.py | tee copy.py",
        "echo $(python gen.py)",
        "diff <(python gen.py) app.py",
        "git diff --output=patch.diff",
        "git checkout -- app.py",
        "python gen.py test",
        "npm test -- -u",
        "pytest --snapshot-update",
        "make test format",
        "sh -c 'cat app.py; rm app.py'",
        "sh -c 'rm app.py; ./pytest'",
        ".warmstart/run handoff --done A",
    ],
)
def test_commands_that_may_write(command):
    assert command_effect(command) == "any"
