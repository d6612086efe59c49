"""Collections, the findings page, and what listings say of a record."""

import json
import re
from xml.etree import ElementTree

import pith_mirror
import pytest
from pith_mirror.format.summary import FindingsSummary, flags_of
from pith_mirror.site.families import collections
from pith_mirror.site.views import paging
from playwright.sync_api import expect

from ...support import field
from ...support.arxiv import snapshot_line, snapshot_of
from ...support.field import CLEAN, CORRECTED, FLAGGED, RECEIPT, SECOND_VERSION, checked, numbered
from ...support.hosts import file_host
from ...support.preview import serving
from ...support.project import BASE_URL, REPOSITORY, Project
from ...support.rebuilds import equals_a_clean_build, rendered_by_build
from ...support.signer import SIGNER
from ...support.syncing import sync_report

OURS = "browse/collection/our-papers/"
MATHS = "browse/collection/grossere-mathematik/"
LATER = "2027-01-01T00:00:00Z"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = field.fill(Project(tmp_path_factory.mktemp("field")))
    project.write("content/arxiv/a.jsonl", snapshot_line(FLAGGED, authors="Author B and Author A"))
    project.build()
    return project


def build(project):
    return pith_mirror.build(project.folder, search=False, jobs=1)


def entries(project, route):
    """The text of each listed record, by suffix."""
    items = re.findall(
        r'<li><a class="title" href="[./]*pith/(\w+)/">(.*?)</li>',
        project.text(route + "index.html"),
        re.S,
    )
    return {suffix: " ".join(re.sub("<.*?>", "", item).split()) for suffix, item in items}


def keys(project, route):
    return re.findall(r"^@misc\{(.*),$", project.text(route + "papers.bib"), re.M)


def test_a_collection_has_a_page_that_home_links_to(built):
    assert f'href="./{OURS}">Our papers &lt;&amp;&gt;</a>' in built.text("index.html")
    assert list(entries(built, OURS)) == [FLAGGED.suffix, SECOND_VERSION.suffix, CLEAN.suffix]
    page = built.text(OURS + "index.html")
    assert "This mirror lacks 1 of the collection’s papers." in page
    assert "1 entry of the list gives no readable arXiv id" in page
    assert list(entries(built, MATHS)) == [RECEIPT.suffix, FLAGGED.suffix]
    scope = "in math.CO (Combinatorics) or stat (Statistics) submitted in 2022-2024."
    assert scope in built.text(MATHS + "index.html")


def test_a_bibliography_gives_the_watchlists_keys_to_the_latest_versions(built):
    assert keys(built, OURS) == [f"pith:{CLEAN.suffix}", "clean2024", "flagged:2024"]


def test_a_visitor_and_a_crawler_are_led_to_all_that_the_mirror_has(built):
    def bars(route):
        pattern = r'>([\w ]+)</\w+> <span class="meta">(\d+)</span>\n<svg.*?width="(.*?)%"'
        return re.findall(pattern, built.text(route + "index.html"))

    assert f'href="../{OURS}"' in built.text("browse/index.html")
    assert "2 records flagged" in built.text("index.html")
    for route in (OURS, "browse/findings/", "status/changes/"):
        assert f'href="./{route}"' in built.text("index.html")
        assert f"<loc>{BASE_URL}{route}</loc>" in built.text("sitemap.xml")
    assert bars("browse/") == [("2024", "5", "100.0"), ("2023", "1", "20.0")]
    assert bars("browse/findings/") == [
        (label, "2", "100.0") for label in ("Flagged", "No findings", "No signed result")
    ]


def test_a_corrected_paper_does_not_read_as_clean(mirror):
    correction = SIGNER.event(CLEAN, "correction", {"statement": "A sign was wrong."})
    mirror.add(SIGNER.bundle(CLEAN, [correction]))
    build(mirror)
    assert "(A–Z) 1 correction arXiv:" in entries(mirror, "")[CLEAN.suffix]
    assert 'No findings</span> <span class="meta">0<' in mirror.text("browse/findings/index.html")
    assert "corrected    [1 correction]" in mirror.run("list").stdout


