import html
import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree.ElementTree import fromstring

import bibtexparser
import pith_mirror
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ..support.cases import CASES, OTHER, PAPER, REAL_BUNDLE, REAL_RECORD, STRANGER
from ..support.corpus import reviewed, write_corpus
from ..support.doctored import metadata_line
from ..support.hostile import hostile_documents
from ..support.project import BASE_URL, Project, tree
from ..support.signer import SIGNER, Paper, encoded, integrity_block, suffix_of
from ..support.values import json_values, paths_in, replaced


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def addresses(self):
        names = ("href", "src", "action", "data-file")
        return [
            attributes[name] for _, attributes in self.tags for name in names if name in attributes
        ]


def preformatted(page, name):
    return html.unescape(re.search(f'<pre id="{name}"[^>]*>(.*?)</pre>', page, re.DOTALL)[1])


def page_of(mirror, document):
    mirror.add(document)
    mirror.build()
    return mirror.page(suffix_of(document))


@pytest.mark.parametrize("profile", ["full", "lean"])
@pytest.mark.parametrize("base_url", [BASE_URL, ""])
@pytest.mark.slow
def test_no_internal_link_is_dead(mirror, profile, base_url):
    mirror.configure(f'profile = "{profile}"')
    mirror.add_samples()
    mirror.add(*hostile_documents(), *(SIGNER.bundle(Paper(f"2401.{n:05}")) for n in range(101)))
    mirror.add(SIGNER.bundle(Paper(headline="New"), built_at="2027-01-01T00:00:00Z"))
    mirror.write("content/pages/About Us.md", "[status](/status/) [more](sub/More.md#top)")
    mirror.write("content/pages/sub/More.md", "[back](../About%20Us.md) ![icon](/static/icon.svg)")
    mirror.build("--base-url", base_url)
    files, root = tree(mirror.site), base_url or "https://mirror.example/"
    assert "browse/category/cs.dc/2024/page-2/index.html" in files
    for name in (name for name in files if name.endswith(".html")):
        assert b"independent mirror" in files[name]
        for address in Markup(files[name].decode()).addresses():
            target = urlsplit(urljoin(root + name, address))
            if target.netloc == "mirror.example":
                route = unquote(target.path).removeprefix(urlsplit(root).path)
                assert route in files or f"{route}index.html" in files, (name, address)


def test_hostile_text_stays_text(mirror):
    documents = hostile_documents()
    mirror.add(*documents)
    assert mirror.build("--base-url", BASE_URL)["records"] == 3
    for name, data in tree(mirror.site).items():
        if name.endswith(".xml"):
            assert not fromstring(data).findall(".//{*}script")
        if name.endswith(".html"):
            markup = Markup(data.decode())
            assert not any(address.startswith("javascript") for address in markup.addresses())
            for tag, attributes in markup.tags:
                assert tag not in ("img", "mark")
                assert tag != "script" or "static/" in attributes["src"]
                assert not any(key.startswith("on") or key == "style" for key in attributes)
    for document in documents:
        [entry] = bibtexparser.parse_string(
            preformatted(mirror.page(suffix_of(document)), "bibtex")
        ).entries
        assert "author" not in entry.fields_dict
        assert "\\input" not in entry["title"]


@pytest.mark.slow
def test_a_signed_snapshot_of_any_shape_still_gets_a_page(tmp_path):
    project = Project(tmp_path)
    snapshot = reviewed(Paper(), lambda: "text")["events"][1]["payload"]["graph_snapshot"]
    paths = [path for path in paths_in(snapshot) if path[0] != "source"]

    @settings(max_examples=4)
    @given(st.lists(json_values, min_size=1, max_size=5))
    def check(values):
        for number, path in enumerate(paths):
            subject = Paper(f"2401.{number:05}")
            odd = replaced(
                snapshot | {"source": subject.source}, path, values[number % len(values)]
            )
            subject.blocks = odd
            project.write(f"content/{number}.json", encoded(SIGNER.bundle(subject)))
        assert pith_mirror.build(tmp_path, search=False, base_url=BASE_URL).verified == len(paths)
        assert project.report("audit", "_site")["pages_checked"] == len(paths)

    check()


