"""Only what the user typed is a message, whatever an editor or the agent puts around it."""

import pytest

from support.sessions import pi_message, text
from support.transcripts import claude_user, codex, save
from warmstart.transcripts.discovery import read_sessions

REQUEST = "Never use OFFSET"
HEADING = "\n## My request for Codex:\n"
EDITOR = "# Context from my IDE setup:\n\n## Active file: a.py\n"
SELECTION = "\n## Active selection of the file:\n"
TABS = "\n## Open tabs:\n- a.py: src/a.py\n"
ATTACHED = ["\n--- Content from referenced files ---", "\nContent from @a.py:\n", "CAP = 100"]


@pytest.fixture
def said(tmp_path):
    def read(*records):
        (session,) = read_sessions(save(tmp_path / "session.jsonl", records))
        return [message.text for message in session.messages]

    return read


def codex_records(message):
    item = codex("response_item", type="message", role="user", content=[text(message)])
    return item, codex("event_msg", type="user_message", message=message)


@pytest.mark.parametrize(
    "context",
    [
        EDITOR + TABS + HEADING,
        EDITOR + SELECTION + "x = 1\n" * 2000 + HEADING,
        EDITOR + SELECTION + HEADING + "selected" + TABS + HEADING,
        EDITOR + SELECTION + HEADING + "selected" + HEADING,
        (EDITOR + TABS + HEADING).replace("\n", "\r\n"),
        "\n# Files mentioned by the user:\n\n## a.md: /app/a.md\n\n## My request:\n",
        "# Selected text:\n\n## Selection 1: a.md (line 5)\nwords\n" + HEADING,
        "# Some other context:\n\n- a page\n" + HEADING,
        "<in-app-browser-context>A page</in-app-browser-context>" + HEADING,
    ],
    ids=range(9),
)
def test_codex_editor_context_is_left_out(said, context):
    assert said(*codex_records(context + REQUEST)) == [REQUEST]


@pytest.mark.parametrize(
    "context", ["", EDITOR + TABS + HEADING, EDITOR + SELECTION + "x" + TABS + HEADING]
)
def test_a_codex_request_may_hold_the_heading(said, context):
    request = f"Parse this line:{HEADING}and test it"
    assert said(*codex_records(context + request)) == [request]


def test_the_users_own_headings_are_kept(said):
    notes = "# Background\nIt is slow.\n## My request:\nAdd an index"
    assert said(*codex_records(notes)) == [notes]


@pytest.mark.parametrize("tag", ["ide_opened_file", "ide_selection", "system-reminder"])
@pytest.mark.parametrize("layout", ["{0}\n{1}{2}", "{1}{0}{2}", "{1}{2}\n{0}", "{0}{1}{0}{2}{0}"])
def test_claude_context_is_left_out_wherever_it_stands(said, tag, layout):
    message = layout.format(f"<{tag}>In a.py:\n<b>x</b></{tag}>", "Never use ", "OFFSET")
    assert said(claude_user(message)) == [REQUEST]


def test_a_tag_that_the_user_asks_about_is_kept(said):
    question = "Why is <system-reminder> shown beside <my-tag>this</my-tag>?"
    assert said(claude_user(f"{question}<system-reminder>x</system-reminder>")) == [question]


def test_the_output_of_a_shell_command_is_no_message(said):
    claude = "<bash-input>env</bash-input>", "<bash-stdout>A=1</bash-stdout>"
    assert said(*map(claude_user, claude)) == []
    assert said(codex_records("<user_shell_command>env A=1</user_shell_command>")[0]) == []
    chunk = {**text("! env"), "_meta": {"bash_command": "env"}}
    update = {"sessionUpdate": "user_message_chunk", "content": chunk}
    assert said({"params": {"update": update}}) == []


def gemini_records(texts, shown=None):
    message = {"id": "1", "type": "user", "content": list(map(text, texts))}
    return {"sessionId": "s", "projectHash": "0"}, {**message, "displayContent": shown}


def qwen_records(texts, shown=None):
    message = {"parts": list(map(text, texts))}
    return ({"type": "user", "message": message, "systemPayload": {"displayText": shown}},)


@pytest.mark.parametrize("records", [gemini_records, qwen_records])
@pytest.mark.parametrize(
    ("texts", "shown"),
    [
        ([REQUEST, *ATTACHED], None),
        (["".join([REQUEST, *ATTACHED])], None),
        (["Here is the user's editor context as a JSON object.\n{}", REQUEST], None),
        (["Here is a summary of changes in the user's editor context, in JSON", REQUEST], None),
        (["I ran the following shell command:\n```sh\nenv\n```\n\nA=1", REQUEST], None),
        (["What a command expanded to"], REQUEST),
    ],
)
def test_gemini_and_qwen_context_is_left_out(said, records, texts, shown):
    assert said(*records(texts, shown)) == [REQUEST]


def test_pi_attached_files_are_left_out(said):
    files = '<file name="/app/a.py">\nCAP = 100\n</file>\n<file name="/app/b.png"></file>\n'
    message = pi_message("user", text(files + REQUEST))
    assert said({"type": "session", "cwd": "/app"}, message) == [REQUEST]


def test_cursor_attached_files_are_left_out(said):
    parts = "<attached_files>CAP = 100</attached_files>", f"<user_query>{REQUEST}</user_query>"
    assert said({"role": "user", "message": {"content": list(map(text, parts))}}) == [REQUEST]
