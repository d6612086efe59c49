"""`pith-mirror status`: say whether this mirror is well."""

from argparse import ArgumentParser, Namespace

from ...commands.status import status_of
from ...system.clock import parse_age
from ..arguments import add_shared, config_of
from ..terminal import Terminal, labelled, write_capped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-age",
        metavar="AGE",
        help="fail if the last good sync is older, such as 2d, or the built site lags the content",
    )
    add_shared(parser, "--content", "--trust-key", "--json")


def run(arguments: Namespace, terminal: Terminal) -> bool:
    max_age = None if arguments.max_age is None else parse_age(arguments.max_age)
    status = status_of(config_of(arguments), max_age, terminal)
    terminal.show(
        f"Records: {status.records:,}, of which {status.with_findings:,} with findings. "
        f"Waiting: {status.waiting_count:,}. Entries in the log: {status.log_size:,}."
    )
    flagged = [
        f"Flagged by Pith, with no record yet: arXiv:{paper}"
        for paper in status.flagged_without_record
    ]
    write_capped(terminal.show, flagged)
    last = status.last_sync and f"{status.last_sync.finished_at:%Y-%m-%d %H:%M} UTC"
    terminal.show(f"Last good sync: {last or 'none that the cache knows of'}.")
    if status.last_sync and (held := status.last_sync.held):
        asked = status.last_sync.asked
        terminal.show(
            f"It looked again at {asked:,} of the {held:,} papers that were held "
            f"({100 * asked // held}%)."
        )
    if status.log_key:
        terminal.show(f"Verifier key of the log: {status.log_key}")
    for partner in status.partners:
        seen = f"size {partner.size or 0:,}, first seen {partner.first_seen or 'at a time unknown'}"
        terminal.show(
            f"Partner {partner.origin}: {'not seen yet' if partner.size is None else seen}."
        )
    # As cron mails only standard error, a well mirror sends no mail.
    write_capped(terminal.say, labelled("Problem with", status.problems))
    if status.problems:
        terminal.show(f"Problems: {len(status.problems):,}.")
    elif flagged:
        terminal.show(
            f"The mirror works. Flagged papers that it cannot show yet: {len(flagged):,}."
        )
    else:
        terminal.show("All is well.")
    terminal.document(not status.problems, status)
    return not status.problems
