"""Reading lists as reference managers, spreadsheets and people write them."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from pith_mirror.errors import ConfigError
from pith_mirror.lists.files import READING_LIST_BYTES
from pith_mirror.lists.watchlist import read_watchlist

from ..support.signer import SIGNER, Paper
from ..support.syncing import act_as_pith
from ..support.typed import SUFFIX, TYPED

EXPORTS = Path(__file__).with_name("reading_lists")
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())
FIRST, SECOND = "2401.90001", "2401.90002"
ONE = f"@misc{{a, eprint={{{FIRST}}}}}"
RECORD = f"TY  - JOUR\nU1  - https://arxiv.org/abs/{FIRST}\nER  -\n"

BIBTEX = r"""
% Exported from three places
@misc{arxiv_export,
      title={A title that mentions arXiv:9999.99999},
      eprint={2402.13499}, archivePrefix={arXiv}, primaryClass={cs.AR},
      url={https://arxiv.org/abs/2402.13499v1},
}
@article{scholar_export,
  journal={arXiv preprint arXiv:1811.09736}, year={2018}
}
@misc{zotero_export,
	doi = {10.48550/arXiv.1903.03640},
	abstract = {See arXiv:8888.88888},
	month = mar,
	note = {arXiv:1903.03640 [cs]},
}
@ARTICLE{old_style, EPRINT = "hep-th/9807195"}
@article{dblp_export, journal = {CoRR}, volume = {abs/2208.11174}}
@misc{old_style, note = {Pith Number pith:2018:2B6BYJFXWC33IQL77URYXSD74I}}
@book{a_book, title = {A book}, doi = {10.1145/3581784.3607062}, pages = {1234.5678}}
@article{pubmed, eprint = {1234.5678}, eprinttype = {pubmed}}
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n  ")])
def test_bibtex_as_the_usual_tools_export_it(mirror, saved):
    watchlist = read_watchlist([], [mirror.write("Refs.BIB", saved(BIBTEX))])
    assert sorted(map(str, watchlist.identifiers)) == [
        *("arXiv:1811.09736", "arXiv:1903.03640", "arXiv:2208.11174", "arXiv:2402.13499v1"),
        *("arXiv:hep-th/9807195", "pith:2B6BYJFXWC33IQL77URYXSD74I"),
    ]
    assert [notice.reason.split("'")[1] for notice in watchlist.skipped] == ["a_book", "pubmed"]
    assert watchlist.broken == []
    assert list(watchlist.identifiers.values())[:2] == ["arxiv_export", "scholar_export"]


def papers(watchlist):
    return [str(identifier).removeprefix("arXiv:") for identifier in watchlist.identifiers]


def notices(found):
    return [f"{Path(notice.path).name}: {notice.reason}" for notice in found]


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items())
def test_an_export_however_it_is_saved(read, name, expected):
    text = (EXPORTS / name).read_text(encoding="utf-8-sig")
    for watchlist in (
        read(name, text),
        read(name.upper(), "\ufeff\r\n  " + text.replace("\n", " \r\n  ")),
    ):
        assert (papers(watchlist), watchlist.broken) == (expected, [])
        assert len(watchlist.skipped) == (0 if expected else 1)


