"""Searching as a reader who half remembers a paper, in an index of several segments."""

import json
from urllib.parse import quote

import pith_mirror
import pytest
from pith_mirror.site.families import search as search_family
from pith_mirror.site.search.terms import terms_of
from playwright.sync_api import expect

from ..support.corpus import paper, write_corpus
from ..support.hostile import hostile_documents
from ..support.hosts import file_host
from ..support.project import Project
from ..support.search_terms import TERMS
from ..support.signer import SIGNER, Paper, integrity_block

CORPUS = range(120)
LONG = Paper(
    "2401.90020", title="Long", abstract="Filler goes on and on. " * 40 + "Quokka at last."
)


def titled(number, title, year=2024, **fields):
    return Paper(
        f"2401.9{number:04}", title=title, submitted_at=f"{year}-01-02T03:04:05Z", **fields
    )


PAPERS = [
    titled(1, "Introduction to AdS/CFT"),
    titled(2, "Is spacetime discrete? A test: part one"),
    titled(3, "Typed", authors="A. Sørensen, B. Wałbrzych, C. Weiß, D. Yıldız, E. O'Quux"),
    titled(4, "In TeX", authors=r"A. S{\o}rensen, B. Wa{\l}brzych, C. Wei{\ss}, D. Y{\i}ld{\i}z"),
    titled(5, r"Double $\beta$ decay"),
    titled(6, r"Frost of NH$_3$ with \unknown{macro}"),
    titled(7, "Kite strings fray", 2016),
    titled(8, "Strings of a kite", 2025),
    titled(9, "Wind", 2026, abstract="All about kite strings."),
    titled(10, "Old kite strings", 2015),
    titled(11, "Kite strings", 1999),
    titled(12, "Schmidt and theories of Kitefish", 2026),
    titled(13, "Pebbles, first draft"),
    Paper("2401.90013", 2, "Pebbles, revised"),
    titled(14, "Flagged", blocks={"integrity": integrity_block([{"severity": "critical"}])}),
    LONG,
]


@pytest.fixture(scope="module")
def project(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("search"))
    project.add_samples()
    write_corpus(project.content, CORPUS)
    project.add(*map(SIGNER.bundle, PAPERS), *hostile_documents())
    line = {"id": LONG.arxiv_id, "abstract": LONG.abstract, "versions": []}
    line |= {"authors": LONG.authors, "title": LONG.title, "categories": "cs.DC"}
    project.write("content/arxiv/long.jsonl", json.dumps(line))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search_family, "SMALL_SEGMENT", 50)
        pith_mirror.build(project.folder, jobs=1)
    return project


@pytest.fixture
def host(project):
    with file_host(project.site) as host:
        yield host


def titles(page):
    return page.locator("#results .title")


def ask(page, words):
    page.fill("#q", words)
    page.keyboard.press("Enter")
    return page.wait_for_selector("#answer p").inner_text()


def found(page, words):
    ask(page, words)
    return titles(page).all_inner_texts()


def test_the_browser_splits_and_folds_as_python_does(page, host):
    page.goto(host.url + "search/")
    script = """async (texts) => {
        const { termsOf } = await import("../static/search-terms.js");
        return texts.map((text) => termsOf(text).join(" "));
    }"""
    assert page.evaluate(script, list(TERMS)) == list(TERMS.values())


def test_titles_authors_and_abstracts_are_found_from_the_home_page(page, host):
    for words, title in (
        ("hopper", "Nvidia Hopper"),
        ("cristobal", "Fast Reductions"),
        ("convolutional recurrent", "Reduction and Scan"),
        ("navarro reductions", "Fast Reductions"),
        ("programmability", "Performance & Precision"),
    ):
        page.goto(host.url)
        page.get_by_role("searchbox").fill(words)
        page.keyboard.press("Enter")
        expect(titles(page).first).to_contain_text(title)
    expect(page.locator("#results li").first).to_contain_text("unverified")
    titles(page).first.click()
    expect(page.locator("h1")).to_contain_text("Performance & Precision")


def test_a_paper_is_found_as_people_type_it(page, host):
    page.goto(host.url + "search/")
    markidis = ["NVIDIA Tensor Core Programmability, Performance & Precision"]
    for words, expected in {
        "Introduction to AdS/CFT": ["Introduction to AdS/CFT"],
        "Is spacetime discrete? A test: part one": ["Is spacetime discrete? A test: part one"],
        **{name: ["In TeX", "Typed"] for name in ("Sorensen", "Walbrzych", "weiss", "Yildiz")},
        **{name: ["In TeX", "Typed"] for name in ("Sørensen", r"S\o rensen", r"Wa{\l}brzych")},
        "OQuux": ["Typed"],
        **{words: ["Double β decay"] for words in ("beta decay", "β decay", r"$\beta$ decay")},
        **{words: ["Frost of NH₃ with unknown macro"] for words in ("NH3", "NH$_3$", "NH₃")},
        **dict.fromkeys(("Markidis et al.", "Markidis 2018", "Markidis et al. (2018)"), markidis),
        "Markidis 2019": [],
        "quokka": ["Long"],
    }.items():
        assert found(page, words) == expected, words


