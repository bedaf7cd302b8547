"""The names of the tests that passed, from output and from JUnit XML."""

from pathlib import Path

import pytest

from support.evidence import logbook, on_disk, verify
from warmstart.evidence.log import decode_output
from warmstart.evidence.names import results_in_output
from warmstart.evidence.outcomes import passed_tests

OUTPUTS = Path(__file__).parent / "outputs"
CONFIG = ".warmstart/config.yaml"
REPORT = """<testsuites><testsuite>
<testcase classname="shop.CartTest" name="adds()"/>
<testcase classname="shop.CartTest" name="later"><skipped/></testcase>%s
</testsuite></testsuites>"""
PYTEST = """\
import pytest
class TestCart:
    def test_adds(self): pass
@pytest.mark.parametrize("n", ["1.5", "a/b"])
def test_sizes(n): pass
@pytest.mark.parametrize("n", [0, 1])
def test_some(n): assert n
@pytest.mark.skip
def test_later(): pass
"""


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def met(project, *names):
    return passed_tests(logbook(project).repo, on_disk(project).records, names)


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        ("minitest-fail", ["Cart#test_0001_is empty at first", "CartTest#test_adds"]),
        ("vitest-projects-verbose", ["unit  unit/b.test.ts > cart > adds"]),
    ],
)
def test_real_output(output, passed):
    text = decode_output((OUTPUTS / f"{output}.txt").read_bytes())
    assert [name for name, outcome in results_in_output([text]) if outcome == "passed"] == passed


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("a/test_b.py::test_adds[1 2] PASSED   [ 50%]", "test_b.py::test_adds"),
        ("[gw0] [ 50%] PASSED a/test_b.py::test_adds", "a/test_b.py::test_adds"),
        ("test_adds (cart.Cart.test_adds)\nAdd one. ... ok", "Cart.test_adds"),
        ("test tests::adds ... ok", "adds"),
        ("    --- PASS: TestCart/adds (0.00s)", "TestCart/adds"),
        ("PASS ./cart.test.js\n  cart\n    ✓ adds one (3 ms)", "cart.test.js › cart › adds one"),
        ("PASS src/cart.test.js (5.1 s)", "cart.test.js"),
        (" ✓ src/cart.test.ts (3 tests) 2ms", "src/cart.test.ts"),
        ("  Cart\n    ✔ adds one", "Cart adds one"),
        ("CartTest > adds() PASSED", "CartTest.adds"),
        ("  Passed Shop.Cart.Adds(n: 2) [1 ms]", "Cart.Adds"),
        ("Cart#test_0001_is empty = 0.00 s = .", "is empty"),
        ("ok 1 - adds\nok 2 - later # SKIP", "adds"),
    ],
)
def test_a_name_is_found_as_people_write_it(project, output, name):
    project.write({"out.txt": output + "\n", "tests.sh": "cat out.txt; echo '1 passed in 0.1s'"})
    verify(project)
    assert met(project, name, name[:-1], "dds", "later") == [name]


def test_a_build_step_is_no_test():
    assert not list(results_in_output(["✓ 34 modules transformed.\n✓ built in 2s\n"]))


def test_a_name_that_fits_two_tests_needs_both(project):
    project.write({"tests.sh": "printf '1..2\\nok 1 - a::adds\\nnot ok 2 - b::adds\\n'"})
    verify(project)
    assert met(project, "adds", "a::adds", "b::adds") == ["a::adds"]


def test_pytest_writes_a_report_unasked(project):
    script = "pytest -q tests/test_cart.py; pytest -q tests/test_db.py"
    files = {"tests/test_cart.py": PYTEST, "tests/test_db.py": "def test_saves(): pass"}
    project.commit("Test", {"tests.sh": script, ".gitignore": "__pycache__\n"} | files)
    assert verify(project)["litter"] == []
    passed = ["test_adds", "tests/test_cart.py::TestCart::test_adds", "test_sizes",
              "test_sizes[1.5]", "test_some[1]", "test_db.py::test_saves"]  # fmt: skip
    unmet = ["test_some", "test_later", "test_missing", "test_db.py::test_adds", "test_cart"]
    assert met(project, *passed, *unmet) == passed


@pytest.mark.parametrize("option", ["--junitxml=own.xml", "-p no:junitxml -v"])
def test_a_projects_own_report_setting_stands(project, option):
    files = {"pytest.ini": f"[pytest]\naddopts = {option}\n", "test_a.py": "def test_a(): pass"}
    project.write({"tests.sh": "pytest"} | files)
    assert (verify(project)["verified"], met(project, "test_a")) == ("pass", ["test_a"])
    assert (project.path / "own.xml").exists() == ("own" in option)


