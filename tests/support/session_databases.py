"""The session of `support.sessions`, as rows of OpenCode's and Goose's databases."""

import json
import sqlite3
from contextlib import closing

from support.sessions import LINE_FORMATS, OUTPUT, PROMPT, REPLY, START, SUMMARY, steps, text
from support.transcripts import save


def save_tables(path, tables):
    """Columns are the keys of the rows. Lists and objects are stored as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table, rows in tables.items():
            columns = list(rows[0])
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            for row in rows:
                cells = [row.get(column) for column in columns]
                cells = [json.dumps(c) if isinstance(c, (dict, list)) else c for c in cells]
                database.execute(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(cells))})", cells
                )
    return path


def opencode_messages(start=START):
    messages = [({"role": "user", "summary": {"title": "A title"}}, [text(PROMPT)])]
    for name, size, tool, arguments, failed in steps("read", "bash", "edit", "filePath"):
        state = {"status": "completed", "input": arguments, "output": OUTPUT}
        part = {"type": "tool", "tool": tool, "callID": name, "state": state}
        state["metadata"] = {"exit": int(failed)}
        tokens = {"input": 100, "cache": {"read": size - 100}}
        messages.append(({"role": "assistant", "tokens": tokens}, [part]))
    messages.append(({"role": "assistant", "summary": True}, [text(SUMMARY)]))
    thought = {"type": "reasoning", "text": "Hmm"}
    messages.append(({"role": "assistant", "tokens": {"total": 900}}, [thought, text(REPLY)]))
    return [
        {"info": {**info, "time": {"created": (start + 10 * number) * 1000}}, "parts": parts}
        for number, (info, parts) in enumerate(messages)
    ]


def opencode(folder, start=START):
    tables = {"session": [{"id": "s1", "directory": folder}], "message": [], "part": []}
    for number, message in enumerate(opencode_messages(start)):
        row = {"id": f"m{number}", "session_id": "s1", "time_created": number}
        tables["message"].insert(0, {**row, "data": message["info"]})
        for index, part in enumerate(message["parts"]):
            tables["part"].append({"id": f"p{index}", "message_id": row["id"], "data": part})
    return tables


def opencode_2(folder, start=START):
    rows = []
    for number, message in enumerate(opencode_messages(start)):
        kind, data = message["info"]["role"], {**message["info"], "content": message["parts"]}
        if kind == "user":
            data = {"text": PROMPT, "time": data["time"]}
        elif data.get("summary"):
            kind, data = "compaction", {"status": "completed", "summary": SUMMARY}
        rows.append({"session_id": "s1", "seq": number, "type": kind, "data": data})
    old = opencode(folder, start)
    return {**old, "session_v2": old["session"], "session_message": rows}


def goose(folder, start=START):
    messages, ledger = [], []

    def add(second, role, block, **flags):
        row = {"session_id": "s1", "created_timestamp": start + second, "role": role}
        messages.append({**row, "content_json": [block], "metadata_json": flags})

    add(0, "user", text(PROMPT), agentVisible=False)
    calls = steps("developer__text_editor", "developer__shell", "edit", "path")
    for second, (name, size, tool, arguments, failed) in zip((10, 20, 30), calls, strict=True):
        call = {"value": {"name": tool, "arguments": {"command": "view", **arguments}}}
        result = {"status": "success", "value": {"content": [text(OUTPUT)], "isError": failed}}
        request = {"type": "toolRequest", "id": name, "toolCall": call}
        add(second, "assistant", request, agentVisible=False)
        answer = {"type": "toolResponse", "id": name, "toolResult": result}
        add(second + 2, "user", answer, agentVisible=False)
        ledger.append(
            {"session_id": "s1", "created_timestamp": start + second, "total_tokens": size}
        )
    add(40, "user", text(SUMMARY), userVisible=False)
    add(40, "assistant", text("That was a summary."), userVisible=False)
    add(50, "assistant", text(REPLY))
    session = {"id": "s1", "working_dir": folder, "total_tokens": 900}
    return {"sessions": [session], "messages": messages, "usage_ledger": ledger}


DATABASE_FORMATS = {"opencode": opencode, "opencode-2": opencode_2, "goose": goose}
FORMATS = (*LINE_FORMATS, *DATABASE_FORMATS)


def save_session(path, kind, folder, start=START):
    """Write the session in one of the `FORMATS`."""
    if kind in LINE_FORMATS:
        return save(path, LINE_FORMATS[kind](str(folder), start))
    return save_tables(path, DATABASE_FORMATS[kind](str(folder), start))
