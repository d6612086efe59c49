"""`pith-mirror build`: verify the content, and write the site."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ...builder.report import BuildError, BuildReport, Built
from ...commands.build import Options, built_site
from ...config.project import Config
from ...history.files import read_saved_checkpoint
from ...history.floor import Floor
from ...system.last_failure import Command, LastFailure
from ..arguments import add_shared, between, config_of, switch
from ..terminal import Terminal, labelled, write_capped


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "--content", "--output", "--base-url", "--trust-key", "--json")
    add_shared(parser, "--keep-going")
    parser.add_argument(
        "--floor", metavar="CHECKPOINT_FILE", help="refuse a log that does not extend this one"
    )
    parser.add_argument("--no-search", **switch("leave out full-text search"))
    parser.add_argument(
        "--jobs", type=between(1, 256), metavar="N", help="processes (default: all cores)"
    )


def run(arguments: Namespace, terminal: Terminal) -> bool:
    floors = [] if arguments.floor is None else [Path(arguments.floor)]
    options = Options(
        keep_going=arguments.keep_going,
        search=not arguments.no_search,
        jobs=arguments.jobs,
        noted_as="build",
        floors=tuple(Floor(read_saved_checkpoint(path), f"in {path}") for path in floors),
    )
    config = config_of(arguments)
    with noted_for_status(config, "build"), reported_build(config, options, terminal):
        return True


@contextmanager
def noted_for_status(config: Config, command: Command) -> Iterator[None]:
    """Remember for `status` whether the block failed. One that succeeds has built the site."""
    failure = LastFailure(config.cache, command)
    with failure.noting_errors() if config.content.is_dir() else nullcontext():
        yield
    failure.forget()
    LastFailure(config.cache, "build").forget()


@contextmanager
def reported_build(config: Config, options: Options, terminal: Terminal) -> Iterator[Built]:
    """Build the site and print the report, also on failure. The block runs after a success."""
    try:
        with built_site(config, options, terminal) as built:
            show(terminal, built.report)
            yield built
    except BuildError as error:
        show(terminal, error.report, str(error))
        raise


def show(terminal: Terminal, report: BuildReport, error: str | None = None) -> None:
    """Print a build's notices and, unless it failed with `error`, its totals.

    Cron mails standard error, so what the operator chose, or has been told, goes to the output.
    """
    is_idle = not (error or report.files_verified or report.files_written)
    remark = terminal.show if is_idle else terminal.say
    write_capped(remark, labelled("Skipped", report.skipped))
    write_capped(remark, labelled("Warning for", report.warnings))
    write_capped(terminal.show, labelled("Withheld", report.withheld))
    write_capped(terminal.show, report.routine_notes)
    write_capped(terminal.say, labelled("Rejected", report.rejected))
    still_online = "STILL ON THE SITE, since this withdrawal failed:"
    routine = set(report.routine_notes)
    notes = (note for note in report.notes if note not in routine)
    for line in (*labelled(still_online, report.not_withdrawn), *notes):
        terminal.say(line)
    terminal.document(error is None, report, error)
    if error is None:
        terminal.show(
            f"{report.verified} verified, {report.receipt_only} receipt-only, "
            f"{len(report.rejected)} rejected, {len(report.withheld)} withheld."
        )
        terminal.show(
            f"{report.output}: {report.files:,} files, {report.bytes / 1e6:,.1f} MB "
            f"({report.files_written:,} written, {report.files_removed:,} removed)."
        )
        terminal.show(f"Root digest {report.root_digest}")
