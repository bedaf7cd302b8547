"""Projects for `bootstrap` to run."""

import json
import socket
import sys

CONFIG = ".warmstart/config.yaml"
PASSING = "printf '1..1\\nok 1\\n'"
SERVER = """\
import http.server, socketserver, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(500) if self.path == "/broken" else self.send_response(204)
        self.end_headers()

socketserver.TCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def configure(project, setup="", start="", test=PASSING, files=None, **settings):
    """Commit these commands, with `settings` under `bootstrap:`."""
    commands = {"setup": setup, "start": start, "test": ". ./check.sh"}
    config = json.dumps({"commands": commands, "bootstrap": settings})
    project.commit("Configure", {CONFIG: config, "check.sh": test, **(files or {})})


def bootstrap(project):
    """The names of the conditions that are not met, and the details of all four."""
    result = project.warmstart("bootstrap", "--format", "json")
    unmet = [name for name, met in result.json["conditions"].items() if not met]
    assert result.code == (1 if unmet else 0)
    return unmet, result.json["details"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def serving(port):
    return f"'{sys.executable}' -S server.py {port}"
