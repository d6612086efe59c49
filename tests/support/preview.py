"""Running `pith-mirror serve` as a real process, and asking it for pages."""

import contextlib
import http.client
import os
import re
from urllib.parse import urlsplit

from .project import BASE_URL, eventually


class Preview:
    def __init__(self, log):
        self.log = log

    @property
    def url(self):
        return re.search(r"Serving (\S+)", self.log.read_text())[1]

    @property
    def port(self):
        return urlsplit(self.url).port

    def builds(self):
        return sum(line.startswith("Buil") for line in self.log.read_text().splitlines())

    def get(self, path, address="127.0.0.1", **headers):
        with contextlib.closing(http.client.HTTPConnection(address, self.port)) as connection:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()


@contextlib.contextmanager
def serving(mirror, flags=("--base-url", BASE_URL), **environment):
    preview = Preview(mirror.folder / "serve.log")
    scratch = mirror.folder.with_name("scratch")
    scratch.mkdir()
    environment = os.environ | environment | {"TMPDIR": str(scratch)}
    arguments = "serve", "--port", 0, *flags
    with (
        preview.log.open("w") as log,
        mirror.start(*arguments, stderr=log, env=environment) as server,
    ):
        try:
            eventually(lambda: "Serving" in preview.log.read_text() or server.poll() is not None)
            yield preview
        finally:
            server.terminate()
    assert (server.returncode, list(scratch.iterdir())) == (0, [])
    assert "Traceback" not in preview.log.read_text()
    assert not mirror.site.exists()
