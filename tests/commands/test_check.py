"""`check`, against a host with Pith's routes, a mirror and a folder."""

import asyncio
import json
import subprocess
from dataclasses import replace

import pith_mirror
import pytest
from pith_mirror.catalog import scan

from ..support import field
from ..support.arxiv import arxiv_service, snapshot_line, snapshot_of
from ..support.field import CLEAN, CORRECTED, FLAGGED, RECEIPT, SECOND_VERSION, UNCHECKED, checked
from ..support.project import COMMAND, SAMPLES, modification_times, tree
from ..support.signer import SIGNER, Paper, Signer, encoded, integrity_block
from ..support.syncing import act_as_pith, integrity_route, offer, publish, route_of

ADVISED = checked(6, "advisory")
CORRECTION = {"statement": "A sign was wrong."}
DOCUMENTS = (
    *map(SIGNER.bundle, (UNCHECKED, CLEAN, SECOND_VERSION, FLAGGED, ADVISED)),
    SIGNER.bundle(CORRECTED, [SIGNER.event(CORRECTED, "correction", CORRECTION)]),
    SIGNER.record(RECEIPT),
)
BIB = """@book{book, title = {A book}}
@misc{corrected, eprint = {2401.00004}}
@misc{flagged, eprint = {2401.00003}}
@misc{newest, eprint = {2401.00002}}
@misc{first, eprint = {2401.00002v1}}
@misc{unchecked, eprint = {2401.00001}}
@misc{receipt, eprint = {2401.00005}}
@misc{absent, eprint = {2401.09999}}
@misc{again, eprint = {2401.00003}}
"""


@pytest.fixture
def check(mirror, upstream):
    act_as_pith(upstream, *DOCUMENTS)
    mirror.write("refs.bib", BIB)

    def run(*arguments, **options):
        upstream.host.requests.clear()
        return mirror.report("check", "--from", upstream.host.url, *arguments, **options)

    return run


def statuses(report):
    return {entry["key"]: entry["status"] for entry in report["entries"]}


@pytest.mark.parametrize("serve", [act_as_pith, offer])
def test_each_entry_has_its_status_in_the_order_of_the_list(mirror, upstream, check, serve):
    upstream.host.overrides.clear()
    serve(upstream, *DOCUMENTS)
    report = check("refs.bib", ADVISED.number, expect=1)
    assert list(statuses(report).items()) == [
        *(("book", "no-identifier"), ("corrected", "not-checked"), ("flagged", "findings")),
        *(("newest", "clean"), ("first", "clean"), ("unchecked", "not-checked")),
        *(("receipt", "not-checked"), ("absent", "absent"), ("again", "findings")),
        (ADVISED.number, "findings"),
    ]
    _, corrected, flagged, newest, first, *_ = report["entries"]
    assert (newest["record"]["version"], first["record"]["version"]) == (2, 1)
    assert (corrected["corrections"], report["failures"]) == ([CORRECTION], [])
    finding = {"severity": "critical", "detector": "doi_compliance", "note": "A note."}
    finding |= {"version": 1, "ref_index": 1, "excerpt": None}
    assert flagged["findings"][1] == finding

    mirror.add(SIGNER.bundle(FLAGGED))
    assert flagged["record"] == json.loads(mirror.run("list", "--format", "jsonl").stdout)
    from_python = pith_mirror.check(
        [mirror.folder / "refs.bib", ADVISED.number],
        project=mirror.folder,
        sources=upstream.host.url,
    )
    assert {entry.key: entry.status for entry in from_python.entries} == statuses(report)
    assert from_python.entries[2].findings[1]._asdict() == finding


def test_a_program_can_check_from_its_own_event_loop(tmp_path):
    async def cell():
        return pith_mirror.check("2402.13499", project=tmp_path, sources=SAMPLES)

    assert asyncio.run(cell()).entries[0].record.verdict == "verified"


