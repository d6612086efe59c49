"""What one run is to do, from the settings and the command line. Nothing is fetched here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.locations import is_url, web_address
from ..config.scope import Scope
from ..config.settings import SyncSettings
from ..content.paper import Paper
from ..errors import ConfigError, Notice
from ..format import routes
from ..lists.watchlist import Collection, Watchlist, read_watchlist
from ..protocol.identifiers import ORIGIN, Identifier, Selection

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


class Request(NamedTuple):
    """The command line. Whatever it gives replaces the setting."""

    identifiers: Sequence[str] = ()
    sources: Sequence[str] = ()
    categories: Sequence[str] = ()
    years: Sequence[str] = ()
    arxiv: str | None = None
    budget: int | None = None
    prune: bool = False
    prune_limit: int | None = None
    dry_run: bool = False


class Source(NamedTuple):
    location: str
    # This run takes all that it lists, and not only what is wanted.
    is_copied_whole: bool
    # So would a run that names no paper. What it lists is then never pruned.
    is_kept_whole: bool
    # It may be a host that lists nothing, if something is wanted.
    may_lack_index: bool


class Plan(NamedTuple):
    sources: list[Source]
    wanted: Wanted
    # What this run or the whole config wants, which is never pruned.
    kept: Wanted
    filters: Filters
    # Entries of reading lists that name no paper, and those that could not be read.
    skipped: list[Notice]
    broken: list[Notice]
    # Sources that the config copies whole, and that this run does not ask.
    unasked: list[str]
    arxiv: str
    budget: int | None
    missing: Literal["fail", "wait"]
    concurrency: int
    prune: bool
    prune_limit: int
    dry_run: bool


def plan_sync(
    request: Request,
    settings: SyncSettings,
    *,
    collections: Sequence[Collection],
    denylist: tuple[Identifier, ...],
    project: Path,
    content: Path,
) -> Plan:
    named, configured = read_watchlist(request.identifiers, []), Watchlist()
    lists: list[Watchlist | Collection] = [named]
    if request.prune or not request.identifiers:
        files = [project / os.path.expanduser(name) for name in settings.watchlists]
        lists += [configured := read_watchlist([], files), *collections]
    collected = _fields(collection.scope for collection in collections if collection.scope)
    scope = Scope.parse(request.categories or settings.categories, request.years or settings.years)
    arxiv = _arxiv(request, settings, project)

    fields = [*collected, *_fields([scope] if arxiv else [])]
    own_scope = Scope.parse(settings.categories, settings.years)
    kept_fields = [*fields, *_fields([own_scope] if arxiv or settings.arxiv else [])]
    wanted = Wanted(named.identifiers) if request.identifiers else Wanted(_merged(lists), fields)
    if request.arxiv and not (wanted or any(map(_is_given, lists))):
        raise ConfigError("--arxiv needs a category or a watchlist, to say which papers you want.")
    is_set_up = settings.watchlists or settings.sources or settings.mirrors or arxiv
    if not (request.identifiers or request.sources or wanted or is_set_up):
        raise ConfigError(
            "Nothing to sync. Name papers or a watchlist, pass --from, or fill in [sync] "
            "in mirror.toml."
        )

    # A watchlist that was meant to name papers and names none must not turn into "everything".
    is_narrowed = _is_given(configured)
    sources = _sources(
        request,
        settings,
        is_narrowed=is_narrowed,
        can_ask=bool(wanted.watched or (arxiv and wanted.fields)),
        project=project,
        content=content,
    )
    unasked = []
    if request.prune and request.identifiers:
        asked = {source.location for source in sources if wanted}
        whole = (*settings.mirrors, *(() if is_narrowed else settings.sources))
        unasked = [name for name in whole if _location(name, project, content) not in asked]
    return Plan(
        sources=[source for source in dict.fromkeys(sources) if source.is_copied_whole or wanted],
        wanted=wanted,
        kept=Wanted(_merged(lists), kept_fields),
        filters=Filters(scope, denylist, Wanted(_merged(collections), collected)),
        skipped=list(dict.fromkeys(notice for listed in lists for notice in listed.skipped)),
        broken=list(dict.fromkeys(notice for listed in lists for notice in listed.broken)),
        unasked=unasked,
        arxiv=arxiv if wanted.arxiv_ids or wanted.fields else "",
        budget=request.budget or settings.budget,
        missing=settings.missing,
        concurrency=settings.concurrency,
        prune=request.prune,
        prune_limit=settings.prune_limit if request.prune_limit is None else request.prune_limit,
        dry_run=request.dry_run,
    )


def _sources(
    request: Request,
    settings: SyncSettings,
    *,
    is_narrowed: bool,
    can_ask: bool,
    project: Path,
    content: Path,
) -> list[Source]:
    """`can_ask` says whether there is anything to ask of a host that lists nothing."""

    def source(name: str, base: Path, *, is_whole: bool, may_lack_index: bool = can_ask) -> Source:
        return Source(
            _location(name, base, content),
            is_copied_whole=is_whole and not request.identifiers,
            is_kept_whole=is_whole,
            may_lack_index=may_lack_index,
        )

    if request.sources:
        return [source(name, Path(), is_whole=not is_narrowed) for name in request.sources]
    sources = [
        source(name, project, is_whole=True, may_lack_index=bool(request.identifiers))
        for name in settings.mirrors
    ]
    sources += [source(name, project, is_whole=not is_narrowed) for name in settings.sources]
    if can_ask and not settings.sources:
        sources.append(source(ORIGIN, project, is_whole=False))
    return sources


def _is_given(watchlist: Watchlist | Collection) -> bool:
    return bool(watchlist.identifiers or watchlist.skipped or watchlist.broken)


def _merged(watchlists: Iterable[Watchlist | Collection]) -> dict[Identifier, str]:
    merged = Watchlist()
    for watchlist in watchlists:
        for identifier, key in watchlist.identifiers.items():
            merged.add(identifier, key)
    return merged.identifiers


def _fields(scopes: Iterable[Scope]) -> list[Scope]:
    """Years alone name no field: they would ask for all of arXiv."""
    return [scope for scope in scopes if scope.categories]


def _arxiv(request: Request, settings: SyncSettings, project: Path) -> str:
    if request.arxiv is not None:
        name, base = request.arxiv.strip(), Path()
    else:
        name, base = "" if request.sources else settings.arxiv.strip(), project
    if is_url(name):
        address = web_address(name, "arXiv's address")
        return address if name.endswith("/") else address.removesuffix("/")
    return name and str(base / os.path.expanduser(name))


def _location(name: str, base: Path, content: Path) -> str:
    if is_url(name):
        return web_address(name.strip().removesuffix(routes.INDEX), "The source")
    folder = Path(os.path.realpath(base / os.path.expanduser(name)))
    if not name.strip() or folder == content:
        raise ConfigError(f"The source {name!r} is empty or is the content folder itself.")
    return str(folder)
