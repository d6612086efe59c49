"""One segment of the search index: an inverted index of some papers, cut into small files.

docs/reference/search.md has the format, and static/search/index.js reads it.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from operator import sub
from typing import NamedTuple

import msgspec

from ... import limits
from ...catalog.queries import Record
from ...format.index import Profile
from ...format.summary import flags_of
from ...system.workers import batched
from ..tex import Prose
from ..views.common import authors_of, excerpt_of, shortened, standing_label, title_of
from .terms import initialled_names, other_spellings, terms_of

# A query fetches a file of terms for each word and segment, and a file of rows for each result.
# Smaller files mean fewer bytes, but hosts count files, and a lean site has few to spare.
TERMS_FILE_BYTES = {"full": 3000, "lean": 5000}
ROWS_FILE_BYTES = {"full": 4500, "lean": 11_000}
MIN_ROWS_PER_FILE = {"full": 5, "lean": 12}
# Only a query with a slip fetches files of words, three for each segment.
WORDS_PER_FILE = {"full": 150, "lean": 700}
# A word is filed by what follows these letters, so that a slip in them still leads to its file.
FIRST_LETTERS = 3
SHORTEST_WORD = 4
LONGEST_SHOWN_TEXT = 2000
TITLE_WORDS_WITH_POSITION = 60

# A number is written as one character, so that a small one takes a byte and needs no escape.
_ZERO = 35
_BITMAP, _BITS = "!", 6
_SURROGATES = 0xD800 - _ZERO
_RAW_TEX = re.compile(r"[\\${}]")

_encode = msgspec.json.Encoder().encode


class Row(NamedTuple):
    """What a result shows of a paper. static/search/index.js reads the fields by position."""

    suffix: str
    arxiv: str
    title: str
    authors: str
    has_byline: bool
    abstract: str
    category: str
    submitted: str
    verified: bool
    flags: list[str]
    # What a list says of the findings, apart from the flags, as its place in the head's list.
    standing: int
    corrected_earlier: list[int]


class Segment:
    """Collects papers, and writes their part of the index.

    Papers are numbered in the order in which they are added, which is oldest first. Their earlier
    versions are numbered after them all, and only an arXiv id with its version finds those.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._rows: list[bytes] = []
        self._earlier_rows: list[tuple[str, bytes]] = []
        # The place of each label of a standing, which is too long to repeat in every row.
        self._standings: dict[str, int] = {}
        # For each term, the numbers of the papers that have it in that field. The facts are the
        # authors, the year ("@2024"), the arXiv id ("=2402.13499") and the categories ("#cs.ar").
        self._in_abstract: dict[str, list[int]] = defaultdict(list)
        self._in_facts: dict[str, list[int]] = defaultdict(list)
        self._in_title: dict[str, list[int]] = defaultdict(list)
        self._title_positions: dict[str, list[int]] = defaultdict(list)

    def add(self, versions: list[Record]) -> None:
        """Add a paper, given its versions in order.

        The words of any version find the paper, and its row shows the newest version.
        """
        number = len(self._rows)
        in_abstract: set[str] = set()
        in_facts: set[str] = set()
        in_title: set[tuple[str, int]] = set()
        rows = []
        for place, record in enumerate(versions):
            edition = record.edition
            title, authors = _without_raw_tex(title_of(record).text), authors_of(record)
            # Full stops in place of an ellipsis keep most texts ASCII, which is quicker to split.
            typed = record.supplement.abstract or excerpt_of(record, ellipsis="...")
            abstract = _without_raw_tex(Prose(typed).text)
            year = edition.identity.submitted_at[:4]
            in_abstract.update(terms_of(abstract))
            in_facts.update(terms_of(authors), other_spellings(authors), initialled_names(authors))
            in_facts.update((year, f"@{year}", f"={edition.identity.arxiv_id.lower()}"))
            in_facts.update(
                f"#{name.lower()}"
                for name in edition.identity.categories[: limits.LISTED_CATEGORIES]
            )
            in_title.update(_terms_with_positions(title))
            row = Row(
                suffix=edition.identity.suffix,
                arxiv=edition.identity.versioned_id,
                title=title[:LONGEST_SHOWN_TEXT],
                authors=shortened(authors),
                has_byline=bool(record.supplement.byline),
                abstract=abstract[:LONGEST_SHOWN_TEXT],
                category="".join(edition.identity.categories[:1])[:LONGEST_SHOWN_TEXT],
                submitted=edition.identity.submitted_at[:10],
                verified=edition.verdict == "verified",
                flags=flags_of(record.summary),
                standing=self._standings.setdefault(standing_label(record), len(self._standings)),
                corrected_earlier=[
                    older.identity.version
                    for older in versions[:place]
                    if older.summary.corrections
                ],
            )
            rows.append((f"={row.arxiv.lower()}", _encode(row)))
        self._rows.append(rows.pop()[1])
        self._earlier_rows += rows
        for term in in_abstract:
            self._in_abstract[term].append(number)
        for term in in_facts:
            self._in_facts[term].append(number)
        for term, position in sorted(in_title):
            self._in_title[term].append(number)
            self._title_positions[term].append(position)

    def files(self) -> dict[str, bytes]:
        """Return the segment's files by name: those of terms, rows and words, and head.json."""
        for term, row in self._earlier_rows:
            self._in_facts[term].append(len(self._rows))
            self._rows.append(row)
        self._earlier_rows.clear()
        terms = sorted(
            {*self._in_abstract, *self._in_facts, *self._in_title},
            key=lambda term: term.encode("utf-16-be"),  # As JavaScript does.
        )
        files, starts = {}, []
        for number, (start, entries) in enumerate(self._term_files(terms)):
            files[f"t{number}.json"] = _json_array(entries)
            starts.append(start)
        rows_size = sum(map(len, self._rows))
        rows_per_file = max(
            MIN_ROWS_PER_FILE[self._profile],
            ROWS_FILE_BYTES[self._profile] * len(self._rows) // rows_size,
        )
        for number, rows in enumerate(batched(self._rows, rows_per_file)):
            files[f"r{number}.json"] = _json_array(rows)
        word_files = self._word_files(terms)
        for number, words in enumerate(word_files):
            files[f"w{number}.json"] = _encode(words)
        head = {
            "starts": starts,
            "rows": rows_per_file,
            "wordFiles": len(word_files),
            "standings": list(self._standings),
        }
        return files | {"head.json": _encode(head)}

    def _word_files(self, terms: list[str]) -> list[list[str]]:
        """Divide the terms that are words among files, by a hash of all but their first letters."""
        words = [term for term in terms if len(term) >= SHORTEST_WORD and term.isalpha()]
        count = len(words) // WORDS_PER_FILE[self._profile] + 1
        files: list[list[str]] = [[] for _ in range(count)]
        for word in words:
            files[zlib.crc32(word[FIRST_LETTERS:].encode()) % count].append(word)
        return files

    def _term_files(self, terms: list[str]) -> Iterator[tuple[str, list[bytes]]]:
        """Divide the sorted terms into files, and yield each file's start and entries.

        The start is the shortest text that sorts after every term of the file before.
        """
        start, previous, size = "", "", 0
        entries: list[bytes] = []
        for term in terms:
            entry = self._entry(term)
            if entries and size + len(entry) > TERMS_FILE_BYTES[self._profile]:
                yield start, entries
                start, entries, size = _shortest_separator(term, previous), [], 0
            entries.append(entry)
            previous, size = term, size + len(entry)
        yield start, entries

    def _entry(self, term: str) -> bytes:
        """Encode a term with its papers in each field. Empty fields at the end are left out."""
        entry = [term, _encode_papers(self._in_abstract.get(term, []))]
        if term in self._in_facts or term in self._in_title:
            entry.append(_encode_papers(self._in_facts.get(term, [])))
        if term in self._in_title:
            entry += (
                _encode_gaps(self._in_title[term]),
                _encode_numbers(self._title_positions[term]),
            )
        return _encode(entry)


