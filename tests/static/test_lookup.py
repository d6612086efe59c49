"""Finding a record by identifier: on /resolve/, in the search box and from a broken link."""

import json
import re
import zlib
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from ..support.cases import REAL_BUNDLE, TWINS
from ..support.corpus import write_corpus
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper, suffix_of
from ..support.typed import MISTAKES, TYPED

ID = suffix_of(json.loads(REAL_BUNDLE))
OLD = [Paper("hep-th/9807195", version, "Old strings") for version in (1, 2)]
TITLES = ["Introduction to AdS/CFT", "Is spacetime discrete? A test: part one", "Superconductors"]
TITLED = [Paper(f"2401.9000{number}", title=title) for number, title in enumerate(TITLES)]
# Like those, this is 2401.9000 with one more digit.
PADDED = Paper("2401.09000")
ANSWER = """async ([typed, options]) => {
    const { answerIdentifier } = await import("../static/lookup/lookup.js");
    const answer = document.createElement("div");
    const isDealtWith = await answerIdentifier(typed, answer, options);
    const links = [...answer.querySelectorAll(".title")];
    const records = links.map((link) => link.href.split("/").at(-2));
    return { isDealtWith, text: answer.textContent, records };
}"""


@pytest.fixture(scope="module")
def host(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lookup"))
    project.add_samples()
    # Enough records for several shards of each kind.
    write_corpus(project.content, range(520))
    project.add(*map(SIGNER.bundle, (*OLD, *TWINS, *TITLED, PADDED)))
    # Enough in one year for a second page.
    project.add(*(SIGNER.bundle(Paper(f"2403.8{number:04}")) for number in range(70)))
    with file_host(project.site) as host:
        project.run("build", "--base-url", host.url)
        yield host


@pytest.fixture
def answer(page, host):
    page.goto(host.url + "resolve/")
    return lambda typed: page.evaluate(ANSWER, [typed, {"leave": False}])


def arrives(page, host, route, destination):
    page.goto(host.url + route, wait_until="commit")
    page.wait_for_url(host.url + destination)


def test_identifiers_are_read_as_python_reads_them(page, host):
    page.goto(host.url + "resolve/")
    script = """async (all) => {
        const { parseIdentifier } = await import("../static/lookup/identifiers.js");
        return all.map(parseIdentifier).map((id) => id && (id.prefix
            ? `pith:${id.prefix}` : `arXiv:${id.arxivId}${id.version ? "v" + id.version : ""}`));
    }"""
    assert dict(zip(TYPED, page.evaluate(script, list(TYPED)), strict=True)) == TYPED


def test_a_mistake_is_explained_and_words_are_left_to_search(answer):
    for typed, explanation in MISTAKES.items():
        assert explanation in answer(typed)["text"], typed
    assert "or search for its title" in answer("10.1145/1234.5678")["text"]
    assert "a digit short" in answer("2403.1349")["text"]
    assert "a digit too long" in answer("2402.134999")["text"]
    assert "holds no arXiv id" in answer("https://example.org/an-article")["text"]
    words = [typed for typed, meant in TYPED.items() if not meant and typed not in MISTAKES]
    for typed in (*words, "transformers", "resnet34", "rock/paper/scissors"):
        assert answer(typed) == {"isDealtWith": False, "text": "", "records": []}, typed


@pytest.mark.parametrize("route", ["resolve/", "search/"])
def test_an_identifier_leads_to_its_record(page, host, route):
    for typed, suffix in {
        " arXiv: 2402.13499 ": ID,
        "https://doi.org/10.48550/ARXIV.2402.13499": ID,
        "(arXiv:2402.13499v1 [cs.AR] 21 Feb 2024).": ID,
        ID[:8].lower(): ID,
        f"pith:2024:{ID}": ID,
        f"https://pith.science/pith/{ID[:16]}": ID,
        "HEP-TH/9807195": OLD[1].suffix,
        "arxiv.org/pdf/hep-th/9807195v1.pdf": OLD[0].suffix,
        TWINS[1].suffix[:12]: TWINS[1].suffix,
        "Luo_2402.13499v1_final.pdf": ID,
        "Old_hep-th_9807195v1_final.pdf": OLD[0].suffix,
        "https://example.org/read?paper=hep-th%2F9807195&page=2": OLD[1].suffix,
    }.items():
        arrives(page, host, f"{route}?q={quote(typed)}", f"pith/{suffix}/")


def test_lookup_offers_a_choice_other_versions_or_pith(page, host):
    page.goto(f"{host.url}resolve/?q={TWINS[0].suffix[:8]}")
    expect(page.locator("#answer .title")).to_have_count(2)
    page.goto(f"{host.url}resolve/?q=hep-th/9807195v3")
    expect(page.locator("#answer .title")).to_have_text(["Old strings"] * 2)
    expect(page.locator("#answer .meta").first).to_contain_text("arXiv:hep-th/9807195v2")
    offer = page.get_by_role("link", name="Look for it at Pith")
    expect(offer).to_have_attribute("href", re.compile(r"^https://pith\.science/.*9807195v3$"))
    page.goto(f"{host.url}resolve/?q=Luo and others, 2402.13499, page 3")
    expect(page.locator("#answer .title")).to_contain_text("Nvidia Hopper")
    page.goto(f"{host.url}resolve/?q=<b>what")
    expect(page.locator("#answer")).to_contain_text("not an arXiv id")
    page.goto(f"{host.url}resolve/?q=10.1145/<img/src=x>y")
    expect(page.locator("#answer")).to_contain_text("10.1145/<img/src=x>y is a publisher's DOI")
    page.goto(f"{host.url}resolve/?q=transformers")
    expect(page.locator("#answer")).to_contain_text("does not hold pith:TRANSFORMERS")
    expect(page.get_by_role("link", name="Search for it as words")).to_be_visible()


def test_a_pith_number_with_one_slip_gets_the_near_match(answer):
    # The lookup files are keyed by characters 1 to 4 and 5 to 8, so slip at their edges.
    for number, offsets in ((ID[:12], (0, 3, 4)), (ID, (7, 20))):
        for offset in offsets:
            before, after = number[:offset], number[offset + 1 :]
            swapped = before + after[0] + number[offset] + after[1:]
            wrong, extra = f"{before}0{after}", f"{before}Z{number[offset:]}"
            for typed in (wrong, extra, before + after, swapped):
                found = answer(f"pith:{typed}")
                assert (found["records"], "Did you mean" in found["text"]) == ([ID], True), typed
    assert answer(f"A{ID[1:8]}")["records"] == [ID]
    assert answer(f"pith:{ID[:6]}")["records"] == [ID]
    assert answer(f"pith:AA{ID[2:]}")["records"] == []


def test_a_lost_digit_is_put_back_only_where_one_paper_fits(page, host, answer):
    assert answer("2402.1349")["records"] == [ID]
    assert answer("hep-th/980719")["records"] == [OLD[1].suffix, OLD[0].suffix]
    page.goto(host.url + "resolve/?q=2401.9000")
    expect(page.locator("#answer .title")).to_have_count(len([*TITLED, PADDED]))
    page.goto(host.url + "resolve/?q=1811.9736", wait_until="commit")
    expect(page.locator("h1")).to_contain_text("Reduction and Scan")


def test_a_publishers_doi_that_the_mirror_knows_leads_to_the_latest_version(
    page, host, monkeypatch
):
    doi = "10.1000/größe(1)x"
    shards = json.loads((host.folder / "resolve/index.json").read_text())["shards"]
    rows = [[paper.suffix, paper.arxiv_id, paper.version, doi] for paper in OLD]
    rows.append([ID, "2402.13499", 3, "10.1000/other"])
    route = f"resolve/doi/{zlib.crc32(doi.encode()) % shards}.json"
    monkeypatch.setitem(host.overrides, route, json.dumps(rows).encode())
    typed = quote("(https://doi.org/10.1000/GRößE(1)X).")
    arrives(page, host, f"resolve/?q={typed}", f"pith/{OLD[1].suffix}/")


def test_a_title_that_looks_like_a_pith_number_is_searched(page, host):
    for title in TITLES:
        page.goto(f"{host.url}search/?q={quote(title)}")
        expect(page.locator("#results .title").first).to_have_text(title)


@pytest.mark.parametrize("start", ["", "search/"])
def test_back_and_reload_return_to_the_search_with_its_query(page, host, start):
    page.goto(host.url + start)
    page.fill("#q", "2402.13499")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{host.url}pith/{ID}/")
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("#answer")).to_contain_text("This mirror holds the record")
        expect(page.locator("#q")).to_have_value("2402.13499")
        assert page.url == f"{host.url}search/?q=2402.13499"


