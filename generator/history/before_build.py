"""What the history has to say before a build: whether it may go on, and what to tell of."""

from typing import NamedTuple

from ..catalog.scan import OpenCatalog
from ..config.settings import HistorySettings
from .differences import losses
from .files import damage_message
from .tables import Compared, current_history

LOSSES_NAMED = 5


class Clearance(NamedTuple):
    notes: list[str]
    # Why nothing may be published, or "".
    refusal: str = ""


def clearance_to_build(
    catalog: OpenCatalog, settings: HistorySettings, *, preview: bool, keep_going: bool
) -> Clearance:
    history = current_history(catalog)
    is_strict = settings.enabled and settings.strict and not preview
    if damage := history.bad_lines() or history.bad_checkpoint():
        # Going on would take the signed log off the site, or leave `strict` with nothing to go by.
        would_lose_log = history.bad_checkpoint() and not (preview or keep_going)
        if is_strict or would_lose_log:
            return Clearance([], f"Nothing was published.\n{damage_message(damage)}")
        return Clearance([damage_message(damage).replace("\n", " ")])
    if not settings.enabled:
        return Clearance([])
    notes = [_loss_message(lost)] if (lost := losses(catalog)) else []
    if lost and is_strict:
        return Clearance([], f"Nothing was published, since history.strict is on. {notes[0]}")
    signing = history.signing()
    is_ahead = signing.size < history.size or any(history.unrecorded())
    if is_ahead and (signing.note or settings.key):
        notes.append(
            "The content is ahead of the signed log, so `audit --log-key` may fail on this site. "
            "Run `pith-mirror history seal` with the log's key, and build again."
        )
    return Clearance(notes)


def _loss_message(lost: list[Compared]) -> str:
    named = [
        f"{entry.record_name} is {'older' if edition else 'gone'}"
        for _, entry, edition in lost[:LOSSES_NAMED]
        if entry
    ]
    more = f", and so are {len(lost) - len(named):,} more" if len(lost) > len(named) else ""
    return (
        f"The content lacks what the history holds: {', '.join(named)}{more}. "
        "Restore the files, or run `pith-mirror history seal` if this is meant."
    )
