"""`pith-mirror history`, `history seal` and `history keygen`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ...commands.history import papers_of, read_history, seal
from ...config.project import Config, require_content
from ...errors import ConfigError, MirrorError, explaining_os_errors
from ...format.log.entries import LogEntry, describe
from ...history.keys import generate_key, hide_from_git
from ...system.spool import Spool
from ..alerts import alert_printer, titles_of
from ..arguments import add_shared, config_of
from ..terminal import Terminal, write_capped

USAGE = """%(prog)s [ID...] [--content DIR] [--collection NAME] [--since WHEN] [--json]
       %(prog)s seal [--content DIR] [--trust-key FILE]... [--prune-limit PERCENT]
                                [--base-url URL] [--json]
       %(prog)s keygen FILE --origin NAME"""

# The flags that belong to one form of the command alone.
_OWN_FLAGS = {
    "history": ("since", "collection"),
    "history seal": ("trust_key", "prune_limit", "base_url"),
    "history keygen": ("origin",),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = USAGE
    parser.add_argument(
        "operands",
        metavar="ID",
        nargs="*",
        help="only these papers. Or `seal`, to record and sign what was changed by hand. "
        "Or `keygen FILE`, to make the key that signs the log",
    )
    parser.add_argument("--collection", metavar="NAME", help="only this [[collection]]")
    parser.add_argument(
        "--since", metavar="WHEN", help="only from this day or time on, in UTC, or of this age: 7d"
    )
    parser.add_argument(
        "--origin",
        metavar="NAME",
        help="the log's name for good, such as example.org/our-mirror",
    )
    add_shared(parser, "--content", "--trust-key", "--prune-limit", "--base-url", "--json")


def run(arguments: Namespace, terminal: Terminal) -> bool:
    form = " ".join(["history", *arguments.operands[:1]])
    form = form if form in _OWN_FLAGS else "history"
    for owner, flags in _OWN_FLAGS.items():
        for flag in flags:
            if owner != form and getattr(arguments, flag) not in (None, []):
                raise ConfigError(f"--{flag.replace('_', '-')} belongs to `pith-mirror {owner}`.")
    action = {"history": _print, "history seal": _seal, "history keygen": _keygen}[form]
    action(config_of(arguments), arguments, terminal)
    return True


def _print(config: Config, arguments: Namespace, terminal: Terminal) -> None:
    """Print the entries that the arguments select."""
    require_content(config)
    entries = read_history(config.content, ids=arguments.operands, since=arguments.since)
    if arguments.collection is not None:
        papers = papers_of(config, arguments.collection, terminal)
        entries = (entry for entry in entries if entry.named_by(papers))
    with explaining_os_errors(config.content):
        found = Spool(LogEntry, entries)
    for entry in found:
        terminal.show(_line(entry))
    if not found:
        is_narrowed = arguments.operands or arguments.since or arguments.collection
        terminal.show("No entry matches." if is_narrowed else "The history is empty.")
    terminal.document(True, {"entries": found})


def _seal(config: Config, arguments: Namespace, terminal: Terminal) -> None:
    """Seal what was changed by hand, and print the new entries with the alerts first."""
    if len(arguments.operands) > 1:
        raise ConfigError("`history seal` takes no ID, since it records all that changed.")
    require_content(config)
    recorded = seal(config, terminal, alert_printer(config, terminal))
    if recorded.refusal:
        error = f"Nothing was sealed. {recorded.refusal}"
        terminal.document(False, {"entries": []}, error)
        raise MirrorError(error)

    def alerts_first() -> Iterator[LogEntry]:
        return (e for first in (True, False) for e in recorded.entries if e.is_alert == first)

    titles = titles_of(config, terminal, (entry.id for entry in alerts_first()))
    write_capped(
        terminal.show, (_line(entry) + titles.get(entry.id, "") for entry in alerts_first())
    )
    for note in recorded.notes:
        terminal.say(note)
    terminal.show(f"New entries: {len(recorded.entries):,}.")
    terminal.document(True, {"entries": recorded.entries})


def _keygen(config: Config, arguments: Namespace, terminal: Terminal) -> None:
    """Make a private key, and print its verifier key."""
    if len(arguments.operands) != 2 or arguments.origin is None:
        raise ConfigError("Write `pith-mirror history keygen FILE --origin NAME`.")
    path = Path(arguments.operands[1]).expanduser().absolute()
    with explaining_os_errors(path):
        key = generate_key(path, arguments.origin, config)
        if exclude := hide_from_git(path):
            terminal.say(f"{path.name} is now listed in {exclude}, so that git leaves it out.")
    terminal.show(str(key.verifier))
    terminal.document(True, {"verifier_key": str(key.verifier)})


def _line(entry: LogEntry) -> str:
    return f"{entry.at}  {describe(entry)}"