def test_an_empty_watchlist_gets_a_note_and_counts_as_no_entry(mirror):
    mirror.write("ours.bib", "")
    mirror.configure('[[collection]]\nname = "x"\nwatchlist = "ours.bib"')
    assert "The watchlist of the collection 'x' holds no entry." in build(mirror).notes
    assert "left out" not in mirror.text("browse/collection/x/index.html")


def test_papers_json_has_the_rows_of_list_with_their_keys_and_pages(built):
    listed = built.run("list", "--format", "jsonl", "--collection", "our-papers").stdout
    rows = list(map(json.loads, listed.splitlines()))
    assert built.json(OURS + "papers.json") == [
        row | {"key": key, "url": f"pith/{row['id']}/"}
        for row, key in zip(rows, keys(built, OURS), strict=True)
    ]


def test_the_bibliography_downloads(built, page):
    with file_host(built.site) as host:
        page.goto(host.url + OURS)
        with page.expect_download() as download:
            page.click("text=Download as BibTeX")
        assert download.value.path().read_text() == built.text(OURS + "papers.bib")


def test_the_manuals_snippet_shows_a_previewed_collection_on_another_site(mirror, page):
    field.fill(mirror)
    mirror.add(*map(SIGNER.bundle, (field.checked(6, "advisory"), field.checked(6, version=2))))
    mirror.configure('[[collection]]\nname = "GPU work"\nyears = [2023, 2024]')
    manual = (REPOSITORY / "docs/guides/taking-the-data-out.md").read_text()
    snippet = re.search("```html\n(.*?)```", manual, re.S)[1]
    with serving(mirror) as preview, file_host(mirror.folder / "group") as group:
        snippet = snippet.replace("https://example.org/lab/", preview.url)
        mirror.write("group/index.html", snippet)
        mirror.write("group/wrong.html", snippet.replace("gpu-work", "other"))
        page.goto(group.url + "wrong.html")
        expect(page.locator("#papers")).to_contain_text("not be loaded: the mirror answered 404")
        page.goto(group.url)
        page.wait_for_selector("#papers a")
        assert page.locator("#papers li").all_inner_texts() == [
            "Paper 6 (Pith reports a finding in another version)",
            "Paper 5",
            "Paper 3 (Pith reports a critical finding)",
            "Paper 2",
            '=HYPERLINK("x"), and α <b>',
            "Paper 4 (Pith reports a correction)",
        ]
        page.click("text=Paper 2")
        assert page.url == f"{preview.url}pith/{SECOND_VERSION.suffix}/"


def test_a_collection_has_its_own_feed(built):
    feed = ElementTree.fromstring(built.text(OURS + "feed.xml"))
    assert feed.findtext("{*}id") == BASE_URL + OURS
    assert feed.findtext("{*}title").startswith("Our papers <&>")
    summaries = {e.findtext("{*}id"): e.findtext("{*}summary") for e in feed.iterfind("{*}entry")}
    papers = {CLEAN.number, SECOND_VERSION.number, FLAGGED.number}
    assert [text[:9] for id_, text in summaries.items() if id_ not in papers] == ["Finding ("] * 3
    assert papers < set(summaries)
    assert "Pith reports 1 critical finding, 2 advisory findings." in summaries[FLAGGED.number]


def test_the_findings_page_lists_findings_and_corrections(built):
    assert 'href="../browse/findings/"' in built.text("browse/index.html")
    listed = entries(built, "browse/findings/")
    assert list(listed) == [CORRECTED.suffix, FLAGGED.suffix]
    assert "1 correction" in listed[CORRECTED.suffix]


