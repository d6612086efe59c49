"""Reading what a manuscript cites, from its source or from what LaTeX wrote."""

import re
import subprocess
import tracemalloc
from pathlib import Path

import pytest
from pith_mirror.lists.formats import bibtex
from pith_mirror.lists.watchlist import read_watchlist

from ..support.project import tool

KEYS = "abcdefghijklmnopqrst"
BIB = "".join(
    f"@misc{{{key}, author={{A}}, title={{T}}, year=2024, eprint={{2401.900{number}}}}}\n"
    for number, key in enumerate(KEYS, 10)
)
OWN = """@book{z, title={T}}
@misc{li2020Control, eprint={2401.00001}}
@book{reprint, related={z, a}, xdata={data}}
@xdata{data, related={b, reprint}}
"""


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    write("refs.bib", BIB)
    return write


def read(*paths):
    """Give the keys of the entries, and each failure with its file's name."""
    watchlist = read_watchlist([], paths)
    failures = [f"{Path(notice.path).name}: {notice.reason}" for notice in watchlist.broken]
    return " ".join(entry.key for entry in watchlist.entries), failures


# Each is the body of a document that real LaTeX and natbib can typeset, with the keys it cites.
BODIES = {
    r"\cite{a}\citet*[p.~3]{b} \citep[see][{[}1{]}]{c,d} \Citeauthor{e}\citeyearpar {f}": "abcdef",
    r"\citealt{a}\citealp{b}\citenum{c}\citetext{see \citealp{d}}\nocite{e}": "abcde",
    "\\citep[see]\n  [p. 3]% why\n% more\n {a, % \\cite{t}\n% s,\n b,%\n c}": "abc",
    "50\\% \\cite{a} \\\\% \\cite{t}\n\\url{https://x.example/a%20b} \\cite{b}": "ab",
    r"\verb|\cite{t}| \verb+%+ \cite{a}" "\n\\begin{verbatim}\n\\cite{s} %\n\\end{verbatim}": "a",
    r"\iffalse \cite{t} \ifx ab \cite{s} \else \fi $a \iff b$ \else \cite{a} \fi \cite{b}": "ab",
    r"\let\ifdraft\iffalse \cite{a} \newif\ifok \iffalse \ifok \fi \cite{t} \fi \cite{b}": "ab",
    r"\newcommand{\see}[2][cf.]{(#1 \citep{#2})} \see{a} \see[x]{b,c} \cite{d}": "abcd",
    r"\def\bert{B~\cite{a}} \newcommand\unused{\cite{lost}} \def\twice{\bert\bert} \twice": "a",
    r"\let\source\citep \source[3]{a} \newcommand{\by}{\citet} \by{b} \def\k{c} \cite{\k}": "abc",
    r"\NewDocumentCommand{\from}{s O{x} m}{\cite[#2]{#3}} \from*[y]{a} \from{b}": "ab",
    r"\newcommand{\hide}[1]{} \hide{\cite{t}} \newcommand{\shown}[1]{#1} \emph{\cite{a}}": "a",
    r"\setcitestyle{round} \defcitealias{a}{Paper I} \citetalias{a} \footnote{\cite{b}}": "ab",
    r"\input{parts/one} \input parts/two.tex \include{parts/three}": "abcd",
    r"\def\dir{parts} \newcommand{\chap}[1]{\input{\dir/#1}} \chap{two} \input{\dir/one}": "cab",
    r"\IfFileExists{no}{\input{no}}{} \InputIfFileExists{nor.tex}{}{} \cite{a}": "a",
    r"\input{glyphtounicode} \ours{a}": "a",
    "\\newif\\ifshort \\ifshort\n\\end{document} % early\n\\fi \\cite{a}": "a",
    r"\newenvironment{claim}[1]{\cite{#1}}{} \begin{claim}{a}\label{t}\ref{t}\end{claim}": "a",
    r"\newcommand{\cref}[1]{Ref.~\cite{#1}} \cref{a} \path{50%} \cite{b} \url|%| \cite{c}": "abc",
    r"\makeatletter \def\input@path{{nowhere/}{parts/}} \makeatother \input{two}": "c",
    r"\def\load{\input{\dir/two}} \def\dir{parts} \load \let\old\input \relax": "c",
    r"\expandafter\let\csname ifq\endcsname\iffalse \cite{a} \iftrue\fi \cite{b}": "ab",
    r"\def\see#1.{\cite{#1}} \see a. \DeclareUrlCommand\code{} \code{5%} \cite{b}": "ab",
    r"\cite{c} \nocite{*}": "c" + KEYS.replace("c", ""),
}


