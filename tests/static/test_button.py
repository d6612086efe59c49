import gzip
import json

import pith_mirror
import pytest
from pith_mirror.site.tex import Prose
from playwright.sync_api import expect

from ..support.doctored import DOCTORED, FAILURES, PAPERS, honest_project, swap
from ..support.drawn_formulas import FAITHFUL, LAID_OUT_ODDLY, LAID_OUT_WRONGLY, MISDRAWN
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper, Signer, encoded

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
    expect(page.locator("#outcome")).to_contain_text("how a formula is drawn, beyond")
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


def test_a_failure_points_at_the_words_that_differ(page, host, project):
    for name, words in FAILURES.items():
        case = DOCTORED[name]
        host.overrides[f"pith/{case.suffix}/"] = case.page_of(project)
        assert check(page, host, case.suffix) == ("rejected", [f"{case.fact}-shown"])
        expect(page.locator("#outcome .failed")).to_contain_text(words)


def test_formulas_are_compared_as_python_compares_them(page, host):
    page.goto(host.url)
    script = """async (cases) => {
        const { draws } = await import("./static/outcome/drawn-formula.js");
        return cases.filter(([formula, drawn]) => draws(formula, drawn.split(" ")));
    }"""
    assert list(map(tuple, page.evaluate(script, FAITHFUL + MISDRAWN))) == FAITHFUL


def test_layouts_are_compared_as_python_compares_them(page, host):
    page.goto(host.url)
    script = """async (cases) => {
        const { drawnTexts, keepsLayout } = await import("./static/outcome/formula-layout.js");
        const parsed = (html) => new DOMParser().parseFromString(html, "text/html").body.firstChild;
        return cases.filter(([tex, html]) => keepsLayout(tex, drawnTexts(parsed(html)).join("")));
    }"""
    ours = [[tex, str(Prose(tex).html)] for tex in (*LAID_OUT_ODDLY, *dict(LAID_OUT_WRONGLY))]
    wrong = [[tex, f"<math>{mathml}</math>"] for tex, mathml in LAID_OUT_WRONGLY]
    assert page.evaluate(script, ours + wrong) == ours


def shows_the_truth(page):
    """Of the record "full"."""
    for words in ("Schr", "Finding, advisory", "Statement 2 holds", "Statement 11 holds"):
        expect(page.locator("#signed")).to_contain_text(words)


def is_in_doubt(page, words):
    expect(page.locator("#banner.caution")).to_contain_text(words)
    expect(page.locator(".verdict.good, .verdict.bad")).to_have_count(0)


@pytest.mark.parametrize("change", ["edition", "key", "bundle for a receipt"])
def test_a_page_from_before_a_deploy_asks_to_be_reloaded(page, upstream, change):
    upstream.add(SIGNER.record() if "receipt" in change else SIGNER.bundle())
    upstream.build()
    page.goto(f"{upstream.host.url}pith/{Paper().suffix}/")
    signer = Signer("new key") if change == "key" else SIGNER
    upstream.write("new.json", json.dumps(signer.key_object))
    upstream.write("mirror.toml", 'trust.keys = ["key.json", "new.json"]')
    upstream.add(signer.bundle(Paper(authors="Author C"), built_at="2026-09-09T00:00:00Z"))
    upstream.build()
    assert press(page) == ("not-checked", [])
    is_in_doubt(page, "edition")
    with page.expect_navigation():
        page.get_by_role("button", name="Reload the page").click()
    assert press(page) == ("verified", [])


@pytest.mark.parametrize("change", ["a proof", "one minute", "signed again", "the key is gone"])
def test_a_cache_that_holds_another_edition_is_no_forgery(page, upstream, change):
    old, signer = SIGNER.bundle(), Signer("new key")
    new = {
        "a proof": SIGNER.bundle(proofs=[{"type": "ots"}]),
        "one minute": SIGNER.bundle(Paper(authors="C"), built_at=old["built_at"][:17] + "59Z"),
        "signed again": signer.seal(SIGNER.bundle()),
        "the key is gone": signer.bundle(),
    }[change]
    upstream.write("new.json", json.dumps(signer.key_object))
    keys = ["new.json"] if change == "the key is gone" else ["key.json", "new.json"]
    upstream.write("mirror.toml", f"trust.keys = {keys}")
    upstream.add(new)
    upstream.build()
    upstream.host.overrides[f"pith/{Paper().suffix}/bundle.json"] = encoded(old)
    assert check(page, upstream.host, Paper().suffix) == ("not-checked", [])
    is_in_doubt(page, "edition")


