"""Which papers an operator asks for, and which they are willing to hold."""

from collections.abc import Iterable, Mapping

from ..config.scope import Scope
from ..content.paper import Paper
from ..protocol.identifiers import Identifier, Selection

DENIED = "it is on the denylist"


class Wanted:
    """Watched papers, each with its key in a reading list, and whole fields."""

    def __init__(self, watched: Mapping[Identifier, str], fields: Iterable[Scope] = ()) -> None:
        self.watched = watched
        self.fields = tuple(fields)
        self.arxiv_ids = {identifier.arxiv_id for identifier in watched if identifier.arxiv_id}
        self._selection = Selection(tuple(watched))

    def __bool__(self) -> bool:
        return bool(self.watched or self.fields)

    def naming(self, paper: Paper) -> list[Identifier]:
        return self._selection.naming(paper.suffix, paper.arxiv_id, paper.version)

    def has_in_a_field(self, paper: Paper) -> bool:
        return any(field.has(paper.categories, paper.submitted_at) for field in self.fields)

    def has(self, paper: Paper) -> bool:
        return bool(self.naming(paper)) or self.has_in_a_field(paper)


class Filters:
    """`collected` is what the collections ask for, which only the denylist keeps out."""

    def __init__(self, scope: Scope, denied: tuple[Identifier, ...], collected: Wanted) -> None:
        self._scope = scope
        self._denied = Selection(denied)
        self._collected = collected

    def denies(self, identifier: Identifier) -> bool:
        """Whether the identifier alone shows that all which it names is on the denylist."""
        version = identifier.version or 0
        return bool(self._denied.naming(identifier.prefix, identifier.arxiv_id, version))

    def objection(self, paper: Paper) -> str:
        """Why the paper is kept out, or ""."""
        if self._denied.naming(paper.suffix, paper.arxiv_id, paper.version):
            return DENIED
        if self._scope.has(paper.categories, paper.submitted_at) or self._collected.has(paper):
            return ""
        if not self._scope.has_category(paper.categories):
            return f"the category filter keeps it out: it is in {' '.join(paper.categories)[:100]}"
        return f"the year filter keeps it out: it was submitted in {paper.submitted_at[:4]}"
