"""A mirror, as a person names it to `audit` or `diff`."""

import os
from pathlib import Path

from ..errors import ConfigError
from ..format import routes
from ..remote.reader import is_url
from .project import web_address


def mirror_location(typed: str) -> str | Path:
    """The address of its root, or its folder."""
    if is_url(typed):
        return web_address(typed.strip().removesuffix(routes.INDEX), "The mirror")
    if not os.path.isdir(typed):
        raise ConfigError(f"{typed!r} is neither a folder nor a URL that starts with https://.")
    return Path(typed).resolve()
