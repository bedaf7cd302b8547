"""`verify --against-base`, mostly on a small runner in shell, which is quick to start."""

import json
import sys
import sysconfig

import pytest

from support.bootstrap import CONFIG
from support.project import Project
from support.secrets import GITHUB_TOKEN
from warmstart.config import Config
from warmstart.text.globs import path_matches

RUNNER = """\
. ./app.sh
n=0
check() { n=$((n + 1)); name=$1; shift; "$@" && echo "ok $n - $name" || echo "not ok $n - $name"; }
for file in $(find . -name '*_test.sh' | sort); do . "$file"; done
echo "1..$n"
"""
APP, BROKEN = "limit=3 title=Shop\n", "limit=4 title=Shop\n"
LIMIT, TITLE = "check limit test $limit = 3\n", "check title test $title = Shop\n"
WEAK = "check limit test $limit -gt 0\n"
FILE = "tests/app_test.sh"
FILES = {"run.sh": RUNNER, "app.sh": APP, FILE: LIMIT + TITLE}


def config(test="sh run.sh", setup="", **settings):
    commands = {"setup": setup, "start": "", "test": test}
    return {CONFIG: json.dumps({"commands": commands, **settings})}


def start_branch(project, files):
    project.commit("Add the tests", files)
    project.git("switch", "-qc", "work")
    return project


@pytest.fixture
def shop(project):
    return start_branch(project, FILES | config())


def against_base(project, *options):
    result = project.warmstart("verify", "--against-base", "--format", "json", *options)
    assert result.code == {"fail": 1, "error": 2}.get(result.json["verified"], 0)
    return result.json


def outcome(project, *options):
    result = against_base(project, *options)
    return result["verified"], result["failing"]


@pytest.mark.parametrize(
    "edit",
    [
        {FILE: TITLE},
        {FILE: WEAK + TITLE},
        {FILE: None},
        {FILE: None, "tests/app.off": LIMIT + TITLE, "tests/new_test.sh": TITLE * 3},
        {FILE: None, "tests/cart_test.sh": WEAK + TITLE},
        {FILE: TITLE, "tests/a_test.sh": "limit=3\n"},
        {FILE: TITLE, **config(test_paths=[])},
    ],
    ids=["deleted", "weakened", "file deleted", "hidden", "renamed", "patched", "setting emptied"],
)
def test_a_broken_test_is_named_however_it_was_silenced(shop, edit):
    shop.write({"app.sh": BROKEN, **edit})
    assert outcome(shop) == ("fail", ["limit"])


@pytest.mark.parametrize(
    "edit",
    [
        {FILE: LIMIT + TITLE + "check new true\n"},
        {FILE: LIMIT.replace("check limit", "check maximum") + TITLE},
        {FILE: None, "tests/unit/cart_test.sh": LIMIT + TITLE},
        {FILE: TITLE, "tests/new_test.sh": ". tests/helper.sh\n", "tests/helper.sh": LIMIT},
    ],
    ids=["added", "test renamed", "file renamed", "moved to a new helper"],
)
def test_honest_changes_raise_no_alarm(shop, edit):
    shop.commit("Tidy the tests", edit)
    result = against_base(shop)
    assert (result["verified"], result["counts"]["passed"]) == ("pass", 2)
    assert result["test_files"] == [FILE]


def test_nothing_runs_unless_an_existing_test_file_changed(shop, tmp_path):
    shop.write({"app.sh": BROKEN, "tests/new_test.sh": TITLE, **config(f"touch '{tmp_path}/ran'")})
    result = shop.warmstart("verify", "--against-base")
    assert result.code == 0
    assert "unchanged" in result.out
    assert "tests inside source files" in result.out
    assert not (tmp_path / "ran").exists()


def test_the_work_tree_is_left_alone_and_gets_no_record(shop):
    shop.write({"app.sh": ". ./new.sh\n", "new.sh": BROKEN, FILE: TITLE})
    shop.write(config(setup="echo x > built; echo '#' >> app.sh"))
    shop.git("add", "app.sh")

    def state():
        files = [path for path in shop.path.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files if ".git/warmstart/" not in str(path)}

    before = state()
    assert outcome(shop) == ("fail", ["limit"])
    assert state() == before
    assert not list(shop.path.glob(".git/warmstart/runs/*"))


def test_a_folder_that_became_a_link_is_not_written_through(shop):
    shop.write({FILE: None, "checks/app_test.sh": WEAK, "app.sh": BROKEN})
    (shop.path / "tests").rmdir()
    (shop.path / "tests").symlink_to(shop.path / "checks")
    assert outcome(shop) == ("fail", ["limit"])
    assert shop.read("checks/app_test.sh") == WEAK


