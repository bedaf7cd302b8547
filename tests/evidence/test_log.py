from pathlib import Path

import pytest

from support.secrets import GITHUB_TOKEN, PRIVATE_KEY
from warmstart.evidence.log import log_excerpt

OUTPUTS = Path(__file__).parent / "outputs"
NOISE = "".join(f"step {number}\n" for number in range(500))
REASONS = {
    "pytest-fail": "OSError: no database",
    "unittest-fail": "OSError: no database",
    "jest-fail": "Received: 2",
    "vitest-colour": "expected 2 to be 3",
    "workspace-pnpm": "expected 2 to be 3",
    "node-spec": "2 is not 3",
    "node-tap": "2 is not 3",
    "go-verbose": "2 is not 3",
    "go-broken": "undefined: missing",
    "cargo-fail": "left: 2",
    "cargo-broken": "cannot find function",
    "maven-fail": "expected:<3> but was:<2>",
    "maven-broken": "cannot find symbol",
    "gradle-fail": "AssertionError at CartTest.java:5",
    "phpunit-fail": "Exception: no database",
    "rspec-fail": "got: 2",
    "dotnet-fail": "2 is not 3",
    "tap-tape": "expected: 3",
}


@pytest.fixture
def show(tmp_path):
    def show(text, failed=True):
        (tmp_path / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
        return log_excerpt(tmp_path / "log", failed=failed)

    return show


@pytest.mark.parametrize(("name", "reason"), REASONS.items())
def test_the_reason_is_kept_from_the_middle_of_a_long_log(show, name, reason):
    shown = show(NOISE + (OUTPUTS / f"{name}.txt").read_text("utf-8") + NOISE)
    assert reason in shown
    assert shown.endswith("step 499")
    assert len(shown.split("\n")) <= 55


def test_logged_errors_do_not_crowd_out_a_failure(show):
    assert "not ok 1 - it" in show(("ERROR retrying\n" + NOISE) * 9 + "not ok 1 - it\n" + NOISE)


def test_a_pass_shows_only_its_end(show):
    assert show(NOISE, failed=False).split("\n")[:2] == [
        "[… 495 of the log's lines left out]",
        "step 495",
    ]


def test_a_short_log_is_shown_whole(show):
    assert show("one\n\ntwo") == "one\n\ntwo"
    assert show("") == ""


def test_it_is_safe_to_print(show):
    shown = show(b"\x1b]0;title\x07\x1b[2Ja\x08\xff\x1bc\xe2\x80\xae\n" + b"x " * 10**6)
    assert all(line.isprintable() and len(line) <= 200 for line in shown.split("\n"))
    assert "title" not in shown


def test_secrets_are_redacted_before_a_line_is_cut(show):
    assert GITHUB_TOKEN[:12] not in show(f"{'.' * 180} {GITHUB_TOKEN}\n")


def test_a_private_key_stays_hidden_when_its_header_is_left_out(show):
    header, *body, footer = PRIVATE_KEY.strip().split("\n")
    assert body[0] not in show("\n".join([header, *body[:1] * 20, footer]), failed=False)