def test_a_failed_fetch_is_not_taken_for_a_missing_record(host, answer, monkeypatch):
    monkeypatch.setitem(host.overrides, "resolve/index.json", lambda request: request.answer(503))
    for typed in ("2402.13499", ID[:8], "10.1145/1234.5678"):
        assert answer(typed)["text"].startswith("The lookup failed")
    assert not answer("transformers")["isDealtWith"]


def test_an_overtaken_lookup_neither_answers_nor_leaves(page, host):
    page.goto(host.url + "resolve/")
    script = """async () => {
        const { answerIdentifier } = await import("../static/lookup/lookup.js");
        const answer = document.getElementById("answer");
        const overtaken = answerIdentifier("2402.13499", answer, { leave: true });
        await answerIdentifier("some words", answer, { leave: true });
        await overtaken;
        return answer.textContent;
    }"""
    assert page.evaluate(script) == ""
    assert page.url == host.url + "resolve/"


def test_lookup_shards_stay_small(host):
    shards = json.loads((host.folder / "resolve/index.json").read_text())["shards"]
    files = list(host.folder.glob("resolve/*/*.json"))
    assert shards > 1
    assert len(files) == 4 * shards
    assert max(path.stat().st_size for path in files) < 20_000


def test_the_404_page_looks_up_its_own_address_at_any_depth(page, host):
    for route in (f"pith/{ID.lower()}/", f"pith/{ID[:12]}", "abs/2402.13499v1", f"paper/{ID[:8]}"):
        arrives(page, host, route, f"pith/{ID}/")
    assert page.goto(f"{host.url}pith/{'A' * 26}/deep/er/").status == 404
    offer = page.get_by_role("link", name="Look for it at Pith")
    expect(offer).to_have_attribute("href", f"https://pith.science/pith/{'A' * 26}")
    expect(page.locator("body")).to_have_css("background-color", "rgb(251, 249, 244)")


