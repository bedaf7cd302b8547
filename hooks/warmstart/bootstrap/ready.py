"""Ask a server on this machine whether it is ready."""

import http.client
import ipaddress
import socket
import ssl
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from warmstart.config import CONFIG_PATH, Bootstrap
from warmstart.errors import WarmstartError

LOCALHOST = ("127.0.0.1", "::1")  # never looked up, so no hosts file can send it elsewhere
PATIENCE = 1.0


class Answer(NamedTuple):
    """What one probe found."""

    ready: bool
    said: str


class Address(NamedTuple):
    """Where a server shows that it is ready. With no `scheme`, an open port is enough."""

    label: str
    hosts: tuple[str, ...]
    port: int
    scheme: str = ""
    authority: str = ""
    target: str = "/"

    def is_taken(self) -> bool:
        """Does anything accept connections there?"""
        connection = self._connect()
        if connection:
            connection.close()
        return connection is not None

    def probe(self, limit: float) -> Answer:
        """Ask once, waiting up to `limit` seconds. A redirect is an answer, and is not followed."""
        connection = self._connect()
        if connection is None:
            return Answer(False, f"nothing listens on port {self.port}")
        with connection:
            if not self.scheme:
                return Answer(True, f"port {self.port} is open")
            try:
                connection.settimeout(max(limit, PATIENCE))
                status = self._get(connection)
            except (OSError, http.client.HTTPException):
                return Answer(False, f"{self.label} gives no {self.scheme.upper()} answer")
        return Answer(200 <= status < 400, f"{self.label} answers {status}")

    def _connect(self) -> socket.socket | None:
        for host in self.hosts:
            try:
                return socket.create_connection((host, self.port), PATIENCE)
            except OSError:
                continue
        return None

    def _get(self, connection: socket.socket) -> int:
        # On our own socket, which no proxy setting can divert.
        client = http.client.HTTPConnection(self.hosts[0], self.port)
        client.sock = _secured(connection) if self.scheme == "https" else connection
        try:
            client.request("GET", self.target, headers={"Host": self.authority, "Accept": "*/*"})
            with client.getresponse() as response:
                return response.status
        finally:
            client.close()


def ready_address(settings: Bootstrap) -> Address | None:
    """The configured URL, or else port. None if the project is not a server."""
    if settings.ready_url:
        return _from_url(settings.ready_url)
    if not settings.ready_port:
        return None
    if not 0 < settings.ready_port < 65536:
        raise WarmstartError(
            f"bootstrap.ready_port is {settings.ready_port}, which is not a port",
            f"in {CONFIG_PATH}, set it to the port that the server listens on, such as 8000",
        )
    return Address(f"port {settings.ready_port}", LOCALHOST, settings.ready_port)


def _from_url(url: str) -> Address:
    try:
        parts = urlsplit(url)
        hosts = _loopback(parts.hostname or "")
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        if parts.scheme not in ("http", "https") or "@" in parts.netloc:
            raise ValueError(url)
    except (KeyError, ValueError):
        raise WarmstartError(
            "bootstrap.ready_url must be an http or https URL of localhost, 127.0.0.1 or [::1], "
            "without a user name",
            f"in {CONFIG_PATH}, set it to something like http://127.0.0.1:8000/health",
        ) from None
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Address(url, hosts, port, parts.scheme, parts.netloc, quote(target, "/?&=%:@+,;"))


def _loopback(host: str) -> tuple[str, ...]:
    if host == "localhost":
        return LOCALHOST
    if not ipaddress.ip_address(host).is_loopback or not host.isascii():
        raise ValueError(host)
    return (host,)


def _secured(connection: socket.socket) -> ssl.SSLSocket:
    """A development server signs its own certificate, and nothing private is sent to it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context.wrap_socket(connection, server_hostname="localhost")
