"""What the state of the history means for a build: whether it may go on, and what to warn of."""

from typing import NamedTuple

from ..config.project import Config
from .differences import Loss, loss_message
from .soundness import Facts, judge, unsigned_message

_TAKEDOWN = (
    "If a takedown cannot wait for that, turn history.strict off for one build, and pass "
    "--keep-going."
)


class BuildDecision(NamedTuple):
    """What the history allows a build to do."""

    notes: list[str]
    # Why nothing may be published, or "".
    refusal: str = ""
    # The log that is published already must stay as it is.
    keeps_log: bool = False


def decide_on_build(
    facts: Facts, lost: list[Loss], config: Config, *, preview: bool, keep_going: bool
) -> BuildDecision:
    """Decide whether a build may publish. `preview` and `keep_going` turn refusals into notes."""
    settings = config.settings.history
    soundness = judge(facts, config, has_key=bool(settings.key))
    is_strict = settings.enabled and settings.strict and not preview
    if problem := soundness.damage_message or soundness.below_floor:
        # Going on would take the signed log off the site, or leave `strict` with nothing to go by.
        would_lose_log = bool(soundness.bad_checkpoint or soundness.below_floor) and not preview
        if is_strict or (would_lose_log and not keep_going):
            return BuildDecision([], f"Nothing was published.\n{problem}\n{_TAKEDOWN}")
        notes = [problem.replace("\n", " ")]
        if would_lose_log and facts.floors:
            notes.append("The published log is left as it is.")
        return BuildDecision(notes, keeps_log=would_lose_log)
    loss = loss_message(lost, config) if settings.enabled else ""
    if loss and is_strict:
        return BuildDecision([], f"Nothing was published, since history.strict is on. {loss}")
    notes = [loss] if loss else []
    if soundness.is_unsigned:
        notes.append(unsigned_message())
    return BuildDecision(notes)
