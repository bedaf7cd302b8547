"""Records in the shapes that the agents write."""

import json


def jsonl(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(records), encoding="utf-8")
    return path


def claude_reply(tokens, *blocks, **more):
    usage = {
        "input_tokens": 3,
        "cache_creation_input_tokens": 7,
        "cache_read_input_tokens": tokens - 10,
        "output_tokens": 50,
    }
    message = {"id": f"m{tokens}", "role": "assistant", "usage": usage, "content": list(blocks)}
    return {"type": "assistant", "sessionId": "s1", "message": message, **more}


def claude_user(content, **more):
    message = {"role": "user", "content": content}
    return {"type": "user", "sessionId": "s1", "message": message, **more}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_count(tokens, so_far=None):
    info = {
        "last_token_usage": {"input_tokens": tokens - 5, "total_tokens": tokens},
        "total_token_usage": {"total_tokens": so_far or tokens * 3},
        "model_context_window": 258_400,
    }
    return codex("event_msg", type="token_count", info=info)


def gemini_reply(tokens, *calls, content="", **more):
    usage = {"input": tokens, "output": 9, "cached": 4, "total": tokens + 9}
    message = {"id": f"g{tokens}", "type": "gemini", "content": content, "tokens": usage}
    return {**message, "toolCalls": list(calls), **more}
