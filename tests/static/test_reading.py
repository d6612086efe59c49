"""Finding and reading papers on a mirror that is served under a sub-path."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ..support.cases import REAL_BUNDLE, REAL_RECORD, TWINS
from ..support.corpus import paper, write_corpus
from ..support.findings import integrity_file, separate, withdrawal
from ..support.hostile import hostile_documents
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper, suffix_of

ID, RECORD_ID = suffix_of(json.loads(REAL_BUNDLE)), suffix_of(json.loads(REAL_RECORD))
OLD = [Paper("hep-th/9807195", version, "Old strings") for version in (1, 2)]
HOSTILE = hostile_documents()
FLAGGED = Paper("2604.00012", title="Twelve findings in a paper with a title of some length")
NOTE = "The registry knows no such DOI, and no other source has a record of the work either. " * 3
PAGES = [
    *("", "browse/", "browse/category/cs.dc/", "browse/year/2024/page-2/", "about/", "status/"),
    *("search/?q=hostile", "resolve/?q=9999.00001", "verify/", "no/such/page/"),
    *(
        f"pith/{suffix}/"
        for suffix in (ID, RECORD_ID, FLAGGED.suffix, paper(10).suffix, suffix_of(HOSTILE[1]))
    ),
    f"paper/{TWINS[0].suffix[:8]}/",
]


@pytest.fixture(scope="module")
def host(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reading"))
    project.add_samples()
    write_corpus(project.content, range(100), varied=True)
    project.add(*HOSTILE, *map(SIGNER.bundle, (*OLD, *TWINS)))
    project.add(*(SIGNER.bundle(Paper(f"2401.9{number:04}")) for number in range(100)))
    events = [
        separate(
            FLAGGED,
            ref,
            severity="advisory" if ref % 3 else "critical",
            note=NOTE[:235],
            snippet="doi:10.5555/a",
        )
        for ref in range(1, 14)
    ]
    project.add(SIGNER.bundle(FLAGGED), integrity_file(FLAGGED, *events, withdrawal(FLAGGED, 13)))
    project.write("content/pages/about.md", "# About\n\n| a | b |\n|--:|---|\n| 1 | 2 |")
    with file_host(project.site) as host:
        project.run("build", "--base-url", host.url)
        yield host


def test_the_feed_is_linked_from_the_home_page(page, host):
    page.goto(host.url)
    expect(page.get_by_role("link", name="Feed")).to_have_attribute("href", "./feed.xml")


def test_reading_needs_no_javascript(browser, host):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(host.url)
        for link in ("Browse", "cs.AR", "Benchmarking and Dissecting"):
            page.get_by_role("link", name=link).first.click()
        expect(page.locator("#banner")).to_contain_text("Signed")
        expect(page.get_by_role("button")).to_have_count(0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_kind_of_page_is_accessible_and_fits(page, host, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for route in PAGES:
        page.goto(host.url + route)
        if "?" in route:
            page.wait_for_selector("#answer p")
        if "search" in route:
            page.wait_for_selector("#results li")
        if route.startswith("pith/"):
            page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
            page.click("#check")
            page.wait_for_selector("#outcome[data-status]")
        # Axe would otherwise fetch the stylesheets itself.
        results = Axe().run(page, options={"preload": False, "resultTypes": ["violations"]})
        assert results.violations_count == 0, route + results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, route


def test_a_phone_shows_the_paper_its_flag_and_its_signature_first(page, host):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"{host.url}pith/{FLAGGED.suffix}/")
    title, flag, signature = (
        page.locator(part).bounding_box() for part in ("h1", ".standing", "#banner")
    )
    assert title["y"] < flag["y"] < signature["y"] < 667 - signature["height"]
    assert page.locator(".findings").first.bounding_box()["height"] < 4 * 667
    assert page.locator(".severity").all_text_contents()[:5] == ["critical"] * 4 + ["advisory"]
    assert not re.search("[0-9a-f]{32}", page.locator("body").inner_text())
    expect(page.locator("#check")).to_be_visible()


def test_good_news_has_a_colour_of_its_own(page, upstream):
    upstream.build()
    page.goto(upstream.host.url)
    page.locator("main").evaluate("main => main.innerHTML = '<span class=\"tag good\">a</span>'")
    assert page.locator(".tag").evaluate("tag => getComputedStyle(tag).color") == "rgb(33, 96, 58)"
