"""Serving a site as a file host would: under its sub-path, with its own 404 page."""

import json
import mimetypes
import os
import re
import socket
import sys
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from ipaddress import ip_address
from pathlib import Path, PurePath, PurePosixPath
from socketserver import TCPServer
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from ..builder.output import STAGING
from ..format import routes

LOOPBACK = "127.0.0.1"

_STATE_PATH = "/__preview__/state"
_SCRIPT_PATH = "/__preview__/reload.js"
_BLANK_PAGE = b'<!doctype html><html lang="en"><title>Not built</title><body></body></html>'
_TYPES = mimetypes.MimeTypes()  # Python's own table, whatever the machine's says.
_TYPES.add_type("text/javascript", ".js")
_TYPES.add_type("text/javascript", ".mjs")
_TYPES.add_type("application/xml", ".xml")
_TYPES.add_type("font/woff2", ".woff2")
_TYPES.add_type("image/webp", ".webp")
_TYPES.add_type("text/plain", ".bib")
# Pages on this machine may read the preview. Pages on the web may not, since it is unpublished.
_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?")
_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[^]]+)\]|(?P<name>[^:]+?)\.?)(?::[0-9]*)?")
_REFUSAL = b"The preview does not answer to this name. Use its address, or give --host the name.\n"
_FEEDS = (routes.FEED, PurePosixPath(routes.CHANGES_FEED).name)


class PreviewState(NamedTuple):
    """What the preview serves now: under which path, from which build, with what problems."""

    base_path: str
    # Changes with each build, which tells an open page to reload.
    generation: str
    problems: list[str]


class PreviewServer(ThreadingHTTPServer):
    """An HTTP server for the files in `site`, at `host`, which is an address or a name."""

    request_queue_size = 64
    # On Windows this would let two previews take one port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, host: str, port: int, site: Path) -> None:
        self.host = host.removeprefix("[").removesuffix("]").lower()
        found = socket.getaddrinfo(self.host, port, type=socket.SOCK_STREAM)
        # Of a name's addresses, one of IPv4 is the likeliest to be reached.
        self.address_family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        self.address = ip_address(address[0])
        super().__init__(address, _Handler)  # type: ignore[arg-type]
        self.site = site
        self.preview = PreviewState("/", "", [])

    def server_bind(self) -> None:
        if self.address_family == socket.AF_INET6:
            # So that :: means every address, on every system.
            self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
        TCPServer.server_bind(self)  # Skips a name lookup that can take seconds.

    @property
    def origin(self) -> str:
        """Where a browser on this machine finds the preview."""
        host = LOOPBACK if self.address.is_unspecified else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}"

    def answers_to(self, host_header: str) -> bool:
        """Tell whether a request is for a loopback name, or for what the preview was opened to.

        Any web page can point a name of its own at this machine, but cannot do so with an address.
        Behind a container's port, neither the machine's address nor the port can be known.
        """
        if not (match := _HOST_HEADER.fullmatch(host_header.strip().lower())):
            return False
        name = match["ipv6"] or match["name"]
        try:
            address = ip_address(name)
        except ValueError:
            return name in ("localhost", self.host.removesuffix(".")) or name.endswith(".localhost")
        return address.is_loopback or address == self.address or self.address.is_unspecified


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer

    def do_GET(self) -> None:
        if not self.server.answers_to(self.headers.get("Host", "")):
            self._send(403, "text/plain", _REFUSAL)
            return
        preview = self.server.preview
        target, mark, query = self.path.partition("?")
        path, base = unquote(target), unquote(preview.base_path)
        file = self._inside_site(path.removeprefix(base)) if path.startswith(base) else None
        if path == _STATE_PATH:
            state = {"generation": preview.generation, "basePath": preview.base_path}
            self._send(200, "application/json", json.dumps(state).encode())
        elif path == _SCRIPT_PATH:
            self._send(200, "text/javascript", (files(__package__) / "reload.js").read_bytes())
        elif path != base and path in ("/", base.removesuffix("/")):
            self._send(302, "text/plain", b"", preview.base_path + mark + query)
        elif file and os.path.isdir(file) and not path.endswith("/"):
            self._send(302, "text/plain", b"", f"{quote(path)}/{mark}{query}")
        elif file and (data := _read(file)) is not None:
            self._send_file(200, file.name, data, preview)
        else:
            data = _read(self.server.site / routes.NOT_FOUND) or _BLANK_PAGE
            self._send_file(404, routes.NOT_FOUND, data, preview)

    do_HEAD = do_GET

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *arguments: Any) -> None:
        """Print nothing, where the base class would print a line for each request."""

    def _inside_site(self, relative: str) -> Path | None:
        """Return the file for a requested path, or None if it is staged or outside the site."""
        # Windows would contact the server that a path such as //host/share names.
        if "\0" in relative or STAGING in relative or PurePath(relative).anchor:
            return None
        file = Path(os.path.realpath(self.server.site / routes.file_of(relative)))
        return file if file.is_relative_to(self.server.site) else None

    def _send_file(self, status: int, name: str, data: bytes, preview: PreviewState) -> None:
        is_note = os.path.basename(name) in ("checkpoint", "conflict")
        kind = "text/plain" if is_note else _TYPES.guess_type(name)[0] or "application/octet-stream"
        if kind == "text/html":
            data = _with_reloader(data, preview)
        self._send(status, "application/atom+xml" if name in _FEEDS else kind, data)

    def _send(self, status: int, kind: str, data: bytes, location: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if "text/" in kind else kind)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Cache-Control", "no-store")
        if _LOOPBACK_ORIGIN.fullmatch(origin := self.headers.get("Origin", "")):
            self.send_header("Access-Control-Allow-Origin", origin)
        self.send_header("Vary", "Origin")
        if location:
            self.send_header("Location", location)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def _with_reloader(page: bytes, preview: PreviewState) -> bytes:
    """Add the script that reloads a page after a build, and a banner of any problems."""
    added = (
        f'<script type="module" src="{_SCRIPT_PATH}" data-generation="{preview.generation}" '
        f'data-base-path="{escape(preview.base_path)}"></script>'
    )
    if preview.problems:
        problems = escape("\n".join(preview.problems))
        added += f'<pre id="preview-banner" role="alert">{problems}</pre>'
    body = re.search(rb"<body[^>]*>", page, re.IGNORECASE)
    start = body.end() if body else len(page)
    return page[:start] + added.encode(errors="backslashreplace") + page[start:]
