"""What enters the log, and what is kept out of it."""

import json
import shutil
from dataclasses import replace

import pytest
from pith_mirror.catalog.scan import open_catalog
from pith_mirror.config.project import load_config
from pith_mirror.errors import MirrorError
from pith_mirror.history import files as history_files
from pith_mirror.history.recording import record_changes
from pith_mirror.system.cache import write_memo
from pith_mirror.system.progress import Progress

from ..support.history import (
    FINDING,
    LATER,
    PAPER,
    PAPERS,
    corrected,
    log_lines,
    seal,
    synthetic_lines,
    with_findings,
)
from ..support.project import modification_times, tree
from ..support.signer import SIGNER, Signer

NEW_KEY = Signer("new-key")
PLAIN, RECEIPT = SIGNER.bundle(), SIGNER.record()
FLAGGED = with_findings(PAPER, FINDING)


def later(paper=PAPER, **changes):
    return SIGNER.bundle(paper, built_at=LATER, **changes)


def with_event(event_type):
    return later(more=[SIGNER.event(PAPER, event_type, {"by": "Author A"})])


UPDATES = {
    "finding": (PLAIN, later(FLAGGED), ["finding-added"]),
    "withdrawal": (
        SIGNER.bundle(FLAGGED),
        later(with_findings(PAPER, FINDING | {"verdict_class": "rescinded"})),
        ["finding-withdrawn"],
    ),
    "one finding for another": (
        SIGNER.bundle(FLAGGED),
        later(with_findings(PAPER, FINDING | {"ref_index": 4})),
        ["finding-added", "finding-withdrawn"],
    ),
    "graver finding": (
        SIGNER.bundle(with_findings(PAPER, FINDING | {"severity": "advisory"})),
        later(FLAGGED),
        ["finding-added"],
    ),
    "correction": (PLAIN, corrected(PAPER), ["correction"]),
    "review": (PLAIN, later(replace(PAPER, headline="It holds.")), ["review"]),
    "attestation": (PLAIN, with_event("author_attestation"), ["attestation"]),
    "proof": (PLAIN, later(proofs=[{"kind": "ots"}]), ["timestamp-proof"]),
    "bundle": (RECEIPT, PLAIN, ["bundle"]),
    "bundle with a finding": (RECEIPT, later(FLAGGED), ["finding-added", "bundle"]),
    "lost event": (corrected(PAPER, "2026-09-01T00:00:00Z"), later(), ["event-lost"]),
    "signed again": (PLAIN, later(), ["re-signed"]),
    "new key": (PLAIN, NEW_KEY.bundle(built_at=LATER), ["re-signed"]),
    "unknown event": (PLAIN, with_event("something_new"), ["other"]),
}
REPLACEMENTS = {
    "correction": (PLAIN, corrected(PAPER), "other"),
    "signed again": (PLAIN, later(), "re-signed"),
    "bundle": (RECEIPT, PLAIN, "bundle"),
    "older": (corrected(PAPER), PLAIN, "older"),
    "back to a receipt": (PLAIN, RECEIPT, "older"),
}


def record(mirror, prune_limit=None, **options):
    """As sync does it."""
    config = load_config(mirror.folder, prune_limit=prune_limit)
    with open_catalog(config, Progress(), lock="exclusive") as catalog:
        return record_changes(catalog, config, **options)


@pytest.mark.parametrize("case", UPDATES)
def test_an_update_says_what_changed(mirror, case):
    before, after, what = UPDATES[case]
    mirror.write("new.json", json.dumps(NEW_KEY.key_object))
    mirror.configure('trust.pith_keys = ["new.json"]')
    mirror.add(before)
    assert [entry[:2] for entry in seal(mirror)] == [(PAPER.suffix, "added")]
    mirror.add(after)
    assert seal(mirror) == [(PAPER.suffix, "updated", *what)]
    assert seal(mirror) == []


