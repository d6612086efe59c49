"""The files in `content/history/`: the log, its checkpoint, and how much was signed and told.

No name here ends in .json or .txt, since those would be content.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..content.files import HISTORY, log_files
from ..errors import ConfigError, Notice
from ..format.log.entries import ENTRY_BYTES, LogEntry, decode_entry
from ..format.log.notes import Checkpoint, parse_saved_checkpoint, parse_saved_note
from ..system.files import display_path, read_limited, read_text, write_atomically
from ..system.program import command

FOLDER = HISTORY
CHECKPOINT = "checkpoint"
SIGNED_SIZES = "signed-sizes"
TOLD = "told"
UNKNOWN_SITE = "URL_OF_YOUR_SITE"
# About 1.3 MB. Git stores a file anew whenever it grows, and a scan reads it again.
ENTRIES_PER_FILE = 4096


def likely_original_first(name: str) -> tuple[bool, int, str]:
    """Sort the names of two files with the same entries. A copy's name has something added."""
    return not re.fullmatch(r"[0-9]{9}\.jsonl", name), len(name), name


def read_log(path: Path, *, is_last: bool) -> Iterator[tuple[bytes, LogEntry] | Notice]:
    """Yield each entry of a file, as bytes and decoded.

    The first line that is no entry gives a notice, and ends the file. In the last file, a final
    line that a kill left half written is passed over.
    """
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(2 * ENTRY_BYTES), b""), 1):
            try:
                if leaf := _leaf(line):
                    yield leaf, decode_entry(leaf)
            except ValueError as error:
                if not (is_last and _is_half_written(line) and not file.read(1)):
                    yield Notice(
                        display_path(path), f"line {number} is not an entry of the log: {error}"
                    )
                return


def append(content: Path, leaves: Iterable[bytes], *, size: int) -> None:
    """Add entries to a log of `size` entries, which must have been read without a notice."""
    files = log_files(content)
    path, held = (files[-1], _finish_last_line(files[-1])) if files else (None, 0)
    remaining = iter(leaves)
    for first in remaining:
        if path is None or held >= ENTRIES_PER_FILE:
            path, held = _next_file(content, after=path, position=size), 0
        batch = [first, *islice(remaining, ENTRIES_PER_FILE - held - 1)]
        _append(path, (leaf + b"\n" for leaf in batch))
        size, held = size + len(batch), held + len(batch)


def fits_a_line(leaf: bytes) -> bool:
    """Tell whether an entry would read back unchanged from a line of a file."""
    return leaf == _leaf(leaf) and b"\n" not in leaf


def read_note(path: Path) -> Checkpoint | None:
    """Return a saved checkpoint, or None if there is no file. Raise ValueError if it is damaged."""
    return parse_saved_note(read_limited(path)) if path.exists() else None


def read_saved_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint in a file that the command line names."""
    try:
        return parse_saved_checkpoint(read_text(path))
    except ValueError as error:
        raise ConfigError(f"{path} is not a checkpoint: {error}.") from None


def read_signed_sizes(content: Path) -> list[int]:
    """Return the sizes at which the log was signed.

    They only decide which partial tiles stay, so anything else in the file does no harm.
    """
    path = content / FOLDER / SIGNED_SIZES
    numbers = _leaf(read_limited(path)).split() if path.exists() else []
    return [int(number) for number in numbers if number.isdigit() and len(number) < 19]


def write_checkpoint(content: Path, note: bytes, *, sizes: Iterable[int]) -> None:
    """Replace the checkpoint, and add `sizes` to those at which the log was signed."""
    signed = sorted({*read_signed_sizes(content), *sizes})
    write_atomically(content / FOLDER / SIGNED_SIZES, "".join(f"{n}\n" for n in signed).encode())
    write_atomically(content / FOLDER / CHECKPOINT, note)


def read_told(content: Path) -> int | None:
    """Return how many entries have had their alerts printed, or None if that was never noted.

    A file that cannot be read counts as 0, so that no alert is lost.
    """
    if not (path := content / FOLDER / TOLD).exists():
        return None
    return int(count) if (count := _leaf(read_limited(path))).isdigit() and len(count) < 19 else 0


def write_told(content: Path, count: int) -> None:
    write_atomically(content / FOLDER / TOLD, b"%d\n" % count)


def _leaf(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip()


def _is_half_written(line: bytes) -> bool:
    """Tell whether a line was cut short. An entry's only closing brace is its last byte."""
    return not line.endswith(b"\n") and b"}" not in line


def _next_file(content: Path, *, after: Path | None, position: int) -> Path:
    """Return the name for a new file, whose first entry is at `position`.

    It must also sort after a file that the operator named.
    """
    name = f"{position:09}.jsonl"
    if after and name <= after.name:
        stem = re.sub(r"_[0-9]{9}$", "", after.stem)
        name = f"{stem}_{name}" if f"{stem}_{name}" > after.name else f"{after.stem}_{name}"
    return content / FOLDER / name


def _finish_last_line(path: Path) -> int:
    """Cut off what a kill left half written, or end a whole entry. Return the file's lines."""
    data = path.read_bytes()
    last = data.rpartition(b"\n")[2]
    if last and _is_half_written(last):
        os.truncate(path, len(data) - len(last))
    elif last:
        _append(path, [b"\n"])
        data += b"\n"
    return data.count(b"\n")


def _append(path: Path, parts: Iterable[bytes]) -> None:
    """Append to a file, and wait for the disk: a checkpoint may sign these bytes next."""
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def damage_message(damage: list[Notice], site: str = "") -> str:
    """Describe damage to the history, with the way to mend it from `site`."""
    return (
        "".join(f"{notice.path}: {notice.reason}.\n" for notice in damage)
        + f"A history only grows, and is never edited or merged. {way_to_restore(site)} "
        "If the log was never published, take its folder from git or a backup."
    )


def way_to_restore(site: str) -> str:
    """Return the sentence that tells an operator how to get the published log back."""
    return f"Run {command('restore', site or UNKNOWN_SITE)} to get the published log back."
