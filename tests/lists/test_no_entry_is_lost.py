"""Markup, damage and unusual files must not make a paper vanish from a reading list."""

import json
import os
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pith_mirror.errors import ConfigError
from pith_mirror.lists.formats.bibtex import read_bibtex
from pith_mirror.lists.formats.ris import read_ris
from pith_mirror.lists.mentions import mentions
from pith_mirror.lists.titles import titles_differ
from pith_mirror.lists.watchlist import read_watchlist

from .test_reading_lists import papers

SLIPS = Path(__file__).with_name("slips")
FIRST, SECOND = "2401.90001", "2401.90002"


@pytest.mark.parametrize(
    ("name", "expected"), json.loads((SLIPS / "expected.json").read_text()).items()
)
def test_lists_as_people_have_them(read, name, expected):
    text = (SLIPS / name).read_text(encoding="utf-8")
    for saved in (text, "\ufeff\r\n  " + text.replace("\n", " \r\n  ")):
        watchlist = read(name, saved)
        assert ("fails" if watchlist.broken else papers(watchlist)) == expected


@pytest.mark.parametrize(
    ("text", "paper"),
    [
        (r"\href{https://arxiv.org/abs/1107.1489}{3D groups}", "1107.1489"),
        (r"\textbf{arXiv:1107.1489}3 and", "1107.1489"),
        (r"arXiv:1107.1489\\2011", "1107.1489"),
        (r"arXiv:1107.1489\emph{v2 is better}", "1107.1489"),
        (r"\url{arxiv.org/abs/1107.1489}{v2}", "1107.1489"),
        ("<td>arXiv:1107.1489</td><td>3</td>", "1107.1489"),
        (r"Smith\emph{ar{X}iv}:\penalty0 1107.1489", "1107.1489"),
        (r"arXiv:\href{local.pdf}{\texttt{1107.1489v2}}", "1107.1489v2"),
        (r"\bibinfo{journal}{arXiv} \bibinfo{volume}{1107.1489}", "1107.1489"),
        (r"\bibinfo{eprint}{1107.1489}", "1107.1489"),
        (r"\showeprint[arxiv]{1107.1489}", "1107.1489"),
        ('arXiv: <span class="id">\n<b>1107.1489</b></span>', "1107.1489"),
        ("**arXiv:** [1107.1489](local.pdf)", "1107.1489"),
        ("_arXiv_: 1107.1489", "1107.1489"),
        ("arxiv_id: '1107.1489'", "1107.1489"),
        ("<https://arxiv.org/abs/1107.1489>", "1107.1489"),
        ("https://arxiv.org/abs/\n1706.03762", "1706.03762"),
        ("arXiv: 1706.\n03762v5", "1706.03762v5"),
        ("hep-th/\n9807195", "hep-th/9807195"),
        ("https://ui.adsabs.harvard.edu/abs/2017arXiv170603762V/abstract", "1706.03762"),
        ("http://adsabs.harvard.edu/abs/1998hep.th....7195W", "hep-th/9807195"),
        ("http://adsabs.harvard.edu/abs/2002math.....11159P", "math/0211159"),
        ("http://adsabs.harvard.edu/abs/1998ApJ...500..525S", None),
        ("arXiv preprint, 2012.\n1234 pages", None),
        (r"\emph{A title}arXiv:1107.1489", "1107.1489"),
        ("JHEP 01 (2024) 1 [2401.00001]", "2401.00001"),
        ("[1107.14893] [2401.0001] [0.1107.1489] [a] 1107.1489", None),
        ("<i>arXiv</i> [cs.DC], 1107.1489.", "1107.1489"),
        ("arXiv:17</span><span\nlang=DE>06.03<span class=GramE>762</span>v2", "1706.03762v2"),
        ("<span>arXiv:1107.1489</span><span>3</span>", "1107.1489"),
        ("<arxiv>Nothing</arxiv> 1107.1489", None),
        pytest.param("&#" + "9" * 5000 + "; arXiv&#58;1107.1489", "1107.1489", id="long entity"),
    ],
)
def test_markup_parts_words_and_neither_joins_nor_hides_them(text, paper):
    assert {str(mention.identifier) for mention in mentions(text)} == (
        {f"arXiv:{paper}"} if paper else set()
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", f"a:\n  arxiv: {FIRST}\n#  arxiv: 2401.90009\n  url: arxiv.org/abs/{SECOND}"),
        ("a.yml", f"papers:\n- {FIRST}\n- {SECOND}"),
        ("a.typ", f'= T\n#link("https://arxiv.org/abs/{FIRST}")[A]\narXiv:{SECOND}'),
        ("a.qmd", f"---\n# [A](https://arxiv.org/abs/{FIRST})\nSee arXiv:{SECOND}."),
        ("a.rst", f"Title\n`A <https://arxiv.org/abs/{FIRST}>`_\n:arxiv:`{SECOND}`"),
        ("b.md", f"| Title | Id |\n| A | {FIRST} |\n| arXiv:{SECOND} | 2401.90009 |\n\nA\nB"),
        ("b.tex", f"\\hline\nA & \\texttt{{{FIRST}}} \\\\\n{SECOND} & from 2401.90009 on"),
        ("b.html", f"<tr><td>A</td>\n<td>{FIRST}</td></tr><tr>\n<td><b>{SECOND}</b></td></tr>"),
        ("b.csv", f"Link,Also\narXiv:{FIRST},2401.90009\nexample.org,{SECOND}"),
        ("b.bbl", f"\n\\bibitem{{a}} JHEP 1, {FIRST}.\n\\bib{{b}}{{misc}}{{note={{{SECOND}}}}}"),
        ("a.md", f"My list:\n- {FIRST}\n- arXiv:{SECOND}"),
        ("a.csv", f"Title,arXiv\n#1,{FIRST}\n# two,{SECOND}\n# 2401.90009"),
        ("a.bbl", f"\n\\bibitem{{a}} arXiv:{FIRST}\n\\bibitem[B]%\n{{b}}\n arXiv:{SECOND}"),
        (
            "a.html",
            f"<p\n>arXiv:{FIRST}&#10;%0A\n<a href='//arxiv.org/abs/{SECOND}'>arXiv:{SECOND}",
        ),
        (
            "a.json",
            f'[\n{{"URL": "arXiv:{FIRST}", "a": [{{"b": "}}"}}]}},\n{{"URL":\n"arXiv:{SECOND}"}}]',
        ),
        (
            "a.bib",
            f"\n@misc{{a, eprint={{}}, eprint={{{FIRST}}}}}\n@misc{{b, EPRINT={SECOND}, eprint=1}}",
        ),
    ],
)
def test_each_paper_is_one_entry_with_its_line(read, name, text):
    watchlist = read(name, text)
    assert (papers(watchlist), watchlist.broken) == ([FIRST, SECOND], [])
    first, second = (entry.line for entry in watchlist.entries)
    assert (first, second) == (2, 4 if name == "a.yaml" else 3)


