import json

import pytest

from warmstart.drafts.draft import Draft
from warmstart.errors import WarmstartError
from warmstart.markdown.model import Decision

GOAL = "Paginate the users route"
CURSORS = Decision("", "Use cursors", "offsets skip rows")
NINE = {
    "Primary Request and Intent": GOAL,
    "Key Technical Concepts": "- Cursors",
    "Files and Code Sections": "- `src/users.py` - calls `db.page`\n"
    "  ```\n  9. Next Step: no\n  ```\n"
    "- **tests/test_users.py**\n  - New\n- /etc/hosts",
    "Errors and Fixes": "- Page 0 crashed:\n  - Counted from 1",
    "Problem Solving": "Parsed the cursor",
    "All User Messages": "1. Do it\n2. Thanks",
    "Pending Tasks": "- The empty page",
    "Current Work": "None",
    "Optional Next Step": "Return an empty list",
}
STORY = Draft(
    objective=GOAL,
    done=("Parsed the cursor",),
    pending=("The empty page",),
    next=("Return an empty list",),
    avoid=("Page 0 crashed: Counted from 1",),
    read=("src/users.py", "tests/test_users.py"),
)


@pytest.mark.parametrize(
    "title", ["{n}. {t}:\n", "## {n}. {t}\n", "**{n}. {t}**\n", "{n}. **{t}:** "]
)
@pytest.mark.parametrize(
    "frame",
    [
        "<analysis>\n1. Pending Tasks: guess\n</analysis>\n<summary>\n{}\n</summary>",
        "This session is being continued from a previous conversation.\n\nSummary:\n{}\n"
        "Please continue the conversation from where we left it off.",
    ],
)
def test_nine_numbered_sections(drafted, title, frame):
    parts = (title.format(n=n, t=t) + body for n, (t, body) in enumerate(NINE.items(), 1))
    draft = drafted(frame.format("\n".join(parts)).replace("\n", "\r\n"))
    assert draft == STORY._replace(source="Grok Build or Claude Code summary")


@pytest.mark.parametrize("frame", ["{}", "<analysis>{{hm}}</analysis>\n```json\n{}\n```"])
def test_goose_fields(drafted, frame):
    fields = {
        "user_intent": [GOAL],
        "technical_concepts": ["Cursors"],
        "files": [{"path": "src/users.py", "key_code": "```"}, "tests/test_users.py"],
        "errors_and_fixes": [{"Page 0 crashed": "Counted from 1"}, None],
        "problem_solving": "Parsed the cursor",
        "pending_tasks": ["The empty page"],
        "current_work": None,
        "next_step": "Return an empty list",
    }
    assert drafted(frame.format(json.dumps(fields))) == STORY._replace(source="Goose summary")


def test_goose_as_it_renders_them(drafted):
    draft = drafted(
        f"# Conversation Summary\n## User Intent\n- {GOAL}\n## Files + Code\n"
        "### src/users.py\n"
        "Has the route\n## Next Step\nReturn an empty list\n"
    )
    assert draft == Draft(GOAL, next=STORY.next, read=("src/users.py",), source="Goose summary")


def test_pi(drafted, top):
    draft = drafted(
        f"## Goal\n{GOAL}\n## Constraints & Preferences\n- (none)\n## Progress\n### Done\n"
        "- [x] Parsed the cursor\n### In Progress\n- [ ] The empty page\n### Blocked\n- (none)\n"
        "## Key Decisions\n- **Use cursors**: offsets skip rows\n## Next Steps\n"
        "1. Return an empty list\n## Critical Context\n- Ids are sparse\n"
        "## Verification\n3 passed\n"
        f"<read-files>\n{top}/my notes.txt\nsrc/users.py\n../x\n</read-files>\n\n"
        "<modified-files>\nsrc/users.py\n</modified-files>\n"
    )
    assert draft == STORY._replace(
        avoid=("Keep in mind: Ids are sparse",),
        read=("my notes.txt",),
        files=("src/users.py",),
        decisions=(CURSORS,),
        verification="3 passed",
        source="Pi summary",
    )


def test_pi_file_lists_alone(drafted):
    draft = drafted("<modified-files>\na.py\n</modified-files>")
    assert draft == Draft(done=("Changed `a.py`",), files=("a.py",), source="Pi summary")


