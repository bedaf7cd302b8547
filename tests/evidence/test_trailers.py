import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.evidence.records import Counts, RunRecord
from warmstart.evidence.trailers import (
    ReportedRun,
    parse_reported_run,
    verification_field,
    verified_value,
)
from warmstart.evidence.verdict import Verdict
from warmstart.git.fingerprint import EditedTree

CODE, OTHER = "9f2c41d07ab3", "0123456789ab"
NUMBERS = st.integers(0, 2) | st.integers(0, 10**12)


def record(command="./init.sh test", exit_code=1, counts=(41, 1)):
    counts = counts and Counts(*counts)
    return RunRecord(command, 0, exit_code, counts, (), "", CODE, EditedTree(None), {}, {}, ())


@pytest.mark.parametrize("state", ["fail", "stale"])
def test_the_wording(state):
    verdict = Verdict(state, record(), code=CODE, tracked_code=CODE)
    assert verified_value(verdict) == f"{state}, 41 passed, 1 failed, code {CODE}"
    assert verification_field(verdict) == f"`./init.sh test`: {verified_value(verdict)}"
    assert parse_reported_run(verified_value(verdict)).covers(CODE) == (state == "fail")


def test_nothing_was_run():
    assert (verified_value(Verdict("none")), verification_field(Verdict("none"))) == (
        "none",
        "Not run",
    )
    assert parse_reported_run("none") == parse_reported_run("Not run") == ReportedRun("none")


@given(
    st.sampled_from(["pass", "fail", "stale"]),
    st.text(min_size=1) | st.just(f"x`: pass, 9 passed, 0 failed, code {OTHER}"),
    st.integers(0, 255),
    st.none() | st.tuples(NUMBERS, NUMBERS, NUMBERS),
    st.integers(0, 1500),
)
def test_both_forms_read_back(state, command, exit_code, counts, left_out):
    run = record(command, exit_code, counts)
    staged = Verdict(state, run, left_out=left_out, code=CODE)
    assert parse_reported_run(verified_value(staged)) == ReportedRun(
        state, run.result.counts_text, CODE
    )
    on_disk = Verdict(state, run, code=CODE, tracked_code=OTHER)
    assert parse_reported_run(verification_field(on_disk)) == ReportedRun(
        state, run.result.counts_text, CODE, OTHER
    )


def test_a_line_may_be_wrapped():
    assert parse_reported_run(f"`make`: pass, 2 passed,\n  0 failed, code {CODE}.").covers(CODE)


@pytest.mark.parametrize(
    "text", ["", "All tests pass", "pass, 41 passed, 0 failed", f"pass, trust me, code {CODE}"]
)
def test_a_typed_claim_is_no_summary(text):
    assert parse_reported_run(text) is None
