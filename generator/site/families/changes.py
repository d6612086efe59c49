"""Rendering `/status/changes/`, its feed, and the numbered pages that hold the whole history."""

from collections.abc import Iterable

from ...catalog.schema import Changes
from ...format import routes
from ...format.log.entries import LogEntry
from ...format.log.notes import parse_checkpoint
from ...format.wording import moment_text
from ...history.tables import History
from ..family import Family, Files
from ..views.common import Link
from ..views.feeds import NEVER
from ..views.history import changes_of

LATEST = 50
ENTRIES_A_PAGE = 250
# Alerts have their own limits, so that one night's additions cannot push a finding out of sight.
ALERTS_ON_THE_PAGE = 50
ALERTS_IN_THE_FEED = 200


class ChangePages(Family):
    """The pages of the mirror's history. One unit is the front page with its feed.

    Each numbered page is a unit named "<start> <stop>", for the log entries that it holds. A new
    entry changes that name, and so the page is rendered again.
    """

    pattern = rf"{routes.CHANGES}[0-9]+/index\.html"
    folders = (routes.CHANGES.rstrip("/"),)

    def depends_on(self) -> object:
        return super().depends_on(), self._history.rewrites

    def units(self) -> Iterable[str]:
        return [routes.CHANGES, *map(self._unit_holding, self._page_starts())]

    def touched(self, changes: Changes) -> Iterable[str]:
        history = self._history
        suffixes = {record_stamp.identity.suffix for record_stamp in changes.record_stamps()}
        positions = (position for suffix in suffixes for position in history.positions(suffix))
        return {routes.CHANGES, *map(self._unit_holding, positions)}

    def render(self, unit: str) -> Files:
        if unit == routes.CHANGES:
            yield from self._render_latest()
            return
        start, stop = map(int, unit.split())
        yield self.site.templates.page(
            "changes-page.html",
            _route_of(start),
            changes=changes_of(self._history, _newest_first(self._history.between(start, stop))),
            earlier=_route_of(start - ENTRIES_A_PAGE) if start else "",
        )

    def _render_latest(self) -> Files:
        """Yield the front page, with the latest entries and alerts, and its feed."""
        history, page = self._history, self.site.templates.page
        size, note = history.size, history.signing().note
        latest = _newest_first(history.between(size - LATEST, size))
        yield page(
            "changes.html",
            routes.CHANGES,
            size=size,
            alert_count=history.alert_count(),
            alerts=changes_of(history, history.latest_alerts(ALERTS_ON_THE_PAGE)),
            latest=changes_of(history, latest),
            pages=[
                Link(moment_text(entry.at)[:10], _route_of(start), start + 1)
                for start in reversed(self._page_starts())
                for entry in history.between(start, start + 1).values()
            ],
            checkpoint=parse_checkpoint(note) if note else None,
        )
        if self.site.values.base_url:
            changes = changes_of(
                history, _newest_first(latest | history.latest_alerts(ALERTS_IN_THE_FEED))
            )
            updated = changes[0].logged.at if changes else NEVER
            yield page("changes.xml", routes.CHANGES_FEED, changes=changes, updated=updated)

    @property
    def _history(self) -> History:
        return History(self.site.catalog)

    def _page_starts(self) -> range:
        """Return the first log position of each numbered page. A short log needs no such page."""
        size = self._history.size
        return range(0, size if size > LATEST else 0, ENTRIES_A_PAGE)

    def _unit_holding(self, position: int) -> str:
        """Return the name of the numbered page's unit that holds this log position."""
        start = position - position % ENTRIES_A_PAGE
        return f"{start} {min(start + ENTRIES_A_PAGE, self._history.size)}"


def _route_of(start: int) -> str:
    return f"{routes.CHANGES}{start // ENTRIES_A_PAGE + 1}/"


def _newest_first(entries: dict[int, LogEntry]) -> dict[int, LogEntry]:
    return dict(sorted(entries.items(), reverse=True))
