import json

import pytest

from warmstart.errors import WarmstartError
from warmstart.format.parsed import Decision
from warmstart.transcripts.drafts.draft import Draft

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
        read=("my notes.txt",),
        files=("src/users.py",),
        decisions=(CURSORS,),
        verification="3 passed",
        source="Pi summary",
    )


def test_pi_file_lists_alone(drafted):
    draft = drafted("<modified-files>\na.py\n</modified-files>")
    assert draft == Draft(files=("a.py",), source="Pi summary")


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
        done=("In the parser - Parsed the cursor",),
        avoid=("Page 0 crashed: Counted from 1",),
        read=(),
        source="Tresor whats-next.md",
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
    assert draft.avoid == ("Count rows",)


def test_codex_with_labels(drafted):
    draft = drafted(
        "Another language model started to solve this problem. Here is its summary:\n"
        "**Current Progress**\n- Parsed the cursor\n\n**Key Decisions**\n"
        "- Use cursors: offsets skip rows\n\n**Build Blocker**\n- The empty page\n\n"
        "What remains to be done:\n1. Return an empty list\n"
    )
    assert draft == STORY._replace(
        objective="", read=(), decisions=(CURSORS,), source="Codex summary"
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
        (),
    )


LAYOUTS = {
    "free": "## Done\n- Parsed the cursor\n\n{}\n\n## Next\n- Clamp it\n",
    "labels": "**Progress**\n- Parsed the cursor\n\n{}\n\n**Next steps**\n- Clamp it\n",
    "pi": "## Critical Context\n## Done\n- Parsed the cursor\n\n{}\n\n## Next Steps\n- Clamp it\n",
}


def section(layout, title, body):
    return LAYOUTS[layout].format(
        f"**{title}**\n{body}" if layout == "labels" else f"## {title}\n{body}"
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "title",
    ["All user messages", "User messages (verbatim)", "Verbatim requests", "What the user said",
     "Original request", "Recent user prompts", "Messages from the user", "所有用户消息"],
)  # fmt: skip
def test_a_section_of_the_users_messages_is_never_copied(drafted, layout, title):
    draft = drafted(section(layout, title, "- Zebra one\n- Next steps: zebra two\n\n> Zebra three"))
    assert (draft.done, draft.next) == (("Parsed the cursor",), ("Clamp it",))
    assert "zebra" not in repr(draft).lower()


@pytest.mark.parametrize(
    "summary",
    [
        "1. Primary Request and Intent: Page it\n5. Problem Solving:\n   - Parsed the cursor\n"
        "6. User's messages, verbatim:\n1. Ask the zebra about its stripes\n2. Note: zebra\n"
        "   ## Pending Tasks\n   zebra\n7. Pending Tasks:\n   - Then ask the zebra about it\n",
        "## User messages\n```\n# zebra\n```\n- zebra\n## Done\n- Parsed the cursor\n",
        "## Done\n```\nuser: zebra\n```\n- Parsed the cursor\n",
        "## Done\n- Parsed the cursor\n- User requests:\n  - Feed a zebra\n",
        '## Done\n- Parsed the cursor\n- The user asked for more: "feed a zebra"\n',
        "## Done\n- Parsed the cursor\n<user_messages>\n## Next\n- Feed a zebra\n</user_messages>",
        {"user_intent": "Feed a zebra", "user_messages": ["feed a zebra!"],
         "problem_solving": "Parsed the cursor"},
    ],
)  # fmt: skip
def test_the_users_words_are_left_out_wherever_they_stand(drafted, summary):
    draft = drafted(summary)
    assert (draft.done, "zebra" in repr(draft)) == (("Parsed the cursor",), False)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("title", "is_dead_end"),
    [
        *((title, True) for title in ("Dead ends", "Failed approaches", "Approaches that failed")),
        *((title, True) for title in ("What didn't work", "Avoid", "失败的尝试")),
        *((title, False) for title in ("Errors and fixes", "Gotchas", "Constraints", "Notes")),
    ],
)
def test_only_what_calls_itself_a_dead_end_is_one(drafted, layout, title, is_dead_end):
    draft = drafted(section(layout, title, "- Offsets did not work"))
    assert (draft.avoid, draft.next) == (("Offsets did not work",) * is_dead_end, ("Clamp it",))


@pytest.mark.parametrize("content", ['{"name": "app"}', '{"user_intent": ["cut o', "[1, 2]", "[]"])
def test_other_json_is_an_error(drafted, content):
    with pytest.raises(WarmstartError, match="no transcript or summary in a known format"):
        drafted(content)


@pytest.mark.parametrize("content", ["", "# Title\n\n## Done\nTODO\n", "\0\0\0\1"])
def test_nothing_to_draft_from_is_an_error(drafted, content):
    with pytest.raises(WarmstartError, match=r"holds nothing|binary"):
        drafted(content)


@pytest.mark.parametrize(
    "summary",
    [
        "Goal: Ship\nDone: Indexer\nNOTES:\n- Slow disk\nNext:\n- Rank\n- Page\n",
        "**Goal:** Ship\n\n**Done**\n- Indexer\n\n**Remaining work**\n- Rank\n- Page\n",
        "- **Goal:** Ship\n- **Done:** Indexer\n- **Next:**\n  - Rank\n  - Page\n- **Owner:** I",
        "<goal>Ship</goal>\n<done>\n- Indexer\n</done>\n<next>\n- Rank\n- Page\n</next>",
        "# A\n## Today\n### Goal\nShip\n### Done\n- Indexer\n## Next\n### Now\n- Rank\n- Page\n",
        "Goal: Ship\n\nIndexer\n\n## Next\nIn order:\n1. Rank\n2. Page\n```\nDone: no\n```\n",
    ],
)
def test_labels_name_fields_as_headings_do(drafted, summary):
    assert drafted(summary)[:4] == ("Ship", ("Indexer",), (), ("Rank", "Page"))


@pytest.mark.parametrize(
    "summary",
    [
        "Decision: Use cursors because offsets skip rows",
        "**Decisions**\n- Use cursors\n  - Why: offsets skip rows\n",
        "## Decisions\n### Use cursors\n**Rationale:** offsets skip rows\n",
        "## Decisions\n| Decision | Why |\n|-|-|\n| Use cursors | offsets skip rows |\n",
    ],
)
def test_a_decision_keeps_its_reason(drafted, summary):
    assert [each[1:3] for each in drafted(summary).decisions] == [CURSORS[1:3]]
