"""Noticing that an entry of a reading list has brought another paper than it meant."""

from collections.abc import Iterator

from ..lists.titles import titles_differ
from ..site.tex import Prose
from .results import Change
from .run import Run

TITLE_CHARACTERS = 500


def warnings_of_other_titles(run: Run) -> Iterator[str]:
    """Yield a warning for each entry whose paper has just come, under quite another title."""
    for entry in run.plan.entries:
        papers = run.schedule.held(entry.identifier) if entry.identifier and entry.title else []
        if {run.results.changes.get(paper.suffix) for paper in papers} != {Change.ADDED}:
            continue
        cited = Prose(entry.title[:TITLE_CHARACTERS]).text
        # Authors rename a paper between versions, and an entry may have any of its titles.
        titles = [Prose(held.text.title).text for held in run.catalog.versions(papers[0].arxiv_id)]
        if all(titles_differ(cited, title) for title in titles):
            yield (
                f"{entry.file}: the entry {entry.key!r} has another title, so check its id. "
                f"It says {cited!r}, and {entry.identifier} is {titles[-1][:TITLE_CHARACTERS]!r}."
            )
