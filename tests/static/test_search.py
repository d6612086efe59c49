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
DOI = "10.1000/Long(16)-3"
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
    Paper("2401.90015", 1, "Mended", blocks={"integrity": integrity_block([{"severity": "x"}])}),
    Paper("2401.90015", 2, "Mended", blocks={"integrity": integrity_block([])}),
    titled(16, "Comment on arXiv:2401.90001"),
    Paper("hep-th/9807195", title="Old branes", categories=("hep-zz", "cond-zz.soft")),
    titled(17, "Bandits", authors="B. C. Wardle, Ada Example"),
    titled(18, "Wardle identities in BC theory", 2025),
    titled(19, "Looms", 2025, authors="Bea Wardle"),
    titled(21, "Quills", authors="Quinn Wardle"),
    titled(22, "Knots", categories=("zz.GT",)),
    titled(23, "Knots of zz", categories=("zz-ph",)),
    LONG,
]
# Titles, with the authors where those matter, and then the queries that have all their words.
FORGIVEN = {
    ("Jets from black holes", ""): ["black holes", "jet from black hole"],
    ("The shadow of a black hole", ""): ["black holes", "shadows"],
    ("Matrices of spectra in galaxies", ""): ["matrix spectrum galaxy"],
    ("Nonlinear waves", ""): ["non-linear", '"non-linear waves"'],
    ("Non-linear optics", ""): ["non-linear", "nonlinear"],
    ("Tides", "Kai Mueller"): ["Müller", "K. Müller"],
    ("Gales", "Kai Müller"): ["Müller", "Mueller", "Muller, K."],
    ("A solver in C++", ""): ["C++"],
    ("Rings", "C. Sample"): ["C. Sample"],
    ("Dark matter halos", ""): ['"dark matter"', "halo “dark matter”"],
    ("Matter in the dark ages", ""): ["dark matter"],
    ("Determinants", "Mira J. Quillfeather Jr. (Oslo)"): ["M.J. Quillfeather", "Quillfeather, M."],
    ("Minors", "Otto Quillfeather"): ["Quillfeather"],
    ("Spin in Fe$_2$O$_3$", ""): ["Spin in Fe 2 O 3", "Fe_2O_3", "Fe$_{2}$O$_{3}$", "Fe2O3"],
    (r"On $\varepsilon$-isometries of $\mathbb{R}^n \times \ell_p$", ""): [
        r"On $\varepsilon$-isometries of $\mathbb{R}^n \times \ell_p$",
        "On \U0001d700 -isometries of \u211d \U0001d45b \xd7 \u2113 \U0001d45d",
        "isometries of R^n",
    ],
    ("A O(n^8) model of touring", ""): ["A O(n^8) model of touring"],
    ("Hiking in $O(n^8)$", ""): ["hiking O(n^8)"],
    (r"K\"ahler and H\"older", ""): [r"K\"ahler and H\"older", "Kaehler"],
    ("Comments on Determinant Formulas for General CFTs", ""): ["comment determinant formula CFT"],
}
PAPERS += [
    titled(number, title, authors=authors or "Ada Example")
    for number, (title, authors) in enumerate(FORGIVEN, 100)
]


@pytest.fixture(scope="module")
def project(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("search"))
    project.add_samples()
    write_corpus(project.content, CORPUS)
    project.add(*map(SIGNER.bundle, PAPERS), *hostile_documents())
    line = {"id": LONG.arxiv_id, "abstract": LONG.abstract, "versions": []}
    line |= {"authors": LONG.authors, "title": LONG.title, "categories": "cs.DC", "doi": DOI}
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
        const { termsOf } = await import("../static/search/terms.js");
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
        "quokka": ["Long"],
    }.items():
        assert found(page, words) == expected, words


def test_a_word_that_no_paper_has_finds_nothing_and_is_named(page, host):
    page.goto(host.url + "search/")
    for words, reason in {
        "Schmidhuber": "has the word “Schmidhuber”.",
        "theology of the": "has the word “theology”.",
        "F#": "has the word “F#”.",
        '"matter dark"': "Try it without the quotation marks.",
        "Kite strings, arXiv:2401.99999 (2024)": "does not hold arXiv:2401.99999.",
    }.items():
        assert ask(page, words).endswith(reason)
        expect(titles(page)).to_have_count(0)


