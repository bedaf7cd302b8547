"""GitHub's API for the comments on pull request 1, served on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

BOT, REPOSITORY, TOKEN = "github-actions[bot]", "team/app", "dummy"
ISSUES = f"/repos/{REPOSITORY}/issues"


class GitHubApi(HTTPServer):
    """`comments` holds them by id, and `writes` lists the methods of the requests to change one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.writes = {}, []
        self.refusal = None  # the status with which to answer every write

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(self, body, author=BOT):
        id = max(self.comments, default=0) + 1
        self.comments[id] = {"id": id, "body": body, "user": author and {"login": author}}
        return self.comments[id]

    def bodies(self):
        return [comment["body"] for comment in self.comments.values()]

    def answer(self, method, url, fields):
        if (method, url.path) == ("GET", f"{ISSUES}/1/comments"):
            query = {name: int(value) for name, (value,) in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            return 200, list(self.comments.values())[size * (page - 1) : size * page]
        self.writes.append(method)
        if self.refusal or len(fields.get("body", "")) > 65_536:
            return self.refusal or 422, {}
        if (method, url.path) == ("POST", f"{ISSUES}/1/comments"):
            return 201, self.add(fields["body"])
        id = int(url.path.removeprefix(f"{ISSUES}/comments/"))
        if method == "PATCH":
            self.comments[id]["body"] = fields["body"]
            return 200, self.comments[id]
        del self.comments[id]
        return 204, None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fields = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = 401, {}
        if self.headers["Authorization"] == f"Bearer {TOKEN}":
            status, reply = self.server.answer(self.command, urlsplit(self.path), fields)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"" if reply is None else json.dumps(reply).encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