@pytest.mark.parametrize(
    "entry",
    [
        f"@misc{{b, year = 2017 eprint = {{{FIRST}}}}}",
        f'@misc{{b, month = jan\n eprint = "{FIRST}"}}',
        f"@misc{{b, title = {{T}} eprint = {FIRST}, year = 1}}",
        f"@misc{{b\n eprint = {{{FIRST}}}}}",
        f"@misc{{b\n eprint = {{{FIRST}}},\n year = 1}}",
        f"@misc{{b, journal = {{J}}\n abstract = {{On arXiv:{SECOND}}}}}",
    ],
)
def test_a_lost_comma_is_damage(read, entry):
    watchlist = read("a.bib", entry)
    assert (papers(watchlist), len(watchlist.broken)) == ([], 1)
    assert [(entry.key, entry.is_unreadable) for entry in watchlist.entries] == [("b", True)]


def test_abbreviations_that_stand_for_too_much_text_are_refused():
    string = f'@string{{s = "{"x" * 1000}"}}\n'
    for entries in ("@misc{a, note = s" + "#s" * 50_000 + "}", "@misc{a, note=s#s#s#s}\n" * 999):
        [refusal] = read_bibtex(string + entries)
        assert "abbreviations expand past the limit" in refusal.reason
    assert len(read_bibtex(string + "@misc{a, title=s}\n" * 200)) == 200


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(["", "UK  - x", "ZZ  - y", "more", "É1  - z", "ID  -", "ty"]), max_size=6
    )
)
def test_no_line_of_an_ris_record_hides_its_paper(lines):
    [entry] = read_ris("\n".join(["TY  - JOUR", *lines, f"UR  - arXiv:{FIRST}", *lines, "ER  -"]))
    assert entry.identifier.arxiv_id == FIRST


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bib", "@misc{a, title = {A title}, eprint = {2401.90001}}"),
        ("a.ris", "TY  - JOUR\nTI  - A title\nUR  - arXiv:2401.90001\nER  -"),
        ("a.json", '[{"title": "A title", "URL": "arXiv:2401.90001"}]'),
        ("a.csv", "Short Title,Title,arXiv\nA,A title,2401.90001"),
    ],
)
def test_an_entry_keeps_its_title(read, name, text):
    assert [entry.title for entry in read(name, text).entries] == ["A title"]


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("Attention Is All You Need", "Benchmarking the Nvidia Hopper GPU Architecture", True),
        ("On the theory of the things", "On the origin of the species", True),
        ("Deep residual learning for image recognition", "Learning to play six old games", True),
        ("Neural networks", "A NEURAL NETWORK for chess", False),
        ("Gödel's theorem", "Godel revisited", False),
        ("BERT", "BERT: Pre-training of deep bidirectional transformers", False),
        ("arXiv:2401.00001", "Anything", False),
    ],
)
def test_titles_differ_only_if_they_share_hardly_a_word(first, second, differ):
    assert titles_differ(first, second) is titles_differ(second, first) is differ


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
@pytest.mark.parametrize(
    ("text", "keys", "failures"),
    [
        (f"Introduction\nWe build on arXiv:{FIRST}.\n1203.4567\nTables", [f"arXiv:{FIRST}"], 0),
        (f"{FIRST}\n{SECOND}\n2401.9x", [FIRST, SECOND], 1),
        (f"% Ours\n@misc{{a, eprint={{{FIRST}}}, abstract={{arXiv:{SECOND}}}}}", ["a"], 0),
        (f"\\documentclass{{article}} arXiv:{FIRST} \\cite{{a}}", ["a", f"arXiv:{FIRST}"], 1),
        ("", [], 1),
    ],
)
def test_a_pipe_is_a_document_unless_its_start_shows_another_format(tmp_path, text, keys, failures):
    os.mkfifo(pipe := tmp_path / "pipe")
    (writer := threading.Thread(target=pipe.write_text, args=[text])).start()
    watchlist = read_watchlist([str(pipe)], [])
    writer.join()
    assert ([entry.key for entry in watchlist.entries], len(watchlist.broken)) == (keys, failures)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("paper.pdf", "%PDF-1.5\n", "is a PDF. .*pdftotext"),
        ("download", "%PDF-1.7\n\0", "is a PDF"),
        ("source.zip", "PK\3\4\0", "is a zip file. Unpack it"),
        ("paper.rtf", "{\\rtf1", "is a word processor's file"),
        ("paper.docx", "PK\3\4\0", "is a word processor's file"),
    ],
)
def test_a_file_of_another_kind_is_named_with_the_way_that_works(read, name, start, message):
    with pytest.raises(ConfigError, match=message):
        read(name, start)
