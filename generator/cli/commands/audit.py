"""`pith-mirror audit`: check anyone's mirror."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...commands.audit import AuditOptions, AuditReport, audit, parse_digest
from ...config.locations import existing_location
from ...config.project import Partner, verifier_key
from ...errors import ConfigError
from ...format.log.notes import Checkpoint, VerifierKey
from ...history.files import read_saved_checkpoint
from ...remote.transport import transport_of
from ...system.clock import parse_age
from ..arguments import add_shared, between, config_of
from ..terminal import Terminal, write_capped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="URL_OR_DIR")
    add_shared(parser, "--trust-key", "--json")
    parser.add_argument(
        "--sample", type=between(1, 10**9), metavar="N", help="check N random records"
    )
    parser.add_argument(
        "--max-age", metavar="AGE", help="fail if the newest edition is older, such as 30d"
    )
    parser.add_argument(
        "--expect-digest",
        metavar="HEX",
        help="fail unless this is the root digest, or the SHA-256 of mirror/index.json",
    )
    parser.add_argument("--log-key", metavar="KEY", help="check the signed log with this key")
    parser.add_argument(
        "--since", metavar="CHECKPOINT_FILE", help="fail unless the log extends this checkpoint"
    )
    parser.add_argument(
        "--save-checkpoint", metavar="FILE", help="after a pass, save the checkpoint for --since"
    )
    parser.add_argument(
        "--witness",
        nargs=2,
        action="append",
        default=[],
        metavar=("URL_OR_DIR", "KEY"),
        help="fail unless this other mirror has cosigned the log; repeatable",
    )


def run(arguments: Namespace, terminal: Terminal) -> bool:
    config, digest, save = config_of(arguments), arguments.expect_digest, arguments.save_checkpoint
    key = None if arguments.log_key is None else verifier_key(arguments.log_key, "--log-key")
    for flag in ("since", "save_checkpoint", "witness"):
        if getattr(arguments, flag) not in (None, []) and not key:
            name = flag.replace("_", "-")
            raise ConfigError(f"--{name} needs --log-key, the verifier key of the log's operator.")
    if save is not None and Path(save).is_dir():
        raise ConfigError("--save-checkpoint needs the name of a file.")
    options = AuditOptions(
        keyring=config.keyring,
        concurrency=config.settings.sync.concurrency,
        sample=arguments.sample,
        max_age=None if arguments.max_age is None else parse_age(arguments.max_age),
        expected_digest=None if digest is None else parse_digest(digest),
        log_key=key,
        since=_saved(Path(arguments.since), key) if key and arguments.since is not None else None,
        witnesses=tuple(_witness(url, typed, key) for url, typed in arguments.witness if key),
        save_checkpoint=None if save is None else Path(save),
    )
    transport = transport_of(config, arguments.clock)
    return show(terminal, audit(arguments.target, options, transport=transport, progress=terminal))


def _saved(path: Path, key: VerifierKey) -> Checkpoint:
    """Return the checkpoint of `--since`, which the audited log's key must have signed."""
    if not key.has_signed(saved := read_saved_checkpoint(path)):
        raise ConfigError(f"{path} was not signed by --log-key, so it proves nothing of this log.")
    return saved


def _witness(url: str, typed_key: str, log_key: VerifierKey) -> Partner:
    """Return the partner that one `--witness` names."""
    key = verifier_key(typed_key, f"The key of the witness {url}")
    if key.public == log_key.public:
        raise ConfigError(f"The witness {url} has the log's own key, which is no witness.")
    return Partner(existing_location(url), key)


def show(terminal: Terminal, report: AuditReport) -> bool:
    """Print the report, and tell whether the mirror passed."""
    for cause in dict.fromkeys(fault.likely_cause for fault in report.faults):
        faults = [fault for fault in report.faults if fault.likely_cause == cause]
        write_capped(terminal.show, [f"Fault: /{fault.path}: {fault.problem}" for fault in faults])
        terminal.show(f"  Likely cause: {cause}")
    for note in report.notes:
        terminal.show(f"Note: {note}.")
    terminal.show(f"Checked {report.checked} of {report.records} records at {report.target}")
    terminal.show(f"Compared the text of {report.pages_checked} of their pages")
    terminal.show(f"Root digest {report.root_digest or 'unknown'}")
    terminal.show(f"Newest edition {report.newest_built_at or 'unknown'}")
    if log := report.log:
        terminal.show(f"Checked the signed log {log.origin}: {log.size:,} entries, root {log.root}")
        for seen in report.witnesses:
            terminal.show(f"{seen.name} witnessed {seen.size:,} of them, at {seen.at}")
    terminal.show(f"Not checked: {'; '.join(report.not_checked)}.")
    result = f"Faults: {len(report.faults)}." if report.faults else "No faults."
    if report.checked and not (report.pages_checked or report.faults):
        result += " The pages were not compared, since they lack the marks of this release."
    terminal.show(result)
    terminal.document(not report.faults, report)
    return not report.faults