def test_tresor(drafted):
    draft = drafted(
        f"```xml\n<original_task>\n{GOAL}\n</original_task>\n"
        "<work_completed>\n## In the parser\n- Parsed the cursor\n</work_completed>\n"
        "<work_remaining>\nIn this order:\n1. Return an empty list\n</work_remaining>\n"
        "<attempted_approaches>Page 0 crashed: Counted from 1</attempted_approaches>\n"
        "<critical_context>\n[Describe the context]\n</critical_context>\n"
        "<current_state>\nThe empty page\n</current_state>\n```\n"
    )
    assert draft == STORY._replace(
        done=("In the parser - Parsed the cursor",), read=(), source="Tresor whats-next.md"
    )


def test_a_gemini_snapshot(drafted):
    draft = drafted(
        f"<state_snapshot>\n    <overall_goal>\n        {GOAL}\n    </overall_goal>\n"
        "    <file_system_state>\n        - READ: `a.py` - fine\n    </file_system_state>\n"
        "    <task_state>\n        1. [DONE] Parsed the cursor\n"
        "        2. [IN PROGRESS] Return an empty list <-- CURRENT FOCUS\n    </task_state>\n"
    )
    assert draft[:6] == (GOAL, STORY.done, (), STORY.next, (), ("a.py",))


@pytest.mark.parametrize(
    "card",
    [
        "# Transition – VibeTape\n\nÉTAT ACTUEL\n- (à préciser)\n\nSTACK\n- Redis\n\n"
        "DÉCISIONS CLÉS\n"
        "- Use cursors because offsets skip rows\n- Keep the shape\n\n"
        "PROBLÈMES RÉSOLUS\n- Parsed the cursor\n\nNEXT STEPS (48h)\n- Return an empty list\n",
        {
            "stack": "- Redis",
            "decisions": ["Use cursors - offsets skip rows", "Keep the shape"],
            "solved": ["Parsed the cursor"],
            "next_steps": ["Return an empty list"],
        },
    ],
)
def test_vibetape_and_a_decision_with_no_reason(drafted, card):
    done = ("Decided: Keep the shape", *STORY.done)
    expected = Draft(done=done, next=STORY.next, decisions=(CURSORS,), source="VibeTape card")
    assert drafted(card) == expected


def test_a_vibetape_lesson(drafted):
    draft = drafted({"type": "pitfall", "rule_short": "Page by cursor", "dont": "Count rows"})
    assert draft.avoid == ("Count rows", "Keep in mind: Page by cursor")


def test_codex_with_labels(drafted):
    draft = drafted(
        "Another language model started to solve this problem. Here is its summary:\n"
        "**Current Progress**\n- Parsed the cursor\n\n**Key Decisions**\n"
        "- Use cursors: offsets skip rows\n\n**Build Blocker**\n- The empty page\n\n"
        "What remains to be done:\n1. Return an empty list\n"
    )
    assert draft == STORY._replace(
        objective="", avoid=(), read=(), decisions=(CURSORS,), source="Codex summary"
    )


def test_what_remains_is_the_plan(drafted):
    draft = drafted("Remaining issues:\n- It is slow\n\nRemaining steps:\n1. Clamp\n2. Ship\n")
    assert (draft.pending, draft.next) == (("It is slow",), ("Clamp", "Ship"))


def test_plain_prose(drafted):
    draft = drafted(
        "The user asked for pages. Cursors parse. So do limits. Offsets did not work. "
        "One test still fails. Next, return an empty list."
    )
    assert draft[:5] == (
        "The user asked for pages.",
        ("Cursors parse. So do limits.",),
        ("One test still fails.",),
        ("Next, return an empty list.",),
        ("Offsets did not work.",),
    )


@pytest.mark.parametrize("content", ['{"name": "app"}', '{"user_intent": ["cut o', "[1, 2]", "[]"])
def test_other_json_is_an_error(drafted, content):
    with pytest.raises(WarmstartError, match="no transcript or summary in a known format"):
        drafted(content)


@pytest.mark.parametrize("content", ["", "# Title\n\n## Done\nTODO\n", "\0\0\0\1"])
def test_nothing_to_draft_from_is_an_error(drafted, content):
    with pytest.raises(WarmstartError, match=r"holds nothing|binary"):
        drafted(content)
