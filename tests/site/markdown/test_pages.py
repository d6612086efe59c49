"""The operator's own pages, attachments and theme."""

import os
import re
import subprocess

import pytest
from pith_mirror.site.markdown.pages import PageSources, navigation, render_pages

from ...support.cases import PAPER
from ...support.hosts import file_host
from ...support.project import BASE_URL, COMMAND, Project, tool, tree
from ...support.signer import SIGNER

IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="40"></svg>'
GUIDE = f"""# Guide

![A plan](Größe%201.svg) [the rules](../rules.pdf#page=2) [data](data.csv?v=2) [more](#more)
[a record](/pith/{PAPER.suffix}/) [status](/status) [by its id](/resolve/?q=2402.13499)

## More

| Year | What happened | Papers |
|---|:-:|--:|
| 2024 | {"A long account of the year. " * 12} {"Unbroken" * 12} | 1,024 |
| 2025-01-31 | An update | Several hundred thousand |
"""


def rendered(name, text):
    [page] = render_pages(PageSources({name: text}, {}, {}))
    return page


def notes(project):
    return project.build("--base-url", BASE_URL)["notes"]


@pytest.fixture(scope="module")
def themed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("themed"))
    project.add(SIGNER.bundle())
    for name, data in {
        "content/pages/Our Help/guide.md": GUIDE,
        "content/pages/Our Help/Gro\u0308ße 1.svg": IMAGE.format(70),
        "content/pages/Our Help/data.csv": "a,b",
        "content/pages/rules.pdf": "%PDF",
        "static/logo.svg": IMAGE.format(50),
        "static/logo-dark.svg": IMAGE.format(60),
        "static/custom.css": "@media (prefers-color-scheme: dark) { :root { --paper: #010203 } }",
    }.items():
        project.write(name, data)
    with file_host(project.site) as project.host:
        project.notes = project.build("--base-url", project.host.url)["notes"]
        yield project


@pytest.mark.parametrize(
    ("name", "text", "route", "title"),
    [
        ("Größe.md", "Text", "groe/", "Größe"),
        ("our_FAQ/index.md", "Text\n\n## A section", "our-faq/", "Our FAQ"),
        ("Мой сайт.md", "", "page-08061e55/", "Мой сайт"),
        ("мои\u0306 сайт.md", "", "page-08061e55/", "Мой сайт"),
        ("caf\udce9.md", "", "caf/", "Caf\ufffd"),
        ("a.md", "\n## Opening hours\n\n## Closing", "a/", "Opening hours"),
        ("a.md", "## Before\n\n# The `real` one", "a/", "The real one"),
        ("a.md", "# ![Our crest](a.png) Q &amp; A", "a/", "Q & A"),
        ("crest.md", "# ![Our crest](a.png)", "crest/", "Crest"),
        ("a.md", "Two\nlines\n===", "a/", "Two lines"),
        ("a.md", "---\ntitle: No\n---\n## A section", "a/", "No"),
        ("a.md", "\n--- \n# A comment\n  Title: 'A: B'\n  order:\n---", "a/", "A: B"),
        ("a.md", "<!-- A\nb -->\n\n<!-- c -->\n---\ntitle: Ours\n---\nText", "a/", "Ours"),
        ("a.md", '+++\ntitle = "2024"\n+++\nText', "a/", "2024"),
    ],
)
def test_a_page_has_its_title_and_one_main_heading(name, text, route, title):
    page = rendered(name, text)
    assert (page.route, page.title, page.problems) == (route, title, [])
    assert page.body.count("<h1") == page.has_heading
    assert "title" not in page.body.lower()


@pytest.mark.parametrize(
    ("text", "problem", "shown"),
    [
        ("---\nJust a heading\n---", "", "Just a heading"),
        ("<!-- a -->\nText <!-- b -->\n---\ntitle: A\n---", "", "Text"),
        ("---\ntitle: A: B\n---", "the line 'title: A: B' is not YAML", "A: B"),
        ("---\ntitle:A\n---", "a space after the colon", "title:A"),
        ("---\norder: first\n---", "order", "order: first"),
        ("---\noder: 1\n---\nText", "but not oder", "Text"),
    ],
)
def test_what_is_not_front_matter_is_explained_and_not_lost(text, problem, shown):
    page = rendered("a.md", text)
    assert [problem in said for said in page.problems] == ([True] if problem else [])
    assert shown in page.body


