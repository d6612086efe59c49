"""What one run is to do, from the settings and the command line. Nothing is fetched here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..config.locations import is_url, mirror_location, resolved, web_address
from ..config.project import Config
from ..config.scope import Scope
from ..content.arxiv import metadata_files
from ..content.files import walk
from ..errors import ConfigError, Notice, explaining_os_errors
from ..format import routes
from ..lists.collections import Collection, read_collections
from ..lists.watchlist import Reference, Watchlist, read_watchlist
from ..protocol.identifiers import ORIGIN, Identifier, Selection
from ..protocol.verdict import Identity

DENIED = "it is on the denylist"
WAY_TO_ARCHIVE = (
    "If the sources are gone for good, keep the mirror as an archive: "
    "set `enabled = false` under [sync] in mirror.toml"
)


class Wanted:
    """The papers that a run asks for: watched ones, each with its key in a list, and fields."""

    def __init__(self, watched: Mapping[Identifier, str], fields: Iterable[Scope] = ()) -> None:
        self.watched = dict(watched)
        self.fields = tuple(fields)
        self.watch(())

    def watch(self, more: Iterable[Identifier]) -> None:
        """Add papers to the watched ones."""
        self.watched |= {identifier: "" for identifier in more if identifier not in self.watched}
        self.arxiv_ids = {identifier.arxiv_id for identifier in self.watched} - {""}
        self._selection = Selection(tuple(self.watched))

    def __bool__(self) -> bool:
        return bool(self.watched or self.fields)

    def asking_for(self, paper: Identity) -> list[Identifier]:
        """Return each identifier under which a run may have asked for this record."""
        # The papers of a field go by their arXiv ids.
        in_a_field = [Identifier(arxiv_id=paper.arxiv_id)] if self.fields else []
        return self._naming(paper) + in_a_field

    def has_in_a_field(self, paper: Identity) -> bool:
        return any(field.has(paper.categories, paper.submitted_at) for field in self.fields)

    def has(self, paper: Identity) -> bool:
        return bool(self._naming(paper)) or self.has_in_a_field(paper)

    def _naming(self, paper: Identity) -> list[Identifier]:
        return self._selection.naming(paper.suffix, paper.arxiv_id, paper.version)


class Filters:
    """The settings that keep records out, by category and year.

    `collected` is what the collections ask for, which these do not keep out.
    """

    def __init__(self, scope: Scope, collected: Wanted) -> None:
        self._scope = scope
        self._collected = collected

    def objection(self, paper: Identity) -> str:
        """Say why a record is kept out, or return ""."""
        if self._scope.has(paper.categories, paper.submitted_at) or self._collected.has(paper):
            return ""
        if not self._scope.has_category(paper.categories):
            return f"the category filter keeps it out: it is in {' '.join(paper.categories)[:100]}"
        return f"the year filter keeps it out: it was submitted in {paper.submitted_at[:4]}"


class SyncOptions(NamedTuple):
    """The flags of `sync`. Whatever they give replaces the setting in mirror.toml."""

    identifiers: Sequence[str] = ()
    sources: Sequence[str] = ()
    categories: Sequence[str] = ()
    years: Sequence[str] = ()
    arxiv: str | None = None
    budget: int | None = None
    prune: bool = False
    dry_run: bool = False

    @property
    def is_own_sync(self) -> bool:
        """Whether this is the sync that mirror.toml describes, with no paper or source named."""
        return not (self.identifiers or self.sources)


class Source(NamedTuple):
    """A host or a folder that a run fetches from."""

    location: str
    # This run takes all that it lists, and not only what is wanted.
    is_copied_whole: bool
    # So would a run that names no paper. What it lists is then never pruned.
    is_kept_whole: bool
    # It may be a host that lists nothing, if something is wanted.
    may_lack_index: bool
    # It is a folder whose every file is verified. Any other source is read by its routes.
    is_scanned: bool
    # If it lists nothing, it is asked for the findings of the published papers that no other lists.
    looks_after_published: bool = False


class Plan(NamedTuple):
    """What one run fetches, keeps and leaves out."""

    sources: list[Source]
    wanted: Wanted
    # What this run or the whole config wants, which is never pruned.
    kept: Wanted
    filters: Filters
    # The papers and lists on the command line.
    named: Watchlist
    # The entries of all the reading lists that this run uses.
    entries: Sequence[Reference] = ()
    # Entries of reading lists that name no paper, and those that could not be read.
    skipped: Sequence[Notice] = ()
    broken: Sequence[Notice] = ()
    # Why this run cannot know all that the config wants, and so must not prune.
    reasons_not_to_prune: Sequence[str] = ()
    # arXiv's service or snapshot, or "" if this run needs neither.
    arxiv: str = ""
    budget: int | None = None
    prune: bool = False
    dry_run: bool = False
    # Every version of a paper is wanted, and not only the latest and those that are held.
    wants_every_version: bool = False
    # A folder gives even what its own denylist names.
    ignores_denylists: bool = False
    # The findings of every published paper are wanted, whether or not anything names the paper.
    looks_after_published: bool = False
    # An event of an unknown type or under a revoked key is a warning, which cron would mail daily.
    tells_left_out_events: bool = False
    # arXiv's lists of the watched papers' categories are read, which spares later runs requests.
    lists_watched_categories: bool = True


class _Lists(NamedTuple):
    """The reading lists that bear on a run."""

    # The papers and lists on the command line.
    named: Watchlist
    # The config's watchlists. They are not read if the command line replaces them.
    configured: Watchlist
    # The collections' watchlists.
    collected: list[Watchlist]
    # Those of the above whose papers this run fetches or keeps.
    in_use: list[Watchlist]


def plan_sync(options: SyncOptions, config: Config) -> Plan:
    """Work out what one run wants, and from which sources. Raise ConfigError if that is nothing."""
    if not config.settings.sync.enabled:
        return _plan_for_an_archive(options)
    plan = _plan(options, config)
    _refuse_own_content(options, config)
    return plan


def plan_check(options: SyncOptions, config: Config) -> Plan:
    """Return the plan of a run that learns all about the named papers, and keeps nothing."""
    plan = _plan(options, config)

    def for_a_few_records(source: Source) -> Source:
        # A built site is read by its index, as on the web.
        is_scanned = source.is_scanned and not os.path.isfile(Path(source.location, routes.INDEX))
        return source._replace(is_kept_whole=False, is_scanned=is_scanned)

    return plan._replace(
        sources=list(map(for_a_few_records, plan.sources)),
        wants_every_version=True,
        ignores_denylists=True,
        tells_left_out_events=True,
        lists_watched_categories=False,
    )


def _plan(options: SyncOptions, config: Config) -> Plan:
    settings, arxiv = config.settings.sync, _arxiv_location(options, config)
    snapshots = [Path(arxiv)] if arxiv and not is_url(arxiv) else []
    collections = read_collections(config, snapshots)
    lists = _read_lists(options, config, collections, snapshots)

    scope = Scope.parse(options.categories or settings.categories, options.years or settings.years)
    collected_fields = _fields(collection.scope for collection in collections if collection.scope)
    fields = collected_fields + _fields([scope] if arxiv else [])
    if options.identifiers:
        wanted = Wanted(lists.named.identifiers)
    else:
        wanted = Wanted(_merged(lists.in_use), fields)
    looks_after = options.is_own_sync and config.content.is_dir() and _has_files(config.content)
    _require_something_to_do(options, config, wanted, lists, arxiv, looks_after=looks_after)

    # A watchlist that was meant to name papers and names none must not turn into "everything".
    is_narrowed = _is_given(lists.configured)
    sources = _choose_sources(
        options, config, wanted, is_narrowed=is_narrowed, arxiv=arxiv, looks_after=looks_after
    )
    copied_whole = _sources_copied_whole(config, is_narrowed=is_narrowed) if options.prune else {}
    return Plan(
        # The command line may ask for only some papers of a source that the config copies whole.
        sources=[
            s._replace(is_kept_whole=True) if s.location in copied_whole else s for s in sources
        ],
        wanted=wanted,
        kept=Wanted(_merged(lists.in_use), fields + _configured_fields(config, arxiv)),
        filters=Filters(scope, Wanted(_merged(lists.collected), collected_fields)),
        entries=[entry for listed in lists.in_use for entry in listed.entries],
        skipped=list(dict.fromkeys(n for listed in lists.in_use for n in listed.skipped)),
        broken=list(dict.fromkeys(n for listed in lists.in_use for n in listed.broken)),
        reasons_not_to_prune=_reasons_not_to_prune(lists, sources, copied_whole),
        arxiv=arxiv if wanted else "",
        budget=options.budget or settings.budget,
        prune=options.prune,
        dry_run=options.dry_run,
        named=lists.named,
        looks_after_published=looks_after,
    )


def _has_files(content: Path) -> bool:
    with explaining_os_errors(content):
        return any(walk(content))


def _plan_for_an_archive(options: SyncOptions) -> Plan:
    """Return a plan that fetches and prunes nothing. Raise ConfigError if a flag asks more."""
    if not options.is_own_sync or options.arxiv or options.categories or options.years:
        raise ConfigError(
            "Nothing was fetched, since this mirror is an archive. To fetch again, remove "
            "`enabled = false` under [sync] in mirror.toml."
        )
    return empty_plan()._replace(dry_run=options.dry_run)


def empty_plan() -> Plan:
    """Return a plan that asks for nothing, and lets in all that is not on the denylist."""
    nothing = Wanted({})
    filters = Filters(Scope.parse((), ()), nothing)
    return Plan(sources=[], wanted=nothing, kept=nothing, filters=filters, named=Watchlist())


def _read_lists(
    options: SyncOptions, config: Config, collections: list[Collection], snapshots: list[Path]
) -> _Lists:
    metadata = [*metadata_files(config.content), *snapshots]
    named = read_watchlist(options.identifiers, [], metadata)
    collected = [collection.watchlist for collection in collections]
    # Pruning must know all that the config wants, even in a run that fetches only some papers.
    if options.identifiers and not options.prune:
        return _Lists(named, Watchlist(), collected, in_use=[named])
    configured = read_watchlist([], config.watchlists, metadata)
    return _Lists(named, configured, collected, in_use=[named, configured, *collected])


def _require_something_to_do(
    options: SyncOptions,
    config: Config,
    wanted: Wanted,
    lists: _Lists,
    arxiv: str,
    *,
    looks_after: bool,
) -> None:
    if options.arxiv and not (wanted or any(map(_is_given, lists.in_use))):
        raise ConfigError("--arxiv needs a category or a watchlist, to say which papers you want.")
    settings = config.settings.sync
    is_set_up = settings.watchlists or settings.sources or settings.mirrors or arxiv
    if options.is_own_sync and not (wanted or is_set_up or config.partners or looks_after):
        raise ConfigError(
            "Nothing to sync. Name papers or a watchlist, pass --from, or fill in [sync] "
            "in mirror.toml."
        )


def _refuse_own_content(options: SyncOptions, config: Config) -> None:
    settings, base = config.settings.sync, Path() if options.sources else config.project
    for name in options.sources or (*settings.mirrors, *settings.sources):
        if mirror_location(name, base, "The source") == str(config.content):
            raise ConfigError(f"The source {name!r} is the content folder itself.")


def _choose_sources(
    options: SyncOptions,
    config: Config,
    wanted: Wanted,
    *,
    is_narrowed: bool,
    arxiv: str,
    looks_after: bool,
) -> list[Source]:
    """Return the sources of which this run has something to ask, each once."""
    settings, project = config.settings.sync, config.project
    # A host that lists nothing can be asked only for papers whose ids are known.
    can_ask = bool(wanted.watched or (arxiv and wanted.fields))

    def source(name: str, base: Path, *, is_whole: bool, may_lack_index: bool = can_ask) -> Source:
        location = mirror_location(name, base, "The source")
        return Source(
            location,
            is_copied_whole=is_whole and not options.identifiers,
            is_kept_whole=is_whole,
            may_lack_index=may_lack_index,
            is_scanned=not is_url(location),
        )

    if options.sources:
        sources = [source(name, Path(), is_whole=not is_narrowed) for name in options.sources]
    else:
        sources = [
            source(name, project, is_whole=True, may_lack_index=bool(options.identifiers))
            for name in settings.mirrors
        ]
        asked = [source(name, project, is_whole=not is_narrowed) for name in settings.sources]
        if not asked and (can_ask or looks_after):
            asked = [source(ORIGIN, project, is_whole=False)]
        sources += [
            source._replace(looks_after_published=looks_after)
            for source in asked
            if source not in sources
        ]
    return [s for s in dict.fromkeys(sources) if s.is_copied_whole or wanted or looks_after]


def _sources_copied_whole(config: Config, *, is_narrowed: bool) -> dict[str, str]:
    """Return the sources that the config copies whole, each as it is written, by location."""
    settings = config.settings.sync
    names = settings.mirrors if is_narrowed else (*settings.mirrors, *settings.sources)
    return {mirror_location(name, config.project, "The source"): name for name in names}


def _configured_fields(config: Config, arxiv: str) -> list[Scope]:
    """Return the field of mirror.toml, which is kept even if the command line names another."""
    settings = config.settings.sync
    scope = Scope.parse(settings.categories, settings.years)
    return _fields([scope]) if arxiv or settings.arxiv else []


def _reasons_not_to_prune(
    lists: _Lists, sources: list[Source], copied_whole: dict[str, str]
) -> list[str]:
    asked = {source.location for source in sources}
    reasons = ["a reading list is empty" for listed in lists.in_use if listed.was_empty]
    return reasons + [
        f"mirror.toml copies {name} whole, and this run did not ask it"
        for location, name in copied_whole.items()
        if location not in asked
    ]


def _is_given(watchlist: Watchlist) -> bool:
    """Tell whether a list was meant to name papers, even if none of them could be read."""
    return bool(watchlist.identifiers or watchlist.skipped or watchlist.broken)


def _merged(watchlists: Iterable[Watchlist]) -> dict[Identifier, str]:
    merged = Watchlist()
    for watchlist in watchlists:
        for identifier, key in watchlist.identifiers.items():
            merged.add(identifier, key)
    return merged.identifiers


def _fields(scopes: Iterable[Scope]) -> list[Scope]:
    """Return the scopes that name a category. Years alone would ask for all of arXiv."""
    return [scope for scope in scopes if scope.categories]


def _arxiv_location(options: SyncOptions, config: Config) -> str:
    """Return the address of arXiv's service, the path of its snapshot, or "" for neither."""
    if options.arxiv is not None:
        name, base = options.arxiv.strip(), Path()
    else:
        name, base = "" if options.sources else config.settings.sync.arxiv.strip(), config.project
    if is_url(name):
        address = web_address(name, "arXiv's address")
        return address if name.endswith("/") else address.removesuffix("/")
    return name and str(resolved(name, base))
