"""The shipped recipes, against real servers on loopback."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from pith_mirror.system.leftovers import LEFTOVERS

from ..support.cases import PAPER
from ..support.project import REPOSITORY, Project, eventually, free_port, is_listening, tool, tree
from ..support.signer import SIGNER

ATOM, JSON, TEXT = "application/atom+xml", "application/json", "text/plain"
# A file of each kind, with the type and the caching that every recipe must give it.
KINDS = [
    (f".well-known/pith/{PAPER.suffix}/bundle.json", JSON, "brief"),
    ("mirror/index.json", JSON, "none"),
    ("mirror/shards/*", JSON, "for ever"),
    ("search/data/index.json", JSON, "none"),
    ("search/data/*/head.json", JSON, "for ever"),
    ("static/verifier/verifier.js", "text/javascript", "brief"),
    ("feed.xml", ATOM, "brief"),
    ("mirror/changes.xml", ATOM, "brief"),
    ("browse/collection/ours/feed.xml", ATOM, "brief"),
    ("browse/collection/ours/papers.bib", TEXT, "brief"),
    ("mirror/log/checkpoint", TEXT, "none"),
    ("mirror/witness/*/checkpoint", TEXT, "none"),
    ("mirror/log/tile/0/000.p/*", "application/octet-stream", "brief"),
    ("mirror/log/tile/entries/000.p/*", "application/octet-stream", "brief"),
    ("rules.pdf", "application/pdf", "brief"),
]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A site with a file of each kind."""
    project = Project(tmp_path_factory.mktemp("full"))
    project.port = free_port()
    project.url = f"http://127.0.0.1:{project.port}/"
    project.add(SIGNER.bundle())
    project.add_samples()
    project.write("content/pages/rules.pdf", "%PDF")
    project.write("content/pages/index.md", "[Rules](rules.pdf)")
    key = project.run("history", "keygen", "log.key", "--origin", "mirror.example").stdout.strip()
    project.configure('history.key = "log.key"\n[[collection]]\nname = "Ours"\nyears = [2024]')
    project.run("history", "seal")
    project.build()
    with (project.folder / "mirror.toml").open("a") as settings:
        settings.write(f'\n[[partner]]\nurl = "_site"\nlog_key = "{key}"')
        settings.write('\n[sync]\nsources = ["_site"]')
    project.run("sync")
    project.run("build", "--base-url", project.url)
    return project


def check_kinds(site, headers_of):
    for pattern, kind, caching in KINDS:
        route = str(next(site.glob(pattern)).relative_to(site))
        headers = headers_of(route)
        control = headers.get("Cache-Control", "")
        found = "for ever" if re.search(r"max-age=\d{8}", control) else "brief"
        found = "none" if "no-cache" in control else found
        assert (route, headers["Content-Type"].split(";")[0], found) == (route, kind, caching)


@contextlib.contextmanager
def running(command, port):
    with subprocess.Popen(command) as server:
        try:
            eventually(lambda: is_listening(port) or server.poll() is not None)
            yield
        finally:
            server.terminate()


def test_nginx_serves_a_mirror_that_passes_an_audit(mirror, full):
    nginx, port, url = tool("nginx"), full.port, full.url
    shutil.copytree(full.site, mirror.site)
    mirror.write("_site/.git/config", "private")
    server = (REPOSITORY / "deploy/nginx.conf").read_text()
    server = server.replace("listen 80", f"listen 127.0.0.1:{port}")
    server = server.replace("/var/www/mirror", str(mirror.site))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    config = mirror.write("nginx.conf", f"{main} http {{ access_log off; {temporary}\n{server} }}")
    with running([nginx, "-p", mirror.folder, "-e", "stderr", "-c", config], port):
        assert mirror.report("audit", url)["checked"] == 6

        def headers_of(route):
            with urlopen(url + route) as reply:
                assert reply.headers["Access-Control-Allow-Origin"] == "*"
                return reply.headers

        check_kinds(mirror.site, headers_of)
        page = headers_of(f"pith/{PAPER.suffix}")
        assert (page.get_content_type(), page["Cache-Control"]) == ("text/html", "max-age=600")
        for route in ("a/b/c", ".git/config", "pith/", "static"):
            with pytest.raises(HTTPError) as raised:
                urlopen(url + route)
            assert (raised.value.code, b"not-found.js" in raised.value.read()) == (404, True), route


