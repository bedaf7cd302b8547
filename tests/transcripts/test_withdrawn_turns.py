"""A turn that the user took back leaves no message and no task."""

import pytest

from support.session_databases import opencode, save_tables
from support.sessions import codex_call, codex_output, pi_message, text, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, codex, gemini_reply, jsonl, save
from warmstart.transcripts.discovery import read_sessions

GEMINI = {"sessionId": "s", "projectHash": "0"}


@pytest.fixture
def read(tmp_path):
    return lambda *records: read_sessions(save(tmp_path / "session.jsonl", records))[0]


def said(session):
    return [message.text for message in session.messages]


def codex_item(*texts):
    return codex("response_item", type="message", role="user", content=list(map(text, texts)))


def codex_step(step):
    """Return the records of a message, or of a rollback by that many turns."""
    if isinstance(step, int):
        return [codex("event_msg", type="thread_rolled_back", num_turns=step)]
    if step.startswith("<"):
        return [codex_item(step)]
    return [codex_item(step), codex("event_msg", type="user_message", message=step)]


@pytest.mark.parametrize(
    ("steps", "live"),
    [
        (["Add one", "Add two", 1, "Add three"], ["Add one", "Add three"]),
        (["Add one", "Add two", "Add three", 2], ["Add one"]),
        (["Add one", "Add two", "Add three", 1, 1], ["Add one"]),
        (["Add one", "Add two", 1, "Add three", 2, "Add four"], ["Add four"]),
        (["Add one", "Add two", 99], []),
        (["Add one", 0], ["Add one"]),
        (["Add one", "Add one", 1], ["Add one"]),
        (["Add one", "Add two", "<turn_aborted>Stopped</turn_aborted>", 1], ["Add one"]),
        (["Add one", "", 1], ["Add one"]),
        (["Add one", "/status", 1], ["Add one"]),
        (["Add one", "# Context from my IDE setup:\n## My request for Codex:\n", 1], ["Add one"]),
    ],
)
def test_codex_rolls_back_the_last_turns(read, steps, live):
    assert said(read(*(record for step in steps for record in codex_step(step)))) == live


def test_a_codex_message_with_an_image_is_one_turn(read):
    item = codex_item("<image name=[Image #1]>", "</image>", "Match this", "exactly")
    event = codex("event_msg", type="user_message", message="Match thisexactly")
    assert said(read(*codex_step("Add one"), item, event, *codex_step(1))) == ["Add one"]


@pytest.mark.parametrize("is_answered", [True, False])
def test_the_plan_of_a_withdrawn_turn_is_withdrawn(read, is_answered):
    def plan(step):
        return codex_call(step, "update_plan", {"plan": [{"step": step}]}), codex_output(step, "")

    first = *codex_step("Add paging"), *plan("Page")
    second = *codex_step("Drop it all"), *plan("Drop")[: 1 + is_answered]
    assert read(*first, *second, *codex_step(1)).tasks == (("Page", False),)


def claude_node(record, id, parent):
    return {**record, "uuid": id, "parentUuid": parent}


def qwen_node(words, id, parent):
    return claude_node({"type": "user", "message": {"parts": [{"text": words}]}}, id, parent)


@pytest.mark.parametrize(
    "node",
    [
        lambda words, id, parent: claude_node(claude_user(words), id, parent),
        lambda words, id, parent: {**pi_message("user", text(words)), "id": id, "parentId": parent},
        qwen_node,
    ],
    ids=["claude", "pi", "qwen"],
)
@pytest.mark.parametrize(("parent", "kept"), [("1", ["Add one"]), (None, [])])
def test_a_tree_keeps_only_its_last_branch(read, node, parent, kept):
    records = [node("Add one", "1", None), node("Add two", "2", "1"), node("Add more", "3", parent)]
    header = [{"type": "session", "cwd": "/app", "id": "s"}] if "id" in records[0] else []
    assert said(read(*header, *records)) == [*kept, "Add more"]


def test_claude_tasks_survive_parallel_calls_and_a_resume_but_not_a_rewind(read):
    def created(id, parent):
        result = {**tool_result(id), "toolUseResult": {"task": {"id": id, "subject": id}}}
        return claude_node(result, id, parent)

    history = [
        claude_node(claude_user("Add paging"), "1", None),
        claude_node(claude_reply(100, tool_use("Parse", "TaskCreate")), "2", "1"),
        claude_node(claude_reply(100, tool_use("Test", "TaskCreate")), "3", "2"),
        created("Parse", "2"),
        created("Test", "3"),
    ]
    withdrawn = claude_node(claude_user("Drop it all"), "4", "Test"), created("Drop", "4")
    session = read(
        *history, *withdrawn, *history, claude_node(claude_user("Carry on"), "5", "Test")
    )
    assert said(session) == ["Add paging", "Carry on"]
    assert [task.text for task in session.tasks] == ["Parse", "Test"]


