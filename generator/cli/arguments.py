"""The flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from ..config.project import Config, load_config


def between(lowest: int, highest: int) -> Callable[[str], int]:
    """Return an argparse type for a whole number from `lowest` to `highest`."""

    def number(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"expected a whole number from {lowest} to {highest}")
        return int(text)

    return number


def switch(help: str) -> dict[str, Any]:
    """Return the `add_argument` options for a flag that takes no value."""
    return {"action": "store_true", "help": help}


def repeatable(metavar: str, help: str) -> dict[str, Any]:
    """Return the `add_argument` options for a flag that may be given many times."""
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help}; repeatable"}


_SHARED: dict[str, dict[str, Any]] = {
    "--content": {"metavar": "DIR", "help": "the content folder (default: content)"},
    "--output": {"metavar": "DIR", "help": "the site's folder (default: _site)"},
    "--base-url": {"metavar": "URL", "help": "where the site will be served"},
    "--trust-key": repeatable("FILE", "also trust the key object in this file"),
    "--category": repeatable("NAME", "only this category, such as cs.DC or cs"),
    "--year": repeatable("YEAR", "only this year or range, such as 2019-2024"),
    "--prune-limit": {
        "type": between(0, 100),
        "metavar": "PERCENT",
        "help": "the largest share of the records that this run may prune, or accept as lost",
    },
    "--keep-going": switch(
        "publish the rest, though a file is rejected, the log is amiss, "
        "or a page or a file of the theme cannot be used"
    ),
    "--json": switch("print one JSON document"),
}


def add_shared(parser: ArgumentParser, *flags: str) -> None:
    """Add the named flags, which are defined once for all commands, to a parser."""
    for flag in flags:
        parser.add_argument(flag, **_SHARED[flag])


def config_of(arguments: Namespace) -> Config:
    """Load the project in the working folder, with whichever shared flags the command has."""
    given = vars(arguments)
    return load_config(
        content=given.get("content"),
        output=given.get("output"),
        base_url=given.get("base_url"),
        trust_keys=given.get("trust_key", ()),
        prune_limit=given.get("prune_limit"),
    )
