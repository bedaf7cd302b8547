"""One short session, as each agent would have written it down.

The agent reads `notes.txt`, runs `make test`, which fails, and edits `app.py` 30 seconds after the
prompt, in a request of 3,000 tokens. A compaction and a last request of 900 tokens follow.
"""

import json
from datetime import UTC, datetime

from support.transcripts import claude_reply, claude_user, codex, codex_count, gemini_reply

START = 1_780_000_000
PROMPT = "Paginate the users route"
SUMMARY = "Cursors are parsed now. Next, handle the empty page."
REPLY = "The limit parameter works too."
OUTPUT = "running\nerror: page 2 is empty\ndone"
SIZES = (1000, 2000, 3000)


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def steps(read, shell, edit, key):
    """Each call's number, request size, tool, arguments and whether it fails."""
    arguments = ({key: "notes.txt"}, {"command": "make test"}, {key: "app.py"})
    calls = zip(SIZES, (read, shell, edit), arguments, (False, True, False), strict=True)
    return [(f"c{number}", *call) for number, call in enumerate(calls)]


def timed(turns, start, key="timestamp", form=iso, **more):
    """Flatten groups of records that are ten seconds apart."""
    return [
        {**record, key: form(start + 10 * number), **more}
        for number, turn in enumerate(turns)
        for record in turn
    ]


def tool_use(name, tool, **arguments):
    return {"type": "tool_use", "id": name, "name": tool, "input": arguments}


def tool_result(name, failed=False, output=OUTPUT):
    block = {"type": "tool_result", "tool_use_id": name, "is_error": failed, "content": output}
    return claude_user([block])


def text(words):
    return {"type": "text", "text": words}


def claude(folder, start=START):
    turns = [[{"type": "summary", "summary": "A title"}, claude_user(PROMPT)]]
    for name, size, tool, arguments, failed in steps("Read", "Bash", "Edit", "file_path"):
        call = claude_reply(size, tool_use(name, tool, **arguments))
        turns.append([claude_reply(size, text("Looking")), call, tool_result(name, failed)])
    boundary = {"type": "system", "subtype": "compact_boundary"}
    turns.append([boundary, claude_user(SUMMARY, isCompactSummary=True)])
    return timed([*turns, [claude_reply(900, text(REPLY))]], start, cwd=folder)


def codex_call(name, tool, arguments):
    payload = {"call_id": name, "name": tool, "arguments": json.dumps(arguments)}
    return codex("response_item", type="function_call", **payload)


def codex_output(name, output):
    return codex("response_item", type="function_call_output", call_id=name, output=output)


def codex_says(role, words):
    return codex("response_item", type="message", role=role, content=[{"text": words}])


def rollout(folder, start=START):
    context = codex_says("user", "<environment_context>\n<cwd>x</cwd>\n</environment_context>")
    turns = [[codex("session_meta", cwd=folder), context, codex_says("user", PROMPT)]]
    patch = "*** Begin Patch\n*** Update File: app.py\n+x\n*** End Patch"
    calls = [
        ("shell", {"command": ["bash", "-lc", "sed -n '1,80p' notes.txt"]}, 0),
        ("exec_command", {"cmd": "make test"}, 2),
        ("apply_patch", {"input": patch}, 0),
    ]
    repeat = codex("event_msg", type="token_count", info=None)
    for size, (tool, arguments, code) in zip(SIZES, calls, strict=True):
        output = codex_output(tool, f"Process exited with code {code}\nOutput:\n{OUTPUT}")
        turns.append([codex_call(tool, tool, arguments), repeat, codex_count(size), output])
        repeat = codex_count(size)
    turns.append([codex("compacted", message=SUMMARY)])
    return timed([*turns, [codex_says("assistant", REPLY), codex_count(900)]], start)


def response(tool, failed):
    output = f"Output: {OUTPUT}\nExit Code: {int(failed)}"
    return {"functionResponse": {"name": tool, "response": {"output": output}}}


def gemini(folder, start=START):
    header = {"sessionId": "s1", "projectHash": "0"}
    turns = [[header, {"id": "u1", "type": "user", "content": [{"text": PROMPT}]}]]
    tools = ("read_file", "run_shell_command", "replace", "file_path")
    for name, size, tool, arguments, failed in steps(*tools):
        call = {"id": name, "name": tool, "args": arguments, "status": "success"}
        grown = gemini_reply(size, {**call, "result": [response(tool, failed)]})
        turns.append([gemini_reply(size), grown, grown])
    snapshot = {"id": "u2", "type": "user", "content": f"<state_snapshot>\n{SUMMARY}"}
    turns.append([{"$set": {"messages": [snapshot, grown]}}])
    return timed([*turns, [gemini_reply(900, content=REPLY)]], start)


