"""Rendering the search index, in segments that each hold the papers of one span of time."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from ...catalog.listings import first_submissions, first_submitted_in, listing_sizes, time_number
from ...catalog.schema import Changes
from ...format import routes
from ...old_data import PAGEFIND, PAGEFIND_FILES
from ...protocol.canonical import compact, sha256
from ...system.cache import checksum
from ..family import Family, Files
from ..search.segment import Segment

DATA = f"{routes.SEARCH}data/"
# Small segments are quick to make again, and few segments are quick to search.
SMALL_MIRROR, SMALL_SEGMENT, LARGE_SEGMENT = 20_000, 1024, 8192
# Every time, written as its digits: 20240221093000.
ALL_TIME = range(2**45)


class Search(Family):
    """The search index. A unit is one segment: the papers first submitted in one span of time."""

    pattern = r"search/data/(index|[0-9a-f]{16}/(head|[rtw]\d+))\.json|" + PAGEFIND_FILES
    folders = ("search/data", PAGEFIND)
    is_slow = True

    def depends_on(self) -> object:
        return self.site.configured.profile

    def units(self) -> Iterable[str]:
        return self._segments

    def touched(self, changes: Changes) -> Iterable[str]:
        changed = list(changes.listed())
        times = {time_number(record_stamp.identity.submitted_at) for record_stamp in changed}
        if self.site.search:
            # Versions may disagree on the time, and a change to one can then move the paper.
            for arxiv_id in {record_stamp.identity.arxiv_id for record_stamp in changed}:
                for record in self.site.catalog.versions(arxiv_id):
                    times.add(time_number(record.identity.submitted_at))
        return (name for name, span in self._segments.items() if any(t in span for t in times))

    def render(self, unit: str) -> Files:
        span, segment = self._segments[unit], Segment(self.site.configured.profile)
        for arxiv_id in first_submitted_in(self.site.catalog, span):
            segment.add(self.site.catalog.versions(arxiv_id))
        files = segment.files()
        # Named by its content, so that a reader can never mix the files of two deploys.
        name = checksum([sha256(data) for data in files.values()]).hex()[:16]
        return ((f"{DATA}{name}/{path}", data) for path, data in files.items())

    def render_root(self, paths: dict[str, list[str]]) -> Files:
        """Yield the file that names each segment's folder, and the choices of the filters."""
        if self.site.search:
            sizes = list(listing_sizes(self.site.catalog))
            root = {
                "segments": [PurePosixPath(paths[name][0]).parent.name for name in self._segments],
                "category": sorted(
                    {name for route, name, _, _ in sizes if route}, key=_alphabetically
                ),
                "year": [year for route, _, year, _ in sizes if not route],
            }
            yield f"{DATA}index.json", compact(root)

    @cached_property
    def _submission_times(self) -> "array[int]":
        """The time of each paper's first submission, in order. It is empty if search is off."""
        return array("q", first_submissions(self.site.catalog) if self.site.search else ())

    @cached_property
    def _segments(self) -> dict[str, range]:
        """Each segment's span of time, by the name of its unit."""
        return {f"{span.start}-{span.stop}": span for span in self._split(ALL_TIME)}

    def _split(self, span: range) -> Iterator[range]:
        """Halve a span until each part is small enough, and yield the parts that hold a paper.

        Halving fixed spans keeps each segment's bounds independent of the other segments.
        """
        size = self._papers_before(span.stop) - self._papers_before(span.start)
        most = SMALL_SEGMENT if self.site.totals.records <= SMALL_MIRROR else LARGE_SEGMENT
        if size > most and len(span) > 1:
            yield from self._split(span[: len(span) // 2])
            yield from self._split(span[len(span) // 2 :])
        elif size:
            yield span

    def _papers_before(self, time: int) -> int:
        return bisect_left(self._submission_times, time)


def _alphabetically(name: str) -> tuple[str, str]:
    return name.lower(), name
