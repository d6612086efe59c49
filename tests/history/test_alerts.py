"""Each finding is told at least once, in words that a person can read."""

import re
import shutil
import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import pytest
from pith_mirror.history import files

from ..support.findings import RESCINDED, STATED, bare, usual
from ..support.history import FINDING, LATER, PAPER, PAPERS, build, corrected, seal, with_findings
from ..support.project import BASE_URL
from ..support.signer import SIGNER, Paper, Signer, encoded, integrity_block

FLAGGED = SIGNER.bundle(with_findings(PAPER, FINDING), built_at=LATER)
LATEST = "2028-01-01T00:00:00Z"
ONLINE = f'base_url = "{BASE_URL}"\n'


def sync(mirror, *documents, **options):
    shutil.rmtree(mirror.folder / "peer", ignore_errors=True)
    (mirror.folder / "peer").mkdir()
    for number, document in enumerate(documents):
        mirror.write(f"peer/{number}.json", encoded(document))
    return mirror.run("sync", "--from", "peer", **options)


@pytest.mark.parametrize("enabled", ["true", "false"])
def test_a_paper_that_arrives_flagged_is_told_once_with_its_title_text_and_link(mirror, enabled):
    mirror.configure(f"{ONLINE}history.enabled = {enabled}")
    bundle = corrected(with_findings(replace(PAPER, title="On $\\alpha$\x1b"), FINDING))
    suffix, result = bundle["pith_number"][-26:], sync(mirror, bundle)
    assert result.stderr.splitlines() == [
        f"arXiv:2401.00001v1 (pith:{suffix[:8]}): added, new finding, correction",
        "  Title: On α\\x1b",
        "  Finding (critical): No DOI [version 1, reference 3]",
        "  Correction: Table 2 was wrong",
        f"  {BASE_URL}pith/{suffix}/",
    ]
    assert f"added: pith:{suffix}  On α" in result.stdout
    assert sync(mirror, bundle).stderr == ""


@pytest.mark.parametrize("fate", ["damaged", "deleted", "revoked"])
def test_a_finding_is_told_though_the_edition_before_cannot_be_read(mirror, fate):
    old_key = Signer("old")
    mirror.write("old.json", encoded(old_key.key_object))
    mirror.configure('trust.pith_keys = ["old.json"]')
    sync(mirror, old_key.bundle())
    [path] = mirror.content.rglob("*.json")
    if fate == "revoked":
        mirror.configure(
            f'trust.pith_keys = ["old.json"]\ntrust.revoked = ["{old_key.fingerprint}"]'
        )
    elif fate == "damaged":
        path.write_bytes(b"{")
    else:
        path.unlink()
    assert "Finding (critical): No DOI" in sync(mirror, FLAGGED).stderr


def test_a_finding_outside_the_state_is_told_though_it_overwrote_its_edition(mirror):
    [path] = mirror.add(SIGNER.bundle())
    seal(mirror)
    path.write_bytes(encoded(SIGNER.bundle(more=[bare(PAPER, STATED, 10)], built_at=LATER)))
    assert STATED["note"] in mirror.run("history", "seal").stderr


@pytest.mark.parametrize("command", [("sync", "--from", "peer"), ("history", "seal")])
def test_the_next_run_tells_what_one_could_not_print_even_in_a_fresh_checkout(mirror, command):
    sync(mirror, SIGNER.bundle())
    mirror.write("peer/0.json", encoded(FLAGGED))
    with open("/dev/full", "w") as full, mirror.start("sync", "--from", "peer", stderr=full) as run:
        assert run.wait() != 0
    assert "finding-added" in mirror.report("history")["entries"][-1]["what"]
    shutil.rmtree(mirror.cache)
    assert "No DOI" in mirror.run(*command).stderr
    assert mirror.run(*command).stderr == ""


def test_a_run_that_ends_between_the_append_and_the_checkpoint_loses_no_alert(mirror, monkeypatch):
    def append_and_fill_the_disk(*arguments, **options):
        append(*arguments, **options)
        raise OSError(28, "No space left on device")

    append = files.append
    with monkeypatch.context() as patch:
        patch.setattr(files, "append", append_and_fill_the_disk)
        assert "No DOI" not in sync(mirror, FLAGGED, expect=1).stderr
    mirror.write("content/broken.json", "{")
    assert "No DOI" in mirror.run("history", "seal", expect=1).stderr


@pytest.mark.parametrize(
    ("told", "is_told_again"), [(None, False), ("\ufeff 1\r\n", False), ("?", True)]
)
def test_a_count_that_is_absent_means_all_and_one_in_doubt_none(mirror, told, is_told_again):
    sync(mirror, FLAGGED)
    (mirror.content / "history/told").unlink()
    if told:
        mirror.write("content/history/told", told)
    assert ("No DOI" in mirror.run("history", "seal").stderr) == is_told_again


def _with_runs(*runs):
    block = integrity_block([]) | {"detectors_run": [{"name": n, "status": s} for n, s in runs]}
    return SIGNER.bundle(Paper(blocks={"integrity": block}), built_at=LATEST)