def manuscript(write, body, saved=str):
    write("parts/one.tex", saved("\\cite{a}\\input{parts/inner}\n\\endinput\n\\cite{t}"))
    write("parts/inner.tex", saved(r"\cite{b}"))
    write("parts/two.tex", saved(r"\cite{c}"))
    write("parts/three.tex", saved(r"\cite{d}"))
    write("lab.sty", saved(r"\newcommand{\ours}[1]{\citep{#1}} \def\thanks#1{}"))
    preamble = "\\documentclass{article}\n\\usepackage{natbib,url,lab}\n\\begin{document}\n"
    end = "\n\\bibliographystyle{plainnat}\\bibliography{refs}\n\\end{document}\n\\cite{t}"
    return write("main.tex", saved(preamble + body + end))


@pytest.mark.parametrize(("body", "keys"), BODIES.items())
def test_what_a_manuscript_cites_however_it_is_saved(write, body, keys):
    for saved in (str, lambda text: "\ufeff" + text.replace("\n", " \r\n  ")):
        assert read(manuscript(write, body, saved)) == (" ".join(keys), [])


@pytest.mark.slow
@pytest.mark.parametrize(("body", "keys"), BODIES.items())
def test_real_latex_and_bibtex_see_the_same(write, body, keys):
    main = manuscript(write, body)
    for command in (["pdflatex", "-draftmode", "-halt-on-error", "main"], ["bibtex", "main"]):
        command[0] = tool(command[0])
        run = subprocess.run(
            command, cwd=main.parent, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert run.returncode == 0, run.stdout[-1000:]
    typeset = re.findall(r"(?s)\\bibitem\[.*?\]\{(\w)\}", main.with_suffix(".bbl").read_text())
    assert sorted(typeset) == sorted(keys)
    assert read(main.with_suffix(".aux")) == (" ".join(keys), [])


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (r"\parencite[a][b]{a} \Textcite{b} \autocite*{c} \footcite{d} \fullcite{e}", "abcde"),
        (r"\cites(see)(also)[1]{a}[2][3]{b,c}{d} and t, s \textcites{f}", "abcdf"),
        (r"\volcite[see]{3}[5]{a} \pvolcites{1}{b}{2}[7]{c} \citefield{d}{title}", "abcd"),
        (
            r"\hyphentextcquote{german}{a}{Ja} \cite<e.g.>[p.]{b} \cite{c,*d} \cite{[{x, y}]e}",
            "abcde",
        ),
        (r"\newcite{a} \citeA{b} \citeneeded{why} \bstctlcite{IEEEexample:BSTcontrol}", "ab"),
        ("\\begin{comment}\n\\cite{t}\n\\end{comment} \\cite{A}", "a"),
        (r"\defbibentryset{both}{a, b} \cite{both} \def\two{c,d} \cite{\two}", "abcd"),
        (r"\begin{refsection}[parts/own] \cite{z} \end{refsection} \cite{a}", "za"),
        (r"\subfile{parts/two} \import{parts/}{nested}", "cb"),
        (r"\subfileinclude{parts/two} \putbib[parts/own] \quoted[source=z]{Text}", "cz"),
        (r"\addbibresource[glob]{parts/o*.bib} \newrefsection[x] \cite{z}", "z"),
        (r"\lstinline{i % n} \cite{a} \mintinline{c}|%| \cite{b} \cref{s,t}", "ab"),
        (r"\addbibresource{parts/own} \def\by#1{\cite{li#1Control}} \by{2020}", "li2020Control"),
        (r"\addbibresource{parts/own} \cite{reprint}", "reprint a b"),
        (r"\def\loop{\loop\cite{a}} \loop \input{main}", "a"),
        (r"\ifx a\newcommand{\x}[1]{#1}\else\newcommand{\x}[1]{}\fi \x{\cite{a}}", "a"),
    ],
)
def test_the_commands_of_biblatex_and_of_other_packages(write, body, keys):
    manuscript(write, "")
    write("parts/own.bib", OWN)
    write("parts/nested.tex", r"\input{inner}")
    main = write("main.tex", "\\addbibresource[label=x]{refs.bib}\n" + body)
    assert read(main) == (" ".join(keys) if keys.isalpha() else keys, [])


