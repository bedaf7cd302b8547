"""The checkpoint may touch only the trailer block of a message. Git says where that block is."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from warmstart.git.message import MessageConventions, with_trailers

OLD = ["Checkpoint: old", "Verified: old"]
NEW = ["Checkpoint: new", "Verified: new"]
LINES = [
    *OLD, *OLD, "", "", "", " ", "Some prose", "Trailing spaces  ", "  indented", "Fixes: #1",
    "Signed-off-by: test <test@example.com>", "(cherry picked from commit abc)", "---", "日本語",
    "Verified: by QA", "```", "# a comment", "Carriage return\r",
]  # fmt: skip


def add_trailers(message):
    return with_trailers(message, NEW, "(Checkpoint|Verified): (old|new)$", MessageConventions())


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(LINES), max_size=9))
def test_only_our_lines_of_the_trailer_block_change(blank, body):
    def parse(text):
        return blank.git("interpret-trailers", "--parse", "--no-divider", input=text).splitlines()

    message = "\n".join(["Subject", *body, ""])
    result = add_trailers(message)
    before, after = parse(message), parse(result)
    assert after == [*(line for line in before if line not in OLD), *NEW]

    lines = message.split("\n")
    for replaced in (line for line in before if line in OLD):
        last = max(
            number
            for number, line in enumerate(lines[:-1])
            if line == replaced and not (lines[number + 1][:1] == " " and lines[number + 1].strip())
        )
        del lines[last]
    kept = result.split("\n")
    start = kept.index(NEW[0])
    del kept[start : start + len(NEW)]
    assert kept in (
        lines,
        [*lines[: start - 1], "", *lines[start - 1 :]],
    )  # a new block needs a gap
    assert add_trailers(result) == result


def test_trailers_that_the_body_quotes_stay():
    body = "Explain it\n\nA commit now ends in:\n\nCheckpoint: old\nVerified: old\n\nThat is all.\n"
    assert add_trailers(body) == f"{body}\nCheckpoint: new\nVerified: new\n"