@pytest.mark.parametrize(
    ("after", "what"),
    [
        (_with_runs(("doi_compliance", "completed"), ("other", "failed")), "finding-withdrawn"),
        (_with_runs(("doi_compliance", "failed"), ("other", "completed")), "finding-unlisted"),
        (_with_runs(), "finding-unlisted"),
        (
            SIGNER.bundle(more=[usual(PAPER, FINDING | RESCINDED, 9)], built_at=LATEST),
            "finding-withdrawn",
        ),
    ],
)
def test_a_finding_is_withdrawn_only_on_piths_word(mirror, after, what):
    sync(mirror, FLAGGED)
    assert "Former finding (critical): No DOI" in sync(mirror, after).stderr
    assert mirror.report("history")["entries"][-1]["what"] == [what]


def test_a_replaced_snapshot_is_no_reason_for_mail(mirror):
    sync(mirror, SIGNER.bundle())
    result = sync(mirror, SIGNER.bundle(replace(PAPER, headline="New."), built_at=LATER))
    assert (result.stderr, "replaces its graph snapshot" in result.stdout) == ("", True)


def test_many_alerts_put_the_watched_first_and_are_counted_in_mail_and_on_the_page(mirror):
    papers = [with_findings(Paper(f"2402.{n:05}"), FINDING) for n in range(1, 54)]
    watched = max(papers, key=lambda paper: paper.suffix)
    mirror.write("watch.txt", watched.arxiv_id)
    mirror.configure('sync.watchlists = ["absent.bib", "watch.txt"]')
    mirror.add(*map(SIGNER.bundle, papers))
    mail = mirror.run("history", "seal").stderr
    assert (mail.startswith(f"arXiv:{watched.arxiv_id}v1"), mail.count("No DOI")) == (True, 20)
    command = mail.partition("... and 33 more alerts, which `pith-mirror ")[2].partition("`")[0]
    assert mirror.run(*command.split()).stdout.count("new finding") == 53
    build(mirror)
    page = mirror.text("status/changes/index.html")
    assert "the latest 50 of 53 alerts" in page
    assert 'href="../../browse/findings/"' in page


def test_page_and_feed_show_the_text_of_each_alert_until_a_takedown(mirror):
    second = FINDING | {"ref_index": 4, "note": "<b>Second</b>"}
    mirror.configure(ONLINE)
    for year, findings in enumerate(([FINDING], [FINDING, second], [FINDING]), 2027):
        sync(mirror, SIGNER.bundle(with_findings(PAPER, *findings), built_at=f"{year}{LATER[4:]}"))
    build(mirror)
    entries = ElementTree.fromstring(mirror.text("mirror/changes.xml")).findall("{*}entry")
    terms = [entry.find("{*}category").get("term") for entry in entries]
    assert terms == ["finding-withdrawn", "finding-added", "finding-added"]
    assert ["<b>Second</b>" in entry.findtext("{*}summary") for entry in entries] == [1, 1, 0]
    page = mirror.text("status/changes/index.html")
    assert (
        page.count("news good"),
        len(re.findall("news (bad|caution)", page)),
        "<b>Second" in page,
    ) == (2, 4, False)
    mirror.configure(f'{ONLINE}denylist = ["{PAPER.arxiv_id}"]')
    build(mirror)
    assert "Second" not in mirror.text("status/changes/index.html") + mirror.text(
        "mirror/changes.xml"
    )


def test_history_takes_a_collection_and_an_age(mirror):
    other_field = replace(PAPERS[2], categories=("math.CO",))
    [removed, *_] = mirror.add(*map(SIGNER.bundle, (*PAPERS[:2], other_field)))
    mirror.write("ours.txt", PAPERS[0].arxiv_id)
    mirror.configure('[[collection]]\nname = "Ours"\nwatchlist = "ours.txt"\ncategories = ["math"]')
    seal(mirror)
    removed.unlink()
    seal(mirror)
    entries = mirror.report("history", "--collection", "ours", "--since", "7D")["entries"]
    assert sorted(e["id"] for e in entries) == sorted([PAPERS[0].suffix] * 2 + [other_field.suffix])
    log = mirror.content / "history/000000000.jsonl"
    log.write_text(log.read_text().replace('"at":"20', '"at":"19', 1))
    assert len(mirror.report("history", "--since", "7d")["entries"]) == 3


def test_verbose_names_each_request_and_each_reason_to_rebuild(mirror, upstream):
    upstream.add(SIGNER.bundle())
    build(upstream)
    said = mirror.run("sync", "--from", upstream.host.url, "--verbose").stderr
    assert all(f"GET {upstream.host.url}{route}" in said for route in upstream.host.requests)
    mirror.run("build")
    (mirror.site / f"pith/{PAPER.suffix}/index.html").unlink()
    said = mirror.run("build", "--verbose").stderr
    assert "Rebuilding records '2401.00001': a file of it was edited or deleted" in said
    assert "Rebuilding" not in mirror.run("build", "--output", "other").stderr