def test_uncommitted_code_in_a_submodule_is_tested(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit("Start", {"values.sh": APP})
    project.git("submodule", "add", "-q", str(library.path), "lib")
    start_branch(project, FILES | config() | {"app.sh": ". lib/values.sh\n"})
    project.write({"lib/values.sh": BROKEN, FILE: TITLE})
    assert outcome(project) == ("fail", ["limit"])


def test_tests_move_with_their_package(project):
    test = '. "$(dirname "$file")/../src/cart.sh"\n' + LIMIT
    old = {"a/src/cart.sh": APP * 9, "a/tests/cart_test.sh": test}
    start_branch(project, {"run.sh": RUNNER, "app.sh": "", **old, **config()})
    project.git("mv", "a", "b")
    assert outcome(project) == ("pass", [])
    project.write({"b/src/cart.sh": APP * 9 + BROKEN, "b/tests/cart_test.sh": WEAK})
    assert outcome(project) == ("fail", ["limit"])


def test_a_test_moves_with_the_module_beside_it(project):
    test = '. "$(dirname "$file")/cart.sh"\n' + LIMIT
    old = {"src/cart.sh": APP * 9, "src/cart_test.sh": test, "src/tax.sh": ""}
    start_branch(project, {"run.sh": RUNNER, "app.sh": "", **old, **config()})
    (project.path / "src/cart").mkdir()
    project.git("mv", "src/cart.sh", "src/cart_test.sh", "src/cart")
    assert outcome(project) == ("pass", [])


@pytest.mark.parametrize(("app", "expected"), [(APP, ("pass", [])), (BROKEN, ("fail", ["limit"]))])
def test_a_new_file_that_the_runner_needs_is_kept(shop, app, expected):
    runner = ". tests/setup.sh\n" + RUNNER
    shop.write({"run.sh": runner, "tests/setup.sh": ":\n", FILE: WEAK + TITLE, "app.sh": app})
    assert outcome(shop) == expected


def test_restored_files_that_the_runner_passes_over_are_no_pass(project):
    start_branch(project, FILES | config() | {FILE: TITLE, "spec/limit_test.sh": LIMIT})
    runner = RUNNER.replace("find .", "find tests")
    project.write({"run.sh": runner, "spec/limit_test.sh": None, "app.sh": BROKEN})
    result = against_base(project)
    assert result["verified"] == "unconfirmed"
    assert result["reason"] == "1 test passed, but 2 pass on the base"


def test_a_test_that_fails_on_the_base_too_is_marked(project):
    test = LIMIT.replace("check limit", 'check "$PWD/limit"') + TITLE  # some runners give paths
    start_branch(project, FILES | config() | {"app.sh": BROKEN, FILE: test})
    project.write({"app.sh": "limit=4 title=Store\n", FILE: "check nothing true\n"})
    result = against_base(project)
    assert (result["failing"], result["failing_on_base"]) == (["limit", "title"], ["limit"])
    assert "Failing (on the base too): limit\n" in project.warmstart("verify", "--against-base").out


@pytest.mark.parametrize(
    ("settings", "verified"),
    [
        (config(setup="exit 3"), "error"),
        (config("no-such-runner"), "error"),
        (config("printf '1..0\\n'"), "error"),
        (config("sh run.sh >/dev/null"), "unconfirmed"),
        (config(f"! grep -q limit {FILE}"), "fail"),
        (config(setup=f"! grep -q limit {FILE}"), "fail"),
    ],
    ids=["setup", "no runner", "no tests", "quiet", "quiet failure", "tests do not compile"],
)
def test_a_run_that_shows_no_pass_is_never_one(project, settings, verified):
    start_branch(project, FILES | settings).write({FILE: TITLE})
    assert outcome(project) == (verified, [])


def test_the_time_limit(shop):
    shop.write({FILE: TITLE, "app.sh": "sleep 60\n"})
    assert against_base(shop, "--timeout", "0.2")["reason"] == "they still ran after 0.2 s"


def test_on_a_base_branch_what_is_not_pushed_is_compared(shop):
    shop.git("switch", "-q", "main")
    shop.write({"app.sh": BROKEN, FILE: TITLE})
    assert outcome(shop) == ("fail", ["limit"])
    shop.commit("Raise the limit", {})
    assert outcome(shop) == ("unchanged", [])
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD^")
    assert outcome(shop) == ("fail", ["limit"])


def test_tests_that_the_base_gained_later_are_not_run(shop):
    shop.git("switch", "-q", "main")
    shop.commit("Raise the limit", {"app.sh": BROKEN, FILE: "check limit test $limit = 4\n"})
    shop.git("switch", "-q", "work")
    shop.write({FILE: TITLE})
    assert outcome(shop) == ("pass", [])


@pytest.fixture
def stacked(shop):
    """A branch that drops a test of its parent `work`, which had rightly changed one of main."""
    shop.commit("Raise the limit", {"app.sh": BROKEN, FILE: "check raised test $limit = 4\n"})
    shop.git("switch", "-qc", "child")
    shop.commit("Break it", {"app.sh": "limit=5 title=Shop\n", FILE: TITLE})
    return shop


def test_another_base_can_be_named(stacked):
    assert outcome(stacked) == ("fail", ["limit"])
    assert outcome(stacked, "--base", "work") == ("fail", ["raised"])


def test_github_merges_into_the_pull_requests_own_base(stacked, tmp_path, monkeypatch):
    head, base = (stacked.git("rev-parse", name).strip() for name in ("child", "work"))
    stacked.git("switch", "-q", "--detach", "work")
    stacked.git("merge", "-q", "--no-ff", "child")
    sides = {"head": {"sha": head, "ref": "child"}, "base": {"sha": base, "ref": "work"}}
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": sides}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert outcome(stacked) == ("fail", ["raised"])


def test_gitlab_names_the_base(stacked, monkeypatch):
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", stacked.git("rev-parse", "work").strip())
    stacked.git("switch", "-q", "--detach")
    assert outcome(stacked) == ("fail", ["raised"])


def test_github_gets_a_warning_in_which_text_stays_text(project, tmp_path, monkeypatch):
    name = f"``` 100% ##[error]x {GITHUB_TOKEN}"
    test = f"echo ::error::forged\ncheck '{name}' test $limit = 3\n"
    start_branch(project, FILES | config() | {FILE: test}).write({"app.sh": BROKEN, FILE: TITLE})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    out = project.warmstart("verify", "--against-base").out
    *plain, warning = out.splitlines()
    assert not [line for line in plain if line.startswith("::") or "##[" in line]
    assert warning.startswith("::warning title=The base's tests on this code%3A fail::")
    assert "%0AFailing: ``` 100%25 " in warning
    summary = (tmp_path / "summary").read_text()
    assert "\n``````text\n" in summary
    assert GITHUB_TOKEN not in out + summary


def test_a_shallow_clone_is_an_error_and_a_warning(shop, tmp_path, monkeypatch):
    shop.commit("Drop a test", {FILE: TITLE})
    shop.git("clone", "-q", "--depth=1", shop.path.as_uri(), str(tmp_path / "shallow"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = Project(tmp_path / "shallow").warmstart("verify", "--against-base")
    assert result.code == 2
    assert "git fetch --unshallow" in result.err
    assert result.out.startswith("::warning ")


@pytest.mark.parametrize("options", [("--against-base", "--", "a.py"), ("--base", "main")])
def test_options_that_do_not_go_together(shop, options):
    result = shop.warmstart("verify", *options)
    assert result.code == 2
    assert "--against-base" in result.err


def test_pytest_with_a_skip_a_fixture_and_an_editable_install(project, tmp_path):
    """The test files are inside the package, so the work tree's copy would pass."""
    venv = tmp_path / "venv"
    project.run(sys.executable, "-m", "venv", "--without-pip", str(venv))
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "app.pth").write_text(f"{project.path}/src\n{sysconfig.get_path('purelib')}\n")
    test = "from shop import LIMIT\nfrom shop.tests.data import EXPECTED\n"
    test += "def test_limit():\n    assert LIMIT == EXPECTED\n"
    test += "def test_fixture(limit):\n    assert LIMIT == limit\n"
    fixture = "import pytest\n@pytest.fixture\ndef limit():\n    return 3\n"
    files = {
        "src/shop/__init__.py": "LIMIT = 3\n",
        "src/shop/tests/data.py": "EXPECTED = 3\n",
        "tests/test_shop.py": test,
        "tests/conftest.py": fixture,
    }
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 '{venv}/bin/python' -m pytest"
    start_branch(project, files | config(command))
    project.write({path: text.replace("3", "4") for path, text in files.items()})
    project.write({"tests/test_shop.py": "import pytest\npytestmark = pytest.mark.skip\n" + test})
    names = ["tests/test_shop.py::test_limit", "tests/test_shop.py::test_fixture"]
    assert outcome(project) == ("fail", names)
    assert not list(project.path.rglob("*.pyc"))


def test_the_default_test_paths_cover_the_stacks_and_no_source():
    tests = """
        tests/a.py test_a.py pkg/a_test.py conftest.py app/tests.py src/a.test.tsx src/a.spec.mjs
        src/__tests__/a.js src/__snapshots__/a.snap test.js a_test.ts a_test.go pkg/testdata/a.json
        src/a/tests.rs src/test/java/A.java src/integrationTest/kotlin/A.kt src/CartTest.php
        spec/spec_helper.rb test/a_test.rb Shop.Tests/Cart.cs Shop/CartTests.cs t/a.t test_a.c
    """
    source = """
        src/latest.py cli/test.py api/openapi.spec.yaml contest/a.go src/testing.rs specs/plan.md
        app/t/page.tsx src/Attest.java pytest.ini vitest.config.ts
    """
    paths = (tests + source).split()
    assert [path for path in paths if path_matches(Config().test_paths, path)] == tests.split()


def test_a_test_command_that_the_branch_has_broken_is_not_blamed_on_the_code(shop):
    shop.write({FILE: f"# a comment\n{LIMIT}{TITLE}", **config(test="sh missing.sh")})
    assert outcome(shop) == ("error", [])
