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
    project.write({"out.txt": output + "\n", "tests.sh": "cat out.txt"})
    verify(project)
    assert met(project, name, name[:-1], "dds", "later") == [name]


def test_a_name_that_fits_two_tests_needs_both(project):
    project.write({"tests.sh": "echo 'test a::adds ... ok'; echo 'test b::adds ... FAILED'"})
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


def test_a_report_that_is_cut_short_names_no_test(project):
    report = REPORT[:-30]
    project.write({"tests.sh": "cp in out.xml", "in": report, CONFIG: "junit_report: out.xml\n"})
    assert (verify(project)["counts"], met(project, "adds")) == (None, [])
