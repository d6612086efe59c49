"""Reading lists in RIS."""

import re
from collections.abc import Iterator
from itertools import pairwise

import rispy

from ..entries import ListEntry, Unreadable, entry_of

_TAGS = {
    "type": "TY",
    "key": "ID LB",
    "title": "TI T1",
    "doi": "DO",
    "url": "UR LK L1 L2",
    "journal": "JO JF JA J1 J2 T2 T3 BT",
    "publisher": "PB DB DP",
    "volume": "VL",
    "number": "M1 IS AN SN C7",
    "pages": "SP",
    "note": "N1 M2 M3 C1 C2 C3 C4 C5",
}
_FIELD_OF_TAG = {tag: field for field, tags in _TAGS.items() for tag in tags.split()}
_TAG = re.compile(r"^(?:([A-Z][A-Z0-9])[ \t]+|([A-Za-z][A-Za-z0-9])  )-[ \t]*")


def read_ris(text: str) -> Iterator[ListEntry | Unreadable]:
    """Yield an entry for each record of an RIS file, and an Unreadable for each damaged one."""
    # rispy knows one spacing of a tag, gives no line numbers, and drops a record with no end.
    lines = [
        _TAG.sub(lambda tag: f"{(tag[1] or tag[2]).upper()}  - ", line.strip())
        for line in text.split("\n")
    ]
    starts = [index for index, line in enumerate(lines) if line.startswith("TY  - ")]
    if not starts and any(lines):
        yield Unreadable(None, "the file holds no RIS record, which starts with 'TY  - '")
    elif starts:
        yield from _outside_a_record(lines, 0, starts[0])
    for start, end in pairwise([*starts, len(lines)]):
        if ends := [index for index in range(start, end) if lines[index].startswith("ER  - ")]:
            yield from _outside_a_record(lines, ends[0] + 1, end)
        else:
            yield Unreadable(start + 1, "the record is not valid RIS: it has no ER line")
        fields = _fields_of(lines[start:end])
        yield entry_of(fields, line=start + 1, key=fields.get("key", "").partition("\n")[0])


def _fields_of(lines: list[str]) -> dict[str, str]:
    """Return the fields of the record in these lines. A tag that is not ours is its own name."""
    # rispy fails on some tags that it is not told of, and on a blank line.
    mapping = {line[:2]: line[:2] for line in lines if _TAG.match(line)} | _FIELD_OF_TAG
    record, *_ = rispy.loads(
        "\n".join([*filter(None, lines), "ER  - "]),
        mapping=mapping,
        list_tags=set(mapping) - {"TY"},
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    return {name: "\n".join(values) for name, values in record.items() if name != "type"}


def _outside_a_record(lines: list[str], start: int, end: int) -> Iterator[Unreadable]:
    """Yield an Unreadable if lines between records hold a tag.

    Programs put remarks between records, but a tag there belongs to a record that lost its start.
    """
    if tagged := [index for index in range(start, end) if _TAG.match(lines[index])]:
        reason = "the record is not valid RIS: it does not start with 'TY  - '"
        yield Unreadable(tagged[0] + 1, reason)
