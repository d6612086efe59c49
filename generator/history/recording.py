"""Appending to the log whatever differs between it and the content, and signing the result."""

from collections.abc import Collection
from typing import NamedTuple

from ..catalog.scan import OpenCatalog
from ..config.project import Config
from ..errors import ConfigError, MirrorError
from ..format.log.entries import LogEntry, encode_entry
from ..format.log.notes import LogKey, parse_checkpoint
from ..system.clock import utc_now
from ..system.files import display_path
from ..system.program import command
from ..system.spool import Spool
from . import files
from .differences import due_entries, loss_message, losses
from .event_sets import store_published_sets
from .floor import output_floor
from .keys import KEY_VARIABLE, read_log_key, require_private, save_verifier
from .restoring import end_restore
from .soundness import judge, read_facts
from .tables import History, current_history

A_FEW = 5


class Recorded(NamedTuple):
    """The entries that were appended to the log."""

    entries: Collection[LogEntry]
    notes: list[str]
    # Why some losses were left out of the log, or "".
    refusal: str = ""


def is_too_many(gone: int, *, of: int, limit_percent: int) -> bool:
    """Tell whether losing `gone` records is past a limit. A small mirror may always lose a few."""
    is_small_change = gone <= A_FEW and 2 * gone <= of and limit_percent > 0
    return 100 * gone > limit_percent * of and not is_small_change


def require_recordable(catalog: OpenCatalog, config: Config) -> None:
    """Raise an error if the history is damaged or rewritten, or its key is not usable."""
    if config.settings.history.enabled:
        require_private(config)
        _usable_key(catalog, config)


def record_changes(
    catalog: OpenCatalog,
    config: Config,
    *,
    pruned: Collection[str] = (),
    all_or_nothing: bool = False,
    without_losses: bool = False,
) -> Recorded:
    """Append an entry for each record that differs from the log, and sign the log.

    Call it while the editions that were replaced, and the files of `pruned`, are still there.
    Losses past the limit are left out, and with `all_or_nothing` so is everything else.
    `without_losses` leaves out every loss and removal, for a sync that may yet bring them back.
    """
    if not config.settings.history.enabled:
        return Recorded([], [])
    key, history = _usable_key(catalog, config), History(catalog)
    due = Spool(LogEntry, due_entries(catalog, at=utc_now(), pruned=pruned))
    if without_losses:
        entries, refusal = _gains(due, catalog), ""
    else:
        entries, refusal = _without_refused_losses(due, catalog, config, set(pruned))
    if refusal and all_or_nothing:
        return Recorded([], [], refusal)
    notes = []
    store_published_sets(catalog)  # Before any entry that names one.
    if entries:
        told = files.read_told(catalog.folder)
        if told is None or told > history.size:
            files.write_told(catalog.folder, history.size)
        files.append(catalog.folder, map(encode_entry, entries), size=history.size)
        current_history(catalog)
    end_restore(catalog.folder)  # The log was found not to need it.
    if key:
        save_verifier(catalog.folder, key.verifier)
    signing = history.signing()
    if key and not (signing.note and signing.size == history.size):
        note = key.sign(history.size, history.root_hash(history.size))
        files.write_checkpoint(catalog.folder, note, sizes=[history.size])
        current_history(catalog)
    elif entries and signing.note:
        notes.append(
            "The new entries of the history are not signed, since there is no key. "
            f"Set history.key or {KEY_VARIABLE}, and run {command('history', 'seal')}."
        )
    return Recorded(entries, notes, refusal)


def _usable_key(catalog: OpenCatalog, config: Config) -> LogKey | None:
    """Return the log's private key, if one is set. Raise an error if nothing may be appended."""
    key = read_log_key(config)
    verifier = key.verifier if key else None
    facts = read_facts(current_history(catalog), output_floor(config), verifier)
    soundness, note = judge(facts, config), facts.signing.note
    if verifier and note and not verifier.has_signed(parse_checkpoint(note)):
        path = display_path(config.content / files.FOLDER / files.CHECKPOINT)
        raise ConfigError(
            f"{path} was not signed by the key {verifier}. Use the key that signed it, or "
            "restore the file. To change the key on purpose, delete that file and seal again."
        )
    if problem := soundness.damage_message or soundness.fork or soundness.unfinished_restore:
        raise MirrorError(problem)
    return key


def _gains(due: Collection[LogEntry], catalog: OpenCatalog) -> Collection[LogEntry]:
    """Return the entries of the records that are published and have lost nothing."""
    history, lost = History(catalog), {loss.entry.id for loss in losses(catalog)}

    def is_gain(entry: LogEntry) -> bool:
        # A kill may have left the file of a record that was pruned, which is about to go again.
        was_pruned = (last := history.last_entry(entry.id)) and "pruned" in last.what
        return entry.change != "removed" and entry.id not in lost and not was_pruned

    return Spool(LogEntry, filter(is_gain, due))


def _without_refused_losses(
    due: Collection[LogEntry], catalog: OpenCatalog, config: Config, pruned: set[str]
) -> tuple[Collection[LogEntry], str]:
    """Return the entries less the losses that nobody has accepted, and why any were left out."""
    if not (lost := [loss for loss in losses(catalog) if loss.entry.id not in pruned]):
        return due, ""
    held = History(catalog).record_count()
    # A file that is damaged enough no longer says which record it held.
    if catalog.rejected():
        reason = "while a rejected file may hold the record. Mend or remove the rejected files"
    elif is_too_many(len(lost), of=held, limit_percent=config.loss_limit):
        reason = f"until you accept it (records affected: {len(lost):,} of {held:,})"
    else:
        return due, ""
    suffixes = {loss.entry.id for loss in lost}
    rest = Spool(LogEntry, (entry for entry in due if entry.id not in suffixes))
    return rest, f"A loss is not recorded {reason}. {loss_message(lost, config)}"