@pytest.mark.parametrize(
    ("fields", "paper"),
    [
        ("journal={arXiv e-prints}, eid={arXiv:2401.90001}, pages={arXiv:2401.90001}", FIRST),
        ('SLACcitation="%%CITATION = ARXIV:2401.90001;%%", year=2024', FIRST),
        ('SLACcitation="%%CITATION = HEP-PH/9712901;%%"', "hep-ph/9712901"),
        ("archivePrefix={arXiv}, arxivId={2401.90001v2}, eprint={2401.90001}", f"{FIRST}v2"),
        ("journal={arXiv:2401.90001 [cs]}", FIRST),
        ("journal={arXiv preprint 2401.90001}", FIRST),
        ("journal={arXiv}, volume={2401.90001}", FIRST),
        ("journal={Computing}, volume={2401.90001}", None),
        ("journal={bioRxiv 2401.90001}, url={https://example.org/pdf/2401.90001}", None),
        ("eprint={arXiv:astro-ph.CO/0912.9001}", "0912.9001"),
        ("eprint={0207901}, eprintclass={math.GT}", "math/0207901"),
        ("eprint={1811.9736}", "1811.09736"),
        ("eprint={704.9001}", "0704.9001"),
        ("eprint={https://example.org/pdf/1234.5678}", None),
        ("eprint={https://arxiv.org/pdf/2401.90001.pdf}", FIRST),
        ("preprint_url={https://arxiv.org/abs/2401.90001}", FIRST),
        ("doi={10.1000/demo.1}, preprint={https://arxiv.org/abs/2401.90001}", FIRST),
        (r"html={\url{http://arxiv.org/pdf/2401.90001v2.pdf}}", f"{FIRST}v2"),
        ("html={https://arxiv.org/abs/2401.90002}, eprint={2401.90001}", FIRST),
        ("erratum={https://arxiv.org/abs/2401.90002}", None),
        ("abstract={We improve on https://arxiv.org/abs/2401.90002}", None),
        ('journal="arXiv:" # {2401} # "." # 90001, title={C# and "F#"}', FIRST),
        ('url="https://arxiv.org/abs/2401.90001#x"', FIRST),
        ("archivePrefix={ascl}, eprint={1010.0831}", None),
        ("doi={10.48550/ARXIV.HEP-TH/9807901}", "hep-th/9807901"),
        ("url={https://doi.org/10.48550%2Farxiv.2401.90001}, year=2024", FIRST),
        (r"howpublished={\href{https://arxiv.org/abs/2401.90001}{online}}", FIRST),
        (f"url={{https://mirror.example/pith/{SUFFIX}/}}", f"pith:{SUFFIX}"),
        (rf"note={{\pithnumber{{{SUFFIX}}}}}", f"pith:{SUFFIX}"),
        ("eprint={2401.90001}, note={Reply to arXiv:2401.90002v3}", FIRST),
        (f"eprint={{2401.90001}}, note={{Comment on pith:{SUFFIX}}}", FIRST),
        ("title={On arXiv:2401.90001}, abstract={arXiv:2401.90001}", None),
        ("title={100% sure}, % eprint={2401.90002}, {\n eprint={2401.90001} % a } b\n", FIRST),
        ('title="A {"}b{"} 5 % c", abstract={x\n% y}, eprint={2401.90001}', FIRST),
        ("title={Talk @ {CLEF}, or @work {x}}, % why\n eprint={2401.90001}", FIRST),
        ("file={D:\\papers\\},\n eprint={2401.90001}", FIRST),
        ("abstract={\\{a\\},\n b \\{ c},\n eprint={2401.90001}", FIRST),
    ],
)
def test_where_a_bibtex_entry_names_its_paper(read, fields, paper):
    for entry in (f"@article{{key, {fields}}}", f"@ article\n(key, {fields})"):
        watchlist = read("refs.bib", entry)
        assert (papers(watchlist), watchlist.broken) == ([paper] if paper else [], [])


@pytest.mark.parametrize(
    ("note", "is_itself"),
    [
        (r"Available at \url{https://arxiv.org/abs/2401.90001}", True),
        ("Also available as arXiv preprint arXiv:2401.90001", True),
        ("Long manuscript available on arXiv:2401.90001", True),
        ("Technical report arXiv:2401.90001", True),
        ("To appear in a journal. arXiv:2401.90001", True),
        ("Accepted at a workshop in 2024 arXiv:2401.90001", True),
        ("Full version at https://doi.org/10.48550/arXiv.2401.90001", True),
        ("Publisher: A press\n\\_eprint: 2401.90001", True),
        ("Comment on arXiv:2401.90002; arXiv:2401.90001", True),
        ("arXiv:2401.90001, a reply to arXiv:2401.90002", True),
        ("Comment on\n    arXiv:2401.90001", False),
        ("Comment on a paper by Author A et al. (arXiv:2401.90001)", False),
        ("arXiv admin note: text overlap with arXiv:2401.90001", False),
        ("Extended version of https://arxiv.org/abs/2401.90001", False),
        ("Improves the bound in arXiv:2401.90001", False),
        ("See also arXiv:2401.90001", False),
    ],
)
def test_a_note_names_the_paper_itself_or_cites_another(read, note, is_itself):
    watchlist = read("refs.bib", f"@misc{{key, note={{{note}}}}}")
    assert papers(watchlist) == ([FIRST] if is_itself else [])
    assert is_itself or f"its note cites arXiv:{FIRST}" in watchlist.skipped[0].reason


