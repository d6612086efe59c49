"""The files in `content/arxiv/`: arXiv's metadata, and what sync keeps.

Only the metadata of held papers ends in .jsonl, and nothing in .json or .txt, which is content.
"""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from .. import limits
from ..protocol.arxiv import Metadata
from ..protocol.identifiers import plain_arxiv_id
from ..system.files import write_atomically

_PART = r"(?:[0-9]{4}\.[0-9]{1,3}|[a-z-]+\.[0-9]{4}|numbers)"
_NOT_ASKED = "-"
ARXIV_FOLDER = "arxiv"
# The bad lines of a file past this many are only counted.
NAMED_BAD_LINES = 20
# Tells from a paper's arXiv id and its categories whether it is wanted.
IsWanted = Callable[[str, list[str]], bool]


class BadLine(NamedTuple):
    """A line that is not the metadata of one paper."""

    number: int
    reason: str


class NotTextError(Exception):
    """A file is binary, and so has no lines to read."""


class _Heading(msgspec.Struct):
    id: str
    categories: str
    doi: str | None = None


_decode_line = msgspec.json.Decoder(Metadata).decode
_decode_heading = msgspec.json.Decoder(_Heading).decode


def read_lines(
    file: BinaryIO, wanted: IsWanted | None = None
) -> Iterator[tuple[int, Metadata] | BadLine]:
    """Yield the number and the metadata of each line, or why the line cannot be read.

    A line that is not wanted is decoded only as far as its id and categories.
    """
    limit = limits.METADATA_LINE_BYTES
    for number, line in enumerate(iter(lambda: file.readline(limit + 1), b""), 1):
        if number == 1 and b"\0" in line:
            raise NotTextError("it is not UTF-8 text. Unpack it, or save it as UTF-8")
        if len(line) > limit:
            while line and not line.endswith(b"\n"):
                line = file.readline(limit)
            yield BadLine(number, f"it is longer than {limit // limits.MIB} MiB")
        # Files that were joined have a byte order mark at the start of each part.
        elif text := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                if wanted is None or _is_wanted(text, wanted):
                    yield number, _decode_line(text)
            except (ValueError, RecursionError) as error:
                yield BadLine(number, str(error))


def _is_wanted(line: bytes, wanted: IsWanted) -> bool:
    heading = _decode_heading(line)
    return wanted(plain_arxiv_id(heading.id), heading.categories.split())


class Harvest(NamedTuple):
    """One list that is read from arXiv: a category, and which of its papers are taken from it.

    `papers` names some years, all of them, or the watched ones.
    """

    category: str
    papers: str


class Wait(NamedTuple):
    """The state of a paper that has a version which has not come."""

    # The day on which the sources were first asked for it, or None until they are.
    first_asked: date | None = None


class Waiting(NamedTuple):
    """One line of a file of waiting papers. `lines` are the paper's metadata."""

    name: str
    wait: Wait
    lines: list[bytes]


def part_of(name: str) -> str:
    """Return the part of a file name that a paper is stored under.

    At most 1,000 papers share a file, so that a new one rewrites little.
    """
    archive, slash, number = name.partition("/")
    if slash:
        return f"{archive}.{number[:4]}"
    return "numbers" if name.startswith("pith:") else name[:-3]


def encode_waiting(papers: Iterable[Waiting]) -> bytes:
    return b"".join(
        b"\t".join((name.encode(), str(wait.first_asked or _NOT_ASKED).encode(), *lines)) + b"\n"
        for name, wait, lines in papers
    )


def decode_waiting(line: bytes) -> Waiting:
    """Read one line of a file of waiting papers. Raise ValueError if it is damaged."""
    name, day, *lines = line.split(b"\t")
    first_asked = None if day.decode() == _NOT_ASKED else date.fromisoformat(day.decode())
    return Waiting(name.decode(), Wait(first_asked), lines)


