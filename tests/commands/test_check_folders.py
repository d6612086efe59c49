"""`check` of a folder of submissions, each of which is someone else's text."""

import json

import pytest

from ..support.field import CLEAN, FLAGGED
from ..support.signer import SIGNER
from ..support.syncing import act_as_pith

BIB = "@misc{good, eprint={2401.00002}}\n@misc{bad, eprint={2401.00003}}\n@book{book, year=1}"


def document(body, kind="article"):
    return f"\\documentclass{{{kind}}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def citing(keys):
    return document(f"\\cite{{{keys}}} \\bibliography{{refs}}")


@pytest.fixture
def check(mirror, upstream):
    act_as_pith(upstream, SIGNER.bundle(CLEAN), SIGNER.bundle(FLAGGED))

    def run(files, *arguments, **options):
        for name, text in files.items():
            mirror.write(f"in/{name}", text)
        return mirror.run("check", "--from", upstream.host.url, *arguments, **options)

    return run


def test_each_manuscript_is_found_and_the_table_leads_with_the_flagged_and_the_failed(check):
    files = {
        "a/Paper v2.TEX": "\ufeff" + citing("good").replace("\n", "\r\n  "),
        "a/letter.tex": document("Dear editor"),
        "a/old.tex": "% " + citing("bad").replace("\n", " "),
        "a/__MACOSX/._Paper.tex": "\0",
        "b/paper.pdf": "%PDF-1.5",
        "c/ms.tex": citing("book,typo"),
        "d/source/all.tex": r"\input{head} \begin{document} \subfile{one} \bibliography{../refs}",
        "d/source/head.tex": r"\documentclass{book}",
        "d/source/one.tex": document(r"\cite{bad,good}", "subfiles"),
        "e/paper.qmd": "---\nbibliography: refs.bib\n---\n[@book]",
        "e/README.md": "See arXiv:2401.00003.",
        "f/main.tex": "\0",
        **{f"{name}/refs.bib": BIB for name in "acde"},
    }
    result = check(files, "in", expect=1)
    assert result.stdout.endswith(
        "\nResult            Flagged  At Pith  Entries  Submission\n"
        "critical                1        2        2  in/d/source/all.tex\n"
        "failed                  0        0        2  in/c/ms.tex\n"
        "failed                  0        0        0  in/f/main.tex\n"
        "no manuscript                                in/b\n"
        "nothing flagged         0        1        1  in/a/Paper v2.TEX\n"
        "nothing flagged         0        0        1  in/e/paper.qmd\n"
    )
    assert "Failed: in/c/ms.tex:3 (manuscript): 'typo' is cited" in result.stderr
    report = json.loads(check({}, "in/c", "--ignore", "typo", "--json").stdout)
    assert report["submissions"] == [
        {"folder": "in/c", "manuscript": "in/c/ms.tex", "failed": False}
    ]
    assert "none has an arXiv id" in check({}, "in/e").stdout


@pytest.mark.parametrize(
    "body",
    [
        r"\bibliography{../other/refs}",
        r"\bibliography{link}",
        r"\addbibresource[glob]{../*/*.bib}",
        r"\bibliography{elsewhere}",
        r"\input{../other/notes}",
        r"\input{door/notes}",
        r"\def\input@path{{../other/}} \input{notes}",
    ],
)
def test_a_submission_reads_nothing_outside_its_own_folder(mirror, check, monkeypatch, body):
    other, own = mirror.folder / "in/other", mirror.folder / "in/own"
    for name in ("refs.bib", "elsewhere.bib"):
        mirror.write(f"in/other/{name}", "@misc{secret, eprint={2401.00002}}")
    mirror.write("in/other/notes.tex", r"\bibitem{secret} arXiv:2401.00002")
    mirror.write("in/own/main.tex", document(r"\nocite{*}" + body))
    (own / "link.bib").symlink_to(other / "refs.bib")
    (own / "main.bbl").symlink_to(other / "notes.tex")
    (own / "door").symlink_to(other)
    monkeypatch.setenv("BIBINPUTS", str(other))
    result = check({}, "in", expect=1)
    assert "in this submission's folder" in result.stderr
    assert "secret" not in check({}, "in", "--json", expect=1).stdout
    # Its author may name it, and keep files anywhere.
    assert "secret" in check({}, "in/own/main.tex", "--json").stdout


@pytest.mark.parametrize("name", ["../private/.env", "link"])
def test_no_other_file_is_quoted_as_a_bibliography(mirror, check, name):
    secret = mirror.write("in/private/.env", 'TOKEN="secret"\n@secret')
    mirror.write("in/own/main.tex", document(f"\\nocite{{*}} \\bibliography{{{name}}}"))
    (mirror.folder / "in/own/link.bib").symlink_to(secret)
    result = check({}, "in/own/main.tex", expect=1)
    assert "is no .bib file" in result.stderr
    assert "secret" not in result.stdout + result.stderr
