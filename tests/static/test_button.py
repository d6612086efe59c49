"""The buttons of a record's page."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from ..support.cases import STRANGER
from ..support.findings import forged, integrity_file, separate, withdrawal
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper, encoded

FORMULA = "$" + " + ".join(f"x_{{{n}}}" for n in range(40)) + "$"
PLAIN = Paper("2401.00001")
FLAGGED = Paper("2401.00002", title="On <b>flags</b>")
RECEIPT = Paper("2401.00003")
WIDE = Paper("math/0309136", title=f"On {FORMULA}", abstract=f"We show {FORMULA} here.")
PRINTED = "Author C, <i>A lost work</i>, doi:10.5555/absent"
FINDING = separate(FLAGGED, snippet=PRINTED)
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("button"))
    correction = SIGNER.event(FLAGGED, "correction", {"statement": "Theorem 2 needs n > 3."})
    others = separate(FLAGGED, 8), withdrawal(FLAGGED, 8), separate(FLAGGED, 9, paper_version=2)
    project.add(SIGNER.bundle(PLAIN), SIGNER.bundle(WIDE), SIGNER.bundle(FLAGGED, [correction]))
    project.add(SIGNER.record(RECEIPT), integrity_file(FLAGGED, FINDING, *others))
    project.build()
    return project


@pytest.fixture
def host(project):
    with file_host(project.site) as host:
        yield host


def bundle_route(paper):
    return f"pith/{paper.suffix}/bundle.json"


def findings_route(paper):
    return f"pith/{paper.arxiv_id}/findings.json"


def refusal(status):
    return lambda request: request.answer(status)


def cut_short(request):
    request.answer(200, b'{"events":', {"Content-Length": 999})
    request.close_connection = True


def press(page):
    page.dispatch_event("#check", "click")
    return page.wait_for_selector("#outcome[data-status]").get_attribute("data-status")


def check(page, host, paper):
    page.goto(f"{host.url}pith/{paper.suffix}/")
    return press(page)


def says(page, *phrases):
    for words in phrases:
        expect(page.locator("#outcome")).to_contain_text(words, use_inner_text=True)


def is_green(page):
    return page.locator("#outcome .good").count() > 0


def test_a_pass_shows_the_signed_file_and_leaves_the_page_to_audit(page, host, project):
    false_page = project.page(PLAIN.suffix).replace("signed things", "other things")
    host.overrides[f"pith/{PLAIN.suffix}/"] = false_page.encode()
    assert check(page, host, PLAIN) == "verified"
    says(page, PLAIN.title, PLAIN.authors, "alphabetical", "not that the paper is sound")
    says(page, "about the signed files alone", "pith-mirror audit")
    assert is_green(page)
    assert findings_route(PLAIN) in host.requests
    expect(page.locator("#outcome .checks")).to_be_hidden()
    page.click("#outcome summary")
    says(page, "A trusted key signed that hash")


def test_a_receipt_says_what_is_unsigned(page, host):
    assert check(page, host, RECEIPT) == "receipt-only"
    says(page, RECEIPT.title, "Authors (alphabetical, unsigned)", "says nothing of the findings")
    assert not is_green(page)
    expect(page.locator("#outcome button")).to_have_count(0)


def test_each_finding_and_correction_is_shown_as_text(page, host):
    page.set_viewport_size(PHONE)
    assert check(page, host, FLAGGED) == "verified"
    says(page, "1 critical finding, 1 correction and 1 finding in another version", FLAGGED.title)
    expect(page.locator("#outcome .items p")).to_have_text(
        [
            "Finding, critical · version 1 · 2026-07-10",
            "Finding, critical · version 2 (this record is version 1) · 2026-07-10",
            "Withdrawn finding, critical · version 1 · 2026-07-10",
            "Correction · 2026-07-05",
        ]
    )
    says(page, "7 · 10.5555/absent", PRINTED, FINDING["payload"]["note"], "Theorem 2 needs n > 3.")
    expect(page.locator("#outcome .withdrawn")).to_contain_text(
        re.compile("Withdrawn finding.*2026-07-20.*Reference 8")
    )
    assert not is_green(page)
    expect(page.locator("#outcome button")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_finding_that_was_cut_out_of_the_page_is_shown(page, host, project):
    html = project.page(FLAGGED.suffix).replace(FINDING["payload"]["note"], "")
    html, cuts = re.subn(r'data-findings-sha256="\w+"', "", html)
    assert cuts == 1
    host.overrides[f"pith/{FLAGGED.suffix}/"] = html.encode()
    assert check(page, host, FLAGGED) == "verified"
    says(page, FINDING["payload"]["note"])
    assert not is_green(page)


@pytest.mark.parametrize(
    ("deployed", "words"),
    [
        (integrity_file(PLAIN, separate(PLAIN)), "Reference 7 has a DOI"),
        (SIGNER.bundle(Paper(authors="Author C"), built_at="2026-09-09T00:00:00Z"), "Author C"),
    ],
    ids=["a first finding", "an edition"],
)
def test_a_deploy_under_an_open_page_is_shown_with_a_reload(page, upstream, deployed, words):
    upstream.add(SIGNER.bundle(PLAIN))
    upstream.build()
    page.goto(f"{upstream.host.url}pith/{PLAIN.suffix}/")
    upstream.add(deployed)
    upstream.build()
    assert press(page) == "verified"
    says(page, words, "another edition")
    expect(page.locator("#banner.caution")).to_contain_text("another edition")
    assert not is_green(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Reload the page").click()
    assert press(page) == "verified"
    expect(page.locator("#outcome")).not_to_contain_text("another edition")


def test_a_file_that_is_altered_untrusted_or_anothers_is_rejected(page, host, project):
    bundle, findings = bundle_route(FLAGGED), findings_route(FLAGGED)
    signed, events = ((project.site / route).read_bytes() for route in (bundle, findings))
    by_stranger = integrity_file(FLAGGED, separate(FLAGGED, signer=STRANGER))
    page.goto(f"{host.url}pith/{FLAGGED.suffix}/")
    own_banner = page.text_content("#banner")
    for route, data, failed in (
        (bundle, signed.replace(b"flags", b"flaws"), "bundle-hash"),
        (bundle, signed.replace(b"{", b'{"events":[],', 1), "json"),
        (bundle, encoded(STRANGER.bundle(FLAGGED)), "bundle-signature"),
        (bundle, encoded(SIGNER.bundle(PLAIN)), "this-record"),
        (bundle, events, "this-record"),
        (findings, events.replace(b"critical", b"advisory"), "events"),
        (findings, encoded(integrity_file(FLAGGED, forged(FINDING))), "events"),
        (findings, encoded(by_stranger), "events"),
        (findings, encoded(integrity_file(PLAIN, separate(PLAIN))), "this-paper"),
        (findings, signed, "this-paper"),
    ):
        host.overrides = {route: data}
        assert press(page) == "rejected"
        expect(page.locator("#outcome .failed code")).to_have_text(failed)
        expect(page.locator("#outcome .failed")).to_be_visible()
        expect(page.locator("#outcome .signed")).to_have_count(0)
        name = "findings.json" if route == findings else "signed file"
        expect(page.locator("#banner.bad")).to_contain_text(name)
    host.overrides = {}
    assert press(page) == "verified"
    assert page.text_content("#banner") == own_banner

    host.overrides = {findings_route(PLAIN): encoded(by_stranger)}
    assert check(page, host, PLAIN) == "rejected"


def test_a_file_that_does_not_arrive_is_not_called_forged(page, host, project):
    page.goto(f"{host.url}pith/{FLAGGED.suffix}/")
    for route in (bundle_route(FLAGGED), findings_route(FLAGGED)):
        start = (project.site / route).read_bytes()[:700]
        for answer in (refusal(404), refusal(503), cut_short, start, b"", b"<h1>Back soon</h1>"):
            host.overrides = {route: answer}
            assert press(page) == "not-checked"
            says(page, "Try again")
            expect(page.locator("#banner.caution")).to_contain_text("Not checked")


def test_findings_that_could_not_be_looked_for_are_not_taken_for_none(page, host):
    page.goto(f"{host.url}pith/{PLAIN.suffix}/")
    for answer in (refusal(403), refusal(503), cut_short, b"<h1>Home</h1>"):
        host.overrides = {findings_route(PLAIN): answer}
        assert press(page) == "verified"
        says(page, "could not be looked for")
        assert not is_green(page)


@pytest.mark.parametrize("has_the_verifier", [False, True])
def test_an_offline_reader_is_told_so(page, host, has_the_verifier):
    page.goto(f"{host.url}pith/{PLAIN.suffix}/")
    if has_the_verifier:
        press(page)
    page.context.set_offline(True)
    assert press(page) == "not-checked"
    says(page, "offline")


@pytest.mark.parametrize("hanging", ["record-outcome.js", "bundle.json"])
def test_a_check_that_hangs_says_so_and_ends(page, host, hanging):
    page.clock.install()
    page.route(f"**/{hanging}", lambda route: None)
    page.goto(f"{host.url}pith/{PLAIN.suffix}/")
    with page.expect_request(f"**/{hanging}"):
        page.click("#check")
    expect(page.locator("#outcome")).to_have_text("Checking…")
    page.clock.fast_forward("01:00")
    expect(page.locator("#outcome")).to_have_attribute("data-status", "not-checked")
    says(page, "within 30 seconds", "try again")


def test_each_download_has_a_name_of_its_own(page, host):
    for paper, name in ((PLAIN, "2401.00001v1"), (WIDE, "math-0309136v1")):
        page.goto(f"{host.url}pith/{paper.suffix}/")
        with page.expect_download() as download:
            page.locator('a[download][href$="bundle.json"]').first.dispatch_event("click")
        assert download.value.suggested_filename == f"{name}-{paper.suffix}-bundle.json"


def test_the_button_copies_the_bibtex(page, host):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{host.url}pith/{PLAIN.suffix}/")
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#bibtex")


def test_on_a_phone_a_long_formula_scrolls_alone(page, host):
    page.set_viewport_size(PHONE)
    assert check(page, host, WIDE) == "verified"
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    end_after_scrolling = """(math) => {
        math.scrollLeft = 1e6;
        return math.lastElementChild.getBoundingClientRect().right;
    }"""
    ends = [math.evaluate(end_after_scrolling) for math in page.locator("math").all()]
    assert [0 < end < PHONE["width"] for end in ends] == [True, True]


def test_a_page_with_all_that_it_loads_is_under_50_kb_gzipped(page, host, project):
    check(page, host, FLAGGED)
    routes = {route for route in host.requests if route.startswith("static/")}
    assert "static/outcome/contents.js" in routes
    files = [
        *((project.site / route).read_bytes() for route in routes),
        project.page(FLAGGED.suffix).encode(),
    ]
    assert sum(len(gzip.compress(data)) for data in files) < 50_000
