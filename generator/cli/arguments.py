"""Commands and flags. They use argparse because start-up is much of what an idle build costs."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from ..version import VERSION
from . import commands


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"expected a whole number from {lowest} to {highest}")
        return int(text)

    return number


def _switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def _repeatable(metavar: str, help: str) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help}; repeatable"}


_FLAGS: dict[str, dict[str, Any]] = {
    "--content": {"metavar": "DIR", "help": "the content folder (default: content)"},
    "--output": {"metavar": "DIR", "help": "the site's folder (default: _site)"},
    "--base-url": {"metavar": "URL", "help": "where the site will be served"},
    "--trust-key": _repeatable("FILE", "also trust the key object in this file"),
    "--keep-going": _switch("publish the rest when a file is rejected"),
    "--no-search": _switch("leave out full-text search"),
    "--jobs": {"type": _between(1, 256), "metavar": "N", "help": "processes (default: all cores)"},
    "--json": _switch("print one JSON document"),
    "--port": {
        "type": _between(0, 65535),
        "default": 8000,
        "metavar": "N",
        "help": "default: 8000",
    },
    "--from": _repeatable("URL_OR_DIR", "a source, in place of mirror.toml's")
    | {"dest": "sources"},
    "--category": _repeatable("NAME", "take only this category, such as cs.DC or cs"),
    "--year": _repeatable("YEAR", "take only this year or range, such as 2019-2024"),
    "--prune": _switch("remove what sync fetched and no source offers any more"),
    "--prune-limit": {
        "type": _between(0, 100),
        "metavar": "PERCENT",
        "help": "the largest share that --prune may remove (default: 25)",
    },
    "--dry-run": _switch("say what would change, and change nothing"),
    "--sample": {"type": _between(1, 10**9), "metavar": "N", "help": "check N random records"},
    "--max-age": {"metavar": "AGE", "help": "fail if the newest edition is older, such as 30d"},
    "--remote": {"default": "origin", "metavar": "NAME_OR_URL", "help": "default: origin"},
    "--branch": {"default": "gh-pages", "metavar": "NAME", "help": "default: gh-pages"},
    "--source": {
        "metavar": "URL_OR_PATH",
        "help": "where the project installs pith-mirror from (default: where this copy came from)",
    },
}


def parse_arguments(words: list[str]) -> Namespace:
    top = ArgumentParser(
        prog="pith-mirror",
        description="Build a verified static mirror of Pith's signed records. Independent of Pith.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    choices = top.add_subparsers(required=True, metavar="COMMAND")

    def add(run: Callable[..., bool], purpose: str, flags: str) -> ArgumentParser:
        command = choices.add_parser(
            run.__name__, help=purpose, description=purpose, allow_abbrev=False
        )
        command.set_defaults(run=run)
        for flag in flags.split():
            command.add_argument(flag, **_FLAGS[flag])
        return command

    add(commands.init, "start a mirror project", "--source").add_argument("folder", metavar="DIR")
    add(commands.verify, "check bundles and records", "--trust-key --json").add_argument(
        "paths", metavar="PATH", nargs="+", help="a file, or a folder of them"
    )
    add(
        commands.build,
        "verify the content and write the site",
        "--content --output --base-url --trust-key --keep-going --no-search --jobs --json",
    )
    add(
        commands.serve,
        "preview the site, rebuilding on each edit",
        "--content --port --base-url --trust-key",
    )
    add(
        commands.sync,
        "fetch new records and editions into the content folder",
        "--from --content --trust-key --category --year --prune --prune-limit --dry-run --json",
    ).add_argument(
        "identifiers",
        metavar="ID",
        nargs="*",
        help="an arXiv id, DOI, Pith Number or URL, or a text or .bib file of them",
    )
    add(
        commands.audit, "check anyone's mirror", "--trust-key --sample --max-age --json"
    ).add_argument("target", metavar="URL_OR_DIR")
    add(
        commands.publish, "build, and push the site to a git branch", "--remote --branch --base-url"
    )
    add(commands.clean, "delete what builds wrote, and nothing else", "--output")
    # Only a command's own parser lets flags stand between its other arguments.
    if words and words[0] in choices.choices:
        return choices.choices[words[0]].parse_intermixed_args(words[1:])
    return top.parse_args(words)
