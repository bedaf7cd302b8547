import contextlib
import http.server
import socketserver
import threading

import pytest

from support.bootstrap import free_port
from warmstart.bootstrap.ready import ready_address
from warmstart.config import Bootstrap
from warmstart.errors import WarmstartError


@contextlib.contextmanager
def answering(status, location=""):
    """Serve `status`, and yield the server's URL and the paths that it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            self.send_header("Location", location)
            self.end_headers()

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", asked
        finally:
            server.shutdown()


def probe(url):
    return ready_address(Bootstrap(ready_url=url)).probe(1)


@pytest.mark.parametrize(("status", "ready"), [(200, True), (404, False), (503, False)])
def test_the_status_decides(status, ready):
    with answering(status) as (url, asked):
        assert probe(f"{url}/santé?full=1").ready == ready
    assert asked == ["/sant%C3%A9?full=1"]


def test_nothing_listens():
    assert not probe(f"http://127.0.0.1:{free_port()}/").ready


def test_a_server_that_speaks_another_protocol():
    with answering(200) as (url, _):
        assert not probe(url.replace("http", "https")).ready


def test_neither_a_proxy_nor_a_redirect_is_followed(monkeypatch):
    with answering(200) as (other, asked), answering(302, other) as (url, _):
        monkeypatch.setenv("http_proxy", other)
        monkeypatch.setenv("no_proxy", "")
        assert probe(url).message.endswith("answers 302")
    assert asked == []


@pytest.mark.parametrize(
    "url",
    [
        "http://app.invalid/", "http://localhost.invalid/", "http://localhost@app.invalid/",
        "http://user@localhost/", "ftp://localhost:21/", "localhost:8000", "http://localhost:x/",
        "http://[::1/", "http://localhost:70000/",
    ],
)  # fmt: skip
def test_only_a_loopback_url_is_accepted(url):
    with pytest.raises(WarmstartError, match="ready_url must be"):
        ready_address(Bootstrap(ready_url=url))


def test_loopback_has_several_names():
    hosts = [ready_address(Bootstrap(f"http://{h}/")).hosts for h in ("LOCALHOST", "[::1]")]
    assert hosts == [("127.0.0.1", "::1"), ("::1",)]