@pytest.mark.parametrize("case", REPLACEMENTS)
def test_without_the_edition_before_only_the_log_is_compared(mirror, case):
    before, after, what = REPLACEMENTS[case]
    [path] = mirror.add(before)
    seal(mirror)
    path.unlink()
    mirror.add(after)
    standing = ["correction"] if case == "correction" else []
    assert seal(mirror) == [(PAPER.suffix, "updated", *standing, what)]


def test_entries_of_real_records_hold_the_values_of_the_index(mirror):
    mirror.add_samples()
    entries = mirror.report("history", "seal")["entries"]
    mirror.build()
    listed = mirror.json(mirror.json("mirror/index.json")["shards"][0]["path"])["records"]
    fields = "id", "built_at", "state_sha256", "proofs_sha256"
    assert [entry | {"at": ""} for entry in entries] == [
        {"at": "", "source": f"{r['arxiv_id']}v{r['version']}", "change": "added", "what": []}
        | {field: r[field] for field in fields}
        | {"editions": []}
        for r in listed
    ]
    assert log_lines(mirror) == [json.dumps(e, separators=(",", ":")).encode() for e in entries]


def test_a_removal_gives_its_reason(mirror):
    denied, denied_and_gone, missing, revoked, pruned = PAPERS[:5]
    mirror.write("new.json", json.dumps(NEW_KEY.key_object))
    mirror.configure('trust.pith_keys = ["new.json"]')
    paths = mirror.add(*(NEW_KEY.bundle(p) if p is revoked else SIGNER.bundle(p) for p in PAPERS))
    seal(mirror)
    paths[1].unlink()
    paths[2].unlink()
    mirror.configure(
        f'denylist = ["{denied.number}", "{denied_and_gone.arxiv_id}"]\n'
        f'trust.revoked = ["{NEW_KEY.fingerprint}"]'
    )
    entries = record(mirror, 25, pruned=[pruned.suffix]).entries
    assert {entry.id: entry.what for entry in entries} == {
        denied.suffix: ("denylisted",),
        denied_and_gone.suffix: ("denylisted",),
        missing.suffix: ("missing",),
        revoked.suffix: ("revoked",),
        pruned.suffix: ("pruned",),
    }
    assert list(json.loads(log_lines(mirror)[-1])) == ["at", "id", "source", "change", "what"]
    # A kill before the pruned file was deleted, and a run that then deletes it.
    assert list(record(mirror, pruned=[pruned.suffix]).entries) == []
    paths[4].unlink()
    assert seal(mirror) == []
    mirror.add(SIGNER.bundle(missing))
    assert seal(mirror) == [(missing.suffix, "added")]


def test_an_idle_run_and_a_disabled_history_write_nothing(mirror):
    mirror.add(PLAIN)
    mirror.configure("history.enabled = false")
    assert "history.enabled is false" in mirror.run("history", "seal").stderr
    assert not (mirror.content / "history").exists()
    mirror.configure()
    seal(mirror)
    before = modification_times(mirror.content)
    assert seal(mirror) == []
    shutil.rmtree(mirror.cache)
    assert seal(mirror) == []
    assert modification_times(mirror.content) == before


def test_too_many_missing_records_are_not_recorded(mirror):
    paths = mirror.add(*map(SIGNER.bundle, PAPERS))
    seal(mirror)
    for path in paths[-6:]:
        path.unlink()
    mirror.add(corrected(PAPERS[0]))
    before = tree(mirror.content)
    report = mirror.report("history", "seal", expect=1)
    assert (report["entries"], tree(mirror.content)) == ([], before)
    assert "6 of 12" in report["error"]
    recorded = record(mirror)
    assert [entry.what for entry in recorded.entries] == [("correction",)]
    assert "--prune-limit 100" in recorded.refusal
    assert len(mirror.report("history", "seal", "--prune-limit", 100)["entries"]) == 6


