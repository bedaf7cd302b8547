"""A mock model that follows a script, in three providers' protocols, and keeps every request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY_TOKENS = 50
SUMMARY = "The limit was raised earlier in this session."
SUMMARY_REPLY = f"<state_snapshot><overall_goal>{SUMMARY}</overall_goal></state_snapshot>"


class Call(NamedTuple):
    tool: str
    arguments: dict | str  # a string is the input of a free-form tool


class Step(NamedTuple):
    """One reply, and the size that the model reports for the request that it answers."""

    name: str
    tokens: int
    reply: Call | str | None  # None leaves the agent waiting


class Model(ThreadingHTTPServer):
    """Give each request of the conversation the next step. Titles and summaries take no step."""

    def __init__(self, steps, summary_prompt, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.summary_prompt, self.log = list(steps), summary_prompt, log
        self.requests = {}  # by the name of the step that answered: all the text in the request
        self.tokens = 1_000
        self.finished, self.closed = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, body):
        text = "\n".join(strings_in(body))
        if self.summary_prompt in text or not offers_tools(body):
            step = Step("aside", self.tokens, SUMMARY_REPLY)
        else:
            step = self.steps.pop(0) if self.steps else Step("unexpected", 1_000, "Done.")
            self.requests[step.name], self.tokens = text, step.tokens
        with self.log.open("a") as log:
            print(json.dumps({"step": step.name, "request": body}), file=log)
        if not self.steps:
            self.finished.set()
        return step

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        endpoint = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if endpoint == "countTokens":
            return self.send("application/json", json.dumps({"totalTokens": 1_000}))
        if endpoint not in PROTOCOLS:
            return self.send_error(404)
        step = self.server.next_step(body)
        if step.reply is None:
            return self.server.closed.wait()
        events = [json.dumps(event) for event in PROTOCOLS[endpoint](step)]
        if endpoint == "generateContent":
            return self.send("application/json", events[0])
        if endpoint == "completions":
            events.append("[DONE]")
        return self.send("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def offers_tools(body):
    kinds = [item.get("type") for item in body.get("input", ())]
    return bool(body.get("tools")) or "additional_tools" in kinds


def openai_responses(step):
    reply, call_id = step.reply, f"call_{step.name}"
    if isinstance(reply, Call):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": reply.tool}
        item["input"] = reply.arguments
    else:
        item = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": reply}]
    usage = {
        "input_tokens": step.tokens,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": REPLY_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": step.tokens + REPLY_TOKENS,
    }
    yield {"type": "response.created", "response": {"id": step.name}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": step.name, "usage": usage}}


def openai_chat(step):
    if isinstance(step.reply, Call):
        function = {"name": step.reply.tool, "arguments": json.dumps(step.reply.arguments)}
        call = {"index": 0, "id": f"call_{step.name}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": step.reply}, "stop"
    usage = {
        "prompt_tokens": step.tokens,
        "completion_tokens": REPLY_TOKENS,
        "total_tokens": step.tokens + REPLY_TOKENS,
    }
    chunk = {"id": step.name, "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    yield {**chunk, "choices": [], "usage": usage}


def gemini(step):
    if isinstance(step.reply, Call):
        part = {"functionCall": {"name": step.reply.tool, "args": step.reply.arguments}}
    else:
        part = {"text": step.reply}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": step.tokens,
            "candidatesTokenCount": REPLY_TOKENS,
            "totalTokenCount": step.tokens + REPLY_TOKENS,
        },
    }


PROTOCOLS = {
    "responses": openai_responses,
    "completions": openai_chat,
    "streamGenerateContent": gemini,
    "generateContent": gemini,
}