def test_a_real_page_labels_its_authors_and_cites_without_them(mirror):
    mirror.add_samples()
    mirror.build()
    page = mirror.page(mirror.json("pith/1811.09736/integrity.json")["pith_number"][-26:])
    assert "alphabetical order" in page
    assert "citation_author" not in page
    [entry] = bibtexparser.parse_string(preformatted(page, "bibtex")).entries
    assert entry["title"] == "{Accelerating Reduction and Scan Using Tensor Core Units}"
    assert "author" not in entry.fields_dict
    relations = {attributes["rel"] for tag, attributes in Markup(page).tags if tag == "link"}
    assert {"cite-as", "describedby", "item", "license", "type"} <= relations
    assert re.findall("<h2[^>]*>(\\w+)", page) == ["Abstract", "Cite", "Verification"]
    assert any("Cristóbal" in path.read_text("utf-8") for path in mirror.site.glob("pith/*/*.html"))


@pytest.mark.parametrize("data", [REAL_BUNDLE, REAL_RECORD], ids=["bundle", "record"])
def test_the_recipe_on_a_page_accepts_the_file_and_refuses_a_forgery(mirror, data):
    recipe = preformatted(page_of(mirror, json.loads(data)), "recipe")
    for saved, code in ((data, 0), (data.replace(b'"cs.', b'"xx.'), 1)):
        mirror.write("pith.json", saved)
        result = subprocess.run(
            [sys.executable, "-c", recipe], cwd=mirror.folder, capture_output=True
        )
        assert result.returncode == code


def test_the_recipe_for_a_receipt_checks_the_title_and_prints_it(mirror):
    command = [
        sys.executable,
        "-c",
        preformatted(page_of(mirror, json.loads(REAL_RECORD)), "recipe"),
    ]

    def run(data):
        mirror.write("pith.json", data)
        result = subprocess.run(command, cwd=mirror.folder, capture_output=True, text=True)
        return result.returncode, "NVIDIA Tensor Core" in result.stdout

    assert run(REAL_RECORD) == (0, True)
    assert run(CASES["record's title forged"].data) == (1, False)
    assert run(CASES["record's second title forged"].data) == (1, False)


def test_a_reviewed_page_shows_every_kind_of_statement(mirror):
    texts = (f"statement-{number}." for number in range(99))
    page = page_of(mirror, reviewed(Paper(), lambda: next(texts)))
    used = int(next(texts)[10:-1])
    assert all(f"statement-{number}." in page for number in range(used))
    for label in ("Machine-extracted", "2026-05-20", "Attestations", "Corrections", "Not checked"):
        assert label in page


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (integrity_block(), "No signed result."),
        (integrity_block([]), "No findings"),
        (
            integrity_block([]) | {"detectors_run": [{"name": "x", "status": "failed"}]},
            "No signed result.",
        ),
    ],
)
def test_not_checked_is_not_clean(mirror, block, words):
    assert words in page_of(mirror, SIGNER.bundle(Paper(blocks={"integrity": block})))


def test_nothing_in_an_invalid_event_is_shown_as_fact(mirror):
    later = {"created_at": "2026-12-01T00:00:00Z"}
    events = [
        STRANGER.event(PAPER, "correction", {"note": "FORGED"}, signer_id="FORGED"),
        STRANGER.snapshot(Paper(authors="FORGED"), **later),
    ]
    page = page_of(mirror, SIGNER.bundle(more=events))
    assert "no trusted key made this signature" in page
    assert "Did not reproduce" in page
    carrying = {name for name, data in tree(mirror.site).items() if b"FORGED" in data}
    assert {name.rpartition("/")[2] for name in carrying} == {"bundle.json", "state.json"}


def test_a_receipt_only_page_marks_what_is_unsigned(mirror):
    page = page_of(mirror, json.loads(REAL_RECORD))
    assert page.lower().count("unverified") == 2
    assert "Verified." not in page