def test_listings_tell_flagged_clean_and_unchecked_apart(built):
    for route in ("", "browse/year/2024/", "browse/category/cs.dc/", "browse/category/cs.dc/2024/"):
        listed = entries(built, route)
        assert "No signed result" in listed[field.UNCHECKED.suffix]
        assert "No findings" in listed[CLEAN.suffix]
        assert "1 critical finding 2 advisory findings" in listed[FLAGGED.suffix]
        assert "Author B, Author A 1 critical" in listed[FLAGGED.suffix]
        assert "Author A, Author B (A–Z)" in listed[CLEAN.suffix]
        assert "math.CO (Combinatorics)" in listed[FLAGGED.suffix]
    for route in ("browse/index.html", "browse/category/hep-th/2023/index.html"):
        assert "High Energy Physics - Theory" in built.text(route)


def test_a_severity_that_we_do_not_know_is_not_repeated():
    findings = ("fraud", "", "informational")
    assert flags_of(FindingsSummary("findings", findings, corrections=2)) == [
        "1 informational finding",
        "2 findings",
        "2 corrections",
    ]


def test_an_empty_mirror_with_no_base_url_has_the_pages_and_no_feed(mirror):
    mirror.configure('[[collection]]\nname = "读书会"\nyears = [2024]\n')
    build(mirror)
    [folder] = (mirror.site / "browse/collection").iterdir()
    assert sorted(path.name for path in folder.iterdir()) == [
        "index.html",
        "papers.bib",
        "papers.json",
    ]
    assert "feed.xml" not in (folder / "index.html").read_text()
    assert "there may be no signed result" in mirror.text("browse/findings/index.html")


def test_a_watchlist_adds_to_a_scope_and_its_bad_line_gets_a_note(mirror):
    field.fill(mirror)
    mirror.write("list.txt", f"pith:{CORRECTED.suffix[:8]}\n2401.00002v1\n2401.1\n")
    mirror.configure('[[collection]]\nname = "x"\nwatchlist = "list.txt"\ncategories = ["math"]')
    for _ in range(2):
        [note] = [note for note in build(mirror).notes if "collection" in note]
        assert "list.txt:3" in note
    assert list(entries(mirror, "browse/collection/x/")) == [
        paper.suffix for paper in (RECEIPT, FLAGGED, CLEAN, CORRECTED)
    ]


def test_a_category_lacks_the_papers_that_sync_is_waiting_for(mirror, upstream):
    def page():
        build(mirror)
        return mirror.text("browse/collection/x/index.html")

    def sync(*papers):
        mirror.write("snapshot.json", snapshot_of(papers))
        sync_report(mirror)

    mirror.configure(
        f'[sync]\nsources = ["{upstream.host.url}"]\narxiv = "snapshot.json"\n'
        'categories = ["cs", "math"]\n'
        '[[collection]]\nname = "x"\ncategories = ["cs.DC"]\nyears = [2024]'
    )
    assert "lacks" not in page()
    sync(CLEAN, FLAGGED, RECEIPT, numbered(9, submitted_at="2023-01-01T00:00:00Z"))
    assert "lacks 2 of" in page()
    mirror.add(SIGNER.bundle(FLAGGED))
    assert "lacks 1 of" in page()


def test_keys_that_would_break_a_bibliography_are_not_used(mirror, monkeypatch):
    monkeypatch.setattr(collections, "BIBLIOGRAPHY_ENTRIES", 4)
    papers = [numbered(number) for number in range(1, 6)]
    mirror.add(*map(SIGNER.bundle, papers))
    typed = ["first", "same", "SAME", "a b}", f"pith:{papers[2].suffix}"]
    rows = "".join(f"{key},{paper.arxiv_id}\n" for key, paper in zip(typed, papers, strict=True))
    mirror.write("list.csv", "key,arxiv\n" + rows)
    mirror.configure('[[collection]]\nname = "x"\nwatchlist = "list.csv"')
    build(mirror)
    assert keys(mirror, "browse/collection/x/") == ["same"] + [
        f"pith:{paper.suffix}" for paper in papers[2:]
    ]
    assert "(the latest 4)" in mirror.text("browse/collection/x/index.html")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('name = "A b"\nyears = [2024]\n[[collection]]\nname = "a-B"\nyears = [2023]', "both be"),
        ('name = " "\nyears = [2024]', "name is empty"),
        ('name = "x"\nwatchlist = "absent.bib"', "absent.bib"),
    ],
)
def test_a_collection_that_cannot_be_made_is_a_clear_error(mirror, settings, message):
    mirror.configure("[[collection]]\n" + settings)
    with pytest.raises(pith_mirror.ConfigError, match=message):
        build(mirror)