def ids_found(page, words):
    assert ask(page, words).endswith(" found."), words
    return [link.split("/")[-2] for link in titles(page).evaluate_all("a => a.map(a => a.href)")]


def test_other_ways_to_write_a_word_match_it(page, host):
    page.goto(host.url + "search/")
    for subject, queries in zip(PAPERS[-len(FORGIVEN) :], FORGIVEN.values(), strict=True):
        for words in queries:
            assert subject.suffix in ids_found(page, words)[:5], words
    assert found(page, "C++") == ["A solver in C++"]
    assert found(page, '"dark matter"') == ["Dark matter halos"]
    assert found(page, "M. Quillfeather") == ["Determinants"]
    assert found(page, "black hole ")[0] == "The shadow of a black hole"
    assert found(page, "black holes ")[0] == "Jets from black holes"


def test_the_closest_papers_are_shown_with_the_words_left_out(page, host):
    page.goto(host.url + "search/")
    names = ", ".join(f"A. B. Name{letter}" for letter in "abcdefghijkl")
    for words, (title, left_out) in {
        "Comment on determinant formula for okapi CFT": ("Comments on Det", "“okapi”"),
        "theology strings of a kite": ("Strings of a kite", "“theology”"),
        "the quantum of pebbles": ("Pebbles, revised", "“the”, “quantum”, and “of”"),
        "Markidis 1990": ("NVIDIA Tensor Core", "“1990”"),
        "Z. Sørensen": ("In TeX", "“Z”"),
        '"dark matter" ages': ("Dark matter halos", "“ages”"),
        'Example, "black shadow"': ("The shadow of a black hole", "“black shadow”"),
        'A. Example, "Jets from black holes," Nature 12 (2024), doi:10.1000/2401.90001': (
            "Jets from black holes",
            "“Nature” and “12”",
        ),
        f"{names}. Comments on Determinant Formulas for General CFTs": ("Comments on", "“Namel”"),
    }.items():
        answer = ask(page, words)
        assert answer.startswith("No paper here has all of these words."), words
        assert answer.endswith(f"{left_out}."), words
        assert titles(page).first.inner_text().startswith(title), words
        assert page.locator(".left-out").first.inner_text().endswith(left_out)


def test_an_arxiv_id_among_other_text_names_its_paper(page, host):
    page.goto(host.url + "search/")
    for words, expected in {
        "A. Nobody, Other words, arXiv:2401.90009v1 [cs.DC] (2024)": ["Wind"],
        "my copy of hep-th_9807195 (1).pdf": ["Old branes"],
        "see https://example.org/?ids=2401.90009,2401.90011": ["Wind", "Kite strings"],
        "Comment on arXiv:2401.90001": ["Introduction to AdS/CFT", "Comment on arXiv:2401.90001"],
    }.items():
        assert found(page, words) == expected, words


def test_a_reference_to_a_version_finds_that_version_or_says_that_it_is_not_held(page, host):
    first, second = "Pebbles, first draft", "Pebbles, revised"
    page.goto(host.url + "search/")
    for words, expected in {
        "A. Nobody, Pebbles, arXiv:2401.90013v1": [first],
        "A. Nobody, Pebbles, arXiv:2401.90013v2.": [second],
        "A. Nobody, Pebbles, arXiv:2401.90013": [second],
        "eprint={2401.90013}, url={https://arxiv.org/abs/2401.90013v1}}, year=2024": [first],
        f"Nobody, arXiv:2401.90013, pith:{titled(13, first).suffix[:8]}, page 2": [first],
        "compare 2401.90013v1 with 2401.90013v2": [first, second],
    }.items():
        assert found(page, words) == expected, words
        assert "not hold" not in page.inner_text("#answer")
    assert found(page, "A. Nobody, Pebbles, arXiv:2401.90013v3") == [second]
    expect(page.locator("#answer .caution")).to_contain_text("does not hold arXiv:2401.90013v3.")
    page.goto(f"{host.url}resolve/?q=A. Nobody, Pebbles, arXiv:2401.90013v1")
    expect(page.locator("#answer .title")).to_have_text(first)


