"""A preview from start to end: build into a scratch folder, serve it, rebuild on each edit."""

import errno
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from socket import gaierror
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from msgspec.structs import replace

from ..builder.report import BuildError, BuildReport
from ..config.locations import resolved
from ..config.project import CONFIG_NAME, Config, require_content
from ..config.settings import read_settings
from ..errors import ConfigError, MirrorError
from ..preview.server import PreviewServer, PreviewState
from ..preview.watch import Watched, edits
from ..site.theme import STATIC, TEMPLATES
from ..system.progress import Progress
from .build import Options, build_site

PROBLEMS_SHOWN = 20


def serve(
    load: Callable[[], Config],
    host: str,
    port: int,
    *,
    problems_of: Callable[[BuildReport], list[str]],
    progress: Progress,
) -> None:
    """Serve a preview and rebuild it after each edit, until interrupted.

    `load` reads the settings as they are now. `problems_of` picks what to show from a build's
    report.
    """
    config = load()
    require_content(config)
    is_built = threading.Event()

    def watched() -> Watched:
        folders = [config.content, config.project / TEMPLATES, config.project / STATIC]
        return Watched(folders, [*config.key_files, *_settings_files(config.project)])

    with TemporaryDirectory(prefix="pith-mirror-preview-") as name:
        scratch = Path(name).resolve()
        with _listen(host, port, scratch / "site") as server:
            # Started at once, since it keeps a build from forking beside the watcher's own threads.
            threading.Thread(target=_answer, args=(server, is_built), daemon=True).start()
            progress.say("Preparing the preview. _site is not touched.")
            if not server.address.is_loopback:
                where = "any of its addresses" if server.address.is_unspecified else server.host
                progress.say(f"Anyone who reaches this machine at {where} can read the preview.")
            for watch_problems in edits(watched):
                base_path = old_base_path = server.preview.base_path
                try:
                    config = load()
                    base_path = urlsplit(config.base_url).path or "/"
                    local = replace(
                        config,
                        output=server.site,
                        cache=scratch / "cache",
                        base_url=server.origin + base_path,
                    )
                    report = build_site(local, Options(keep_going=True, preview=True), Progress())
                    summary, problems = _summary(report), problems_of(report)
                except (MirrorError, OSError) as error:
                    found = problems_of(error.report) if isinstance(error, BuildError) else []
                    summary, problems = "Build failed.", [str(error), *found]
                problems += watch_problems
                if len(problems) > PROBLEMS_SHOWN:
                    problems[PROBLEMS_SHOWN:] = [f"... and {len(problems) - PROBLEMS_SHOWN} more."]
                server.preview = PreviewState(base_path, os.urandom(8).hex(), problems)
                for line in (*problems, summary):
                    progress.say(line)
                if not is_built.is_set() or base_path != old_base_path:
                    progress.say(f"Serving {server.origin}{base_path} (Ctrl-C to stop)")
                is_built.set()


def _settings_files(project: Path) -> list[Path]:
    """List the settings file and the files that it names for a build, existing or not."""
    names = [CONFIG_NAME]
    with suppress(ConfigError):
        settings = read_settings(project / CONFIG_NAME)
        names += [*settings.trust.keys, *settings.trust.pith_keys]
        names += [collection.watchlist for collection in settings.collection]
    return [resolved(name, project) for name in names if name]


def _listen(host: str, port: int, site: Path) -> PreviewServer:
    try:
        return PreviewServer(host, port, site)
    except (OSError, UnicodeError) as error:
        if isinstance(error, UnicodeError | gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise MirrorError(
                f"--host {host!r} is no address or name of this machine. "
                "Give one without a port, or 0.0.0.0 for all of them."
            ) from None
        cause = "is already in use" if error.errno == errno.EADDRINUSE else f"failed: {error}"
        raise MirrorError(f"Port {port} {cause}. Choose another with --port.") from None


def _answer(server: PreviewServer, is_built: threading.Event) -> None:
    is_built.wait()
    server.serve_forever()


def _summary(report: BuildReport) -> str:
    return f"Built {report.verified} verified and {report.receipt_only} receipt-only."