def test_the_report_leads_with_what_is_flagged(mirror, upstream, check):
    result = mirror.run("check", "refs.bib", "--from", upstream.host.url, expect=1)
    assert result.stderr == ""
    assert result.stdout.startswith(
        "flagged: Paper 3\n"
        "  Finding (advisory, doi_compliance): A note. [version 1, reference 0]\n"
        "  Finding (critical, doi_compliance): A note. [version 1, reference 1]\n"
        "  Finding (advisory, doi_compliance): A note. [version 1, reference 2]\n"
        f"  arXiv:2401.00003v1  https://pith.science/pith/{FLAGGED.suffix}\n"
        "  refs.bib:3\n"
    )
    assert "corrected: Paper 4\n  Correction: A sign was wrong.\n" in result.stdout
    assert result.stdout.endswith(
        "Pith has a record or a finding for 7 of 9 entries:\n"
        "     3 flagged or corrected: corrected, flagged, again\n"
        "     2 clean\n"
        "     1 with no signed result: unchecked\n"
        "     1 with only a receipt, which says nothing of findings: receipt\n"
        "     1 absent from every source: absent\n"
        "     1 without an identifier: book\n"
        "Pith has also reviewed 1 of them.\n"
    )


def test_a_bundles_text_cannot_drive_the_terminal(mirror, upstream):
    findings = [{"severity": "critical\x1b[2J", "note": "Bad\x1b[2J\n     9 clean"}]
    act_as_pith(upstream, SIGNER.bundle(Paper(blocks={"integrity": integrity_block(findings)})))
    printed = mirror.run("check", Paper().arxiv_id, "--from", upstream.host.url).stdout
    assert "  Finding (critical\\x1b[2J): Bad\\x1b[2J 9 clean [version 1]\n" in printed


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("2401.00003", 1),
        ("2401.00003 --fail-on never", 0),
        ("2401.00006 2401.00004 2401.09999", 0),
        ("2401.00006 --fail-on any", 1),
        ("2401.00004 --fail-on ANY", 1),
        ("2401.00004 --fail-on any --ignore 2401.00004", 0),
        ("refs.bib --ignore flagged", 1),
        ("refs.bib --ignore Flagged --ignore again", 0),
        ("2401.09999 --fail-on never", 1),
        ("empty.bib --fail-on never", 1),
        ("cut.bib --fail-on never --ignore cut", 1),
        ("books.tex", 0),
        ("books.tex cut.bib --fail-on never", 1),
        ("books.bib", 1),
        ("absent.tex", 1),
        ("draft.tex", 1),
        ("draft.tex --ignore todo", 0),
        ("draft.tex --ignore other.tex:todo", 1),
        ("2401.00002 --from nowhere --fail-on never", 1),
    ],
)
def test_the_exit_code(mirror, check, arguments, code):
    mirror.write("empty.bib", "")
    mirror.write("books.bib", "@book{book, title = {A book}}")
    for name, keys in {"books": "book", "absent": "book,absent", "draft": "first,todo"}.items():
        mirror.write(f"{name}.tex", f"\\cite{{{keys}}} \\bibliography{{refs}}")
    mirror.write("cut.bib", BIB + "@misc{cut, title={x")
    assert check(*arguments.split(), expect=code)["ok"] is (code == 0)


@pytest.mark.parametrize("serve", [act_as_pith, offer])
def test_a_paper_whose_newest_version_is_forged_is_not_clean(upstream, check, serve):
    upstream.host.overrides.clear()
    serve(upstream, *DOCUMENTS)
    upstream.host.overrides[route_of(SECOND_VERSION)] = encoded(
        Signer("forger").bundle(SECOND_VERSION)
    )
    items = "2401.00002", "2401.00002v1", "2401.09999"
    report = check(*items, "--fail-on", "never", "--ignore", items[0], expect=1)
    assert list(statuses(report).values()) == ["failed", "clean", "absent"]
    assert "rejected" in report["failures"][0]["reason"]


def refuse_once(host, route, *answer):
    usual = host.overrides[route]

    def refuse(request):
        host.overrides[route] = usual
        request.answer(*answer)

    host.overrides[route] = refuse


REFUSALS = [(403,), (200, b"<!DOCTYPE html><title>Just a moment...</title>")]
RESOLVER = f"api/pith-number/resolve?arxiv={FLAGGED.arxiv_id}&json=true"


@pytest.mark.parametrize("answer", REFUSALS)
@pytest.mark.parametrize("route", [RESOLVER, route_of(FLAGGED)])
def test_a_refusal_by_a_host_that_can_answer_404_is_a_failure(upstream, check, route, answer):
    refuse_once(upstream.host, route, *answer)
    report = check(FLAGGED.arxiv_id, CLEAN.arxiv_id, expect=1)
    assert list(statuses(report).values()) == ["failed", "clean"]