def test_mentions_count_beside_citations_but_not_in_comments(write):
    write("more.tex", "\n% arXiv:2401.00009\nSee \\href{https://arxiv.org/abs/2401.00001}{it}.")
    main = write("main.tex", r"\cite{a} is arXiv:2401.90010. \input{more} \bibliography{refs}")
    entries = read_watchlist([], [main]).entries
    assert [(entry.key, Path(entry.file).name, entry.line) for entry in entries] == [
        ("a", "refs.bib", 1),
        ("arXiv:2401.00001", "more.tex", 3),
    ]


def test_a_bibliography_may_stand_in_the_manuscript(write):
    written = "\\cite{x}\n\\begin{thebibliography}{9}\n\\bibitem{x} arXiv:2401.00001\n%\\bibitem{y}"
    assert read(write("main.tex", written)) == ("x", [])
    embedded = "\n\\begin{filecontents*}{\\jobname.bib}\n@misc{x, eprint={2401.00001}}\n"
    main = write("main.tex", embedded + r"\end{filecontents*} \cite{x} \bibliography{\jobname}")
    [entry] = read_watchlist([], [main]).entries
    assert (entry.key, Path(entry.file).name, entry.line) == ("x", "main.tex", 3)


def test_bib_files_work_together_as_in_bibtex_and_biber(write, tmp_path, monkeypatch):
    write("lab/strings.bib", '@string{pre = "arXiv:"}')
    write(
        "own.bib",
        '@misc{own, ids={old}, journal=pre # "2401.00001"}\n@inbook{part, crossref={b}}\n'
        "@misc{uncited, year=2024 eprint={2401.00002}}\n"
        "@misc{other, year=2024}\nmisc{disabled,\n eprint={2401.00003}}",
    )
    monkeypatch.setenv("BIBINPUTS", str(tmp_path / "lab"))
    main = write("main.tex", r"\cite{old,part,own} \bibliography{IEEEabrv,strings, own.bib,refs}")
    watchlist = read_watchlist([], [main])
    assert [(entry.key, str(entry.identifier)) for entry in watchlist.entries] == [
        *(("own", "arXiv:2401.00001"), ("part", "None"), ("b", "arXiv:2401.90011"))
    ]
    assert watchlist.broken == []
    assert len(read(write("main.tex", r"\nocite{*} \bibliography{own}"))[1]) == 2


@pytest.mark.parametrize(
    ("text", "keys", "failure"),
    [
        ("\\cite{a}\n\\cite{z}", "a z", "main.tex:2: 'z' is cited, but no bibliography"),
        (r"\cite{a} \input{lost}", "a", "main.tex:1: 'lost' is no file"),
        (r"\cite{a} \addbibresource{lost.bib}", "a", "main.tex:1: 'lost.bib' is no .bib file"),
        (r"\cite{a} \bibliography{scan.pdf}", "a", "main.tex:1: 'scan.pdf' is no .bib file"),
        (r"\cite{a} \input{scan.pdf}", "a", "scan.pdf is a PDF"),
        (r"\cite{a} \input{\where/x}", "a", "main.tex:1: only LaTeX can tell which file"),
        (r"\cite{a,\which}", r"a \which", "main.tex:1: only LaTeX can tell which key"),
        (r"\cite{x} \bibliography{cut}", "x", "cut.bib:1: the entry at '@misc{x"),
        (r"\cite{y} \bibliography{stray}", "y", "stray.bib:2: the entry at 'eprint"),
        ("", "", "main.tex: the file names no paper"),
    ],
)
def test_what_cannot_be_followed_is_a_failure(write, text, keys, failure):
    write("scan.pdf", "%PDF-1.5")
    write("cut.bib", "@misc{x, title={T")
    write("stray.bib", "@misc{y, title={T}},\n eprint={2401.00001}}")
    found, [message] = read(write("main.tex", text + r"\bibliography{refs}"))
    assert (found, failure in message) == (keys, True)