class BacklogFiles:
    """The files that sync keeps in `content/arxiv/`."""

    def __init__(self, content: Path) -> None:
        self.folder = content / ARXIV_FOLDER
        self.harvests = self.folder / "harvests.tsv"

    def held(self, part: str) -> Path:
        """Return the file with the metadata of one part's held papers."""
        return self.folder / f"synced-{part}.jsonl"

    def waiting(self, part: str) -> Path:
        """Return the file of one part's waiting papers."""
        return self.folder / "waiting" / f"{part}.tsv"

    def parts(self) -> set[str]:
        """Return the parts that have a file."""
        held = (path.stem.removeprefix("synced-") for path in self.folder.glob("synced-*.jsonl"))
        waiting = (path.stem for path in self.folder.glob("waiting/*.tsv"))
        return {part for part in (*held, *waiting) if re.fullmatch(_PART, part)}

    def lines(self, path: Path) -> list[bytes]:
        """Return a file's lines, whatever git or an editor did to their ends, if it exists."""
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            return []
        return list(filter(None, map(bytes.strip, data.removeprefix(codecs.BOM_UTF8).splitlines())))

    def waiting_papers(self) -> Iterator[Waiting]:
        """Yield every waiting paper, passing over damaged lines, which the next sync mends."""
        for line in (line for part in self.parts() for line in self.lines(self.waiting(part))):
            with suppress(ValueError):
                yield decode_waiting(line)

    def is_emptied(self, path: Path) -> bool:
        """Tell whether a file has lost all its lines. Sync itself leaves no empty file."""
        return path.exists() and not path.stat().st_size

    def damaged(self) -> Iterator[Path]:
        """Yield the files that are empty, and those of waiting papers that have a damaged line."""
        for part in sorted(self.parts()):
            yield from filter(self.is_emptied, (self.held(part), self.waiting(part)))
            try:
                for line in self.lines(self.waiting(part)):
                    list(map(_decode_line, decode_waiting(line).lines))
            except (ValueError, RecursionError):
                yield self.waiting(part)

    def read_harvests(self) -> Iterator[tuple[Harvest, str]]:
        """Yield each harvest with the day from which it goes on.

        A line that cannot be read only makes its harvest start again.
        """
        for line in self.lines(self.harvests):
            with suppress(ValueError):
                category, papers, day = line.decode().split("\t")
                yield Harvest(category, papers), _day(day)

    def write_harvests(self, days: dict[Harvest, str]) -> None:
        lines = ("\t".join((*harvest, day)) + "\n" for harvest, day in sorted(days.items()))
        self.write(self.harvests, "".join(lines).encode())

    def write(self, path: Path, data: bytes) -> None:
        """Write a file unless it has these lines already. One with no lines is removed."""
        if not data:
            path.unlink(missing_ok=True)
        elif self.lines(path) != data.splitlines():
            write_atomically(path, data, incoming=self.folder / ".incoming")

    def tidy(self) -> None:
        """Remove what a kill left behind, and the folder of waiting papers if it is empty."""
        (self.folder / ".incoming").unlink(missing_ok=True)
        with suppress(OSError):
            (self.folder / "waiting").rmdir()


def _day(text: str) -> str:
    return date.fromisoformat(text).isoformat()


def metadata_files(content: Path) -> Iterator[Path]:
    """Yield the files that hold metadata.

    Those of waiting papers come first, so that a paper which arrives meanwhile is not missed.
    """
    folder = content / ARXIV_FOLDER
    yield from sorted(folder.glob("waiting/*.tsv"))
    yield from sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".jsonl")


def skim(files: Iterable[Path]) -> Iterator[tuple[str, str, bytes]]:
    """Yield the arXiv id, the DOIs as typed and the line of each paper in these files.

    Damage is passed over, since other readers report it.
    """
    for path in filter(os.path.isfile, files):
        with suppress(OSError), path.open("rb") as file:
            for line in iter(partial(file.readline, limits.METADATA_LINE_BYTES), b""):
                text = line.rpartition(b"\t")[2] if path.suffix == ".tsv" else line
                with suppress(ValueError, RecursionError):
                    heading = _decode_heading(text := text.removeprefix(codecs.BOM_UTF8))
                    yield plain_arxiv_id(heading.id), heading.doi or "", text
