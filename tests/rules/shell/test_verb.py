import pytest

from support.project import INIT_SH
from warmstart.rules.shell.verb import in_script


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH.replace("sh tests.sh", "pytest || true"),
        INIT_SH.replace("test) run_test ;;", "test) run_test || true ;;"),
        'case "$1" in\n  test | check)\n    pytest || true\n    ;;\nesac\n',
        'tests() {\n  pytest || true\n}\ncase "$1" in\n  test) shift; tests "$@" ;;\nesac\n',
        "case $1 in setup) make ;; test) make test || : ;; esac\n",
    ],
)
def test_finds_the_test_command(text):
    assert in_script(text).flaw == "cannot fail"


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH,
        INIT_SH.replace("sh tests.sh", "sh tests.sh\n  echo done"),
        "npm install\nnpm test || true\n",
        'case "$1" in\n  test) mode=test ;;\nesac\nmake "$mode"\n',
        'case "$ENV" in\n  test) export DEBUG=1 ;;\nesac\n',
        'run_test() {\n  "$@" || echo FAILED\n}\nrun_test make\n',
        'case "$1" in\n  test) run_tests ;;\nesac\n',
        'tidy() {\n  rm log || true\n}\ncase "$1" in\n  test) pytest && tidy ;;\nesac\n',
        'echo "usage: init.sh (setup|test)"\n',
    ],
)
def test_a_sound_or_foreign_script_raises_no_alarm(text):
    assert in_script(text).flaw is None
