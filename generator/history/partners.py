"""The files in `content/partners/`: each partner's last checkpoint, and any conflict with it."""

from pathlib import Path
from typing import NamedTuple

from ..config.project import Config, Partner
from ..format.log.notes import Checkpoint
from ..format.log.tiles import origin_hash
from ..protocol.documents import instant
from ..system.files import display_path, read_limited, write_atomically
from .files import read_note

CHECKPOINT, CONFLICT, FIRST_SEEN = "checkpoint", "conflict", "first-seen"
WAY_TO_MEND = (
    "Take that folder from git or a backup, or remove it to witness the partner's log as it is now"
)


class Witnessed(NamedTuple):
    """What this mirror has kept of one partner's log."""

    origin: str
    checkpoint: Checkpoint | None = None
    # When this mirror first saw a log of that size.
    first_seen: str = ""
    conflict: Checkpoint | None = None
    # Why nothing more of this partner is cosigned, or "".
    problem: str = ""


def folder_of(config: Config, partner: Partner) -> Path:
    return origin_folder(config.content, partner.key.name)


def origin_folder(content: Path, origin: str) -> Path:
    return content / "partners" / origin_hash(origin)


def read_witnessed(config: Config, partner: Partner) -> Witnessed:
    """Return what is kept of a partner. Damage or a conflict is given as its `problem`.

    A conflict counts only if the partner's key signed both checkpoints, so damage accuses nobody.
    """
    folder, key = folder_of(config, partner), partner.key
    try:
        checkpoint, conflict = read_note(folder / CHECKPOINT), read_note(folder / CONFLICT)
        if checkpoint and key.has_bad_signature_on(checkpoint):
            raise ValueError("the partner's signature on its checkpoint does not hold")
        if conflict and not (checkpoint and all(map(key.has_signed, (checkpoint, conflict)))):
            raise ValueError(f"its conflict is not between two checkpoints that {key} signed")
        dated = folder / FIRST_SEEN
        seen = read_limited(dated).decode("utf-8-sig").strip() if dated.exists() else ""
    except ValueError as error:
        problem = f"a file in {display_path(folder)} is damaged: {error}. {WAY_TO_MEND}"
        return Witnessed(key.name, problem=problem)
    problem = (
        f"{key.name} has signed two logs, of which neither extends the other. The proof is in "
        f"{display_path(folder)}, and is published. Ask its operator, and then remove that "
        "folder to witness the new log, or remove the partner"
    )
    first_seen = seen if instant(seen) else ""
    return Witnessed(key.name, checkpoint, first_seen, conflict, problem if conflict else "")


def write_witnessed(content: Path, origin: str, name: str, data: bytes) -> None:
    """Replace one of the files of the partner whose log is named `origin`."""
    write_atomically(origin_folder(content, origin) / name, data)
