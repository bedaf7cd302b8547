import pytest

from support.secrets import GITHUB_TOKEN, PRIVATE_KEY
from support.sessions import text, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, jsonl
from warmstart.transcripts.drafts.draft import MAX_ITEM_LENGTH

KEY_LINE = PRIVATE_KEY.splitlines()[1]
HIDDEN_TOKEN = f"{GITHUB_TOKEN[:9]}\x1b[0m{GITHUB_TOKEN[9:]}"


@pytest.mark.parametrize(
    "secret",
    [GITHUB_TOKEN, HIDDEN_TOKEN, f"{'x' * (MAX_ITEM_LENGTH - 30)} {GITHUB_TOKEN}", PRIVATE_KEY],
)
def test_no_part_of_a_secret_gets_through(drafted, secret):
    words = f"We tried {secret}"
    transcript = [
        claude_user("Deploy"),
        claude_reply(50, tool_use("t", "TodoWrite", todos=[{"content": words}])),
        claude_reply(100, tool_use("a", "Bash", command=f"pytest {secret}")),
        tool_result("a", True, f"error: {secret}"),
        claude_reply(200, tool_use("b", "Edit", file_path=f"{secret}.py"), text(words)),
    ]
    markdown = f"## Done\n{words}\n## Decisions\n### A {secret}\n- Why: {words}\n"
    for source in (jsonl(transcript), markdown, {"user_intent": words, "next_step": words}):
        imported = repr(drafted(source))
        assert "[redacted]" in imported
        assert GITHUB_TOKEN[10:16] not in imported
        assert KEY_LINE[:8] not in imported


def test_text_becomes_one_printable_line(drafted):
    draft = drafted({"user_intent": "Fix\n# the \x1b[31mpager\U000e0041 \ud800\x07"})
    assert draft.objective == "Fix # the pager ?\\x07"


def test_paths_in_text_lose_the_machine(drafted, top):
    draft = drafted(f"Fixed `{top}/src/a.py` in {top}, as /home/u/notes.txt and /srv/home/x say")
    assert draft.done == ("Fixed `src/a.py` in ., as ~/notes.txt and /srv/home/x say",)


@pytest.mark.parametrize(
    "code",
    [
        "code 9f2c41d07ab3",
        "code `9f2c41d07ab3` (0123456789ab without untracked files)",
        "code 9f2c41&#100;07ab3",
    ],
)
def test_an_imported_result_is_only_a_claim(drafted, code):
    draft = drafted(f"## Verification\n`./init.sh test`: pass, 41 passed, {code}\n")
    assert draft.verification == "`./init.sh test`: pass, 41 passed"


def test_each_field_keeps_its_first_items(drafted):
    steps = [f"Step {number} {'of a long plan ' * 12}".strip() for number in range(80)]
    draft = drafted({"user_intent": "Ship", "problem_solving": steps, "next_step": steps})
    assert 5 < len(draft.next) < 40
    assert (draft.done, draft.next) == (
        tuple(steps[: len(draft.done)]),
        tuple(steps[: len(draft.next)]),
    )
    assert draft.dropped_items == 160 - len(draft.done) - len(draft.next)
    assert len(drafted({"user_intent": "Ship", "next_step": steps}, budget=300).next) < 5
