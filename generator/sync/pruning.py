"""Which records `--prune` removes, and when it must not."""

from ..catalog.file_rows import unreadable_paths
from ..catalog.metadata import has_damage
from ..history.recording import is_too_many
from .plan import WAY_TO_ARCHIVE
from .run import Run


def choose_pruned(run: Run) -> list[str] | None:
    """Return the records that sync fetched and the whole config no longer wants.

    Return None, and note the reason in the results, if this run may not prune.
    """
    if obstacle := _obstacle_to_pruning(run):
        run.results.warnings.append(f"Refused to prune: {obstacle}.")
        return None
    held, gone = 0, []
    for paper in (edition.identity for edition in run.folder.fetched()):
        held += 1
        if paper.suffix not in run.listed_by_sources and not run.plan.kept.has(paper):
            gone.append(paper.suffix)
    if is_too_many(len(gone), of=held, limit_percent=run.config.prune_limit):
        reason = (
            f"refused to remove {len(gone)} of {held} fetched records, a suspiciously large share. "
            f"If that is right, pass --prune-limit 100 once. {WAY_TO_ARCHIVE}"
        )
        run.results.fail("all sources", "prune", reason)
        return None
    return gone


def _obstacle_to_pruning(run: Run) -> str:
    """Say why this run cannot know all that the config wants, or return ""."""
    if run.results.failures:
        return "a source failed, so what it offers is not known"
    if unreadable := unreadable_paths(run.catalog.db):
        return f"the content's {unreadable[0]} cannot be read"
    if run.is_cut_short:
        return "the budget of requests is spent"
    if run.sources_without_index:
        source = run.sources_without_index[0]
        return f"{source} may be a mirror to copy whole, whose index is missing for now"
    if run.plan.reasons_not_to_prune:
        return run.plan.reasons_not_to_prune[0]
    if run.backlog.damaged or has_damage(run.catalog.db):
        return "some of arXiv's metadata was damaged"
    return ""
