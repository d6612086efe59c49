"""Whether the history is undamaged, extends what is published, and is signed to its end.

`read_facts` does all the reading, and `judge` none. Each command decides for itself which of the
problems stop it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..config.project import Config
from ..errors import Notice
from ..format.log import tiles
from ..format.log.notes import VerifierKey, parse_checkpoint
from ..system.files import display_path
from ..system.program import command
from .files import CHECKPOINT, FOLDER, UNKNOWN_SITE, damage_message, way_to_restore
from .floor import Floor
from .keys import VERIFIER, read_verifier
from .restoring import RESTORING, is_restoring
from .tables import History, Signing


class Facts(NamedTuple):
    """All that the history in `folder` is judged by."""

    folder: Path
    size: int
    signing: Signing
    # The lines that are no entries, or else the copies of a file.
    bad_files: list[Notice]
    # The key that must have signed the checkpoint, or why the saved one cannot be read.
    key: VerifierKey | None
    key_problem: str
    # The published checkpoints, and those of them that the log does not extend.
    floors: Sequence[Floor]
    unextended: Sequence[Floor]
    is_restoring: bool
    has_unrecorded: bool


class Soundness(NamedTuple):
    """The problems of a history. With `history.enabled` off, damage is the only one."""

    # The bad files, or else the bad checkpoint. The message adds the way to mend them.
    damage: list[Notice]
    damage_message: str
    # A notice if the log's own checkpoint is damaged, or does not fit the log or the key.
    bad_checkpoint: list[Notice]
    # Why the log does not extend a published checkpoint.
    fork: str = ""
    # Why it may not: a restore has not succeeded, and no floor is there to judge the log by.
    unfinished_restore: str = ""
    # Why a build would publish less of the log than is published already.
    below_floor: str = ""
    # A log that is meant to be signed lags the content.
    is_unsigned: bool = False


def read_facts(history: History, floors: Sequence[Floor], key: VerifierKey | None = None) -> Facts:
    """Read the state of a history. Without `key`, the one in `content/history/verifier` counts."""
    content, key_problem = history.catalog.folder, ""
    try:
        key = key or read_verifier(content)
    except ValueError as error:
        key_problem = f"this is not a verifier key: {error}. A seal with the log's key mends it"
    return Facts(
        folder=content / FOLDER,
        size=history.size,
        signing=history.signing(),
        bad_files=history.bad_lines() or history.repeated_files(),
        key=key,
        key_problem=key_problem,
        floors=floors,
        unextended=[floor for floor in floors if not history.extends(floor.checkpoint)],
        is_restoring=is_restoring(content),
        has_unrecorded=any(history.unrecorded()),
    )


def judge(facts: Facts, config: Config, *, has_key: bool = False) -> Soundness:
    """Return the problems that the facts show. `has_key` says that a private key is set."""
    site, signing, bad_checkpoint = config.base_url, facts.signing, _bad_checkpoint(facts)
    damage = facts.bad_files or bad_checkpoint
    soundness = Soundness(damage, damage_message(damage, site) if damage else "", bad_checkpoint)
    if not config.settings.history.enabled:
        return soundness
    fork, unfinished_restore = _fork(facts, site), _unfinished_restore(facts, site)
    lags = signing.size != facts.size or facts.has_unrecorded
    return soundness._replace(
        fork=fork,
        unfinished_restore=unfinished_restore,
        below_floor=fork or unfinished_restore or _signed_too_little(facts, site),
        is_unsigned=lags and (has_key or bool(signing.note)),
    )


def unsigned_message() -> str:
    """Return the advice for a log that is meant to be signed, and lags the content."""
    return (
        "The content is ahead of the signed log, so `audit --log-key` may fail on this site. "
        f"Run {command('history', 'seal')} with the log's key, and build again."
    )


def _bad_checkpoint(facts: Facts) -> list[Notice]:
    key, note = facts.key, facts.signing.note
    if facts.signing.problem:
        name, reason = CHECKPOINT, facts.signing.problem
    elif facts.key_problem:
        name, reason = VERIFIER, facts.key_problem
    elif key and note and not key.has_signed(parse_checkpoint(note)):
        name, reason = CHECKPOINT, f"its signature is damaged, or is not by the log's key {key}"
    else:
        return []
    return [Notice(display_path(facts.folder / name), reason)]


def _fork(facts: Facts, site: str) -> str:
    if not facts.unextended:
        return ""
    floor = facts.unextended[0]
    if floor.is_damaged:
        return (
            f"The published checkpoint {floor.place} is damaged, and the tiles beside it do "
            f"not show that the history extends it. {way_to_restore(site)} If you "
            f"are sure that content/history/ is whole, delete {tiles.CHECKPOINT} {floor.place}."
        )
    signed = floor.checkpoint.size
    state = f"has only {facts.size:,}" if facts.size < signed else "has other ones"
    return (
        f"The history does not extend the published checkpoint {floor.place}, which signs "
        f"{signed:,} entries: content/history/ {state}. To an auditor that is a rewritten "
        f"log. {way_to_restore(floor.site or site)}"
    )


def _unfinished_restore(facts: Facts, site: str) -> str:
    if facts.floors or not facts.is_restoring:
        return ""
    return (
        "A restore was begun and has not succeeded, so nothing is signed, since that could "
        f"start a second log. {way_to_restore(site)} If the site has no more to give, as when it "
        f"never had a signed log, delete {display_path(facts.folder / RESTORING)}."
    )


def _signed_too_little(facts: Facts, site: str) -> str:
    signing = facts.signing
    for floor in facts.floors:
        if not signing.note or signing.size < floor.checkpoint.size:
            return (
                f"The published checkpoint {floor.place} signs {floor.checkpoint.size:,} entries, "
                f"and content/history/ has a signature for {signing.size:,}, so some would go "
                f"offline. Run {command('history', 'seal')} with the log's key, or "
                f"{command('restore', floor.site or site or UNKNOWN_SITE)}."
            )
    return ""
