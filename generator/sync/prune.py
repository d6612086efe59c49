"""Choosing what sync fetched and the whole config no longer wants."""

from ..content.paper import Paper
from ..history.recording import is_too_many
from .budget import Budget
from .intake import Intake
from .plan import Plan
from .report import Failure


def choose_pruned(plan: Plan, intake: Intake, budget: Budget) -> list[str] | None:
    """None if this run may not prune."""
    if obstacle := _obstacle(plan, intake, budget):
        intake.notes.append(f"Refused to prune: {obstacle}.")
        return None
    held, gone = 0, []
    for edition in intake.folder.fetched():
        held += 1
        if edition.suffix not in intake.offered and not plan.kept.has(Paper.of(edition)):
            gone.append(edition.suffix)
    if is_too_many(len(gone), of=held, limit_percent=plan.prune_limit):
        reason = (
            f"refused to remove {len(gone)} of {held} fetched records, a suspiciously large share. "
            "If that is right, pass --prune-limit 100"
        )
        intake.failures.append(Failure("all sources", "prune", reason))
        return None
    return gone


def _obstacle(plan: Plan, intake: Intake, budget: Budget) -> str:
    if intake.failures:
        return "a source failed, so what it offers is not known"
    if budget.is_spent:
        return "the budget of requests is spent"
    if intake.unlisted:
        return f"{intake.unlisted[0]} may be a mirror to copy whole, whose index is missing for now"
    if plan.unasked:
        return f"mirror.toml copies {plan.unasked[0]} whole, and this run did not ask it"
    return ""
