"""`pith-mirror serve`: preview the site on this machine, and rebuild it after each edit."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial

from ...builder.report import BuildReport
from ...commands.serve import serve
from ...content.files import BESIDE_ITS_BUNDLE
from ...preview.server import LOOPBACK
from ..arguments import add_shared, between, config_of
from ..terminal import Terminal, labelled


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "--content", "--base-url", "--trust-key")
    parser.add_argument(
        "--host",
        default=LOOPBACK,
        metavar="ADDRESS",
        help=f"where to listen, such as 0.0.0.0 for a container or a phone (default: {LOOPBACK})",
    )
    parser.add_argument(
        "--port", type=between(0, 65535), default=8000, metavar="N", help="default: 8000"
    )


def run(arguments: Namespace, terminal: Terminal) -> bool:
    # Being stopped should remove the scratch site, as Ctrl-C does.
    if sys.platform == "win32":
        closed_window = signal.SIGBREAK
    else:
        closed_window = signal.SIGHUP
    for stop in (signal.SIGINT, signal.SIGTERM, closed_window):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        load = partial(config_of, arguments)
        serve(load, arguments.host, arguments.port, problems_of=problems_of, progress=terminal)
    return True


def problems_of(report: BuildReport) -> list[str]:
    """List the problems of a build that the operator can fix.

    A bundle's warnings are left out, since they are Pith's to fix and are shown on its page.
    """
    strays = (notice for notice in report.skipped if notice.reason != BESIDE_ITS_BUNDLE)
    return [*labelled("Rejected", report.rejected), *labelled("Skipped", strays), *report.notes]