def test_a_broken_bibtex_entry_is_named_by_its_line_and_spoils_no_other(read):
    watchlist = read(
        "refs.bib",
        f"% a\n@misc\n{{a, eprint={{{FIRST}}}}}\n@misc{{cut, title={{x\n"
        f"@misc{{b, % c\n eprint={{{SECOND}}}}}\n@book{{c, doi={{10.1145/1234.5678}}}}",
    )
    assert papers(watchlist) == [FIRST, SECOND]
    assert notices(watchlist.broken) == [
        "refs.bib:4: the entry at '@misc{cut, title={x' is not valid BibTeX. Check its @, braces "
        "and commas. To comment it out, put % before each of its lines"
    ]
    assert "'10.1145/1234.5678' is a publisher's DOI" in watchlist.skipped[0].reason


def test_ris_from_several_programs(read):
    watchlist = read(
        "refs.ris",
        f"Exported today\n\nTY  - JOUR\nID  - a\nAB  - See\narXiv:2401.90009\nJO  - CoRR\n"
        f"VL  - abs/{FIRST}\nER  -\nTY - GEN\nN1 - Mine\nN1 - arXiv: {SECOND}\nER -\n"
        "TY  - JOUR\nN1  - Comment on\n  arXiv:2401.90009\nER  - \n"
        "TY  - JOUR\nUR  - https://example.org/\nUR  - https://arxiv.org/abs/2401.90003\n",
    )
    assert papers(watchlist) == [FIRST, SECOND, "2401.90003"]
    assert list(watchlist.identifiers.values()) == ["a", "", ""]
    assert notices(watchlist.skipped)[0].startswith("refs.ris:14: the entry has no arXiv id")
    assert notices(watchlist.broken) == [
        "refs.ris:18: the record is not valid RIS: it has no ER line"
    ]


def test_csl_items_are_named_by_their_keys(read):
    items = [
        {"id": 7, "number": f"arXiv:{FIRST}", "author": [{"family": "A"}]},
        {"id": "x", "citation-key": "b", "container-title": f"arXiv:{SECOND} [cs]"},
        {"title": "On arXiv:2401.90009", "note": None},
    ]
    for document in (items, {"items": items}):
        watchlist = read("refs.json", json.dumps(document))
        assert papers(watchlist) == [FIRST, SECOND]
        assert list(watchlist.identifiers.values()) == ["7", "b"]
        assert "the entry 'item 3' has no" in watchlist.skipped[0].reason


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", [[], [["Related papers, 2024; mine", "", ""], [], ["Links"]]])
def test_a_table_with_any_separator_and_a_title(read, separator, above):
    rows = [
        ["Key", "Title", "Publication Title", "Url", "Abstract Note", "Extra"],
        ["BOOK2345", "A book; with, marks", "", "", "https://arxiv.org/abs/2401.90009", ""],
        ["ABCD2345", "On arXiv:2401.90009", "", "", "Two\nlines" * 20_000, f"arXiv:{FIRST} [cs]"],
        [""] * 6,
        ["EFGH2345", "T", f"arXiv:{SECOND} [cs]"],
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(above + rows)
    watchlist = read("refs.csv", text.getvalue())
    assert (papers(watchlist), watchlist.broken) == ([FIRST, SECOND], [])
    assert list(watchlist.identifiers.values()) == ["ABCD2345", "EFGH2345"]
    assert notices(watchlist.skipped) == [
        "refs.csv: the entry 'BOOK2345' has no arXiv id or Pith Number"
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n\n{SECOND}",
        f"# Ours\n{FIRST} # first\narXiv:{SECOND}\n",
        f"{FIRST},{SECOND}",
        f"References\n{FIRST}\n{SECOND}",
        f"Publications\n{FIRST}\n{SECOND}",
        f'Our papers\n\narXiv ID\n\'{FIRST}\n="{SECOND}"',
        f"sep=;\nTitel;arXiv\nT;{FIRST.replace('.', ',')}\nT;{SECOND}",
        f"Nr;Artikel;Quelle\n1;Superconductors;{FIRST}\n2;T, U;https://arxiv.org/abs/{SECOND}",
        f"A first\t{FIRST}\t2024\nA second\t{SECOND}\t2024",
        f'Title,arXiv,Cites\nT,"{FIRST}, {SECOND}",2401.90009',
        f"Title,Link,Code,Open copy\nT,arxiv.org/abs/{FIRST},,\nT,,x.org,arxiv.org/abs/{SECOND}",
        f"PMID,Citation\n1,ArXiv [Preprint]. 2024 Jan 2:arXiv:{FIRST}.\n2,arXiv:{SECOND}.",
        f"ID,Link,Replaces\nABCD2345,arxiv.org/abs/{FIRST},2401.90009\n{SECOND},,",
    ],
)
def test_a_table_made_by_hand(read, text):
    watchlist = read("list.csv", text)
    assert (papers(watchlist), watchlist.broken) == ([FIRST, SECOND], [])


