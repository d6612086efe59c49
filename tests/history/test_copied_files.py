"""A copy that a sync tool leaves in `content/history/` is never signed as more entries."""

import pytest

from ..support.history import PAPERS, add_key, log_lines, seal, synthetic_lines
from ..support.project import tree
from ..support.signer import SIGNER

COPIES = ["000000000 2.jsonl", "000000000.sync-conflict-20261229-041500-ABCDEFG.jsonl"]


@pytest.fixture
def log(mirror):
    add_key(mirror)
    mirror.add(*map(SIGNER.bundle, PAPERS[:3]))
    seal(mirror)
    return mirror.content / "history/000000000.jsonl"


@pytest.mark.parametrize("name", COPIES)
@pytest.mark.parametrize("lines", [slice(3), slice(2), slice(1, 3)], ids=str)
def test_a_file_that_repeats_entries_is_refused_by_name(mirror, log, name, lines):
    copy = log.with_name(name)
    copy.write_bytes(b"\r\n".join(log_lines(mirror)[lines]) + b"\r\n")
    mirror.add(SIGNER.bundle(PAPERS[3]))
    mirror.write("peer/README", "")
    before = tree(mirror.content)
    for command in (["history", "seal"], ["sync", "--from", "peer"], ["status"]):
        mail = mirror.run(*command, expect=1).stderr
        assert f"history/{name}: it repeats entries of {log.name}" in mail
    assert tree(mirror.content) == before
    copy.unlink()
    assert len(seal(mirror)) == 1


def test_a_file_of_another_name_with_entries_of_its_own_is_valid(mirror, log):
    log.rename(log.with_name("log.jsonl"))
    mirror.write("content/history/more.jsonl", synthetic_lines(0, 2))
    seal(mirror)
    assert mirror.report("status")["log_size"] == 5


def test_a_repeat_that_an_earlier_release_signed_stays_part_of_the_log(mirror, log):
    # Release 1.2 signed a copy as more entries. The same lines in one file give that checkpoint.
    lines = log.read_bytes()
    log.write_bytes(lines * 2)
    seal(mirror)
    for path in (log, log.with_name(COPIES[1])):
        path.write_bytes(lines)
    mirror.add(SIGNER.bundle(PAPERS[3]))
    seal(mirror)
    assert mirror.report("status")["log_size"] == 7
