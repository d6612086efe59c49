"""What a scan of the content verifies again, and what it remembers for the next build."""

import os

from ..support.corpus import write_corpus
from ..support.project import modification_times
from ..support.signer import SIGNER


def test_an_idle_build_leaves_the_cache_alone_and_a_busy_one_leaves_it_usable(mirror):
    for numbers in (range(3), [3]):
        write_corpus(mirror.content, numbers)
        assert mirror.report("build", "--no-search")["files_verified"] == len(numbers)
        before = modification_times(mirror.cache)
        assert mirror.report("build", "--no-search")["files_verified"] == 0
        assert modification_times(mirror.cache) == before


def test_an_edit_that_keeps_size_and_time_is_still_caught(mirror):
    [file] = mirror.add(SIGNER.bundle())
    mirror.build()
    info = file.stat()
    file.write_bytes(file.read_bytes().replace(b"signed things", b"forged things"))
    os.utime(file, ns=(info.st_atime_ns, info.st_mtime_ns))
    assert mirror.build(expect=1)["rejected"]