def test_front_matter_orders_the_navigation_or_keeps_a_page_out():
    settings = {"a": "title: A", "b": "order: 10", "c": "order: 9", "d": "nav: No", "e": "nav: yes"}
    texts = {f"{name}.md": f"---\n{line}\n---\n" for name, line in settings.items()}
    links = navigation(render_pages(PageSources(texts, {}, {})))
    assert [link.label for link in links] == ["C", "B", "A", "E"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<!-- secret -->\n# A\n\nb <!-- secret --> c", "A b c"),
        ("a\n<!-- secret\n\n```\nsecret\n-->\n\n<!-- secret --> b", "a b"),
        ("a <!-- secret\n\n# secret `b` --> c", "a c"),
        ("- a\n  <!-- secret -->\n- b\n\n> c <!-- secret -->", "a b c"),
        ("|a|\n|-|\n<!-- |secret| -->\n|b <!-- secret|x -->|", "a b"),
        ("a[^1]\n\n[^1]: b\n\n    <!-- secret -->", "a[1] b ↩︎"),
        ("`<!--` a <!-- secret --> \\<!-- b -->", "<!-- a <!-- b -->"),
        ("```\n<!-- a\n```\n<!-- secret -->\n\n    <!-- b -->", "<!-- a <!-- b -->"),
        ("<b>a</b> <!--> b", "<b>a</b> b"),
    ],
)
def test_a_comment_is_not_published_unless_it_is_code(text, shown):
    page = rendered("a.md", text)
    assert (page.body.striptags(), page.problems) == (shown, [])


def test_a_comment_that_is_never_closed_hides_the_rest_and_is_named():
    page = rendered("a.md", "a\n\n<!-- secret ->\n\nb")
    assert page.body.striptags() == "a"
    assert "a comment has no -->" in page.problems[0]


def test_bare_addresses_are_links_and_a_footnote_leads_both_ways():
    text = "See https://example.org/a, www.example.org/b. Write to a@example.org on setup.py.[^n]"
    body = rendered("a.md", f"{text}\n\n[^n]: See [the status](/status/).").body
    assert re.findall('href="(.*?)"', body) == [
        *("https://example.org/a", "https://www.example.org/b", "mailto:a@example.org"),
        *("#fn1", "../status/", "#fnref1"),
    ]
    assert re.findall('id="(.*?)"', body) == ["fnref1", "fn1"]


@pytest.mark.parametrize("start", ["www.", "https://www."])
@pytest.mark.parametrize(
    "rest",
    ["a.org:8080/b", "a.org?q=1", "a.org/?q=1&amp;r=", "a.org/wiki/Pith_(botany)", "a.org#b"],
)
def test_a_bare_address_is_linked_whole_and_without_the_punctuation_around_it(start, rest):
    typed = start + rest.replace("&amp;", "&")
    body = rendered("a.md", f"See {typed}. Or ({typed}), not www.alone").body
    assert re.findall('href="(.*?)"', body) == [f"https://www.{rest}"] * 2


@pytest.mark.parametrize(
    ("files", "unused"),
    [
        ("logo.jpeg Logo.PNG favicon.ico", "Logo.PNG favicon.ico logo.jpeg"),
        ("logo.png logo.svg logo-dark.webp icon.svg logo-funder.png", "logo.png"),
        ("logo-dark.svg logo.gif", "logo-dark.svg"),
    ],
)
def test_a_logo_that_nothing_shows_is_named(mirror, files, unused):
    for name in files.split():
        mirror.write(f"static/{name}", "")
    mirror.write("content/pages/a.md", "![](/static/logo.gif)" * ("logo.gif" in files))
    assert [note.split()[0] for note in notes(mirror)] == [f"static/{n}" for n in unused.split()]


def test_each_heading_has_an_id_of_its_own():
    page = rendered("a.md", "# Größe & Co.\n## Main\n## A\n## A-1\n### A\n## ?")
    assert re.findall(' id="(.*?)"', page.body) == "größe--co main-1 a a-1 a-2 section".split()


