"""`pith-mirror audit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...audit.log import read_saved_checkpoint, read_verifier_key
from ...audit.run import AuditOptions, AuditReport, audit, parse_age, parse_digest
from ...errors import ConfigError
from ...remote.transport import transport_of
from ..arguments import add_shared, between, config_of
from ..terminal import Terminal, write_some


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="URL_OR_DIR")
    add_shared(parser, "--trust-key", "--json")
    parser.add_argument(
        "--sample", type=between(1, 10**9), metavar="N", help="check N random records"
    )
    parser.add_argument(
        "--max-age", metavar="AGE", help="fail if the newest edition is older, such as 30d"
    )
    parser.add_argument("--expect-digest", metavar="HEX", help="fail if the root digest is another")
    parser.add_argument("--log-key", metavar="KEY", help="check the signed log with this key")
    parser.add_argument(
        "--since", metavar="CHECKPOINT_FILE", help="fail unless the log extends this checkpoint"
    )


def run(arguments: Namespace, terminal: Terminal) -> bool:
    if arguments.since is not None and arguments.log_key is None:
        raise ConfigError("--since needs --log-key, the verifier key of the log's operator.")
    config = config_of(arguments)
    log_key = None if arguments.log_key is None else read_verifier_key(arguments.log_key)
    digest, since = arguments.expect_digest, arguments.since
    options = AuditOptions(
        keyring=config.keyring,
        concurrency=config.settings.sync.concurrency,
        sample=arguments.sample,
        max_age=None if arguments.max_age is None else parse_age(arguments.max_age),
        expected_digest=None if digest is None else parse_digest(digest),
        log_key=log_key,
        since=read_saved_checkpoint(Path(since), log_key)
        if log_key and since is not None
        else None,
    )
    transport = transport_of(config, arguments.clock)
    return show(terminal, audit(arguments.target, options, transport=transport, progress=terminal))


def show(terminal: Terminal, report: AuditReport) -> bool:
    for cause in dict.fromkeys(fault.likely_cause for fault in report.faults):
        faults = [fault for fault in report.faults if fault.likely_cause == cause]
        write_some(terminal.show, [f"Fault: /{fault.path}: {fault.problem}" for fault in faults])
        terminal.show(f"  Likely cause: {cause}")
    for note in report.notes:
        terminal.show(f"Note: {note}.")
    terminal.show(f"Checked {report.checked} of {report.records} records at {report.target}")
    terminal.show(f"Compared the text of {report.pages_checked} of their pages")
    terminal.show(f"Root digest {report.root_digest or 'unknown'}")
    terminal.show(f"Newest edition {report.newest_built_at or 'unknown'}")
    terminal.show(f"Not checked: {'; '.join(report.not_checked)}.")
    terminal.show(f"Faults: {len(report.faults)}." if report.faults else "No faults.")
    terminal.document(not report.faults, report)
    return not report.faults
