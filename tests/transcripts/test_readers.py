"""What is particular to one format. `test_formats` has what they share."""

import json

import pytest

from support.session_databases import goose, opencode, save_tables
from support.sessions import (
    START,
    codex_call,
    codex_output,
    iso,
    pi_message,
    response,
    text,
    tool_result,
    tool_use,
)
from support.transcripts import claude_reply, claude_user, codex, codex_count, gemini_reply, save
from warmstart.transcripts.discovery import read_sessions

META = codex("session_meta", cwd="/app")
PI = {"type": "session", "cwd": "/app"}


@pytest.fixture
def read(tmp_path):
    return lambda *records: read_sessions(save(tmp_path / "session.jsonl", records))[0]


def edit(size, path="app.py", **more):
    return claude_reply(size, tool_use(f"e{size}", "Write", file_path=path), **more)


def test_an_edit_that_failed_or_went_into_the_agents_notes_is_not_the_first(read):
    plan = edit(200, "/home/u/.claude/plans/one.md")
    session = read(edit(100, "no.py"), tool_result("e100", failed=True), plan, edit(300))
    assert (session.first_edit[:2], session.changed) == ((300, 2), ("app.py",))


def test_parallel_edits_count_from_the_first_whichever_ends_first(read):
    assert read(edit(100), edit(200), tool_result("e200"), tool_result("e100")).first_edit[1] == 0


def test_waiting_for_the_next_prompt_is_not_time_spent(read):
    records = [claude_user("Look"), claude_reply(100, text("Seen")), claude_user("Go"), edit(200)]
    times = (0, 5, 3600, 3607)
    session = read(
        *({**r, "timestamp": iso(START + t)} for r, t in zip(records, times, strict=True))
    )
    assert session.first_edit.seconds == 12


def test_figures_that_are_not_recorded_are_unknown(read):
    call = {"type": "assistant", "message": {"content": [tool_use("e", "Edit", file_path="a")]}}
    session = read({**call, "timestamp": "yesterday"})
    assert (session.first_edit, session.context_tokens) == ((None, 0, None), None)


def test_the_context_is_unknown_after_a_compaction(read):
    assert read(edit(100), {"type": "system", "subtype": "compact_boundary"}).context_tokens is None


def test_claude_sidechains_count_only_in_a_file_of_their_own(read):
    aside = edit(100, isSidechain=True)
    assert read(aside, claude_reply(700), aside).first_edit is None
    assert (read(aside).context_tokens, read(aside).inherited) == (100, True)


def test_claude_history_that_is_written_again_counts_once(read):
    assert read(edit(100), tool_result("e100"), edit(100)).calls == 1


@pytest.mark.parametrize(
    ("first", "prompt"),
    [
        (claude_user("Injected rules", isMeta=True), "The real one"),
        (claude_user("<command-name>/model</command-name><command-args>x</command-args>"), None),
        (claude_user("<local-command-stdout>Set</local-command-stdout>"), None),
        (claude_user("[Request interrupted by user]"), None),
        (claude_user("hi"), None),
        (
            claude_user("<command-name>/do</command-name><command-args>Fix it</command-args>"),
            "Fix it",
        ),
        (claude_user("<ide_selection>x</ide_selection> Fix the pager"), "Fix the pager"),
        (claude_user("<div> is not closed"), "<div> is not closed"),
        (claude_user("添加分页"), "添加分页"),
        (
            claude_user(
                "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
                "<command-args>123</command-args>"
            ),
            "/fix 123",
        ),
    ],
)
def test_the_prompt_is_the_first_that_a_person_wrote(read, first, prompt):
    assert read(first, claude_user("The real one")).prompt == (prompt or "The real one")


def test_what_the_user_types_into_a_dialog_is_a_message(read):
    answer = '"Which paging?"="Cursors, never OFFSET"'
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
    session = read(
        claude_reply(100, tool_use("a", "AskUserQuestion")),
        tool_result("a", output=f"User has answered your questions: {answer}. You can now go on."),
        claude_reply(200, tool_use("b", "Edit", file_path="app.py")),
        tool_result("b", True, f"{refusal}Keep the name\n\nNote: The user's next message may…"),
        claude_reply(300, tool_use("c", "Read", file_path="chat.log")),
        tool_result("c", output=refusal + answer),
    )
    assert [message.text for message in session.messages] == [answer, "Keep the name"]


def test_claude_tasks_that_are_created_and_updated_one_by_one(read):
    results = [{"task": {"id": str(n), "subject": f"Step {n}"}} for n in range(4)] + [
        {"taskId": str(n), "statusChange": {"from": "pending", "to": status}}
        for n, status in enumerate(("completed", "deleted", "in_progress"))
    ]
    session = read(*({**tool_result("t"), "toolUseResult": result} for result in results))
    assert session.tasks == (("Step 0", True), ("Step 2", False), ("Step 3", False))


