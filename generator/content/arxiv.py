"""The files that sync keeps in `content/arxiv/`. docs/arxiv.md has their formats.

Only the metadata of held papers ends in .jsonl, and nothing in .json or .txt, which is content.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..catalog.metadata import FOLDER
from ..system.files import write_whole

_PART = r"(?:[0-9]{4}\.[0-9]{1,3}|[a-z-]+\.[0-9]{4}|numbers)"
_NOT_ASKED = b"-"


class Harvest(NamedTuple):
    """A category, and which of its papers were taken: of some years, of all, or watched ones."""

    category: str
    papers: str


class Waiting(NamedTuple):
    name: str
    # The day on which a source was first asked for it, or "".
    first_asked: str
    lines: list[bytes]


def part_of(name: str) -> str:
    """At most 1,000 papers share a file, so that a new one rewrites little."""
    archive, slash, number = name.partition("/")
    if slash:
        return f"{archive}.{number[:4]}"
    return "numbers" if name.startswith("pith:") else name[:-3]


def encode_waiting(papers: Iterable[Waiting]) -> bytes:
    return b"".join(
        b"\t".join((name.encode(), first_asked.encode() or _NOT_ASKED, *lines)) + b"\n"
        for name, first_asked, lines in papers
    )


def decode_waiting(line: bytes) -> Waiting:
    """Raises ValueError."""
    name, day, *lines = line.split(b"\t")
    return Waiting(name.decode(), "" if day == _NOT_ASKED else _day(day.decode()), lines)


class BacklogFiles:
    def __init__(self, content: Path) -> None:
        self.folder = content / FOLDER
        self.harvests = self.folder / "harvests.tsv"

    def held(self, part: str) -> Path:
        return self.folder / f"synced-{part}.jsonl"

    def waiting(self, part: str) -> Path:
        return self.folder / "waiting" / f"{part}.tsv"

    def parts(self) -> set[str]:
        held = (path.stem.removeprefix("synced-") for path in self.folder.glob("synced-*.jsonl"))
        waiting = (path.stem for path in self.folder.glob("waiting/*.tsv"))
        return {part for part in (*held, *waiting) if re.fullmatch(_PART, part)}

    def lines(self, path: Path) -> list[bytes]:
        """Git or an editor may have changed the line ends."""
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            return []
        return list(filter(None, map(bytes.strip, data.removeprefix(codecs.BOM_UTF8).splitlines())))

    def read_harvests(self) -> Iterator[tuple[Harvest, str]]:
        """A line that cannot be read only makes its harvest start again."""
        for line in self.lines(self.harvests):
            with suppress(ValueError):
                category, papers, day = line.decode().split("\t")
                yield Harvest(category, papers), _day(day)

    def write_harvests(self, days: dict[Harvest, str]) -> None:
        lines = ("\t".join((*harvest, day)) + "\n" for harvest, day in sorted(days.items()))
        self.write(self.harvests, "".join(lines).encode())

    def write(self, path: Path, data: bytes) -> None:
        """An empty file is removed, and one that says the same already is left alone."""
        if not data:
            path.unlink(missing_ok=True)
        elif self.lines(path) != data.splitlines():
            write_whole(path, data, incoming=self.folder / ".incoming")

    def tidy(self) -> None:
        (self.folder / ".incoming").unlink(missing_ok=True)
        with suppress(OSError):
            (self.folder / "waiting").rmdir()


def _day(text: str) -> str:
    return date.fromisoformat(text).isoformat()