def test_a_text_file_takes_every_form_alone_and_several_on_a_line(read):
    for typed, meant in TYPED.items():
        if meant and "\n" not in typed:
            watchlist = read("list.txt", typed)
            assert (list(map(str, watchlist.identifiers)), watchlist.broken) == ([meant], [])
    for line, expected in {
        f"{FIRST},{SECOND}; hep-th/9807901": [FIRST, SECOND, "hep-th/9807901"],
        f"arXiv: {FIRST} v2 [cs.AR] 21 Feb 2024, CoRR abs/{SECOND}.": [f"{FIRST}v2", SECOND],
        f"RN364QGB\t2B6BYJFX {FIRST}": ["pith:RN364QGB", "pith:2B6BYJFX", FIRST],
        "RN364QGB 5BOP63WV SRSBO6VN WV": [f"pith:{SUFFIX}"],
    }.items():
        watchlist = read("list.txt", line)
        assert (papers(watchlist), watchlist.broken) == (expected, [])


@pytest.mark.parametrize(
    ("name", "text", "kept", "message"),
    [
        ("a.txt", f"{FIRST} 2401.900 {SECOND}", 2, "a.txt:1: '2401.900' is not a whole arXiv id"),
        ("a.txt", "\n10.1145/1234.5678", 0, "a.txt:2: '10.1145/1234.5678' is a publisher's DOI"),
        ("a.txt", "Accelerating Reduction", 0, "a.txt:1: 'Accelerating Reduction' is not a Pith"),
        ("a.txt", "\n@misc{a,\n}", 0, "a.txt:2: this is a .bib entry"),
        ("a.bib", FIRST, 0, "a.bib: the file holds no BibTeX entry"),
        ("a.bib", f"{ONE}\nmisc{{b,\n eprint={{{SECOND}}}}}", 1, "a.bib:3: the entry at 'eprint="),
        ("a.bib", f"{ONE}\n\n@misc b,\n eprint={{{SECOND}}}}}", 1, "a.bib:3: the entry at '@misc"),
        ("a.bib", f'%{ONE}\nmisc{{b, eprint="{SECOND}"}}\n{ONE}', 1, "a.bib:2: the entry at 'misc"),
        ("a.bib", f"@misc{{b, title={{T}}}},\n eprint={{{SECOND}}}}}", 0, "a.bib:2: the entry at"),
        ("a.bib", f"@misc{{b, title={{T}}\n eprint={{{SECOND}}}}}", 0, "a.bib:1: the entry at"),
        ("a.ris", f"TY JOUR\nUR  - x\nER  -\n{RECORD}", 1, "a.ris:2: the record is not valid"),
        ("a.ris", f"{RECORD}TY JOUR\nUR  - x\nER\n", 1, "a.ris:5: the record is not valid"),
        ("a.md", f"# Ours\n\nWe spent {FIRST} euros.", 0, "a.md: the file names no paper"),
        ("a.bbl", "\\begin{thebibliography}{}\n\\end{thebibliography}", 0, "a.bbl: the file names"),
        ("a.html", "", 0, "a.html: the file names no paper"),
        ("a.txt", f"We read arXiv:{FIRST} today", 1, "a.txt:1: "),
        ("a.ris", FIRST, 0, "a.ris: the file holds no RIS record"),
        ("a.json", "[\n{", 0, "a.json:2: the file is not valid JSON"),
        ("a.csv", "Title,DOI\n", 0, "a.csv: the file holds no entry"),
        ("a.json", "[1]", 0, "a.json: item 1 is not a CSL item"),
        pytest.param("a.json", "[" * 100_000, 0, "a.json: the file nests too deeply", id="deep"),
        ("a.csv", f"arXiv\n{FIRST}\n2401.9003", 1, "a.csv:3: '2401.9003' is not a whole arXiv id"),
        ("a.csv", "T;arXiv\nA;240.190.001", 0, "a.csv:2: '240.190.001' is not a whole arXiv id"),
        ("a.csv", "T,arXiv\nA,2.4019E+03", 0, "a.csv:2: '2.4019E+03' is not a whole arXiv id"),
        ("a.csv", f"{FIRST}\n1409.155", 1, "a.csv:2: '1409.155' is not a whole arXiv id"),
        ("a.csv", f'arXiv,Title\n{FIRST},"T\n{SECOND},T', 1, "a.csv:2: a quotation mark"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cause(read, name, text, kept, message):
    watchlist = read(name, text)
    assert len(watchlist.identifiers) == kept
    assert notices(watchlist.broken)[0].startswith(message)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "authors", ["Größe, É.", "Ørsted, Å. and “Œ” Muñoz", "±±±§§§ ¼½ ×÷", "– ©"]
)
def test_a_list_as_windows_saves_it(tmp_path, encoding, authors):
    text = f"@misc{{é,\r\n author={{{authors}}}, eprint={{{FIRST}}}}}"
    (tmp_path / "a.bib").write_bytes(text.encode(encoding))
    watchlist = read_watchlist([], [tmp_path / "a.bib"])
    assert (papers(watchlist), watchlist.broken) == ([FIRST], [])
    assert [*watchlist.identifiers.values(), *watchlist.authors.values()] == ["é", authors]


def test_bibtex_with_no_keys_and_with_abbreviations(read):
    watchlist = read(
        "refs.bib",
        '@string{Pre = "arXiv preprint "}\n@string{at = PRE # {arXiv:}}\n@string{me = "A. One"}\n'
        f'@article{{\n author = me # " and {{B Group}}",\n journal = at # "{FIRST}"}}\n'
        f"@article{{eprint = {{{SECOND}}}, year = 1, year = 2}}\n@book{{title = {{T}}}}",
    )
    assert (papers(watchlist), watchlist.broken) == ([FIRST, SECOND], [])
    assert list(watchlist.authors.values()) == ["A. One and {B Group}"]
    assert notices(watchlist.skipped) == ["refs.bib:8: the entry has no arXiv id or Pith Number"]


def test_remarks_and_entries_that_are_commented_out_are_no_damage(read):
    watchlist = read(
        "refs.bib",
        f"Made by a program, see a@example.org\n@Comment a remark\n{ONE}\n"
        f"%@misc{{b,\n  title={{T}},\n  eprint={{{SECOND}}}\n}}\n"
        f"% @misc{{c,\n%  eprint={{{SECOND}}}}}\n@comment{{d, eprint={{{SECOND}}}}}",
    )
    assert (papers(watchlist), watchlist.broken, watchlist.was_empty) == ([FIRST], [], False)


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "% Encoding: UTF-8\n@Comment{jabref-meta: x;}"])
def test_an_empty_bibtex_file_is_noted_and_does_not_fail(read, text, caplog):
    watchlist = read("refs.bib", text)
    assert (watchlist.was_empty, watchlist.broken, caplog.text) == (True, [], "")
    assert notices(watchlist.skipped)[0].startswith("refs.bib: the file holds no entry")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"# Ours\n- [T](https://arxiv.org/abs/{FIRST}) for 2401.90009\n## arXiv:{SECOND}"),
        ("a.MD", f"Introduction\nhttps://arxiv.org/abs/{FIRST}\narXiv:{SECOND}"),
        ("a.md", f"{FIRST}\n{SECOND} # A plain list, without arXiv:2401.90009"),
        ("a.html", f'<a href="//arxiv.org/pdf/{FIRST}.pdf">T</a> <b>arXiv</b>:&nbsp;{SECOND}'),
        ("a.xml", f'<id type="arxiv">{FIRST}</id><doi>10.48550/arXiv.{SECOND}</doi>'),
        ("a.tex", rf"\section{{Introduction}} See \eprint{{{FIRST}}} and arXiv:~{SECOND}."),
        ("a.enw", f"%0 Journal Article\n%J arXiv:{FIRST}\n\n%U https://arxiv.org/abs/{SECOND}"),
        ("a.nbib", f"PMID- 1\nSO  - 2024 Jan 2:arXiv:{FIRST}.\nPMID- 2\nAID - arXiv:{SECOND}"),
        ("a.isi", f"SO OPTICAL\n   CRYSTALS\nDI arXiv:{FIRST}\nER\nDI arXiv:{SECOND}\nER"),
    ],
)
def test_a_document_gives_the_papers_that_it_labels_or_links(read, name, text):
    watchlist = read(name, text)
    assert (papers(watchlist), watchlist.broken, watchlist.skipped) == ([FIRST, SECOND], [], [])


