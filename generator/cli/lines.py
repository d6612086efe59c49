"""Long lists, as people are shown them."""

from collections.abc import Callable, Iterable

from ..content.files import Notice

LINES_OF_A_KIND = 20


def labelled(label: str, notices: Iterable[Notice]) -> list[str]:
    return [f"{label} {notice.path}: {notice.reason}" for notice in notices]


def write_some(write: Callable[[str], None], lines: list[str]) -> None:
    for line in lines[:LINES_OF_A_KIND]:
        write(line)
    if len(lines) > LINES_OF_A_KIND:
        write(f"... and {len(lines) - LINES_OF_A_KIND:,} more, which --json lists.")