@pytest.mark.slow
def test_the_s3_recipe_uploads_by_checksum_then_the_index_then_deletes(mirror, full):
    rclone, port, store = tool("rclone"), free_port(), mirror.folder / "store"
    (store / "bucket").mkdir(parents=True)
    remote = {"TYPE": "s3", "PROVIDER": "Rclone", "ENDPOINT": f"http://127.0.0.1:{port}"}
    remote |= {"ACCESS_KEY_ID": "test-id", "SECRET_ACCESS_KEY": "test-secret"}
    environment = {f"RCLONE_CONFIG_LOCAL3_{name}": value for name, value in remote.items()}
    environment |= {"PATH": f"{os.path.dirname(rclone)}:/usr/bin:/bin", "RCLONE_VERBOSE": "1"}
    environment["RCLONE_CONFIG"] = str(mirror.write("rclone.conf", ""))

    def upload(expect=0):
        for path in mirror.site.rglob("*"):
            os.utime(path, (0, 0))
        command = [REPOSITORY / "deploy/s3.sh", mirror.site, "local3:bucket"]
        log = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert log.returncode == expect, log.stderr
        return re.findall(r"INFO\s*: (\S+): (Copied|Deleted)", log.stderr)

    def change_bucket(action, name):
        subprocess.run([rclone, action, f"local3:bucket/{name}"], env=environment, check=True)

    serve = [
        rclone,
        "serve",
        "s3",
        "--auth-key=test-id,test-secret",
        f"--addr=127.0.0.1:{port}",
        store,
    ]
    with running(serve, port):
        shutil.copytree(full.site, mirror.site)
        names = [pattern.replace("*", "x").swapcase() for pattern in LEFTOVERS]
        names = [f"{folder}/{name}" for folder in ("static", "mirror/shards") for name in names]
        names += ["__MACOSX/a/b.bib", ".git/config", ".pith-mirror-staging/units/index.html"]
        left = [mirror.write(f"_site/{name}", "") for name in names]
        change_bucket("touch", "thesis.pdf")
        assert upload(expect=2) == []
        change_bucket("deletefile", "thesis.pdf")
        order = [name for name, action in upload() if action == "Copied"]
        assert set(order) == set(tree(full.site))
        change_bucket("touch", ".DS_Store")
        for path in left:
            path.unlink()
        for folder in ("__MACOSX", ".git"):
            shutil.rmtree(mirror.site / folder)
        assert order[-3:] == [
            "search/data/index.json",
            "mirror/log/checkpoint",
            "mirror/index.json",
        ]
        command = [rclone, "lsjson", "--recursive", "--files-only", "--metadata", "local3:bucket"]
        stored = json.loads(subprocess.check_output(command, env=environment))
        headers = {f["Path"]: {k.title(): v for k, v in f["Metadata"].items()} for f in stored}
        check_kinds(mirror.site, headers.get)
        shutil.copytree(full.content / "history", mirror.content / "history")
        mirror.configure("history.strict = false")
        mirror.add(SIGNER.bundle(built_at="2027-01-01T00:00:00Z"))
        mirror.build()
        steps = upload()
    turn = steps.index(("mirror/index.json", "Copied"))
    assert (f"pith/{PAPER.suffix}/bundle.json", "Copied") in steps[:turn]
    assert {action for _, action in steps[:turn]} == {"Copied"}
    assert {action for _, action in steps[turn + 1 :]} == {"Deleted"}
    assert {n: d for n, d in tree(store / "bucket").items() if d is not None} == tree(mirror.site)
    assert mirror.report("audit", store / "bucket")["checked"] == 1


def test_the_s3_recipe_has_the_programs_list_of_leftovers():
    script = (REPOSITORY / "deploy/s3.sh").read_text(encoding="utf-8")
    listed = "".join(re.findall("(?m)^leftovers=.*'(.*)'", script))
    # rclone shows a control character in a name as its symbol.
    assert tuple(listed.replace("[\\r␍]", "\r").split(",")) == LEFTOVERS


def test_the_headers_file_sets_each_header_by_one_rule(full):
    rules = re.findall(r"^/(\S*)\n((?:  .+\n)+)", full.text("_headers"), re.MULTILINE)

    def headers_of(route):
        given = [
            line.strip().split(": ")
            for path, lines in rules
            if re.fullmatch(re.sub(r":\w+", "[^/]+", path.replace("*", ".*")), route)
            for line in lines.splitlines()
        ]
        assert len(dict(given)) == len(given)
        assert ["Access-Control-Allow-Origin", "*"] in given
        # A host knows these types by itself.
        usual = {".json": JSON, ".js": "text/javascript", ".pdf": "application/pdf"}
        return {"Content-Type": usual.get(os.path.splitext(route)[1], "")} | dict(given)

    check_kinds(full.site, headers_of)
