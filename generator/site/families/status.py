"""Rendering `/status/`, and publishing the checkpoints of the partners that it lists."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ...config.locations import is_url
from ...config.project import Partner
from ...format import routes
from ...format.log.notes import Checkpoint, parse_checkpoint
from ...format.log.tiles import CHECKPOINT, WITNESS, witnessed
from ...format.wording import moment_text
from ...history.partners import Witnessed
from ...history.tables import History
from ..family import Family, Files


class ShownPartner(NamedTuple):
    """A partner, as the template gets it."""

    origin: str
    # The address of its site, or "" if it is read from a folder.
    url: str
    # Its last checkpoint that this mirror kept, and when that was first seen.
    kept: Checkpoint | None
    first_seen: str
    # The same checkpoint if this mirror has cosigned it, and so serves it.
    checkpoint: Checkpoint | None
    conflict: Checkpoint | None
    is_damaged: bool


class Status(Family):
    """The status page and the partners' checkpoints, as one unit."""

    pattern = rf"{WITNESS}[0-9a-f]{{64}}/(checkpoint|conflict)"
    folders = ("mirror",)

    def depends_on(self) -> object:
        site = self.site
        own_log = site.signed_note, site.log_key, site.checked_on
        return super().depends_on(), site.search, own_log, ascii(site.partners)

    def units(self) -> Iterable[str]:
        return [routes.STATUS]

    def render(self, unit: str) -> Files:
        history, totals = History(self.site.catalog), self.site.totals
        last = history.between(history.size - 1, history.size).values()
        partners = [self._shown(*item) for item in self.site.partners.items()]
        for partner in partners:
            for name, kept in (("checkpoint", partner.checkpoint), ("conflict", partner.conflict)):
                if kept:
                    yield witnessed(partner.origin, name), kept.note
        yield self.site.templates.page(
            "status.html",
            routes.STATUS,
            summary=totals,
            newest=moment_text(totals.newest_built_at),
            search=self.site.search,
            checked_on=self.site.checked_on,
            log_size=history.size,
            last_entry="".join(moment_text(entry.at) for entry in last),
            checkpoint=self._own_checkpoint(),
            checkpoint_route=CHECKPOINT,
            log_key=self.site.log_key,
            partners=partners,
            witnessed=witnessed,
            moment_text=moment_text,
        )

    def _own_checkpoint(self) -> Checkpoint | None:
        """Return the checkpoint of this mirror's log, if the site serves one that can be read."""
        with suppress(ValueError):
            return parse_checkpoint(self.site.signed_note)
        return None

    def _shown(self, partner: Partner, saved: Witnessed) -> ShownPartner:
        kept = saved.checkpoint
        return ShownPartner(
            origin=saved.origin,
            url=partner.location if is_url(partner.location) else "",
            kept=kept,
            first_seen=saved.first_seen,
            checkpoint=kept if kept and self._has_cosigned(kept) else None,
            conflict=saved.conflict,
            is_damaged=bool(saved.problem and not saved.conflict),
        )

    def _has_cosigned(self, checkpoint: Checkpoint) -> bool:
        """Say whether this mirror has cosigned a partner's checkpoint.

        By c2sp.org/tlog-witness, no other may be served. Content that no sync or seal has given a
        verifier key yet can only go by the name on the signature.
        """
        if key := self.site.log_key:
            return key.cosigned_at(checkpoint) is not None
        own = self._own_checkpoint()
        return own is not None and any(name == own.origin for name, _ in checkpoint.signatures)