def qwen(folder, start=START):
    def reply(size, *parts):
        usage = {"promptTokenCount": size}
        return {"type": "assistant", "usageMetadata": usage, "message": {"parts": list(parts)}}

    turns = [[{"type": "user", "message": {"parts": [{"text": PROMPT}]}}]]
    for name, size, tool, args, failed in steps("read_file", "run_shell_command", "edit", "path"):
        result = {"type": "tool_result", "message": {"parts": [response(tool, failed)]}}
        result["toolCallResult"] = {"callId": name, "status": "success"}
        turns.append(
            [reply(size, {"functionCall": {"id": name, "name": tool, "args": args}}), result]
        )
    history = {"compressedHistory": [{"parts": [{"text": SUMMARY}]}]}
    turns.append([{"type": "system", "subtype": "chat_compression", "systemPayload": history}])
    last = reply(900, {"text": "Hmm", "thought": True}, {"text": REPLY})
    return timed([*turns, [last]], start, cwd=folder)


def pi_message(role, *content, **more):
    return {"type": "message", "message": {"role": role, "content": list(content), **more}}


def pi(folder, start=START):
    turns = [[{"type": "session", "cwd": folder}, pi_message("user", text(PROMPT))]]
    for name, size, tool, arguments, failed in steps("read", "bash", "edit", "path"):
        call = {"type": "toolCall", "id": name, "name": tool, "arguments": arguments}
        result = pi_message("toolResult", text(OUTPUT), toolCallId=name, isError=failed)
        turns.append([pi_message("assistant", call, usage={"totalTokens": size}), result])
    turns.append([{"type": "compaction", "summary": SUMMARY}])
    last = pi_message("assistant", text(REPLY), usage={"input": 100, "cacheRead": 800})
    aborted = pi_message("assistant", usage={"totalTokens": 1}, stopReason="aborted")
    return timed([*turns, [last, aborted]], start)


def kimi(folder, start=START):
    def event(kind, **more):
        return {"type": "context.append_loop_event", "event": {"type": kind, **more}}

    def usage(size):
        counts = {"inputOther": 100, "inputCacheRead": size - 100, "output": 9}
        return {"type": "usage.record", "usageScope": "turn", "usage": counts}

    prompt = {"type": "context.append_message", "message": {"role": "user", "content": PROMPT}}
    turns = [[{"type": "metadata"}, {"type": "config.update", "cwd": folder}, prompt]]
    for name, size, tool, arguments, failed in steps("Read", "Bash", "Edit", "path"):
        call = event("tool.call", toolCallId=name, name=tool, args=arguments)
        result = event("tool.result", toolCallId=name, result={"output": OUTPUT, "isError": failed})
        turns.append([call, result, usage(size)])
    turns.append([{"type": "context.apply_compaction", "summary": SUMMARY}])
    turns.append([event("content.part", part=text(REPLY)), usage(900)])
    return timed(turns, start, "time", lambda seconds: seconds * 1000)


def kimi_cli(folder, start=START):
    def wire(kind, **payload):
        return {"message": {"type": kind, "payload": payload}}

    turns = [[wire("TurnBegin", user_input=PROMPT)]]
    for name, size, tool, arguments, failed in steps("ReadFile", "Shell", "WriteFile", "path"):
        spelled, result = json.dumps(arguments), {"is_error": failed, "output": OUTPUT}
        turns.append([
            wire("ToolCall", id=name, function={"name": tool, "arguments": spelled[:5]}),
            wire("ToolCallPart", arguments_part=spelled[5:]),
            wire("StatusUpdate", context_tokens=size),
            wire("ToolResult", tool_call_id=name, return_value=result),
        ])  # fmt: skip
    last = [wire("ContentPart", text=REPLY), wire("StatusUpdate", context_tokens=900)]
    return timed([*turns, [wire("CompactionEnd")], last], start, form=float)


def grok(folder, start=START):
    def update(kind, size=0, **more):
        return {
            "params": {"update": {"sessionUpdate": kind, **more}, "_meta": {"totalTokens": size}}
        }

    turns = [[update("user_message_chunk", content=text(PROMPT))]]
    tools = ("read_file", "run_terminal_command", "search_replace", "file_path")
    for name, size, tool, arguments, failed in steps(*tools):
        result = {"content": [{"content": text(OUTPUT)}], "rawOutput": {"exit_code": int(failed)}}
        turns.append([
            update("tool_call", size, toolCallId=name, title=tool, rawInput=arguments),
            update("tool_call_update", size + 9, toolCallId=name, status="completed", **result),
        ])  # fmt: skip
    last = [update("agent_message_chunk", 900, content=text(p)) for p in (REPLY[:6], REPLY[6:])]
    return timed([*turns, [update("auto_compact_completed")], last], start, form=int)


LINE_FORMATS = {
    "claude": claude, "codex": rollout, "gemini": gemini, "qwen": qwen, "pi": pi, "kimi": kimi,
    "kimi-cli": kimi_cli, "grok": grok,
}  # fmt: skip
