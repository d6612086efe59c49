"""The papers that sync has learnt of from arXiv, and of which it has got no record."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from ..config.scope import Scope
from ..protocol.arxiv import Metadata, submitted_at
from .arxiv import BacklogFiles, decode_waiting


def waiting_in(content: Path, scope: Scope) -> Iterator[str]:
    """Their arXiv ids. A damaged line is passed over, since the next sync mends it."""
    files = BacklogFiles(content)
    for part in sorted(files.parts()):
        for line in files.lines(files.waiting(part)):
            with suppress(ValueError, RecursionError):
                name, _, described = decode_waiting(line)
                if described and _is_in(scope, msgspec.json.decode(described[-1], type=Metadata)):
                    yield name


def _is_in(scope: Scope, metadata: Metadata) -> bool:
    # Every build asks this of each waiting paper, and a date is slow to read.
    in_category = scope.has_category(metadata.categories.split())
    return in_category and (not scope.years or scope.has_year(submitted_at(metadata)))
