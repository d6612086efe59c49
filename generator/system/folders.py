"""Walking folders. A part that cannot be read must not pass for empty."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import MirrorError, explaining_os_errors


@contextmanager
def noting_fault(path: Path, faults: list[str] | None) -> Iterator[None]:
    """Add to `faults` why the block could not use `path`, and go on. With None, raise it."""
    if faults is None:
        yield
        return
    try:
        with explaining_os_errors(path):
            yield
    except MirrorError as error:
        faults.append(str(error))


def walk(
    folder: Path,
    skip: Callable[[str], bool],
    *,
    keep_broken: tuple[str, ...] = (),
    faults: list[str] | None = None,
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each file below a folder with its relative path, following links to folders.

    No folder is read twice. `skip` is asked about each relative path, with a slash at the end of a
    folder's. A link that leads nowhere is an error, unless its name has an ending in `keep_broken`.
    Given `faults`, an error is added there, and the walk goes on.
    """
    visited: set[tuple[int, int]] = set()
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        info = os.stat(folder / prefix)
        if (info.st_dev, info.st_ino) in visited:
            continue
        visited.add((info.st_dev, info.st_ino))
        with noting_fault(folder / prefix, faults), os.scandir(folder / prefix) as entries:
            for entry in entries:
                path, is_link = prefix + entry.name, entry.is_symlink()
                is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
                if skip(f"{path}/" if is_folder else path):
                    continue
                if is_folder and is_link:
                    # Links go last, so that a folder is known by its own name if it has one here.
                    pending.append(f"{path}/")
                elif is_folder:
                    pending.appendleft(f"{path}/")
                elif is_link and not path.lower().endswith(keep_broken):
                    with noting_fault(Path(entry), faults):
                        require_target(Path(entry))
                        yield path, entry
                else:
                    yield path, entry


def walk_with_slashes(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Do as os.walk does, but part the folders of a path by slashes on Windows too."""
    for parent, folders, names in os.walk(top):
        yield parent.replace(os.sep, "/"), folders, names


def require_target(path: Path) -> None:
    """Raise MirrorError if a path is a link that leads nowhere."""
    if path.is_symlink() and not os.path.exists(path):
        raise unmounted(path, "leads nowhere")


def unmounted(link: Path, problem: str) -> MirrorError:
    """Make the error for a link that seems to point at a disk which is not mounted."""
    return MirrorError(
        f"The link {link} {problem} ({link.readlink()}). "
        "Mount the disk that it points to, or remove the link."
    )
