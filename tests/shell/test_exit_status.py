import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warmstart.shell.init_script import find_flaw


@pytest.mark.parametrize(
    "command",
    [
        "", "true", ":", "echo ok", "exit 0", "/bin/true", "# pytest\n:", "echo 'a | b' >&2",
        "cd api && echo ok", "CI=1", "printf 'ok\\n'; return 0",
    ],
)  # fmt: skip
def test_does_nothing(command):
    assert find_flaw(command) == "does nothing"


@pytest.mark.parametrize(
    "command",
    [
        "pytest || true", "pytest || :", "pytest || echo failed", "pytest || exit 0",
        "pytest 2>&1 | tee log || true", "cd api; pytest || /bin/true", "make && make test || true",
        "pytest $(dirname $(pwd)) || true",
        ". .venv/bin/activate\npytest -n $(nproc) \\\n  -q || true",
    ],
)  # fmt: skip
def test_cannot_fail(command):
    assert find_flaw(command) == "cannot fail"


@pytest.mark.parametrize("command", ['echo "no tests yet"; exit 5', "echo none && exit 1", "false"])
def test_says_that_there_are_no_tests(command):
    assert find_flaw(command) == "no tests"


@pytest.mark.parametrize(
    "command",
    [
        "pytest", "CI=1 npm test", "echo testing && pytest", "make clean || true; make test",
        "pytest || exit 1", "pytest || exit", "pytest -k 'a || true'", "pytest | grep passed",
        "pytest || failed=1", "pytest; echo $? > status", "pytest & wait $!", ". ./tests.sh",
        "out=$(pytest)", "set -e; pytest; echo done", "set -o pipefail; pytest | tee log",
        "if ! pytest; then exit 1; fi; true", "pytest || { echo failed; exit 1; }",
        "(pytest)", "sh <<EOF\npytest || true\nEOF", "echo 'unclosed", "echo pytest | sh",
        "trap check EXIT; pytest || true\ncheck", "/bin/exit", "pytest || /usr/bin/return",
        "pytest; rm -f log || true", "exec pytest || true", "pytest || exit 1 || true",
        "pytest || echo $? > status", "pytest || echo $(exit 1)", "pytest | tee log", "exit $code",
    ],
)  # fmt: skip
def test_sound_or_not_understood(command):
    assert find_flaw(command) is None


STEPS = st.sampled_from(["a", "b", "true", "false", "exit 0", "exit 1", "a | cat", "true | b"])
JOINS = st.sampled_from([";", "&&", "||", "\n"])


@settings(max_examples=60)
@given(st.lists(st.tuples(STEPS, JOINS), max_size=3), STEPS, st.booleans())
def test_what_is_said_never_to_fail_never_fails_in_a_real_shell(steps, last, errexit):
    command = " ".join([*(f"{step} {join}" for step, join in steps), last])
    if find_flaw(command) in ("does nothing", "cannot fail"):
        for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
            script = f"a() {{ return {a}; }}; b() {{ return {b}; }}\n{command}"
            assert subprocess.run(["sh", "-ec" if errexit else "-c", script]).returncode == 0