def test_only_commands_that_ran_to_their_end_have_an_outcome(read):
    def run(name, command):
        return claude_reply(100, tool_use(name, "Bash", command=command))

    session = read(
        run("a", "make"), tool_result("a", failed=True),
        run("b", "rm -r x"), tool_result("b", True, "The user doesn't want to proceed"),
        run("c", "serve"), {**tool_result("c"), "toolUseResult": {"backgroundTaskId": "1"}},
        run("d", "make"), tool_result("d"),
        run("e", "sleep 9"),
    )  # fmt: skip
    assert session.runs == (("make", False, "", False),)


def test_a_rewind_takes_back_words_but_not_edits(read):
    call = {"type": "toolCall", "id": "c", "name": "write", "arguments": {"path": "a.py"}}
    session = read(
        PI,
        {**pi_message("user", text("Fix the pager")), "id": "1"},
        {**pi_message("assistant", call), "id": "2", "parentId": "1"},
        {"type": "compaction", "summary": "A dead end", "id": "3", "parentId": "2"},
        {"type": "branch_summary", "summary": "Tried it", "id": "4", "parentId": "1"},
    )
    assert (session.prompt, session.summary) == ("Fix the pager", "")
    assert session.changed == ("/app/a.py",)


def test_pi_carries_its_file_lists(read):
    details = {"readFiles": ["a.py"], "modifiedFiles": ["/app/b.py"]}
    session = read(PI, {"type": "compaction", "details": details})
    assert (session.read, session.changed) == (("/app/a.py",), ("/app/b.py",))
    assert session.first_edit is None


def test_gemini_rewinds_to_before_a_message(read):
    kept, dropped = gemini_reply(100, content="Kept"), gemini_reply(200, content="Dropped")
    assert read(kept, dropped, {"$rewindTo": dropped["id"]}).reply == "Kept"


def test_gemini_calls_that_were_cancelled_or_only_quote_a_status(read):
    cancelled = {"id": "a", "name": "write_file", "args": {"file_path": "a"}, "status": "cancelled"}
    quoted = response("read_file", True)
    shown = {"id": "b", "name": "read_file", "args": {"file_path": "b"}, "status": "success"}
    session = read(gemini_reply(100, cancelled, {**shown, "result": [quoted]}))
    assert (session.changed, session.read) == ((), ("b",))


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("<untrusted_context>\nOutput: fine\n</untrusted_context>", [False]),
        ("Command: make\nOutput:\nExit Code: 1\nExit Code: 0", [False]),
        ("Command was automatically cancelled because it exceeded the timeout", []),
    ],
)
def test_gemini_exit_statuses(read, output, failed):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"name": "run_shell_command", "args": {"command": "make"}, "status": "success"}
    assert [run.failed for run in read(gemini_reply(9, {**call, "result": result})).runs] == failed


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Exit code: 2\nOutput:\nno", [True]),
        ("Exit code: 0\nOutput:\nExit code: 1", [False]),
        ([{"text": "Process exited with code 1"}], [True]),
        (json.dumps({"output": "no", "metadata": {"exit_code": 1}}), [True]),
        ("Process running with session ID 7\nOutput:\nExit code: 1", []),
    ],
)
def test_codex_exit_statuses(read, output, failed):
    session = read(
        META, codex_call("a", "shell_command", {"command": "make"}), codex_output("a", output)
    )
    assert [run.failed for run in session.runs] == failed


@pytest.mark.parametrize("succeeds", [True, False])
@pytest.mark.parametrize("as_item", [True, False])
def test_codex_events_overrule_a_script_and_are_no_extra_calls(read, succeeds, as_item):
    def event(old, new, **facts):
        if as_item:
            return codex("event_msg", type="item_completed", item={"type": new, **facts})
        return codex("event_msg", type=old, **facts)

    script = r'await tools.apply_patch("*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch")'
    shown = [{"type": "read", "path": "b.py"}]
    status = "completed" if succeeds else "failed"
    session = read(
        META,
        codex("response_item", type="custom_tool_call", name="exec", call_id="s", input=script),
        codex_count(500),
        event("exec_command_end", "CommandExecution", command=["x"], exit_code=0, parsed_cmd=shown),
        event("patch_apply_end", "FileChange", status=status, changes={"/app/a.py": {}}),
        codex_output("s", "Script completed"),
        codex_count(600),
    )
    assert (session.calls, session.read) == (1, ("/app/b.py",))
    assert session.first_edit == ((500, 0, None) if succeeds else None)