def test_a_refusal_fails_even_if_the_first_404_comes_later(mirror, upstream, check):
    mirror.configure("sync.concurrency = 1")
    upstream.host.overrides["mirror/index.json"] = lambda request: request.answer(403)
    refuse_once(upstream.host, RESOLVER, 403)
    report = check(FLAGGED.arxiv_id, CLEAN.arxiv_id, "2401.09999", expect=1)
    assert list(statuses(report).values()) == ["failed", "clean", "absent"]


def test_a_record_that_the_resolver_names_must_be_served(upstream, check):
    del upstream.host.overrides[route_of(FLAGGED)]
    report = check(FLAGGED.arxiv_id, CLEAN.arxiv_id, expect=1)
    assert list(statuses(report).values()) == ["failed", "clean"]
    assert f"names pith:{FLAGGED.suffix}" in report["failures"][0]["reason"]


@pytest.mark.parametrize(
    ("second_version", "expected"),
    [
        (encoded(Signer("forger").bundle(SECOND_VERSION)), ["clean", "not-checked", "absent"]),
        # What is left of this one does not show which paper it was.
        (encoded(SIGNER.bundle(SECOND_VERSION))[:500], ["clean", "failed", "failed"]),
    ],
    ids=["forged", "cut short"],
)
def test_a_rejected_file_in_a_folder_may_be_a_later_version(mirror, second_version, expected):
    mirror.add(SIGNER.bundle(CLEAN), SIGNER.bundle(UNCHECKED))
    mirror.write("content/second.json", second_version)
    items = "2401.00002", "2401.00002v2", "2401.00002v1", "2401.00001", "2401.09999"
    report = mirror.report("check", *items, "--from", "content", expect=1)
    assert list(statuses(report).values()) == ["failed", "failed", *expected]


def test_a_missing_shard_may_hold_a_later_version(upstream, check, monkeypatch):
    monkeypatch.setattr("pith_mirror.format.index.prefix_length", lambda _: 4)
    upstream.host.overrides.clear()
    offer(upstream, SIGNER.bundle(CLEAN), SIGNER.bundle(SECOND_VERSION))
    shards = {s["prefix"]: s["path"] for s in upstream.json("mirror/index.json")["shards"]}
    (upstream.site / shards[SECOND_VERSION.suffix[:4]]).unlink()
    report = check("2401.00002", "2401.00002v1", expect=1)
    assert list(statuses(report).values()) == ["failed", "clean"]


def test_a_paper_is_not_called_absent_from_a_source_that_failed(check):
    assert statuses(check("2401.09999", "--from", "nowhere", expect=1)) == {"2401.09999": "failed"}


def test_a_paper_takes_three_requests_whatever_versions_the_host_lacks(mirror, upstream, check):
    resolver = f"api/pith-number/resolve?arxiv={FLAGGED.arxiv_id}&json=true"
    upstream.host.overrides[resolver] = encoded({"pith_number": FLAGGED.number})
    mirror.write("arxiv.json", snapshot_line(replace(FLAGGED, version=5)))
    for more in ((), ("--arxiv", "arxiv.json")):
        check(FLAGGED.arxiv_id, *more, expect=1)
        asked = [resolver, route_of(FLAGGED), integrity_route(FLAGGED.arxiv_id)]
        assert upstream.host.requests == ["mirror/index.json", *asked]


def test_arxiv_stands_in_for_a_resolver_and_no_list_is_read(upstream, check):
    upstream.host.overrides.clear()
    publish(upstream, CLEAN)
    with arxiv_service() as arxiv:
        arxiv.add(SECOND_VERSION)
        assert statuses(check("2401.00002", "--arxiv", arxiv.url)) == {"2401.00002": "clean"}
    assert [query["verb"] for query in arxiv.queries] == ["GetRecord"]


def test_a_project_lends_its_sources_and_metadata_and_is_left_alone(mirror, upstream):
    publish(upstream, UNCHECKED, CLEAN)
    mirror.write("content/arxiv/mine.jsonl", snapshot_of([UNCHECKED, CLEAN]))
    mirror.write("content/arxiv/doi.jsonl", snapshot_line(CLEAN, doi="10.1000/Clean"))
    mirror.configure(
        f'denylist = ["2401.00001"]\n[sync]\nsources = ["{upstream.host.url}"]\nbudget = 1\n'
        'categories = ["hep-th"]\nwatchlists = ["unwritten.txt"]'
    )
    before = tree(mirror.folder), modification_times(mirror.folder)
    report = mirror.report("check", "2401.00001", "doi:10.1000/clean")
    assert statuses(report) == {"2401.00001": "not-checked", "doi:10.1000/clean": "clean"}
    assert (tree(mirror.folder), modification_times(mirror.folder)) == before


