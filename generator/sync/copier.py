"""Copying the records that a source lists, one entry at a time."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from ..catalog.queries import Choice
from ..content.editions import Edition, Evidence, edition_of, missing_items
from ..content.paper import Paper
from ..format.index import Entry, OlderEdition
from ..protocol.documents import instant
from ..protocol.verdict import Accepted
from ..remote.reader import (
    BadDataError,
    DisagreementError,
    HostDownError,
    MissingError,
    SourceError,
)
from ..system.cache import checksum
from .folder import outcome_of
from .gate import admit
from .intake import Intake
from .plan import Source
from .report import Failure

Download = Callable[[Entry, OlderEdition | None], Awaitable[bytes]]


class Copier:
    def __init__(self, source: Source, download: Download, cache: Path, intake: Intake) -> None:
        self._source = source
        self._download = download
        self._intake = intake
        self._needless = cache / "needless"
        self._given_up: set[str] = set()
        # Failures that may pass, if the source is in the middle of a deploy.
        self.unsettled: list[Failure] = []

    async def copy(self, entry: Entry) -> None:
        intake = self._intake
        intake.progress.advance()
        if self._source.is_kept_whole:
            intake.offered.add(entry.id)
        paper = Paper.of(entry)
        if not self._is_wanted(paper) or entry.pith_number in self._given_up:
            return
        try:
            if held := intake.folder.held(entry.id):
                # Its signed fields count, whatever the index says of them.
                self._require_wanted(paper := Paper.of(held.winner.edition))
            if intake.allows(paper):
                await self._copy_winner(entry, paper, held)
                if entry.editions and not intake.folder.dry_run:
                    await self._copy_evidence(entry)
        except SourceError as error:
            self.note_failure(entry.pith_number, error)
            intake.found.update(intake.wanted.naming(Paper.of(entry)))

    def note_failure(self, item: str, error: SourceError) -> None:
        if isinstance(error, HostDownError):
            raise error
        failure = Failure(self._source.location, item, str(error))
        if isinstance(error, MissingError | DisagreementError):
            self.unsettled.append(failure)
        elif item not in self._given_up:
            self._given_up.add(item)
            self._intake.failures.append(failure)

    def _is_wanted(self, paper: Paper) -> bool:
        return self._source.is_copied_whole or self._intake.wanted.has(paper)

    def _require_wanted(self, signed: Paper) -> None:
        if not self._is_wanted(signed):
            raise BadDataError(
                "the index lists it as a paper that was asked for, but it is signed as another: "
                f"arXiv:{signed.arxiv_id}v{signed.version}"
            )

    async def _copy_winner(self, entry: Entry, paper: Paper, held: Choice | None) -> None:
        rank = instant(entry.built_at), entry.bundle_sha256 or ""
        substance = entry.state_sha256, entry.proofs_sha256
        outcome = outcome_of(held, rank, substance)
        if outcome == "unchanged" or self._intake.folder.dry_run:
            self._intake.count(paper, outcome)
            return
        edition, accepted = await self._verified(entry, None)
        # A file that is newer than its index is as good as any: it is signed.
        if edition.substance != substance and edition.rank <= rank:
            raise DisagreementError("the file is older than the index says")
        self._intake.take(accepted)

    async def _copy_evidence(self, entry: Entry) -> None:
        intake = self._intake
        held = intake.folder.held(entry.id)
        if not held or (winner := held.winner.edition).state_sha256 != entry.state_sha256:
            return
        kept = [file.edition for file in held.evidence]
        known = {edition.bundle_sha256 for edition in (winner, *kept)}
        evidence, holding = _evidence_of(winner, kept), checksum(sorted(known)).hex()
        for older in entry.editions:
            # An index does not tell whether an edition is only one of ours, signed again.
            mark = self._needless / f"{older.bundle_sha256[:32]}-{holding}"
            if older.bundle_sha256 in known or mark.exists():
                continue
            edition, accepted = await self._verified(entry, older)
            if edition.rank > winner.rank and missing_items(edition, winner):
                winner = await self._catch_up(entry, winner)
                evidence = _evidence_of(winner, kept)
            if evidence.offer(edition):
                kept.append(edition)
                intake.count(Paper.of(edition), "updated")
                intake.store(edition, accepted)
            elif edition.bundle_sha256 == older.bundle_sha256:
                self._needless.mkdir(parents=True, exist_ok=True)
                mark.touch()

    async def _catch_up(self, entry: Entry, winner: Edition) -> Edition:
        """Something came and went since ours was built. Evidence of it must not become the winner.

        So the source's winner is stored, although it is only ours signed again.
        """
        edition, accepted = await self._verified(entry, None)
        if edition.rank <= winner.rank or edition.substance != winner.substance:
            return winner
        self._intake.store(edition, accepted)
        return edition

    async def _verified(self, entry: Entry, older: OlderEdition | None) -> tuple[Edition, Accepted]:
        accepted = admit(await self._download(entry, older), self._intake.keyring)
        if (edition := edition_of(accepted)).suffix != entry.id:
            raise BadDataError(f"the source sent another record, {edition.pith_number}")
        self._require_wanted(Paper.of(edition))
        return edition, accepted


def _evidence_of(winner: Edition, kept: list[Edition]) -> Evidence:
    evidence = Evidence(winner)
    for edition in kept:
        evidence.offer(edition)
    return evidence