def test_attachments_are_published_and_every_link_holds(themed, page):
    assert themed.notes == []
    page.goto(f"{themed.host.url}our-help/guide/")
    assert page.get_by_alt_text("A plan").evaluate("image => image.naturalWidth") == 70
    links = page.locator("main a").evaluate_all("links => links.map(link => link.href)")
    assert [page.request.get(link).status for link in links] == [200] * 6
    assert links[0] == f"{themed.host.url}rules.pdf#page=2"


@pytest.mark.parametrize("width", [360, 1280])
def test_a_table_splits_no_word_and_keeps_its_alignment(themed, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{themed.host.url}our-help/guide/")
    measure = """cells => cells.map(cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        return [range.getClientRects().length == 1, getComputedStyle(cell).textAlign];
    })"""
    cells = page.locator("td").evaluate_all(measure)
    assert cells[:4] == [[True, "left"], [False, "center"], [True, "right"], [True, "left"]]
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("scheme", "logo", "paper"),
    [("light", 50, "rgb(251, 249, 244)"), ("dark", 60, "rgb(1, 2, 3)")],
)
def test_a_logo_and_colours_need_no_template(themed, page, scheme, logo, paper):
    page.emulate_media(color_scheme=scheme)
    for route in (f"pith/{PAPER.suffix}/", "no/such/page"):
        page.goto(themed.host.url + route)
        assert page.locator(".logo").evaluate("image => image.naturalWidth") == logo
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper


def test_drafts_leftovers_and_unlinked_files_stay_off_the_site(mirror):
    mirror.write(
        "content/pages/about.md", "---\ndraft: no\n---\n[a](plan.md) [b](/plan/) [c](_drafts/c.md)"
    )
    mirror.build()
    before = tree(mirror.site)
    drafts = {
        "plan.md": "---\ndraft: true\n---\n[The report](report.pdf)",
        "status.md": "\ufeff--- \r\n  Published: No\r\n---\r\n",
        "toml.md": "+++\ndraft = true\n+++\n",
        "unsure.md": "---\ntitle: A: B\ndraft: true\n---\n",
        "_drafts/c.md": b"\xff",
        "help/_Drafts/d.png": "",
        "report.pdf": "%PDF",
    }
    for name, data in drafts.items():
        mirror.write(f"content/pages/{name}", data)
    leftovers = ["~$about.md", "Icon\r", "THUMBS.DB", "a.css.bak", "__MACOSX/a.md"]
    leftovers += ["about (A's conflicted copy 2026-01-01).md", "a.sync-conflict-20260101-1-A.md"]
    for folder in ("content/pages", "static", "templates"):
        for name in leftovers:
            mirror.write(f"{folder}/{name}", b"\xff\0")
    *links, report, unsure = mirror.build()["notes"][:-1]
    assert ["leads to a draft" in note for note in links] == [True] * 3
    assert report.startswith("pages/report.pdf is not published: no published page links")
    assert unsure.startswith("pages/unsure.md is not published: it may be a draft")
    after = tree(mirror.site)
    assert after.keys() == before.keys()
    assert [name for name in after if after[name] != before[name]] == ["about/index.html"]


def test_an_attachment_follows_its_file(mirror):
    attachment = mirror.write("content/pages/a/b.pdf", "first")
    mirror.write("content/pages/index.md", "[b](a/b.pdf)")
    mirror.build()
    before = attachment.stat()
    attachment.write_text("other")
    os.utime(attachment, ns=(before.st_atime_ns, before.st_mtime_ns))
    mirror.build()
    assert mirror.text("a/b.pdf") == "other"
    attachment.unlink()
    mirror.build()
    assert not (mirror.site / "a").exists()


def test_an_attachment_takes_no_address_of_another_file(mirror):
    mirror.write("content/pages/about.md", "# About\n![](A.png)")
    mirror.write("content/pages/A.png", "first")
    assert notes(mirror) == []
    before = tree(mirror.site)
    names = "Pith/a.png a.png a:b.png About about/index.html caf\udce9.png feed.xml index.html"
    for name in names.split():
        mirror.write(f"content/pages/{name}", "second")
    assert ["Rename it" in note for note in notes(mirror)] == [True] * 8
    assert tree(mirror.site) == before


