"""Probe a loopback port or URL to see whether a server is ready."""

import http.client
import ipaddress
import socket
import ssl
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from warmstart.config import CONFIG_PATH, Bootstrap
from warmstart.errors import WarmstartError

LOCALHOST = ("127.0.0.1", "::1")  # never looked up, so no hosts file can send it elsewhere
CONNECT_TIMEOUT = 1.0


class ProbeResult(NamedTuple):
    """Hold what one probe found."""

    ready: bool
    message: str


class ServerAddress(NamedTuple):
    """Probe the address of a server. With no `scheme`, an open port counts as ready."""

    label: str
    hosts: tuple[str, ...]
    port: int
    scheme: str = ""
    authority: str = ""
    target: str = "/"

    def is_in_use(self) -> bool:
        """Return whether anything accepts connections at this address."""
        connection = self._connect()
        if connection:
            connection.close()
        return connection is not None

    def probe(self, limit: float) -> ProbeResult:
        """Probe once, for up to `limit` seconds. A redirect means ready, and is not followed."""
        connection = self._connect()
        if connection is None:
            return ProbeResult(False, f"nothing listens on port {self.port}")
        with connection:
            if not self.scheme:
                return ProbeResult(True, f"port {self.port} is open")
            try:
                connection.settimeout(max(limit, CONNECT_TIMEOUT))
                status = self._http_status(connection)
            except (OSError, http.client.HTTPException):
                return ProbeResult(False, f"{self.label} gives no {self.scheme.upper()} answer")
        return ProbeResult(200 <= status < 400, f"{self.label} answers {status}")

    def _connect(self) -> socket.socket | None:
        for host in self.hosts:
            try:
                return socket.create_connection((host, self.port), CONNECT_TIMEOUT)
            except OSError:
                continue
        return None

    def _http_status(self, connection: socket.socket) -> int:
        # Use our own socket, which no proxy setting can divert.
        client = http.client.HTTPConnection(self.hosts[0], self.port)
        client.sock = _wrap_tls(connection) if self.scheme == "https" else connection
        try:
            client.request("GET", self.target, headers={"Host": self.authority, "Accept": "*/*"})
            with client.getresponse() as response:
                return response.status
        finally:
            client.close()


def ready_address(settings: Bootstrap) -> ServerAddress | None:
    """Return the configured URL or port, or None if the project is not a server."""
    if settings.ready_url:
        return _parse_url(settings.ready_url)
    if not settings.ready_port:
        return None
    return ServerAddress(f"port {settings.ready_port}", LOCALHOST, settings.ready_port)


def _parse_url(url: str) -> ServerAddress:
    try:
        parts = urlsplit(url)
        hosts = _loopback_hosts(parts.hostname or "")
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
    return ServerAddress(url, hosts, port, parts.scheme, parts.netloc, quote(target, "/?&=%:@+,;"))


def _loopback_hosts(host: str) -> tuple[str, ...]:
    """Return the IP addresses of `host`. Raise ValueError unless it is a loopback host."""
    if host == "localhost":
        return LOCALHOST
    if not ipaddress.ip_address(host).is_loopback or not host.isascii():
        raise ValueError(host)
    return (host,)


def _wrap_tls(connection: socket.socket) -> ssl.SSLSocket:
    """Wrap `connection` in TLS without checking the certificate.

    A development server signs its own certificate, and nothing private is sent to it.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context.wrap_socket(connection, server_hostname="localhost")