@pytest.mark.parametrize("fate", ["forgotten key", "cut short"])
def test_a_rejected_file_signs_no_removal(mirror, fate):
    mirror.write("new.json", json.dumps(NEW_KEY.key_object))
    paths = mirror.add(NEW_KEY.bundle(), *map(SIGNER.bundle, PAPERS[1:]))
    mirror.run("history", "seal", "--trust-key", "new.json")
    if fate == "cut short":
        paths[0].write_bytes(paths[0].read_bytes()[:40])
    mirror.add(corrected(PAPERS[1]))
    with pytest.raises(MirrorError, match=paths[0].name):
        seal(mirror)
    recorded = record(mirror, 100)
    assert [entry.id for entry in recorded.entries] == [PAPERS[1].suffix]
    assert "a rejected file may hold the record" in recorded.refusal


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_a_line_cut_at_any_byte_is_completed_and_never_read(mirror, keeps_cache):
    mirror.add(PLAIN)
    seal(mirror)
    mirror.add(corrected(PAPER))
    seal(mirror)
    [path] = (mirror.content / "history").glob("*.jsonl")
    first, second = path.read_bytes().splitlines(keepends=True)
    for length in (1, 30, len(second) - 2):
        path.write_bytes(first + second[:length])
        if not keeps_cache:
            shutil.rmtree(mirror.cache)
        assert seal(mirror) == [(PAPER.suffix, "updated", "correction")]
        assert [json.loads(line)["change"] for line in log_lines(mirror)] == ["added", "updated"]
    path.write_bytes(first + second[:-1])
    mirror.add(SIGNER.bundle(PAPERS[1]))
    assert seal(mirror) == [(PAPERS[1].suffix, "added")]
    assert path.read_bytes().startswith(first + second)


@pytest.mark.parametrize("name", ["000000000.jsonl", "log.jsonl"])
def test_files_stay_small_and_in_order(mirror, monkeypatch, name):
    monkeypatch.setattr(history_files, "ENTRIES_PER_FILE", 5)
    mirror.write(f"content/history/{name}", synthetic_lines(0, 3))
    mirror.add(*map(SIGNER.bundle, PAPERS))
    added = [suffix for suffix, _ in seal(mirror)]
    assert [json.loads(line)["id"] for line in log_lines(mirror)[3:]] == added
    files = sorted(mirror.content.glob("history/*.jsonl"))
    assert [len(path.read_bytes().splitlines()) for path in files] == [5, 5, 5]


@pytest.mark.parametrize(
    "line", ["<<<<<<< HEAD", '{"at":"2027', "[]", "\udcff", "x" * 9000], ids=len
)
def test_a_line_that_is_no_entry_is_named_and_nothing_is_added(mirror, line):
    text = f"{synthetic_lines(0, 1)}{line}\n{synthetic_lines(1, 2)}"
    path = mirror.write("content/history/0.jsonl", data := text.encode(errors="surrogateescape"))
    mirror.add(PLAIN)
    with pytest.raises(MirrorError, match=r"0\.jsonl: line 2 is not an entry"):
        seal(mirror)
    assert path.read_bytes() == data


def test_whole_lines_are_never_cut_off_as_half_written(mirror):
    text = synthetic_lines(0, 2).replace("\n", "\r")
    path = mirror.write("content/history/0.jsonl", text)
    mirror.add(PLAIN)
    with pytest.raises(MirrorError, match="line 1 is not an entry"):
        seal(mirror)
    assert path.read_bytes() == text.encode()


def test_tables_that_other_code_filled_are_made_again(mirror):
    mirror.add(SIGNER.bundle())
    seal(mirror)
    with open_catalog(load_config(mirror.folder), Progress(), lock=None) as catalog:
        catalog.db.execute("ALTER TABLE history RENAME COLUMN leaf TO line")
        write_memo(catalog.db, "history code", b"another")
    assert mirror.report("history", "seal")["entries"] == []
    assert mirror.report("status")["log_size"] == 1