def gemini_user(id, words):
    return {"id": id, "type": "user", "content": [{"text": words}]}


CHAT = (
    gemini_user("1", "Add one"), gemini_reply(10),
    gemini_user("2", "Carry on"), gemini_reply(20),
    gemini_user("3", "Carry on"), gemini_reply(30),
)  # fmt: skip
SUMMARY = gemini_user("summary", "<state_snapshot>So far</state_snapshot>")


def copies(messages):
    return [{"id": f"new-{m['id']}", "type": m["type"], "content": m["content"]} for m in messages]


@pytest.fixture(params=["$set", "records and $set", "records and $patch"])
def rewrite(request):
    """Return the records that replace `CHAT` with a history, in each way that Gemini CLI has."""

    def records(history):
        new = [message for message in history if message not in CHAT]
        removed = [message["id"] for message in CHAT if message not in history]
        if request.param == "records and $patch":
            return [*new, {"$patch": {"removeIds": removed}}]
        return [*(new if request.param != "$set" else []), {"$set": {"messages": list(history)}}]

    return records


@pytest.mark.parametrize(
    ("history", "kept"),
    [
        (CHAT[:4], 2),
        ((), 0),
        (CHAT[4:], 3),
        (copies(CHAT), 3),
        (copies(CHAT[:2]), 1),
        ([SUMMARY], 3),
        ([SUMMARY, *CHAT[4:]], 3),
        ([SUMMARY, *copies(CHAT[4:])], 3),
    ],
    ids=["cancel", "cancel all", "trim", "mask", "restore", "summary", "keep ids", "compress"],
)
def test_a_gemini_rewrite_takes_back_only_the_last_turns(read, rewrite, history, kept):
    offsets = [len(jsonl([GEMINI, *CHAT[:n]])) for n in (0, 2, 4)]
    session = read(GEMINI, *CHAT, *rewrite(history))
    assert [message.offset for message in session.messages] == offsets[:kept]


def test_gemini_rewinds_to_a_message_that_a_compression_copied(read, rewrite):
    compression = rewrite([SUMMARY, *copies(CHAT[4:])])
    session = read(GEMINI, *CHAT, *compression, {"$rewindTo": "new-3"})
    assert said(session) == ["Add one", "Carry on"]


@pytest.mark.parametrize(("count", "kept"), [(1, 2), (2, 1), (9, 0)])
def test_kimi_undoes_prompts_and_skills_but_counts_no_other_message(read, count, kept):
    def message(words, **origin):
        body = {"role": "user", "content": [text(words)], "origin": origin}
        return {"type": "context.append_message", "message": body}

    session = read(
        message("Add one", kind="user"),
        message("Add two", kind="user"),
        message("A skill", kind="skill_activation", trigger="user-slash"),
        message("Its output", kind="shell_command"),
        {"type": "context.undo", "count": count},
    )
    assert said(session) == ["Add one", "Add two"][:kept]


@pytest.mark.parametrize("is_numbered", [True, False])
def test_grok_rewinds_every_chunk_of_a_turn(read, is_numbered):
    def update(kind, **more):
        return {"params": {"update": {"sessionUpdate": kind, **more}}}

    def turn(index, *chunks):
        meta = {"promptIndex": index} if is_numbered else {}
        sent = [update("user_message_chunk", content=text(each), _meta=meta) for each in chunks]
        return *sent, update("plan", entries=[{"content": chunks[0]}])

    rewind = update("rewind_marker", target_prompt_index=1)
    turns = *turn(0, "Add one"), *turn(1, "Add two", "and more"), rewind, *turn(1, "Add three")
    session = read(*turns, rewind)
    assert (said(session), session.tasks) == (["Add one"], (("Add one", False),))


@pytest.mark.parametrize(("part", "kept"), [(None, []), ("y", ["Add one"])])
def test_opencode_hides_what_a_revert_has_yet_to_delete(tmp_path, part, kept):
    tables = opencode("/app")
    before = said(read_sessions(save_tables(tmp_path / "before", tables))[0])
    last = tables["message"][-1]
    tables["message"].append({**last, "id": "z", "data": {"role": "user"}})
    tables["part"] += [
        {"id": id, "message_id": "z", "data": text(words)}
        for id, words in (("x", "Add one"), ("y", "Add two"))
    ]
    for session in tables["session"]:
        session["revert"] = {"messageID": "z", "partID": part}
    assert said(read_sessions(save_tables(tmp_path / "after", tables))[0]) == before + kept
