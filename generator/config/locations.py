"""A mirror, as a person names it to `audit` or `diff`."""

import os
import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from ..errors import ConfigError
from ..format import routes


def is_url(location: str) -> bool:
    return "://" in location


def web_address(url: str, what: str) -> str:
    """An http(s) address that ends in a slash, or "" for none."""
    if not (url := url.strip()):
        return ""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[?#\\]", url) or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc):
        raise ConfigError(
            f"{what} {url!r} is not usable. Write it like https://example.org/mirror/, "
            "with no query or password."
        )
    path = "".join(f"/{quote(part, safe='%~@+')}" for part in parts.path.split("/") if part)
    return f"{parts.scheme}://{parts.netloc.lower()}{path}/"


def mirror_location(typed: str) -> str | Path:
    """The address of its root, or its folder."""
    if is_url(typed):
        return web_address(typed.strip().removesuffix(routes.INDEX), "The mirror")
    if not os.path.isdir(typed):
        raise ConfigError(f"{typed!r} is neither a folder nor a URL that starts with https://.")
    return Path(typed).resolve()
