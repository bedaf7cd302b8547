"""`init` finds the state file and the tests where a project keeps them."""

import pytest

from support.config import parse_config

STATE = "# State\n\n## Done\n- Kiln\n\n## Next\n- Glaze\n"
NODE = '{"scripts": {"test": "node --test"}}'


def test_the_state_file_changed_last_is_taken_and_the_others_are_named(blank, init):
    blank.commit("Old", {"PROGRESS.md": STATE, "TODO.md": "- [ ] a\n"}, "--date=2020-01-01T12:00")
    blank.commit("New", {"STATUS.md": STATE, "docs/status.md": "# HTTP status codes\n"})
    out = init(blank)
    paths = parse_config(blank.read(".warmstart/config.yaml")).paths
    assert paths.progress == "STATUS.md"
    assert paths.notes == ("STATUS.md", "PROGRESS.md", "TODO.md", "docs/status.md")
    assert "as notes: STATUS.md, PROGRESS.md, TODO.md" in out


def test_subprojects_supply_the_test_command(blank, init):
    go = {"api/go.mod": "module api\n", "api/a_test.go": "", "tools/go.mod": "module tools\n"}
    node = {"apps/my web/package.json": NODE, "examples/a/package.json": NODE}
    blank.commit("Start", go | node)
    init(blank)
    assert "(cd api && go test -v ./...) && (cd 'apps/my web' && npm test)" in blank.read("init.sh")
    assert "no-tests" not in {finding["rule"] for finding in blank.findings()}


def test_a_package_outside_any_workspace_is_installed_by_itself(blank, init):
    blank.commit("Start", {"package.json": "{}", "web/package.json": NODE})
    init(blank)
    assert "(cd web && npm install --no-package-lock)" in blank.read("init.sh")


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"pytest.ini": "", "test_a.py": ""}, "pip install -q pytest"),
        ({"setup.cfg": "", "a.py": "", "package.json": NODE}, "pip install -q pytest"),
        (
            {"requirements.txt": "sphinx", "docs/conf.py": "", "package.json": NODE},
            'npm test -- "$@"',
        ),
        ({"Gemfile": 'gem "cocoapods"', "package.json": NODE}, 'npm test -- "$@"'),
        ({"uv.lock": "", "pyproject.toml": "", "go.mod": "module a"}, "go mod download"),
    ],
)
def test_the_stack_is_the_one_that_the_code_is_written_in(blank, init, files, line):
    blank.commit("Start", files)
    init(blank)
    assert f"{line}\n" in blank.read("init.sh")


@pytest.mark.parametrize("own_tests", [{}, {"tests/test_all.py": ""}])
def test_python_settings_at_the_top_do_not_hide_subprojects(blank, init, own_tests):
    api = {"api/pyproject.toml": "[project]\n", "api/tests/test_a.py": ""}
    blank.commit("Start", {"pyproject.toml": "[tool.ruff]\n"} | api | own_tests)
    init(blank)
    assert ("(cd api && venv_python -m pytest)" in blank.read("init.sh")) == (not own_tests)