def test_a_chapter_fails_unless_another_list_has_what_it_cites(write, tmp_path):
    chapter = write("chapter.tex", r"\cite{a} and arXiv:2401.00001")
    assert "chapter.tex:1: 'a' is cited, but no bibliography" in read(chapter)[1][0]
    assert read(chapter, tmp_path / "refs.bib")[1] == []


@pytest.mark.parametrize(
    "text",
    [
        r"\cite{" * 20_000 + "}" * 20_000,
        r"\def\x#1{\cite{" + "#1" * 90_000 + "}}" + "".join(rf"\x{{{n}}}" for n in range(999)),
        r"\def\x{" + r"\x" * 400 + "}" + r"\cite{\x}" * 1000,
    ],
    ids=["nested braces", "an argument", "a key"],
)
def test_a_manuscript_that_would_take_for_ever_is_refused(write, text):
    assert "take too long to follow" in read(write("main.tex", text))[1][0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "main.tex",
            "".join(
                f"\\begin{{filecontents}}{{{n}}}\n\\end{{filecontents}}" + "\n" * 20
                for n in range(2000)
            ),
        ),
        ("main.bcf", "<bcf:datasource>big.bib</bcf:datasource>\n" * 300 + "</bcf:controlfile>"),
    ],
    ids=["many files written out", "one file named often"],
)
def test_memory_grows_only_with_the_size_of_the_files(write, monkeypatch, name, text):
    monkeypatch.setattr("pith_mirror.lists.files.READING_LIST_BYTES", 1_000_000)
    write("big.bib", BIB * 100)
    read(write("first.tex", r"\cite{a} \bibliography{refs}"))  # This imports the readers.
    path = write(name, text)
    tracemalloc.start()
    read(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000


def test_only_the_cited_entries_of_a_bibliography_are_parsed(write, monkeypatch):
    parsed, entry_of = [], bibtex.entry_of
    monkeypatch.setattr(
        bibtex, "entry_of", lambda *fields, **at: parsed.append(at) or entry_of(*fields, **at)
    )
    assert read(write("main.tex", r"\cite{c,k} \bibliography{refs}")) == ("c k", [])
    assert parsed == [{"key": "c", "line": 3}, {"key": "k", "line": 11}]


def test_a_bbl_file_stands_in_for_a_bib_file_that_is_not_there(write):
    write("main.bbl", "\\bibitem{a} A.\n\\bibitem{x} arXiv:2401.00001")
    write("bu1.bbl", r"\bibitem{y} arXiv:2401.00002")
    write("other.bbl", r"\bibitem{other} arXiv:2401.00003")
    write("other.tex", "")
    assert read(write("main.tex", r"\cite{a,x} \bibliography{refs,lost}")) == ("a x y", [])
    assert read(write("main.tex", r"\cite{a} \bibliography{refs}")) == ("a", [])
    assert "'z' is cited" in read(write("main.tex", r"\cite{z} \bibliography{lost}"))[1][0]


def test_an_aux_file_brings_those_of_its_other_bibliographies(write):
    write("bu1.aux", r"\citation{b} \bibdata{refs}")
    write("slides.aux", r"\citation{t} \bibdata{refs}")
    write("slides.log", "")
    assert read(write("main.aux", r"\citation{a} \bibdata{refs} \bibcite{s}{1}")) == ("a b", [])


@pytest.mark.parametrize(
    ("name", "text", "keys"),
    [
        ("a.md", "---\nbibliography: refs.bib\n---\n[see @a; -@b], @c. s@t <!-- @s -->", "a b c"),
        ("a.Rmd", "---\nbibliography:\n - 'refs.bib' # ours\n - own.bib\n---\n@{z} [@a]", "z a"),
        ("a.md", "---\nbibliography: [own.bib]\nnocite: '@*'\n---", "z li2020Control reprint data"),
        ("book/a.qmd", "[@a] [@fig-one] [@me](me.html)\n{{< include _part.qmd >}}", "a b"),
        ("a.typ", '@a[p. 3] #cite(<b>)\n// @t\n#include "part.typ"', "a b c"),
    ],
)
def test_markdown_quarto_and_typst_cite_from_the_bibliography_they_name(write, name, text, keys):
    write("own.bib", OWN)
    write("_quarto.yml", "project:\n  type: book\nbibliography: refs.bib")
    write("book/_part.qmd", "@b")
    write("part.typ", '@c @figure #bibliography(("refs.bib",), style: "ieee")')
    for saved in (text, "\ufeff\r\n" + text.replace("\n", " \r\n  ")):
        assert read(write(name, saved + "\narXiv:2401.00009")) == (f"{keys} arXiv:2401.00009", [])


def test_a_link_does_not_make_up_for_a_bibliography_that_cannot_be_read(write):
    paper = "---\nbibliography: {}\n---\n[@z] arXiv:2401.00001"
    assert "'z' is cited" in read(write("a.md", paper.format("refs.bib")))[1][0]
    assert "'refs.json' is no .bib file" in read(write("a.md", paper.format("refs.json")))[1][0]


BCF = """<?xml version="1.0" encoding="UTF-8"?>
<bcf:controlfile version="3.9" xmlns:bcf="https://sourceforge.net/projects/biblatex">
  <bcf:bibdata section="0">
    <bcf:datasource type="file" datatype="bibtex" glob="false">refs.bib</bcf:datasource>
  </bcf:bibdata>
  <bcf:section number="0">
    <bcf:citekey order="1" intorder="1">b</bcf:citekey>
    <bcf:citekey type="set" members="c,d">both</bcf:citekey>
    <bcf:citekey order="2" intorder="1">both</bcf:citekey>
    <bcf:citekey order="3" intorder="1" nocite="1">a</bcf:citekey>
  </bcf:section>
</bcf:controlfile>
"""


def test_biblatex_s_control_file_also_in_a_build_folder(write):
    assert read(write("build/main.bcf", BCF)) == ("b c d a", [])
    assert read(write("build/main.aux", r"\abx@aux@cite{0}{b}")) == ("b c d a", [])
    assert "is not whole" in read(write("main.bcf", BCF[:300]))[1][0]
    assert "'lost.bib' is no .bib" in read(write("main.bcf", BCF.replace("refs", "lost")))[1][0]


def test_an_aux_file_passes_nothing_that_it_cannot_show(write):
    control = r"\citation{biblatex-control,REVTEX42Control} \bibdata{main-blx,refs}"
    assert read(write("main.aux", control + r"\citation{a}")) == ("a", [])
    assert "cites nothing" in read(write("main.aux", control))[1][0]
    assert "'part.aux' is no file" in read(write("main.aux", control + r"\@input{part.aux}"))[1][0]
    assert "names no .bib" in read(write("main.aux", r"\citation{a} \bibcite{a}{1}"))[1][0]


def test_a_file_in_the_folder_above_counts_only_if_latex_must_have_run_there(write):
    assert (
        "'refs' is no .bib" in read(write("paper/main.tex", r"\cite{a}\bibliography{refs}"))[1][0]
    )
    write("paper/own.bib", BIB)
    assert read(write("paper/main.tex", r"\cite{a}\bibliography{paper/own}")) == ("a", [])
