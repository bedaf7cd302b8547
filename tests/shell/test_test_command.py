import pytest

from support.project import INIT_SH
from warmstart.shell.init_script import analyse_init_script


@pytest.mark.parametrize(
    "text",
    [
        INIT_SH.replace("sh tests.sh", "pytest || true"),
        INIT_SH.replace("test) run_test ;;", "test) run_test || true ;;"),
        'case "$1" in\n  test | check)\n    pytest || true\n    ;;\nesac\n',
        'tests() {\n  pytest || true\n}\ncase "$1" in\n  test) shift; tests "$@" ;;\nesac\n',
        "case $1 in setup) make ;; test) make test || : ;; esac\n",
        'verb=${1:-help}\ncase "$verb" in\n  test) pytest || true ;;\nesac\n',
        'main() {\n  case "$1" in\n    test) pytest || true ;;\n  esac\n}\n\nmain "$@"\n',
        'if [ "$1" = setup ]; then\n  make\nelif [ "$1" = test ]; then\n  pytest || true\nfi\n',
        'function test {\n  pytest || true\n}\n"$@"\n',
    ],
)
def test_finds_the_test_command(text):
    assert analyse_init_script(text).flaw == "cannot fail"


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
        'if [ "$1" = test ]; then\n  export CI=1\nfi\nmake "$1"\n',
        'die() { exit 1; }\ncase $1 in\n  test) pytest || die "No"; echo ok ;;\nesac\n',
        'step() { "$@" || exit; }\ncase $1 in\n  test) step pytest; echo ok ;;\nesac\n',
        ". ./lib.sh\ncase $1 in\n  test) pytest || die; echo ok ;;\nesac\n",
        "trap 'exit 1' ERR\ncase $1 in\n  test) pytest; echo ok ;;\nesac\n",
        "case $1 in\n  test) exec pytest; exit 0 ;;\nesac\n",
    ],
)
def test_a_sound_or_foreign_script_raises_no_alarm(text):
    assert analyse_init_script(text).flaw is None
