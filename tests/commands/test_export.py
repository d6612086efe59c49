"""`pith-mirror export`."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from pith_mirror.commands import export

from ..support import field
from ..support.arxiv import snapshot_line
from ..support.cases import STRANGER
from ..support.corpus import reviewed, write_corpus
from ..support.field import CORRECTED, FLAGGED, RECEIPT, numbered
from ..support.findings import FINDING_CASES, LISTED, integrity_file, separate
from ..support.hostile import hostile_documents
from ..support.project import tree
from ..support.released import released_json
from ..support.signer import SIGNER, integrity_block, suffix_of
from ..support.syncing import LATER


def query(mirror, sql, *parameters):
    with closing(sqlite3.connect(mirror.folder / "out.sqlite")) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql, parameters)]


def test_records_are_the_rows_of_list_with_three_more_columns(mirror):
    field.fill(mirror)
    whole = numbered(10, abstract="On $\\alpha$. " + "Long. " * 200)
    mirror.add(SIGNER.bundle(whole), *hostile_documents())
    mirror.write("content/arxiv/a.jsonl", snapshot_line(whole, doi="10.1000/a, 10.1000/b"))
    listed = map(json.loads, mirror.run("list", "--format", "jsonl").stdout.splitlines())
    mirror.run("export", "out.sqlite")
    rows = {row["id"]: row for row in query(mirror, "SELECT * FROM records")}
    more = {}
    for expected in listed:
        row = rows.pop(expected["id"])
        row["categories"] = json.loads(row["categories"])
        assert {name: row.pop(name) for name in expected} == expected
        more[expected["id"]] = row
    assert rows == {}
    assert more[whole.suffix] == {
        "primary_category": "cs.DC",
        "abstract": "On α." + " Long." * 200,
        "publisher_doi": "10.1000/a 10.1000/b",
    }
    assert more[FLAGGED.suffix]["primary_category"] == "math.CO"
    assert more[RECEIPT.suffix]["publisher_doi"] is None


def test_findings_corrections_claims_and_history(mirror):
    field.fill(mirror)
    rescinded = FINDING_CASES["rescinded, usual envelope"].bundle
    mirror.add(rescinded, reviewed(numbered(11), lambda: "Said."))
    mirror.run("history", "seal")
    assert mirror.run("export", "out.sqlite").stdout == "Wrote 8 records to out.sqlite.\n"
    texts = (
        "detector",
        "finding_type",
        "severity",
        "note",
        "audited_at",
        "ref_index",
        "detected_doi",
    )
    assert query(mirror, "SELECT * FROM findings WHERE withdrawn") == [
        {
            "id": suffix_of(rescinded),
            **{name: LISTED[name] for name in texts},
            "withdrawn": 1,
            "version": 1,
        }
    ]
    by_category = """SELECT primary_category AS name, count(*) AS n
        FROM findings JOIN records USING (id) WHERE NOT withdrawn GROUP BY 1"""
    assert query(mirror, by_category) == [{"name": "cs.DC", "n": 1}, {"name": "math.CO", "n": 3}]
    [correction] = query(mirror, "SELECT * FROM corrections WHERE id = ?", CORRECTED.suffix)
    assert json.loads(correction["payload"]) == {"statement": "A sign was wrong."}
    claim = {"kind": "result", "text": "Said.", "status": "machine_extracted"}
    assert query(mirror, "SELECT kind, text, status FROM claims") == [claim] * 2
    log = (mirror.content / "history/000000000.jsonl").read_text().splitlines()
    for row, entry in zip(
        query(mirror, "SELECT * FROM history"), map(json.loads, log), strict=True
    ):
        row |= {name: json.loads(row[name]) for name in entry if isinstance(entry[name], list)}
        assert row == dict.fromkeys(row) | entry


def test_what_a_build_would_not_publish_is_left_out(mirror, monkeypatch):
    monkeypatch.setattr(export, "_RECORDS_PER_TASK", 2)
    write_corpus(mirror.content, range(7))
    mirror.add(SIGNER.bundle(FLAGGED), STRANGER.bundle(numbered(9)))
    mirror.configure(f'denylist = ["{FLAGGED.arxiv_id}"]')
    assert "Left out" in mirror.run("export", "out.sqlite").stderr
    assert len(query(mirror, "SELECT id FROM records")) == 7
    assert query(mirror, "SELECT * FROM findings WHERE id = ?", FLAGGED.suffix) == []


def test_a_failed_export_leaves_the_last_one(mirror):
    mirror.add(SIGNER.bundle(FLAGGED))
    mirror.run("export", "out.sqlite")
    before = sorted(mirror.folder.iterdir())
    mirror.add(SIGNER.bundle(CORRECTED))
    damaged = mirror.write("content/history/000000000.jsonl", "{}\n")
    assert "is not an entry" in mirror.run("export", "out.sqlite", expect=1).stderr
    assert sorted(mirror.folder.iterdir()) == before
    assert len(query(mirror, "SELECT id FROM records")) == 1
    damaged.unlink()
    mirror.run("export", "out.sqlite")
    assert len(query(mirror, "SELECT id FROM records")) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mirror.toml", "no SQLite file"),
        ("content", "no SQLite file"),
        ("a/b", "does not exist"),
        ("zotero.sqlite", "other tables"),
        ("annotated.sqlite", "other tables"),
        ("x.csv", "Name it x.sqlite"),
        ("x.XLSX", "Name it x.sqlite"),
    ],
)
def test_it_replaces_nothing_but_an_export_and_takes_no_misleading_name(mirror, name, message):
    mirror.add(SIGNER.bundle(FLAGGED))
    mirror.run("export", "annotated.sqlite")
    for database in ("zotero.sqlite", "annotated.sqlite"):
        with closing(sqlite3.connect(mirror.folder / database)) as db:
            db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    before = tree(mirror.folder)
    assert message in mirror.run("export", name, expect=2).stderr
    assert tree(mirror.folder) == before


def test_an_export_of_an_earlier_release_is_replaced(mirror):
    mirror.add(SIGNER.bundle(FLAGGED))
    with closing(sqlite3.connect(mirror.folder / "out.sqlite")) as db:
        for table, columns in released_json("1.2", "interface.json")["export"].items():
            db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    mirror.run("export", "out.sqlite")
    assert [row["ref_index"] for row in query(mirror, "SELECT * FROM findings")] == [0, 1, 2]


def test_nothing_of_an_earlier_or_a_killed_export_outlives_the_next(mirror):
    mirror.add(SIGNER.bundle(FLAGGED))
    mirror.run("export", "out.sqlite")
    before, log = sorted(mirror.folder.iterdir()), mirror.folder / "out.sqlite-wal"
    with closing(sqlite3.connect(mirror.folder / "out.sqlite")) as db:
        db.executescript("PRAGMA journal_mode = WAL; DELETE FROM records")
        shutil.copy(log, mirror.cache / "log")
    shutil.move(mirror.cache / "log", log)  # As a reader that was killed leaves it.
    mirror.write(".pith-export/whole", "Half of a database")
    mirror.add(SIGNER.bundle(CORRECTED))
    mirror.run("export", "out.sqlite")
    assert sorted(mirror.folder.iterdir()) == before
    assert len(query(mirror, "SELECT id FROM records")) == 2


@pytest.mark.parametrize(("now_listed", "rows"), [([], [1]), ([LISTED], [0]), (None, [])])
def test_a_finding_that_pith_has_since_cleared_stays_as_withdrawn(mirror, now_listed, rows):
    for listed, when in (([LISTED], "2026-08-13T19:14:18Z"), (now_listed, LATER)):
        paper = numbered(9, blocks={"integrity": integrity_block(listed)})
        mirror.add(SIGNER.bundle(paper, built_at=when))
    mirror.run("export", "out.sqlite")
    assert [row["withdrawn"] for row in query(mirror, "SELECT * FROM findings")] == rows


def test_separate_findings_are_exported_with_any_value_for_a_reference(mirror):
    events = [separate(RECEIPT, ref, day) for day, ref in enumerate((7, 2**70, "x", True), 1)]
    mirror.add(SIGNER.record(RECEIPT), integrity_file(RECEIPT, *events))
    mirror.run("export", "out.sqlite")
    rows = query(mirror, "SELECT ref_index FROM findings")
    assert [row["ref_index"] for row in rows] == [7, None, None, None]
