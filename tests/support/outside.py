"""Keeping the tests off the internet.

The product takes a proxy for every host but loopback, so each test's environment names one that
refuses all. A test whose command goes there, in this process or another, fails.
"""

import _thread
import contextlib
import os
import socketserver

# As the tests were started, for pip, which does need its index.
REAL_ENVIRONMENT = dict(os.environ)


class _Refusal(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.attempts.append(self.rfile.readline().decode(errors="replace").strip())
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")


@contextlib.contextmanager
def refusing_proxy():
    with socketserver.TCPServer(("127.0.0.1", 0), _Refusal) as server:
        server.attempts, address = [], f"http://127.0.0.1:{server.server_address[1]}"
        server.variables = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": "127.0.0.1"}
        # Not a `threading` thread, which would keep a build in this process from forking.
        _thread.start_new_thread(server.serve_forever, (0.5,))
        yield server
        server.shutdown()


def bare_environment(home):
    """As cron gives it, and still behind the proxy."""
    kept = ("PATH", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {"HOME": str(home)} | {name: os.environ[name] for name in kept}