def _shortest_separator(term: str, previous: str) -> str:
    """Return the shortest prefix of `term` that is not a prefix of the term before it."""
    beginnings = (term[:length] for length in range(1, len(term) + 1))
    return next(beginning for beginning in beginnings if not previous.startswith(beginning))


def _terms_with_positions(title: str) -> Iterator[tuple[str, int]]:
    """Yield each term of a title with its encoded position.

    That is twice the word's place, counted from 1, plus one for the last word. 0 means no position.
    """
    terms = terms_of(title)
    for count, term in enumerate(terms, 1):
        if count > TITLE_WORDS_WITH_POSITION:
            yield term, 0
        elif count == len(terms):
            yield term, 2 * count + 1
        else:
            yield term, 2 * count
    yield from ((term, 0) for term in other_spellings(title))


def _without_raw_tex(text: str) -> str:
    """Remove the backslashes, dollars and braces of TeX that was not understood.

    The record's page keeps that source. A search result only points to the page.
    """
    return " ".join(_RAW_TEX.sub(" ", text).split()) if "\\" in text else text


def _encode_papers(numbers: list[int]) -> str:
    """Encode ascending paper numbers as gaps, or as a bitmap if that is shorter.

    A word that most papers have takes fewer bytes as one bit for each paper.
    """
    if len(numbers) < 2:  # As for most words.
        return _encode_number(numbers[0]) if numbers else ""
    length = numbers[-1] // _BITS + 1
    if len(numbers) < length + 2:
        return _encode_gaps(numbers)
    groups = [0] * length
    for number in numbers:
        groups[number // _BITS] |= 1 << number % _BITS
    return _BITMAP + _encode_numbers(groups)


def _encode_gaps(numbers: list[int]) -> str:
    """Encode each number as its difference from the one before."""
    return _encode_numbers(map(sub, numbers, [0, *numbers]))


def _encode_numbers(numbers: Iterable[int]) -> str:
    return "".join(map(_encode_number, numbers))


@cache
def _encode_number(number: int) -> str:
    """Encode a number as one character, skipping the surrogates, which UTF-8 cannot hold."""
    return chr(number + (_ZERO if number < _SURROGATES else _ZERO + 0x800))


def _json_array(items: list[bytes]) -> bytes:
    return b"[%b]" % b",".join(items)