@pytest.mark.parametrize(
    "script",
    [
        "h1.innerHTML = '<font>Ein Titel</font>'",
        "h1.innerHTML = '<font>Ein Titel</font>'; document.documentElement.lang = 'de'",
        "h1.innerHTML = h1.innerHTML.replace('On', '<x-highlight>On</x-highlight>')",
        "document.querySelector('[data-fact=finding]').remove()",
        "const sheet = new CSSStyleSheet(); sheet.insertRule('h1 { display: none }');"
        "document.adoptedStyleSheets = [sheet]",
    ],
    ids=["translated", "translated with lang", "highlighted", "removed", "an extension's style"],
)
def test_a_page_that_changed_on_screen_is_not_checked_and_the_truth_is_shown(page, host, script):
    page.goto(f"{host.url}pith/{FULL}/")
    page.evaluate(f"() => {{ const h1 = document.querySelector('h1'); {script} }}")
    assert press(page) == ("not-checked", [])
    is_in_doubt(page, "not what the mirror serves now")
    shows_the_truth(page)
    expect(page.get_by_role("button", name="Reload the page")).to_be_visible()
    expect(page.locator("[data-compared], iframe")).to_have_count(0)


def test_a_translator_does_not_excuse_a_false_page(page, host, project):
    host.overrides[f"pith/{FULL}/"] = DOCTORED["finding deleted"].page_of(project)
    page.goto(f"{host.url}pith/{FULL}/")
    page.evaluate("document.querySelector('h1').innerHTML = '<font>Ein Titel</font>'")
    page.evaluate("document.documentElement.className = 'translated-ltr'")
    assert press(page) == ("rejected", ["finding-shown"])
    shows_the_truth(page)


def test_what_was_not_confirmed_is_neither_green_nor_called_forged(page, host):
    page.goto(f"{host.url}pith/{FULL}/")
    for status, words in ((404, "may have been removed"), (503, "the error 503")):
        host.overrides[f"pith/{FULL}/bundle.json"] = lambda request, s=status: request.answer(s)
        assert press(page) == ("not-checked", [])
        is_in_doubt(page, words)
    host.overrides.clear()
    assert press(page) == ("verified", [])
    expect(page.locator("#banner.good")).to_be_visible()
    expect(page.locator("#signed")).to_have_count(0)

    page.evaluate("document.querySelector('h1').textContent = 'Other'")
    host.overrides[f"pith/{FULL}/"] = lambda request: request.answer(503)
    assert press(page) == ("not-checked", [])
    shows_the_truth(page)
    page.evaluate("delete document.querySelector('article').dataset.marks")
    assert press(page) == ("verified", [])
    is_in_doubt(page, "no marks")
    shows_the_truth(page)


@pytest.mark.parametrize("has_the_verifier", [False, True])
def test_an_offline_reader_is_told_so(page, host, has_the_verifier):
    page.goto(f"{host.url}pith/{FULL}/")
    if has_the_verifier:
        press(page)
    page.context.set_offline(True)
    assert press(page) == ("not-checked", [])
    is_in_doubt(page, "offline")


@pytest.mark.parametrize("hanging", ["record-outcome.js", "bundle.json"])
def test_a_check_that_hangs_says_so_and_ends(page, host, hanging):
    page.clock.install()
    page.route(f"**/{hanging}", lambda route: None)
    page.goto(f"{host.url}pith/{FULL}/")
    with page.expect_request(f"**/{hanging}"):
        page.click("#check")
    expect(page.locator("#outcome")).to_have_text("Checking…")
    page.clock.fast_forward("01:00")
    expect(page.locator("#outcome")).to_have_attribute("data-status", "not-checked")
    is_in_doubt(page, "Not confirmed")


def test_a_warnings_banner_is_not_green(project):
    assert 'class="verdict caution" id="banner"' in project.page(PAPERS["warned"].suffix)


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
    assert "static/outcome/page-check.js" in routes
    files = [
        *((project.site / route).read_bytes() for route in routes),
        project.page(FULL).encode(),
    ]
    assert sum(len(gzip.compress(data)) for data in files) < 50_000