def test_every_record_is_browsable_under_each_category_and_its_year(mirror):
    write_corpus(mirror.content, range(120))
    mirror.build()

    def listed(pattern):
        pages = (
            path.read_text("utf-8") for path in mirror.site.glob(f"browse/{pattern}/**/index.html")
        )
        return sorted(suffix for page in pages for suffix in re.findall(r"pith/(\w{26})/", page))

    entries = mirror.json(mirror.json("mirror/index.json")["shards"][0]["path"])["records"]
    assert listed("year/*") == [entry["id"] for entry in entries]
    assert listed("category/cs.dc/2*") == [e["id"] for e in entries if "cs.DC" in e["categories"]]

    front, year = mirror.text("browse/index.html"), max(mirror.site.glob("browse/year/*")).name
    assert "holds 120 records" in front
    assert front.index("By year") < front.index("By category")
    assert f"{len(listed(f'year/{year}'))} records" in mirror.text(f"browse/year/{year}/index.html")
    in_category = len(listed("category/cs.dc/2*"))
    assert f">{in_category} records." in mirror.text("browse/category/cs.dc/index.html")


def test_a_feed_ends_an_excerpt_at_a_whole_word(mirror):
    mirror.add(
        SIGNER.bundle(
            Paper(abstract="Unfinishable words. " * 29 + "Then come antidisestablishments.")
        )
    )
    mirror.build("--base-url", BASE_URL)
    summary = fromstring(mirror.text("feed.xml")).findtext("{*}entry/{*}summary")
    assert summary.endswith("words. Then come …")


def test_arxiv_is_thanked_only_where_its_metadata_is_used(mirror):
    mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))

    def thanks():
        mirror.build()
        pages = mirror.text("index.html"), mirror.page(PAPER.suffix), mirror.page(OTHER.suffix)
        return ["Thank you to arXiv" in page for page in pages]

    assert thanks() == [False, False, False]
    mirror.write("content/arxiv/papers.jsonl", metadata_line(PAPER, PAPER.authors))
    assert thanks() == [True, True, False]


def test_a_replaced_snapshot_is_not_called_a_loss(mirror):
    correction = SIGNER.event(OTHER, "correction", {"note": "Dropped later"})
    later = {"built_at": "2026-09-09T00:00:00Z"}
    flagged = Paper(blocks={"integrity": integrity_block([{"severity": "critical"}])})
    mirror.add(SIGNER.bundle(), SIGNER.bundle(flagged, **later))
    mirror.add(SIGNER.bundle(OTHER, [correction]), SIGNER.bundle(OTHER, **later))
    mirror.build()
    pages = [mirror.page(paper.suffix) for paper in (PAPER, OTHER)]
    assert [("Earlier editions" in page, "lacks events" in page) for page in pages] == [
        (True, False),
        (True, True),
    ]


def test_the_operator_names_writes_and_overrides(mirror):
    mirror.configure('name = "Our <Library>"\ncontact = "desk@library.example"')
    mirror.write("content/pages/About.MD", "\ufeff# Who *we* are\r\n\r\n<script>x</script>\r\n")
    mirror.write("content/pages/index.md", "Welcome, reader.")
    mirror.write("templates/_honesty.html", "Our own words.")
    mirror.write("static/style.css", "body { color: teal }")
    mirror.build()
    home, about = mirror.text("index.html"), mirror.text("about/index.html")
    for expected in ("Our &lt;Library&gt;", "mailto:desk@", "Welcome, reader.", ">Who we are</a>"):
        assert expected in home
    assert "&lt;script&gt;" in about
    assert "Our own words." in mirror.text("verify/index.html")
    assert mirror.text("static/style.css") == "body { color: teal }"


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["content/pages/status.md"], "the mirror itself uses"),
        (["content/pages/a b.md", "content/pages/a-b.md"], "are both"),
        (["static/Style.css"], "letter case"),
        (["static/a:b.css"], "Rename it"),
    ],
)
def test_a_clashing_name_is_explained(mirror, names, cause):
    for name in names:
        mirror.write(name, "text")
    assert cause in mirror.build(expect=1)["error"]
