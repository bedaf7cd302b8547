"""Maven's and Gradle's reports are read without a setting."""

import os

import pytest

REPORT = '<testsuite><testcase classname="CartTest" name="adds"/></testsuite>'
GRADLE_REPORT = "app/build/test-results/test/TEST-CartTest.xml"


def verify(project, output, report, *, is_written):
    project.write({".gitignore": "build/\ntarget/\n", report: REPORT})
    os.utime(project.path / report, (1, 1))
    project.write({"tests.sh": f"echo '{output}'\n" + (f"touch {report}\n" if is_written else "")})
    return project.warmstart("verify", "--format", "json").json


@pytest.mark.parametrize(
    ("output", "is_written", "verified"),
    [
        ("> Task :app:test", True, "pass"),
        ("> Task :app:test", False, "unconfirmed"),
        ("> Task :app:test UP-TO-DATE", False, "pass"),
        ("> Task :lib:test UP-TO-DATE", False, "unconfirmed"),
    ],
)
def test_a_silent_gradle_passes_by_its_report(project, output, is_written, verified):
    assert verify(project, output, GRADLE_REPORT, is_written=is_written)["verified"] == verified


def test_mavens_report_names_the_tests(project):
    totals = "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"
    verify(project, totals, "target/surefire-reports/TEST-CartTest.xml", is_written=True)
    (names,) = project.path.glob(".git/warmstart/runs/*.names")
    assert "CartTest::adds" in names.read_text()
