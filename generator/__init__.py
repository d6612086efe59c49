"""Verify Pith's signed documents, and build a static mirror of them."""

from importlib import import_module

from .version import VERSION as __version__

TYPE_CHECKING = False  # Importing `typing` would delay the moment from which Ctrl-C is handled.
if TYPE_CHECKING:
    from .api import build, check, list_records, verify
    from .builder.report import BuildError, BuildReport
    from .commands.check import CheckEntry, CheckReport
    from .errors import ConfigError, MirrorError
    from .format.row import Row
    from .protocol.verdict import Check, Verdict

__all__ = [
    "BuildError",
    "BuildReport",
    "Check",
    "CheckEntry",
    "CheckReport",
    "ConfigError",
    "MirrorError",
    "Row",
    "Verdict",
    "__version__",
    "build",
    "check",
    "list_records",
    "verify",
]

_MODULES = {
    "BuildError": "builder.report",
    "BuildReport": "builder.report",
    "Check": "protocol.verdict",
    "CheckEntry": "commands.check",
    "CheckReport": "commands.check",
    "ConfigError": "errors",
    "MirrorError": "errors",
    "Row": "format.row",
    "Verdict": "protocol.verdict",
    "build": "api",
    "check": "api",
    "list_records": "api",
    "verify": "api",
}


def __getattr__(name: str) -> object:
    """Import a public name on its first use, so that the command line starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