def test_a_link_that_goes_on_after_its_doi_names_the_paper(page, host):
    page.goto(host.url + "search/")
    for rest in ("/epdf", "/7/file.pdf", ".full", "v2.full.pdf", ";jsessionid=1", "/html?lang=en"):
        assert found(page, f"see https://a.example/doi/{DOI}{rest}") == ["Long"], rest
    for rest in ("1", ".1", "_1", "-1"):
        assert "Long" not in found(page, f"see https://a.example/doi/{DOI}{rest}/epdf"), rest
    for link in (f"/doi/{DOI}/epdf", f"https://a.example/file?id={DOI}&type=printable"):
        page.goto(f"{host.url}search/?q={quote(link)}", wait_until="commit")
        page.wait_for_url(f"{host.url}pith/{LONG.suffix}/")


def test_a_doi_or_a_pith_number_among_other_text_names_its_paper(page, host):
    references = (
        f"Eur. Phys. J. A (2016) 52: 319, doi:{DOI}",
        f"Kite strings (https://doi.org/{DOI.upper()}).",
        f"@article{{a, doi={{{DOI}}},year=2016}}",
        f"[{DOI}](https://doi.org/{quote(DOI, safe='')}) and more",
        f"see pith:{LONG.suffix[:8]}",
        f"see {LONG.number.lower()}, page 2",
        f"at https://pith.science/paper/{LONG.suffix[:8]} today",
        f"{LONG.suffix} is the one, not 10.1000/other",
    )
    page.goto(host.url + "search/")
    for words in references:
        assert found(page, words) == ["Long"], words
    expect(page.locator("#answer")).to_contain_text("knows no paper by the DOI 10.1000/other.")
    ask(page, "see pith:AAAAAAAA")
    expect(page.locator("#answer")).to_contain_text("does not hold pith:AAAAAAAA.")
    for words in (references[0], references[4], f"arXiv:2401.99999 or {DOI}"):
        page.goto(f"{host.url}resolve/?q={quote(words)}")
        expect(page.locator("#answer .title")).to_have_text("Long")


def test_one_slip_is_forgiven_and_the_word_that_stands_in_is_named(page, host):
    page.goto(host.url + "search/")
    for words, (typed, meant, first) in {
        "pebles": ("pebles", "pebbles", "Pebbles, revised"),
        "quokkka": ("quokkka", "quokka", "Long"),
        "Nonlinear waevs": ("waevs", "waves", "Nonlinear waves"),
        "Nonlinear waes": ("waes", "waves", "Nonlinear waves"),
        "Sroensen": ("Sroensen", "sorensen", "In TeX"),
        "M. Quillfaether": ("Quillfaether", "quillfeather", "Determinants"),
        '"dark mattor"': ("mattor", "matter", "Dark matter halos"),
        "pebles of okapi": ("pebles", "pebbles", "Pebbles, revised"),
        "Shmidt": ("Shmidt", "schmidt", "Schmidt and theories of Kitefish"),
        "kite fary": ("fary", "fray", "Kite strings fray"),
        # Spelt right, and absent.
        "babbles": ("babbles", None, None),
        "peddles": ("peddles", None, None),
        "pebbled": ("pebbled", "pebbles", "Pebbles, revised"),
    }.items():
        answer = ask(page, words)
        assert f"“{typed}”" in answer, words
        assert answer.startswith(f"The word “{typed}” was not found, so “{meant}”") == bool(meant)
        assert titles(page).all_inner_texts()[:1] == ([first] if first else []), words
        expect(page.locator("#answer .caution")).to_have_count(1)
    ask(page, "quokkka")
    assert page.locator("#results mark").all_inner_texts() == ["Quokka"]


def test_a_slip_is_forgiven_at_every_place_in_a_word(page, host):
    slips = {
        slip: word
        for word in ("kite", "pebbles", "walbrzych")
        for start, rest in ((word[:place], word[place:]) for place in range(len(word)))
        for slip in (
            *(start + rest[1:], f"{start}j{rest}", f"{start}j{rest[1:]}"),
            start + rest[1::-1] + rest[2:],
        )
        if slip != word
    }
    page.goto(host.url + "search/")
    script = """async (slips) => {
        const { readRoot } = await import("../static/search/index.js");
        const { nearestWords } = await import("../static/search/slips.js");
        const { segments } = await readRoot();
        return Promise.all(slips.map((slip) => nearestWords(segments, slip)));
    }"""
    for slip, nearest in zip(slips, page.evaluate(script, list(slips)), strict=True):
        assert slips[slip] in nearest, slip


