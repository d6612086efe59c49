import socket
from itertools import product
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ..support.cases import CASES, OTHER, PAPER
from ..support.preview import serving
from ..support.project import eventually, tree
from ..support.signer import SIGNER

PATIENT = {"timeout": 60_000}


def test_it_serves_as_a_file_host_would_and_nothing_outside(mirror):
    mirror.add(SIGNER.bundle())
    with serving(mirror) as preview:
        for route, kind in {
            "": "text/html",
            f".well-known/pith/{PAPER.suffix}/bundle.json": "application/json",
            "static/verifier/verifier.js": "text/javascript",
            "feed.xml": "application/atom+xml",
        }.items():
            status, headers, _ = preview.get(f"/sub/{route}")
            assert (status, headers.get_content_type()) == (200, kind)
        assert preview.get("/")[1]["Location"] == "/sub/"
        assert preview.get("/sub/search?q=a")[1]["Location"] == "/sub/search/?q=a"
        for path in (
            *("/status/", "/sub/a/b/c", "/sub/static/", "/sub/%00", "/sub/" + "x" * 5000),
            *("/sub/../cache/catalog.sqlite", "/sub/%2e%2e/cache/catalog.sqlite"),
            f"/sub/{mirror.folder}/key.json",
        ):
            status, _, body = preview.get(path)
            assert (status, b"/sub/static/style.css" in body) == (404, True), path
        for origin, is_allowed in {
            **dict.fromkeys(("http://localhost:4000", "http://127.0.0.1", "https://[::1]:8"), True),
            **dict.fromkeys(("https://example.org", "http://localhost.example.org", "null"), False),
            **dict.fromkeys(("http://127.0.0.1.example.org", "http://localhost:1@a.org"), False),
        }.items():
            allowed = preview.get("/sub/feed.xml", Origin=origin)[1]["Access-Control-Allow-Origin"]
            assert allowed == (origin if is_allowed else None)
        assert mirror.report("audit", preview.url)["ok"]
        with socket.socket() as client:
            assert client.connect_ex(("127.0.0.2", preview.port)) != 0
    mirror.run("build")
    assert not any(b"preview" in data for data in tree(mirror.site).values())


@pytest.mark.parametrize(
    ("host", "reached_at", "is_open"),
    [
        (None, ["127.0.0.1"], False),
        ("127.0.0.2", ["127.0.0.2"], False),
        ("[::1]", ["::1"], False),
        ("0.0.0.0", ["127.0.0.2"], True),
        ("::", ["::1", "127.0.0.1"], True),
    ],
)
def test_it_answers_only_to_loopback_and_to_what_it_was_opened_to(
    mirror, host, reached_at, is_open
):
    if "::1" in reached_at:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("This machine has no IPv6.")
    rebound = ("a.example:8000", "localhost.a.example", "127.0.0.1.a.example", "alocalhost", "")
    names = {
        **dict.fromkeys(("LOCALHOST:9", "localhost.", "a.localhost", "127.0.0.2", "[::1]:9"), True),
        **dict.fromkeys(("192.0.2.7:9000", "[2001:db8::7]"), is_open),
        **dict.fromkeys((*rebound, "a.example@localhost", "localhost:9.a.example"), False),
    }
    paths = {"/": 200, "/static": 302, "/gone": 404}
    paths |= {"/__preview__/state": 200, "/__preview__/reload.js": 200}
    with serving(mirror, flags=("--host", host) if host else ()) as preview:
        assert preview.get("/", urlsplit(preview.url).hostname)[0] == 200
        assert ("Anyone who reaches" in preview.log.read_text()) == is_open
        for address, name, path in product(reached_at, names, paths):
            status, _, body = preview.get(path, address, Host=name)
            assert status == (paths[path] if names[name] else 403), (address, name, path)
            assert (b"--host" in body) != names[name]


