from pith_mirror.system.spool import Spool

LONG = [(number, f"{number}\n" * 200) for number in range(6000)]


def test_one_that_is_too_long_for_memory_can_be_read_twice_at_once_and_extended():
    spool = Spool(tuple[int, str], LONG)
    assert list(zip(spool, spool, strict=True)) == list(zip(LONG, LONG, strict=True))
    assert next(iter(spool)) == LONG[0]
    spool.extend([(-1, "last")])
    assert (len(spool), list(spool)) == (6001, [*LONG, (-1, "last")])
    assert (LONG[9] in spool, (9, "") in spool, list(Spool(int))) == (True, False, [])