def test_a_codex_script_with_no_events_still_shows_its_patch(read):
    script = r'tools.apply_patch("*** Begin Patch\n*** Add File: src\\new.py\n+x")'
    call = codex("response_item", type="custom_tool_call", name="exec", call_id="s", input=script)
    assert read(META, call).changed == ("/app/src/new.py",)


@pytest.mark.parametrize(
    "first",
    [
        codex("session_meta", forked_from_id="other"),
        codex("session_meta", source={"subagent": "review"}),
        {**PI, "parentSession": "other"},
        claude_user("So far", isCompactSummary=True),
        {"sessionId": "s", "projectHash": "0", "kind": "subagent"},
    ],
)
def test_forks_and_subagents_are_marked(read, first):
    assert read(first).inherited


def test_opencode_lists_what_the_shell_changed(tmp_path):
    tables = opencode("/app")
    patch = {"type": "patch", "files": ["/app/made.py"]}
    tables["part"].append({"id": "p9", "message_id": "m1", "data": patch})
    (session,) = read_sessions(save_tables(tmp_path / "db", tables))
    assert (session.changed, session.first_edit.calls) == (("/app/made.py", "/app/app.py"), 2)


def test_goose_without_a_ledger_has_no_tokens_at_the_first_edit(tmp_path):
    tables = goose("/app")
    del tables["usage_ledger"]
    tables["sessions"][0]["model_config_json"] = {"context_limit": 128_000}
    (session,) = read_sessions(save_tables(tmp_path / "db", tables))
    assert (session.first_edit, session.window) == ((None, 2, 30), 128_000)


def test_kimi_2_records_a_steps_usage_before_its_calls(read):
    def step(size, tool):
        begin, call = (
            {"type": "step.begin"},
            {"type": "tool.call", "name": tool, "args": {"path": "a"}},
        )
        usage = {"type": "usage.record", "usageScope": "turn", "usage": {"inputOther": size}}
        loop = {"type": "context.append_loop_event"}
        return {**loop, "event": begin}, usage, {**loop, "event": call}

    assert read(*step(10, "Read"), *step(20, "Edit"), *step(75, "Read")).first_edit.tokens == 20


def test_grok_has_rewinds_hidden_prompts_and_a_plan(read):
    def update(kind, **more):
        return {"params": {"update": {"sessionUpdate": kind, **more}}}

    def says(words, **meta):
        return update("user_message_chunk", content=text(words), _meta=meta)

    session = read(
        says("Add paging", promptIndex=0),
        says("Use offsets", promptIndex=1),
        update("rewind_marker", target_prompt_index=1),
        says("A task has finished", hideFromScrollback=True),
        says("Use cursors", promptIndex=1),
        update("plan", entries=[{"content": "Parse them", "status": "pending"}]),
    )
    assert [message.text for message in session.messages] == ["Add paging", "Use cursors"]
    assert session.tasks == (("Parse them", False),)


def test_goose_prefers_a_messages_own_usage_to_rows_of_the_same_second(tmp_path):
    tables = goose("/app")
    requests = [row for row in tables["messages"] if row["content_json"][0].get("toolCall")]
    for row, usage in zip(requests, tables["usage_ledger"], strict=True):
        row["metadata_json"]["usage"] = {"totalTokens": usage["total_tokens"]}
        usage["created_timestamp"] = START + 30
    assert read_sessions(save_tables(tmp_path / "db", tables))[0].first_edit.tokens == 3000


def test_opencode_quotes_a_failure_without_what_a_plugin_added(tmp_path):
    tables = opencode("/app")
    for part in tables["part"]:
        if state := part["data"].get("state"):
            state["metadata"]["output"] = "boom"
    assert read_sessions(save_tables(tmp_path / "db", tables))[0].runs[-1].error_line == "boom"


def test_cursor_wraps_what_the_user_typed(read):
    typed = text("<timestamp>Monday</timestamp>\n<user_query>\nAdd paging\n</user_query>")
    edits = [tool_use("", "StrReplace", path=name) for name in ("/app/a.py", "/app/b.py")]
    session = read(
        {"role": "user", "message": {"content": [typed]}},
        {"role": "assistant", "message": {"content": edits}},
    )
    assert (session.prompt, session.changed) == ("Add paging", ("/app/a.py", "/app/b.py"))


@pytest.mark.parametrize("filler", ["word ", "字", "x"])
@pytest.mark.parametrize("joint", ["", "\u200b", "\x1b[0m"])
def test_a_long_message_is_never_cut_inside_a_key(read, filler, joint):
    message = (filler * 3985)[:3985] + f"q7Zk2Vx9{joint}Lm4Rt8Wn3Bc6"
    prompt = read(claude_user(message)).prompt
    assert prompt.endswith("…")
    assert "q7Zk" not in prompt
