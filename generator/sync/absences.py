"""Saying of each wanted paper that did not come why it did not."""

from typing import NamedTuple

from ..format import routes
from ..protocol.identifiers import Identifier
from .intake import Intake
from .plan import Plan
from .report import WHOLE_SOURCE, Absence, Failure
from .schedule import Agenda

LISTED_FIELD_PAPERS = 500

NEVER_CAME = "no source has it"
GONE = "it is held here, but its source no longer has it"
NOT_ASKED = "its turn has not come yet"


class Absences(NamedTuple):
    failures: list[Failure]
    waiting: list[Absence]
    waiting_count: int
    left_out: list[Absence]


def absences_of(plan: Plan, intake: Intake, agenda: Agenda) -> Absences:
    watched = plan.wanted.watched

    def absence(identifier: Identifier, reason: str) -> Absence:
        key = watched.get(identifier)
        return Absence(key, f"{identifier}: {reason}") if key else Absence(str(identifier), reason)

    absent = [identifier for identifier in watched if identifier not in intake.found]
    left_out = [absence(item, intake.left_out[item]) for item in absent if item in intake.left_out]
    if not _has_every_answer(plan, intake.failures):
        return Absences([], [], 0, left_out)

    failures, waiting = [], []
    for identifier in absent:
        if identifier not in intake.left_out and (reason := _reason(identifier, agenda)):
            if plan.missing == "fail" and identifier in agenda.asked:
                failures.append(Failure("watchlist", str(identifier), reason))
            else:
                waiting.append(absence(identifier, reason))
    count, room = len(waiting), len(waiting) + LISTED_FIELD_PAPERS
    for identifier in agenda.field_papers():
        has_answer = identifier.arxiv_id in intake.papers_seen or identifier in intake.found
        if not has_answer and (reason := _reason(identifier, agenda)):
            count += 1
            if len(waiting) < room or reason == GONE:
                waiting.append(absence(identifier, reason))
    return Absences(failures, waiting, count, left_out)


def _has_every_answer(plan: Plan, failures: list[Failure]) -> bool:
    """A source that failed may well have the paper."""
    sources = {source.location for source in plan.sources}
    return not any(
        failure.source in sources
        and failure.item.startswith((WHOLE_SOURCE, routes.INDEX, routes.SHARDS))
        for failure in failures
    )


def _reason(identifier: Identifier, agenda: Agenda) -> str:
    is_asked = identifier in agenda.asked
    if agenda.held(identifier):
        return GONE if is_asked else ""
    return NEVER_CAME if is_asked or agenda.first_asked(identifier) else NOT_ASKED
