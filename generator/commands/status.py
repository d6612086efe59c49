"""Whether a mirror is well, from its files, its built site and its cache alone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import get_args

from msgspec import Struct

from ..builder.output import STAGING
from ..catalog.listings import named_by
from ..catalog.scan import OpenCatalog, open_catalog
from ..config.project import Config, require_content
from ..content.arxiv import BacklogFiles
from ..errors import ConfigError, Notice
from ..format import routes
from ..format.index import decode_index
from ..format.log.notes import VerifierKey
from ..history import files
from ..history.differences import Loss, loss_message, losses
from ..history.floor import output_floor
from ..history.keys import KEY_VARIABLE, read_log_key, usable_verifier
from ..history.partners import folder_of, read_witnessed
from ..history.soundness import Facts, judge, read_facts, unsigned_message
from ..history.tables import History, current_history
from ..lists.collections import read_watched
from ..lists.watchlist import Watchlist
from ..protocol.canonical import sha256
from ..protocol.findings import standing
from ..protocol.identifiers import parse_identifier
from ..sync.findings_folder import altered_findings, damaged_findings
from ..sync.folder import altered_files, damaged_files
from ..sync.last_run import LAST_SYNC, GoodSync, last_good_sync
from ..system.files import display_path, read_limited
from ..system.last_failure import Command, LastFailure
from ..system.progress import Progress

# Two machines that share a disk may disagree by this much about the time.
CLOCK_TOLERANCE = timedelta(minutes=5)

_DAMAGED = "damaged on disk. A sync fetches it again, if a source has it"
_ALTERED = (
    "changed on disk, in a part that no signature covers. Delete it if a source has it, so that a "
    "sync fetches it again. Otherwise take it from a backup, or rename it to keep it as it is"
)


class PartnerStatus(Struct):
    """The size of a partner's log as this mirror last saw it, and when it first saw that size."""

    origin: str
    url: str
    size: int | None
    first_seen: str | None


class Status(Struct):
    """The state of a mirror. docs/reference/commands.md describes each field."""

    problems: list[Notice]
    records: int
    with_findings: int
    waiting_count: int
    log_size: int
    last_sync: GoodSync | None
    partners: list[PartnerStatus]
    log_key: str | None
    flagged_without_record: list[str]


def status_of(config: Config, max_age: timedelta | None, progress: Progress) -> Status:
    """Read every file of the content again, and return all that is wrong with the mirror."""
    require_content(config)
    with open_catalog(config, progress, lock="shared", reread=True) as catalog:
        history, key = current_history(catalog, reread=True), _log_key(config)
        last_sync, watched = last_good_sync(config.cache), read_watched(config)
        problems = _file_problems(catalog)
        facts = read_facts(history, output_floor(config), key)
        problems += _history_problems(facts, losses(catalog), config)
        problems += _failed_runs(config)
        problems += _unfinished_site(catalog, config)
        if max_age is not None:
            problems += _stale_sync(config, last_sync, max_age)
            problems += _stale_site(catalog, config)
        partners = []
        for partner in config.partners:
            origin, kept, seen, _, problem = read_witnessed(config, partner)
            partners.append(
                PartnerStatus(origin, partner.location, kept and kept.size, seen or None)
            )
            if problem:
                problems.append(Notice(display_path(folder_of(config, partner)), problem))
        key = key or usable_verifier(config.content)
        return Status(
            problems=[*problems, *catalog.denylist.unread, *watched.broken],
            waiting_count=_count_waiting(catalog, config, watched),
            records=catalog.count(),
            with_findings=catalog.count_with_findings(),
            log_size=history.size,
            last_sync=last_sync,
            partners=partners,
            log_key=str(key) if key else None,
            flagged_without_record=[
                paper
                for paper in catalog.papers_without_record()
                if standing(catalog.findings_in((), catalog.allowed_events(paper)))
            ],
        )


def _log_key(config: Config) -> VerifierKey | None:
    """Return the public half of the log's private key, if whoever asks may read that."""
    with suppress(ConfigError):
        return key.verifier if (key := read_log_key(config)) else None
    return None


