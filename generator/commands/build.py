"""A build, from top to bottom: scan the content, find what changed, render that, and commit."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..builder.manifest import open_manifest
from ..builder.output import Output
from ..builder.report import (
    NO_BASE_URL,
    BuildConfigError,
    BuildError,
    BuildReport,
    Built,
    host_warnings,
    note_unused_denylist_entries,
)
from ..builder.update import damaged_units, update_site
from ..catalog.queries import Catalog
from ..catalog.scan import locked_inputs, open_catalog
from ..config.project import Config, require_content
from ..content.files import PAGES
from ..errors import ConfigError, MirrorError, explaining_os_errors
from ..format import routes
from ..format.index import decode_index, decode_shard
from ..history.before_build import decide_on_build
from ..history.checked import read_checked
from ..history.differences import losses
from ..history.floor import Floor, output_floor
from ..history.keys import require_unpublished, usable_verifier
from ..history.partners import read_witnessed
from ..history.soundness import read_facts
from ..history.tables import current_history
from ..lists.collections import read_collections, with_waiting
from ..site.inputs import KeptLog, SiteInputs
from ..site.markdown.pages import read_pages
from ..site.theme import load_theme, with_packaged_templates
from ..site.views.common import Site
from ..system.files import display_path
from ..system.last_failure import UNFINISHED, Command, LastFailure
from ..system.locks import locked
from ..system.program import command
from ..system.progress import Progress
from ..system.workers import core_count

# Below this many records, starting workers takes longer than it saves.
FEW_RECORDS = 100


class Options(NamedTuple):
    """The flags of a build."""

    keep_going: bool = False
    search: bool = True
    jobs: int | None = None
    # Read every file of the site to find edits, and not only its size and time.
    check_contents: bool = False
    # Nothing goes online, so losing records is no reason to stop.
    preview: bool = False
    # Published checkpoints that the log must extend, beside the one in the output folder.
    floors: tuple[Floor, ...] = ()
    # The published log may be replaced by another.
    replaces_log: bool = False
    # The suffixes of the records that are online somewhere else than in the output folder.
    online: Collection[str] = ()
    # The command that `status` takes for unfinished, until the caller says how it ended.
    noted_as: Command | None = None


def build_site(config: Config, options: Options, progress: Progress) -> BuildReport:
    """Verify the content, and bring the site in the output folder up to date."""
    with built_site(config, options, progress) as built:
        return built.report


@contextmanager
def built_site(config: Config, options: Options, progress: Progress) -> Iterator[Built]:
    """Build the site, and keep the output folder locked while the caller uses it."""
    require_content(config)
    output = output_of(config)
    require_unpublished(config)
    with ExitStack() as locks:
        with explaining_os_errors(config.output):
            locks.enter_context(locked_inputs(config, progress, shared=True))
            output.require_ours()
            if options.noted_as:
                LastFailure(config.cache, options.noted_as).note(UNFINISHED)
        built = _scan(config, options, progress)
        with _failing_with_report(built, output, options), explaining_os_errors(config.output):
            _require_publishable(built, options)
            locks.enter_context(locked(config.output, progress, create=True))
            _refuse_to_empty(built, output, config, options)
            _update_site(built, output, config, options, progress)
        yield built


def _scan(config: Config, options: Options, progress: Progress) -> Built:
    """Bring the catalog up to date, and start the report with what it holds."""
    with open_catalog(config, progress, lock=None, jobs=options.jobs) as catalog:
        totals, withheld = catalog.totals(), catalog.withheld()
        denylist, history = catalog.denylist, current_history(catalog)
        removed = set() if totals.records else {entry.id for entry in history.last_removals()}
        floors = [] if options.replaces_log else [*output_floor(config), *options.floors]
        notes, refusal, keeps_log = decide_on_build(
            read_facts(history, floors),
            losses(catalog),
            config,
            preview=options.preview,
            keep_going=options.keep_going,
        )
        report = BuildReport(
            output=display_path(config.output),
            records=totals.records,
            verified=totals.verified,
            receipt_only=totals.receipt_only,
            root_digest=totals.root_digest,
            rejected=catalog.rejected(),
            withheld=[notice for _, notice in withheld],
            skipped=catalog.skipped(),
            warnings=catalog.warnings(),
            files_verified=catalog.files_verified,
        )
        note_unused_denylist_entries(report, config.settings.denylist, denylist, catalog.denied())
        report.notes += notes
    published = floors[0].checkpoint.note if floors else b""
    return Built(
        report, withheld, denylist, removed, totals, refusal, published if keeps_log else None
    )


@contextmanager
def _failing_with_report(built: Built, output: Output, options: Options) -> Iterator[None]:
    """Turn an expected error into a BuildError that carries the report so far."""
    try:
        yield
    except MirrorError as error:
        built.report.not_withdrawn = [
            notice
            for suffix, notice in built.withheld
            if output.holds(suffix) or suffix in options.online
        ]
        kind = BuildConfigError if isinstance(error, ConfigError) else BuildError
        raise kind(str(error), built.report) from error


def _require_publishable(built: Built, options: Options) -> None:
    """Raise MirrorError if a file is rejected, or the history forbids the build."""
    if built.report.rejected and not options.keep_going:
        raise MirrorError(
            "Nothing was published. Mend or remove the rejected files, "
            "or pass --keep-going to publish the rest."
        )
    if built.refusal:
        raise MirrorError(built.refusal)


def _refuse_to_empty(built: Built, output: Output, config: Config, options: Options) -> None:
    """Raise MirrorError if the build would take every record off the site."""
    if not options.preview and would_empty(built, output.suffixes, output.read):
        raise MirrorError(
            f"{config.content} holds no record to publish, so the site in {config.output} was "
            f"left as it is. To empty it on purpose, run {command('clean')} first."
        )


def _update_site(
    built: Built, output: Output, config: Config, options: Options, progress: Progress
) -> None:
    report = built.report
    report.search = options.search and _wants_search(config, report)
    faults: list[str] = []
    site = _read_inputs(config, built, faults, search=report.search)
    if faults and not options.keep_going:
        advice = "Nothing was published. Pass --keep-going to publish the rest."
        raise MirrorError("\n".join([*sorted(faults), advice]))
    report.notes += [f"Left out: {fault}" for fault in sorted(faults)]
    try:
        _write(site, report, output, config, options, progress)
    except MirrorError as error:
        # Only rendering shows that a template is broken. A preview keeps its last pages instead.
        plain = with_packaged_templates(site.theme)
        if not options.keep_going or options.preview or plain == site.theme:
            raise
        site = _read_inputs(config, built, [], search=report.search)
        _write(replace(site, theme=plain), report, output, config, options, progress)
        report.notes.append(f"Left out, with the project's other templates: {error}")
    if not config.base_url:
        report.note_routine(NO_BASE_URL)
    report.notes += host_warnings(config.settings.host, report.files, report.bytes)


def _write(
    site: SiteInputs,
    report: BuildReport,
    output: Output,
    config: Config,
    options: Options,
    progress: Progress,
) -> None:
    """Render and commit what has changed, and add the outcome to the report."""
    jobs = options.jobs or core_count() if report.records >= FEW_RECORDS else 1
    with closing(site.catalog), open_manifest(config.cache) as manifest:
        damaged = damaged_units(manifest, output, by_content=options.check_contents, jobs=jobs)
        report.files_written, report.files_removed = update_site(
            site, manifest, output, damaged, jobs=jobs, progress=progress
        )
        report.notes += manifest.last_build().notes
        report.files, report.bytes = manifest.totals()


def output_of(config: Config) -> Output:
    """Return the output folder. Raise ConfigError if it overlaps an input."""
    inputs = config.content, config.cache, *config.key_files
    return Output(config.output, project=config.project, inputs=inputs)


def _wants_search(config: Config, report: BuildReport) -> bool:
    """Tell whether the site gets a search index, and note it if there are too many records."""
    settings = config.settings
    if settings.search and report.records > settings.search_limit:
        report.note_routine(
            f"Search is left out: {report.records:,} records are past search_limit "
            f"({settings.search_limit:,}). Lookup by identifier still works."
        )
    return settings.search and 0 < report.records <= settings.search_limit


def _read_inputs(config: Config, built: Built, faults: list[str], *, search: bool) -> SiteInputs:
    """Gather all that the site is made from, beside the catalog's records.

    A page or a file of the theme that cannot be used is left out, and `faults` gets the reason.
    """
    settings, kept = config.settings, built.kept_checkpoint
    theme = load_theme(config.project, faults)
    return SiteInputs(
        configured=Site(
            name=settings.name,
            description=settings.description,
            contact=settings.contact.strip(),
            base_url=config.base_url,
            profile=settings.profile,
            keys=config.keyring.trusted,
            pith_keys=config.keyring.pith_keys,
            revoked=config.keyring.revoked,
            revoked_keys=config.keyring.revoked_keys,
            pages=[],
            static=tuple(theme.static),
        ),
        theme=theme,
        page_sources=read_pages(config.content / PAGES, faults),
        collections=with_waiting(read_collections(config), config.content),
        partners={partner: read_witnessed(config, partner) for partner in config.partners},
        kept_log=None if kept is None else KeptLog(kept, config.output),
        log_key=usable_verifier(config.content),
        checked_on=read_checked(config.content),
        totals=built.totals,
        search=search,
        open_catalog=partial(Catalog.read_only, config.cache, config.content),
    )


def would_empty(
    built: Built,
    online: Callable[[], Iterable[str]],
    read: Callable[[str], bytes],
) -> bool:
    """Tell whether the content holds no record, and a site holds one that nobody removed.

    `online` gives the site's suffixes, and `read` gives a file of it or raises OSError.
    """
    if built.totals.records:
        return False
    leaving = set(online()) - built.removed
    return leaving != taken_down(leaving, built, read)


def taken_down(leaving: set[str], built: Built, read: Callable[[str], bytes]) -> set[str]:
    """Return those of the suffixes leaving a site that are withheld. `read` gives its files."""
    withheld = leaving.intersection(suffix for suffix, _ in built.withheld)
    # A denied record counts as withheld even if its file is gone. The index knows its arXiv id.
    if (denied := built.denylist).identifiers and withheld != leaving:
        with suppress(OSError, ValueError):
            for shard in decode_index(read(routes.INDEX)).shards:
                entries = decode_shard(read(shard.path), shard)
                withheld |= {e.id for e in entries if denied.naming(e.id, e.arxiv_id, e.version)}
    return withheld & leaving