def test_the_content_folder_is_a_source_and_the_real_records_need_no_project(mirror):
    field.fill(mirror)
    report = mirror.report("check", "ours.bib", "--from", "content", expect=1)
    assert statuses(report)["flagged:2024"] == "findings"
    (mirror.folder / "mirror.toml").unlink()
    [entry] = mirror.report("check", "2402.13499", "--from", SAMPLES)["entries"]
    assert entry["record"]["verdict"] == "verified"


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("chapters", "'chapters' is a folder with no manuscript"),
        ("content", "'content' is a folder"),
        ("references", "no source has such a Pith Number"),
        ("references.json", "no source has such a Pith Number"),
        ("chapter2/intro.tex", "no source has such a Pith Number"),
    ],
)
def test_an_empty_folder_or_a_mistyped_file_is_wrong_usage(mirror, check, word, message):
    (mirror.folder / "chapters").mkdir()
    assert message in check("2401.00002", word, expect=2)["error"]


def test_a_number_may_be_all_letters_or_absent(upstream, check):
    papers = (field.numbered(9, title=f"Paper {n}") for n in range(99))
    lettered = next(paper for paper in papers if paper.suffix[:8].isalpha())
    act_as_pith(upstream, SIGNER.bundle(lettered))
    report = check(lettered.suffix[:8].lower(), "pith:chapters", "ABCD2345")
    assert list(statuses(report).values()) == ["not-checked", "absent", "absent"]


def test_text_can_be_piped_in(mirror, upstream, check):
    command = [COMMAND, "check", "-", "--from", upstream.host.url, "--json"]
    text = "References\n\f[1] A. One. A study. arXiv preprint arXiv:2401.\n00003, 2024.\n"
    result = subprocess.run(command, cwd=mirror.folder, input=text.encode(), capture_output=True)
    [entry] = json.loads(result.stdout)["entries"]
    assert (result.returncode, entry["status"]) == (1, "findings")
    assert (entry["file"], entry["line"]) == ("-", 2)


@pytest.fixture
def verified(monkeypatch):
    """The files that the scans of any folder verify from now on."""
    files, examine = [], scan.examine_to_rows

    def noting(folder, keyring, file):
        files.append(file[0].decode())
        return examine(folder, keyring, file)

    monkeypatch.setattr(scan, "examine_to_rows", noting)
    return files


def test_of_the_projects_content_only_what_changed_is_verified_again(mirror, verified):
    mirror.add(*map(SIGNER.bundle, (UNCHECKED, CLEAN, FLAGGED)))
    mirror.configure(f'denylist = ["{FLAGGED.arxiv_id}"]')
    mirror.run("list")
    [added] = mirror.add(SIGNER.bundle(ADVISED))
    before = tree(mirror.folder)
    verified.clear()
    typed = "check", FLAGGED.arxiv_id, ADVISED.arxiv_id, "--from", "content"
    assert set(statuses(mirror.report(*typed, expect=1)).values()) == {"findings"}
    assert (verified, tree(mirror.folder)) == ([added.name], before)

    (mirror.cache / "catalog.sqlite").write_bytes(b"Damaged")
    verified.clear()
    assert set(statuses(mirror.report(*typed, expect=1)).values()) == {"findings"}
    assert len(verified) == 4


def test_a_built_site_is_read_by_its_index_and_what_it_gives_is_verified(
    mirror, upstream, verified
):
    offer(upstream, *DOCUMENTS)
    verified.clear()
    (upstream.site / route_of(ADVISED)).write_bytes(encoded(Signer("forger").bundle(ADVISED)))
    typed = "check", "--from", upstream.site, "--fail-on", "never"
    report = mirror.report(*typed, FLAGGED.arxiv_id, "2401.09999")
    assert (list(statuses(report).values()), verified) == (["findings", "absent"], [])
    assert statuses(mirror.report(*typed, "2401.00006", expect=1)) == {"2401.00006": "failed"}
    (upstream.site / "mirror/index.json").write_text("{")
    assert statuses(mirror.report(*typed, "2401.00003", expect=1)) == {"2401.00003": "failed"}