def test_the_items_of_a_bibliography_keep_their_keys(read):
    watchlist = read(
        "refs.bbl",
        r"""\begin{thebibliography}{9}
        \bibitem{one} \href{https://arxiv.org/abs/2401.90001v2}{arXiv:2401.90001}
        \bibitem [{A \emph{et~al.}(2024)}]%
          {two:24} [hep-th/9807901], a reply to arXiv:2401.90002
        \bibitem[B]{book} A book, pages 2413.90009, doi:10.1109/TIT.2012.90009.
        \end{thebibliography} arXiv:2401.90003
        \entry{biber}{misc}{} \verb{eprint}
          \verb 2401.90004
        \endentry""",
    )
    assert dict(zip(papers(watchlist), watchlist.identifiers.values(), strict=True)) == {
        f"{FIRST}v2": "one",
        "hep-th/9807901": "two:24",
        SECOND: "",
        "2401.90003": "",
        "2401.90004": "biber",
    }
    assert notices(watchlist.skipped) == [
        "refs.bbl: the entry 'book' has no arXiv id or Pith Number"
    ]


def test_a_workbook_a_huge_file_and_a_publishers_doi_are_refused(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\3\4\0")
    (tmp_path / "a.txt").write_bytes(b"\x7fELF\2\0")
    with (tmp_path / "a.bib").open("wb") as file:
        file.truncate(READING_LIST_BYTES + 1)
    for argument, message in {
        str(tmp_path / "a.xlsx"): "Save its sheet as CSV",
        str(tmp_path / "a.txt"): "is not text",
        str(tmp_path / "a.bib"): "is over 64 MiB",
        "10.1145/1234.5678": "is a publisher's DOI",
    }.items():
        with pytest.raises(ConfigError, match=message):
            read_watchlist([argument], [])


def test_a_format_library_is_loaded_only_for_its_format():
    script = "import sys, pith_mirror.lists.watchlist; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "pith_mirror.lists.watchlist" in loaded
    assert not {"bibtexparser", "rispy"} & set(loaded)


def test_sync_fetches_what_exports_of_several_formats_name(mirror, upstream):
    wanted = [Paper(f"2401.900{number}") for number in range(20, 25)]
    act_as_pith(upstream, *map(SIGNER.bundle, [*wanted, Paper()]))
    files = [EXPORTS / name for name in ("zotero.ris", "csl.json", "zotero.csv")]
    report = mirror.report("sync", "--from", upstream.host.url, *files)
    assert report["changes"] == {paper.suffix: "added" for paper in wanted}
