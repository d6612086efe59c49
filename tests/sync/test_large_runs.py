"""What a sync does to be quick with many records."""

import os

from pith_mirror.protocol.keys import Key
from pith_mirror.sync import folder

from ..support.corpus import write_corpus
from ..support.project import Project


def test_files_that_were_not_flushed_singly_reach_the_disk_before_the_log(mirror, monkeypatch):
    write_corpus(mirror.folder / "source", range(3))
    seen = []
    monkeypatch.setattr(folder, "FLUSHED_SINGLY", 2)
    monkeypatch.setattr(os, "sync", lambda: seen.append(os.listdir(mirror.content)))
    for added in (3, 0):
        assert mirror.report("sync", "--from", "source")["added"] == added
    assert seen == [["synced"]]


def test_a_folders_bundles_are_verified_once(mirror, tmp_path, monkeypatch):
    write_corpus((source := Project(tmp_path / "source")).content, range(3))
    signatures, signed = [], Key.signed
    monkeypatch.setattr(Key, "signed", lambda *given: signatures.append(given) or signed(*given))
    assert mirror.report("sync", "--from", source.content)["added"] == 3
    assert len(signatures) == len(set(signatures)) == 3 * 4