def _file_problems(catalog: OpenCatalog) -> list[Notice]:
    """Return one problem for each file of the content that is rejected, changed or damaged."""
    altered = chain(altered_files(catalog), altered_findings(catalog))
    damaged = chain(*damaged_files(catalog).values(), *damaged_findings(catalog).values())
    problems = {notice.path: f"rejected: {notice.reason}" for notice in catalog.rejected()}
    problems |= {notice.path: notice.reason for notice in catalog.metadata_problems()}
    problems |= {display_path(catalog.folder / path): _ALTERED for path in altered}
    problems |= {display_path(catalog.folder / path): _DAMAGED for path in damaged}
    problems |= {display_path(path): _DAMAGED for path in BacklogFiles(catalog.folder).damaged()}
    return [Notice(*problem) for problem in sorted(problems.items())]


def _history_problems(facts: Facts, lost: list[Loss], config: Config) -> list[Notice]:
    settings = config.settings.history
    has_key = bool(settings.key or os.environ.get(KEY_VARIABLE, "").strip())
    soundness = judge(facts, config, has_key=has_key)
    if soundness.damage:
        advice = files.way_to_restore(config.base_url)
        return [Notice(notice.path, f"{notice.reason}. {advice}") for notice in soundness.damage]
    loss = loss_message(lost, config) if settings.enabled else ""
    reasons = list(filter(None, (soundness.below_floor, loss)))
    if not reasons and soundness.is_unsigned:
        reasons.append(unsigned_message())
    return [Notice(display_path(facts.folder), reason) for reason in reasons]


def _failed_runs(config: Config) -> Iterator[Notice]:
    """Yield a problem for each step of the nightly job whose last run failed."""
    for command in get_args(Command):
        failure = LastFailure(config.cache, command)
        is_expected = command != "sync" or config.settings.sync.enabled
        if is_expected and (when_and_why := failure.read()):
            yield Notice(display_path(failure.path), f"the last {command} failed {when_and_why}")


def _unfinished_site(catalog: OpenCatalog, config: Config) -> Iterator[Notice]:
    """Yield what the built site itself shows of a killed build, or of a takedown that waits."""
    if os.path.lexists(config.output / STAGING):
        yield Notice(display_path(config.output), "a build did not finish. Build it again")
    for suffix in sorted({identity.suffix for identity in catalog.denied()}):
        if os.path.lexists(folder := config.output / routes.page(suffix)):
            reason = "denylisted, and still in the built site. Build it, or publish it, again"
            yield Notice(display_path(folder), reason)


def _stale_sync(config: Config, last: GoodSync | None, max_age: timedelta) -> Iterator[Notice]:
    """Yield a problem unless a good sync is recent. An archive needs none."""
    if not config.settings.sync.enabled:
        return
    path, now = display_path(config.cache / LAST_SYNC), datetime.now(UTC)
    if not last or now - last.finished_at > max_age:
        yield Notice(path, "no good sync within --max-age")
    elif last.finished_at > now + CLOCK_TOLERANCE:
        yield Notice(path, "the last good sync is dated in the future. Check the clock, and sync")


def _stale_site(catalog: OpenCatalog, config: Config) -> Iterator[Notice]:
    """Yield a problem if a site is built, and lacks any change to the records or the signed log."""
    if (config.output / routes.INDEX).exists() and not _is_site_current(catalog, config):
        reason = "the built site lags the content. Build it, or publish it, again"
        yield Notice(display_path(config.output), reason)


def _is_site_current(catalog: OpenCatalog, config: Config) -> bool:
    checkpoint = History(catalog).signing().note if config.settings.history.enabled else b""
    try:
        index = decode_index(read_limited(config.output / routes.INDEX))
        if checkpoint and read_limited(config.published_checkpoint) != checkpoint:
            return False
    except (OSError, ValueError):
        return False
    return index.records == catalog.count() and all(
        sha256(catalog.shard(shard.prefix)) == shard.sha256 for shard in index.shards
    )


def _count_waiting(catalog: OpenCatalog, config: Config, watched: Watchlist) -> int:
    """Count the papers that a list names or sync has learnt of, and that are not held."""
    names = (paper.name for paper in BacklogFiles(config.content).waiting_papers())
    wanted = chain(watched.identifiers, filter(None, map(parse_identifier, names)))
    return len(
        {
            paper.arxiv_id or paper.prefix
            for paper in wanted
            if not catalog.denylist.denies(paper) and not named_by(catalog, paper)
        }
    )