def test_a_word_that_no_paper_has_finds_nothing_and_is_named(page, host):
    page.goto(host.url + "search/")
    for words, reason in {
        "Schmidhuber": "has the word “Schmidhuber”.",
        "theology of kite": "has the word “theology”.",
        "kit strings": "has the word “kit”.",
        "hopper pebbles": "has all of these words.",
    }.items():
        assert ask(page, words).endswith(reason)
        expect(titles(page)).to_have_count(0)


def test_a_phrase_comes_first_then_titles_then_abstracts_and_the_newer_among_equals(page, host):
    page.goto(host.url + "search/")
    ranked = ["Kite strings", "Kite strings fray", "Old kite strings", "Strings of a kite", "Wind"]
    assert found(page, "kite strings") == ranked
    assert found(page, "kite stri") == ranked
    assert found(page, "kite")[-2:] == ["Schmidt and theories of Kitefish", "Wind"]
    assert "Schmidt and theories of Kitefish" not in found(page, "kite ")


def test_every_word_finds_exactly_the_papers_that_have_it(page, host):
    papers = [paper(number) for number in CORPUS]
    terms = {
        p.suffix: set(terms_of(f"{p.title} {p.abstract[:600].rpartition(' ')[0]}")) for p in papers
    }
    words = [word for word in sorted(set().union(*terms.values()))[::23] if len(word) > 5]
    page.goto(host.url + "search/")
    script = """async (words) => {
        const { readRoot, rowOf, search } = await import("../static/search-index.js");
        const root = await readRoot();
        return Promise.all(words.map(async (word) => {
            const { hits } = await search(root, [word], { filters: [] });
            return (await Promise.all(hits.map(rowOf))).map((row) => row.suffix);
        }));
    }"""
    words += ["the", "model", "entropy"]  # Common enough to be written as bits.
    assert len(words) > 50
    for word, suffixes in zip(words, page.evaluate(script, words), strict=True):
        by_author = {p.suffix for p in papers if word in terms_of(p.authors)}
        assert set(suffixes) & set(terms) == {s for s in terms if word in terms[s]} | by_author


def test_a_paper_has_one_row_with_its_newest_version_and_the_words_marked(page, host):
    page.goto(host.url + "search/")
    for words in ("pebbles", "first draft"):
        assert found(page, words) == ["Pebbles, revised"]
        expect(page.locator("#results .meta")).to_contain_text("2401.90013v2")
    for words, marks in {
        "beta dec": ["β", "decay"],
        "quokka": ["Quokka"],
        "oquux": ["O'Quux"],
    }.items():
        ask(page, words)
        assert page.locator("#results mark").all_inner_texts() == marks
    ask(page, "flagged")
    expect(page.locator("#results .tag")).to_contain_text("finding")


def test_filters_narrow_a_search_and_survive_a_reload(page, host):
    page.goto(host.url + "search/?q=the")
    expect(titles(page)).to_have_count(20)
    page.get_by_role("button", name="More results").click()
    expect(titles(page)).to_have_count(40)
    page.fill("#q", "nvidia")
    page.get_by_label("Year").select_option("2018")
    expect(titles(page)).to_have_count(2)
    page.get_by_label("Category").select_option("cs.DC")
    expect(titles(page)).to_have_count(1)
    page.reload()
    expect(titles(page)).to_contain_text(["NVIDIA Tensor Core Programmability"])
    assert any("Programmability" in title for title in found(page, ""))


def test_hostile_text_stays_text(page, host):
    page.goto(host.url + "search/?q=hostile")
    expect(titles(page)).to_have_count(3)
    expect(titles(page).first).to_contain_text("<script>alert(1)</script><img src=x")
    expect(page.locator("#results .excerpt").first).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("#results :is(img, script)")).to_have_count(0)
    assert "“zzzz”" in ask(page, "<img src=zzzz>")


@pytest.mark.parametrize("name", ["index.json", "head.json", "/t", "/r"])
def test_a_missing_file_is_a_failure_and_the_next_search_tries_again(page, project, host, name):
    paths = (path.relative_to(project.site).as_posix() for path in project.site.rglob("*.json"))
    broken = [path for path in paths if path.startswith("search/") and name in path]
    host.overrides = dict.fromkeys(broken, lambda request: request.answer(404))
    page.goto(host.url + "search/")
    assert ask(page, "kite strings").startswith("The search failed")
    host.overrides = {}
    assert ask(page, "kite strings") == "5 papers found."


def test_going_offline_is_a_failure(page, host):
    page.goto(host.url + "search/?q=hopper")
    expect(titles(page)).to_have_count(1)
    page.context.set_offline(True)
    assert ask(page, "kite strings").startswith("The search failed")


def test_an_open_page_moves_to_the_index_of_a_new_deploy(page, upstream):
    upstream.add(SIGNER.bundle(PAPERS[0]))
    upstream.run("build")
    page.goto(upstream.host.url + "search/?q=introduction")
    expect(titles(page)).to_have_count(1)
    upstream.add(SIGNER.bundle(PAPERS[4]))
    upstream.run("build")
    assert found(page, "beta decay") == ["Double β decay"]


def test_an_identifier_stays_in_the_address_and_back_returns_to_it(page, host):
    page.goto(host.url + "search/")
    page.fill("#q", "arXiv:2401.90001")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{host.url}pith/{PAPERS[0].suffix}/")
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator("#answer")).to_contain_text("This mirror holds the record")
        assert page.url == f"{host.url}search/?q={quote('arXiv:2401.90001')}"
        expect(page.locator("#q")).to_have_value("arXiv:2401.90001")