def test_a_change_renders_only_the_pages_that_show_it(mirror, monkeypatch):
    def lists_rendered(*documents):
        mirror.add(*documents)
        paths = (path for path in rendered_by_build(mirror) if path.startswith("browse/"))
        return {path.removeprefix("browse/").removesuffix("index.html") for path in paths}

    monkeypatch.setattr(paging, "PAGE_SIZE", 4)
    mirror.configure(f'base_url = "{BASE_URL}"\n[[collection]]\nname = "x"\ncategories = ["cs"]')
    lists_rendered(*(SIGNER.bundle(checked(number, "advisory")) for number in range(1, 14)))
    assert "Page 4 of 4" in mirror.text("browse/findings/page-4/index.html")
    assert 'href="../../../../browse/collection/x/page-3/"' in mirror.text(
        "browse/collection/x/page-2/index.html"
    )
    lists = ("year/2024/", "category/cs.dc/2024/", "collection/x/")
    files = {"collection/x/papers.bib", "collection/x/papers.json", "collection/x/feed.xml"}
    # A collection starts with its newest paper, so one more moves all its pages.
    last_pages = {f"{route}page-4/" for route in lists} | {
        "collection/x/page-2/",
        "collection/x/page-3/",
    }
    counting = {"", "category/cs.dc/", "findings/", *lists}
    assert lists_rendered(SIGNER.bundle(numbered(20))) == counting | last_pages | files
    worsened = SIGNER.bundle(checked(2, "critical"), built_at=LATER)
    assert lists_rendered(worsened) == {*lists[:2], "collection/x/page-4/", "findings/"} | files
    resigned = SIGNER.bundle(checked(9, "advisory"), built_at=LATER)
    assert lists_rendered(resigned) == files - {"collection/x/papers.bib"}


@pytest.mark.slow
def test_a_rebuild_equals_a_clean_build_as_pages_fill_and_empty(mirror, monkeypatch):
    def hold(*papers, built_at=LATER):
        return mirror.add(*(SIGNER.bundle(paper, built_at=built_at) for paper in papers))

    def check():
        build(mirror)
        assert equals_a_clean_build(mirror)

    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    mirror.write("ours.bib", field.WATCHLIST)
    mirror.configure(field.SETTINGS + '[[collection]]\nname = "All"\nyears = [2024]')
    second, *_ = hold(CLEAN, FLAGGED, checked(4, "advisory"), checked(6, "critical"), numbered(7))
    build(mirror)
    [first] = hold(numbered(1))  # Every record moves along.
    check()
    [last] = hold(numbered(9))  # There is one more page.
    check()
    hold(numbered(10, categories=("CS.DC",)))  # The category gets another spelling.
    check()
    hold(checked(6), built_at="2028-01-01T00:00:00Z")  # A finding goes.
    mirror.write("content/arxiv/a.jsonl", snapshot_line(FLAGGED, authors="Author B, Author A"))
    check()
    second.unlink()
    check()
    mirror.write("ours.bib", field.WATCHLIST.replace("flagged", "renamed"))
    check()
    first.unlink()
    last.unlink()
    mirror.configure(field.SETTINGS.replace("Our", "My"))
    check()
