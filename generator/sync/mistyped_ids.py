"""Noticing that an entry of a reading list has brought another paper than it meant."""

from collections.abc import Iterator

from ..catalog.queries import Catalog
from ..lists.titles import titles_differ
from ..site.tex import Prose
from .results import Change
from .run import Run

TITLE_CHARACTERS = 500


def plain_title(typed: str) -> str:
    return Prose(typed[:TITLE_CHARACTERS]).text


def other_title(catalog: Catalog, arxiv_id: str, cited: str) -> str:
    """Return a held paper's latest title if the cited one is unlike each of its own, or else ""."""
    # Authors rename a paper between versions, and an entry may have any of its titles.
    titles = [plain_title(held.text.title) for held in catalog.versions(arxiv_id)]
    return titles[-1] if all(titles_differ(cited, title) for title in titles) else ""


def warnings_of_other_titles(run: Run) -> Iterator[str]:
    """Yield a warning for each entry whose paper has just come, under quite another title."""
    for entry in run.plan.entries:
        papers = run.schedule.held(entry.identifier) if entry.identifier and entry.title else []
        if {run.results.changes.get(paper.suffix) for paper in papers} != {Change.ADDED}:
            continue
        if title := other_title(run.catalog, papers[0].arxiv_id, cited := plain_title(entry.title)):
            yield (
                f"{entry.file}: the entry {entry.key!r} has another title, so check its id. "
                f"It says {cited!r}, and {entry.identifier} is {title!r}."
            )
