"""`pith-mirror sync`: fetch what is new into the content folder."""

from argparse import ArgumentParser, Namespace

from ...commands.sync import sync
from ...remote.transport import transport_of
from ...sync.absences import Absence
from ...sync.plan import SyncOptions
from ...sync.report import SyncReport
from ...sync.results import Change
from ..alerts import alert_printer, tell_github, titles_of
from ..arguments import add_shared, between, config_of, repeatable, switch
from ..failures import print_failures
from ..terminal import MAX_LINES_PER_KIND, Terminal, write_capped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "identifiers",
        metavar="ID",
        nargs="*",
        help="an arXiv id, DOI, Pith Number or URL, or a reading list of them",
    )
    parser.add_argument(
        "--from", dest="sources", **repeatable("URL_OR_DIR", "a source, in place of mirror.toml's")
    )
    parser.add_argument(
        "--arxiv",
        metavar="URL_OR_FILE",
        help="arXiv's OAI-PMH service or its snapshot, from which Pith Numbers are computed",
    )
    parser.add_argument(
        "--budget", type=between(1, 10**9), metavar="N", help="the most requests to make"
    )
    add_shared(
        parser, "--content", "--trust-key", "--category", "--year", "--prune-limit", "--json"
    )
    add_shared(parser, "--base-url")
    parser.add_argument(
        "--prune", **switch("remove what sync fetched and the config no longer wants")
    )
    parser.add_argument("--dry-run", **switch("say what would change, and change nothing"))


def run(arguments: Namespace, terminal: Terminal) -> bool:
    config = config_of(arguments)
    options = SyncOptions(
        identifiers=arguments.identifiers,
        sources=arguments.sources,
        categories=arguments.category,
        years=arguments.year,
        arxiv=arguments.arxiv,
        budget=arguments.budget,
        prune=arguments.prune,
        dry_run=arguments.dry_run,
    )
    transport = transport_of(config, arguments.clock)
    report = sync(options, config, transport, terminal, alert_printer(config, terminal))
    changes = _changes(report)
    titles = titles_of(config, terminal, () if report.dry_run else changes)
    _show_records(terminal, report, changes, titles)
    _show_messages(terminal, report)
    terminal.show(_summary(report))
    terminal.document(not report.failures, _as_json(report, changes))
    return not report.failures


def _changes(report: SyncReport) -> dict[str, str]:
    """Return "added", "updated" or "pruned" for each record that changed, in order of suffix."""
    made = report.results.changes.items()
    changes = {suffix: how.name.lower() for suffix, how in made if how is not Change.UNCHANGED}
    changes.update(dict.fromkeys(report.pruned, "pruned"))
    return {suffix: changes[suffix] for suffix in sorted(changes)}


def _show_records(
    terminal: Terminal, report: SyncReport, changes: dict[str, str], titles: dict[str, str]
) -> None:
    would = "Would be " if report.dry_run else ""
    lines = (f"{would}{how}: pith:{s}{titles.get(s, '')}" for s, how in changes.items())
    write_capped(terminal.show, lines)
    waiting, waiting_count, left_out = report.absences
    write_capped(terminal.show, (_absence_line("Left out", absence) for absence in left_out))
    for absence in waiting[:MAX_LINES_PER_KIND]:
        terminal.show(_absence_line("Waiting", absence))
    if waiting_count > MAX_LINES_PER_KIND:
        terminal.show(f"... and {waiting_count - MAX_LINES_PER_KIND:,} more are waiting.")
    if report.budget_spent:
        terminal.show("The budget of requests is spent. Later runs ask for the rest.")


def _show_messages(terminal: Terminal, report: SyncReport) -> None:
    """Print notes and failures. Routine ones go to standard output, which cron does not mail."""
    write_capped(terminal.show, report.results.routine_notes)
    write_capped(terminal.say, report.results.warnings)
    # No later run says these again, so none is left out.
    for message in report.results.dropped:
        terminal.say(message)
    tell_github(terminal, [[message] for message in report.results.dropped])
    print_failures(terminal, report.failures)


def _summary(report: SyncReport) -> str:
    counts = [f"{report.count(change)} {change.name.lower()}" for change in reversed(Change)]
    counts.append(f"{len(report.failures)} failed")
    occasional = {
        "waiting": report.absences.waiting_count,
        "filtered out": len(report.results.filtered),
        "pruned": len(report.pruned),
    }
    counts += [f"{count} {label}" for label, count in occasional.items() if count]
    return f"{'Dry run: ' if report.dry_run else ''}{', '.join(counts)}."


def _as_json(report: SyncReport, changes: dict[str, str]) -> dict[str, object]:
    results, absences = report.results, report.absences
    return {
        "dry_run": report.dry_run,
        "added": report.count(Change.ADDED),
        "updated": report.count(Change.UPDATED),
        "unchanged": report.count(Change.UNCHANGED),
        "failed": len(report.failures),
        "filtered": len(results.filtered),
        "pruned": len(report.pruned),
        "changes": changes,
        "failures": report.failures,
        "notes": results.warnings + results.dropped + results.routine_notes,
        "warnings": results.warnings + results.dropped,
        "history": report.history,
        "waiting": list(map(_worded, absences.waiting)),
        "waiting_count": absences.waiting_count,
        "left_out": list(map(_worded, absences.left_out)),
        "budget_spent": report.budget_spent,
    }


def _worded(absence: Absence) -> dict[str, str]:
    """Name an absent paper by its key in a reading list, if it has one, and give the reason."""
    if absence.key:
        return {"item": absence.key, "reason": f"{absence.identifier}: {absence.reason}"}
    return {"item": str(absence.identifier), "reason": absence.reason}


def _absence_line(label: str, absence: Absence) -> str:
    return "{}: {item}: {reason}".format(label, **_worded(absence))