@pytest.mark.parametrize("polling", ["false", "true"])
@pytest.mark.slow
def test_one_edit_gives_one_rebuild(mirror, polling):
    about = mirror.write("content/pages/about.md", "first")
    target = mirror.write("elsewhere/page.md", "first")
    (about.parent / "linked.md").symlink_to(target)
    inner = mirror.write("shared-pages/inner.md", "first")
    mirror.write("papers.txt", "")
    settings = 'name = "fifth"\n[[collection]]\nname = "Ours"\nwatchlist = "papers.txt"'
    write = mirror.write
    edits = [
        (lambda: about.write_text("second"), "about/", b"second"),
        (lambda: write("static/style.css", "third"), "static/style.css", b"third"),
        (lambda: write("static/style.css", "fourth"), "static/style.css", b"fourth"),
        (lambda: (about.parent / "more").symlink_to(inner.parent), "more/inner/", b"first"),
        (lambda: inner.write_text("sixth"), "more/inner/", b"sixth"),
    ]
    # These files are watched by their stamps, which is the same with events and without.
    stamped_edits = [
        (lambda: mirror.configure(settings), "", b"fifth"),
        (lambda: write("papers.txt", "2401.09999"), "browse/collection/ours/", b"lacks 1"),
        (lambda: target.write_text("seventh"), "linked/", b"seventh"),
        (lambda: (about.parent / "late.md").symlink_to("../../late.md"), "", b"leads nowhere"),
        (lambda: write("late.md", "eighth"), "late/", b"eighth"),
    ]
    edits += stamped_edits if polling == "true" else []
    edits += [
        (lambda: write("content/pages/caf\udce9.md", ""), "caf/", b"name is not UTF-8"),
        (lambda: write("templates/home.html", "ninth"), "", b"ninth"),
    ]
    with serving(mirror, WATCHFILES_FORCE_POLLING=polling) as preview:
        for number, (edit, route, expected) in enumerate(edits, 2):
            write(f"content/pages/.about.md.{number}.swp", "an editor's")
            edit()
            eventually(lambda n=number: preview.builds() >= n)
            # A needless rebuild would have counted for this edit, before its text could show.
            assert expected in preview.get(f"/sub/{route}")[2], preview.log.read_text()
        assert preview.builds() == 1 + len(edits)
    assert preview.log.read_text().count("name is not UTF-8") == 1


def test_the_page_reloads_itself_and_shows_what_is_wrong(mirror, page):
    mirror.add(SIGNER.bundle())
    with serving(mirror) as preview:
        page.goto(preview.url)
        banner = page.get_by_role("alert")
        forged = mirror.write("content/forged<b>.json", CASES["title edited"].data)
        mirror.add(SIGNER.bundle(OTHER))
        expect(page.get_by_role("link", name=OTHER.title)).to_be_visible(**PATIENT)
        expect(banner).to_contain_text("forged<b>.json: bundle-hash")
        assert "bundle-hash" in preview.log.read_text()
        forged.unlink()
        template = mirror.write("templates/home.html", "{% broken")
        expect(banner).to_contain_text("home.html, line 1", **PATIENT)
        template.unlink()
        mirror.configure("nonsense = 1")
        expect(banner).to_contain_text("nonsense", **PATIENT)
        mirror.configure()
        expect(banner).to_have_count(0, **PATIENT)


def test_a_new_operators_first_steps(mirror, page):
    mirror.write("content/pages/long.md", "A paragraph.\n\n" * 200 + "## The end")
    with serving(mirror, flags=()) as preview:
        origin, banner = f"http://127.0.0.1:{preview.port}", page.get_by_role("alert")
        page.goto(origin)
        [bundle] = mirror.add(SIGNER.bundle())
        expect(page.get_by_role("link", name=PAPER.title)).to_be_visible(**PATIENT)
        bundle.unlink()
        expect(page.get_by_text("holds no records yet")).to_be_visible(**PATIENT)
        expect(banner).to_have_count(0)

        page.goto(f"{origin}/long/?a=b#the-end")
        mirror.write("content/reply.json", '{"detail":"Not found"}')
        mirror.write("templates/colophon.html", "Ours")
        mirror.write("content/pages/about.markdown", "Ours")
        for note in (
            "Skipped content/reply.json: neither",
            "mean _colophon.html",
            "about.markdown",
        ):
            expect(banner).to_contain_text(note, **PATIENT)
        expect(page.get_by_role("heading", name="The end")).to_be_in_viewport()
        expect(banner).to_be_in_viewport(ratio=0.9)
        page.evaluate("scrollTo(0, 20)")
        header = page.locator(".masthead").bounding_box()
        assert header["y"] + header["height"] < banner.bounding_box()["y"]
        page.get_by_role("button", name="Hide").click()
        page.reload()
        expect(banner).to_have_count(0)

        for path in ("/sub/", "/"):
            mirror.configure(f'base_url = "https://mirror.example{path}"')
            expect(page).to_have_url(f"{origin}{path}long/?a=b#the-end", **PATIENT)
            expect(page.get_by_role("heading", name="The end")).to_be_visible()
        expect(banner).to_be_visible()


def test_it_stays_up_when_the_first_build_fails(mirror):
    mirror.write("templates/base.html", "{% broken")
    with serving(mirror) as preview:
        assert b"base.html, line 1" in preview.get("/sub/")[2]


def test_a_busy_port_and_a_wrong_host_are_explained(mirror):
    result = mirror.run("serve", "--host", "127..1", "--port", 0, expect=1, env=None)
    assert "'127..1' is no address or name of this machine" in result.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = mirror.run("serve", "--port", taken.getsockname()[1], expect=1, env=None)
    assert "already in use" in result.stderr
