"""One version of a paper, as an index, a held edition or arXiv's metadata describes it."""

from typing import NamedTuple

from ..format.index import Entry
from ..protocol.arxiv import Metadata, predicted_suffix, submitted_at, version_numbers
from ..protocol.identifiers import plain_arxiv_id
from ..protocol.verdict import Identity
from .editions import Edition


class Paper(NamedTuple):
    """All that decides whether it is wanted."""

    suffix: str
    arxiv_id: str
    version: int
    categories: tuple[str, ...]
    submitted_at: str

    @classmethod
    def of(cls, record: Entry | Edition | Identity) -> "Paper":
        suffix = record.id if isinstance(record, Entry) else record.suffix
        return cls(suffix, record.arxiv_id, record.version, record.categories, record.submitted_at)

    @classmethod
    def predicted(cls, metadata: Metadata) -> "Paper":
        """Its latest version. Raises ValueError if the metadata predicts no number."""
        version = max(version_numbers(metadata), default=1)
        return cls(
            suffix=predicted_suffix(metadata, version),
            arxiv_id=plain_arxiv_id(metadata.id),
            version=version,
            categories=tuple(metadata.categories.split()),
            submitted_at=submitted_at(metadata),
        )
