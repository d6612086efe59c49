"""Writing a file of the content folder whole or not at all."""

import os
from pathlib import Path


def write_whole(target: Path, data: bytes, *, incoming: Path) -> None:
    """`incoming` is a hidden name on the same disk, which only a kill can leave behind."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with incoming.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        incoming.replace(target)
    finally:
        incoming.unlink(missing_ok=True)
