"""A build, from top to bottom: scan the content, find what changed, render that, and commit."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import NamedTuple

from ..catalog.queries import Catalog, Totals
from ..catalog.scan import scanned
from ..config.project import Config, require_content
from ..content.files import PAGES
from ..errors import ConfigError, MirrorError, explaining_os_errors
from ..history.before_build import objections
from ..history.keys import require_unpublished
from ..lists.watchlist import read_collections, with_waiting
from ..site.inputs import SiteInputs
from ..site.markdown.pages import read_pages
from ..site.theme import load_theme
from ..site.views.common import Site
from ..system.cache import cache_folder
from ..system.files import shown
from ..system.folders import locked
from ..system.progress import Progress
from ..system.workers import core_count
from .commit import clean, commit
from .manifest import LastBuild, Manifest, open_manifest
from .output import Output, has_unexplained_loss
from .report import NO_BASE_URL, BuildError, BuildReport, denylist_notes, host_warnings
from .staging import staging_folder
from .update import Update, damaged_units

# Below this many records, starting workers takes longer than it saves.
FEW_RECORDS = 100


class Options(NamedTuple):
    keep_going: bool = False
    search: bool = True
    jobs: int | None = None
    # Read every file of the site to find edits, and not only its size and time.
    check_hashes: bool = False
    # Nothing goes online, so losing records is no reason to stop.
    preview: bool = False


class Built(NamedTuple):
    report: BuildReport
    # The suffixes of the records that are denylisted or revoked.
    withheld: set[str]


def build_site(config: Config, options: Options, progress: Progress) -> BuildReport:
    with built_site(config, options, progress) as built:
        return built.report


@contextmanager
def built_site(config: Config, options: Options, progress: Progress) -> Iterator[Built]:
    """Build, and keep the output locked while the caller uses it."""
    require_content(config)
    jobs = options.jobs or core_count()
    output = _output_of(config)
    require_unpublished(
        config.settings.history,
        project=config.project,
        content=config.content,
        output=config.output,
    )
    with ExitStack() as locks:
        with explaining_os_errors(config.output):
            locks.enter_context(locked(config.content, progress, shared=True))
            locks.enter_context(cache_folder(config.cache, progress))
            output.require_ours()
            with scanned(
                config.content,
                cache=config.cache,
                keyring=config.keyring,
                denylist=config.denylist,
                jobs=jobs,
                progress=progress,
            ) as catalog:
                totals, withheld = catalog.totals(), catalog.withheld()
                report = BuildReport(
                    output=shown(config.output),
                    records=totals.records,
                    verified=totals.verified,
                    receipt_only=totals.receipt_only,
                    root_digest=totals.root_digest,
                    rejected=catalog.rejected(),
                    withheld=[notice for _, notice in withheld],
                    skipped=catalog.skipped(),
                    warnings=catalog.warnings(),
                    files_verified=catalog.files_verified,
                    notes=denylist_notes(config.settings.denylist, catalog.denied()),
                )
                history = objections(
                    catalog,
                    config.settings.history,
                    preview=options.preview,
                    keep_going=options.keep_going,
                )
                report.notes += history.notes
        built = Built(report, {suffix for suffix, _ in withheld})
        try:
            if report.rejected and not options.keep_going:
                raise MirrorError(
                    "Nothing was published. Mend or remove the rejected files, "
                    "or pass --keep-going to publish the rest."
                )
            if history.refusal:
                raise MirrorError(history.refusal)
            with explaining_os_errors(config.output):
                locks.enter_context(locked(config.output, progress, create=True))
                if not totals.records and not options.preview:
                    _refuse_to_empty(config, output, built.withheld)
                report.search = options.search and _wants_search(config, report)
                site = read_inputs(config, totals, search=report.search)
                with closing(site), open_manifest(config.cache) as manifest:
                    _update_site(
                        site,
                        manifest,
                        output,
                        report,
                        by_hash=options.check_hashes,
                        jobs=jobs if totals.records >= FEW_RECORDS else 1,
                        progress=progress,
                    )
        except ConfigError:
            raise
        except MirrorError as error:
            report.not_withdrawn = [notice for suffix, notice in withheld if output.holds(suffix)]
            raise BuildError(str(error), report) from error
        report.notes += [] if config.base_url else [NO_BASE_URL]
        report.notes += host_warnings(config.settings.host, report.files, report.bytes)
        yield built


def _update_site(
    site: SiteInputs,
    manifest: Manifest,
    output: Output,
    report: BuildReport,
    *,
    by_hash: bool,
    jobs: int,
    progress: Progress,
) -> None:
    last, revision = manifest.last_build(), site.catalog.revision
    damaged = damaged_units(manifest, output, by_hash=by_hash, jobs=jobs)
    # Otherwise a kill, another cache or a person may have left files that the manifest lacks.
    knows_folder = last.folder_stamp == output.folder_stamp() and not damaged
    if not knows_folder or (last.inputs, last.revision) != (site.checksum, revision):
        with staging_folder(output):
            changes = site.catalog.changes_since(last.revision)
            update = Update(site, manifest, output)
            update.plan(changes, last.family_inputs, damaged)
            if not knows_folder:
                manifest.make_unclaimed_stale(output.generated_files())
            trees = update.render(jobs, progress)
            progress.stage("Moving files into place")
            done = commit(output, trees, listed=update.listed_files(), stale=update.stale_files)
        last = LastBuild(
            folder_stamp=output.folder_stamp(),
            revision=revision,
            inputs=site.checksum,
            family_inputs=update.family_inputs,
            notes=update.notes() + done.notes,
        )
        manifest.record([done.file_list.written])
        manifest.finish(last)
        report.files_written = update.files_changed + done.file_list.changed
        report.files_removed = done.removed
    report.notes += last.notes
    report.files, report.bytes = manifest.totals()


def clean_site(config: Config, progress: Progress) -> int:
    output = _output_of(config)
    with explaining_os_errors(config.output):
        output.require_ours()
        if not config.output.exists():
            return 0
        with locked(config.output, progress, create=True):
            return clean(output)


def _output_of(config: Config) -> Output:
    inputs = config.content, config.cache, *config.key_files
    return Output(config.output, project=config.project, inputs=inputs)


def _refuse_to_empty(config: Config, output: Output, withheld: set[str]) -> None:
    if has_unexplained_loss(
        output.suffixes(), read=output.read, withheld=withheld, denylist=config.denylist
    ):
        raise MirrorError(
            f"{config.content} holds no record to publish, so the site in {config.output} was "
            "left as it is. To empty it on purpose, run `pith-mirror clean` first."
        )


def _wants_search(config: Config, report: BuildReport) -> bool:
    settings = config.settings
    if settings.search and report.records > settings.search_limit:
        report.notes.append(
            f"Search is left out: {report.records:,} records are past search_limit "
            f"({settings.search_limit:,}). Lookup by identifier still works."
        )
    return settings.search and 0 < report.records <= settings.search_limit


def read_inputs(config: Config, totals: Totals, *, search: bool) -> SiteInputs:
    settings, theme = config.settings, load_theme(config.project)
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
            pages=[],
            static=tuple(theme.static),
        ),
        theme=theme,
        page_sources=read_pages(config.content / PAGES),
        collections=with_waiting(
            read_collections(settings.collection, config.project), config.content
        ),
        totals=totals,
        search=search,
        open_catalog=partial(Catalog.read_only, config.cache, config.content),
    )
