import gzip

import pith_mirror
import pytest
from playwright.sync_api import expect

from ..support.doctored import DOCTORED, PAPERS, honest_project, swap
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper

FULL = PAPERS["full"].suffix
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return honest_project(tmp_path_factory.mktemp("pages"))


@pytest.fixture
def host(project):
    with file_host(project.site) as host:
        yield host


def press(page):
    page.dispatch_event("#check", "click")
    status = page.wait_for_selector("#outcome[data-status]").get_attribute("data-status")
    return status, page.locator("#outcome .failed > code").all_inner_texts()


def check(page, host, suffix):
    page.goto(f"{host.url}pith/{suffix}/")
    return press(page)


def test_a_pass_says_what_it_left_out_and_underlines_the_rest(page, host):
    assert check(page, host, PAPERS["byline"].suffix) == ("verified", [])
    expect(page.locator("#outcome")).to_contain_text("TeX source stands for it")
    unproven = page.locator("[data-fact]:not([data-compared=same])").all_inner_texts()
    assert unproven == ["J. Examples 1 (2024) 2", "10.5555/a(1)<b>"]


@pytest.mark.parametrize(
    "rule",
    [
        "{ display: none }",
        "{ visibility: hidden }",
        "{ opacity: 0 }",
        "* { font-size: 0 !important }",
        "{ color: transparent }",
        "{ position: absolute; left: -999em }",
        'p::before { content: "Withdrawn" }',
    ],
)
def test_a_stylesheet_cannot_simply_hide_a_finding(page, host, rule):
    host.overrides["static/record.css"] = lambda request: request.answer(
        200, f'[data-fact="finding"] {rule}'.encode(), {"Content-Type": "text/css"}
    )
    assert check(page, host, FULL) == ("rejected", ["finding-shown"])


def test_a_failure_shows_the_signed_text_and_replaces_the_banner(page, host, project):
    host.overrides[f"pith/{FULL}/"] = DOCTORED["author replaced"].page_of(project)
    page.goto(f"{host.url}pith/{FULL}/")
    for _ in range(2):
        assert press(page) == ("rejected", ["authors-shown"])
        expect(page.locator("#outcome .failed")).to_contain_text("Author A, Author B")
        expect(page.locator(".verdict.good")).to_have_count(0)
        expect(page.locator("article header .verdict.bad")).to_be_visible()


def test_other_tex_rules_are_no_forgery(page, host, project):
    other = swap("Schrödinger", r"Schr\"odinger")(project.page(FULL))
    host.overrides[f"pith/{FULL}/"] = other.encode()
    assert check(page, host, FULL) == ("verified", [])


@pytest.mark.parametrize("old_release", ["1.0.0"], indirect=True)
def test_a_page_of_the_old_template_is_not_checked_and_not_green(page, mirror, old_release):
    mirror.write(
        "templates/record.html", (old_release.package / "templates/record.html").read_bytes()
    )
    mirror.add(SIGNER.bundle())
    pith_mirror.build(mirror.folder, search=False)
    with file_host(mirror.site) as host:
        assert check(page, host, Paper().suffix) == ("verified", [])
    expect(page.locator("#outcome .verdict.caution")).to_contain_text("text was not checked")
    expect(page.locator("#outcome .good")).to_have_count(0)


def test_each_download_has_a_name_of_its_own(page, host):
    names = set()
    for suffix in (FULL, PAPERS["unchecked"].suffix):
        page.goto(f"{host.url}pith/{suffix}/")
        with page.expect_download() as download:
            page.get_by_role("link", name="Signed bundle").click()
        names.add(download.value.suggested_filename)
    assert names == {
        f"2402.00001v1-{FULL}-bundle.json",
        f"math-0309136v1-{PAPERS['unchecked'].suffix}-bundle.json",
    }


def test_the_button_copies_the_bibtex(page, host):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{host.url}pith/{FULL}/")
    page.get_by_role("button", name="Copy BibTeX").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#bibtex")


def test_on_a_phone_a_long_list_folds(page, host):
    page.set_viewport_size(PHONE)
    assert check(page, host, PAPERS["crowd"].suffix) == ("verified", [])
    assert page.locator("#banner").bounding_box()["y"] < PHONE["height"]
    page.get_by_text("The other authors").click()
    expect(page.get_by_text("Author N2, Author N1")).to_be_visible()
    assert press(page) == ("verified", [])


def test_on_a_phone_a_long_formula_scrolls_alone(page, tmp_path):
    formula = "$" + " + ".join(f"x_{{{n}}}" for n in range(40)) + "$"
    paper = Paper(title=f"On {formula}", abstract=f"We show {formula} here.")
    project = Project(tmp_path)
    project.add(SIGNER.bundle(paper))
    pith_mirror.build(tmp_path, search=False)
    page.set_viewport_size(PHONE)
    with file_host(project.site) as host:
        assert check(page, host, paper.suffix) == ("verified", [])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    end_after_scrolling = """(math) => {
        math.scrollLeft = 1e6;
        return math.lastElementChild.getBoundingClientRect().right;
    }"""
    ends = [math.evaluate(end_after_scrolling) for math in page.locator("math").all()]
    assert [0 < end < PHONE["width"] for end in ends] == [True, True]


def test_a_page_with_all_that_it_loads_is_under_50_kb_gzipped(page, host, project):
    check(page, host, FULL)
    routes = {route for route in host.requests if route.startswith("static/")}
    assert "static/page-check.js" in routes
    files = [
        *((project.site / route).read_bytes() for route in routes),
        project.page(FULL).encode(),
    ]
    assert sum(len(gzip.compress(data)) for data in files) < 50_000
