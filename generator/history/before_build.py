"""What the history has to say before a build: whether it may go on, and what to tell of."""

from typing import NamedTuple

from ..catalog.scan import OpenCatalog
from ..config.project import Config
from .differences import loss_message, losses
from .files import damage_message
from .floor import Floor, offline_message
from .tables import current_history

UNSIGNED = (
    "The content is ahead of the signed log, so `audit --log-key` may fail on this site. "
    "Run `pith-mirror history seal` with the log's key, and build again."
)
_TAKEDOWN = "If a takedown cannot wait for that, turn history.strict off and pass --keep-going."


class Clearance(NamedTuple):
    notes: list[str]
    # Why nothing may be published, or "".
    refusal: str = ""
    # The log that is published already must stay as it is.
    keeps_log: bool = False


def clearance_to_build(
    catalog: OpenCatalog, config: Config, floors: list[Floor], *, preview: bool, keep_going: bool
) -> Clearance:
    history, settings = current_history(catalog), config.settings.history
    is_strict = settings.enabled and settings.strict and not preview
    damage = history.bad_lines() or history.bad_checkpoint()
    below_floor = offline_message(history, floors, config)
    if problem := damage_message(damage, config.base_url) if damage else below_floor:
        # Going on would take the signed log off the site, or leave `strict` with nothing to go by.
        would_lose_log = bool(history.bad_checkpoint() or below_floor) and not preview
        if is_strict or (would_lose_log and not keep_going):
            return Clearance([], f"Nothing was published.\n{problem}\n{_TAKEDOWN}")
        notes = [problem.replace("\n", " ")]
        notes += ["The published log is left as it is."] if would_lose_log and floors else []
        return Clearance(notes, keeps_log=would_lose_log)
    if not settings.enabled:
        return Clearance([])
    notes = [loss_message(lost)] if (lost := losses(catalog)) else []
    if lost and is_strict:
        return Clearance([], f"Nothing was published, since history.strict is on. {notes[0]}")
    if (history.signing().note or settings.key) and not history.is_signed_to_its_end():
        notes.append(UNSIGNED)
    return Clearance(notes)