def test_each_dead_link_is_named_until_it_is_mended(mirror):
    dead = ["gone.md", "/static/gone.png", "../gone/", "#gone", "b.md#gone", f"{BASE_URL}gone/"]
    dead.append(f"/pith/{PAPER.suffix}/")
    alive = ["b.md#b", "../b/", "/b.md", "/", "mailto:a@b.example", "https://b.example/gone"]
    text = " ".join(f"[a]({link})" for link in dead + alive)
    images = ["https://b.example/a.png", "../../a.png", "/../a.png", "b/../../../../a.png"]
    mirror.write("content/pages/a.md", text + "".join(f" ![a]({image})" for image in images))
    mirror.write("content/pages/b.md", "# B")
    mirror.write("templates/_colophon.html", '<img src="{{ root }}static/crest.png">')
    first = notes(mirror)
    named = [re.search(r"the (?:link|image) (\S+)", note)[1] for note in first]
    assert named == [*dead, *images, "../static/crest.png"]
    assert first[0] == "pages/a.md: the link gone.md leads nowhere."
    assert notes(mirror) == first
    mirror.add(SIGNER.bundle())
    assert notes(mirror) == [note for note in first if PAPER.suffix not in note]


def test_a_misnamed_page_template_or_stylesheet_is_named(mirror):
    mirror.write("content/pages/about.md.txt", "# About")
    mirror.write("templates/masthead.html", "Ours")
    mirror.write("static/colours.css", "")
    mirror.write("templates/_colophon.html", '{% include "_used.html" %}')
    mirror.write("templates/_used.html", "Ours")
    mirror.write("static/custom.css", "@import url(used.css);")
    mirror.write("static/used.css", "")
    page, template, stylesheet = notes(mirror)
    assert re.match(r"pages/about\.md\.txt is not published: .* end in \.md", page)
    assert re.match(r"templates/masthead\.html is not used: .* mean _masthead\.html", template)
    assert re.match(r"static/colours\.css is not used: .* mean custom\.css", stylesheet)
    assert not (mirror.site / "about.md.txt").exists()


def test_a_part_has_the_root_and_route_of_each_page(mirror):
    mirror.write("templates/_masthead.html", "[masthead {{ route }}]")
    mirror.write("templates/_colophon.html", '[{{ root }}static/logo.png {{ part("_in.html") }}]')
    mirror.write("templates/_in.html", "{{ route }}")
    mirror.write("content/pages/a/b.md", "")
    mirror.build()
    for route, root in {"": "./", "verify/": "../", "status/": "../", "a/b/": "../../"}.items():
        text = mirror.text(f"{route}index.html")
        assert f"[masthead {route}]" in text
        assert f"[{root}static/logo.png {route}]" in text


@pytest.mark.parametrize(
    ("folder", "file", "route"),
    [("content/pages", "a.md", "linked/a/index.html"), ("static", "a.png", "static/linked/a.png")],
)
def test_a_linked_folder_is_followed_and_an_unreadable_one_is_an_error(mirror, folder, file, route):
    elsewhere = mirror.write(f"elsewhere/{file}", "Ours").parent
    (mirror.folder / folder).mkdir()
    (mirror.folder / folder / "linked").symlink_to(elsewhere)
    mirror.build()
    assert "Ours" in mirror.text(route)
    before = tree(mirror.site)
    # Root reads any folder, unless it gives that right up.
    drop = "--bounding-set=-dac_override,-dac_read_search"
    command = [*([tool("setpriv"), drop] if os.geteuid() == 0 else []), COMMAND, "build"]
    for unreadable in (elsewhere, mirror.folder / folder):
        unreadable.chmod(0)
        result = subprocess.run(command, cwd=mirror.folder, capture_output=True, text=True)
        unreadable.chmod(0o755)
        assert result.returncode == 1
        assert re.search(f"Error: .*/{folder}.*Permission denied", result.stderr)
        assert tree(mirror.site) == before