def test_a_word_that_only_begins_longer_ones_does_not_pass_for_a_match(page, host):
    page.goto(host.url + "search/")
    assert found(page, "quill")[0] == "Quills"
    expect(page.locator("#answer .note")).to_have_count(0)
    assert found(page, "quillfeat") == ["Minors", "Determinants"]
    expect(page.locator("#answer .note")).to_contain_text("stand in, such as “quillfeather”.")


def test_initials_that_are_run_together_find_their_author(page, host):
    page.goto(host.url + "search/")
    for words in ("Wardle BC", "BC Wardle", "wardle bc"):
        assert found(page, words) == ["Bandits", "Wardle identities in BC theory", "Looms"], words
    assert found(page, "Wardle BC, Example A. Bandits") == ["Bandits"]
    assert ask(page, "Wardle QCD").startswith("No paper here has all of these words.")


def test_a_categorys_code_finds_its_papers(page, host):
    page.goto(host.url + "search/")
    for words in ("hep-zz", "HEP-ZZ", "cond-zz", "cond-zz.SOFT", "branes [hep-zz]"):
        assert found(page, words) == ["Old branes"], words
    assert ask(page, "hep-zz pebbles").startswith("No paper here has all of these words.")
    for words in ("zz", "Zz "):
        assert found(page, words) == ["Knots"]
        expect(page.locator("#answer .note")).to_contain_text("arXiv's archive zz.")
    assert found(page, '"zz"') == ["Knots of zz"]
    assert found(page, "knots zz") == ["Knots of zz", "Knots"]


def test_a_title_that_only_the_filters_exclude_is_offered_without_them(page, host):
    page.goto(host.url + "search/?q=Kite strings fray&year=2015")
    expect(page.locator("#answer p")).to_contain_text("1 paper matches without the filters.")
    expect(titles(page)).to_have_count(0)
    page.get_by_role("button", name="Search without the filters").click()
    expect(titles(page)).to_have_text(["Kite strings fray"])
    assert "year" not in page.url


def test_more_results_that_fail_say_so_beside_the_button_which_stays(page, host):
    page.goto(host.url + "search/?q=the")
    expect(titles(page)).to_have_count(20)
    page.context.set_offline(True)
    page.click("#more")
    expect(page.locator("#more + span")).to_contain_text("More results could not be loaded")
    expect(page.locator("#answer")).to_contain_text("papers found.")
    page.context.set_offline(False)
    page.click("#more")
    expect(titles(page)).to_have_count(40)
    expect(page.locator("#more + span")).to_be_empty()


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
        const { readRoot, rowOf } = await import("../static/search/index.js");
        const { search } = await import("../static/search/ranking.js");
        const root = await readRoot();
        return Promise.all(words.map(async (word) => {
            const forms = [{ term: word, from: 0, to: 1 }];
            const query = { words: [{ term: word, chunk: {} }], forms, phrases: [], ids: [] };
            const { hits } = await search(root, query, []);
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


def test_a_result_says_what_is_known_of_findings(page, host):
    page.goto(host.url + "search/")
    for words, start in {
        "flagged": "1 critical finding arXiv",
        "mended": "1 finding in version 1 arXiv",
        "pebbles": "No signed result",
    }.items():
        ask(page, words)
        assert page.locator("#results .meta").inner_text().startswith(start)


def test_more_results_take_the_focus_and_survive_back_and_reload(page, host):
    page.goto(host.url + "search/?q=the")
    page.get_by_role("button", name="More results").click()
    expect(titles(page).nth(20)).to_be_focused()
    titles(page).nth(30).click()
    page.wait_for_url("**/pith/*/")
    for step in (page.go_back, page.reload):
        step()
        expect(titles(page)).to_have_count(40)
        expect(titles(page).nth(30)).to_be_in_viewport()


def test_a_slow_search_says_that_it_is_searching(page, host):
    held = []
    page.route("**/index.json", lambda route: held.append(route))
    page.goto(host.url + "search/?q=hopper")
    expect(page.locator("#answer")).to_have_text("Searching…")
    held[0].continue_()
    expect(page.locator("#answer")).to_have_text("1 paper found.")


def test_filters_narrow_a_search_and_survive_a_reload(page, host):
    page.goto(host.url + "search/?q=the")
    expect(titles(page)).to_have_count(20)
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
    assert "“<img/src=zzzz>”" in ask(page, "<img/src=zzzz>")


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