def test_a_configured_report_is_read_only_if_the_run_wrote_it(project):
    files = {"tests.sh": "mkdir out && cp report.in out/a.xml; true", "report.in": REPORT % ""}
    project.commit("Test", files | {CONFIG: "junit_report: '**/*.xml'\n", ".gitignore": "out\n"})
    assert verify(project)["counts"] == {"passed": 1, "failed": 0, "skipped": 1}
    assert met(project, "CartTest#adds", "later") == ["CartTest#adds"]
    project.write({"app.py": "changed"})
    assert (verify(project)["counts"], met(project, "adds")) == (None, [])


def test_a_failure_in_a_report_is_no_pass(project):
    report = REPORT % '<testcase name="rounds"><failure/></testcase>'
    project.write({"tests.sh": "cp in out.xml", "in": report, CONFIG: "junit_report: out.xml\n"})
    result = verify(project)
    assert (result["verified"], result["failing"]) == ("fail", ["rounds"])


def use_report(project, report, script="echo '1 passed in 0.1s'"):
    files = {"tests.sh": f"cp in out.xml; {script}", "in": report}
    project.write(files | {CONFIG: "junit_report: out.xml\n"})


@pytest.mark.parametrize("report", [REPORT[:-30], "", "<coverage/>"])
def test_a_report_that_cannot_be_read_is_named_and_is_no_pass(project, report):
    use_report(project, report)
    result = project.warmstart("verify")
    assert "cannot read the test report out.xml: " in result.err
    assert (on_disk(project).state, met(project, "adds")) == ("unconfirmed", [])


@pytest.mark.parametrize(
    ("xml", "failing"),
    [
        ('<testcase name="a"><failure message="\x1b[31mno">\x1b[0m</failure></testcase>', ["a"]),
        ('<testcase name="a"><failure message="&#27;[31m&#x1B;"/></testcase>', ["a"]),
        ('<testsuite name="db"><error message="cannot load"/></testsuite>', ["db"]),
        ('<testsuite name="db" tests="0" errors="1"/>', ["db"]),
        ('<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>', []),
    ],
)
def test_a_failure_in_a_report_outranks_passing_output(project, xml, failing):
    use_report(project, REPORT % xml)
    result = verify(project)
    assert (result["verified"], result["failing"]) == ("fail" if failing else "pass", failing)


def test_a_todo_of_jest_junit_is_no_pass(project):
    names = ("cart adds", "cart never removes", " totals")
    cases = "".join(f'<testcase classname="{name}" name="{name}" time="0"/>' for name in names)
    use_report(project, f'<testsuite tests="2">{cases}</testsuite>', "true")
    source = "test('adds', f); test.todo('never removes');\nit(\"totals\", f);"
    project.write({"cart.test.js": source})
    assert verify(project)["counts"] == {"passed": 2, "failed": 0, "skipped": 1}
    wanted = ["adds", "cart > adds", "totals"]
    assert met(project, *wanted, "never removes", "removes") == wanted


def test_the_search_for_reports_follows_no_link(project):
    script = "mkdir -p a/node_modules; cp in a/out.xml; cp in a/node_modules/out.xml"
    project.write({"tests.sh": script, "in": REPORT % "", CONFIG: "junit_report: '**/out.xml'\n"})
    for name in ("one", "two"):
        (project.path / name).symlink_to(".")
    assert verify(project)["counts"] == {"passed": 1, "failed": 0, "skipped": 1}


def test_a_pytest_that_a_test_starts_does_not_count(project):
    outer = """\
import subprocess, time
def test_generated(tmp_path):
    (tmp_path / "test_in.py").write_text("def test_login(): pass\\ndef test_bad(): assert 0")
    subprocess.run(["pytest"], cwd=tmp_path, capture_output=True)
    time.sleep(0.3)
"""
    project.write({"tests.sh": "pytest", "test_a.py": outer})
    assert verify(project)["verified"] == "pass"
    assert met(project, "test_login", "test_generated") == ["test_generated"]


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("t.py::test_a[1] PASSED\nt.py::test_a[2] SKIPPED (later)  [100%]", "test_a"),
        ("t.py::test_a PASSED\nt.py::test_b XFAIL", "t.py"),
        ("test_a (t.T.test_a) ... ok\ntest_b (t.T.test_b) ... skipped 'later'", "t.py"),
        ("    --- PASS: TestA/one (0.00s)\n    --- SKIP: TestA/two (0.00s)", "TestA"),
        (" ✓ a.test.ts (3 tests | 1 todo) 2ms", "a.test.ts"),
        ("PASS a.test.js", "a.test.js"),
        ("PASS a.test.js\n  ✓ adds\n  ○ skipped adds", "adds"),
    ],
)
def test_a_skipped_case_leaves_its_exit_test_unmet(project, output, name):
    project.write(
        {"out.txt": f"{output}\n1 passed, 1 skipped in 0.1s\n", "tests.sh": "cat out.txt"}
    )
    assert (verify(project)["verified"], met(project, name)) == ("pass", [])