def test_the_404_page_finds_a_whole_number_under_any_folder_or_ending(page, host):
    for route in (f"papers/{ID}", f"pith/{ID}.html", f"pith/records/{ID.lower()}/a", f"a_{ID}.pdf"):
        arrives(page, host, route, f"pith/{ID}/")


def test_the_404_page_leads_to_a_listing_and_answers_for_piths_resolver(page, host):
    arrives(page, host, "api/pith-number/resolve?arxiv=2402.13499&json=true", f"pith/{ID}/")
    arrives(page, host, "browse/category/math.CO/", "browse/category/math.co/")
    arrives(page, host, "browse/category/math.CO/page-9", "browse/category/math.co/")
    longer = next(host.folder.glob("browse/year/*/page-2")).parent.relative_to(host.folder)
    arrives(page, host, f"{longer}/page-9/", f"{longer}/page-2/")
    arrives(page, host, f"{longer}/page-1/", f"{longer}/")


def test_a_link_that_took_punctuation_along_leads_where_it_was_meant_to(page, host):
    for route in (f"pith/{ID}.", f"pith/{ID}/).", f"pith/{ID[:12]}%E2%80%9D,", "p/2402.13499)"):
        arrives(page, host, route, f"pith/{ID}/")
    arrives(page, host, "browse/)", "browse/")
    arrives(page, host, f"pith/{ID}/state.json.", f"pith/{ID}/state.json")


def test_a_link_with_a_wrong_character_or_to_a_missing_file_offers_the_record(page, host):
    for route in (f"pith/{ID[:2]}8{ID[3:]}/", f"paper/{ID[:7]}A", f"pith/{ID}/other.json"):
        page.goto(host.url + route)
        expect(page.locator("#answer .title")).to_have_attribute("href", f"{host.url}pith/{ID}/")
        assert page.url == host.url + route
    page.goto(host.url + "overview/", wait_until="networkidle")
    expect(page.locator("#answer")).to_be_empty()


@pytest.mark.parametrize("redirects_to_lower_case", [False, True])
def test_the_404_page_does_not_loop_on_a_page_that_is_missing(
    page, host, monkeypatch, redirects_to_lower_case
):
    def missing(request):
        if redirects_to_lower_case:
            request.answer(301, headers={"Location": request.path.lower()})
        else:
            request.answer(404, (host.folder / "404.html").read_bytes())

    monkeypatch.setitem(host.overrides, f"pith/{ID}/", missing)
    host.requests.clear()
    page.goto(f"{host.url}pith/{ID}/", wait_until="commit")
    page.wait_for_function("() => document.referrer" if redirects_to_lower_case else "() => true")
    page.wait_for_load_state("networkidle")
    expect(page.locator("#answer")).to_contain_text("This mirror holds the record")
    assert host.requests.count(f"pith/{ID}/") <= 2


def test_where_search_is_left_out_lookup_works_and_no_page_invites_words(page, upstream):
    upstream.add_samples()
    upstream.run("build")
    upstream.build()
    for route, answer in {
        "": None,
        "404.html": None,
        f"pith/{ID}/": None,
        "search/?q=10.1145/1234.5678": "is a publisher's DOI",
        "resolve/?q=10.1145/1234.5678": "is a publisher's DOI",
        "resolve/?q=some words": "not",
    }.items():
        page.goto(upstream.host.url + route)
        if answer:
            expect(page.locator("#answer")).to_contain_text(answer)
        text = page.title() + page.inner_text("body")
        assert not re.search("Search|search for|Title, author", text), route
    arrives(page, upstream.host, "search/?q=2402.13499", f"pith/{ID}/")
